//! Predicts a request, and refuses it only on proof.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    attempt::Attempt,
    passes::{continues_a_cascade, is_an_operators_business, is_in_doubt, is_terminating, superiors},
};
use crate::{
    impact::{
        data::policies_of,
        flags::{Flagged, flagged},
        gaps::{may_hide_a_danger, unread_kinds},
        prediction::{Prediction, Predictor, Question},
    },
    index::{Index, TrackedReader},
    model::{Flag, Marks, ObjectId},
    tools::{Lookup, claim_of, consequences::Request},
    verdict::{FindingCache, Graph},
};

#[derive(Debug, PartialEq)]
pub enum Ruling {
    Allow,
    /// Something that decides it isn't read.
    Unchecked,
    Refuse(Refusal),
}

#[derive(Debug, PartialEq)]
pub struct Refusal {
    /// How many objects have each of the refused flags. A claim and its volume are one.
    pub counts: BTreeMap<Flag, usize>,
    /// Enough to prove it, besides the target. The refusal stands if live reads find these as the index has them.
    pub rests_on: BTreeSet<ObjectId>,
}

/// The index is left holding what it did.
pub fn rule(index: &mut Index, findings: &mut FindingCache, attempt: &Attempt) -> Ruling {
    let displaced = (!index.agrees_with(&attempt.object)).then(|| index.substitute(attempt.object.clone()));
    findings.catch_up(index);
    let ruling = rule_on(index, attempt);
    displaced.into_iter().for_each(|displaced| index.restore(displaced));
    ruling
}

fn rule_on(index: &Index, attempt: &Attempt) -> Ruling {
    let target = &index.judged_as(&attempt.object.id);
    let superiors = superiors(index, target);
    if continues_a_cascade(index, target, &superiors) || is_an_operators_business(index, target, attempt) {
        return Ruling::Allow;
    }
    let lookup = Lookup::new(index, None);
    let predictor = Predictor::new(&lookup);
    let request = Request { propagation: attempt.propagation(), ..Request::default() };
    let prediction = predictor.predict(&Question::Delete(vec![target.clone()], request));
    let (case, items) = (Case { index, target, prediction: &prediction }, flagged(&predictor, &prediction));

    let (mut offenders, mut proof, mut has_unproven) = (BTreeSet::new(), None, false);
    for (flag, item) in case.offences(&items) {
        match case.proof_of(flag, item) {
            Some(rests_on) => {
                proof.get_or_insert(rests_on);
                offenders.insert((flag, item.id));
            }
            None => has_unproven = true,
        }
    }
    match proof {
        // Unless its superiors are seen, the request may continue a cascade.
        Some(_) if superiors.iter().any(|superior| is_in_doubt(index, superior)) => Ruling::Unchecked,
        Some(proof) => {
            let rests_on = proof.into_iter().chain(superiors).filter(|id| id != target).collect();
            Ruling::Refuse(Refusal { counts: count(index, &offenders), rests_on })
        }
        None if has_unproven || case.is_partly_blind() || may_hide_a_danger(&lookup, &prediction) => Ruling::Unchecked,
        None => Ruling::Allow,
    }
}

fn count(index: &Index, offenders: &BTreeSet<(Flag, &ObjectId)>) -> BTreeMap<Flag, usize> {
    let mut counts = BTreeMap::new();
    for &(flag, id) in offenders {
        if !claim_of(index, id).is_some_and(|claim| offenders.contains(&(flag, claim))) {
            *counts.entry(flag).or_default() += 1;
        }
    }
    counts
}

struct Case<'a> {
    index: &'a Index,
    target: &'a ObjectId,
    prediction: &'a Prediction,
}

impl Case<'_> {
    /// The refused flags that this request is to blame for. What is terminating already goes without it.
    fn offences<'i, 'f>(&self, items: &'i [Flagged<'f>]) -> Vec<(Flag, &'i Flagged<'f>)> {
        let index = self.index;
        let mut offences = Vec::new();
        for item in items {
            let its_managers_let_go =
                !item.foreign.is_empty() && item.foreign.iter().all(|manager| is_terminating(index, manager));
            let is_moot = |flag: Flag| {
                is_about_managers(flag) && its_managers_let_go
                    || self.prediction.outcomes.chain(item.id).any(|link| is_terminating(index, link))
            };
            let refused = item.flags.iter().filter(|flag| index.settings.guard.refuse.contains(flag));
            offences.extend(refused.filter(|flag| !is_moot(**flag)).map(|&flag| (flag, item)));
        }
        offences
    }

    /// The objects that give an item its flag. `None` if one of them stands in for something that isn't read.
    fn proof_of(&self, flag: Flag, item: &Flagged) -> Option<Vec<ObjectId>> {
        let (index, outcomes) = (self.index, &self.prediction.outcomes);
        let mut rests_on: Vec<_> = outcomes.chain(item.id).cloned().collect();
        let is_guessed = rests_on.iter().filter_map(|link| outcomes.get(link)).any(|reached| reached.is_guessed());
        rests_on.extend(policies_of(index, item.id));
        let mut has_hidden_managers = false;
        if is_about_managers(flag) {
            rests_on.extend(item.foreign.iter().cloned());
            has_hidden_managers = TrackedReader::new(index).hidden_managers(item.id.cluster()).is_some();
        }
        // The request brought its target along, however well that kind is read.
        let has_unread = rests_on.iter().any(|id| id != self.target && is_in_doubt(index, id));
        (!is_guessed && !has_hidden_managers && !has_unread && !self.is_target_opaque()).then_some(rests_on)
    }

    fn is_target_opaque(&self) -> bool {
        self.index.facts(self.target).is_none_or(|facts| facts.is(Marks::OPAQUE))
    }

    /// Whether the target can't be decoded, or is a CRD whose instances aren't seen.
    fn is_partly_blind(&self) -> bool {
        let instances = Graph(self.index).defined_by(self.target);
        self.is_target_opaque() || instances.is_some_and(|at| unread_kinds(self.index).contains(&at))
    }
}

fn is_about_managers(flag: Flag) -> bool {
    matches!(flag, Flag::Foreign | Flag::Collateral | Flag::Unmanaged)
}
