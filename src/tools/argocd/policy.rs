//! What an Application's spec and status say of deleting and pruning.

use std::collections::BTreeSet;

use super::{
    application::{entry_id, skips_reconciling, sync_options},
    tracking::option,
};
use crate::{
    model::{Name, ObjectId, Propagation},
    tools::{Document, json::items},
};

/// Kept only by the commands that predict deletions.
#[derive(Debug, PartialEq)]
pub struct Policy {
    pub is_skipped: bool,
    /// The values of its own `Delete` and `Prune` options.
    pub delete: Option<Name>,
    pub prune: Option<Name>,
    pub prune_propagation: Propagation,
    pub prunes_by_itself: bool,
    pub allows_empty: bool,
    needing_confirmation: BTreeSet<ObjectId>,
    out_of_sync: BTreeSet<ObjectId>,
}

impl Policy {
    pub fn read(document: &Document, cluster: &Name) -> Self {
        let value = |name| option(sync_options(&document.spec), name);
        let automated = &document.spec["syncPolicy"]["automated"];
        let entries = |wanted: fn(&&serde_json::Value) -> bool| {
            items(&document.status["resources"])
                .iter()
                .filter(wanted)
                .filter_map(|item| entry_id(item, cluster))
                .collect()
        };
        Self {
            is_skipped: skips_reconciling(document),
            delete: value("Delete").map(Name::from),
            prune: value("Prune").map(Name::from),
            prune_propagation: match value("PrunePropagationPolicy") {
                Some("background") => Propagation::Background,
                Some("orphan") => Propagation::Orphan,
                _ => Propagation::Foreground,
            },
            prunes_by_itself: automated["prune"] == true && automated["enabled"] != false,
            allows_empty: automated["allowEmpty"] == true,
            needing_confirmation: entries(|item| item["requiresDeletionConfirmation"] == true),
            out_of_sync: entries(|item| item["status"] != "Synced"),
        }
    }

    pub fn needs_confirmation(&self, id: &ObjectId) -> bool {
        names(&self.needing_confirmation, id)
    }

    pub fn is_synced(&self, id: &ObjectId) -> bool {
        !names(&self.out_of_sync, id)
    }
}

/// The entry of a cluster-scoped object may have a namespace.
fn names(entries: &BTreeSet<ObjectId>, id: &ObjectId) -> bool {
    entries.contains(id) || id.namespace().is_empty() && entries.iter().any(|entry| entry.in_namespace("") == *id)
}
