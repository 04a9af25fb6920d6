//! What one object's spec refers to by name.

use serde_json::Value;

use crate::{
    model::{ClusterKind, Kind, ObjectId, builtin},
    tools::{items, text},
};

pub const RBAC: &str = "rbac.authorization.k8s.io";

/// The kinds that are Pods or hold a template for them.
pub const WORKLOADS: &[(&str, &str)] = &[
    ("", "Pod"),
    ("", "PodTemplate"),
    ("", "ReplicationController"),
    ("apps", "Deployment"),
    ("apps", "ReplicaSet"),
    ("apps", "StatefulSet"),
    ("apps", "DaemonSet"),
    ("batch", "Job"),
    ("batch", "CronJob"),
];

pub fn is_workload(kind: &Kind) -> bool {
    WORKLOADS.iter().any(|(group, name)| kind.is(group, name))
}

/// A Pod itself, or a workload's template for one.
pub fn pod_of(workload: &Value) -> &Value {
    let templates =
        [&workload["spec"]["jobTemplate"]["spec"]["template"], &workload["spec"]["template"], &workload["template"]];
    templates.into_iter().find(|template| template.is_object()).unwrap_or(workload)
}

/// They may not exist. A StatefulSet's claims are named with `*` for the ordinal.
pub fn referred_to_by(user: &ObjectId, document: &Value) -> Vec<ObjectId> {
    let mut referred = Referred { user, found: Vec::new() };
    if is_workload(user.kind()) {
        referred.by_pod(&pod_of(document)["spec"]);
    }
    referred.by_other(document);
    referred.found
}

/// Calls `each` with every key in a value, at any depth, and what it holds; for an array, with each item.
fn walk<'a>(value: &'a Value, each: &mut impl FnMut(&'a str, &'a Value)) {
    for (key, held) in value.as_object().into_iter().flatten() {
        for item in if held.is_array() { items(held) } else { std::slice::from_ref(held) } {
            each(key, item);
            walk(item, each);
        }
    }
}

/// Gathers what one object refers to.
struct Referred<'a> {
    user: &'a ObjectId,
    found: Vec<ObjectId>,
}

impl Referred<'_> {
    /// Without a namespace it takes the user's.
    fn add(&mut self, (group, kind): (&str, &str), namespace: &Value, name: &str) {
        let kind = Kind::new(group, kind);
        let namespace = match builtin::is_namespaced(&kind) {
            Some(false) => "",
            _ => namespace.as_str().filter(|namespace| !namespace.is_empty()).unwrap_or(self.user.namespace()),
        };
        self.found.extend((!name.is_empty()).then(|| ClusterKind::new(self.user.cluster(), &kind).id(namespace, name)));
    }

    fn core(&mut self, kind: &str, name: &Value) {
        self.add(("", kind), &Value::Null, text(name));
    }

    fn by_pod(&mut self, spec: &Value) {
        let account =
            [&spec["serviceAccountName"], &spec["serviceAccount"]].into_iter().find(|name| !text(name).is_empty());
        self.core("ServiceAccount", account.unwrap_or(&"default".into()));
        self.add(("scheduling.k8s.io", "PriorityClass"), &Value::Null, text(&spec["priorityClassName"]));
        self.core("Service", &spec["subdomain"]);
        for volume in items(&spec["volumes"]).iter().filter(|volume| volume["ephemeral"].is_object()) {
            self.core("PersistentVolumeClaim", &format!("{}-{}", self.user.name(), text(&volume["name"])).into());
        }
        walk(spec, &mut |key, value| match key {
            "configMap" | "configMapRef" | "configMapKeyRef" => self.core("ConfigMap", &value["name"]),
            "secret" | "secretRef" | "secretKeyRef" | "nodePublishSecretRef" | "imagePullSecrets" => {
                self.core("Secret", &value["name"])
            }
            "secretName" => self.core("Secret", value),
            "claimName" => self.core("PersistentVolumeClaim", value),
            _ => {}
        });
    }

    fn by_other(&mut self, document: &Value) {
        let spec = &document["spec"];
        let here = &Value::Null;
        let storage_class = ("storage.k8s.io", "StorageClass");
        match self.user.kind().name() {
            "StatefulSet" => {
                self.core("Service", &spec["serviceName"]);
                for template in items(&spec["volumeClaimTemplates"]) {
                    self.core(
                        "PersistentVolumeClaim",
                        &format!("{}-{}-*", text(&template["metadata"]["name"]), self.user.name()).into(),
                    );
                    self.add(storage_class, here, text(&template["spec"]["storageClassName"]));
                }
            }
            "PersistentVolumeClaim" => self.add(storage_class, here, text(&spec["storageClassName"])),
            "ServiceAccount" => {
                for secret in ["secrets", "imagePullSecrets"].iter().flat_map(|&key| items(&document[key])) {
                    self.core("Secret", &secret["name"]);
                }
            }
            "RoleBinding" | "ClusterRoleBinding" => {
                self.add((RBAC, text(&document["roleRef"]["kind"])), here, text(&document["roleRef"]["name"]));
                let accounts =
                    items(&document["subjects"]).iter().filter(|subject| subject["kind"] == "ServiceAccount");
                for account in accounts {
                    self.add(("", "ServiceAccount"), &account["namespace"], text(&account["name"]));
                }
            }
            "StorageClass" => walk(&document["parameters"], &mut |key, value| {
                if let Some(prefix) = key.strip_suffix("secret-name") {
                    self.add(("", "Secret"), &document["parameters"][format!("{prefix}secret-namespace")], text(value));
                }
            }),
            _ if is_workload(self.user.kind()) => {}
            _ => walk(document, &mut |key, value| match key {
                "service" | "backendRefs" | "backendRef" | "to" | "alternateBackends"
                    if value["kind"].as_str().is_none_or(|kind| kind == "Service") =>
                {
                    self.add(("", "Service"), &value["namespace"], text(&value["name"]));
                }
                "secretName" => self.core("Secret", value),
                _ if key == "certificateRefs" || key == "externalCertificate" || key.ends_with("ecretRef") => {
                    self.add(("", "Secret"), &value["namespace"], text(&value["name"]));
                }
                _ => {}
            }),
        }
    }
}
