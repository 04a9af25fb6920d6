//! Helm: the annotations on a release's members, and its storage.

mod claims;
mod deletion;
mod hooks;
mod lists;
mod manifest;
mod names;
mod outline;
mod storage;
mod tool;

pub(super) use tool::Helm;
