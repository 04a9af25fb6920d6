//! Crossplane, Azure's operator, ACK and Config Connector. None marks which of its kinds hold data, so their names tell.

use serde_json::Value;

use crate::{
    index::Index,
    model::{Kind, ObjectId, Stamps},
    tools::json::items,
};

const ACK_POLICY: &str = "services.k8s.aws/deletion-policy";
const ACK_READ_ONLY: &str = "services.k8s.aws/read-only";
const AZURE_POLICY: &str = "serviceoperator.azure.com/reconcile-policy";
const CONFIG_CONNECTOR_POLICY: &str = "cnrm.cloud.google.com/deletion-policy";
const CROSSPLANE_FINALIZER: &str = "finalizer.managedresource.crossplane.io";

/// The first label of a group.
#[rustfmt::skip]
const SERVICES: &[&str] = &[
    "alloydb", "bigquery", "bigtable", "cosmosdb", "database", "dbformariadb", "dbformysql", "dbforpostgresql", "docdb",
    "documentdb", "dynamodb", "efs", "elasticsearch", "filestore", "firestore", "fsx", "glacier", "kafka", "keyspaces",
    "kusto", "memorydb", "mssql", "mysql", "neptune", "opensearch", "opensearchservice", "postgresql", "rds", "redshift",
    "s3", "spanner", "sql", "storage", "timestreamwrite",
];
#[rustfmt::skip]
const ENDINGS: &[&str] = &[
    "Account", "Bucket", "Cluster", "Collection", "Container", "Database", "Dataset", "Domain", "FileSystem", "Instance",
    "Keyspace", "Server", "Share", "Table", "Vault",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Ack,
    Azure,
    ConfigConnector,
    Crossplane,
}

impl Operator {
    pub fn of(group: &str) -> Option<Self> {
        let by_ending = [
            (".services.k8s.aws", Self::Ack),
            (".azure.com", Self::Azure),
            (".cnrm.cloud.google.com", Self::ConfigConnector),
            (".upbound.io", Self::Crossplane),
            (".crossplane.io", Self::Crossplane),
        ];
        by_ending.into_iter().find(|(ending, _)| group.ends_with(ending)).map(|(_, operator)| operator)
    }

    /// What to set on one of its objects, so that the cloud's resource outlives it.
    pub fn keeping_policy(self) -> &'static str {
        match self {
            Self::Ack => "the annotation `services.k8s.aws/deletion-policy: retain`",
            Self::Azure => "the annotation `serviceoperator.azure.com/reconcile-policy: detach-on-delete`",
            Self::ConfigConnector => "the annotation `cnrm.cloud.google.com/deletion-policy: abandon`",
            Self::Crossplane => "`spec.managementPolicies` without `Delete` or `*`",
        }
    }
}

pub fn is_group(group: &str) -> bool {
    Operator::of(group).is_some()
}

pub fn is_managed_by_crossplane(stamps: &Stamps) -> bool {
    stamps.finalizers.iter().any(|name| **name == *CROSSPLANE_FINALIZER)
}

fn service(group: &str) -> &str {
    group.split('.').next().unwrap_or_default()
}

pub fn is_service_with_data(group: &str) -> bool {
    SERVICES.contains(&service(group)) || ["azure", "resources", "compute", "ec2"].contains(&service(group))
}

pub fn is_named_like_data(kind: &Kind) -> bool {
    match (service(kind.group()), kind.name()) {
        // Azure deletes all that is in a ResourceGroup with it.
        ("azure" | "resources", "ResourceGroup")
        | ("compute", "Disk" | "ComputeDisk" | "ManagedDisk")
        | ("ec2", "EBSVolume") => true,
        // These only serve the data of a Cluster.
        (_, "ClusterInstance" | "GlobalCluster" | "AlloyDBInstance") | ("alloydb", "Instance") => false,
        (service, name) => SERVICES.contains(&service) && ENDINGS.iter().any(|ending| name.ends_with(ending)),
    }
}

/// On a Namespace, ACK's has the service's name in front.
pub fn is_policy_key(key: &str) -> bool {
    key.ends_with(ACK_POLICY) || [ACK_READ_ONLY, AZURE_POLICY, CONFIG_CONNECTOR_POLICY].contains(&key)
}

/// An empty list of policies only pauses it.
pub fn crossplane_keeps(spec: &Value) -> bool {
    let policies = items(&spec["managementPolicies"]);
    let lists = |action: &str| policies.iter().any(|policy| policy == action);
    !lists("Delete") && (spec["deletionPolicy"] == "Orphan" || !policies.is_empty() && !lists("*"))
}

/// Whether an annotation on an object, or on its Namespace, has its operator leave the cloud's resource alone.
pub fn is_annotated_to_keep(index: &Index, id: &ObjectId) -> bool {
    let annotation = |id: &ObjectId, key: &str| Some(&**index.facts(id)?.stamps.annotation(key)?);
    let of_namespace = |key: &str| annotation(&id.namespace_id()?, key);
    let group = id.kind().group();
    match Operator::of(group) {
        Some(Operator::Ack) => {
            annotation(id, ACK_READ_ONLY).is_some_and(|value| value.eq_ignore_ascii_case("true"))
                || annotation(id, ACK_POLICY).or_else(|| of_namespace(&format!("{group}/deletion-policy")))
                    == Some("retain")
        }
        Some(Operator::Azure) => {
            matches!(
                annotation(id, AZURE_POLICY).or_else(|| of_namespace(AZURE_POLICY)),
                Some("skip" | "detach-on-delete")
            )
        }
        Some(Operator::ConfigConnector) => annotation(id, CONFIG_CONNECTOR_POLICY) == Some("abandon"),
        Some(Operator::Crossplane) | None => false,
    }
}
