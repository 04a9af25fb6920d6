//! The managers of an object and of all its owners.

use std::{collections::BTreeSet, rc::Rc};

use foldhash::HashMap;

use super::edges::Graph;
use crate::model::ObjectId;

/// Deeper than any real chain of owners.
const MAX_DEPTH: usize = 64;

/// Remembers its answers, since many objects share their owners.
pub struct InheritedManagers<'a> {
    graph: Graph<'a>,
    known: HashMap<ObjectId, Rc<BTreeSet<ObjectId>>>,
}

impl<'a> InheritedManagers<'a> {
    pub fn new(graph: Graph<'a>) -> Self {
        Self { graph, known: HashMap::default() }
    }

    /// The managers that may exist, and list or claim an object or one of its owners.
    pub fn of(&mut self, id: &ObjectId) -> Rc<BTreeSet<ObjectId>> {
        self.gather(id, 0)
    }

    fn gather(&mut self, id: &ObjectId, depth: usize) -> Rc<BTreeSet<ObjectId>> {
        if let Some(known) = self.known.get(id) {
            return known.clone();
        }
        let own = self.graph.managers(id);
        let mut all = Rc::new(own.all());
        // Set early, so that a cycle of owners ends.
        self.known.insert(id.clone(), all.clone());
        if depth < MAX_DEPTH {
            for owner in self.graph.owners(id).chain(own.inferred_owner) {
                let inherited = self.gather(&owner, depth + 1);
                Rc::make_mut(&mut all).extend(inherited.iter().cloned());
            }
            self.known.insert(id.clone(), all.clone());
        }
        all
    }
}
