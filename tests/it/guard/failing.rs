//! A guard that has no ruling: what it says, what `failOpen` changes, and the alert.

use rstest::rstest;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Guarded, wire};
use crate::support::{
    chart,
    cluster::{Cluster, documents},
    controller::Controller,
    guard,
    objects::{With, namespace, volume_claim},
    process::run,
    prometheus::{Prometheus, rules},
    until,
};

fn prometheus(cluster: &Cluster, guard: &Controller) -> Prometheus {
    let mut rules = rules(json!({"guard": {"enabled": true}}));
    rules["groups"][0]["rules"].as_array_mut().unwrap().retain(|rule| rule["alert"] == "KubeOwnershipGuardDown");
    let prometheus = Prometheus::start(cluster, &guard.address, rules);
    until("a scrape", || prometheus.query("kube_ownership_guard_ready == 1").is_ok_and(|series| !series.is_empty()));
    prometheus.expect(&[]);
    prometheus
}

#[test]
fn with_fail_open_a_guard_that_hangs_or_has_stopped_lets_through_and_the_alert_fires() {
    let scene = Guarded::with(json!({"failOpen": true}));
    let disks = ["first", "second"].map(|name| scene.disk("shop", name));
    let prometheus = prometheus(&scene.cluster, &scene.guard);

    scene.guard.process.signal(Signal::STOP);
    scene.passes("kubectl delete pvc first -n shop");
    prometheus.expect(&["GuardDown"]);
    scene.guard.process.signal(Signal::KILL);
    scene.passes("kubectl delete pvc second -n shop");
    for disk in disks.iter() {
        scene.wait_until_erased(disk);
    }
    prometheus.expect(&["GuardDown"]);
}

#[rstest]
fn a_ready_guard_that_the_api_server_cannot_reach_fires_the_alert(#[values(false, true)] fails_open: bool) {
    let cluster = Cluster::bare();
    guard::install(&cluster, json!({"failOpen": fails_open}));
    let elsewhere = guard::replica(&cluster, "127.0.0.1:0");
    let prometheus = prometheus(&cluster, &elsewhere);
    until("the alert", || {
        assert_eq!(guard::try_dry_run(&cluster.api, &namespace("kube-node-lease")).is_ok(), fails_open);
        !prometheus.query("ALERTS").unwrap().is_empty()
    });
}

#[test]
fn while_the_api_server_is_away_the_guard_is_not_ready_and_afterwards_it_guards_again() {
    let mut scene = Guarded::start();
    let disk = scene.disk("shop", "orders");
    let prometheus = prometheus(&scene.cluster, &scene.guard);
    let address = guard::address(&scene.cluster.api);
    let review = wire::review(&scene.cluster.api, &disk.claim);

    scene.cluster.kill_api_server();
    // As another of the cluster's API servers would ask.
    let (_, answer) = wire::post(&address, review.to_string().as_bytes());
    assert!(answer.contains(r#""allowed":false"#) && answer.contains("Try again"), "{answer}");
    prometheus.expect(&["GuardDown"]);

    scene.cluster.start_api_server();
    guard::wait_until_guarded(&scene.cluster.api, &disk.claim);
}

#[rstest]
#[case::deny(json!({}), true)]
#[case::fail_open(json!({"failOpen": true}), false)]
#[case::audit(json!({"mode": "audit"}), false)]
fn a_cold_guard_and_one_that_cannot_read_volumes_name_the_cause(#[case] values: Value, #[case] refuses: bool) {
    let mut scene = Guarded::with(values.clone());
    let disks = scene.disks("disk", 2, "Delete");
    scene.stop_guard();
    let cluster = &scene.cluster;
    let address = guard::address(&cluster.api);
    let expect = |guard: &Controller, claim: &str, cause: &str| {
        let output = cluster.tool("kubectl").args(["delete", "pvc", claim, "-n", "shop"]).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() != refuses && said.contains(cause), "{said}");
        assert_eq!(guard::decisions(guard, if refuses { "failed_closed" } else { "unchecked" }), 1);
    };

    // It has a certificate, but no API server to read.
    std::fs::create_dir(cluster.file("tls")).unwrap();
    for name in ["tls.crt", "tls.key"] {
        let template = format!("go-template={{{{index .data \"{name}\" | base64decode}}}}");
        let pem = cluster.kubectl(&["get", "secret", guard::NAME, "-n", chart::NAMESPACE, "-o", &template]);
        cluster.write(&format!("tls/{name}"), &pem);
    }
    let (mut command, _) = chart::as_deployed(cluster);
    command.env("KUBECONFIG", cluster.write_kubeconfig("nowhere", "https://127.0.0.1:1", "none", "default"));
    command.args(["--guard-listen", &address, "--guard-tls-dir"]).arg(cluster.file("tls"));
    let cold = Controller::spawn(cluster, &mut command);
    until("it to listen", || cold.get("/healthz").is_ok());
    expect(&cold, "disk0", "it is still reading the cluster");
    assert_eq!(cold.metric(&["guard_ready"]), 0.0);
    cluster.api.delete(&cluster.api.create(&volume_claim("shop", "unbound")));
    drop(cold);

    let rights = run(cluster.product().args(["rbac", "-o", "values"])).replace("- persistentvolumes\n", "- nodes\n");
    chart::install(cluster, &documents(&rights).remove(0).with(guard::values(values)));
    expect(&guard::replica(cluster, &address), "disk1", "it can't read all");
    for disk in &disks {
        if refuses { scene.assert_untouched(disk) } else { scene.wait_until_erased(disk) }
    }
}
