//! Every report at once, with no settling and no caps, for the commands that look once.

use std::collections::BTreeSet;

use k8s_openapi::jiff::Timestamp;

use super::{
    ReportNamer,
    cluster::{Overview, Share},
    conditions::Transitions,
    placement,
    render::{ReportRenderer, propagated},
};
use crate::{
    api::{ClusterOwnershipReport, OwnershipReport},
    impact::risks::RiskCache,
    index::Index,
    model::{ObjectId, kinds},
    verdict::{FindingCache, Settled, SettledData, for_one_look},
};

#[derive(Debug, PartialEq)]
pub struct AllReports {
    /// Sorted by namespace and name.
    pub reports: Vec<OwnershipReport>,
    pub cluster: ClusterOwnershipReport,
}

impl AllReports {
    /// The cache must have caught up with the index.
    pub fn take(index: &Index, cache: &FindingCache, namer: &ReportNamer, now: Timestamp) -> Self {
        let rendering = ReportRenderer { settings: &index.settings, now, capped: false };
        let mut own = Settled::default();
        let mut reports = Vec::new();
        let mut taken = BTreeSet::new();
        let risks = RiskCache::of(index);
        // In order, so that of two subjects that want one name the same one always gets it.
        for subject in BTreeSet::from_iter(index.subjects().into_iter().chain(risks.subjects().cloned())) {
            let verdict = cache.verdict(index, &subject, &|_| true);
            let for_data_alone =
                || (*subject.kind() == *kinds::NAMESPACE && risks.has_data(&subject)).then(Default::default);
            let Some(mut verdict) = verdict.or_else(for_data_alone) else { continue };
            verdict.findings = verdict.findings.into_iter().map(|finding| for_one_look(index, finding)).collect();
            let settled = Settled {
                data: SettledData::at_once(risks.verdict(index, &subject)),
                ..Settled::at_once(verdict, now)
            };
            if subject == ObjectId::cluster_report() {
                own = settled;
                continue;
            }
            let destination = placement::destination(index, &subject, &settled);
            let key = namer.place(index, &subject, &destination, None, |key| taken.contains(key));
            taken.insert(key.clone());
            let labels = propagated(index, &subject, &key, &destination, &Vec::new());
            let report = rendering.report(&subject, &key, &settled, &labels, &mut Transitions::default());
            reports.push((key, Share::of(&report), subject, report));
        }
        reports.sort_by(|a, b| a.0.cmp(&b.0));
        let shares = reports.iter().map(|(_, share, subject, _)| (subject, share)).collect();
        let overview =
            Overview { own: &own, shares, gaps: &index.gaps(), has_unsettled_gaps: false, omitted_reports: 0 };
        let cluster = rendering.cluster_report(index, overview, &mut Transitions::default());
        Self { reports: reports.into_iter().map(|(.., report)| report).collect(), cluster }
    }
}
