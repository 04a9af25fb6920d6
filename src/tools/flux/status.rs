//! What a Flux object's status says of how far its list can be trusted.

use std::hash::BuildHasher;

use serde_json::Value;

use super::names::{HELM_RELEASE, KUSTOMIZATION};
use crate::{
    model::{Apply, Kind, Name},
    tools::{
        Document,
        json::{code, condition, items, text},
    },
};

const SUCCEEDED: &str = "ReconciliationSucceeded";
const ROLLED_BACK: &str = "RollbackSucceeded";
/// A failure for one of these reasons changed nothing in the cluster, or left the list current.
const HARMLESS_FAILURES: [&str; 4] = ["ArtifactFailed", "BuildFailed", "DependencyNotReady", "HealthCheckFailed"];

/// A HelmRelease's latest release; null if it has had none.
pub fn latest_release(status: &Value) -> &Value {
    items(&status["history"]).iter().max_by_key(|release| release["version"].as_i64()).unwrap_or(&Value::Null)
}

/// Why the list may be ahead of or behind the cluster.
pub fn doubt(kind: &Kind, document: &Document) -> Option<Name> {
    let status = &document.status;
    let ready = condition(&document.status, "Ready");
    let is_harmless =
        |reason: &str| HARMLESS_FAILURES.contains(&reason) || reason == "SourceNotReady" && *kind == *HELM_RELEASE;
    // A rollback rewrites the list, although it leaves `Ready` and `Released` false.
    let is_rolled_back =
        [ready, condition(status, "Remediated")].iter().any(|condition| condition["reason"] == ROLLED_BACK)
            && latest_release(status)["status"] != "failed";

    // A later, harmless failure replaces the reason of `Ready`, so what was half applied shows only elsewhere.
    let last_apply = &status["history"][0]["lastReconciledStatus"];
    let released = condition(status, "Released");
    if *kind == *KUSTOMIZATION && !last_apply.is_null() && *last_apply != SUCCEEDED && !is_harmless(text(last_apply)) {
        return Some(code(last_apply));
    }
    if *kind == *HELM_RELEASE && released["status"] == "False" && !is_rolled_back {
        return Some(code(&released["reason"]));
    }
    let reason = text(&ready["reason"]);
    let has_failed = ready["status"] == "False" && !is_harmless(reason) && !(reason == ROLLED_BACK && is_rolled_back);
    if has_failed || ready["status"] == "Unknown" {
        return Some(code(&ready["reason"]));
    }
    // The first lags after a failed health check, and the second under suspension.
    let observed =
        [status, ready].map(|part| part["observedGeneration"].as_i64().unwrap_or_default()).into_iter().max()?;
    (0 < observed && observed < document.metadata.generation.unwrap_or_default())
        .then(|| "GenerationNotObserved".into())
}

/// A Kustomization's latest apply. Its history counts them; before it had one, only the time of `Ready` moved.
pub fn last_apply(status: &Value) -> Apply {
    let ready = condition(status, "Ready");
    let last = &status["history"][0];
    let number = |parts: &[&Value]| foldhash::quality::FixedState::default().hash_one(parts);
    match (text(&ready["status"]), text(&last["lastReconciledStatus"])) {
        ("Unknown", _) => Apply::Running,
        // A health check comes after the apply, and has succeeded in that.
        ("True", SUCCEEDED) | ("False", "HealthCheckFailed") => {
            Apply::Succeeded(number(&[&last["lastReconciled"], &last["totalReconciliations"]]))
        }
        ("True", _) => Apply::Succeeded(number(&[&ready["lastTransitionTime"]])),
        _ => Apply::Other,
    }
}
