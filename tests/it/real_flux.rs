//! `risks` and `handover`, with their advice really followed under Flux's controllers. `make flux FLUX_DIR=…` runs them.

use rstest::rstest;
use serde_json::Value;

use crate::support::{
    argo::{Argo, FINALIZER, application},
    cluster::Cluster,
    controller::{Controller, QUIET},
    eventually,
    flux_controllers::{Flux, reconcile},
    objects::{With, config_map, deployment, with_finalizers},
    process::run,
    reports::expect,
    stays, until,
    volumes::{CONTROLLERS, Disk},
};

fn answer(cluster: &Cluster, arguments: &[&str]) -> Value {
    serde_json::from_slice(&cluster.product().args(arguments).arg("-o=json").output().unwrap().stdout).unwrap()
}

#[rstest]
#[ignore = "it needs Flux's controllers; run it with `make flux FLUX_DIR=…`"]
fn exposed_data_is_lost_by_one_commit_unless_it_has_the_advised_mark(
    #[values("Kustomization", "HelmRelease")] kind: &str,
) {
    let mut cluster = Cluster::start();
    cluster.start_controller_manager(CONTROLLERS);
    let api = &cluster.api;
    let flux = Flux::start(&cluster);
    let _controller = Controller::start(&cluster);
    api.namespaces(&["shop"]);
    let [marked, unmarked] = ["marked", "unmarked"].map(|name| Disk::create(api, "shop", name, "Delete"));
    let claims = [marked.claim.clone(), unmarked.claim.clone()];
    let is_release = kind == "HelmRelease";
    let manager = if is_release { flux.release("apps", &claims) } else { flux.deploy("apps", &claims) };
    let commit =
        |objects: &[Value]| if is_release { flux.commit_chart("apps", objects) } else { flux.commit("apps", objects) };
    for disk in [&marked, &unmarked].iter() {
        disk.wait_until_bound(api);
    }
    expect(api, &[&format!("{kind}/apps DataExposed=True")]);

    let risks = answer(&cluster, &["risks"]);
    let trigger =
        risks["items"][0]["triggers"].items().iter().find(|trigger| trigger["action"] == "LeavesSource").unwrap();
    let (key, value) = trigger["advice"].as_str().unwrap().split('`').nth(1).unwrap().split_once(": ").unwrap();
    commit(&[marked.claim.clone().annotated(key, value), unmarked.claim.clone()]);
    eventually("the mark to disarm the trigger", || {
        let risks = answer(&cluster, &["risks"]);
        let states: Vec<_> = risks["items"].items().iter().map(|item| &item["state"]).collect();
        if states == ["Exposed", "Manual"] { Ok(()) } else { Err(risks.to_string()) }
    });
    reconcile(api, &manager);

    commit(&[config_map("shop", "left")]);
    until("the exposed data to go", || !unmarked.has_its_file());
    stays(QUIET, || assert!(marked.has_its_file()));
    expect(api, &[&format!("{kind}/apps DataExposed=False")]);
}

#[rstest]
#[case("kustomization", "kustomization")]
#[case("kustomization", "helmrelease")]
#[case("kustomization", "application")]
#[case("helmrelease", "helmrelease")]
#[case("helmrelease", "kustomization")]
#[case("helmrelease", "application")]
#[case("application", "kustomization")]
#[case("application", "helmrelease")]
#[case("release", "kustomization")]
#[case("release", "helmrelease")]
#[ignore = "it needs Flux's controllers; run it with `make flux FLUX_DIR=…`"]
fn following_a_hand_overs_steps_keeps_what_was_taken_over(#[case] from: &str, #[case] to: &str) {
    let mut cluster = Cluster::bare();
    cluster.start_controller_manager("garbagecollector");
    let api = &cluster.api;
    let flux = Flux::start(&cluster);
    let argo = [from, to].contains(&"application").then(|| Argo::start(&cluster));
    api.namespaces(&["shop"]);
    let moving = [deployment("shop", "web"), config_map("shop", "settings")];
    let deploy = |kind: &str, name: &str| match (kind, &argo) {
        ("application", Some(argo)) => {
            argo.sync(&argo.create(with_finalizers(application(name), &[FINALIZER]), "shop", &moving), false)
        }
        ("kustomization", _) => drop(flux.deploy(name, &moving)),
        ("helmrelease", _) => drop(flux.release(name, &moving)),
        _ => drop(cluster.helm(&["install", name, "-n", "shop", &cluster.chart(&moving)])),
    };
    deploy(from, "old");
    let uids = || moving.each_ref().map(|object| api.live(object).unwrap()["metadata"]["uid"].clone());
    let before = uids();
    deploy(to, "new");

    let handover = answer(&cluster, &["handover", &format!("{from}/old"), &format!("{to}/new")]);
    assert!(handover["ready"] == true && !handover["steps"].items().is_empty(), "{handover:#}");
    for step in handover["steps"].items().iter() {
        drop(run(cluster.shell("sh").args(["-c", step.as_str().unwrap()])));
    }
    stays(QUIET, uids);
    assert_eq!(uids(), before);
    run(cluster.product().args(["scan", "--helm-manifests", "--fail-on=problems"]));
}
