//! While no guard answers, what can't be undone waits, and nobody is locked in.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{
    Guarded,
    argo::{generated, shop},
    erasing_cluster,
};
use crate::support::{
    argo::Argo,
    chart::{self, NAMESPACE},
    controller::QUIET,
    eventually, guard,
    objects::{With, config_map, crd, deployment, namespace, object, stateful_set, volume_claim},
    stays, until,
    volumes::Disk,
};

fn retention(when_deleted: &str) -> Value {
    json!({"spec": {"replicas": 0, "persistentVolumeClaimRetentionPolicy": {"whenDeleted": when_deleted}}})
}

#[test]
fn each_point_of_no_return_waits_for_a_guard_that_hangs_or_is_away() {
    let scene = Guarded::with(json!({"extraResources": ["widgets.example.com"]}));
    let api = &scene.cluster.api;
    let disk = scene.disk("shop", "orders");
    for (version, kind) in [("postgresql.cnpg.io/v1", "Cluster"), ("example.com/v1", "Widget")] {
        api.install(&crd(version, kind, "Namespaced"));
        api.create(&object(version, kind, "shop", "db"));
    }
    api.create(&stateful_set("shop", "db").with(retention("Delete")));

    scene.guard.process.signal(Signal::STOP);
    scene.waits_for_the_guard("kubectl delete pvc orders -n shop");
    scene.guard.process.signal(Signal::KILL);
    api.patch(&disk.claim, json!({}).annotated(guard::ALLOW, "another"));
    let targets = ["pvc orders", "pv shop-orders", "namespace shop", "crd clusters.postgresql.cnpg.io"];
    for target in targets.into_iter().chain(["statefulset db", "cluster db", "widget db"]) {
        scene.waits_for_the_guard(&format!("kubectl delete {target} -n shop"));
    }
    scene.waits_for_the_guard("kubectl delete --raw /api/v1/namespaces/shop/persistentvolumeclaims");
    stays(QUIET, || scene.assert_untouched(&disk));
}

#[test]
fn each_way_past_works_with_no_guard_running() {
    let cluster = erasing_cluster();
    let exempt = json!({"exempt": ["system:serviceaccount:velero:*", "{on,off}-call-[a-c]?"]});
    chart::install(&cluster, &guard::values(exempt).with(json!({"config": {"scratchNamespaces": ["preview-*"]}})));
    let mut scene = Guarded { guard: guard::replica(&cluster, &guard::address(&cluster.api)), cluster };
    let names = ["by-uid", "by-name", "scratch", "by-user", "by-group"];
    let disks = names.map(|name| scene.disk("shop", name));
    scene.stop_guard();
    let api = &scene.cluster.api;
    api.namespaces(&["velero", "preview-1", "preview-2", "marked"]);
    let elsewhere = [("preview-1", "db"), ("preview-1", "precious"), ("preview-2", "db"), (NAMESPACE, "own")];
    let elsewhere = elsewhere.map(|(namespace, name)| Disk::create(api, namespace, name, "Delete"));
    for disk in &elsewhere {
        api.create(&disk.claim);
        disk.wait_until_bound(api);
    }

    guard::allow(api, &disks[0].claim);
    scene.passes(&format!("kubectl annotate pvc by-name -n shop {}=by-name > /dev/null", guard::ALLOW));
    api.patch(&disks[2].claim, json!({}).annotated("kube-ownership.dev/data", "False"));
    scene.passes("kubectl delete pvc by-uid by-name scratch -n shop");
    let velero = scene.cluster.administrator("velero", "velero");
    scene.passes(&format!("kubectl delete pvc by-user -n shop --kubeconfig {}", velero.display()));
    let as_group = "kubectl delete pvc by-group -n shop --as someone --as-group system:masters --as-group";
    scene.waits_for_the_guard(&format!("{as_group} on-call-d1"));
    scene.passes(&format!("{as_group} on-call-b1"));
    api.patch(&elsewhere[1].claim, json!({}).annotated("kube-ownership.dev/data", "true"));
    scene.waits_for_the_guard("kubectl delete pvc precious -n preview-1");
    scene.passes("kubectl delete pv preview-1-db --wait=false && kubectl delete pvc db -n preview-1");
    api.patch(&namespace("marked"), json!({}).annotated(guard::ALLOW, "marked"));
    scene.passes(&format!(
        "kubectl delete namespace preview-2 marked --wait=false && kubectl delete pvc own -n {NAMESPACE}"
    ));
    for disk in disks.iter().chain(&elsewhere[2..]) {
        scene.wait_until_erased(disk);
    }
    scene.wait_until_gone(&[&namespace("preview-2"), &namespace("marked")]);
}

#[test]
fn what_can_involve_no_data_goes_through_with_no_guard_running() {
    let mut scene = Guarded::start();
    let [retained, released] = &scene.disks("disk", 2, "Retain")[..] else { panic!() };
    scene.passes("kubectl delete pvc disk1 -n shop");
    scene.stop_guard();
    let api = &scene.cluster.api;
    api.install(&crd("example.com/v1", "Widget", "Namespaced"));
    let harmless = [
        volume_claim("shop", "unbound"),
        stateful_set("shop", "keeps").with(retention("Retain")),
        deployment("shop", "web"),
        config_map("shop", "settings"),
        object("example.com/v1", "Widget", "shop", "tracked").labelled("app.kubernetes.io/instance", "shop"),
    ];
    for object in &harmless {
        api.delete(&api.create(object));
    }
    until("a released volume", || api.live(&released.volume).unwrap()["status"]["phase"] == "Released");
    api.delete(&released.volume);
    // Only its volume could tell that this one is harmless.
    scene.waits_for_the_guard("kubectl delete pvc disk0 -n shop");
    api.delete(&retained.volume);
    scene.wait_until_gone(&harmless.each_ref());
}

#[test]
fn argo_cd_gets_nothing_through_by_retrying_while_the_guard_restarts() {
    let mut scene = Guarded::start();
    let argo = Argo::start(&scene.cluster);
    let (shop, disk) = shop(&scene, &argo);
    argo.change(&shop, &[config_map("shop", "settings")]);
    let retry = json!({"limit": 1000, "backoff": {"duration": "1s", "factor": 1}});
    argo.start_operation(&shop, json!({"sync": {"prune": true}, "retry": retry}));
    scene.wait_until_refused(super::argo::CONTROLLER, "PersistentVolumeClaim shop/orders");

    scene.stop_guard();
    until("a try while it is away", || {
        scene.cluster.api.live(&shop).unwrap().to_string().contains("failed calling webhook")
    });
    scene.start_guard();
    scene.wait_until_refused(super::argo::CONTROLLER, "PersistentVolumeClaim shop/orders");
    scene.assert_untouched(&disk);
}

#[test]
fn a_set_that_retries_while_the_guard_restarts_takes_its_application_but_not_the_data() {
    let mut scene = Guarded::start();
    let mut argo = Argo::start(&scene.cluster);
    let (set, old, disk) = generated(&scene, &mut argo);
    argo.commit_folders("teams", &[("other", &[config_map("shop", "settings")])]);
    argo.ask_set_to_refresh(&set);
    scene.wait_until_refused("argocd-applicationset-controller", "Application argocd/old");

    scene.stop_guard();
    argo.ask_set_to_refresh(&set);
    eventually("Argo CD to try the claim", || {
        let live = scene.cluster.api.live(&old)?.to_string();
        live.contains("failed calling webhook").then_some(()).ok_or(live)
    });
    scene.start_guard();
    let said = scene.refused("kubectl delete pvc orders -n shop");
    assert!(said.contains("Application argocd/old is being deleted"), "{said}");
    stays(QUIET, || scene.assert_untouched(&disk));
}

#[test]
fn nothing_gets_through_just_after_the_api_server_restarts() {
    let mut scene = Guarded::start();
    let disk = scene.disk("shop", "orders");
    scene.cluster.restart_api_server(&[]);
    eventually("a ruling", || {
        let said = scene.delete_at_once([&disk]).pop().expect("it got through");
        said.contains("that would destroy").then_some(()).ok_or(said)
    });
    scene.assert_untouched(&disk);
}
