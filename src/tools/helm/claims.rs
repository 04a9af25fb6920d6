//! Helm's annotations, and the release that they name.

use super::{
    names::{HOOK, RELEASE, RELEASE_NAME, RELEASE_NAMESPACE, is_helm, release_id},
    storage::storage_status,
};
use crate::{
    index::{Absence, live_revisions},
    model::{Name, ObjectId, Pair, ReadStatus, Reason, Revision, Stamps},
    tools::{Claim, ClaimedState, IgnoredBecause, Stamp, Stamped, claim::claimed_state, json::MAX_NAME},
};

fn annotation<'a>(stamps: &'a Stamps, key: &str) -> Option<&'a Pair> {
    stamps.annotation_pair(key).filter(|pair| (1..=MAX_NAME).contains(&pair.value.len()))
}

fn release_namespace(stamps: &Stamps) -> Option<Name> {
    annotation(stamps, RELEASE_NAMESPACE).map(|pair| pair.value.clone())
}

pub fn is_annotated(stamps: &Stamps) -> bool {
    annotation(stamps, RELEASE_NAME).is_some()
}

pub fn is_hook(stamps: &Stamps) -> bool {
    stamps.annotation(HOOK).is_some()
}

/// Whether an object's annotations name this release.
pub fn names_release(stamps: &Stamps, release: &ObjectId) -> bool {
    stamps.annotation(RELEASE_NAME).is_some_and(|name| **name == *release.name())
        && release_namespace(stamps).is_none_or(|namespace| namespace == *release.namespace())
}

/// The release that an object's annotations name, whoever wrote them.
pub fn named_release(object: &Stamped) -> Option<ObjectId> {
    let name = &annotation(object.stamps, RELEASE_NAME)?.value;
    let named = release_id(object.id.cluster(), &release_namespace(object.stamps).unwrap_or_default(), name);
    // Without a namespace the annotations fit every release of that name; a live one, and a near one, come first.
    let revisions = object.reader.revisions(&named);
    let is_far = |revision: &&Revision| revision.manager.namespace() != object.id.namespace();
    let found = live_revisions(&revisions).min_by_key(is_far).or(revisions.iter().copied().min_by_key(is_far));
    Some(found.map_or(named, |revision| revision.manager.clone()))
}

pub fn stamps(object: &Stamped, earlier: &[Stamp]) -> Vec<Stamp> {
    let Some(name) = annotation(object.stamps, RELEASE_NAME) else { return Vec::new() };
    let running_helm = earlier.iter().find_map(|stamp| stamp.runs_helm_as);
    let ignored_because =
        if running_helm.is_some_and(|running_helm| !object.stamps.has_author(name, |author| author != running_helm)) {
            Some(IgnoredBecause::PartOfHelmRelease)
        } else {
            let is_secondary = earlier.iter().any(|stamp| stamp.ignored_because.is_none());
            object
                .inherited(name, |author| is_helm(author, object.reader.settings()))
                .or(is_secondary.then_some(IgnoredBecause::Secondary))
        };
    let kind = RELEASE.clone();
    let namespace = release_namespace(object.stamps);
    vec![Stamp {
        kind,
        namespace,
        name: name.value.clone(),
        source: name.clone(),
        is_label: false,
        names_its_object: false,
        ignored_because,
        runs_helm_as: None,
    }]
}

pub fn resolve(object: &Stamped) -> Option<Claim> {
    let reader = object.reader;
    let release = named_release(object)?;
    let manager = reader.stamp_owner(&release).unwrap_or(&release).clone();
    if let Some(state) = reader.manager(&manager) {
        return Some(Claim { claimed_state: claimed_state(reader, &manager, state), manager });
    }
    // A HelmRelease that can't be seen may own it, and have a list.
    let hidden_owner = || reader.hidden_storage_owners(object.id.cluster());
    let claimed_state = if reader.is_live(&release) {
        ClaimedState::LiveRelease { doubt: hidden_owner().map(Reason::Gap) }
    } else if reader.settings().is_external(&release) {
        ClaimedState::Absent(Absence::External)
    } else if storage_status(reader, &release) != ReadStatus::Read {
        ClaimedState::Absent(Absence::ClaimsOnly)
    } else {
        ClaimedState::Absent(hidden_owner().map_or(Absence::Gone, Absence::Unknown))
    };
    Some(Claim { manager, claimed_state })
}

/// The release whose annotations an object carries.
pub fn annotated_for(id: &ObjectId, stamps: &Stamps) -> Option<ObjectId> {
    let name = &annotation(stamps, RELEASE_NAME)?.value;
    Some(release_id(id.cluster(), &release_namespace(stamps).unwrap_or(id.namespace().clone()), name))
}
