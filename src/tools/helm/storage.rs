//! The Secrets and ConfigMaps that hold a release's revisions, as their labels describe them.

use super::names::{RELEASE, release_id};
use crate::{
    index::TrackedReader,
    model::{ClusterKind, Gap, Name, ObjectId, ReadStatus, Revision, RevisionStatus, StoredKind, kinds},
    tools::{Metadata, json::MAX_NAME},
};

pub fn stored_kind() -> StoredKind {
    StoredKind { kind: RELEASE.clone(), stores: vec![kinds::SECRET.clone(), kinds::CONFIG_MAP.clone()], selector }
}

fn selector(release: &str) -> String {
    let is_label_value = release.len() <= 63
        && release.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        && release.trim_matches(['-', '_', '.']) == release;
    // A name that no label can hold is no release's.
    format!("owner=helm,name={}", if is_label_value { release } else { "" })
}

pub fn revision_in(id: &ObjectId, metadata: &Metadata) -> Option<Revision> {
    let labels = &metadata.labels;
    if *id.kind() != *kinds::SECRET && *id.kind() != *kinds::CONFIG_MAP || labels.get("owner") != Some("helm") {
        return None;
    }
    let version = labels.get("version").and_then(|version| version.parse().ok());
    let status = match labels.get("status").unwrap_or_default() {
        _ if version.is_none() => RevisionStatus::Unknown,
        "deployed" => RevisionStatus::Deployed,
        "superseded" => RevisionStatus::Superseded,
        "failed" => RevisionStatus::Failed,
        "uninstalling" => RevisionStatus::Uninstalling,
        "uninstalled" => RevisionStatus::Uninstalled,
        status if status.starts_with("pending") => RevisionStatus::Pending,
        _ => RevisionStatus::Unknown,
    };
    let name = labels.get("name").filter(|name| (1..=MAX_NAME).contains(&name.len()))?;
    // A revision that can't be placed may be the latest.
    let manager = release_id(id.cluster(), id.namespace(), name);
    let version = version.unwrap_or(u64::MAX);
    Some(Revision { manager, store: id.kind().clone(), version, status, object: id.clone() })
}

/// `Read` if it can be told whether a release is live; otherwise why not.
pub fn storage_status(reader: &TrackedReader, release: &ObjectId) -> ReadStatus {
    if reader.is_live(release) {
        return ReadStatus::Read;
    }
    let statuses = [&kinds::SECRET, &kinds::CONFIG_MAP]
        .map(|store| reader.read_status(&ClusterKind::new(release.cluster(), store), release.namespace()));
    statuses.into_iter().find(|status| status.is_unseen()).unwrap_or(ReadStatus::Read)
}

/// Why some release of a cluster may be live unseen.
pub fn stored_anywhere_gap(reader: &TrackedReader, cluster: &Name) -> Option<Gap> {
    storage_status(reader, &release_id(cluster, "", "")).gap()
}
