//! A million objects from a generator, through the real decoder. Each size runs in a process of its own.

use std::{cell::Cell, collections::BTreeSet, iter::once, process::Command};

use kube_ownership::bench::Replay;
use serde_json::{Value, json};

use crate::{
    estate::{self, KINDS},
    heading, median_round, note, quantile, ratio, row, seconds,
    support::{
        argo::tracked,
        objects::{With, object},
        process::{self, memory_of},
        reports::Reports,
    },
};

pub const CHILD: &str = "stream-child";

pub fn run() {
    let child = |objects: usize| -> Value {
        let mut command = Command::new(std::env::current_exe().unwrap());
        serde_json::from_str(&process::run(command.args([CHILD, &objects.to_string()]))).unwrap()
    };
    // Ten small runs last as long as a large one, so a machine's drifting speed touches both alike.
    let rounds: Vec<_> = (0..3).map(|_| ([100_000; 10].map(child), [child(1_000_000)])).collect();
    let times = |key| median_round(rounds.iter().map(|(small, large)| [mean(large, key), mean(small, key)]));
    let size_of_small = |key| quantile(rounds.iter().map(|(small, _)| mean(small, key)).collect(), 0.5);
    heading("Streamed through the real decoder: 1,000,000 objects, 10,000 Applications");
    let large = quantile(rounds.iter().map(|(_, large)| mean(large, "peak")).collect(), 0.5);
    let small = size_of_small("peak");
    row(
        "Peak RSS",
        format!("{large:.0} MiB; {small:.0} MiB for 100,000"),
        "512 MiB, the chart's limit",
        large <= 512.0,
    );
    let [large, small] = times("total");
    let measured = format!("{large:.1} s against {small:.2} s, {:.1} times", large / small);
    row("Total time, against 100,000", measured, "12 times", large <= 12.0 * small);
    let [large, small] = times("event");
    let measured = format!("{large:.0} µs against {small:.0} µs, {:.2} times", large / small);
    row("One event that changes a report, against 100,000", measured, "1.5 times", large <= 1.5 * small);
    let [large, small] = times("prediction");
    ratio("Predicting the deletion of an Application of 100 objects, against 100,000", "ms", large, small, 1.5);
    let [first, last] = ["first_flood", "last_flood"].map(size_of_small);
    note(
        "RSS at 100,000 after one flood of 50,000 invented managers, and after five",
        format!("{first:.0} MiB, {last:.0} MiB"),
    );
}

fn mean(runs: &[Value], key: &str) -> f64 {
    runs.iter().map(|run| run[key].as_f64().unwrap()).sum::<f64>() / runs.len() as f64
}

/// Returns the seconds that it took, without those of the generator.
fn list(replay: &mut Replay, mut items: impl Iterator<Item = Value>, group: &str, kind: &str) -> f64 {
    let generating = Cell::new(0.0);
    let mut separator = "";
    let chunks = std::iter::from_fn(|| {
        let mut chunk = String::new();
        let add = |item| chunk += &format!("{}{item}", std::mem::replace(&mut separator, ","));
        generating.set(generating.get() + seconds(|| items.by_ref().take(16).for_each(add)));
        (!chunk.is_empty()).then(|| chunk.into_bytes())
    });
    let chunks = once(br#"{"items":["#.to_vec()).chain(chunks).chain([b"]}".to_vec()]);
    seconds(|| replay.list(group, kind, chunks)) - generating.get()
}

pub fn child(objects: usize) {
    let apps = objects / 100;
    let mut replay = Replay::default();
    let mut total = list(&mut replay, (0..apps).map(estate::its_namespace), "", "Namespace");
    for kind in &KINDS {
        let items = (0..apps).flat_map(|app| kind.slots.clone().map(move |slot| estate::member(app, slot)));
        total += list(&mut replay, items, estate::identity(0, kind.slots.start).group(), kind.name);
    }
    total += list(&mut replay, (0..apps).map(estate::its_application), "argoproj.io", "Application");
    total += list(&mut replay, once(estate::project()), "argoproj.io", "AppProject");
    let mut found = BTreeSet::new();
    let mut checking = 0.0;
    let check = |json: &[u8]| {
        checking += seconds(|| found.extend(Reports(vec![serde_json::from_slice(json).unwrap()]).findings(|_| true)))
    };
    total += seconds(|| replay.publish(check));
    assert_eq!(found, estate::problems(apps));

    let predictions = (0..500).map(|number| {
        let name = estate::app_name(number * 7919 % apps);
        1000.0 * seconds(|| assert!(replay.predict(&name) >= 100))
    });
    let prediction = quantile(predictions.collect(), 0.5);

    // Each makes an orphan, in an Application that wasn't touched lately.
    let events = (0..2000).map(|number| {
        let json = estate::member(number * 7919 % apps, 101 + number / 1000).to_string();
        let mut writes = 0;
        let time = seconds(|| {
            replay.event("", "ConfigMap", json.as_bytes());
            replay.publish(|_| writes += 1);
        });
        assert_eq!(writes, 1);
        time * 1e6
    });
    let event = events.sum::<f64>() / 2000.0;
    let peak = memory_of("self", "VmHWM");
    let floods: Vec<_> = (0..5).map(|round| flood(&mut replay, round)).collect();
    println!(
        "{}",
        json!({"peak": peak, "total": total - checking, "event": event, "prediction": prediction, "first_flood": floods[0], "last_flood": floods[4]})
    );
}

/// A tenant invents 50,000 managers and deletes them. Returns the RSS afterwards.
fn flood(replay: &mut Replay, round: usize) -> f64 {
    for count in [50_000, 0] {
        let invented = |number| {
            tracked(object("v1", "Service", "tenant", &format!("s{number}")), &format!("app-{round}-{number}"))
        };
        list(replay, (0..count).map(invented), "", "Service");
        replay.publish(|_| ());
    }
    memory_of("self", "VmRSS")
}
