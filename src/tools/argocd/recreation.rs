//! What a sync deletes in order to make it anew: hooks, and what it is told to force. No `Prune` option stops either.

use serde_json::Value;

use super::{
    application::sync_options,
    names::{HELM_HOOK, HOOK, SYNC_OPTIONS},
    tracking::options,
};
use crate::{
    model::{Effect, ObjectId, Why, kinds},
    tools::{
        Lookup,
        change::{Change, Manifest},
        consequences::{Consequences, Goes, doubt_if},
        refusals::{may_ever_be_refused, refusal},
    },
};

const DELETE_POLICIES: [&str; 2] = ["argocd.argoproj.io/hook-delete-policy", "helm.sh/hook-delete-policy"];
const SYNC_PHASES: [&str; 4] = ["PreSync", "Sync", "PostSync", "SyncFail"];
const HELM_SYNC_PHASES: [&str; 4] = ["pre-install", "pre-upgrade", "post-install", "post-upgrade"];

/// Helm's annotation counts only without Argo CD's own.
fn runs_in_a_sync(own: Option<&str>, helms: Option<&str>) -> bool {
    let (given, known) = if own.is_some() { (own, SYNC_PHASES) } else { (helms, HELM_SYNC_PHASES) };
    given.unwrap_or_default().split(',').any(|phase| known.contains(&phase.trim()))
}

/// These two are updated in place whatever the options say.
fn is_never_forced(id: &ObjectId) -> bool {
    [&*kinds::CRD, &*kinds::NAMESPACE].contains(&id.kind())
}

/// What one sync of a changed source recreates, if it takes place as `syncs` says.
pub fn add_recreated(lookup: &Lookup, change: &Change, syncs: Goes, result: &mut Consequences) {
    let has_own = |wanted: &str| sync_options(&change.proposed["spec"]).any(|option| option == wanted);
    let is_applied = |manifest: &Manifest| !manifest.is_same() || !has_own("ApplyOutOfSyncOnly=true");
    for (id, manifest) in change.members.iter().filter(|(id, manifest)| is_applied(manifest) && !is_never_forced(id)) {
        let given = annotation(manifest.proposed(), SYNC_OPTIONS).unwrap_or_default().split(',').map(str::trim);
        let live = lookup.index.facts(id).into_iter().flat_map(|facts| options(&facts.stamps, SYNC_OPTIONS));
        let all: Vec<_> = given.chain(live).collect();
        if !all.contains(&"Force=true") {
            continue;
        }
        if all.contains(&"Replace=true") || has_own("Replace=true") {
            result.delete(lookup, id, Why::Recreated, |_| syncs);
        } else if refusal(lookup, id, manifest).is_some() {
            // Only a client-side apply is forced.
            result.delete(lookup, id, Why::Recreated, |_| Err(Effect::uncertain(Why::Recreated)));
        }
    }
    for (id, hook) in change.lasting_hooks() {
        let [own, helms] = [HOOK, HELM_HOOK].map(|key| annotation(hook, key));
        let policies =
            DELETE_POLICIES.iter().filter_map(|key| annotation(hook, key)).flat_map(|given| given.split(','));
        let policies: Vec<_> = policies.collect();
        let is_for_failures = |policy: &str| ["HookFailed", "hook-failed"].contains(&policy.trim());
        let is_deleted_only_on_failure = !policies.is_empty() && policies.into_iter().all(is_for_failures);
        let waits_for_a_failure = own == Some("SyncFail") || is_deleted_only_on_failure;
        if runs_in_a_sync(own, helms) {
            result
                .delete(lookup, id, Why::HookReplaced, |_| doubt_if(waits_for_a_failure, Why::HookReplaced).and(syncs));
        }
    }
}

fn annotation<'a>(manifest: &'a Value, key: &str) -> Option<&'a str> {
    manifest["metadata"]["annotations"][key].as_str()
}

/// Going by the live object alone.
pub fn after_some_edit(lookup: &Lookup, id: &ObjectId) -> Option<Why> {
    let stamps = &lookup.index.facts(id)?.stamps;
    let [own, helms] = [HOOK, HELM_HOOK].map(|key| stamps.annotation(key).map(|value| &**value));
    if runs_in_a_sync(own, helms) {
        return Some(Why::HookReplaced);
    }
    let has = |wanted: &str| options(stamps, SYNC_OPTIONS).any(|option| option == wanted);
    let is_forced = has("Force=true") && !is_never_forced(id);
    (is_forced && (has("Replace=true") || may_ever_be_refused(lookup.index, id))).then_some(Why::Recreated)
}
