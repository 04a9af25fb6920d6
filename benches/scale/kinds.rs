//! What a kind costs: an empty cluster, and the same with 1,000 CRDs.

use std::time::Instant;

use crate::{
    heading, row,
    support::{
        argo::tracked,
        at_rest,
        cluster::Cluster,
        controller::{Controller, QUIET},
        objects::{crd, object},
        reports::expect,
        until,
    },
};

const CRDS: usize = 1000;

pub fn run() {
    let cluster = Cluster::start();
    let (_, bare) = start(&cluster, &[]);
    let of = |number: usize| (format!("group{}.example.com/v1", number / 20), format!("Kind{number}"));
    for (api_version, kind) in (0..CRDS).map(of) {
        cluster.api.create(&crd(&api_version, &kind, "Namespaced"));
    }
    for (api_version, kind) in (0..CRDS).map(of) {
        until("a CRD to be served", || {
            cluster.api.try_get(&format!("/apis/{api_version}/{}s", kind.to_lowercase())).is_ok()
        });
    }
    let (api_version, kind) = of(CRDS - 1);
    cluster.api.create(&tracked(object(&api_version, &kind, "default", "last"), "hub"));
    let (ready, peak) = start(&cluster, &["Application/hub is External"]);
    heading("A real API server: many kinds");
    let each = (peak - bare) * 1024.0 / CRDS as f64;
    let measured = format!(
        "Ready after {ready:.1} s; peak RSS {peak:.0} MiB against {bare:.0} MiB, so {each:.0} KiB and a socket a kind"
    );
    row("1,000 CRDs", measured, "Becomes ready", true);
}

/// The seconds until it is ready, and its peak RSS.
fn start(cluster: &Cluster, expected: &[&str]) -> (f64, f64) {
    let started = Instant::now();
    let controller = Controller::start(cluster);
    let ready = started.elapsed().as_secs_f64();
    until("no gap", || controller.metric(&["leader"]) == 1.0 && controller.metric(&["gaps"]) == 0.0);
    expect(&cluster.api, &[expected, &["cluster Complete=True"]].concat());
    (ready, at_rest(QUIET, || controller.process.memory("VmHWM")))
}
