//! Predictions that follow only the edges among some objects' ancestors, and so cost no more than those.

use std::{cell::RefCell, rc::Rc};

use foldhash::{HashMap, HashSet};

use super::wide::WideDeletions;
use crate::{
    impact::{
        prediction::{Predictor, Question},
        solver::{Outcomes, solve},
    },
    model::{ObjectId, Outcome},
    tools::consequences::{Consequences, Request, Timing},
};

/// A predictor for the objects of a scope, which must hold all their ancestors.
pub struct ScopedPredictor<'a> {
    pub predictor: Rc<Predictor<'a>>,
    scope: HashSet<ObjectId>,
    wide: Rc<WideDeletions>,
    edges: RefCell<HashMap<(ObjectId, Request), Rc<Consequences>>>,
    /// The owners whose deletion may hang on something outside the scope, which would keep their dependents.
    waiting_owners: RefCell<HashSet<ObjectId>>,
}

impl<'a> ScopedPredictor<'a> {
    pub fn new(predictor: Rc<Predictor<'a>>, scope: HashSet<ObjectId>, wide: Rc<WideDeletions>) -> Self {
        Self { predictor, scope, wide, edges: Default::default(), waiting_owners: Default::default() }
    }

    /// An object of the scope goes if and only if it does in the whole prediction, though perhaps more surely.
    pub fn predict(&self, question: &Question) -> Outcomes {
        let outcomes =
            solve(&self.wide.initial_effects(&self.predictor, question), &|id, request| self.consequences(id, request));
        let is_enough = outcomes.going().all(|(id, _)| !self.waiting_owners.borrow().contains(id));
        if is_enough { outcomes } else { Predictor::new(self.predictor.lookup).predict(question).outcomes }
    }

    /// `follows` is asked about each edge, from its cause if it isn't where the question begins.
    pub fn predict_along(
        &self,
        question: &Question,
        follows: &dyn Fn(Option<&ObjectId>, &ObjectId) -> bool,
    ) -> Outcomes {
        let mut initial_effects = self.wide.initial_effects(&self.predictor, question);
        initial_effects.retain(|initial| initial.effect.outcome != Outcome::Kept && follows(None, &initial.object));
        // So that each chain ends at what is pruned, and not at the sibling that sets that off.
        for initial in initial_effects.iter_mut() {
            initial.cause = None;
        }
        solve(&initial_effects, &|id, request| {
            let all = self.consequences(id, request);
            let deletes = all.deletes.iter().filter(|edge| follows(Some(id), &edge.object)).cloned().collect();
            Rc::new(Consequences { deletes, hangs: all.hangs, ..Consequences::default() })
        })
    }

    fn consequences(&self, id: &ObjectId, request: Request) -> Rc<Consequences> {
        let mut known = self.edges.borrow_mut();
        known.entry((id.clone(), request)).or_insert_with(|| Rc::new(self.narrow(id, request))).clone()
    }

    fn narrow(&self, id: &ObjectId, request: Request) -> Consequences {
        let edges = self.wide.get(&self.predictor, id, request);
        let deletes = edges.edges_to(&self.scope);
        if edges.waits && deletes.iter().any(|edge| edge.timing == Timing::Afterwards) {
            self.waiting_owners.borrow_mut().insert(id.clone());
        }
        // Otherwise waits and races only make an outcome less sure.
        Consequences { deletes, hangs: edges.all.hangs, ..Consequences::default() }
    }
}
