//! Generators and transformers. Only Kustomize's own are run.

use serde_json::Value;

use super::{
    keys::Referent,
    partial::MissingBelow,
    walk::{Folder, Walk},
};
use crate::render::{
    failure::{Failure, Rendered},
    files::Located,
    hash::sha256,
    manifests::{self, in_file, string},
    parts::MissingPart,
};

impl Walk<'_> {
    /// Returns their settings inline, where nothing else can rewrite them. `None` if none is left.
    pub fn plugins(
        &mut self,
        folder: &Folder,
        referent: Referent,
        reference: &str,
        missing: &mut MissingBelow,
    ) -> Rendered<Option<String>> {
        let mut built_in = Vec::new();
        for mut plugin in settings_of(folder, reference)? {
            if is_built_in(&plugin) {
                self.follow(folder, Referent::Unknown, &mut plugin, missing);
                built_in.push(plugin);
                continue;
            }
            let cause = Failure::not_rendered("its kustomization uses a plugin or a function");
            if referent == Referent::Transformer {
                folder.files.note_folder(&folder.path);
                return Err(cause);
            }
            let mut inputs = plugin.to_string();
            add_named_files(folder, &plugin, &mut inputs);
            missing.add(MissingPart::new(inputs, cause));
        }
        Ok((!built_in.is_empty()).then(|| String::from_utf8_lossy(&manifests::stream(&built_in)).into()))
    }
}

fn settings_of(folder: &Folder, reference: &str) -> Rendered<Vec<Value>> {
    let inline = manifests::documents(reference.as_bytes()).ok().filter(|all| all.iter().all(Value::is_object));
    if let Some(plugins) = inline {
        return Ok(plugins);
    }
    let path = folder.local(reference)?;
    if let Some(Located::Folder(real)) = folder.files.locate(&path)? {
        folder.files.note_folder(&real);
        return Err(Failure::not_rendered(format!("`{path}` builds plugins' settings, which can't be checked")));
    }
    in_file(&path, manifests::documents(&folder.files.read(&path)?))
}

fn is_built_in(plugin: &Value) -> bool {
    let kind = string(&plugin["kind"]);
    let is_function = plugin["metadata"].to_string().contains("/function");
    plugin["apiVersion"] == "builtin" && !kind.starts_with("Helm") && !kind.ends_with("List") && !is_function
}

/// Any text in a plugin's settings may be the path of a file or a folder that it reads.
fn add_named_files(folder: &Folder, settings: &Value, inputs: &mut String) {
    match settings {
        Value::String(text) if !text.is_empty() => {
            let contents = folder.local(text).and_then(|path| folder.files.contents_below(&path));
            inputs.extend(contents.unwrap_or_default().iter().map(sha256));
        }
        Value::Array(items) => {
            for item in items {
                add_named_files(folder, item, inputs);
            }
        }
        Value::Object(fields) => {
            for (_, value) in fields.iter().filter(|(key, _)| *key != "metadata") {
                add_named_files(folder, value, inputs);
            }
        }
        _ => {}
    }
}
