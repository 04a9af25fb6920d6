//! Deletions by the real Argo CD and its ApplicationSet controller, each under its own ServiceAccount.

use serde_json::{Value, json};

use super::{ALLOW_IT, Guarded};
use crate::support::{
    argo::{Argo, FINALIZER, application},
    controller::QUIET,
    eventually, guard,
    objects::{With, config_map, deployment, namespace, with_finalizers},
    process::run,
    stays, until,
    volumes::Disk,
};

pub const CONTROLLER: &str = "argocd-application-controller";

/// A synced Application `shop` with the finalizer, a claim and a ConfigMap.
pub fn shop(scene: &Guarded, argo: &Argo) -> (Value, Disk) {
    let disk = Disk::create(&scene.cluster.api, "shop", "orders", "Delete");
    let members = [disk.claim.clone(), config_map("shop", "settings")];
    let shop = argo.create(with_finalizers(application("shop"), &[FINALIZER]), "shop", &members);
    argo.sync(&shop, false);
    scene.watch_over(&disk);
    (shop, disk)
}

/// The ApplicationSet `teams`, and its synced Application `old` with a claim.
pub fn generated(scene: &Guarded, argo: &mut Argo) -> (Value, Value, Disk) {
    let api = &scene.cluster.api;
    argo.start_application_sets(&scene.cluster);
    let disk = Disk::create(api, "shop", "orders", "Delete");
    argo.commit_folders("teams", &[("old", std::slice::from_ref(&disk.claim))]);
    let set = api.create(&argo.set_of_folders("teams", "shop"));
    let old = eventually("a generated Application", || api.live(&application("old")));
    argo.sync(&old, false);
    scene.watch_over(&disk);
    (set, old, disk)
}

#[test]
fn an_application_is_refused_whole_and_once_allowed_its_members_go() {
    let scene = Guarded::start();
    let api = &scene.cluster.api;
    let argo = Argo::start(&scene.cluster);
    let (shop, disk) = shop(&scene, &argo);
    let said = scene.refused("kubectl delete application shop -n argocd");
    stays(QUIET, || scene.assert_untouched(&disk));
    assert!(api.live(&config_map("shop", "settings")).is_ok());

    scene.follow(&said, ALLOW_IT);
    scene.passes("kubectl delete application shop -n argocd --wait=false");
    scene.wait_until_erased(&disk);
    scene.wait_until_gone(&[&shop, &config_map("shop", "settings")]);
    assert_eq!(guard::refusals(&scene.guard).len(), 1);
}

#[test]
fn the_finalizer_that_argo_cds_server_adds_a_moment_before_is_seen() {
    let scene = Guarded::start();
    let api = &scene.cluster.api;
    let argo = Argo::start(&scene.cluster);
    let (shop, disk) = shop(&scene, &argo);
    for _ in 0..20 {
        api.patch(&shop, with_finalizers(json!({}), &[]));
        guard::try_dry_run(api, &shop).unwrap();
        api.patch(&shop, with_finalizers(json!({}), &[FINALIZER]));
        guard::try_dry_run(api, &shop).unwrap_err();
    }
    scene.assert_untouched(&disk);
}

#[test]
fn a_prune_is_refused_says_why_and_finishes_once_allowed() {
    let scene = Guarded::start();
    let argo = Argo::start(&scene.cluster);
    let (shop, disk) = shop(&scene, &argo);
    argo.change(&shop, &[config_map("shop", "settings")]);
    let state = argo.fail_to_prune(&shop);
    scene.wait_until_refused(CONTROLLER, "PersistentVolumeClaim shop/orders");
    scene.assert_untouched(&disk);

    scene.follow(&state, ALLOW_IT);
    argo.sync(&shop, true);
    scene.wait_until_erased(&disk);
}

#[test]
fn a_renamed_folder_does_not_take_its_applications_data_along() {
    let scene = Guarded::start();
    let api = &scene.cluster.api;
    let mut argo = Argo::start(&scene.cluster);
    let (set, old, disk) = generated(&scene, &mut argo);
    let members = [disk.claim.clone()];
    scene.refused("kubectl delete applicationset teams -n argocd");

    argo.commit_folders("teams", &[("new", &members)]);
    argo.ask_set_to_refresh(&set);
    scene.wait_until_refused("argocd-applicationset-controller", "Application argocd/old");
    stays(QUIET, || scene.assert_untouched(&disk));

    // Once the new Application holds the claim, deleting the old one loses nothing, and its next try goes through.
    argo.sync(&eventually("the new Application", || api.live(&application("new"))), false);
    argo.refresh_set(&set);
    scene.wait_until_gone(&[&old]);
    scene.assert_untouched(&disk);

    guard::allow(api, &set);
    scene.passes("kubectl delete applicationset teams -n argocd");
    scene.wait_until_erased(&disk);
    scene.wait_until_gone(&[&application("new")]);
}

#[test]
fn a_stateless_application_and_a_hand_over_are_never_refused() {
    let scene = Guarded::start();
    let api = &scene.cluster.api;
    let argo = Argo::start(&scene.cluster);
    let members = [namespace("web"), deployment("web", "web")];
    argo.sync(&argo.create(with_finalizers(application("web"), &[FINALIZER]), "web", &members), false);
    scene.passes("kubectl delete application web -n argocd --wait=false");
    scene.wait_until_gone(&[&application("web"), &members[0]]);

    let (old, disk) = shop(&scene, &argo);
    argo.deploy("new", "shop", &[disk.claim.clone(), config_map("shop", "settings")]);
    let answer = run(scene.cluster.product().args(["handover", "application/shop", "application/new", "-o=json"]));
    let answer: Value = serde_json::from_str(&answer).unwrap();
    for step in answer["steps"].items().iter() {
        scene.passes(step.as_str().unwrap());
    }
    until("the old Application to go", || api.live(&old).is_err());
    scene.assert_untouched(&disk);
    assert_eq!(guard::refusals(&scene.guard), [Value::Null; 0]);
}

#[test]
fn for_a_generated_application_the_refusal_has_the_data_marked() {
    let scene = Guarded::start();
    let mut argo = Argo::start(&scene.cluster);
    let (_, generated, disk) = generated(&scene, &mut argo);
    let said = scene.refused("kubectl delete application old -n argocd");
    assert!(said.contains("To allow it: kubectl annotate --overwrite persistentvolumeclaims/orders -n shop"), "{said}");
    scene.follow(&said, ALLOW_IT);
    guard::try_dry_run(&scene.cluster.api, &generated).unwrap();
    scene.passes("kubectl delete application old -n argocd --wait=false");
    scene.wait_until_gone(&[&disk.volume]);
}
