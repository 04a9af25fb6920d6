//! Puts an object into the index for a moment. Only the watches may change it for good: what another source says would
//! never be withdrawn if they had already passed it.

use super::Index;
use crate::model::{ManagerState, ObjectId, Observation, Origin};

/// What the index held of an object before another version took its place.
#[must_use]
pub struct Displaced {
    id: ObjectId,
    held: Option<Observation>,
    unseen: bool,
    departed: Option<(ManagerState, Origin)>,
}

impl Index {
    /// All that is held of a live object.
    pub fn held(&self, id: &ObjectId) -> Option<Observation> {
        self.facts(id).map(|facts| Observation {
            id: id.clone(),
            facts: facts.clone(),
            manager: self.observed_manager(id).cloned().map(Box::new),
            spec: self.spec(id).cloned().map(Box::new),
            version: self.manager(id).map(|record| record.version.clone()).unwrap_or_default(),
            origin: self.lists.origins.get(id).cloned().map(Box::new),
            created: self.created(id),
            revision: self.revision_in(id).cloned().map(Box::new),
            misread_as: self.spellings.misread_as.get(id).cloned(),
            config: None,
        })
    }

    fn displace(&self, id: &ObjectId) -> Displaced {
        Displaced {
            id: id.clone(),
            held: self.held(id),
            unseen: self.node(id).is_some_and(|node| node.unseen),
            departed: self.departed(id).cloned(),
        }
    }

    pub fn substitute(&mut self, seen: Observation) -> Displaced {
        let displaced = self.displace(&seen.id);
        self.apply(seen);
        displaced
    }

    /// Takes an object out for a moment.
    pub fn withdraw(&mut self, id: &ObjectId) -> Displaced {
        let displaced = self.displace(id);
        self.remove(id);
        displaced
    }

    pub fn restore(&mut self, Displaced { id, held, unseen, departed }: Displaced) {
        match held {
            Some(held) => self.apply(held),
            None => self.remove(&id),
        }
        self.node_or_new(&id).1.unseen = unseen;
        match departed {
            Some(departed) => self.lists.departed.insert(id, departed),
            None => self.lists.departed.remove(&id),
        };
    }
}
