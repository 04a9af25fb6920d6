//! Settling object by object, against settling each subject whole.

use std::{collections::BTreeMap, time::Duration};

use proptest::{collection::vec, prelude::*, sample::select};

use super::{Follower, model::step};
use crate::{
    model::{ClusterKind, Subject, kinds},
    testing::seeded,
    verdict::{Clock, Confirmation, RunningVerdict, Scope, Settled, SettlingSubject},
};

#[derive(Default)]
struct Settler {
    verdict: RunningVerdict,
    track: SettlingSubject,
}

/// What may be published, when to look again, and what was to be confirmed.
type Outcome = (Option<Settled>, Option<Duration>, Vec<String>);

impl Settler {
    fn step(
        &mut self,
        of: &Follower,
        subject: &Subject,
        mut scope: Scope,
        answer: &Confirmation,
        clock: &Clock,
    ) -> Outcome {
        let Self { verdict, track } = self;
        scope.add(track.due(clock).cloned());
        let verdict = verdict.revise(&of.index, &of.cache, subject, &mut scope, &|id| track.has_finding_about(id));
        let requests = track.step(&of.index, subject, verdict, scope, clock);
        for check in requests.checks.iter() {
            track.checked(check, answer, clock);
        }
        let mut checks: Vec<_> = requests.checks.iter().map(|check| format!("{check:?}")).collect();
        checks.sort();
        (track.settled(usize::MAX), requests.wake_at, checks)
    }
}

fn answer() -> impl Strategy<Value = Confirmation> {
    let refused = Confirmation::Refused(ClusterKind::local(&kinds::CONFIG_MAP));
    prop_oneof![4 => Just(Confirmation::Confirmed), 1 => Just(Confirmation::Contradicted), 2 => Just(refused)]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn looking_only_at_what_changed_settles_the_same(
        history in vec((step(), select(&[0, 0, 1, 10, 30, 30, 900][..]), answer()), 1..80),
    ) {
        let (mut follower, mut settlers) = (Follower::empty(false), BTreeMap::<Subject, [Settler; 2]>::new());
        let mut clock = Clock { steady: Duration::ZERO, wall: Default::default(), settle: Duration::from_secs(30) };
        for (step, seconds, answer) in history {
            follower.take(&step);
            clock.steady += Duration::from_secs(seconds);
            clock.wall += Duration::from_secs(seconds);
            let mut dirty = follower.cache.refresh(&mut follower.index);
            for subject in follower.index.subjects() {
                settlers.entry(subject).or_default();
            }
            for (subject, [partial, whole]) in &mut settlers {
                let is_whole = dirty.everything || dirty.subjects.contains(subject);
                let scope = if is_whole { Scope::Whole } else { Scope::Only(dirty.partly.remove(subject).unwrap_or_default()) };
                prop_assert_eq!(
                    partial.step(&follower, subject, scope, &answer, &clock),
                    whole.step(&follower, subject, Scope::Whole, &answer, &clock)
                );
            }
        }
    }
}
