//! `impact`: what a deletion would remove.

pub mod comment;
pub mod headline;
pub mod table;
mod targets;

use std::process::ExitCode;

use anyhow::bail;

use self::targets::Targets;
use super::{
    diagram::{Diagram, Tone},
    gaps,
    input::Input,
    terminal,
};
use crate::{
    answer::Impact,
    impact::Question,
    model::{Flag, ObjectId, Outcome, Propagation, Settings, Why},
    report::object_id,
    source::{KubeconfigArgs, files::Depth, once::Extent},
    tools::{
        argocd::is_driven_by_hand,
        consequences::{Manner, Request},
    },
};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    targets: Targets,
    /// As in `kubectl delete`
    #[arg(long, value_enum, default_value = "background", conflicts_with_all = ["via", "prune", "from_source"])]
    cascade: Propagation,
    /// Delete an Application as `argocd app delete` does, which adds the finalizer
    #[arg(long, value_parser = ["argocd"], value_name = "TOOL", group = "form")]
    via: Option<String>,
    /// Predict an Application's next sync with pruning instead
    #[arg(long, group = "form")]
    prune: bool,
    /// Predict instead that these leave their manager's source, and it prunes as it is set to
    #[arg(long, group = "form")]
    from_source: bool,
    /// The format of the output
    #[arg(short, long, value_enum, default_value = "table", value_name = "FORMAT")]
    output: Output,
    /// Exit with 1 if an object has one of these flags or outcomes; `dangers` stands for DataLoss, Collateral and
    /// Unmanaged where they aren't Allowed, and a gap that could hide one; Uncertain also matches any gap
    #[arg(long, value_delimiter = ',', value_parser = gate, value_name = "FLAG-OR-OUTCOME,...")]
    fail_on: Vec<Gate>,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Output {
    Table,
    Json,
    Markdown,
    Mermaid,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Gate {
    Flag(Flag),
    Outcome(Outcome),
    Dangers,
}

pub fn gate(text: &str) -> Result<Gate, &'static str> {
    let word = text.trim();
    if word.eq_ignore_ascii_case("dangers") {
        return Ok(Gate::Dangers);
    }
    word.parse().map(Gate::Flag).or(word.parse().map(Gate::Outcome)).map_err(|_| {
        "give `dangers`; a flag: DataLoss, Collateral, Unmanaged, Foreign, Data, InUse, Finalizer or Allowed; or an \
         outcome: Deleted, Kept, Blocked or Uncertain"
    })
}

impl Gate {
    pub fn matches(self, impact: &Impact) -> bool {
        let mut items = impact.objects.iter();
        match self {
            Self::Outcome(Outcome::Uncertain) if !impact.gaps.is_empty() => true,
            Self::Outcome(outcome) => items.any(|item| item.outcome == outcome),
            Self::Flag(flag) => items.any(|item| item.has(flag)),
            Self::Dangers => {
                impact.gaps.iter().any(|gap| gap.may_hide_a_danger) || items.any(|item| item.is_a_danger())
            }
        }
    }
}

pub async fn run(options: Options, settings: Settings, kubeconfig: KubeconfigArgs) -> anyhow::Result<ExitCode> {
    let mut view = options.input.open(settings, kubeconfig, Depth::Documents).await?;
    view.list(Extent::Unconfirmed, options.targets.place.namespace.as_deref()).await?;
    let question = options.question(options.targets.resolve(&mut view).await?)?;
    let impact = view.with_reads(|lookup| Impact::with_marks(lookup, &question)).await;
    terminal::print(|out| match options.output {
        Output::Table => Ok(table::write(out, &impact)?),
        Output::Json => terminal::json(out, &impact, true),
        Output::Markdown => Ok(comment::write(out, &impact)?),
        Output::Mermaid => Ok(diagram(&impact).mermaid(out)?),
    })?;
    if matches!(options.output, Output::Mermaid) {
        warn_of_undrawn(&impact);
    }
    for item in impact.objects.iter().filter(|item| item.reason == Why::NoManager) {
        tracing::warn!("{} is in no source, so it can't leave one; did you mean its owner?", item.id);
    }
    Ok(ExitCode::from(u8::from(options.fail_on.iter().any(|gate| gate.matches(&impact)))))
}

impl Options {
    fn question(&self, targets: Vec<ObjectId>) -> anyhow::Result<Question> {
        if (self.prune || self.via.is_some())
            && let Some(other) = targets.iter().find(|id| !is_driven_by_hand(id.kind()))
        {
            bail!(
                "--prune and --via argocd take an Application, not {other}; for what another tool prunes, see --from-source"
            );
        }
        let manner = if self.via.is_some() { Manner::ViaTool } else { Manner::Plain };
        Ok(if self.prune {
            Question::Prune(targets)
        } else if self.from_source {
            Question::LeaveSource(targets)
        } else {
            Question::Delete(targets, Request { propagation: self.cascade, manner })
        })
    }
}

/// A diagram has no place for gaps.
pub fn warn_of_undrawn(impact: &Impact) {
    if !impact.gaps.is_empty() {
        tracing::warn!("more may go than is drawn, since not everything could be read; -o table says what");
    }
    if let Some(sentence) = gaps::hidden_dangers(&impact.gaps) {
        tracing::warn!("{sentence}");
    }
}

pub fn diagram(impact: &Impact) -> Diagram {
    let mut diagram = Diagram::default();
    for item in &impact.objects {
        let tone = match item.outcome {
            Outcome::Kept => Tone::Faded,
            Outcome::Uncertain | Outcome::Blocked => Tone::Unsure,
            Outcome::Deleted if !item.is_flagged() => Tone::Plain,
            Outcome::Deleted => Tone::Bad,
        };
        diagram.node(&item.id, item.words(), tone);
        if let Some(cause) = &item.cause {
            diagram.edge(&object_id(cause), &item.id, item.reason.to_string());
        }
    }
    diagram
}
