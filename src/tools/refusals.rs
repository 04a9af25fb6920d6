//! The updates that the API server refuses as invalid. A manager that is told to force deletes the object instead.

use std::cell::LazyCell;

use serde_json::Value;

use super::{
    Lookup, NotRead, change::Manifest, consequences::Goes, data::claims_under, is_data_kind, json::items, renderer_of,
};
use crate::{
    index::{Documents, Index},
    model::{Effect, ObjectId, Spec, Why, kinds},
};

const SIZE: &str = "/spec/resources/requests/storage";
/// A claim that lacks one of these may still be given it.
const SET_ONCE: [&str; 2] = ["/spec/storageClassName", "/spec/volumeName"];

/// `Ok` if the update surely is refused, and `Err` with a doubt if it may be. `None` if it is accepted.
pub fn refusal(lookup: &Lookup, id: &ObjectId, manifest: &Manifest) -> Option<Goes> {
    let doubt = Err(Effect::uncertain(Why::Recreated));
    let live = LazyCell::new(|| lookup.document(id));
    let (old, new, is_old_the_live) = match manifest {
        Manifest::Same(_) => return None,
        Manifest::Edited { old, new } => (old, new, false),
        // What it was isn't known, so the live object stands in, with all its defaults.
        Manifest::New(_) if lookup.live(id) == Ok(None) || Documents::is_private(id.at()) => return None,
        Manifest::New(new) => match &*live {
            Ok(live) => (live, new, true),
            Err(NotRead) => return Some(Err(NotRead.into())),
        },
    };
    let differs = |field: &str| {
        let [old, new] = [old, new].map(|object| object.pointer(field).unwrap_or(&Value::Null));
        if is_old_the_live { !is_within(new, old) } else { old != new }
    };
    let mut changed: Vec<_> = immutable_fields(id, old).iter().copied().filter(|field| differs(field)).collect();
    if *id.kind() == *kinds::VOLUME_CLAIM {
        let is_newly_given = |field: &&str| old.pointer(field).is_none_or(Value::is_null);
        if live.is_err() && !changed.is_empty() && changed.iter().all(is_newly_given) {
            return Some(doubt);
        }
        changed.retain(|field| !(is_newly_given(field) && live.as_ref().is_ok_and(|live| takes(live, field, new))));
    }
    if !changed.is_empty() {
        return Some(if is_old_the_live && *id.kind() != *kinds::VOLUME_CLAIM { doubt } else { Ok(()) });
    }
    if *id.kind() == *kinds::VOLUME_CLAIM && differs(SIZE) {
        // It may have been grown by hand.
        let current = live.as_ref().ok().filter(|live| live.pointer(SIZE).is_some()).unwrap_or(old);
        return refusal_of_resizing(lookup.index, id, current, new);
    }
    (differs("/spec") && has_unknown_rules(lookup.index, id)).then_some(doubt)
}

/// A claim can only grow, and only once it is bound.
fn refusal_of_resizing(index: &Index, claim: &ObjectId, current: &Value, proposed: &Value) -> Option<Goes> {
    if matches!(index.spec(claim), Some(Spec::Claim(spec)) if spec.volume.is_none()) {
        return Some(Ok(()));
    }
    match (size(current), size(proposed)) {
        (Some(current), Some(proposed)) => (proposed < current).then_some(Ok(())),
        _ => Some(Err(Effect::uncertain(Why::Recreated))),
    }
}

/// Whether a live claim takes a field that its manifest newly gives. It may have that value already, as a default.
fn takes(live: &Value, field: &str, manifest: &Value) -> bool {
    match live.pointer(field).filter(|value| !value.is_null()) {
        Some(value) => manifest.pointer(field).is_some_and(|given| is_within(given, value)),
        None => SET_ONCE.contains(&field),
    }
}

fn size(claim: &Value) -> Option<u64> {
    let size = claim.pointer(SIZE)?;
    size.as_u64().or_else(|| parse_size::parse_size(size.as_str()?).ok())
}

/// Whether a live value has all that a manifest's says.
fn is_within(given: &Value, live: &Value) -> bool {
    match given {
        Value::Null => true,
        Value::Object(fields) => fields.iter().all(|(key, value)| is_within(value, &live[key])),
        Value::Array(given) => {
            given.len() == items(live).len()
                && given.iter().zip(items(live)).all(|(given, live)| is_within(given, live))
        }
        other => other == live,
    }
}

fn immutable_fields(id: &ObjectId, old: &Value) -> &'static [&'static str] {
    match (id.kind().group(), id.kind().name()) {
        ("", "Secret" | "ConfigMap") if old["immutable"] == true => {
            &["/data", "/stringData", "/binaryData", "/immutable", "/type"]
        }
        ("", "Secret") => &["/type"],
        ("", "Service") => &["/spec/clusterIP"],
        ("", "PersistentVolumeClaim") => &[
            "/spec/accessModes",
            "/spec/storageClassName",
            "/spec/selector",
            "/spec/volumeMode",
            "/spec/volumeName",
            "/spec/dataSource",
            "/spec/dataSourceRef",
            "/spec/resources/limits",
        ],
        ("", "PersistentVolume") => &[
            "/spec/csi",
            "/spec/hostPath",
            "/spec/local",
            "/spec/nfs",
            "/spec/iscsi",
            "/spec/fc",
            "/spec/nodeAffinity",
            "/spec/volumeMode",
        ],
        ("apps", "Deployment" | "DaemonSet" | "ReplicaSet") => &["/spec/selector"],
        ("apps", "StatefulSet") => {
            &["/spec/selector", "/spec/serviceName", "/spec/volumeClaimTemplates", "/spec/podManagementPolicy"]
        }
        ("batch", "Job") => &["/spec/template", "/spec/selector", "/spec/completionMode"],
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => &["/roleRef"],
        ("storage.k8s.io", "StorageClass") => &["/provisioner", "/parameters", "/reclaimPolicy", "/volumeBindingMode"],
        _ => &[],
    }
}

/// Of the objects that hold data or may own some, whether some edit of it would be refused.
pub fn may_ever_be_refused(index: &Index, id: &ObjectId) -> bool {
    [&*kinds::VOLUME_CLAIM, &*kinds::VOLUME, &*kinds::STATEFUL_SET].contains(&id.kind()) || has_unknown_rules(index, id)
}

/// An operator's webhook or schema may refuse any edit. That is worth a doubt only where data is at stake.
fn has_unknown_rules(index: &Index, id: &ObjectId) -> bool {
    let is_an_operators = id.kind().group().contains('.') && renderer_of(id.kind()).is_none();
    is_an_operators && (is_data_kind(&index.settings, id.kind()) || !claims_under(index, id).is_empty())
}
