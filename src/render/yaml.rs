//! YAML as the deployers read it, within bounds: version 1.1's booleans, and the last of two equal keys.

use std::{cell::Cell, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed},
};
use serde_json::{Map, Value};

use super::{
    failure::{Failure, Rendered},
    schemas,
};
use crate::model::yaml_limits;

const TOO_LARGE: &str = "its YAML is too large, once its aliases are expanded";
const MAX_VALUES: usize = 1_000_000;
const MAX_MEMORY: usize = 40 << 20;
/// What the parser may go through, which includes what is not kept.
const MAX_TEXT: usize = 24 << 20;
const MAX_EVENTS: usize = 1_500_000;
/// A map takes room for so many keys at a time, and fills about half of it when it grows.
const MAP_NODE: usize = 640;
const KEYS_PER_NODE: usize = 6;
/// A document's own map is at depth 0, and each of a List's items here.
const DEPTH_OF_ITEMS: usize = 2;

/// What some files may take between them, since a few bytes of aliases can use up all that one may.
#[derive(Clone, Copy)]
pub struct YamlBudget {
    values: usize,
    memory: usize,
    packs_schemas: bool,
}

thread_local! {
    /// Of the text that is being parsed. The parser of several documents takes no seed that could carry it.
    static REMAINING: Cell<YamlBudget> = const { Cell::new(YamlBudget::for_settings()) };
}

impl YamlBudget {
    pub const fn for_settings() -> Self {
        Self { values: MAX_VALUES, memory: MAX_MEMORY, packs_schemas: false }
    }

    /// Their CRDs come with [packed](schemas::pack) schemas.
    pub const fn for_manifests() -> Self {
        Self { packs_schemas: true, ..Self::for_settings() }
    }

    /// Every document that isn't empty.
    pub fn documents(&mut self, bytes: &[u8]) -> Rendered<Vec<Value>> {
        let (text, _, false) = encoding_rs::UTF_8.decode(bytes) else {
            return Err(Failure::fails("it is neither UTF-8 nor UTF-16"));
        };
        if yaml_limits::holds_too_much(&text, MAX_EVENTS) {
            return Err(Failure::not_rendered(TOO_LARGE));
        }
        let options = yaml_limits::options(MAX_EVENTS, MAX_TEXT);
        REMAINING.set(*self);
        let documents = serde_saphyr::from_multiple_with_options::<BudgetedValue>(&text, options);
        *self = REMAINING.get();
        let documents = documents.map_err(|error| failure(&error))?;
        Ok(documents
            .into_iter()
            .map(|BudgetedValue(document)| document)
            .filter(|document| !document.is_null())
            .collect())
    }
}

/// The parser's own message may quote a Secret.
fn failure(error: &serde_saphyr::Error) -> Failure {
    let line = error.location().map(|location| format!(" at line {}", location.line())).unwrap_or_default();
    match error.to_string().to_lowercase() {
        message if message.contains("budget") || message.contains("limit") => Failure::not_rendered(TOO_LARGE),
        _ => Failure::fails(format!("it is not valid YAML{line}")),
    }
}

/// For one value, and the memory that it points to.
fn spend<E: de::Error>(memory: usize) -> Result<(), E> {
    let left = REMAINING.get();
    let after = left.values.checked_sub(1).zip(left.memory.checked_sub(memory + size_of::<Value>()));
    let (values, memory) = after.ok_or(E::custom("past the limit"))?;
    REMAINING.set(YamlBudget { values, memory, ..left });
    Ok(())
}

/// A document that was taken out of the thread's budget.
struct BudgetedValue(Value);

impl<'de> Deserialize<'de> for BudgetedValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BudgetVisitor { depth: 0 }.deserialize(deserializer).map(Self)
    }
}

#[derive(Clone, Copy)]
struct BudgetVisitor {
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for BudgetVisitor {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E: de::Error>(self, value: $type) -> Result<Value, E> {
            spend(0).map(|()| value.into())
        })*
    };
}

impl<'de> de::Visitor<'de> for BudgetVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64);

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        spend(0).map(|()| Value::Null)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.visit_string(text.into())
    }

    fn visit_string<E: de::Error>(self, mut text: String) -> Result<Value, E> {
        text.shrink_to_fit();
        spend(text.len().next_multiple_of(16)).map(|()| text.into())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut all = Vec::new();
        spend(0)?;
        while let Some(item) = items.next_element_seed(Self { depth: self.depth + 1 })? {
            all.push(item);
        }
        all.shrink_to_fit();
        Ok(all.into())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let mut all = Map::new();
        let before = REMAINING.get().memory;
        spend(0)?;
        while let Some(key) = fields.next_key::<String>()? {
            spend(key.len() + if all.len().is_multiple_of(KEYS_PER_NODE) { MAP_NODE } else { 0 })?;
            all.insert(key, fields.next_value_seed(Self { depth: self.depth + 1 })?);
        }
        let mut map = Value::Object(all);
        if self.depth <= DEPTH_OF_ITEMS && REMAINING.get().packs_schemas && schemas::pack(&mut map) {
            REMAINING.set(YamlBudget { memory: before, ..REMAINING.get() });
            spend(memory_of(&map))?;
        }
        Ok(map)
    }
}

/// As `BudgetVisitor` counts it.
fn memory_of(value: &Value) -> usize {
    let pointed_to = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(memory_of).sum(),
        Value::Object(map) => {
            let fields = map.iter().map(|(key, value)| key.len() + memory_of(value));
            map.len().div_ceil(KEYS_PER_NODE) * MAP_NODE + fields.sum::<usize>()
        }
        _ => 0,
    };
    size_of::<Value>() + pointed_to
}
