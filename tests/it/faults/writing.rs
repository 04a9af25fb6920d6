//! Reports that others change, and controllers that stop.

use serde_json::{Value, json};

use super::{ORPHAN, Scene};
use crate::support::{
    at_rest,
    controller::{Controller, QUIET},
    flux,
    objects::{With, config_map, namespace},
    proxy::Fault,
    reports::{Reports, versions},
    stays, until,
};

impl Scene {
    fn report(&self, subject: &str) -> Value {
        Reports::stored(&self.cluster.api).unwrap().of(subject).clone()
    }
}

#[test]
fn reports_that_are_edited_deleted_or_collected_are_repaired() {
    let mut scene = Scene::set();
    scene.cluster.start_controller_manager("garbagecollector");
    let api = &scene.cluster.api;
    let _controller = scene.watch(&[]);
    let report = scene.report("Kustomization/apps");

    api.patch(&report, json!({"status": {"findings": [], "membership": "Gone"}}).labelled("mine", "kept"));
    until("the edit to be undone", || api.live(&report).unwrap()["status"] == report["status"]);
    assert_eq!(api.live(&report).unwrap()["metadata"]["labels"]["mine"], "kept");
    api.delete(&report);
    until("the report to be back", || api.live(&report).is_ok_and(|live| live["status"] == report["status"]));

    for cascade in ["--cascade=background", "--cascade=foreground"] {
        let old = scene.report("cluster");
        scene.cluster.kubectl(&["delete", "clusterownershipreport", "cluster", cascade, "--wait=false"]);
        until("a new owner", || {
            api.live(&old).ok().zip(api.live(&report).ok()).is_some_and(|(new, owned)| {
                let uid = &new["metadata"]["uid"];
                *uid != old["metadata"]["uid"] && owned["metadata"]["ownerReferences"][0]["uid"] == *uid
            })
        });
    }
    scene.assert_recovered(&[], 32);
}

#[test]
fn a_report_outlives_its_namespace() {
    let mut scene = Scene::set();
    scene.cluster.start_controller_manager("namespace");
    let controller = scene.watch(&[]);
    scene.cluster.api.delete(&namespace("flux-system"));
    let gone = ["ConfigMap/default/left", "ConfigMap/default/settings", "Service/default/web"]
        .map(|object| format!("Kustomization/apps Orphaned ManagerGone {object}"));
    let gone = gone.each_ref().map(String::as_str);
    crate::support::reports::expect(&scene.cluster.api, &gone);
    until("the namespace to go", || scene.cluster.api.live(&namespace("flux-system")).is_err());
    assert_eq!(scene.report("Kustomization/apps").namespace(), "default");
    assert!(controller.metric(&["errors_total", "write"]) <= 1.0);
    scene.history.assert(&[&gone[..], &[ORPHAN]].concat(), 14);
}

#[test]
fn what_changed_while_the_controller_was_stopped_is_caught_up_with() {
    let scene = Scene::set();
    let api = &scene.cluster.api;
    let vanishing = flux::deploy(api, flux::kustomization("vanishing"), &[]);
    drop(scene.watch(&[]));
    assert_eq!(versions(api).len(), 3);

    api.delete(&vanishing);
    api.namespaces(&["reports"]);
    let _controller = scene.watch(&["--report-namespace=reports"]);
    until("one report, in the new place", || {
        versions(api).len() == 2 && versions(api).keys().any(|name| name.starts_with("reports/kustomization-apps-"))
    });
    scene.assert_recovered(&[], 20);
}

#[test]
fn nothing_is_rewritten_after_a_kill_although_the_report_names_only_some_orphans() {
    let scene = Scene::set();
    let api = &scene.cluster.api;
    for number in 1..150 {
        drop(scene.orphan(config_map("default", &format!("orphan-{number:03}"))));
    }
    let controller = Controller::start(&scene.cluster);
    until("all of them", || controller.metric(&["findings", "Orphaned"]) == 150.0);
    let before = at_rest(QUIET, || versions(api));
    let status = scene.report("Kustomization/apps")["status"].clone();
    assert_eq!((status["findings"].items().len(), &status["omittedFindings"]), (100, &json!(50)));

    drop(controller);
    let restarted = Controller::start(&scene.cluster);
    until("the reports to be adopted", || restarted.metric(&["findings", "Orphaned"]) == 150.0);
    stays(2 * QUIET, || restarted.metric(&["findings", "Orphaned"]));
    assert_eq!((versions(api), restarted.writes()), (before, 0));
    assert_eq!(scene.history.writes_of("Kustomization/apps"), 2);
}

#[test]
fn a_deposed_leaders_delayed_write_is_refused() {
    let scene = Scene::set();
    let deposed = scene.watch(&["--leader-elect"]);
    let successor = Controller::with(&scene.cluster, &scene.cluster.kubeconfig(), &["--leader-elect"]);

    scene.proxy.fail("kustomization-apps", Fault::Hold);
    let passing = scene.orphan(config_map("default", "passing"));
    let last_write = || scene.proxy.requests(|request| request.is_for("kustomization-apps")).pop();
    until("the write to be on its way", || last_write().is_some_and(|write| write.status.is_none()));
    scene.proxy.set(|request| {
        if request.is_for("kustomization-apps") || request.path.contains("/leases/") {
            Fault::Hold
        } else {
            Fault::None
        }
    });
    scene.cluster.api.delete(&config_map("default", "passing"));
    let lasting = scene.orphan(config_map("default", "lasting"));
    scene.expect(&[&lasting]);
    assert_eq!((deposed.metric(&["leader"]), successor.metric(&["leader"])), (0.0, 1.0));

    scene.proxy.heal();
    until("the refusal", || last_write().is_some_and(|write| write.status == Some(409)));
    assert!(!scene.history.all().lines().contains(&passing));
    scene.history.assert(&[ORPHAN, &lasting], 18);
}
