//! What leaves each manager's source, and what the manager then deletes.

use std::{borrow::Cow, collections::BTreeSet};

use serde_json::Value;

use super::{
    delta::{After, Delta},
    merge::RenderedMerge,
    scaling::add_scaled_down,
};
use crate::{
    model::{Effect, ObjectId, UnreadReason, Why},
    render::Failure,
    tools::{
        Applies, Lookup, Tool,
        change::{Change, Manifest, ProposedMembers},
        consequences::Consequences,
        renderer_of,
    },
};

/// How the base's rendering differs from what the live manager records, which it shouldn't.
pub enum Mismatch {
    BaseNotRendered,
    Differs { only_live: Vec<ObjectId>, only_rendered: usize },
}

/// One live manager's share of a merge.
#[derive(Default)]
pub struct SourceRemovals {
    /// What its source holds now.
    pub recorded: BTreeSet<ObjectId>,
    /// Its list was read, or else the base was rendered.
    pub knows_its_source: bool,
    /// Sorted.
    pub leaving: Vec<ObjectId>,
    pub mismatch: Option<Mismatch>,
    /// Why its rendering is of no use after all.
    pub failure: Option<Failure>,
    pub consequences: Consequences,
}

impl SourceRemovals {
    pub fn is_leaving(&self, id: &ObjectId) -> bool {
        self.leaving.binary_search(id).is_ok()
    }

    pub fn of(lookup: &Lookup, merge: &RenderedMerge, tool: &dyn Tool, manager: &ObjectId, delta: &Delta) -> Self {
        let index = lookup.index;
        let listed = tool.recorded_source(lookup, manager).ok();
        let rendered = delta.before.clone().and_then(Result::ok).filter(|_| !delta.coverage.is_partial.before);
        let has_list = listed.is_some();
        // In a cluster that isn't read, a list and a rendering may spell one object differently.
        let recorded = if delta.clusters.before.is_some() { listed.or(rendered) } else { rendered.or(listed) };
        let mut removals =
            Self { knows_its_source: recorded.is_some(), recorded: recorded.unwrap_or_default(), ..Self::default() };

        let Some(members) = &removals.members_afterwards(delta) else { return removals };
        let staying: BTreeSet<_> = members.keys().map(|id| index.judged_as(id)).collect();
        let leaves = |id: &&ObjectId| delta.turns_to_another_cluster() || !staying.contains(&index.judged_as(id));
        removals.leaving = removals.recorded.iter().filter(leaves).cloned().collect();
        removals.mismatch = match &delta.before {
            Some(Err(_)) => Some(Mismatch::BaseNotRendered),
            Some(Ok(_)) if delta.clusters.before.is_none() && delta.coverage.is_partial.before => None,
            Some(Ok(rendered)) => {
                let is_in_a_missing_part = |id: &ObjectId| delta.coverage.is_partial.before && !rendered.contains(id);
                difference(&removals.recorded, rendered, |id| {
                    is_in_a_missing_part(id) || tool.may_not_record(index, manager, id)
                })
            }
            None => None,
        };

        // Only a match shows that what wasn't read changes no object.
        if let Some(input) = delta.reads.unread.first().filter(|_| removals.mismatch.is_some() || !has_list) {
            let cause = format!("it needs {input}, which can't be read");
            return Self { leaving: Vec::new(), failure: Some(Failure::not_rendered(cause)), ..removals };
        }

        let change = change_of(merge, manager, delta, members, &removals.leaving);
        let mut consequences = removals.deleted_by(lookup, tool, delta, &change);
        for id in merge.pruned_early.get(manager).into_iter().flatten() {
            consequences.add(id, Effect::uncertain(Why::OldSettings));
        }
        if removals.mismatch.is_some() || !has_list {
            doubt_the_rendering(&mut consequences);
        }
        if delta.coverage.changed_part.is_some() {
            consequences.weaken(Effect::uncertain(Why::PartNotRendered));
        }
        if delta.awaits_sync {
            consequences.weaken(Effect::uncertain(Why::AwaitsSync));
        }
        Self { consequences, ..removals }
    }

    /// `None` if they aren't known. Whatever the base doesn't render either is taken to be in a missing part, and to stay.
    fn members_afterwards<'d>(&self, delta: &'d Delta) -> Option<Cow<'d, ProposedMembers>> {
        let unchanged = |id: &ObjectId| (id.clone(), Manifest::Same(Value::Null));
        match (&delta.after, &delta.before) {
            (After::Failure(_), _) => None,
            (After::Same, _) => Some(Cow::Owned(self.recorded.iter().map(unchanged).collect())),
            (After::Renders(members), Some(Ok(before))) if delta.coverage.is_partial.after => {
                Some(Cow::Owned(self.recorded.difference(before).map(unchanged).chain(members.clone()).collect()))
            }
            (After::Renders(members), _) => Some(Cow::Borrowed(members)),
        }
    }

    /// Notes a gap if that can't be told.
    fn deleted_by(&self, lookup: &Lookup, tool: &dyn Tool, delta: &Delta, change: &Change) -> Consequences {
        let mut result = Consequences::default();
        if delta.clusters.before.is_none() {
            if !self.leaving.is_empty() || !self.knows_its_source {
                lookup.note_unread(change.manager, UnreadReason::RemoteDestination);
            }
        } else if !self.knows_its_source && matches!(delta.after, After::Renders(_)) {
            lookup.note_unread(change.manager, UnreadReason::UnreadableManager);
        } else if delta.turns_to_another_cluster() {
            result.keep(lookup, &self.leaving, Why::LeftBehind);
        } else {
            match tool.on_merge(lookup, change) {
                Some(deleted) => result = deleted,
                None => _ = lookup.note_unread(change.manager, UnreadReason::UnreadableManager),
            }
            result.deletes.extend(hooks_replaced_meanwhile(lookup, tool, delta, change).deletes);
            if tool.applies(lookup.index, change.manager, change.proposed) != Applies::Never {
                for (id, manifest) in change.members {
                    add_scaled_down(lookup, id, manifest, &mut result);
                }
            }
        }
        result
    }
}

/// What a manager that the merge adds deletes of what is there already.
pub fn first_apply(lookup: &Lookup, merge: &RenderedMerge, manager: &ObjectId, delta: &Delta) -> Option<Consequences> {
    let (tool, After::Renders(members)) = (renderer_of(manager.kind())?, &delta.after) else { return None };
    let change = change_of(merge, manager, delta, members, &[]);
    if delta.clusters.after.is_none() || tool.applies(lookup.index, manager, change.proposed) == Applies::Never {
        return None;
    }
    let mut result = tool.on_first_apply(lookup, &change);
    for (id, manifest) in members.iter() {
        add_scaled_down(lookup, id, manifest, &mut result);
    }
    if delta.awaits_sync {
        result.weaken(Effect::uncertain(Why::AwaitsSync));
    }
    Some(result).filter(|result| !result.deletes.is_empty())
}

fn change_of<'a>(
    merge: &'a RenderedMerge,
    manager: &'a ObjectId,
    delta: &'a Delta,
    members: &'a ProposedMembers,
    leaving: &'a [ObjectId],
) -> Change<'a> {
    Change {
        live: merge.live(manager),
        proposed: merge.proposed(manager),
        hooks: &delta.hooks,
        in_default_namespace: &delta.in_default_namespace,
        has_new_revision: delta.reads.follows_base,
        has_changed_reads: delta.has_changed_reads,
        is_another_chart: delta.is_another_chart,
        is_upgraded: delta.is_upgraded,
        manager,
        members,
        leaving,
    }
}

fn difference(
    recorded: &BTreeSet<ObjectId>,
    rendered: &BTreeSet<ObjectId>,
    is_excused: impl Fn(&ObjectId) -> bool,
) -> Option<Mismatch> {
    let only_live: Vec<_> = recorded.difference(rendered).filter(|id| !is_excused(id)).cloned().collect();
    let only_rendered = rendered.difference(recorded).filter(|id| !is_excused(id)).count();
    (!only_live.is_empty() || only_rendered > 0).then_some(Mismatch::Differs { only_live, only_rendered })
}

/// A manager that sees a part of the change first applies twice, and the first time runs the hooks of that part.
fn hooks_replaced_meanwhile(lookup: &Lookup, tool: &dyn Tool, delta: &Delta, change: &Change) -> Consequences {
    if delta.meanwhile.hooks.is_empty() {
        return Consequences::default();
    }
    let mut result = tool.on_merge(lookup, &Change { hooks: &delta.meanwhile.hooks, ..*change }).unwrap_or_default();
    result.deletes.retain(|edge| edge.effect.why == Why::HookReplaced);
    result.weaken(Effect::uncertain(Why::HookReplaced));
    result
}

fn doubt_the_rendering(consequences: &mut Consequences) {
    for edge in &mut consequences.deletes {
        // These take what is live, whatever the base renders to.
        if ![Why::Reinstalled, Why::Remedied, Why::HookReplaced].contains(&edge.effect.why) {
            edge.effect = edge.effect.at_most(Effect::uncertain(Why::RenderedOtherwise));
        }
    }
}
