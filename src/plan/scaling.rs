//! The claims that a StatefulSet deletes when it gets fewer replicas.

use std::ops::Range;

use serde_json::Value;

use crate::{
    model::{Effect, ObjectId, Spec, Why, kinds},
    tools::{Lookup, change::Manifest, consequences::Consequences, items, text},
};

/// More than any real StatefulSet has.
const MAX_REPLICAS: usize = 10_000;

/// An autoscaler may overrule the number, so each is uncertain.
pub fn add_scaled_down(lookup: &Lookup, set: &ObjectId, manifest: &Manifest, result: &mut Consequences) {
    if *set.kind() != *kinds::STATEFUL_SET || manifest.is_same() || lookup.live(set) == Ok(None) {
        return;
    }
    let new = &manifest.proposed()["spec"];
    let old = if let Manifest::Edited { old, .. } = manifest { &old["spec"] } else { &Value::Null };
    let policy_of = |spec: &Value| {
        spec["persistentVolumeClaimRetentionPolicy"]["whenScaled"].as_str().map(|policy| policy == "Delete")
    };
    let of_the_live =
        matches!(lookup.index.spec(set), Some(Spec::StatefulSet(live)) if live.deletes_claims_when_scaled);
    if !policy_of(new).unwrap_or(of_the_live && policy_of(old).is_none()) {
        return;
    }
    let live = lookup.document(set).unwrap_or_default();
    let live = live.get("spec").unwrap_or(old);
    let running = ordinals(live, 1);
    // A field that the manifest loses is removed, and so defaults. One that it never had stays.
    let staying = ordinals(new, if old["replicas"].is_null() { running.end - running.start } else { 1 });
    for ordinal in running.take(MAX_REPLICAS).filter(|ordinal| !staying.contains(ordinal)) {
        for template in items(&live["volumeClaimTemplates"]) {
            let name = format!("{}-{}-{ordinal}", text(&template["metadata"]["name"]), set.name());
            let claim = set.beside(&kinds::VOLUME_CLAIM, &name);
            result.delete(lookup, &claim, Why::ScaledDown, |_| Err(Effect::uncertain(Why::ScaledDown)));
        }
    }
}

fn ordinals(spec: &Value, default_replicas: u64) -> Range<u64> {
    let start = spec["ordinals"]["start"].as_u64().unwrap_or_default();
    start..start.saturating_add(spec["replicas"].as_u64().unwrap_or(default_replicas))
}
