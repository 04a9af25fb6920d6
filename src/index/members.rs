//! The members of a dependency group. Nearly all groups are small, and a hash table would be half empty.

use foldhash::HashSet;

use crate::model::ObjectId;

/// Up to here, seeking a member among all the others is quick.
const MAX_FEW: usize = 256;

/// A set of objects, in no order.
#[derive(Default)]
pub struct Members {
    few: Vec<ObjectId>,
    rest: Option<Box<HashSet<ObjectId>>>,
}

impl Members {
    /// The object must not be a member yet.
    pub(super) fn add(&mut self, id: ObjectId) {
        if self.few.len() == MAX_FEW {
            self.rest.get_or_insert_default().insert(id);
            return;
        }
        if self.few.len() == self.few.capacity() {
            self.few.reserve_exact(1 + self.few.len() / 8);
        }
        self.few.push(id);
    }

    pub(super) fn remove(&mut self, id: &ObjectId) {
        if self.rest.as_mut().is_some_and(|rest| rest.remove(id)) {
            self.rest.take_if(|rest| rest.is_empty());
        } else if let Some(position) = self.few.iter().position(|member| member == id) {
            self.few.swap_remove(position);
        }
    }

    pub fn len(&self) -> usize {
        self.few.len() + self.rest.as_ref().map_or(0, |rest| rest.len())
    }

    pub fn iter(&self) -> impl Iterator<Item = &ObjectId> {
        self.few.iter().chain(self.rest.iter().flat_map(|rest| rest.iter()))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::{MAX_FEW, Members};
    use crate::model::{ClusterKind, kinds};

    #[test]
    fn it_holds_what_a_set_would_however_many_they_are() {
        let mut members = Members::default();
        let mut expected = BTreeSet::new();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20 * MAX_FEW {
            let id = ClusterKind::local(&kinds::POD).id("ns", &random.usize(..3 * MAX_FEW).to_string());
            if expected.remove(&id) {
                members.remove(&id);
            } else {
                expected.insert(id.clone());
                members.add(id);
            }
        }
        assert!(expected.len() > MAX_FEW);
        assert_eq!((members.len(), members.iter().cloned().collect()), (expected.len(), expected));
    }
}
