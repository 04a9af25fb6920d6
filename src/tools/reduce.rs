//! Reduces an object to its facts. Whatever is kept is named here or by a tool, and is bounded.

use internment::ArcIntern;
use k8s_openapi::jiff::Timestamp;
use triomphe::ThinArc;

use super::{
    control_plane::{self, TOKEN_ACCOUNT},
    field_managers::{authors, field_managers},
    json::MAX_NAME,
    metadata::{Document, Metadata},
    registry::{TOOLS, tool_configured_by, tool_of},
    tool::Kept,
};
use crate::model::{
    Facts, HUB, IGNORE_ANNOTATION, ListFault, Manager, ManagerState, Marks, ObjectId, Observation, Owner, Pair,
    Settings, Stamps, Uid, WatchKey, kinds,
};

/// How many of an object's owner references are kept.
pub const MAX_OWNERS: usize = 32;

/// `None` if the object has no name.
pub fn observe(key: &WatchKey, document: &Document, settings: &Settings) -> Option<Observation> {
    let metadata = &document.metadata;
    let id = (!metadata.name.is_empty()).then(|| key.at.id(&metadata.namespace, &metadata.name))?;
    let manager = tool_of(id.kind()).and_then(|tool| tool.read_manager(&id, document, settings)).map(|mut manager| {
        if !metadata.deletion_timestamp.is_empty() {
            manager.state.doubt = Some("Deleting".into());
        }
        // What another cluster's manager applies to a third is none of our business.
        if !id.is_local() && manager.state.target.as_ref().is_none_or(|target| *target == *HUB) {
            manager.entries = Box::default();
        }
        Box::new(manager)
    });
    let created = metadata.creation_timestamp.parse::<Timestamp>().ok();
    Some(Observation {
        facts: Facts {
            uid: Uid::parse(&metadata.uid),
            stamps: ArcIntern::new(stamps(&id, metadata, settings)),
            owners: owners(metadata),
        },
        origin: if manager.is_some() {
            tool_of(id.kind()).map(|tool| Box::new(tool.origin(&id, document)))
        } else {
            None
        },
        manager,
        version: (*metadata.resource_version).into(),
        created: created.and_then(|time| time.as_second().try_into().ok()).unwrap_or_default(),
        revision: TOOLS.iter().find_map(|tool| tool.revision_in(&id, metadata)).map(Box::new),
        misread_as: TOOLS.iter().find_map(|tool| tool.misread_as(&id)),
        config: config(key, Some(document)),
        id,
    })
}

fn config(key: &WatchKey, document: Option<&Document>) -> Option<crate::model::Details> {
    Some(tool_configured_by(&key.at.kind, key.name.as_ref()?)?.read_config(document))
}

/// An object of which only the identity could be decoded. It exists, and no more is said of it.
pub fn observe_opaque(key: &WatchKey, id: ObjectId) -> Observation {
    let stamps = ArcIntern::new(Stamps { marks: Marks::OPAQUE, ..Stamps::default() });
    let state = ManagerState {
        target: Some(id.cluster().clone()),
        fault: Some(ListFault::MalformedList),
        ..ManagerState::default()
    };
    let is_manager = key.is_whole && key.name.is_none();
    Observation {
        facts: Facts { stamps, ..Facts::default() },
        manager: is_manager.then(|| Box::new(Manager { state, ..Manager::default() })),
        version: Box::default(),
        created: 0,
        origin: None,
        revision: None,
        misread_as: TOOLS.iter().find_map(|tool| tool.misread_as(&id)),
        config: config(key, None),
        id,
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
    let mut kept = Kept { is_for_deletion: settings.predicts_deletions, ..Kept::default() };
    TOOLS.iter().for_each(|tool| tool.keep(id, metadata, &mut kept));
    kept.annotations_named(metadata, &[IGNORE_ANNOTATION, TOKEN_ACCOUNT]);
    let is_subject = *id.kind() == *kinds::NAMESPACE || tool_of(id.kind()).is_some();
    let is_wanted = |key: &str| is_subject && settings.propagates(key) || settings.selects_on(key);
    kept.labels.extend(metadata.labels.iter().filter(|(key, _)| is_wanted(key)));

    let field_managers = field_managers(metadata, settings);
    let pairs = |mut pairs: Vec<(&str, &str)>, is_label| {
        pairs.retain(|(key, value)| key.len() <= 2 * MAX_NAME && value.len() <= 4 * MAX_NAME);
        pairs.sort_unstable();
        pairs.dedup();
        let pair = |(key, value): (&str, &str)| Pair {
            key: key.into(),
            value: value.into(),
            authors: authors(metadata, &field_managers, is_label, key),
        };
        pairs.into_iter().map(pair).collect::<Vec<_>>()
    };
    let mut marks = kept.marks;
    marks.set(Marks::DELETING, !metadata.deletion_timestamp.is_empty());
    marks.set(Marks::OWNED, metadata.owner_references.as_ref().is_some_and(|owners| !owners.is_empty()));
    marks.set(Marks::BUILT_IN, control_plane::made(id, metadata, field_managers.first().map(|first| &*first.name)));
    let restored = [&metadata.labels, &metadata.annotations].map(|pairs| pairs.get("velero.io/restore-name"));
    marks.set(Marks::RESTORED, restored != [None, None]);
    let finalizers = if settings.predicts_deletions { metadata.finalizers.as_deref().unwrap_or_default() } else { &[] };
    let finalizers = finalizers.iter().map(|finalizer| (**finalizer).into()).collect();
    let mut labels: Vec<_> = pairs(kept.labels, true);
    if settings.predicts_deletions {
        // A tool may delete by a label whoever wrote it, and its key is a setting.
        let others = metadata.labels.iter().filter(|(key, _)| labels.iter().all(|kept| *kept.key != **key));
        let others: Vec<_> =
            others.map(|(key, value)| Pair { key: key.into(), value: value.into(), authors: 0 }).collect();
        labels.extend(others);
    }
    Stamps {
        labels: labels.into(),
        annotations: pairs(kept.annotations, false).into(),
        field_managers,
        finalizers,
        marks,
    }
}
