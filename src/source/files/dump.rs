//! Builds an index from objects alone, with a catalog inferred from them.

use std::{collections::BTreeSet, path::Path, sync::Arc, thread};

use serde::Deserialize;
use serde_json::Value;

use super::{details::FileDetails, finder::FileObject, kept::KeptJson};
use crate::{
    index::{Documents, Index, ReducedDocument, ReportLink},
    model::{Catalog, ClusterKind, Gap, Kind, LOCAL, ObjectId, Resource, Settings, WatchKey, builtin, kinds},
    source::decode::decode,
    tools::{helm, new_index, observe_opaque},
    verdict::FindingCache,
};

/// The objects of some files, on their way into an index.
pub struct Dump {
    index: Index,
    /// The built-in kinds and those of the CRDs so far.
    catalog: Catalog,
    /// Each kind, version and scope that an object had.
    seen: BTreeSet<(Kind, String, bool)>,
    with_uids: BTreeSet<Kind>,
    /// Kinds with an object that can't be placed.
    misplaced: BTreeSet<Kind>,
    pub has_field_managers: bool,
    depth: Depth,
    kept: Vec<(ObjectId, KeptJson)>,
    details: FileDetails,
}

/// All that was read from files.
pub struct Loaded {
    pub index: Index,
    pub cache: FindingCache,
    pub details: FileDetails,
}

/// How much of each object a command needs.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Depth {
    Facts,
    Documents,
    /// The data of Secrets and ConfigMaps too, to render with.
    Data,
}

fn resource<'a>(version: &'a str, plural: &'a str, namespaced: bool) -> Resource<'a> {
    Resource {
        version,
        plural,
        short_names: Vec::new(),
        namespaced,
        listable: true,
        watchable: true,
        deletable: true,
        fresh: true,
    }
}

impl Dump {
    pub fn new(settings: Settings, depth: Depth) -> Self {
        let mut index = new_index(Arc::new(settings));
        let catalog = builtin::catalog().clone();
        index.keep_creation_times();
        Self {
            index,
            catalog,
            seen: BTreeSet::new(),
            with_uids: BTreeSet::new(),
            misplaced: BTreeSet::new(),
            has_field_managers: false,
            depth,
            kept: Vec::new(),
            details: FileDetails::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.seen.is_empty()
    }

    /// One that no file holds.
    pub fn add_manifest(&mut self, manifest: &Value) -> Result<(), String> {
        let [api_version, kind] = ["apiVersion", "kind"].map(|key| manifest[key].as_str().unwrap_or_default().into());
        let [name, namespace, uid] = ["name", "namespace", "uid"].map(|key| manifest["metadata"][key].clone());
        let json = manifest.to_string();
        self.add(FileObject { json, api_version, kind, name, namespace, uid, field_managers: None, offset: None }, None)
    }

    /// Of two copies, the later counts. `file` is where it came from, if that can be read again.
    pub(super) fn add(&mut self, object: FileObject, file: Option<&Arc<Path>>) -> Result<(), String> {
        let (group, version) = object.api_version.split_once('/').unwrap_or(("", &object.api_version));
        let kind = Kind::new(group, &object.kind);
        if is_computed(&kind) {
            return Ok(());
        }
        let interests = self.index.interests.clone();
        let id = self.observe(&interests.key(&ClusterKind::local(&kind)), &object);
        for config in interests.configs.iter().filter(|config| config.kind == kind && object.name == *config.name) {
            self.observe(&config.key(&LOCAL), &object);
        }
        if kind == *kinds::CRD {
            self.add_crd(&parse(&object)?);
        }
        self.has_field_managers |= object.field_managers.is_some();
        if object.uid.as_str().is_some_and(|uid| !uid.is_empty()) {
            self.with_uids.insert(kind.clone());
        }
        self.seen.insert((kind, version.into(), !id.namespace().is_empty()));
        if self.depth >= Depth::Documents {
            self.keep(id, &object, file)?;
        }
        Ok(())
    }

    /// A Secret's or a ConfigMap's data is kept only to render with.
    fn keep(&mut self, id: ObjectId, object: &FileObject, file: Option<&Arc<Path>>) -> Result<(), String> {
        let is_rendered_with = self.depth == Depth::Data && !self.details.contents.contains_key(&id);
        let kept = if Documents::is_private(id.at()) && !is_rendered_with {
            let reduced = ReducedDocument::of(id.at(), object.json.as_bytes());
            KeptJson::in_memory(reduced.map_err(|error| unreadable(object, error))?)
        } else if let Some((path, offset)) = file.zip(object.offset) {
            KeptJson::in_file(path, offset, &object.json)
        } else if *id.kind() == *kinds::VOLUME {
            // Its field managers tell who set its reclaim policy.
            KeptJson::in_memory(&object.json)
        } else {
            KeptJson::in_memory(object.json_without_field_managers())
        };
        self.kept.push((id, kept));
        Ok(())
    }

    fn observe(&mut self, key: &WatchKey, object: &FileObject) -> ObjectId {
        let kind = &key.at.kind;
        let json = object.json.as_bytes();
        let mut seen = decode(key, json, &self.index.settings).unwrap_or_else(|| {
            let [namespace, name] = [&object.namespace, &object.name].map(Value::as_str);
            observe_opaque(key, key.at.id(namespace.unwrap_or_default(), name.unwrap_or_default()))
        });
        match builtin::is_namespaced(kind) {
            Some(false) => seen.id = seen.id.in_namespace(""),
            Some(true) if seen.id.namespace().is_empty() && self.misplaced.insert(kind.clone()) => {
                tracing::warn!(
                    "{} has no namespace, so its kind counts as unread. Is it `kubectl get` output?",
                    seen.id
                );
            }
            _ => {}
        }
        let id = seen.id.clone();
        let is_helms_storage = seen.revision.is_some();
        self.index.apply(seen);
        if is_helms_storage && (self.depth >= Depth::Documents || self.index.settings.helm.read_manifests) {
            self.details.contents.insert(id.clone(), helm::read_contents(&id, json));
        }
        id
    }

    fn add_crd(&mut self, crd: &Value) {
        let spec = &crd["spec"];
        let names = &spec["names"];
        let (Some(group), Some(kind), Some(plural)) =
            (spec["group"].as_str(), names["kind"].as_str(), names["plural"].as_str())
        else {
            let name = crd["metadata"]["name"].as_str().and_then(|name| name.split_once('.'));
            return self.catalog.incomplete_groups.extend(name.map(|(_, group)| group.into()));
        };
        let versions = spec["versions"].as_array().into_iter().flatten().filter(|version| version["served"] != false);
        for version in versions.filter_map(|version| version["name"].as_str()) {
            let short_names = Vec::deserialize(&names["shortNames"]).unwrap_or_default();
            let resource = Resource { short_names, ..resource(version, plural, spec["scope"] != "Cluster") };
            self.catalog.add(Kind::new(group, kind), resource);
        }
    }

    /// `is_complete` says that the input is the whole cluster.
    pub fn finish(self, is_complete: bool) -> Loaded {
        let Self { mut index, mut catalog, seen, with_uids, misplaced, kept, mut details, .. } = self;
        let is_undefined = |kind: &&Kind| !catalog.kinds.contains_key(kind) && !index.interests.is_manager(kind);
        let lacks_uids =
            |kind: &&Kind| !with_uids.is_empty() && !with_uids.contains(kind) && !index.settings.is_from_git;
        let computed: Vec<_> = seen.iter().map(|(kind, ..)| kind).filter(is_undefined).filter(lacks_uids).collect();
        for (kind, version, has_namespace) in &seen {
            let known = catalog.kinds.get(kind);
            let plural = known.map_or_else(|| guess_plural(kind), |info| info.plural.clone());
            let watchable = known.is_none_or(|info| info.watched_version.is_some());
            // A manifest's namespace may be only its manager's default.
            let from_git = index.settings.is_from_git.then(|| catalog.is_namespaced(kind).unwrap_or(true));
            let namespaced = builtin::is_namespaced(kind).or(from_git).unwrap_or(*has_namespace);
            catalog.add(kind.clone(), Resource { watchable, ..resource(version, &plural, namespaced) });
        }
        for kind in computed {
            catalog.kinds.entry(kind.clone()).and_modify(|info| info.computed = true);
        }
        catalog.incomplete = (!is_complete).then_some(Gap::NotInInput);
        let present: BTreeSet<_> = seen.iter().map(|(kind, ..)| kind).collect();
        let gap = |kind: &Kind| match (misplaced.contains(kind), is_complete || present.contains(kind)) {
            (true, _) => Some(Gap::ReadError),
            (false, is_read) => (!is_read).then_some(Gap::NotInInput),
        };
        let interests = index.interests.clone();
        for kind in catalog.kinds.keys() {
            index.set_kind_gap(&ClusterKind::local(kind), gap(kind));
        }
        for config in interests.configs.iter() {
            index.set_gap(&config.key(&LOCAL), gap(&config.kind));
        }
        index.set_catalog(&LOCAL, catalog);
        for other in index.clusters().iter().skip(1) {
            index.set_catalog(other, Catalog::unknown(Gap::NotInInput));
        }

        let unseen: Vec<_> =
            interests.managers.iter().map(|manager| &manager.kind).filter(|kind| gap(kind).is_some()).collect();
        for kind in unseen.iter() {
            index.set_not_installed(&ClusterKind::local(kind));
        }
        details.supply_contents(&mut index);
        let mut cache = FindingCache::default();
        let managers: Vec<_> = interests.managers.iter().map(|manager| manager.kind.clone()).collect();
        thread::scope(|scope| {
            scope.spawn(|| details.set_objects(kept, &managers));
            cache.refresh(&mut index);
        });
        // A kind of manager that something claims is installed after all, and only missing from the input.
        for subject in index.subjects().iter().filter(|subject| unseen.contains(&subject.kind())) {
            if index.linked_to(subject).any(|(link, _)| link == ReportLink::Claims) {
                index.set_kind_gap(&ClusterKind::local(subject.kind()), Some(Gap::NotInInput));
            }
        }
        cache.refresh(&mut index);
        Loaded { index, cache, details }
    }
}

/// Skipping over JSON accepts a little more than reading it does, such as half of a surrogate pair.
fn parse(object: &FileObject) -> Result<Value, String> {
    serde_json::from_str(&object.json).map_err(|error| unreadable(object, error))
}

fn unreadable(object: &FileObject, error: serde_json::Error) -> String {
    format!("{} {}: {error}", object.kind, object.name)
}

/// Listed by `kubectl get`, but made up on each request: nothing manages these, and no watch sees them.
fn is_computed(kind: &Kind) -> bool {
    kind.group() == "metrics.k8s.io"
        || builtin::catalog().kinds.get(kind).is_some_and(|info| info.watched_version.is_none())
}

/// Only for naming the kind on the command line.
fn guess_plural(kind: &Kind) -> String {
    let name = kind.name().to_lowercase();
    match name.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        Some(stem) => format!("{stem}ies"),
        None if name.ends_with('s') => name + "es",
        None => name + "s",
    }
}
