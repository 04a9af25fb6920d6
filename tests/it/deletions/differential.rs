//! Predict, really delete, wait for rest, and compare by UID; the guard audits meanwhile. `make deletions` runs many more estates.

use std::{
    collections::BTreeMap,
    ops::Range,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{Answer, audit::Audit, estate::Estate};
use crate::support::{
    argo::Argo,
    at_rest,
    cluster::Cluster,
    guard, in_parallel,
    objects::{With, object},
    until,
};

/// Estates share a cluster, so that one wait for rest serves a deletion in each.
const ESTATES_PER_CLUSTER: u64 = 12;
const DELETIONS_PER_ESTATE: usize = 5;
/// Longer than the Namespace controller pauses.
const REST: Duration = Duration::from_secs(7);

#[derive(Debug, Default)]
struct Tally {
    deletions: usize,
    by_form: BTreeMap<&'static str, usize>,
    by_outcome: BTreeMap<String, usize>,
    mistakes: Vec<String>,
    audit: Audit,
}

/// Once the Pod that held a deleted claim has gone, the volume goes if and only if that was called `DataLoss`.
fn replace_pod(cluster: &Cluster, pod: &Value, answer: &Answer, tally: &mut Tally) {
    cluster.api.delete(pod);
    *tally.by_form.entry("ReplacePod").or_default() += 1;
    let volume = answer.0["objects"].items().iter().find(|item| item["object"]["kind"] == "PersistentVolume").unwrap();
    let is_lost = volume["flags"].items().contains(&"DataLoss".into());
    let volume = object("v1", "PersistentVolume", "", volume["object"]["name"].as_str().unwrap());
    until("the volume's fate", || match cluster.api.live(&volume) {
        Ok(live) => !is_lost && live["status"]["phase"] == "Released",
        Err(_) => is_lost,
    });
}

fn run_estates(seeds: Range<u64>, tally: &mut Tally) {
    let mut cluster = Cluster::bare();
    cluster.start_controller_manager("*");
    let mut argo = Argo::start(&cluster);
    argo.start_application_sets(&cluster);
    let auditor = guard::start(&cluster, json!({"mode": "audit"}));
    let mut estates = in_parallel(seeds, |seed| Estate::build(&cluster, &argo, seed));
    // The garbage collector looks for new kinds only every 30 seconds.
    until("the garbage collector to know every kind", || {
        let log = cluster.controller_manager.as_ref().unwrap().log();
        estates.iter().all(|estate| log.contains(&format!("widgets.{}.example.com", estate.prefix)))
    });
    let mut before = at_rest(REST, || cluster.uids());
    for round in 1..=DELETIONS_PER_ESTATE {
        let is_last = round == DELETIONS_PER_ESTATE;
        let with_file: Vec<_> =
            estates.iter().filter(|estate| estate.has_its_file()).map(|estate| estate.prefix.clone()).collect();
        let earlier_refusals = guard::refusals(&auditor).len();
        let chosen =
            in_parallel(&mut estates, |estate| Some((estate.choose(&cluster, &argo, is_last)?, estate.prefix.clone())));
        let planned = in_parallel(chosen.into_iter().flatten(), |(deletion, prefix)| {
            (Answer::of(cluster.product().arg("impact").args(deletion.arguments(&prefix))), deletion, prefix)
        });
        in_parallel(&planned, |(_, deletion, prefix)| deletion.make(&cluster, &argo, prefix));
        let predicted: BTreeMap<_, _> = planned
            .iter()
            .flat_map(|(answer, ..)| answer.0["objects"].items())
            .filter_map(|item| Some((item["object"]["uid"].as_str()?, item["outcome"].as_str()?)))
            .collect();
        let started = Instant::now();
        let lingers = || cluster.uids().keys().any(|uid| predicted.get(&**uid) == Some(&"Deleted"));
        // Giving up is left to the comparison, which names what stayed.
        until("the deletions", || !lingers() || started.elapsed() > Duration::from_secs(100));
        let after = at_rest(REST, || cluster.uids());

        for (uid, name) in &before {
            let outcome = predicted.get(&**uid).copied().unwrap_or("not named");
            let has_gone = !after.contains_key(uid);
            if outcome != "Uncertain" && has_gone != (outcome == "Deleted") {
                let asked = planned
                    .iter()
                    .find(|(.., prefix)| name.contains(prefix))
                    .map(|(_, deletion, prefix)| deletion.arguments(prefix));
                tally.mistakes.push(format!(
                    "{name} {}, but was {outcome} by {asked:?}",
                    if has_gone { "went" } else { "stayed" }
                ));
            }
        }
        for &outcome in predicted.values() {
            *tally.by_outcome.entry(outcome.into()).or_default() += 1;
        }
        tally.deletions += planned.len();
        for (_, deletion, _) in planned.iter() {
            *tally.by_form.entry(deletion.into()).or_default() += 1;
        }
        let refusals = guard::refusals(&auditor).split_off(earlier_refusals);
        for (answer, deletion, prefix) in &planned {
            let estate = estates.iter().find(|estate| estate.prefix == *prefix).unwrap();
            for pod in estate.pod.iter() {
                replace_pod(&cluster, pod, answer, tally);
            }
            let its_own: Vec<_> = refusals.iter().filter(|line| line["object"].to_string().contains(prefix)).collect();
            let has_erased = with_file.contains(prefix) && !estate.has_its_file();
            tally.audit.note(&deletion.arguments(prefix).join(" "), answer, &its_own, has_erased);
        }
        // A deletion that hangs may go on with the next one, which no prediction claims to foresee.
        estates
            .retain(|estate| planned.iter().all(|(answer, _, prefix)| *prefix != estate.prefix || !answer.may_hang()));
        before = after;
    }
}

#[test]
fn what_is_predicted_is_what_goes() {
    let seeds = std::env::var("KUBE_OWNERSHIP_TEST_SEEDS").unwrap_or("0..4".into());
    let [start, end] = <[_; 2]>::from(seeds.split_once("..").unwrap()).map(|seed| seed.parse::<u64>().unwrap());
    let count = end - start;
    let mut tally = Tally::default();
    for first in (start..end).step_by(ESTATES_PER_CLUSTER as usize) {
        run_estates(first..end.min(first + ESTATES_PER_CLUSTER), &mut tally);
        println!("{tally:#?}");
    }
    assert_eq!([&tally.mistakes[..], &tally.audit.mistakes].concat(), [""; 0]);
    assert!(tally.deletions as u64 >= count * 4, "too many estates ended early");
    let uncertain = tally.by_outcome.get("Uncertain").copied().unwrap_or_default();
    assert!(uncertain * 20 <= tally.by_outcome.values().sum());
}
