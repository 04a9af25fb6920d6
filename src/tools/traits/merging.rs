//! What a tool does once a manager's source has changed.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{
    index::Index,
    model::ObjectId,
    tools::{
        change::Change,
        consequences::Consequences,
        lookup::{Lookup, NotRead},
    },
};

/// When a manager applies what has changed in its source.
#[derive(Clone, Copy, PartialEq)]
pub enum Applies {
    Promptly,
    OnSync,
    /// It creates objects, and never updates them.
    OnlyNew,
    Never,
}

pub trait Merging {
    /// What a live manager's source holds, by its own record.
    fn recorded_source(&self, lookup: &Lookup, manager: &ObjectId) -> Result<BTreeSet<ObjectId>, NotRead>;

    /// Whether a manager's record may lack an object of its source, or the other way round, with nothing amiss.
    fn may_not_record(&self, _index: &Index, _manager: &ObjectId, _object: &ObjectId) -> bool {
        false
    }

    fn applies(&self, _index: &Index, _manager: &ObjectId, _document: &Value) -> Applies {
        Applies::Promptly
    }

    /// What it deletes. `None` if the manager can't be read.
    fn on_merge(&self, lookup: &Lookup, change: &Change) -> Option<Consequences>;

    /// What a new manager deletes of the objects that are there already.
    fn on_first_apply(&self, _lookup: &Lookup, _change: &Change) -> Consequences {
        Consequences::default()
    }
}
