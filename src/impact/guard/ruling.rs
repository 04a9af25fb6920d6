//! Predicts a request, and says what is to become of it.

use std::collections::BTreeMap;

use super::{
    attempt::Attempt,
    basis::{Access, Basis},
    cascade::{Cascade, managers_of},
    passes::{containers, goes_anyway, is_an_operators_business, may_be_an_operators_business},
    refused::{Loss, PredictedRequest},
};
use crate::{
    impact::{
        allowed::{is_marked, objects_to_mark},
        data::is_scratch,
        flags::{Flagged, flagged},
        gaps::gaps_of,
        prediction::{Predictor, Question},
    },
    index::Index,
    model::{Facts, Flag, Marks, ObjectId, Observation, Settings, Uid},
    tools::{Lookup, consequences::Request},
    verdict::{FindingCache, Graph},
};

#[derive(Debug, Default)]
pub struct Ruling {
    pub verdict: Verdict,
    pub loss: Loss,
    /// Set if a terminating manager is behind the request. A record that its deletion was allowed overturns a refusal.
    pub cascade: Option<Cascade>,
    /// What to mark instead of the target, if that wouldn't keep a mark.
    pub to_mark: Vec<Target>,
    /// The ruling stands if live reads find this as the ruling did.
    pub basis: Basis,
}

#[derive(Debug, Default, PartialEq)]
pub enum Verdict {
    #[default]
    Allow,
    /// Data goes, or may, and somebody has said that this is meant.
    AllowKnowingly(AllowedBecause),
    /// Something that bears on it isn't read.
    Unchecked { may_lose_data: bool },
    /// With how many objects have each of the refused flags.
    Refuse(BTreeMap<Flag, usize>),
}

/// Why a deletion may take data.
#[derive(Clone, Debug, PartialEq)]
pub enum AllowedBecause {
    /// The target, an object that it takes along, or a terminating one above it.
    Marked(ObjectId),
    Exempt,
    /// The guard has allowed the deletion that it continues.
    Recorded,
    /// Its StatefulSet or its owner is marked as scratch.
    Scratch,
}

/// An object, with what a command needs to name and mark it.
#[derive(Clone, Debug)]
pub struct Target {
    pub id: ObjectId,
    pub uid: Uid,
    /// As kubectl takes it.
    pub resource: String,
    /// An ApplicationSet generates it, and so would strip a mark.
    pub is_generated: bool,
}

/// What live reads have found to differ from the index.
#[derive(Default)]
pub struct Corrections {
    pub seen: Vec<Observation>,
    pub gone: Vec<ObjectId>,
}

impl Target {
    pub(super) fn of(index: &Index, id: &ObjectId) -> Self {
        let info = index.catalog(id.cluster()).kinds.get(id.kind());
        Self {
            id: id.clone(),
            uid: index.facts(id).map(|facts| facts.uid.clone()).unwrap_or_default(),
            resource: info.map(|info| info.resource(id.kind())).unwrap_or_default(),
            is_generated: Graph(index).generators(id).next().is_some(),
        }
    }
}

impl Attempt {
    /// Going by the request alone.
    pub fn allowed_because(&self, settings: &Settings) -> Option<AllowedBecause> {
        if self.object.facts.is(Marks::ALLOWED) {
            return Some(AllowedBecause::Marked(self.object.id.clone()));
        }
        self.requester.is_exempt(settings).then_some(AllowedBecause::Exempt)
    }
}

/// The corrections and the request's object stand in the index for this one ruling. It is left holding what it did.
pub fn rule(index: &mut Index, findings: &mut FindingCache, attempt: &Attempt, corrections: Corrections) -> Ruling {
    let is_lagging = !corrections.gone.is_empty() || !corrections.seen.is_empty();
    let mut displaced: Vec<_> = corrections.gone.iter().map(|id| index.withdraw(id)).collect();
    displaced.extend(corrections.seen.into_iter().map(|seen| index.substitute(seen)));
    let target = &attempt.object;
    let is_as_claimed =
        |live: &Facts| live.uid == target.facts.uid && live.is(Marks::ALLOWED) == target.facts.is(Marks::ALLOWED);
    let may_be_forged =
        Access::to(index, &target.id) == Access::Readable && !index.facts(&target.id).is_some_and(is_as_claimed);
    if !index.agrees_with(target) {
        displaced.push(index.substitute(target.clone()));
    }
    findings.catch_up(index);
    let mut ruling = rule_on(index, attempt, is_lagging);
    ruling.basis.objects.remove(&target.id);
    // Any Pod can send a review, and a record is a permit. So only an object that is as the review says gets one.
    if may_be_forged && matches!(ruling.verdict, Verdict::AllowKnowingly(_)) {
        ruling.verdict = Verdict::Allow;
        ruling.basis.objects.insert(target.id.clone());
    }
    for displaced in displaced.into_iter().rev() {
        index.restore(displaced);
    }
    ruling
}

fn rule_on(index: &Index, attempt: &Attempt, is_lagging: bool) -> Ruling {
    let target = &index.judged_as(&attempt.object.id);
    let mut surroundings = containers(index, target);
    let mut passes = goes_anyway(index, target);
    if !passes && may_be_an_operators_business(index, target, &attempt.requester) {
        let (is_operators, rests_on) = is_an_operators_business(index, target, &attempt.requester);
        passes = is_operators;
        surroundings.extend(rests_on);
    }
    let mut ruling = if passes { Ruling::default() } else { rule_by_prediction(index, attempt, target, is_lagging) };
    let may_refuse = matches!(ruling.verdict, Verdict::Refuse(_) | Verdict::Unchecked { may_lose_data: true });
    if may_refuse || passes && attempt.is_irreversible {
        ruling.basis.add(index, surroundings);
    }
    ruling
}

fn rule_by_prediction(index: &Index, attempt: &Attempt, target: &ObjectId, is_lagging: bool) -> Ruling {
    let lookup = Lookup::new(index, None);
    let predictor = Predictor::new(&lookup);
    let request = Request { propagation: attempt.propagation(), ..Request::default() };
    let prediction = predictor.predict(&Question::Delete(vec![target.clone()], request));
    let items = flagged(&predictor, &prediction);
    let predicted = PredictedRequest { index, target, prediction: &prediction, items: &items };

    let managers = managers_of(index, target);
    let (cascade, above) = Cascade::behind(&predictor, target, &managers).unzip();
    let are_managers_readable = managers.iter().all(|manager| Access::to(index, manager) == Access::Readable);
    let refused = predicted.refused(cascade.is_some(), are_managers_readable);
    let counts = refused.counts(index);

    let mut basis = Basis::default();
    // One proof is enough to refuse. But where a watch lags, each may fall in turn, and then all is read at once.
    let needs_all_data = attempt.is_irreversible && (counts.is_empty() || is_lagging);
    let access = if needs_all_data { basis.add_possible_data(index, attempt, &prediction) } else { Access::Readable };
    let is_unreadable = access == Access::Unreadable || attempt.object.facts.is(Marks::OPAQUE);
    let may_lose_data = refused.may_lose_data || is_unreadable && index.settings.guard.refuse.contains(&Flag::DataLoss);

    let loss = predicted.loss();
    let may_refuse = !counts.is_empty() || may_lose_data;
    let by_the_request = attempt.allowed_because(&index.settings);
    if may_refuse && by_the_request.is_none() {
        basis.add(index, refused.proof.iter().cloned().chain(managers).chain(above.into_iter().flatten()));
    }
    let marked_above = cascade.as_ref().and_then(|cascade| cascade.marked.clone());
    let allowed_because = by_the_request.or(marked_above.map(AllowedBecause::Marked));
    let is_unsure = || {
        refused.is_in_doubt
            || access != Access::Readable
            || gaps_of(&lookup, &prediction).iter().any(|gap| gap.may_hide_a_danger)
    };
    let verdict = match allowed_because {
        Some(allowed_because) if may_lose_data || !loss.data.is_empty() => Verdict::AllowKnowingly(allowed_because),
        Some(_) => Verdict::Allow,
        None if !counts.is_empty() => Verdict::Refuse(counts),
        None if may_lose_data => Verdict::Unchecked { may_lose_data },
        None if let Some(allowed_because) = allowed_below(&predicted, &loss) => {
            Verdict::AllowKnowingly(allowed_because)
        }
        None if is_unsure() => Verdict::Unchecked { may_lose_data: false },
        None => Verdict::Allow,
    };
    let mut to_mark = Vec::new();
    if matches!(verdict, Verdict::Refuse(_)) && Target::of(index, target).is_generated {
        let objects = objects_to_mark(&predictor, &prediction, &refused.objects());
        to_mark = objects.iter().map(|id| Target::of(index, id)).collect();
    }
    Ruling { verdict, loss, cascade, to_mark, basis }
}

/// Why an unmarked target's data may go all the same.
fn allowed_below(predicted: &PredictedRequest, loss: &Loss) -> Option<AllowedBecause> {
    let is_lost = |item: &&Flagged| item.flags.contains(&Flag::Allowed) && loss.data.contains(item.id);
    match predicted.items.iter().find(is_lost) {
        Some(item) => {
            let causes = predicted.prediction.outcomes.chain(item.id);
            let going = predicted.prediction.outcomes.going().map(|(id, _)| id);
            causes.chain(going).find(|id| is_marked(predicted.index, id)).cloned().map(AllowedBecause::Marked)
        }
        None => loss.data.iter().any(|id| is_scratch(predicted.index, id)).then_some(AllowedBecause::Scratch),
    }
}
