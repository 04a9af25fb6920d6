//! The keys of a kustomization, or of a built-in plugin's settings, by what their values name.

use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Referent {
    /// A file of manifests, or a folder with a kustomization.
    Resource,
    Component,
    Generator,
    /// A transformer or a validator.
    Transformer,
    File,
    /// A file, perhaps as `KEY=PATH`.
    KeyedFile,
    /// A file, or the patch itself.
    Patch,
    /// Nothing below it names a file: its keys are the user's own, or its paths are within an object.
    Nothing,
    /// It depends on the keys below it.
    Unknown,
}

/// Kustomize takes its keys in any case, and Go also takes the long s for an s.
pub fn folded(key: &str) -> String {
    key.to_lowercase().replace('ſ', "s")
}

pub fn referent_of(key: &str) -> Referent {
    match &*folded(key) {
        "resources" | "bases" => Referent::Resource,
        "components" => Referent::Component,
        "generators" => Referent::Generator,
        "transformers" | "validators" => Referent::Transformer,
        "crds" | "configurations" | "path" | "envs" | "env" | "targetfilepath" => Referent::File,
        "files" => Referent::KeyedFile,
        "patchesstrategicmerge" | "paths" => Referent::Patch,
        "fieldspecs" | "fieldspec" | "fields" | "valuesinline" | "metadata" | "labels" | "annotations"
        | "commonlabels" | "commonannotations" | "pairs" => Referent::Nothing,
        _ => Referent::Unknown,
    }
}

/// The same kustomization with its own keys in lower case, so that each has one spelling.
pub fn with_folded_keys(kustomization: Value) -> Value {
    let Value::Object(fields) = kustomization else { return kustomization };
    fields.into_iter().map(|(key, value)| (folded(&key), value)).collect()
}

/// Kustomize tries it as a path only if it is no manifest. With a line break and no `..`, it then leads nowhere.
pub fn is_inline_patch(text: &str) -> bool {
    text.contains('\n') && !text.starts_with('/') && !text.contains("../")
}
