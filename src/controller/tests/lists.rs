//! Lists that only time, or a server that isn't at hand, can show to be misleading.

use serde_json::{Value, json};

use super::scene::{SETTLE, Scene, kustomization, member, tracked};
use crate::testing::objects::{With, namespace, object};

/// The status as kustomize-controller writes it during and after its apply of this number.
fn applying(members: &[&str], ready: &str, reason: &str, number: u32) -> Value {
    let history = json!([{"lastReconciledStatus": "ReconciliationSucceeded", "totalReconciliations": number}]);
    let conditions = json!([{"type": "Ready", "status": ready, "reason": reason}]);
    kustomization(members).with(json!({"status": {"conditions": conditions, "history": history}}))
}

#[tokio::test(start_paused = true)]
async fn an_entry_that_stays_absent_through_an_apply_is_skipped_through_restarts_until_it_has_existed() {
    let mut scene = Scene::running().await;
    let members = ["a", "ignored"];
    scene.put(applying(&members, "True", "ReconciliationSucceeded", 1));
    scene.pass(3 * SETTLE).await;
    assert_eq!(scene.findings(), ["Missing Absent ignored"]);

    scene.put(applying(&members, "Unknown", "Progressing", 1));
    scene.pass(2).await;
    scene.put(applying(&members, "True", "ReconciliationSucceeded", 2));
    scene.pass(3 * SETTLE).await;
    assert_eq!(scene.findings(), ["Undetermined Skipped ignored"]);

    scene.stop();
    scene.start(&[]).await;
    assert_eq!(scene.findings(), ["Undetermined Skipped ignored"]);

    scene.put(member("ignored"));
    scene.pass(3 * SETTLE).await;
    scene.delete(&member("ignored"));
    scene.pass(3 * SETTLE).await;
    assert_eq!(scene.findings(), ["Missing Absent ignored"]);
}

#[tokio::test(start_paused = true)]
async fn a_list_in_doubt_makes_its_report_incomplete_only_after_15_minutes_and_through_a_restart() {
    let mut scene = Scene::running().await;
    scene.put(applying(&["a"], "False", "ReconciliationFailed", 1));
    scene.pass(14 * 60).await;
    assert_eq!(scene.condition("kustomization-apps", "Complete"), "True NoneFound");
    scene.pass(2 * 60).await;
    for _ in 0..2 {
        assert_eq!(scene.condition("kustomization-apps", "Complete"), "False ListInDoubt");
        assert_eq!(scene.report("kustomization-apps")["status"]["doubtReason"], "ReconciliationFailed");
        assert_eq!(scene.metric("report_info", r#"doubt_reason="ReconciliationFailed""#).await, 1.0);
        scene.stop();
        scene.start(&[]).await;
    }
    scene.put(applying(&["a"], "True", "ReconciliationSucceeded", 2));
    scene.pass(2 * SETTLE).await;
    assert_eq!(scene.condition("kustomization-apps", "Clean"), "True NoneFound");
    assert_eq!(scene.report("kustomization-apps")["status"]["doubtReason"], Value::Null);
}

#[tokio::test(start_paused = true)]
async fn managers_that_keep_taking_an_object_from_each_other_cause_few_writes() {
    let scene = Scene::running().await;
    let entry = json!({"kind": "ConfigMap", "namespace": "ns", "name": "a", "status": "Synced"});
    let application = json!({"spec": {"destination": {"name": "in-cluster"}}, "status": {"resources": [entry]}});
    scene.put(object("argoproj.io/v1alpha1", "Application", "ns", "rival").with(application));
    let holder = || scene.report("kustomization-apps")["status"]["findings"][0]["heldBy"]["name"].clone();
    scene.pass(3 * SETTLE).await;
    assert_eq!(holder(), "apps");
    for stamped in [tracked("a", "rival"), member("a")].iter().cycle().take(41) {
        scene.put(stamped.clone());
        scene.pass(5).await;
    }
    assert_eq!(scene.count(200, super::mock::Request::writes_a_report), 0);
    scene.pass(3 * SETTLE).await;
    assert_eq!(holder(), "rival");
}

#[tokio::test(start_paused = true)]
async fn on_openshift_a_project_is_its_namespace_whether_or_not_the_list_of_projects_shows_it() {
    let mut scene = Scene::set();
    let stamp = |object: Value| {
        let uid = format!("uid-of-{}", object.name());
        object.with(json!({"metadata": {"labels": member("a")["metadata"]["labels"], "uid": uid}}))
    };
    for name in ["shown", "filtered", "left"].iter() {
        scene.put(stamp(namespace(name)));
    }
    for name in ["shown", "left"].iter() {
        scene.put(stamp(object("project.openshift.io/v1", "Project", "", name)));
    }
    let ids = ["ns_a__ConfigMap", "_shown__Namespace", "_filtered_project.openshift.io_Project"];
    scene.put(kustomization(&[]).with(json!({"status": {"inventory": {"entries": ids.map(|id| json!({"id": id}))}}})));
    scene.start(&[]).await;
    assert_eq!(scene.findings(), ["Orphaned NotListed left"]);
    assert_eq!(scene.report("kustomization-apps")["status"]["findings"][0]["object"]["kind"], "Namespace");
    // The mock serves Templates a second time, as `processedtemplates`.
    assert_eq!(scene.condition("cluster", "Complete"), "True NoneFound");
}
