//! What a merge would newly leave orphaned or contested.

use std::collections::BTreeSet;

use super::prediction::MergePrediction;
use crate::{
    impact::Reached,
    model::{FindingType, ObjectId, Why},
    tools::TOOLS,
    verdict::Graph,
};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct NewFinding {
    pub kind: FindingType,
    pub object: ObjectId,
    pub managers: Vec<ObjectId>,
}

impl MergePrediction<'_> {
    /// Sorted.
    pub fn findings(&self) -> Vec<NewFinding> {
        let orphans = self.prediction.outcomes.iter().filter_map(|(id, reached)| self.as_orphan(id, reached));
        let contests = self.sources.holders.iter().filter_map(|(id, changed)| self.as_contest(id, changed));
        let mut findings: Vec<_> = orphans.chain(contests).collect();
        findings.sort();
        findings
    }

    fn as_orphan(&self, id: &ObjectId, reached: &Reached) -> Option<NewFinding> {
        let is_kept = !reached.goes() && reached.why() != Why::CauseBlocked;
        let awaits_pruning = reached.why() == Why::AwaitsSync && reached.cause.is_none();
        if !(is_kept || awaits_pruning) || self.is_marked_to_stay(id) {
            return None;
        }
        let managers = Graph(self.index()).managers(id);
        let mut letting_go = managers.responsible();
        letting_go.retain(|manager| {
            self.goes(manager) || self.removals.get(manager).is_some_and(|removal| removal.is_leaving(id))
        });
        let is_orphan = managers.is_claimed() && !letting_go.is_empty() && self.holders_afterwards(id).is_empty();
        is_orphan.then(|| NewFinding { kind: FindingType::Orphaned, object: id.clone(), managers: letting_go })
    }

    fn is_marked_to_stay(&self, id: &ObjectId) -> bool {
        let Some(facts) = self.index().facts(id) else { return false };
        TOOLS.iter().any(|tool| tool.keep_mark(&facts.stamps).is_some())
    }

    /// `changed` are the managers that change, and have the object afterwards.
    fn as_contest(&self, id: &ObjectId, changed: &BTreeSet<ObjectId>) -> Option<NewFinding> {
        let is_new_to = |manager| self.removals.get(manager).is_none_or(|removal| !removal.recorded.contains(id));
        let is_live = self.index().facts(id).is_some();
        let may_be_secret = !is_live && changed.iter().any(|manager| self.merge.deltas[manager].is_private);
        if !changed.iter().any(is_new_to) || may_be_secret {
            return None;
        }
        let managers: Vec<_> = self.holders_afterwards(id).iter().map(|manager| self.shown(manager)).collect();
        (managers.len() > 1).then(|| NewFinding { kind: FindingType::Contested, object: id.clone(), managers })
    }
}
