//! One kind's nodes, by identity. They are a third of the index, and `IndexMap` would add 14 bytes to each.

use std::{cell::Cell, hash::BuildHasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{node::Node, paged::Paged};
use crate::model::ObjectId;

/// Dense, so that a million nodes waste no empty buckets.
#[derive(Default)]
pub struct Nodes {
    all: Paged<(ObjectId, Node)>,
    positions: HashTable<u32>,
    hasher: RandomState,
    last_found: Cell<usize>,
    /// By position. Empty unless creation times are kept, and shorter than `all` if the last nodes have none.
    created: Vec<u32>,
}

impl Nodes {
    fn position(&self, id: &ObjectId) -> Option<usize> {
        let holds = |position: usize| self.all.get(position).is_some_and(|(known, _)| known == id);
        // Lists and passes visit nodes mostly in the order they were added, and the table is rarely in the CPU's cache.
        let last = self.last_found.get();
        let found = [last, last + 1].into_iter().find(|&position| holds(position)).or_else(|| {
            let found = self.positions.find(self.hasher.hash_one(id), |&position| holds(position as usize));
            found.map(|&position| position as usize)
        })?;
        self.last_found.set(found);
        Some(found)
    }

    /// With the copy of the identity that is held here, so that links can share its allocation.
    pub fn get(&self, id: &ObjectId) -> Option<(&ObjectId, &Node)> {
        self.position(id).map(|position| &self.all[position]).map(|(id, node)| (id, node))
    }

    pub fn get_mut(&mut self, id: &ObjectId) -> Option<(&ObjectId, &mut Node)> {
        self.position(id).map(|position| &mut self.all[position]).map(|(id, node)| (&*id, node))
    }

    pub fn get_or_new(&mut self, id: &ObjectId) -> (&ObjectId, &mut Node) {
        let position = self.position(id).unwrap_or_else(|| {
            let Self { all, positions, hasher, .. } = self;
            let rehash = |&position: &u32| hasher.hash_one(&all[position as usize].0);
            positions.insert_unique(hasher.hash_one(id), all.len() as u32, rehash);
            all.push((id.clone(), Node::default()));
            all.len() - 1
        });
        self.last_found.set(position);
        let (id, node) = &mut self.all[position];
        (id, node)
    }

    /// Seconds since 1970, or 0 if unknown.
    pub fn created(&self, id: &ObjectId) -> u32 {
        self.position(id).and_then(|position| self.created.get(position).copied()).unwrap_or_default()
    }

    pub fn set_created(&mut self, id: &ObjectId, time: u32) {
        if let Some(position) = self.position(id) {
            self.created.resize(self.all.len(), 0);
            self.created[position] = time;
        }
    }

    pub fn remove(&mut self, id: &ObjectId) {
        let Self { all, positions, hasher, created, .. } = self;
        let Ok(entry) = positions.find_entry(hasher.hash_one(id), |&position| all[position as usize].0 == *id) else {
            return;
        };
        let (freed, _) = entry.remove();
        if !created.is_empty() {
            created.resize(all.len(), 0);
            created.swap_remove(freed as usize);
        }
        all.swap_remove(freed as usize);
        if let Some((moved, _)) = all.get(freed as usize)
            && let Some(position) =
                positions.find_mut(hasher.hash_one(moved), |&position| position as usize == all.len())
        {
            *position = freed;
        }
        if positions.len() < positions.capacity() / 4 {
            positions.shrink_to_fit(|&position| hasher.hash_one(&all[position as usize].0));
        }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = (&ObjectId, &Node)> {
        self.all.iter().map(|(id, node)| (id, node))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&ObjectId, &mut Node)> {
        self.all.iter_mut().map(|(id, node)| (&*id, node))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::{collection::vec, prelude::*};

    use super::Nodes;
    use crate::model::{ClusterKind, kinds};

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn it_holds_what_a_map_would(steps in vec((0..30u8, 0..3u8, 1..1000u32), 0..100)) {
            let id = |number: u8| ClusterKind::local(&kinds::POD).id("ns", &number.to_string());
            let (mut nodes, mut created) = (Nodes::default(), BTreeMap::new());
            for (number, step, time) in steps {
                if step == 0 {
                    nodes.remove(&id(number));
                    created.remove(&id(number));
                    continue;
                }
                created.entry(nodes.get_or_new(&id(number)).0.clone()).or_default();
                if step == 2 {
                    nodes.set_created(&id(number), time);
                    created.insert(id(number), time);
                }
            }
            let found = (0..30).filter_map(|number| Some(nodes.get(&id(number))?.0));
            let found: BTreeMap<_, _> = found.map(|id| (id.clone(), nodes.created(id))).collect();
            prop_assert_eq!((nodes.len(), &found), (created.len(), &created));
        }
    }
}
