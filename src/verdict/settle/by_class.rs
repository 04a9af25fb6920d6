//! One subject's tracked findings, filed so that a report can be made without visiting them all.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::{
    clock::{Clock, Requests},
    finding::Published,
    object::{ObjectFindings, SettlingFinding},
};
use crate::model::{ClusterKind, FindingTypes, Gap, ObjectId, Reason};

/// All that a report sums up of a finding. However many findings a subject has, they are of few classes.
#[derive(PartialEq)]
pub struct FindingClass {
    pub reason: Reason,
    pub suspected: FindingTypes,
    pub is_published: bool,
    pub is_unverifiable: bool,
    pub hidden_gap: Option<Gap>,
    pub unconfirmable: Option<ClusterKind>,
}

impl FindingClass {
    fn of(tracked: &SettlingFinding, clock: &Clock) -> Self {
        Self {
            reason: tracked.state.finding().reason,
            suspected: tracked.state.finding().suspected,
            is_published: tracked.state.published().is_some(),
            is_unverifiable: tracked.unverifiable_since.is_some(),
            hidden_gap: tracked.hidden_gap,
            unconfirmable: tracked.unconfirmable(clock, &mut Requests::default()).cloned(),
        }
    }
}

/// Each with its object's timer. Boxed, because a tree's node has room for eleven and most subjects have one.
type ByObject = BTreeMap<ObjectId, Box<(SettlingFinding, Option<Duration>)>>;

/// Findings by class and object, and when each object must be looked at again.
#[derive(Default)]
pub struct FindingsByClass {
    /// None is empty.
    classes: Vec<(FindingClass, ByObject)>,
    timers: BTreeSet<(Duration, ObjectId)>,
}

impl FindingsByClass {
    /// Takes an object's findings out, to be changed and put back.
    pub fn take(&mut self, object: &ObjectId) -> ObjectFindings {
        let mut taken = Vec::new();
        for filed in self.classes.iter_mut().filter_map(|(_, by_object)| by_object.remove(object)) {
            let (tracked, wake_at) = *filed;
            if let Some(at) = wake_at {
                self.timers.remove(&(at, object.clone()));
            }
            taken.push(tracked);
        }
        self.classes.retain(|(_, by_object)| !by_object.is_empty());
        if self.timers.is_empty() {
            // An emptied tree keeps its last node.
            self.timers = BTreeSet::new();
        }
        ObjectFindings(taken)
    }

    pub fn put(&mut self, ObjectFindings(findings): ObjectFindings, wake_at: Option<Duration>, clock: &Clock) {
        for tracked in findings {
            let class = FindingClass::of(&tracked, clock);
            let object = tracked.state.finding().object.clone();
            self.timers.extend(wake_at.map(|at| (at, object.clone())));
            let filed = Box::new((tracked, wake_at));
            if let Some((_, by_object)) = self.classes.iter_mut().find(|(known, _)| *known == class) {
                by_object.insert(object, filed);
            } else {
                self.classes.reserve_exact(1);
                self.classes.push((class, BTreeMap::from([(object, filed)])));
            }
        }
    }

    /// Each class that has findings, and how many.
    pub fn classes(&self) -> impl Iterator<Item = (&FindingClass, u32)> {
        self.classes.iter().map(|(class, by_object)| (class, by_object.len() as u32))
    }

    pub fn objects(&self) -> impl Iterator<Item = &ObjectId> {
        self.classes.iter().flat_map(|(_, by_object)| by_object.keys())
    }

    pub fn has(&self, object: &ObjectId) -> bool {
        self.classes.iter().any(|(_, by_object)| by_object.contains_key(object))
    }

    pub fn wake_at(&self) -> Option<Duration> {
        self.timers.first().map(|(at, _)| *at)
    }

    /// The objects whose time has come, and those with an unverifiable finding: no verdict gives that, so the index
    /// doesn't know what it rests on.
    pub fn due(&self, now: Duration) -> impl Iterator<Item = &ObjectId> {
        let timed = self.timers.iter().take_while(move |(at, _)| *at <= now).map(|(_, object)| object);
        let unverifiable = self.classes.iter().filter(|(class, _)| class.is_unverifiable);
        timed.chain(unverifiable.flat_map(|(_, by_object)| by_object.keys()))
    }

    /// The first `most` published findings of each class. If they aren't all in one namespace, nor is the sample.
    pub fn sample(&self, most: usize) -> impl Iterator<Item = &Published> {
        let published = self.classes.iter().filter(|(class, _)| class.is_published);
        let sampled = published.flat_map(move |(_, by_object)| {
            let last = if by_object.len() > most { by_object.keys().nth(most - 1) } else { None };
            let elsewhere = last.and_then(|last| next_elsewhere(by_object, last));
            by_object.values().take(most).chain(elsewhere.map(|object| &by_object[object]))
        });
        sampled.filter_map(|filed| filed.0.state.published())
    }
}

/// The first object after `start` that is in another namespace or cluster. It takes one leap for each kind.
fn next_elsewhere<'a>(by_object: &'a ByObject, start: &'a ObjectId) -> Option<&'a ObjectId> {
    let leap = |from: &&ObjectId| {
        let past_its_namespace = from.at().id(&format!("{}\0", from.namespace()), "");
        by_object.range(past_its_namespace..).next().map(|(object, _)| object)
    };
    std::iter::successors(Some(start), leap)
        .find(|object| object.namespace() != start.namespace() || object.cluster() != start.cluster())
}
