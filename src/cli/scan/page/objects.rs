//! The page's table of objects. Everything else names an object by its position here.

use indexmap::IndexSet;
use serde::{Serialize, Serializer};

use crate::model::{ObjectId, text::printable};

#[derive(Default)]
pub struct ObjectTable(IndexSet<ObjectId, foldhash::fast::RandomState>);

impl ObjectTable {
    pub fn position(&mut self, id: &ObjectId) -> usize {
        self.0.insert_full(id.clone()).0
    }

    pub fn positions<'a>(&mut self, ids: impl IntoIterator<Item = &'a ObjectId>) -> Vec<usize> {
        ids.into_iter().map(|id| self.position(id)).collect()
    }
}

impl Serialize for ObjectTable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rows = self.0.iter().map(|id| [id.kind().name(), id.namespace(), id.name(), id.cluster()].map(printable));
        serializer.collect_seq(rows)
    }
}
