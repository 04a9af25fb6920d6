//! Flux and the Flux Operator: four kinds with one inventory format.

mod claims;
mod deletion;
mod inventory;
mod names;
mod status;
mod tool;

#[cfg(test)]
pub(super) use inventory::{misread_as, parse_id};
#[cfg(test)]
pub use names::KUSTOMIZATION;
pub(super) use tool::Flux;
