//! The operators' kinds whose deletion destroys stored data, and the policies by which some keep it.

use serde_json::Value;

use crate::{
    index::Index,
    model::{ClusterKind, Kind, ObjectId, Settings, Spec},
};

const ACK: &str = ".services.k8s.aws";
const ACK_POLICY: &str = "services.k8s.aws/deletion-policy";
const CONFIG_CONNECTOR: &str = ".cnrm.cloud.google.com";
const CONFIG_CONNECTOR_POLICY: &str = "cnrm.cloud.google.com/deletion-policy";
const BUCKETS: &str = "objectbucket.io";
const ECK: &str = "elasticsearch.k8s.elastic.co";
const STRIMZI: &str = "kafka.strimzi.io";
const STRIMZI_MANAGED: &str = "strimzi.io/managed";

/// By group.
const DATA_KINDS: &[(&str, &[&str])] = &[
    ("postgresql.cnpg.io", &["Cluster"]),
    ("acid.zalan.do", &["postgresql"]),
    ("postgres-operator.crunchydata.com", &["PostgresCluster"]),
    (ECK, &["Elasticsearch"]),
    (STRIMZI, &["KafkaTopic"]),
    (BUCKETS, &["ObjectBucketClaim"]),
    ("documentdb.services.k8s.aws", &["DBCluster"]),
    ("dynamodb.services.k8s.aws", &["Table"]),
    ("keyspaces.services.k8s.aws", &["Keyspace", "Table"]),
    ("memorydb.services.k8s.aws", &["Cluster"]),
    ("opensearchservice.services.k8s.aws", &["Domain"]),
    ("rds.services.k8s.aws", &["DBCluster", "DBInstance"]),
    ("s3.services.k8s.aws", &["Bucket"]),
    ("alloydb.cnrm.cloud.google.com", &["AlloyDBCluster"]),
    ("bigquery.cnrm.cloud.google.com", &["BigQueryDataset", "BigQueryTable"]),
    ("bigtable.cnrm.cloud.google.com", &["BigtableInstance", "BigtableTable"]),
    ("firestore.cnrm.cloud.google.com", &["FirestoreDatabase"]),
    ("spanner.cnrm.cloud.google.com", &["SpannerDatabase", "SpannerInstance"]),
    ("sql.cnrm.cloud.google.com", &["SQLDatabase", "SQLInstance"]),
    ("storage.cnrm.cloud.google.com", &["StorageBucket"]),
];

pub fn is_data_kind(settings: &Settings, kind: &Kind) -> bool {
    is_built_in_data_kind(kind) || settings.data_kinds.iter().any(|pattern| pattern.matches(kind))
}

pub fn is_built_in_data_kind(kind: &Kind) -> bool {
    DATA_KINDS.iter().any(|(group, names)| *group == kind.group() && names.contains(&kind.name()))
}

pub fn is_group_with_data(settings: &Settings, group: &str) -> bool {
    DATA_KINDS.iter().any(|(known, _)| *known == group)
        || settings.data_kinds.iter().any(|pattern| pattern.matches_group(group))
}

/// Whether an annotation holds a deletion policy. On a Namespace, ACK's has the service's name in front.
pub fn is_policy_key(key: &str) -> bool {
    key.ends_with(ACK_POLICY) || key == CONFIG_CONNECTOR_POLICY || key == STRIMZI_MANAGED
}

pub fn kinds_with_specs() -> [Kind; 2] {
    [Kind::new(ECK, "Elasticsearch"), Kind::new(BUCKETS, "ObjectBucket")]
}

pub fn read_spec(id: &ObjectId, spec: &Value) -> Option<Spec> {
    let keeps = match id.kind().group() {
        ECK => spec["volumeClaimDeletePolicy"] == "DeleteOnScaledownOnly",
        BUCKETS => spec["reclaimPolicy"] == "Retain",
        _ => false,
    };
    keeps.then_some(Spec::KeepsData)
}

/// Whether an object of a data kind is seen to leave its data in place when it is deleted.
pub fn keeps_its_data(index: &Index, id: &ObjectId) -> bool {
    let annotation = |id: &ObjectId, key: &str| Some(&**index.facts(id)?.stamps.annotation(key)?);
    match id.kind().group() {
        ECK => index.spec(id) == Some(&Spec::KeepsData),
        STRIMZI => annotation(id, STRIMZI_MANAGED) == Some("false"),
        BUCKETS => policy_holder(id).is_some_and(|bucket| index.spec(&bucket) == Some(&Spec::KeepsData)),
        group if group.ends_with(CONFIG_CONNECTOR) => annotation(id, CONFIG_CONNECTOR_POLICY) == Some("abandon"),
        group if group.ends_with(ACK) => {
            let of_namespace = || annotation(&id.namespace_id()?, &format!("{group}/deletion-policy"));
            annotation(id, ACK_POLICY).or_else(of_namespace) == Some("retain")
        }
        _ => false,
    }
}

/// A bucket claim's policy is on the ObjectBucket that was made for it.
pub fn policy_holder(id: &ObjectId) -> Option<ObjectId> {
    let buckets = || ClusterKind::new(id.cluster(), &Kind::new(BUCKETS, "ObjectBucket"));
    (id.kind().group() == BUCKETS).then(|| buckets().id("", &format!("obc-{}-{}", id.namespace(), id.name())))
}

/// What to set on an object of a data kind so that it keeps its data.
pub fn keeping_policy(kind: &Kind) -> Option<&'static str> {
    match kind.group() {
        ECK => Some("`spec.volumeClaimDeletePolicy: DeleteOnScaledownOnly`"),
        group if group.ends_with(CONFIG_CONNECTOR) => {
            Some("the annotation `cnrm.cloud.google.com/deletion-policy: abandon`")
        }
        group if group.ends_with(ACK) => Some("the annotation `services.k8s.aws/deletion-policy: retain`"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::DATA_KINDS;

    #[test]
    fn the_chart_has_the_guard_asked_about_each() {
        let chart = include_str!("../../charts/kube-ownership/files/guard.yaml");
        for (group, names) in DATA_KINDS {
            let plural = |name: &&str| name.to_lowercase() + if name.ends_with("ch") { "es" } else { "s" };
            let line = format!("  {group}: [{}]\n", names.iter().map(plural).collect::<Vec<_>>().join(", "));
            assert!(chart.contains(&line), "it lacks {line}");
        }
    }
}
