//! One manager's source before and after the merge.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::{
    index::Index,
    model::{Catalog, ClusterKind, Kind, LOCAL, Name, ObjectId, Observation, kinds},
    render::{Failure, Reads, Rendered, manifests::string},
    source::decode,
    tools::{
        Tool,
        change::{Manifest, ProposedMembers},
    },
};

pub struct Delta {
    pub after: After,
    /// The hooks of the merged side.
    pub hooks: BTreeMap<ObjectId, Value>,
    /// What the base's rendering holds, if it was rendered.
    pub before: Option<Rendered<BTreeSet<ObjectId>>>,
    /// What leaves its source if it sees only a part of the change, since other managers apply the rest in their own time.
    pub leaving_early: Vec<ObjectId>,
    /// If its default namespace changes, the base's objects that are in the old one for want of their own.
    pub in_default_namespace: BTreeSet<ObjectId>,
    /// The cluster that it applies to before and after, where that is read.
    pub clusters: [Option<Name>; 2],
    /// On both sides.
    pub reads: Reads,
    pub is_another_chart: bool,
    pub is_upgraded: bool,
    /// The fields of its spec and its sources that aren't known, and don't change.
    pub unknown_fields: BTreeSet<String>,
    pub is_private: bool,
    /// Its change arrives only when someone syncs the manager above it.
    pub awaits_sync: bool,
}

pub enum After {
    /// Only the way in which it applies changes.
    Same,
    Renders(ProposedMembers),
    Failure(Failure),
}

impl Delta {
    /// What it renders in a cluster that is read.
    pub fn members(&self) -> impl Iterator<Item = (&ObjectId, &Manifest)> {
        let members = if let After::Renders(members) = &self.after { Some(members) } else { None };
        members.filter(|_| self.clusters[1].is_some()).into_iter().flatten()
    }
}

/// A manager's manifest, read as if it were live.
pub fn observe(index: &Index, id: &ObjectId, document: &Value) -> Option<Observation> {
    let metadata =
        json!({"name": id.name(), "namespace": **id.namespace(), "annotations": document["metadata"]["annotations"]});
    let object = json!({"apiVersion": document["apiVersion"], "metadata": metadata, "spec": document["spec"]});
    decode(&index.interests.key(id.at()), object.to_string().as_bytes(), &index.settings)
}

/// One side's manifests.
#[derive(Clone, Default)]
pub struct Rendering {
    pub members: BTreeMap<ObjectId, Value>,
    pub hooks: BTreeMap<ObjectId, Value>,
}

/// Where a manager's manifests land.
pub struct ApplyTarget<'a> {
    /// `None` if it isn't read.
    pub cluster: Option<Name>,
    namespace: Name,
    catalog: &'a Catalog,
}

impl<'a> ApplyTarget<'a> {
    pub fn of(index: &'a Index, id: &ObjectId, document: &Value) -> Self {
        let is_object = index.interests.manager(id.kind()).is_some();
        let (cluster, namespace) = match is_object.then(|| observe(index, id, document)?.manager).flatten() {
            Some(manager) => (manager.state.target, manager.state.default_namespace),
            None => (Some(id.cluster().clone()), id.namespace().clone()),
        };
        Self { catalog: index.catalog(cluster.as_ref().unwrap_or(&LOCAL)), cluster, namespace }
    }

    /// Those of some manifests that would land elsewhere in another place, since they name no namespace.
    pub fn displaced_in(&self, other: &ApplyTarget, manifests: &BTreeMap<ObjectId, Value>) -> BTreeSet<ObjectId> {
        let is_displaced = |(id, manifest): &(&ObjectId, &Value)| {
            self.namespace != other.namespace
                && !id.namespace().is_empty()
                && string(&manifest["metadata"]["namespace"]).is_empty()
        };
        manifests.iter().filter(is_displaced).map(|(id, _)| id.clone()).collect()
    }

    /// Of two manifests for one object, the last counts.
    pub fn identify(&self, tool: &dyn Tool, manager: &ObjectId, manifests: Vec<Value>) -> Rendering {
        let defined = manifests.iter().filter(|manifest| manifest["kind"] == kinds::CRD.name()).map(|crd| &crd["spec"]);
        let scopes: BTreeMap<_, _> = defined
            .map(|spec| (Kind::new(string(&spec["group"]), string(&spec["names"]["kind"])), spec["scope"] != "Cluster"))
            .collect();
        let identified = |manifest: Value| {
            let group = string(&manifest["apiVersion"]).split_once('/').map_or("", |(group, _)| group);
            let kind = Kind::new(group, manifest["kind"].as_str()?);
            let metadata = &manifest["metadata"];
            let namespace = match self.catalog.is_namespaced(&kind).or(scopes.get(&kind).copied()) {
                Some(false) => "",
                _ => metadata["namespace"].as_str().filter(|name| !name.is_empty()).unwrap_or(&self.namespace),
            };
            let at = ClusterKind::new(self.cluster.as_ref().unwrap_or(&LOCAL), &kind);
            Some((at.id(namespace, metadata["name"].as_str().filter(|name| !name.is_empty())?), manifest))
        };
        let all = manifests.into_iter().filter_map(identified);
        let (hooks, members) = all.partition(|(_, manifest)| tool.is_hook_manifest(manager.kind(), manifest));
        Rendering { members, hooks }
    }
}

pub fn compare(mut old: BTreeMap<ObjectId, Value>, new: BTreeMap<ObjectId, Value>) -> ProposedMembers {
    let each = new.into_iter().map(|(id, new)| {
        let manifest = match old.remove(&id) {
            // A thousand managers' unchanged manifests would otherwise stay in memory.
            Some(old) if old == new => Manifest::Same(annotations_of(&new)),
            Some(old) => Manifest::Edited { old, new },
            None => Manifest::New(new),
        };
        (id, manifest)
    });
    each.collect()
}

fn annotations_of(manifest: &Value) -> Value {
    manifest["metadata"]
        .get("annotations")
        .map(|annotations| json!({"metadata": {"annotations": annotations}}))
        .unwrap_or_default()
}

/// A live object with what has changed between two manifests, so that what others have set on it stays.
pub fn reapply(live: &mut Value, old: &Value, new: &Value) {
    match (live, old, new) {
        _ if old == new => {}
        (Value::Object(live), Value::Object(old), Value::Object(new)) => {
            live.retain(|key, _| new.contains_key(key) || !old.contains_key(key));
            for (key, value) in new {
                reapply(live.entry(key).or_insert(Value::Null), old.get(key).unwrap_or(&Value::Null), value);
            }
        }
        (live, ..) => *live = new.clone(),
    }
}
