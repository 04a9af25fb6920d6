//! Others who write, hold, refuse or remove the reports.

use serde_json::json;

use super::{ORPHAN, Scene};
use crate::support::{
    at_rest,
    cluster::documents,
    controller::{Controller, QUIET},
    flux,
    objects::{With, config_map, crd},
    process::run,
    programs::{isolated, product, product_path},
    reports::{Reports, expect},
    until,
};

#[test]
fn two_installs_back_off_and_name_each_other() {
    let scene = Scene::set();
    let cluster = &scene.cluster;
    let first = scene.watch(&[]);
    let elsewhere = cluster.write_kubeconfig("other", &cluster.api.url, &cluster.api.token, "kube-public");
    let settings = cluster.write("settings.yaml", "ignore: [{name: left}]");
    let second = Controller::with(cluster, &elsewhere, &["--config", settings.to_str().unwrap()]);
    until("a warning", || {
        first.process.log().contains("kube-ownership/kube-public")
            || second.process.log().contains("kube-ownership/default")
    });
    assert!(at_rest(QUIET, || first.writes() + second.writes()) < 30);
    assert!(first.metric(&["errors_total", "overwritten"]) + second.metric(&["errors_total", "overwritten"]) > 0.0);
}

#[test]
fn reports_are_written_past_a_held_cluster_report_and_judged_without_their_crds() {
    let scene = Scene::set();
    let api = &scene.cluster.api;
    let controller = scene.watch(&[]);
    let report = Reports::stored(api).unwrap().of("cluster").clone();
    api.patch(&report, json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    api.delete(&report);
    let held = scene.orphan(config_map("default", "held"));
    scene.expect(&[&held]);
    until("the totals", || api.live(&report).unwrap()["status"]["summary"]["orphaned"] == 2);
    api.patch(&report, json!({"metadata": {"finalizers": null}}));

    let crds = documents(&run(product().arg("crds")));
    for crd in crds.iter() {
        api.delete(crd);
    }
    until("the CRDs to go", || crds.iter().all(|crd| api.live(crd).is_err()));
    let unstored = scene.orphan(config_map("default", "unstored"));
    until("the metrics to follow", || controller.metric(&["findings", "Orphaned"]) == 3.0);
    for crd in crds.iter() {
        api.install(crd);
    }
    scene.expect(&[&held, &unstored, "cluster Clean=False"]);
}

#[test]
fn a_refusal_is_logged_with_its_reason_and_a_long_name_gets_its_event() {
    let scene = Scene::set();
    let api = &scene.cluster.api;
    let quota = crate::support::objects::object("v1", "ResourceQuota", "flux-system", "none");
    let hard = json!({"count/ownershipreports.kube-ownership.dev": "0"});
    api.create(&quota.clone().with(json!({"spec": {"hard": hard}})));
    api.call(
        "PATCH",
        &format!("{}/status", crate::support::objects::path(&quota)),
        &json!({"status": {"hard": hard, "used": hard}}),
    );
    let controller = Controller::start(&scene.cluster);
    until("the reason", || controller.process.log().contains("exceeded quota: none"));
    api.delete(&quota);

    let long = api.create(&flux::kustomization(&"n".repeat(238)));
    flux::record(api, &long, &[config_map("default", "absent")]);
    until("both Events", || {
        scene.cluster.kubectl(&["get", "events", "-n", "flux-system"]).matches("ProblemsFound").count() == 2
    });
    assert_eq!(controller.metric(&["errors_total", "event"]), 0.0);
}

/// The same as 1,000 CRDs under a limit of 1,024, at a tenth of the size.
#[test]
fn more_kinds_than_open_files_stop_nothing() {
    let scene = Scene::set();
    let cluster = &scene.cluster;
    let api = &scene.cluster.api;
    for number in 0..60 {
        api.install(&crd("example.com/v1", &format!("Kind{number}"), "Cluster"));
    }
    let limited = |limit: &str| {
        let mut shell = isolated("sh");
        shell.env("KUBECONFIG", cluster.kubeconfig()).args(["-c", &format!(r#"ulimit {limit} && exec "$0" "$@""#)]);
        Controller::spawn(cluster, shell.arg(product_path()).args(["run", "--settle=1s"])).ready()
    };
    let soft = limited("-S -n 100");
    expect(api, &[ORPHAN, "cluster Complete=True"]);
    drop(soft);

    let hard = limited("-n 160");
    let new = scene.orphan(config_map("default", "new"));
    scene.expect(&[&new, "cluster gap ReadError Kind9"]);
    let log = hard.process.log();
    assert!(
        hard.get("/healthz").is_ok() && log.contains("too many open files") && !log.contains("kubeconfig"),
        "{log}"
    );
}
