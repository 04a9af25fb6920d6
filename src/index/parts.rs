//! What the index holds, in a part for each job. The file that is named after a job changes its part.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use foldhash::{HashMap, HashSet};
use k8s_openapi::jiff::civil::Date;

use super::{
    groups::Dependency,
    links::Links,
    node::{Coverage, ManagerRecord, Nodes},
};
use crate::model::{
    Catalog, ClusterKind, Contents, Kind, Manager, ManagerState, Name, ObjectId, Origin, Revision, Spec, Subject,
    Summaries, ToolConfig,
};

const MAX_DIRTY_OBJECTS: usize = 50_000;

/// Which kinds each cluster serves, and how well they are read.
#[derive(Default)]
pub struct Clusters {
    pub catalogs: HashMap<Name, Catalog>,
    /// Each catalog's kinds again, since one group can have thousands to search.
    pub kinds_by_crd_name: HashMap<Name, HashMap<String, Kind>>,
    /// By a watch's kind, and the one name that it selects.
    pub coverage: HashMap<(ClusterKind, Option<Name>), Coverage>,
}

/// Every identity that is live or listed.
#[derive(Default)]
pub struct Objects {
    pub nodes: HashMap<ClusterKind, Nodes>,
    pub live: usize,
    pub keeps_creation_times: bool,
    /// By a hash of the owner's UID.
    pub dependents: Links<u64, ObjectId>,
    pub specs: HashMap<ObjectId, Box<Spec>>,
}

/// The identities that stand for the same object.
#[derive(Default)]
pub struct Spellings {
    /// The objects of kinds that aren't built in, by a hash of their UID.
    pub custom_by_uid: Links<u64, ObjectId>,
    /// Live identities that have one UID, both ways round.
    pub twins: Links<ObjectId, ObjectId>,
    /// Live objects by the other name that an entry for them would be read as, and the same the other way round.
    pub misread: Links<ObjectId, ObjectId>,
    pub misread_as: HashMap<ObjectId, ObjectId>,
}

/// The managers and their lists.
#[derive(Default)]
pub struct Lists {
    pub managers: HashMap<ObjectId, ManagerRecord>,
    pub by_name: Links<ObjectId, ObjectId>,
    pub origins: HashMap<ObjectId, Origin>,
    /// Deleted managers as they last were, for as long as some object bears on them.
    pub departed: HashMap<ObjectId, (ManagerState, Origin)>,
    /// The managers whose record a tool has derived, as they were observed.
    pub observed: HashMap<ObjectId, Manager>,
    /// The managers whose entries must be aligned again.
    pub misaligned: BTreeSet<ObjectId>,
}

/// The revisions of the managers that exist only in storage, as Helm's releases do.
#[derive(Default)]
pub struct Revisions {
    pub revisions: Links<ObjectId, Arc<Revision>>,
    pub revision_in: HashMap<ObjectId, Arc<Revision>>,
    pub owners: Links<ObjectId, ObjectId>,
    /// By the object that stores the revision.
    pub contents: HashMap<ObjectId, Option<Contents>>,
    /// The objects whose contents are still to be read.
    pub wanted: BTreeSet<ObjectId>,
    /// The managers whose contents a command has asked for.
    pub requested: HashSet<ObjectId>,
    /// From a hook to the objects whose contents name it.
    pub hooks: Links<ObjectId, ObjectId>,
}

/// What the rules read besides objects and lists.
#[derive(Default)]
pub struct ToolEvidence {
    /// Each with whether the list in progress has yet to reach it.
    pub configs: BTreeMap<ObjectId, (ToolConfig, bool)>,
    pub summaries: Summaries,
    /// The subjects that have a report, by their kind and name.
    pub reported: Links<ObjectId, Subject>,
    /// The day by which `ignore` rules expire.
    pub today: Option<Date>,
    pub changes: EvidenceChanges,
}

/// What the tools must look at again before anything is judged.
#[derive(Default)]
pub struct EvidenceChanges {
    /// Whether a manager's state, a tool's settings or its other evidence changed, or how well one of them is read.
    pub is_any: bool,
    /// The stored managers whose revisions or owner changed.
    pub stored: HashSet<ObjectId>,
}

impl EvidenceChanges {
    pub fn is_empty(&self) -> bool {
        !self.is_any && self.stored.is_empty()
    }
}

/// What must be judged again.
#[derive(Default)]
pub struct Worklist {
    pub queue: Vec<ObjectId>,
    /// The kinds whose every object is to be queued. That waits, because a list's buffers are still alive.
    pub queued_kinds: HashSet<ClusterKind>,
    /// Dependencies that changed. Their readers are queued once, however often they changed.
    pub changed: HashSet<Dependency>,
    pub dirty: Dirty,
}

impl Worklist {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty() && self.queued_kinds.is_empty() && self.changed.is_empty() && self.dirty.is_empty()
    }
}

/// What may have changed in the reports.
#[derive(Debug, Default)]
pub struct Dirty {
    pub everything: bool,
    pub subjects: HashSet<Subject>,
    /// Subjects of which only the claimants changed, or the findings about these objects.
    pub partly: HashMap<Subject, HashSet<ObjectId>>,
    /// Namespaces that came, went or changed their labels, which bears on every report in them.
    pub namespaces: HashSet<Name>,
    /// The objects that were judged again, or whose spec, list or storage changed. Not kept up under `everything`.
    pub objects: Vec<ObjectId>,
    /// A tool's settings or version changed, which bears on all that it deletes.
    pub tool_settings: bool,
}

impl Dirty {
    fn is_empty(&self) -> bool {
        let Self { everything, subjects, partly, namespaces, objects, tool_settings } = self;
        !(*everything || *tool_settings)
            && subjects.is_empty()
            && partly.is_empty()
            && namespaces.is_empty()
            && objects.is_empty()
    }

    pub(super) fn add_object(&mut self, id: &ObjectId) {
        // While nobody takes them, they must not pile up.
        self.everything |= self.objects.len() >= MAX_DIRTY_OBJECTS;
        if !self.everything {
            self.objects.push(id.clone());
        }
    }
}
