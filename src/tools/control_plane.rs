//! Recognises the ownerless objects that are nobody's to manage, so that they aren't called unmanaged.

use super::Metadata;
use crate::model::{GROUP, ObjectId, Stamps, kinds};

/// The label of an APIService that the API server registered itself.
pub const AUTOMANAGED: &str = "kube-aggregator.kubernetes.io/automanaged";
const LABELS: [&str; 5] = [
    "kubernetes.io/bootstrapping",
    AUTOMANAGED,
    "ipaddress.kubernetes.io/managed-by",
    "endpoints.kubernetes.io/managed-by",
    "endpointslice.kubernetes.io/managed-by",
];
const ANNOTATIONS: [&str; 2] = ["apf.kubernetes.io/autoupdate-spec", "pv.kubernetes.io/provisioned-by"];

/// The field managers of the kubectl commands that make objects, as opposed to those that only change one.
const KUBECTL_CREATES: [&str; 6] =
    ["kubectl", "kubectl-create", "kubectl-client-side-apply", "kubectl-run", "kubectl-expose", "kubectl-replace"];

/// Where no field manager is recorded, only the annotation of `kubectl apply` tells.
pub fn is_by_kubectl(metadata: &Metadata, creator: Option<&str>) -> bool {
    creator.map_or(metadata.annotations.has_last_applied, |creator| KUBECTL_CREATES.contains(&creator))
}

/// `creator` is the object's first field manager.
pub fn made_it(id: &ObjectId, metadata: &Metadata, creator: Option<&str>) -> bool {
    let namespace = &**id.namespace();
    let name = id.name();
    let by_name = match (id.kind().group(), id.kind().name()) {
        ("", "Namespace" | "Node")
        | ("coordination.k8s.io" | "metrics.k8s.io", _)
        | ("storage.k8s.io", "CSINode" | "VolumeAttachment")
        | ("certificates.k8s.io", "CertificateSigningRequest")
        | ("networking.k8s.io", "IPAddress")
        | ("resource.k8s.io", "ResourceSlice") => true,
        ("", "ServiceAccount") => name == "default",
        ("", "ConfigMap") => name == "kube-root-ca.crt",
        ("", "Service") | ("discovery.k8s.io", "EndpointSlice") => namespace == "default" && name == "kubernetes",
        ("networking.k8s.io", "ServiceCIDR") => name == "kubernetes",
        ("scheduling.k8s.io", "PriorityClass") => name.starts_with("system-"),
        ("apiextensions.k8s.io", _) => name.split_once('.').is_some_and(|(_, group)| group == GROUP),
        _ => false,
    };
    by_name
        || matches!(namespace, "kube-public" | "kube-node-lease")
        || namespace == "kube-system" && creator.is_none_or(|creator| !KUBECTL_CREATES.contains(&creator))
        || metadata.labels.iter().any(|(key, _)| LABELS.contains(&key))
        || metadata.annotations.iter().any(|(key, _)| ANNOTATIONS.contains(&key))
}

/// The annotation by which a token Secret names its ServiceAccount.
pub const TOKEN_ACCOUNT: &str = "kubernetes.io/service-account.name";

/// The ServiceAccount whose token a Secret says that it is.
pub fn token_account(id: &ObjectId, stamps: &Stamps) -> Option<ObjectId> {
    let account = if *id.kind() == *kinds::SECRET { stamps.annotation(TOKEN_ACCOUNT) } else { None };
    Some(id.beside(&kinds::SERVICE_ACCOUNT, account?))
}
