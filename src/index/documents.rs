//! Whole objects, which only the commands that predict deletions read, and only as they come to need them.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde_json::{Value, json};

use crate::model::{ClusterKind, Gap, Name, ObjectId, kinds};

/// Some objects to be read whole.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum DocumentRead {
    Object(ObjectId),
    /// A kind in one namespace, or with an empty one in all.
    List(ClusterKind, Name),
}

impl DocumentRead {
    /// Its kind and namespace.
    pub fn place(&self) -> (&ClusterKind, &Name) {
        match self {
            Self::Object(id) => (id.at(), id.namespace()),
            Self::List(at, namespace) => (at, namespace),
        }
    }
}

/// Objects as JSON text, without their status, annotations and field managers, and without any Secret's or ConfigMap's data.
#[derive(Default)]
pub struct Documents {
    objects: BTreeMap<ObjectId, Box<str>>,
    finished: HashMap<DocumentRead, Result<(), Gap>>,
}

impl Documents {
    /// Whether only the metadata of such objects may be asked for.
    pub fn is_private(at: &ClusterKind) -> bool {
        at.kind == *kinds::SECRET || at.kind == *kinds::CONFIG_MAP
    }

    pub fn add(&mut self, id: ObjectId, object: &Value) {
        let is_kept = |key: &str| match key {
            "metadata" | "status" => false,
            _ => key == "type" || !Self::is_private(id.at()),
        };
        let fields = object.as_object().into_iter().flatten().filter(|(key, _)| is_kept(key));
        let mut kept: Value = fields.map(|(key, value)| (key.clone(), value.clone())).collect();
        let [uid, version, labels] = ["uid", "resourceVersion", "labels"].map(|key| &object["metadata"][key]);
        kept["metadata"] = json!({"uid": uid, "resourceVersion": version, "labels": labels});
        if *id.kind() == *kinds::CRD {
            kept["spec"] = json!({"conversion": object["spec"]["conversion"]});
        }
        self.objects.insert(id, kept.to_string().into());
    }

    pub fn finish(&mut self, read: DocumentRead, result: Result<(), Gap>) {
        self.finished.insert(read, result);
    }

    /// How a read went, or a wider one that covers it. `None` if it is yet to be made.
    pub fn result(&self, read: &DocumentRead) -> Option<Result<(), Gap>> {
        let (at, namespace) = read.place();
        let has_read =
            |namespace: &Name| self.finished.get(&DocumentRead::List(at.clone(), namespace.clone())) == Some(&Ok(()));
        if has_read(&Name::default()) || has_read(namespace) { Some(Ok(())) } else { self.finished.get(read).copied() }
    }

    /// Null if it isn't held.
    pub fn get(&self, id: &ObjectId) -> Value {
        self.objects.get(id).and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }

    /// The objects of a kind in a namespace, or with an empty one in all.
    pub fn list(&self, at: &ClusterKind, namespace: &Name) -> Vec<(ObjectId, Value)> {
        let from = self.objects.range(at.id(namespace, "")..).map(|(id, _)| id);
        let within = from.take_while(|id| id.at() == at && (namespace.is_empty() || id.namespace() == namespace));
        within.map(|id| (id.clone(), self.get(id))).collect()
    }
}
