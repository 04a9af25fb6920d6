//! Things that come back from a backup.

use serde_json::json;

use super::{ORPHAN, Scene};
use crate::support::{
    argo::{self, application, tracked},
    controller::Controller,
    flux,
    objects::{With, config_map},
    proxy::Fault,
    reports::expect,
};

#[test]
fn after_a_restore_of_etcd_the_restored_world_is_reported() {
    let mut scene = Scene::set();
    let real = scene.orphan(config_map("default", "real"));
    scene.cluster.back_up();
    scene.members.push(config_map("default", "real"));
    flux::record(&scene.cluster.api, &scene.apps, &scene.members);
    // More writes than a restarting server makes, so that its resourceVersion stays behind ours.
    for count in 0..150 {
        drop(scene.cluster.api.patch(&scene.members[0], json!({"data": {"count": count.to_string()}})));
    }
    let lost = scene.orphan(config_map("default", "lost"));
    let _controller = Controller::start(&scene.cluster);
    scene.expect(&[&lost]);

    scene.cluster.restore();
    expect(&scene.cluster.api, &[ORPHAN, &real, "cluster Complete=True"]);
}

#[test]
fn an_application_that_is_back_without_status_is_not_gone_and_refused_reads_are_not_clean() {
    let scene = Scene::set();
    let api = &scene.cluster.api;
    argo::install_crds(api);
    api.namespaces(&["argocd"]);
    api.create(&config_map("argocd", "argocd-cm"));
    let _controller = scene.watch(&[]);
    scene.proxy.set(|request| if request.path.contains("%3Dmember") { Fault::Status(429) } else { Fault::None });
    api.create(&tracked(config_map("default", "member"), "shop"));
    scene.expect(&[
        "Application/shop Undetermined ReadError ConfigMap/default/member",
        "cluster gap ReadError ConfigMap",
    ]);
    scene.proxy.heal();
    scene.expect(&["Application/shop Orphaned ManagerGone ConfigMap/default/member", "cluster Complete=True"]);

    api.create(&application("shop").with(json!({"spec": {"destination": {"name": "in-cluster"}}})));
    scene.expect(&["Application/shop is Unreadable"]);
}
