//! Whatever one thing is withheld from a random cluster, no answer goes from a danger to a clean pass.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{
    Follower, Seeds,
    cluster::{shells, variant},
    seeds,
};
use crate::{
    impact::{
        Predictor, Question, flagged, gaps_of,
        risks::{Action, RiskGaps},
    },
    index::Documents,
    model::{Flag, Gap, LOCAL, ObjectId, RiskState},
    testing::{apply, id, seeded},
    tools::Lookup,
};

#[derive(Clone, Copy, Debug)]
enum Withheld {
    /// Its list is forbidden.
    Kind,
    /// It can't be decoded.
    Object,
    Field(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Danger,
    /// The gate passes, and the answer names a gap.
    PassesWithAGap,
    Clean,
}

fn withhold(seeds: &Seeds, slot: usize, withheld: Withheld) -> Follower {
    let mut follower = Follower::of(seeds);
    let shell = id(&shells()[slot]);
    let mut object = seeds[slot].map(|seed| variant(slot, seed));
    match (withheld, &mut object) {
        (Withheld::Kind, _) => {
            let keys = follower.index.watchable(&LOCAL).into_iter().filter(|key| key.at == *shell.at());
            for key in keys {
                follower.index.set_gap(&key, Some(Gap::Forbidden));
            }
            for id in shells().iter().map(id).filter(|id| id.at() == shell.at()) {
                follower.index.remove(&id);
            }
            object = None;
        }
        (Withheld::Object, Some(object)) => object["metadata"]["labels"] = json!(3),
        (Withheld::Field(key), Some(object)) => object[key] = Value::Null,
        (_, None) => {}
    }
    if let Some(object) = object {
        apply(&mut follower.index, &object);
    }
    follower.judge();
    follower
}

/// With the objects whose data is lost.
fn verdict(follower: &Follower, question: &Question) -> (Verdict, Vec<ObjectId>) {
    let documents = Documents::default();
    let lookup = Lookup::new(&follower.index, Some(&documents));
    let predictor = Predictor::new(&lookup);
    let prediction = predictor.predict(question);
    let items = flagged(&predictor, &prediction);
    let gaps = gaps_of(&lookup, &prediction);
    let lost = items.iter().filter(|item| item.flags.contains(&Flag::DataLoss)).map(|item| item.id.clone()).collect();
    if items.iter().any(|item| Flag::are_a_danger(&item.flags)) || gaps.iter().any(|gap| gap.may_hide_a_danger) {
        (Verdict::Danger, lost)
    } else {
        (if gaps.is_empty() { Verdict::Clean } else { Verdict::PassesWithAGap }, lost)
    }
}

fn states(follower: &Follower) -> (BTreeMap<ObjectId, RiskState>, bool) {
    let risks = follower.as_the_command();
    let mut gaps = RiskGaps::default();
    for risk in risks.iter() {
        gaps.add(risk);
    }
    (risks.into_iter().map(|risk| (risk.object, risk.state)).collect(), !gaps.all(&follower.index).is_empty())
}

fn withheld() -> impl Strategy<Value = Withheld> {
    proptest::sample::select(vec![Withheld::Kind, Withheld::Object, Withheld::Field("spec"), Withheld::Field("status")])
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_deletion_or_removal_becomes_a_clean_pass(seeds in seeds(), slot in 0..shells().len(), withheld in withheld()) {
        let (whole, partial) = (Follower::of(&seeds), withhold(&seeds, slot, withheld));
        for (object, action) in whole.index.all_objects().flat_map(|id| [(id, Action::LeavesSource), (id, Action::Delete)]) {
            let question = action.question(object);
            let ((before, lost), (after, _)) = (verdict(&whole, &question), verdict(&partial, &question));
            // Any kind may hold an object that is marked as data, so that alone can't close the gate.
            let loses_storage = lost.iter().any(|id| id.kind().name() != "ConfigMap");
            let is_enough = after == Verdict::Danger || after == Verdict::PassesWithAGap && !loses_storage;
            prop_assert!(
                lost.is_empty() && before != Verdict::Danger || is_enough,
                "{action:?} {object} loses {lost:?}, but without {withheld:?} of {} it is {after:?}", id(&shells()[slot])
            );
        }
    }

    #[test]
    fn no_exposed_data_becomes_manual(seeds in seeds(), slot in 0..shells().len(), withheld in withheld()) {
        let ((before, _), (after, has_gaps)) = (states(&Follower::of(&seeds)), states(&withhold(&seeds, slot, withheld)));
        for (object, _) in before.iter().filter(|(_, state)| **state == RiskState::Exposed) {
            let is_enough = after.get(object).map_or(has_gaps || object.kind().name() == "ConfigMap", |state| *state != RiskState::Manual);
            prop_assert!(is_enough, "without {withheld:?} of {}, {object} is {:?}", id(&shells()[slot]), after.get(object));
        }
    }
}
