//! The program against real servers, and on files. One binary, because linking is slow.

mod agreement;
mod alerts;
mod answers;
mod argo;
mod cases;
mod chart;
mod cleanup;
mod deletions;
mod faults;
mod files;
mod fleet;
mod flux;
mod gates;
mod guard;
mod handover;
mod helm;
mod lifecycle;
mod live_commands;
mod manifests;
mod merges;
mod multi_cluster;
mod nested;
mod output;
mod owners;
mod page;
mod plan;
mod pod;
mod real_flux;
mod risks;
mod rules;
mod stamps;
#[allow(dead_code, reason = "some of it serves only the demo, the benchmark and the soak")]
mod support;

/// Tests of large inputs build them as JSON values, for which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
