//! The little that is read of a stored manifest. It is read as maps: for a struct, the parser first holds all that is in it.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{self, IgnoredAny, MapAccess},
};

use super::names::POLICY;

#[derive(Default)]
pub struct Outline {
    pub api_version: Option<String>,
    pub kind: Option<String>,
    pub metadata: OutlineMetadata,
    /// If it is a List.
    pub items: Option<Vec<Outline>>,
}

#[derive(Default)]
pub struct OutlineMetadata {
    pub name: Option<String>,
    pub namespace: Option<String>,
    /// Whether it is annotated with a resource policy.
    pub has_policy: bool,
}

#[derive(Default)]
struct HasPolicy(bool);

/// A map that is taken in key by key. Null is an empty one.
trait KeyByKey: Default {
    fn fill<'de, A: MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error>;
}

impl KeyByKey for Outline {
    fn fill<'de, A: MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error> {
        match key {
            "apiVersion" => self.api_version = map.next_value()?,
            "kind" => self.kind = map.next_value()?,
            "metadata" => self.metadata = map.next_value::<KeyByKeyVisitor<_>>()?.0,
            "items" => self.items = map.next_value()?,
            _ => map.next_value().map(|IgnoredAny| ())?,
        }
        Ok(())
    }
}

impl KeyByKey for OutlineMetadata {
    fn fill<'de, A: MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error> {
        match key {
            "name" => self.name = map.next_value()?,
            "namespace" => self.namespace = map.next_value()?,
            "annotations" => self.has_policy = map.next_value::<KeyByKeyVisitor<HasPolicy>>()?.0.0,
            _ => map.next_value().map(|IgnoredAny| ())?,
        }
        Ok(())
    }
}

impl KeyByKey for HasPolicy {
    fn fill<'de, A: MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error> {
        map.next_value().map(|IgnoredAny| self.0 |= key == POLICY)
    }
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        KeyByKeyVisitor::deserialize(deserializer).map(|KeyByKeyVisitor(outline)| outline)
    }
}

struct KeyByKeyVisitor<T>(T);

impl<'de, T: KeyByKey> Deserialize<'de> for KeyByKeyVisitor<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(T::default())).map(Self)
    }
}

impl<'de, T: KeyByKey> de::Visitor<'de> for KeyByKeyVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_unit<E>(self) -> Result<T, E> {
        Ok(self.0)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<T, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            self.0.fill(&key, &mut map)?;
        }
        Ok(self.0)
    }
}
