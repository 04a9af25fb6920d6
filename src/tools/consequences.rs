//! The edges that a tool, or Kubernetes, gives for one deletion: what it deletes, waits for and needs.

use std::{collections::BTreeSet, sync::Arc};

use super::lookup::{Lookup, NotRead};
use crate::model::{Effect, ObjectId, Outcome, Propagation, Stamps, Why};

/// How an object's deletion is asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Request {
    pub propagation: Propagation,
    pub manner: Manner,
}

/// What comes with a request, which only a manager's tool heeds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Manner {
    #[default]
    Plain,
    /// Through the tool's own command, rather than Kubernetes' API.
    ViaTool,
    /// Its finalizers were taken off, or it was suspended, beforehand.
    Disarmed,
    /// It follows from uninstalling a tool, which first takes the finalizers off all its managers.
    ToolUninstalled,
}

/// The two ways in which a manager deletes a member.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Removal {
    Pruning,
    /// Along with the manager itself.
    Deletion,
}

/// All that follows directly from one deletion or prune.
#[derive(Debug, Default)]
pub struct Consequences {
    pub deletes: Vec<Deletes>,
    /// It finishes only once these have gone, though it doesn't delete them.
    pub waits_for: Vec<ObjectId>,
    pub needs: Vec<Need>,
    /// Set if the deletion hangs, or may, whatever else goes.
    pub hangs: Option<Effect>,
    /// What becomes of its dependents, in place of garbage collection.
    pub dependents: Option<Effect>,
    pub assumptions: Vec<&'static str>,
    /// It bears only if a person asks for this very deletion.
    pub assumption_by_hand: Option<&'static str>,
}

/// What happens to one other object.
#[derive(Clone, Debug)]
pub struct Deletes {
    pub object: ObjectId,
    pub effect: Effect,
    pub request: Request,
    pub timing: Timing,
    /// What the cause becomes if this deletion hangs. `None` if it doesn't wait for that.
    pub holds_up: Option<Outcome>,
    /// Set if the object goes only with all of several causes.
    pub joint: Option<JointCauses>,
}

/// When the object is deleted, which decides whether that still happens if its cause hangs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Timing {
    /// As soon as the cause's deletion is asked for.
    AtOnce,
    /// By the cause's controller. Higher waves go first, and one that hangs holds up the lower ones.
    InWave(i64),
    /// Only once the cause has really gone.
    Afterwards,
    /// The same, where a cause that hangs is expected to finish some day, so the object hangs with it.
    Eventually,
    /// The cause lets go of it instead, and so no longer counts among its joint causes.
    Never,
}

/// The causes that must all go, such as an object's owners.
#[derive(Clone, Debug)]
pub struct JointCauses {
    /// All of them share it.
    pub causes: Arc<BTreeSet<ObjectId>>,
    /// Why the object is kept if one of them stays. `None` leaves it unnamed.
    pub if_one_stays: Option<Why>,
}

/// An object without which a controller can't do its work. If something else deletes it, the two deletions race.
#[derive(Clone, Debug)]
pub struct Need {
    pub object: ObjectId,
    pub purpose: Purpose,
}

/// What depends on the race.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// Whether the members go.
    DeletingMembers,
    /// That, and whether the deletion ever finishes.
    Finishing,
}

/// `Err` says what becomes of an object instead of its being deleted.
pub type Goes = Result<(), Effect>;

pub fn keep_if(holds: bool, why: Why) -> Goes {
    if holds { Err(Effect::kept(why)) } else { Ok(()) }
}

pub fn doubt_if(holds: bool, why: Why) -> Goes {
    if holds { Err(Effect::uncertain(why)) } else { Ok(()) }
}

impl From<NotRead> for Effect {
    fn from(_: NotRead) -> Self {
        Self::uncertain(Why::Unread)
    }
}

impl Consequences {
    /// By its controller, in the background, and without waiting.
    pub fn add(&mut self, object: &ObjectId, effect: Effect) -> &mut Deletes {
        let request = Request::default();
        let timing = Timing::InWave(0);
        self.deletes.push_mut(Deletes { object: object.clone(), effect, request, timing, holds_up: None, joint: None })
    }

    /// Deletes an object for the reason `why`, if it exists and `goes` says so.
    pub fn delete(&mut self, lookup: &Lookup, object: &ObjectId, why: Why, goes: impl FnOnce(&Stamps) -> Goes) {
        let effect = match lookup.live(object) {
            Ok(None) => return,
            Ok(Some(stamps)) => goes(stamps).err().unwrap_or(Effect::deleted(why)),
            Err(not_read) => not_read.into(),
        };
        self.add(object, effect);
    }

    /// Keeps those of some objects that are known to exist.
    pub fn keep<'a>(&mut self, lookup: &Lookup, objects: impl IntoIterator<Item = &'a ObjectId>, why: Why) {
        for id in objects.into_iter().filter(|id| lookup.index.facts(id).is_some()) {
            self.add(id, Effect::kept(why));
        }
    }

    /// None does if no other object is reached.
    pub fn assumptions_that_bear(&self) -> &[&'static str] {
        if self.deletes.is_empty() { &[] } else { &self.assumptions }
    }

    /// Makes all that would go no surer than this.
    pub fn weaken(&mut self, limit: Effect) {
        for edge in self.deletes.iter_mut() {
            edge.effect = edge.effect.at_most(limit);
        }
    }

    pub fn propagate(&mut self, propagation: Propagation) {
        for edge in self.deletes.iter_mut() {
            edge.request.propagation = propagation;
        }
    }

    /// It finishes only once all that it deletes has gone.
    pub fn wait_for_all(&mut self) {
        for edge in self.deletes.iter_mut() {
            edge.holds_up = Some(Outcome::Blocked);
        }
    }

    /// An object goes with its Namespace, so that is needed too.
    pub fn need(&mut self, purpose: Purpose, objects: impl IntoIterator<Item = ObjectId>) {
        for object in objects {
            let namespace = object.namespace_id();
            self.needs.extend([object].into_iter().chain(namespace).map(|object| Need { object, purpose }));
        }
    }
}

/// The objects that a manager lists in a cluster that is read.
pub fn listed<'a>(lookup: &Lookup<'a>, manager: &ObjectId) -> impl Iterator<Item = &'a ObjectId> + use<'a> {
    let record = lookup.index.manager(manager).filter(|record| record.is_checked());
    record.into_iter().flat_map(|record| record.entries()).map(|entry| &entry.id)
}

/// How to retire a manager without deleting its members.
#[derive(Default)]
pub struct Retirement {
    /// The merge patch that keeps its deletion from reaching them.
    pub patch: Option<serde_json::Value>,
    /// Its own objects, which it then leaves behind.
    pub leftovers: Vec<ObjectId>,
    /// Why that would be undone, and how to stop it.
    pub obstacles: Vec<String>,
}
