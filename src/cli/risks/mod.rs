//! `risks`: the data that one commit or one deletion would lose.

mod answer;
mod text;

use std::process::ExitCode;

use self::answer::Risks;
use super::{input::Input, scan::filter::is_chosen, terminal};
use crate::{
    impact::{all_data, risks::Risk},
    index::Index,
    model::{ManagerFilter, RiskState, Settings},
    source::{KubeconfigArgs, files::Depth, once::Extent},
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
    /// Show only the data that these managers hold or could lose: NAME, KIND/NAME or KIND/NAMESPACE/NAME, with globs
    #[arg(long = "manager", value_delimiter = ',', value_name = "MANAGER,...")]
    managers: Vec<ManagerFilter>,
    /// The format of the output
    #[arg(short, long, value_enum, default_value = "table", value_name = "FORMAT")]
    output: Output,
    /// Exit with 1 if data that is shown has one of these states: Deleting, Exposed or Manual
    #[arg(long, value_delimiter = ',', value_parser = state, value_name = "STATE,...")]
    fail_on: Vec<RiskState>,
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
    text.trim().parse().map_err(|_| "the states are Deleting, Exposed and Manual")
}

pub async fn run(options: Options, settings: Settings, kubeconfig: KubeconfigArgs) -> anyhow::Result<ExitCode> {
    let mut inspection = options.input.open(settings, kubeconfig.clone(), Depth::Documents).await?;
    inspection.list(Extent::Unconfirmed, options.namespaces.first().map(String::as_str)).await?;
    inspection.warn_of_unknown(&options.namespaces);
    options.warn_of_unknown_managers(&inspection.index);
    let mut data = all_data(&inspection.index);
    data.retain(|id| options.namespaces.is_empty() || options.namespaces.iter().any(|name| *name == **id.namespace()));
    // Any release may list data, or a Namespace that holds some.
    let has_data = !data.is_empty();
    inspection
        .with_reads(|lookup| lookup.index.stored_managers().filter(|_| has_data).for_each(|id| lookup.request(id)))
        .await;
    // Freeing the index object by object would only delay the exit.
    let inspection = std::mem::ManuallyDrop::new(inspection);
    let index = &inspection.index;
    let risks = Risks::of(index, &data, &kubeconfig, |risk| options.shows(index, risk));
    terminal::print(|out| match options.output {
        Output::Table => Ok(text::table(out, &risks)?),
        Output::Json => terminal::json(out, &risks, true),
        Output::Markdown => Ok(text::markdown(out, &risks)?),
    })?;
    if !options.fail_on.is_empty() && !risks.gaps.is_empty() {
        tracing::warn!("more data may be at risk, since not everything could be read");
    }
    Ok(ExitCode::from(u8::from(risks.items.iter().any(|item| options.fail_on.contains(&item.state)))))
}

impl Options {
    fn shows(&self, index: &Index, risk: &Risk) -> bool {
        let is_wanted = |id: &_| is_chosen(&self.managers, id);
        let mut involved = risk.triggers.iter().flat_map(|trigger| trigger.sources.iter().chain([&trigger.object]));
        self.managers.is_empty()
            || involved.any(|id| index.interests.is_manager(id.kind()) && is_wanted(id))
            || Graph(index).holders_through_owners(&risk.object).iter().any(is_wanted)
    }

    /// A mistyped name would otherwise look like a manager with nothing at risk.
    fn warn_of_unknown_managers(&self, index: &Index) {
        if !self.managers.is_empty() && !index.subjects().iter().any(|subject| is_chosen(&self.managers, subject)) {
            tracing::warn!("no manager matches --manager");
        }
    }
}
