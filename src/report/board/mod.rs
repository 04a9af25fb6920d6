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
use self::{cluster::ClusterSheet, pacing::Pacing};
use super::{
    Placer, Report, Slot,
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
    verdict::{Check, Clock, Headline, Ledger, Presence, Settled, Track, presence},
};

#[derive(Default)]
struct Sheet {
    track: Track,
    wake_at: Option<Duration>,
    /// Where it was last placed, and what outlives a verdict.
    slot: Option<Slot>,
    labels: Labels,
    transitions: Transitions,
    pacing: Pacing,
    share: Share,
}

pub struct Board {
    placer: Placer,
    sheets: HashMap<Subject, Box<Sheet>>,
    slots: HashMap<Slot, Subject>,
    budget: Budget,
    cluster: ClusterSheet,
    timers: BTreeSet<(Duration, Subject)>,
    due: HashSet<Subject>,
    is_new: bool,
}

/// What one round of the board asks for.
#[derive(Default)]
pub struct Round {
    /// The reports to write or delete.
    pub changed: Vec<Slot>,
    pub checks: Vec<Check>,
}

/// One report's state, for metrics.
pub struct Standing<'a> {
    pub subject: &'a Subject,
    pub headline: Headline,
    pub labels: &'a Labels,
    pub conditions: Vec<(&'static str, &'static str)>,
    pub findings: Vec<(Reason, u32)>,
}

impl Board {
    pub fn new(placer: Placer) -> Self {
        let (sheets, slots, timers, due) = Default::default();
        Self {
            placer,
            sheets,
            slots,
            budget: Budget::default(),
            cluster: ClusterSheet::default(),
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
        if is_cluster != (report.slot() == Slot::cluster()) || self.sheets.contains_key(&subject) {
            return;
        }
        let labels = report.metadata().labels.iter().flatten().filter(|(key, _)| index.settings.propagates(key));
        let sheet = Sheet {
            track: Track::adopt(settled),
            slot: Some(report.slot()),
            labels: labels.map(|(key, value)| ((**key).into(), (**value).into())).collect(),
            transitions: Transitions::adopt(report.conditions()),
            pacing: Pacing::adopt(report, &index.settings, clock),
            share: if let Report::Subject(stored) = report { Share::of(stored) } else { Share::default() },
            wake_at: None,
        };
        index.set_anchor(&subject, true);
        self.slots.insert(report.slot(), subject.clone());
        self.sheets.insert(subject, Box::new(sheet));
    }

    /// Takes the reports' anchors out of the index, when leadership ends.
    pub fn abandon(&self, index: &mut Index) {
        self.sheets.keys().for_each(|subject| index.set_anchor(subject, false));
    }

    pub fn checked(&mut self, check: &Check, confirmed: bool, clock: &Clock) {
        if let Some(sheet) = self.sheets.get_mut(&check.subject) {
            sheet.track.checked(check, confirmed, clock);
            self.due.insert(check.subject.clone());
        }
    }

    /// When the next round is due even if nothing changes.
    pub fn wake_at(&self) -> Option<Duration> {
        self.timers.first().map(|(at, _)| *at).into_iter().chain(self.cluster.wake_at()).min()
    }

    pub fn advance(&mut self, index: &mut Index, ledger: &mut Ledger, clock: &Clock) -> Round {
        let dirty = ledger.refresh(index);
        let mut due = std::mem::take(&mut self.due);
        due.extend(dirty.subjects);
        let everything = dirty.everything | std::mem::take(&mut self.is_new);
        if everything {
            due.extend(
                index.subjects().into_iter().chain(self.sheets.keys().cloned()).chain(self.budget.waiting().cloned()),
            );
        } else if !dirty.namespaces.is_empty() {
            due.extend(
                self.sheets.keys().filter(|subject| dirty.namespaces.contains(&placement::home(subject))).cloned(),
            );
        }
        due.extend(self.timers.iter().take_while(|(at, _)| *at <= clock.steady).map(|(_, subject)| subject.clone()));

        let mut round = Round::default();
        let mut due: Vec<_> = due.into_iter().collect();
        let mut touched = everything;
        while !due.is_empty() {
            // Incumbents go first, so that they are in the budget before newcomers ask.
            due.sort_by_cached_key(|subject| (!self.sheets.contains_key(subject), subject.clone()));
            due.iter().for_each(|subject| self.revise(index, ledger, subject, clock, &mut round));
            (touched, due) = (true, self.budget.take_hopefuls());
        }
        self.revise_cluster(index, touched, clock, &mut round);
        round
    }

    fn revise(&mut self, index: &mut Index, ledger: &Ledger, subject: &Subject, clock: &Clock, round: &mut Round) {
        let is_known = self.sheets.contains_key(subject);
        match presence(index, subject) {
            Some(Presence::Alleged(_)) if !self.budget.admit(index, subject, is_known) => return,
            Some(Presence::Alleged(_)) => {}
            None if !is_known => return self.budget.release(subject),
            None | Some(Presence::Real) => self.budget.release(subject),
        }
        let mut sheet = self.sheets.remove(subject).unwrap_or_default();
        if let Some(at) = sheet.wake_at {
            self.timers.remove(&(at, subject.clone()));
        }
        let tracked = sheet.track.objects();
        let verdict = ledger.verdict(index, subject, &|object| tracked.contains(object));
        let requests = sheet.track.step(index, subject, verdict, clock);
        round.checks.extend(requests.checks);
        sheet.wake_at = requests.wake_at;
        if *subject != ObjectId::cluster_report() {
            self.publish(index, subject, &mut sheet, clock, round);
        }
        if !sheet.track.is_empty() {
            self.timers.extend(sheet.wake_at.map(|at| (at, subject.clone())));
            self.sheets.insert(subject.clone(), sheet);
        }
    }

    fn publish(&mut self, index: &mut Index, subject: &Subject, sheet: &mut Sheet, clock: &Clock, round: &mut Round) {
        let settled = sheet.track.settled();
        let slot = settled.as_ref().map(|_| self.placer.place(index, subject, sheet.slot.as_ref()));
        // Only a name chosen to collide can be another subject's slot already.
        let slot = slot.filter(|slot| self.slots.get(slot).is_none_or(|holder| holder == subject));
        if slot != sheet.slot {
            if let Some(old) = std::mem::replace(&mut sheet.slot, slot.clone()) {
                self.slots.remove(&old);
                round.changed.push(old);
            }
            self.slots.extend(slot.clone().map(|slot| (slot, subject.clone())));
            index.set_anchor(subject, slot.is_some());
            sheet.pacing = Pacing::default();
        }
        let Some((slot, settled)) = slot.zip(settled) else { return };
        sheet.labels = propagated(index, subject, &sheet.labels);
        let report = sheet.render(index, subject, &slot, &settled, clock);
        match sheet.pacing.offer(Report::Subject(Box::new(report.clone())), &index.settings, clock) {
            pacing::Decision::Write => {
                sheet.share = Share::of(&report);
                round.changed.push(slot);
            }
            pacing::Decision::WaitUntil(at) => sheet.wake_at = sheet.wake_at.into_iter().chain([at]).min(),
            pacing::Decision::Nothing => {}
        }
    }

    /// What a slot should hold; `None` if nothing.
    pub fn digest(&self, slot: &Slot) -> Option<Digest> {
        self.sheets.get(self.slots.get(slot)?)?.pacing.digest()
    }

    /// The report to write into a slot now.
    pub fn render(&mut self, index: &Index, slot: &Slot, clock: &Clock) -> Option<Report> {
        let subject = self.slots.get(slot)?;
        if *slot == Slot::cluster() {
            return self.cluster.report();
        }
        let sheet = self.sheets.get_mut(subject)?;
        let report = sheet.render(index, subject, slot, &sheet.track.settled()?, clock);
        // Counts that were waiting their turn go along.
        sheet.share = Share::of(&report);
        let report = Report::Subject(Box::new(report));
        sheet.pacing.written(report.clone(), &index.settings);
        Some(report)
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.slots.keys()
    }

    pub fn standings(&self) -> impl Iterator<Item = Standing<'_>> {
        self.sheets.iter().filter(|(_, sheet)| sheet.slot.is_some()).filter_map(|(subject, sheet)| {
            let Settled { headline, counts, findings, .. } = sheet.track.settled()?;
            let mut by_reason = std::collections::BTreeMap::<_, u32>::new();
            for of_type in findings.chunk_by(|a, b| a.finding.finding_type() == b.finding.finding_type()) {
                of_type.iter().for_each(|published| *by_reason.entry(published.finding.reason).or_default() += 1);
                // Findings that are counted but not kept follow the last one that is, and nearly always share its reason.
                let last: &Finding = &of_type[of_type.len() - 1].finding;
                *by_reason.entry(last.reason).or_default() += counts.more[last.finding_type() as usize];
            }
            let conditions = sheet.transitions.statuses().collect();
            Some(Standing {
                subject,
                headline,
                labels: &sheet.labels,
                conditions,
                findings: by_reason.into_iter().collect(),
            })
        })
    }
}

impl Sheet {
    fn render(
        &mut self,
        index: &Index,
        subject: &Subject,
        slot: &Slot,
        settled: &Settled,
        clock: &Clock,
    ) -> OwnershipReport {
        let rendering = Rendering { settings: &index.settings, now: clock.wall, capped: true };
        rendering.report(subject, slot, settled, &self.labels, &mut self.transitions)
    }
}
