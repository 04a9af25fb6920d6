//! Flux's real CRDs and its real CLI, with statuses written as its controllers would.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{
    cluster::Cluster,
    controller::Controller,
    flux,
    objects::{With, cluster_role, config_map, deployment, namespace},
    process::run,
    reports::{Reports, expect},
};

#[test]
fn inventories_are_checked_against_labels() {
    let cluster = Cluster::start();
    let api = &cluster.api;
    flux::install_crds(api);
    api.namespaces(&["shop"]);
    let members = [
        config_map("shop", "settings"),
        deployment("shop", "web"),
        cluster_role("a__b", json!([])),
        cluster_role("c:d", json!([])),
    ];
    let apps = flux::deploy(api, flux::kustomization("apps"), &members);
    let redis = flux::deploy(api, flux::helm_release("redis"), &[config_map("shop", "redis")]);
    let old = api.create(&flux::helm_release("old"));
    flux::apply(api, &old, &config_map("shop", "of-old"));
    let edge = flux::kustomization("edge").with(json!({"spec": {"kubeConfig": {"secretRef": {"name": "edge"}}}}));
    flux::record(api, &api.create(&edge), &members[..1]);
    let _controller = Controller::start(&cluster);
    let unchanging = [
        "HelmRelease/old is Unreadable",
        "HelmRelease/old Clean=Unknown",
        "Kustomization/edge is Remote",
        "Kustomization/edge Remote=True",
        "Kustomization/edge Remote RemoteDestination ConfigMap/shop/settings",
    ];
    expect(api, &[&unchanging[..], &["Kustomization/apps Clean=True", "HelmRelease/redis Clean=True"]].concat());

    flux::apply(api, &apps, &config_map("shop", "unlisted"));
    api.delete(&members[1]);
    flux::record(api, &redis, &[]);
    let problems = [
        "Kustomization/apps Orphaned NotListed ConfigMap/shop/unlisted",
        "Kustomization/apps Missing Absent Deployment/shop/web",
        "HelmRelease/redis Orphaned NotListed ConfigMap/shop/redis",
    ];
    expect(api, &[&unchanging[..], &problems].concat());
}

#[test]
fn inventories_parse_as_flux_tree_parses_them() {
    let cluster = Cluster::bare();
    flux::install_crds(&cluster.api);
    let names = ["system:x", "a:b:c", "dots.and-dashes", "ends:"];
    let mut members: Vec<_> = names.iter().map(|name| cluster_role(name, json!([]))).collect();
    members.extend([config_map("shop", "x"), namespace("absent"), deployment("a", "b")]);
    flux::record(&cluster.api, &cluster.api.create(&flux::kustomization("apps")), &members);

    let tree: Value =
        serde_json::from_str(&run(cluster.tool("flux").args(["tree", "kustomization", "apps", "-o", "json"]))).unwrap();
    let identity = |parts: [&Value; 4]| parts.map(|part| part.as_str().unwrap_or_default().to_owned());
    let theirs = tree["resources"].items().iter().map(|node| &node["resource"]);
    let theirs: BTreeSet<_> = theirs
        .map(|r| identity([&r["GroupKind"]["Group"], &r["GroupKind"]["Kind"], &r["Namespace"], &r["Name"]]))
        .collect();
    let reports = Reports::scanned(cluster.product().arg("scan"));
    let ours = reports.of("Kustomization/apps")["status"]["findings"].items().iter().map(|finding| &finding["object"]);
    assert_eq!(
        ours.map(|o| identity([&o["group"], &o["kind"], &o["namespace"], &o["name"]])).collect::<BTreeSet<_>>(),
        theirs
    );
    assert_eq!(theirs.len(), members.len());
}
