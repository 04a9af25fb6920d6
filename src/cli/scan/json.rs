//! `scan` for programs.

use std::io::Write;

use serde::Serialize;

use super::shown::{Object, Shown, details, sections};
use crate::{
    api::{ClusterOwnershipReport, Finding, ObjectReference, OwnershipReport},
    cli::terminal,
    model::text::counted,
    report::AllReports,
};

pub fn list(AllReports { reports, cluster }: &AllReports) -> impl Serialize {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum AnyReport<'a> {
        Subject(&'a OwnershipReport),
        Cluster(&'a ClusterOwnershipReport),
    }
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct ReportList<'a> {
        api_version: &'static str,
        kind: &'static str,
        items: Vec<AnyReport<'a>>,
    }
    ReportList {
        api_version: "v1",
        kind: "List",
        items: reports.iter().map(AnyReport::Subject).chain([AnyReport::Cluster(cluster)]).collect(),
    }
}

/// With what no stored report has: `known` on each finding, and the ignored ones beside the items.
pub fn extended_list(shown: &Shown) -> serde_json::Result<serde_json::Value> {
    let mut list = serde_json::to_value(list(&shown.snapshot))?;
    for (item, (subject, findings)) in sections(&shown.snapshot).enumerate() {
        for (position, finding) in findings.iter().enumerate() {
            list["items"][item]["status"]["findings"][position]["known"] =
                shown.baseline.knows(subject, finding).into();
        }
    }
    list["ignored"] = serde_json::to_value(&shown.ignored)?;
    Ok(list)
}

/// One line of `-o jsonl`.
#[derive(Serialize)]
struct Line<'a> {
    #[serde(rename = "type")]
    type_: &'a str,
    reason: &'a str,
    subject: Option<&'a ObjectReference>,
    object: Object<'a>,
    related: &'a [ObjectReference],
    #[serde(rename = "heldBy", skip_serializing_if = "Option::is_none")]
    held_by: Option<&'a ObjectReference>,
    message: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    known: bool,
    #[serde(rename = "ignoredBy", skip_serializing_if = "Option::is_none")]
    ignored_by: Option<&'a str>,
}

pub fn lines(out: &mut dyn Write, Shown { snapshot, index, baseline, ignored, .. }: &Shown) -> anyhow::Result<()> {
    let reported =
        sections(snapshot).flat_map(|(subject, all)| all.iter().map(move |finding| (subject, finding, None)));
    let ignored = ignored.iter().map(|each| (each.subject.as_ref(), &each.finding, Some(&*each.ignored_by)));
    for (subject, finding @ Finding { type_, reason, related, held_by, message, .. }, ignored_by) in
        reported.chain(ignored)
    {
        let object = details(index, finding);
        let held_by = held_by.as_ref();
        let known = baseline.knows(subject, finding);
        terminal::json(
            out,
            &Line { type_, reason, subject, object, related, held_by, message, known, ignored_by },
            false,
        )?;
    }
    let gaps = snapshot.cluster.status.as_ref().map_or(0, |status| status.gaps.len());
    if gaps > 0 {
        tracing::warn!(
            "{} not read, so findings and dependents may be incomplete; -o table says which",
            counted(gaps, "kind was", "kinds were")
        );
    }
    Ok(())
}
