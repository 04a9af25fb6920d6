//! A CRD's schemas are most of some charts. No rule looks into them, and as text they take a tenth of the memory.

use serde_json::Value;

use crate::model::kinds;

/// Replaces each by its JSON text. Returns whether there was any.
pub fn pack(manifest: &mut Value) -> bool {
    let mut has_any = false;
    for schema in schemas(manifest) {
        let mut text = schema.to_string();
        text.shrink_to_fit();
        *schema = text.into();
        has_any = true;
    }
    has_any
}

pub fn unpack(manifest: &mut Value) {
    for schema in schemas(manifest) {
        if let Some(Ok(whole)) = schema.as_str().map(serde_json::from_str) {
            *schema = whole;
        }
    }
}

fn schemas(manifest: &mut Value) -> impl Iterator<Item = &mut Value> {
    let is_a_crd = manifest["kind"] == kinds::CRD.name();
    let versions = manifest.pointer_mut("/spec/versions").filter(|_| is_a_crd).and_then(Value::as_array_mut);
    versions.into_iter().flatten().filter_map(|version| version.get_mut("schema"))
}
