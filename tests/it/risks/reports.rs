//! What the controller publishes of data, and when it keeps silent.

use serde_json::{Value, json};

use super::Risks;
use crate::support::{
    at_rest,
    cluster::Cluster,
    controller::{Controller, QUIET},
    flux,
    objects::With,
    proxy::{Fault, Proxy, Request},
    reports::{Reports, expect, versions},
    stays,
    volumes::{CONTROLLERS, Disk, mount},
};

/// The Kustomization `db` prunes so many claims, and `web` has none.
fn cluster(claims: usize) -> (Cluster, Vec<Disk>) {
    let mut cluster = Cluster::start();
    cluster.start_controller_manager(CONTROLLERS);
    let api = &cluster.api;
    flux::install_crds(api);
    let disks: Vec<_> =
        (0..claims).map(|number| Disk::create(api, "default", &format!("db-{number}"), "Delete")).collect();
    let claims: Vec<_> = disks.iter().map(|disk| disk.claim.clone()).collect();
    flux::deploy(api, flux::kustomization("db").with(json!({"spec": {"prune": true}})), &claims);
    flux::deploy(api, flux::kustomization("web"), &[]);
    for disk in disks.iter() {
        disk.wait_until_bound(api);
    }
    (cluster, disks)
}

fn data_of(reports: &Reports) -> &[Value] {
    reports.of("Kustomization/db")["status"]["data"].items()
}

#[test]
fn reports_are_silent_at_rest_under_pod_churn_and_through_a_restart() {
    let (cluster, disks) = cluster(27);
    let api = &cluster.api;
    let controller = Controller::start(&cluster);
    mount(api, &disks[0].claim);
    api.delete(&disks[0].claim);
    expect(
        api,
        &[
            "Kustomization/db DataExposed=True",
            "Kustomization/db DataDeleting=True",
            "Kustomization/web DataExposed=False",
        ],
    );
    let before = at_rest(QUIET, || versions(api));
    let stored = Reports::stored(api).unwrap();
    assert_eq!((data_of(&stored).len(), &data_of(&stored)[0]["state"]), (25, &json!("Deleting")));
    assert_eq!(controller.metric(&["data_at_risk", r#"state="Exposed""#]), 26.0);
    assert_eq!(data_of(&Reports::scanned(cluster.product().arg("scan")))[..25], *data_of(&stored));

    let pods: Vec<_> = disks[1..6].iter().map(|disk| mount(api, &disk.claim)).collect();
    stays(QUIET, || versions(api));
    for pod in pods.iter() {
        api.delete(pod);
    }
    drop(controller);
    let controller = Controller::start(&cluster);
    stays(2 * QUIET, || versions(api));
    assert_eq!((versions(api), controller.writes()), (before, 0));
}

#[test]
fn volumes_that_cannot_be_read_give_unknown_and_a_gap_and_withdraw_nothing() {
    let (cluster, _disks) = cluster(1);
    let api = &cluster.api;
    let proxy = Proxy::start(&cluster);
    proxy.fail("persistentvolumes", Fault::Status(403));
    let _controller = Controller::with(&cluster, &proxy.kubeconfig, &[]);
    let unknown = [
        "Kustomization/web DataExposed=Unknown",
        "Kustomization/web DataDeleting=Unknown",
        "cluster gap Forbidden PersistentVolume",
    ];
    expect(api, &[&unknown[..], &["Kustomization/db DataExposed=Unknown"]].concat());
    let risks = Risks::of(cluster.product().arg("risks").arg("--kubeconfig").arg(&proxy.kubeconfig), "");
    assert_eq!(risks.0["gaps"], json!([{"group": "", "kind": "PersistentVolume", "reason": "Forbidden"}]));

    proxy.heal();
    expect(api, &["Kustomization/db DataExposed=True", "Kustomization/web DataExposed=False"]);
    proxy.fail("persistentvolumes", Fault::Status(403));
    proxy.cut("persistentvolumes");
    expect(api, &[&unknown[..], &["Kustomization/db DataExposed=True"]].concat());
}

#[test]
fn data_whose_confirming_reads_fail_is_unknown_and_a_gap() {
    let (cluster, _disks) = cluster(1);
    let proxy = Proxy::start(&cluster);
    let is_confirming =
        |request: &Request| request.is_for("persistentvolumes") && request.path.contains("metadata.name");
    proxy.set(move |request| if is_confirming(request) { Fault::Status(500) } else { Fault::None });
    let _controller = Controller::with(&cluster, &proxy.kubeconfig, &[]);
    expect(&cluster.api, &["Kustomization/db DataExposed=Unknown", "cluster gap ReadError PersistentVolume"]);
    proxy.heal();
    expect(&cluster.api, &["Kustomization/db DataExposed=True", "cluster Complete=True"]);
}

#[test]
fn data_that_live_reads_contradict_is_never_published() {
    let (cluster, disks) = cluster(1);
    let api = &cluster.api;
    let proxy = Proxy::start(&cluster);
    let manager = api.patch(&flux::kustomization("db"), json!({"spec": {"prune": false}}));
    let _controller = Controller::with(&cluster, &proxy.kubeconfig, &[]);
    expect(api, &["Kustomization/db DataExposed=False"]);
    at_rest(QUIET, || versions(api));

    proxy.mute("persistentvolumes");
    api.patch(&disks[0].volume, json!({"spec": {"persistentVolumeReclaimPolicy": "Retain"}}));
    api.patch(&manager, json!({"spec": {"prune": true}}));
    stays(2 * QUIET, || data_of(&Reports::stored(api).unwrap()).len());
    assert_ne!(
        proxy.requests(|request| request.is_for("persistentvolumes") && request.path.contains("metadata.name")).len(),
        0
    );
}
