//! How one of a tool's managers takes objects over, and lets go of them.

use crate::{
    model::ObjectId,
    tools::{consequences::Retirement, lookup::Lookup},
};

pub trait Retiring {
    /// Whether a manager has applied an object that it lists, and was the last to stamp it.
    fn holds(&self, lookup: &Lookup, manager: &ObjectId, object: &ObjectId) -> bool;

    fn retirement(&self, lookup: &Lookup, manager: &ObjectId) -> Retirement;

    /// The objects of its own that a manager needs, beside its members.
    fn bookkeeping(&self, _lookup: &Lookup, _manager: &ObjectId) -> Vec<ObjectId> {
        Vec::new()
    }
}
