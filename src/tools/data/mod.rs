//! Operators' objects that hold data. A list of kinds is never complete, so the rules go by family.
//!
//! `kinds` says which hold data, and `cloud` knows the cloud's operators. `policies` says whether a deletion loses it, from
//! what `specs` keeps. `edges` has what operators delete with no owner reference. All is from their source and manuals.

mod cloud;
mod edges;
mod kinds;
mod policies;
mod specs;

pub use edges::{add_operators_deletions, composed_for, deleters_of, empties_volumes, may_delete_claims_unseen};
pub use kinds::{holds_data, is_built_in_data_kind, is_data_kind, is_group_with_data};
pub use policies::{claims_under, decided_by, keeping_policy, keeps_its_data};
pub(super) use specs::{has_spec, keep, read_spec};
