//! Helm deletes a hook's live namesake before it makes the hook, or afterwards, and `keep` doesn't stop that.

use serde_json::Value;

use super::names::HOOK;
use crate::{
    model::{ObjectId, Stamps, Why, kinds},
    render::manifests::string,
    tools::{
        Lookup,
        change::Change,
        consequences::{Consequences, doubt_if},
    },
};

const UPGRADE: [&str; 2] = ["pre-upgrade", "post-upgrade"];
const INSTALL: [&str; 2] = ["pre-install", "post-install"];
const DELETE_POLICY: &str = "helm.sh/hook-delete-policy";

/// `events` is the hook's annotation. Helm never deletes a CRD as a hook.
fn is_replaced(id: &ObjectId, events: &str, happening: [&str; 2]) -> bool {
    *id.kind() != *kinds::CRD && events.split(',').any(|event| happening.contains(&&*event.trim().to_lowercase()))
}

/// The live namesakes of the hooks that an upgrade runs, or else an install.
pub fn replaced_hooks(lookup: &Lookup, change: &Change, is_upgrade: bool) -> Consequences {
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

pub fn is_hook_manifest(manifest: &Value) -> bool {
    manifest["metadata"]["annotations"].get(HOOK).is_some()
}

/// Whether a live object is a hook that each upgrade deletes and makes anew.
pub fn is_replaced_by_upgrades(id: &ObjectId, stamps: &Stamps) -> bool {
    stamps.annotation(HOOK).is_some_and(|events| is_replaced(id, events, UPGRADE))
}
