//! An AdmissionReview on the wire. A decoder's message can quote the object, so none is passed on.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::ObjectReference;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use crate::{
    impact::guard::{Attempt, Requester, Target, is_point_of_no_return},
    model::{ClusterKind, Interests, Kind, Propagation, Settings, Uid, kinds},
    source::decode,
};

const POD_NAME: &str = "authentication.kubernetes.io/pod-name";
const POD_UID: &str = "authentication.kubernetes.io/pod-uid";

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
    kind: GroupVersionKind,
    resource: GroupResource,
    user_info: UserInfo,
    dry_run: Option<bool>,
    options: Option<DeleteOptions>,
    #[serde(borrow)]
    old_object: Option<&'a RawValue>,
    /// It came by the webhook's entry that fails closed.
    #[serde(skip)]
    pub is_by_closed_entry: bool,
}

#[derive(Deserialize)]
struct GroupVersionKind {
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
    extra: HashMap<String, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DeleteOptions {
    propagation_policy: Option<String>,
    orphan_dependents: Option<bool>,
}

/// What is read of the object besides what the index keeps.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    spec: SpecDetails,
    status: StatusDetails,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SpecDetails {
    persistent_volume_claim_retention_policy: Value,
    versions: Vec<CrdVersion>,
}

#[derive(Deserialize)]
struct CrdVersion {
    served: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StatusDetails {
    phase: String,
    conditions: Option<Vec<Value>>,
}

impl Details {
    fn deletes_claims(&self) -> bool {
        self.spec.persistent_volume_claim_retention_policy["whenDeleted"] == "Delete"
    }

    fn serves_a_kind(&self) -> bool {
        let is_established = |condition: &Value| condition["type"] == "Established" && condition["status"] == "True";
        self.status.conditions.iter().flatten().any(is_established)
            && self.spec.versions.iter().any(|version| version.served)
    }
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

    fn kind(&self) -> Kind {
        Kind::new(&self.kind.group, &self.kind.kind)
    }

    /// As far as that can be told without the object.
    pub fn is_irreversible(&self) -> bool {
        self.is_by_closed_entry || is_point_of_no_return(&self.kind())
    }

    /// The name is read from the object, since a request for a whole collection has none.
    pub fn attempt(&self, interests: &Interests, settings: &Settings) -> Option<Attempt> {
        let json = self.old_object?.get();
        let kind = self.kind();
        let object = decode(&interests.key(&ClusterKind::local(&kind)), json.as_bytes(), settings)?;
        let details = || serde_json::from_str::<Details>(json).unwrap_or_default();
        let is = |wanted: &Kind| kind == *wanted;
        Some(Attempt {
            object,
            is_irreversible: self.is_irreversible() || is(&kinds::STATEFUL_SET) && details().deletes_claims(),
            has_lost_its_binding: is(&kinds::VOLUME) && details().status.phase == "Released"
                || is(&kinds::VOLUME_CLAIM) && details().status.phase == "Lost",
            serves_a_kind: is(&kinds::CRD) && details().serves_a_kind(),
            requested_propagation: self.options.as_ref().and_then(DeleteOptions::propagation),
            requester: self.user_info.requester(),
        })
    }

    pub fn target(&self, Attempt { object, .. }: &Attempt) -> Target {
        let GroupResource { group, resource } = &self.resource;
        Target {
            id: object.id.clone(),
            uid: object.facts.uid.clone(),
            resource: if group.is_empty() { resource.clone() } else { format!("{resource}.{group}") },
            is_generated: false,
        }
    }

    /// For an Event.
    pub fn reference(&self, Attempt { object, .. }: &Attempt) -> ObjectReference {
        let GroupVersionKind { group, version, kind } = &self.kind;
        ObjectReference {
            api_version: Some(if group.is_empty() { version.clone() } else { format!("{group}/{version}") }),
            kind: Some(kind.clone()),
            namespace: (!object.id.namespace().is_empty()).then(|| object.id.namespace().to_string()),
            name: Some(object.id.name().into()),
            uid: Some(object.facts.uid.to_string()),
            ..ObjectReference::default()
        }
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

impl UserInfo {
    fn requester(&self) -> Requester {
        let extra = |key: &str| self.extra.get(key)?.first();
        let pod = extra(POD_NAME).map(|name| (name.clone(), Uid::parse(extra(POD_UID).map_or("", String::as_str))));
        Requester { name: self.username.clone(), groups: self.groups.clone(), pod }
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
