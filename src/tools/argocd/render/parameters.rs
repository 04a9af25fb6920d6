//! A generator's row of parameters. Go templates get it nested, and tags get it flat.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::render::{
    paths,
    template::{Language, normalize},
};

/// With a dot between the keys on the way to each value.
pub fn flatten(row: &Value) -> BTreeMap<String, String> {
    let mut flat = BTreeMap::new();
    add_flat(String::new(), row, &mut flat);
    flat
}

fn add_flat(key: String, value: &Value, flat: &mut BTreeMap<String, String>) {
    let below =
        |part: &dyn ToString| if key.is_empty() { part.to_string() } else { format!("{key}.{}", part.to_string()) };
    match value {
        Value::Object(fields) => {
            for (name, value) in fields.iter() {
                add_flat(below(name), value, flat);
            }
        }
        Value::Array(items) => {
            for (number, item) in items.iter().enumerate() {
                add_flat(below(&number), item, flat);
            }
        }
        Value::String(text) => _ = flat.insert(key, text.clone()),
        Value::Null => _ = flat.insert(key, "<nil>".into()),
        other => _ = flat.insert(key, other.to_string()),
    }
}

/// A nested row, as a language takes it.
pub fn shaped(language: Language, row: Value) -> Value {
    if language == Language::Tags { json!(flatten(&row)) } else { row }
}

/// What a Git generator says of a folder, and perhaps of a file in it.
pub fn of_path(language: Language, prefix: &str, folder: &str, file: Option<&str>) -> Value {
    let folder = if folder.is_empty() { "." } else { folder };
    let name = paths::file_name(folder);
    let mut about = json!({"basename": name, "basenameNormalized": normalize(name)});
    if let Some(file) = file {
        about["filename"] = file.into();
        about["filenameNormalized"] = normalize(file).into();
    }
    let row = if language == Language::Tags {
        let mut flat = shaped(language, json!({"path": about}));
        flat["path"] = folder.into();
        for (number, part) in folder.split('/').enumerate() {
            flat[format!("path[{number}]")] = part.into();
        }
        flat
    } else {
        about["path"] = folder.into();
        about["segments"] = folder.split('/').collect();
        json!({"path": about})
    };
    if prefix.is_empty() { row } else { shaped(language, json!({prefix: row})) }
}
