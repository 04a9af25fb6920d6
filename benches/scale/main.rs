//! `make bench`: the figures of docs/performance.md, with their peers measured in the same run. Linux only.

mod cluster;
mod dump;
mod estate;
mod etcd;
mod kinds;
mod peers;
mod releases;
mod stream;
#[allow(dead_code, reason = "most of it serves the tests")]
#[path = "../../tests/it/support/mod.rs"]
mod support;

use std::time::Instant;

/// As in the program.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let [first, objects] = &arguments[..]
        && first == stream::CHILD
    {
        return stream::child(objects.parse().unwrap());
    }
    let parts: [(_, fn()); 5] = [
        ("cluster", cluster::run),
        ("kinds", kinds::run),
        ("releases", releases::run),
        ("stream", stream::run),
        ("dump", dump::run),
    ];
    assert!(arguments.iter().all(|wanted| parts.iter().any(|(name, _)| name == wanted)), "no such part: {arguments:?}");
    parts
        .iter()
        .filter(|(name, _)| arguments.is_empty() || arguments.iter().any(|a| a == name))
        .for_each(|(_, run)| run());
}

fn heading(title: &str) {
    println!("\n| {title} | Measured | Target | Met |\n|---|---|---|---|");
}

fn row(what: &str, measured: String, target: &str, is_met: bool) {
    println!("| {what} | {measured} | {target} | {} |", if is_met { "yes" } else { "NO" });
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

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).ceil() as usize]
}
