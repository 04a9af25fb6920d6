//! The facts of the clusters that are read, keyed both ways. It knows no tool.
//!
//! ```text
//! manager ──entries──► node ──facts──► stamps, owners       a node is an identity: live, listed, or both
//!    ▲                  │ │
//!    └─────listers──────┘ └──group──► dependencies ──reads──► what its verdict depends on
//!                                                  └─links──► the subjects whose reports it bears on
//! owner's UID ──► dependents     stored manager ──► its revisions, and the manager that owns it
//! ```
//!
//! Sources change facts. A change that matters queues the nodes whose verdicts it outdates. `verdict::FindingCache`
//! drains the queue, records each verdict's dependencies here, and takes the subjects that became dirty.

mod contents;
mod coverage;
mod documents;
mod evidence;
mod groups;
mod links;
mod lists;
mod node;
mod objects;
mod parts;
mod reader;
mod spellings;
mod state;
mod substitute;

pub use coverage::GapRecord;
pub use documents::{DocumentRead, Documents, ReducedDocument};
pub use evidence::live_revisions;
pub use groups::{Absence, Dependencies, Dependency, ParentKey, ReportLink};
pub use links::Links;
pub use node::ManagerRecord;
pub use parts::{Dirty, EvidenceChanges};
pub use reader::TrackedReader;
pub use state::Index;
