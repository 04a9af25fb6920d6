//! Owner references, resolved as the garbage collector resolves them, and the owners that have no reference.

use super::reader::TrackedReader;
use crate::{
    index::Index,
    managers::{flux, helm},
    model::{ClusterKind, Facts, Gap, Kind, Marks, ObjectId, Owner, ReadStatus, Reason, builtin, kinds},
};

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
pub enum OwnerState {
    Found,
    Gone,
    Replaced,
    Unresolvable,
    Excluded,
    Withheld,
    /// With a gap, or with none if a complete catalog lacks the kind or version.
    Unknown(Option<Gap>),
}

impl OwnerState {
    pub fn reason(self) -> Option<Reason> {
        match self {
            Self::Found | Self::Excluded => None,
            Self::Gone => Some(Reason::OwnerGone),
            Self::Replaced => Some(Reason::OwnerReplaced),
            Self::Unresolvable => Some(Reason::OwnerUnresolvable),
            Self::Withheld => Some(Reason::Gap(Gap::Forbidden)),
            Self::Unknown(gap) => Some(gap.map_or(Reason::OwnerKindNotServed, Reason::Gap)),
        }
    }
}

pub struct ResolvedOwner {
    pub id: ObjectId,
    pub state: OwnerState,
}

/// What each of a live object's owner references resolves to.
pub fn owners_of(index: &Index, dependent: &ObjectId) -> Vec<ResolvedOwner> {
    let reader = TrackedReader::new(index);
    index.facts(dependent).iter().flat_map(|facts| facts.owners()).map(|o| resolve(&reader, dependent, o)).collect()
}

pub(super) fn resolve(reader: &TrackedReader, dependent: &ObjectId, owner: &Owner) -> ResolvedOwner {
    let (api_version, kind) = &*owner.written_type;
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let written = ClusterKind::new(dependent.cluster(), &Kind::new(group, kind));
    let spelled = respell(reader, &written);
    let at = spelled.as_ref().unwrap_or(&written);
    let catalog = reader.catalog_for(at);
    let namespaced = catalog.is_namespaced(&at.kind);
    let id = at.id(if namespaced == Some(false) { "" } else { dependent.namespace() }, &owner.name);
    let read_status = reader.read_status(at, id.namespace());
    let any_version = matches!(version, "" | "__internal");
    let served = catalog.kinds.get(&at.kind).filter(|info| any_version || info.versions.iter().any(|v| v == version));

    let state = if api_version.is_empty() || version.contains('/') || kind.is_empty() || owner.name.is_empty() {
        OwnerState::Unresolvable
    } else if read_status == ReadStatus::Excluded {
        OwnerState::Excluded
    } else if spelled.is_none() || read_status == ReadStatus::Gap(Gap::AmbiguousKind) {
        OwnerState::Unknown(Some(Gap::AmbiguousKind))
    } else if served.is_none_or(|info| !info.fresh) {
        OwnerState::Unknown(
            reader.catalog(&at.cluster).discovery_gap(group).or(read_status.gap().filter(|_| served.is_some())),
        )
    } else if namespaced == Some(true) && dependent.namespace().is_empty() {
        OwnerState::Unresolvable
    } else {
        look_up(reader, &id, owner, read_status.gap())
    };
    ResolvedOwner { id, state }
}

fn look_up(reader: &TrackedReader, id: &ObjectId, owner: &Owner, gap: Option<Gap>) -> OwnerState {
    match (reader.owner(id, &owner.uid).map(|live| live.uid.may_be(&owner.uid)), gap) {
        // Through a passing gap an owner that was there counts as there: otherwise every Pod would become a finding.
        (Some(true), gap) if gap.is_none_or(Gap::is_passing) => OwnerState::Found,
        (_, Some(Gap::Forbidden)) => OwnerState::Withheld,
        (_, Some(gap)) => OwnerState::Unknown(Some(gap)),
        (Some(_), None) => OwnerState::Replaced,
        (None, None) => OwnerState::Gone,
    }
}

/// The kind that an all-lowercase spelling stands for. `None` if it could be several.
fn respell(reader: &TrackedReader, written: &ClusterKind) -> Option<ClusterKind> {
    let (group, spelling) = (written.kind.group(), written.kind.name());
    if spelling.chars().any(char::is_uppercase) {
        return Some(written.clone());
    }
    let mut kinds = reader.catalog(&written.cluster).spelled(group, spelling);
    let kind = kinds.next().or_else(|| builtin::catalog().spelled(group, spelling).next());
    kinds.next().is_none().then(|| ClusterKind::new(&written.cluster, kind.unwrap_or(&written.kind)))
}

/// What an object that has no owner reference was made for. It may not exist, and never dangles.
pub struct InferredOwner(pub ObjectId);

pub fn inferred_owner(index: &Index, id: &ObjectId) -> Option<InferredOwner> {
    infer(&TrackedReader::new(index), id, index.facts(id)?)
}

pub(super) fn infer(reader: &TrackedReader, id: &ObjectId, facts: &Facts) -> Option<InferredOwner> {
    if facts.is(Marks::OWNED) {
        return None;
    }
    let stamps = &facts.stamps;
    let beside = |kind: &str, name: &str| ClusterKind::new(id.cluster(), &Kind::new("", kind)).id(id.namespace(), name);
    let owner = match (id.kind().group(), id.kind().name()) {
        ("", "Endpoints") => Some(beside("Service", id.name())),
        ("", "PersistentVolumeClaim") => stateful_set(reader, id),
        ("", "Secret") if let Some(account) = stamps.annotation("kubernetes.io/service-account.name") => {
            Some(beside("ServiceAccount", account))
        }
        // One that a chart templates has Helm's annotations too.
        ("source.toolkit.fluxcd.io", "HelmChart") if stamps.annotation(helm::RELEASE_NAME).is_none() => {
            let [name, namespace] = flux::HELM_RELEASE_LABELS.map(|key| stamps.label(key));
            Some(ClusterKind::new(id.cluster(), &kinds::HELM_RELEASE).id(namespace?, name?))
        }
        _ => helm::revision(id, stamps).map(|revision| revision.release),
    };
    owner.map(InferredOwner)
}

/// A claim is named `<template>-<statefulset>-<ordinal>`, and both names may hold dashes.
fn stateful_set(reader: &TrackedReader, claim: &ObjectId) -> Option<ObjectId> {
    let (prefix, ordinal) = claim.name().rsplit_once('-')?;
    if ordinal.is_empty() || !ordinal.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let at = ClusterKind::new(claim.cluster(), &kinds::STATEFUL_SET);
    let may_exist = !matches!(reader.read_status(&at, claim.namespace()), ReadStatus::Read | ReadStatus::NotServed);
    let mut candidates = prefix.match_indices('-').map(|(dash, _)| at.id(claim.namespace(), &prefix[dash + 1..]));
    candidates.clone().find(|id| reader.object(id).is_some()).or_else(|| candidates.next_back().filter(|_| may_exist))
}
