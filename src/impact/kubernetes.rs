//! What Kubernetes itself deletes along with an object, and what makes it wait.

use super::{registrations::Registrations, users::Users};
use crate::{
    index::ParentKey,
    model::{ClusterKind, Effect, Kind, ObjectId, ReclaimPolicy, Why, kinds},
    tools::{
        Binding, Lookup, NotRead, TOOLS, binding_of, claim_of, claims_of_set,
        consequences::{Consequences, Timing},
        data::{add_operators_deletions, may_delete_claims_unseen},
        items, text,
    },
    verdict::Graph,
};

const FINALIZERS: [&str; 7] = [
    "orphan",
    "foregroundDeletion",
    "kubernetes.io/pvc-protection",
    "kubernetes.io/pv-protection",
    "kubernetes.io/pv-controller",
    "batch.kubernetes.io/job-tracking",
    "customresourcecleanup.apiextensions.k8s.io",
];

/// An object's finalizers whose controllers may delete more than is predicted.
pub fn unknown_finalizers<'a>(lookup: &Lookup<'a>, id: &ObjectId) -> impl Iterator<Item = &'a str> + use<'a> {
    let is_known = |name: &str| FINALIZERS.contains(&name) || TOOLS.iter().any(|tool| tool.knows_finalizer(name));
    lookup.finalizers(id).filter(move |name| !is_known(name))
}

/// Whether the API server refuses to delete it.
pub fn is_protected(id: &ObjectId) -> bool {
    *id.kind() == *kinds::NAMESPACE && ["default", "kube-system", "kube-public"].contains(&id.name())
}

/// All but garbage collection.
pub fn on_delete(lookup: &Lookup, users: &Users, registrations: &Registrations, id: &ObjectId) -> Consequences {
    let graph = Graph(lookup.index);
    let mut result = Consequences::default();
    match (id.kind().group(), id.kind().name()) {
        _ if is_protected(id) => result.hangs = Some(Effect::blocked(Why::Protected)),
        ("", "Namespace") => delete_all(graph.contents(id), Why::InNamespace, &mut result),
        _ if *id.kind() == *kinds::CRD => {
            delete_all(graph.instances(id), Why::Instance, &mut result);
            if let Some(at) = graph.defined_by(id) {
                registrations.add_withdrawn(lookup, &at, &mut result);
            }
        }
        ("", "Service") => add_parts_of_service(lookup, id, &mut result),
        ("", "ServiceAccount") => add_tokens(lookup, id, &mut result),
        ("", "Node") => add_pods_on_node(lookup, users, id, &mut result),
        ("", "PersistentVolumeClaim") => add_volume_and_holders(lookup, users, id, &mut result),
        ("", "PersistentVolume") if lookup.has_finalizer(id, "kubernetes.io/pv-protection") => {
            result.waits_for.extend(claim_of(lookup.index, id).cloned());
        }
        _ => add_for_custom_resource(lookup, id, &mut result),
    }
    result
}

fn add_for_custom_resource(lookup: &Lookup, id: &ObjectId, result: &mut Consequences) {
    add_operators_deletions(lookup, id, result);
    if may_delete_claims_unseen(id.kind()) && unknown_finalizers(lookup, id).next().is_some() {
        for claim in lookup.index.dependents(id).flat_map(|set| claims_of_set(lookup.index, set)) {
            result.add(claim, Effect::uncertain(Why::UnknownFinalizer));
        }
    }
}

fn delete_all(objects: Vec<&ObjectId>, why: Why, result: &mut Consequences) {
    for object in objects {
        result.add(object, Effect::deleted(why));
    }
    result.wait_for_all();
}

fn add_parts_of_service(lookup: &Lookup, id: &ObjectId, result: &mut Consequences) {
    let service = lookup.document(id).unwrap_or_default();
    let addresses = ClusterKind::new(id.cluster(), &Kind::new("networking.k8s.io", "IPAddress"));
    let addresses = items(&service["spec"]["clusterIPs"]).iter().map(|address| addresses.id("", text(address)));
    let parts = addresses.chain([id.beside(&kinds::ENDPOINTS, id.name())]);
    for part in parts.filter(|part| lookup.index.facts(part).is_some()) {
        result.add(&part, Effect::deleted(Why::ServiceDeleted)).timing = Timing::Afterwards;
    }
}

fn add_tokens(lookup: &Lookup, account: &ObjectId, result: &mut Consequences) {
    for id in lookup.index.children_of(&ParentKey::Token(account.clone())) {
        let effect = match lookup.document(id) {
            Ok(secret) if secret["type"] == kinds::TOKEN_TYPE => Effect::deleted(Why::AccountDeleted),
            Ok(_) => continue,
            Err(not_read) => not_read.into(),
        };
        result.add(id, effect).timing = Timing::Afterwards;
    }
}

fn add_pods_on_node(lookup: &Lookup, users: &Users, id: &ObjectId, result: &mut Consequences) {
    let Ok(pods) = users.pods_on(id) else { return };
    for pod in pods.iter().filter(|pod| lookup.index.facts(pod).is_some()) {
        result.add(pod, Effect::deleted(Why::NodeDeleted)).timing = Timing::Afterwards;
    }
}

fn add_volume_and_holders(lookup: &Lookup, users: &Users, id: &ObjectId, result: &mut Consequences) {
    if let Ok(Some(Binding { volume, policy })) = binding_of(lookup, id) {
        let effect = match policy {
            Ok(ReclaimPolicy::Delete) => Effect::deleted(Why::Reclaimed),
            Ok(ReclaimPolicy::Recycle) => Effect::kept(Why::VolumeRecycled),
            Ok(ReclaimPolicy::Retain) => Effect::kept(Why::VolumeRetained),
            Err(NotRead) => Effect::uncertain(Why::Unread),
        };
        // A Pod that holds the claim is replaced sooner or later.
        result.add(volume, effect).timing = Timing::Eventually;
    }
    if lookup.has_finalizer(id, "kubernetes.io/pvc-protection") && !lookup.estimates() {
        match users.pods_holding(id) {
            Ok(pods) => result.waits_for = pods,
            Err(not_read) => result.hangs = Some(not_read.into()),
        }
    }
}
