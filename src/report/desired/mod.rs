//! The reports as the leader wants them stored. It follows the index through settling, and says which reports changed.
//!
//! A report is kept as its settling subject and a digest, and rendered again whenever it is written.

mod cluster;
mod pacing;
mod state;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use foldhash::HashMap;

use self::{
    cluster::{ClusterReportState, Others},
    pacing::Pacing,
    state::ReportState,
};
pub use self::{pacing::Digest, state::ReportMetrics};
use super::{
    Report, ReportKey, ReportNamer,
    budget::{Admission, Budget, ReportRequest},
    cluster::Share,
    conditions::Transitions,
    convert, data, placement,
    render::propagated,
};
use crate::{
    impact::risks::{ChangedReports, RiskCache},
    index::{Dirty, GapRecord, Index},
    model::{Gap, ObjectId, Subject, kinds},
    verdict::{
        Check, Clock, Confirmation, FindingCache, Presence, Scope, Settled, SettlingSubject, SubjectVerdict, presence,
    },
};

/// Every report that should be stored, and when each must be looked at again.
pub struct DesiredReports {
    namer: ReportNamer,
    states: HashMap<Subject, Box<ReportState>>,
    keys: HashMap<ReportKey, Subject>,
    budget: Budget,
    risks: RiskCache,
    cluster: ClusterReportState,
    timers: BTreeSet<(Duration, Subject)>,
    due: HashMap<Subject, Scope>,
    /// The order in which some of those are revised. A round that is cut short leaves the rest at the front.
    queue: VecDeque<Subject>,
    revises_everything: bool,
    /// When an `ignore` rule next expires.
    expiry: Option<Duration>,
}

/// What one round asks for.
#[derive(Default)]
pub struct Round {
    /// The reports to write or delete.
    pub changed: Vec<ReportKey>,
    pub checks: Vec<Check>,
}

impl DesiredReports {
    pub fn new(namer: ReportNamer) -> Self {
        Self {
            namer,
            states: Default::default(),
            keys: Default::default(),
            budget: Budget::default(),
            risks: RiskCache::default(),
            cluster: ClusterReportState::default(),
            timers: Default::default(),
            due: Default::default(),
            queue: VecDeque::new(),
            revises_everything: true,
            expiry: None,
        }
    }

    /// Goes on from a stored report. Call it before the first round.
    pub fn adopt(&mut self, index: &mut Index, report: &Report, clock: &Clock) {
        let (subject, settled) = match report {
            Report::Subject(stored) => {
                let (subject, Some(status)) = (convert::object_id(&stored.spec.subject), &stored.status) else {
                    return;
                };
                let settled = Settled { data: data::adopted(status), ..convert::settled(&subject, status) };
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
            subject_state: SettlingSubject::adopt(settled, clock),
            key: Some(report.key()),
            labels: labels.map(|(key, value)| ((**key).into(), (**value).into())).collect(),
            transitions: Transitions::adopt(report.conditions()),
            pacing: Pacing::adopt(report, &index.settings, clock),
            share: if let Report::Subject(stored) = report { Share::of(stored) } else { Share::default() },
            ..ReportState::default()
        };
        index.set_reported(&subject, true);
        self.keys.insert(report.key(), subject.clone());
        self.states.insert(subject, Box::new(state));
    }

    /// Has the index forget which subjects have a report, when leadership ends.
    pub fn abandon(&self, index: &mut Index) {
        for subject in self.states.keys() {
            index.set_reported(subject, false);
        }
    }

    /// Has the next round look at every subject, after changes were taken from the index without it.
    pub fn revise_everything(&mut self) {
        self.revises_everything = true;
    }

    pub fn checked(&mut self, check: &Check, answer: &Confirmation, clock: &Clock) {
        if let Some(state) = self.states.get_mut(&check.subject) {
            state.subject_state.checked(check, answer, clock);
            self.due.entry(check.subject.clone()).or_default();
        }
    }

    /// When the next round is due even if nothing changes.
    pub fn wake_at(&self) -> Option<Duration> {
        if !self.due.is_empty() || !self.risks.is_current() {
            return Some(Duration::ZERO);
        }
        self.timers.first().map(|(at, _)| *at).into_iter().chain(self.cluster.wake_at()).chain(self.expiry).min()
    }

    /// Once `must_yield` says so, it leaves the rest to the next round, which is then due at once.
    pub fn advance(
        &mut self,
        index: &mut Index,
        cache: &mut FindingCache,
        clock: &Clock,
        must_yield: &dyn Fn() -> bool,
    ) -> Round {
        index.set_time(clock.wall);
        self.expiry = index
            .settings
            .next_expiry(clock.wall)
            .map(|end| clock.steady + end.duration_since(clock.wall).unsigned_abs());
        let mut dirty = cache.refresh(index);
        dirty.everything |= std::mem::take(&mut self.revises_everything);
        let of_data = self.risks.refresh(index, &dirty, must_yield);
        self.note_due(index, dirty, of_data, clock);

        let mut round = Round::default();
        if !self.risks.is_current() {
            return round;
        }
        let is_touched = !self.due.is_empty();
        while let Some((subject, scope)) = self.next_due() {
            self.revise(index, cache, &subject, scope, clock, &mut round);
            if !self.queue.is_empty() && must_yield() {
                return round;
            }
        }
        if self.cluster.is_due(is_touched, clock) {
            self.revise_cluster(index, clock, &mut round);
        }
        round
    }

    fn next_due(&mut self) -> Option<(Subject, Scope)> {
        if self.queue.is_empty() {
            self.due.extend(self.budget.take_waitlist().into_iter().map(|subject| (subject, Scope::Whole)));
            let mut subjects: Vec<_> = self.due.keys().cloned().collect();
            // Incumbents go first, so that they are in the budget before newcomers ask.
            subjects.sort_by_cached_key(|subject| (!self.states.contains_key(subject), subject.clone()));
            self.queue = subjects.into();
            self.due.shrink_to_fit();
        }
        self.due.remove_entry(&self.queue.pop_front()?)
    }

    fn note_due(&mut self, index: &Index, dirty: Dirty, of_data: ChangedReports, clock: &Clock) {
        let everything = dirty.everything || of_data.all;
        let mut whole = dirty.subjects;
        whole.extend(of_data.subjects);
        if everything {
            whole.extend(self.risks.subjects().cloned());
            whole.extend(
                index.subjects().into_iter().chain(self.states.keys().cloned()).chain(self.budget.waiting().cloned()),
            );
        } else if !dirty.namespaces.is_empty() {
            let is_touched = |subject: &Subject, state: &ReportState| {
                let places = [placement::subject_namespace(subject), state.destination.clone()]
                    .into_iter()
                    .chain(state.key.iter().map(|key| key.namespace.clone()));
                places.into_iter().any(|namespace| dirty.namespaces.contains(&namespace))
            };
            whole.extend(
                self.states
                    .iter()
                    .filter(|(subject, state)| is_touched(subject, state))
                    .map(|(subject, _)| subject.clone()),
            );
        }
        for (_, subject) in self.timers.iter().take_while(|(at, _)| *at <= clock.steady) {
            self.due.entry(subject.clone()).or_default();
        }
        for (subject, objects) in dirty.partly {
            self.due.entry(subject).or_default().add(objects);
        }
        self.due.extend(whole.into_iter().map(|subject| (subject, Scope::Whole)));
    }

    fn revise_cluster(&mut self, index: &Index, clock: &Clock, round: &mut Round) {
        let subject = ObjectId::cluster_report();
        let gaps = self.gaps(index);
        let Some(mut own) = self.states.remove(&subject) else { return };
        let reported = self.states.iter().filter(|(_, state)| state.key.is_some());
        let shares = reported.map(|(subject, state)| (subject, &state.share)).collect();
        let others = Others { shares, gaps, omitted_reports: self.omitted_reports() };
        if self.cluster.revise(index, &mut own, others, clock) {
            self.keys.insert(ReportKey::cluster(), subject.clone());
            round.changed.push(ReportKey::cluster());
        }
        self.states.insert(subject, own);
    }

    /// The index's gaps, and the kinds whose watches are well but whose confirming reads keep failing.
    pub fn gaps(&self, index: &Index) -> Vec<GapRecord> {
        let mut gaps = index.gaps();
        let unconfirmable = self.states.values().filter_map(|state| state.subject_state.unconfirmable());
        for at in BTreeSet::from_iter(unconfirmable) {
            if gaps.iter().all(|gap| gap.at != *at || gap.name.is_some()) {
                gaps.push(GapRecord { at: at.clone(), name: None, except: None, reason: Gap::ReadError });
            }
        }
        gaps.sort();
        gaps
    }

    pub fn omitted_reports(&self) -> u32 {
        self.budget.waiting().len() as u32
    }

    fn revise(
        &mut self,
        index: &mut Index,
        cache: &FindingCache,
        subject: &Subject,
        mut scope: Scope,
        clock: &Clock,
        round: &mut Round,
    ) {
        let is_known = self.states.contains_key(subject);
        let mut state = self.take_state(subject);
        let ReportState { verdict, subject_state, .. } = &mut *state;
        let mut data_checks = Vec::new();
        if matches!(scope, Scope::Whole) || subject_state.data.is_due(clock) {
            let is_in_doubt = |object: &ObjectId| self.risks.is_in_doubt(index, object);
            data_checks = subject_state.data.step(subject, self.risks.verdict(index, subject), &is_in_doubt, clock);
        }
        scope.add(subject_state.due(clock).cloned());
        let is_for_data_alone = *subject.kind() == *kinds::NAMESPACE && !subject_state.data.is_empty();
        let verdict =
            verdict.revise(index, cache, subject, &mut scope, &|object| subject_state.has_finding_about(object));
        let verdict = verdict.or_else(|| is_for_data_alone.then(SubjectVerdict::default));
        match presence(index, subject) {
            Some(Presence::LabelOnly(_)) => {
                let mut findings = verdict.iter().flat_map(|verdict| &verdict.findings);
                let has_problem =
                    findings.any(|finding| finding.finding_type().is_problem()) || subject_state.has_problem();
                match self.budget.admit(index, ReportRequest { subject, has_problem, has_report: is_known }) {
                    Admission::Admitted => {}
                    Admission::Replaces(other) => {
                        let mut state = self.take_state(&other);
                        self.move_report(index, &other, &mut state, None, round);
                    }
                    Admission::Waitlisted => return,
                }
            }
            None if !is_known && !is_for_data_alone => return self.budget.release(subject),
            None | Some(Presence::Real) => self.budget.release(subject),
        }
        let requests = subject_state.step(index, subject, verdict, scope, clock);
        round.checks.extend(requests.checks.into_iter().chain(data_checks));
        state.wake_at = requests.wake_at;
        if *subject != ObjectId::cluster_report() {
            self.publish(index, subject, &mut state, clock, round);
        }
        if !state.subject_state.is_empty() {
            self.timers.extend(state.wake_at.map(|at| (at, subject.clone())));
            self.states.insert(subject.clone(), state);
        }
    }

    fn take_state(&mut self, subject: &Subject) -> Box<ReportState> {
        let state = self.states.remove(subject).unwrap_or_default();
        if let Some(at) = state.wake_at {
            self.timers.remove(&(at, subject.clone()));
        }
        state
    }

    /// Gives a subject's report another key, or with `None` has it deleted.
    fn move_report(
        &mut self,
        index: &mut Index,
        subject: &Subject,
        state: &mut ReportState,
        key: Option<ReportKey>,
        round: &mut Round,
    ) {
        if let Some(old) = std::mem::replace(&mut state.key, key.clone()) {
            self.keys.remove(&old);
            round.changed.push(old);
        }
        index.set_reported(subject, key.is_some());
        self.keys.extend(key.map(|key| (key, subject.clone())));
        state.pacing = Pacing::default();
    }

    fn publish(
        &mut self,
        index: &mut Index,
        subject: &Subject,
        state: &mut ReportState,
        clock: &Clock,
        round: &mut Round,
    ) {
        let settled = state.settled();
        let is_taken = |key: &ReportKey| self.keys.get(key).is_some_and(|holder| holder != subject);
        state.destination =
            settled.as_ref().map(|settled| placement::destination(index, subject, settled)).unwrap_or_default();
        let key = settled
            .is_some()
            .then(|| self.namer.place(index, subject, &state.destination, state.key.as_ref(), is_taken));
        if key != state.key {
            self.move_report(index, subject, state, key.clone(), round);
        }
        let Some((key, settled)) = key.zip(settled) else { return };
        state.labels = propagated(index, subject, &key, &state.destination, &state.labels);
        let report = state.render(index, subject, &key, &settled, clock);
        match state.pacing.offer(Report::Subject(Box::new(report.clone())), &index.settings, clock) {
            pacing::WriteDecision::Write => {
                state.share = Share::of(&report);
                round.changed.push(key);
            }
            pacing::WriteDecision::WaitUntil(at) => state.wake_at = state.wake_at.into_iter().chain([at]).min(),
            pacing::WriteDecision::Nothing => {}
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
        let report = state.render(index, subject, key, &state.settled()?, clock);
        // Counts that were waiting their turn go along.
        state.share = Share::of(&report);
        let report = Report::Subject(Box::new(report));
        state.pacing.written(report.clone(), &index.settings);
        Some(report)
    }

    pub fn keys(&self) -> impl Iterator<Item = &ReportKey> {
        self.keys.keys()
    }

    pub fn metrics(&self) -> Vec<ReportMetrics> {
        self.states.iter().filter_map(|(subject, state)| state.metrics(subject)).collect()
    }
}
