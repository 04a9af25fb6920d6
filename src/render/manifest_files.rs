//! Which file holds an object's manifest, where that is written out and not made from a template.

use std::collections::BTreeMap;

use super::{
    checkout::Checkout,
    manifests::{documents, objects, string},
    reads::Reads,
};
use crate::model::ObjectId;

/// It is only for advice, so a very large source isn't searched.
const MAX_FILES: usize = 2000;

/// The manifests in the files of the base that one manager reads.
pub struct ManifestFiles {
    by_kind_and_name: BTreeMap<(String, String), Vec<Found>>,
}

struct Found {
    path: String,
    /// Empty if it is left to the manager.
    namespace: String,
    is_changed: bool,
}

impl ManifestFiles {
    pub fn among(checkout: &Checkout, reads: &Reads) -> Self {
        let is_manifest = |path: &&str| [".yaml", ".yml", ".json"].iter().any(|ending| path.ends_with(ending));
        let paths = checkout.base.below("").filter(is_manifest).filter(|path| reads.cover(path));
        let mut by_kind_and_name = BTreeMap::<_, Vec<_>>::new();
        for path in paths.take(MAX_FILES) {
            let parsed = checkout.base.content(path).and_then(|bytes| documents(&bytes));
            for manifest in objects(parsed.unwrap_or_default()) {
                let metadata = &manifest["metadata"];
                let key = (string(&manifest["kind"]).into(), string(&metadata["name"]).into());
                let namespace = string(&metadata["namespace"]).into();
                let found = Found { path: path.into(), namespace, is_changed: checkout.changed.contains(path) };
                by_kind_and_name.entry(key).or_default().push(found);
            }
        }
        Self { by_kind_and_name }
    }

    /// Of several, such as a base and its patch, the one that the merge changes. `None` if that leaves a choice.
    pub fn holding(&self, id: &ObjectId) -> Option<&str> {
        let namesakes = self.by_kind_and_name.get(&(id.kind().name().into(), id.name().into()))?;
        let is_in_its_namespace = |found: &&Found| found.namespace.is_empty() || found.namespace == **id.namespace();
        let mut candidates: Vec<_> = namesakes.iter().filter(is_in_its_namespace).collect();
        if candidates.len() > 1 {
            candidates.retain(|found| found.is_changed);
        }
        match candidates[..] {
            [only] => Some(&only.path),
            _ => None,
        }
    }
}
