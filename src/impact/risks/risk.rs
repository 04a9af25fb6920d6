//! Data at risk, and the acts that would lose it.

use std::collections::BTreeSet;

use super::remedy::Edit;
use crate::{
    impact::Question,
    model::{ClusterKind, ObjectId, RiskState, Stranding, Unread},
    tools::{argocd::usual_manner, consequences::Request},
};

/// What is done to a trigger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
pub enum Action {
    /// It is removed from its source, or renamed there.
    LeavesSource,
    Edit,
    Delete,
}

impl Action {
    pub(super) fn question(self, object: &ObjectId) -> Question {
        let manner = usual_manner(object.kind());
        match self {
            Self::LeavesSource => Question::Rename(vec![object.clone()]),
            Self::Edit => Question::Edit(object.clone()),
            Self::Delete => Question::Delete(vec![object.clone()], Request { manner, ..Request::default() }),
        }
    }
}

/// One act that would lose an object's data.
#[derive(Debug)]
pub struct Trigger {
    pub action: Action,
    pub object: ObjectId,
    /// The managers in whose source that is done. A generated Application is its own.
    pub sources: Vec<ObjectId>,
    /// From the object with the data up to the trigger.
    pub chain: Vec<ObjectId>,
    /// No link of the chain stands in for something that wasn't read.
    pub is_proven: bool,
    /// Empty unless it was asked for.
    pub advice: String,
}

/// An object whose data some single act would lose.
pub struct Risk {
    pub object: ObjectId,
    pub state: RiskState,
    /// Sorted.
    pub triggers: Vec<Trigger>,
    /// Those that end its exposure. Empty unless advice was asked for.
    pub edits: BTreeSet<Edit>,
    pub stranding: Option<Stranding>,
    /// All whose change could change its triggers.
    pub reads: Vec<ObjectId>,
    /// A kind that isn't read, and may hold more triggers.
    pub unread: Option<ClusterKind>,
    pub unseen_manager: Option<Unread>,
}

impl Risk {
    pub(super) fn stranded(volume: &ObjectId, stranding: Stranding) -> Self {
        Self {
            object: volume.clone(),
            state: RiskState::Stranded,
            triggers: Vec::new(),
            edits: BTreeSet::new(),
            reads: vec![stranding.claim.clone()],
            stranding: Some(stranding),
            unread: None,
            unseen_manager: None,
        }
    }
}

/// How much to find out.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Only the triggers that are commits.
    ForReports,
    /// Every trigger, with advice.
    Whole,
}
