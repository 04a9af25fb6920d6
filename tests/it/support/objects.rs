//! Small objects to put into a cluster.

use serde_json::{Value, json};

pub fn object(api_version: &str, kind: &str, namespace: &str, name: &str) -> Value {
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    if !namespace.is_empty() {
        object["metadata"]["namespace"] = namespace.into();
    }
    object
}

pub trait With {
    /// Merges `more` into it.
    fn with(self, more: Value) -> Value;
    fn annotated(self, key: &str, value: &str) -> Value;
    fn labelled(self, key: &str, value: &str) -> Value;
    fn owned_by(self, owner: &Value) -> Value;
    fn name(&self) -> &str;
    fn namespace(&self) -> &str;
    fn kind(&self) -> &str;
    fn group(&self) -> &str;
    /// An array's items; none for anything else.
    fn items(&self) -> &[Value];
}

impl With for Value {
    fn with(self, more: Value) -> Value {
        match (self, more) {
            (Value::Object(mut base), Value::Object(more)) => {
                for (key, value) in more {
                    let merged = base.remove(&key).unwrap_or_default().with(value);
                    base.insert(key, merged);
                }
                base.into()
            }
            (_, more) => more,
        }
    }

    fn annotated(self, key: &str, value: &str) -> Value {
        self.with(json!({"metadata": {"annotations": {key: value}}}))
    }

    fn labelled(self, key: &str, value: &str) -> Value {
        self.with(json!({"metadata": {"labels": {key: value}}}))
    }

    fn owned_by(self, owner: &Value) -> Value {
        let reference = json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner.name(), "uid": owner["metadata"]["uid"]});
        self.with(json!({"metadata": {"ownerReferences": [reference]}}))
    }

    fn name(&self) -> &str {
        self["metadata"]["name"].as_str().unwrap()
    }

    fn namespace(&self) -> &str {
        self["metadata"]["namespace"].as_str().unwrap_or_default()
    }

    fn kind(&self) -> &str {
        self["kind"].as_str().unwrap()
    }

    fn group(&self) -> &str {
        self["apiVersion"].as_str().unwrap().split_once('/').map_or("", |(group, _)| group)
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}

pub fn collection(object: &Value) -> String {
    let root = if object.group().is_empty() { "api" } else { "apis" };
    let namespace =
        if object.namespace().is_empty() { String::new() } else { format!("/namespaces/{}", object.namespace()) };
    let plural = (object.kind().to_lowercase() + "s").replace("repositorys", "repositories");
    format!("/{root}/{}{namespace}/{plural}", object["apiVersion"].as_str().unwrap())
}

pub fn path(object: &Value) -> String {
    format!("{}/{}", collection(object), object.name())
}

pub fn namespace(name: &str) -> Value {
    object("v1", "Namespace", "", name)
}

pub fn config_map(namespace: &str, name: &str) -> Value {
    object("v1", "ConfigMap", namespace, name)
}

pub fn secret(namespace: &str, name: &str) -> Value {
    object("v1", "Secret", namespace, name)
}

pub fn service_account(namespace: &str, name: &str) -> Value {
    object("v1", "ServiceAccount", namespace, name)
}

pub fn service(namespace: &str, name: &str) -> Value {
    object("v1", "Service", namespace, name).with(json!({"spec": {"selector": {"app": name}, "ports": [{"port": 80}]}}))
}

pub fn cluster_role(name: &str, rules: Value) -> Value {
    object("rbac.authorization.k8s.io/v1", "ClusterRole", "", name).with(json!({"rules": rules}))
}

/// Binds a ClusterRole in a namespace, or with an empty one everywhere.
pub fn binding(namespace: &str, role: &str, subject: Value) -> Value {
    let kind = if namespace.is_empty() { "ClusterRoleBinding" } else { "RoleBinding" };
    let role_ref = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role});
    object("rbac.authorization.k8s.io/v1", kind, namespace, role)
        .with(json!({"roleRef": role_ref, "subjects": [subject]}))
}

pub fn deployment(namespace: &str, name: &str) -> Value {
    let pod = json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": name, "image": "example.invalid/app"}]}});
    object("apps/v1", "Deployment", namespace, name)
        .with(json!({"spec": {"selector": {"matchLabels": {"app": name}}, "template": pod}}))
}

pub fn stateful_set(namespace: &str, name: &str) -> Value {
    let claim = json!({"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
    deployment(namespace, name)
        .with(json!({"kind": "StatefulSet", "spec": {"serviceName": name, "volumeClaimTemplates": [claim]}}))
}

pub fn volume_claim(namespace: &str, name: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    object("v1", "PersistentVolumeClaim", namespace, name).with(json!({"spec": spec}))
}

pub fn with_finalizers(object: Value, finalizers: &[&str]) -> Value {
    object.with(json!({"metadata": {"finalizers": finalizers}}))
}

/// A CRD that takes any content.
pub fn crd(api_version: &str, kind: &str, scope: &str) -> Value {
    let (group, version) = api_version.split_once('/').unwrap();
    let plural = kind.to_lowercase() + "s";
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let versions = json!([{"name": version, "served": true, "storage": true, "schema": schema}]);
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", &format!("{plural}.{group}"))
        .with(json!({"spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": versions}}))
}
