//! Skips the large parts of a manager that no rule reads. They are over half of some.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{self, IgnoredAny},
};
use serde_json::{Map, Value};

/// A spec or status. One that is no map holds nothing that the rules look for.
pub fn without_bulk<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    deserializer.deserialize_any(WithoutBulk)
}

#[derive(Deserialize)]
struct Nested(#[serde(deserialize_with = "without_bulk")] Value);

struct WithoutBulk;

macro_rules! visit_as_null {
    ($($method:ident($($type:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $type)?) -> Result<Value, E> {
            Ok(Value::Null)
        })*
    };
}

impl<'de> de::Visitor<'de> for WithoutBulk {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut kept = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            let value = match &*key {
                "syncResult" | "values" | "helm" | "kustomize" | "plugin" | "directory" => {
                    map.next_value().map(|IgnoredAny| Value::Null)?
                }
                "operationState" | "source" | "sources" => map.next_value::<Nested>()?.0,
                _ => map.next_value()?,
            };
            kept.insert(key, value);
        }
        Ok(kept.into())
    }

    /// Of an Application's several sources, the first is kept.
    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let Some(Nested(first)) = items.next_element()? else { return Ok(Value::Null) };
        IgnoredAny.visit_seq(items).map(|_| Value::Array(vec![first]))
    }

    visit_as_null!(visit_unit(), visit_str(&str), visit_bool(bool), visit_u64(u64), visit_i64(i64), visit_f64(f64));
}
