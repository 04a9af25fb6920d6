//! All that could reach an object in a deletion, or decide whether that does.

use foldhash::{HashMap, HashSet};

use crate::{
    impact::gaps::is_unread,
    index::Index,
    model::{ClusterKind, EntryFlags, ObjectId},
    tools::{TOOLS, token_account},
    verdict::{Graph, owners_of},
};

/// An object, its parents, theirs, and so on. Some may not exist.
#[derive(Default)]
pub struct Ancestors {
    pub all: HashSet<ObjectId>,
    /// A kind among them that isn't read, and so may have more above it.
    pub unread: Option<ClusterKind>,
}

struct Parents {
    all: Vec<ObjectId>,
    unread: Option<ClusterKind>,
}

/// Works out each object's parents once.
pub struct Ancestry<'a> {
    index: &'a Index,
    known: HashMap<ObjectId, Parents>,
}

impl<'a> Ancestry<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self { index, known: HashMap::default() }
    }

    pub fn of(&mut self, id: &ObjectId) -> Ancestors {
        let (index, mut found, mut queue) = (self.index, Ancestors::default(), vec![id.clone()]);
        while let Some(id) = queue.pop() {
            if found.all.insert(id.clone()) {
                let parents = self.known.entry(id).or_insert_with_key(|id| parents(index, id));
                queue.extend(parents.all.iter().cloned());
                found.unread = found.unread.or(parents.unread.clone());
            }
        }
        found
    }
}

fn parents(index: &Index, id: &ObjectId) -> Parents {
    let mut all: Vec<_> = Graph(index).parents(id).into_iter().map(|edge| edge.from).collect();
    all.extend(owners_of(index, id).into_iter().map(|owner| owner.id));
    let unread = all.iter().find(|parent| is_unread(index, parent)).map(|parent| parent.at().clone());
    all.extend(index.facts(id).and_then(|facts| token_account(id, &facts.stamps)));
    all.extend(TOOLS.iter().flat_map(|tool| tool.bears_on(index, id)));
    Parents { all, unread }
}

/// If one of the ancestors awaits pruning, any other member that leaves that source sets off the sync which prunes it.
pub fn siblings_that_set_off_a_prune(index: &Index, ancestors: &Ancestors) -> Vec<ObjectId> {
    let listers = ancestors.all.iter().flat_map(|id| index.listers(id));
    let pruning = listers.filter(|(_, flags)| flags.contains(EntryFlags::REQUIRES_PRUNING));
    let entries = pruning.filter_map(|(manager, _)| index.manager(manager)).flat_map(|record| record.entries());
    entries.map(|entry| entry.id.clone()).collect()
}
