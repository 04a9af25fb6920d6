//! What a tool deletes.

use crate::{
    index::Index,
    model::{Kind, ObjectId, Why},
    tools::{
        consequences::{Consequences, Removal, Request},
        lookup::Lookup,
    },
};

pub trait Deleting {
    /// What it does when an object is deleted. `None` if that is no concern of its.
    fn on_delete(&self, lookup: &Lookup, id: &ObjectId, request: Request) -> Option<Consequences>;

    /// What a manager deletes once these objects have left its source; without any, on its next sync with pruning.
    /// `None` if that is no concern of its.
    fn on_prune(&self, lookup: &Lookup, manager: &ObjectId, leaving: &[ObjectId]) -> Option<Consequences>;

    /// Why one of its managers would delete this live object and make it anew, after some edit of its source.
    fn may_recreate(&self, _lookup: &Lookup, _manager: &ObjectId, _object: &ObjectId) -> Option<Why> {
        None
    }

    /// Whether one of its managers never deletes this member of its list, whatever state that manager is in.
    fn leaves_alone(&self, _lookup: &Lookup, _manager: &ObjectId, _member: &ObjectId) -> bool {
        false
    }

    /// What may delete an object, or decide what its deletion does, although the graph has no edge between the two.
    fn bears_on(&self, _index: &Index, _id: &ObjectId) -> Vec<ObjectId> {
        Vec::new()
    }

    /// The annotation that keeps a member from a manager of this kind. `None` if the kind isn't its own, or has none.
    fn advised_mark(&self, manager: &Kind, from: Removal) -> Option<&'static str>;

    /// Why a manager of this kind keeps a member, where the reason's usual message would puzzle.
    fn why_it_keeps(&self, _manager: &Kind, _member: &Kind, _why: Why) -> Option<&'static str> {
        None
    }

    /// Whether `on_delete` covers all that this finalizer stands for.
    fn knows_finalizer(&self, _finalizer: &str) -> bool {
        false
    }
}
