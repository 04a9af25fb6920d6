//! `make bench`: the figures of docs/performance.md, with their peers measured in the same run. Linux only.
//!
//! Machines differ, so each target is a size, a count, or a ratio to a baseline from the same run.

mod allow_all;
mod bursts;
mod cluster;
mod commands;
mod dump;
mod estate;
mod etcd;
mod from_git;
mod growth;
mod guard;
mod kinds;
mod limits;
mod page;
mod peers;
mod plan;
mod releases;
mod shapes;
mod stream;
#[allow(dead_code, reason = "most of it serves the tests")]
#[path = "../../tests/it/support/mod.rs"]
mod support;
mod usage;

use std::{
    process::ExitCode,
    sync::atomic::{AtomicBool, Ordering},
    time::Instant,
};

static HAS_MISSED: AtomicBool = AtomicBool::new(false);

/// As in the program.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match &arguments[..] {
        [first, objects] if first == stream::CHILD => stream::child(objects.parse().unwrap()),
        [first, paths @ ..] if first == peers::CHILD => peers::watch_with_kube(paths),
        _ => run(&arguments),
    }
    ExitCode::from(u8::from(HAS_MISSED.load(Ordering::Relaxed)))
}

fn run(arguments: &[String]) {
    let parts: [(_, fn()); 14] = [
        ("cluster", cluster::run),
        ("guard", guard::run),
        ("bursts", bursts::run),
        ("plan", plan::run),
        ("git", from_git::run),
        ("page", page::run),
        ("configmaps", commands::on_config_maps),
        ("kinds", kinds::run),
        ("releases", releases::run),
        ("growth", growth::run),
        ("shapes", shapes::run),
        ("limits", limits::run),
        ("stream", stream::run),
        ("dump", dump::run),
    ];
    assert!(arguments.iter().all(|wanted| parts.iter().any(|(name, _)| name == wanted)), "no such part: {arguments:?}");
    for (_, run) in parts.iter().filter(|(name, _)| arguments.is_empty() || arguments.iter().any(|a| a == name)) {
        run();
    }
}

fn heading(title: &str) {
    println!("\n| {title} | Measured | Target | Met |\n|---|---|---|---|");
}

fn row(what: &str, measured: String, target: &str, is_met: bool) {
    HAS_MISSED.fetch_or(!is_met, Ordering::Relaxed);
    println!("| {what} | {measured} | {target} | {} |", if is_met { "yes" } else { "NO" });
}

/// A time, which may be so many times a baseline's from the same run.
fn ratio(what: &str, unit: &str, own: f64, baseline: f64, allowed: f64) {
    let measured = format!("{own:.2} {unit} against {baseline:.2} {unit}: {:.2} times", own / baseline);
    row(what, measured, &format!("{allowed} times"), own <= allowed * baseline);
}

/// A figure that has no target.
fn note(what: &str, measured: String) {
    println!("| {what} | {measured} | | |");
}

fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

/// Of rounds that each time a job and its baseline, the one whose ratio is the median.
/// A machine's speed changes from second to second, so times from different rounds can't be compared.
fn median_round(rounds: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    let mut rounds: Vec<_> = rounds.collect();
    rounds.sort_by(|one, other| (one[0] / one[1]).total_cmp(&(other[0] / other[1])));
    rounds[rounds.len() / 2]
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).ceil() as usize]
}
