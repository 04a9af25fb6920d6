//! Whether to refuse a DELETE: the request that starts a cascade, and never one that continues it.
//!
//! An `attempt` is the request. `passes` says which go through whatever they delete, and `ruling` predicts the others.

mod attempt;
mod passes;
mod resources;
mod ruling;
#[cfg(test)]
mod tests;

pub use attempt::Attempt;
pub use resources::extra_resource;
pub use ruling::{Refusal, Ruling, rule};
