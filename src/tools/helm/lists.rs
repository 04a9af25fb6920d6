//! A release's list, from the manifests of the revisions that matter.

use std::collections::BTreeSet;

use super::{claims::is_hook, names::RELEASE, storage::stored_anywhere_gap};
use crate::{
    index::{EvidenceChanges, Index, live_revisions},
    model::{Entry, ListFault, Manager, ManagerState, Name, NewSummary, ObjectId, Revision, RevisionStatus, kinds},
    tools::Stamped,
};

pub fn derive(index: &mut Index, changes: &EvidenceChanges) {
    let settings = index.settings.clone();
    if changes.stored.is_empty() || !(settings.helm.read_manifests || index.has_requests()) {
        return;
    }
    for release in changes.stored.iter().filter(|release| *release.kind() == *RELEASE) {
        derive_one(index, release);
    }
    if settings.unmanaged {
        let unread = index.unknown_contents().map(|object| object.namespace().clone()).collect();
        index.set_summary(NewSummary::UnknownHooks(unread));
    }
}

fn derive_one(index: &mut Index, release: &ObjectId) {
    let settings = index.settings.clone();
    let owner = index.storage_owner(release).cloned();
    let observed = owner.as_ref().and_then(|owner| index.observed_manager(owner)).map(|owner| owner.state.clone());
    let needs_list = observed.as_ref().is_none_or(|state| state.fault == Some(ListFault::NoInventory));
    // A HelmRelease with an inventory needs its storage read only for the names of its hooks.
    let is_read = index.is_requested(release) || settings.helm.read_manifests && (needs_list || settings.unmanaged);
    let all: Vec<_> = index.revisions(release).into_iter().cloned().collect();
    let current = if is_read { current_revisions(index, release) } else { Vec::new() };
    for revision in &all {
        if current.contains(revision) {
            index.want_contents(&revision.object);
        } else {
            index.forget_contents(&revision.object);
        }
    }
    let holder = owner.as_ref().unwrap_or(release);
    let plain = ManagerState {
        target: Some(release.cluster().clone()),
        default_namespace: release.namespace().clone(),
        ..ManagerState::default()
    };
    let derived =
        (needs_list && !current.is_empty()).then(|| with_list(index, holder, observed.unwrap_or(plain), &current));
    if owner.is_some() {
        index.set_derived_manager(release, None);
    }
    index.set_derived_manager(holder, derived);
}

/// The latest revision of a live release, and while that isn't deployed, the one that is.
pub fn current_revisions(index: &Index, release: &ObjectId) -> Vec<Revision> {
    let all = index.revisions(release);
    let mut current = Vec::new();
    for latest in live_revisions(&all) {
        let deployed =
            all.iter().copied().rfind(|other| other.store == latest.store && other.status == RevisionStatus::Deployed);
        current.extend(deployed.filter(|deployed| *deployed != latest).cloned());
        current.push(latest.clone());
    }
    current
}

fn with_list(index: &Index, holder: &ObjectId, mut state: ManagerState, current: &[Revision]) -> Manager {
    let mut entries = Vec::<Entry>::new();
    let mut is_whole = true;
    state.fault = None;
    state.is_from_storage = true;
    for revision in current {
        match index.contents(&revision.object) {
            Some(Some(contents)) => entries.extend(contents.entries.iter().cloned()),
            Some(None) => state.fault = Some(ListFault::UnreadableManifest),
            None => is_whole = false,
        }
        if revision.status != RevisionStatus::Deployed {
            state.doubt.get_or_insert_with(|| (*format!("Release{}", <&str>::from(revision.status))).into());
        }
    }
    if state.fault.is_some() {
        entries.clear();
    } else if !is_whole {
        state.doubt.get_or_insert_with(|| "ManifestNotRead".into());
        entries.extend(index.manager(holder).iter().flat_map(|record| record.recorded.entries.iter().cloned()));
    }
    entries.sort();
    entries.dedup_by(|a, b| a.id == b.id);
    Manager { state, entries: entries.into() }
}

/// Helm stamps no hook, so only the releases' own lists of hooks show that one is left over.
pub fn is_stray_hook(object: &Stamped) -> bool {
    let reader = object.reader;
    let namespace = object.id.namespace();
    let may_be_named =
        |unread: &BTreeSet<Name>| unread.contains(namespace) || namespace.is_empty() && !unread.is_empty();
    reader.settings().helm.read_manifests
        && is_hook(object.stamps)
        && !reader.is_stored_hook(object.id)
        && !may_be_named(reader.unknown_hooks())
        && stored_anywhere_gap(reader, object.id.cluster()).is_none()
        && !reader.settings().excludes(&kinds::SECRET)
}
