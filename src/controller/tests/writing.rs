//! Reports that can't be written, that others write too, or that there is no room or name for.

use rstest::rstest;
use serde_json::{Value, json};

use super::{
    mock::{Fault, Request},
    scene::{SETTLE, Scene, member, tracked},
};
use crate::testing::objects::{With, object, secret};

fn release(namespace: &str, name: &str) -> Value {
    let labels = json!({"owner": "helm", "name": name, "version": "1", "status": "deployed"});
    secret(namespace, name).with(json!({"metadata": {"labels": labels}}))
}

#[rstest]
#[case::in_its_namespace(200, 1)]
#[case::in_the_cluster(2000, 20)]
#[tokio::test(start_paused = true)]
async fn a_problem_takes_the_place_of_a_clean_report(#[case] releases: usize, #[case] namespaces: usize) {
    let mut scene = Scene::set();
    let namespace = |number| if namespaces == 1 { "ns".into() } else { format!("n{}", number % namespaces) };
    for number in 0..releases {
        scene.put(release(&namespace(number), &format!("r{number}")));
    }
    scene.start(&["--write-rate=500"]).await;
    assert_eq!((scene.reports().len(), scene.metric("omitted_reports", "").await), (releases + 2, 0.0));

    scene.put(tracked("left", "deleted"));
    scene.pass(3 * SETTLE).await;
    assert_eq!(scene.findings(), ["Orphaned ManagerGone left"]);
    assert_eq!((scene.reports().len(), scene.metric("omitted_reports", "").await), (releases + 2, 1.0));
    assert_eq!(scene.metric("findings", "Orphaned").await, 1.0);

    scene.delete(&tracked("left", "deleted"));
    scene.pass(SETTLE).await;
    assert_eq!((scene.reports().len(), scene.metric("omitted_reports", "").await), (releases + 2, 0.0));
}

#[tokio::test(start_paused = true)]
async fn subjects_whose_report_names_collide_each_have_a_report_through_a_restart() {
    let mut scene = Scene::set();
    scene.put(tracked("left", "absent_shop"));
    scene.start(&[]).await;
    let taken = scene.reports().into_iter().find(|report| report.namespace() == "own").unwrap();
    scene.put(object("v1", "Namespace", "", "own"));
    scene.put(tracked("other", &format!("own_{}", taken.name().strip_prefix("application-").unwrap())));
    scene.pass(3 * SETTLE).await;
    assert_eq!(scene.findings(), ["Orphaned ManagerGone left", "Orphaned ManagerGone other"]);

    let before = scene.reports();
    scene.stop();
    scene.start(&[]).await;
    assert_eq!(scene.reports(), before);
}

#[rstest]
#[case::crds_deleted(404, |request: &Request| request.plural.ends_with("ownershipreports"))]
#[case::watch_forbidden(403, |request: &Request| request.plural.ends_with("ownershipreports") && request.is_watch())]
#[tokio::test(start_paused = true)]
async fn judging_goes_on_without_the_reports(#[case] code: u16, #[case] wanted: fn(&Request) -> bool) {
    let scene = Scene::running().await;
    scene.fail(Fault::Status(code), wanted);
    scene.pass(5).await;
    scene.put(member("left"));
    scene.pass(SETTLE + 1).await;
    assert_eq!(scene.metric("findings", "Orphaned").await, 1.0);
    assert!(scene.metric("errors_total", "report_watch").await > 0.0);
    scene.heal();
    scene.pass(3 * SETTLE).await;
    assert_eq!(scene.findings(), ["Orphaned NotListed left"]);
}

#[tokio::test(start_paused = true)]
async fn a_cluster_report_that_a_finalizer_holds_stops_no_write() {
    let scene = Scene::running().await;
    let held = json!({"metadata": {"finalizers": ["example.com/hold"], "deletionTimestamp": "2026-01-01T00:00:00Z"}});
    scene.put(scene.report("cluster").with(held));
    scene.put(member("left"));
    scene.put(tracked("other", "deleted"));
    scene.pass(3 * SETTLE).await;
    assert_eq!((scene.findings().len(), &*scene.condition("cluster", "Clean")), (2, "False ManagerGone"));
    assert_eq!(scene.log().matches("example.com/hold").count(), 1);

    scene.delete(&scene.report("cluster"));
    scene.pass(5).await;
    let owner = scene.report("kustomization-apps")["metadata"]["ownerReferences"][0]["uid"].take();
    assert_eq!(owner, scene.report("cluster")["metadata"]["uid"]);
}

#[rstest]
#[case::over_content(&[], "ignore: [{name: left}]")]
#[case::over_places(&["--report-namespace=elsewhere"], "")]
#[tokio::test(start_paused = true)]
async fn two_installs_write_once_a_minute_each(#[case] arguments: &[&str], #[case] settings: &'static str) {
    let mut scene = Scene::set();
    scene.put(member("left"));
    scene.start(&[]).await;
    scene.settings = settings;
    scene.start(arguments).await;
    scene.pass(600).await;
    let places = if settings.is_empty() { 2 } else { 1 };
    assert!(
        scene.count(600, Request::writes_a_report) <= 2 * 11 * places,
        "{}",
        scene.count(600, Request::writes_a_report)
    );
    assert!(scene.metric("errors_total", "overwritten").await > 0.0);
}

#[tokio::test(start_paused = true)]
async fn whoever_keeps_overwriting_a_report_is_named() {
    let scene = Scene::running().await;
    for _ in 0..100 {
        let edit = json!({"status": {"membership": "Gone"}, "metadata": {"managedFields": [{"manager": "meddler"}]}});
        scene.put(scene.report("kustomization-apps").with(edit));
        scene.pass(1).await;
    }
    assert!((4..=5).contains(&scene.count(100, Request::writes_a_report)));
    assert!(scene.log().contains("writer=meddler"), "{}", scene.log());
    scene.pass(60).await;
    assert_eq!(scene.report("kustomization-apps")["status"]["membership"], "Recorded");
}

#[tokio::test(start_paused = true)]
async fn a_foreign_owner_reference_is_left_alone() {
    let mut scene = Scene::set();
    scene.start(&[]).await;
    let mut report = scene.report("kustomization-apps");
    let foreign = json!({"apiVersion": "v1", "kind": "Namespace", "name": "ns", "uid": "u"});
    report["metadata"]["ownerReferences"].as_array_mut().unwrap().push(foreign.clone());
    scene.put(report);
    scene.server.state().admit = |report| report.with(json!({"status": {"project": "mutated"}}));
    scene.put(member("left"));
    scene.pass(3 * SETTLE).await;
    assert_eq!(scene.report("kustomization-apps")["metadata"]["ownerReferences"][1], foreign);
    assert_eq!((scene.findings().len(), scene.count(SETTLE, Request::writes_a_report)), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn a_refused_write_is_logged_with_the_servers_reason_and_retried_ever_more_slowly() {
    let scene = Scene::running().await;
    scene.fail(Fault::Status(422), Request::writes_a_report);
    scene.put(member("left"));
    scene.pass(600).await;
    assert!(scene.log().contains("the mock says no") && scene.count(600, Request::writes_a_report) < 20);
    scene.heal();
    scene.pass(60).await;
    assert_eq!(scene.findings(), ["Orphaned NotListed left"]);
}
