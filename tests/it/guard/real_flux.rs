//! Deletions by Flux's real controllers. `make flux FLUX_DIR=…` runs them.

use serde_json::{Value, json};

use super::Guarded;
use crate::support::{
    controller::QUIET,
    eventually,
    flux_controllers::Flux,
    guard,
    objects::{With, config_map},
    stays,
    volumes::Disk,
};

/// Waits until a manager says that it was refused, and returns what it says.
fn complaint(scene: &Guarded, manager: &Value, reason: &str) -> String {
    eventually("Flux to report the refusal", || {
        let conditions = scene.cluster.api.live(manager)?["status"]["conditions"].to_string();
        if conditions.contains(reason) { Ok(conditions) } else { Err(conditions) }
    })
}

fn shop(scene: &Guarded) -> (Flux, Disk, [Value; 2]) {
    let disk = Disk::create(&scene.cluster.api, "shop", "orders", "Delete");
    let members = [disk.claim.clone(), config_map("shop", "settings")];
    (Flux::start(&scene.cluster), disk, members)
}

#[test]
#[ignore = "it needs Flux's controllers; run it with `make flux FLUX_DIR=…`"]
fn a_refused_prune_leaves_the_data_and_finishes_once_allowed() {
    let scene = Guarded::start();
    let (flux, disk, members) = shop(&scene);
    let apps = flux.deploy("apps", &members);
    scene.watch_over(&disk);

    flux.commit("apps", &[config_map("shop", "newer")]);
    let said = complaint(&scene, &apps, "PruneFailed");
    scene.wait_until_gone(&[&members[1]]);
    scene.assert_untouched(&disk);
    let inventory = scene.cluster.api.live(&apps).unwrap()["status"]["inventory"].to_string();
    assert!(inventory.contains("shop_orders") && inventory.contains("shop_newer"), "{inventory}");

    scene.follow(&said, "To allow it: ");
    scene.wait_until_erased(&disk);
}

#[rstest::rstest]
#[ignore = "it needs Flux's controllers; run it with `make flux FLUX_DIR=…`"]
fn a_manager_is_refused_whole_and_once_allowed_its_members_go(#[values("kustomization", "helmrelease")] kind: &str) {
    let scene = Guarded::start();
    let (flux, disk, members) = shop(&scene);
    let manager = if kind == "helmrelease" { flux.release("apps", &members) } else { flux.deploy("apps", &members) };
    scene.watch_over(&disk);
    guard::wait_until_guarded(&scene.cluster.api, &manager);
    let command = format!("kubectl delete {kind} apps -n flux-system --wait=false");
    let said = scene.refused(&command);
    stays(QUIET, || scene.assert_untouched(&disk));

    scene.follow(&said, "To allow it: ");
    scene.passes(&command);
    scene.wait_until_erased(&disk);
    scene.wait_until_gone(&[&manager, &members[1]]);
    assert_eq!(guard::refusals(&scene.guard).len(), 1);
}

#[test]
#[ignore = "it needs Flux's controllers; run it with `make flux FLUX_DIR=…`"]
fn the_uninstall_of_a_renamed_release_leaves_the_data_and_finishes_once_allowed() {
    let scene = Guarded::start();
    let (api, (flux, disk, members)) = (&scene.cluster.api, shop(&scene));
    let release = flux.release("apps", &members);
    scene.watch_over(&disk);

    api.patch(&release, json!({"spec": {"releaseName": "renamed"}}));
    scene.wait_until_refused("helm-controller", "PersistentVolumeClaim shop/orders");
    complaint(&scene, &release, "UninstallFailed");
    scene.wait_until_gone(&[&members[1]]);
    scene.assert_untouched(&disk);

    guard::allow(api, &disk.claim);
    scene.wait_until_gone(&[&disk.volume]);
    assert!(!disk.has_its_file());
}

#[test]
#[ignore = "it needs Flux's controllers; run it with `make flux FLUX_DIR=…`"]
fn an_upgrade_that_drops_the_claim_leaves_the_data_and_finishes_once_allowed() {
    let scene = Guarded::start();
    let (api, (flux, disk, members)) = (&scene.cluster.api, shop(&scene));
    let release = flux.release("apps", &members);
    scene.watch_over(&disk);

    flux.commit_chart("apps", &members[1..]);
    let said = complaint(&scene, &release, "UpgradeFailed");
    scene.assert_untouched(&disk);

    scene.follow(&said, "To allow it: ");
    stays(QUIET, || scene.assert_untouched(&disk));
    // As `flux reconcile helmrelease --force` does.
    let force = ["requestedAt", "forceAt"].map(|key| format!("reconcile.fluxcd.io/{key}"));
    api.patch(&release, json!({}).annotated(&force[0], "now").annotated(&force[1], "now"));
    scene.wait_until_erased(&disk);
}
