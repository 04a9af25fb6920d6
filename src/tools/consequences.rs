//! What a tool, or Kubernetes, says that it does about one deletion or one prune.

use super::estate::Estate;
use crate::model::{Kind, ObjectId, Outcome, Propagation, Stamps, Why};

/// How an object's deletion is asked for.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Request {
    pub propagation: Propagation,
    /// Through the tool's own command, rather than Kubernetes' API.
    pub is_via_tool: bool,
    /// Its finalizers were taken off, or it was suspended, beforehand.
    pub is_disarmed: bool,
}

/// What happens to one other object.
pub struct Effect {
    pub object: ObjectId,
    pub outcome: Outcome,
    pub why: Why,
    pub propagation: Propagation,
    /// Higher waves go first, and one that hangs holds up the lower ones.
    pub wave: i64,
}

/// All that follows directly from one deletion or prune.
#[derive(Default)]
pub struct Consequences {
    pub effects: Vec<Effect>,
    /// Set if the deletion itself hangs, or may.
    pub hangs: Option<(Outcome, Why)>,
    /// It finishes only once all that it deletes has gone.
    pub waits: bool,
    /// It finishes only once these have gone, though it doesn't delete them.
    pub held_by: Vec<ObjectId>,
    /// If something else deletes one of these too, whether the members go depends on order.
    pub members_need: Vec<ObjectId>,
    /// The same, and so does whether the deletion ever finishes.
    pub finishing_needs: Vec<ObjectId>,
    /// What becomes of its dependents, in place of garbage collection.
    pub dependents: Option<(Outcome, Why)>,
    /// The kinds of manager whose finalizers it takes off first.
    pub disarms: Vec<Kind>,
    pub assumptions: Vec<&'static str>,
}

/// `Err` keeps an object, for that reason.
pub type Goes = Result<(), Why>;

/// The first reason that holds keeps it.
pub fn unless(reasons: impl IntoIterator<Item = (bool, Why)>) -> Goes {
    reasons.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, why)| Err(why))
}

impl Consequences {
    pub fn add(&mut self, object: &ObjectId, outcome: Outcome, why: Why) {
        self.effects.push(Effect {
            object: object.clone(),
            outcome,
            why,
            propagation: Propagation::Background,
            wave: 0,
        });
    }

    /// Deletes an object for the reason `why`, if it exists and `goes` says so.
    pub fn delete(&mut self, estate: &Estate, object: &ObjectId, why: Why, goes: impl FnOnce(&Stamps) -> Goes) {
        let (outcome, why) = match estate.live(object).map(|stamps| stamps.map(goes)) {
            Ok(None) => return,
            Ok(Some(Ok(()))) => (Outcome::Deleted, why),
            Ok(Some(Err(why @ (Why::Unread | Why::Order | Why::ListInDoubt)))) => (Outcome::Uncertain, why),
            Ok(Some(Err(why))) => (Outcome::Kept, why),
            Err(_) => (Outcome::Uncertain, Why::Unread),
        };
        self.add(object, outcome, why);
    }

    /// Keeps those of some objects that are known to exist.
    pub fn keep<'a>(&mut self, estate: &Estate, objects: impl IntoIterator<Item = &'a ObjectId>, why: Why) {
        objects
            .into_iter()
            .filter(|id| estate.index.facts(id).is_some())
            .for_each(|id| self.add(id, Outcome::Kept, why));
    }

    /// Makes all that would go no surer than this.
    pub fn weaken(&mut self, outcome: Outcome, why: Why) {
        for effect in self.effects.iter_mut().filter(|effect| effect.outcome > outcome) {
            (effect.outcome, effect.why) = (outcome, why);
        }
    }

    pub fn propagate(&mut self, propagation: Propagation) {
        self.effects.iter_mut().for_each(|effect| effect.propagation = propagation);
    }
}

/// The objects that a manager lists in a cluster that is read.
pub fn listed<'a>(estate: &Estate<'a>, manager: &ObjectId) -> impl Iterator<Item = &'a ObjectId> + use<'a> {
    let record = estate.index.manager(manager).filter(|record| record.is_checked());
    record.into_iter().flat_map(|record| record.entries()).map(|entry| &entry.id)
}

/// How to retire a manager without deleting its members.
#[derive(Default)]
pub struct Retirement {
    /// The merge patch that keeps its deletion from reaching them.
    pub patch: Option<serde_json::Value>,
    /// Its own objects, which it then leaves behind.
    pub leftovers: Vec<ObjectId>,
}
