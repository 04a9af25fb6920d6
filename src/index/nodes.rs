//! One kind's nodes, by identity. They are a third of the index, and `IndexMap` would add 14 bytes to each.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::node::Node;
use crate::model::ObjectId;

/// Dense, so that a million nodes waste no empty buckets.
#[derive(Default)]
pub struct Nodes {
    all: Vec<(ObjectId, Node)>,
    positions: HashTable<u32>,
    hasher: RandomState,
}

impl Nodes {
    fn position(&self, id: &ObjectId) -> Option<usize> {
        let found = self.positions.find(self.hasher.hash_one(id), |&position| self.all[position as usize].0 == *id);
        found.map(|&position| position as usize)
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
            let Self { all, positions, hasher } = self;
            let rehash = |&position: &u32| hasher.hash_one(&all[position as usize].0);
            positions.insert_unique(hasher.hash_one(id), all.len() as u32, rehash);
            all.push((id.clone(), Node::default()));
            all.len() - 1
        });
        let (id, node) = &mut self.all[position];
        (id, node)
    }

    pub fn remove(&mut self, id: &ObjectId) {
        let Self { all, positions, hasher } = self;
        let Ok(entry) = positions.find_entry(hasher.hash_one(id), |&position| all[position as usize].0 == *id) else {
            return;
        };
        let (freed, _) = entry.remove();
        all.swap_remove(freed as usize);
        if let Some((moved, _)) = all.get(freed as usize)
            && let Some(position) =
                positions.find_mut(hasher.hash_one(moved), |&position| position as usize == all.len())
        {
            *position = freed;
        }
        if all.len() < all.capacity() / 4 {
            self.shrink_to_fit();
        }
    }

    pub fn shrink_to_fit(&mut self) {
        let Self { all, positions, hasher } = self;
        all.shrink_to_fit();
        positions.shrink_to_fit(|&position| hasher.hash_one(&all[position as usize].0));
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
    use std::collections::BTreeSet;

    use proptest::{collection::vec, prelude::*};

    use super::Nodes;
    use crate::model::{ClusterKind, kinds};

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn it_holds_what_a_set_would(steps in vec((0..30u8, any::<bool>()), 0..100)) {
            let id = |number: u8| ClusterKind::local(&kinds::POD).id("ns", &number.to_string());
            let (mut nodes, mut set) = (Nodes::default(), BTreeSet::new());
            for (number, adds) in steps {
                if adds {
                    set.insert(nodes.get_or_new(&id(number)).0.clone());
                } else {
                    nodes.remove(&id(number));
                    set.remove(&id(number));
                }
            }
            let found: BTreeSet<_> = (0..30).filter_map(|number| Some(nodes.get(&id(number))?.0.clone())).collect();
            prop_assert_eq!((nodes.len(), &found), (set.len(), &set));
        }
    }
}
