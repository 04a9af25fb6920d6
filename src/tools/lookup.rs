//! A prediction's window on the clusters. It notes what must still be read, and what couldn't be.

use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeSet,
    rc::Rc,
};

use foldhash::HashMap;
use serde_json::Value;

use crate::{
    index::{DocumentRead, Documents, Index},
    model::{
        ClusterKind, Contents, Gap, Marks, Name, ObjectId, ReadStatus, Revision, Spec, Stamps, Unread, UnreadReason,
    },
};

/// The answer isn't known, which is never the same as "absent".
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NotRead;

/// What a prediction asked for that hasn't been read yet. It must be made again once that has.
#[derive(Default)]
pub struct Wanted {
    pub documents: BTreeSet<DocumentRead>,
    /// Stored managers.
    pub contents: BTreeSet<ObjectId>,
}

/// The index, as the rules of deletion read it.
pub struct Lookup<'a> {
    pub index: &'a Index,
    /// `None` where whole objects are never read, as in the controller.
    documents: Option<&'a Documents>,
    wanted: RefCell<Wanted>,
    unread: RefCell<BTreeSet<Unread>>,
    scans: Rc<IndexScans>,
}

/// What takes a pass over a whole kind or the whole index, and so is worked out once.
#[derive(Default)]
struct IndexScans {
    namespaces_of: RefCell<HashMap<ClusterKind, BTreeSet<Name>>>,
    undecoded: OnceCell<Vec<ObjectId>>,
}

impl<'a> Lookup<'a> {
    /// The findings must have caught up with the index, since the graph is kept up along with them.
    pub fn new(index: &'a Index, documents: Option<&'a Documents>) -> Self {
        Self { index, documents, wanted: Default::default(), unread: Default::default(), scans: Default::default() }
    }

    /// Whether it must do with what the index holds. It then looks at no Pod, and estimates an unread manifest.
    pub fn estimates(&self) -> bool {
        self.documents.is_none()
    }

    /// Another one, which has noted nothing yet.
    pub fn sharing_reads(&self) -> Self {
        Self { scans: Rc::clone(&self.scans), ..Self::new(self.index, self.documents) }
    }

    pub fn want(&self, Wanted { documents, contents }: Wanted) {
        let mut wanted = self.wanted.borrow_mut();
        wanted.documents.extend(documents);
        wanted.contents.extend(contents);
    }

    pub fn take_wanted(&self) -> Wanted {
        self.wanted.take()
    }

    /// Whether the answer will be thrown away, because more must be read first.
    pub fn is_waiting(&self) -> bool {
        let Wanted { documents, contents } = &*self.wanted.borrow();
        !documents.is_empty() || !contents.is_empty()
    }

    pub fn unread(&self) -> BTreeSet<Unread> {
        self.unread.borrow().clone()
    }

    pub fn note_unread(&self, id: &ObjectId, reason: UnreadReason) -> NotRead {
        self.unread.borrow_mut().insert(Unread::object(id, reason));
        NotRead
    }

    /// A live object's stamps, or `Ok(None)` if it surely doesn't exist.
    pub fn live(&self, id: &ObjectId) -> Result<Option<&'a Stamps>, NotRead> {
        match self.index.facts(id) {
            Some(facts) if facts.is(Marks::OPAQUE) => Err(self.note_unread(id, UnreadReason::Kind(Gap::ReadError))),
            Some(facts) => Ok(Some(&facts.stamps)),
            None => match self.index.read_status(id.at(), id.namespace()) {
                ReadStatus::Read | ReadStatus::NotServed => Ok(None),
                ReadStatus::Gap(_) | ReadStatus::Excluded => Err(NotRead),
            },
        }
    }

    /// The objects of which nothing but the name could be read.
    pub fn undecoded(&self) -> &[ObjectId] {
        self.scans.undecoded.get_or_init(|| {
            let opaque = self.index.all_facts().filter(|(_, facts)| facts.is(Marks::OPAQUE));
            opaque.map(|(id, _)| id.clone()).collect()
        })
    }

    /// `Ok(None)` if the object surely doesn't exist, or has no spec that matters.
    pub fn spec(&self, id: &ObjectId) -> Result<Option<&'a Spec>, NotRead> {
        self.live(id).map(|_| self.index.spec(id))
    }

    /// The same for a kind that always has one. An object without it was cut short, and proves nothing.
    pub fn required_spec(&self, id: &ObjectId) -> Result<Option<&'a Spec>, NotRead> {
        let spec = |_| self.index.spec(id).ok_or_else(|| self.note_unread(id, UnreadReason::Kind(Gap::ReadError)));
        self.live(id)?.map(spec).transpose()
    }

    /// None if the object isn't seen.
    pub fn finalizers(&self, id: &ObjectId) -> impl Iterator<Item = &'a str> + use<'a> {
        self.index.facts(id).into_iter().flat_map(|facts| &facts.stamps.finalizers).map(|name| &**name)
    }

    pub fn has_finalizer(&self, id: &ObjectId, wanted: &str) -> bool {
        self.finalizers(id).any(|name| name == wanted)
    }

    fn require(&self, read: DocumentRead, what: &ObjectId) -> Result<&'a Documents, NotRead> {
        let documents = self.documents.ok_or(NotRead)?;
        let result = documents.result(&read).unwrap_or_else(|| {
            self.wanted.borrow_mut().documents.insert(read);
            Err(Gap::Syncing)
        });
        result.map(|()| documents).map_err(|gap| self.note_unread(what, UnreadReason::Kind(gap)))
    }

    /// A whole object; null if it doesn't exist.
    pub fn document(&self, id: &ObjectId) -> Result<Value, NotRead> {
        if self.live(id)?.is_none() {
            return Ok(Value::Null);
        }
        Ok(self.require(DocumentRead::Object(id.clone()), id)?.get(id))
    }

    /// The whole objects of a kind in a namespace, or with an empty one in all.
    pub fn documents(
        &self,
        at: &ClusterKind,
        namespace: &Name,
    ) -> Result<impl Iterator<Item = (&'a ObjectId, Value)> + use<'a>, NotRead> {
        let all = at.id(namespace, "");
        self.documents.ok_or(NotRead)?;
        self.live(&all)?;
        let documents = if self.has_objects(at, namespace) {
            Some(self.require(DocumentRead::List(at.clone(), namespace.clone()), &all)?)
        } else {
            None
        };
        Ok(documents.into_iter().flat_map(move |documents| documents.list(all.clone())))
    }

    fn has_objects(&self, at: &ClusterKind, namespace: &Name) -> bool {
        let mut known = self.scans.namespaces_of.borrow_mut();
        let namespaces = known
            .entry(at.clone())
            .or_insert_with(|| self.index.objects(at).map(|id| id.namespace().clone()).collect());
        if namespace.is_empty() { !namespaces.is_empty() } else { namespaces.contains(namespace) }
    }

    /// The objects that store a stored manager's revisions.
    pub fn stores(&self, stored: &ObjectId) -> Vec<ObjectId> {
        self.index.revisions(stored).iter().map(|revision| revision.object.clone()).collect()
    }

    /// Has a stored manager's list read.
    pub fn request(&self, stored: &ObjectId) {
        if !self.index.is_requested(stored) && self.index.is_installed(stored) {
            self.wanted.borrow_mut().contents.insert(stored.clone());
        }
    }

    pub fn contents(&self, revision: &Revision) -> Result<&'a Contents, NotRead> {
        self.request(&revision.manager);
        let contents = self.index.contents(&revision.object).flatten();
        contents.ok_or_else(|| self.note_unread(&revision.object, UnreadReason::UnreadableManifest))
    }
}
