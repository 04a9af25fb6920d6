//! An AdmissionReview on the wire. A decoder's message can quote the object, so none is passed on.

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use crate::{
    impact::guard::Attempt,
    model::{ClusterKind, Interests, Kind, Propagation, Settings, kinds},
    source::decode,
};

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    request: Review<'a>,
}

/// What the API server asks.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Review<'a> {
    uid: String,
    operation: String,
    pub kind: GroupVersionKind,
    resource: GroupResource,
    user_info: UserInfo,
    dry_run: Option<bool>,
    options: Option<DeleteOptions>,
    #[serde(borrow)]
    old_object: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct GroupVersionKind {
    group: String,
    version: String,
    kind: String,
}

#[derive(Deserialize)]
struct GroupResource {
    group: String,
    resource: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct UserInfo {
    username: String,
    groups: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DeleteOptions {
    propagation_policy: Option<String>,
    orphan_dependents: Option<bool>,
}

/// The object's override. No rule reads it, so the index doesn't keep it.
#[derive(Deserialize)]
struct Annotations {
    #[serde(rename = "kube-ownership.dev/allow-deletion")]
    allow_deletion: Option<String>,
}

#[derive(Deserialize)]
struct WithMetadata {
    metadata: OverrideMetadata,
}

#[derive(Deserialize)]
struct OverrideMetadata {
    uid: String,
    annotations: Option<Annotations>,
}

#[derive(Deserialize)]
struct WithStatus {
    status: VolumeStatus,
}

#[derive(Deserialize)]
struct VolumeStatus {
    phase: String,
}

impl<'a> Review<'a> {
    pub fn parse(body: &'a [u8]) -> Option<Self> {
        serde_json::from_slice::<Envelope>(body).ok().map(|envelope| envelope.request)
    }

    pub fn is_deletion(&self) -> bool {
        self.operation == "DELETE"
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run == Some(true)
    }

    /// As kubectl takes it.
    pub fn resource(&self) -> String {
        let GroupResource { group, resource } = &self.resource;
        if group.is_empty() { resource.clone() } else { format!("{resource}.{group}") }
    }

    /// The name is read from the object, since a request for a whole collection has none.
    pub fn attempt(&self, interests: &Interests, settings: &Settings) -> Option<Attempt> {
        let (json, kind) = (self.old_object?.get(), Kind::new(&self.kind.group, &self.kind.kind));
        let object = decode(&interests.key(&ClusterKind::local(&kind)), json.as_bytes(), settings)?;
        let OverrideMetadata { uid, annotations } = serde_json::from_str::<WithMetadata>(json).ok()?.metadata;
        let allowed_uid = annotations.and_then(|annotations| annotations.allow_deletion);
        let is_released = || serde_json::from_str(json).is_ok_and(|WithStatus { status }| status.phase == "Released");
        Some(Attempt {
            object,
            is_allowed: allowed_uid.is_some_and(|allowed| allowed.trim() == uid),
            is_released: kind == *kinds::VOLUME && is_released(),
            requested_propagation: self.options.as_ref().and_then(DeleteOptions::propagation),
            user: self.user_info.username.clone(),
            groups: self.user_info.groups.clone(),
        })
    }

    pub fn allow(&self, warnings: &[String]) -> Value {
        envelope(json!({"uid": self.uid, "allowed": true, "warnings": warnings}))
    }

    /// Helm shows only warnings, so the lines go out as those too.
    pub fn refuse(&self, lines: &[String]) -> Value {
        let status = json!({"code": 403, "reason": "Forbidden", "message": lines.join("\n")});
        envelope(json!({"uid": self.uid, "allowed": false, "status": status, "warnings": lines}))
    }
}

fn envelope(response: Value) -> Value {
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
}

impl GroupVersionKind {
    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }
}

impl DeleteOptions {
    fn propagation(&self) -> Option<Propagation> {
        match (self.orphan_dependents, self.propagation_policy.as_deref()) {
            (Some(true), _) | (None, Some("Orphan")) => Some(Propagation::Orphan),
            (Some(false), _) | (None, Some("Background")) => Some(Propagation::Background),
            (None, Some("Foreground")) => Some(Propagation::Foreground),
            (None, _) => None,
        }
    }
}
