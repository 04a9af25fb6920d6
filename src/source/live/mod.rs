//! Live reads, which confirm what the index believes before a problem is published.

mod plan;
mod reader;

pub use plan::{LiveRead, Plan, View};
pub use reader::{Found, LiveReader, Results};
