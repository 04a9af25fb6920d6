//! Helm: the annotations on a release's members, and its storage.

mod claims;
mod deletion;
mod lists;
mod manifest;
mod names;
mod storage;
mod tool;

pub use claims::{annotated_for, is_annotated, is_hook, named_release, names};
pub use deletion::{manifest, stores, uninstall, upgrade};
pub use names::release_id;
pub use storage::{is_live_anywhere, storage_status, stored_anywhere_gap};
pub(super) use tool::Helm;
