//! Two ways to lose a volume that look harmless, on the real Argo CD and Kubernetes.

use super::Answer;
use crate::support::{
    argo::{Argo, application},
    cluster::Cluster,
    controller::QUIET,
    eventually,
    objects::config_map,
    process::run,
    stays, until,
    volumes::{CONTROLLERS, Disk, mount},
};

#[test]
fn a_folder_that_leaves_a_sets_generator_takes_its_volume() {
    let mut cluster = Cluster::bare();
    cluster.start_controller_manager(CONTROLLERS);
    let mut argo = Argo::start(&cluster);
    let api = &cluster.api;
    argo.start_application_sets(&cluster);
    api.namespaces(&["shop"]);
    let disk = Disk::create(api, "shop", "db", "Delete");
    let web = ("web", &[config_map("shop", "web")][..]);
    argo.commit_folders("teams", &[("db", std::slice::from_ref(&disk.claim)), web]);
    let set = api.create(&argo.set_of_folders("teams", "shop"));
    for name in ["db", "web"] {
        argo.sync(&eventually("a generated Application", || api.live(&application(name))), false);
    }
    disk.wait_until_bound(api);

    let expected = [
        "Application/argocd/db Deleted NotGenerated",
        "PersistentVolumeClaim/shop/db Deleted Member Data DataLoss",
        "PersistentVolume//shop-db Deleted Reclaimed Data DataLoss",
    ];
    let answer = Answer::of(cluster.product().args(["impact", "--from-source", "application/db"]));
    assert_eq!(answer.lines(), expected.map(String::from).into());
    argo.commit_folders("teams", &[web]);
    argo.refresh_set(&set);
    until("the data to go", || !disk.has_its_file() && api.live(&application("db")).is_err());
    assert!(api.live(&config_map("shop", "web")).is_ok());
}

#[test]
fn a_mounted_claim_keeps_its_data_until_its_pod_is_replaced() {
    let mut cluster = Cluster::bare();
    cluster.start_controller_manager(CONTROLLERS);
    let api = &cluster.api;
    let disk = Disk::create(api, "default", "db", "Delete");
    let pod = mount(api, &api.create(&disk.claim));
    disk.wait_until_bound(api);

    let expected = [
        "PersistentVolumeClaim/default/db Blocked StillUsed Data InUse DataLoss",
        "PersistentVolume//default-db Blocked WaitsForOther Data DataLoss",
    ];
    assert_eq!(Answer::of(cluster.product().args(["impact", "pvc/db"])).lines(), expected.map(String::from).into());
    assert!(
        run(cluster.product().args(["impact", "pvc/db"])).replace('\n', " ").contains("when the Pod is next replaced")
    );
    api.delete(&disk.claim);
    stays(QUIET, || disk.has_its_file());
    assert!(disk.has_its_file());
    api.delete(&pod);
    until("the data to go", || !disk.has_its_file() && api.live(&disk.volume).is_err());
}
