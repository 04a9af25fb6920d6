//! What is kept of a manager: its list, and how far that can be trusted.

use super::{Name, ObjectId};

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
pub enum ListFault {
    NoDestination,
    NotReconciled,
    ComparisonFailed,
    NoInventory,
    MalformedList,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Manager {
    pub state: ManagerState,
    /// As recorded, sorted. Empty if the list has a fault.
    pub entries: Box<[Entry]>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ManagerState {
    /// The cluster that it applies to, if that is its own or one that the settings name.
    pub target: Option<Name>,
    pub destination: Option<Destination>,
    pub fault: Option<ListFault>,
    /// Where in its status a malformed list goes wrong.
    pub malformed_at: Option<Name>,
    /// The list may be ahead of or behind the cluster.
    pub in_doubt: bool,
    /// Its spec has moved on to another cluster, so its entries contest nothing.
    pub leaving: bool,
    /// What an entry without a namespace takes.
    pub default_namespace: Name,
    pub project: Option<Name>,
    pub controller_namespace: Option<Name>,
    /// The Helm release that it owns, under its release and its storage namespace.
    pub releases: Vec<ObjectId>,
    /// It has no inventory, but says that its release is installed.
    pub installed: bool,
}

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
        /// Argo CD gave it no sync status.
        const NO_STATUS = 1 << 2;
        /// It has no sync status although other entries have: a copy, or a skipped manifest.
        const NOT_APPLIED = 1 << 3;
        /// From a Flux ID, in which a `:` and a `__` are spelled alike.
        const LOSSY_NAME = 1 << 4;
    }
}
