//! Deletions by Flux's real controllers. `make flux FLUX_DIR=…` runs them.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{
    Guarded,
    cascades::{KEEP_IT, LET_GO, TwoReplicas, command_after},
    erasing_cluster,
};
use crate::support::{
    chart,
    controller::QUIET,
    eventually,
    flux_controllers::{Flux, chart_release, kustomization, wait_until_ready},
    guard,
    objects::{With, config_map, namespace},
    stays, until,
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
    let api = &scene.cluster.api;
    let (flux, disk, members) = shop(&scene);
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
    let api = &scene.cluster.api;
    let (flux, disk, members) = shop(&scene);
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

#[test]
#[ignore = "it needs Flux's controllers; run it with `make flux FLUX_DIR=…`"]
fn a_marked_parent_of_kustomizations_and_releases_goes_with_all_its_data_whichever_replica_is_asked() {
    let replicas = TwoReplicas::start(json!({}));
    let scene = &replicas.scene;
    let api = &scene.cluster.api;
    let flux = Flux::start(&scene.cluster);
    let disks = ["applied", "released"].map(|name| Disk::create(api, "shop", name, "Delete"));
    flux.commit_chart("release", std::slice::from_ref(&disks[1].claim));
    let release = chart_release("release");
    flux.commit("inner", &[release.clone(), disks[0].claim.clone()]);
    let inner = kustomization("inner", "inner", "./deploy");
    flux.commit("middle", std::slice::from_ref(&inner));
    let middle = kustomization("middle", "middle", "./deploy");
    let parent = flux.deploy("parent", std::slice::from_ref(&middle));
    wait_until_ready(api, &release);
    for disk in disks.iter() {
        scene.watch_over(disk);
    }
    until("both to count", || guard::wait_until_guarded(api, &parent).contains("2 objects"));

    // Each of Flux's managers goes as soon as it has asked for its members' deletion, and the mark with the first.
    api.patch(&parent, json!({}).annotated(guard::ALLOW, "parent"));
    flux.signal(Signal::STOP);
    scene.passes("kubectl delete kustomization parent -n flux-system --wait=false");
    replicas.ask_only_the_second();
    flux.signal(Signal::CONT);
    for disk in disks.iter() {
        scene.wait_until_erased(disk);
    }
    scene.wait_until_gone(&[&parent, &middle, &inner, &release]);
    replicas.assert_nothing_was_refused();
    assert_eq!(guard::records(api).len(), 1);
}

#[rstest::rstest]
#[ignore = "it needs Flux's controllers; run it with `make flux FLUX_DIR=…`"]
fn a_manager_that_was_deleted_unseen_hangs_until_its_data_is_let_go_or_kept(
    #[values("kustomization", "helmrelease")] kind: &str,
    #[values(LET_GO, KEEP_IT)] way: &str,
) {
    let mut scene = Guarded::start();
    let (flux, disk, members) = shop(&scene);
    let manager = if kind == "helmrelease" { flux.release("apps", &members) } else { flux.deploy("apps", &members) };
    scene.watch_over(&disk);
    scene.stop_guard();
    scene.passes(&format!("kubectl delete {kind} apps -n flux-system --wait=false"));
    scene.wait_until_gone(&[&members[1]]);
    scene.start_guard();
    scene.wait_until_refused("-controller", "PersistentVolumeClaim shop/orders");

    let said = scene.refused("kubectl delete pvc orders -n shop");
    scene.passes(&format!("{} > /dev/null", command_after(&said, way)));
    scene.wait_until_gone(&[&manager]);
    if way == LET_GO { scene.wait_until_erased(&disk) } else { stays(QUIET, || scene.assert_untouched(&disk)) }
}

#[test]
#[ignore = "it needs Flux's controllers; run it with `make flux FLUX_DIR=…`"]
fn flux_uninstalls_the_chart_with_no_guard_running() {
    let cluster = erasing_cluster();
    let flux = Flux::start(&cluster);
    cluster.api.namespaces(&[chart::NAMESPACE]);
    let mut objects = chart::render_in(chart::NAMESPACE, &guard::values(json!({})));
    objects.push(namespace(chart::NAMESPACE));
    let apps = flux.deploy("apps", &objects);
    until("the API server to ask", || guard::try_dry_run(&cluster.api, &namespace("shop")).is_err());
    cluster.api.delete(&apps);
    until("all of it to go", || objects.iter().chain([&apps]).all(|object| cluster.api.live(object).is_err()));
}
