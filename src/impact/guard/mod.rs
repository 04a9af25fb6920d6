//! Whether to refuse a DELETE. Pure: it says what its ruling rests on, and is asked again once that has been read live.
//!
//! An `attempt` is the request, and `ruling` decides it. `passes` says which requests go through whatever they delete.
//! Of the others' predictions, `refused` finds what is proven, `cascade` whether a terminating manager is behind the
//! request, and `basis` what must be read to allow it. `resources` says what the chart has the guard asked about.

mod attempt;
mod basis;
mod cascade;
mod passes;
mod refused;
mod resources;
mod ruling;
#[cfg(test)]
mod tests;

pub use attempt::{Attempt, Requester};
pub use basis::Basis;
pub use cascade::Cascade;
pub use refused::Loss;
pub use resources::{extra_resource, is_point_of_no_return};
pub use ruling::{AllowedBecause, Corrections, Ruling, Target, Verdict, rule};
