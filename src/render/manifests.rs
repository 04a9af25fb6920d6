//! YAML as the deployers read it: version 1.1's booleans, and the last of two equal keys.

use std::io::Read;

use serde_json::Value;

use super::failure::{Failure, Rendered};

const MAX_NODES: usize = 1_500_000;
const MAX_TEXT: usize = 64 << 20;

/// Every document that isn't empty.
pub fn documents(bytes: &[u8]) -> Rendered<Vec<Value>> {
    let mut text = String::new();
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes);
    decoder.read_to_string(&mut text).map_err(|_| Failure::fails("it is neither UTF-8 nor UTF-16"))?;
    let options = serde_saphyr::options! {
        duplicate_keys: serde_saphyr::options::DuplicateKeyPolicy::LastWins,
        non_finite_float_policy: serde_saphyr::options::NonFiniteFloatPolicy::AsString,
        with_snippet: false,
        emit_comments: false,
        budget: serde_saphyr::budget! {
            max_events: 2 * MAX_NODES,
            max_nodes: MAX_NODES,
            max_documents: MAX_NODES,
            max_depth: 127,
            max_total_scalar_bytes: MAX_TEXT,
            enforce_alias_anchor_ratio: false,
        },
    };
    let documents = serde_saphyr::from_multiple_with_options::<Value>(&text, options).map_err(|error| {
        // The parser's own message may quote a Secret.
        let line = error.location().map(|location| format!(" at line {}", location.line())).unwrap_or_default();
        match error.to_string().to_lowercase() {
            message if message.contains("budget") || message.contains("limit") => {
                Failure::not_rendered("its YAML is too large, once its aliases are expanded")
            }
            _ => Failure::fails(format!("it is not valid YAML{line}")),
        }
    })?;
    Ok(documents.into_iter().filter(|document| !document.is_null()).collect())
}

/// The one map that a settings file holds; an empty one if it holds nothing.
pub fn mapping(bytes: &[u8]) -> Rendered<Value> {
    match documents(bytes)?.into_iter().next() {
        None => Ok(Value::Object(Default::default())),
        Some(map @ Value::Object(_)) => Ok(map),
        Some(_) => Err(Failure::fails("it holds no keys")),
    }
}

/// With lists flattened.
pub fn objects(documents: Vec<Value>) -> Vec<Value> {
    let each = documents.into_iter().flat_map(|mut document| {
        let is_list = document["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
        match document.get_mut("items").filter(|_| is_list).map(Value::take) {
            Some(Value::Array(items)) => objects(items),
            Some(_) => Vec::new(),
            None => vec![document],
        }
    });
    each.collect()
}

/// What a renderer printed.
pub fn parse(bytes: &[u8]) -> Rendered<Vec<Value>> {
    documents(bytes).map(objects)
}

/// As one file.
pub fn stream(documents: &[Value]) -> Vec<u8> {
    documents.iter().map(|document| format!("---\n{document}\n")).collect::<String>().into()
}

/// Names the file in a failure.
pub fn in_file<T>(path: &str, result: Rendered<T>) -> Rendered<T> {
    result.map_err(|failure| failure.edited(|cause| format!("`{path}`: {cause}")))
}

/// A string field of any length; empty if there is none.
pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// An array's strings.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Adds items to an object's array, which is made if it is missing.
pub fn append(object: &mut Value, key: &str, more: impl IntoIterator<Item = Value>) {
    let mut more = more.into_iter().peekable();
    if more.peek().is_some() {
        let old = object[key].as_array().cloned().unwrap_or_default();
        object[key] = old.into_iter().chain(more).collect();
    }
}

/// Merges maps at every depth; anything else in `over` replaces what was there.
pub fn overlay(under: &mut Value, over: &Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => {
            over.iter().for_each(|(key, value)| overlay(under.entry(key).or_insert(Value::Null), value));
        }
        (under, over) => *under = over.clone(),
    }
}
