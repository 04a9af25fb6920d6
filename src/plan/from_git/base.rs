//! Renders the roots' managers, then the managers that those hold, and so on until nothing changes.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use anyhow::{anyhow, bail, ensure};
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use serde_json::Value;

use super::roots::{RootObjects, Roots};
use crate::{
    index::{Documents, Index},
    model::{ObjectId, Settings, text::printable},
    plan::{
        PlanOptions, Renderer,
        delta::reapply,
        edits::may_be_an_input,
        inputs,
        merge::{MAX_MANAGERS, MAX_WAVES},
        target::{ApplyTarget, Rendering},
    },
    render::{Checkout, Edit, Failure, Package, Reads, RenderInputs, Side, SourceReader},
    source::files::{Depth, Dump},
    tools::{RenderJob, RenderOptions, argocd::is_labelled_as_a_cluster, renderer_of},
    verdict::Graph,
};

/// Parts of the names of charts that are made to hold managers.
const CHARTS_OF_MANAGERS: [&str; 4] = ["argocd-app", "argo-cd", "flux2-sync", "app-of-apps"];

pub struct RenderedBase {
    pub roots: Roots,
    pub root_objects: RootObjects,
    /// Its documents and data are those of the managers so far.
    pub inputs: RenderInputs,
    pub renderings: BTreeMap<ObjectId, ManagerRendering>,
    pub wants_all_charts: bool,
    /// The managers whose charts bear on the answer.
    wanting_charts: BTreeSet<ObjectId>,
    renderer: Renderer,
}

pub struct ManagerRendering {
    pub objects: Rendering,
    /// Set if those aren't all its objects.
    pub incomplete_because: Option<Failure>,
    /// Whether it applies to this cluster.
    pub is_local: bool,
    pub reads: Reads,
}

/// It knows the built-in kinds.
pub fn empty_index(settings: &Settings) -> Index {
    Dump::new(settings.clone(), Depth::Facts).finish(true).index
}

impl RenderedBase {
    pub fn start(
        mut roots: Roots,
        checkout: Checkout,
        settings: Settings,
        options: &PlanOptions,
    ) -> anyhow::Result<Self> {
        let index = empty_index(&settings);
        let inputs = inputs::without_documents(&index, Some(Arc::new(checkout)), options);
        let reader = SourceReader::new(&inputs, Side::Base);
        let root_objects =
            roots.objects(&reader, &index).map_err(|failure| anyhow!("{}", printable(failure.cause())))?;
        if let Some(failure) = reader.missing_part() {
            roots.assumptions.push(format!("A part of the root holds no manager: {}.", printable(failure.cause())));
        }
        Ok(Self {
            roots,
            root_objects,
            inputs,
            renderings: BTreeMap::new(),
            wants_all_charts: false,
            wanting_charts: BTreeSet::new(),
            renderer: options.renderer,
        })
    }

    /// Returns whether any is new, and so is to be rendered again.
    pub fn want_charts_of(&mut self, managers: BTreeSet<ObjectId>) -> bool {
        let new: Vec<_> = managers.into_iter().filter(|id| self.wanting_charts.insert(id.clone())).collect();
        for id in &new {
            self.renderings.remove(id);
        }
        !new.is_empty()
    }

    pub fn render(&mut self) -> anyhow::Result<()> {
        let index = empty_index(&self.inputs.settings);
        self.inputs.has_stray_changes = false;
        // A manager may be rendered again once a sibling has brought its variables.
        for _ in 0..2 * MAX_WAVES {
            let changed = self.update_inputs();
            let documents = &self.inputs.documents;
            self.renderings.retain(|id, _| documents.contains_key(id));
            let is_due = |id: &ObjectId| {
                let is_outdated =
                    |known: &ManagerRendering| changed.contains(id) || known.reads.depends_on_any(&changed);
                self.renderings.get(id).is_none_or(is_outdated)
            };
            let mut jobs = Vec::new();
            for (id, document) in documents.iter().filter(|(id, _)| is_due(id)) {
                if let Some(tool) = renderer_of(id.kind()) {
                    jobs.push((id, document, tool.render_options(&index, id), ApplyTarget::of(&index, id, document)));
                }
            }
            if jobs.is_empty() {
                return self.require_the_right_repository();
            }
            ensure!(self.renderings.len().max(jobs.len()) <= MAX_MANAGERS, "the base has over {MAX_MANAGERS} managers");
            let rendered = jobs
                .par_iter()
                .map(|(id, document, options, target)| ((*id).clone(), self.render_one(id, document, options, target)));
            let rendered: Vec<_> = rendered.collect();
            self.renderings.extend(rendered);
        }
        bail!("the base's managers go on changing one another without end")
    }

    fn render_one(
        &self,
        id: &ObjectId,
        document: &Value,
        options: &RenderOptions,
        target: &ApplyTarget,
    ) -> ManagerRendering {
        self.inputs.progress.set_message(format!("Rendering {id}"));
        let mut reader = SourceReader::new(&self.inputs, Side::Base);
        if !self.wants_all_charts && !self.wanting_charts.contains(id) && !has_managers_in_its_values(document) {
            reader = reader.wanting_only(is_a_chart_of_managers);
        }
        let rendered = renderer_of(id.kind()).map_or(Ok(Rendering::default()), |tool| {
            let manifests = (self.renderer)(tool, &reader, &RenderJob { id, document, options })?;
            target.identify(tool, id, manifests).without_stand_ins()
        });
        ManagerRendering {
            incomplete_because: rendered.as_ref().err().cloned().or(reader.missing_part()),
            objects: rendered.unwrap_or_default(),
            is_local: target.cluster.as_ref() == Some(id.cluster()),
            reads: reader.into_reads(),
        }
    }

    /// Every manifest for this cluster. Of two for one object, the later counts.
    pub fn manifests(&self) -> impl Iterator<Item = (&ObjectId, &Value)> {
        let local = self.renderings.values().filter(|rendering| rendering.is_local);
        let members = local.flat_map(|rendering| &rendering.objects.members);
        self.root_objects.all.iter().chain(members).chain(&self.root_objects.assumed)
    }

    /// Returns those that have changed.
    fn update_inputs(&mut self) -> BTreeSet<ObjectId> {
        let current: BTreeMap<_, _> = self.manifests().filter(|(id, _)| may_be_an_input(id)).collect();
        let known = |id: &ObjectId| match self.inputs.data.get(id) {
            Some(Ok(data)) => data.as_ref(),
            _ => self.inputs.documents.get(id),
        };
        let all = current.keys().copied().chain(self.inputs.documents.keys()).chain(self.inputs.data.keys());
        let changed = all.filter(|id| current.get(id).copied() != known(id));
        let changed: BTreeMap<_, _> = changed.map(|id| (id.clone(), current.get(id).copied().cloned())).collect();
        let ids = changed.keys().cloned().collect();
        for (id, manifest) in changed {
            self.inputs.documents.remove(&id);
            let is_data = Documents::is_private(id.at());
            if is_data {
                self.inputs.data.insert(id.clone(), Ok(manifest.clone()));
            }
            if let Some(manifest) =
                manifest.filter(|own| !is_data || is_labelled_as_a_cluster(&own["metadata"]["labels"]))
            {
                inputs::add_document(&mut self.inputs, id, manifest);
            }
        }
        ids
    }

    /// Another repository's root would find nothing here, and every change would pass for harmless.
    fn require_the_right_repository(&self) -> anyhow::Result<()> {
        let finds_its_files = |own: &ManagerRendering| own.reads.follows_base && !own.objects.members.is_empty();
        match &self.roots.adopted {
            Some(name) if !self.renderings.values().any(finds_its_files) => {
                bail!("the root reads {name}, which this checkout doesn't seem to be; run this in a checkout of that")
            }
            _ => Ok(()),
        }
    }

    /// What the merge changes in the roots, as far as no manager applies it; and the files that they are made of.
    pub fn edits_by_hand(&self, index: &Index) -> (BTreeMap<ObjectId, Edit>, Reads) {
        let mut edits = BTreeMap::new();
        let named = BTreeSet::new();
        let reader = SourceReader::new(&self.inputs, Side::Merged { edits: &edits, named: &named });
        let merged = self.roots.objects(&reader, index).unwrap_or_default();
        let reads = reader.into_reads();
        for (id, new) in merged.all.into_iter().filter(|(id, _)| may_be_an_input(id)) {
            let old = self.root_objects.all.get(&id);
            if old == Some(&new) || !Graph(index).managers(&id).sources(index).is_empty() {
                continue;
            }
            let mut document = self.inputs.documents.get(&id).or(old).cloned().unwrap_or_default();
            reapply(&mut document, old.unwrap_or(&Value::Null), &new);
            let edit = Edit {
                document,
                former_labels: Value::Null,
                by: id.clone(),
                is_new: old.is_none(),
                is_private: false,
                awaits_sync: false,
            };
            edits.insert(id, edit);
        }
        (edits, reads)
    }
}

fn is_a_chart_of_managers(package: &Package) -> bool {
    let name = if package.name.is_empty() { &package.repository } else { &package.name };
    CHARTS_OF_MANAGERS.iter().any(|part| name.contains(part))
}

/// As a chart that applies whatever it is given has them.
fn has_managers_in_its_values(manager: &Value) -> bool {
    let spec = manager["spec"].to_string();
    ["argoproj.io/v1alpha1", "kustomize.toolkit.fluxcd.io/v", "helm.toolkit.fluxcd.io/v"]
        .iter()
        .any(|sign| spec.contains(sign))
}
