//! Builds the ClusterOwnershipReport from the other reports' totals and the gaps.

use std::collections::BTreeMap;

use super::{
    ReportKey,
    conditions::{CLEAN, COMPLETE, ConditionState, Transitions, status_of},
    convert,
    render::{ReportRenderer, metadata},
};
use crate::{
    api::{
        ClusterOwnershipReport, ClusterOwnershipReportSpec, ClusterOwnershipReportStatus, GroupKind, OwnershipReport,
        Summary,
    },
    index::{GapRecord, Index},
    model::{FindingType, FindingTypes, ListFault, Membership, Name, Subject, text::printable},
    verdict::{Settled, messages},
};

const MAX_KINDS: usize = 200;

/// What one report adds to the cluster report.
#[derive(Clone, Default, PartialEq)]
pub struct Share {
    pub summary: Summary,
    pub membership: Option<Membership>,
    /// The reason for which it isn't clean, and that for which it isn't complete.
    problem: Option<Name>,
    incomplete: Option<Name>,
    is_settling: bool,
}

impl Share {
    pub fn of(report: &OwnershipReport) -> Self {
        let Some(status) = &report.status else { return Self::default() };
        let failing = |kind| {
            status.conditions.iter().find(|c| c.type_ == kind && c.status == "False").map(|c| (*c.reason).into())
        };
        let incomplete = failing(COMPLETE);
        Self {
            summary: status.summary,
            membership: status.membership.as_ref().and_then(|membership| membership.parse().ok()),
            problem: failing(CLEAN),
            is_settling: incomplete.is_none() && status_of(&status.conditions, CLEAN) == Some("Unknown"),
            // An excluded kind is the user's choice, and affects no condition of the cluster's.
            incomplete: incomplete.filter(|reason: &Name| **reason != *<&str>::from(ListFault::StorageExcluded)),
        }
    }
}

/// Everything that the cluster report is made of.
pub struct Overview<'a> {
    /// Findings about cluster-scoped objects.
    pub own: &'a Settled,
    pub shares: Vec<(&'a Subject, &'a Share)>,
    pub gaps: &'a [GapRecord],
    pub has_unsettled_gaps: bool,
    pub omitted_reports: u32,
}

impl ReportRenderer<'_> {
    pub fn cluster_report(
        &self,
        index: &Index,
        overview: Overview,
        transitions: &mut Transitions,
    ) -> ClusterOwnershipReport {
        let own = convert::summary(overview.own);
        let (findings, omitted_findings) = self.findings(&overview.own.findings, &own);
        let mut summary = own;
        let mut managers = BTreeMap::new();
        for (_, share) in &overview.shares {
            summary.add(&share.summary);
            if let Some(membership) = share.membership {
                *managers.entry(<&str>::from(membership).to_owned()).or_default() += 1;
            }
        }
        let most = if self.capped { MAX_KINDS } else { usize::MAX };
        let status = ClusterOwnershipReportStatus {
            summary,
            managers,
            omitted_reports: overview.omitted_reports,
            gaps: overview.gaps.iter().take(most).map(convert::gap).collect(),
            omitted_gaps: overview.gaps.len().saturating_sub(most) as u32,
            excluded_kinds: index
                .excluded_kinds()
                .take(most)
                .map(|k| GroupKind { group: k.group().into(), kind: k.name().into() })
                .collect(),
            findings,
            omitted_findings,
            conditions: transitions.stamp(conditions(overview), self.now),
        };
        let metadata = metadata(&ReportKey::cluster(), "Cluster", status_of(&status.conditions, CLEAN), &Vec::new());
        ClusterOwnershipReport { metadata, spec: ClusterOwnershipReportSpec {}, status: Some(status) }
    }
}

fn conditions(
    Overview { own, mut shares, gaps, has_unsettled_gaps, omitted_reports }: Overview,
) -> Vec<(&'static str, ConditionState)> {
    let is_settling = own.settling != FindingTypes::NONE || shares.iter().any(|(_, share)| share.is_settling);
    shares.retain(|(_, share)| share.problem.is_some() || share.incomplete.is_some());
    shares.sort_by_key(|&(subject, _)| subject);
    let of_others = |reason: fn(&Share) -> &Option<Name>| {
        let mut failing =
            shares.iter().filter_map(|(subject, share)| Some((subject, reason(share).as_ref()?))).peekable();
        let reason = failing.peek()?.1.to_string();
        Some(ConditionState::new(Some(false), reason, messages::name_some(failing.map(|(subject, _)| subject))))
    };
    let of_own = |wanted: fn(FindingType) -> bool| {
        ConditionState::because(
            Some(false),
            own.findings.iter().map(|p| &p.finding).filter(|f| wanted(f.finding_type())),
        )
    };
    let of_gaps = gaps.first().map(|first| {
        let kinds = gaps.iter().map(|gap| printable(&convert::gap(gap).kind).into_owned());
        ConditionState::new(
            Some(false),
            <&str>::from(first.reason),
            format!("Not read: {}", messages::name_some(kinds)),
        )
    });
    let over_budget =
        ConditionState::new(Some(false), "TooManyReports", "Some managers that exist only in labels have no report.");
    let complete = of_gaps
        .or_else(|| of_own(|kind| kind == FindingType::Undetermined))
        .or_else(|| of_others(|share| &share.incomplete))
        .or((omitted_reports > 0).then_some(over_budget))
        .unwrap_or_else(
            || if has_unsettled_gaps { ConditionState::settling() } else { ConditionState::none_found(true) },
        );
    let problems = of_own(FindingType::is_problem).or_else(|| of_others(|share| &share.problem));
    let clean = ConditionState::clean(problems, &complete, is_settling);
    vec![("Ready", ConditionState::new(Some(true), "FirstLookDone", "")), (COMPLETE, complete), (CLEAN, clean)]
}
