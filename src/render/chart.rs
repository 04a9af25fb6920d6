//! `helm template`, on a chart and its dependencies.

use serde_json::Value;

use super::{
    checkout::Checkout,
    failure::{Failure, Rendered, try_all},
    fetch::Package,
    files::Files,
    manifests::{self, in_file, string},
    paths,
    source_reader::SourceReader,
    stage::StagedFiles,
};

const MAX_DEPTH: usize = 8;

/// One rendering of a chart.
#[derive(Clone, Default, Hash)]
pub struct Templating {
    pub release: String,
    pub namespace: String,
    /// Each overrides those before it.
    pub values: Vec<Vec<u8>>,
    /// Such as `--set=KEY=VALUE`. They come last, so they override the cluster's version too.
    pub flags: Vec<String>,
    /// Each key with its content.
    pub file_parameters: Vec<(String, Vec<u8>)>,
    /// Stands in for the chart's own values.yaml.
    pub default_values: Option<Value>,
    pub api_versions: Option<Vec<String>>,
}

impl Templating {
    pub fn run(self, reader: &SourceReader, files: &Files, folder: &str) -> Rendered<Vec<Value>> {
        let mut stage = StagedFiles::default();
        put_chart(reader, &mut stage, files, folder, "chart", 0)?;
        if let Some(values) = self.default_values {
            stage.put("chart/values.yaml".into(), values.to_string().into())?;
        }
        // A schema's references would be fetched.
        let mut arguments = vec!["--skip-schema-validation".into(), format!("--namespace={}", self.namespace)];
        let cluster = reader.inputs;
        arguments.extend(cluster.kubernetes_version.iter().map(|version| format!("--kube-version={version}")));
        let api_versions = self.api_versions.as_ref().unwrap_or(&cluster.api_versions);
        arguments.extend(api_versions.iter().map(|version| format!("--api-versions={version}")));
        for (number, values) in self.values.into_iter().enumerate() {
            stage.put(format!("values-{number}.yaml"), values)?;
            arguments.push(format!("--values=values-{number}.yaml"));
        }
        for (number, (key, content)) in self.file_parameters.into_iter().enumerate() {
            // Either would let the key name a file of its own.
            if key.contains(['=', ',']) {
                return Err(Failure::not_rendered("a file parameter's name holds `=` or `,`"));
            }
            stage.put(format!("parameter-{number}"), content)?;
            arguments.push(format!("--set-file={key}=parameter-{number}"));
        }
        arguments.extend(self.flags.into_iter().chain(["--".into(), self.release, "./chart".into()]));
        manifests::parse(&reader.run_one_of(&[["helm", "template"]], &arguments, &stage)?)
    }
}

/// A chart's Chart.yaml.
pub fn description(files: &Files, folder: &str) -> Rendered<Value> {
    let path = paths::child(folder, "Chart.yaml");
    in_file(&path, manifests::mapping(&files.read(&path)?))
}

/// With the versions that its lock file has.
fn dependencies(files: &Files, folder: &str) -> Rendered<Vec<Value>> {
    for name in ["Chart.lock", "requirements.lock", "requirements.yaml", "Chart.yaml"] {
        let path = paths::child(folder, name);
        if let Some(content) = files.try_read(&path)?
            && let Value::Array(listed) = in_file(&path, manifests::mapping(&content))?["dependencies"].take()
        {
            return Ok(listed);
        }
    }
    Ok(Vec::new())
}

/// Copies a chart into the stage's folder `at`, with the dependencies that it doesn't hold itself.
fn put_chart(
    reader: &SourceReader,
    stage: &mut StagedFiles,
    files: &Files,
    folder: &str,
    at: &str,
    depth: usize,
) -> Rendered<()> {
    if depth > MAX_DEPTH {
        return Err(Failure::not_rendered("its charts are nested too deeply"));
    }
    let names = files.list_through_links(folder)?;
    if !reader.is_dry_run() {
        for name in &names {
            stage.put(paths::child(at, name), files.read(&paths::child(folder, name))?)?;
        }
    }
    let mut put_dependency = |number: usize, dependency: &Value| {
        let [name, version, repository] = ["name", "version", "repository"].map(|key| string(&dependency[key]));
        if repository.is_empty() || names.iter().any(|path| is_vendored_chart(path, name)) {
            return Ok(());
        }
        let at = format!("{at}/charts/dependency-{number}");
        if let Some(path) = repository.strip_prefix("file://") {
            let local = files.folder(&paths::join(folder, path)?)?;
            return put_chart(reader, stage, files, &local, &at, depth + 1);
        }
        let package = Package {
            repository: repository.into(),
            name: name.into(),
            version: version.into(),
            is_chart: true,
            is_plain_http: false,
        };
        put_chart(reader, stage, &reader.fetch(&package)?, "", &at, depth + 1)
    };
    let listed = dependencies(files, folder)?;
    try_all(listed.iter().enumerate().map(|(number, dependency)| put_dependency(number, dependency)))?;
    Ok(())
}

/// Whether a file is that of `charts/NAME/`, or the archive `charts/NAME-VERSION.tgz`.
fn is_vendored_chart(path: &str, name: &str) -> bool {
    let Some(rest) = path.strip_prefix("charts/").and_then(|path| path.strip_prefix(name)) else { return false };
    rest == "/Chart.yaml" || rest.strip_prefix('-').is_some_and(is_versioned_archive)
}

fn is_versioned_archive(rest: &str) -> bool {
    rest.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit()) && rest.ends_with(".tgz")
}

/// The repositories that the base's charts depend on.
pub fn repositories_in_base(checkout: &Checkout) -> Vec<String> {
    let files = Files::new(checkout.base.clone(), None);
    let mut repositories = Vec::new();
    for chart in files.named("Chart.yaml") {
        for dependency in dependencies(&files, paths::parent(&chart)).unwrap_or_default() {
            repositories.push(string(&dependency["repository"]).to_owned());
        }
    }
    repositories
}
