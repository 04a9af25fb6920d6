//! Helm's storage, for the payloads that the real Helm won't write.

use std::io::Write;

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use super::objects::{With, secret};

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn storage(namespace: &str, release: &str, version: u32, status: &str, payload: &[u8]) -> Value {
    let labels = json!({"owner": "helm", "name": release, "version": version.to_string(), "status": status});
    let data = json!({"release": BASE64_STANDARD.encode(BASE64_STANDARD.encode(payload))});
    secret(namespace, &format!("sh.helm.release.v1.{release}.v{version}"))
        .with(json!({"metadata": {"labels": labels}, "type": "helm.sh/release.v1", "data": data}))
}

/// The object with the annotations that Helm gives a member.
pub fn annotated(object: Value, namespace: &str, release: &str) -> Value {
    object.annotated("meta.helm.sh/release-name", release).annotated("meta.helm.sh/release-namespace", namespace)
}
