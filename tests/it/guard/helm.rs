//! Deletions by the real Helm, which makes no first request, run as a pipeline's ServiceAccount.

use rstest::rstest;
use serde_json::json;

use super::{Guarded, erasing_cluster};
use crate::support::{
    chart, eventually, guard,
    objects::{With, config_map, namespace},
    volumes::Disk,
};

#[rstest]
#[case::uninstall("helm uninstall shop -n shop")]
#[case::upgrade("helm upgrade shop -n shop ./without-claim")]
fn a_releases_claim_is_refused_with_the_reason_and_goes_once_allowed(#[case] command: &str) {
    let scene = Guarded::start();
    let cluster = &scene.cluster;
    let settings = config_map("shop", "settings");
    let disk = Disk::create(&cluster.api, "shop", "orders", "Delete");
    cluster.helm(&["install", "shop", "-n", "shop", &cluster.chart(&[disk.claim.clone(), settings.clone()])]);
    cluster.chart_in("without-claim", &[settings]);
    scene.watch_over(&disk);
    let command = format!("{command} --kubeconfig {}", cluster.administrator("default", "pipeline").display());

    let said = scene.refused(&command);
    scene.assert_untouched(&disk);
    scene.follow(&said, "To allow it: ");
    scene.passes(&command);
    scene.wait_until_erased(&disk);
}

#[test]
fn a_namespace_that_holds_only_its_own_stateless_release_is_not_refused() {
    let scene = Guarded::start();
    let cluster = &scene.cluster;
    cluster.helm(&["install", "shop", "-n", "shop", &cluster.chart(&[config_map("shop", "settings")])]);
    cluster.helm(&["install", "guest", "-n", "default", &cluster.chart(&[config_map("shop", "guest")])]);
    let shop = cluster.api.try_get("/api/v1/namespaces/shop").unwrap();
    assert!(guard::wait_until_guarded(&cluster.api, &shop).contains("1 object belonging to others"));
    scene.passes("helm uninstall guest -n default && kubectl delete namespace shop --wait=false");
}

#[rstest]
#[case::only_superseded(
    json!({}),
    "helm upgrade guest ./chart -n default && kubectl delete secret sh.helm.release.v1.guest.v2 -n default"
)]
#[case::dropped(json!({}), "helm upgrade guest ./without -n default")]
#[case::dropped_with_manifests_read(json!({"helm": {"readManifests": true}}), "helm upgrade guest ./without -n default")]
#[case::history_kept(json!({"excludeKinds": [{"kind": "Secret"}]}), "helm uninstall guest -n default --keep-history")]
fn what_a_release_has_let_go_of_is_nobodys_collateral(#[case] settings: serde_json::Value, #[case] letting_go: &str) {
    let cluster = erasing_cluster();
    chart::install(&cluster, &guard::values(json!({})).with(json!({"config": settings})));
    let scene = Guarded { guard: guard::replica(&cluster, &guard::address(&cluster.api)), cluster };
    let cluster = &scene.cluster;
    guard::wait_until_asked(&cluster.api, &scene.guard);
    let mut guest = config_map("shop", "guest");
    if !letting_go.contains("secret") {
        guest = guest.annotated("helm.sh/resource-policy", "keep");
    }
    cluster.helm(&["install", "guest", "-n", "default", &cluster.chart(&[guest.clone()])]);
    cluster.chart_in("without", &[config_map("default", "other")]);
    scene.passes(letting_go);
    cluster.api.live(&guest).unwrap();

    let gate = ["impact", "namespace/shop", "--fail-on=Collateral"];
    assert!(cluster.product().args(gate).output().unwrap().status.success());
    eventually("the guard to see it", || guard::try_dry_run(&cluster.api, &namespace("shop")));
    scene.passes("kubectl delete namespace shop --wait=false");
}
