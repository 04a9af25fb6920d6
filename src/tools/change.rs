//! How a merge changes one manager's source.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::lookup::{Lookup, NotRead};
use crate::model::{EntryFlags, ObjectId, UnreadReason};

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
    /// What it records, and its source no longer holds. Sorted.
    pub leaving: &'a [ObjectId],
    /// If its default namespace changes, the objects that are in the old one for want of their own.
    pub in_default_namespace: &'a BTreeSet<ObjectId>,
    /// Whether it follows the branch that is merged into.
    pub has_new_revision: bool,
    /// Whether its chart gets another name.
    pub is_another_chart: bool,
}

impl Change<'_> {
    pub fn is_leaving(&self, id: &ObjectId) -> bool {
        self.leaving.binary_search(id).is_ok()
    }

    pub fn edits_a_member(&self) -> bool {
        self.members.values().any(|manifest| !manifest.is_same())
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

    /// Whether the API server would refuse the edit as an update, as far as that is known of its own kinds.
    pub fn edits_an_immutable_field(&self, id: &ObjectId) -> bool {
        let Self::Edited { old, new } = self else { return false };
        let fields: &[&str] = match (id.kind().group(), id.kind().name()) {
            ("", "Secret" | "ConfigMap") if old["immutable"] == true => {
                &["/data", "/stringData", "/binaryData", "/immutable", "/type"]
            }
            ("", "Secret") => &["/type"],
            ("", "Service") => &["/spec/clusterIP"],
            ("", "PersistentVolumeClaim") => {
                &["/spec/accessModes", "/spec/storageClassName", "/spec/selector", "/spec/volumeMode"]
            }
            ("apps", "Deployment" | "DaemonSet" | "ReplicaSet") => &["/spec/selector"],
            ("apps", "StatefulSet") => {
                &["/spec/selector", "/spec/serviceName", "/spec/volumeClaimTemplates", "/spec/podManagementPolicy"]
            }
            ("batch", "Job") => &["/spec/template", "/spec/selector", "/spec/completionMode"],
            ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => &["/roleRef"],
            ("storage.k8s.io", "StorageClass") => {
                &["/provisioner", "/parameters", "/reclaimPolicy", "/volumeBindingMode"]
            }
            _ => &[],
        };
        fields.iter().any(|field| old.pointer(field) != new.pointer(field))
    }
}

/// A manager's entries that are in its source: no hooks, copies, or objects that await pruning.
pub fn entries_in_source(lookup: &Lookup, manager: &ObjectId) -> Result<BTreeSet<ObjectId>, NotRead> {
    let record =
        lookup.index.manager(manager).ok_or_else(|| lookup.note_unread(manager, UnreadReason::UnreadableManager))?;
    if record.state().fault.is_some() {
        return Err(NotRead);
    }
    let outside = EntryFlags::HOOK | EntryFlags::REQUIRES_PRUNING | EntryFlags::NOT_APPLIED;
    let inside = record.entries().iter().filter(|entry| !entry.flags.intersects(outside));
    Ok(inside.map(|entry| entry.id.clone()).collect())
}
