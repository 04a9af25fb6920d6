//! The edges of a deletion, kept if they are very many. Each batch of objects under it needs only its own few.

use std::{cell::RefCell, rc::Rc};

use foldhash::{HashMap, HashSet};

use crate::{
    impact::prediction::Predictor,
    model::ObjectId,
    tools::consequences::{Consequences, Deletes, Request},
};

/// Keeping the edges of every ordinary manager would take as much memory as the index.
const MANY_EDGES: usize = 500;

#[derive(Default)]
pub struct WideDeletions(RefCell<HashMap<(ObjectId, Request), Rc<Searchable>>>);

/// One deletion's edges.
pub struct Searchable {
    pub all: Consequences,
    /// Whether it waits for any other.
    pub waits: bool,
    /// By the object that each leads to.
    positions: HashMap<ObjectId, Vec<usize>>,
}

impl WideDeletions {
    pub fn get(&self, predictor: &Predictor, id: &ObjectId, request: Request) -> Rc<Searchable> {
        let key = (id.clone(), request);
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        let all = predictor.work_out(id, request);
        let waits = !all.waits_for.is_empty() || all.deletes.iter().any(|edge| edge.holds_up.is_some());
        let mut positions = HashMap::<_, Vec<_>>::default();
        let is_wide = all.deletes.len() >= MANY_EDGES;
        for (position, edge) in all.deletes.iter().enumerate().filter(|_| is_wide) {
            positions.entry(edge.object.clone()).or_default().push(position);
        }
        let found = Rc::new(Searchable { all, waits, positions });
        self.0.borrow_mut().extend(is_wide.then(|| (key, found.clone())));
        found
    }
}

impl Searchable {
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
