//! Globs in the settings.

use serde::{Deserialize, Deserializer, de::Error};

use super::ObjectId;

/// A glob. Left out, a pattern matches everything.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(globset::GlobMatcher);

impl Pattern {
    pub(super) fn core_group() -> Self {
        Self::try_from(String::new()).expect("the empty glob is valid")
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

impl TryFrom<String> for Pattern {
    type Error = &'static str;
    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(
            globset::Glob::new(&text)
                .map_err(|_| "it is not a valid glob; check its brackets and braces")?
                .compile_matcher(),
        ))
    }
}

impl serde::Serialize for Pattern {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.glob().glob())
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.glob() == other.0.glob()
    }
}

pub(super) fn allows(pattern: &Option<Pattern>, text: &str) -> bool {
    pattern.as_ref().is_none_or(|pattern| pattern.matches(text))
}

/// Some managers.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ManagerPattern {
    #[serde(default, deserialize_with = "given")]
    kind: Option<Pattern>,
    #[serde(default, deserialize_with = "given")]
    namespace: Option<Pattern>,
    #[serde(default, deserialize_with = "given")]
    name: Option<Pattern>,
}

impl ManagerPattern {
    pub fn matches(&self, manager: &ObjectId) -> bool {
        allows(&self.kind, manager.kind().name())
            && allows(&self.namespace, manager.namespace())
            && allows(&self.name, manager.name())
    }
}

/// A key that is left out matches everything, so one whose value was forgotten must not pass for left out.
pub(super) fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    let no_value = || D::Error::custom("a key has no value; give it one, or remove it to match everything");
    Option::deserialize(deserializer)?.ok_or_else(no_value).map(Some)
}
