//! Two hundred deletions at once, through the guard and through a webhook that allows all.

use serde_json::{Value, json};

use crate::{
    allow_all, heading, median_round, row, seconds,
    support::{
        at_rest,
        cluster::{Api, Cluster},
        controller::QUIET,
        guard, in_parallel,
        objects::{With, volume_claim},
        volumes::bound,
    },
};

const AT_ONCE: usize = 200;
const RUNS: usize = 9;

pub fn run() {
    let cluster = Cluster::bare();
    let api = &cluster.api;
    heading("200 deletions of claims at once");
    api.namespaces(&["shop"]);
    let harmless = claims(api, "harmless", "Retain");
    let mut erasing = claims(api, "erasing", "Delete");
    let baseline = claims(api, "baseline", "Delete");
    for claim in &baseline {
        api.patch(claim, json!({}).labelled(allow_all::LABEL, "true"));
    }
    erasing.insert(AT_ONCE / 2, harmless[0].clone());
    let guarding = guard::start(&cluster, json!({}));
    allow_all::share_with_the_guard(api);
    at_rest(QUIET, || guard::try_dry_run(api, &baseline[0]).is_ok());

    // Each client keeps its connection, or the time would be that of their handshakes.
    let clients: Vec<_> = (0..=AT_ONCE).map(|_| api.with_own_connection()).collect();
    let burst = |claims: &[Value]| {
        let mut passed = Vec::new();
        let delete = |(client, claim)| guard::try_dry_run(client, claim).is_ok();
        let time = seconds(|| passed = in_parallel(clients.iter().zip(claims), delete));
        (time, passed)
    };
    burst(&erasing);
    let runs: Vec<_> = (0..RUNS).map(|_| [&baseline, &harmless, &erasing].map(|claims| burst(claims))).collect();
    let of_harmless = median_round(runs.iter().map(|[baseline, harmless, _]| [harmless.0, baseline.0]));
    let of_erasing = median_round(runs.iter().map(|[baseline, _, erasing]| [erasing.0, baseline.0]));
    let shown = |[own, baseline]: [f64; 2]| format!("{own:.2} s against {baseline:.2} s: {:.1} times", own / baseline);

    let all_pass =
        runs.iter().all(|[baseline, harmless, _]| !baseline.1.contains(&false) && !harmless.1.contains(&false));
    row("Harmless", shown(of_harmless), "All pass, in 3 times", all_pass && of_harmless[0] <= 3.0 * of_harmless[1]);
    let expected: Vec<_> = (0..=AT_ONCE).map(|position| position == AT_ONCE / 2).collect();
    let is_right =
        runs.iter().all(|[.., erasing]| erasing.1 == expected) && guard::decisions(&guarding, "failed_closed") == 0;
    row("Erasing, with a harmless one among them", shown(of_erasing), "Only that one passes", is_right);
}

fn claims(api: &Api, stem: &str, policy: &str) -> Vec<Value> {
    let create = |number: usize| {
        let [claim, volume] = bound(volume_claim("shop", &format!("{stem}{number}")), policy);
        let spec =
            json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/nowhere"}});
        api.create(&volume.with(json!({"spec": spec})));
        api.create(&claim)
    };
    (0..AT_ONCE).map(create).collect()
}
