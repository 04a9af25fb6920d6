//! The leader: it adopts the stored reports, then turns the index's changes into writes and confirming reads.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use tokio::time::Instant;

use super::{
    confirm::{ConfirmEvent, Confirmer},
    grace::GracePeriod,
    metrics::{Instruments, LeaderSnapshot},
    options::{Options, Placement},
    stored::{ReportEvent, ReportWatchers},
    writer::{Writer, WriterEvent},
};
use crate::{
    index::Index,
    model::{ClusterKind, Gap, Name, kinds},
    report::{DesiredReports, ReportNamer},
    source::{Connections, Follower, WatchEvent, live::LiveReader},
    verdict::{Clock, FindingCache},
};

/// How long to wait for the stored reports, or after an outage for the watches, before judging without them.
const MAX_WAIT: Duration = Duration::from_secs(30);

/// Whether a leader is judging.
#[derive(Clone, Copy)]
enum Phase {
    /// It reads the stored reports, so that their findings keep their `since`.
    Adopting {
        until: Instant,
    },
    Judging,
    /// Our own API server is away. The clock stands still, or every gap would have settled by its return, and every
    /// report would be written twice to say nothing new.
    Outage {
        since: Instant,
    },
    /// The server is back, and the watches are catching up. The clock still stands.
    Recovering {
        since: Instant,
        until: Instant,
    },
}

/// What happens to a leader, besides changes to the index.
pub enum LeaderEvent {
    Reports(ReportEvent),
    Confirm(ConfirmEvent),
    Write(WriterEvent),
}

/// What only a leader has.
pub struct Leader {
    phase: Phase,
    grace: GracePeriod,
    desired: DesiredReports,
    watchers: ReportWatchers,
    writer: Writer,
    confirmer: Confirmer,
    instruments: Instruments,
    /// Where the steady clock counts from. It moves forward by the length of each outage.
    epoch: Instant,
    settle: Duration,
    /// Whether an answer has come that no round has acted on.
    has_answers: bool,
}

impl Leader {
    pub fn begin(
        connections: &Connections,
        index: &Index,
        follower: &Follower,
        options: &Options,
        own_namespace: &Name,
        instruments: &Instruments,
    ) -> Self {
        let gather_in = options.report_namespace.as_deref().map(Into::into);
        let reader = LiveReader::new(connections.clone(), index.settings.clone(), options.read_rate);
        Self {
            phase: Phase::Adopting { until: Instant::now() + MAX_WAIT },
            grace: GracePeriod::new(follower.interruptions()),
            desired: DesiredReports::new(ReportNamer {
                own_namespace: own_namespace.clone(),
                gather_in,
                prefers_destination: options.report_placement == Placement::Destination,
            }),
            watchers: ReportWatchers::start(connections.local()),
            writer: Writer::new(connections.local(), own_namespace, options.write_rate, instruments.clone()),
            confirmer: Confirmer::new(reader, instruments.clone()),
            instruments: instruments.clone(),
            epoch: Instant::now(),
            settle: options.settle,
            has_answers: false,
        }
    }

    pub fn end(&self, index: &mut Index) {
        self.desired.abandon(index);
    }

    fn clock(&self) -> Clock {
        let now = match self.phase {
            Phase::Adopting { .. } => self.epoch,
            Phase::Outage { since } | Phase::Recovering { since, .. } => since,
            Phase::Judging => Instant::now(),
        };
        let wall = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        Clock { steady: now - self.epoch, wall, settle: self.settle }
    }

    pub async fn next(&mut self) -> LeaderEvent {
        let may_write = matches!(self.phase, Phase::Judging) && self.watchers.are_installed();
        tokio::select! {
            event = self.watchers.next() => LeaderEvent::Reports(event),
            event = self.confirmer.next() => LeaderEvent::Confirm(event),
            event = self.writer.next(may_write) => LeaderEvent::Write(event),
        }
    }

    pub fn handle(&mut self, event: LeaderEvent, index: &mut Index, follower: &mut Follower) {
        let clock = self.clock();
        match event {
            LeaderEvent::Reports(event) => {
                match &event.event {
                    WatchEvent::Listed(reports) if matches!(self.phase, Phase::Adopting { .. }) => {
                        for report in reports.iter() {
                            self.desired.adopt(index, report, &clock);
                        }
                    }
                    WatchEvent::Interrupted(_, Some(_)) => self.instruments.count_error("report_watch"),
                    _ => {}
                }
                self.writer.observe(event, &self.desired, &index.settings);
            }
            LeaderEvent::Confirm(event) => {
                for (check, answer) in self.confirmer.handle(event, index, follower) {
                    self.desired.checked(&check, &answer, &clock);
                    self.has_answers = true;
                }
            }
            LeaderEvent::Write(event) => self.writer.handle(event, &mut self.desired, index, &clock),
        }
    }

    /// Judges what has changed, if it may. Returns when to step again even if nothing happens.
    pub fn step(
        &mut self,
        index: &mut Index,
        cache: &mut FindingCache,
        follower: &Follower,
        must_yield: &dyn Fn() -> bool,
    ) -> Option<Instant> {
        let resumes = self.next_phase(index, follower);
        if resumes {
            // An outage uses up a grace period, and a server that has just started is the likeliest to break a watch.
            self.grace = GracePeriod::new(follower.interruptions());
        }
        let grace = self.grace.until(follower.interruptions());
        if !matches!(self.phase, Phase::Judging) {
            // Another cluster may go on changing.
            cache.forget_if_piled_up(index);
            return match self.phase {
                Phase::Adopting { until } | Phase::Recovering { until, .. } => Some(until),
                Phase::Judging | Phase::Outage { .. } => None,
            };
        }
        if grace.is_some() && index.is_catching_up() {
            return grace;
        }
        let clock = self.clock();
        let is_due = self.desired.wake_at().is_some_and(|at| at <= clock.steady);
        if std::mem::take(&mut self.has_answers) || resumes || is_due || index.has_changes() {
            let started = Instant::now();
            let round = self.desired.advance(index, cache, &clock, must_yield);
            self.instruments.round_seconds.observe(started.elapsed().as_secs_f64());
            for key in round.changed {
                self.writer.enqueue(key, &self.desired);
            }
            self.confirmer.ask(round.checks, index, follower);
        }
        if resumes {
            self.writer.enqueue_all(&self.desired);
        }
        // A round can itself change the index, by giving a subject its first report.
        if index.has_changes() { Some(Instant::now()) } else { self.desired.wake_at().map(|at| self.epoch + at) }
    }

    /// Returns whether judging starts or resumes.
    fn next_phase(&mut self, index: &Index, follower: &Follower) -> bool {
        // The reports alone prove no outage: their CRDs may be gone, or the right to watch them.
        let namespaces = || index.evidence_status(&ClusterKind::local(&kinds::NAMESPACE), "").gap();
        let is_away = !self.watchers.are_current() && namespaces().is_some_and(Gap::is_passing);
        let is_catching_up = || !self.watchers.are_current() || index.is_catching_up();
        // An outage that outlasts the Lease is followed by a new term, which begins before the watches are back.
        let is_recovering = || follower.last_outage().is_some_and(|at| at.elapsed() < MAX_WAIT) && is_catching_up();
        let now = Instant::now();
        let before = self.phase;
        self.phase = match before {
            Phase::Adopting { .. } if self.watchers.have_listed() && !is_recovering() => Phase::Judging,
            Phase::Adopting { .. } if is_away => Phase::Adopting { until: now + MAX_WAIT },
            Phase::Adopting { until } if until <= now => Phase::Judging,
            Phase::Judging if is_away => Phase::Outage { since: now },
            Phase::Outage { since } | Phase::Recovering { since, .. } if is_away => Phase::Outage { since },
            Phase::Outage { since } => Phase::Recovering { since, until: now + MAX_WAIT },
            Phase::Recovering { until, .. } if until <= now || !is_catching_up() => Phase::Judging,
            unchanged => unchanged,
        };
        match (before, self.phase) {
            (Phase::Adopting { .. }, Phase::Judging) => self.epoch = now,
            (Phase::Recovering { since, .. }, Phase::Judging) => self.epoch += now - since,
            _ => return false,
        }
        self.desired.revise_everything();
        true
    }

    pub fn snapshot(&self, index: &Index) -> LeaderSnapshot {
        LeaderSnapshot {
            gaps: self.desired.gaps(index),
            reports: self.desired.metrics(),
            omitted_reports: self.desired.omitted_reports(),
        }
    }
}
