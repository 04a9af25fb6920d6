//! Helm deletes a hook's live namesake before it makes the hook, or afterwards, and `keep` doesn't stop that.

use crate::model::{ObjectId, kinds};

pub const UPGRADE: [&str; 2] = ["pre-upgrade", "post-upgrade"];

/// `events` is the hook's annotation. Helm never deletes a CRD as a hook.
pub fn is_replaced(id: &ObjectId, events: &str, happening: [&str; 2]) -> bool {
    *id.kind() != *kinds::CRD && events.split(',').any(|event| happening.contains(&&*event.trim().to_lowercase()))
}
