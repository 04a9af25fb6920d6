//! How a merge changes one manager's source.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::lookup::{Lookup, NotRead};
use crate::model::{EntryFlags, ObjectId, UnreadReason, kinds};

/// One object of a source after the merge.
#[derive(Clone)]
pub enum Manifest {
    /// With its annotations alone.
    Same(Value),
    Edited {
        old: Value,
        new: Value,
    },
    /// Also if it isn't known what it was.
    New(Value),
}

pub type ProposedMembers = BTreeMap<ObjectId, Manifest>;

pub struct Change<'a> {
    pub manager: &'a ObjectId,
    /// The manager itself, before and after.
    pub live: &'a Value,
    pub proposed: &'a Value,
    pub members: &'a ProposedMembers,
    /// What it would run, rather than keep.
    pub hooks: &'a BTreeMap<ObjectId, Value>,
    /// What it records, and its source no longer holds. Sorted.
    pub leaving: &'a [ObjectId],
    /// If its default namespace changes, the objects that are in the old one for want of their own.
    pub in_default_namespace: &'a BTreeSet<ObjectId>,
    /// Whether it follows the branch that is merged into.
    pub has_new_revision: bool,
    /// Whether a file or another object that it renders from changes.
    pub has_changed_reads: bool,
    /// Whether its chart gets another name.
    pub is_another_chart: bool,
    /// Whether its release gets another chart or other values.
    pub is_upgraded: bool,
}

impl Change<'_> {
    pub fn is_leaving(&self, id: &ObjectId) -> bool {
        self.leaving.binary_search(id).is_ok()
    }

    pub fn edits_a_member(&self) -> bool {
        self.members.values().any(|manifest| !manifest.is_same())
    }

    /// Without the Jobs and Pods, which are made to be run again.
    pub fn lasting_hooks(&self) -> impl Iterator<Item = (&ObjectId, &Value)> {
        self.hooks
            .iter()
            .filter(|(id, _)| self.is_leaving(id) || !id.kind().is("batch", "Job") && *id.kind() != *kinds::POD)
    }
}

impl Manifest {
    pub fn is_same(&self) -> bool {
        matches!(self, Self::Same(_))
    }

    pub fn proposed(&self) -> &Value {
        let (Self::Same(new) | Self::Edited { new, .. } | Self::New(new)) = self;
        new
    }
}

/// A manager's entries that are in its source: no hooks, copies, or objects that await pruning.
pub fn entries_in_source(lookup: &Lookup, manager: &ObjectId) -> Result<BTreeSet<ObjectId>, NotRead> {
    let record =
        lookup.index.manager(manager).ok_or_else(|| lookup.note_unread(manager, UnreadReason::UnreadableManager))?;
    if record.state().fault.is_some() {
        return Err(NotRead);
    }
    let inside = record.entries().iter().filter(|entry| !entry.flags.intersects(EntryFlags::OUTSIDE_THE_SOURCE));
    Ok(inside.map(|entry| entry.id.clone()).collect())
}
