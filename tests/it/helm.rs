//! Plain releases, made by the real Helm.

use crate::support::{
    argo::{self, tracked},
    cluster::Cluster,
    controller::Controller,
    history::History,
    objects::{With, config_map},
    reports::{Reports, expect},
};

#[test]
fn a_release_through_install_upgrade_and_uninstall() {
    let cluster = Cluster::start();
    let api = &cluster.api;
    let history = History::record(api);
    let _controller = Controller::start(&cluster);
    let kept = config_map("default", "kept").annotated("helm.sh/resource-policy", "keep");
    let hook = config_map("default", "hook").annotated("helm.sh/hook", "pre-install");
    cluster.helm(&[
        "install",
        "web",
        &cluster.chart(&[kept.clone(), hook, config_map("default", "a"), config_map("default", "b")]),
    ]);
    let claimed = |reports: &Reports| reports.of("Release/web")["status"]["summary"]["claimed"].clone();
    let wait_for_claimed = |count| {
        crate::support::until("the count", || {
            claimed(&expect(api, &["Release/web is ClaimsOnly", "Release/web Clean=True"])) == count
        })
    };
    wait_for_claimed(3);

    cluster.helm(&["upgrade", "web", &cluster.chart(&[kept.clone(), config_map("default", "a")])]);
    wait_for_claimed(2);

    let retained =
        ["Release/web is Gone", "Release/web Retained KeepPolicy ConfigMap/default/kept", "Release/web Clean=True"];
    cluster.helm(&["uninstall", "web", "--keep-history"]);
    expect(api, &retained);
    cluster.helm(&["uninstall", "web"]);
    Reports::scanned(cluster.product().arg("scan")).assert(&retained);
    api.delete(&kept);
    expect(api, &["no Release/web"]);

    cluster.helm(&["install", "plain", &cluster.chart(&[config_map("default", "c")])]);
    expect(api, &["Release/plain is ClaimsOnly"]);
    cluster.helm(&["uninstall", "plain"]);
    expect(api, &["no Release/plain"]);
    history.assert(&[], 30);
}

#[test]
fn a_release_that_lost_its_storage_leaves_orphans_and_one_that_adopts_a_leftover_rescues_it() {
    let cluster = Cluster::bare();
    argo::install_crds(&cluster.api);
    cluster.api.create_as("argocd-controller", &tracked(config_map("default", "a"), "deleted"));
    let scan = || Reports::scanned(cluster.product().arg("scan"));
    scan().assert(&["Application/deleted Orphaned ManagerGone ConfigMap/default/a"]);

    cluster.helm(&[
        "install",
        "web",
        "--take-ownership",
        &cluster.chart(&[config_map("default", "a"), config_map("default", "b")]),
    ]);
    scan().assert(&["Application/deleted Undetermined ForeignClaim ConfigMap/default/a", "Release/web is ClaimsOnly"]);

    cluster.kubectl(&["delete", "secret", "-l", "owner=helm"]);
    scan().assert(&[
        "Application/deleted Orphaned ManagerGone ConfigMap/default/a",
        "Release/web Orphaned ManagerGone ConfigMap/default/b",
    ]);
}
