//! What each tool records, stamps and deletes: one trait, `Tool`, and one folder for each that implements it.
//!
//! Flux builds on Helm, as its HelmReleases do. No other tool knows of another.

pub mod argocd;
mod bulk;
mod claim;
pub mod consequences;
mod control_plane;
mod estate;
mod field_managers;
pub mod flux;
pub mod helm;
mod json;
mod metadata;
mod reduce;
mod registry;
#[cfg(test)]
mod tests;
mod tool;

pub use claim::{Claim, IgnoredBecause, InferredOwner, Listing, Ownership, Stamp, Stamped, Standing, list_doubt};
pub use control_plane::TOKEN_ACCOUNT;
pub use estate::{Estate, Unread, Wanted};
pub use json::{items, text};
pub use metadata::{Document, Metadata};
pub use reduce::{MAX_OWNERS, observe, observe_opaque};
pub use registry::{TOOLS, derive, is_tracking_label, new_index, short_name, tool_of};
