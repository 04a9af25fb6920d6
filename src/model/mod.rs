//! The words that every other module uses: identities, the catalog, gaps, settings, facts and findings.

pub mod builtin;
mod catalog;
mod facts;
mod finding;
mod id;
mod manager;
mod name;
mod selector;
mod settings;
pub mod text;

pub use catalog::{Catalog, Gap, KindInfo, ReadStatus, Resource};
pub use facts::{ArgoConfig, Facts, Marks, Observation, Owner, ResourceFilter, Stamps, Tracking};
pub use finding::{Finding, FindingKey, FindingType, FindingTypes, PerType, Reason};
pub use id::{ClusterKind, ObjectId, Uid};
pub use manager::{Destination, Entry, EntryFlags, ListFault, Manager, ManagerState, Membership};
pub use name::{HUB, Kind, LOCAL, Name, kinds};
pub use settings::{Pattern, Route, Settings, UnservedManagers};

/// What one report is about: a manager, a namespace, or the cluster.
pub type Subject = ObjectId;

/// The API group of our own resources, and the prefix of our labels and annotations.
pub const GROUP: &str = "kube-ownership.dev";
/// The annotation that silences findings.
pub const IGNORE_ANNOTATION: &str = "kube-ownership.dev/ignore";
