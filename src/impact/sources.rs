//! Who still wants an object once some managers' sources have changed. `impact --from-source` and `plan` both ask here.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    prediction::Prediction,
    solver::{Outcomes, Reached},
};
use crate::{
    index::Index,
    model::{EntryFlags, ObjectId, Outcome, Why},
    tools::{Lookup, renderer_of},
    verdict::Graph,
};

/// What the sources that change hold afterwards.
#[derive(Default)]
pub struct SourcesAfterwards {
    /// For each object, the managers that have it. Those that go, or that don't change, are left out.
    pub holders: BTreeMap<ObjectId, BTreeSet<ObjectId>>,
    /// For each manager or set, what leaves it.
    pub leaving: BTreeMap<ObjectId, BTreeSet<ObjectId>>,
}

impl SourcesAfterwards {
    /// Where objects only leave, and all else stays as the managers record it.
    pub(super) fn of_removal(lookup: &Lookup, prediction: &Prediction) -> Self {
        let mut sources = Self::default();
        for manager in &prediction.pruning {
            let recorded = renderer_of(manager.kind()).and_then(|tool| tool.recorded_source(lookup, manager).ok());
            let stays = prediction.outcomes.of(manager) == Outcome::Kept;
            for id in recorded.unwrap_or_default() {
                let id = lookup.index.judged_as(&id);
                if prediction.leaving.contains(&id) {
                    sources.leaving.entry(manager.clone()).or_default().insert(id);
                } else if stays {
                    sources.holders.entry(id).or_default().insert(manager.clone());
                }
            }
        }
        sources
    }

    /// The managers that have an object, or an owner of it. `others` are those that hold it now, and don't change.
    pub(super) fn wanting(
        &self,
        index: &Index,
        outcomes: &Outcomes,
        id: &ObjectId,
        others: &[ObjectId],
    ) -> Vec<ObjectId> {
        let mut causes = outcomes.chain(id).filter_map(|id| outcomes.get(id));
        if causes.any(|reached| reached.why() == Why::ScaledDown) {
            return Vec::new();
        }
        let mut wanting = BTreeSet::new();
        // Whoever applies a set wants the set, and not what that has stopped generating.
        if !self.is_no_longer_generated(index, id) {
            wanting.extend(others.iter().filter(|manager| !awaits_pruning(index, manager, id)));
        }
        for object in self.with_owners(index, id) {
            wanting.extend(self.holders.get(&object).into_iter().flatten());
        }
        wanting.into_iter().cloned().collect()
    }

    /// Whether a manager deletes an object, or its owner, only for some manager to make it anew.
    pub(super) fn is_applied_again(&self, index: &Index, outcomes: &Outcomes, id: &ObjectId) -> bool {
        let is_by_a_manager = |reached: &Reached| {
            reached.goes()
                && reached.cause.as_ref().is_none_or(|cause| renderer_of(cause.kind()).is_some())
                && ![Why::Reinstalled, Why::Remedied, Why::OldSettings].contains(&reached.why())
        };
        let comes_back = |id: &ObjectId| self.holders.contains_key(id) && outcomes.get(id).is_some_and(is_by_a_manager);
        self.with_owners(index, id).iter().any(comes_back)
    }

    fn is_no_longer_generated(&self, index: &Index, id: &ObjectId) -> bool {
        Graph(index).generators(id).any(|set| self.leaving.get(&set).is_some_and(|leaving| leaving.contains(id)))
    }

    /// Without a set that has stopped generating it.
    fn with_owners(&self, index: &Index, id: &ObjectId) -> BTreeSet<ObjectId> {
        let mut all = BTreeSet::new();
        let mut queue = vec![id.clone()];
        while let Some(id) = queue.pop() {
            if all.insert(id.clone()) && !self.is_no_longer_generated(index, &id) {
                queue.extend(Graph(index).owners(&id));
            }
        }
        all
    }
}

fn awaits_pruning(index: &Index, manager: &ObjectId, id: &ObjectId) -> bool {
    index.entry_flags(manager, id).is_some_and(|flags| flags.contains(EntryFlags::REQUIRES_PRUNING))
}
