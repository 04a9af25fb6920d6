//! The reports as the leader wants them stored. It follows the index through settling, and says which reports changed.
//!
//! A report is kept as its track and a digest, and rendered again whenever it is written.

mod cluster;
mod pacing;
#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, time::Duration};

use foldhash::{HashMap, HashSet};

pub use self::pacing::Digest;
use self::{cluster::ClusterReportState, pacing::Pacing};
use super::{
    Report, ReportKey, ReportNamer,
    budget::Budget,
    cluster::Share,
    conditions::Transitions,
    convert, placement,
    render::{Labels, Rendering, propagated},
};
use crate::{
    api::OwnershipReport,
    index::Index,
    model::{Finding, ObjectId, Reason, Subject},
    verdict::{Check, Clock, FindingCache, Headline, Presence, Settled, Track, presence},
};

#[derive(Default)]
struct ReportState {
    track: Track,
    wake_at: Option<Duration>,
    /// Where it was last placed, and what outlives a verdict.
    key: Option<ReportKey>,
    labels: Labels,
    transitions: Transitions,
    pacing: Pacing,
    share: Share,
}

pub struct DesiredReports {
    namer: ReportNamer,
    states: HashMap<Subject, Box<ReportState>>,
    keys: HashMap<ReportKey, Subject>,
    budget: Budget,
    cluster: ClusterReportState,
    timers: BTreeSet<(Duration, Subject)>,
    due: HashSet<Subject>,
    is_new: bool,
}

/// What one round asks for.
#[derive(Default)]
pub struct Round {
    /// The reports to write or delete.
    pub changed: Vec<ReportKey>,
    pub checks: Vec<Check>,
}

/// One report's state, for metrics.
pub struct ReportMetrics<'a> {
    pub subject: &'a Subject,
    pub headline: Headline,
    pub labels: &'a Labels,
    pub conditions: Vec<(&'static str, &'static str)>,
    pub findings: Vec<(Reason, u32)>,
}

impl DesiredReports {
    pub fn new(namer: ReportNamer) -> Self {
        let (states, keys, timers, due) = Default::default();
        Self {
            namer,
            states,
            keys,
            budget: Budget::default(),
            cluster: ClusterReportState::default(),
            timers,
            due,
            is_new: true,
        }
    }

    /// Goes on from a stored report. Call it before the first round.
    pub fn adopt(&mut self, index: &mut Index, report: &Report, clock: &Clock) {
        let (subject, settled) = match report {
            Report::Subject(stored) => {
                let (subject, Some(status)) = (convert::object_id(&stored.spec.subject), &stored.status) else {
                    return;
                };
                let settled = convert::settled(&subject, status);
                (subject, settled)
            }
            Report::Cluster(stored) => (ObjectId::cluster_report(), self.cluster.adopt(stored, clock)),
        };
        let is_cluster = subject == ObjectId::cluster_report();
        if is_cluster != (report.key() == ReportKey::cluster()) || self.states.contains_key(&subject) {
            return;
        }
        let labels = report.metadata().labels.iter().flatten().filter(|(key, _)| index.settings.propagates(key));
        let state = ReportState {
            track: Track::adopt(settled),
            key: Some(report.key()),
            labels: labels.map(|(key, value)| ((**key).into(), (**value).into())).collect(),
            transitions: Transitions::adopt(report.conditions()),
            pacing: Pacing::adopt(report, &index.settings, clock),
            share: if let Report::Subject(stored) = report { Share::of(stored) } else { Share::default() },
            wake_at: None,
        };
        index.set_anchor(&subject, true);
        self.keys.insert(report.key(), subject.clone());
        self.states.insert(subject, Box::new(state));
    }

    /// Takes the reports' anchors out of the index, when leadership ends.
    pub fn abandon(&self, index: &mut Index) {
        self.states.keys().for_each(|subject| index.set_anchor(subject, false));
    }

    pub fn checked(&mut self, check: &Check, confirmed: bool, clock: &Clock) {
        if let Some(state) = self.states.get_mut(&check.subject) {
            state.track.checked(check, confirmed, clock);
            self.due.insert(check.subject.clone());
        }
    }

    /// When the next round is due even if nothing changes.
    pub fn wake_at(&self) -> Option<Duration> {
        self.timers.first().map(|(at, _)| *at).into_iter().chain(self.cluster.wake_at()).min()
    }

    pub fn advance(&mut self, index: &mut Index, cache: &mut FindingCache, clock: &Clock) -> Round {
        let dirty = cache.refresh(index);
        let mut due = std::mem::take(&mut self.due);
        due.extend(dirty.subjects);
        let everything = dirty.everything | std::mem::take(&mut self.is_new);
        if everything {
            due.extend(
                index.subjects().into_iter().chain(self.states.keys().cloned()).chain(self.budget.waiting().cloned()),
            );
        } else if !dirty.namespaces.is_empty() {
            due.extend(
                self.states.keys().filter(|subject| dirty.namespaces.contains(&placement::home(subject))).cloned(),
            );
        }
        due.extend(self.timers.iter().take_while(|(at, _)| *at <= clock.steady).map(|(_, subject)| subject.clone()));

        let mut round = Round::default();
        let mut due: Vec<_> = due.into_iter().collect();
        let mut touched = everything;
        while !due.is_empty() {
            // Incumbents go first, so that they are in the budget before newcomers ask.
            due.sort_by_cached_key(|subject| (!self.states.contains_key(subject), subject.clone()));
            due.iter().for_each(|subject| self.revise(index, cache, subject, clock, &mut round));
            (touched, due) = (true, self.budget.take_waitlist());
        }
        self.revise_cluster(index, touched, clock, &mut round);
        round
    }

    fn revise(&mut self, index: &mut Index, cache: &FindingCache, subject: &Subject, clock: &Clock, round: &mut Round) {
        let is_known = self.states.contains_key(subject);
        match presence(index, subject) {
            Some(Presence::LabelOnly(_)) if !self.budget.admit(index, subject, is_known) => return,
            Some(Presence::LabelOnly(_)) => {}
            None if !is_known => return self.budget.release(subject),
            None | Some(Presence::Real) => self.budget.release(subject),
        }
        let mut state = self.states.remove(subject).unwrap_or_default();
        if let Some(at) = state.wake_at {
            self.timers.remove(&(at, subject.clone()));
        }
        let tracked = state.track.objects();
        let verdict = cache.verdict(index, subject, &|object| tracked.contains(object));
        let requests = state.track.step(index, subject, verdict, clock);
        round.checks.extend(requests.checks);
        state.wake_at = requests.wake_at;
        if *subject != ObjectId::cluster_report() {
            self.publish(index, subject, &mut state, clock, round);
        }
        if !state.track.is_empty() {
            self.timers.extend(state.wake_at.map(|at| (at, subject.clone())));
            self.states.insert(subject.clone(), state);
        }
    }

    fn publish(
        &mut self,
        index: &mut Index,
        subject: &Subject,
        state: &mut ReportState,
        clock: &Clock,
        round: &mut Round,
    ) {
        let settled = state.track.settled();
        let key = settled.as_ref().map(|_| self.namer.place(index, subject, state.key.as_ref()));
        // Only a name chosen to collide can be another subject's key already.
        let key = key.filter(|key| self.keys.get(key).is_none_or(|holder| holder == subject));
        if key != state.key {
            if let Some(old) = std::mem::replace(&mut state.key, key.clone()) {
                self.keys.remove(&old);
                round.changed.push(old);
            }
            self.keys.extend(key.clone().map(|key| (key, subject.clone())));
            index.set_anchor(subject, key.is_some());
            state.pacing = Pacing::default();
        }
        let Some((key, settled)) = key.zip(settled) else { return };
        state.labels = propagated(index, subject, &state.labels);
        let report = state.render(index, subject, &key, &settled, clock);
        match state.pacing.offer(Report::Subject(Box::new(report.clone())), &index.settings, clock) {
            pacing::Decision::Write => {
                state.share = Share::of(&report);
                round.changed.push(key);
            }
            pacing::Decision::WaitUntil(at) => state.wake_at = state.wake_at.into_iter().chain([at]).min(),
            pacing::Decision::Nothing => {}
        }
    }

    /// What a key should hold; `None` if nothing.
    pub fn digest(&self, key: &ReportKey) -> Option<Digest> {
        self.states.get(self.keys.get(key)?)?.pacing.digest()
    }

    /// The report to write into a key now.
    pub fn render(&mut self, index: &Index, key: &ReportKey, clock: &Clock) -> Option<Report> {
        let subject = self.keys.get(key)?;
        if *key == ReportKey::cluster() {
            return self.cluster.report();
        }
        let state = self.states.get_mut(subject)?;
        let report = state.render(index, subject, key, &state.track.settled()?, clock);
        // Counts that were waiting their turn go along.
        state.share = Share::of(&report);
        let report = Report::Subject(Box::new(report));
        state.pacing.written(report.clone(), &index.settings);
        Some(report)
    }

    pub fn keys(&self) -> impl Iterator<Item = &ReportKey> {
        self.keys.keys()
    }

    pub fn metrics(&self) -> impl Iterator<Item = ReportMetrics<'_>> {
        self.states.iter().filter(|(_, state)| state.key.is_some()).filter_map(|(subject, state)| {
            let Settled { headline, counts, findings, .. } = state.track.settled()?;
            let mut by_reason = std::collections::BTreeMap::<_, u32>::new();
            for of_type in findings.chunk_by(|a, b| a.finding.finding_type() == b.finding.finding_type()) {
                of_type.iter().for_each(|published| *by_reason.entry(published.finding.reason).or_default() += 1);
                // Findings that are counted but not kept follow the last one that is, and nearly always share its reason.
                let last: &Finding = &of_type[of_type.len() - 1].finding;
                *by_reason.entry(last.reason).or_default() += counts.more[last.finding_type()];
            }
            let conditions = state.transitions.statuses().collect();
            Some(ReportMetrics {
                subject,
                headline,
                labels: &state.labels,
                conditions,
                findings: by_reason.into_iter().collect(),
            })
        })
    }
}

impl ReportState {
    fn render(
        &mut self,
        index: &Index,
        subject: &Subject,
        key: &ReportKey,
        settled: &Settled,
        clock: &Clock,
    ) -> OwnershipReport {
        let rendering = Rendering { settings: &index.settings, now: clock.wall, capped: true };
        rendering.report(subject, key, settled, &self.labels, &mut self.transitions)
    }
}
