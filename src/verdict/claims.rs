//! Which manager a stamp names, and how that manager stands.

use super::{
    evidence::{self, Source, Stamp},
    reader::TrackedReader,
};
use crate::{
    index::{Absence, Installation},
    managers::{argocd, helm},
    model::{
        ClusterKind, Gap, LOCAL, ListFault, ManagerState, Name, ObjectId, ReadStatus, Reason, Stamps, UnservedManagers,
        kinds,
    },
};

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub manager: ObjectId,
    pub standing: Standing,
}

/// A claimed manager, as seen from the cluster of the object that claims it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// Its list says whether the object is its member; so does its applying to another cluster that is read.
    Recorded {
        doubt: Option<Reason>,
    },
    Unreadable,
    /// A Helm release that is surely live and has no list.
    LiveRelease {
        doubt: Option<Reason>,
    },
    /// It applies to a destination that may or may not be this cluster.
    Remote,
    Absent(Absence),
}

/// Why what a manager's list says may not be so.
pub(super) fn doubt(reader: &TrackedReader, manager: &ObjectId, state: &ManagerState) -> Option<Reason> {
    let gap = reader.evidence_status(manager.at(), manager.namespace()).gap();
    gap.map(Reason::Gap).or(state.in_doubt.then_some(Reason::ListInDoubt))
}

/// The managers that a stamp may mean: several only where a name is in use in several installations or clusters.
pub(super) fn resolve(reader: &TrackedReader, object: &ObjectId, stamps: &Stamps, stamp: &Stamp) -> Vec<Claim> {
    if stamp.kind == *kinds::RELEASE {
        return vec![release(reader, object, stamp)];
    }
    let mut homes = reader.homes(object.cluster(), &stamp.kind);
    let mut installations = Vec::new();
    if stamp.kind == *kinds::APPLICATION {
        installations = evidence::installations(reader, object, stamps);
        if let Source::InstallationLabel(key) = &stamp.source {
            installations.retain(|&known| known.config.is_none() || evidence::label_key(known) == &**key);
        }
        let has_id = stamps.annotation(argocd::INSTALLATION_ID).is_some_and(|id| !id.is_empty());
        if has_id && reader.hidden_argo_config(object.cluster()).is_none() {
            homes.retain(|home| installations.iter().any(|known| known.cluster == home));
        }
    }
    if homes.is_empty() {
        let namespace = stamp.namespace.as_deref().unwrap_or_default();
        let manager = ClusterKind::new(object.cluster(), &stamp.kind).id(namespace, &stamp.name);
        return vec![Claim { manager, standing: Standing::Absent(Absence::External) }];
    }
    let mut found: Vec<_> = homes.iter().flat_map(|home| existing(reader, home, stamp, &installations)).collect();
    if found.iter().any(|(_, state)| state.target.as_ref() == Some(object.cluster())) {
        found.retain(|(_, state)| state.target.as_ref() == Some(object.cluster()) || state.fault.is_some());
    }
    if found.is_empty() {
        return vec![absent(reader, object, stamp, &homes, &installations)];
    }
    found.into_iter().map(|(manager, state)| Claim { standing: standing(reader, &manager, state), manager }).collect()
}

fn existing<'a>(
    reader: &TrackedReader<'a>,
    home: &Name,
    stamp: &Stamp,
    installations: &[Installation],
) -> Vec<(ObjectId, &'a ManagerState)> {
    let at = ClusterKind::new(home, &stamp.kind);
    if let Some(namespace) = &stamp.namespace {
        let id = at.id(namespace, &stamp.name);
        return reader.manager(&id).map(|state| (id, state)).into_iter().collect();
    }
    let is_at = |known: &Installation, id: &ObjectId| known.cluster == home && known.namespace == id.namespace();
    let takes_bare_name = |id: &ObjectId, state: &ManagerState| {
        let in_other_installation = !installations.is_empty()
            && !installations.iter().any(|known| is_at(known, id))
            && reader.installations().any(|known| is_at(&known, id));
        state.controller_namespace.as_ref().is_none_or(|own| own == id.namespace()) && !in_other_installation
    };
    let named = reader.managers_named(&at, &stamp.name);
    named.filter(|(id, state)| takes_bare_name(id, state)).map(|(id, state)| (id.clone(), state)).collect()
}

fn standing(reader: &TrackedReader, manager: &ObjectId, state: &ManagerState) -> Standing {
    let doubt = doubt(reader, manager, state);
    let is_live = || state.installed || state.releases.iter().any(|release| is_live(reader, release));
    match state.fault {
        Some(ListFault::NoDestination) => Standing::Unreadable,
        _ if state.target.is_none() => Standing::Remote,
        None => Standing::Recorded { doubt },
        Some(ListFault::NoInventory) if *manager.kind() == *kinds::HELM_RELEASE && is_live() => {
            Standing::LiveRelease { doubt }
        }
        Some(_) => Standing::Unreadable,
    }
}

fn absent(
    reader: &TrackedReader,
    object: &ObjectId,
    stamp: &Stamp,
    homes: &[Name],
    installations: &[Installation],
) -> Claim {
    let namespace = stamp.namespace.as_deref().unwrap_or_default();
    let read_status = |home: &Name| reader.evidence_status(&ClusterKind::new(home, &stamp.kind), namespace);
    let mut served: Vec<_> = homes.iter().filter(|home| read_status(home) != ReadStatus::NotServed).collect();
    served.sort_by_key(|&home| *home != *LOCAL);
    let manager = last_known_identity(reader, object, stamp, &served, installations);
    let absence = if reader.settings().is_external(&manager) {
        Absence::External
    } else if let Some(gap) = served.iter().find_map(|home| read_status(home).gap()) {
        Absence::Unknown(gap)
    } else if served.is_empty() && reader.settings().unserved_managers == UnservedManagers::External {
        Absence::External
    } else {
        Absence::Gone
    };
    Claim { manager, standing: Standing::Absent(absence) }
}

/// Where a manager that doesn't exist would live. Its report, if it has one, knows best.
fn last_known_identity(
    reader: &TrackedReader,
    object: &ObjectId,
    stamp: &Stamp,
    served: &[&Name],
    installations: &[Installation],
) -> ObjectId {
    let home = served.first().copied().unwrap_or(object.cluster());
    let is_installation =
        |id: &ObjectId| installations.iter().any(|i| i.cluster == id.cluster() && i.namespace == id.namespace());
    let reported = reader.anchors(&stamp.kind, &stamp.name).filter(|id| {
        (id.cluster() == home || served.contains(&id.cluster()))
            && stamp.namespace.as_ref().is_none_or(|namespace| namespace == id.namespace())
            && reader.manager(id).is_none()
    });
    reported.min_by_key(|id| !is_installation(id)).cloned().unwrap_or_else(|| {
        let mut here = installations.iter().filter(|known| known.cluster == home);
        let only = here.next().filter(|_| here.next().is_none()).map(|known| known.namespace);
        ClusterKind::new(home, &stamp.kind)
            .id(stamp.namespace.as_ref().or(only).map_or("", |namespace| namespace), &stamp.name)
    })
}

/// The stores whose latest revision of a release is not an uninstalled one.
pub(super) fn live_stores<'a>(revisions: &[&'a helm::Revision]) -> impl Iterator<Item = &'a helm::Revision> {
    let by_store = revisions.chunk_by(|a, b| a.release == b.release && a.store == b.store);
    by_store.filter_map(|revisions| revisions.last().copied()).filter(|latest| latest.live)
}

fn is_live(reader: &TrackedReader, release: &ObjectId) -> bool {
    let (revisions, _) = reader.release(release);
    live_stores(&revisions)
        .any(|latest| reader.read_status(&latest.store, latest.release.namespace()) == ReadStatus::Read)
}

fn release(reader: &TrackedReader, object: &ObjectId, stamp: &Stamp) -> Claim {
    let named = helm::release_id(object.cluster(), stamp.namespace.as_deref().unwrap_or_default(), &stamp.name);
    let (revisions, owner) = reader.release(&named);
    if let Some((owner, state)) = owner.and_then(|owner| Some((owner, reader.manager(owner)?))) {
        return Claim { manager: owner.clone(), standing: standing(reader, owner, state) };
    }
    // Without a namespace the annotations fit every release of that name; a live one, and a near one, come first.
    let is_far = |revision: &&helm::Revision| revision.release.namespace() != object.namespace();
    let live = live_stores(&revisions).min_by_key(is_far);
    let manager = live.or(revisions.iter().copied().min_by_key(is_far)).map_or(&named, |found| &found.release).clone();
    let is_read =
        |store| reader.read_status(&ClusterKind::new(object.cluster(), store), named.namespace()) == ReadStatus::Read;
    let standing = if is_live(reader, &manager) {
        // A HelmRelease that can't be seen may own it, and have a list.
        Standing::LiveRelease { doubt: reader.hidden(object.cluster(), &kinds::HELM_RELEASE).map(Reason::Gap) }
    } else if reader.settings().is_external(&manager) {
        Standing::Absent(Absence::External)
    } else if live.is_some() || !is_read(&kinds::SECRET) || !is_read(&kinds::CONFIG_MAP) {
        Standing::Absent(Absence::ClaimsOnly)
    } else {
        Standing::Absent(reader.hidden(object.cluster(), &kinds::HELM_RELEASE).map_or(Absence::Gone, Absence::Unknown))
    };
    Claim { manager, standing }
}

/// Whether an Application's list leaves out the object's kind, so that its absence there means nothing.
pub(super) fn is_left_out(reader: &TrackedReader, object: &ObjectId, application: &ObjectId) -> Result<bool, Gap> {
    let Some(state) = reader.manager(application) else { return Ok(false) };
    let namespace = state.controller_namespace.as_ref().unwrap_or(application.namespace());
    let mut installations = reader.installations();
    let own = installations.find(|known| known.cluster == application.cluster() && known.namespace == namespace);
    let config = own.and_then(|own| own.config);
    let server = state.destination.as_ref().and_then(|destination| match (&*destination.server, &*destination.name) {
        ("", "in-cluster") => Some("https://kubernetes.default.svc"),
        ("", _) => None,
        (server, _) => Some(server.trim_end_matches('/')),
    });
    if argocd::excludes(config, object.kind(), server) {
        return Ok(true);
    }
    let unreadable = config.is_some_and(|config| config.unreadable).then_some(Gap::ReadError);
    reader.hidden_argo_config(object.cluster()).or(unreadable).map_or(Ok(false), Err)
}
