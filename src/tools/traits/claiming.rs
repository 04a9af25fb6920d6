//! Whom an object's stamps name.

use crate::{
    index::{ParentKey, TrackedReader},
    model::{Kind, ObjectId, Settings, Stamps},
    tools::claim::{Claim, InferredOwner, Stamp, Stamped},
};

pub trait Claiming {
    /// Whether managers of this kind apply under the name of this field manager.
    fn applies_as(&self, kind: &Kind, field_manager: &str, settings: &Settings) -> bool;

    /// Its stamps on an object. `earlier` are those of the tools before it.
    fn stamps(&self, object: &Stamped, earlier: &[Stamp]) -> Vec<Stamp>;

    /// The managers that one of its stamps means: several only where a name is in use in several places.
    fn resolve(&self, object: &Stamped, stamp: &Stamp) -> Vec<Claim>;

    /// Adds the names by which it could find an ownerless object, whether or not they count as a claim.
    fn add_parent_keys(&self, _reader: &TrackedReader, _id: &ObjectId, _stamps: &Stamps, _ties: &mut Vec<ParentKey>) {}

    /// Whether a label or annotation is one of its stamps or marks, which no other program finds objects by.
    fn writes_key(&self, key: &str) -> bool;

    /// The manager for whose own use it made an object.
    fn made_for(&self, _reader: &TrackedReader, _id: &ObjectId, _stamps: &Stamps) -> Option<InferredOwner> {
        None
    }
}
