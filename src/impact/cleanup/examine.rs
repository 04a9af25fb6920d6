//! All that can be said of an orphan, and of what goes with it, whatever else is deleted.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    class::{Choice, Class, can_be_unused},
    doubts::{Doubts, UNREAD},
    mentions::Mentions,
};
use crate::{
    impact::{
        budget::PredictionBudget,
        data::is_data,
        gaps::unread_kinds,
        kubernetes::unknown_finalizers,
        prediction::{Predictor, Question},
        references::is_workload,
        solver::{Outcomes, Reached},
    },
    index::Index,
    model::{EntryFlags, Marks, ObjectId, Outcome, Reason, Why, kinds, text::printable},
    tools::{Lookup, consequences::Request},
    verdict::{Graph, InheritedManagers, messages::name_some},
};

const UNEXAMINED: &str =
    "Too many orphans take each other along to examine them all, so it stays. Pick it by its name.";

/// An orphan, before it is known which of its users stay.
pub struct Examined {
    pub id: ObjectId,
    /// What surely goes, with itself.
    pub takes: Vec<ObjectId>,
    /// Each with why it fits.
    pub classes: BTreeMap<Class, String>,
    /// What refers to it or to anything that goes with it, and doesn't go too.
    pub users: BTreeSet<ObjectId>,
    /// The same for what only holds a name, each with the object that it may mean.
    pub mentions: BTreeMap<ObjectId, ObjectId>,
    /// If not, none of the above is known, and it must stay.
    pub is_predicted: bool,
}

impl Examined {
    fn unpredicted(id: &ObjectId) -> Self {
        let classes = [(Class::Review, UNEXAMINED.into())].into();
        Self {
            id: id.clone(),
            takes: Default::default(),
            classes,
            users: Default::default(),
            mentions: Default::default(),
            is_predicted: false,
        }
    }
}

pub fn examine(lookup: &Lookup, choices: &[Choice]) -> Vec<Examined> {
    let predictor = Predictor::new(lookup);
    let predicted = predict_each(&predictor, choices);
    let mentions = Mentions::search(
        lookup,
        predicted.iter().flatten().flat_map(|outcomes| possibly_unused(lookup.index, outcomes)),
    );
    let mut examiner = Examiner {
        predictor: &predictor,
        doubts: Doubts::new(lookup, &mentions),
        mentions: &mentions,
        managers: InheritedManagers::new(Graph(lookup.index)),
        has_gaps: !unread_kinds(lookup.index).is_empty(),
    };
    let each = choices.iter().zip(&predicted).map(|(choice, outcomes)| match outcomes {
        Some(outcomes) => examiner.examine(choice, outcomes),
        None => Examined::unpredicted(&choice.finding.object),
    });
    each.collect()
}

/// Once the budget is spent, only those that take nothing along.
fn predict_each(predictor: &Predictor, choices: &[Choice]) -> Vec<Option<Outcomes>> {
    let mut budget = PredictionBudget::of(predictor.lookup.index);
    let predict = |choice: &Choice| {
        let id = &choice.finding.object;
        let request = Request::default();
        if budget.is_spent() && !predictor.work_out(id, request).deletes.is_empty() {
            return None;
        }
        let outcomes = predictor.predict(&Question::Delete(vec![id.clone()], request)).outcomes;
        budget.spend(outcomes.iter().count());
        Some(outcomes)
    };
    choices.iter().map(predict).collect()
}

/// The objects that go and are of a kind that can be unused. Not those that every Namespace has, nor a tool's storage.
fn possibly_unused<'a>(index: &'a Index, outcomes: &'a Outcomes) -> impl Iterator<Item = &'a ObjectId> {
    let is_incidental = move |id: &ObjectId, reached: &Reached| {
        let is_built_in = index.facts(id).is_some_and(|facts| facts.is(Marks::BUILT_IN));
        reached.cause.is_some() && (is_built_in || index.revision_in(id).is_some())
    };
    let possibly_unused =
        outcomes.going().filter(move |(id, reached)| can_be_unused(id.kind()) && !is_incidental(id, reached));
    possibly_unused.map(|(id, _)| id)
}

struct Examiner<'a> {
    predictor: &'a Predictor<'a>,
    doubts: Doubts<'a>,
    mentions: &'a Mentions,
    managers: InheritedManagers<'a>,
    has_gaps: bool,
}

impl Examiner<'_> {
    fn examine(&mut self, choice: &Choice, outcomes: &Outcomes) -> Examined {
        let id = &choice.finding.object;
        let index = self.predictor.lookup.index;
        let going = || outcomes.going().map(|(id, _)| id);
        let mut users = BTreeSet::new();
        let mut are_users_read = true;
        for usage in going().map(|id| self.predictor.users.that_survive(id, outcomes)) {
            are_users_read &= !usage.is_incomplete;
            users.extend(usage.users);
        }
        let mut mentions = BTreeMap::new();
        for named in possibly_unused(index, outcomes) {
            let staying = self.mentions.of(named).iter().filter(|holder| outcomes.of(holder) != Outcome::Deleted);
            mentions.extend(staying.filter(|holder| *holder != named).map(|holder| (holder.clone(), named.clone())));
        }
        let mut classes = BTreeMap::new();
        classes.extend(self.cascades(id, outcomes).map(|why| (Class::Cascades, why)));
        if going().any(|id| is_data(index, id)) {
            classes.insert(Class::Data, "It holds data, or takes along what does. That may be the only copy.".into());
        }
        if going().any(runs_pods) {
            classes.insert(Class::Workload, "It runs Pods.".into());
        }
        let doubt = self.doubts.unread_in(id.cluster()).or_else(|| (!are_users_read).then(|| UNREAD.into()));
        classes.extend(doubt.or(self.doubt(choice, outcomes)).map(|why| (Class::Review, why)));
        let takes = going().filter(|id| outcomes.of(id) == Outcome::Deleted).cloned().collect();
        Examined { id: id.clone(), takes, classes, users, mentions, is_predicted: true }
    }

    fn cascades(&self, id: &ObjectId, outcomes: &Outcomes) -> Option<String> {
        let index = self.predictor.lookup.index;
        let is_container = |id: &ObjectId| [&*kinds::NAMESPACE, &*kinds::CRD].contains(&id.kind());
        let is_beyond_dependents = |reached: &Reached| match &reached.cause {
            _ if reached.why() == Why::OwnerDeleted => false,
            Some(cause) => is_container(cause) || index.manager_exists(cause) || reached.why() == Why::ClusterGone,
            None => false,
        };
        let beyond: Vec<_> =
            outcomes.going().filter(|(_, reached)| is_beyond_dependents(reached)).map(|(id, _)| id).collect();
        if !beyond.is_empty() {
            return Some(format!("It takes along {} See `kube-ownership impact`.", name_some(beyond)));
        }
        let is_remote = |id: &ObjectId| index.manager(id).is_some_and(|record| !record.is_checked());
        let may_take_unseen = outcomes.going().any(|(id, _)| is_remote(id)) || is_container(id) && self.has_gaps;
        may_take_unseen.then(|| "It may take along objects that can't be read. See `kube-ownership impact`.".into())
    }

    /// The first reason to look at it, other than what wasn't read and what holds its name.
    fn doubt(&mut self, Choice { finding, is_named }: &Choice, outcomes: &Outcomes) -> Option<String> {
        let lookup = self.predictor.lookup;
        let id = &finding.object;
        let about = |other: &ObjectId, doubt: String| {
            if other == id { doubt } else { format!("{other} goes with it. {doubt}") }
        };
        // All are asked, so that one round of reads serves them all.
        let of_possibly_unused: Vec<_> = possibly_unused(lookup.index, outcomes)
            .filter_map(|other| Some(about(other, self.doubts.about(other)?)))
            .collect();
        if finding.reason == Reason::NoManager && !is_named {
            return Some("No manager ever had it, so somebody may have made it on purpose.".into());
        }
        if finding.reason == Reason::AwaitingPrune && !Graph(lookup.index).managers(id).is_claimed() {
            return Some("Its manager didn't apply it: another program copied the label.".into());
        }
        for (other, _) in outcomes.going() {
            if let Some(finalizer) = unknown_finalizers(lookup, other).next() {
                return Some(about(other, format!("A controller may delete more, through {}.", printable(finalizer))));
            }
        }
        let wanted = self.wanted_elsewhere(id, outcomes);
        wanted
            .map(|other| format!("It takes along {other}, which a manager still has."))
            .or(of_possibly_unused.into_iter().next())
    }

    /// Something that goes with an orphan, and that a surviving manager lists or another than the orphan's own claims.
    fn wanted_elsewhere<'o>(&mut self, orphan: &ObjectId, outcomes: &'o Outcomes) -> Option<&'o ObjectId> {
        let index = self.predictor.lookup.index;
        let own = self.managers.of(orphan);
        let survives = |manager: &ObjectId| outcomes.of(manager) == Outcome::Kept;
        let is_wanted = |id: &ObjectId| {
            index.listers(id).any(|(manager, flags)| survives(manager) && !flags.contains(EntryFlags::REQUIRES_PRUNING))
        };
        let mut others = outcomes.going().map(|(id, _)| id).filter(|id| *id != orphan);
        others.find(|id| is_wanted(id) || self.managers.of(id).difference(&own).any(survives))
    }
}

fn runs_pods(id: &ObjectId) -> bool {
    id.kind().name() != "PodTemplate" && is_workload(id.kind())
}
