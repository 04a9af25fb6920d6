//! Following the advice, on the real Argo CD.

use serde_json::{Value, json};

use super::Risks;
use crate::support::{
    argo::{Argo, FINALIZER, application},
    cluster::Cluster,
    controller::{Controller, QUIET},
    objects::{With, config_map, namespace, with_finalizers},
    process::run,
    reports::expect,
    stays, until,
    volumes::{CONTROLLERS, Disk},
};

const OPTIONS: &str = "argocd.argoproj.io/sync-options";

/// Gives each object that the advice names the annotation that it quotes.
fn follow(advice: &str, source: &mut [Value]) {
    for step in advice.split("annotate ").skip(1) {
        let (target, rest) = step.split_once(" with `").unwrap();
        let (key, value) = rest.split_once('`').unwrap().0.split_once(": ").unwrap();
        let object = source.iter_mut().find(|object| target.starts_with(&format!("{} ", object.kind()))).unwrap();
        let joined =
            object["metadata"]["annotations"][key].as_str().map_or(value.into(), |old| format!("{old},{value}"));
        *object = object.take().annotated(key, &joined);
    }
}

#[test]
fn a_claim_that_is_never_pruned_is_exposed_through_its_namespace_and_each_advice_removes_its_trigger() {
    let mut cluster = Cluster::start();
    cluster.start_controller_manager(CONTROLLERS);
    let argo = Argo::start(&cluster);
    let api = &cluster.api;
    let disk = Disk::create(api, "shop", "db", "Delete");
    let mut source =
        [namespace("shop"), disk.claim.clone().annotated(OPTIONS, "Prune=false"), config_map("default", "rest")];
    let app = argo.create(with_finalizers(application("shop"), &[FINALIZER]), "shop", &source);
    argo.sync(&app, false);
    disk.wait_until_bound(api);
    argo.refresh(&api.patch(&app, json!({"spec": {"syncPolicy": {"automated": {"prune": true}}}})));
    let _controller = Controller::start(&cluster);
    let risks = || Risks::of(cluster.product().arg("risks"), "");

    assert_eq!(risks().states(), ["Exposed PersistentVolumeClaim/db"]);
    let reports = expect(api, &["Application/shop DataExposed=True", "Application/shop Clean=True"]);
    let through = json!([{"group": "", "kind": "Namespace", "name": "shop"}]);
    assert_eq!(reports.of("Application/shop")["status"]["data"][0]["through"], through);
    assert_eq!(cluster.product().args(["risks", "--fail-on=Exposed"]).output().unwrap().status.code(), Some(1));

    for trigger in ["LeavesSource Namespace/shop", "Delete Application/shop"] {
        let before = risks();
        let (_, advice) = before.advice().find(|(known, _)| known == trigger).unwrap();
        follow(advice, &mut source);
        argo.change(&app, &source);
        until("the marks to be applied", || {
            !risks().triggers().contains(trigger) && api.live(&app).unwrap()["operation"].is_null()
        });
    }
    assert_eq!(risks().states(), ["Manual PersistentVolumeClaim/db"]);
    expect(api, &["Application/shop DataExposed=False"]);

    argo.change(&app, &source[2..]);
    stays(QUIET, || api.live(&disk.claim).unwrap()["metadata"]["deletionTimestamp"].is_null());
    api.delete(&app);
    until("the Application to go", || api.live(&app).is_err());
    let left = risks();
    assert_eq!(left.triggers(), ["Delete Namespace/shop", "Delete PersistentVolumeClaim/db"].map(String::from).into());

    assert!(left.advice().all(|(_, advice)| advice.contains("`Retain`")));
    run(cluster.shell("sh").args(["-c", left.0["items"][0]["fix"][0].as_str().unwrap()]));
    assert_eq!(risks().states(), [""; 0]);
    api.delete(&namespace("shop"));
    until("the volume to be released", || api.live(&disk.volume).unwrap()["status"]["phase"] == "Released");
    assert!(disk.has_its_file());
}
