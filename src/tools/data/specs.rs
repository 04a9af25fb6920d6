//! What is kept of operators' objects: whether a policy keeps the data, and what else they name.

use serde_json::Value;

use super::{
    cloud::{self, Operator},
    edges::{CLAIM_LABELS, COMPOSITE_FINALIZER},
    kinds::{OperatorKind, is_built_in_data_kind},
    policies::{CEPH_FORCE, STRIMZI_MANAGED},
};
use crate::{
    model::{ClusterKind, Kind, ObjectId, OperatorSpec, Spec, kinds},
    tools::{
        Document, Metadata, helm,
        json::{items, name, text},
        traits::Kept,
    },
};

pub fn keep<'a>(metadata: &'a Metadata, kept: &mut Kept<'a>) {
    let is_policy = |key: &str| cloud::is_policy_key(key) || [STRIMZI_MANAGED, CEPH_FORCE].contains(&key);
    kept.annotations.extend(metadata.annotations.iter().filter(|(key, _)| is_policy(key)));
    if metadata.finalizers.iter().flatten().any(|name| **name == *COMPOSITE_FINALIZER) {
        kept.labels_named(metadata, &CLAIM_LABELS);
    }
}

/// Whether objects of this kind are read whole.
pub fn has_spec(kind: &Kind) -> bool {
    use OperatorKind::*;
    match OperatorKind::of(kind) {
        Some(OwnerOfClaims | Zalando | Percona | KafkaTopic | CephBlockPool | LonghornVolume | BucketClaim) => false,
        Some(_) => true,
        None => {
            let may_be_crossplanes = Operator::of(kind.group()).is_none_or(|operator| operator == Operator::Crossplane);
            may_be_crossplanes && cloud::is_named_like_data(kind) && !is_built_in_data_kind(kind)
        }
    }
}

pub fn read_spec(id: &ObjectId, document @ Document { spec, status, .. }: &Document) -> Option<Spec> {
    if !has_spec(id.kind()) {
        return None;
    }
    let global = |group: &str, kind: &str, reference: &Value| {
        Some(ClusterKind::new(id.cluster(), &Kind::new(group, kind)).id("", &name(reference)?))
    };
    let mut kept = OperatorSpec { keeps_data: keeps_data(id.kind(), document), ..OperatorSpec::default() };
    match OperatorKind::of(id.kind()) {
        Some(OperatorKind::Bucket) => {
            kept.refers_to = global("storage.k8s.io", "StorageClass", &spec["storageClassName"])
        }
        Some(OperatorKind::Snapshot) => {
            let content = |reference| global(id.kind().group(), "VolumeSnapshotContent", reference);
            kept.refers_to = content(&status["boundVolumeSnapshotContentName"])
                .or(content(&spec["source"]["volumeSnapshotContentName"]));
            kept.copy_of =
                name(&spec["source"]["persistentVolumeClaimName"]).map(|claim| id.beside(&kinds::VOLUME_CLAIM, &claim));
        }
        Some(OperatorKind::SnapshotContent) => {
            let snapshot = &spec["volumeSnapshotRef"];
            let kind = Kind::new(id.kind().group(), "VolumeSnapshot");
            kept.refers_to =
                Some(ClusterKind::new(id.cluster(), &kind).id(text(&snapshot["namespace"]), text(&snapshot["name"])));
        }
        Some(OperatorKind::HelmChart) => {
            let namespace = name(&spec["targetNamespace"]).unwrap_or(id.namespace().clone());
            kept.refers_to = Some(helm::release_id(id.cluster(), &namespace, id.name()));
        }
        _ => {}
    }
    Some(Spec::Operator(kept))
}

fn keeps_data(kind: &Kind, Document { spec, parameters, .. }: &Document) -> bool {
    match OperatorKind::of(kind) {
        Some(OperatorKind::Elasticsearch) => spec["volumeClaimDeletePolicy"] == "DeleteOnScaledownOnly",
        Some(OperatorKind::Kafka) => spec.is_object() && !spec.to_string().contains(r#""deleteClaim":true"#),
        Some(OperatorKind::ClickHouse) => {
            let default = &spec["defaults"]["storageManagement"]["reclaimPolicy"];
            let retains = |template: &Value| template.get("reclaimPolicy").unwrap_or(default) == "Retain";
            match items(&spec["templates"]["volumeClaimTemplates"]) {
                [] => default == "Retain",
                templates => templates.iter().all(retains),
            }
        }
        Some(OperatorKind::PostgresDatabase) => spec.is_object() && spec["databaseReclaimPolicy"] != "delete",
        Some(OperatorKind::MariaDbDatabase) => spec["cleanupPolicy"] == "Skip",
        Some(OperatorKind::RabbitMqQueue) => spec["deletionPolicy"] == "retain" || spec["deleteIfEmpty"] == true,
        Some(OperatorKind::CephFilesystem) => spec["preserveFilesystemOnDelete"] == true,
        Some(OperatorKind::Bucket) => spec["reclaimPolicy"] == "Retain",
        // A claim of such a class only grants access to a bucket that was there before.
        Some(OperatorKind::StorageClass) => !text(&parameters["bucketName"]).is_empty(),
        Some(OperatorKind::SnapshotContent) => spec["deletionPolicy"] == "Retain",
        Some(_) => false,
        None => cloud::crossplane_keeps(spec),
    }
}
