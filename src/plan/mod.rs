//! What merging a change would remove.
//!
//! The `expansion` renders each manager whose inputs change, and follows the managers that those edit, until nothing
//! more changes. Each gives a `delta`. `removals` asks the tools what they delete then, and the `forecast` follows that
//! through `impact`'s rules, with a line of `notes` on each manager, and its `gaps`.

mod delta;
mod expansion;
mod forecast;
mod gaps;
mod notes;
mod removals;
mod supplies;

pub use expansion::Expansion;
pub use forecast::Forecast;
pub use notes::{ManagerChange, Note};
pub use supplies::{api_versions, documents, package_repositories};
