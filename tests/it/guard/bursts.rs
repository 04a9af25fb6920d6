//! Many deletions at once. On a busy machine some fail for want of time, which is safe; `make bench` shows that none need.

use serde_json::{Value, json};

use super::Guarded;
use crate::support::{
    argo::Argo,
    cluster::Api,
    controller::QUIET,
    eventually, guard, in_parallel,
    objects::{With, config_map, namespace, path},
    stays,
    volumes::Disk,
};

/// Deletes all at once, each until there is a ruling on it, and returns those that were refused.
fn refused(api: &Api, targets: Vec<Value>) -> Vec<Value> {
    let delete = |target: Value| {
        let client = api.with_own_connection();
        eventually("a ruling", || match client.try_call("DELETE", &path(&target), &Value::Null) {
            Ok(_) => Ok(None),
            Err(said) if said.contains("that would destroy the data") => Ok(Some(target.clone())),
            Err(said) => Err(said),
        })
    };
    in_parallel(targets, delete).into_iter().flatten().collect()
}

#[test]
fn one_commit_that_drops_150_claims_erases_none() {
    let scene = Guarded::start();
    let argo = Argo::start(&scene.cluster);
    let disks = scene.disks("disk", 150, "Delete");
    let settings = config_map("shop", "settings");
    let members: Vec<_> = disks.iter().map(|disk| disk.claim.clone()).chain([settings.clone()]).collect();
    let shop = argo.deploy("shop", "shop", &members);

    argo.change(&shop, &[settings]);
    assert_eq!(argo.fail_to_prune(&shop).matches(r#""status":"SyncFailed""#).count(), 150);
    stays(QUIET, || assert!(disks.iter().all(Disk::has_its_file)));
    for disk in disks.iter() {
        scene.assert_untouched(disk);
    }
}

#[test]
fn of_hundreds_at_once_each_erasing_one_is_refused_and_each_harmless_one_passes() {
    let scene = Guarded::start();
    let api = &scene.cluster.api;
    let erasing = scene.disks("erasing", 200, "Delete");
    let harmless = scene.disks("harmless", 201, "Retain");

    let claims = |disks: &[Disk]| Vec::from_iter(disks.iter().map(|disk| disk.claim.clone()));
    let mut mixed = claims(&erasing);
    mixed.insert(100, harmless[0].claim.clone());
    assert_eq!(refused(api, mixed), claims(&erasing));
    assert_eq!(refused(api, claims(&harmless[1..])), [Value::Null; 0]);
    let empty = (0..50).map(|number| api.create(&namespace(&format!("empty-{number}"))));
    assert_eq!(refused(api, empty.chain([namespace("shop")]).collect()), [namespace("shop")]);
    for disk in erasing.iter() {
        scene.assert_untouched(disk);
    }
}

#[test]
fn records_are_not_throttled_as_refusals_are() {
    let scene = Guarded::start();
    let disks = scene.disks("disk", 80, "Delete");
    for disk in &disks {
        scene.cluster.api.patch(&disk.claim, json!({}).annotated(guard::ALLOW, disk.claim.name()));
    }
    for few in disks.chunks(4) {
        assert_eq!(scene.delete_at_once(few), [""; 0]);
    }
    assert_eq!(guard::records(&scene.cluster.api).len(), 80);
}
