//! All that could reach an object in a deletion, or decide whether that does.

use foldhash::{HashMap, HashSet};

use crate::{
    index::Index,
    model::{ClaimSpec, ClusterKind, EntryFlags, Marks, ObjectId, Spec, VolumeSpec},
    tools::{TOOLS, policy_holder, token_account},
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

/// A release whose storage is unread is estimated instead.
pub fn is_unread(index: &Index, id: &ObjectId) -> bool {
    let is_undecoded = index.facts(id).is_some_and(|facts| facts.is(Marks::OPAQUE));
    is_undecoded
        || index.interests.stored(id.kind()).is_none() && index.read_status(id.at(), id.namespace()).is_unseen()
}

/// What decides whether deleting an object loses data, besides the object itself.
pub fn policies_of(index: &Index, id: &ObjectId) -> Vec<ObjectId> {
    let other_half = match index.spec(id) {
        Some(Spec::Claim(ClaimSpec { volume: other }) | Spec::Volume(VolumeSpec { claim: other, .. })) => other.clone(),
        _ => policy_holder(id),
    };
    let namespaces = other_half.iter().chain([id]).filter_map(ObjectId::namespace_id);
    namespaces.chain(other_half.clone()).collect()
}

/// If one of the ancestors awaits pruning, any other member that leaves that source sets off the sync which prunes it.
pub fn siblings_that_set_off_a_prune(index: &Index, ancestors: &Ancestors) -> Vec<ObjectId> {
    let listers = ancestors.all.iter().flat_map(|id| index.listers(id));
    let pruning = listers.filter(|(_, flags)| flags.contains(EntryFlags::REQUIRES_PRUNING));
    let entries = pruning.filter_map(|(manager, _)| index.manager(manager)).flat_map(|record| record.entries());
    entries.map(|entry| entry.id.clone()).collect()
}
