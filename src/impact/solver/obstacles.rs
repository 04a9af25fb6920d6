//! What one pass shows to hang or race, which the next takes as given.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::reached::Outcomes;
use crate::{
    model::{Effect, ObjectId, Outcome, Why},
    tools::consequences::{Consequences, Deletes, Purpose, Timing},
};

/// What a pass came across that may be an obstacle.
#[derive(Default)]
pub struct Trace {
    pub waits: Vec<Wait>,
    /// The deletions that wait for or need objects which they don't delete.
    pub dependent: Vec<(ObjectId, Rc<Consequences>)>,
}

/// One deletion waits for another that it causes.
pub struct Wait {
    pub waiter: ObjectId,
    pub awaited: ObjectId,
    /// What the waiter becomes if the other surely hangs.
    pub leaves_it: Outcome,
}

#[derive(Default)]
pub struct Obstacles {
    /// Deletions that hang, or may, for another object's sake.
    hanging: HashMap<ObjectId, Effect>,
    /// Deletions whose controllers may lose what they need first.
    racing: HashSet<ObjectId>,
    /// Deletions that hang while another waits for them.
    stuck: HashSet<ObjectId>,
}

impl Obstacles {
    pub fn hang_of(&self, id: &ObjectId) -> Option<Effect> {
        self.hanging.get(id).copied()
    }

    pub fn is_in_a_race(&self, id: &ObjectId) -> bool {
        self.racing.contains(id)
    }

    pub fn highest_stuck_wave(&self, edges: &[Deletes]) -> Option<i64> {
        let stuck = edges.iter().filter(|edge| self.stuck.contains(&edge.object));
        stuck.filter_map(|edge| if let Timing::InWave(wave) = edge.timing { Some(wave) } else { None }).max()
    }

    /// Returns whether anything is new.
    pub fn learn(&mut self, outcomes: &Outcomes, trace: &Trace) -> bool {
        let mut is_new = false;
        for (id, consequences) in &trace.dependent {
            is_new |= self.learn_holders(outcomes, id, consequences);
            is_new |= self.learn_races(outcomes, id, consequences);
        }
        self.learn_waits(outcomes, &trace.waits) || is_new
    }

    fn hang(&mut self, id: &ObjectId, hang: Effect) -> bool {
        let is_graver = self.hanging.get(id).is_none_or(|known| hang > *known);
        if is_graver {
            self.hanging.insert(id.clone(), hang);
        }
        is_graver
    }

    fn learn_holders(&mut self, outcomes: &Outcomes, id: &ObjectId, consequences: &Consequences) -> bool {
        let hangs = consequences.waits_for.iter().filter_map(|holder| match outcomes.of(holder) {
            Outcome::Deleted => None,
            Outcome::Uncertain => Some(Effect::uncertain(Why::StillUsed)),
            Outcome::Kept | Outcome::Blocked => Some(Effect::blocked(Why::StillUsed)),
        });
        hangs.max().is_some_and(|hang| self.hang(id, hang))
    }

    fn learn_races(&mut self, outcomes: &Outcomes, id: &ObjectId, consequences: &Consequences) -> bool {
        let mut is_new = false;
        for need in consequences.needs.iter().filter(|need| outcomes.of(&need.object) != Outcome::Kept) {
            // What it deletes itself, it has no more use for.
            if outcomes.chain(&need.object).all(|cause| cause != id) {
                is_new |= self.racing.insert(id.clone());
                is_new |= need.purpose == Purpose::Finishing && self.hang(id, Effect::uncertain(Why::Order));
            }
        }
        is_new
    }

    /// A stuck deletion holds up all that wait for it, and so on upwards.
    fn learn_waits(&mut self, outcomes: &Outcomes, waits: &[Wait]) -> bool {
        let stuck = outcomes.iter().filter(|(_, reached)| reached.is_stuck());
        let mut stuck: Vec<_> = stuck.map(|(id, reached)| (id, reached.outcome())).collect();
        if stuck.is_empty() {
            return false;
        }
        let mut by_awaited = HashMap::<_, Vec<_>>::default();
        for wait in waits.iter() {
            by_awaited.entry(&wait.awaited).or_default().push(wait);
        }
        let mut is_new = false;
        while let Some((id, outcome)) = stuck.pop() {
            for Wait { waiter, leaves_it, .. } in by_awaited.get(id).into_iter().flatten() {
                is_new |= self.stuck.insert(id.clone());
                let hang = Effect { outcome: outcome.min(*leaves_it), why: Why::WaitsForOther };
                let is_graver = self.hang_of(waiter).is_none_or(|known| known.outcome < hang.outcome);
                if is_graver {
                    is_new |= self.hang(waiter, hang);
                    // Going on at once saves a pass for each level.
                    let is_sure =
                        outcomes.get(waiter).is_some_and(|reached| reached.effect.outcome == Outcome::Deleted);
                    stuck.extend(is_sure.then_some((waiter, hang.outcome)));
                }
            }
        }
        is_new
    }
}
