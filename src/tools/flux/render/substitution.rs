//! A Kustomization's `postBuild`, which can change names too.

use std::{process::Command, sync::LazyLock};

use regex::Regex;

use super::spec::PostBuild;
use crate::{
    render::{
        Data, Failure, Rendered, SourceReader,
        manifests::{self, string, strings},
    },
    tools::{
        flux::names::{SUBSTITUTE, is_manifest_marked},
        json::containers,
        traits::RenderJob,
    },
};

/// `flux envsubst` takes its variables from the environment, where a proposal must not set PATH or LD_PRELOAD.
const PREFIX: &str = "KUBE_OWNERSHIP_VARIABLE_";

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{#?").expect("it is valid"));
static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[_A-Za-z][_A-Za-z0-9]*$").expect("it is valid"));

pub struct Variables {
    all: Data,
    is_on: bool,
    is_strict: bool,
}

impl Variables {
    pub fn of(reader: &SourceReader, job: &RenderJob, settings: &PostBuild) -> Rendered<Self> {
        let mut all = Data::new();
        // Each is tried, so that all the inputs are known.
        let read: Vec<_> = settings.substitute_from.iter().map(|from| (from, reader.data(&from.id(job.id)))).collect();
        for (reference, data) in read {
            match data? {
                Some(data) => all.extend(data),
                None if reference.optional => {}
                None => {
                    return Err(Failure::fails(format!(
                        "it substitutes from {}, which doesn't exist",
                        reference.id(job.id)
                    )));
                }
            }
        }
        all.extend(settings.substitute.iter().map(|(name, value)| (name.clone(), string(value).into())));
        let is_strict = switched_strictness(reader, job).unwrap_or(job.options.is_strict);
        Ok(Self { is_on: !all.is_empty() || settings.substitute_strategy == "Always", is_strict, all })
    }

    /// Takes Kustomize's output, in which only a separator stands alone on a line.
    pub fn substitute(&self, reader: &SourceReader, yaml: &str) -> Rendered<Vec<u8>> {
        if !self.is_on || !yaml.contains("${") {
            return Ok(yaml.into());
        }
        if !self.all.keys().all(|name| NAME.is_match(name)) {
            return Err(Failure::fails("one of its variables has a name that isn't valid"));
        }
        let is_wanted = |document: &&str| {
            let is_disabled = || {
                manifests::mapping(document.as_bytes())
                    .is_ok_and(|object| is_manifest_marked(&object, SUBSTITUTE, "disabled"))
            };
            document.contains("${") && !(document.contains(SUBSTITUTE) && is_disabled())
        };
        let (wanted, mut others): (Vec<_>, Vec<_>) = yaml.split("\n---\n").partition(is_wanted);
        let mut flux = Command::new("flux");
        flux.arg("envsubst").args(self.is_strict.then_some("--strict"));
        flux.envs(self.all.iter().map(|(name, value)| (format!("{PREFIX}{name}"), value.replace('\n', ""))));
        let input = REFERENCE.replace_all(&wanted.join("\n---\n"), format!("${{0}}{PREFIX}")).into_owned();
        let output = reader
            .pipe(&mut flux, (input + "\n").into())
            .map_err(|failure| failure.edited(|cause| cause.replace(PREFIX, "")))?;
        let substituted = String::from_utf8_lossy(&output).replace(PREFIX, "");
        others.insert(0, &substituted);
        Ok(others.join("\n---\n").into())
    }
}

/// What the controller's feature gates say, if anything.
fn switched_strictness(reader: &SourceReader, job: &RenderJob) -> Option<bool> {
    let controller = reader.inputs.documents.get(job.options.controller.as_ref()?)?;
    let arguments = containers(&controller["spec"]).iter().flat_map(|container| strings(&container["args"]));
    let gates = arguments.flat_map(|argument| argument.trim_start_matches("--feature-gates=").split(','));
    gates
        .filter_map(|gate| gate.trim().strip_prefix("StrictPostBuildSubstitutions=")?.to_lowercase().parse().ok())
        .last()
}
