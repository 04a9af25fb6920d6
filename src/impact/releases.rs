//! Whether a Helm release still has an object. Helm leaves its annotations on what it keeps, so those alone don't tell.

use std::collections::BTreeSet;

use crate::{
    index::{Index, live_revisions},
    model::{ObjectId, RevisionStatus},
    tools::tool_of,
    verdict::{Graph, Managers},
};

/// Deeper than any real chain of owners.
const MAX_OWNERS: usize = 64;

/// Whether a manager still wants an object that names it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    LetGo,
    /// Only its manifest would tell, and that isn't read.
    Unknown,
    Sure,
}

/// For each of an object's managers, whether it still wants that object or one of its owners.
pub fn holds(index: &Index, id: &ObjectId, managers: &[ObjectId]) -> Vec<Hold> {
    let mut lineage = None;
    let hold_of = |manager: &ObjectId| {
        let Some(release) = release_of(index, manager) else { return Hold::Sure };
        let lineage = lineage.get_or_insert_with(|| with_owners(index, id));
        let naming = lineage.iter().filter(|object| object.named.contains(manager));
        naming.map(|object| hold(index, manager, release, object)).max().unwrap_or(Hold::Sure)
    };
    managers.iter().map(hold_of).collect()
}

/// The release that a manager is, or runs.
fn release_of<'a>(index: &'a Index, manager: &'a ObjectId) -> Option<&'a ObjectId> {
    if index.interests.stored(manager.kind()).is_some() {
        return Some(manager);
    }
    Some(&index.manager(manager)?.state().storage.as_ref()?.stored_as)
}

struct Managed {
    id: ObjectId,
    managers: Managers,
    named: BTreeSet<ObjectId>,
}

fn with_owners(index: &Index, id: &ObjectId) -> Vec<Managed> {
    let mut all: Vec<Managed> = Vec::new();
    let mut queue = vec![id.clone()];
    while let Some(id) = queue.pop()
        && all.len() < MAX_OWNERS
    {
        if all.iter().all(|known| known.id != id) {
            let managers = Graph(index).managers(&id);
            queue.extend(Graph(index).owners(&id).chain(managers.inferred_owner.clone()));
            all.push(Managed { id, named: managers.all(), managers });
        }
    }
    all
}

fn hold(index: &Index, manager: &ObjectId, release: &ObjectId, object: &Managed) -> Hold {
    let is_plain = manager == release;
    if object.managers.keeper.as_ref() == Some(manager) {
        return Hold::Sure;
    } else if is_plain && index.is_storage_unseen(release) {
        return Hold::Unknown;
    }
    // Helm supersedes a revision only once there is a later one, so that has been uninstalled.
    let revisions = index.revisions(release);
    let is_over =
        !revisions.is_empty() && live_revisions(&revisions).all(|last| last.status == RevisionStatus::Superseded);
    let state = index.manager(manager).map(|record| record.state());
    if is_plain && is_over {
        Hold::LetGo
    } else if index.entry_flags(manager, &object.id).is_some() {
        Hold::Sure
    } else if state.is_some_and(|state| state.fault.is_none() && state.doubt.is_none()) {
        Hold::LetGo
    } else if outlives_an_upgrade(index, release, &object.id) {
        Hold::Unknown
    } else {
        Hold::Sure
    }
}

fn outlives_an_upgrade(index: &Index, release: &ObjectId, id: &ObjectId) -> bool {
    let marked = tool_of(release.kind()).zip(index.facts(id));
    marked.is_some_and(|(helm, facts)| helm.keep_mark(&facts.stamps).is_some())
}
