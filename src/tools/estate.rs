//! A prediction's window on the clusters. It notes what must still be read, and what couldn't be.

use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeSet,
};

use foldhash::HashMap;
use serde_json::Value;

use crate::{
    index::{DocumentRead, Index},
    model::{ClusterKind, Contents, Gap, Name, ObjectId, ReadStatus, Revision, Stamps},
};

/// Something that a prediction rests on and couldn't read.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unread {
    pub at: ClusterKind,
    /// Each is empty if all are meant.
    pub namespace: Name,
    pub name: Name,
    pub reason: &'static str,
}

/// What a prediction asked for that hasn't been read yet. It must be made again once that has.
#[derive(Default)]
pub struct Wanted {
    pub documents: BTreeSet<DocumentRead>,
    /// Stored managers.
    pub contents: BTreeSet<ObjectId>,
}

/// The index, as the rules of deletion read it.
pub struct Estate<'a> {
    pub index: &'a Index,
    wanted: RefCell<Wanted>,
    unread: RefCell<BTreeSet<Unread>>,
    by_stamp: OnceCell<HashMap<Name, Vec<ObjectId>>>,
    namespaces_of: RefCell<HashMap<ClusterKind, BTreeSet<Name>>>,
}

impl<'a> Estate<'a> {
    pub fn new(index: &'a Index) -> Self {
        let (wanted, unread, by_stamp, namespaces_of) = Default::default();
        Self { index, wanted, unread, by_stamp, namespaces_of }
    }

    pub fn take_wanted(&self) -> Wanted {
        self.wanted.take()
    }

    pub fn take_unread(&self) -> BTreeSet<Unread> {
        self.unread.take()
    }

    pub fn note_unread(&self, id: &ObjectId, reason: &'static str) {
        let (at, namespace, name) = (id.at().clone(), id.namespace().clone(), id.name().into());
        self.unread.borrow_mut().insert(Unread { at, namespace, name, reason });
    }

    /// A live object's stamps, `Ok(None)` if it surely doesn't exist, or why that isn't known.
    pub fn live(&self, id: &ObjectId) -> Result<Option<&'a Stamps>, Gap> {
        match (self.index.facts(id), self.index.read_status(id.at(), id.namespace())) {
            (Some(facts), _) if facts.is(crate::model::Marks::OPAQUE) => {
                self.note_unread(id, Gap::ReadError.into());
                Err(Gap::ReadError)
            }
            (Some(facts), _) => Ok(Some(&facts.stamps)),
            (None, ReadStatus::Read | ReadStatus::NotServed) => Ok(None),
            (None, ReadStatus::Gap(gap)) => Err(gap),
            (None, ReadStatus::Excluded) => Err(Gap::NotInInput),
        }
    }

    pub fn has_finalizer(&self, id: &ObjectId, wanted: impl Fn(&str) -> bool) -> bool {
        self.index.facts(id).is_some_and(|facts| facts.stamps.finalizers.iter().any(|name| wanted(name)))
    }

    /// The live objects that have a label or an annotation with this value, in no order.
    pub fn stamped_with(&self, value: &str) -> &[ObjectId] {
        let by_stamp = self.by_stamp.get_or_init(|| {
            let mut all = HashMap::<_, Vec<_>>::default();
            for (id, facts) in self.index.all_objects().filter_map(|id| Some((id, self.index.facts(id)?))) {
                for pair in facts.stamps.labels.iter().chain(&facts.stamps.annotations) {
                    let objects = all.entry(pair.value.clone()).or_default();
                    if objects.last() != Some(id) {
                        objects.push(id.clone());
                    }
                }
            }
            all
        });
        by_stamp.get(&Name::from(value)).map_or(&[], Vec::as_slice)
    }

    fn require(&self, read: DocumentRead, what: &ObjectId) -> Result<(), Gap> {
        let result = self.index.documents.result(&read).unwrap_or_else(|| {
            self.wanted.borrow_mut().documents.insert(read);
            Err(Gap::Syncing)
        });
        result.inspect_err(|&gap| self.note_unread(what, gap.into()))
    }

    /// A whole object; null if it doesn't exist.
    pub fn document(&self, id: &ObjectId) -> Result<Value, Gap> {
        if self.live(id)?.is_none() {
            return Ok(Value::Null);
        }
        self.require(DocumentRead::Object(id.clone()), id).map(|()| self.index.documents.get(id))
    }

    /// The whole objects of a kind in a namespace, or with an empty one in all.
    pub fn documents(&self, at: &ClusterKind, namespace: &Name) -> Result<Vec<(ObjectId, Value)>, Gap> {
        let all = at.id(namespace, "");
        self.live(&all)?;
        let mut known = self.namespaces_of.borrow_mut();
        let namespaces = known
            .entry(at.clone())
            .or_insert_with(|| self.index.objects(at).map(|id| id.namespace().clone()).collect());
        if namespaces.is_empty() || !namespace.is_empty() && !namespaces.contains(namespace) {
            return Ok(Vec::new());
        }
        self.require(DocumentRead::List(at.clone(), namespace.clone()), &all)?;
        Ok(self.index.documents.list(at, namespace))
    }

    /// Has a stored manager's list read.
    pub fn request(&self, stored: &ObjectId) {
        if !self.index.is_requested(stored) && self.index.is_installed(stored) {
            self.wanted.borrow_mut().contents.insert(stored.clone());
        }
    }

    pub fn contents(&self, revision: &Revision) -> Option<&'a Contents> {
        self.request(&revision.manager);
        let contents = self.index.contents(&revision.object).flatten();
        if contents.is_none() {
            self.note_unread(&revision.object, "UnreadableManifest");
        }
        contents
    }
}
