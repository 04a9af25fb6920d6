//! What merging a change would remove.
//!
//! The `expansion` renders each manager whose inputs change, as a `task`, and follows the `edits` that those make to other
//! managers, until nothing more changes. Each gives a `delta`. `removals` asks the tools what they delete then, and the
//! `forecast` follows that through `impact`'s rules, with a line of `notes` on each manager, and its `gaps`.

mod delta;
mod edits;
mod expansion;
mod forecast;
mod gaps;
mod notes;
mod removals;
mod scaling;
mod supplies;
mod task;

pub use expansion::Expansion;
pub use forecast::Forecast;
pub use notes::{ManagerChange, Note};
pub use supplies::{api_versions, documents, package_repositories};
