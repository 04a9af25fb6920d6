//! What would keep the steps from binding the volume, or make them lose one.

use serde_json::Value;

use super::Refusal;
use crate::{
    model::{ObjectId, Spec, text::printable},
    tools::{Lookup, items, text},
    verdict::Graph,
};

const BOUND_BY_CONTROLLER: &str = "pv.kubernetes.io/bound-by-controller";

pub fn check_volume(lookup: &Lookup, volume: &ObjectId, document: &Value) -> Result<(), Refusal> {
    if lookup.index.is_terminating(volume) {
        return Err(Refusal(format!(
            "{volume} is itself being deleted, which can't be undone. Set its reclaim policy to Retain, save its \
             manifest, and create it again from that once it has gone"
        )));
    }
    check_policy_stays(lookup, volume, document)
}

/// A manager sets the policy that its source has. That isn't `Retain` if the volume lacks it, or has it from kubectl.
pub fn check_policy_stays(lookup: &Lookup, volume: &ObjectId, document: &Value) -> Result<(), Refusal> {
    const POLICY: &str = "persistentVolumeReclaimPolicy";
    let index = lookup.index;
    let is_patched = items(&document["metadata"]["managedFields"]).iter().any(|entry| {
        text(&entry["manager"]).starts_with("kubectl-")
            && entry["fieldsV1"]["f:spec"][format!("f:{POLICY}")].is_object()
    });
    let differs_from_its_source = |manager: &ObjectId| {
        let is_out_of_sync =
            matches!(index.spec(manager), Some(Spec::Application(spec)) if spec.not_synced.contains(volume));
        document["spec"][POLICY] != "Retain" || is_patched || is_out_of_sync
    };
    match Graph(index).managers(volume).sources(index).into_iter().find(differs_from_its_source) {
        Some(manager) => Err(Refusal(format!(
            "{manager} applies {volume}, and would set its reclaim policy back. First give it `{POLICY}: Retain` in that source"
        ))),
        None => Ok(()),
    }
}

/// The next claim will be as the live one is, so that must fit the volume.
pub fn check_claim(claim: &ObjectId, live: &Value, volume: &ObjectId, document: &Value) -> Result<(), Refusal> {
    if live.is_null() {
        return Ok(());
    }
    let wanted = &live["spec"];
    let offered = &document["spec"];
    if let Some(named) = wanted["volumeName"].as_str().filter(|name| *name != volume.name())
        && live["metadata"]["annotations"][BOUND_BY_CONTROLLER].is_null()
    {
        return Err(Refusal(format!(
            "{claim} asks for the volume {} by name. Take `volumeName` out of its source, or name this volume there",
            printable(named)
        )));
    }
    let request = text(&wanted["resources"]["requests"]["storage"]);
    let capacity = text(&offered["capacity"]["storage"]);
    let volume_mode = |spec: &Value| spec["volumeMode"].as_str().unwrap_or("Filesystem").to_owned();
    let lacking = items(&wanted["accessModes"]).iter().find(|mode| !items(&offered["accessModes"]).contains(mode));
    let misfit = if bytes(request) > bytes(capacity) {
        format!("{request}, and it has {capacity}")
    } else if let Some(mode) = lacking {
        format!("the access mode {}", text(mode))
    } else if volume_mode(wanted) != volume_mode(offered) {
        format!("the volume mode {}", volume_mode(wanted))
    } else {
        return Ok(());
    };
    Err(Refusal(format!("{volume} can't satisfy {claim}, which asks for {}", printable(&misfit))))
}

/// The API server writes a quantity that is no whole number of bytes in thousandths.
fn bytes(quantity: &str) -> Option<u64> {
    match quantity.strip_suffix('m') {
        Some(thousandths) => thousandths.parse::<u64>().ok().map(|count| count.div_ceil(1000)),
        None => parse_size::parse_size(quantity).ok(),
    }
}
