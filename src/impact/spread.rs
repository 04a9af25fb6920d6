//! Follows deletions from cause to effect until nothing more changes. An outcome only ever grows, so cycles end.

use std::collections::{BTreeSet, VecDeque};

use foldhash::{HashMap, HashSet};

use super::{
    fate::{Fate, Fates},
    kubernetes,
};
use crate::{
    model::{Kind, ObjectId, Outcome, Propagation, Why},
    tools::{
        Estate, TOOLS,
        consequences::{Consequences, Effect, Request},
    },
    verdict::Graph,
};

/// What one pass has learned that the next must take as given.
#[derive(Default)]
pub struct Obstacles {
    /// Deletions that hang, or may, for another object's sake.
    pub hanging: HashMap<ObjectId, (Outcome, Why)>,
    /// Managers that may not get to delete all their members.
    pub hindered: HashSet<ObjectId>,
    /// The objects that hold up a manager's later waves.
    pub stuck: HashSet<ObjectId>,
}

/// What a deletion needs of other objects.
#[derive(Default)]
pub struct Needs {
    /// Each with how it is left if that one's deletion surely hangs.
    pub waits_for: Vec<(ObjectId, Outcome)>,
    pub held_by: Vec<ObjectId>,
    pub members_need: Vec<ObjectId>,
    pub finishing_needs: Vec<ObjectId>,
}

/// One pass.
pub struct Spread<'a, 'index> {
    estate: &'a Estate<'a>,
    graph: &'a Graph<'index>,
    obstacles: &'a Obstacles,
    queue: VecDeque<ObjectId>,
    disarmed: HashSet<Kind>,
    pub fates: Fates,
    pub needs: HashMap<ObjectId, Needs>,
    pub assumptions: BTreeSet<&'static str>,
}

impl<'a, 'index> Spread<'a, 'index> {
    pub fn new(estate: &'a Estate<'a>, graph: &'a Graph<'index>, obstacles: &'a Obstacles) -> Self {
        let (queue, disarmed, fates, needs, assumptions) = Default::default();
        Self { estate, graph, obstacles, queue, disarmed, fates, needs, assumptions }
    }

    /// Gives an object a fate, unless it has a graver one.
    pub fn reach(
        &mut self,
        id: &ObjectId,
        (outcome, why): (Outcome, Why),
        cause: Option<&ObjectId>,
        mut request: Request,
    ) {
        let id = self.estate.index.judged_as(id);
        // What waits for a confirmation isn't asked to go at all.
        let asked = if outcome == Outcome::Blocked { Outcome::Kept } else { outcome };
        if let Some(known) = self.fates.get(&id) {
            let reaches_further = asked == known.asked
                && asked != Outcome::Kept
                && known.request.propagation == Propagation::Orphan
                && request.propagation != Propagation::Orphan;
            if !reaches_further && (asked, outcome) <= (known.asked, known.outcome.max(known.asked)) {
                return;
            }
            request.is_via_tool |= known.request.is_via_tool;
            request.is_disarmed |= known.request.is_disarmed;
        }
        if asked != Outcome::Kept {
            self.queue.push_back(id.clone());
        }
        self.fates.insert(id, Fate { outcome, why, cause: cause.cloned(), asked, request, dependents: None });
    }

    /// Takes effects that are no surer than `limit`.
    pub fn take(&mut self, cause: &ObjectId, result: Consequences, limit: Outcome) {
        self.assumptions.extend(result.assumptions);
        self.disarmed.extend(result.disarms);
        for Effect { object, outcome, why, propagation, .. } in result.effects {
            self.reach(&object, (outcome.min(limit), why), Some(cause), Request { propagation, ..Request::default() });
        }
    }

    pub fn finish(&mut self) {
        while let Some(id) = self.queue.pop_front() {
            self.delete(&id);
        }
    }

    fn delete(&mut self, id: &ObjectId) {
        let (estate, Fate { asked, mut request, .. }) = (self.estate, self.fates[id].clone());
        request.is_disarmed |= self.disarmed.contains(id.kind());
        let by_a_tool = TOOLS.iter().find_map(|tool| tool.on_delete(estate, id, request));
        if by_a_tool.is_none() && estate.index.interests.manager(id.kind()).is_some() {
            estate.note_unread(id, "UnreadableManager");
        }
        let mut result = by_a_tool.unwrap_or_else(|| kubernetes::on_delete(estate, self.graph, &self.fates, id));

        match result.hangs {
            Some((Outcome::Blocked, _)) => result.weaken(Outcome::Kept, Why::CauseBlocked),
            Some((_, why)) => result.weaken(Outcome::Uncertain, why),
            None if self.obstacles.hindered.contains(id) => result.weaken(Outcome::Uncertain, Why::Order),
            None => {
                let stuck = result.effects.iter().filter(|effect| self.obstacles.stuck.contains(&effect.object));
                let stuck_wave = stuck.map(|effect| effect.wave).max();
                for effect in result
                    .effects
                    .iter_mut()
                    .filter(|effect| effect.outcome == Outcome::Deleted && Some(effect.wave) < stuck_wave)
                {
                    (effect.outcome, effect.why) = (Outcome::Uncertain, Why::WaitsForOther);
                }
            }
        }
        let hangs = result.hangs.max(self.obstacles.hanging.get(id).copied());
        if let Some((outcome, _)) = hangs {
            // These follow only once the object has really gone.
            let follows = |effect: &&mut Effect| {
                matches!(effect.why, Why::Reclaimed | Why::ServiceDeleted | Why::AccountDeleted | Why::Unregistered)
            };
            for effect in result.effects.iter_mut().filter(follows) {
                (effect.outcome, effect.why) = if outcome == Outcome::Blocked {
                    (Outcome::Kept, Why::CauseBlocked)
                } else {
                    (outcome, Why::WaitsForOther)
                };
            }
        }
        let fate = &mut self.fates[id];
        fate.dependents = result.dependents;
        if let Some((outcome, why)) = hangs {
            (fate.outcome, fate.why) = (outcome.min(asked), why);
        }

        let is_refused = |effect: &Effect| kubernetes::is_protected(&effect.object);
        let waits_for = result
            .effects
            .iter()
            .filter(|effect| effect.outcome != Outcome::Kept && (result.waits || is_refused(effect)));
        let mut needs = Needs {
            waits_for: waits_for.map(|effect| (effect.object.clone(), Outcome::Blocked)).collect(),
            held_by: std::mem::take(&mut result.held_by),
            members_need: std::mem::take(&mut result.members_need),
            finishing_needs: std::mem::take(&mut result.finishing_needs),
        };
        self.take(id, result, asked);
        self.collect_garbage(id, request.propagation, &mut needs);
        if [needs.waits_for.len(), needs.held_by.len(), needs.members_need.len(), needs.finishing_needs.len()] != [0; 4]
        {
            self.needs.insert(id.clone(), needs);
        }
    }

    fn collect_garbage(&mut self, owner: &ObjectId, propagation: Propagation, needs: &mut Needs) {
        let estate = self.estate;
        for dependent in estate.index.dependents(owner) {
            let Some(fate) = kubernetes::collect(estate, &self.fates, dependent, owner) else { continue };
            let is_foreground = propagation == Propagation::Foreground;
            if is_foreground && fate.0 != Outcome::Kept {
                // Only if its reference has `blockOwnerDeletion`, which isn't kept.
                needs.waits_for.push((dependent.clone(), Outcome::Uncertain));
            }
            let propagation = match estate.has_finalizer(dependent, |name| name == "orphan") {
                _ if is_foreground => Propagation::Foreground,
                true => Propagation::Orphan,
                false => Propagation::Background,
            };
            self.reach(dependent, fate, Some(owner), Request { propagation, ..Request::default() });
        }
    }
}
