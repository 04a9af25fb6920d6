//! Owner references, with the real garbage collector as the oracle; and what a fresh control plane holds.

use std::{collections::BTreeSet, fs};

use serde_json::{Value, json};

use crate::support::{
    cluster::Cluster,
    controller::{Controller, QUIET},
    eventually,
    objects::{With, binding, cluster_role, config_map, object, secret, service_account},
    process::run,
    programs::in_repository,
    reports::{Reports, expect},
    stays, until,
};

#[test]
fn the_garbage_collector_deletes_exactly_what_we_call_gone_or_replaced() {
    let mut cluster = Cluster::start();
    let api = cluster.api.clone();
    api.namespaces(&["other"]);
    let [owner, hidden, excluded] =
        [config_map("default", "owner"), secret("default", "owner"), service_account("default", "owner")]
            .map(|o| api.create(&o));
    let unlike = |change: Value| owner.clone().with(change);
    let dependents = [
        (config_map("default", "found").owned_by(&owner), "Found"),
        (config_map("default", "lower-case").owned_by(&unlike(json!({"kind": "configmap"}))), "Found"),
        (config_map("default", "gone").owned_by(&unlike(json!({"metadata": {"name": "nobody", "uid": "1"}}))), "Gone"),
        (config_map("other", "across").owned_by(&api.create(&config_map("default", "far"))), "Gone"),
        (config_map("default", "replaced").owned_by(&unlike(json!({"metadata": {"uid": "2"}}))), "Replaced"),
        (cluster_role("unresolvable", json!([])).owned_by(&unlike(json!({"metadata": {"uid": "3"}}))), "Unresolvable"),
        (config_map("default", "excluded").owned_by(&excluded), "Excluded"),
        (config_map("default", "withheld").owned_by(&hidden), "Withheld"),
        (
            config_map("default", "no-kind")
                .owned_by(&unlike(json!({"apiVersion": "example.com/v1", "metadata": {"uid": "4"}}))),
            "Unknown",
        ),
        (
            config_map("default", "no-version")
                .owned_by(&unlike(json!({"apiVersion": "v9", "metadata": {"uid": "5"}}))),
            "Unknown",
        ),
    ];
    api.create(&cluster_role(
        "reader",
        json!([{"apiGroups": ["*"], "resources": ["configmaps", "clusterroles"], "verbs": ["list"]}]),
    ));
    api.create(&binding("", "reader", json!({"kind": "User", "name": "reader"})));
    let settings = cluster.write("settings.yaml", "excludeKinds: [{kind: ServiceAccount}]");
    for (dependent, state) in &dependents {
        api.create(dependent);
        let mut explain = cluster.product();
        explain.args([
            "explain",
            "--as=reader",
            "-o=json",
            dependent.kind(),
            dependent.name(),
            "-n",
            dependent.namespace(),
            "--config",
        ]);
        let explanation: Value = serde_json::from_str(&run(explain.arg(&settings))).unwrap();
        assert_eq!(explanation["owners"][0]["state"], *state, "{}", dependent.name());
    }
    let _controller = Controller::start(&cluster);
    let lasting = [
        "cluster DanglingOwner OwnerUnresolvable ClusterRole//unresolvable",
        "Namespace/default Undetermined OwnerKindNotServed ConfigMap/default/no-kind",
        "Namespace/default Undetermined OwnerKindNotServed ConfigMap/default/no-version",
    ];
    let collected = [
        "Namespace/default DanglingOwner OwnerGone ConfigMap/default/gone",
        "Namespace/default DanglingOwner OwnerReplaced ConfigMap/default/replaced",
        "Namespace/other DanglingOwner OwnerGone ConfigMap/other/across",
    ];
    expect(&api, &[lasting, collected].concat());

    cluster.start_controller_manager("garbagecollector");
    let survivors = || {
        dependents
            .iter()
            .filter(|(dependent, _)| api.live(dependent).is_ok())
            .map(|(d, _)| d.name())
            .collect::<Vec<_>>()
    };
    let sound: Vec<_> =
        dependents.iter().filter(|(_, state)| !["Gone", "Replaced"].contains(state)).map(|(d, _)| d.name()).collect();
    until("the garbage collector", || survivors() == sound);
    stays(QUIET, survivors);
    expect(&api, &[&lasting[..], &["no Namespace/other"]].concat());
}

#[test]
fn a_fresh_control_plane_has_no_finding_even_with_unmanaged() {
    let mut cluster = Cluster::start();
    cluster.start_controller_manager("*");
    eventually("the controller manager", || {
        cluster
            .api
            .live(&service_account("default", "default"))
            .and(cluster.api.live(&config_map("default", "kube-root-ca.crt")))
    });
    let _controller = Controller::with(&cluster, &cluster.kubeconfig(), &["--unmanaged", "--leader-elect"]);
    expect(&cluster.api, &["cluster Ready=True", "cluster Complete=True", "cluster Clean=True"]);
    let scan = || Reports::scanned(cluster.product().args(["scan", "--unmanaged"]));
    assert_eq!(scan().findings(|_| true), BTreeSet::new());

    cluster.api.create(&object("v1", "ConfigMap", "default", "by-hand").with(json!({"data": {"a": "b"}})));
    let reports = expect(
        &cluster.api,
        &["Namespace/default Unmanaged NoManager ConfigMap/default/by-hand", "Namespace/default Clean=True"],
    );
    assert_eq!(reports.of("Namespace/default")["status"]["findings"][0]["fieldManager"], "kubectl-create");
    assert_eq!(reports.findings(|_| true).len(), 1);
}

#[test]
fn the_built_in_table_agrees_with_discovery() {
    let cluster = Cluster::bare();
    let table = fs::read_to_string(in_repository("src/model/builtin.txt")).unwrap();
    for line in cluster.kubectl(&["api-resources", "--no-headers"]).lines() {
        let columns: Vec<_> = line.split_whitespace().collect();
        let [plural, .., api_version, namespaced, kind] = columns[..] else { panic!("{line}") };
        let row =
            format!("{api_version} {kind} {plural} {} ", if namespaced == "true" { "Namespaced" } else { "Cluster" });
        assert!(table.lines().any(|known| known.starts_with(&row)), "src/model/builtin.txt lacks: {row}");
    }
}
