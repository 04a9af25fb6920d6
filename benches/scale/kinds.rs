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
    let mut cluster = Cluster::start();
    let (_, bare, _) = start(&cluster, &[]);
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
    let (ready, peak, sockets) = start(&cluster, &["Application/hub is External"]);
    heading("A real API server: many kinds");
    let measured = format!(
        "{:.0} MiB more than the {bare:.0} MiB without them, and {sockets} sockets; ready after {ready:.1} s",
        peak - bare
    );
    row("1,000 CRDs", measured, "18 MiB more, and 20 sockets", peak - bare <= 18.0 && sockets <= 20);

    let controller = Controller::start(&cluster);
    controller.until_all_is_watched();
    cluster.restart_api_server(&[]);
    until("the outage to be noticed", || controller.metric(&["errors_total"]) > 0.0);
    controller.until_all_is_watched();
    let sockets = controller.sockets_to(&cluster);
    row("The same, right after a restart of the API server", format!("{sockets} sockets"), "20 sockets", sockets <= 20);
    drop(controller);

    cluster.restart_api_server(&["--http2-max-streams-per-connection=25", "--goaway-chance=0.02"]);
    // The first to list after a restart waits for the server's caches.
    Controller::start(&cluster).until_all_is_watched();
    let started = Instant::now();
    let controller = Controller::start(&cluster);
    controller.until_all_is_watched();
    let time = started.elapsed().as_secs_f64();
    let errors = controller.metric(&["errors_total"]);
    let measured =
        format!("{errors} errors, {} sockets; all watched after {time:.1} s", controller.sockets_to(&cluster));
    row("With 25 streams to a connection, and a GOAWAY for one request in fifty", measured, "No error", errors == 0.0);
}

/// The seconds until it is ready, its peak RSS, and its connections to the API server at rest.
fn start(cluster: &Cluster, expected: &[&str]) -> (f64, f64, usize) {
    let started = Instant::now();
    let controller = Controller::start(cluster);
    let ready = started.elapsed().as_secs_f64();
    controller.until_all_is_watched();
    expect(&cluster.api, &[expected, &["cluster Complete=True"]].concat());
    let peak = at_rest(QUIET, || controller.process.memory("VmHWM"));
    (ready, peak, controller.sockets_to(cluster))
}
