//! What a prediction couldn't read, and whether that could hide a danger.

use std::collections::BTreeSet;

use super::prediction::Prediction;
use crate::{
    index::Index,
    model::{ClusterKind, HUB, Kind, Marks, Name, ObjectId, kinds},
    tools::{Lookup, RELEASES, Unread, is_data_kind, is_group_with_data},
};

/// The kinds that weren't read, in every cluster: those in a gap, and those that the settings exclude.
pub fn unread_kinds(index: &Index) -> Vec<ClusterKind> {
    let mut unread: Vec<_> = index.gaps().into_iter().filter(|gap| gap.name.is_none()).map(|gap| gap.at).collect();
    for cluster in index.clusters().into_iter().filter(|cluster| *cluster != *HUB) {
        let served = index.catalog(&cluster).kinds.keys();
        let excluded = served.filter(|kind| index.settings.names_as_excluded(kind));
        unread.extend(excluded.map(|kind| ClusterKind::new(&cluster, kind)));
    }
    unread
}

/// Whether an object's kind isn't read, or it can't be decoded. A release whose storage is unread is estimated instead.
pub fn is_unread(index: &Index, id: &ObjectId) -> bool {
    let is_undecoded = index.facts(id).is_some_and(|facts| facts.is(Marks::OPAQUE));
    is_undecoded
        || index.interests.stored(id.kind()).is_none() && index.read_status(id.at(), id.namespace()).is_unseen()
}

fn has_helms_annotations(index: &Index, id: &ObjectId) -> bool {
    index.facts(id).is_some_and(|facts| RELEASES.is_annotated(&facts.stamps))
}

/// Has the manifests read that could list something that goes. Helm's annotations name only the last release to apply
/// an object, so any other may list that too. An object without them may have been made anew beside its release.
pub fn read_possible_listers(lookup: &Lookup, prediction: &Prediction) {
    if lookup.estimates() {
        return;
    }
    let index = lookup.index;
    let is_ownerless = |id: &&ObjectId| index.facts(id).is_some_and(|facts| !facts.is(Marks::OWNED));
    let going: Vec<_> = prediction.outcomes.going().map(|(id, _)| id).filter(is_ownerless).collect();
    let has_annotated = going.iter().any(|id| has_helms_annotations(index, id));
    let namespaces: BTreeSet<_> = going.iter().filter_map(|id| id.namespace_id()).collect();
    for release in index.stored_managers().filter(|release| index.is_installed(release)) {
        let owner = index.storage_owner(release).and_then(|owner| index.observed_manager(owner));
        let has_inventory = owner.is_some_and(|owner| owner.state.fault.is_none());
        let is_near = release.namespace_id().is_some_and(|namespace| namespaces.contains(&namespace));
        if !has_inventory && (has_annotated || is_near) {
            // One that can't be read is noted as a gap.
            drop(RELEASES.manifest(lookup, release));
        }
    }
}

/// Whether something unread may hold data, another manager's claim, or more that would go.
pub fn may_hide_a_danger(lookup: &Lookup, prediction: &Prediction) -> bool {
    let index = lookup.index;
    let going = || prediction.outcomes.going().map(|(id, _)| id);
    let acting = || going().chain(&prediction.pruning);
    let targeted = acting().filter_map(|id| index.manager(id)?.state().target.as_ref());
    let clusters: BTreeSet<&Name> = acting().map(ObjectId::cluster).chain(targeted).chain([&*HUB]).collect();
    let has_storage = |id: &ObjectId| index.manager(id).is_some_and(|record| record.state().storage.is_some());
    let is_helms = |id: &ObjectId| {
        index.interests.stored(id.kind()).is_some() || has_storage(id) || has_helms_annotations(index, id)
    };
    // An estimate does without Helm's storage.
    let involves_helm = !lookup.estimates() && going().any(is_helms);
    let is_store = |kind: &Kind| index.interests.stored.iter().any(|stored| stored.stores.contains(kind));
    let kind_matters = |at: &ClusterKind| {
        clusters.contains(&at.cluster)
            && (may_hold_data_or_manage(index, &at.kind) || involves_helm && is_store(&at.kind))
    };
    let note_matters = |Unread { at, reason, .. }: &Unread| match *reason {
        "UnreadableManager" => true,
        "UnreadableManifest" => involves_helm,
        _ => may_hold_data_or_manage(index, &at.kind),
    };
    unread_kinds(index).iter().any(kind_matters) || lookup.unread().iter().any(note_matters)
}

/// `*` stands for whatever discovery couldn't name.
pub fn may_hold_data_or_manage(index: &Index, kind: &Kind) -> bool {
    if kind.name() == "*" {
        let has_managers = index.interests.managers.iter().any(|manager| manager.kind.group() == kind.group());
        return ["*", ""].contains(&kind.group()) || has_managers || is_group_with_data(&index.settings, kind.group());
    }
    [&*kinds::VOLUME_CLAIM, &*kinds::VOLUME].contains(&kind)
        || is_data_kind(&index.settings, kind)
        || index.interests.is_manager(kind)
}
