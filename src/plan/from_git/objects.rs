//! The objects that the cluster would hold, with all that its controllers would have added.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{
    base::{ManagerRendering, RenderedBase},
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
    let mut objects = all_scoped(&scopes, base.manifests());
    let mut work = ControllersWork::default();
    for (id, rendering) in &base.renderings {
        if let Some(document) = base.inputs.documents.get(id) {
            work.add_manager(&scopes, &objects, id, document, rendering);
        }
    }
    for (id, manifest) in work.made {
        objects.entry(id).or_insert(manifest);
    }
    // An export that was committed may still have these.
    for object in objects.values_mut() {
        overlay(object, &json!({"status": null, "metadata": {"uid": "", "ownerReferences": null}}));
    }
    for (id, addition) in work.additions {
        objects.entry(id).and_modify(|object| overlay(object, &addition));
    }
    let erased_by_assumption = volumes::add(&mut objects);
    give_uids_to_owners(&mut objects);
    add_namespaces(&mut objects);
    let view = ClusterView::of_files(load(settings, objects.iter())?);
    Ok(AssumedCluster { view, incomplete: work.incomplete, erased_by_assumption })
}

/// What the managers' controllers would have done beside applying the manifests.
#[derive(Default)]
struct ControllersWork {
    /// Objects that exist, unless Git has its own.
    made: Objects,
    /// Fields to lay over objects.
    additions: Vec<(ObjectId, Value)>,
    incomplete: BTreeMap<ObjectId, IncompleteManager>,
}

impl ControllersWork {
    fn add_manager(
        &mut self,
        scopes: &Index,
        in_git: &Objects,
        id: &ObjectId,
        document: &Value,
        rendering: &ManagerRendering,
    ) {
        let Some(tool) = renderer_of(id.kind()) else { return };
        let mut members = all_scoped(scopes, rendering.objects.members.iter());
        if let Some(cause) = rendering.incomplete_because.clone() {
            let target = ApplyTarget::of(scopes, id, document);
            let placeholder = placeholder::id_for(id, target.default_namespace(), &members);
            let is_scratch = is_in_a_scratch_namespace(&placeholder, in_git, &scopes.settings);
            let manifest = placeholder::manifest(&placeholder, is_scratch);
            if rendering.is_local {
                self.made.insert(placeholder.clone(), manifest.clone());
            }
            members.insert(placeholder.clone(), manifest);
            self.incomplete.insert(id.clone(), IncompleteManager { placeholder, cause });
        }
        let traces = tool.traces(id, document, &members);
        // Another cluster's member may have the name of an object here.
        let is_here = |object: &ObjectId| rendering.is_local || object == id || !members.contains_key(object);
        self.additions.extend(traces.additions.into_iter().filter(|(object, _)| is_here(object)));
        self.made.extend(ApplyTarget::by_hand(scopes, "").identify_all(traces.assumed));
        // A hook's object stays until its next run.
        for (hook, manifest) in &rendering.objects.hooks {
            if rendering.is_local && *hook.kind() == *kinds::VOLUME_CLAIM {
                self.made.insert(hook.clone(), manifest.clone());
            }
        }
    }
}

fn add_namespaces(objects: &mut Objects) {
    let namespaces: BTreeSet<_> = objects.keys().filter_map(ObjectId::namespace_id).collect();
    for namespace in namespaces {
        objects.entry(namespace).or_insert_with_key(|id| bare("v1", id.kind().name(), "", id.name()));
    }
}

fn all_scoped<'o>(index: &Index, manifests: impl Iterator<Item = (&'o ObjectId, &'o Value)>) -> Objects {
    manifests.map(|(id, manifest)| (scoped(index, id), manifest.clone())).collect()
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
