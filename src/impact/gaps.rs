//! What a prediction couldn't read, and whether that could hide a danger. Every answer takes its gaps from here.

use std::{cell::LazyCell, collections::BTreeSet};

use super::{
    data::{all_data, is_scratch},
    prediction::Prediction,
};
use crate::{
    index::{GapRecord, Index},
    model::{AnswerGap, ClusterKind, Gap, HUB, Kind, ListFault, Marks, Name, ObjectId, Unread, UnreadReason, kinds},
    tools::{Lookup, helm, is_data_kind, is_group_with_data, renderer_of},
    verdict::{Graph, owners_of},
};

/// What wasn't read in any cluster: the kinds and the tools' settings that are in a gap, and the kinds that are excluded.
pub fn unread_anywhere(index: &Index) -> Vec<Unread> {
    let in_a_gap = |GapRecord { at, name, except, reason }| Unread {
        name: name.unwrap_or_default(),
        except,
        ..Unread::kind(at, UnreadReason::Kind(reason))
    };
    let mut unread: Vec<_> = index.gaps().into_iter().map(in_a_gap).collect();
    for cluster in index.clusters().into_iter().filter(|cluster| *cluster != *HUB) {
        let served = index.catalog(&cluster).kinds.keys();
        let excluded = served.filter(|kind| index.settings.names_as_excluded(kind));
        unread.extend(excluded.map(|kind| Unread::kind(ClusterKind::new(&cluster, kind), UnreadReason::Excluded)));
    }
    unread
}

/// The whole kinds among those.
pub fn unread_kinds(index: &Index) -> Vec<ClusterKind> {
    unread_anywhere(index).into_iter().filter(|unread| unread.name.is_empty()).map(|unread| unread.at).collect()
}

/// Whether an object's kind isn't read, or it can't be decoded. A release whose storage is unread is estimated instead.
pub fn is_unread(index: &Index, id: &ObjectId) -> bool {
    index.is_undecoded(id)
        || index.interests.stored(id.kind()).is_none() && index.read_status(id.at(), id.namespace()).is_unseen()
}

/// The managers that may hold any object of a cluster that is read. A ready release holds what has its annotations.
pub fn managers_without_a_list(index: &Index) -> Vec<Unread> {
    let mut unread = Vec::new();
    for (id, record) in index.managers() {
        let state = record.state();
        if let Some(fault) = state.fault
            && (record.is_checked() || fault == ListFault::NoDestination)
            && state.storage.as_ref().is_none_or(|storage| !storage.is_installed)
            && index.interests.stored(id.kind()).is_none()
        {
            unread.push(Unread::object(id, UnreadReason::List(fault)));
        }
    }
    unread.sort();
    unread
}

/// Whether an object is to leave its source, and no manager that it names lists it. It may then be in any manager's.
fn has_unknown_source(index: &Index, prediction: &Prediction) -> bool {
    prediction.leaving.iter().any(|id| !Graph(index).managers(id).is_listed_by_one_it_names())
}

fn has_helms_annotations(index: &Index, id: &ObjectId) -> bool {
    index.facts(id).is_some_and(|facts| helm::is_annotated(&facts.stamps))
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
    let has_unknown_source = has_unknown_source(index, prediction);
    for release in index.stored_managers().filter(|release| index.is_installed(release)) {
        let owner = index.storage_owner(release).and_then(|owner| index.observed_manager(owner));
        let has_inventory = owner.is_some_and(|owner| owner.state.fault.is_none());
        let is_near = release.namespace_id().is_some_and(|namespace| namespaces.contains(&namespace));
        let may_be_a_source = has_unknown_source && owner.is_some();
        if !has_inventory && (has_annotated || is_near || may_be_a_source) {
            // One that can't be read is noted as a gap.
            drop(helm::manifest(lookup, release));
        }
    }
}

/// All that a prediction lacks. Any kind that wasn't read may hold a dependent, but only some may hold data, another
/// manager's claim, or more that would go.
pub fn gaps_of(lookup: &Lookup, prediction: &Prediction) -> Vec<AnswerGap> {
    let index = lookup.index;
    let going = || prediction.outcomes.going().map(|(id, _)| id);
    let acting = || going().chain(&prediction.pruning);
    let targeted = acting().filter_map(|id| index.manager(id)?.state().target.as_ref());
    let clusters: BTreeSet<&Name> = acting().map(ObjectId::cluster).chain(targeted).chain([&*HUB]).collect();
    // An estimate does without Helm's storage.
    let needs_storage = !lookup.estimates() && going().any(|id| needs_helms_storage(index, id));
    let is_store = |kind: &Kind| index.interests.stored.iter().any(|stored| stored.stores.contains(kind));
    let above_data = LazyCell::new(|| if lookup.estimates() { BTreeSet::new() } else { owner_kinds_of_data(index) });
    let may_lead_to_data = |at: &ClusterKind| {
        may_hold_data_or_manage(index, &at.kind) || going().next().is_some() && above_data.contains(at)
    };
    let of_a_kind = |unread: Unread| AnswerGap {
        may_hide_a_danger: unread.name.is_empty()
            && clusters.contains(&unread.at.cluster)
            && (may_lead_to_data(&unread.at) || needs_storage && is_store(&unread.at.kind)),
        unread,
    };
    let of_a_read = |unread: Unread| AnswerGap {
        may_hide_a_danger: match unread.reason {
            UnreadReason::UnreadableManager => true,
            UnreadReason::UnreadableManifest => needs_storage,
            _ => may_lead_to_data(&unread.at),
        },
        unread,
    };
    let mut noted = lookup.unread();
    if !lookup.estimates() && going().next().is_some() {
        // Their owners aren't known, so any may go too.
        noted.extend(lookup.undecoded().iter().map(|id| Unread::object(id, UnreadReason::Kind(Gap::ReadError))));
    }
    let mut gaps: Vec<_> = unread_anywhere(index).into_iter().map(of_a_kind).collect();
    gaps.extend(noted.iter().cloned().map(of_a_read));
    let has_unknown_source = has_unknown_source(index, prediction);
    if !lookup.estimates() && (has_unknown_source || going().next().is_some()) {
        // An object may be in their sources although it doesn't name them.
        for unread in managers_without_a_list(index).into_iter().filter(|unread| !noted.contains(unread)) {
            gaps.push(AnswerGap { unread, may_hide_a_danger: has_unknown_source });
        }
    }
    gaps
}

/// All that a merge's prediction lacks. `loses_data_elsewhere` is asked of each manager whose cluster isn't read.
pub fn gaps_of_merge(
    lookup: &Lookup,
    prediction: &Prediction,
    loses_data_elsewhere: impl Fn(&ObjectId) -> bool,
) -> Vec<AnswerGap> {
    read_possible_listers(lookup, prediction);
    let mut gaps = gaps_of(lookup, prediction);
    for AnswerGap { unread, may_hide_a_danger } in &mut gaps {
        if unread.reason == UnreadReason::RemoteDestination {
            *may_hide_a_danger = loses_data_elsewhere(&unread.id());
        } else {
            // An unread manager may follow this branch.
            *may_hide_a_danger |= renderer_of(&unread.at.kind).is_some();
        }
    }
    // With nothing that goes, another kind has no dependent to hide.
    if prediction.outcomes.going().next().is_none() {
        let noted = lookup.unread();
        gaps.retain(|gap| gap.may_hide_a_danger || gap.unread.at.kind.name() == "*" || noted.contains(&gap.unread));
    }
    gaps
}

/// Whether only a release's manifest tells all that goes with an object. An inventory lists the same.
fn needs_helms_storage(index: &Index, id: &ObjectId) -> bool {
    let has_inventory = |manager: &ObjectId| {
        let state = index.manager(manager).map(|record| record.state()).filter(|state| state.storage.is_some());
        state.map(|state| state.fault.is_none() && !state.is_from_storage)
    };
    index.interests.stored(id.kind()).is_some()
        || has_inventory(id) == Some(false)
        || has_helms_annotations(index, id) && !index.listers(id).any(|(lister, _)| has_inventory(lister) == Some(true))
}

/// The garbage collector reaches data through these, so a deletion may do that unseen if one isn't read.
fn owner_kinds_of_data(index: &Index) -> BTreeSet<ClusterKind> {
    let mut queue = all_data(index);
    let mut seen = BTreeSet::new();
    queue.retain(|id| !is_scratch(index, id));
    while let Some(id) = queue.pop() {
        queue
            .extend(owners_of(index, &id).into_iter().map(|owner| owner.id).filter(|owner| seen.insert(owner.clone())));
    }
    seen.iter().map(|owner| owner.at().clone()).collect()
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
