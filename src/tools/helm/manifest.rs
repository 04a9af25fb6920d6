//! A stored revision's payload, reduced to identities and keep marks. Values and manifests hold secrets, so no text of
//! it, and no decoder's message, leaves this file.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
    io::Read,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, de::IgnoredAny};

use super::names::POLICY;
use crate::{
    model::{ClusterKind, Contents, Entry, EntryFlags, Kind, Name, ObjectId, builtin, kinds},
    tools::json::MAX_NAME,
};

/// The largest charts inflate to a sixth of this.
const MAX_INFLATED: usize = 32 << 20;
const GZIP_MAGIC: [u8; 3] = [0x1f, 0x8b, 0x08];

#[derive(Deserialize)]
struct Store<'a> {
    #[serde(borrow)]
    data: Data<'a>,
}

#[derive(Deserialize)]
struct Data<'a> {
    #[serde(borrow)]
    release: Cow<'a, str>,
}

#[derive(Deserialize)]
struct Release {
    /// Required, so that other JSON doesn't pass for a release with no members.
    #[serde(rename = "name")]
    _name: IgnoredAny,
    namespace: Option<String>,
    manifest: Option<String>,
    hooks: Option<Vec<Hook>>,
}

#[derive(Deserialize)]
struct Hook {
    manifest: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    api_version: Option<String>,
    kind: Option<String>,
    metadata: Option<ManifestMetadata>,
    items: Option<Vec<Option<Manifest>>>,
}

#[derive(Deserialize)]
struct ManifestMetadata {
    name: Option<String>,
    namespace: Option<String>,
    annotations: Option<HashMap<String, IgnoredAny>>,
}

pub fn read(store: &ObjectId, json: &[u8]) -> Option<Contents> {
    let Release { namespace, manifest, hooks, .. } = release(store, json)?;
    // Under Flux the storage may lie in another namespace than the release.
    let release = store.in_namespace(namespace.as_deref().filter(|name| !name.is_empty()).unwrap_or(store.namespace()));
    let Listed { mut entries, versions } = list(&manifest.unwrap_or_default(), &release)?;
    entries.sort();
    entries.dedup_by(|a, b| a.id == b.id);
    let hooks = hooks.into_iter().flatten().filter_map(|hook| list(&hook.manifest?, &release));
    let hooks = hooks.flat_map(|hook| hook.entries).map(|entry| entry.id).collect();
    Some(Contents { entries: entries.into(), hooks, versions: versions.into_iter().collect() })
}

fn release(store: &ObjectId, json: &[u8]) -> Option<Release> {
    let stored: Store = serde_json::from_slice(json).ok()?;
    let mut bytes = BASE64_STANDARD.decode(stored.data.release.trim()).ok()?;
    if *store.kind() == *kinds::SECRET {
        bytes = BASE64_STANDARD.decode(bytes.trim_ascii()).ok()?;
    }
    if bytes.starts_with(&GZIP_MAGIC) {
        let mut inflated = Vec::new();
        flate2::read::GzDecoder::new(&*bytes).take(MAX_INFLATED as u64).read_to_end(&mut inflated).ok()?;
        bytes = inflated;
    }
    if bytes.len() < MAX_INFLATED { serde_json::from_slice(&bytes).ok() } else { None }
}

#[derive(Default)]
struct Listed {
    entries: Vec<Entry>,
    /// Of those that aren't marked to be kept.
    versions: BTreeSet<(Kind, Name)>,
}

fn list(stream: &str, release: &ObjectId) -> Option<Listed> {
    let mut listed = Listed::default();
    // As Helm splits it, which is laxer than YAML.
    for document in stream.strip_prefix("---").unwrap_or(stream).split("\n---") {
        let options = serde_saphyr::options! {
            duplicate_keys: serde_saphyr::options::DuplicateKeyPolicy::LastWins,
            with_snippet: false,
            emit_comments: false,
            budget: serde_saphyr::budget! {
                max_events: MAX_INFLATED,
                max_nodes: MAX_INFLATED,
                max_total_scalar_bytes: MAX_INFLATED,
                enforce_alias_anchor_ratio: false,
            },
        };
        let Some(manifest) = serde_saphyr::from_str_with_options::<Option<Manifest>>(document, options).ok()? else {
            continue;
        };
        // An uninstall reads the mark from a document's top level only, and takes any value of it for `keep`.
        let annotations = manifest.metadata.as_ref().and_then(|metadata| metadata.annotations.as_ref());
        let is_kept = annotations.is_some_and(|annotations| annotations.contains_key(POLICY));
        add(manifest, release, if is_kept { EntryFlags::KEEP } else { EntryFlags::empty() }, &mut listed);
    }
    Some(listed)
}

fn add(manifest: Manifest, release: &ObjectId, flags: EntryFlags, listed: &mut Listed) {
    let Manifest { api_version, kind, metadata, items } = manifest;
    if let Some(items) = items {
        return items.into_iter().flatten().for_each(|item| add(item, release, flags, listed));
    }
    let (Some(api_version), Some(kind), Some(ManifestMetadata { name: Some(name), namespace, .. })) =
        (api_version, kind, metadata)
    else {
        return;
    };
    let namespace = namespace.unwrap_or_default();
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
