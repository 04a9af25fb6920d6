//! `risks`: the data that one commit or one deletion would lose.

pub mod answer;
pub mod edits;
pub mod text;

use std::process::ExitCode;

use anyhow::Context;

use self::answer::Risks;
use super::{chosen::ChosenManagers, from_git::GitFlags, input::Input, terminal};
use crate::{
    cli::flags::Invocation,
    impact::{all_data, risks::Risk, stranding},
    index::Index,
    model::{ManagerFilter, ObjectId, RiskState, Settings},
    plan::from_git::{self, GitCluster, is_placeholder},
    render::{Checkout, remove_folders_on_signal},
    source::{files::Depth, once::Extent},
    verdict::Graph,
};

#[derive(clap::Args)]
pub struct Options {
    /// Show only the data in this namespace; can be repeated
    #[arg(short, long = "namespace", value_name = "NAMESPACE")]
    namespaces: Vec<String>,
    /// Show every namespace, as is the default
    #[arg(short = 'A', long, conflicts_with = "namespaces")]
    all_namespaces: bool,
    /// Show only the data that these managers, or any under them, hold or could lose: NAME, KIND/NAME or KIND/NAMESPACE/NAME, with globs
    #[arg(long = "manager", value_delimiter = ',', value_name = "MANAGER,...")]
    managers: Vec<ManagerFilter>,
    /// The format of the output
    #[arg(short, long, value_enum, default_value = "table", value_name = "FORMAT")]
    output: Output,
    /// List every object with all that would lose it, after the edits
    #[arg(long)]
    all: bool,
    /// Exit with 1 if data that is shown has one of these states: Deleting, Stranded, Exposed, Unknown or Manual; Exposed matches Unknown too
    #[arg(long, value_delimiter = ',', value_parser = state, value_name = "STATE,...")]
    fail_on: Vec<RiskState>,
    #[command(flatten)]
    git: GitFlags,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Table,
    Json,
    Markdown,
}

fn state(text: &str) -> Result<RiskState, &'static str> {
    text.trim().parse().map_err(|_| "the states are Deleting, Stranded, Exposed, Unknown and Manual")
}

pub async fn run(options: Options, settings: Settings, invocation: Invocation) -> anyhow::Result<ExitCode> {
    let GitCluster { mut view, gaps, assumptions } = if options.git.roots.is_empty() {
        let view = options.input.open(settings, invocation.kubeconfig.clone(), Depth::Documents).await?;
        GitCluster { view, gaps: Vec::new(), assumptions: Vec::new() }
    } else {
        remove_folders_on_signal().context("can't handle signals")?;
        let checkout = Checkout::of_work_tree(&options.git.proposed(None))?;
        from_git::cluster(checkout, &options.git.roots, settings, &options.git.options())?
    };
    view.list(Extent::Unconfirmed, options.namespaces.first().map(String::as_str)).await?;
    view.warn_of_unknown(&options.namespaces);
    let mut data = all_data(&view.index);
    data.retain(|id| {
        options.namespaces.is_empty()
            || options.namespaces.iter().any(|name| *name == **where_it_is_used(&view.index, id).namespace())
    });
    data.retain(|id| !is_placeholder(id.kind()));
    // Any release may list data, or a Namespace that holds some.
    let has_data = !data.is_empty();
    view.with_reads(|lookup| {
        for id in lookup.index.stored_managers().filter(|_| has_data) {
            lookup.request(id);
        }
    })
    .await;
    let index = &view.index;
    let chosen = ChosenManagers::of(index, &options.managers);
    let risks =
        Risks::of(index, &data, &invocation, |risk| concerns(index, &chosen, risk)).resting_on(gaps, assumptions);
    terminal::print(|out| match options.output {
        Output::Table => Ok(text::table(out, &risks, options.all)?),
        Output::Json => terminal::json(out, &risks, true),
        Output::Markdown => Ok(text::markdown(out, &risks, options.all)?),
    })?;
    if !options.fail_on.is_empty() && !risks.gaps.is_empty() {
        tracing::warn!("more data may be at risk, since not everything could be read");
    }
    let fails = |state| {
        options.fail_on.contains(&state) || state == RiskState::Unknown && options.fail_on.contains(&RiskState::Exposed)
    };
    Ok(ExitCode::from(u8::from(risks.items.iter().any(|item| fails(item.state)))))
}

/// Whether a chosen manager holds the data, or could lose it.
fn concerns(index: &Index, chosen: &ChosenManagers, risk: &Risk) -> bool {
    let held = where_it_is_used(index, &risk.object);
    let mut involved = risk.triggers.iter().flat_map(|trigger| trigger.sources.iter().chain([&trigger.object]));
    chosen.is_all()
        || involved.any(|id| index.interests.is_manager(id.kind()) && chosen.has(id))
        || Graph(index).holders_through_owners(&held).iter().any(|id| chosen.has(id))
}

/// A stranded volume belongs where its claim was.
pub fn where_it_is_used(index: &Index, data: &ObjectId) -> ObjectId {
    stranding(index, data).map_or_else(|| data.clone(), |stranding| stranding.claim)
}
