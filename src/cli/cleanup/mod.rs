//! `cleanup`: sorts the orphans, and prints a script for the user to read and run. It deletes nothing itself.

mod choice;
mod script;

use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::PathBuf,
};

use serde::Serialize;

use self::{
    choice::{Held, Selection},
    script::Script,
};
use super::{
    flags, gaps,
    input::Input,
    terminal::{self, BOLD, paint, paragraph},
};
use crate::{
    answer::gap_of,
    api::{Gap, ObjectReference},
    impact::{Class, Orphan, SortOptions, unread_anywhere},
    index::Index,
    model::{Settings, text::counted},
    report,
    source::{KubeconfigArgs, files::Depth, once::Extent},
};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    filter: Selection,
    /// Have the script delete these classes as well as Unused: Cascades, Data, InUse, Workload, Review
    #[arg(long, value_delimiter = ',', value_parser = class, value_name = "CLASS,...")]
    include: Vec<Class>,
    /// Plan only for the unchanged among the objects on standard input, each a line `UID RESOURCEVERSION`, as a script does
    #[arg(long)]
    held: bool,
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
struct CleanupOutput<'a> {
    items: Vec<CleanupItem<'a>>,
    gaps: &'a [Gap],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CleanupItem<'a> {
    object: ObjectReference,
    class: Class,
    classes: &'a [Class],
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
    settings.helm.read_manifests = true;
    let held = options.held.then(Held::from_standard_input).transpose()?;
    let mut view = options.input.open(settings, kubeconfig.clone(), Depth::Documents).await?;
    view.list(Extent::Everything, options.filter.namespaces.first().map(String::as_str)).await?;
    view.warn_of_unknown(&options.filter.namespaces);
    let choices = options.filter.choose(&view.index, &view.cache)?;
    let sorting = SortOptions { included: &options.include, is_under_way: options.held };
    let Sorted { orphans, versions, gaps } = view
        .with_reads(|lookup| {
            let unchanged = held.as_ref().map(|held| held.unchanged(lookup, &choices));
            let orphans = sorting.sort(lookup, unchanged.as_ref().unwrap_or(&choices));
            let scripted = orphans.iter().filter(|orphan| orphan.is_planned && options.output == Output::Script);
            let versions = scripted.map(|orphan| script::resource_version(lookup, &orphan.id)).collect();
            let unread = unread_anywhere(lookup.index).into_iter().chain(lookup.unread());
            Sorted { orphans, versions, gaps: unread.map(gap_of).collect() }
        })
        .await;
    let index = &view.index;
    let planned = Vec::from_iter(orphans.iter().filter(|orphan| orphan.is_planned));
    terminal::print(|out| match options.output {
        Output::Table => Ok(table(out, &orphans, &gaps)?),
        Output::Json => {
            let items = orphans.iter().map(|orphan| item(index, orphan)).collect();
            terminal::json(out, &CleanupOutput { items, gaps: &gaps }, true)
        }
        Output::Script => {
            let mut plan_flags = Vec::from_iter(config.iter().map(|path| flags::path_flag("config", path)));
            plan_flags.extend(options.filter.flags());
            plan_flags.extend(options.include.iter().map(|class| format!("--include={class}")));
            plan_flags.extend(index.settings.unmanaged.then(|| "--unmanaged".into()));
            Script { planned, versions, cluster_flags: flags::cluster_flags(&kubeconfig), plan_flags }.write(out, index)
        }
        Output::Uids => {
            Ok(planned.iter().try_for_each(|orphan| writeln!(out, "{}", script::uid(index, &orphan.id)))?)
        }
    })
}

struct Sorted {
    orphans: Vec<Orphan>,
    /// For a script, the resourceVersion of each that is planned.
    versions: Vec<Option<String>>,
    gaps: Vec<Gap>,
}

fn item<'a>(index: &Index, orphan: &'a Orphan) -> CleanupItem<'a> {
    let used_by = orphan.used_by.iter().map(report::reference).collect();
    CleanupItem {
        object: report::live_reference(index, &orphan.id),
        class: orphan.classes[0],
        classes: &orphan.classes,
        used_by,
        message: &orphan.message,
    }
}

fn table(out: &mut dyn Write, orphans: &[Orphan], gaps: &[Gap]) -> io::Result<()> {
    let mut groups = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for orphan in orphans.iter() {
        groups
            .entry((&orphan.classes, orphan.class_names()))
            .or_default()
            .entry(&orphan.message)
            .or_default()
            .push(&orphan.id);
    }
    for ((_, classes), by_message) in groups {
        writeln!(out, "{}", paint(BOLD, classes))?;
        for (message, objects) in by_message {
            paragraph(out, "  ", 2, message)?;
            for id in objects.iter() {
                writeln!(out, "    {id}")?;
            }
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
    gaps::write_section(out, gaps)
}
