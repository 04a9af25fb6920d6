//! Helm: the annotations on a release's members, and the labels on its storage. The payload is never read.

use super::Metadata;
use crate::model::{ClusterKind, Marks, Name, ObjectId, Stamps, kinds};

pub const RELEASE_NAME: &str = "meta.helm.sh/release-name";
pub const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
pub const STORAGE_LABELS: [&str; 4] = ["owner", "name", "status", "version"];
/// Helm applies under the name of whatever program embeds it.
pub const WRITERS: &[&str] = &["helm", "helm-controller", "terraform-provider-helm"];

/// One stored revision of a release. Ordered so that each store's latest comes last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision {
    pub release: ObjectId,
    pub store: ClusterKind,
    pub version: u64,
    pub live: bool,
    pub object: ObjectId,
}

pub fn release_id(cluster: &Name, namespace: &str, name: &str) -> ObjectId {
    ClusterKind::new(cluster, &kinds::RELEASE).id(namespace, name)
}

fn can_store(id: &ObjectId) -> bool {
    *id.kind() == *kinds::SECRET || *id.kind() == *kinds::CONFIG_MAP
}

pub(super) fn is_storage(id: &ObjectId, metadata: &Metadata) -> bool {
    can_store(id) && metadata.labels.get("owner") == Some("helm")
}

pub fn revision(id: &ObjectId, stamps: &Stamps) -> Option<Revision> {
    stamps.label("owner").filter(|&owner| &**owner == "helm" && can_store(id))?;
    let version = stamps.label("version").and_then(|version| version.parse().ok());
    Some(Revision {
        release: release_id(id.cluster(), id.namespace(), stamps.label("name").filter(|name| !name.is_empty())?),
        store: id.at().clone(),
        // A revision that can't be placed may be the latest.
        version: version.unwrap_or(u64::MAX),
        live: version.is_none() || stamps.label("status").is_none_or(|status| &**status != "uninstalled"),
        object: id.clone(),
    })
}

pub(super) fn marks(metadata: &Metadata) -> Marks {
    let policy = metadata.annotations.get("helm.sh/resource-policy");
    let mut marks = Marks::empty();
    marks.set(Marks::KEEP, policy.is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep")));
    marks.set(Marks::HOOK, metadata.annotations.get("helm.sh/hook").is_some());
    marks
}
