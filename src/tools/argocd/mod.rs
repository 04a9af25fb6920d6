//! Argo CD: an Application's list, the stamps on its members, and the installations that they belong to.

mod application;
mod claims;
mod config;
mod installations;
mod names;
mod tool;
mod tracking;

#[cfg(any(test, feature = "bench"))]
pub use names::APPLICATION;
pub use names::TRACKING_ID;
pub(super) use tool::ArgoCd;
