//! All that could reach an object in a deletion, or decide whether that does.

use foldhash::{HashMap, HashSet};

use super::{
    gaps::{may_delete_unlisted, unseen_manager},
    risk::Detail,
};
use crate::{
    impact::gaps::{is_unread, managers_without_a_list},
    model::{ClusterKind, EntryFlags, ObjectId, Unread},
    tools::{Lookup, TOOLS, data::deleters_of, token_account, tool_of},
    verdict::{Graph, Relation, owners_of},
};

/// An object, its parents, theirs, and so on. Some may not exist.
#[derive(Default)]
pub struct Ancestors {
    pub all: HashSet<ObjectId>,
    /// The managers by which one of them awaits pruning. Any member that leaves such a source sets off that sync.
    pub pruning: HashSet<ObjectId>,
    /// A kind among them that isn't read, and so may have more above it.
    pub unread: Option<ClusterKind>,
    /// A manager of one of them whose source can't be judged. Reports don't ask for it.
    pub unseen_manager: Option<Unread>,
}

struct Parents {
    all: Vec<ObjectId>,
    pruning: Vec<ObjectId>,
    unread: Option<ClusterKind>,
    unseen_manager: Option<Unread>,
    /// Several managers list the object, so its parents are dear to work out.
    is_shared: bool,
}

/// Works out each object's parents once.
pub struct Ancestry<'a> {
    lookup: &'a Lookup<'a>,
    detail: Detail,
    known: HashMap<ObjectId, Parents>,
    managers_without_a_list: Vec<Unread>,
}

impl<'a> Ancestry<'a> {
    pub fn new(lookup: &'a Lookup<'a>, detail: Detail) -> Self {
        let managers_without_a_list = match detail {
            Detail::Whole => managers_without_a_list(lookup.index),
            Detail::ForReports => Vec::new(),
        };
        Self { lookup, detail, known: HashMap::default(), managers_without_a_list }
    }

    pub fn of(&mut self, id: &ObjectId) -> Ancestors {
        let mut found = Ancestors::default();
        let mut queue = vec![id.clone()];
        while let Some(id) = queue.pop() {
            if found.all.insert(id.clone()) {
                let parents = self.known.entry(id).or_insert_with_key(|id| parents(self.lookup, id, self.detail));
                queue.extend(parents.all.iter().cloned());
                found.pruning.extend(parents.pruning.iter().cloned());
                found.unread = found.unread.or(parents.unread.clone());
                found.unseen_manager = found.unseen_manager.or(parents.unseen_manager.clone());
            }
        }
        if found.unseen_manager.is_none() {
            let may_delete =
                |manager: &&Unread| found.all.iter().any(|id| may_delete_unlisted(self.lookup, &manager.id(), id));
            found.unseen_manager = self.managers_without_a_list.iter().find(may_delete).cloned();
        }
        found
    }

    /// Frees what is cheap to work out again.
    pub fn shrink(&mut self) {
        self.known.retain(|_, parents| parents.is_shared);
    }
}

fn parents(lookup: &Lookup, id: &ObjectId, detail: Detail) -> Parents {
    let index = lookup.index;
    let mut edges = Graph(index).parents(id);
    let owners: Vec<_> = owners_of(index, id).into_iter().map(|owner| owner.id).collect();
    let mut above = edges.iter().map(|edge| &edge.from).chain(&owners);
    let unread = above.find(|parent| is_unread(index, parent)).map(|parent| parent.at().clone());

    // Hundreds of managers may list one Namespace, but mostly only one would delete it.
    let is_shared = index.is_shared(id);
    let leaves_it_alone =
        |manager: &ObjectId| tool_of(manager.kind()).is_some_and(|tool| tool.leaves_alone(lookup, manager, id));
    edges.retain(|edge| !(is_shared && edge.relation == Relation::Member && leaves_it_alone(&edge.from)));
    let mut all: Vec<_> = edges.into_iter().map(|edge| edge.from).chain(owners).collect();
    all.extend(index.facts(id).and_then(|facts| token_account(id, &facts.stamps)));
    all.extend(deleters_of(index, id));
    all.extend(TOOLS.iter().flat_map(|tool| tool.bears_on(index, id)));

    let pruning = index.listers(id).filter(|(_, flags)| flags.contains(EntryFlags::REQUIRES_PRUNING));
    let pruning = pruning.map(|(manager, _)| manager).filter(|manager| all.contains(manager)).cloned().collect();
    let unseen_manager = (detail == Detail::Whole).then(|| unseen_manager(index, id)).flatten();
    Parents { all, pruning, unread, unseen_manager, is_shared }
}
