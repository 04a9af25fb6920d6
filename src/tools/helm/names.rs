//! Helm's keys and field managers.

use std::sync::LazyLock;

use crate::{
    model::{ClusterKind, Kind, Name, ObjectId, Settings},
    tools::field_managers::is_one_of,
};

/// Not a kind that any server has: a release, as reports name it.
pub static RELEASE: LazyLock<Kind> = LazyLock::new(|| Kind::new("helm.sh", "Release"));

pub const RELEASE_NAME: &str = "meta.helm.sh/release-name";
pub const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
pub const HOOK: &str = "helm.sh/hook";
pub const POLICY: &str = "helm.sh/resource-policy";

/// Helm's library writes under the name of whatever program embeds it.
const HOSTS: [&str; 8] = [
    "helm",
    "Helm",
    "helm-controller",
    "fleetagent",
    "helmwave",
    "terraform-provider-helm",
    "pulumi-resource-kubernetes",
    "pulumi-kubernetes*",
];

/// The annotation that keeps a member from an uninstall and an upgrade.
pub const KEEP_MARK: &str = "helm.sh/resource-policy: keep";

pub fn is_helm(field_manager: &str, settings: &Settings) -> bool {
    is_one_of(field_manager, &HOSTS) || settings.helm.field_managers.iter().any(|known| known.matches(field_manager))
}

pub fn release_id(cluster: &Name, namespace: &str, name: &str) -> ObjectId {
    ClusterKind::new(cluster, &RELEASE).id(namespace, name)
}

pub fn is_release(kind: &Kind) -> bool {
    *kind == *RELEASE
}
