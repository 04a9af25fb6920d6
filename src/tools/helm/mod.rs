//! Helm: the annotations on a release's members, and its storage.

mod claims;
mod names;
mod storage;
mod tool;

pub use claims::{is_annotated, is_hook, named_release, names};
pub use names::release_id;
pub use storage::storage_status;
pub(super) use tool::Helm;
