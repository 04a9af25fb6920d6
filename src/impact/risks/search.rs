//! Finds the triggers of each object that holds data.

use std::{collections::BTreeSet, rc::Rc};

use foldhash::HashMap;

use super::{
    advice::{advice, edits_against},
    ancestors::{Ancestors, Ancestry},
    risk::{Action, Detail, Risk, Trigger},
    scoped::ScopedPredictor,
};
use crate::{
    impact::{
        data::loses_data, edits::worst_edits, prediction::Predictor, solver::Outcomes, stranded::stranding,
        volume_to_retain,
    },
    index::TrackedReader,
    model::{ObjectId, Outcome, RiskState, kinds},
    tools::{Lookup, claim_of, is_data_kind},
};

/// Objects share the predictions of their common ancestors, which are all in memory at once.
const OBJECTS_AT_ONCE: usize = 100;

/// Those of some objects that are at risk, in their order.
pub fn find<'a>(lookup: &'a Lookup<'a>, objects: &'a [ObjectId], detail: Detail) -> impl Iterator<Item = Risk> {
    let mut ancestry = Ancestry::new(lookup, detail);
    let predictor = Rc::new(Predictor::new(lookup));
    let wide = Rc::default();
    objects.chunks(OBJECTS_AT_ONCE).flat_map(move |objects| {
        ancestry.shrink();
        let listed = objects.iter().filter(|id| is_listed(lookup, id));
        let mut listed: HashMap<_, _> = listed.map(|id| (id, ancestry.of(id))).collect();
        let scope = listed.values().flat_map(|ancestors| &ancestors.all).cloned().collect();
        let scoped = ScopedPredictor::new(Rc::clone(&predictor), scope, Rc::clone(&wide));
        let mut search = Search { scoped, detail, predictions: HashMap::default() };
        objects.iter().filter_map(move |id| match stranding(lookup.index, id) {
            Some(stranding) => Some(Risk::stranded(id, stranding)),
            None => listed.remove(id).map(|ancestors| search.risk(id, ancestors)),
        })
    })
}

/// A bound volume is listed as its claim.
fn is_listed(lookup: &Lookup, id: &ObjectId) -> bool {
    let index = lookup.index;
    index.facts(id).is_some()
        && index.judged_as(id) == *id
        && loses_data(lookup, id)
        && !claim_of(index, id).is_some_and(|claim| loses_data(lookup, claim))
}

struct Search<'a> {
    scoped: ScopedPredictor<'a>,
    detail: Detail,
    predictions: HashMap<(Action, ObjectId), Outcomes>,
}

impl Search<'_> {
    fn risk(&mut self, id: &ObjectId, ancestors: Ancestors) -> Risk {
        let index = self.scoped.predictor.lookup.index;
        let mut reads: BTreeSet<_> = ancestors.all.iter().cloned().collect();
        let siblings =
            ancestors.pruning.iter().filter_map(|manager| index.manager(manager)).flat_map(|record| record.entries());
        reads.extend(siblings.map(|entry| entry.id.clone()));
        let leaving = reads.iter().map(|object| (Action::LeavesSource, object));
        let above =
            |action| reads.iter().filter(|object| ancestors.all.contains(object)).map(move |object| (action, object));
        let wants_all = self.detail == Detail::Whole;
        let acts = leaving.chain(above(Action::Edit)).chain(above(Action::Delete).filter(|_| wants_all));
        let mut triggers: Vec<_> = acts.filter_map(|(action, object)| self.trigger(id, action, object)).collect();
        for trigger in triggers.iter_mut().filter(|_| wants_all) {
            trigger.advice = advice(&self.scoped, id, &ancestors, trigger);
        }
        let state = if self.can_still_be_saved(id) {
            RiskState::Deleting
        } else if triggers.iter().any(|trigger| trigger.action != Action::Delete) {
            RiskState::Exposed
        } else if ancestors.unseen_manager.is_some()
            || ancestors.unread.is_some()
            || TrackedReader::new(index).hidden_managers(id.cluster()).is_some()
        {
            RiskState::Unknown
        } else {
            RiskState::Manual
        };
        let needs_edits = wants_all && state == RiskState::Exposed;
        let edits = if needs_edits { edits_against(&self.scoped, id, &ancestors, &triggers) } else { BTreeSet::new() };
        let Ancestors { unread, unseen_manager, .. } = ancestors;
        Risk {
            object: id.clone(),
            state,
            triggers,
            edits,
            stranding: None,
            reads: reads.into_iter().collect(),
            unread,
            unseen_manager,
        }
    }

    /// Once an operator's object is terminating, or a volume with no claim, its controller is already erasing the data.
    fn can_still_be_saved(&self, id: &ObjectId) -> bool {
        let lookup = self.scoped.predictor.lookup;
        let is_terminating = |id: &ObjectId| lookup.index.is_terminating(id);
        if *id.kind() == *kinds::VOLUME_CLAIM {
            return is_terminating(id) || volume_to_retain(lookup, id).is_some_and(|volume| is_terminating(&volume));
        }
        is_terminating(id) && *id.kind() != *kinds::VOLUME && !is_data_kind(&lookup.index.settings, id.kind())
    }

    fn trigger(&mut self, data: &ObjectId, action: Action, object: &ObjectId) -> Option<Trigger> {
        let Self { scoped, predictions, .. } = self;
        let index = scoped.predictor.lookup.index;
        let may_be_installed = || index.is_installed(object) || index.is_storage_unseen(object);
        let is_release = index.interests.stored(object.kind()).is_some() && may_be_installed();
        if index.facts(object).is_none() && !(is_release && action == Action::Delete) {
            return None;
        }
        let outcomes =
            predictions.entry((action, object.clone())).or_insert_with(|| scoped.predict(&action.question(object)));
        if outcomes.of(data) == Outcome::Kept {
            return None;
        }
        let chain: Vec<_> = outcomes.chain(data).cloned().collect();
        let is_proven = chain.iter().filter_map(|id| outcomes.get(id)).all(|reached| !reached.is_guessed());
        let mut sources = match action {
            Action::LeavesSource => scoped.predictor.sources_of(object),
            Action::Edit => worst_edits(&scoped.predictor, object).into_iter().map(|(manager, _)| manager).collect(),
            Action::Delete => Vec::new(),
        };
        let generators = sources.iter_mut().filter(|source| !index.interests.is_manager(source.kind()));
        for set in generators {
            *set = object.clone();
        }
        sources.sort();
        sources.dedup();
        Some(Trigger { action, object: object.clone(), sources, chain, is_proven, advice: String::new() })
    }
}
