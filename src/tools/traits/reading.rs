//! What a tool has read, and what it makes of that.

use crate::{
    index::{EvidenceChanges, Index},
    model::{Destination, Interests, Manager, Marks, Name, ObjectId, Origin, Settings, Spec, Version},
    tools::metadata::{Document, Metadata},
};

/// The part of an object's metadata that the tools ask to have kept.
#[derive(Default)]
pub struct Kept<'a> {
    pub labels: Vec<(&'a str, &'a str)>,
    pub annotations: Vec<(&'a str, &'a str)>,
    pub marks: Marks,
}

impl<'a> Kept<'a> {
    pub fn labels_named(&mut self, metadata: &'a Metadata, keys: &[&str]) {
        self.labels.extend(metadata.labels.iter().filter(|(key, _)| keys.contains(key)));
    }

    /// Notes whether the object is labelled as a part of the tool of this name.
    pub fn mark_if_part_of(&mut self, metadata: &Metadata, tool: &str) {
        if metadata.labels.get("app.kubernetes.io/part-of") == Some(tool) {
            self.marks.insert(Marks::PART_OF_A_TOOL);
        }
    }

    pub fn annotations_named(&mut self, metadata: &'a Metadata, keys: &[&str]) {
        self.annotations.extend(metadata.annotations.iter().filter(|(key, _)| keys.contains(key)));
    }
}

pub trait Reading {
    /// As people know it.
    fn name(&self) -> &'static str;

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

    /// Reads what a deletion turns on, if the object is one of its own.
    fn read_spec(&self, _id: &ObjectId, _document: &Document, _settings: &Settings) -> Option<Spec> {
        None
    }

    /// Its version, if this Deployment or StatefulSet runs the controller that deletes.
    fn version_run_by(&self, _workload: &ObjectId, _document: &Document) -> Option<Version> {
        None
    }

    /// Works out, once for all objects, whatever follows from its managers and settings as a whole.
    fn derive(&self, _index: &mut Index, _changes: &EvidenceChanges) {}
}
