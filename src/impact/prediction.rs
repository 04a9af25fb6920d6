//! A whole prediction. Whether a deletion hangs or races depends on what else goes, so it takes several passes.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{
    fate::{Fate, Fates},
    spread::{Obstacles, Spread},
};
use crate::{
    model::{ObjectId, Outcome, ReadStatus, Why},
    tools::{Estate, consequences::Request, helm, tool_of},
    verdict::{Graph, assess},
};

/// What is to be predicted.
pub enum Question {
    Delete(Vec<ObjectId>, Request),
    /// These managers' next sync with pruning.
    Prune(Vec<ObjectId>),
    LeaveSource(Vec<ObjectId>),
}

/// The answer to a `Question`.
pub struct Prediction {
    pub fates: Fates,
    /// The managers that prune, and so are no bystanders.
    pub pruning: BTreeSet<ObjectId>,
    pub assumptions: BTreeSet<&'static str>,
}

/// Answers questions about one estate.
pub struct Predictor<'a> {
    pub estate: &'a Estate<'a>,
    graph: Graph<'a>,
}

impl<'a> Predictor<'a> {
    pub fn new(estate: &'a Estate<'a>) -> Self {
        Self { estate, graph: Graph::new(estate.index) }
    }

    pub fn predict(&self, question: &Question) -> Prediction {
        let mut obstacles = Obstacles::default();
        loop {
            let mut spread = Spread::new(self.estate, &self.graph, &obstacles);
            let pruning = self.start(&mut spread, question);
            spread.finish();
            let found = find_obstacles(&spread);
            let is_known = |(id, hang): (_, &_)| obstacles.hanging.get(id) >= Some(hang);
            if found.hanging.iter().all(is_known)
                && found.hindered.is_subset(&obstacles.hindered)
                && found.stuck.is_subset(&obstacles.stuck)
            {
                return Prediction { fates: spread.fates, pruning, assumptions: spread.assumptions };
            }
            obstacles.hindered.extend(found.hindered);
            obstacles.stuck.extend(found.stuck);
            for (id, hang) in found.hanging {
                obstacles.hanging.entry(id).and_modify(|known| *known = hang.max(*known)).or_insert(hang);
            }
        }
    }

    /// Returns the managers that prune.
    fn start(&self, spread: &mut Spread, question: &Question) -> BTreeSet<ObjectId> {
        let (estate, mut leaving) = (self.estate, std::collections::BTreeMap::<_, Vec<_>>::new());
        match question {
            Question::Delete(targets, request) => {
                for id in targets {
                    let is_seen = estate.index.facts(id).is_some() || !estate.index.revisions(id).is_empty();
                    let fate =
                        if is_seen { (Outcome::Deleted, Why::Target) } else { (Outcome::Uncertain, Why::Unread) };
                    spread.reach(id, fate, None, *request);
                }
            }
            Question::Prune(managers) => {
                for id in managers {
                    spread.reach(id, (Outcome::Kept, Why::Pruning), None, Request::default());
                    leaving.insert(id.clone(), Vec::new());
                }
            }
            Question::LeaveSource(objects) => {
                for id in objects {
                    let sources = self.sources_of(id);
                    if sources.is_empty() {
                        let is_sure =
                            crate::index::TrackedReader::new(estate.index).hidden_managers(id.cluster()).is_none()
                                && estate.index.read_status(id.at(), id.namespace()) == ReadStatus::Read;
                        let fate =
                            if is_sure { (Outcome::Kept, Why::NoManager) } else { (Outcome::Uncertain, Why::Unread) };
                        spread.reach(id, fate, None, Request::default());
                    }
                    sources.into_iter().for_each(|manager| leaving.entry(manager).or_default().push(id.clone()));
                }
            }
        }
        for (manager, objects) in &leaving {
            match tool_of(manager.kind()).and_then(|tool| tool.on_prune(estate, manager, objects)) {
                Some(result) => spread.take(manager, result, Outcome::Deleted),
                None => {
                    estate.note_unread(manager, "UnreadableManager");
                    objects.iter().for_each(|id| {
                        spread.reach(id, (Outcome::Uncertain, Why::Unread), Some(manager), Request::default())
                    });
                }
            }
        }
        leaving.into_keys().collect()
    }

    /// The managers in whose source an object is. Of several, those that it claims.
    fn sources_of(&self, id: &ObjectId) -> Vec<ObjectId> {
        let index = self.estate.index;
        let claimed: Vec<_> = assess(index, id).claims().map(|claim| claim.manager.clone()).collect();
        let mut sources: Vec<_> = index.listers(id).map(|(manager, _)| manager.clone()).collect();
        if sources.iter().any(|manager| claimed.contains(manager)) {
            sources.retain(|manager| claimed.contains(manager));
        } else if sources.is_empty() {
            // A release's list is read only when it is asked for.
            let has_no_list = |manager: &ObjectId| {
                index
                    .manager(manager)
                    .is_some_and(|record| record.state().fault.is_some() || record.state().is_from_storage)
            };
            sources.extend(claimed.into_iter().filter(|manager| index.is_installed(manager) || has_no_list(manager)));
            if sources.is_empty() {
                sources.extend(helm::annotated_for(index, id).filter(|release| index.manager_gap(release).is_some()));
            }
        }
        sources
    }
}

fn find_obstacles(spread: &Spread) -> Obstacles {
    let (fates, mut found) = (&spread.fates, Obstacles::default());
    let outcome = |id: &ObjectId| fates.get(id).map_or(Outcome::Kept, |fate| fate.outcome);
    let mut waiters = HashMap::<_, Vec<_>>::default();
    for (id, needs) in &spread.needs {
        let goes_anyway = |needed: &ObjectId| {
            let is_other_cause =
                |object: &ObjectId| outcome(object) != Outcome::Kept && !follows_from(fates, object, id);
            is_other_cause(needed) || needed.namespace_id().is_some_and(|namespace| is_other_cause(&namespace))
        };
        let may_never_finish = needs.finishing_needs.iter().any(goes_anyway);
        if may_never_finish || needs.members_need.iter().any(goes_anyway) {
            found.hindered.insert(id.clone());
        }
        let held = needs.held_by.iter().filter_map(|holder| match outcome(holder) {
            Outcome::Deleted => None,
            Outcome::Uncertain => Some((Outcome::Uncertain, Why::StillUsed)),
            Outcome::Kept | Outcome::Blocked => Some((Outcome::Blocked, Why::StillUsed)),
        });
        found.hanging.extend(
            held.max().or(may_never_finish.then_some((Outcome::Uncertain, Why::Order))).map(|hang| (id.clone(), hang)),
        );
        needs.waits_for.iter().for_each(|(other, limit)| waiters.entry(other).or_default().push((id, *limit)));
    }
    // A deletion that was surely asked for and may not finish holds up all that wait for it, and so on upwards.
    let is_stuck = |fate: &Fate| fate.asked == Outcome::Deleted && fate.outcome != Outcome::Deleted;
    let mut stuck: Vec<_> =
        fates.iter().filter(|(_, fate)| is_stuck(fate)).map(|(id, fate)| (id, fate.outcome)).collect();
    while let Some((id, outcome)) = stuck.pop() {
        for &(waiter, limit) in waiters.get(id).into_iter().flatten() {
            let hang = (outcome.min(limit), Why::WaitsForOther);
            if found.hanging.get(waiter).is_none_or(|known| known.0 < hang.0) {
                found.hanging.insert(waiter.clone(), hang);
                stuck.push((waiter, hang.0));
            }
            found.stuck.insert(id.clone());
        }
    }
    found
}

/// Whether one deletion is among the causes of another.
fn follows_from(fates: &Fates, effect: &ObjectId, cause: &ObjectId) -> bool {
    std::iter::successors(Some(effect), |id| fates.get(*id)?.cause.as_ref()).take(fates.len()).any(|id| id == cause)
}
