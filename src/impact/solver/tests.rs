//! The solver on small graphs of numbered objects, and against a naive one.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use proptest::{collection::vec, prelude::*, sample::select};

use super::{InitialEffect, Outcomes, solve};
use crate::{
    model::{
        ClusterKind, Effect, ObjectId,
        Outcome::{self, Blocked, Deleted, Kept, Uncertain},
        Why, kinds,
    },
    testing::seeded,
    tools::consequences::{Consequences, JointCauses, Purpose, Request, Timing},
};

const SIZE: usize = 7;

fn id(number: usize) -> ObjectId {
    ClusterKind::local(&kinds::CONFIG_MAP).id("", &number.to_string())
}

#[derive(Clone, Debug)]
enum Rule {
    Deletes {
        from: usize,
        to: usize,
        outcome: Outcome,
        timing: Timing,
    },
    /// It deletes the other, and finishes only once that has gone.
    DeletesAndWaits {
        from: usize,
        to: usize,
        wave: i64,
    },
    /// The object goes once all its owners have.
    Owns {
        from: usize,
        to: usize,
    },
    WaitsFor {
        from: usize,
        to: usize,
    },
    Needs {
        from: usize,
        to: usize,
    },
    Hangs(usize),
}

fn deletes(from: usize, to: usize, timing: Timing) -> Rule {
    Rule::Deletes { from, to, outcome: Deleted, timing }
}

fn owners(rules: &[Rule], of: usize) -> Vec<usize> {
    let each = rules.iter().filter_map(|rule| match *rule {
        Rule::Owns { from, to } if to == of => Some(from),
        _ => None,
    });
    each.collect()
}

fn consequences(rules: &[Rule], of: usize) -> Consequences {
    let mut result = Consequences::default();
    for rule in rules {
        match *rule {
            Rule::Deletes { from, to, outcome, timing } if from == of => {
                result.add(&id(to), Effect { outcome, why: Why::Member }).timing = timing;
            }
            Rule::DeletesAndWaits { from, to, wave } if from == of => {
                let edge = result.add(&id(to), Effect::deleted(Why::Member));
                edge.timing = Timing::InWave(wave);
                edge.holds_up = Some(Blocked);
            }
            Rule::Owns { from, to } if from == of => {
                let causes = BTreeSet::from_iter(owners(rules, to).into_iter().map(id)).into();
                let edge = result.add(&id(to), Effect::deleted(Why::OwnerDeleted));
                edge.timing = Timing::Afterwards;
                edge.joint = Some(JointCauses { causes, if_one_stays: Some(Why::OtherOwner) });
            }
            Rule::WaitsFor { from, to } if from == of => result.waits_for.push(id(to)),
            Rule::Needs { from, to } if from == of => result.need(Purpose::Finishing, [id(to)]),
            Rule::Hangs(object) if object == of => result.hangs = Some(Effect::blocked(Why::Protected)),
            _ => {}
        }
    }
    result
}

fn solved(rules: &[Rule], targets: &[usize]) -> Outcomes {
    let effect = Effect::deleted(Why::Target);
    let initial = |&number| InitialEffect { object: id(number), effect, request: Request::default(), cause: None };
    let initial_effects: Vec<_> = targets.iter().map(initial).collect();
    solve(&initial_effects, &|id, _| Rc::new(consequences(rules, id.name().parse().unwrap())))
}

#[rstest::rstest]
#[case::a_cycle_ends(vec![deletes(0, 1, Timing::AtOnce), deletes(1, 0, Timing::AtOnce)], &[0], &[Deleted, Deleted])]
#[case::one_owner_of_two(vec![Rule::Owns { from: 0, to: 2 }, Rule::Owns { from: 1, to: 2 }], &[0], &[Deleted, Kept, Kept])]
#[case::both_owners(vec![Rule::Owns { from: 0, to: 2 }, Rule::Owns { from: 1, to: 2 }], &[0, 1], &[Deleted, Deleted, Deleted])]
#[case::doubt_is_passed_on(vec![Rule::Deletes { from: 0, to: 1, outcome: Uncertain, timing: Timing::AtOnce }, deletes(1, 2, Timing::AtOnce)], &[0], &[Deleted, Uncertain, Uncertain])]
#[case::a_hang_stops_only_what_comes_after(vec![Rule::Hangs(0), deletes(0, 1, Timing::AtOnce), deletes(0, 2, Timing::Afterwards), deletes(0, 3, Timing::Eventually)], &[0], &[Blocked, Deleted, Kept, Blocked])]
#[case::a_holder_that_stays(vec![Rule::WaitsFor { from: 0, to: 1 }], &[0], &[Blocked, Kept])]
#[case::a_holder_that_goes(vec![Rule::WaitsFor { from: 0, to: 1 }], &[0, 1], &[Deleted, Deleted])]
#[case::a_hang_holds_up_all_above(vec![Rule::DeletesAndWaits { from: 0, to: 1, wave: 0 }, Rule::DeletesAndWaits { from: 1, to: 2, wave: 0 }, Rule::Hangs(2)], &[0], &[Blocked, Blocked, Blocked])]
#[case::and_the_later_waves(vec![Rule::DeletesAndWaits { from: 0, to: 1, wave: 1 }, Rule::DeletesAndWaits { from: 0, to: 2, wave: 1 }, Rule::DeletesAndWaits { from: 0, to: 3, wave: 0 }, Rule::Hangs(1)], &[0], &[Blocked, Blocked, Deleted, Uncertain])]
#[case::losing_what_it_needs_is_a_race(vec![Rule::Needs { from: 0, to: 1 }, deletes(0, 2, Timing::InWave(0))], &[0, 1], &[Uncertain, Deleted, Uncertain])]
#[case::unless_it_deletes_that_itself(vec![Rule::Needs { from: 0, to: 1 }, deletes(0, 1, Timing::InWave(0))], &[0], &[Deleted, Deleted])]
fn small_graphs(#[case] rules: Vec<Rule>, #[case] targets: &[usize], #[case] expected: &[Outcome]) {
    let outcomes = solved(&rules, targets);
    assert_eq!((0..expected.len()).map(|number| outcomes.of(&id(number))).collect::<Vec<_>>(), expected);
}

/// Applies every rule again until nothing changes. It knows no waits and no races.
fn naive(rules: &[Rule], targets: &[usize]) -> Vec<Outcome> {
    let hangs = |object| rules.iter().any(|rule| matches!(*rule, Rule::Hangs(hanging) if hanging == object));
    let mut asked: BTreeMap<_, _> =
        (0..SIZE).map(|object| (object, if targets.contains(&object) { Deleted } else { Kept })).collect();
    for rule in (0..2 * SIZE).flat_map(|_| rules) {
        let finished = |object| if hangs(object) { Kept } else { asked[&object] };
        let (to, outcome) = match *rule {
            Rule::Deletes { from, to, outcome, timing: Timing::AtOnce } => (to, outcome.min(asked[&from])),
            Rule::Deletes { from, to, outcome, .. } => (to, outcome.min(finished(from))),
            Rule::Owns { to, .. } => (to, owners(rules, to).into_iter().map(finished).min().unwrap()),
            _ => continue,
        };
        asked.insert(to, asked[&to].max(outcome));
    }
    asked.into_iter().map(|(object, outcome)| if hangs(object) { outcome.min(Blocked) } else { outcome }).collect()
}

fn simple_rule() -> impl Strategy<Value = Rule> {
    let outcome = select(vec![Kept, Uncertain, Deleted, Deleted]);
    let timing = select(vec![Timing::AtOnce, Timing::InWave(0), Timing::Afterwards]);
    prop_oneof![
        4 => (0..SIZE, 0..SIZE, outcome, timing).prop_map(|(from, to, outcome, timing)| Rule::Deletes { from, to, outcome, timing }),
        3 => (0..SIZE, 0..SIZE).prop_map(|(from, to)| Rule::Owns { from, to }),
        1 => (0..SIZE).prop_map(Rule::Hangs),
    ]
}

fn any_rule() -> impl Strategy<Value = Rule> {
    prop_oneof![
        3 => simple_rule(),
        2 => (0..SIZE, 0..SIZE, 0..2i64).prop_map(|(from, to, wave)| Rule::DeletesAndWaits { from, to, wave }),
        1 => (0..SIZE, 0..SIZE).prop_map(|(from, to)| Rule::WaitsFor { from, to }),
        1 => (0..SIZE, 0..SIZE).prop_map(|(from, to)| Rule::Needs { from, to }),
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn it_agrees_with_a_naive_solver(rules in vec(simple_rule(), 0..16), targets in vec(0..SIZE, 1..3)) {
        let outcomes = solved(&rules, &targets);
        prop_assert_eq!((0..SIZE).map(|number| outcomes.of(&id(number))).collect::<Vec<_>>(), naive(&rules, &targets));
    }

    #[test]
    fn whatever_waits_or_races_every_chain_of_causes_ends_at_a_target(rules in vec(any_rule(), 0..16), targets in vec(0..SIZE, 1..3)) {
        let outcomes = solved(&rules, &targets);
        for (object, _) in outcomes.iter() {
            let end = outcomes.chain(object).take(SIZE + 1).last().unwrap();
            prop_assert!(outcomes.get(end).unwrap().cause.is_none() && targets.contains(&end.name().parse().unwrap()));
        }
    }
}
