//! The desired cluster report: gaps that must settle like findings, and totals that are gathered only now and then.

use std::time::Duration;

use foldhash::HashMap;

use super::{pacing::WriteDecision, state::ReportState};
use crate::{
    api::ClusterOwnershipReport,
    index::{GapRecord, Index},
    model::{ClusterKind, FindingTypes, Name, ObjectId, Subject},
    report::{
        Report, ReportKey,
        cluster::{Overview, Share},
        convert,
        render::ReportRenderer,
    },
    verdict::{Clock, Counts, Settled},
};

/// Summing every report is too dear to do on each change, however short the settle period.
const MIN_PAUSE: Duration = Duration::from_secs(1);

/// What the cluster report has beyond any other report's state.
#[derive(Default)]
pub struct ClusterReportState {
    report: Option<ClusterOwnershipReport>,
    /// When each open gap has settled, or will have.
    gaps: HashMap<(ClusterKind, Option<Name>), Duration>,
    /// Whether some gaps are settling, and the report wasn't free of gaps before them.
    is_unsure: bool,
    not_before: Duration,
    due: Option<Duration>,
}

impl ClusterReportState {
    pub fn adopt(&mut self, stored: &ClusterOwnershipReport, clock: &Clock) -> Settled {
        let status = stored.status.clone().unwrap_or_default();
        self.gaps = status.gaps.iter().map(|gap| (convert::gap_subject(gap), clock.steady)).collect();
        self.report = stored.status.is_some().then(|| stored.clone());
        let findings = convert::published(&ObjectId::cluster_report(), &status.findings);
        // Its summary holds totals, so the omitted findings can only be put down to the commonest type.
        let count = |kind| findings.iter().filter(|published| published.finding.finding_type() == kind).count();
        let mut counts = Counts::default();
        if let Some(commonest) = FindingTypes::ALL.iter().max_by_key(|&kind| count(kind)) {
            counts.more[commonest] = status.omitted_findings;
        }
        Settled { findings, counts, ..Settled::default() }
    }

    pub fn wake_at(&self) -> Option<Duration> {
        self.due
    }

    pub fn report(&self) -> Option<Report> {
        self.report.clone().map(|report| Report::Cluster(Box::new(report)))
    }

    /// The gaps that have settled, and when the next one will have.
    fn settle_gaps(&mut self, mut open: Vec<GapRecord>, clock: &Clock) -> (Vec<GapRecord>, Option<Duration>) {
        let about = |gap: &GapRecord| (gap.at.clone(), gap.name.clone());
        let settled_at = |gap: &GapRecord| self.gaps.get(&about(gap)).copied().unwrap_or(clock.steady + clock.settle);
        self.gaps = open.iter().map(|gap| (about(gap), settled_at(gap))).collect();
        open.retain(|gap| self.gaps[&about(gap)] <= clock.steady);
        (open, self.gaps.values().copied().filter(|&at| at > clock.steady).min())
    }

    /// Whether it should be gathered again now. `touched` says that something that it is made of has just changed.
    pub fn is_due(&mut self, touched: bool, clock: &Clock) -> bool {
        if touched {
            self.due = self.due.into_iter().chain([self.not_before]).min();
        }
        self.due.is_some_and(|due| due <= clock.steady)
    }

    /// Gathers it from its own state and the others' totals. Returns whether it must be written.
    pub fn revise(&mut self, index: &Index, own: &mut ReportState, others: Others, clock: &Clock) -> bool {
        let (gaps, next_gap) = self.settle_gaps(others.gaps, clock);
        // A published gap can give way to others that haven't settled, with no complete view in between.
        let status = self.report.as_ref().and_then(|report| report.status.as_ref());
        let was_without_gaps = status.is_some_and(|status| status.gaps.is_empty());
        self.is_unsure = next_gap.is_some() && (self.is_unsure || !was_without_gaps);
        let overview = Overview {
            own: &own.settled().unwrap_or_default(),
            shares: others.shares,
            gaps: &gaps,
            has_unsettled_gaps: self.is_unsure,
            omitted_reports: others.omitted_reports,
        };
        let mut transitions = own.transitions.clone();
        let rendering = ReportRenderer { settings: &index.settings, now: clock.wall, capped: true };
        let report = rendering.cluster_report(index, overview, &mut transitions);
        self.not_before = clock.steady + MIN_PAUSE;
        self.due = next_gap;
        match own.pacing.offer(Report::Cluster(Box::new(report.clone())), &index.settings, clock) {
            WriteDecision::Write => {
                self.report = Some(report);
                own.transitions = transitions;
                own.key = Some(ReportKey::cluster());
                return true;
            }
            WriteDecision::WaitUntil(at) => self.due = self.due.into_iter().chain([at]).min(),
            WriteDecision::Nothing => {}
        }
        false
    }
}

/// What the cluster report sums up.
pub struct Others<'a> {
    pub shares: Vec<(&'a Subject, &'a Share)>,
    pub gaps: Vec<GapRecord>,
    pub omitted_reports: u32,
}
