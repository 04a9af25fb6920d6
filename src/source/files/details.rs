//! What a command may ask of files later. A live cluster can be asked again, but files are read only once.

use foldhash::HashMap;
use serde_json::Value;

use crate::{
    index::{DocumentRead, Documents, Index, ReducedDocument},
    model::{Contents, Gap, Kind, ObjectId},
    tools::derive,
};

#[derive(Default)]
pub struct FileDetails {
    /// As JSON text. A command asks for few of them, so they are parsed only then.
    pub(super) objects: HashMap<ObjectId, String>,
    /// By the object that stores a revision.
    pub(super) contents: HashMap<ObjectId, Option<Contents>>,
}

impl FileDetails {
    /// Gives the index the stored revisions that the tools want.
    pub fn supply_contents(&self, index: &mut Index) {
        derive(index);
        let wanted: Vec<_> = index.wanted_contents().map(|(id, uid)| (id.clone(), uid.clone())).collect();
        for (id, uid) in wanted {
            index.set_contents(&id, &uid, self.contents.get(&id).cloned().flatten());
        }
    }

    /// `plan` and the page ask for every manager, and its status makes each large. One that can't be read stays as it is.
    pub(super) fn reduce_ahead(&mut self, managers: &[Kind]) {
        for (id, json) in self.objects.iter_mut().filter(|(id, _)| managers.contains(id.kind())) {
            if let Ok(reduced) = ReducedDocument::of(id.at(), json.as_bytes()) {
                *json = reduced.into();
            }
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
        for (id, json) in ids.into_iter().filter_map(|id| self.objects.get_key_value(id)) {
            match ReducedDocument::of(id.at(), json.as_bytes()) {
                Ok(document) => documents.add(id.clone(), document),
                Err(_) => result = Err(Gap::ReadError),
            }
        }
        documents.finish(read, result);
    }

    /// A Secret or a ConfigMap, whole if it was read to `Depth::Data`.
    pub fn whole(&self, id: &ObjectId) -> serde_json::Result<Option<Value>> {
        self.objects.get(id).map(|json| serde_json::from_str(json)).transpose()
    }
}
