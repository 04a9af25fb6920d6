//! Follows all of a merge's removals through `impact`'s rules, and says what is left orphaned or contested.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    delta::After,
    merge::RenderedMerge,
    notes::{ManagerChange, Note, describe},
    removals::{SourceRemovals, first_apply},
};
use crate::{
    impact::{Flagged, Prediction, Predictor, Question, Reached, flagged, is_scratch},
    model::{Effect, EntryFlags, FindingType, Flag, ObjectId, Outcome, Why, text::printable},
    render::Failure,
    tools::{Lookup, TOOLS, consequences::Consequences, renderer_of},
    verdict::Graph,
};

pub struct MergePrediction<'a> {
    pub predictor: Predictor<'a>,
    pub prediction: Prediction,
    pub(super) merge: &'a RenderedMerge,
    /// Of the live managers that change.
    pub(super) removals: BTreeMap<&'a ObjectId, SourceRemovals>,
    /// For each object, those of the managers that change and stay which have it in their sources afterwards.
    rendered_by: BTreeMap<ObjectId, BTreeSet<&'a ObjectId>>,
}

impl<'a> MergePrediction<'a> {
    pub fn of(lookup: &'a Lookup<'a>, merge: &'a RenderedMerge) -> Self {
        let index = lookup.index;
        let live = merge.deltas.iter().filter(|(id, _)| index.facts(id).is_some() || index.manager_exists(id));
        let removal =
            |(id, delta)| Some((id, SourceRemovals::of(lookup, merge, renderer_of(ObjectId::kind(id))?, id, delta)));
        let removals = live.filter_map(removal).collect();
        let predictor = Predictor::new(lookup);
        let prediction = predictor.predict(&Question::Merge(BTreeMap::new()));
        let mut forecast = Self { predictor, prediction, merge, removals, rendered_by: BTreeMap::new() };
        // The first shows which managers go, and so neither prune for sure nor take anything over.
        forecast.predict();
        forecast.rendered_by = forecast.sources_afterwards();
        forecast.predict();
        forecast
    }

    pub(super) fn goes(&self, manager: &ObjectId) -> bool {
        self.prediction.outcomes.of(manager) != Outcome::Kept
    }

    fn sources_afterwards(&self) -> BTreeMap<ObjectId, BTreeSet<&'a ObjectId>> {
        let index = self.predictor.lookup.index;
        let mut all = BTreeMap::<_, BTreeSet<_>>::new();
        // One that is only recreated, or only moves to another parent, goes on.
        let stays = |manager| {
            self.prediction.outcomes.get(manager).is_none_or(|reached| !reached.goes() || self.is_rendered(manager))
        };
        for (manager, delta) in self.merge.deltas.iter().filter(|(manager, _)| stays(manager)) {
            let unchanged = self
                .removals
                .get(manager)
                .filter(|_| !matches!(delta.after, After::Renders(_)) && delta.clusters[0].is_some());
            for id in
                delta.members().map(|(id, _)| id).chain(unchanged.into_iter().flat_map(|removal| &removal.recorded))
            {
                all.entry(index.judged_as(id)).or_default().insert(manager);
            }
        }
        all
    }

    fn is_rendered(&self, id: &ObjectId) -> bool {
        self.merge
            .deltas
            .values()
            .any(|delta| matches!(&delta.after, After::Renders(members) if members.contains_key(id)))
    }

    fn predict(&mut self) {
        let mut all = BTreeMap::new();
        for (&manager, removal) in &self.removals {
            let deletes = removal.consequences.deletes.clone();
            let assumptions = removal.consequences.assumptions.clone();
            let mut own = Consequences { deletes, assumptions, ..Consequences::default() };
            for edge in &mut own.deletes {
                let moves = self.rendered_by.get(&edge.object).is_some_and(|managers| !managers.contains(manager));
                if moves && edge.effect.outcome != Outcome::Kept {
                    edge.effect = Effect::uncertain(Why::Moved);
                }
            }
            if self.goes(manager) && !removal.is_leaving(manager) {
                own.weaken(Effect::uncertain(Why::Order));
            }
            all.insert(manager.clone(), own);
        }
        let lookup = self.predictor.lookup;
        let merge = self.merge;
        let added = merge.deltas.iter().filter(|(id, _)| !self.removals.contains_key(id));
        all.extend(added.filter_map(|(id, delta)| Some((id.clone(), first_apply(lookup, merge, id, delta)?))));
        self.predictor = Predictor::new(self.predictor.lookup);
        self.predictor.arriving = self.rendered_by.keys().cloned().collect();
        self.prediction = self.predictor.predict(&Question::Merge(all));
    }

    /// Here an object is `Foreign` and `Collateral` if some manager still has it, or its owner, in its source.
    /// One that only makes way for its own successor isn't `Collateral`.
    pub fn flagged(&self) -> Vec<Flagged<'_>> {
        let index = self.predictor.lookup.index;
        let outcomes = &self.prediction.outcomes;
        let mut items = flagged(&self.predictor, &self.prediction);
        for item in items.iter_mut().filter(|item| item.reached.goes()) {
            let is_nobodys_instance = item.managers.is_empty() && item.flags.contains(&Flag::Collateral);
            // Whoever applies a set wants the set, and not what that has stopped generating.
            let is_dropped = self.is_dropped(item.id);
            item.foreign.retain(|manager| !is_dropped && !self.awaits_pruning_by(manager, item.id));
            item.foreign.extend(
                self.with_owners(item.id)
                    .iter()
                    .flat_map(|id| self.rendered_by.get(id))
                    .flatten()
                    .map(|id| self.shown(id)),
            );
            if outcomes.chain(item.id).filter_map(|id| outcomes.get(id)).any(|reached| reached.why() == Why::ScaledDown)
            {
                item.foreign.clear();
            }
            item.foreign.sort();
            item.foreign.dedup();
            item.flags.retain(|flag| !matches!(flag, Flag::Foreign | Flag::Collateral));
            let is_wanted = !item.foreign.is_empty();
            item.flags.extend(is_wanted.then_some(Flag::Foreign));
            let comes_back = || self.with_owners(item.id).iter().any(|id| self.is_applied_again(id));
            item.flags.extend(
                (is_wanted && !is_scratch(index, item.id) && !comes_back() || is_nobodys_instance)
                    .then_some(Flag::Collateral),
            );
            item.flags.sort();
        }
        items
    }

    /// Whether its set has stopped generating it.
    fn is_dropped(&self, id: &ObjectId) -> bool {
        let mut sets = Graph(self.predictor.lookup.index).generators(id);
        sets.any(|set| self.removals.get(&set).is_some_and(|removal| removal.is_leaving(id)))
    }

    /// Whether a manager deletes it only for that one, or another, to make it anew.
    fn is_applied_again(&self, id: &ObjectId) -> bool {
        let is_by_a_manager = |reached: &Reached| {
            reached.goes()
                && reached.cause.as_ref().is_none_or(|cause| renderer_of(cause.kind()).is_some())
                && ![Why::Reinstalled, Why::Remedied, Why::OldSettings].contains(&reached.why())
        };
        self.rendered_by.contains_key(id) && self.prediction.outcomes.get(id).is_some_and(is_by_a_manager)
    }

    /// One for each field that isn't known, and that the merge leaves as it is.
    pub fn assumptions(&self) -> BTreeSet<String> {
        let rendered =
            self.merge.deltas.values().filter(|delta| matches!(delta.after, After::Renders(_)) && !delta.is_private);
        let fields = rendered.flat_map(|delta| &delta.unknown_fields);
        fields.map(|field| format!("The field `{}` isn't known, and changes no object.", printable(field))).collect()
    }

    /// Whether the merge may also change it through a manager above that can't be rendered.
    fn has_an_unrendered_parent(&self, id: &ObjectId) -> bool {
        let is_unrendered = |parent: &ObjectId| {
            self.merge
                .deltas
                .get(parent)
                .is_some_and(|delta| matches!(delta.after, After::Failure(Failure::NotRendered(_))))
        };
        self.predictor.sources_of(id).iter().any(is_unrendered)
    }

    fn awaits_pruning_by(&self, manager: &ObjectId, id: &ObjectId) -> bool {
        let flags = self.predictor.lookup.index.entry_flags(manager, id);
        flags.is_some_and(|flags| flags.contains(EntryFlags::REQUIRES_PRUNING))
    }

    /// Without a set that has stopped generating it.
    fn with_owners(&self, id: &ObjectId) -> BTreeSet<ObjectId> {
        let mut all = BTreeSet::new();
        let mut queue = vec![id.clone()];
        while let Some(id) = queue.pop() {
            if all.insert(id.clone()) && !self.is_dropped(&id) {
                queue.extend(Graph(self.predictor.lookup.index).owners(&id));
            }
        }
        all
    }

    /// A name that isn't live yet may have been made from a Secret.
    fn shown(&self, id: &ObjectId) -> ObjectId {
        let is_private = self.merge.edits.get(id).is_some_and(|edit| edit.is_private);
        if is_private && self.predictor.lookup.index.facts(id).is_none() {
            id.at().id("", "(name withheld)")
        } else {
            id.clone()
        }
    }

    /// The managers that have an object in their sources after the merge.
    pub(super) fn holders_afterwards(&self, id: &ObjectId) -> BTreeSet<ObjectId> {
        let index = self.predictor.lookup.index;
        let listers = index.listers(id).filter(|(_, flags)| {
            !flags.intersects(EntryFlags::REQUIRES_PRUNING | EntryFlags::HOOK | EntryFlags::NOT_APPLIED)
        });
        let unchanged = listers
            .map(|(manager, _)| manager)
            .filter(|manager| !self.removals.contains_key(manager) && !self.goes(manager));
        let changed = self.rendered_by.get(id).into_iter().flatten().copied();
        unchanged.chain(changed).filter(|manager| index.interests.is_manager(manager.kind())).cloned().collect()
    }

    /// What would newly be `Orphaned` or `Contested`, each with its managers.
    pub fn findings(&self) -> Vec<(FindingType, ObjectId, Vec<ObjectId>)> {
        let index = self.predictor.lookup.index;
        let mut findings = Vec::new();
        for (id, reached) in self.prediction.outcomes.iter() {
            let stays = !reached.goes() && reached.why() != Why::CauseBlocked
                || reached.why() == Why::AwaitsSync && reached.cause.is_none();
            let is_marked =
                index.facts(id).is_some_and(|facts| TOOLS.iter().any(|tool| tool.keep_mark(&facts.stamps).is_some()));
            let managers = Graph(index).managers(id);
            let lets_go = |manager: &ObjectId| {
                self.goes(manager) || self.removals.get(manager).is_some_and(|removal| removal.is_leaving(id))
            };
            let letting_go: Vec<_> = managers.responsible().into_iter().filter(lets_go).collect();
            if stays
                && !is_marked
                && managers.is_claimed()
                && !letting_go.is_empty()
                && self.holders_afterwards(id).is_empty()
            {
                findings.push((FindingType::Orphaned, id.clone(), letting_go));
            }
        }
        for (id, changed) in &self.rendered_by {
            let is_new_to =
                |manager: &&ObjectId| self.removals.get(manager).is_none_or(|removal| !removal.recorded.contains(id));
            let is_private =
                index.facts(id).is_none() && changed.iter().any(|manager| self.merge.deltas[*manager].is_private);
            if changed.iter().any(is_new_to)
                && !is_private
                && let holders = self.holders_afterwards(id)
                && holders.len() > 1
            {
                findings.push((
                    FindingType::Contested,
                    id.clone(),
                    holders.iter().map(|manager| self.shown(manager)).collect(),
                ));
            }
        }
        findings.sort();
        findings
    }

    /// The gravest first.
    pub fn notes(&self) -> Vec<Note> {
        let outcomes = &self.prediction.outcomes;
        let mut notes = BTreeMap::new();
        for (id, delta) in &self.merge.deltas {
            let note = match describe(delta, self.removals.get(id), self.merge.edits.contains_key(id)) {
                Some((ManagerChange::Fails, _)) if self.has_an_unrendered_parent(id) => Some((
                    ManagerChange::NotRendered,
                    "Its source doesn't render as it is, but the manager above it, which can't be rendered, may change it.".into(),
                )),
                other => other,
            };
            notes.extend(note.map(|note| (id, note)));
        }
        for (id, reached) in outcomes.iter().filter(|(id, _)| renderer_of(id.kind()).is_some() && !self.is_rendered(id))
        {
            if reached.goes() {
                notes.insert(id, (ManagerChange::Removed, reached.why().message().into()));
            }
        }
        let mut notes: Vec<_> = notes
            .into_iter()
            .map(|(id, (change, message))| Note { manager: self.shown(id), change, message })
            .collect();
        notes.sort_by_key(|note| note.change);
        notes
    }
}
