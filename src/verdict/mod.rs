//! The rules between tools: pure functions of the index, the settings and a clock that is passed in.
//!
//! `gathered` holds what the tools say of one object, and `object` judges it, through `orphans`, `contests` and `owners`.
//! The `cache` keeps those results current, `subject` gathers them into one verdict a report, `running` revises that
//! object by object, and `settle` decides when it may be published. `status` and `graph` answer the commands' questions
//! about one object.

mod advice;
mod cache;
mod contests;
mod gathered;
mod graph;
mod headline;
mod ignored;
pub mod messages;
mod object;
mod orphans;
mod owners;
mod running;
mod settle;
mod status;
mod subject;
#[cfg(test)]
mod tests;

pub use advice::for_one_look;
pub use cache::FindingCache;
pub use graph::{Edge, EdgeType, Graph, InheritedManagers, Managers, Relation};
pub use headline::{Headline, LastKnown, MembershipReason};
pub use ignored::ignored_by;
pub use object::assess;
pub use owners::{OwnerState, ResolvedOwner, owners_of};
pub use running::{RunningVerdict, Scope};
pub use settle::{Check, Clock, Confirmation, Published, Settled, SettledData, SettlingSubject, Unconfirmed};
pub use status::{ObjectStatus, Status, status};
pub use subject::{Counts, Presence, SubjectVerdict, headline, presence};
