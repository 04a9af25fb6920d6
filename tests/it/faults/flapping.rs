//! Managers that never come to rest.

use super::{ORPHAN, Scene};
use crate::support::{
    controller::{Controller, QUIET},
    flux,
    reports::Reports,
    stays, until,
};

#[test]
fn an_orphan_of_a_kustomization_that_keeps_reconciling_is_published_once() {
    let scene = Scene::set();
    let api = &scene.cluster.api;
    let mut phases = [("Unknown", "Progressing"); 2].into_iter().chain([("True", "Succeeded"); 4]).cycle();
    let mut reconcile = || phases.next().map(|(status, reason)| flux::set_ready(api, &scene.apps, status, reason));
    let _controller = Controller::start(&scene.cluster);
    until("the orphan", || {
        reconcile();
        Reports::stored(api).unwrap().check(&[ORPHAN]).is_ok()
    });
    stays(2 * QUIET, || {
        reconcile();
        scene.history.writes_of("Kustomization/apps")
    });
    scene.history.assert(&[ORPHAN], 8);
}

#[test]
fn managers_that_keep_relabelling_an_object_cause_no_writes() {
    let scene = Scene::set();
    let api = &scene.cluster.api;
    let shared = &scene.members[0];
    let rival = flux::deploy(api, flux::kustomization("rival"), &[]);
    flux::record(api, &rival, std::slice::from_ref(shared));
    let mut turns = [&rival, &scene.apps].into_iter().cycle();
    let mut relabel = || api.patch(shared, flux::stamped(shared.clone(), turns.next().unwrap()));
    let _controller = Controller::start(&scene.cluster);
    let problems = [
        ORPHAN,
        "Kustomization/apps Contested SharedMember ConfigMap/default/settings",
        "Kustomization/rival Contested SharedMember ConfigMap/default/settings",
    ];
    until("the problems", || {
        relabel();
        Reports::stored(api).unwrap().check(&problems).is_ok()
    });
    stays(2 * QUIET, || {
        relabel();
        ["Kustomization/apps", "Kustomization/rival"].map(|subject| scene.history.writes_of(subject))
    });
    scene.history.assert(&problems, 12);
}
