//! Kinds that come, go, or only seem to.

use serde_json::json;

use super::Scene;
use crate::support::{
    argo::{self, tracked},
    cluster::Cluster,
    controller::Controller,
    flux,
    history::History,
    objects::{With, config_map, crd, object},
    proxy::{Fault, without_widgets_or_flux},
    reports::expect,
    until,
};

#[test]
fn a_stale_aggregated_api_makes_nothing_missing() {
    let scene = Scene::set();
    let api = &scene.cluster.api;
    let _controller = scene.watch(&[]);
    let spec = json!({
        "group": "example.com", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 1,
        "insecureSkipTLSVerify": true, "service": {"namespace": "default", "name": "absent"},
    });
    let stale = api
        .create(&object("apiregistration.k8s.io/v1", "APIService", "", "v1.example.com").with(json!({"spec": spec})));
    scene.expect(&["cluster gap DiscoveryFailed *"]);
    flux::record(
        api,
        &scene.apps,
        &[&scene.members[..], &[object("example.com/v1", "Widget", "default", "w")]].concat(),
    );
    scene.expect(&["Kustomization/apps Undetermined DiscoveryFailed Widget/default/w"]);

    api.delete(&stale);
    let missing = "Kustomization/apps Missing KindNotServed Widget/default/w";
    scene.expect(&[missing]);
    flux::record(api, &scene.apps, &scene.members);
    scene.assert_recovered(&[missing], 26);
}

#[test]
fn a_group_that_discovery_omits_is_a_gap_and_a_crd_may_return_with_the_other_scope() {
    let mut scene = Scene::set();
    let api = scene.cluster.api.clone();
    let widgets = crd("example.com/v1", "Widget", "Namespaced");
    api.install(&widgets);
    scene.add_member(object("example.com/v1", "Widget", "default", "w"));
    let _controller = scene.watch(&[]);

    scene.proxy.fail("apis", Fault::Rewrite(without_widgets_or_flux));
    api.install(&crd("example.org/v1", "Nudge", "Cluster"));
    scene.expect(&["cluster gap DiscoveryFailed Widget", "cluster gap DiscoveryFailed Kustomization"]);
    scene.proxy.heal();
    scene.expect(&["cluster Complete=True"]);

    api.delete(&widgets);
    let missing =
        ["Kustomization/apps Missing KindNotServed Widget/default/w", "Kustomization/apps Missing Absent Widget//w"];
    scene.expect(&missing[..1]);
    api.install(&crd("example.com/v1", "Widget", "Cluster"));
    scene.expect(&missing[1..]);
    flux::apply(&api, &scene.apps, &object("example.com/v1", "Widget", "", "w"));
    scene.assert_recovered(&missing, 32);
}

#[test]
fn argo_cd_and_flux_are_followed_when_they_are_installed_after_the_start() {
    let cluster = Cluster::start();
    let api = &cluster.api;
    api.create(&tracked(config_map("default", "left"), "old"));
    let history = History::record(api);
    let controller = Controller::start(&cluster);
    expect(api, &["Application/old is External", "cluster Clean=True"]);

    flux::install_crds(api);
    flux::deploy(api, flux::kustomization("apps"), &[config_map("default", "settings")]);
    expect(api, &["Kustomization/apps Clean=True", "Application/old is External"]);
    argo::install_crds(api);
    let orphan = "Application/old Orphaned ManagerGone ConfigMap/default/left";
    expect(api, &[orphan]);
    until("no gap", || controller.metric(&["gaps"]) == 0.0);
    history.assert(&[orphan], 14);
}
