//! What a command may ask of files later. A live cluster can be asked again, but files are read only once.

use std::collections::BTreeSet;

use foldhash::HashMap;
use rayon::iter::{IntoParallelIterator, ParallelIterator};
use serde_json::Value;

use crate::{
    index::{DocumentRead, Documents, Index, ReducedDocument},
    model::{Contents, Gap, ObjectId},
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

    pub fn supply_documents(&self, index: &Index, documents: &mut Documents, reads: BTreeSet<DocumentRead>) {
        let reads: Vec<_> = reads.into_iter().map(|read| (self.texts(index, &read), read)).collect();
        let reduced: Vec<_> = reads.into_par_iter().map(|(texts, read)| (reduce(texts), read)).collect();
        for (objects, read) in reduced {
            let mut result = Ok(());
            for (id, document) in objects {
                match document {
                    Ok(document) => documents.add(id.clone(), document),
                    Err(_) => result = Err(Gap::ReadError),
                }
            }
            documents.finish(read, result);
        }
    }

    fn texts(&self, index: &Index, read: &DocumentRead) -> Vec<(&ObjectId, &String)> {
        let ids: Vec<_> = match read {
            DocumentRead::Object(id) => vec![id],
            DocumentRead::List(at, namespace) => {
                index.objects(at).filter(|id| namespace.is_empty() || id.namespace() == namespace).collect()
            }
        };
        ids.into_iter().filter_map(|id| self.objects.get_key_value(id)).collect()
    }

    /// A Secret or a ConfigMap, whole if it was read to `Depth::Data`.
    pub fn whole(&self, id: &ObjectId) -> serde_json::Result<Option<Value>> {
        self.objects.get(id).map(|json| serde_json::from_str(json)).transpose()
    }
}

fn reduce<'a>(texts: Vec<(&'a ObjectId, &String)>) -> Vec<(&'a ObjectId, serde_json::Result<ReducedDocument>)> {
    texts.into_iter().map(|(id, json)| (id, ReducedDocument::of(id.at(), json.as_bytes()))).collect()
}
