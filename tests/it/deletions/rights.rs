//! What a caller who may read little is told.

use serde_json::json;

use super::Answer;
use crate::support::{
    cluster::Cluster,
    objects::{With, binding, cluster_role, config_map, secret},
    proxy::Proxy,
};

#[test]
fn a_caller_who_may_read_little_is_never_told_that_a_deletion_is_harmless() {
    let cluster = Cluster::bare();
    let api = &cluster.api;
    api.namespaces(&["shop"]);
    cluster.helm(&["install", "web", "-n", "shop", &cluster.chart(&[config_map("", "charted")])]);
    api.create(&secret("shop", "hidden").owned_by(&api.create(&config_map("shop", "owner"))));
    api.create(&cluster_role("little", json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list"]}])));
    api.create(&binding("shop", "little", json!({"kind": "User", "name": "tenant"})));
    for target in ["configmap/owner", "release/web", "namespace/shop", "secret/hidden"] {
        let impact = || {
            let mut command = cluster.product();
            command.args(["impact", target, "-n", "shop", "--as", "tenant"]);
            command
        };
        let output = impact().arg("--fail-on=Uncertain").output().unwrap();
        let table = String::from_utf8(output.stdout).unwrap().replace('\n', " ");
        assert!(output.status.code() == Some(1) && table.contains("More may go"), "{table}");
        let answer = Answer::of(&mut impact());
        assert!(answer.0["gaps"].items().iter().any(|gap| gap["kind"] == "Secret" && gap["reason"] == "Forbidden"));
        assert_eq!(
            answer.lines().contains("ConfigMap/shop/charted Uncertain Unread"),
            target == "release/web",
            "{:?}",
            answer.lines()
        );
    }
}

#[test]
fn it_reads_only_the_releases_that_could_list_what_goes_and_writes_nothing() {
    let cluster = Cluster::bare();
    for name in ["web", "other"].iter() {
        drop(cluster.helm(&["install", name, &cluster.chart(&[config_map("", name)])]));
    }
    cluster.api.create(&secret("default", "plain"));
    let proxy = Proxy::start(&cluster);
    let answer = Answer::of(crate::support::cluster::product_with(&proxy.kubeconfig).args(["impact", "release/web"]));
    let expected = [
        "ConfigMap/default/web Deleted Member",
        "Release/default/web Deleted Target",
        "Secret/default/sh.helm.release.v1.web.v1 Deleted Bookkeeping",
    ];
    assert_eq!(answer.lines(), expected.map(String::from).into());
    let special = proxy.requests(|request| request.method != "GET" || request.path.contains("sh.helm.release"));
    assert!(special.len() == 2 && special.iter().all(|request| request.method == "GET"), "{special:?}");
    assert_eq!(proxy.requests(|request| request.path.contains("plain")).len(), 0);
}
