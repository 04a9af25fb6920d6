//! `helmCharts`. Kustomize would let a chart's settings pass any flag to Helm, so each is rendered here, and handed to
//! Kustomize as a file.

use serde_json::{Map, Value, json};

use super::{
    partial::MissingBelow,
    walk::{Folder, Walk},
};
use crate::render::{
    chart::Templating,
    download::Package,
    failure::{Failure, Rendered, try_all},
    fields::{self, spec_structs},
    files::Located,
    manifests::{self, in_file, overlay},
    parts::MissingPart,
    paths,
};

/// From version 5.8 on, Kustomize leaves the namespace of what has this mark to Helm. Older ones drop the mark.
const FROM_HELM: &str = "internal.config.kubernetes.io/helm-generated";

spec_structs! {
    struct HelmChart {
        name: String,
        version: String,
        repo: String,
        release_name: String,
        name_template: String,
        namespace: String,
        values_file: String,
        additional_values_files: Vec<String>,
        values_inline: Map<String, Value>,
        values_merge: String,
        #[serde(rename = "includeCRDs")]
        include_crds: bool,
        skip_hooks: bool,
        skip_tests: bool,
        api_versions: Vec<String>,
        kube_version: String,
        // Harmless.
        debug: bool,
    }
}

impl Walk<'_> {
    /// Takes the charts out of a kustomization. Returns the files that stand for them.
    pub fn inflate_charts(
        &mut self,
        folder: &Folder,
        kustomization: &mut Value,
        missing: &mut MissingBelow,
    ) -> Rendered<Vec<String>> {
        let mut take = |key| kustomization.as_object_mut().and_then(|fields| fields.remove(key)).unwrap_or_default();
        let [charts, globals, of_old_form] =
            ["helmcharts", "helmglobals", "helmchartinflationgenerator"].map(&mut take);
        if of_old_form.get(0).is_some() {
            folder.files.note_folder(&folder.path);
            return Err(Failure::not_rendered("its kustomization uses `helmChartInflationGenerator`"));
        }
        let charts: Vec<Value> = fields::decode(&charts)?;
        if !charts.is_empty() && !self.options.inflates_charts {
            return Err(Failure::fails("its kustomization inflates a Helm chart, which its manager doesn't allow"));
        }
        let home = globals["chartHome"].as_str().filter(|home| !home.is_empty()).unwrap_or("charts");
        let inflated = charts.iter().enumerate().map(|(number, chart)| {
            let objects = self.inflate(folder, home, chart, missing)?;
            self.put_beside(folder, &format!("chart-{number}.yaml"), manifests::stream(&objects))
        });
        try_all(inflated)
    }

    fn inflate(
        &mut self,
        folder: &Folder,
        home: &str,
        given: &Value,
        missing: &mut MissingBelow,
    ) -> Rendered<Vec<Value>> {
        self.count_remote()?;
        let chart: HelmChart = fields::decode(given)?;
        let templating = self.templating(folder, &chart)?;
        if let Some((field, _)) = fields::unknown_in::<HelmChart>(given).first() {
            let field = field.trim_start_matches("spec.");
            return Err(Failure::not_rendered(format!(
                "one of its `helmCharts` has the field `{field}`, which isn't known"
            )));
        }
        let is_versioned = !chart.version.is_empty() && !chart.repo.is_empty();
        let home = if is_versioned { format!("{home}/{}-{}", chart.name, chart.version) } else { home.into() };
        let vendored = folder.local(&paths::child(&home, &chart.name))?;
        let (files, chart_folder) = match folder.files.locate(&vendored)? {
            Some(Located::Folder(real)) => (folder.files.clone(), real),
            _ if chart.repo.is_empty() => return Err(Failure::fails(format!("there is no chart in `{vendored}`"))),
            _ => match self.reader.fetch(&package_of(&chart)) {
                Ok(files) => (files, String::new()),
                Err(cause) => {
                    missing.add(MissingPart::new(format!("{given} {}", templating.fingerprint()), cause));
                    return Ok(Vec::new());
                }
            },
        };
        let defaults = files.try_read(&paths::child(&chart_folder, "values.yaml"))?;
        let mut objects = with_inline_values(templating, &chart, defaults)?.run(self.reader, &files, &chart_folder)?;
        for object in &mut objects {
            overlay(object, &json!({"metadata": {"annotations": {FROM_HELM: "true"}}}));
        }
        Ok(objects)
    }

    /// Its first values are those of `valuesFile`, and empty without one.
    fn templating(&self, folder: &Folder, chart: &HelmChart) -> Rendered<Templating> {
        let read = |reference: &String| match &**reference {
            "" => Ok(Vec::new()),
            address if address.contains("://") => self.reader.fetch_file(address),
            path => folder.files.read(&folder.local(path)?),
        };
        let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        let switches = [
            (chart.include_crds, "--include-crds"),
            (chart.skip_tests, "--skip-tests"),
            (chart.skip_hooks, "--no-hooks"),
        ];
        let mut flags: Vec<_> =
            switches.iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| (*flag).to_owned()).collect();
        let version = self.options.kube_version.clone().or(given(&chart.kube_version));
        flags.extend(version.map(|version| format!("--kube-version={version}")));
        if chart.name_template.contains("{{") {
            return Err(Failure::not_rendered("one of its `helmCharts` has a template for its name"));
        }
        Ok(Templating {
            release: given(&chart.release_name).or(given(&chart.name_template)).unwrap_or("release-name".into()),
            namespace: given(&chart.namespace).or(given(&folder.namespace)).unwrap_or("default".into()),
            values: try_all([&chart.values_file].into_iter().chain(&chart.additional_values_files).map(read))?,
            api_versions: self.options.api_versions.clone(),
            flags,
            ..Templating::default()
        })
    }
}

fn package_of(chart: &HelmChart) -> Package {
    Package {
        repository: chart.repo.clone(),
        name: chart.name.clone(),
        version: chart.version.clone(),
        is_chart: true,
        is_plain_http: false,
    }
}

/// `defaults` are the chart's own values, which stand in for a `valuesFile`.
fn with_inline_values(
    mut templating: Templating,
    chart: &HelmChart,
    defaults: Option<Vec<u8>>,
) -> Rendered<Templating> {
    if chart.values_inline.is_empty() {
        return Ok(templating);
    }
    let inline = json!(chart.values_inline);
    let of_file =
        if chart.values_file.is_empty() { defaults.unwrap_or_default() } else { templating.values[0].clone() };
    let of_file = in_file(&chart.values_file, manifests::mapping(&of_file))?;
    let (mut values, over) = match &*chart.values_merge {
        "" | "override" => (of_file, inline),
        "merge" => (inline, of_file),
        "replace" => (inline, json!({})),
        _ => return Err(Failure::fails("its `valuesMerge` is none of override, merge and replace")),
    };
    overlay(&mut values, &over);
    templating.values[0] = values.to_string().into();
    Ok(templating)
}
