//! Argo CD: an Application's list, the stamps on its members, and the installations that they belong to.

mod application;
mod claims;
mod config;
mod deletion;
mod installations;
mod names;
mod policy;
mod project;
mod tool;
mod tracking;

pub use names::{APPLICATION, TRACKING_ID};
pub(super) use tool::ArgoCd;
