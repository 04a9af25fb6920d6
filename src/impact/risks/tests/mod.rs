//! Random clusters and histories, against asking `impact` about every object.

mod cluster;
mod withheld;

use std::collections::{BTreeMap, BTreeSet};

use proptest::{collection::vec, option, prelude::*};
use serde_json::json;

use self::cluster::{shells, variant};
use super::{Action, Detail, Risk, RiskCache, find};
use crate::{
    impact::{Predictor, all_data, flagged},
    index::{Dirty, Index},
    model::{DataGap, Finding, Flag, LOCAL, ObjectId, RiskState, Subject},
    testing::{
        apply, catalog, id,
        objects::{With, object},
        seeded,
    },
    tools::{Lookup, claim_of, new_index},
    verdict::{FindingCache, Graph, presence},
};

/// The seed of each object's variant, if it exists.
type Seeds = Vec<Option<u64>>;

fn seeds() -> impl Strategy<Value = Seeds> {
    vec(option::weighted(0.9, any::<u64>()), shells().len())
}

/// An index that follows a cluster as the controller's does.
struct Follower {
    index: Index,
    findings: FindingCache,
    risks: RiskCache,
}

impl Follower {
    fn of(seeds: &Seeds) -> Self {
        let mut index = new_index(Default::default());
        let mut served =
            catalog(shells().iter().map(|shell| (id(shell).kind().clone(), !shell.namespace().is_empty())));
        for (kind, info) in &mut served.kinds {
            info.plural = kind.name().to_lowercase() + "s";
            info.versions.push("v1alpha1".into());
        }
        index.set_catalog(&LOCAL, served);
        for key in index.watchable(&LOCAL).iter() {
            index.set_gap(key, None);
        }
        let mut follower = Self { index, findings: FindingCache::default(), risks: RiskCache::default() };
        for (slot, seed) in seeds.iter().enumerate() {
            follower.set(slot, *seed);
        }
        follower.judge();
        follower
    }

    fn set(&mut self, slot: usize, seed: Option<u64>) {
        match seed {
            Some(seed) => apply(&mut self.index, &variant(slot, seed)),
            None => self.index.remove(&id(&shells()[slot])),
        }
    }

    fn judge(&mut self) {
        let dirty = self.findings.refresh(&mut self.index);
        // Cut short as often as can be, as the guard may have it.
        self.risks.refresh(&self.index, &dirty, &|| true);
        while !self.risks.is_current() {
            self.risks.refresh(&self.index, &Dirty::default(), &|| true);
        }
    }

    fn as_the_command(&self) -> Vec<Risk> {
        let lookup = Lookup::new(&self.index, None);
        find(&lookup, &all_data(&self.index), Detail::Whole).collect()
    }

    fn by_asking_about_everything(&self) -> BTreeSet<(ObjectId, Action, ObjectId)> {
        let index = &self.index;
        let lookup = Lookup::new(&self.index, None);
        let predictor = Predictor::new(&lookup);
        let mut found = BTreeSet::new();
        for object in index.all_objects().chain(index.stored_managers()) {
            for action in [Action::LeavesSource, Action::Edit, Action::Delete] {
                let prediction = predictor.predict(&action.question(object));
                let lost =
                    flagged(&predictor, &prediction).into_iter().filter(|item| item.flags.contains(&Flag::DataLoss));
                found.extend(lost.map(|item| (item.id.clone(), action, object.clone())));
            }
        }
        let at_risk: BTreeSet<_> = found.iter().map(|(data, ..)| data.clone()).collect();
        found.retain(|(data, ..)| claim_of(index, data).is_none_or(|claim| !at_risk.contains(claim)));
        found
    }

    fn as_the_controller(&self) -> Reported {
        let of = |subject: &Subject| {
            let entries = self.risks.verdict(&self.index, subject).proven.into_iter();
            entries
                .map(|entry| ((subject.clone(), entry.object), (entry.state, entry.through.into())))
                .collect::<Vec<_>>()
        };
        self.risks.subjects().flat_map(of).collect()
    }

    /// What the reports should say, by the command's answer.
    fn expected_reports(&self) -> Reported {
        let index = &self.index;
        let mut expected = Reported::new();
        for Risk { object, state, triggers, .. } in self.as_the_command() {
            if state == RiskState::Deleting {
                let mut subjects = Graph(index).holders_through_owners(&object);
                subjects.retain(|holder| presence(index, holder).is_some());
                subjects.extend(object.namespace_id().filter(|_| subjects.is_empty()));
                expected.extend(subjects.into_iter().map(|subject| ((subject, object.clone()), (state, Vec::new()))));
                continue;
            }
            for trigger in triggers.iter().filter(|trigger| trigger.is_proven) {
                for source in &trigger.sources {
                    let (_, through) = expected.entry((source.clone(), object.clone())).or_insert((state, Vec::new()));
                    through.extend((through.len() < Finding::MAX_RELATED).then(|| trigger.object.clone()));
                }
            }
        }
        expected
    }
}

/// Each entry's state and `through`, by its subject and object.
type Reported = BTreeMap<(Subject, ObjectId), (RiskState, Vec<ObjectId>)>;

fn triggers(risks: &[Risk]) -> BTreeSet<(ObjectId, Action, ObjectId)> {
    let all = risks.iter().flat_map(|risk| risk.triggers.iter().map(move |trigger| (risk, trigger)));
    all.map(|(risk, trigger)| (risk.object.clone(), trigger.action, trigger.object.clone())).collect()
}

#[test]
fn the_random_clusters_have_every_sort_of_trigger() {
    let clusters = (0..100).map(|first| (0..shells().len() as u64).map(|slot| Some(first * 100 + slot)).collect());
    let found = clusters.flat_map(|seeds| triggers(&Follower::of(&seeds).as_the_command()));
    let sorts: BTreeSet<_> = found.map(|(_, action, trigger)| (action, trigger.kind().name().to_owned())).collect();
    let kinds = [
        "Namespace",
        "CustomResourceDefinition",
        "StatefulSet",
        "Application",
        "ApplicationSet",
        "Kustomization",
        "HelmRelease",
        "Secret",
    ];
    for (action, kind) in kinds.iter().flat_map(|kind| [(Action::LeavesSource, kind), (Action::Delete, kind)]) {
        assert!(sorts.contains(&(action, (*kind).into())), "{action:?} {kind}");
    }
    for kind in ["PersistentVolumeClaim", "StatefulSet", "HelmRelease"] {
        assert!(sorts.contains(&(Action::Edit, kind.into())), "Edit {kind}");
    }
}

#[test]
fn a_claim_whose_volume_cannot_be_decoded_is_in_doubt_and_not_exposed() {
    let mut followers =
        (0..100).map(|first| Follower::of(&(0..shells().len() as u64).map(|slot| Some(first * 100 + slot)).collect()));
    let is_claim = |id: &ObjectId| id.name() == "files" && **id.namespace() == *"shop";
    let entry_of_claim = |follower: &Follower| follower.as_the_controller().into_keys().find(|(_, id)| is_claim(id));
    let mut follower = followers.find(|follower| entry_of_claim(follower).is_some()).unwrap();
    let (subject, _) = entry_of_claim(&follower).unwrap();

    apply(&mut follower.index, &object("v1", "PersistentVolume", "", "files").with(json!({"metadata": {"labels": 3}})));
    follower.judge();
    assert_eq!(entry_of_claim(&follower), None);
    assert_eq!(follower.risks.verdict(&follower.index, &subject).gap, Some(DataGap::Unread));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_triggers_are_those_found_by_asking_about_every_object(seeds in seeds()) {
        let follower = Follower::of(&seeds);
        let (found, expected) = (triggers(&follower.as_the_command()), follower.by_asking_about_everything());
        prop_assert!(found == expected, "only `risks` says {:?}, only `impact` {:?}", &found - &expected, &expected - &found);
    }

    #[test]
    fn after_any_history_the_controller_says_what_the_command_does(
        mut seeds in seeds(),
        steps in vec((0..shells().len(), option::weighted(0.8, any::<u64>())), 1..8),
    ) {
        let mut follower = Follower::of(&seeds);
        for (slot, seed) in steps {
            seeds[slot] = seed;
            follower.set(slot, seed);
            follower.judge();
            let (found, expected) = (follower.as_the_controller(), Follower::of(&seeds).expected_reports());
            prop_assert!(found == expected, "after {}, the controller says {found:?}, the command {expected:?}", id(&shells()[slot]));
        }
    }
}
