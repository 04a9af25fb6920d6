//! What a command may ask of files later. A live cluster can be asked again, but files are read only once.

use foldhash::HashMap;
use serde_json::Value;

use super::texts::{TextPosition, Texts};
use crate::{
    index::{DocumentRead, Documents, Index, ReducedDocument},
    model::{Contents, Gap, Kind, ObjectId},
    tools::derive,
};

#[derive(Default)]
pub struct FileDetails {
    /// As JSON text. A command asks for few of them, so they are parsed only then.
    objects: HashMap<ObjectId, TextPosition>,
    texts: Texts,
    /// By the object that stores a revision.
    pub(super) contents: HashMap<ObjectId, Option<Contents>>,
}

impl FileDetails {
    /// Takes an object's JSON in pieces.
    pub(super) fn keep(&mut self, id: ObjectId, json: &[&str]) {
        self.objects.insert(id, self.texts.add(json));
    }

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
        for (id, position) in self.objects.iter_mut().filter(|(id, _)| managers.contains(id.kind())) {
            if let Ok(reduced) = ReducedDocument::of(id.at(), self.texts.get(position).as_bytes()) {
                *position = self.texts.add(&[&String::from(reduced)]);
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
        for (id, position) in ids.into_iter().filter_map(|id| self.objects.get_key_value(id)) {
            match ReducedDocument::of(id.at(), self.texts.get(position).as_bytes()) {
                Ok(document) => documents.add(id.clone(), document),
                Err(_) => result = Err(Gap::ReadError),
            }
        }
        documents.finish(read, result);
    }

    /// A Secret or a ConfigMap, whole if it was read to `Depth::Data`.
    pub fn whole(&self, id: &ObjectId) -> serde_json::Result<Option<Value>> {
        self.objects.get(id).map(|position| serde_json::from_str(self.texts.get(position))).transpose()
    }
}
