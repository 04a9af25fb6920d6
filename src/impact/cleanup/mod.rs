//! Sorts orphans by what deleting each would risk, and puts those that may go in order.
//!
//! `examine` finds all that holds whatever the plan is, with `mentions` and `doubts`. `plan` adds what depends on which
//! other objects stay.

mod class;
mod doubts;
mod examine;
mod mentions;
mod plan;

pub use class::{Choice, Class, Orphan};
pub use plan::SortOptions;
