//! What deserves a second look among the objects that a deletion reaches.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{fate::Fate, kubernetes, prediction::Prediction, users::Users};
use crate::{
    index::{Absence, Index},
    model::{ObjectId, Outcome, Why, kinds},
    tools::{Estate, Standing, TOOLS},
    verdict::{OwnerState, assess, owners_of},
};

/// Deeper than any real chain of owners.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString, serde::Serialize)]
#[strum(ascii_case_insensitive)]
pub enum Flag {
    /// A manager that survives lists or claims it, or its owner.
    Foreign,
    Data,
    /// Something that survives refers to it.
    InUse,
    /// An unknown controller acts on its deletion.
    Finalizer,
}

/// An object of a prediction, with what is known around it.
pub struct Flagged<'a> {
    pub id: &'a ObjectId,
    pub fate: &'a Fate,
    pub managers: Vec<ObjectId>,
    /// Those of them that survive, if it doesn't.
    pub foreign: Vec<ObjectId>,
    pub users: Vec<ObjectId>,
    pub finalizers: Vec<&'a str>,
    pub flags: Vec<Flag>,
}

pub fn is_data(id: &ObjectId) -> bool {
    *id.kind() == *kinds::VOLUME_CLAIM || *id.kind() == *kinds::VOLUME
}

pub fn flagged<'a>(estate: &'a Estate<'a>, prediction: &'a Prediction) -> Vec<Flagged<'a>> {
    let (index, users, mut known) = (estate.index, Users::new(estate), HashMap::default());
    let outcome = |id: &ObjectId| prediction.fates.get(id).map_or(Outcome::Kept, |fate| fate.outcome);
    let is_bystander = |manager: &&ObjectId| outcome(manager) == Outcome::Kept && !prediction.pruning.contains(manager);
    let each = prediction.fates.iter().map(|(id, fate)| {
        let managers = managers_of(index, id, &mut known, 0);
        let (mut foreign, mut using, mut finalizers) = (Vec::new(), Vec::new(), Vec::new());
        let goes = fate.outcome != Outcome::Kept;
        if goes {
            foreign.extend(managers.iter().filter(is_bystander).cloned());
            let has_neighbours = id.namespace_id().is_none_or(|namespace| outcome(&namespace) != Outcome::Deleted);
            using.extend(
                users.of(id, has_neighbours).users.into_iter().filter(|user| outcome(user) != Outcome::Deleted),
            );
            let is_unknown = |name: &&str| {
                !kubernetes::knows_finalizer(name) && !TOOLS.iter().any(|tool| tool.knows_finalizer(name))
            };
            finalizers.extend(
                index
                    .facts(id)
                    .into_iter()
                    .flat_map(|facts| &facts.stamps.finalizers)
                    .map(|name| &**name)
                    .filter(is_unknown),
            );
        }
        let flags = [
            (!foreign.is_empty(), Flag::Foreign),
            (is_data(id) && (goes || fate.why == Why::VolumeRecycled), Flag::Data),
            (!using.is_empty(), Flag::InUse),
            (!finalizers.is_empty(), Flag::Finalizer),
        ];
        let flags = flags.into_iter().filter_map(|(holds, flag)| holds.then_some(flag)).collect();
        Flagged { id, fate, managers, foreign, users: using, finalizers, flags }
    });
    each.collect()
}

/// The managers that exist and list or claim an object, or one of its owners.
pub fn managers_of(
    index: &Index,
    id: &ObjectId,
    known: &mut HashMap<ObjectId, Vec<ObjectId>>,
    depth: usize,
) -> Vec<ObjectId> {
    if let Some(managers) = known.get(id) {
        return managers.clone();
    }
    let assessment = assess(index, id);
    let claims = assessment
        .stamps
        .iter()
        .flat_map(|(_, claims)| claims)
        .filter(|claim| claim.standing != Standing::Absent(Absence::Gone));
    let listers = index.listers(id).map(|(manager, _)| manager);
    let mut managers: BTreeSet<_> = listers.chain(claims.map(|claim| &claim.manager)).cloned().collect();
    // Set early, so that a cycle of owners ends.
    known.insert(id.clone(), managers.iter().cloned().collect());
    let owners =
        owners_of(index, id).into_iter().filter(|owner| owner.state == OwnerState::Found).map(|owner| owner.id);
    for owner in owners.chain(assessment.inferred_owner.clone()) {
        if assessment.inferred_owner.as_ref() == Some(&owner) && index.interests.is_manager(owner.kind()) {
            let holder = index.storage_owner(&owner).unwrap_or(&owner);
            managers.extend((index.manager(holder).is_some() || index.is_installed(holder)).then(|| holder.clone()));
        } else if depth < MAX_DEPTH {
            managers.extend(managers_of(index, &owner, known, depth + 1));
        }
    }
    known.insert(id.clone(), managers.iter().cloned().collect());
    managers.into_iter().collect()
}
