//! Finds the objects among the pieces of documents. Each document is an object, a list of objects, or an array of them.

use std::{collections::BTreeMap, ops::Range, sync::mpsc::SyncSender};

use serde::Deserialize;
use serde_json::{Value, value::RawValue};

pub const MAX_DEPTH: usize = 128;
pub const NOT_UTF8: &str = "it is not UTF-8 or UTF-16 text; save it as UTF-8, not in a code page such as Windows-1252";
const EXPECTED: &str = "expected Kubernetes objects, as `kubectl get -o yaml` or `-o json` prints them";
/// Waking the receiver for each object would cost more than finding it.
const BATCH_BYTES: usize = 256 << 10;

/// An object that has an apiVersion, a kind and a name.
pub struct FileObject {
    pub json: String,
    pub api_version: String,
    pub kind: String,
    /// Each of any type, so that a wrong one spoils only its own object.
    pub name: Value,
    pub namespace: Value,
    pub uid: Value,
    /// Where the value of `managedFields` is in the JSON.
    pub field_managers: Option<Range<usize>>,
    /// Where the JSON is in the input, if it stands there exactly so.
    pub offset: Option<u64>,
}

impl FileObject {
    /// The field managers are often half of it.
    pub fn json_without_field_managers(&self) -> String {
        match self.field_managers {
            Some(Range { start, end }) => [&self.json[..start], "null", &self.json[end..]].concat(),
            None => self.json.clone(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct HeadMetadata<'a> {
    name: Value,
    namespace: Value,
    uid: Value,
    #[serde(borrow)]
    managed_fields: Option<&'a RawValue>,
}

/// An object, or why a well-formed part of the input is none.
pub type Found = Result<FileObject, String>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Head<'a> {
    api_version: Value,
    kind: Value,
    #[serde(borrow)]
    metadata: Option<HeadMetadata<'a>>,
    #[serde(borrow)]
    items: Option<&'a RawValue>,
}

impl<'a> Head<'a> {
    /// The parser's own message could quote a Secret.
    fn of(json: &'a str) -> Result<Self, String> {
        if !json.starts_with('{') {
            return Err(EXPECTED.into());
        }
        serde_json::from_str(json)
            .map_err(|_| format!("an object repeats a key, or its metadata is no map; {EXPECTED}"))
    }
}

/// The apiVersion and kind that a list gives its items. That kind is empty for a plain `List`.
type ItemType<'a> = (&'a str, &'a str);

fn item_type<'a>(api_version: &'a Value, kind: &'a Value) -> Option<ItemType<'a>> {
    Some((api_version.as_str()?, kind.as_str()?.strip_suffix("List")?))
}

/// What has come of one document.
#[derive(Default)]
struct OpenDocument {
    /// As JSON text.
    fields: BTreeMap<String, String>,
    api_version: Value,
    kind: Value,
    items_seen: usize,
    /// Those that only the rest of the document can explain.
    held_items: Vec<String>,
}

/// It sends what it has found when enough has gathered, and when it is dropped.
pub struct Finder {
    sender: SyncSender<Vec<Found>>,
    batch: Vec<Found>,
    batch_bytes: usize,
    is_heard: bool,
    documents: usize,
    open: OpenDocument,
}

impl Finder {
    pub fn new(sender: SyncSender<Vec<Found>>) -> Self {
        Self { sender, batch: Vec::new(), batch_bytes: 0, is_heard: true, documents: 0, open: OpenDocument::default() }
    }

    /// Whether the receiver wants more.
    pub fn is_heard(&self) -> bool {
        self.is_heard
    }

    /// How many have ended.
    pub fn documents(&self) -> usize {
        self.documents
    }

    pub fn may_be_in_a_list(&self) -> bool {
        self.open.kind.is_null() || item_type(&self.open.api_version, &self.open.kind).is_some()
    }

    /// A message about the piece that is being read.
    pub fn placed(&self, cause: &str) -> String {
        match self.open.items_seen {
            0 => format!("document {}: {cause}", self.documents + 1),
            seen => format!("document {}, after item {seen}: {cause}", self.documents + 1),
        }
    }

    pub fn field(&mut self, key: &str, json: String) -> Result<(), &'static str> {
        match key {
            "apiVersion" => self.open.api_version = serde_json::from_str(&json).unwrap_or_default(),
            "kind" => self.open.kind = serde_json::from_str(&json).unwrap_or_default(),
            _ => {}
        }
        // Saved one after another with no `---` between, the last would silently replace the rest.
        match self.open.fields.insert(key.into(), json) {
            Some(_) => Err("a top-level key is repeated; put `---` between documents"),
            None => Ok(()),
        }
    }

    /// Only an input that is JSON has an `offset`.
    pub fn item(&mut self, json: String, offset: Option<u64>) {
        let is_in_an_array = self.open.fields.is_empty();
        let mut found = Vec::new();
        let of_list = item_type(&self.open.api_version, &self.open.kind);
        let head = Head::of(&json);
        let speaks_for_itself = self.may_be_in_a_list() && head.as_ref().is_ok_and(|head| !head.kind.is_null());
        if is_in_an_array || of_list.is_some() || speaks_for_itself {
            find(&json, head, of_list, &mut found);
            if let [Ok(object)] = &mut found[..] {
                object.offset = offset.filter(|_| object.json == json);
            }
        } else {
            self.open.held_items.push(json);
        }
        self.send(found);
        self.open.items_seen += 1;
    }

    pub fn plain_text(&mut self) {
        self.send(vec![Err(format!("found plain text; {EXPECTED}"))]);
    }

    pub fn end(&mut self) {
        let OpenDocument { mut fields, held_items, .. } = std::mem::take(&mut self.open);
        let mut found = Vec::new();
        if !held_items.is_empty() {
            fields.insert("items".into(), format!("[{}]", held_items.join(",")));
        }
        if !fields.is_empty() {
            let fields: Vec<_> = fields.into_iter().map(|(key, json)| format!("{}:{json}", Value::from(key))).collect();
            let json = format!("{{{}}}", fields.join(","));
            find(&json, Head::of(&json), None, &mut found);
        }
        self.send(found);
        self.documents += 1;
    }

    fn send(&mut self, found: Vec<Found>) {
        for each in found {
            let each = each.map_err(|cause| self.placed(&cause));
            // A flaw is sent at once, since it may end the reading.
            self.batch_bytes += each.as_ref().map_or(BATCH_BYTES, |object| object.json.len());
            self.batch.push(each);
            if self.batch_bytes >= BATCH_BYTES {
                self.flush();
            }
        }
    }

    fn flush(&mut self) {
        self.is_heard = self.sender.send(std::mem::take(&mut self.batch)).is_ok();
        self.batch_bytes = 0;
    }
}

impl Drop for Finder {
    fn drop(&mut self) {
        self.flush();
    }
}

fn find(json: &str, head: Result<Head, String>, of_list: Option<ItemType>, found: &mut Vec<Found>) {
    let head = match head {
        Ok(head) => head,
        Err(cause) => return found.push(Err(cause)),
    };
    let is_nameless = head.metadata.as_ref().is_none_or(|metadata| metadata.name.is_null() || metadata.name == "");
    let Some(of_items) = item_type(&head.api_version, &head.kind).filter(|_| is_nameless) else {
        return found.push(object(json, head, of_list).map_err(|flaw| format!("an object {flaw}; {EXPECTED}")));
    };
    match serde_json::from_str::<Vec<&RawValue>>(head.items.map_or("[]", RawValue::get)) {
        Ok(items) => {
            for item in items.iter() {
                find(item.get(), Head::of(item.get()), Some(of_items), found);
            }
        }
        Err(_) => found.push(Err("`items` is not a list".into())),
    }
}

/// `head` must have been parsed from this very `json`.
fn object(json: &str, head: Head, of_list: Option<ItemType>) -> Result<FileObject, &'static str> {
    let (implied_version, implied_kind) = of_list.filter(|(_, kind)| !kind.is_empty()).unzip();
    // What the list implies is written into the object, where it is read again.
    let mut start = String::from("{");
    let mut own_or = |key: &str, own: &Value, implied: Option<&str>| {
        let implied = implied.filter(|_| own.is_null());
        start.extend(implied.map(|text| format!(r#""{key}":{},"#, Value::from(text))));
        implied.or(own.as_str()).filter(|text| !text.is_empty()).map(String::from)
    };
    let kind = own_or("kind", &head.kind, implied_kind).ok_or("has no kind")?;
    let api_version = own_or("apiVersion", &head.api_version, implied_version).ok_or("has no apiVersion")?;
    let HeadMetadata { name, namespace, uid, managed_fields } = head.metadata.unwrap_or_default();
    if kind == "PartialObjectMetadata" {
        return Err("doesn't say its real kind");
    }
    if name.is_null() || name == "" || name.is_object() || name.is_array() {
        return Err("has no metadata.name");
    }
    let added = start.len() - "{".len();
    let field_managers = managed_fields.map(|raw| {
        let offset = added + raw.get().as_ptr().addr() - json.as_ptr().addr();
        offset..offset + raw.get().len()
    });
    Ok(FileObject { json: start + &json[1..], api_version, kind, name, namespace, uid, field_managers, offset: None })
}
