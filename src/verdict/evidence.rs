//! Which of an object's stamps are its own, and which it only inherited.

use super::reader::TrackedReader;
use crate::{
    index::Installation,
    managers::{
        MANAGER_KINDS,
        argocd::{self, AppName},
        helm, manager_kind,
    },
    model::{Kind, Marks, Name, ObjectId, Stamps, kinds},
};

/// A manager as an object names it.
#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    pub kind: Kind,
    pub namespace: Option<Name>,
    pub name: Name,
    pub source: Source,
    pub ignored_because: Option<IgnoredBecause>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// Flux's pair of labels, by the first one's key.
    Labels(&'static str),
    TrackingId,
    InstanceLabel,
    /// The label that an Argo CD installation is set to use.
    InstallationLabel(Name),
    HelmAnnotations,
}

/// Why a stamp is no claim.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
pub enum IgnoredBecause {
    /// The tracking ID names another object.
    Copied,
    HasOwner,
    /// Some other program wrote the object.
    OtherWriter,
    /// Argo CD's other stamp decides.
    Overruled,
    /// Helm's annotations beside a HelmRelease's labels.
    PartOfHelmRelease,
    /// Helm's annotations beside another tool's claim, where only a live release matters.
    Secondary,
}

/// Every stamp, in the order in which they count.
pub(super) fn stamps(reader: &TrackedReader, id: &ObjectId, stamps: &Stamps, has_owner: bool) -> Vec<Stamp> {
    let inherited = |field_managers: &[&str]| {
        let is_author = |writer: &Name| {
            field_managers
                .iter()
                .any(|tool| writer.strip_prefix(tool).is_some_and(|v| v.is_empty() || v.starts_with("_v")))
                || writer.starts_with("kubectl")
                || &**writer == "unknown"
        };
        let trusted = stamps.field_managers.is_empty() || stamps.marks.contains(Marks::RESTORED);
        if has_owner {
            Some(IgnoredBecause::HasOwner)
        } else {
            (!trusted && !stamps.field_managers.iter().any(is_author)).then_some(IgnoredBecause::OtherWriter)
        }
    };
    let mut found = Vec::new();
    for manager in MANAGER_KINDS.iter() {
        if let Some(keys) = manager.labels
            && let [Some(name), Some(namespace)] = keys.map(|key| stamps.label(key).filter(|value| !value.is_empty()))
        {
            let (kind, namespace, name) = (manager.kind.clone(), Some(namespace.clone()), name.clone());
            found.push(Stamp {
                kind,
                namespace,
                name,
                source: Source::Labels(keys[0]),
                ignored_because: inherited(manager.field_managers),
            });
        }
    }
    let argo_writers = manager_kind(&kinds::APPLICATION).map_or(&[][..], |manager| manager.field_managers);
    found.extend(argo(reader, id, stamps, inherited(argo_writers)));
    if let Some(name) = stamps.annotation(helm::RELEASE_NAME).filter(|name| !name.is_empty()) {
        let beside = if found.iter().any(|stamp| stamp.kind == *kinds::HELM_RELEASE) {
            Some(IgnoredBecause::PartOfHelmRelease)
        } else {
            found.iter().any(|stamp| stamp.ignored_because.is_none()).then_some(IgnoredBecause::Secondary)
        };
        found.push(Stamp {
            kind: kinds::RELEASE.clone(),
            namespace: stamps.annotation(helm::RELEASE_NAMESPACE).filter(|namespace| !namespace.is_empty()).cloned(),
            name: name.clone(),
            source: Source::HelmAnnotations,
            ignored_because: inherited(helm::WRITERS).or(beside),
        });
    }
    found
}

fn argo(reader: &TrackedReader, id: &ObjectId, stamps: &Stamps, inherited: Option<IgnoredBecause>) -> Vec<Stamp> {
    let stamp = |app: &str, source, ignored_because| {
        let AppName { namespace, name } = AppName::parse(app)?;
        Some(Stamp {
            kind: kinds::APPLICATION.clone(),
            namespace: namespace.map(Name::from),
            name: name.into(),
            source,
            ignored_because,
        })
    };
    let label = stamps.label(argocd::INSTANCE_LABEL).filter(|label| AppName::parse(label).is_some());
    if let Some(tracking) = &stamps.tracking {
        let label = label.filter(|label| !argocd::is_truncation(label, &tracking.app));
        let (id_void, label_void) = if tracking.copied {
            (Some(IgnoredBecause::Copied), Some(IgnoredBecause::Copied))
        } else if label.is_none() || inherited.is_some() {
            (None, inherited)
        } else {
            // Where installations disagree, both stamps count.
            let by_label: Vec<_> = installations(reader, id, stamps).iter().map(tracks_by_label).collect();
            let (some, all) = (by_label.contains(&true), !by_label.contains(&false));
            ((some && all).then_some(IgnoredBecause::Overruled), (!some).then_some(IgnoredBecause::Overruled))
        };
        let label = label.and_then(|label| stamp(label, Source::InstanceLabel, label_void));
        return stamp(&tracking.app, Source::TrackingId, id_void).into_iter().chain(label).collect();
    }
    let mut found: Vec<_> =
        label.and_then(|label| stamp(label, Source::InstanceLabel, inherited)).into_iter().collect();
    if stamps.written_by(argocd::WRITER) {
        let homes = reader.homes(id.cluster(), &kinds::APPLICATION);
        let known = reader.installations().filter(|known| homes.contains(known.cluster) && known.config.is_some());
        let mut keys: Vec<&str> = known.map(label_key).collect();
        // With no settings to go by, Argo CD's own label shows that the default one isn't in use.
        if keys.is_empty() && label.is_none() {
            keys.push(argocd::DEFAULT_LABEL_KEY);
        }
        keys.sort_unstable();
        keys.dedup();
        for key in keys.into_iter().filter(|&key| key != argocd::INSTANCE_LABEL) {
            found
                .extend(stamps.label(key).and_then(|app| stamp(app, Source::InstallationLabel(key.into()), inherited)));
        }
    }
    found
}

fn tracks_by_label(installation: &Installation) -> bool {
    installation.config.is_some_and(|config| config.tracks_by_label)
}

pub(super) fn label_key(installation: Installation<'_>) -> &str {
    installation.config.and_then(|config| config.label_key.as_deref()).unwrap_or(argocd::DEFAULT_LABEL_KEY)
}

/// The installations that may have stamped an object, going by its installation ID.
pub(super) fn installations<'a>(reader: &TrackedReader<'a>, id: &ObjectId, stamps: &Stamps) -> Vec<Installation<'a>> {
    let homes = reader.homes(id.cluster(), &kinds::APPLICATION);
    let all: Vec<_> = reader.installations().filter(|known| homes.contains(known.cluster)).collect();
    let stamped = stamps.annotation(argocd::INSTALLATION_ID).filter(|id| !id.is_empty());
    let matching = all.iter().filter(|known| {
        known.config.and_then(|config| config.installation_id.as_ref()) == stamped
            || stamped.is_none() && tracks_by_label(known)
    });
    let matching: Vec<_> = matching.copied().collect();
    // An object without an ID may be older than its installation's.
    if matching.is_empty() && stamped.is_none() { all } else { matching }
}
