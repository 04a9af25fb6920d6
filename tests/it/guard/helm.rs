//! Deletions by the real Helm, which makes no first request, run as a pipeline's ServiceAccount.

use rstest::rstest;

use super::Guarded;
use crate::support::{guard, objects::config_map, volumes::Disk};

#[rstest]
#[case::uninstall("helm uninstall shop -n shop")]
#[case::upgrade("helm upgrade shop -n shop ./without-claim")]
fn a_releases_claim_is_refused_with_the_reason_and_goes_once_allowed(#[case] command: &str) {
    let scene = Guarded::start();
    let (cluster, settings) = (&scene.cluster, config_map("shop", "settings"));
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
