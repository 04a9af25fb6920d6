//! `scan`: one look, in the same reports that the controller writes.

pub(super) mod filter;
pub(super) mod table;

use std::{io::Write, process::ExitCode};

use k8s_openapi::jiff::Timestamp;
use serde::Serialize;

use self::filter::{Filter, finding_types};
use super::{input::Input, terminal};
use crate::{
    api::{Finding, ObjectReference},
    index::Index,
    model::{FindingTypes, Settings},
    report::{Report, ReportNamer, Snapshot, object_id},
    source::{KubeconfigArgs, once::Extent},
    verdict::Graph,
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
}

pub async fn run(options: Options, settings: Settings, kubeconfig: KubeconfigArgs) -> anyhow::Result<ExitCode> {
    let fail_on = options.fail_on.iter().fold(FindingTypes::NONE, |all, &types| all | types);
    if !settings.unmanaged && (fail_on | options.filter.types()).has(crate::model::FindingType::Unmanaged) {
        anyhow::bail!("Unmanaged findings are only looked for with --unmanaged");
    }
    let mut inspection = options.input.open(settings, kubeconfig).await?;
    inspection.list(Extent::Everything, options.filter.namespace.as_deref()).await?;
    // Freeing the index object by object would only delay the exit.
    let inspection = std::mem::ManuallyDrop::new(inspection);
    let index = &inspection.index;
    let namer = ReportNamer { own_namespace: inspection.default_namespace.clone(), gather_in: None };
    let mut snapshot = Snapshot::take(index, &inspection.cache, &namer, Timestamp::now());
    options.filter.apply(&mut snapshot);
    let failed = sections(&snapshot)
        .flat_map(|(_, findings)| findings)
        .any(|f| f.type_.parse().is_ok_and(|kind| fail_on.has(kind)));
    terminal::print(|out| match options.output {
        Output::Table => Ok(table::grouped(out, &snapshot, &options.filter, index.live_objects())?),
        Output::Wide => Ok(table::wide(out, &snapshot, &options.filter, index)?),
        Output::Json => terminal::json(out, &list(snapshot), true),
        Output::Yaml => terminal::yaml(out, &list(snapshot)),
        Output::Jsonl => lines(out, &snapshot, index),
    })?;

    Ok(ExitCode::from(u8::from(failed)))
}

/// Each report's subject and findings. The cluster report has no subject.
fn sections(snapshot: &Snapshot) -> impl Iterator<Item = (Option<&ObjectReference>, &[Finding])> {
    let reports = snapshot
        .reports
        .iter()
        .filter_map(|report| Some((Some(&report.spec.subject), &report.status.as_ref()?.findings[..])));
    reports.chain(snapshot.cluster.status.as_ref().map(|status| (None, &status.findings[..])))
}

fn list(Snapshot { reports, cluster }: Snapshot) -> impl Serialize {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct List {
        api_version: &'static str,
        kind: &'static str,
        items: Vec<Report>,
    }
    let items =
        reports.into_iter().map(|report| Report::Subject(Box::new(report))).chain([Report::Cluster(Box::new(cluster))]);
    List { api_version: "v1", kind: "List", items: items.collect() }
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

fn lines(out: &mut dyn Write, snapshot: &Snapshot, index: &Index) -> anyhow::Result<()> {
    let graph = Graph::new(index);
    for (subject, findings) in sections(snapshot) {
        for finding @ Finding { type_, reason, related, held_by, message, .. } in findings {
            terminal::json(
                out,
                &Line {
                    type_,
                    reason,
                    subject,
                    object: details(index, &graph, finding),
                    related,
                    held_by: held_by.as_ref(),
                    message,
                },
                false,
            )?;
        }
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
