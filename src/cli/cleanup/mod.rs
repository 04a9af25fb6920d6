//! `cleanup`: sorts the orphans, and prints a script for the user to read and run. It deletes nothing itself.

mod script;

use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use k8s_openapi::jiff::Timestamp;
use serde::Serialize;

use super::{
    impact::gaps,
    input::Input,
    scan::{filter::is_chosen, table::write_gaps},
    shell,
    terminal::{self, BOLD, counted, paint, paragraph},
};
use crate::{
    api::{Gap, ObjectReference},
    impact::{Class, Orphan, sort},
    index::Index,
    model::{Finding, FindingType, ManagerFilter, Settings},
    report,
    source::{KubeconfigArgs, once::Extent},
    verdict::FindingCache,
};

#[derive(clap::Args)]
pub struct Options {
    /// Only the orphans of these managers: NAME, KIND/NAME or KIND/NAMESPACE/NAME, with globs
    #[arg(long = "manager", value_delimiter = ',', value_name = "MANAGER,...")]
    managers: Vec<ManagerFilter>,
    /// Only the orphans in this namespace; can be repeated
    #[arg(short, long = "namespace", value_name = "NAMESPACE")]
    namespaces: Vec<String>,
    /// Only the orphans that were created at least this long ago, such as 30d
    #[arg(long, value_parser = humantime::parse_duration, value_name = "DURATION")]
    older_than: Option<Duration>,
    /// Have the script delete these classes as well as Unused: Cascades, Data, InUse, Workload, Review
    #[arg(long, value_delimiter = ',', value_parser = class, value_name = "CLASS,...")]
    include: Vec<Class>,
    /// The format of the output
    #[arg(short, long, value_enum, default_value = "table", value_name = "FORMAT")]
    output: Output,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Output {
    Table,
    Json,
    /// A bash script that deletes the Unused objects and those of --include
    Script,
    /// The UID of each object that the script would delete, which is how a script plans again
    Uids,
}

fn class(text: &str) -> Result<Class, &'static str> {
    text.trim().parse().map_err(|_| "the classes are Cascades, Data, InUse, Workload, Unused and Review")
}

#[derive(Serialize)]
struct Answer<'a> {
    items: Vec<Item<'a>>,
    gaps: &'a [Gap],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Item<'a> {
    object: ObjectReference,
    class: Class,
    used_by: Vec<ObjectReference>,
    message: &'a str,
}

pub async fn run(
    options: Options,
    mut settings: Settings,
    config: Option<PathBuf>,
    kubeconfig: KubeconfigArgs,
) -> anyhow::Result<()> {
    // Any release may list what looks like an orphan.
    (settings.predicts_deletions, settings.helm.read_manifests) = (true, true);
    let mut inspection = options.input.open(settings, kubeconfig.clone()).await?;
    inspection.list(Extent::Everything, options.namespaces.first().map(String::as_str)).await?;
    inspection.warn_of_unknown(&options.namespaces);
    let findings = options.orphans(&inspection.index, &inspection.cache);
    let (orphans, gaps) = inspection
        .with_reads(|estate| {
            let orphans = sort(estate, &findings, &options.include);
            if options.output == Output::Script {
                // For their resourceVersions.
                orphans.iter().filter(|orphan| orphan.is_planned).for_each(|orphan| drop(estate.document(&orphan.id)));
            }
            (orphans, gaps(estate))
        })
        .await;
    let (index, planned) = (&inspection.index, Vec::from_iter(orphans.iter().filter(|orphan| orphan.is_planned)));
    terminal::print(|out| match options.output {
        Output::Table => Ok(table(out, &orphans, &gaps)?),
        Output::Json => terminal::json(
            out,
            &Answer { items: orphans.iter().map(|orphan| item(index, orphan)).collect(), gaps: &gaps },
            true,
        ),
        Output::Script => {
            let flags = shell::cluster_flags(&kubeconfig);
            let own = config.iter().map(|path| shell::path_flag("config", path)).chain(options.flags());
            script::write(out, index, &planned, &flags, &Vec::from_iter(own))
        }
        Output::Uids => {
            Ok(planned.iter().try_for_each(|orphan| writeln!(out, "{}", script::uid(index, &orphan.id)))?)
        }
    })
}

impl Options {
    fn orphans(&self, index: &Index, cache: &FindingCache) -> Vec<Finding> {
        let subjects: Vec<_> =
            index.subjects().into_iter().filter(|subject| is_chosen(&self.managers, subject)).collect();
        if subjects.is_empty() {
            tracing::warn!("no manager matches --manager");
        }
        let now = Timestamp::now().as_second().unsigned_abs();
        let is_wanted = |finding: &Finding| {
            let (id, created) = (&finding.object, u64::from(index.created(&finding.object)));
            finding.finding_type() == FindingType::Orphaned
                && (self.namespaces.is_empty() || self.namespaces.iter().any(|wanted| *wanted == **id.namespace()))
                && self.older_than.is_none_or(|age| created > 0 && now.saturating_sub(created) >= age.as_secs())
        };
        let verdicts = subjects.iter().filter_map(|subject| cache.verdict(index, subject, &|_| false));
        verdicts.flat_map(|verdict| verdict.findings).filter(is_wanted).collect()
    }

    /// The flags that give the same plan.
    fn flags(&self) -> impl Iterator<Item = String> {
        let managers = self.managers.iter().map(|filter| format!("--manager={}", filter.given));
        let namespaces = self.namespaces.iter().map(|namespace| format!("--namespace={namespace}"));
        let age = self.older_than.map(|age| format!("--older-than={}s", age.as_secs()));
        managers.chain(namespaces).chain(age).chain(self.include.iter().map(|class| format!("--include={class}")))
    }
}

fn item<'a>(index: &Index, orphan: &'a Orphan) -> Item<'a> {
    let used_by = orphan.used_by.iter().map(report::reference).collect();
    Item { object: report::live_reference(index, &orphan.id), class: orphan.class, used_by, message: &orphan.message }
}

fn table(out: &mut dyn Write, orphans: &[Orphan], gaps: &[Gap]) -> io::Result<()> {
    let mut groups = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    orphans.iter().for_each(|orphan| {
        groups.entry(orphan.class).or_default().entry(&orphan.message).or_default().push(&orphan.id)
    });
    for (class, by_message) in groups {
        writeln!(out, "{}", paint(BOLD, class))?;
        for (message, objects) in by_message {
            paragraph(out, "  ", 2, message)?;
            objects.iter().try_for_each(|id| writeln!(out, "    {id}"))?;
        }
        writeln!(out)?;
    }
    let planned = orphans.iter().filter(|orphan| orphan.is_planned).count();
    let advice = format!(" `-o script` prints a script that deletes {planned}; `--include` adds classes.");
    paragraph(
        out,
        "",
        0,
        &format!("{}.{}", counted(orphans.len(), "orphan", "orphans"), if orphans.is_empty() { "" } else { &advice }),
    )?;
    if !gaps.is_empty() {
        writeln!(out, "\n{}", paint(BOLD, "Couldn't be read"))?;
    }
    write_gaps(out, gaps)
}
