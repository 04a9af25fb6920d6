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

pub use claims::unread_settings;
pub(super) use config::read_config;
pub use influences::placeholder_of;
pub use installations::lives_beside;
#[cfg(test)]
pub(super) use names::{APPLICATION, TRACKING_ID};
pub use names::{acts_for_people, is_driven_by_hand, is_generator, usual_manner};
pub use pruning::{on_rename, survives_pruning};
pub use render::is_labelled_as_a_cluster;
pub use retirement::HOW_TO_STOP_GENERATING;
pub use sets::{PRESERVE_RESOURCES, could_preserve_resources};
pub(super) use tool::ArgoCd;
