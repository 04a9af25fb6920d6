//! The edges of a deletion, kept if they are very many. Each batch of objects under it needs only its own few.

use std::{cell::RefCell, rc::Rc};

use foldhash::{HashMap, HashSet};

use crate::{
    impact::{
        prediction::{Predictor, Question},
        solver::InitialEffect,
    },
    model::ObjectId,
    tools::consequences::{Consequences, Deletes, Request},
};

/// Keeping the edges of every ordinary manager would take as much memory as the index.
const MANY_EDGES: usize = 500;

#[derive(Default)]
pub struct WideDeletions {
    edges: RefCell<HashMap<(ObjectId, Request), Rc<IndexedEdges>>>,
    /// What follows at once when an object that several managers list leaves its source.
    initial_effects: RefCell<HashMap<Vec<ObjectId>, Vec<InitialEffect>>>,
}

/// One deletion's edges.
pub struct IndexedEdges {
    pub all: Consequences,
    /// Whether it waits for any other.
    pub waits: bool,
    /// By the object that each leads to.
    positions: HashMap<ObjectId, Vec<usize>>,
}

impl WideDeletions {
    pub fn initial_effects(&self, predictor: &Predictor, question: &Question) -> Vec<InitialEffect> {
        let is_shared = |id: &ObjectId| predictor.lookup.index.is_shared(id);
        match question {
            Question::Rename(objects) if objects.iter().any(is_shared) => {
                let work_out = || {
                    let mut initial_effects = predictor.initial_effects(question);
                    initial_effects.dedup();
                    initial_effects
                };
                self.initial_effects.borrow_mut().entry(objects.clone()).or_insert_with(work_out).clone()
            }
            _ => predictor.initial_effects(question),
        }
    }

    pub fn get(&self, predictor: &Predictor, id: &ObjectId, request: Request) -> Rc<IndexedEdges> {
        let key = (id.clone(), request);
        if let Some(known) = self.edges.borrow().get(&key) {
            return known.clone();
        }
        let all = predictor.work_out(id, request);
        let waits = !all.waits_for.is_empty() || all.deletes.iter().any(|edge| edge.holds_up.is_some());
        let mut positions = HashMap::<_, Vec<_>>::default();
        let is_wide = all.deletes.len() >= MANY_EDGES;
        for (position, edge) in all.deletes.iter().enumerate().filter(|_| is_wide) {
            positions.entry(edge.object.clone()).or_default().push(position);
        }
        let found = Rc::new(IndexedEdges { all, waits, positions });
        self.edges.borrow_mut().extend(is_wide.then(|| (key, found.clone())));
        found
    }
}

impl IndexedEdges {
    /// In their order.
    pub fn edges_to(&self, scope: &HashSet<ObjectId>) -> Vec<Deletes> {
        if self.positions.is_empty() {
            return self.all.deletes.iter().filter(|edge| scope.contains(&edge.object)).cloned().collect();
        }
        let mut positions: Vec<_> = scope.iter().filter_map(|id| self.positions.get(id)).flatten().collect();
        positions.sort();
        positions.into_iter().map(|&position| self.all.deletes[position].clone()).collect()
    }
}
