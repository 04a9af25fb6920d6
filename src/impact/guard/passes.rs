//! The deletions that go through whatever they take along.

use super::attempt::Attempt;
use crate::{
    impact::gaps::is_unread,
    index::{Index, TrackedReader},
    model::{Marks, ObjectId, kinds},
    tools::{TOOLS, is_data_kind, stateful_set_of},
    verdict::{Graph, OwnerState, owners_of},
};

pub fn is_terminating(index: &Index, id: &ObjectId) -> bool {
    index.facts(id).is_some_and(|facts| facts.is(Marks::DELETING))
}

/// Whether what is held of an object may be out of date, or nothing is.
pub fn is_in_doubt(index: &Index, id: &ObjectId) -> bool {
    // A manager is read even if its kind is excluded.
    if index.interests.manager(id.kind()).is_some() { index.manager_gap(id).is_some() } else { is_unread(index, id) }
}

/// The objects whose own deletion would ask for this one's: its Namespace, its owners and its managers.
pub fn superiors(index: &Index, id: &ObjectId) -> Vec<ObjectId> {
    let owners = owners_of(index, id).into_iter();
    let owners = owners.filter(|owner| !matches!(owner.state, OwnerState::Unresolvable | OwnerState::Unknown(None)));
    let managers = Graph(index).managers(id).all();
    let storage_owners: Vec<_> = managers.iter().filter_map(|manager| index.storage_owner(manager)).cloned().collect();
    id.namespace_id().into_iter().chain(owners.map(|owner| owner.id)).chain(managers).chain(storage_owners).collect()
}

/// Refusing it would leave a deletion that has been accepted half done.
pub fn continues_a_cascade(index: &Index, id: &ObjectId, superiors: &[ObjectId]) -> bool {
    let owners = owners_of(index, id);
    let is_garbage = owners.iter().all(|owner| matches!(owner.state, OwnerState::Gone | OwnerState::Replaced));
    !owners.is_empty() && is_garbage || superiors.iter().any(|superior| is_terminating(index, superior))
}

/// Operators delete the claims and databases that they made, to fail over or scale down.
pub fn is_an_operators_business(index: &Index, id: &ObjectId, attempt: &Attempt) -> bool {
    let is_operator =
        attempt.service_account().is_some_and(|account| !TOOLS.iter().any(|tool| tool.acts_for_people(account)));
    let is_storage = [&*kinds::VOLUME_CLAIM, &*kinds::VOLUME, &*kinds::STATEFUL_SET].contains(&id.kind())
        || is_data_kind(&index.settings, id.kind());
    let is_managed = |id: &ObjectId| {
        let managers = Graph(index).managers(id);
        !managers.all().is_empty() || !managers.sources(index).is_empty()
    };
    let set = stateful_set_of(&TrackedReader::new(index), id).map(|origin| origin.set);
    is_operator && is_storage && !set.iter().chain([id]).any(is_managed)
}
