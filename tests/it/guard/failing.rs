//! A guard that can't answer lets every deletion through, and says so.

use rustix::process::Signal;
use serde_json::json;

use super::{Guarded, wire};
use crate::support::{
    chart,
    cluster::{Cluster, documents},
    controller::Controller,
    guard,
    objects::{With, namespace},
    process::run,
    prometheus::{Prometheus, rules},
    until,
    volumes::Disk,
};

fn prometheus(cluster: &Cluster, guard: &Controller) -> Prometheus {
    let mut rules = rules(json!({"guard": {"enabled": true}}));
    rules["groups"][0]["rules"].as_array_mut().unwrap().retain(|rule| rule["alert"] == "KubeOwnershipGuardDown");
    let prometheus = Prometheus::start(cluster, &guard.address, rules);
    until("a scrape", || prometheus.query("kube_ownership_guard_ready == 1").is_ok_and(|series| !series.is_empty()));
    prometheus.expect(&[]);
    prometheus
}

fn warning(cluster: &Cluster, claim: &str) -> String {
    let output = cluster.tool("kubectl").args(["delete", "pvc", claim, "-n", "shop"]).output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_guard_that_hangs_or_has_stopped_lets_through_and_the_alert_fires() {
    let scene = Guarded::start();
    let disks = ["first", "second"].map(|name| scene.disk("shop", name));
    let prometheus = prometheus(&scene.cluster, &scene.guard);

    scene.guard.process.signal(Signal::STOP);
    scene.passes("kubectl delete pvc first -n shop");
    prometheus.expect(&["GuardDown"]);
    scene.guard.process.signal(Signal::KILL);
    scene.passes("kubectl delete pvc second -n shop");
    disks.iter().for_each(|disk| scene.wait_until_erased(disk));
    prometheus.expect(&["GuardDown"]);
}

#[test]
fn a_ready_guard_that_the_api_server_cannot_reach_fires_the_alert() {
    let cluster = Cluster::bare();
    guard::install(&cluster, json!({}));
    let elsewhere = guard::replica(&cluster, "127.0.0.1:0");
    let prometheus = prometheus(&cluster, &elsewhere);
    until("the alert", || {
        guard::try_dry_run(&cluster.api, &namespace("kube-node-lease")).unwrap();
        !prometheus.query("ALERTS").unwrap().is_empty()
    });
}

#[test]
fn while_the_api_server_is_away_the_guard_is_not_ready_and_afterwards_it_guards_again() {
    let mut scene = Guarded::start();
    let disk = scene.disk("shop", "orders");
    let prometheus = prometheus(&scene.cluster, &scene.guard);
    let (address, review) = (guard::address(&scene.cluster.api), wire::review(&scene.cluster.api, &disk.claim));

    scene.cluster.kill_api_server();
    // As another of the cluster's API servers would ask.
    let (_, answer) = wire::post(&address, review.to_string().as_bytes());
    assert!(answer.contains(r#""allowed":true"#) && answer.contains("didn't check this deletion"), "{answer}");
    prometheus.expect(&["GuardDown"]);

    scene.cluster.start_api_server();
    guard::wait_until_guarded(&scene.cluster.api, &disk.claim);
}

#[test]
fn a_cold_guard_and_one_that_cannot_read_volumes_let_through_with_a_warning() {
    let scene = Guarded::start();
    let disks: [Disk; 2] = ["first", "second"].map(|name| scene.disk("shop", name));
    let Guarded { guard: first_replica, cluster } = scene;
    drop(first_replica);
    let (api, address) = (&cluster.api, guard::address(&cluster.api));

    // It has a certificate, but no API server to read.
    std::fs::create_dir(cluster.file("tls")).unwrap();
    for name in ["tls.crt", "tls.key"] {
        let template = format!("go-template={{{{index .data \"{name}\" | base64decode}}}}");
        let pem = cluster.kubectl(&["get", "secret", guard::NAME, "-n", chart::NAMESPACE, "-o", &template]);
        cluster.write(&format!("tls/{name}"), &pem);
    }
    let mut command =
        Controller::command(&cluster.write_kubeconfig("nowhere", "https://127.0.0.1:1", "none", "default"));
    command.args(["--guard=deny", "--guard-listen", &address, "--guard-tls-dir"]).arg(cluster.file("tls"));
    let cold = Controller::spawn(&cluster, &mut command);
    until("it to listen", || cold.get("/healthz").is_ok());
    assert!(warning(&cluster, "first").contains("didn't check this deletion: it is still reading the cluster"));
    assert_eq!((cold.metric(&["guard_ready"]), guard::decisions(&cold, "unchecked")), (0.0, 1));
    drop(cold);

    let rights = run(cluster.product().args(["rbac", "-o", "values"])).replace("- persistentvolumes\n", "- nodes\n");
    let values = documents(&rights).remove(0);
    chart::install(&cluster, &values.with(json!({"guard": {"enabled": true, "mode": "deny"}})));
    let blind = guard::replica(&cluster, &address);
    assert!(warning(&cluster, "second").contains("didn't check this deletion: it can't read all"));
    assert_eq!(guard::decisions(&blind, "unchecked"), 1);
    until("both to be erased", || disks.iter().all(|disk| api.live(&disk.volume).is_err()));
}
