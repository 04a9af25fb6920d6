//! Builds an OwnershipReport from what has settled.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use kube::core::ObjectMeta;

use super::{
    ReportKey,
    conditions::{self, CLEAN, Transitions, status_of},
    convert, data, placement,
};
use crate::{
    api::{self, ClusterOwnershipReport, OwnershipReport, OwnershipReportSpec, OwnershipReportStatus, Summary},
    index::Index,
    model::{ClusterKind, FindingTypes, Name, Settings, Subject, kinds},
    verdict::{Published, Settled},
};

const SUBJECT_KIND_LABEL: &str = "kube-ownership.dev/subject-kind";
const CLEAN_LABEL: &str = "kube-ownership.dev/clean";
const NO_BACKUP_LABEL: &str = "velero.io/exclude-from-backup";

/// No type has more findings listed.
pub const MAX_PROBLEMS: usize = 100;
const MAX_OTHERS: usize = 25;
/// 256 KiB, less room for the rest of the report.
const MAX_BYTES: usize = 240 * 1024;

/// Either kind of report.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Report {
    Subject(Box<OwnershipReport>),
    Cluster(Box<ClusterOwnershipReport>),
}

impl Report {
    pub fn metadata(&self) -> &ObjectMeta {
        match self {
            Self::Subject(report) => &report.metadata,
            Self::Cluster(report) => &report.metadata,
        }
    }

    pub fn metadata_mut(&mut self) -> &mut ObjectMeta {
        match self {
            Self::Subject(report) => &mut report.metadata,
            Self::Cluster(report) => &mut report.metadata,
        }
    }

    pub fn key(&self) -> ReportKey {
        ReportKey::of(self.metadata())
    }

    pub fn conditions(&self) -> &[k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition] {
        match self {
            Self::Subject(report) => report.status.as_ref().map_or(&[], |status| &status.conditions),
            Self::Cluster(report) => report.status.as_ref().map_or(&[], |status| &status.conditions),
        }
    }
}

/// Labels that others put on a report are left alone.
pub fn is_our_label(settings: &Settings, key: &str) -> bool {
    [SUBJECT_KIND_LABEL, CLEAN_LABEL, NO_BACKUP_LABEL].contains(&key) || settings.propagates(key)
}

pub type Labels = Vec<(Name, Name)>;

/// The labels that `propagateLabels` names. `kept` are those that the report has, which outlive its manager.
pub fn propagated(index: &Index, subject: &Subject, key: &ReportKey, destination: &Name, kept: &Labels) -> Labels {
    if index.settings.propagate_labels.is_empty() {
        return Labels::new();
    }
    let subject_namespace = placement::subject_namespace(subject);
    let mut names = if key.namespace == *destination {
        vec![destination, &subject_namespace]
    } else {
        vec![&subject_namespace, destination]
    };
    // A namespace that only gathers reports says least about whose they are.
    names.push(&key.namespace);
    let namespaces = names
        .into_iter()
        .filter(|name| !name.is_empty())
        .map(|name| ClusterKind::local(&kinds::NAMESPACE).id("", name));
    let own = index.interests.stored(subject.kind()).is_none().then(|| subject.clone());
    let carriers: Vec<_> = own.into_iter().chain(namespaces).collect();
    let labels = index.settings.propagate_labels.iter().filter_map(|label| {
        let kept = kept.iter().find(|(known, _)| **known == *label.0).map(|(_, value)| value);
        let value =
            carriers.iter().find_map(|id| index.facts(id).map_or(kept, |facts| facts.stamps.label(&label.0)))?;
        Some(((*label.0).into(), value.clone()))
    });
    labels.collect()
}

pub fn metadata(key: &ReportKey, subject_kind: &str, clean: Option<&str>, propagated: &Labels) -> ObjectMeta {
    let clean = clean.unwrap_or_default().to_lowercase();
    let own = [(SUBJECT_KIND_LABEL, subject_kind), (CLEAN_LABEL, &clean), (NO_BACKUP_LABEL, "true")];
    let labels = propagated.iter().map(|(key, value)| (&**key, &**value)).chain(own);
    let labels: BTreeMap<_, _> = labels.map(|(key, value)| (key.into(), value.into())).collect();
    let namespace = (!key.namespace.is_empty()).then(|| key.namespace.to_string());
    ObjectMeta { name: Some(key.name.to_string()), namespace, labels: Some(labels), ..ObjectMeta::default() }
}

/// What a report is made with, besides its verdict.
pub struct ReportRenderer<'a> {
    pub settings: &'a Settings,
    pub now: Timestamp,
    /// Whether it must fit into etcd.
    pub capped: bool,
}

impl ReportRenderer<'_> {
    pub fn report(
        &self,
        subject: &Subject,
        key: &ReportKey,
        settled: &Settled,
        labels: &Labels,
        transitions: &mut Transitions,
    ) -> OwnershipReport {
        let headline = &settled.headline;
        let summary = convert::summary(settled);
        let (findings, omitted_findings) = self.findings(&settled.findings, &summary);
        let mut states = conditions::of_subject(settled, self.settings.unmanaged);
        states.extend(data::conditions(settled));
        let status = OwnershipReportStatus {
            membership: headline.membership.map(|membership| <&str>::from(membership).into()),
            membership_reason: headline.reason.map(|reason| reason.as_str().into()),
            malformed_at: headline.malformed_at.as_ref().map(Name::to_string),
            gap_reason: headline.gap.map(|gap| <&str>::from(gap).into()),
            doubt_reason: headline.doubt.as_ref().map(Name::to_string),
            destination: headline.destination.as_ref().map(convert::destination),
            last_known: headline.last_known.as_deref().map(convert::last_known),
            project: headline.project.as_ref().map(Name::to_string),
            summary,
            findings,
            omitted_findings,
            data: settled.data.entries.iter().map(data::stored).collect(),
            conditions: transitions.stamp(states, self.now),
        };
        OwnershipReport {
            metadata: metadata(key, subject.kind().name(), status_of(&status.conditions, CLEAN), labels),
            spec: OwnershipReportSpec { subject: convert::reference(subject) },
            status: Some(status),
        }
    }

    /// The findings to list, and how many of those in `summary` that leaves out.
    pub fn findings(&self, all: &[Published], summary: &Summary) -> (Vec<api::Finding>, u32) {
        let mut room = MAX_BYTES;
        let mut fits = |finding: &api::Finding| {
            let size = serde_json::to_vec(finding).map_or(usize::MAX, |json| json.len() + 1);
            room.checked_sub(size).map(|left| room = left).is_some()
        };
        let by_type = all.chunk_by(|a, b| a.finding.finding_type() == b.finding.finding_type());
        let first = by_type.flat_map(|findings| {
            let most = if findings[0].finding.finding_type().is_problem() { MAX_PROBLEMS } else { MAX_OTHERS };
            findings.iter().take(if self.capped { most } else { usize::MAX })
        });
        let listed: Vec<_> = first.map(convert::finding).filter(|finding| !self.capped || fits(finding)).collect();
        let total = FindingTypes::ALL.iter().fold(0, |total: u32, kind| total.saturating_add(summary.count(kind)));
        let omitted = total.saturating_sub(listed.len() as u32);
        (listed, omitted)
    }
}
