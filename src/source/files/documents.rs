//! Finds the objects in a JSON or YAML stream, one at a time.

use std::{
    fmt,
    io::{BufRead, BufReader, ErrorKind::InvalidData, Read},
};

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, Error as _},
};
use serde_json::{Map, Value};

pub const MAX_INPUT: u64 = 2 << 30;
const MAX_DEPTH: usize = 128;
const MAX_ALIASES: usize = 100_000;
/// How much text aliases may add to an input's own.
const MAX_EXPANSION: usize = 64 << 20;

const NOT_UTF8: &str = "it is not UTF-8 or UTF-16 text; save it as UTF-8, not in a code page such as Windows-1252";

/// Takes each object of an input, or with `Err` the reason why a well-formed part of it is no object. Returning an
/// error stops the reading, and gets the place added.
pub type Each<'a> = &'a mut dyn FnMut(Result<Value, String>) -> Result<(), String>;

/// Returns how many documents there were. `size` is unknown for a pipe.
pub fn read(input: impl Read, is_yaml: bool, size: Option<u64>, each: Each) -> Result<usize, String> {
    let too_large = || format!("it is larger than the limit of {} GiB", MAX_INPUT >> 30);
    if size.is_some_and(|size| size > MAX_INPUT) {
        return Err(too_large());
    }
    let mut limited = input.take(MAX_INPUT + 1);
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(&mut limited);
    // The decoder hands over its first three bytes alone, which is too little to tell a format by.
    let (mut text, mut start) = (BufReader::with_capacity(64 << 10, text), Vec::new());
    (&mut text).take(4096).read_to_end(&mut start).map_err(|error| error.to_string())?;
    let mut text = start.as_slice().chain(text);
    let result = match (start.trim_ascii_start(), size) {
        ([0x1f, 0x8b, ..], _) => Err("it is compressed with gzip; unpack it, or pipe it through `gunzip`".into()),
        ([b'P', b'K', 3, 4, ..], _) => Err("it is a zip archive; unpack it, and pass the folder".into()),
        ([b'{' | b'[', ..], _) if !is_yaml => read_json(BufReader::with_capacity(64 << 10, text), each),
        (_, Some(size)) => read_yaml(text, size as usize, each),
        // The limit on aliases is relative to the input's own size, which a pipe tells only by ending.
        (_, None) => {
            let mut whole = Vec::new();
            let size = text.read_to_end(&mut whole).map_err(|error| error.to_string())?;
            read_yaml(whole.as_slice(), size, each)
        }
    };
    if limited.limit() == 0 { Err(too_large()) } else { result }
}

fn read_json(mut text: impl BufRead, each: Each) -> Result<usize, String> {
    let mut json = serde_json::Deserializer::from_reader(&mut text);
    for documents in 0.. {
        // `end` only looks for more text, and takes none of it.
        if json.end().is_ok() {
            return Ok(documents);
        }
        ObjectFinder(each).deserialize(&mut json).map_err(|error| match error.to_string() {
            message if message.starts_with("recursion") => {
                format!("nested deeper than the limit of {MAX_DEPTH}: {message}")
            }
            message if message.starts_with("invalid unicode") => format!("{NOT_UTF8}: {message}"),
            message if documents > 0 && message.starts_with("expected value") => format!(
                "text follows the JSON ({message}), as the logs do in `kubectl cluster-info dump`; \
     give that --output-directory, and pass the folder"
            ),
            message => message,
        })?;
    }
    unreachable!("the input is finite")
}

/// The YAML reader takes no sink, so a document's objects wait here as compact JSON.
struct Collected(Vec<Result<String, String>>);

impl<'de> Deserialize<'de> for Collected {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut objects = Vec::new();
        let mut collect = |found: Result<Value, String>| {
            objects.push(found.map(|object| object.to_string()));
            Ok(())
        };
        ObjectFinder(&mut collect).deserialize(deserializer)?;
        Ok(Self(objects))
    }
}

fn read_yaml(mut text: impl Read, size: usize, each: Each) -> Result<usize, String> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        underscored_numbers_as_strings: true,
        non_finite_float_policy: serde_saphyr::options::NonFiniteFloatPolicy::AsString,
        // A snippet could quote a Secret.
        with_snippet: false,
        emit_comments: false,
        budget: serde_saphyr::budget! {
            max_reader_input_bytes: None,
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            max_documents: usize::MAX,
            max_depth: MAX_DEPTH - 1,
            max_aliases: MAX_ALIASES,
            max_anchors: MAX_ALIASES,
            max_merge_keys: MAX_ALIASES,
            enforce_alias_anchor_ratio: false,
            max_total_scalar_bytes: size * 2 + MAX_EXPANSION,
        },
    };
    let mut documents = 0;
    for document in serde_saphyr::read_with_options(&mut text, options) {
        let Collected(objects) =
            document.map_err(|error| match error.render_with_formatter(&serde_saphyr::UserMessageFormatter) {
                _ if matches!(error, serde_saphyr::Error::IOError { ref cause } if cause.kind() == InvalidData) => {
                    NOT_UTF8.into()
                }
                _ if let serde_saphyr::Error::IOError { cause } = &error => cause.to_string(),
                message if message.contains("Anchor") || message.contains("ScalarBytes") => {
                    format!("its aliases expand past the limit: {message}")
                }
                message => message,
            })?;
        documents += 1;
        for found in objects {
            let found = found.and_then(|json| serde_json::from_str(&json).map_err(|error| error.to_string()));
            each(found).map_err(|cause| format!("document {documents}: {cause}"))?;
        }
    }
    Ok(documents)
}

/// An object, a list of objects, or an array of them.
struct ObjectFinder<'a>(Each<'a>);

const EXPECTED: &str = "expected Kubernetes objects, as `kubectl get -o yaml` or `-o json` prints them";

/// The apiVersion and kind that a typed list gives its items.
fn item_type(list: &Map<String, Value>) -> Option<(&str, &str)> {
    Some((list.get("apiVersion")?.as_str()?, list.get("kind")?.as_str()?.strip_suffix("List")?))
}

impl ObjectFinder<'_> {
    fn emit(&mut self, value: Value, of_list: Option<(&str, &str)>) -> Result<(), String> {
        let Value::Object(mut object) = value else { return (self.0)(Err(EXPECTED.into())) };
        let name =
            object.get("metadata").map(|metadata| &metadata["name"]).filter(|name| !name.is_null() && **name != "");
        if name.is_none() && item_type(&object).is_some() {
            let items = if let Some(Value::Array(items)) = object.remove("items") { items } else { Vec::new() };
            return items.into_iter().try_for_each(|item| self.emit(item, item_type(&object)));
        }
        let has_name = name.is_some_and(|name| !name.is_object() && !name.is_array());
        if let Some((api_version, kind)) = of_list.filter(|(_, kind)| !kind.is_empty()) {
            object.entry("apiVersion").or_insert(api_version.into());
            object.entry("kind").or_insert(kind.into());
        }
        let text = |key| object.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
        let flaw = match (text("apiVersion"), text("kind")) {
            (_, None) => "has no kind",
            (None, _) => "has no apiVersion",
            (_, Some("PartialObjectMetadata")) => "doesn't say its real kind",
            _ if !has_name => "has no metadata.name",
            _ => return (self.0)(Ok(Value::Object(object))),
        };
        (self.0)(Err(format!("an object {flaw}; {EXPECTED}")))
    }
}

impl<'de> DeserializeSeed<'de> for ObjectFinder<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> de::Visitor<'de> for ObjectFinder<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Kubernetes objects")
    }

    /// serde's own message would quote the text.
    fn visit_str<E: de::Error>(self, _: &str) -> Result<(), E> {
        (self.0)(Err(format!("found plain text; {EXPECTED}"))).map_err(E::custom)
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.emit(item, None).map_err(A::Error::custom)?;
        }
        Ok(())
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let mut fields = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            // Saved one after another with no `---` between, the last would silently replace the rest.
            if fields.contains_key(&key) {
                return Err(A::Error::custom("a top-level key is repeated; put `---` between documents"));
            }
            let is_list = fields.get("kind").is_none() || item_type(&fields).is_some();
            let value = if key == "items" && is_list {
                map.next_value_seed(Items(&mut self, &fields))?
            } else {
                map.next_value()?
            };
            fields.insert(key, value);
        }
        if fields.is_empty() { Ok(()) } else { self.emit(Value::Object(fields), None).map_err(A::Error::custom) }
    }
}

/// Emits a list's items as they come. Those whose kind only the rest of the list can tell are handed back.
struct Items<'a, 'b>(&'a mut ObjectFinder<'b>, &'a Map<String, Value>);

impl<'de> DeserializeSeed<'de> for Items<'_, '_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> de::Visitor<'de> for Items<'_, '_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of items")
    }

    fn visit_str<E: de::Error>(self, _: &str) -> Result<Value, E> {
        Err(E::custom("`items` is not a list"))
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let (of_list, mut untyped) = (item_type(self.1), Vec::new());
        while let Some(item) = items.next_element::<Value>()? {
            if of_list.is_none() && item["kind"].is_null() {
                untyped.push(item);
            } else {
                self.0.emit(item, of_list).map_err(A::Error::custom)?;
            }
        }
        Ok(untyped.into())
    }
}
