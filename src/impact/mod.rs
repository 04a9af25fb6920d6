//! What a deletion would remove. Pure: what it needs and lacks, it asks the `Estate` for, and is then run again.
//!
//! `spread` follows each consequence to a fixed point, with the tools' rules and those of `kubernetes`. `prediction`
//! adds what hangs or depends on order, and `flags` what deserves a second look. `users` knows who refers to whom.
//! `cleanup` and `handover` are questions put to those.

mod cleanup;
mod fate;
mod flags;
mod handover;
mod kubernetes;
mod prediction;
mod spread;
mod users;

pub use cleanup::{Class, Orphan, sort};
pub use flags::{Flag, Flagged, flagged};
pub use handover::{Handover, State, Step, handover};
pub use prediction::{Predictor, Question};
