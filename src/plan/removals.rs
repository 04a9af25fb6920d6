//! What leaves each manager's source, and what the manager then deletes.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    delta::{After, Delta},
    merge::RenderedMerge,
    scaling::add_scaled_down,
};
use crate::{
    model::{Effect, ObjectId, UnreadReason, Why},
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
    pub consequences: Consequences,
}

impl SourceRemovals {
    pub fn is_leaving(&self, id: &ObjectId) -> bool {
        self.leaving.binary_search(id).is_ok()
    }

    pub fn of(lookup: &Lookup, merge: &RenderedMerge, tool: &dyn Tool, manager: &ObjectId, delta: &Delta) -> Self {
        let index = lookup.index;
        let is_read = delta.clusters[0].is_some();
        let listed = tool.recorded_source(lookup, manager).ok();
        let has_list = listed.is_some();
        let knows_its_source = has_list || matches!(delta.before, Some(Ok(_)));
        // Without a list, the base's rendering stands in.
        let rendered = || delta.before.clone()?.ok();
        // In a cluster that isn't read, a list and a rendering may spell one object differently.
        let recorded = if is_read { listed.or_else(rendered) } else { rendered().or(listed) }.unwrap_or_default();
        let unchanged: ProposedMembers;
        let members = match &delta.after {
            After::Failure(_) => return Self { recorded, knows_its_source, ..Self::default() },
            After::Renders(members) => members,
            After::Same => {
                unchanged = recorded.iter().map(|id| (id.clone(), Manifest::Same(Value::Null))).collect();
                &unchanged
            }
        };
        let staying: BTreeSet<_> = members.keys().map(|id| index.judged_as(id)).collect();
        let turns_away = delta.clusters[0] != delta.clusters[1];
        let leaving: Vec<_> =
            recorded.iter().filter(|id| turns_away || !staying.contains(&index.judged_as(id))).cloned().collect();
        let mismatch = match &delta.before {
            Some(Err(_)) => Some(Mismatch::BaseNotRendered),
            Some(Ok(rendered)) => difference(&recorded, rendered, |id| tool.may_not_record(index, manager, id)),
            None => None,
        };
        let mut consequences = Consequences::default();
        if !is_read || !knows_its_source && matches!(delta.after, After::Renders(_)) {
            if !leaving.is_empty() || !knows_its_source {
                lookup.note_unread(
                    manager,
                    if is_read { UnreadReason::UnreadableManager } else { UnreadReason::RemoteDestination },
                );
            }
        } else if turns_away {
            consequences.keep(lookup, &leaving, Why::LeftBehind);
        } else {
            let change = change_of(merge, manager, delta, members, &leaving);
            consequences = tool.on_merge(lookup, &change).unwrap_or_else(|| {
                lookup.note_unread(manager, UnreadReason::UnreadableManager);
                Consequences::default()
            });
            if tool.applies(index, manager, change.proposed) != Applies::Never {
                for (id, manifest) in members.iter() {
                    add_scaled_down(lookup, id, manifest, &mut consequences);
                }
            }
        }
        for id in merge.pruned_early.get(manager).into_iter().flatten() {
            consequences.add(id, Effect::uncertain(Why::OldSettings));
        }
        if mismatch.is_some() || !has_list {
            // An uninstall takes the live release, whatever either side renders.
            for edge in consequences
                .deletes
                .iter_mut()
                .filter(|edge| ![Why::Reinstalled, Why::Remedied, Why::HookReplaced].contains(&edge.effect.why))
            {
                edge.effect = edge.effect.at_most(Effect::uncertain(Why::RenderedOtherwise));
            }
        }
        if delta.awaits_sync {
            consequences.weaken(Effect::uncertain(Why::AwaitsSync));
        }
        Self { recorded, knows_its_source, leaving, mismatch, consequences }
    }
}

/// What a manager that the merge adds deletes of what is there already.
pub fn first_apply(lookup: &Lookup, merge: &RenderedMerge, manager: &ObjectId, delta: &Delta) -> Option<Consequences> {
    let (tool, After::Renders(members)) = (renderer_of(manager.kind())?, &delta.after) else { return None };
    let change = change_of(merge, manager, delta, members, &[]);
    if delta.clusters[1].is_none() || tool.applies(lookup.index, manager, change.proposed) == Applies::Never {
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
