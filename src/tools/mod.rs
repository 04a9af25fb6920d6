//! What each tool records, stamps and deletes: a trait for each job, and a folder for each tool.
//!
//! What only one tool does is a function of its module. Flux runs Helm, and so calls `helm`.

pub mod argocd;
mod bulk;
pub mod change;
mod claim;
pub mod consequences;
mod control_plane;
pub mod data;
mod field_managers;
pub mod flux;
pub mod helm;
mod json;
mod lookup;
mod metadata;
mod reduce;
mod refusals;
mod registry;
mod sync_policy;
#[cfg(test)]
mod tests;
mod traits;
mod volumes;

pub use claim::{Claim, ClaimedState, IgnoredBecause, InferredOwner, Listing, Ownership, Stamp, Stamped, list_doubt};
pub use control_plane::{AUTOMANAGED, token_account};
pub use data::{is_built_in_data_kind, is_data_kind, is_group_with_data};
pub use json::{items, text};
pub use lookup::{Lookup, NotRead, Wanted};
pub use metadata::{Document, Metadata};
pub use reduce::{MAX_OWNERS, observe, observe_opaque};
pub use registry::{TOOLS, derive, is_tracking_label, new_index, renderer_of, short_name, tool_of};
pub use sync_policy::{adopt_policy, applies_by_itself};
pub use traits::{Applies, RenderJob, RenderOptions, Tool};
pub use volumes::{Binding, binding_of, claim_of, claims_of_set, size_of, stateful_set_of};
