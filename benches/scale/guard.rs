//! What the guard adds to a DELETE, and to the controller's memory, in the cluster of `cluster` while it churns.

use std::{
    thread::{self, sleep},
    time::Duration,
};

use serde_json::{Value, json};

use crate::{
    allow_all,
    cluster::{loaded, touch, wait_for_the_verdicts},
    estate::app_name,
    heading, note, quantile, ratio, row, seconds,
    support::{
        argo::application,
        at_rest,
        chart::{self, NAMESPACE},
        cluster::Cluster,
        controller::{Controller, QUIET},
        guard,
        objects::{With, namespace},
        until,
    },
};

const UPDATES: usize = 30_000;
/// So many Applications are deleted past each webhook, and so many Namespaces refused, each many times by dry run.
const TARGETS: usize = 20;

pub fn run() {
    let cluster = loaded();
    heading("The guard, with 100,000 objects and 500 updates a second");
    let values = json!({"crds": {"install": false}, "writeRate": 200});
    chart::install(&cluster, &values);
    let publisher = chart::run_as_deployed(&cluster).0;
    wait_for_the_verdicts(&cluster);
    retain_volumes(&cluster);
    at_rest(QUIET, || publisher.writes());
    stop(&cluster, publisher);

    let unguarded = leading(chart::run_as_deployed(&cluster).0);
    touch(&cluster, UPDATES);
    let without = stop(&cluster, unguarded);

    chart::install(&cluster, &values.with(json!({"guard": {"enabled": true, "mode": "deny"}})));
    let guarded = leading(guard::replica(&cluster, &guard::address(&cluster.api)));
    allow_all::share_with_the_guard(&cluster.api);
    guard::wait_until_guarded(&cluster.api, &namespace(&app_name(2 * TARGETS)));
    let [allowed, baseline, refused] = delays(&cluster).map(|all| [quantile(all.clone(), 0.5), quantile(all, 0.99)]);
    assert_eq!(guard::decisions(&guarded, "unchecked"), 0);
    let with = stop(&cluster, guarded);

    let what = "An allowed DELETE of an Application with 100 objects, at p99, against a webhook that allows all";
    ratio(what, "ms", allowed[1], baseline[1], 2.0);
    ratio("A refused DELETE of a Namespace with 100 objects, against the same", "ms", refused[1], baseline[1], 2.0);
    note("Their medians", format!("{:.0} ms and {:.0} ms, against {:.0} ms", allowed[0], refused[0], baseline[0]));
    row("Peak RSS", format!("{with:.1} MiB, against {without:.1} MiB"), "4 MiB more", with <= without + 4.0);
}

fn leading(controller: Controller) -> Controller {
    until("it to lead", || controller.metric(&["findings"]) > 0.0);
    at_rest(QUIET, || (controller.writes(), controller.metric(&["confirm_duration_seconds_count"])));
    controller
}

/// Returns its peak RSS, and spares the next one the wait for its Lease.
fn stop(cluster: &Cluster, controller: Controller) -> f64 {
    let peak = controller.process.memory("VmHWM");
    drop(controller);
    cluster.kubectl(&["delete", "lease", "kube-ownership", "-n", NAMESPACE]);
    peak
}

/// So that the first Applications can be deleted without loss. Every second one is for the other webhook.
fn retain_volumes(cluster: &Cluster) {
    let volumes = cluster.api.try_get("/api/v1/persistentvolumes").unwrap();
    for app in 0..2 * TARGETS {
        let is_its = |volume: &&Value| volume["spec"]["claimRef"]["namespace"] == app_name(app);
        let path =
            format!("/api/v1/persistentvolumes/{}", volumes["items"].items().iter().find(is_its).unwrap().name());
        // It was loaded past the server's validation, which wants these.
        let required = json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}});
        let spec = required.with(json!({"persistentVolumeReclaimPolicy": "Retain"}));
        cluster.api.call("PATCH", &path, &json!({"spec": spec}));
        if app % 2 == 1 {
            cluster.api.patch(&application(&app_name(app)), json!({}).labelled(allow_all::LABEL, "true"));
        }
    }
}

/// In milliseconds: allowed by the guard, allowed by the other webhook, and refused.
fn delays(cluster: &Cluster) -> [Vec<f64>; 3] {
    let mut delays: [Vec<f64>; 3] = Default::default();
    thread::scope(|scope| {
        let churn = scope.spawn(|| touch(cluster, UPDATES));
        for round in (0..TARGETS).cycle().take_while(|_| !churn.is_finished()) {
            let [allowed, baseline] = [2 * round, 2 * round + 1].map(|app| application(&app_name(app)));
            let refused = namespace(&app_name(2 * TARGETS + round));
            for (target, delays) in [allowed, baseline, refused].iter().zip(&mut delays) {
                let is_refused = target.kind() == "Namespace";
                let time = seconds(|| assert_eq!(guard::try_dry_run(&cluster.api, target).is_err(), is_refused));
                delays.push(time * 1000.0);
                sleep(Duration::from_millis(fastrand::u64(10..50)));
            }
        }
    });
    delays
}
