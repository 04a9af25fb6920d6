//! A guard whose reads are slow or fail, or whose watches lag. A proxy gives them these faults.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use serde_json::{Value, json};

use super::{ALLOW_IT, Guarded};
use crate::support::{
    guard,
    objects::{With, crd, object, stateful_set},
    proxy::{Fault, Request},
    until,
    volumes::Disk,
};

fn is_a_read(request: &Request) -> bool {
    request.method == "GET" && !request.is_watch()
}

#[test]
fn slow_reads_let_nothing_through_and_hold_up_nothing_harmless() {
    let (scene, proxy) = Guarded::behind_a_proxy();
    let erasing = scene.disks("erasing", 50, "Delete");
    let harmless = scene.disks("harmless", 5, "Retain");
    proxy.set(|request| if is_a_read(request) { Fault::Delay(Duration::from_millis(300)) } else { Fault::None });
    let refusals = scene.delete_at_once(erasing.iter().chain(&harmless));
    assert!(refusals.len() == 50 && refusals.iter().all(|said| said.contains("that would destroy")), "{refusals:?}");
    for disk in erasing.iter() {
        scene.assert_untouched(disk);
    }
}

#[test]
fn a_failed_read_is_made_again_and_one_that_keeps_failing_refuses_with_its_cause() {
    let (scene, proxy) = Guarded::behind_a_proxy();
    let disk = scene.disk("shop", "orders");
    let harmless = scene.disks("harmless", 1, "Retain");
    for status in [429, 500, 503] {
        let fail_the_next_read = || {
            let first = std::sync::OnceLock::new();
            proxy.set(move |request| {
                let is_of_volumes = is_a_read(request) && request.is_for("persistentvolumes");
                if is_of_volumes && *first.get_or_init(|| request.at) == request.at {
                    Fault::Status(status)
                } else {
                    Fault::None
                }
            });
        };
        fail_the_next_read();
        assert!(scene.refused("kubectl delete pvc orders -n shop").contains("that would destroy"));
        fail_the_next_read();
        guard::try_dry_run(&scene.cluster.api, &harmless[0].claim).unwrap();
    }

    proxy.set(|request| if is_a_read(request) { Fault::Status(503) } else { Fault::None });
    let said = scene.refused("kubectl delete pvc orders -n shop");
    assert!(said.contains("(503 Service Unavailable). Try again"), "{said}");
    proxy.set(|request| if is_a_read(request) { Fault::Hold } else { Fault::None });
    assert!(scene.refused("kubectl delete pvc orders -n shop").contains("no answer in time"));
    assert_eq!(guard::decisions(&scene.guard, "failed_closed"), 2);
    scene.assert_untouched(&disk);

    scene.follow(&said, ALLOW_IT);
    scene.passes("kubectl delete pvc orders -n shop");
    scene.wait_until_erased(&disk);
    assert_eq!(guard::records(&scene.cluster.api).len(), 1);
}

#[test]
fn while_volumes_or_namespaces_are_listed_again_live_reads_stand_in() {
    let (scene, proxy) = Guarded::behind_a_proxy();
    let disk = scene.disk("shop", "orders");
    let harmless = scene.disks("harmless", 1, "Retain");
    for plural in ["persistentvolumes", "namespaces"] {
        let has_expired = AtomicBool::new(false);
        proxy.set(move |request| match request {
            _ if !request.is_for(plural) => Fault::None,
            _ if request.is_watch() => {
                has_expired.store(true, Ordering::Relaxed);
                Fault::Status(410)
            }
            _ if request.is_list() && has_expired.load(Ordering::Relaxed) => Fault::Hold,
            _ => Fault::None,
        });
        let lists =
            || proxy.requests(|request| request.is_for(plural) && request.is_list() && request.status.is_none());
        proxy.cut(plural);
        until("the list to begin", || !lists().is_empty());
        assert!(scene.refused("kubectl delete pvc orders -n shop").contains("that would destroy"));
        scene.refused("kubectl delete namespace shop");
        guard::try_dry_run(&scene.cluster.api, &harmless[0].claim).unwrap();
    }
    scene.assert_untouched(&disk);
}

#[test]
fn a_watch_of_volumes_that_lags_hides_no_loss() {
    let (scene, proxy) = Guarded::behind_a_proxy();
    let api = &scene.cluster.api;
    let changed = scene.disks("changed", 1, "Retain").remove(0);
    let saved = scene.disk("shop", "saved");
    proxy.set(|request| {
        let lags = request.is_watch() && request.is_for("persistentvolumes");
        if lags { Fault::Lag(Duration::from_secs(3)) } else { Fault::None }
    });
    let new = scene.disks("new", 1, "Delete").remove(0);
    scene.refused("kubectl delete pvc new0 -n shop");
    for (disk, policy) in [(&changed, "Delete"), (&saved, "Retain")] {
        api.patch(&disk.volume, json!({"spec": {"persistentVolumeReclaimPolicy": policy}}));
    }
    scene.refused("kubectl delete pvc changed0 -n shop");
    scene.passes("kubectl delete pvc saved -n shop");
    scene.assert_untouched(&new);
    scene.assert_untouched(&changed);
    assert!(saved.has_its_file());
}

#[test]
fn with_every_watch_silent_what_holds_a_new_claim_is_still_refused() {
    let (scene, proxy) = Guarded::behind_a_proxy();
    let api = &scene.cluster.api;
    let definition = crd("example.com/v1", "Widget", "Namespaced");
    api.install(&definition);
    until("widgets to be watched", || {
        !proxy.requests(|request| request.is_for("widgets") && request.is_watch()).is_empty()
    });
    proxy.set(|request| if request.is_watch() { Fault::Rewrite(|_| String::new()) } else { Fault::None });

    api.namespaces(&["new"]);
    let widget = api.create(&object("example.com/v1", "Widget", "new", "mine"));
    let policy = json!({"spec": {"replicas": 0, "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}});
    let set = api.create(&stateful_set("new", "db").with(policy).owned_by(&widget));
    let disk = Disk::create(api, "new", "files", "Delete");
    api.create(&disk.claim.clone().owned_by(&set));
    disk.wait_until_bound(api);
    for target in ["pvc files", "statefulset db", "crd widgets.example.com", "namespace new", "pv new-files"] {
        let said = scene.refused(&format!("kubectl delete {target} -n new"));
        assert!(said.contains("destroy the data of 1 object"), "{said}");
    }
    scene.assert_untouched(&disk);
    assert_eq!(guard::records(api), [Value::Null; 0]);
}
