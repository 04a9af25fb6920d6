//! A HelmRelease's chart, and the edits that have it uninstalled first.

use serde_json::{Value, json};

use super::{sources::Source, values};
use crate::{
    model::ObjectId,
    render::{
        Failure, Files, Package, Rendered, Workshop,
        chart::{Templating, description},
        kustomize::transform,
        manifests::{self, in_file, overlay, string, strings},
        paths,
    },
    tools::{
        change::Change,
        flux::inventory::release_name,
        json::items,
        traits::{Releases, RenderJob},
    },
};

/// Which release a HelmRelease stands for. Helm can't upgrade one into another.
#[derive(PartialEq)]
pub struct ReleaseTarget {
    name: String,
    namespace: String,
    storage_namespace: String,
}

impl ReleaseTarget {
    fn of(id: &ObjectId, spec: &Value) -> Self {
        let namespace = |key: &str| spec[key].as_str().filter(|name| !name.is_empty()).unwrap_or(id.namespace()).into();
        Self {
            name: release_name(id, spec),
            namespace: namespace("targetNamespace"),
            storage_namespace: namespace("storageNamespace"),
        }
    }

    pub fn proposed_namespace(change: &Change) -> String {
        Self::of(change.manager, &change.proposed["spec"]).namespace
    }

    pub fn changes(change: &Change) -> bool {
        let (id, old, new) = (change.manager, &change.live["spec"], &change.proposed["spec"]);
        let is_another_chart = change.is_another_chart && new["upgrade"]["chartNameChangeStrategy"] != "InPlaceUpdate";
        is_another_chart || Self::of(id, old) != Self::of(id, new)
    }
}

pub fn render(workshop: &Workshop, releases: &dyn Releases, job: &RenderJob) -> Rendered<Vec<Value>> {
    let spec = &job.document["spec"];
    let ReleaseTarget { name: release, namespace, .. } = ReleaseTarget::of(job.id, spec);
    let mut templating =
        Templating { release, namespace, flags: vec!["--include-crds".into()], ..Templating::default() };
    let has_values = values::add(workshop, job, &mut templating);
    let Chart { files, folder, default_values } = Chart::of(workshop, job)?;
    workshop.note_chart(string(&description(&files, &folder)?["name"]));
    let mut objects = Templating { default_values, ..templating }.run(workshop, &files, &folder)?;
    has_values?;
    objects.retain(|object| !releases.is_release_hook_manifest(object));
    for renderer in items(&spec["postRenderers"]).iter().map(|renderer| &renderer["kustomize"]) {
        if renderer.is_object() && !objects.is_empty() {
            let edits = json!({"patches": items(&renderer["patches"]), "images": items(&renderer["images"])});
            objects = transform(workshop, &objects, edits)?;
        }
    }
    Ok(objects)
}

struct Chart<'w> {
    files: Files<'w>,
    folder: String,
    default_values: Option<Value>,
}

impl<'w> Chart<'w> {
    fn of(workshop: &'w Workshop, job: &RenderJob) -> Rendered<Self> {
        let spec = &job.document["spec"];
        if !spec["chartRef"].is_object() {
            return Self::of_template(workshop, job.id, &spec["chart"]["spec"]);
        }
        let source = Source::of(workshop, job.id, &spec["chartRef"])?;
        if source.is("HelmChart") {
            return Self::of_template(workshop, &source.id, source.spec);
        }
        Ok(Self { files: workshop.fetch(&source.package(true))?, folder: String::new(), default_values: None })
    }

    /// `template` is a HelmChart's spec.
    fn of_template(workshop: &'w Workshop, referrer: &ObjectId, template: &Value) -> Rendered<Self> {
        let (source, chart) = (Source::of(workshop, referrer, &template["sourceRef"])?, string(&template["chart"]));
        let (files, folder) = if source.is("HelmRepository") {
            let package =
                Package { name: chart.into(), version: string(&template["version"]).into(), ..source.package(true) };
            (workshop.fetch(&package)?, String::new())
        } else {
            let folder = paths::join("", chart.trim_start_matches('/'))?;
            (as_built(workshop, &source, template, &folder)?, folder)
        };
        let mut default_values = None;
        for name in strings(&template["valuesFiles"]) {
            let path = paths::join("", name)?;
            match files.try_read(&path)? {
                Some(content) => {
                    overlay(default_values.get_or_insert(json!({})), &in_file(&path, manifests::mapping(&content))?)
                }
                None if template["ignoreMissingValuesFiles"] == true => {}
                None => return Err(Failure::fails(format!("there is no file `{path}`"))),
            }
        }
        Ok(Self { files, folder, default_values })
    }
}

/// A chart in Git is built anew only when its name or its version changes, unless it is told to follow every revision.
fn as_built<'w>(workshop: &'w Workshop, source: &Source, template: &Value, folder: &str) -> Rendered<Files<'w>> {
    let files = source.files(workshop)?;
    files.touch(folder);
    if files.has_file(folder)? {
        return Err(Failure::not_rendered("its chart is an archive in Git"));
    }
    let (new, before) = (description(&files, folder)?, source.files_before(workshop)?);
    let is_the_same =
        description(&before, folder).is_ok_and(|old| ["name", "version"].iter().all(|key| old[key] == new[key]));
    Ok(if is_the_same && template["reconcileStrategy"] != "Revision" { before } else { files })
}
