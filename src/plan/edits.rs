//! What the rendered managers do to other managers and to their inputs.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{
    delta::{After, Delta, reapply},
    merge::RenderedMerge,
};
use crate::{
    impact::{Predictor, Question},
    index::{Documents, Index},
    model::ObjectId,
    render::Edit,
    tools::{Applies, Lookup, change::Manifest, flux, renderer_of},
};

impl RenderedMerge {
    /// Works out the edits anew, and returns the managers that must be rendered because of that.
    pub fn follow_edits(&mut self, index: &Index) -> BTreeSet<ObjectId> {
        let mut edits = self.deleted_data(index);
        for (manager, delta) in &self.deltas {
            edits.extend(self.edits_by(index, manager, delta));
        }
        let edited = edits.keys().chain(self.edits.keys());
        let changed: BTreeSet<_> = edited.filter(|id| edits.get(id) != self.edits.get(id)).cloned().collect();
        self.edits = edits;

        let all_reads = self.base_reads.iter().chain(self.deltas.iter().map(|(id, delta)| (id, &delta.reads)));
        let readers = all_reads.filter(|(_, reads)| !reads.objects.is_disjoint(&changed)).map(|(id, _)| id);
        let mut due: BTreeSet<_> = readers.chain(&changed).cloned().collect();
        due.retain(|id| renderer_of(id.kind()).is_some());
        // An earlier wave may have added a manager that a later one doesn't.
        for withdrawn in due.extract_if(.., |id| !self.edits.contains_key(id) && !self.base_reads.contains_key(id)) {
            self.deltas.remove(&withdrawn);
        }
        due
    }

    fn edits_by(&self, index: &Index, manager: &ObjectId, delta: &Delta) -> Vec<(ObjectId, Edit)> {
        let Some(tool) = renderer_of(manager.kind()) else { return Vec::new() };
        let applies = tool.applies(index, manager, self.proposed(manager));
        let mut edits = Vec::new();
        for (id, manifest) in delta.members() {
            let live = self.inputs.documents.get(id);
            let is_applied = match applies {
                Applies::Never => false,
                Applies::OnlyNew => live.is_none(),
                Applies::Promptly | Applies::OnSync => true,
            };
            if !is_applied || manifest.is_same() || !may_be_an_input(id) {
                continue;
            }
            let edit = Edit {
                document: once_applied(id, live, manifest),
                by: manager.clone(),
                is_new: index.facts(id).is_none(),
                is_private: delta.is_private,
                awaits_sync: delta.awaits_sync || applies == Applies::OnSync,
            };
            edits.push((id.clone(), edit));
        }
        edits
    }

    /// The Secrets and ConfigMaps that some manager renders with, and that go with what leaves a source.
    fn deleted_data(&self, index: &Index) -> BTreeMap<ObjectId, Edit> {
        let needed: BTreeSet<_> = self.base_reads.values().flat_map(|reads| &reads.data).collect();
        let lookup = Lookup::new(index, None);
        let mut edits = BTreeMap::new();
        let predictor = Predictor::new(&lookup);
        for (manager, delta) in self.deltas.iter().filter(|_| !needed.is_empty()) {
            let (Some(Ok(before)), After::Renders(after)) = (&delta.before, &delta.after) else { continue };
            let leaving = before
                .iter()
                .filter(|id| !after.contains_key(id) && delta.clusters.before.is_some())
                .cloned()
                .collect();
            let prediction = predictor.predict(&Question::Rename(leaving));
            for (id, _) in prediction.outcomes.going().filter(|(id, _)| needed.contains(id)) {
                let by = manager.clone();
                let awaits_sync = delta.awaits_sync;
                edits.insert(
                    id.clone(),
                    Edit { document: Value::Null, by, is_new: false, is_private: false, awaits_sync },
                );
            }
        }
        edits
    }
}

/// Whether it is a manager, or something that one may render with.
fn may_be_an_input(id: &ObjectId) -> bool {
    Documents::is_private(id.at()) || renderer_of(id.kind()).is_some() || flux::is_source_kind(id.kind())
}

/// A live Secret or ConfigMap is held without its data, so there the manifest stands alone.
fn once_applied(id: &ObjectId, live: Option<&Value>, manifest: &Manifest) -> Value {
    match (live, manifest) {
        (Some(live), Manifest::Edited { old, new }) if !Documents::is_private(id.at()) => {
            let mut document = live.clone();
            reapply(&mut document, old, new);
            document
        }
        _ => manifest.proposed().clone(),
    }
}
