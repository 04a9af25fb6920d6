//! An Application's sources, and the tool that each is rendered with.

use serde_json::{Value, json};

use super::{chart::ChartSource, directory};
use crate::{
    render::{
        Failure, Files, Package, Rendered, Workshop,
        kustomize::{Build, kustomization_in},
        manifests::{self, append, in_file, overlay, string, strings},
        paths,
    },
    tools::{json::items, traits::RenderJob},
};

const TOOL_KEYS: [&str; 4] = ["helm", "kustomize", "directory", "plugin"];

pub fn sources(spec: &Value) -> Vec<Value> {
    if let Some(dry) = spec["sourceHydrator"].get("drySource") {
        return vec![dry.clone()];
    }
    match items(&spec["sources"]) {
        [] => spec.get("source").filter(|source| source.is_object()).cloned().into_iter().collect(),
        several => several.to_vec(),
    }
}

/// Whether it is in a chart repository or a registry, rather than in Git.
pub fn is_packaged(source: &Value) -> bool {
    !string(&source["chart"]).is_empty() || string(&source["repoURL"]).starts_with("oci://")
}

pub fn render(workshop: &Workshop, job: &RenderJob) -> Rendered<Vec<Value>> {
    let all = sources(&job.document["spec"]);
    if all.is_empty() {
        return Err(Failure::fails("it has no source"));
    }
    let only_lends_files =
        |source: &&Value| all.len() > 1 && string(&source["path"]).is_empty() && !is_packaged(source);
    // Each is tried, so that all the inputs are known.
    let each: Vec<_> = all
        .iter()
        .filter(|source| !only_lends_files(source))
        .map(|source| render_source(workshop, job, source, &all))
        .collect();
    Ok(each.into_iter().collect::<Rendered<Vec<_>>>()?.concat())
}

fn render_source(workshop: &Workshop, job: &RenderJob, source: &Value, all: &[Value]) -> Rendered<Vec<Value>> {
    let [address, revision] = ["repoURL", "targetRevision"].map(|key| string(&source[key]));
    if is_packaged(source) {
        let chart = ChartSource { workshop, job, source, all };
        let lent = chart.lent_values()?;
        let (repository, name, version) = (address.into(), string(&source["chart"]).into(), revision.into());
        let files = workshop.fetch(&Package { repository, name, version, is_chart: true, is_plain_http: false })?;
        return chart.render(&files, "", lent);
    }
    let files = workshop.git(address, revision)?;
    let folder = files.folder(&paths::join("", string(&source["path"]))?)?;
    let source = &with_overrides(&files, &folder, job.id.name(), source)?;
    let kustomization = kustomization_in(&files, &folder)?;
    let tool = match TOOL_KEYS.into_iter().filter(|key| source[key].is_object()).collect::<Vec<_>>()[..] {
        [named] => named,
        [] if kustomization.is_some() => "kustomize",
        [] if files.has_file(&paths::child(&folder, "Chart.yaml"))? => "helm",
        [] => "directory",
        _ => return Err(Failure::fails("its source names more than one tool")),
    };
    match tool {
        "helm" => {
            let chart = ChartSource { workshop, job, source, all };
            files.touch(&folder);
            chart.render(&files, &folder, chart.lent_values()?)
        }
        "kustomize" => {
            let own = kustomization.ok_or_else(|| Failure::fails(format!("`{folder}` has no kustomization file")))?;
            let kustomization = edited(&files, &folder, own, &source["kustomize"])?;
            let build =
                Build { files: &files, folder: &folder, kustomization, is_unrestricted: job.options.is_unrestricted };
            manifests::parse(&build.run(workshop)?)
        }
        "directory" => directory::render(workshop, &files, &folder, &source["directory"]),
        _ => {
            files.touch(&folder);
            Err(Failure::not_rendered("it uses a plugin; pass its output with --rendered"))
        }
    }
}

fn with_overrides(files: &Files, folder: &str, application: &str, source: &Value) -> Rendered<Value> {
    let mut merged = source.clone();
    for name in [".argocd-source.yaml".into(), format!(".argocd-source-{application}.yaml")] {
        let path = paths::child(folder, &name);
        if let Some(content) = files.try_read(&path)? {
            json_patch::merge(&mut merged, &in_file(&path, manifests::mapping(&content))?);
        }
    }
    for fixed in ["repoURL", "path", "chart", "targetRevision"] {
        merged[fixed] = source[fixed].clone();
    }
    Ok(merged)
}

/// With those of the Application's options that can change which objects there are, or what becomes of them.
fn edited(files: &Files, folder: &str, mut kustomization: Value, options: &Value) -> Rendered<Value> {
    for key in ["namePrefix", "nameSuffix", "namespace"].into_iter().filter(|key| !string(&options[key]).is_empty()) {
        kustomization[key] = options[key].clone();
    }
    for key in ["commonAnnotations", "commonLabels"].into_iter().filter(|key| options[key].is_object()) {
        if key == "commonLabels" && options["labelWithoutSelector"] == true {
            let labels = json!({"pairs": options[key], "includeTemplates": options["labelIncludeTemplates"] == true});
            append(&mut kustomization, "labels", [labels]);
        } else {
            overlay(&mut kustomization[key], &options[key]);
        }
    }
    let count = |replica: &Value| replica["count"].as_u64().or_else(|| string(&replica["count"]).parse().ok());
    let replicas =
        items(&options["replicas"]).iter().map(|replica| json!({"name": replica["name"], "count": count(replica)}));
    append(&mut kustomization, "replicas", replicas);
    append(&mut kustomization, "images", strings(&options["images"]).map(image));
    append(&mut kustomization, "patches", items(&options["patches"]).iter().cloned());
    for component in strings(&options["components"]) {
        let is_skipped =
            options["ignoreMissingComponents"] == true && files.locate(&paths::join(folder, component)?)?.is_none();
        let is_listed = strings(&kustomization["components"]).any(|listed| listed == component);
        append(&mut kustomization, "components", (!is_skipped && !is_listed).then(|| component.into()));
    }
    Ok(kustomization)
}

/// Takes `[NAME=]IMAGE[:TAG][@DIGEST]`.
fn image(text: &str) -> Value {
    let (old, new) = text.split_once('=').map_or((None, text), |(old, new)| (Some(old), new));
    let (new, digest) = new.split_once('@').unwrap_or((new, ""));
    let (name, tag) = new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((new, ""));
    json!({"name": old.unwrap_or(name), "newName": name, "newTag": tag, "digest": digest})
}
