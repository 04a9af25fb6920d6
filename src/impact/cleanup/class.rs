//! The classes of orphans, and what is asked and said of each orphan.

use crate::{
    impact::references::RBAC,
    model::{Finding, Kind, ObjectId},
};

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString, serde::Serialize)]
#[strum(ascii_case_insensitive)]
pub enum Class {
    Cascades,
    Data,
    InUse,
    Workload,
    /// Only if no other class fits.
    Unused,
    Review,
}

/// Whether objects of a kind do nothing by themselves, so that one which nothing refers to is unused.
pub fn can_be_unused(kind: &Kind) -> bool {
    matches!(
        (kind.group(), kind.name()),
        ("", "ConfigMap" | "Secret" | "ServiceAccount" | "Service") | (RBAC, "Role" | "ClusterRole")
    )
}

/// An orphan, or an unmanaged object, that is to be sorted.
#[derive(Clone)]
pub struct Choice {
    pub finding: Finding,
    /// Somebody picked this very object.
    pub is_named: bool,
}

/// An orphan with its classes.
pub struct Orphan {
    pub id: ObjectId,
    /// All that fit it or anything that goes with it, the gravest first. Never empty.
    pub classes: Vec<Class>,
    pub message: String,
    /// Those that the plan doesn't delete.
    pub used_by: Vec<ObjectId>,
    pub is_planned: bool,
    /// The planned orphans that must have gone before it does.
    pub after: Vec<ObjectId>,
}

impl Orphan {
    /// As in `Data, InUse`.
    pub fn class_names(&self) -> String {
        self.classes.iter().map(Class::to_string).collect::<Vec<_>>().join(", ")
    }
}
