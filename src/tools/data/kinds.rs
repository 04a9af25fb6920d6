//! Which kinds hold data, and the family that each belongs to.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::de::IgnoredAny;

use super::cloud;
use crate::model::{Kind, Settings, Stamps};

/// By group, then by kind.
static FIXED: LazyLock<BTreeMap<String, BTreeMap<String, IgnoredAny>>> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../../../charts/kube-ownership/files/data-kinds.yaml")).expect("it is valid")
});

/// The kinds that have a rule of their own.
#[derive(Clone, Copy, PartialEq)]
pub enum OperatorKind {
    /// CloudNativePG and EDB's fork of it, Crunchy, RabbitMQ and KubeVirt.
    OwnerOfClaims,
    Elasticsearch,
    Kafka,
    Zalando,
    Percona,
    ClickHouse,
    KafkaTopic,
    PostgresDatabase,
    MariaDbDatabase,
    RabbitMqQueue,
    CephBlockPool,
    CephFilesystem,
    LonghornVolume,
    BucketClaim,
    Bucket,
    StorageClass,
    Snapshot,
    SnapshotContent,
    HelmChart,
}

impl OperatorKind {
    pub fn of(kind: &Kind) -> Option<Self> {
        Some(match (kind.group(), kind.name()) {
            ("postgresql.cnpg.io" | "postgresql.k8s.enterprisedb.io", "Cluster")
            | ("postgres-operator.crunchydata.com", "PostgresCluster")
            | ("rabbitmq.com", "RabbitmqCluster")
            | ("cdi.kubevirt.io", "DataVolume") => Self::OwnerOfClaims,
            ("elasticsearch.k8s.elastic.co", "Elasticsearch") => Self::Elasticsearch,
            ("kafka.strimzi.io", "Kafka" | "KafkaNodePool") => Self::Kafka,
            ("acid.zalan.do", "postgresql") => Self::Zalando,
            ("pxc.percona.com", "PerconaXtraDBCluster")
            | ("psmdb.percona.com", "PerconaServerMongoDB")
            | ("pgv2.percona.com", "PerconaPGCluster") => Self::Percona,
            ("clickhouse.altinity.com", "ClickHouseInstallation") => Self::ClickHouse,
            ("kafka.strimzi.io", "KafkaTopic") => Self::KafkaTopic,
            ("postgresql.cnpg.io" | "postgresql.k8s.enterprisedb.io", "Database") => Self::PostgresDatabase,
            ("k8s.mariadb.com", "Database") => Self::MariaDbDatabase,
            ("rabbitmq.com", "Queue" | "Vhost") => Self::RabbitMqQueue,
            ("ceph.rook.io", "CephBlockPool") => Self::CephBlockPool,
            ("ceph.rook.io", "CephFilesystem") => Self::CephFilesystem,
            ("longhorn.io", "Volume") => Self::LonghornVolume,
            ("objectbucket.io", "ObjectBucketClaim") => Self::BucketClaim,
            ("objectbucket.io", "ObjectBucket") => Self::Bucket,
            ("storage.k8s.io", "StorageClass") => Self::StorageClass,
            ("snapshot.storage.k8s.io", "VolumeSnapshot") => Self::Snapshot,
            ("snapshot.storage.k8s.io", "VolumeSnapshotContent") => Self::SnapshotContent,
            ("helm.cattle.io", "HelmChart") => Self::HelmChart,
            _ => return None,
        })
    }

    /// Whether all its data is in claims, so that their volumes decide.
    pub fn has_its_data_in_claims(self) -> bool {
        matches!(self, Self::OwnerOfClaims | Self::Elasticsearch | Self::Kafka | Self::Zalando | Self::Percona)
    }
}

pub fn is_data_kind(settings: &Settings, kind: &Kind) -> bool {
    is_built_in_data_kind(kind)
        || cloud::is_group(kind.group()) && cloud::is_named_like_data(kind)
        || settings.data_kinds.iter().any(|pattern| pattern.matches(kind))
}

/// Whether it is in the list that the chart has too.
pub fn is_built_in_data_kind(kind: &Kind) -> bool {
    FIXED.get(kind.group()).is_some_and(|names| names.contains_key(kind.name()))
}

/// Whether an object holds data although its kind isn't known to: a Crossplane provider may have any group.
pub fn holds_data(kind: &Kind, stamps: &Stamps) -> bool {
    cloud::is_managed_by_crossplane(stamps) && cloud::is_named_like_data(kind)
}

pub fn is_group_with_data(settings: &Settings, group: &str) -> bool {
    FIXED.contains_key(group)
        || cloud::is_group(group) && cloud::is_service_with_data(group)
        || settings.data_kinds.iter().any(|pattern| pattern.matches_group(group))
}
