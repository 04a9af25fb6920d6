//! Argo CD: an Application's list, the stamps on its members, and the installations that they belong to.

mod application;
mod claims;
mod config;
mod deletion;
mod influences;
mod installations;
mod merging;
mod names;
mod project;
mod pruning;
mod recreation;
mod render;
mod retirement;
mod selection;
mod sets;
mod specs;
mod tool;
mod tracking;

#[cfg(test)]
pub(super) use names::{APPLICATION, TRACKING_ID};
pub(super) use tool::ArgoCd;
