//! The little that is kept of an object.

use internment::ArcIntern;
use triomphe::ThinArc;

use super::{
    DATA_ANNOTATION, FindingType, FindingTypes, IGNORE_ANNOTATION, Manager, Name, ObjectId, Origin, Revision, Spec,
    ToolConfig, Uid,
};

/// One object as it was just read.
#[derive(Clone, Debug)]
pub struct Observation {
    pub id: ObjectId,
    pub facts: Facts,
    pub manager: Option<Box<Manager>>,
    pub spec: Option<Box<Spec>>,
    /// Its resourceVersion; empty if unknown. No rule reads this or `created`, so they are no facts.
    pub version: Box<str>,
    /// Set for a manager.
    pub origin: Option<Box<Origin>>,
    /// Seconds since 1970, or 0 if unknown.
    pub created: u32,
    /// Set if it stores a revision of a manager.
    pub revision: Option<Box<Revision>>,
    /// What a list's entry for it would be read as, if that is another name than its own.
    pub misread_as: Option<ObjectId>,
    /// Set if it was read as a tool's settings. It then stands for nothing else.
    pub config: Option<ToolConfig>,
}

/// What the rules read of a live object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub uid: Uid,
    /// Objects of one manager mostly carry the same stamps, so they share them.
    pub stamps: ArcIntern<Stamps>,
    pub owners: Option<ThinArc<(), Owner>>,
}

impl Facts {
    pub fn owners(&self) -> &[Owner] {
        self.owners.as_ref().map_or(&[], |owners| &owners.slice)
    }

    pub fn is(&self, marks: Marks) -> bool {
        self.stamps.marks.intersects(marks)
    }
}

/// An owner reference.
#[derive(Clone, Debug, PartialEq)]
pub struct Owner {
    /// Its apiVersion and kind, as written.
    pub written_type: ArcIntern<(Name, Name)>,
    pub name: Box<str>,
    pub uid: Uid,
}

/// Raw evidence. Only the rules can tell which of it is a claim.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stamps {
    pub labels: Box<[Pair]>,
    pub annotations: Box<[Pair]>,
    /// The likeliest creator first. Empty if unknown.
    pub field_managers: Box<[FieldManager]>,
    pub finalizers: Box<[Name]>,
    pub marks: Marks,
}

/// Some of an object's field managers, as one bit for each position.
pub type FieldManagerSet = u32;

/// A label or an annotation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pair {
    pub key: Name,
    pub value: Name,
    /// The field managers that own its key. Empty if none is recorded.
    pub authors: FieldManagerSet,
}

/// A program that has written an object, by the name that `managedFields` has for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldManager {
    pub name: Name,
    /// For a deployer, the field managers that it applied no earlier than. Times themselves would make every object's
    /// stamps differ, and change with every update.
    pub follows: FieldManagerSet,
}

impl Stamps {
    pub fn label(&self, key: &str) -> Option<&Name> {
        self.label_pair(key).map(|pair| &pair.value)
    }

    pub fn annotation(&self, key: &str) -> Option<&Name> {
        self.annotation_pair(key).map(|pair| &pair.value)
    }

    pub fn label_pair(&self, key: &str) -> Option<&Pair> {
        self.labels.iter().find(|pair| *pair.key == *key)
    }

    pub fn annotation_pair(&self, key: &str) -> Option<&Pair> {
        self.annotations.iter().find(|pair| *pair.key == *key)
    }

    /// The field managers that pass a test.
    pub fn field_managers_where(&self, wanted: impl Fn(&str) -> bool) -> FieldManagerSet {
        self.field_managers
            .iter()
            .enumerate()
            .filter(|(_, known)| wanted(&known.name))
            .fold(0, |set, (bit, _)| set | 1 << bit)
    }

    /// Who wrote a label or annotation. Where that isn't recorded, all the object's field managers stand in.
    pub fn authors(&self, pair: &Pair) -> FieldManagerSet {
        if pair.authors == 0 { self.field_managers_where(|_| true) } else { pair.authors }
    }

    pub fn has_author(&self, pair: &Pair, wanted: impl Fn(&str) -> bool) -> bool {
        self.authors(pair) & self.field_managers_where(wanted) != 0
    }

    /// What the data annotation says, if it is `true` or `false`.
    pub fn is_marked_as_data(&self) -> Option<bool> {
        self.annotation(DATA_ANNOTATION)?.trim().to_ascii_lowercase().parse().ok()
    }

    /// An item of the ignore annotation that names no type, and so silences nothing.
    pub fn mistaken_ignore(&self) -> Option<&str> {
        let value = self.annotation(IGNORE_ANNOTATION)?.trim();
        let is_switch = ["true", "false"].iter().any(|switch| value.eq_ignore_ascii_case(switch));
        value.split(',').map(str::trim).find(|name| !is_switch && name.parse::<FindingType>().is_err())
    }

    /// The finding types that the ignore annotation names.
    pub fn ignored(&self) -> FindingTypes {
        match self.annotation(IGNORE_ANNOTATION) {
            Some(value) if value.trim().eq_ignore_ascii_case("true") => FindingTypes::ALL,
            Some(value) => value.split(',').filter_map(|name| name.trim().parse().ok()).collect(),
            None => FindingTypes::NONE,
        }
    }
}

bitflags::bitflags! {
    /// What is known of an object besides its labels and annotations.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Marks: u16 {
        const DELETING = 1;
        /// It carries a stamp that names another object, and so was copied from that.
        const COPY = 1 << 1;
        /// Made by hand, with kubectl.
        const BY_KUBECTL = 1 << 2;
        /// It is labelled as a part of Argo CD or Flux itself.
        const PART_OF_A_TOOL = 1 << 3;
        /// Restored by Velero, which may have replaced its field managers.
        const RESTORED = 1 << 4;
        /// Made by Kubernetes itself.
        const BUILT_IN = 1 << 5;
        /// It has owner references, whether or not they were kept.
        const OWNED = 1 << 6;
        /// It exists, but its metadata couldn't be decoded.
        const OPAQUE = 1 << 7;
        /// Its `allow-deletion` annotation holds its own UID or name.
        const ALLOWED = 1 << 8;
        /// Objects about which nothing is ever reported.
        const UNJUDGED = Self::DELETING.bits() | Self::OPAQUE.bits();
    }
}
