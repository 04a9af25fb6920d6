//! `restore`: the commands that bind a volume to the claim that it had.

use std::io::{self, Write};

use anyhow::{anyhow, ensure};
use serde::Serialize;
use serde_json::json;

use super::{
    flags::context_flag,
    target::{self, Output},
    terminal::{self, BOLD, paint, paragraph},
};
use crate::{
    api::ObjectReference,
    impact::restore::{ObjectWithUid, Refusal, Restoration, Step, restore},
    model::{ObjectId, SET_ASIDE_ANNOTATION, Settings, Uid, kinds, shell},
    report,
    source::{KubeconfigArgs, files::Depth, once::Extent},
};

/// Flux undoes what has one of kubectl's own names.
const FIELD_MANAGER: &str = "--field-manager=kube-ownership-restore";
const TIMEOUT: &str = "--timeout=5m";

#[derive(Serialize)]
struct RestoreOutput {
    volume: ObjectReference,
    claim: ObjectReference,
    steps: Vec<String>,
    notes: Vec<String>,
}

pub async fn run(options: target::Options, settings: Settings, kubeconfig: KubeconfigArgs) -> anyhow::Result<()> {
    let mut view = options.input.open(settings, kubeconfig.clone(), Depth::Documents).await?;
    view.list(Extent::Unconfirmed, options.place.namespace.as_deref()).await?;
    let target = options.resolve(&view)?;
    let is_storage = [&*kinds::VOLUME, &*kinds::VOLUME_CLAIM].contains(&target.kind());
    ensure!(is_storage, "name a volume as pv/NAME, or the claim that it had as pvc/NAME");
    let restoration = view.with_reads(|lookup| restore(lookup, &target)).await;
    let Restoration { volume, claim, steps, notes } = restoration.map_err(|Refusal(cause)| anyhow!(cause))?;
    let kubectl = Kubectl { context: context_flag(volume.cluster(), &view.index.settings, &kubeconfig) };
    let answer = RestoreOutput {
        volume: report::live_reference(&view.index, &volume),
        claim: report::reference(&claim),
        steps: steps.iter().map(|step| kubectl.command(step)).collect(),
        notes,
    };
    terminal::print(|out| match options.output {
        Output::Text => Ok(write(out, &answer, &volume, &claim)?),
        Output::Json => terminal::json(out, &answer, true),
    })
}

fn write(out: &mut dyn Write, answer: &RestoreOutput, volume: &ObjectId, claim: &ObjectId) -> io::Result<()> {
    paragraph(out, "", 0, &format!("{volume} goes to {claim}."))?;
    for note in &answer.notes {
        paragraph(out, "- ", 2, note)?;
    }
    if !answer.steps.is_empty() {
        // So that a step that fails stops the rest.
        writeln!(out, "\n{}\n  {}", paint(BOLD, "Steps, which can be run again"), answer.steps.join(" &&\n  "))?;
    }
    Ok(())
}

/// Writes steps as lines for a POSIX shell.
struct Kubectl {
    context: Option<String>,
}

impl Kubectl {
    fn command(&self, step: &Step) -> String {
        match step {
            Step::Retain { volume, is_set_aside } => {
                let annotations = json!({SET_ASIDE_ANNOTATION: is_set_aside.then_some("true")});
                let metadata = json!({"uid": volume.uid.to_string(), "annotations": annotations});
                let patch = json!({"metadata": metadata, "spec": {"persistentVolumeReclaimPolicy": "Retain"}});
                self.on("patch", &volume.id, &[FIELD_MANAGER, "--type=merge", "-p", &patch.to_string()])
            }
            Step::Reserve { volume, former_claim } => self.reserve(volume, former_claim),
            Step::Delete(object) => self.while_it_exists(object, &self.delete(object)),
            Step::WaitUntilGone(object) => {
                self.while_it_exists(object, &self.on("wait", &object.id, &["--for=delete", TIMEOUT]))
            }
            Step::Create { claim, manifest } => {
                let create = self.line(&["create", FIELD_MANAGER, "-f", "-"]);
                self.if_field(claim, "metadata.uid", "", &format!("{} | {create}", print(manifest)))
            }
            Step::WaitUntilBound(volume) => self.on("wait", volume, &["--for=jsonpath={.status.phase}=Bound", TIMEOUT]),
        }
    }

    fn reserve(&self, volume: &ObjectWithUid, former_claim: &Uid) -> String {
        let former_claim = former_claim.to_string();
        let patch = json!([
            {"op": "test", "path": "/metadata/uid", "value": volume.uid.to_string()},
            {"op": "test", "path": "/spec/claimRef/uid", "value": former_claim},
            {"op": "remove", "path": "/spec/claimRef/uid"},
            {"op": "add", "path": "/spec/claimRef/resourceVersion", "value": ""},
        ]);
        let reserve = self.on("patch", &volume.id, &[FIELD_MANAGER, "--type=json", "-p", &patch.to_string()]);
        self.if_field(&volume.id, "spec.claimRef.uid", &former_claim, &reserve)
    }

    /// Only a raw request can have the server check the UID.
    fn delete(&self, ObjectWithUid { id, uid }: &ObjectWithUid) -> String {
        let path = format!("/api/v1/namespaces/{}/{}s/{}", id.namespace(), id.kind().name().to_lowercase(), id.name());
        let options = json!({"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": {"uid": uid.to_string()}});
        format!("{} | {} > /dev/null", print(&options), self.line(&["delete", "--raw", &path, "-f", "-"]))
    }

    fn while_it_exists(&self, object: &ObjectWithUid, command: &str) -> String {
        self.if_field(&object.id, "metadata.uid", &object.uid.to_string(), command)
    }

    /// Runs a command only if a field has a value. A read that fails is a failure, and no reason to skip it.
    fn if_field(&self, id: &ObjectId, field: &str, value: &str, command: &str) -> String {
        let get = self.on("get", id, &["--ignore-not-found", &format!("-o=jsonpath={{.{field}}}")]);
        format!(r#"now=$({get}) && if [ "$now" = {} ]; then {command}; fi"#, shell::quote(value))
    }

    fn on(&self, verb: &str, id: &ObjectId, more: &[&str]) -> String {
        let object = format!("{}/{}", id.kind().name().to_lowercase(), id.name());
        let namespace = format!("--namespace={}", id.namespace());
        let place = if id.namespace().is_empty() { vec![verb, &object] } else { vec![verb, &object, &namespace] };
        self.line(&[&place[..], more].concat())
    }

    fn line(&self, words: &[&str]) -> String {
        shell::line(["kubectl"].into_iter().chain(self.context.as_deref()).chain(words.iter().copied()))
    }
}

/// Not `echo`, which in some shells undoes JSON's escapes.
fn print(value: &serde_json::Value) -> String {
    shell::line(["printf", "%s", &value.to_string()])
}
