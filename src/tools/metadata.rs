//! An object's JSON, borrowed where possible and skipping what no rule reads.

use std::{borrow::Cow, fmt, marker::PhantomData, ops::Deref};

use serde::{Deserialize, Deserializer, de};
use serde_json::{Value, value::RawValue};

use super::bulk::without_bulk;

/// The parts of an object that are looked at. Most kinds come with their metadata alone.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Document<'a> {
    #[serde(borrow)]
    pub api_version: Text<'a>,
    #[serde(borrow)]
    pub metadata: Metadata<'a>,
    #[serde(deserialize_with = "without_bulk")]
    pub spec: Value,
    #[serde(deserialize_with = "without_bulk")]
    pub status: Value,
    pub operation: Value,
    pub data: Value,
    /// A StorageClass has these in place of a spec.
    pub parameters: Value,
}

/// An object's metadata.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata<'a> {
    #[serde(borrow)]
    pub name: Text<'a>,
    pub namespace: Text<'a>,
    pub uid: Text<'a>,
    pub resource_version: Text<'a>,
    pub generation: Option<i64>,
    pub creation_timestamp: Text<'a>,
    pub deletion_timestamp: Text<'a>,
    pub labels: Pairs<'a>,
    pub annotations: Pairs<'a>,
    pub owner_references: Option<Vec<OwnerReference<'a>>>,
    pub finalizers: Option<Vec<Text<'a>>>,
    pub managed_fields: Option<Vec<ManagedFields<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OwnerReference<'a> {
    #[serde(borrow)]
    pub api_version: Text<'a>,
    pub kind: Text<'a>,
    pub name: Text<'a>,
    pub uid: Text<'a>,
}

/// One entry of `managedFields`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ManagedFields<'a> {
    #[serde(borrow)]
    pub manager: Text<'a>,
    pub time: Text<'a>,
    pub subresource: Text<'a>,
    #[serde(rename = "fieldsV1")]
    fields: Option<Fields<'a>>,
}

#[derive(Deserialize)]
struct Fields<'a> {
    #[serde(borrow, default, rename = "f:metadata")]
    metadata: Option<MetadataFields<'a>>,
}

/// The keys stay unparsed text, which is searched only for the few that are stamps.
#[derive(Deserialize)]
struct MetadataFields<'a> {
    #[serde(borrow, default, rename = "f:labels")]
    labels: Option<&'a RawValue>,
    #[serde(borrow, default, rename = "f:annotations")]
    annotations: Option<&'a RawValue>,
}

impl ManagedFields<'_> {
    pub fn owns(&self, is_label: bool, key: &str) -> bool {
        let metadata = self.fields.as_ref().and_then(|fields| fields.metadata.as_ref());
        let keys = metadata.and_then(|metadata| if is_label { metadata.labels } else { metadata.annotations });
        keys.is_some_and(|keys| keys.get().split('"').any(|quoted| quoted.strip_prefix("f:") == Some(key)))
    }
}

/// Any scalar as text, since YAML written by hand leaves `version: 1` unquoted. Null is empty.
#[derive(Default)]
pub struct Text<'a>(Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;
    fn deref(&self) -> &str {
        &self.0
    }
}

struct TextVisitor<'a>(PhantomData<Text<'a>>);

macro_rules! visit_as_text {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, value: $type) -> Result<Self::Value, E> {
            Ok(Text(value.to_string().into()))
        })*
    };
}

impl<'de: 'a, 'a> de::Visitor<'de> for TextVisitor<'a> {
    type Value = Text<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Text(text.into()))
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Text::default())
    }

    visit_as_text!(visit_str: &str, visit_bool: bool, visit_u64: u64, visit_i64: i64, visit_f64: f64);
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextVisitor(PhantomData))
    }
}

/// Labels or annotations.
#[derive(Default)]
pub struct Pairs<'a> {
    pairs: Vec<(Text<'a>, Text<'a>)>,
    /// Whether `kubectl apply` left its annotation, which is not among the pairs.
    pub has_last_applied: bool,
}

impl Pairs<'_> {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter().find(|&(known, _)| known == key).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.pairs.iter().map(|(key, value)| (&**key, &**value))
    }
}

impl<'de: 'a, 'a> de::Visitor<'de> for Pairs<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map of strings")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<Text>()? {
            // It is a copy of the whole object, a Secret's data included.
            if &*key == "kubectl.kubernetes.io/last-applied-configuration" {
                map.next_value::<de::IgnoredAny>()?;
                self.has_last_applied = true;
            } else {
                self.pairs.push((key, map.next_value()?));
            }
        }
        Ok(self)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Pairs<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}
