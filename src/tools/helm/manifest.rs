//! A stored revision's payload, reduced to identities and keep marks. Values and manifests hold secrets, so no text of
//! it, and no decoder's message, leaves this file.

use std::{
    borrow::Cow,
    cell::Cell,
    collections::BTreeSet,
    fmt,
    io::{BufReader, Read},
    rc::Rc,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{
    Deserialize, Deserializer,
    de::{self, IgnoredAny},
};

use super::outline::Outline;
use crate::{
    model::{ClusterKind, Contents, Entry, EntryFlags, Kind, Name, ObjectId, builtin, kinds, yaml_limits},
    tools::json::MAX_NAME,
};

/// The largest charts inflate to a sixth of this.
const MAX_INFLATED: usize = 32 << 20;
const MAX_MANIFEST: usize = 16 << 20;
/// What the YAML parser may go through, with aliases expanded. 12 MB of CRDs take about a third of the first.
const MAX_EVENTS: usize = 1_500_000;
const MAX_EVENTS_PER_DOCUMENT: usize = 400_000;
/// Setting the parser up costs about as much as so many events.
const EVENTS_FOR_A_START: usize = 20;
const GZIP_MAGIC: [u8; 3] = [0x1f, 0x8b, 0x08];

#[derive(Deserialize)]
struct Store<'a> {
    #[serde(borrow)]
    data: StoredData<'a>,
}

#[derive(Deserialize)]
struct StoredData<'a> {
    #[serde(borrow)]
    release: Cow<'a, str>,
}

#[derive(Deserialize)]
struct Release {
    /// Required, so that other JSON doesn't pass for a release with no members.
    #[serde(rename = "name")]
    _name: IgnoredAny,
    namespace: Option<String>,
    manifest: Option<ManifestText>,
    hooks: Option<Vec<Hook>>,
}

#[derive(Deserialize)]
struct Hook {
    manifest: Option<ManifestText>,
}

/// One that is too long is refused before it is copied.
#[derive(Default)]
struct ManifestText(String);

impl de::Visitor<'_> for ManifestText {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a manifest")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        if text.len() <= MAX_MANIFEST { Ok(Self(text.into())) } else { Err(E::custom("too long")) }
    }
}

impl<'de> Deserialize<'de> for ManifestText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Self::default())
    }
}

pub fn read(store: &ObjectId, json: &[u8]) -> Option<Contents> {
    let Release { namespace, manifest, hooks, .. } = release(store, json)?;
    // Under Flux the storage may lie in another namespace than the release.
    let release = store.in_namespace(namespace.as_deref().filter(|name| !name.is_empty()).unwrap_or(store.namespace()));
    let parser = &mut Parser { events_left: MAX_EVENTS, text_left: MAX_INFLATED };
    let Listed { mut entries, versions } = list(parser, &manifest.unwrap_or_default().0, &release)?;
    entries.sort();
    entries.dedup_by(|a, b| a.id == b.id);
    let hooks = hooks.into_iter().flatten().filter_map(|hook| list(parser, &hook.manifest?.0, &release));
    let hooks = hooks.flat_map(|hook| hook.entries).map(|entry| entry.id).collect();
    Some(Contents { entries: entries.into(), hooks, versions: versions.into_iter().collect() })
}

fn release(store: &ObjectId, json: &[u8]) -> Option<Release> {
    let stored: Store = serde_json::from_slice(json).ok()?;
    let mut bytes = BASE64_STANDARD.decode(stored.data.release.trim()).ok()?;
    if *store.kind() == *kinds::SECRET {
        bytes = BASE64_STANDARD.decode(bytes.trim_ascii()).ok()?;
    }
    if !bytes.starts_with(&GZIP_MAGIC) {
        return serde_json::from_slice(&bytes).ok().filter(|_| bytes.len() < MAX_INFLATED);
    }
    // Only the manifests are kept of it, and not the chart.
    let mut inflated = flate2::read::GzDecoder::new(&*bytes).take(MAX_INFLATED as u64);
    serde_json::from_reader(BufReader::new(&mut inflated)).ok().filter(|_| inflated.limit() > 0)
}

#[derive(Default)]
struct Listed {
    entries: Vec<Entry>,
    /// Of those that aren't marked to be kept.
    versions: BTreeSet<(Kind, Name)>,
}

/// One budget for all of a release's documents, since a few bytes of aliases can fill any one's.
struct Parser {
    events_left: usize,
    text_left: usize,
}

impl Parser {
    /// `Err` if it is no YAML, or the budget is spent.
    fn parse(&mut self, document: &str) -> Result<Option<Outline>, ()> {
        self.events_left = self.events_left.checked_sub(EVENTS_FOR_A_START).ok_or(())?;
        let max_events = self.events_left.min(MAX_EVENTS_PER_DOCUMENT);
        let max_text = self.text_left;
        if yaml_limits::holds_too_much(document, max_events) {
            return Err(());
        }
        let options = yaml_limits::options(max_events, max_text);
        // Without a report, it is taken to have used all that it could.
        let used = Rc::new(Cell::new((max_events, document.len())));
        let reported = used.clone();
        let options =
            options.with_budget_report(move |report| reported.set((report.events, report.total_scalar_bytes)));
        let manifest = serde_saphyr::from_str_with_options(document, options);
        let (events, text) = used.get();
        self.events_left = self.events_left.saturating_sub(events);
        self.text_left = self.text_left.saturating_sub(text);
        manifest.map_err(drop)
    }
}

fn list(parser: &mut Parser, stream: &str, release: &ObjectId) -> Option<Listed> {
    let mut listed = Listed::default();
    // As Helm splits it, which is laxer than YAML.
    for document in stream.strip_prefix("---").unwrap_or(stream).split("\n---") {
        let Some(manifest) = parser.parse(document).ok()? else { continue };
        // An uninstall reads the mark from a document's top level only, and takes any value of it for `keep`.
        let flags = if manifest.metadata.has_policy { EntryFlags::KEEP } else { EntryFlags::empty() };
        add(manifest, release, flags, &mut listed);
    }
    Some(listed)
}

fn add(manifest: Outline, release: &ObjectId, flags: EntryFlags, listed: &mut Listed) {
    let Outline { api_version, kind, metadata, items } = manifest;
    if let Some(items) = items {
        for item in items {
            add(item, release, flags, listed);
        }
        return;
    }
    let (Some(api_version), Some(kind), Some(name)) = (api_version, kind, metadata.name) else { return };
    let namespace = metadata.namespace.unwrap_or_default();
    if name.is_empty() || [&api_version, &kind, &name, &namespace].iter().any(|text| text.len() > 4 * MAX_NAME) {
        return;
    }
    let (group, version) = api_version.split_once('/').unwrap_or(("", &api_version));
    let kind = Kind::new(group, &kind);
    if !flags.contains(EntryFlags::KEEP) {
        listed.versions.insert((kind.clone(), version.into()));
    }
    let namespace = match builtin::is_namespaced(&kind) {
        Some(false) => "",
        _ if namespace.is_empty() => release.namespace(),
        _ => &*namespace,
    };
    listed.entries.push(Entry { id: ClusterKind::new(release.cluster(), &kind).id(namespace, &name), flags });
}
