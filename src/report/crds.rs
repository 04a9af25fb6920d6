//! The CRDs, generated from the types.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;
use serde_json::Value;

use crate::api::{ClusterOwnershipReport, OwnershipReport};

/// Both CRDs as one YAML stream.
pub fn crds_yaml() -> anyhow::Result<String> {
    let documents = [ClusterOwnershipReport::crd(), OwnershipReport::crd()].map(document);
    documents.into_iter().map(|document| Ok(format!("---\n{}", serde_saphyr::to_string(&document?)?))).collect()
}

fn document(mut crd: CustomResourceDefinition) -> serde_json::Result<Value> {
    // Without a status subresource, a report's labels and status change in one write and can never disagree.
    for version in crd.spec.versions.iter_mut() {
        version.subresources = None;
    }
    let mut document = serde_json::to_value(crd)?;
    prune(&mut document);
    Ok(document)
}

/// Drops defaults, which would make the server store what we didn't write; empty lists, which it doesn't store and
/// GitOps tools would show as drift; and unsigned formats, which it warns of.
fn prune(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.retain(|key, value| key != "default" && *value != "uint32" && *value != Value::Array(Vec::new()));
            for value in map.values_mut() {
                prune(value);
            }
        }
        Value::Array(items) => {
            for item in items {
                prune(item);
            }
        }
        _ => {}
    }
}
