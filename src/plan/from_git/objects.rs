//! The objects that the cluster would hold, with all that its controllers would have added.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{
    base::RenderedBase,
    placeholder::{self, IncompleteManager},
    volumes,
};
use crate::{
    index::Index,
    model::{DATA_ANNOTATION, ObjectId, Settings, kinds},
    plan::target::ApplyTarget,
    render::manifests::{self, bare, overlay, string},
    source::{
        ClusterView,
        files::{Depth, Dump, Loaded},
    },
    tools::renderer_of,
};

pub type Objects = BTreeMap<ObjectId, Value>;

pub struct AssumedCluster {
    pub view: ClusterView,
    pub incomplete: BTreeMap<ObjectId, IncompleteManager>,
    /// The claims whose volumes are only taken to go with them.
    pub erased_by_assumption: BTreeSet<ObjectId>,
}

pub fn assume_cluster(base: &RenderedBase) -> anyhow::Result<AssumedCluster> {
    let settings = &base.inputs.settings;
    // Only now is it known which kinds have no namespace.
    let scopes = load(settings, base.manifests().filter(|(id, _)| *id.kind() == *kinds::CRD))?.index;
    let by_hand = ApplyTarget::by_hand(&scopes, "");
    let mut objects: Objects = base.manifests().map(|(id, manifest)| (scoped(&scopes, id), manifest.clone())).collect();
    let mut additions = Vec::new();
    let mut assumed = Objects::new();
    let mut incomplete = BTreeMap::new();
    for (id, rendering) in &base.renderings {
        let (Some(tool), Some(document)) = (renderer_of(id.kind()), base.inputs.documents.get(id)) else { continue };
        let mut members: Objects =
            rendering.objects.members.iter().map(|(id, manifest)| (scoped(&scopes, id), manifest.clone())).collect();
        if let Some(cause) = rendering.incomplete_because.clone() {
            let placeholder =
                placeholder::id_for(id, ApplyTarget::of(&scopes, id, document).default_namespace(), &members);
            let manifest =
                placeholder::manifest(&placeholder, is_in_a_scratch_namespace(&placeholder, &objects, settings));
            assumed.extend(rendering.is_local.then(|| (placeholder.clone(), manifest.clone())));
            members.insert(placeholder.clone(), manifest);
            incomplete.insert(id.clone(), IncompleteManager { placeholder, cause });
        }
        let traces = tool.traces(id, document, &members);
        // Another cluster's member may have the name of an object here.
        additions.extend(
            traces.additions.into_iter().filter(|(to, _)| rendering.is_local || to == id || !members.contains_key(to)),
        );
        assumed.extend(by_hand.identify_all(traces.assumed));
        // A hook's object stays until its next run.
        let hooks =
            rendering.objects.hooks.iter().filter(|(id, _)| rendering.is_local && *id.kind() == *kinds::VOLUME_CLAIM);
        assumed.extend(hooks.map(|(id, manifest)| (id.clone(), manifest.clone())));
    }
    for (id, manifest) in assumed {
        objects.entry(id).or_insert(manifest);
    }
    // An export that was committed may still have these.
    for object in objects.values_mut() {
        overlay(object, &json!({"status": null, "metadata": {"uid": "", "ownerReferences": null}}));
    }
    for (id, addition) in additions {
        objects.entry(id).and_modify(|object| overlay(object, &addition));
    }
    let erased_by_assumption = volumes::add(&mut objects);
    give_uids_to_owners(&mut objects);
    for namespace in Vec::from_iter(objects.keys().filter_map(ObjectId::namespace_id)) {
        objects.entry(namespace).or_insert_with_key(|id| bare("v1", id.kind().name(), "", id.name()));
    }
    Ok(AssumedCluster {
        view: ClusterView::of_files(load(settings, objects.iter())?),
        incomplete,
        erased_by_assumption,
    })
}

/// An owner reference counts only by its UID.
fn give_uids_to_owners(objects: &mut Objects) {
    let mut owners = BTreeMap::new();
    for (id, object) in objects.iter_mut() {
        for reference in object["metadata"]["ownerReferences"].as_array_mut().into_iter().flatten() {
            let owner = id.beside(&manifests::kind(reference), string(&reference["name"]));
            let next = format!("made-up-{}", owners.len());
            reference["uid"] = owners.entry(owner).or_insert(next).clone().into();
        }
    }
    for (id, uid) in owners {
        objects.entry(id).and_modify(|owner| owner["metadata"]["uid"] = uid.into());
    }
}

fn scoped(index: &Index, id: &ObjectId) -> ObjectId {
    if index.catalog(id.cluster()).is_namespaced(id.kind()) == Some(false) { id.in_namespace("") } else { id.clone() }
}

fn is_in_a_scratch_namespace(id: &ObjectId, objects: &Objects, settings: &Settings) -> bool {
    let namespace = id.namespace_id().and_then(|namespace| objects.get(&namespace));
    let mark = namespace.and_then(|namespace| namespace["metadata"]["annotations"][DATA_ANNOTATION].as_str());
    mark.map_or_else(
        || settings.scratch_namespaces.iter().any(|pattern| pattern.matches(id.namespace())),
        |mark| mark == "false",
    )
}

fn load<'o>(settings: &Settings, objects: impl Iterator<Item = (&'o ObjectId, &'o Value)>) -> anyhow::Result<Loaded> {
    let mut dump = Dump::new(settings.clone(), Depth::Data);
    for (id, manifest) in objects {
        let mut object = manifest.clone();
        overlay(&mut object, &json!({"metadata": {"namespace": **id.namespace()}}));
        dump.add_manifest(&object).map_err(anyhow::Error::msg)?;
    }
    Ok(dump.finish(true))
}
