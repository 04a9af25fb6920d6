//! What `allow-deletion` covers: the marked object, and whatever goes only because that goes.

use std::{collections::BTreeSet, rc::Rc};

use foldhash::HashSet;

use super::{
    prediction::{Prediction, Predictor},
    solver::{InitialEffect, Outcomes, solve},
};
use crate::{
    index::Index,
    model::{Marks, ObjectId, Outcome},
    tools::consequences::{Consequences, Request},
    verdict::Graph,
};

/// Each round finds one more way to an object. After so many, the object itself is the shorter advice.
const MAX_ROUNDS: usize = 4;

pub fn is_marked(index: &Index, id: &ObjectId) -> bool {
    index.facts(id).is_some_and(|facts| facts.is(Marks::ALLOWED))
}

/// The objects of a prediction that go, and that a live mark covers.
pub fn allowed<'p>(predictor: &Predictor, prediction: &'p Prediction) -> HashSet<&'p ObjectId> {
    let is_marked = |id: &ObjectId| is_marked(predictor.lookup.index, id);
    let going = prediction.outcomes.going().map(|(id, _)| id);
    if !going.clone().any(is_marked) {
        return HashSet::default();
    }
    let coverage = Coverage::of(predictor, prediction, &is_marked);
    going.filter(|id| coverage.covers(id)).collect()
}

/// The objects to mark so that all these dangers are covered. Each is as near to the start of the deletion as can be.
pub fn objects_to_mark(predictor: &Predictor, prediction: &Prediction, dangers: &[&ObjectId]) -> BTreeSet<ObjectId> {
    let index = predictor.lookup.index;
    let mut advised = BTreeSet::new();
    let mut uncovered = dangers.to_vec();
    for round in 0.. {
        if uncovered.is_empty() {
            break;
        }
        let is_marked = |id: &ObjectId| is_marked(index, id) || advised.contains(id);
        let coverage = Coverage::of(predictor, prediction, &is_marked);
        uncovered.retain(|id| !coverage.covers(id));
        let best_for = |danger: &&ObjectId| {
            let causes = coverage.unmarked.chain(danger).filter(|cause| keeps_a_mark(index, cause));
            causes.last().filter(|_| round < MAX_ROUNDS).unwrap_or(danger).clone()
        };
        let more: Vec<_> = uncovered.iter().map(best_for).collect();
        advised.extend(more);
    }
    advised
}

/// A Helm release is no object, and an ApplicationSet strips the annotation from what it generates.
fn keeps_a_mark(index: &Index, id: &ObjectId) -> bool {
    index.facts(id).is_some() && Graph(index).generators(id).next().is_none()
}

/// What some marks cover of one prediction.
struct Coverage<'m> {
    is_marked: &'m dyn Fn(&ObjectId) -> bool,
    /// What would still go if a marked object took nothing along.
    unmarked: Outcomes,
}

impl<'m> Coverage<'m> {
    fn of(predictor: &Predictor, prediction: &Prediction, is_marked: &'m dyn Fn(&ObjectId) -> bool) -> Self {
        let coverage = Self::from_initial_effects(predictor, prediction.initial_effects.iter(), is_marked);
        // One merge often removes a manager and its folder. What it prunes on its way out would go with it anyway.
        let mut taken_along = HashSet::default();
        for manager in &prediction.pruning {
            if prediction.outcomes.of(manager) != Outcome::Kept && coverage.covers(manager) {
                let deletion = predictor.consequences(manager, Request::default());
                let going = deletion.deletes.iter().filter(|edge| edge.effect.outcome != Outcome::Kept);
                taken_along.extend(going.map(|edge| edge.object.clone()));
            }
        }
        if taken_along.is_empty() {
            return coverage;
        }
        let others = prediction.initial_effects.iter().filter(|initial| !taken_along.contains(&initial.object));
        Self::from_initial_effects(predictor, others, is_marked)
    }

    fn from_initial_effects<'s>(
        predictor: &Predictor,
        initial_effects: impl Iterator<Item = &'s InitialEffect>,
        is_marked: &'m dyn Fn(&ObjectId) -> bool,
    ) -> Self {
        // An initial effect's cause only sets off the sync that prunes it, so a mark there covers nothing.
        let initial_effects: Vec<_> =
            initial_effects.map(|initial| InitialEffect { cause: None, ..initial.clone() }).collect();
        let unmarked = solve(&initial_effects, &|id, request| {
            if is_marked(id) {
                return Rc::default();
            }
            // Without its waits: what it waits for may be among what is left out here.
            let all = predictor.consequences(id, request);
            Rc::new(Consequences { deletes: all.deletes.clone(), hangs: all.hangs, ..Consequences::default() })
        });
        Self { is_marked, unmarked }
    }

    /// For an object that goes.
    fn covers(&self, id: &ObjectId) -> bool {
        (self.is_marked)(id) || self.unmarked.of(id) == Outcome::Kept
    }
}
