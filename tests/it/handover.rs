//! `handover`, with its steps really followed; for Flux, on a recording.

use std::{collections::BTreeSet, fs, process::Command};

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{
    argo::{Argo, FINALIZER, application},
    cluster::{Cluster, documents},
    controller::QUIET,
    objects::{With, config_map, crd, deployment, object, with_finalizers},
    process::{output_with_input, run},
    programs::{in_repository, product},
    reports::Reports,
    stays, until,
};

/// The exit code, each item as `STATE NAME`, and the steps.
fn handover(mut command: Command, arguments: &[&str], input: &str) -> (i32, BTreeSet<String>, Vec<String>) {
    let output = output_with_input(command.args(["handover", "-o=json"]).args(arguments), input.as_bytes());
    let answer: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    assert_eq!(answer["ready"], output.status.success());
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let items = answer["items"]
        .items()
        .iter()
        .map(|item| format!("{} {}", text(&item["state"]), text(&item["object"]["name"])));
    (output.status.code().unwrap(), items.collect(), answer["steps"].items().iter().map(text).collect())
}

#[rstest]
#[case("application/old", "Application/old")]
#[case("release/shop/old", "Release/old")]
fn following_the_steps_keeps_what_an_application_took_over(#[case] old: &str, #[case] subject: &str) {
    let mut cluster = Cluster::bare();
    cluster.start_controller_manager("garbagecollector");
    let argo = Argo::start(&cluster);
    let api = &cluster.api;
    api.namespaces(&["shop"]);
    let moving =
        [deployment("shop", "web"), config_map("shop", "settings"), crd("example.com/v1", "Widget", "Cluster")];
    let all = [&moving[..], &[config_map("shop", "left")]].concat();
    if old.starts_with("release") {
        cluster.helm(&["install", "old", "-n", "shop", &cluster.chart(&all)]);
    } else {
        argo.sync(&argo.create(with_finalizers(application("old"), &[FINALIZER]), "shop", &all), false);
    }
    let uids = || moving.iter().map(|object| api.live(object).unwrap()["metadata"]["uid"].clone()).collect::<Vec<_>>();
    let before = uids();
    let new = argo.create(application("new"), "shop", &moving);
    let ask = || handover(cluster.product(), &[old, "application/argocd/new"], "");
    let (code, items, steps) = ask();
    assert!(code == 1 && items.contains("Waiting web") && steps.is_empty(), "{items:?}");

    argo.sync(&new, false);
    let (code, items, steps) = ask();
    let expected = ["OnlyOld left", "TakenOver settings", "TakenOver web", "TakenOver widgets.example.com"];
    assert_eq!((code, items), (0, expected.map(String::from).into()));
    for step in steps.iter() {
        drop(run(cluster.shell("sh").args(["-c", step])));
    }
    stays(QUIET, uids);
    assert_eq!(uids(), before);
    Reports::scanned(cluster.product().args(["scan", "--helm-manifests"]))
        .assert(&[&format!("{subject} Orphaned ManagerGone ConfigMap/shop/left")]);
}

#[test]
fn following_the_steps_starts_none_of_the_old_applications_delete_hooks() {
    let cluster = Cluster::bare();
    let argo = Argo::start(&cluster);
    let api = &cluster.api;
    api.namespaces(&["shop"]);
    let hook = |name: &str, when: &str| {
        let pod = json!({"restartPolicy": "Never", "containers": [{"name": name, "image": "example.invalid/wipe"}]});
        let job = object("batch/v1", "Job", "shop", name).with(json!({"spec": {"template": {"spec": pod}}}));
        job.annotated("argocd.argoproj.io/hook", when)
    };
    let moving = config_map("shop", "settings");
    let source = [moving.clone(), hook("before", "PreDelete"), hook("after", "PostDelete")];
    let old = argo.create(with_finalizers(application("old"), &[FINALIZER]), "shop", &source);
    argo.sync(&old, false);
    until("the hooks' finalizers", || {
        let finalizers = api.live(&old).unwrap()["metadata"]["finalizers"].to_string();
        finalizers.contains("pre-delete") && finalizers.contains("post-delete")
    });
    argo.deploy("new", "shop", std::slice::from_ref(&moving));

    let (code, _, steps) = handover(cluster.product(), &["application/old", "application/new"], "");
    assert_eq!(code, 0);
    for step in &steps {
        run(cluster.shell("sh").args(["-c", step]));
        // Time for Argo CD to restore the finalizers, as it would between two steps that are typed.
        stays(QUIET, || cluster.kubectl(&["get", "jobs", "-A", "-o=name"]));
    }
    assert_eq!(cluster.kubectl(&["get", "jobs", "-A", "-o=name"]), "");
    assert!(api.live(&old).is_err() && api.live(&moving).is_ok());
}

const SPACE: &str = "hr-taken-by-release";

/// The recording, and the name of the HelmRelease that took an object from `web`.
fn recording() -> (Vec<Value>, String) {
    let objects = documents(&fs::read_to_string(in_repository(&format!("tests/deletions/{SPACE}.yaml"))).unwrap());
    let taker =
        objects.iter().find(|object| object.kind() == "HelmRelease" && object.name() != "web").unwrap().name().into();
    (objects, taker)
}

fn from_file(objects: &[Value], old: &str, new: &str) -> (i32, BTreeSet<String>, Vec<String>) {
    handover(product(), &[old, new, "--complete", "-f=-"], &json!(objects).to_string())
}

#[test]
fn a_helm_release_is_suspended_first_and_its_storage_and_chart_are_then_removed() {
    let (objects, taker) = recording();
    let (code, items, steps) = from_file(&objects, "hr/web", &format!("hr/{taker}"));
    assert_eq!((code, items), (0, ["OnlyOld a", "TakenOver both"].map(String::from).into()));
    let release = "helmrelease.helm.toolkit.fluxcd.io/web";
    assert_eq!(
        steps,
        [
            format!(r#"kubectl patch -n {SPACE} {release} '--type=merge' -p '{{"spec":{{"suspend":true}}}}'"#),
            format!("kubectl delete -n {SPACE} {release}"),
            format!("kubectl delete -n {SPACE} secret/sh.helm.release.v1.web.v1"),
            format!("kubectl delete -n flux-system helmchart.source.toolkit.fluxcd.io/{SPACE}-web"),
        ]
    );
    let (code, items, _) = from_file(&objects, &format!("hr/{taker}"), "hr/web");
    assert!(code == 1 && items.contains("Waiting both"));
}

#[test]
fn storage_and_a_chart_that_the_new_manager_uses_are_never_deleted() {
    let (mut objects, taker) = recording();
    assert_eq!(
        from_file(&objects, "release/web", "hr/web").1,
        ["TakenOver a", "Waiting both"].map(String::from).into()
    );
    assert_eq!(from_file(&objects, &format!("release/{taker}"), &format!("hr/{taker}")).2, [""; 0]);

    let renamed =
        objects.iter().find(|object| object.kind() == "HelmRelease" && object.name() == taker).unwrap().clone();
    objects.push(renamed.with(json!({"metadata": {"name": "old", "uid": "old"}})));
    let (code, _, steps) = from_file(&objects, "hr/old", &format!("hr/{taker}"));
    assert!(code == 0 && steps.len() == 2 && steps.iter().all(|step| step.contains("fluxcd.io/old")), "{steps:?}");
}

#[test]
fn flux_hands_over_to_argo_cd_and_back() {
    use crate::support::{argo::tracked, flux};
    let member = config_map("shop", "a");
    let apps = flux::kustomization("apps")
        .with(json!({"status": {"inventory": flux::inventory(std::slice::from_ref(&member))}}));
    let entry = json!({"kind": "ConfigMap", "namespace": "shop", "name": "a", "status": "Synced"});
    let app = application("app")
        .with(json!({"spec": {"destination": {"name": "in-cluster"}}, "status": {"resources": [entry]}}));
    let code = |member: Value, old, new| from_file(&[apps.clone(), app.clone(), member], old, new).0;
    let of_flux = flux::stamped(member.clone(), &apps);
    let of_argo = tracked(member, "app");
    assert_eq!([code(of_flux.clone(), "ks/apps", "app/app"), code(of_argo.clone(), "ks/apps", "app/app")], [1, 0]);
    assert_eq!([code(of_argo, "app/app", "ks/apps"), code(of_flux, "app/app", "ks/apps")], [1, 0]);
}
