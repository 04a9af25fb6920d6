//! One manager's source before and after the merge.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::{
    model::{Name, ObjectId},
    render::{Failure, Reads, Rendered},
    tools::change::{Manifest, ProposedMembers},
};

pub struct Delta {
    pub after: After,
    /// The hooks of the merged side.
    pub hooks: BTreeMap<ObjectId, Value>,
    /// What the base's rendering holds, if it was rendered.
    pub before: Option<Rendered<BTreeSet<ObjectId>>>,
    /// Of the base's Secrets and ConfigMaps.
    pub former_labels: BTreeMap<ObjectId, Value>,
    pub coverage: Coverage,
    pub meanwhile: Meanwhile,
    /// If its default namespace changes, the base's objects that are in the old one for want of their own.
    pub in_default_namespace: BTreeSet<ObjectId>,
    /// The cluster that it applies to, where that is read.
    pub clusters: BeforeAndAfter<Option<Name>>,
    /// On both sides.
    pub reads: Reads,
    /// Whether a file or another object that it renders from changes.
    pub has_changed_reads: bool,
    pub is_another_chart: bool,
    pub is_upgraded: bool,
    /// The fields of its spec and its sources that aren't known, and don't change.
    pub unknown_fields: BTreeSet<String>,
    pub is_private: bool,
    /// Its change arrives only when someone syncs the manager above it.
    pub awaits_sync: bool,
}

/// How much of a source its two renderings hold.
#[derive(Default)]
pub struct Coverage {
    /// Whether each lacks a part that can't be had.
    pub is_partial: BeforeAndAfter<bool>,
    /// Why a part can't be had that the merge changes.
    pub changed_part: Option<Failure>,
}

impl Coverage {
    /// `is_rendered` takes a kind and a name.
    pub fn of(before: &Reads, after: &Reads, is_rendered: impl Fn(&str, &str) -> bool) -> Self {
        let [old, new] = [&before.missing_parts, &after.missing_parts];
        let added = new.iter().find(|part| !part.is_among(old, &is_rendered));
        // If nothing is missing afterwards, whatever else the manager lists leaves.
        let removed = || old.iter().find(|part| !new.is_empty() && !part.is_among(new, &is_rendered));
        Self {
            is_partial: BeforeAndAfter { before: !old.is_empty(), after: !new.is_empty() },
            changed_part: added.or_else(removed).map(|part| part.cause.clone()),
        }
    }
}

/// What a manager does if it sees only a part of the change, since other managers apply the rest in their own time.
#[derive(Default)]
pub struct Meanwhile {
    /// What leaves its source.
    pub leaving: BTreeSet<ObjectId>,
    pub hooks: BTreeMap<ObjectId, Value>,
}

#[derive(Default)]
pub struct BeforeAndAfter<T> {
    pub before: T,
    pub after: T,
}

pub enum After {
    /// Only the way in which it applies changes.
    Same,
    Renders(ProposedMembers),
    Failure(Failure),
}

impl Delta {
    pub fn turns_to_another_cluster(&self) -> bool {
        self.clusters.before != self.clusters.after
    }

    /// What it renders in a cluster that is read.
    pub fn members(&self) -> impl Iterator<Item = (&ObjectId, &Manifest)> {
        let members = if let After::Renders(members) = &self.after { Some(members) } else { None };
        members.filter(|_| self.clusters.after.is_some()).into_iter().flatten()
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
