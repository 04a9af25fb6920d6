//! `plan`: what merging a branch would delete.

mod comment;
mod gate;
mod headline;
mod table;

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use anyhow::{Context, anyhow, bail, ensure};
use futures::FutureExt;
use serde_json::Value;

use self::gate::{PlanGate, gate};
use super::{
    from_git::GitFlags,
    impact::{Output, diagram, warn_of_undrawn},
    input::Input,
    target::find_manager,
    terminal,
};
use crate::{
    model::Settings,
    plan::{self, MergePlan, Proposal},
    render::{Checkout, Proposed, YamlBudget, manifests, remove_folders_on_signal},
    source::{KubeconfigArgs, files::Depth, once::Extent},
};

const MAX_RENDERED: u64 = 32 << 20;

#[derive(clap::Args)]
pub struct Options {
    /// Any folder of the Git checkout [default: this one]
    #[arg(conflicts_with = "rendered")]
    folder: Option<PathBuf>,
    /// The branch that is merged into [default: the remote's default branch]
    #[arg(long, value_name = "REF", conflicts_with = "rendered")]
    base: Option<String>,
    /// What is merged [default: the work tree, with its uncommitted changes]
    #[arg(long, value_name = "REF", conflicts_with = "rendered")]
    head: Option<String>,
    #[command(flatten)]
    git: GitFlags,
    /// The manager whose manifests --rendered gives: KIND/NAME or KIND/NAMESPACE/NAME
    #[arg(long, requires = "rendered", value_name = "MANAGER")]
    manager: Option<String>,
    /// All the manifests that --manager would have, or - for standard input; needs no checkout
    #[arg(long, requires = "manager", conflicts_with = "roots", value_name = "FILE")]
    rendered: Option<PathBuf>,
    /// The format of the output
    #[arg(short, long, value_enum, default_value = "table", value_name = "FORMAT")]
    output: Output,
    /// Also write the answer to this file, as JSON
    #[arg(long, value_name = "FILE")]
    save_json: Option<PathBuf>,
    /// Exit with 1 on these: `dangers` and impact's other words, Orphaned, Contested, Fails or NotRendered
    #[arg(long, value_delimiter = ',', value_parser = gate, value_name = "WORD,...")]
    fail_on: Vec<PlanGate>,
    #[command(flatten)]
    input: Input,
}

pub async fn run(options: Options, settings: Settings, kubeconfig: KubeconfigArgs) -> anyhow::Result<ExitCode> {
    remove_folders_on_signal().context("can't handle signals")?;
    let options = Arc::new(options);
    let plan = if options.git.roots.is_empty() {
        against_a_cluster(&options, settings, kubeconfig).await?
    } else {
        let checkout = Checkout::open(&options.proposed())?;
        plan::from_git::plan(checkout, &options.git.roots, settings, &options.git.options()).await?
    };
    if let Some(path) = &options.save_json {
        std::fs::write(path, serde_json::to_vec(&plan)?).with_context(|| format!("--save-json {}", path.display()))?;
    }
    terminal::print(|out| match options.output {
        Output::Table => Ok(table::write(out, &plan)?),
        Output::Json => terminal::json(out, &plan, true),
        Output::Markdown => Ok(comment::write(out, &plan)?),
        Output::Mermaid => Ok(diagram(&plan.impact).mermaid(out)?),
    })?;
    if matches!(options.output, Output::Mermaid) {
        warn_of_undrawn(&plan.impact);
    }
    Ok(ExitCode::from(u8::from(options.fail_on.iter().any(|gate| gate.matches(&plan)))))
}

async fn against_a_cluster(
    options: &Arc<Options>,
    settings: Settings,
    kubeconfig: KubeconfigArgs,
) -> anyhow::Result<MergePlan> {
    let rendered = options.rendered.as_deref().map(read_rendered).transpose()?;
    let listed = async {
        let mut view = options.input.open(settings, kubeconfig, Depth::Data).await?;
        view.list(Extent::Unconfirmed, None).await?;
        anyhow::Ok(view)
    };
    // Git works meanwhile. Its error comes first, and ends the listing.
    let (checkout, view) = tokio::try_join!(biased; open_checkout(Arc::clone(options)), listed.map(Ok))?;
    let mut view = view?;
    let proposal = match (checkout, options.manager.as_ref().zip(rendered)) {
        (Some(checkout), _) => Proposal::Branch(checkout.into()),
        (None, Some((name, manifests))) => Proposal::Manifests(find_manager(&view.index, name)?, manifests),
        (None, None) => bail!("--rendered needs --manager"),
    };
    plan::plan(&mut view, proposal, &options.git.options()).await
}

/// `None` if the manifests are given.
async fn open_checkout(options: Arc<Options>) -> anyhow::Result<Option<Checkout>> {
    let open = move || options.rendered.is_none().then(|| Checkout::open(&options.proposed())).transpose();
    tokio::task::spawn_blocking(open).await?
}

impl Options {
    fn proposed(&self) -> Proposed<'_> {
        Proposed { base: self.base.as_deref(), head: self.head.as_deref(), ..self.git.proposed(self.folder.as_deref()) }
    }
}

/// A renderer that failed upstream in a pipe leaves nothing, or its complaint, and neither is a source without objects.
fn read_rendered(path: &Path) -> anyhow::Result<Vec<Value>> {
    let read = || {
        let input: Box<dyn Read> = if path == "-" { Box::new(std::io::stdin()) } else { Box::new(File::open(path)?) };
        // Room that isn't filled takes no memory, and growing would.
        let mut bytes = Vec::with_capacity(MAX_RENDERED as usize + 1);
        input.take(MAX_RENDERED + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_RENDERED, "it is larger than the limit of {} MiB", MAX_RENDERED >> 20);
        let documents =
            YamlBudget::for_manifests().documents(&bytes).map_err(|failure| anyhow!("{}", failure.cause()))?;
        ensure!(!documents.is_empty(), "it holds no manifest; for a source with none, give an empty List");
        let objects = manifests::objects(documents);
        let is_manifest = |object: &Value| {
            let is_named = ["name", "generateName"].iter().any(|key| object["metadata"][key].is_string());
            object["apiVersion"].is_string() && object["kind"].is_string() && is_named
        };
        match objects.iter().position(|object| !is_manifest(object)) {
            Some(position) => bail!("document {} lacks an apiVersion, a kind or a name", position + 1),
            None => Ok(objects),
        }
    };
    read().with_context(|| format!("--rendered {}", path.display()))
}
