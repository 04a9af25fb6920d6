//! What `scan` shows, whatever the format.

use k8s_openapi::jiff::Timestamp;
use serde::Serialize;

use super::{baseline::Baseline, filter::Filter};
use crate::{
    api::{Finding, ObjectReference, OwnershipReportStatus},
    index::Index,
    model::ObjectId,
    report::{self, AllReports, object_id},
    verdict::{FindingCache, Graph, Published, headline, ignored_by, messages},
};

/// All that any format shows.
pub struct Shown<'a> {
    pub snapshot: AllReports,
    pub index: &'a Index,
    pub filter: &'a Filter,
    pub baseline: Baseline,
    pub ignored: Vec<Ignored>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ignored {
    pub subject: Option<ObjectReference>,
    #[serde(flatten)]
    pub finding: Finding,
    pub ignored_by: String,
}

pub fn ignored(index: &Index, cache: &FindingCache, filter: &Filter) -> Vec<Ignored> {
    let subjects = std::collections::BTreeSet::from_iter(index.subjects());
    let findings =
        subjects.iter().flat_map(|subject| cache.ignored(index, subject)).filter(|finding| filter.shows(finding));
    let each = findings.map(|finding| Ignored {
        subject: (finding.subject != ObjectId::cluster_report()).then(|| report::reference(&finding.subject)),
        ignored_by: ignored_by(index, &finding),
        finding: Finding { since: None, ..report::finding(&Published { finding, since: Timestamp::UNIX_EPOCH }) },
    });
    each.collect()
}

/// Each report's subject and findings. The cluster report has no subject.
pub fn sections(snapshot: &AllReports) -> impl Iterator<Item = (Option<&ObjectReference>, &[Finding])> {
    let reports = snapshot
        .reports
        .iter()
        .filter_map(|report| Some((Some(&report.spec.subject), &report.status.as_ref()?.findings[..])));
    reports.chain(snapshot.cluster.status.as_ref().map(|status| (None, &status.findings[..])))
}

/// Why a manager's list wasn't checked, if it wasn't.
pub fn why_unchecked(index: &Index, manager: &ObjectId, status: &OwnershipReportStatus) -> Option<String> {
    let meaning = || headline(index, manager).map(|headline| messages::of_headline(&headline)).unwrap_or_default();
    match (&status.membership_reason, &status.doubt_reason, status.membership.as_deref()) {
        (Some(reason), ..) => Some(format!("{reason}: {}", meaning())),
        (_, Some(code), _) => Some(format!(
            "ListInDoubt ({code}): It is in the middle of a change, or failed at one, so its members weren't checked."
        )),
        (.., Some("ClaimsOnly")) => Some(format!("ClaimsOnly: {}", meaning())),
        _ => None,
    }
}

/// A finding's object, with what a careful clean-up needs to know of it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Object<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    /// The plural, for building its URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<&'a str>,
    #[serde(flatten)]
    pub reference: &'a ObjectReference,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub creation_timestamp: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dependents: Option<usize>,
}

pub fn details<'a>(index: &'a Index, finding: &'a Finding) -> Object<'a> {
    let reference = &finding.object;
    let id = object_id(&finding.object);
    // A remote entry is not the local object of the same name.
    let is_here = finding.type_ != "Remote";
    let (info, is_live) = if is_here {
        (index.catalog(id.cluster()).kinds.get(id.kind()), index.facts(&id).is_some())
    } else {
        (None, false)
    };
    let version = info.and_then(|info| info.versions.first());
    let created = Some(index.created(&id))
        .filter(|&time| is_live && time > 0)
        .and_then(|time| Timestamp::from_second(time.into()).ok());
    Object {
        api_version: version.map(|version| format!("{}/{version}", reference.group).trim_start_matches('/').into()),
        resource: info.map(|info| &*info.plural),
        reference,
        creation_timestamp: created.map(|time| time.to_string()),
        dependents: is_live.then(|| Graph(index).count_dependents(&id)),
    }
}
