//! What the garbage collector does with an owner's dependents.

use std::collections::BTreeSet;

use super::kubernetes::is_protected;
use crate::{
    model::{Effect, ObjectId, Outcome, Propagation, Why},
    tools::{
        Lookup, MAX_OWNERS,
        consequences::{Consequences, JointCauses, Timing},
    },
    verdict::{OwnerState, ResolvedOwner, owners_of},
};

pub fn add_dependents(lookup: &Lookup, owner: &ObjectId, propagation: Propagation, result: &mut Consequences) {
    let is_foreground = propagation == Propagation::Foreground && !is_protected(owner);
    let (effect, timing) = match result.dependents {
        Some(instead) => (instead, Timing::AtOnce),
        None if propagation == Propagation::Orphan => (Effect::kept(Why::Orphaned), Timing::Never),
        // In the foreground dependents go first, so they go even if their owner then hangs.
        None if is_foreground => (Effect::deleted(Why::OwnerDeleted), Timing::AtOnce),
        None => (Effect::deleted(Why::OwnerDeleted), Timing::Afterwards),
    };
    for dependent in lookup.index.dependents(owner) {
        let owners = owners_of(lookup.index, dependent);
        let found = owners.iter().filter(|owner| owner.state == OwnerState::Found);
        let causes: BTreeSet<_> = found.map(|owner| owner.id.clone()).collect();
        if !causes.contains(owner) {
            continue;
        }
        let (effect, timing) = match limit(lookup, dependent, &owners) {
            // Once this owner has let go of it, it is left to references that can't be followed.
            Some(limit) if timing == Timing::Never => (limit, Timing::AtOnce),
            Some(limit) => (effect.at_most(limit), timing),
            None => (effect, timing),
        };
        let edge = result.add(dependent, effect);
        edge.timing = timing;
        edge.joint = Some(JointCauses { causes: causes.into(), if_one_stays: Some(Why::OtherOwner) });
        // Only if its reference has `blockOwnerDeletion`, which isn't kept.
        edge.holds_up = is_foreground.then_some(Outcome::Uncertain);
        if is_foreground {
            edge.request.propagation = Propagation::Foreground;
        } else if lookup.has_finalizer(dependent, "orphan") {
            edge.request.propagation = Propagation::Orphan;
        }
    }
}

/// The most that can become of a dependent, given its kind and those of its references that lead to no known object.
fn limit(lookup: &Lookup, dependent: &ObjectId, owners: &[ResolvedOwner]) -> Option<Effect> {
    let info = lookup.index.catalog(dependent.cluster()).kinds.get(dependent.kind());
    if !info.is_some_and(|info| info.collectable) {
        return Some(Effect::kept(Why::NeverCollected));
    }
    let of_references = owners.iter().filter_map(|owner| match owner.state {
        OwnerState::Found | OwnerState::Gone | OwnerState::Replaced => None,
        OwnerState::Unresolvable | OwnerState::Unknown(None) => Some(Effect::kept(Why::NeverCollected)),
        OwnerState::Excluded | OwnerState::Withheld | OwnerState::Unknown(Some(_)) => {
            Some(Effect::uncertain(Why::Unread))
        }
    });
    let may_have_more = (owners.len() >= MAX_OWNERS).then_some(Effect::uncertain(Why::Unread));
    of_references.chain(may_have_more).min()
}
