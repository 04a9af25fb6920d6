//! What the solver starts from, and what it says of each object.

use crate::{
    model::{Effect, ObjectId, Outcome, Why},
    tools::consequences::Request,
};

/// What happens to one object at the start. Without a cause it is a target, and never gets one.
#[derive(Clone, PartialEq)]
pub struct InitialEffect {
    pub object: ObjectId,
    pub effect: Effect,
    pub request: Request,
    pub cause: Option<ObjectId>,
}

/// What becomes of one object.
#[derive(Clone, Debug)]
pub struct Reached {
    pub cause: Option<ObjectId>,
    /// The gravest effect that any cause has on it.
    pub(super) effect: Effect,
    /// Set if its own deletion then hangs, or may.
    pub(super) hang: Option<Effect>,
}

impl Reached {
    pub fn outcome(&self) -> Outcome {
        self.hang.map_or(self.effect.outcome, |hang| hang.outcome.min(self.effect.outcome))
    }

    pub fn why(&self) -> Why {
        self.hang.unwrap_or(self.effect).why
    }

    /// Whether it is reached only for want of something that wasn't read.
    pub fn is_guessed(&self) -> bool {
        self.effect.why == Why::Unread
    }

    pub fn goes(&self) -> bool {
        self.outcome() != Outcome::Kept
    }

    /// Its deletion is surely asked for, and may not finish.
    pub(super) fn is_stuck(&self) -> bool {
        self.effect.outcome == Outcome::Deleted && self.hang.is_some()
    }
}

/// In the order in which they were reached.
#[derive(Debug, Default)]
pub struct Outcomes(pub(super) indexmap::IndexMap<ObjectId, Reached, foldhash::fast::RandomState>);

impl Outcomes {
    pub fn get(&self, id: &ObjectId) -> Option<&Reached> {
        self.0.get(id)
    }

    /// An object that wasn't reached is kept.
    pub fn of(&self, id: &ObjectId) -> Outcome {
        self.get(id).map_or(Outcome::Kept, Reached::outcome)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&ObjectId, &Reached)> {
        self.0.iter()
    }

    /// All but those that are kept.
    pub fn going(&self) -> impl Iterator<Item = (&ObjectId, &Reached)> + Clone {
        self.0.iter().filter(|(_, reached)| reached.goes())
    }

    /// An object, its cause, and so on up to a target.
    pub fn chain<'a>(&'a self, id: &'a ObjectId) -> impl Iterator<Item = &'a ObjectId> {
        std::iter::successors(Some(id), |id| self.get(id)?.cause.as_ref())
    }
}
