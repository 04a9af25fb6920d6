//! A leader without a server, for `benches/`: bytes go through the real framing, decoder, index, rules and rendering.
//! Not part of the public API.

use std::time::Duration;

use crate::{
    impact::{
        Predictor, Question, flagged,
        guard::{Attempt, Corrections, Verdict, rule},
    },
    index::Index,
    model::{ClusterKind, Kind, LOCAL, Resource, builtin},
    report::{DesiredReports, ReportNamer},
    source::{ListFramer, decode},
    tools::{
        Lookup,
        consequences::{Manner, Request},
        new_index,
    },
    verdict::{Clock, Confirmation, FindingCache},
};

pub struct Replay {
    index: Index,
    cache: FindingCache,
    desired: DesiredReports,
}

impl Default for Replay {
    /// The built-in kinds and Argo CD's, all read and empty.
    fn default() -> Self {
        let mut index = new_index(Default::default());
        let mut catalog = builtin::catalog().clone();
        for (kind, plural) in [("Application", "applications"), ("AppProject", "appprojects")] {
            let version = "v1alpha1";
            let short_names = Vec::new();
            catalog.add(
                Kind::new("argoproj.io", kind),
                Resource {
                    version,
                    plural,
                    short_names,
                    namespaced: true,
                    listable: true,
                    watchable: true,
                    deletable: true,
                    fresh: true,
                },
            );
        }
        index.set_catalog(&LOCAL, catalog);
        for key in index.watchable(&LOCAL).iter() {
            index.set_gap(key, None);
        }
        let desired = DesiredReports::new(ReportNamer { own_namespace: "default".into(), ..Default::default() });
        Self { index, cache: FindingCache::default(), desired }
    }
}

impl Replay {
    /// Takes the whole list of one kind.
    pub fn list(&mut self, group: &str, kind: &str, chunks: impl Iterator<Item = Vec<u8>>) {
        let at = ClusterKind::local(&Kind::new(group, kind));
        let mut framer = ListFramer::default();
        self.index.begin_list(&self.index.interests.key(&at));
        let mut apply = |json: &[u8]| self.apply(&at, json);
        for chunk in chunks {
            framer.push(&chunk, &mut apply).expect("a list");
        }
        framer.finish(&mut apply).expect("a whole list");
        self.index.finish_list(&self.index.interests.key(&at));
    }

    /// Takes one object, as from a watch.
    pub fn event(&mut self, group: &str, kind: &str, json: &[u8]) {
        self.apply(&ClusterKind::local(&Kind::new(group, kind)), json);
    }

    fn apply(&mut self, at: &ClusterKind, json: &[u8]) {
        self.index.apply(decode(&self.index.interests.key(at), json, &self.index.settings).expect("an object"));
    }

    /// How many objects `argocd app delete` would take, predicted and flagged on this same index.
    pub fn predict(&self, application: &str) -> usize {
        let target = ClusterKind::local(&Kind::new("argoproj.io", "Application")).id("argocd", application);
        let lookup = Lookup::new(&self.index, None);
        let predictor = Predictor::new(&lookup);
        let prediction = predictor
            .predict(&Question::Delete(vec![target], Request { manner: Manner::ViaTool, ..Request::default() }));
        flagged(&predictor, &prediction).iter().filter(|item| item.reached.goes()).count()
    }

    /// Whether the guard would refuse to delete an object that it has been given.
    pub fn refuses(&mut self, group: &str, kind: &str, json: &[u8]) -> bool {
        let key = self.index.interests.key(&ClusterKind::local(&Kind::new(group, kind)));
        let object = decode(&key, json, &self.index.settings).expect("an object");
        let ruling = rule(&mut self.index, &mut self.cache, &Attempt::on(object), Corrections::default());
        matches!(ruling.verdict, Verdict::Refuse(_))
    }

    /// Gives `write` the JSON of each report that changed, with no settling and every problem taken as confirmed.
    pub fn publish(&mut self, mut write: impl FnMut(&[u8])) {
        let clock = Clock { steady: Duration::ZERO, wall: Default::default(), settle: Duration::ZERO };
        let mut changed = Vec::new();
        loop {
            let round = self.desired.advance(&mut self.index, &mut self.cache, &clock, &|| false);
            changed.extend(round.changed);
            for check in round.checks.iter() {
                self.desired.checked(check, &Confirmation::Confirmed, &clock);
            }
            if round.checks.is_empty() && !self.index.has_changes() {
                break;
            }
        }
        changed.sort();
        changed.dedup();
        for report in changed.iter().filter_map(|key| self.desired.render(&self.index, key, &clock)) {
            write(&serde_json::to_vec(&report).expect("a report is JSON"));
        }
    }
}
