//! Finds the orphaned, missing and contested objects of Argo CD, Flux and Helm.
//!
//! This is the library behind the `kube-ownership` program. Its public surface is the report types in [`api`], for
//! programs that read reports, and [`main`].

mod answer;
pub mod api;
#[cfg(feature = "bench")]
#[doc(hidden)]
pub mod bench;
mod cli;
mod controller;
mod impact;
mod index;
mod model;
mod plan;
mod render;
mod report;
mod source;
#[cfg(test)]
mod testing;
mod tools;
mod verdict;

pub use cli::main;
