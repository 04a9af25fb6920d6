//! Random histories, applied to the incremental index and judged again by a brute-force oracle.

mod model;
mod oracle;
mod settling;

use std::collections::{BTreeMap, BTreeSet};

use proptest::{collection::vec, prelude::*};

use self::model::{KINDS, Key, Kind, Step, Thing, View, step};
use super::{Edge, FindingCache, Graph, subject::SubjectVerdict};
use crate::{
    index::Index,
    model::{self as product, ClusterKind, FindingType, Gap, LOCAL, Settings, Subject},
    testing::{apply, catalog, id, objects::namespace, seeded},
    tools::{is_tracking_label, new_index},
};

fn at(kind: Kind) -> ClusterKind {
    ClusterKind::local(&product::Kind::new(kind.group(), &format!("{kind:?}")))
}

/// A cluster, and an index that follows it as the controller's does.
#[derive(Default)]
struct Follower {
    truth: BTreeMap<Key, Thing>,
    view: View,
    index: Index,
    cache: FindingCache,
    /// Worked out again only for the subjects that the index calls dirty.
    verdicts: BTreeMap<Subject, SubjectVerdict>,
}

impl Follower {
    fn of(view: &View) -> Self {
        let yaml = if view.has_external { "externalManagers: [{name: '1'}]" } else { "" };
        let settings = Settings::parse(yaml.as_bytes(), is_tracking_label).unwrap();
        let mut follower = Self {
            truth: view.things.clone(),
            view: view.clone(),
            index: new_index(settings.into()),
            ..Self::default()
        };
        follower.discover();
        for name in ["ns", "other"].iter() {
            apply(&mut follower.index, &namespace(name));
        }
        follower.index.set_kind_gap(&ClusterKind::local(&product::kinds::NAMESPACE), None);
        let argocd_cm = follower.index.interests.settings().next().unwrap().key(&LOCAL);
        follower.index.set_gap(&argocd_cm, None);
        for &kind in view.served.keys() {
            follower.take(&Step::List(kind));
        }
        for &kind in view.hidden.iter() {
            follower.take(&Step::Hide(kind));
        }
        follower.judge();
        follower
    }

    fn empty(has_external: bool) -> Self {
        Self::of(&View { has_external, served: KINDS.map(|kind| (kind, true)).into(), ..View::default() })
    }

    fn discover(&mut self) {
        let served = self.view.served.iter().map(|(&kind, &scope)| (at(kind).kind, scope));
        self.index.set_catalog(&LOCAL, catalog(served.chain([(product::kinds::NAMESPACE.clone(), false)])));
    }

    fn take(&mut self, step: &Step) {
        let Self { truth, view, index, .. } = self;
        match *step {
            Step::Serve(kind, scope) if view.served.get(&kind) != scope.as_ref() => {
                for things in [truth, &mut view.things].iter_mut() {
                    things.retain(|key, _| key.0 != kind);
                }
                view.served.remove(&kind);
                view.served.extend(scope.map(|scope| (kind, scope)));
                view.hidden.remove(&kind);
                self.discover();
                self.take(&Step::Hide(kind));
            }
            Step::Put(key, ref thing) if view.served.contains_key(&key.0) => {
                truth.insert(key, thing.clone());
                if !view.hidden.contains(&key.0) {
                    view.things.insert(key, thing.clone());
                    apply(index, &view.json(key, thing));
                }
            }
            Step::Delete(key) if truth.remove(&key).is_some() && !view.hidden.contains(&key.0) => {
                view.things.remove(&key);
                index.remove(&id(&view.shell(key)));
            }
            Step::Hide(kind) if view.served.contains_key(&kind) => {
                view.hidden.insert(kind);
                index.set_kind_gap(&at(kind), Some(Gap::Forbidden));
            }
            Step::List(kind) if view.served.contains_key(&kind) => {
                view.hidden.remove(&kind);
                view.things.retain(|key, _| key.0 != kind);
                index.begin_list(&index.interests.key(&at(kind)));
                for (&key, thing) in truth.iter().filter(|(key, _)| key.0 == kind) {
                    view.things.insert(key, thing.clone());
                    apply(index, &view.json(key, thing));
                }
                index.finish_list(&index.interests.key(&at(kind)));
                index.set_kind_gap(&at(kind), None);
            }
            _ => {}
        }
    }

    fn judge(&mut self) {
        let mut dirty = self.cache.refresh(&mut self.index);
        if dirty.everything {
            self.verdicts.clear();
            dirty.subjects = self.index.subjects();
        }
        for subject in dirty.subjects.into_iter().chain(dirty.partly.into_keys()) {
            match self.cache.verdict(&self.index, &subject, &|_| true) {
                Some(verdict) => self.verdicts.insert(subject, verdict),
                None => self.verdicts.remove(&subject),
            };
        }
    }

    /// In the oracle's notation.
    fn lines(&self) -> BTreeSet<String> {
        let mut lines = BTreeSet::new();
        for (subject, verdict) in &self.verdicts {
            let subject = format!("{}/{}/{}", subject.kind().name(), subject.namespace(), subject.name());
            lines.extend(verdict.headline.membership.map(|membership| format!("{subject} is {membership:?}")));
            lines.extend(verdict.findings.iter().map(|finding| {
                let kind = finding.finding_type();
                let object = &finding.object;
                let reason = if kind == FindingType::Undetermined { "" } else { finding.reason.as_str() };
                let what = format!("{kind} {reason}");
                format!("{subject} {} {}/{}/{}", what.trim(), object.kind().name(), object.namespace(), object.name())
            }));
        }
        lines
    }

    fn edges(&self) -> BTreeSet<Edge> {
        let mut all = self.index.subjects();
        all.extend(self.index.all_objects().cloned());
        all.iter().flat_map(|id| Graph(&self.index).children(id)).collect()
    }

    fn problems(&self) -> BTreeSet<String> {
        let findings = self.verdicts.values().flat_map(|verdict| &verdict.findings);
        let problems = findings.filter(|finding| finding.finding_type().is_problem());
        problems.map(|found| format!("{} {:?} {}", found.subject, found.reason, found.object)).collect()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn after_every_step_the_verdicts_are_the_oracles(steps in vec(step(), 1..40), has_external in prop::bool::weighted(0.3)) {
        let mut follower = Follower::empty(has_external);
        for step in &steps {
            follower.take(step);
            follower.judge();
            let (found, expected) = (follower.lines(), oracle::evaluate(&follower.view));
            prop_assert!(found == expected, "only the product says {:?}, only the oracle {:?}", &found - &expected, &expected - &found);
            // Counts, reasons and related objects too, against an index that has no history.
            prop_assert_eq!(&follower.verdicts, &Follower::of(&follower.view).verdicts);
        }
    }

    #[test]
    fn after_every_step_the_graph_is_the_one_built_afresh(steps in vec(step(), 1..40)) {
        let mut follower = Follower::empty(false);
        for step in &steps {
            follower.take(step);
            follower.judge();
            prop_assert_eq!(follower.edges(), Follower::of(&follower.view).edges());
        }
    }

    #[test]
    fn hiding_a_kind_never_adds_a_problem(steps in vec(step(), 1..60)) {
        let mut follower = Follower::empty(false);
        for step in steps.iter().chain(&KINDS.map(Step::List)) {
            follower.take(step);
        }
        // Two lists contest an object whether or not it is seen, so only seeing it can show that it is a hook.
        follower.view.things.retain(|_, thing| !matches!(thing, Thing::Member(member) if member.is_hook));
        let whole = Follower::of(&follower.view).problems();
        for (&kind, was_seen) in follower.view.served.keys().flat_map(|kind| [(kind, true), (kind, false)]) {
            let mut view = follower.view.clone();
            view.hidden.insert(kind);
            view.things.retain(|key, _| was_seen || key.0 != kind);
            let problems = Follower::of(&view).problems();
            prop_assert!(problems.is_subset(&whole), "hiding {kind:?} adds {:?}", &problems - &whole);
        }
    }

    #[test]
    fn an_event_that_changes_no_fact_dirties_nothing_and_deleting_everything_leaves_nothing(steps in vec(step(), 1..40)) {
        let mut follower = Follower::empty(false);
        for step in steps.iter().chain(&KINDS.map(Step::List)) {
            follower.take(step);
        }
        follower.judge();
        let things = follower.truth.clone();
        for (&key, thing) in things.iter() {
            follower.take(&Step::Put(key, thing.clone()));
        }
        prop_assert!(!follower.index.has_changes());
        for &key in things.keys() {
            follower.take(&Step::Delete(key));
        }
        for name in ["ns", "other"].iter() {
            follower.index.remove(&id(&namespace(name)));
        }
        follower.judge();
        prop_assert_eq!((follower.index.kinds(&LOCAL).count(), follower.index.subjects().len()), (0, 1));
    }
}
