//! `impact`: what a deletion would remove.

mod answer;
mod table;

use std::process::ExitCode;

use anyhow::bail;

use self::answer::Answer;
pub(super) use self::answer::gaps;
use super::{
    diagram::{Diagram, Tone},
    input::{Input, Inspection},
    target::Place,
    terminal,
};
use crate::{
    impact::{Flag, Question},
    model::{ObjectId, Outcome, Propagation, ReadStatus, Settings},
    source::{KubeconfigArgs, once::Extent},
    tools::{argocd, consequences::Request},
};

#[derive(clap::Args)]
pub struct Options {
    /// What is deleted: deploy/web, namespace/shop, application/shop; release/redis for `helm uninstall`
    #[arg(value_name = "KIND/NAME", required = true)]
    targets: Vec<String>,
    #[command(flatten)]
    place: Place,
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
    /// Exit with 1 if an object has one of these flags or outcomes; Uncertain also matches a gap
    #[arg(long, value_delimiter = ',', value_parser = gate, value_name = "FLAG-OR-OUTCOME,...")]
    fail_on: Vec<Gate>,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Table,
    Json,
    Mermaid,
}

#[derive(Clone, Copy, PartialEq)]
enum Gate {
    Flag(Flag),
    Outcome(Outcome),
}

fn gate(text: &str) -> Result<Gate, &'static str> {
    let gate = text.trim().parse().map(Gate::Flag).or(text.trim().parse().map(Gate::Outcome));
    gate.map_err(
        |_| "the flags are Foreign, Data, InUse and Finalizer; the outcomes Deleted, Kept, Blocked and Uncertain",
    )
}

pub async fn run(options: Options, settings: Settings, kubeconfig: KubeconfigArgs) -> anyhow::Result<ExitCode> {
    let mut inspection = options.input.open(Settings { predicts_deletions: true, ..settings }, kubeconfig).await?;
    inspection.list(Extent::Unconfirmed, options.place.namespace.as_deref()).await?;
    let question = options.question(&inspection)?;
    let answer = inspection.with_reads(|estate| Answer::of(estate, &question)).await;
    // Freeing the index object by object would only delay the exit.
    std::mem::forget(inspection);
    terminal::print(|out| match options.output {
        Output::Table => Ok(table::write(out, &answer)?),
        Output::Json => terminal::json(out, &answer, true),
        Output::Mermaid => Ok(diagram(&answer).mermaid(out)?),
    })?;
    if matches!(options.output, Output::Mermaid) && !answer.gaps.is_empty() {
        tracing::warn!("more may go than is drawn, since not everything could be read; -o table says what");
    }
    let matches = |gate: &Gate| match *gate {
        Gate::Outcome(Outcome::Uncertain) if !answer.gaps.is_empty() => true,
        Gate::Outcome(outcome) => answer.objects.iter().any(|item| item.outcome == outcome),
        Gate::Flag(flag) => answer.objects.iter().any(|item| item.flags.contains(&flag)),
    };
    Ok(ExitCode::from(u8::from(options.fail_on.iter().any(matches))))
}

impl Options {
    fn question(&self, inspection: &Inspection) -> anyhow::Result<Question> {
        let named: Option<Vec<_>> = match &self.targets[..] {
            [kind, names @ ..] if !kind.contains('/') && !names.is_empty() => {
                Some(names.iter().map(|name| (&**kind, &**name)).collect())
            }
            targets => {
                targets.iter().map(|target| target.split_once('/').filter(|(_, name)| !name.is_empty())).collect()
            }
        };
        let Some(named) = named else { bail!("name objects as KIND/NAME, or as KIND followed by names") };
        let resolve =
            |(kind, name)| self.place.resolve(inspection, kind, name).and_then(|id| self.check(inspection, id));
        let targets = named.into_iter().map(resolve).collect::<anyhow::Result<_>>()?;
        Ok(match (self.prune, self.from_source) {
            (true, _) => Question::Prune(targets),
            (_, true) => Question::LeaveSource(targets),
            _ => Question::Delete(
                targets,
                Request { propagation: self.cascade, is_via_tool: self.via.is_some(), is_disarmed: false },
            ),
        })
    }

    fn check(&self, Inspection { index, .. }: &Inspection, id: ObjectId) -> anyhow::Result<ObjectId> {
        if (self.prune || self.via.is_some()) && *id.kind() != *argocd::APPLICATION {
            bail!(
                "--prune and --via argocd take an Application, not {id}; for what another tool prunes, see --from-source"
            );
        }
        let id = index.judged_as(&id);
        let is_sure = |at| matches!(index.read_status(&at, id.namespace()), ReadStatus::Read | ReadStatus::NotServed);
        if index.facts(&id).is_none()
            && index.revisions(&id).is_empty()
            && index.kinds_that_show(&id).into_iter().all(is_sure)
        {
            bail!("{id} not found; check the name, and -n");
        }
        Ok(id)
    }
}

fn diagram(answer: &Answer) -> Diagram {
    let mut diagram = Diagram::default();
    for item in &answer.objects {
        let tone = match item.outcome {
            Outcome::Kept => Tone::Faded,
            Outcome::Uncertain | Outcome::Blocked => Tone::Unsure,
            Outcome::Deleted if item.flags.is_empty() => Tone::Plain,
            Outcome::Deleted => Tone::Bad,
        };
        let note = item.flags.iter().fold(item.outcome.to_string(), |note, flag| format!("{note}, {flag}"));
        diagram.node(&item.id, note, tone);
        if let Some(cause) = &item.cause {
            diagram.edge(&crate::report::object_id(cause), &item.id, item.reason.to_string());
        }
    }
    diagram
}
