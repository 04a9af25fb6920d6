//! What merging a change would remove.
//!
//! The `merge` renders each manager whose inputs change, as a `task`, and follows the `edits` that those make to other
//! managers, until nothing more changes. Each gives a `delta`. `removals` asks the tools what they delete then, and the
//! `forecast` follows that through `impact`'s rules, with a line of `notes` on each manager, and its `gaps`.

mod delta;
mod edits;
mod forecast;
mod gaps;
mod inputs;
mod merge;
mod notes;
mod removals;
mod scaling;
mod task;

pub use forecast::MergePrediction;
pub use inputs::{api_versions, documents, package_repositories};
pub use merge::RenderedMerge;
pub use notes::{ManagerChange, Note};
