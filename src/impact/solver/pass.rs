//! One pass: spreads requests from the initial effects, taking the obstacles as given.

use std::{collections::VecDeque, rc::Rc};

use foldhash::HashMap;

use super::{
    obstacles::{Obstacles, Trace, Wait},
    reached::{InitialEffect, Outcomes, Reached},
};
use crate::{
    model::{Effect, ObjectId, Outcome, Why},
    tools::consequences::{Consequences, Deletes, JointCauses, Request, Timing},
};

pub struct Pass<'a> {
    obstacles: &'a Obstacles,
    outcomes: Outcomes,
    trace: Trace,
    /// How surely each object's deletion is asked for in each way.
    asked: HashMap<(ObjectId, Request), Outcome>,
    queue: VecDeque<(ObjectId, Request)>,
    /// For each object with joint causes, what each of those would do to it.
    joint_effects: HashMap<ObjectId, JointEffects>,
}

#[derive(Default)]
struct JointEffects {
    best_by_cause: HashMap<ObjectId, JointEffect>,
    /// Each once, in the order in which they came.
    requests: Vec<Request>,
}

/// What one of several joint causes would do to an object.
#[derive(Clone, Copy)]
struct JointEffect {
    effect: Effect,
    lets_go: bool,
}

/// How surely an effect asks for a deletion. What is blocked from the start, as by a confirmation, isn't asked at all.
fn how_surely_asked(effect: Effect) -> Outcome {
    if effect.outcome == Outcome::Blocked { Outcome::Kept } else { effect.outcome }
}

fn is_graver(new: Effect, known: Effect) -> bool {
    (how_surely_asked(new), new.outcome) > (how_surely_asked(known), known.outcome)
}

impl<'a> Pass<'a> {
    pub fn run(
        initial_effects: &[InitialEffect],
        edges: &dyn Fn(&ObjectId, Request) -> Rc<Consequences>,
        obstacles: &'a Obstacles,
    ) -> (Outcomes, Trace) {
        let mut pass = Self {
            obstacles,
            outcomes: Default::default(),
            trace: Default::default(),
            asked: Default::default(),
            queue: Default::default(),
            joint_effects: Default::default(),
        };
        let (targets, others): (Vec<_>, Vec<_>) = initial_effects.iter().partition(|initial| initial.cause.is_none());
        for InitialEffect { object, effect, request, cause } in targets.into_iter().chain(others) {
            pass.reach(object, *effect, *request, cause.as_ref());
        }
        while let Some((id, request)) = pass.queue.pop_front() {
            pass.delete(&id, request, edges(&id, request));
        }
        (pass.outcomes, pass.trace)
    }

    /// A cause is replaced only by a surer one. None of an object's own effects is surer than itself, so causes form no
    /// loop.
    fn reach(&mut self, id: &ObjectId, effect: Effect, request: Request, cause: Option<&ObjectId>) {
        let known =
            self.outcomes.0.entry(id.clone()).or_insert_with(|| Reached { cause: cause.cloned(), effect, hang: None });
        if is_graver(effect, known.effect) {
            known.effect = effect;
            known.cause = known.cause.as_ref().and(cause).cloned();
        }
        if how_surely_asked(effect) == Outcome::Kept {
            return;
        }
        let asked = self.asked.entry((id.clone(), request)).or_insert(Outcome::Kept);
        if how_surely_asked(effect) > *asked {
            *asked = how_surely_asked(effect);
            self.queue.push_back((id.clone(), request));
        }
    }

    fn delete(&mut self, id: &ObjectId, request: Request, consequences: Rc<Consequences>) {
        let asked = self.asked[&(id.clone(), request)];
        let hang = consequences.hangs.max(self.obstacles.hang_of(id));
        let reached = &mut self.outcomes.0[id];
        reached.hang = reached.hang.max(hang);
        let limits = Limits {
            hang,
            of_controller: match consequences.hangs {
                Some(Effect { outcome: Outcome::Blocked, .. }) => Some(Effect::kept(Why::CauseBlocked)),
                Some(may_hang) => Some(may_hang),
                None => self.obstacles.is_in_a_race(id).then_some(Effect::uncertain(Why::Order)),
            },
            stuck_wave: self.obstacles.highest_stuck_wave(&consequences.deletes),
        };
        for edge in &consequences.deletes {
            let limited = limits.on(edge.timing).map_or(edge.effect, |limit| edge.effect.at_most(limit));
            let effect = Effect { outcome: limited.outcome.min(asked), ..limited };
            if let Some(leaves_it) = edge.holds_up.filter(|_| effect.outcome != Outcome::Kept) {
                self.trace.waits.push(Wait { waiter: id.clone(), awaited: edge.object.clone(), leaves_it });
            }
            match &edge.joint {
                Some(joint) => self.add_joint_cause(id, edge, effect, joint),
                None => self.reach(&edge.object, effect, edge.request, Some(id)),
            }
        }
        if !consequences.needs.is_empty() || !consequences.waits_for.is_empty() {
            self.trace.dependent.push((id.clone(), consequences));
        }
    }

    fn add_joint_cause(&mut self, cause: &ObjectId, edge: &Deletes, effect: Effect, joint: &JointCauses) {
        let joint_effects = self.joint_effects.entry(edge.object.clone()).or_default();
        let new = JointEffect { effect, lets_go: edge.timing == Timing::Never };
        let best = joint_effects.best_by_cause.entry(cause.clone()).or_insert(new);
        *best = std::cmp::max_by_key(*best, new, |each| (each.effect.outcome, each.lets_go));
        if !joint_effects.requests.contains(&edge.request) {
            joint_effects.requests.push(edge.request);
        }
        let Some(together) = joint_effect(&joint_effects.best_by_cause, joint) else { return };
        for request in joint_effects.requests.clone() {
            self.reach(&edge.object, together, request, Some(cause));
        }
    }
}

/// What keeps one deletion from having its whole effect.
struct Limits {
    hang: Option<Effect>,
    of_controller: Option<Effect>,
    stuck_wave: Option<i64>,
}

impl Limits {
    fn on(&self, timing: Timing) -> Option<Effect> {
        match timing {
            Timing::AtOnce | Timing::Never => None,
            Timing::InWave(wave) => {
                let is_held_up = self.stuck_wave.is_some_and(|stuck| wave < stuck);
                self.of_controller.or(is_held_up.then_some(Effect::uncertain(Why::WaitsForOther)))
            }
            Timing::Afterwards if self.hang?.outcome == Outcome::Blocked => Some(Effect::kept(Why::CauseBlocked)),
            Timing::Afterwards | Timing::Eventually => Some(Effect { why: Why::WaitsForOther, ..self.hang? }),
        }
    }
}

/// An object goes as surely as the least sure of its joint causes takes it. `None` leaves it unnamed.
fn joint_effect(joint_effects: &HashMap<ObjectId, JointEffect>, joint: &JointCauses) -> Option<Effect> {
    let of_each = || joint.causes.iter().map(|cause| joint_effects.get(cause)).collect::<Option<Vec<_>>>();
    // Counting first spares each of thousands of causes a look at all the others.
    let Some(of_causes) = (joint_effects.len() >= joint.causes.len()).then(of_each).flatten() else {
        return joint.if_one_stays.map(Effect::kept);
    };
    let letting_go = of_causes.iter().find(|each| each.lets_go);
    let least = of_causes.iter().filter(|each| !each.lets_go).map(|each| each.effect).min();
    match (least, letting_go) {
        // It goes only if the one lets go of it before the others have gone.
        (Some(least), Some(_)) => Some(least.at_most(Effect::uncertain(Why::Order))),
        (least, letting_go) => least.or(letting_go.map(|each| each.effect)),
    }
}
