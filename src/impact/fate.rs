//! What a prediction says of each object.

use crate::{
    model::{ObjectId, Outcome, Why},
    tools::consequences::Request,
};

/// What becomes of one object.
#[derive(Clone)]
pub struct Fate {
    pub outcome: Outcome,
    pub why: Why,
    pub cause: Option<ObjectId>,
    /// How surely its deletion is asked for, whether or not that then finishes.
    pub(super) asked: Outcome,
    pub(super) request: Request,
    pub(super) dependents: Option<(Outcome, Why)>,
}

/// In the order in which they were reached.
pub type Fates = indexmap::IndexMap<ObjectId, Fate, foldhash::fast::RandomState>;
