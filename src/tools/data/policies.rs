//! Whether deleting an operator's object leaves its data in place. What isn't read never does.

use std::collections::BTreeSet;

use super::{
    cloud::{self, Operator},
    kinds::OperatorKind,
};
use crate::{
    index::Index,
    model::{ClusterKind, Kind, ObjectId, OperatorSpec, ReclaimPolicy, Spec, kinds},
    tools::{Lookup, claim_of, claims_of_set},
};

pub const STRIMZI_MANAGED: &str = "strimzi.io/managed";
pub const CEPH_FORCE: &str = "rook.io/force-deletion";
/// Older versions have them without `percona.com/` in front.
const PERCONA_FINALIZERS: [&str; 3] = ["delete-pxc-pvc", "delete-psmdb-pvc", "delete-pvc"];

pub(super) fn spec<'a>(index: &'a Index, id: &ObjectId) -> Option<&'a OperatorSpec> {
    if let Spec::Operator(spec) = index.spec(id)? { Some(spec) } else { None }
}

/// Whether the object's own spec or metadata says so.
pub(super) fn is_set_to_keep(index: &Index, id: &ObjectId) -> bool {
    let Some(facts) = index.facts(id).filter(|_| !index.is_undecoded(id)) else { return false };
    let annotation = |key| facts.stamps.annotation(key).map(|value| &**value);
    match OperatorKind::of(id.kind()) {
        Some(OperatorKind::KafkaTopic) => annotation(STRIMZI_MANAGED) == Some("false"),
        // Its deletion hangs for as long as it holds images.
        Some(OperatorKind::CephBlockPool) => annotation(CEPH_FORCE) != Some("true"),
        Some(OperatorKind::Percona) => {
            let mut finalizers = facts.stamps.finalizers.iter().map(|name| name.trim_start_matches("percona.com/"));
            !finalizers.any(|name| PERCONA_FINALIZERS.contains(&name))
        }
        _ => spec(index, id).is_some_and(|spec| spec.keeps_data) || cloud::is_annotated_to_keep(index, id),
    }
}

/// Where its claims decide, the object itself loses nothing: they do.
pub fn keeps_its_data(lookup: &Lookup, id: &ObjectId) -> bool {
    let index = lookup.index;
    match OperatorKind::of(id.kind()) {
        _ if is_set_to_keep(index, id) => true,
        Some(operator_kind) if operator_kind.has_its_data_in_claims() => {
            let claims = ClusterKind::new(id.cluster(), &kinds::VOLUME_CLAIM);
            !index.read_status(&claims, id.namespace()).is_unseen() && !claims_under(index, id).is_empty()
        }
        Some(OperatorKind::BucketClaim) => decided_by(index, id).iter().any(|holder| is_set_to_keep(index, holder)),
        Some(OperatorKind::Snapshot) => spec(index, id).is_some_and(|OperatorSpec { refers_to, copy_of, .. }| {
            let is_erased = |content| lookup.live(content) != Ok(None) && !is_set_to_keep(index, content);
            copy_of.as_ref().is_some_and(|claim| index.facts(claim).is_some())
                || !refers_to.as_ref().is_some_and(is_erased)
        }),
        // Once its volume is released under `Delete`, the driver only finishes what was decided for the claim.
        Some(OperatorKind::LonghornVolume) => {
            let volume = volume_of_longhorns(id);
            let is_reclaimed =
                matches!(index.spec(&volume), Some(Spec::Volume(spec)) if spec.policy == ReclaimPolicy::Delete);
            is_reclaimed && claim_of(index, &volume).is_none()
        }
        _ => false,
    }
}

/// The other objects that `keeps_its_data` looks at, but for the Namespace. Some may not exist.
pub fn decided_by(index: &Index, id: &ObjectId) -> Vec<ObjectId> {
    let named_by = |id: &ObjectId| {
        let named = spec(index, id).into_iter().flat_map(|spec| spec.refers_to.iter().chain(&spec.copy_of));
        named.cloned().collect::<Vec<_>>()
    };
    match OperatorKind::of(id.kind()) {
        Some(operator_kind) if operator_kind.has_its_data_in_claims() => claims_under(index, id),
        Some(OperatorKind::BucketClaim) => {
            let buckets = ClusterKind::new(id.cluster(), &Kind::new(id.kind().group(), "ObjectBucket"));
            let bucket = buckets.id("", &format!("obc-{}-{}", id.namespace(), id.name()));
            [vec![bucket.clone()], named_by(&bucket)].concat()
        }
        Some(OperatorKind::Snapshot) => named_by(id),
        Some(OperatorKind::LonghornVolume) => {
            let volume = volume_of_longhorns(id);
            claim_of(index, &volume).cloned().into_iter().chain([volume]).collect()
        }
        _ => Vec::new(),
    }
}

/// The driver names both alike.
pub(super) fn volume_of_longhorns(id: &ObjectId) -> ObjectId {
    ClusterKind::new(id.cluster(), &kinds::VOLUME).id("", id.name())
}

/// The claims that an object owns, through any others, and those of the StatefulSets that it runs.
pub fn claims_under(index: &Index, id: &ObjectId) -> Vec<ObjectId> {
    let mut queue = vec![id.clone()];
    let mut seen = BTreeSet::new();
    // By default nothing but the name ties Zalando's StatefulSet to it.
    if OperatorKind::of(id.kind()) == Some(OperatorKind::Zalando) {
        queue.push(id.beside(&kinds::STATEFUL_SET, id.name()));
    }
    while let Some(owner) = queue.pop() {
        let below = index.dependents(&owner).chain(claims_of_set(index, &owner));
        queue.extend(below.filter(|id| seen.insert(*id)).cloned());
    }
    seen.into_iter().filter(|id| *id.kind() == *kinds::VOLUME_CLAIM).cloned().collect()
}

/// What to set on an object of a data kind so that it keeps its data.
pub fn keeping_policy(kind: &Kind) -> Option<&'static str> {
    Some(match OperatorKind::of(kind) {
        Some(OperatorKind::Elasticsearch) => "`spec.volumeClaimDeletePolicy: DeleteOnScaledownOnly`",
        Some(OperatorKind::Kafka) => "`deleteClaim: false` for its storage",
        Some(OperatorKind::ClickHouse) => "`reclaimPolicy: Retain` on each claim template",
        Some(OperatorKind::PostgresDatabase) => "`spec.databaseReclaimPolicy: retain`",
        Some(OperatorKind::MariaDbDatabase) => "`spec.cleanupPolicy: Skip`",
        Some(OperatorKind::RabbitMqQueue) => "`spec.deletionPolicy: retain`",
        Some(OperatorKind::CephFilesystem) => "`spec.preserveFilesystemOnDelete: true`",
        _ => Operator::of(kind.group())?.keeping_policy(),
    })
}
