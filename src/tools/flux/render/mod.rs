//! Rendering as Flux's source, kustomize and helm controllers do.

mod kustomization;
mod release;
mod sources;
mod substitution;
mod values;

use serde_json::Value;

pub use self::release::ReleaseTarget;
use self::sources::SOURCE_KINDS;
use super::{
    names::{HELM_RELEASE, KINDS, KUSTOMIZATION},
    specs::controller_version,
    tool::Flux,
};
use crate::{
    index::Index,
    model::{ClusterKind, Kind, ObjectId, Version},
    render::{Failure, Rendered, Workshop},
    tools::traits::{RenderJob, RenderOptions, Rendering},
};

/// The version of kustomize-controller from which an unset variable fails the build.
const IS_STRICT: Version = Version(1, 9, 0);
/// The settings that change when and how a manager applies, but not what.
const NO_INPUTS: [&str; 10] = [
    "interval",
    "retryInterval",
    "timeout",
    "prune",
    "wait",
    "healthChecks",
    "dependsOn",
    "deletionPolicy",
    "driftDetection",
    "uninstall",
];

impl Rendering for Flux {
    fn rendered_kinds(&self) -> Vec<Kind> {
        KINDS.iter().map(|known| Kind::clone(known.kind)).collect()
    }

    fn sources(&self, index: &Index) -> Vec<ObjectId> {
        let clusters = index.clusters();
        let kinds =
            clusters.iter().flat_map(|cluster| SOURCE_KINDS.iter().map(move |kind| ClusterKind::new(cluster, kind)));
        kinds.flat_map(|at| index.objects(&at)).cloned().collect()
    }

    fn is_source_kind(&self, kind: &Kind) -> bool {
        SOURCE_KINDS.contains(kind)
    }

    fn package_repositories(&self, document: &Value) -> Vec<String> {
        let is_packaged = document["kind"] == "HelmRepository" || document["kind"] == "OCIRepository";
        document["spec"]["url"].as_str().filter(|_| is_packaged).map(Into::into).into_iter().collect()
    }

    fn render_options(&self, index: &Index, id: &ObjectId) -> RenderOptions {
        let is_strict = controller_version(index, id.cluster()).is_none_or(|version| version >= IS_STRICT);
        RenderOptions { is_strict, is_unrestricted: true, instance: id.name().into() }
    }

    fn render_inputs(&self, _: &Kind, document: &Value) -> Value {
        let fields =
            document["spec"].as_object().into_iter().flatten().filter(|(key, _)| !NO_INPUTS.contains(&&***key));
        fields.map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    fn render(&self, workshop: &Workshop, job: &RenderJob) -> Rendered<Vec<Value>> {
        match job.id.kind() {
            kind if *kind == *KUSTOMIZATION => kustomization::render(workshop, job),
            kind if *kind == *HELM_RELEASE => release::render(workshop, self.releases, job),
            kind => {
                Err(Failure::not_rendered(format!("a {} isn't rendered; pass its output with --rendered", kind.name())))
            }
        }
    }

    fn is_hook_manifest(&self, manager: &Kind, manifest: &Value) -> bool {
        *manager == *HELM_RELEASE && self.releases.is_release_hook_manifest(manifest)
    }
}
