//! Rendering as Argo CD's repository server and ApplicationSet controller do.

mod application;
mod chart;
mod directory;
mod generators;
mod parameters;
mod set;

use serde_json::{Value, json};

use super::{
    installations::{controller_of, place_of},
    names::{APPLICATION, APPLICATION_SET, HELM_HOOK, HOOK},
    selection::instance_name,
    sets::is_cluster_secret,
    tool::ArgoCd,
};
use crate::{
    index::Index,
    model::{ClusterKind, Kind, ObjectId, kinds},
    render::{Rendered, Workshop, manifests::string},
    tools::traits::{RenderJob, RenderOptions, Rendering},
};

impl Rendering for ArgoCd {
    fn rendered_kinds(&self) -> Vec<Kind> {
        vec![APPLICATION.clone(), APPLICATION_SET.clone()]
    }

    fn sources(&self, index: &Index) -> Vec<ObjectId> {
        let secrets =
            index.clusters().into_iter().flat_map(|cluster| index.objects(&ClusterKind::new(&cluster, &kinds::SECRET)));
        secrets.filter(|id| is_cluster_secret(index, id)).cloned().collect()
    }

    fn package_repositories(&self, document: &Value) -> Vec<String> {
        let sources = application::sources(&document["spec"]);
        let charts = sources.iter().filter(|source| application::is_packaged(source));
        charts.map(|source| string(&source["repoURL"]).into()).collect()
    }

    fn render_options(&self, index: &Index, id: &ObjectId) -> RenderOptions {
        let state = index.manager(id).map(|record| record.state());
        let place = state.map_or_else(|| place_of(id), |state| controller_of(id, state));
        RenderOptions {
            instance: state.map_or_else(|| id.name().into(), |state| instance_name(id, state)),
            is_unrestricted: index
                .summaries()
                .installations
                .config(&place)
                .is_some_and(|config| config.lifts_load_restrictions),
            is_strict: false,
        }
    }

    fn render_inputs(&self, kind: &Kind, document: &Value) -> Value {
        let spec = &document["spec"];
        if *kind == *APPLICATION_SET { spec.clone() } else { json!([application::sources(spec), spec["destination"]]) }
    }

    fn render(&self, workshop: &Workshop, job: &RenderJob) -> Rendered<Vec<Value>> {
        if *job.id.kind() == *APPLICATION_SET { set::render(workshop, job) } else { application::render(workshop, job) }
    }

    fn is_hook_manifest(&self, manager: &Kind, manifest: &Value) -> bool {
        let annotations = &manifest["metadata"]["annotations"];
        let is_helms = annotations.get(HELM_HOOK).is_some_and(|events| events != "crd-install");
        *manager == *APPLICATION && (is_helms || annotations.get(HOOK).is_some_and(|events| events != "Skip"))
    }
}
