//! A Kustomization's build.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{sources::Source, substitution::Variables};
use crate::{
    render::{
        Allowance, Failure, Files, Rendered, Workshop,
        kustomize::{Build, kustomization_in},
        manifests::{self, append, in_file, overlay, string, strings},
        paths,
    },
    tools::{json::items, traits::RenderJob},
};

pub fn render(workshop: &Workshop, job: &RenderJob) -> Rendered<Vec<Value>> {
    let spec = &job.document["spec"];
    let variables = Variables::of(workshop, job);
    let files = Source::of(workshop, job.id, &spec["sourceRef"])?.files(workshop)?;
    let folder = files.folder(&paths::join("", string(&spec["path"]).trim_start_matches('/'))?)?;
    let own = kustomization_in(&files, &folder)?.map_or_else(|| generate(workshop, &files, &folder), Ok)?;
    // Kustomize refuses one that says nothing, and Flux takes it for an empty result.
    let says_nothing = |(key, value): (&String, &Value)| {
        ["apiVersion", "kind"].contains(&&**key) || value.is_null() || *value == json!([])
    };
    if own.as_object().into_iter().flatten().all(says_nothing) && items(&spec["components"]).is_empty() {
        return Ok(Vec::new());
    }
    let kustomization = edited(&files, &folder, own, spec)?;
    let yaml = Build { files: &files, folder: &folder, kustomization, is_unrestricted: true }.run(workshop)?;
    let mut objects = manifests::parse(&variables?.substitute(workshop, &String::from_utf8_lossy(&yaml))?)?;
    if spec["commonMetadata"].is_object() {
        objects.iter_mut().for_each(|object| overlay(object, &json!({"metadata": spec["commonMetadata"]})));
    }
    Ok(objects)
}

/// Every manifest below a folder. A subfolder that has a kustomization counts as one.
fn generate(workshop: &Workshop, files: &Files, folder: &str) -> Rendered<Value> {
    let (names, mut resources) = (files.list(folder)?, BTreeSet::new());
    let is_kustomization =
        |name: &&String| matches!(paths::file_name(name), "kustomization.yaml" | "kustomization.yml" | "Kustomization");
    let units: BTreeSet<_> = names.iter().filter(is_kustomization).map(|name| paths::parent(name)).collect();
    let mut allowance = Allowance::for_manifests();
    for name in &names {
        if let Some(unit) = paths::ancestors(name).filter(|folder| units.contains(folder)).last() {
            resources.insert(format!("./{unit}"));
        } else if paths::has_extension(name, &["yaml", "yml"]) && !workshop.is_probe() {
            let path = paths::child(folder, name);
            let documents = in_file(&path, allowance.documents(&files.read(&path)?))?;
            if documents.iter().any(|document| string(&document["kind"]).is_empty()) {
                return Err(Failure::fails(format!("`{path}` holds something that is no manifest")));
            }
            resources.insert(format!("./{name}"));
        }
    }
    Ok(json!({"resources": resources}))
}

fn edited(files: &Files, folder: &str, mut kustomization: Value, spec: &Value) -> Rendered<Value> {
    for (key, own_key) in [("targetNamespace", "namespace"), ("namePrefix", "namePrefix"), ("nameSuffix", "nameSuffix")]
    {
        if !string(&spec[key]).is_empty() {
            kustomization[own_key] = spec[key].clone();
        }
    }
    for key in ["patches", "images"] {
        append(&mut kustomization, key, items(&spec[key]).iter().cloned());
    }
    for component in strings(&spec["components"]) {
        let is_skipped =
            spec["ignoreMissingComponents"] == true && files.locate(&paths::join(folder, component)?)?.is_none();
        append(&mut kustomization, "components", (!is_skipped).then(|| component.into()));
    }
    Ok(kustomization)
}
