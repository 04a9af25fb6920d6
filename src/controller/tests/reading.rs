//! Reads that are refused, slow, or from another history.

use std::time::Duration;

use rstest::rstest;
use serde_json::json;

use super::{
    mock::{Fault, Request},
    scene::{SETTLE, Scene, kustomization, member, tracked},
};
use crate::testing::objects::{With, object};

#[tokio::test(start_paused = true)]
async fn at_rest_only_watches_are_requested() {
    let scene = Scene::running().await;
    scene.pass(300).await;
    scene.pass(3600).await;
    assert_eq!(scene.count(3600, |request| !request.is_watch()), 0);
}

#[rstest]
#[tokio::test(start_paused = true)]
async fn a_problem_whose_confirming_reads_fail_is_undetermined(
    #[values(Fault::Status(429), Fault::Status(500), Fault::Status(403), Fault::Slow(Duration::from_secs(99)))]
    fault: Fault,
    #[values(member("left"), tracked("left", "deleted"))] orphan: serde_json::Value,
) {
    let scene = Scene::running().await;
    scene.fail(fault, |request| {
        request.method == "GET" && request.query.contains_key("fieldSelector") && !request.is_watch()
    });
    scene.put(orphan);
    scene.pass(4 * SETTLE).await;
    assert_eq!(scene.findings(), ["Undetermined ReadError left"]);
    assert_eq!(scene.condition("cluster", "Clean"), "Unknown ReadError");
    assert!(scene.metric("gaps", "ReadError").await > 0.0 && scene.log().contains("can't confirm a problem"));
    scene.pass(600).await;
    assert_eq!(scene.count(590, Request::writes_a_report), 0);
    assert!(scene.count(600, Request::is_list) <= 20);

    scene.heal();
    scene.pass(5 * SETTLE).await;
    assert!(matches!(&scene.findings()[..], [only] if only.starts_with("Orphaned")), "{:?}", scene.findings());
    assert_eq!(scene.condition("cluster", "Complete"), "True NoneFound");
}

#[rstest]
#[case::without_status(json!({}))]
#[case::syncing(json!({"operation": {"sync": {}}, "status": {"resources": []}}))]
#[case::not_listing_it(json!({"status": {"resources": []}}))]
#[tokio::test(start_paused = true)]
async fn a_manager_that_is_back_is_not_gone(#[case] state: serde_json::Value) {
    let scene = Scene::running().await;
    let shop = object("argoproj.io/v1alpha1", "Application", "ns", "shop")
        .with(json!({"spec": {"destination": {"name": "in-cluster"}}}));
    scene.put(shop.clone());
    scene.put(tracked("left", "shop"));
    scene.pass(1).await;
    scene.delete(&shop);
    scene.pass(2 * SETTLE).await;
    assert_eq!(scene.findings(), ["Orphaned ManagerGone left"]);

    scene.put(shop.with(state));
    scene.pass(1).await;
    assert_eq!(scene.findings(), [""; 0]);
    assert_ne!(scene.report("application-shop")["status"]["membership"], "Gone");
    assert!(scene.condition("application-shop", "Clean").starts_with("Unknown"));
}

#[rstest]
#[tokio::test(start_paused = true)]
async fn a_restored_cluster_is_listed_again(#[values(false, true)] was_away: bool) {
    let mut scene = Scene::set();
    scene.put(member("real"));
    let backup = scene.server.state().storage.clone();
    scene.put(kustomization(&["a", "real"]));
    for _ in 0..20 {
        scene.put(member("later"));
    }
    scene.start(&[]).await;
    assert_eq!(scene.findings(), ["Orphaned NotListed later"]);

    if was_away {
        scene.fail(Fault::Status(401), |_| true);
        scene.pass(10).await;
    }
    scene.server.state().storage = backup;
    // While it is away, the restored server has time to pass the resourceVersions that the watches had.
    for _ in 0..if was_away { 50 } else { 0 } {
        scene.put(member("a"));
    }
    scene.fail(Fault::None, |_| true);
    scene.pass(3 * SETTLE).await;
    assert_eq!(scene.findings(), ["Orphaned NotListed real"]);
}

#[tokio::test(start_paused = true)]
async fn a_term_that_follows_an_outage_waits_for_the_watches_before_it_judges() {
    let mut scene = Scene::set();
    scene.fail(Fault::Status(401), |request| request.plural == "configmaps");
    scene.spawn(&[]);
    scene.pass(10).await;
    let rounds = async || scene.metric("evaluation_duration_seconds_count", "").await;
    assert!(scene.metric("gaps", "ConfigMap").await > 0.0);
    assert_eq!((scene.metric("leader", "").await, rounds().await), (1.0, 0.0));

    scene.heal();
    scene.pass(SETTLE).await;
    assert!(rounds().await > 0.0);
}

#[tokio::test(start_paused = true)]
async fn a_rebuilt_spoke_is_listed_again() {
    let mut scene = Scene::set();
    scene.settings = "clusters: [{name: edge, kubeconfig: mock, fluxKubeConfigs: [ns/edge]}]";
    scene.put(kustomization(&["a"]).with(json!({"spec": {"kubeConfig": {"secretRef": {"name": "edge"}}}})));
    for _ in 0..20 {
        drop(scene.spoke.state().put(member("a")));
    }
    scene.delete(&member("a"));
    scene.start(&[]).await;
    assert_eq!(scene.findings(), [""; 0]);

    scene.spoke.state().storage = Default::default();
    scene.spoke.state().put(member("other"));
    scene.spoke.state().cut(|_| true);
    scene.pass(2 * SETTLE).await;
    assert_eq!(scene.findings(), ["Orphaned NotListed other", "Missing Absent a"]);
}

#[tokio::test(start_paused = true)]
async fn a_slow_read_blames_no_watch() {
    let scene = Scene::running().await;
    scene.fail(Fault::Slow(Duration::from_secs(10)), Request::is_confirming);
    scene.put(member("left"));
    scene.pass(SETTLE + 2).await;
    assert!(scene.count(3, Request::is_confirming) > 0);
    scene.delete(&member("left"));
    scene.pass(SETTLE).await;
    assert_eq!((scene.count(2 * SETTLE, Request::is_list), scene.findings().len()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn a_mass_deletion_is_confirmed_in_few_batches_and_delays_no_other_manager() {
    let mut scene = Scene::set();
    let names: Vec<_> = (0..600).map(|number| number.to_string()).collect();
    for name in names.iter() {
        scene.put(member(name));
    }
    scene.put(kustomization(&names.iter().map(String::as_str).chain(["a"]).collect::<Vec<_>>()));
    scene.start(&[]).await;
    for (second, some) in names.chunks(20).enumerate() {
        for name in some.iter() {
            scene.delete(&member(name));
        }
        if second == 10 {
            scene.put(tracked("left", "deleted"));
        }
        scene.pass(1).await;
    }
    scene.pass(11).await;
    assert!(scene.findings().contains(&"Orphaned ManagerGone left".into()));
    scene.pass(2 * SETTLE).await;
    assert_eq!(scene.report("kustomization-apps")["status"]["summary"]["missing"], 600);
}

#[tokio::test(start_paused = true)]
async fn kinds_beyond_the_limit_on_open_files_are_gaps_with_their_cause() {
    let mut scene = Scene::set();
    scene.open_files = 95;
    scene.put(member("left"));
    scene.start(&[]).await;
    assert_eq!(scene.findings(), ["Orphaned NotListed left"]);
    assert_eq!(scene.metric("gaps", "ReadError").await, 1.0);
    assert_eq!(scene.log().matches("too many open files").count(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_short_interruption_is_waited_out_and_a_long_one_delays_no_other_report_for_long() {
    let scene = Scene::running().await;
    let rounds = async || scene.metric("evaluation_duration_seconds_count", "").await;
    let before = rounds().await;
    scene.fail(Fault::Status(500), |request| request.plural == "secrets");
    scene.pass(3).await;
    scene.put(kustomization(&[]).with(json!({"metadata": {"name": "new"}})));
    scene.pass(1).await;
    assert_eq!(rounds().await, before);
    scene.pass(4).await;
    assert_eq!(scene.condition("kustomization-new", "Orphaned"), "False NoneFound");
}

#[tokio::test(start_paused = true)]
async fn a_gap_that_gives_way_to_another_never_makes_the_cluster_complete() {
    let scene = Scene::running().await;
    scene.fail(Fault::Status(500), |request| request.plural == "projects");
    scene.pass(3 * SETTLE).await;
    scene.fail(Fault::Status(500), |request| request.plural == "templates");
    for _ in 0..3 * SETTLE {
        assert_ne!(scene.condition("cluster", "Complete"), "True NoneFound");
        scene.pass(1).await;
    }
}
