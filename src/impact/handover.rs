//! Whether one manager can be retired now that another is to hold its objects, and how.

use std::collections::{BTreeMap, BTreeSet};

use super::prediction::{Predictor, Question};
use crate::{
    model::{ClusterKind, EntryFlags, ObjectId, Propagation, Unread, UnreadReason},
    tools::{
        Lookup, TOOLS, argocd,
        consequences::{Manner, Removal, Request, Retirement},
        helm, tool_of,
    },
    verdict::{Graph, messages::name_some},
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
    /// What wasn't read, and could change the items or the steps.
    pub unread: BTreeSet<Unread>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Old,
    /// What it is about to prune doesn't count.
    New,
}

/// A manager's members. `Err` says why they aren't known.
fn members(lookup: &Lookup, manager: &ObjectId, role: Role) -> Result<BTreeSet<ObjectId>, String> {
    let index = lookup.index;
    let unreadable = || format!("The list of {manager} can't be read.");
    if index.manager_gap(manager).is_some() {
        return Err(unreadable());
    }
    if index.is_installed(manager) {
        return helm::manifest(lookup, manager).map_err(|_| unreadable());
    }
    let Some(record) = index.manager(manager) else {
        let claimants = Graph(index).claimants(manager).cloned().collect();
        return if role == Role::New { Err(format!("{manager} doesn't exist.")) } else { Ok(claimants) };
    };
    if let Some(storage) = &record.state().storage {
        lookup.request(&storage.stored_as);
    }
    if !record.is_checked() || record.state().fault.is_some() {
        return Err(unreadable());
    }
    let left_out = if role == Role::New { EntryFlags::OUTSIDE_THE_SOURCE } else { EntryFlags::HOOK };
    Ok(record
        .entries()
        .iter()
        .filter(|entry| !entry.flags.intersects(left_out))
        .map(|entry| entry.id.clone())
        .collect())
}

pub fn handover(lookup: &Lookup, old: &ObjectId, new: &ObjectId) -> Handover {
    let index = lookup.index;
    let mut result = Handover::default();
    let mut members_of = |manager, role| match members(lookup, manager, role) {
        Ok(members) => members,
        Err(obstacle) => {
            result.obstacles.push(obstacle);
            BTreeSet::new()
        }
    };
    let of_old = members_of(old, Role::Old);
    let of_new = members_of(new, Role::New);
    for manager in [old, new] {
        note_gaps_around(lookup, manager);
    }
    for id in of_old.union(&of_new) {
        note_gap(lookup, id.at(), id.namespace());
    }
    for id in of_old {
        let state = match of_new.contains(&id) {
            true if tool_of(new.kind()).is_some_and(|tool| tool.holds(lookup, new, &id)) => State::TakenOver,
            true => State::Waiting,
            false if lookup.live(&id) == Ok(None) => continue,
            false => State::OnlyOld,
        };
        result.items.insert(id, state);
    }
    let reporting_manager = index.storage_owner(new).unwrap_or(new);
    if let Some(doubt) = index.manager(reporting_manager).and_then(|record| record.state().doubt.as_ref()) {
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
        retire(lookup, old, new, &of_new, &mut result);
    }
    result.unread = lookup.unread();
    if !result.unread.is_empty() {
        result.obstacles.push("Something that could change the steps wasn't read.".into());
    }
    if !result.obstacles.is_empty() {
        result.steps.clear();
    }
    result
}

fn note_gap(lookup: &Lookup, at: &ClusterKind, namespace: &str) {
    if let Some(reason) = UnreadReason::of(lookup.index.read_status(at, namespace)) {
        lookup.note_unread(&at.id(namespace, ""), reason);
    }
}

/// Notes the gaps that could hide a manager's own storage or chart, or what it makes of stamps.
fn note_gaps_around(lookup: &Lookup, manager: &ObjectId) {
    let index = lookup.index;
    let storage = index.manager(manager).and_then(|record| record.state().storage.as_ref());
    let stored = storage.map(|storage| &storage.stored_as).or(index.interests.stored(manager.kind()).map(|_| manager));
    if let Some(stored) = stored {
        for store in index.kinds_that_show(stored).iter() {
            note_gap(lookup, store, stored.namespace());
        }
    }
    let bookkeeping = tool_of(manager.kind()).map(|tool| tool.bookkeeping(lookup, manager));
    for id in bookkeeping.iter().flatten() {
        note_gap(lookup, id.at(), id.namespace());
    }
    for gap in index.gaps() {
        let hides_settings = index.interests.settings().any(|config| {
            config.configures == *manager.kind()
                && gap.at.cluster == *manager.cluster()
                && gap.name.as_ref() == Some(&config.name)
        });
        // Only its members' stamps tell what a deleted manager held, and those may be of any kind.
        let hides_members = !index.manager_exists(manager) && gap.name.is_none();
        let hides_it = gap.at == *manager.at() && index.manager_gap(manager).is_some();
        if hides_settings || hides_members || hides_it {
            lookup.note_unread(&gap.at.id("", gap.name.as_deref().unwrap_or_default()), UnreadReason::Kind(gap.reason));
        }
    }
}

fn retire(lookup: &Lookup, old: &ObjectId, new: &ObjectId, of_new: &BTreeSet<ObjectId>, result: &mut Handover) {
    let index = lookup.index;
    let Some((old_tool, new_tool)) = tool_of(old.kind()).zip(tool_of(new.kind())) else { return };
    let mut needed = of_new.clone();
    needed.insert(new.clone());
    needed.extend(new_tool.bookkeeping(lookup, new));
    let Retirement { patch, mut leftovers, obstacles } = old_tool.retirement(lookup, old);
    result.obstacles.extend(obstacles);
    leftovers.retain(|id| index.facts(id).is_some() && !needed.contains(id));
    leftovers.sort();
    let own = index.facts(old).map(|_| old.clone());
    let predictor = Predictor::new(lookup);
    let losses = |propagation| {
        let question = Question::Delete(
            own.iter().chain(&leftovers).cloned().collect(),
            Request { propagation, manner: Manner::Disarmed },
        );
        let outcomes = predictor.predict(&question).outcomes;
        Vec::from_iter(outcomes.going().map(|(id, _)| id).filter(|id| needed.contains(id)).cloned())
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

    if result.obstacles.is_empty() {
        result.notes.extend(how_to_stop_its_return(lookup, old));
    }
    if result.items.values().any(|state| *state == State::OnlyOld) {
        result.notes.push(
            "The steps leave the OnlyOld objects in place. `kube-ownership cleanup` sorts them afterwards.".into(),
        );
    }
}

/// Whatever made the old manager makes it again, unless that is stopped in a way that doesn't delete it.
fn how_to_stop_its_return(lookup: &Lookup, old: &ObjectId) -> Vec<String> {
    let graph = Graph(lookup.index);
    let of_owner = |owner: ObjectId| {
        let how = argocd::is_generator(owner.kind(), old.kind()).then_some(argocd::HOW_TO_STOP_GENERATING);
        let how = how.unwrap_or("remove its owner reference, and have that owner stop making it");
        format!("{old} is made by {owner}, and would come back. Before the steps, {how}.")
    };
    let of_manager = |parent: ObjectId| {
        let mark = TOOLS.iter().find_map(|tool| tool.advised_mark(parent.kind(), Removal::Pruning)).unwrap_or_default();
        format!(
            "{old} is made by {parent}, and would come back. Before the steps, annotate it in that source with `{mark}`, \
             sync, and then remove it from the source."
        )
    };
    graph.owners(old).map(of_owner).chain(graph.managers(old).all().into_iter().map(of_manager)).collect()
}
