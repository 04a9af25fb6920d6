//! The rules: pure functions of the index, the settings and a clock that is passed in.
//!
//! `evidence` says which of an object's stamps are its own, `claims` which managers those name, and `object` what
//! follows from claims, lists and `owners`. The `cache` keeps those results current, `subject` gathers them into one
//! verdict a report, and `settle` decides when a verdict may be published.

mod cache;
mod claims;
mod evidence;
mod object;
mod owners;
mod reader;
mod settle;
mod subject;
#[cfg(test)]
mod tests;

pub use cache::FindingCache;
pub use claims::{Claim, Standing};
pub use evidence::{IgnoredBecause, Source, Stamp};
pub use object::assess;
pub use owners::{OwnerState, inferred_owner, owners_of};
pub use reader::hidden_managers;
pub use settle::{Answer, Check, Clock, Published, Settled, Track};
pub use subject::{Counts, Headline, MembershipReason, Presence, headline, is_ignored, presence};
