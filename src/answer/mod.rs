//! A prediction as a finished answer, which owns all that it says. `impact`, `plan` and the page print the same one.

mod gaps;
mod impact;
pub mod marks;
mod message;

pub use gaps::{PredictionGap, gap_of};
pub use impact::{Impact, ImpactItem};
