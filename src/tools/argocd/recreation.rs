//! What a sync deletes in order to make it anew: hooks, and what it is told to force. No `Prune` option stops either.

use super::{
    names::{HELM_HOOK, HOOK, SYNC_OPTIONS},
    tracking::options,
};
use crate::{
    model::{ObjectId, Why, kinds},
    tools::{Lookup, refusals::may_ever_be_refused},
};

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
