//! A source that is rendered with Helm.

use std::{collections::HashMap, sync::LazyLock};

use globset::GlobBuilder;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::{
    render::{
        Failure, Files, Rendered, Workshop,
        chart::Templating,
        manifests::{string, strings},
        paths,
    },
    tools::{json::items, traits::RenderJob},
};

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$(?:\{(\w+)\}|(\w+|\$))").expect("it is valid"));

/// The contents of the files that each reference to another source stands for.
pub type Lent = HashMap<String, Vec<Vec<u8>>>;

pub struct ChartSource<'a> {
    pub workshop: &'a Workshop<'a>,
    pub job: &'a RenderJob<'a>,
    pub source: &'a Value,
    /// The Application's sources, any of which may lend it files.
    pub all: &'a [Value],
}

impl ChartSource<'_> {
    fn file_references(&self) -> impl Iterator<Item = &str> {
        let options = &self.source["helm"];
        strings(&options["valueFiles"])
            .chain(items(&options["fileParameters"]).iter().map(|file| string(&file["path"])))
    }

    /// Read before the chart, which may have to be fetched.
    pub fn lent_values(&self) -> Rendered<Lent> {
        let mut lent = Lent::new();
        for reference in self.file_references() {
            let Some((name, path)) = reference.strip_prefix('$').and_then(|rest| rest.split_once('/')) else {
                continue;
            };
            if let Some(lender) = self.all.iter().find(|source| source["ref"] == name) {
                let files = self.workshop.git(string(&lender["repoURL"]), string(&lender["targetRevision"]))?;
                lent.insert(reference.into(), self.read(&files, "", path)?);
            }
        }
        Ok(lent)
    }

    /// A path that begins with a slash starts at the repository's root. From Argo CD 3.4 it may be a glob.
    fn read(&self, files: &Files, folder: &str, reference: &str) -> Rendered<Vec<Vec<u8>>> {
        if reference.contains("://") {
            return Err(Failure::not_rendered("it has a values file at an address, which is never fetched"));
        }
        let reference = self.expand(reference, files.revision());
        let path = reference
            .strip_prefix('/')
            .map_or_else(|| paths::join(folder, &reference), |path| paths::join("", path))?;
        let contents = if path.contains(['*', '?', '[']) {
            let glob =
                GlobBuilder::new(&path).literal_separator(true).build().map_err(Failure::fails)?.compile_matcher();
            files.names().filter(|name| glob.is_match(name)).map(|name| files.read(name)).collect::<Rendered<_>>()?
        } else {
            Vec::from_iter(files.try_read(&path)?)
        };
        if contents.is_empty() && self.source["helm"]["ignoreMissingValueFiles"] != true {
            return Err(Failure::fails(format!("there is no file `{path}`")));
        }
        Ok(contents)
    }

    pub fn render(&self, files: &Files, folder: &str, lent: Lent) -> Rendered<Vec<Value>> {
        let (options, spec) = (&self.source["helm"], &self.job.document["spec"]);
        let contents =
            |reference: &str| lent.get(reference).cloned().map_or_else(|| self.read(files, folder, reference), Ok);
        let given = |key: &str| Some(string(&options[key])).filter(|text| !text.is_empty());
        let mut templating = Templating {
            release: given("releaseName").unwrap_or(self.job.id.name()).into(),
            namespace: given("namespace").unwrap_or(string(&spec["destination"]["namespace"])).into(),
            values: strings(&options["valueFiles"]).map(contents).collect::<Rendered<Vec<_>>>()?.concat(),
            api_versions: options["apiVersions"]
                .is_array()
                .then(|| strings(&options["apiVersions"]).map(Into::into).collect()),
            ..Templating::default()
        };
        let inline = options.get("valuesObject").filter(|values| values.is_object()).map(Value::to_string);
        templating.values.extend(inline.or(given("values").map(Into::into)).map(String::into_bytes));
        for file in items(&options["fileParameters"]) {
            templating.file_parameters.push((string(&file["name"]).into(), contents(string(&file["path"]))?.concat()));
        }
        for parameter in items(&options["parameters"]) {
            let flag = if parameter["forceString"] == true { "--set-string" } else { "--set" };
            let value = escape_commas(&self.expand(string(&parameter["value"]), files.revision()));
            templating.flags.push(format!("{flag}={}={value}", string(&parameter["name"])));
        }
        templating.flags.extend(given("kubeVersion").map(|version| format!("--kube-version={version}")));
        templating.flags.extend((options["skipCrds"] != true).then(|| "--include-crds".into()));
        templating.run(self.workshop, files, folder)
    }

    /// Fills in Argo CD's build environment. Any other variable is empty.
    fn expand(&self, text: &str, revision: &str) -> String {
        let spec = &self.job.document["spec"];
        let value_of = |found: &Captures| match found.get(1).or(found.get(2)).map_or("", |name| name.as_str()) {
            "$" => "$",
            "ARGOCD_APP_NAME" => &self.job.options.instance,
            "ARGOCD_APP_NAMESPACE" => string(&spec["destination"]["namespace"]),
            "ARGOCD_APP_PROJECT_NAME" => string(&spec["project"]),
            "ARGOCD_APP_REVISION" => revision,
            "ARGOCD_APP_REVISION_SHORT" => revision.get(..7).unwrap_or_default(),
            "ARGOCD_APP_REVISION_SHORT_8" => revision.get(..8).unwrap_or_default(),
            "ARGOCD_APP_SOURCE_PATH" => string(&self.source["path"]),
            "ARGOCD_APP_SOURCE_REPO_URL" => string(&self.source["repoURL"]),
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => string(&self.source["targetRevision"]),
            _ => "",
        };
        VARIABLE.replace_all(text, value_of).into()
    }
}

/// Helm would take a comma for the start of another parameter. A list in braces keeps its own.
fn escape_commas(value: &str) -> String {
    let is_list = value.starts_with('{') && value.ends_with('}');
    if is_list { value.into() } else { value.replace("\\,", ",").replace(',', "\\,") }
}
