//! Deletions by hand, and by operators.

use serde_json::{Value, json};

use super::{ALLOW_IT, Guarded};
use crate::support::{
    controller::QUIET,
    eventually, guard,
    objects::{With, config_map, crd, deployment, namespace, object, service_account, stateful_set},
    process::run,
    stays, until,
    volumes::Disk,
};

fn events(scene: &Guarded) -> Vec<Value> {
    let list = scene.cluster.api.try_get("/api/v1/events?fieldSelector=reason=DeletionRefused").unwrap();
    list["items"].items().to_vec()
}

#[test]
fn a_claim_and_its_volume_are_refused_until_the_command_in_the_refusal_allows_it() {
    let scene = Guarded::start();
    let disk = scene.disk("shop", "orders");
    assert_eq!(events(&scene).len(), 0, "a dry run left an Event");
    let before = guard::decisions(&scene.guard, "refused");

    let said = scene.refused("kubectl delete pvc orders -n shop");
    let uid = scene.cluster.api.live(&disk.claim).unwrap()["metadata"]["uid"].as_str().unwrap().to_owned();
    insta::assert_snapshot!("refusal", said.replace(&uid, "UID"));
    assert!(scene.follow(&said, "To see what would go: ").contains("shop-orders"));
    scene.refused("kubectl delete pvc orders -n shop --force --grace-period=0");
    scene.refused("kubectl delete --raw /api/v1/namespaces/shop/persistentvolumeclaims");
    scene.refused("kubectl delete pv shop-orders");
    scene.cluster.api.patch(&disk.claim, json!({}).annotated(guard::ALLOW, "true"));
    scene.refused("kubectl delete pvc orders -n shop");
    scene.assert_untouched(&disk);

    assert_eq!(guard::decisions(&scene.guard, "refused") - before, 5);
    assert_eq!(guard::refusals(&scene.guard).len(), 5);
    until("an Event on each target", || events(&scene).len() == 2);
    assert!(scene.cluster.kubectl(&["describe", "pvc", "orders", "-n", "shop"]).contains("Asked by admin"));

    scene.follow(&said, ALLOW_IT);
    scene.passes("kubectl delete pvc orders -n shop");
    scene.wait_until_erased(&disk);
    assert_eq!((events(&scene).len(), scene.guard.metric(&["errors_total"])), (2, 0.0));
}

#[test]
fn data_that_goes_by_a_mark_or_an_exemption_is_on_record_before_the_answer() {
    let scene = Guarded::with(json!({"exempt": ["on-call"]}));
    let api = &scene.cluster.api;
    let [marked, exempted] = ["marked", "exempted"].map(|name| scene.disk("shop", name));
    let inside = scene.disk("other", "inside");
    let [retained] = &scene.disks("retained", 1, "Retain")[..] else { panic!() };
    for disk in [&marked, &inside, retained] {
        api.patch(&disk.claim, json!({}).annotated(guard::ALLOW, disk.claim.name()));
    }
    scene.passes("kubectl delete pvc marked -n shop --dry-run=server && kubectl delete pvc retained0 -n shop");
    assert_eq!(guard::records(api), [Value::Null; 0]);

    let uid = api.live(&marked.claim).unwrap()["metadata"]["uid"].clone();
    scene.passes("kubectl delete pvc marked -n shop --wait=false");
    assert_eq!(
        guard::records(api)[0]["metadata"]["annotations"]["kube-ownership.dev/uids"].as_str().unwrap()[..36],
        uid
    );
    scene.passes("kubectl delete pvc exempted -n shop --as someone --as-group system:masters --as-group on-call");
    scene.passes("kubectl delete namespace other --wait=false");
    for disk in [&marked, &exempted, &inside] {
        scene.wait_until_erased(disk);
    }
    scene.wait_until_gone(&[&namespace("other")]);
    let mut notes: Vec<_> =
        guard::records(api).iter().map(|event| event["message"].as_str().unwrap().to_owned()).collect();
    notes.sort();
    insta::assert_snapshot!("records", notes.join("\n\n"));
    assert_eq!(guard::logged(&scene.guard, "deletion allowed").len(), 3);
}

#[test]
fn a_namespace_is_refused_without_naming_its_contents_and_once_allowed_nothing_in_it_is() {
    let scene = Guarded::start();
    let disks = ["orders", "invoices"].map(|name| scene.disk("shop", name));
    let said = eventually("both to count", || {
        Some(scene.refused("kubectl delete namespace shop"))
            .filter(|said| said.contains("2 objects"))
            .ok_or_else(String::new)
    });
    assert!(!said.contains("orders") && !said.contains("invoices"), "{said}");
    for disk in disks.iter() {
        scene.assert_untouched(disk);
    }

    scene.follow(&said, ALLOW_IT);
    let refused = guard::decisions(&scene.guard, "refused");
    scene.passes("kubectl delete namespace shop --wait=false && kubectl delete pvc orders -n shop --ignore-not-found");
    for disk in disks.iter() {
        scene.wait_until_erased(disk);
    }
    scene.wait_until_gone(&[&namespace("shop")]);
    assert_eq!(guard::decisions(&scene.guard, "refused"), refused);
}

#[test]
fn a_crd_is_refused_while_it_has_instances_that_nobody_holds() {
    let scene = Guarded::start();
    let api = &scene.cluster.api;
    let definition = crd("example.com/v1", "Widget", "Namespaced");
    api.install(&definition);
    let widget = api.create(&object("example.com/v1", "Widget", "shop", "mine"));
    assert!(guard::wait_until_guarded(api, &definition).contains("Collateral"));
    scene.refused("kubectl delete crd widgets.example.com");

    api.delete(&widget);
    // At once: the live read finds the instance gone, even if the watch hasn't yet.
    scene.passes("kubectl delete crd widgets.example.com");
}

#[test]
fn what_loses_nothing_is_never_refused() {
    let scene = Guarded::start();
    let api = &scene.cluster.api;
    api.namespaces(&["stateless"]);
    api.create(&namespace("preview").annotated("kube-ownership.dev/data", "false"));
    for workload in
        [deployment("stateless", "web"), stateful_set("stateless", "idle").with(json!({"spec": {"replicas": 0}}))]
            .iter()
    {
        drop(api.create(workload));
    }
    let retained = Disk::create(api, "shop", "kept", "Retain");
    let scratch = Disk::create(api, "preview", "db", "Delete");
    for disk in [&retained, &scratch] {
        api.create(&disk.claim);
        disk.wait_until_bound(api);
    }
    // Each kind's watch is in order, so with this one the guard has seen the others.
    let saved = scene.disk("other", "saved");

    scene.passes(
        "kubectl delete statefulset idle -n stateless && kubectl delete namespace stateless preview --wait=false",
    );
    scene.passes("kubectl delete pvc kept -n shop && kubectl delete pv shop-kept");
    api.patch(&saved.volume, json!({"spec": {"persistentVolumeReclaimPolicy": "Retain"}}));
    // At once: the live read finds the new policy, even if the watch hasn't yet.
    api.delete(&saved.claim);
    scene.wait_until_erased(&scratch);
    assert!(retained.has_its_file() && saved.has_its_file() && guard::refusals(&scene.guard).is_empty());
}

#[test]
fn a_stateful_set_may_scale_down_or_leave_its_claims_but_not_take_them_along() {
    let scene = Guarded::start();
    let api = &scene.cluster.api;
    api.create(&service_account("shop", "default"));
    let disks = ["data-db-0", "data-db-1"].map(|name| scene.disk("shop", name));
    let policy = json!({"whenDeleted": "Delete", "whenScaled": "Delete"});
    let spec =
        json!({"replicas": 2, "podManagementPolicy": "Parallel", "persistentVolumeClaimRetentionPolicy": policy});
    let set = api.create(&stateful_set("shop", "db").with(json!({"spec": spec})));
    until("both claims to be the set's", || {
        guard::try_dry_run(api, &set).is_err_and(|refusal| refusal.contains("2 objects"))
    });

    scene.passes("kubectl scale statefulset db -n shop --replicas=1");
    scene.wait_until_erased(&disks[1]);
    assert!(
        scene.refused("kubectl delete statefulset db -n shop --cascade=foreground").contains("--cascade=foreground")
    );
    scene.passes("kubectl delete statefulset db -n shop --cascade=orphan");
    stays(QUIET, || scene.assert_untouched(&disks[0]));
    assert_eq!(guard::refusals(&scene.guard).len(), 1);
}

#[test]
fn operators_and_the_exempt_may_delete_but_not_an_account_that_acts_for_people() {
    let scene = Guarded::with(json!({"exempt": ["on-*"]}));
    let disks = ["first", "second"].map(|name| scene.disk("shop", name));
    let [hub, operator] = ["argocd-manager", "operator"].map(|name| scene.cluster.administrator("kube-system", name));
    scene.refused(&format!("kubectl delete pvc first -n shop --kubeconfig {}", hub.display()));
    scene.passes(&format!("kubectl delete pvc first -n shop --kubeconfig {}", operator.display()));
    scene.refused("kubectl delete pvc second -n shop --as someone --as-group system:masters");
    scene.passes("kubectl delete pvc second -n shop --as someone --as-group system:masters --as-group on-call");
    for disk in disks.iter() {
        scene.wait_until_erased(disk);
    }
}

#[test]
fn a_database_and_an_extra_resource_are_guarded_too() {
    let scene = Guarded::with(json!({"extraResources": ["configmaps"]}));
    let api = &scene.cluster.api;
    api.install(&crd("postgresql.cnpg.io/v1", "Cluster", "Namespaced"));
    let database = api.create(&object("postgresql.cnpg.io/v1", "Cluster", "shop", "pg"));
    assert!(guard::wait_until_guarded(api, &database).contains("clusters.postgresql.cnpg.io/pg -n shop"));

    let owner = api.create(&config_map("shop", "owner"));
    let disk = scene.disk("shop", "owned");
    api.patch(&disk.claim, json!({}).owned_by(&owner));
    guard::wait_until_guarded(api, &owner);
    let advice = run(scene.cluster.product().args(["risks", "-o=json"]));
    assert!(advice.contains("add `configmaps` to `guard.extraResources`"), "{advice}");
}

#[test]
fn audit_warns_and_records_and_lets_the_data_go() {
    let scene = Guarded::with(json!({"mode": "audit"}));
    let api = &scene.cluster.api;
    let disk = Disk::create(&scene.cluster.api, "shop", "orders", "Delete");
    api.create(&disk.claim);
    until("the guard to know the volume", || {
        guard::try_dry_run(api, &disk.claim).unwrap();
        guard::decisions(&scene.guard, "would_refuse") > 0
    });
    let output = scene.command("kubectl delete pvc orders -n shop").output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && said.starts_with("Warning: kube-ownership is only auditing"), "{said}");
    scene.wait_until_erased(&disk);
    until("the Event", || events(&scene).len() == 1);
    assert_eq!(guard::decisions(&scene.guard, "refused"), 0);
}
