//! Helm's releases, for a tool that runs Helm and for the rules between tools.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{
    index::TrackedReader,
    model::{Gap, Name, ObjectId, ReadStatus, Stamps},
    tools::{
        change::Change,
        claim::Stamped,
        consequences::Consequences,
        lookup::{Lookup, NotRead},
    },
};

/// One `helm uninstall`.
pub struct Uninstall<'a> {
    pub release: &'a ObjectId,
    /// The release as its members name it, which may be in another namespace than its storage.
    pub stamped_as: &'a ObjectId,
    /// What else is known to be its member.
    pub listed: &'a [&'a ObjectId],
    pub keeps_history: bool,
}

pub trait Releases: Sync {
    /// What a release is called in reports.
    fn release_id(&self, cluster: &Name, namespace: &str, name: &str) -> ObjectId;

    fn is_annotated(&self, stamps: &Stamps) -> bool;

    /// The annotation that keeps a member from an uninstall and an upgrade.
    fn policy_mark(&self) -> &'static str;

    fn is_release_hook(&self, stamps: &Stamps) -> bool;

    fn is_release_hook_manifest(&self, manifest: &Value) -> bool;

    /// Whether a live object is a hook that each upgrade deletes and makes anew.
    fn is_replaced_by_upgrades(&self, id: &ObjectId, stamps: &Stamps) -> bool;

    /// Whether an object's annotations name this release.
    fn is_named_by(&self, stamps: &Stamps, release: &ObjectId) -> bool;

    /// The release that an object's annotations name, whoever wrote them.
    fn named_release(&self, object: &Stamped) -> Option<ObjectId>;

    /// `Read` if it can be told whether a release is live; otherwise why not.
    fn storage_status(&self, reader: &TrackedReader, release: &ObjectId) -> ReadStatus;

    /// Why some release of a cluster may be live unseen.
    fn stored_anywhere_gap(&self, reader: &TrackedReader, cluster: &Name) -> Option<Gap>;

    /// What a release's current revisions list.
    fn manifest(&self, lookup: &Lookup, release: &ObjectId) -> Result<BTreeSet<ObjectId>, NotRead>;

    fn uninstall(&self, lookup: &Lookup, uninstall: Uninstall) -> Consequences;

    /// The live namesakes of the hooks that an upgrade runs, or else an install.
    fn replaced_hooks(&self, lookup: &Lookup, change: &Change, is_upgrade: bool) -> Consequences;

    /// An upgrade to a chart that lacks these objects.
    fn upgrade(&self, lookup: &Lookup, release: &ObjectId, leaving: &[ObjectId]) -> Consequences;
}
