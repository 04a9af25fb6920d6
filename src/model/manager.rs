//! What is kept of a manager: its list, and how far that can be trusted.

use super::{Kind, Name, ObjectId, SyncOptions};

/// How a manager's members are known.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumString)]
pub enum Membership {
    Recorded,
    Remote,
    Unreadable,
    ClaimsOnly,
    Gone,
    External,
}

/// Why a list can't be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumString)]
pub enum ListFault {
    NoDestination,
    NotReconciled,
    ComparisonFailed,
    NoInventory,
    MalformedList,
    StorageExcluded,
    UnreadableManifest,
}

/// A manager as its tool reads it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Manager {
    pub state: ManagerState,
    /// As recorded, sorted. Empty if the list has a fault.
    pub entries: Box<[Entry]>,
}

/// All that is kept of a manager but its list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ManagerState {
    /// The cluster that it applies to, if that is its own or one that the settings name.
    pub target: Option<Name>,
    pub destination: Option<Destination>,
    pub fault: Option<ListFault>,
    /// Where in its status a malformed list goes wrong.
    pub malformed_at: Option<Name>,
    /// The tool's own code for why the list may be ahead of or behind the cluster.
    pub doubt: Option<Name>,
    /// Its spec has moved on to another cluster, so its entries contest nothing.
    pub leaving: bool,
    /// What an entry without a namespace takes.
    pub default_namespace: Name,
    pub project: Option<Name>,
    pub storage: Option<Storage>,
    /// Its list was taken from stored revisions.
    pub is_from_storage: bool,
    /// Set for a manager that creates whatever is missing on every apply, but can be told to skip an entry.
    pub last_apply: Option<Apply>,
    /// The namespace of the installation that reconciles an Application.
    pub controller_namespace: Option<Name>,
    pub sync_options: SyncOptions,
    /// A HelmRelease that never installs its chart's `crds/`.
    pub skips_crds: bool,
}

/// Where a manager's manifests come from. No rule reads it, so its changes outdate nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    pub repository: Name,
    pub path: Name,
    pub revision: Name,
}

/// How a manager's latest apply stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Apply {
    Running,
    /// With a number that differs from one apply to the next.
    Succeeded(u64),
    Other,
}

/// The stored manager that a manager owns.
#[derive(Clone, Debug, PartialEq)]
pub struct Storage {
    pub stored_as: ObjectId,
    /// As its members' stamps name it, which may be in another namespace.
    pub stamped_as: ObjectId,
    /// The owner has no list, but says that it is installed.
    pub is_installed: bool,
}

/// One stored revision of a manager. Ordered so that each store's latest comes last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision {
    pub manager: ObjectId,
    pub store: Kind,
    pub version: u64,
    pub status: RevisionStatus,
    /// The object that holds it.
    pub object: ObjectId,
}

/// All that is kept of a stored revision's content.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents {
    /// Sorted.
    pub entries: Box<[Entry]>,
    pub hooks: Box<[ObjectId]>,
    /// Each kind and API version that an uninstall must be able to name.
    pub versions: Box<[(Kind, Name)]>,
}

/// How far a revision got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
pub enum RevisionStatus {
    Deployed,
    Superseded,
    Pending,
    Failed,
    Uninstalling,
    Uninstalled,
    Unknown,
}

/// Where a manager applies, as it says so itself.

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Destination {
    /// Its name in the `clusters` setting. Only a report fills it in.
    pub cluster: Name,
    pub name: Name,
    pub server: Name,
    pub namespace: Name,
    /// `namespace/name` of the Secret or ConfigMap that a Flux object refers to.
    pub kube_config: Name,
}

/// One item of a manager's list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub id: ObjectId,
    pub flags: EntryFlags,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub struct EntryFlags: u8 {
        const REQUIRES_PRUNING = 1;
        const HOOK = 1 << 1;
        /// The manager gives it no sync status.
        const NO_STATUS = 1 << 2;
        /// It has no sync status although other entries have: a copy, or a skipped manifest.
        const NOT_APPLIED = 1 << 3;
        /// The list spells some different names alike, so it may mean another object too.
        const LOSSY_NAME = 1 << 4;
        /// Its stored manifest is marked to outlive the manager.
        const KEEP = 1 << 5;
    }
}

impl ListFault {
    /// Whether it is a release's, whose members can be estimated from their annotations.
    pub fn leaves_an_estimate(self) -> bool {
        matches!(self, Self::NoInventory | Self::UnreadableManifest | Self::StorageExcluded)
    }
}

impl EntryFlags {
    /// An entry with any of these isn't in its manager's source.
    pub const OUTSIDE_THE_SOURCE: Self = Self::HOOK.union(Self::REQUIRES_PRUNING).union(Self::NOT_APPLIED);
}
