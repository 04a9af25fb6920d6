//! The script while the cluster changes under it, and behind a gateway.

use std::{process::Stdio, time::Duration};

use serde_json::json;

use super::{cluster, execute, orphan, script, using};
use crate::support::{
    argo::application,
    objects::{With, config_map, secret, service_account, with_finalizers},
    process::run,
    proxy::{Fault, GATEWAY_PATH, Proxy},
    stays, until,
};

/// The script plans again after five seconds.
const PLAN_IS_OLD: Duration = Duration::from_secs(6);

#[test]
fn it_spares_what_is_adopted_mounted_or_used_by_a_staying_orphan_while_it_runs() {
    let cluster = cluster();
    let api = &cluster.api;
    let [first, adopted, mounted, last] =
        [("gone", "a-first"), ("back", "adopted"), ("gone", "mounted"), ("gone", "z-last")]
            .map(|(app, name)| orphan(&cluster, app, config_map("shop", name)));
    let used = orphan(&cluster, "gone", secret("shop", "used"));
    let script = script(&cluster, &[]);

    let proxy = Proxy::start(&cluster);
    proxy.set(|request| if request.method == "DELETE" { Fault::Hold } else { Fault::None });
    let mut bash = cluster.shell("bash");
    bash.env("KUBECONFIG", &proxy.kubeconfig).arg(script).stdout(Stdio::null()).stderr(Stdio::piped());
    let running = bash.spawn().unwrap();
    let deletions = || proxy.requests(|request| request.method == "DELETE").len();
    until("the first deletion", || deletions() > 0);

    let entry = json!({"kind": "ConfigMap", "namespace": "shop", "name": "adopted", "status": "Synced"});
    let listing = json!({"spec": {"destination": {"name": "in-cluster"}}, "status": {"resources": [entry]}});
    api.create(&application("back").with(listing));
    api.create(&using("web", json!({"volumes": [{"name": "a", "configMap": {"name": "mounted"}}]})));
    // An orphan that a new plan would delete, but that this script doesn't hold.
    orphan(&cluster, "gone", service_account("shop", "newcomer").with(json!({"imagePullSecrets": [{"name": "used"}]})));
    stays(PLAN_IS_OLD, deletions);
    proxy.heal();

    let refusals = String::from_utf8(running.wait_with_output().unwrap().stderr).unwrap();
    let exist = [first, adopted, mounted, used, last].map(|object| api.live(&object).is_ok());
    assert_eq!(exist, [false, true, true, true, false], "{refusals}");
}

#[test]
fn its_restore_command_brings_back_400_kb_through_a_server_url_with_a_path() {
    let cluster = cluster();
    let large = orphan(&cluster, "gone", config_map("shop", "large").with(json!({"data": {"a": "x".repeat(400_000)}})));
    let proxy = Proxy::start(&cluster);
    let kubeconfig = format!("--kubeconfig={}", proxy.behind_a_gateway(&cluster).display());
    let output = execute(&cluster, &script(&cluster, &[&kubeconfig]));
    assert!(output.status.success() && cluster.api.live(&large).is_err(), "{output:?}");

    let said = String::from_utf8(output.stdout).unwrap();
    run(cluster.shell("bash").args(["-c", said.split_once("To restore them: ").unwrap().1]));
    assert_eq!(cluster.api.live(&large).unwrap()["data"], large["data"]);
    assert_eq!(proxy.requests(|request| !request.path.starts_with(GATEWAY_PATH)).len(), 0);
}

#[test]
fn it_says_when_an_object_is_only_terminating() {
    let cluster = cluster();
    orphan(&cluster, "gone", with_finalizers(config_map("shop", "held"), &["example.com/hold"]));
    let output = execute(&cluster, &script(&cluster, &["--include=Review"]));
    assert!(String::from_utf8(output.stdout).unwrap().contains("terminating ConfigMap shop/held"));
}
