//! Cuts a YAML stream into pieces, as JSON text.

use std::{
    cell::RefCell,
    fmt,
    io::{ErrorKind::InvalidData, Read},
};

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, Error as _},
};
use serde_json::Value;

use super::finder::{Finder, MAX_DEPTH, NOT_UTF8};

const MAX_ALIASES: usize = 100_000;
/// How much text aliases may add to an input's own.
const MAX_EXPANSION: usize = 64 << 20;

thread_local! {
    /// The parser of several documents takes no seed that could carry it. Each input has a thread of its own.
    static FINDER: RefCell<Option<Finder>> = const { RefCell::new(None) };
}

/// Returns how many documents there were. The parser is twice as fast on a whole text as on a stream.
pub fn read(mut input: impl Read, finder: Finder) -> Result<usize, String> {
    let mut text = String::new();
    let read = input.read_to_string(&mut text);
    read.map_err(|error| if error.kind() == InvalidData { NOT_UTF8.into() } else { error.to_string() })?;
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        underscored_numbers_as_strings: true,
        non_finite_float_policy: serde_saphyr::options::NonFiniteFloatPolicy::AsString,
        // A snippet could quote a Secret.
        with_snippet: false,
        emit_comments: false,
        budget: serde_saphyr::budget! {
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            max_documents: usize::MAX,
            max_depth: MAX_DEPTH - 1,
            max_aliases: MAX_ALIASES,
            max_anchors: MAX_ALIASES,
            max_merge_keys: MAX_ALIASES,
            enforce_alias_anchor_ratio: false,
            max_total_scalar_bytes: text.len() * 2 + MAX_EXPANSION,
        },
    };
    FINDER.set(Some(finder));
    let documents = serde_saphyr::from_multiple_with_options::<YamlDocument>(&text, options);
    drop(FINDER.take());
    documents.map(|all| all.len()).map_err(|error| {
        match error.render_with_formatter(&serde_saphyr::UserMessageFormatter) {
            message if message.contains("Anchor") || message.contains("ScalarBytes") => {
                format!("its aliases expand past the limit: {message}")
            }
            message => message,
        }
    })
}

/// One that the thread's finder has been given.
struct YamlDocument;

impl<'de> Deserialize<'de> for YamlDocument {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        FINDER.with_borrow_mut(|finder| {
            let finder = finder.as_mut().expect("`read` has set it");
            deserializer.deserialize_any(TopLevel(finder))?;
            finder.end();
            Ok(Self)
        })
    }
}

struct TopLevel<'a>(&'a mut Finder);

impl<'de> de::Visitor<'de> for TopLevel<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Kubernetes objects")
    }

    /// serde's own message would quote the text.
    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        self.0.plain_text();
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<Value>()? {
            self.0.item(item.to_string(), None);
            if !self.0.is_heard() {
                return Err(A::Error::custom("stopped"));
            }
        }
        Ok(())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if !self.0.is_heard() {
                return Err(A::Error::custom("stopped"));
            } else if key == "items" && self.0.may_be_in_a_list() {
                self.0.field(&key, "[]".into()).map_err(A::Error::custom)?;
                map.next_value_seed(Items(self.0))?;
            } else {
                self.0.field(&key, map.next_value::<Value>()?.to_string()).map_err(A::Error::custom)?;
            }
        }
        Ok(())
    }
}

struct Items<'a>(&'a mut Finder);

impl<'de> DeserializeSeed<'de> for Items<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> de::Visitor<'de> for Items<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of items")
    }

    fn visit_str<E: de::Error>(self, _: &str) -> Result<(), E> {
        Err(E::custom("`items` is not a list"))
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<(), A::Error> {
        TopLevel(self.0).visit_seq(items)
    }
}
