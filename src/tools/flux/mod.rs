//! Flux and the Flux Operator: four kinds with one inventory format.

mod claims;
mod deletion;
mod inventory;
mod merging;
mod names;
mod render;
mod specs;
mod status;
mod tool;

#[cfg(test)]
pub(super) use inventory::{misread_as, parse_id};
pub(super) use tool::Flux;
