//! Builds a long, plain list of manifests a batch at a time, since Kustomize's time grows with the square of their number.
//!
//! Where a kustomization only lists files, one manifest can bear on another in two ways: the two are the same object, or
//! an annotation has Kustomize rename it. If either may be so, the whole is built at once.

use std::{collections::BTreeSet, time::Instant};

use serde_json::Value;

use super::FILE_NAMES;
use crate::{
    model::builtin,
    render::{
        failure::Rendered,
        manifests::{self, string},
        paths,
        program::MAX_TIME,
        stage::StagedFiles,
        yaml::YamlBudget,
    },
};

const BATCH: usize = 250;
const PLAIN_KEYS: [&str; 3] = ["apiVersion", "kind", "resources"];
/// Of the annotations that Kustomize acts on.
const OWN_DOMAINS: [&str; 2] = ["config.kubernetes.io/", "config.k8s.io/"];

/// `build` builds the root of the files that it is given.
///
/// `None` if the whole must be built at once. That includes a batch that fails, so that the error names the real file.
pub fn build_in_batches(
    stage: &StagedFiles,
    folder: &str,
    build: impl Fn(&StagedFiles) -> Rendered<Vec<u8>>,
) -> Option<Vec<u8>> {
    let kustomization = serde_json::from_slice(stage.get(&paths::child(folder, FILE_NAMES[0]))?).ok()?;
    let files = listed_files(stage, folder, &kustomization)?;
    let documents: Vec<_> = files.iter().flat_map(|text| documents(text)).collect();
    if documents.len() <= BATCH || !are_independent(&files) {
        return None;
    }
    let started = Instant::now();
    let mut built = Vec::new();
    for batch in documents.chunks(BATCH) {
        if started.elapsed() > MAX_TIME {
            return None;
        }
        built.extend(b"---\n");
        built.extend(build(&stage_of(batch, kustomization.clone()).ok()?).ok()?);
    }
    Some(built)
}

/// Their texts, if the kustomization does nothing but list files below its own folder.
fn listed_files<'s>(stage: &'s StagedFiles, folder: &str, kustomization: &Value) -> Option<Vec<&'s str>> {
    if !kustomization.as_object()?.keys().all(|key| PLAIN_KEYS.contains(&key.as_str())) {
        return None;
    }
    let text_of = |resource: &Value| {
        let path = paths::join("", resource.as_str()?).ok()?;
        str::from_utf8(stage.get(&paths::child(folder, &path))?).ok()
    };
    kustomization["resources"].as_array()?.iter().map(text_of).collect()
}

/// Each keeps its text, since how a value is quoted matters to Flux's variables.
fn documents(text: &str) -> Vec<String> {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let documents = lines.split(|line| ["---\n", "---\r\n"].contains(line));
    documents.filter(|lines| !lines.is_empty()).map(<[&str]>::concat).collect()
}

fn are_independent(files: &[&str]) -> bool {
    let mut budget = YamlBudget::for_manifests();
    let mut seen = BTreeSet::new();
    for text in files {
        let Ok(documents) = budget.documents(text.as_bytes()) else { return false };
        for manifest in manifests::objects(documents) {
            if instructs_kustomize(&manifest) || !seen.insert(identity(&manifest)) {
                return false;
            }
        }
    }
    true
}

fn instructs_kustomize(manifest: &Value) -> bool {
    let mut annotations = manifest["metadata"]["annotations"].as_object().into_iter().flatten();
    annotations.any(|(key, _)| OWN_DOMAINS.iter().any(|domain| key.contains(domain)))
}

/// Whatever Kustomize takes for one object has the same.
fn identity(manifest: &Value) -> [String; 3] {
    let kind = manifests::kind(manifest);
    let namespace = match string(&manifest["metadata"]["namespace"]) {
        _ if builtin::is_namespaced(&kind) == Some(false) => "",
        "" => "default",
        given => given,
    };
    [kind.name(), namespace, string(&manifest["metadata"]["name"])].map(String::from)
}

fn stage_of(documents: &[String], mut kustomization: Value) -> Rendered<StagedFiles> {
    let mut stage = StagedFiles::default();
    let names: Vec<_> = (0..documents.len()).map(|number| format!("{number}.yaml")).collect();
    for (name, document) in names.iter().zip(documents) {
        stage.put(name.clone(), document.clone().into())?;
    }
    kustomization["resources"] = names.into();
    stage.put(FILE_NAMES[0].into(), kustomization.to_string().into())?;
    Ok(stage)
}
