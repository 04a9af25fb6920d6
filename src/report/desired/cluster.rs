//! The desired cluster report: gaps that must settle like findings, and totals that are gathered only now and then.

use std::time::Duration;

use foldhash::HashMap;

use super::{DesiredReports, Round, pacing::Decision};
use crate::{
    api::ClusterOwnershipReport,
    index::{GapRecord, Index},
    model::{ClusterKind, FindingTypes, ObjectId},
    report::{Report, ReportKey, cluster::Overview, convert, render::Rendering},
    verdict::{Clock, Counts, Settled},
};

/// Summing every report is too dear to do on each change, however short the settle period.
const MIN_PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct ClusterReportState {
    report: Option<ClusterOwnershipReport>,
    /// When each open gap has settled, or will have.
    gaps: HashMap<ClusterKind, Duration>,
    /// Whether the report has yet to say anything firm about gaps.
    is_unsure: bool,
    not_before: Duration,
    due: Option<Duration>,
}

impl ClusterReportState {
    pub fn adopt(&mut self, stored: &ClusterOwnershipReport, clock: &Clock) -> Settled {
        let status = stored.status.clone().unwrap_or_default();
        self.gaps = status.gaps.iter().map(|gap| (convert::gap_kind(gap), clock.steady)).collect();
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
        let settled_at = |gap: &GapRecord| self.gaps.get(&gap.at).copied().unwrap_or(clock.steady + clock.settle);
        self.gaps = open.iter().map(|gap| (gap.at.clone(), settled_at(gap))).collect();
        open.retain(|gap| self.gaps[&gap.at] <= clock.steady);
        (open, self.gaps.values().copied().filter(|&at| at > clock.steady).min())
    }
}

impl DesiredReports {
    pub(super) fn revise_cluster(&mut self, index: &Index, touched: bool, clock: &Clock, round: &mut Round) {
        let cluster = &mut self.cluster;
        if touched {
            cluster.due = cluster.due.into_iter().chain([cluster.not_before]).min();
        }
        if cluster.due.is_none_or(|due| clock.steady < due) {
            return;
        }
        let subject = ObjectId::cluster_report();
        let Some(mut state) = self.states.remove(&subject) else { return };
        let (gaps, next_gap) = cluster.settle_gaps(index.gaps(), clock);
        cluster.is_unsure = next_gap.is_some() && (cluster.is_unsure || cluster.report.is_none());
        let reported = self.states.iter().filter(|(_, state)| state.key.is_some());
        let overview = Overview {
            own: &state.track.settled().unwrap_or_default(),
            shares: reported.map(|(subject, state)| (subject, &state.share)).collect(),
            gaps: &gaps,
            has_unsettled_gaps: cluster.is_unsure,
            omitted_reports: self.budget.waiting().len() as u32,
        };
        let mut transitions = state.transitions.clone();
        let rendering = Rendering { settings: &index.settings, now: clock.wall, capped: true };
        let report = rendering.cluster_report(index, overview, &mut transitions);
        (cluster.not_before, cluster.due) = (clock.steady + MIN_PAUSE, next_gap);
        match state.pacing.offer(Report::Cluster(Box::new(report.clone())), &index.settings, clock) {
            Decision::Write => {
                (cluster.report, state.transitions, state.key) =
                    (Some(report), transitions, Some(ReportKey::cluster()));
                self.keys.insert(ReportKey::cluster(), subject.clone());
                round.changed.push(ReportKey::cluster());
            }
            Decision::WaitUntil(at) => cluster.due = cluster.due.into_iter().chain([at]).min(),
            Decision::Nothing => {}
        }
        self.states.insert(subject, state);
    }
}
