//! Lists and watches that fail, expire, fall silent or are forbidden.

use std::time::Duration;

use rstest::rstest;
use serde_json::{Value, json};

use super::Scene;
use crate::support::{
    argo::{self, Argo},
    at_rest,
    cluster::documents,
    controller::{Controller, QUIET},
    flux,
    objects::{With, binding, config_map, service},
    process::run,
    proxy::Fault,
    reports::{Reports, versions},
    stays, until,
};

#[test]
fn an_outage_of_the_api_server_changes_no_report() {
    let mut scene = Scene::set();
    let controller = Controller::start(&scene.cluster);
    scene.expect(&["cluster Clean=False"]);
    let before = at_rest(QUIET, || versions(&scene.cluster.api));

    scene.cluster.kill_api_server();
    until("the outage to be seen", || controller.metric(&["gaps"]) > 10.0);
    stays(QUIET, || (controller.metric(&["findings", "Orphaned"]), controller.get("/readyz")));
    scene.cluster.start_api_server();
    until("every kind to be read again", || controller.metric(&["gaps"]) == 0.0);
    assert_eq!(at_rest(QUIET, || versions(&scene.cluster.api)), before);

    drop(controller);
    scene.cluster.kill_api_server();
    let early = Controller::spawn(&scene.cluster, &mut Controller::command(&scene.cluster.kubeconfig()));
    until("the controller to wait", || early.process.log().contains("Waiting for it"));
    scene.cluster.start_api_server();
    let _controller = early.ready();
    scene.assert_recovered(&[], 14);
}

#[test]
fn what_was_deleted_while_a_watch_expired_is_noticed() {
    let mut scene = Scene::set();
    scene.add_member(config_map("default", "pruned"));
    let removed = scene.orphan(config_map("default", "removed"));
    let _controller = Controller::with(&scene.cluster, &scene.proxy.kubeconfig, &[]);
    scene.expect(&[&removed]);

    scene.proxy.fail("configmaps", Fault::Hold);
    scene.proxy.cut("configmaps");
    let api = scene.cluster.api.clone();
    for name in ["removed", "pruned", "settings"].iter() {
        api.delete(&config_map("default", name));
    }
    scene.members.pop();
    flux::record(&api, &scene.apps, &scene.members);
    // A new server's history begins at the present, so it answers the old resourceVersion with 410.
    scene.cluster.kill_api_server();
    scene.cluster.start_api_server();
    scene.proxy.heal();

    let missing = "Kustomization/apps Missing Absent ConfigMap/default/settings";
    scene.expect(&[missing]);
    assert!(scene.proxy.requests(|request| request.is_for("configmaps") && request.is_list()).len() > 1);
    flux::apply(&api, &scene.apps, &scene.members[0]);
    scene.assert_recovered(&[&removed, missing], 18);
}

#[test]
fn a_silent_watch_is_found_out_while_argo_cd_syncs_new_members() {
    let scene = Scene::set();
    let argo = Argo::start(&scene.cluster);
    let mut source = vec![config_map("shop", "first")];
    let shop = argo.deploy("shop", "shop", &source);
    let _controller = scene.watch(&[]);
    for silent in ["configmaps", "applications"] {
        let lists = || scene.proxy.requests(|request| request.is_for(silent) && request.is_list()).len();
        let before = lists();
        scene.proxy.mute(silent);
        source.push(config_map("shop", silent));
        argo.commit("shop", &source);
        argo.sync(&shop, false);
        until("the kind to be listed again", || lists() > before);
        scene.proxy.heal();
        // What the proxy dropped since is lost as it is on a dead connection, which ends in a new watch.
        scene.proxy.cut(silent);
        until("the new member", || {
            let summary =
                Reports::stored(&scene.cluster.api).unwrap().of("Application/shop")["status"]["summary"].clone();
            summary["members"] == source.len() && summary["claimed"] == source.len()
        });
        scene.expect(&["Application/shop Clean=True"]);
    }
    scene.assert_recovered(&[], 26);
}

#[rstest]
#[case::busy(Fault::Status(429), "Stale")]
#[case::broken(Fault::Status(500), "ReadError")]
fn a_failing_kind_is_a_gap_that_is_retried_ever_more_slowly(#[case] fault: Fault, #[case] reason: &str) {
    let mut scene = Scene::set();
    let _controller = scene.watch(&[]);
    scene.proxy.fail("services", fault);
    scene.proxy.cut("services");
    scene.add_member(service("default", "unseen"));
    let other = scene.orphan(config_map("default", "other"));
    let undetermined = format!("Kustomization/apps Undetermined {reason} Service/default/unseen");
    scene.expect(&[&other, &undetermined, &format!("cluster gap {reason} Service")]);

    let refused = || scene.proxy.requests(|request| request.is_for("services") && request.status.is_none());
    until("five attempts", || refused().len() >= 5);
    assert!(refused()[4].at - refused()[3].at >= Duration::from_secs(2), "{:#?}", refused());
    scene.proxy.heal();
    scene.cluster.api.delete(&config_map("default", "other"));
    scene.assert_recovered(&[&other], 26);
}

#[test]
fn a_list_that_never_answers_holds_up_no_other_kind() {
    let scene = Scene::set();
    scene.proxy.fail("services", Fault::Hold);
    let _controller = Controller::with(&scene.cluster, &scene.proxy.kubeconfig, &[]);
    scene.expect(&["cluster gap Syncing Service", "Kustomization/apps Undetermined Syncing Service/default/web"]);
    scene.expect(&["cluster gap ReadError Service"]);
    until("another attempt", || scene.proxy.requests(|request| request.is_for("services")).len() == 2);
    scene.proxy.heal();
    scene.assert_recovered(&[], 18);
}

#[test]
fn rights_that_are_revoked_open_a_gap_until_they_are_restored() {
    let mut scene = Scene::set();
    let api = scene.cluster.api.clone();
    let role = documents(&run(scene.cluster.product().arg("rbac"))).remove(0);
    api.create(&role);
    api.create(&binding("", role.name(), json!({"kind": "User", "name": "limited"})));
    let settings = scene.cluster.write("settings.yaml", "excludeKinds: [{kind: Secret}]");
    let _controller = scene.watch(&["--as=limited", "--config", settings.to_str().unwrap()]);

    for (plural, kind) in [("configmaps", "ConfigMap"), ("kustomizations", "Kustomization")] {
        let without = role["rules"].to_string().replace(&format!("\"{plural}\""), "\"nothing\"");
        api.patch(&role, json!({"rules": serde_json::from_str::<Value>(&without).unwrap()}));
        // An open watch outlives the right to it.
        until("a refusal", || {
            scene.proxy.cut(plural);
            !scene.proxy.requests(|request| request.is_for(plural) && request.status == Some(403)).is_empty()
        });
        scene.add_member(config_map("default", plural));
        scene.expect(&[&format!("cluster gap Forbidden {kind}"), "Kustomization/apps Complete=False"]);
        api.patch(&role, json!({"rules": role["rules"]}));
        scene.expect(&["cluster Complete=True"]);
    }
    scene.assert_recovered(&[], 32);
}

/// Gives one object a field of the wrong type wherever it appears, and cuts another's event short.
fn garble(line: &str) -> String {
    if line.starts_with(r#"{"type""#) && line.contains("cut-short") {
        return line[..line.len() / 2].into();
    }
    line.replace(r#""name":"wrong-type""#, r#""name":"wrong-type","generation":"one""#)
}

#[test]
fn a_malformed_status_or_event_affects_only_its_own_object() {
    let mut scene = Scene::set();
    let api = scene.cluster.api.clone();
    argo::install_crds(&api);
    api.namespaces(&["argocd"]);
    let _controller = scene.watch(&[]);

    let spec = json!({"destination": {"name": "in-cluster"}});
    api.create(&argo::application("odd").with(json!({"spec": spec, "status": {"resources": [{"kind": 7}]}})));
    api.create(&argo::application("odder").with(json!({"spec": "text", "status": [1]})));
    api.create(&argo::tracked(config_map("default", "of-odd"), "odd"));
    scene.proxy.fail("configmaps", Fault::Rewrite(garble));
    scene.add_member(config_map("default", "wrong-type"));
    scene.add_member(config_map("default", "cut-short"));
    let other = scene.orphan(config_map("default", "other"));
    scene.expect(&[&other, "Application/odd is Unreadable", "Application/odder is Unreadable"]);
    assert_eq!(Reports::stored(&api).unwrap().of("Application/odd")["status"]["malformedAt"], "status.resources[0]");

    for name in ["odd", "odder"].iter() {
        api.patch(&argo::application(name), json!({"spec": spec, "status": {"resources": []}}));
    }
    api.delete(&config_map("default", "of-odd"));
    api.delete(&config_map("default", "other"));
    scene.assert_recovered(&[&other], 26);
}
