//! `scan`: one look, in the same reports that the controller writes.

mod baseline;
mod filter;
mod markup;
pub(super) mod table;

use std::{io::Write, process::ExitCode};

use k8s_openapi::jiff::Timestamp;
use serde::Serialize;

use self::{
    baseline::Baseline,
    filter::{Filter, finding_types},
};
use super::{input::Input, terminal};
use crate::{
    api::{ClusterOwnershipReport, Finding, ObjectReference, OwnershipReport},
    index::Index,
    model::{FindingTypes, ObjectId, Settings},
    report::{self, ReportNamer, Snapshot, object_id},
    source::{KubeconfigArgs, once::Extent},
    verdict::{FindingCache, Graph, Published, ignored_by},
};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    filter: Filter,
    /// The format of the output
    #[arg(short, long, value_enum, default_value = "table", value_name = "FORMAT")]
    output: Output,
    /// Exit with 1 if a finding that is shown has one of these types; `problems` stands for the four of them
    #[arg(long, value_delimiter = ',', value_parser = finding_types, value_name = "TYPE,...")]
    fail_on: Vec<FindingTypes>,
    /// An earlier `-o json`: its findings are shown as known, and --fail-on matches only the others
    #[arg(long, value_name = "FILE")]
    baseline: Option<std::path::PathBuf>,
    /// Also list the findings that are ignored, and by what
    #[arg(long)]
    show_ignored: bool,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Output {
    /// Problems by manager, totals, and what couldn't be read
    Table,
    /// One row for every finding
    Wide,
    /// A List of reports
    Json,
    /// A List of reports
    Yaml,
    /// One finding a line
    Jsonl,
    /// For a pull request
    Markdown,
    /// For a CI system's test report
    Junit,
}

/// All that any format shows.
pub struct Shown<'a> {
    snapshot: Snapshot,
    index: &'a Index,
    filter: &'a Filter,
    baseline: Baseline,
    ignored: Vec<Ignored>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Ignored {
    subject: Option<ObjectReference>,
    #[serde(flatten)]
    finding: Finding,
    ignored_by: String,
}

pub async fn run(options: Options, mut settings: Settings, kubeconfig: KubeconfigArgs) -> anyhow::Result<ExitCode> {
    let fail_on = options.fail_on.iter().fold(FindingTypes::NONE, |all, &types| all | types);
    settings.unmanaged |= (fail_on | options.filter.types()).has(crate::model::FindingType::Unmanaged);
    let baseline = options.baseline.as_deref().map(Baseline::read).transpose()?.unwrap_or_default();
    let mut inspection = options.input.open(settings, kubeconfig).await?;
    inspection.list(Extent::Everything, options.filter.namespaces.first().map(String::as_str)).await?;
    inspection.warn_of_unknown(&options.filter.namespaces);
    // Freeing the index object by object would only delay the exit.
    let inspection = std::mem::ManuallyDrop::new(inspection);
    let (index, now) = (&inspection.index, Timestamp::now());
    let namer = ReportNamer { own_namespace: inspection.default_namespace.clone(), ..ReportNamer::default() };
    let mut snapshot = Snapshot::take(index, &inspection.cache, &namer, now);
    options.filter.apply(&mut snapshot);
    let ignored = if options.show_ignored { ignored(index, &inspection.cache, &options.filter) } else { Vec::new() };
    let shown = Shown { snapshot, index, filter: &options.filter, baseline, ignored };
    let failed = sections(&shown.snapshot).any(|(subject, findings)| {
        findings.iter().any(|finding| fail_on.has(table::type_of(finding)) && !shown.baseline.knows(subject, finding))
    });
    let is_extended = options.baseline.is_some() || options.show_ignored;
    terminal::print(|out| match options.output {
        Output::Table => Ok(table::grouped(out, &shown)?),
        Output::Wide => Ok(table::wide(out, &shown)?),
        Output::Json if is_extended => terminal::json(out, &extended_list(&shown)?, true),
        Output::Yaml if is_extended => terminal::yaml(out, &extended_list(&shown)?),
        Output::Json => terminal::json(out, &list(&shown.snapshot), true),
        Output::Yaml => terminal::yaml(out, &list(&shown.snapshot)),
        Output::Jsonl => lines(out, &shown),
        Output::Markdown => Ok(markup::markdown(out, &shown)?),
        Output::Junit => Ok(markup::junit(out, &shown, fail_on)?),
    })?;
    Ok(ExitCode::from(u8::from(failed)))
}

fn ignored(index: &Index, cache: &FindingCache, filter: &Filter) -> Vec<Ignored> {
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
fn sections(snapshot: &Snapshot) -> impl Iterator<Item = (Option<&ObjectReference>, &[Finding])> {
    let reports = snapshot
        .reports
        .iter()
        .filter_map(|report| Some((Some(&report.spec.subject), &report.status.as_ref()?.findings[..])));
    reports.chain(snapshot.cluster.status.as_ref().map(|status| (None, &status.findings[..])))
}

fn list(Snapshot { reports, cluster }: &Snapshot) -> impl Serialize {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Item<'a> {
        Subject(&'a OwnershipReport),
        Cluster(&'a ClusterOwnershipReport),
    }
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct List<'a> {
        api_version: &'static str,
        kind: &'static str,
        items: Vec<Item<'a>>,
    }
    List {
        api_version: "v1",
        kind: "List",
        items: reports.iter().map(Item::Subject).chain([Item::Cluster(cluster)]).collect(),
    }
}

/// With what no stored report has: `known` on each finding, and the ignored ones beside the items.
fn extended_list(shown: &Shown) -> serde_json::Result<serde_json::Value> {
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

/// A finding, with what a careful clean-up needs to know of its object.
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

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Object<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    api_version: Option<String>,
    /// The plural, for building its URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    resource: Option<&'a str>,
    #[serde(flatten)]
    reference: &'a ObjectReference,
    #[serde(skip_serializing_if = "Option::is_none")]
    creation_timestamp: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dependents: Option<usize>,
}

fn details<'a>(index: &'a Index, graph: &Graph, finding: &'a Finding) -> Object<'a> {
    let (reference, id) = (&finding.object, object_id(&finding.object));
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
        dependents: is_live.then(|| graph.count_dependents(&id)),
    }
}

fn lines(out: &mut dyn Write, Shown { snapshot, index, baseline, ignored, .. }: &Shown) -> anyhow::Result<()> {
    let graph = Graph::new(index);
    let reported =
        sections(snapshot).flat_map(|(subject, all)| all.iter().map(move |finding| (subject, finding, None)));
    let ignored = ignored.iter().map(|each| (each.subject.as_ref(), &each.finding, Some(&*each.ignored_by)));
    for (subject, finding @ Finding { type_, reason, related, held_by, message, .. }, ignored_by) in
        reported.chain(ignored)
    {
        let (object, held_by, known) =
            (details(index, &graph, finding), held_by.as_ref(), baseline.knows(subject, finding));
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
            terminal::counted(gaps, "kind was", "kinds were")
        );
    }
    Ok(())
}
