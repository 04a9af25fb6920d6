//! A guard on a hub and one on its spoke, with the real Argo CD deploying from the one to the other.

use rstest::rstest;
use serde_json::{Value, json};

use super::{
    Guarded,
    cascades::{LET_GO, command_after},
    erasing_cluster,
};
use crate::support::{
    argo::{Argo, FINALIZER, application},
    chart,
    controller::QUIET,
    eventually, guard,
    objects::{With, config_map, with_finalizers},
    stays,
    volumes::Disk,
};

#[rstest]
fn whatever_is_deleted_on_the_hub_the_spokes_data_stays(#[values(true, false)] reads_the_hub: bool) {
    let hub = Guarded::start();
    let mut argo = Argo::start(&hub.cluster);
    argo.start_application_sets(&hub.cluster);
    let cluster = erasing_cluster();
    let route = json!({"hub": {"kubeconfig": hub.cluster.kubeconfig(), "argocdDestinations": ["edge"]}});
    chart::install(
        &cluster,
        &guard::values(json!({})).with(json!({"config": if reads_the_hub { route } else { json!({}) }})),
    );
    let spoke = Guarded { guard: guard::replica(&cluster, &guard::address(&cluster.api)), cluster };
    // Under a ServiceAccount whose name doesn't give it away.
    spoke.cluster.administrator("default", "deployer");
    argo.register_with("edge", &spoke.cluster, &spoke.cluster.token_of("default", "deployer", &[]));

    let names = ["alone", "unlisted", "of-the-set"];
    let disks = names.map(|name| Disk::create(&spoke.cluster.api, "shop", name, "Delete"));
    let claims = disks.each_ref().map(|disk| std::slice::from_ref(&disk.claim));
    let edge = json!({"name": "edge", "namespace": "shop"});
    let alone = argo.deploy_as(with_finalizers(application(names[0]), &[FINALIZER]), edge.clone(), claims[0]);
    argo.commit_folders("teams", &[(names[1], claims[1]), (names[2], claims[2])]);
    let mut set = argo.set_of_folders("teams", "shop");
    set["spec"]["template"]["spec"]["destination"] = edge;
    hub.cluster.api.create(&set);
    for name in &names[1..] {
        argo.sync(&eventually("a generated Application", || hub.cluster.api.live(&application(name))), false);
    }
    for disk in disks.iter() {
        spoke.watch_over(disk);
    }
    let wait_until_refused =
        |name: &str| spoke.wait_until_refused("deployer", &format!("PersistentVolumeClaim shop/{name}"));

    hub.cluster.api.delete(&alone);
    wait_until_refused(names[0]);
    argo.commit_folders("teams", &[(names[2], claims[2]), ("other", &[config_map("shop", "settings")])]);
    argo.ask_set_to_refresh(&set);
    wait_until_refused(names[1]);
    hub.cluster.api.delete(&set);
    wait_until_refused(names[2]);
    stays(QUIET, || {
        for disk in disks.iter() {
            spoke.assert_untouched(disk);
        }
    });

    let said = spoke.refused("kubectl delete pvc alone -n shop");
    if reads_the_hub {
        hub.passes(&format!("{} > /dev/null", command_after(&said, &format!("{LET_GO}, in cluster hub"))));
    } else {
        spoke.follow(&said, super::ALLOW_IT);
    }
    spoke.wait_until_erased(&disks[0]);
    hub.wait_until_gone(&[&alone]);
    assert_eq!(guard::refusals(&hub.guard), [Value::Null; 0]);
}
