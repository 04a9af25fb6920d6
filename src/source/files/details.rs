//! What a command may ask of files later, as it would ask a live cluster.

use std::io;

use foldhash::HashMap;
use serde_json::Value;

use super::kept::KeptJson;
use crate::{
    index::{DocumentRead, Documents, Index, ReducedDocument},
    model::{Contents, Gap, Kind, ObjectId},
    tools::derive,
};

#[derive(Default)]
pub struct FileDetails {
    objects: HashMap<ObjectId, KeptJson>,
    /// By the object that stores a revision.
    pub(super) contents: HashMap<ObjectId, Option<Contents>>,
}

impl FileDetails {
    /// Of two copies, the later counts.
    pub(super) fn set_objects(&mut self, objects: Vec<(ObjectId, KeptJson)>, managers: &[Kind]) {
        self.objects = objects.into_iter().collect();
        // `plan` and the page ask for every manager, and its status makes each large. One that can't be read fails then.
        for (id, kept) in self.objects.iter_mut().filter(|(id, _)| managers.contains(id.kind())) {
            if let Ok(reduced) = reduce(id, kept) {
                *kept = KeptJson::in_memory(reduced);
            }
        }
    }

    /// Gives the index the stored revisions that the tools want.
    pub fn supply_contents(&self, index: &mut Index) {
        derive(index);
        let wanted: Vec<_> = index.wanted_contents().map(|(id, uid)| (id.clone(), uid.clone())).collect();
        for (id, uid) in wanted {
            index.set_contents(&id, &uid, self.contents.get(&id).cloned().flatten());
        }
    }

    pub fn supply_documents(&self, index: &Index, documents: &mut Documents, read: DocumentRead) {
        let ids: Vec<_> = match &read {
            DocumentRead::Object(id) => vec![id],
            DocumentRead::List(at, namespace) => {
                index.objects(at).filter(|id| namespace.is_empty() || id.namespace() == namespace).collect()
            }
        };
        let mut result = Ok(());
        for (id, kept) in ids.into_iter().filter_map(|id| self.objects.get_key_value(id)) {
            match reduce(id, kept) {
                Ok(document) => documents.add(id.clone(), document),
                Err(_) => result = Err(Gap::ReadError),
            }
        }
        documents.finish(read, result);
    }

    /// A Secret or a ConfigMap, whole if it was read to `Depth::Data`.
    pub fn whole(&self, id: &ObjectId) -> io::Result<Option<Value>> {
        let Some(kept) = self.objects.get(id) else { return Ok(None) };
        Ok(Some(serde_json::from_slice(&kept.read()?)?))
    }
}

fn reduce(id: &ObjectId, kept: &KeptJson) -> io::Result<ReducedDocument> {
    Ok(ReducedDocument::of(id.at(), &kept.read()?)?)
}
