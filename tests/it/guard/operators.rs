//! Operators' objects, and the ServiceAccounts that delete their claims. No operator runs: the tests write what it would.

use serde_json::{Value, json};

use super::Guarded;
use crate::support::{
    argo::{Argo, application},
    eventually, guard,
    objects::{With, crd, deployment, object, secret, with_finalizers},
    volumes::Disk,
};

fn database() -> Value {
    object("example.com/v1", "Database", "shop", "orders")
}

/// An unknown operator's object that an Application holds, and its claim.
fn held_database(scene: &Guarded) -> (Argo, Disk) {
    let api = &scene.cluster.api;
    api.install(&crd("example.com/v1", "Database", "Namespaced"));
    let argo = Argo::start(&scene.cluster);
    argo.deploy("shop", "shop", &[database(), secret("shop", "password")]);
    let disk = Disk::create(api, "shop", "orders-1", "Delete");
    api.create(&disk.claim.clone().owned_by(&api.live(&database()).unwrap()));
    scene.watch_over(&disk);
    (argo, disk)
}

fn asked(scene: &Guarded) -> f64 {
    scene.guard.metric(&["guard_requests_total"])
}

#[test]
fn a_tracked_custom_resource_that_owns_a_claim_is_refused_and_no_secret_is_sent() {
    let scene = Guarded::start();
    let (argo, disk) = held_database(&scene);
    guard::wait_until_guarded(&scene.cluster.api, &database());
    scene.refused("kubectl delete database orders -n shop");
    argo.change(&application("shop"), &[secret("shop", "password")]);
    argo.fail_to_prune(&application("shop"));
    scene.assert_untouched(&disk);

    let before = asked(&scene);
    scene.passes("kubectl delete secret password -n shop");
    assert_eq!(asked(&scene), before);

    guard::install(&scene.cluster, json!({"customResources": false}));
    assert!(!scene.cluster.api.live(&guard::configuration()).unwrap().to_string().contains(r#""resources":["*"]"#));
    eventually("the rule to go", || guard::try_dry_run(&scene.cluster.api, &database()));
}

#[test]
fn only_a_token_of_a_workloads_pod_may_delete_the_claim_of_a_database_in_git() {
    let scene = Guarded::start();
    let cluster = &scene.cluster;
    let api = &cluster.api;
    let (_argo, disk) = held_database(&scene);
    let unbound = cluster.administrator("default", "deployer");
    let delete_from_pod_of = |owner: &Value| {
        let spec =
            json!({"serviceAccountName": "deployer", "containers": [{"name": "a", "image": "example.invalid/a"}]});
        let pod = api.create(&object("v1", "Pod", "default", owner.name()).with(json!({"spec": spec})).owned_by(owner));
        let token =
            cluster.token_of("default", "deployer", &["--bound-object-kind=Pod", "--bound-object-name", pod.name()]);
        format!("kubectl delete pvc orders-1 -n shop --token {token}")
    };
    let mut job = deployment("default", "pipeline").with(json!({"apiVersion": "batch/v1", "kind": "Job"}));
    job["spec"] =
        json!({"template": job["spec"]["template"]}).with(json!({"template": {"spec": {"restartPolicy": "Never"}}}));
    let operator = api.create(&deployment("default", "operator"));
    let replicas = deployment("default", "operator-1").with(json!({"kind": "ReplicaSet"})).owned_by(&operator);

    scene.refused(&format!("kubectl delete pvc orders-1 -n shop --kubeconfig {}", unbound.display()));
    scene.refused(&delete_from_pod_of(&api.create(&job)));
    scene.assert_untouched(&disk);
    scene.passes(&delete_from_pod_of(&api.create(&replicas)));
    scene.wait_until_erased(&disk);
}

#[rstest::rstest]
#[case("ResourceSet", "resourceset.fluxcd.controlplane.io")]
#[case("FluxInstance", "fluxcd.controlplane.io")]
fn the_flux_operators_managers_are_refused(#[case] kind: &str, #[case] prefix: &str) {
    let scene = Guarded::start();
    let api = &scene.cluster.api;
    api.install(&crd("fluxcd.controlplane.io/v1", kind, "Namespaced"));
    let disk = Disk::create(api, "shop", "orders", "Delete");
    let claim =
        disk.claim.clone().labelled(&format!("{prefix}/name"), "apps").labelled(&format!("{prefix}/namespace"), "shop");
    api.create_as("flux-operator", &claim);
    let inventory = json!({"entries": [{"id": "shop_orders__PersistentVolumeClaim", "v": "v1"}]});
    let manager =
        object("fluxcd.controlplane.io/v1", kind, "shop", "apps").with(json!({"status": {"inventory": inventory}}));
    let manager = api.create(&with_finalizers(manager, &["fluxcd.controlplane.io/finalizer"]));
    scene.watch_over(&disk);
    guard::wait_until_guarded(api, &manager);
    scene.refused(&format!("kubectl delete {kind} apps -n shop"));
    scene.assert_untouched(&disk);
}
