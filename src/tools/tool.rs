//! All that the rest of the program asks of a tool. A default is the answer of a tool that has no such feature.

use super::{
    claim::{Claim, InferredOwner, Listing, Stamp, Stamped},
    consequences::{Consequences, Request, Retirement},
    estate::Estate,
    metadata::{Document, Metadata},
};
use crate::{
    index::{EvidenceChanges, Index, TrackedReader},
    model::{
        Contents, Destination, Details, Gap, Interests, Kind, Manager, Marks, Name, ObjectId, Origin, Reason, Revision,
        Settings, Stamps,
    },
};

/// The part of an object's metadata that the tools ask to have kept.
#[derive(Default)]
pub struct Kept<'a> {
    pub labels: Vec<(&'a str, &'a str)>,
    pub annotations: Vec<(&'a str, &'a str)>,
    pub marks: Marks,
    /// Whether deletions are predicted, which needs more.
    pub is_for_deletion: bool,
}

impl<'a> Kept<'a> {
    pub fn labels_named(&mut self, metadata: &'a Metadata, keys: &[&str]) {
        self.labels.extend(metadata.labels.iter().filter(|(key, _)| keys.contains(key)));
    }

    pub fn annotations_named(&mut self, metadata: &'a Metadata, keys: &[&str]) {
        self.annotations.extend(metadata.annotations.iter().filter(|(key, _)| keys.contains(key)));
    }
}

/// A deployment tool: Argo CD, Flux or Helm.
pub trait Tool: Sync {
    // What it reads.

    fn interests(&self) -> Interests;

    /// Whether it finds its objects by this label.
    fn tracks_with(&self, label: &str) -> bool;

    /// Picks the labels and annotations that its rules read. It is called for every object.
    fn keep<'a>(&self, id: &ObjectId, metadata: &'a Metadata, kept: &mut Kept<'a>);

    /// Reads one of its own managers.
    fn read_manager(&self, _id: &ObjectId, _document: &Document, _settings: &Settings) -> Option<Manager> {
        None
    }

    fn origin(&self, _manager: &ObjectId, _document: &Document) -> Origin {
        Origin::default()
    }

    /// The cluster that one of its managers' destinations means, if that is one that is read.
    fn target(&self, manager: &ObjectId, _destination: &Destination, _settings: &Settings) -> Option<Name> {
        Some(manager.cluster().clone())
    }

    /// Reads its settings object; without a document, one that can't be decoded.
    fn read_config(&self, _document: Option<&Document>) -> Details {
        Details::default()
    }

    /// The revision of one of its managers that an object stores.
    fn revision_in(&self, _id: &ObjectId, _metadata: &Metadata) -> Option<Revision> {
        None
    }

    /// Decodes the whole JSON of an object that stores a revision. `None` if it can't: the cause could quote a Secret.
    fn read_contents(&self, _object: &ObjectId, _json: &[u8]) -> Option<Contents> {
        None
    }

    /// What its list's entry for an object would be read as, if that is another name than the object's.
    fn misread_as(&self, _id: &ObjectId) -> Option<ObjectId> {
        None
    }

    /// Works out, once for all objects, whatever follows from its managers and settings as a whole.
    fn derive(&self, _index: &mut Index, _changes: &EvidenceChanges) {}

    // Whom an object claims.

    /// Whether managers of this kind apply under the name of this field manager.
    fn applies_as(&self, kind: &Kind, field_manager: &str, settings: &Settings) -> bool;

    /// Its stamps on an object. `earlier` are those of the tools before it.
    fn stamps(&self, object: &Stamped, earlier: &[Stamp]) -> Vec<Stamp>;

    /// The managers that one of its stamps means: several only where a name is in use in several places.
    fn resolve(&self, object: &Stamped, stamp: &Stamp) -> Vec<Claim>;

    /// Whether a manager of this kind on a hub leaves stamps that can't be told from those of a deleted one here.
    fn may_live_elsewhere(&self, _kind: &Kind) -> bool {
        false
    }

    /// The manager for whose own use it made an object.
    fn made_for(&self, _reader: &TrackedReader, _id: &ObjectId, _stamps: &Stamps) -> Option<InferredOwner> {
        None
    }

    /// Why its stamps on an object might be read otherwise, were its settings known.
    fn unread_settings(&self, _object: &Stamped) -> Option<Gap> {
        None
    }

    // What its lists mean.

    /// Whether an object is a hook to managers of this kind.
    fn is_hook(&self, kind: &Kind, stamps: &Stamps) -> bool;

    /// Whether a hook that claims a deleted manager of this kind is an orphan.
    fn leaves_hooks_behind(&self, _kind: &Kind) -> bool {
        true
    }

    /// Whether a hook that claims no manager is surely wanted by none.
    fn is_stray_hook(&self, _object: &Stamped) -> bool {
        false
    }

    /// Whether an entry makes its object a member. `stamps` are those of the live object.
    fn is_member(&self, _entry: &Listing, _stamps: Option<&Stamps>) -> bool {
        true
    }

    /// Whether a member's entry says that the manager applies it, and so competes with `all` the others that do.
    fn contests(&self, _entry: &Listing, _stamps: Option<&Stamps>, _all: &[Listing]) -> bool {
        true
    }

    /// Whether a manager's list leaves out such an object, so that its absence there means nothing.
    fn omits(&self, _object: &Stamped, _manager: &ObjectId) -> Result<bool, Gap> {
        Ok(false)
    }

    /// Why an object that was left behind is meant to stay, going by this tool's marks.
    fn keep_mark(&self, stamps: &Stamps) -> Option<Reason>;

    /// Whether an entry that awaits pruning will be spared.
    fn survives_pruning(&self, _entry: &Listing, _stamps: &Stamps) -> bool {
        false
    }

    // What it deletes.

    /// What it does when an object is deleted. `None` if that is no concern of its.
    fn on_delete(&self, estate: &Estate, id: &ObjectId, request: Request) -> Option<Consequences>;

    /// What a manager deletes once these objects have left its source; without any, on its next sync with pruning.
    /// `None` if it has no such sync.
    fn on_prune(&self, estate: &Estate, manager: &ObjectId, leaving: &[ObjectId]) -> Option<Consequences>;

    /// Whether `on_delete` covers all that this finalizer stands for.
    fn knows_finalizer(&self, _finalizer: &str) -> bool {
        false
    }

    /// Whether a manager has applied an object that it lists, and was the last to stamp it.
    fn holds(&self, estate: &Estate, manager: &ObjectId, object: &ObjectId) -> bool;

    fn retirement(&self, estate: &Estate, manager: &ObjectId) -> Retirement;

    /// The objects of its own that a manager needs, beside its members.
    fn bookkeeping(&self, _estate: &Estate, _manager: &ObjectId) -> Vec<ObjectId> {
        Vec::new()
    }

    /// Whether it runs in this object's namespace, and so may read anything there by name.
    fn lives_beside(&self, _index: &Index, _object: &ObjectId) -> bool {
        false
    }
}
