//! One manager and its objects, apart from how they are written down.

use serde_json::{Value, json};

use super::form::Form;
use crate::support::objects::{
    With, cluster_role, config_map, deployment, secret, service, stateful_set, volume_claim,
};

pub const OPTIONS: &str = "argocd.argoproj.io/sync-options";
/// In a member's name it stands for the unit's tag, which each form supplies through an option of its own.
pub const TAG: &str = "TAG";

#[derive(Clone)]
pub struct Unit {
    pub name: String,
    /// Its folder, which stays when the manager is renamed.
    pub folder: String,
    pub form: Form,
    pub namespace: String,
    pub tag: String,
    pub members: Vec<Value>,
    /// Merged into its manager.
    pub settings: Value,
    pub chart_name: String,
    /// Of its chart, or its Git tag.
    pub version: u32,
    pub has_files: bool,
    pub has_mistyped_kind: bool,
}

impl Unit {
    pub fn new(name: String, form: Form, namespace: String) -> Self {
        let named = |object: Value| {
            let full = format!("{TAG}-{name}-{}", object.name());
            object.with(json!({"metadata": {"name": full}}))
        };
        // With a selector that others share, a StatefulSet would adopt their orphaned revisions, and roll out.
        let selecting = |make: fn(&str, &str) -> Value, end: &str| {
            make("", &format!("{name}-{end}")).with(json!({"metadata": {"name": end}}))
        };
        let marked = |name: &str, key: &str, value: &str| config_map("", name).annotated(key, value);
        let retention = json!({"whenScaled": "Delete", "whenDeleted": "Delete"});
        let set = json!({"replicas": 2, "podManagementPolicy": "Parallel", "persistentVolumeClaimRetentionPolicy": retention});
        let mut members = vec![
            config_map("", "settings").with(json!({"data": {"level": "1"}})),
            config_map("", "moving"),
            secret("", "key").with(json!({"type": "Opaque"})),
            selecting(deployment, "web"),
            selecting(service, "web"),
            selecting(stateful_set, "db").with(json!({"spec": set})),
            volume_claim("", "files"),
            cluster_role("reader", json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}])),
            marked("keep", "helm.sh/resource-policy", "keep"),
        ];
        if form.is_fluxs() {
            members.push(marked("no-prune", "kustomize.toolkit.fluxcd.io/prune", "disabled"));
        } else {
            members.extend(
                [("no-prune", "Prune=false"), ("no-delete", "Delete=false")]
                    .map(|(name, option)| marked(name, OPTIONS, option)),
            );
            members.push(marked("extraneous", "argocd.argoproj.io/compare-options", "IgnoreExtraneous"));
        }
        Self {
            members: members.into_iter().map(named).collect(),
            folder: name.clone(),
            tag: "x".into(),
            settings: json!({}),
            chart_name: "shop".into(),
            version: 1,
            has_files: true,
            has_mistyped_kind: false,
            name,
            form,
            namespace,
        }
    }

    /// Takes out the members whose names end so.
    pub fn take(&mut self, end: &str) -> Vec<Value> {
        self.members.extract_if(.., |member| member.name().ends_with(end)).collect()
    }

    pub fn edit(&mut self, end: &str, change: Value) {
        let edited: Vec<_> = self.take(end).into_iter().map(|member| member.with(change.clone())).collect();
        self.members.extend(edited);
    }

    pub fn set(&mut self, settings: Value) {
        self.settings = self.settings.clone().with(settings);
    }
}
