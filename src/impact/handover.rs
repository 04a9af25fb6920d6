//! Whether one manager can be retired now that another is to hold its objects, and how.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    flags::managers_of,
    prediction::{Predictor, Question},
};
use crate::{
    index::ReportLink,
    model::{EntryFlags, ObjectId, Outcome, Propagation},
    tools::{
        Estate,
        consequences::{Request, Retirement},
        helm, tool_of,
    },
    verdict::{OwnerState, messages::name_some, owners_of},
};

/// How far one of the old manager's objects has come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, serde::Serialize)]
pub enum State {
    Waiting,
    OnlyOld,
    TakenOver,
}

/// One thing to do to retire the old manager.
pub enum Step {
    Patch(ObjectId, serde_json::Value),
    /// Objects of one kind and namespace.
    Delete(Vec<ObjectId>, Propagation),
}

/// Where a hand-over stands.
#[derive(Default)]
pub struct Handover {
    /// Why the old manager can't be retired yet. While there is any, there are no steps.
    pub obstacles: Vec<String>,
    pub items: BTreeMap<ObjectId, State>,
    pub steps: Vec<Step>,
    pub notes: Vec<String>,
}

/// A manager's members, without those that it is about to prune if `wanted_only`. `Err` says why they aren't known.
fn members(estate: &Estate, manager: &ObjectId, wanted_only: bool) -> Result<BTreeSet<ObjectId>, String> {
    let (index, unreadable) = (estate.index, || format!("The list of {manager} can't be read."));
    if index.manager_gap(manager).is_some() {
        return Err(unreadable());
    }
    if index.is_installed(manager) {
        return helm::manifest(estate, manager).map(BTreeSet::from_iter).ok_or_else(unreadable);
    }
    let Some(record) = index.manager(manager) else {
        let claimants = index.linked_to(manager).filter(|(link, _)| *link == ReportLink::Claims);
        let claimants = claimants.flat_map(|(_, objects)| objects).cloned().collect();
        return if wanted_only { Err(format!("{manager} doesn't exist.")) } else { Ok(claimants) };
    };
    record.state().storage.iter().for_each(|storage| estate.request(&storage.stored_as));
    if !record.is_checked() || record.state().fault.is_some() {
        return Err(unreadable());
    }
    let left_out = if wanted_only {
        EntryFlags::HOOK | EntryFlags::REQUIRES_PRUNING | EntryFlags::NOT_APPLIED
    } else {
        EntryFlags::HOOK
    };
    Ok(record
        .entries()
        .iter()
        .filter(|entry| !entry.flags.intersects(left_out))
        .map(|entry| entry.id.clone())
        .collect())
}

pub fn handover(estate: &Estate, old: &ObjectId, new: &ObjectId) -> Handover {
    let (index, mut result) = (estate.index, Handover::default());
    let [of_old, of_new] = [(old, false), (new, true)].map(|(manager, wanted_only)| {
        members(estate, manager, wanted_only).map_err(|obstacle| result.obstacles.push(obstacle)).unwrap_or_default()
    });
    for id in of_old {
        let state = match of_new.contains(&id) {
            true if tool_of(new.kind()).is_some_and(|tool| tool.holds(estate, new, &id)) => State::TakenOver,
            true => State::Waiting,
            false if estate.live(&id) == Ok(None) => continue,
            false => State::OnlyOld,
        };
        result.items.insert(id, state);
    }
    let speaker = index.storage_owner(new).unwrap_or(new);
    if let Some(doubt) = index.manager(speaker).and_then(|record| record.state().doubt.as_ref()) {
        result.obstacles.push(format!("{new} is in the middle of a change, or failed at one ({doubt})."));
    }
    if result.items.values().any(|state| *state == State::Waiting) {
        result
            .obstacles
            .push(format!("{new} hasn't applied all that it lists. Sync it, and keep {old} from applying again."));
    } else if result.obstacles.is_empty() && result.items.values().all(|state| *state == State::OnlyOld) {
        result.obstacles.push(format!("{new} lists none of the objects of {old}."));
    }
    if let Some(owner) = index.storage_owner(old).filter(|owner| *owner != new) {
        result.obstacles.push(format!("{old} belongs to {owner}. Name that instead."));
    }
    if result.obstacles.is_empty() {
        retire(estate, old, new, &of_new, &mut result);
    }
    result
}

fn retire(estate: &Estate, old: &ObjectId, new: &ObjectId, of_new: &BTreeSet<ObjectId>, result: &mut Handover) {
    let (index, Some((old_tool, new_tool))) = (estate.index, tool_of(old.kind()).zip(tool_of(new.kind()))) else {
        return;
    };
    let needed: BTreeSet<_> =
        new_tool.bookkeeping(estate, new).into_iter().chain(of_new.iter().chain([new]).cloned()).collect();
    let Retirement { patch, mut leftovers } = old_tool.retirement(estate, old);
    leftovers.retain(|id| index.facts(id).is_some() && !needed.contains(id));
    leftovers.sort();
    let own = index.facts(old).map(|_| old.clone());
    let predictor = Predictor::new(estate);
    let losses = |propagation| {
        let question = Question::Delete(
            own.iter().chain(&leftovers).cloned().collect(),
            Request { propagation, is_disarmed: true, is_via_tool: false },
        );
        let fates = predictor.predict(&question).fates;
        Vec::from_iter(
            fates
                .into_iter()
                .filter(|(id, fate)| fate.outcome != Outcome::Kept && needed.contains(id))
                .map(|(id, _)| id),
        )
    };
    let Some(propagation) =
        [Propagation::Background, Propagation::Orphan].into_iter().find(|&way| losses(way).is_empty())
    else {
        return result
            .obstacles
            .push(format!("Retiring {old} would delete what {new} needs: {}", name_some(losses(Propagation::Orphan))));
    };
    result.steps.extend(own.clone().zip(patch).map(|(id, patch)| Step::Patch(id, patch)));
    result.steps.extend(own.map(|id| Step::Delete(vec![id], propagation)));
    let groups = leftovers.chunk_by(|a, b| (a.at(), a.namespace()) == (b.at(), b.namespace()));
    result.steps.extend(groups.map(|group| Step::Delete(group.to_vec(), propagation)));

    let owners =
        owners_of(index, old).into_iter().filter(|owner| owner.state == OwnerState::Found).map(|owner| owner.id);
    let parents: BTreeSet<_> = owners.chain(managers_of(index, old, &mut Default::default(), 0)).collect();
    if !parents.is_empty() {
        let parents = name_some(parents);
        result.notes.push(format!("{old} is made by {parents} Stop that first, without pruning it, or it comes back."));
    }
    if result.items.values().any(|state| *state == State::OnlyOld) {
        result.notes.push(
            "The steps leave the OnlyOld objects in place. `kube-ownership cleanup` sorts them afterwards.".into(),
        );
    }
}
