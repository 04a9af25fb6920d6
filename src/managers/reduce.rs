//! Reduces an object to its facts. Whatever is kept is named here or by a tool, and is bounded.

use internment::ArcIntern;
use k8s_openapi::jiff::Timestamp;
use triomphe::ThinArc;

use super::{Document, MANAGER_KINDS, MAX_NAME, Metadata, argocd, control_plane, flux, helm, manager_kind};
use crate::model::{
    ArgoConfig, ClusterKind, Facts, HUB, IGNORE_ANNOTATION, ListFault, Manager, ManagerState, Marks, Name, ObjectId,
    Observation, Owner, Settings, Stamps, Uid, kinds,
};

const MAX_OWNERS: usize = 32;
const MAX_WRITERS: usize = 16;
const MAX_CANDIDATE_LABELS: usize = 32;

const KEPT_ANNOTATIONS: [&str; 5] = [
    IGNORE_ANNOTATION,
    argocd::INSTALLATION_ID,
    helm::RELEASE_NAME,
    helm::RELEASE_NAMESPACE,
    "kubernetes.io/service-account.name",
];

/// `None` if the object has no name.
pub fn observe(at: &ClusterKind, document: &Document, settings: &Settings) -> Option<Observation> {
    let metadata = &document.metadata;
    let id = (!metadata.name.is_empty()).then(|| at.id(&metadata.namespace, &metadata.name))?;
    let manager = manager_kind(&at.kind).map(|kind| {
        let mut manager = (kind.read)(&id, document, settings);
        manager.state.in_doubt |= !metadata.deletion_timestamp.is_empty();
        // What another cluster's manager applies to a third is none of our business.
        if !id.is_local() && manager.state.target.as_ref().is_none_or(|target| *target == *HUB) {
            manager.entries = Box::default();
        }
        Box::new(manager)
    });
    let argo_config = (at.kind == *kinds::ARGO_CONFIG).then(|| Box::new(argocd::config(&document.data)));
    let created = metadata.creation_timestamp.parse::<Timestamp>().ok();
    let created = created.and_then(|time| time.as_second().try_into().ok()).unwrap_or_default();
    let facts = Facts {
        uid: Uid::parse(&metadata.uid),
        stamps: ArcIntern::new(stamps(&id, metadata, settings)),
        owners: owners(metadata),
    };
    Some(Observation { id, facts, manager, version: (*metadata.resource_version).into(), created, argo_config })
}

/// An object of which only the identity could be decoded. It exists, and no more is said of it.
pub fn observe_opaque(id: ObjectId) -> Observation {
    let stamps = ArcIntern::new(Stamps { marks: Marks::OPAQUE, ..Stamps::default() });
    let manager = manager_kind(id.kind()).map(|_| {
        let state = ManagerState {
            target: Some(id.cluster().clone()),
            fault: Some(ListFault::MalformedList),
            ..ManagerState::default()
        };
        Box::new(Manager { state, ..Manager::default() })
    });
    let argo_config =
        (*id.kind() == *kinds::ARGO_CONFIG).then(|| Box::new(ArgoConfig { unreadable: true, ..ArgoConfig::default() }));
    Observation {
        id,
        facts: Facts { stamps, ..Facts::default() },
        manager,
        version: Box::default(),
        created: 0,
        argo_config,
    }
}

fn owners(metadata: &Metadata) -> Option<ThinArc<(), Owner>> {
    let references = metadata.owner_references.as_deref().unwrap_or_default().iter();
    // A cut name would be another object's, so an overlong reference is left unjudged.
    let kept = references.filter(|r| r.api_version.len() + r.kind.len() + r.name.len() <= 3 * MAX_NAME);
    let owners = kept.take(MAX_OWNERS).map(|reference| Owner {
        written_type: ArcIntern::new(((*reference.api_version).into(), (*reference.kind).into())),
        name: (*reference.name).into(),
        uid: Uid::parse(&reference.uid),
    });
    let owners: Vec<_> = owners.collect();
    (!owners.is_empty()).then(|| ThinArc::from_header_and_iter((), owners.into_iter()))
}

fn stamps(id: &ObjectId, metadata: &Metadata, settings: &Settings) -> Stamps {
    let tracking = argocd::tracking(id, metadata);
    let field_managers = field_managers(metadata);
    let labels_subject = *id.kind() == *kinds::NAMESPACE || manager_kind(id.kind()).is_some();
    let is_storage = helm::is_storage(id, metadata);
    // Argo CD's label key is a setting of its own that can change at any time, so here any label may be the claim.
    let may_track_by_label = tracking.is_none() && field_managers.iter().any(|writer| &**writer == argocd::WRITER);
    let mut candidates = if may_track_by_label { 0..MAX_CANDIDATE_LABELS } else { 0..0 };
    let labels = metadata.labels.iter().filter(|&(key, _)| {
        key == argocd::INSTANCE_LABEL
            || MANAGER_KINDS.iter().any(|kind| kind.labels.is_some_and(|labels| labels.contains(&key)))
            || is_storage && helm::STORAGE_LABELS.contains(&key)
            || labels_subject && settings.propagates(key)
            || settings.selects_on(key)
            || candidates.next().is_some()
    });
    let labels = keep(labels);
    let annotations = keep(metadata.annotations.iter().filter(|(key, _)| KEPT_ANNOTATIONS.contains(key)));
    let mut marks = argocd::marks(metadata) | flux::marks(metadata) | helm::marks(metadata);
    marks.set(Marks::DELETING, !metadata.deletion_timestamp.is_empty());
    marks.set(Marks::OWNED, metadata.owner_references.as_ref().is_some_and(|owners| !owners.is_empty()));
    marks.set(Marks::BUILT_IN, control_plane::made(id, metadata));
    let restored = [&metadata.labels, &metadata.annotations].map(|pairs| pairs.get("velero.io/restore-name"));
    marks.set(Marks::RESTORED, restored != [None, None]);
    Stamps { labels, annotations, tracking, field_managers, marks }
}

fn keep<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Box<[(Name, Name)]> {
    let bounded = pairs.filter(|(key, value)| key.len() <= 2 * MAX_NAME && value.len() <= MAX_NAME);
    let mut kept: Box<[_]> = bounded.map(|(key, value)| (key.into(), value.into())).collect();
    kept.sort();
    kept
}

fn field_managers(metadata: &Metadata) -> Box<[Name]> {
    let mut entries: Vec<_> = metadata.managed_fields.iter().flatten().collect();
    entries.retain(|entry| (1..=MAX_NAME).contains(&entry.manager.len()));
    entries.sort_by_key(|entry| (!entry.subresource.is_empty(), &*entry.time));
    let mut field_managers: Vec<Name> = Vec::new();
    for entry in entries {
        if field_managers.len() < MAX_WRITERS && !field_managers.iter().any(|known| **known == *entry.manager) {
            field_managers.push((*entry.manager).into());
        }
    }
    // Only the first one's place means anything; a fixed order keeps later updates from changing a fact.
    if let [_, rest @ ..] = &mut field_managers[..] {
        rest.sort();
    }
    field_managers.into()
}
