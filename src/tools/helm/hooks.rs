//! Helm deletes a hook's live namesake before it makes the hook, or afterwards, and `keep` doesn't stop that.

use super::names::HOOK;
use crate::{
    model::{ObjectId, Why, kinds},
    render::manifests::string,
    tools::{
        Lookup,
        change::Change,
        consequences::{Consequences, doubt_if},
    },
};

pub const UPGRADE: [&str; 2] = ["pre-upgrade", "post-upgrade"];
const INSTALL: [&str; 2] = ["pre-install", "post-install"];
const DELETE_POLICY: &str = "helm.sh/hook-delete-policy";

/// `events` is the hook's annotation. Helm never deletes a CRD as a hook.
pub fn is_replaced(id: &ObjectId, events: &str, happening: [&str; 2]) -> bool {
    *id.kind() != *kinds::CRD && events.split(',').any(|event| happening.contains(&&*event.trim().to_lowercase()))
}

pub fn replaced(lookup: &Lookup, change: &Change, is_upgrade: bool) -> Consequences {
    let mut result = Consequences::default();
    for (id, hook) in change.lasting_hooks() {
        let annotation = |key: &str| string(&hook["metadata"]["annotations"][key]);
        if is_replaced(id, annotation(HOOK), if is_upgrade { UPGRADE } else { INSTALL }) {
            // Under any other policy the hook fails to be made, and may be cleared away.
            let policy = annotation(DELETE_POLICY);
            let is_sure = policy.is_empty() || policy.contains("before-hook-creation");
            result.delete(lookup, id, Why::HookReplaced, |_| doubt_if(!is_sure, Why::HookReplaced));
        }
    }
    result
}
