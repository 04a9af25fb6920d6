//! The claims that StatefulSets would have made, and the volumes that all claims would be bound to.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::objects::Objects;
use crate::{
    model::{ClusterKind, Kind, ObjectId, kinds},
    render::manifests::{bare, overlay, string, with},
    tools::items,
};

const MAX_REPLICAS: u64 = 1000;
const IS_DEFAULT: &str = "storageclass.kubernetes.io/is-default-class";

/// Returns the claims of which Git has neither the volume nor the class.
pub fn add(objects: &mut Objects) -> BTreeSet<ObjectId> {
    let of_sets: Vec<_> = of_kind(objects, &kinds::STATEFUL_SET).flat_map(|(id, set)| claims_of(id, set)).collect();
    for (id, claim) in of_sets {
        objects.entry(id).or_insert(claim);
    }
    let reserved: BTreeMap<_, _> =
        of_kind(objects, &kinds::VOLUME).map(|(id, volume)| (reserved_for(volume), id.clone())).collect();
    let classes = policies_of_classes(objects);
    let mut assumed = BTreeSet::new();
    let claims = of_kind(objects, &kinds::VOLUME_CLAIM);
    let claims: Vec<_> = claims.map(|(id, claim)| (id.clone(), claim["spec"].clone())).collect();
    for (id, spec) in claims {
        let volume_named = |name: &str| ClusterKind::new(id.cluster(), &kinds::VOLUME).id("", name);
        let named = spec["volumeName"].as_str().filter(|name| !name.is_empty()).map(volume_named);
        let volume = named
            .or(reserved.get(&id).cloned())
            .unwrap_or_else(|| volume_named(&format!("of-{}.{}", id.namespace(), id.name())));
        let provisioned = || {
            let policy = classes.get(&spec["storageClassName"].as_str().map(String::from));
            assumed.extend(policy.is_none().then(|| id.clone()));
            let capacity = &spec["resources"]["requests"];
            let own =
                json!({"persistentVolumeReclaimPolicy": policy.map_or("Delete", String::as_str), "capacity": capacity});
            with(bare("v1", kinds::VOLUME.name(), "", volume.name()), json!({"spec": own}))
        };
        let reference = json!({"namespace": **id.namespace(), "name": id.name(), "uid": ""});
        let bound = |spec: Value| json!({"spec": spec, "status": {"phase": "Bound"}});
        overlay(objects.entry(volume.clone()).or_insert_with(provisioned), &bound(json!({"claimRef": reference})));
        objects.entry(id).and_modify(|claim| overlay(claim, &bound(json!({"volumeName": volume.name()}))));
    }
    assumed
}

fn of_kind<'o>(objects: &'o Objects, kind: &'o Kind) -> impl Iterator<Item = (&'o ObjectId, &'o Value)> {
    objects.iter().filter(move |(id, _)| id.kind() == kind)
}

fn reserved_for(volume: &Value) -> ObjectId {
    let claim = &volume["spec"]["claimRef"];
    ClusterKind::local(&kinds::VOLUME_CLAIM).id(string(&claim["namespace"]), string(&claim["name"]))
}

/// `None` is the default class. Of several, any may be the one, so one that erases counts.
fn policies_of_classes(objects: &Objects) -> BTreeMap<Option<String>, String> {
    let mut policies = BTreeMap::new();
    for (id, class) in of_kind(objects, &Kind::new("storage.k8s.io", "StorageClass")) {
        let policy = class["reclaimPolicy"].as_str().unwrap_or("Delete");
        policies.insert(Some(id.name().into()), policy.to_owned());
        if class["metadata"]["annotations"][IS_DEFAULT] == "true"
            && policies.get(&None).is_none_or(|other| other == "Retain")
        {
            policies.insert(None, policy.to_owned());
        }
    }
    policies
}

fn claims_of(id: &ObjectId, set: &Value) -> Vec<(ObjectId, Value)> {
    let spec = &set["spec"];
    let first = spec["ordinals"]["start"].as_u64().unwrap_or_default();
    let replicas = spec["replicas"].as_u64().unwrap_or(1).clamp(1, MAX_REPLICAS);
    let is_owner = spec["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete";
    let owners =
        Vec::from_iter(is_owner.then(|| json!({"apiVersion": "apps/v1", "kind": id.kind().name(), "name": id.name()})));
    let mut claims = Vec::new();
    for template in items(&spec["volumeClaimTemplates"]) {
        for ordinal in first..first.saturating_add(replicas) {
            let name = format!("{}-{}-{ordinal}", string(&template["metadata"]["name"]), id.name());
            let metadata = json!({"annotations": template["metadata"]["annotations"], "ownerReferences": owners});
            let own = json!({"metadata": metadata, "spec": template["spec"]});
            claims.push((
                id.beside(&kinds::VOLUME_CLAIM, &name),
                with(bare("v1", kinds::VOLUME_CLAIM.name(), id.namespace(), &name), own),
            ));
        }
    }
    claims
}
