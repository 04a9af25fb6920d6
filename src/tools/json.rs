//! Lenient reading of a manager's spec and status, which may have any shape.

use serde_json::Value;

use crate::model::{Entry, ListFault, Manager, ManagerState, Name};

/// The longest name, namespace or stamp that is kept. Kubernetes allows no longer manager name.
pub const MAX_NAME: usize = 253;

/// A string field; empty if it is absent, of another type or absurdly long.
pub fn text(value: &Value) -> &str {
    value.as_str().filter(|text| text.len() <= 4 * MAX_NAME).unwrap_or_default()
}

/// A string field that isn't empty.
pub fn name(value: &Value) -> Option<Name> {
    Some(text(value)).filter(|text| !text.is_empty()).map(Name::from)
}

/// A reason's code, fit to be a condition's reason or a metric's label.
pub fn code(value: &Value) -> Name {
    let is_code = |text: &&str| (1..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
    Some(text(value)).filter(is_code).unwrap_or("Unknown").into()
}

/// An array's items; none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The containers of a Deployment's or a StatefulSet's Pods.
pub fn containers(spec: &Value) -> &[Value] {
    items(&spec["template"]["spec"]["containers"])
}

/// A condition; null if there is none.
pub fn condition<'a>(status: &'a Value, kind: &str) -> &'a Value {
    items(&status["conditions"]).iter().find(|condition| condition["type"] == kind).unwrap_or(&Value::Null)
}

/// Where in a status its list goes wrong.
pub type Malformed = String;

pub fn with_list(mut state: ManagerState, list: Result<Vec<Entry>, Malformed>) -> Manager {
    let mut entries = list.unwrap_or_else(|place| {
        state.fault = Some(ListFault::MalformedList);
        state.malformed_at = Some((*place).into());
        Vec::new()
    });
    entries.sort();
    Manager { state, entries: entries.into() }
}
