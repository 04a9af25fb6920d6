//! Which of Argo CD's stamps count, and which Application each means.

use super::{
    application, config,
    installations::{controller_of, place_of},
    names::{APPLICATION, DEFAULT_LABEL_KEY, INSTALLATION_ID, INSTANCE_LABEL, SYNC_OPTIONS, TRACKING_ID, is_argo_cd},
    tracking::{AppName, is_truncation, options},
};
use crate::{
    index::{Absence, ParentKey, TrackedReader},
    model::{
        Candidates, ClusterKind, Gap, InstallationGroup, InstallationId, ManagerState, Marks, Name, ObjectId, Pair,
        Stamps, kinds,
    },
    tools::{Claim, ClaimedState, IgnoredBecause, Listing, Stamp, Stamped},
};

fn candidates<'a>(object: &Stamped<'a>) -> &'a Candidates {
    object.reader.installations().applying_to(object.id.cluster())
}

fn installation_id<'a>(object: &Stamped<'a>) -> Option<&'a Name> {
    object.stamps.annotation(INSTALLATION_ID).filter(|id| !id.is_empty())
}

/// The installations that may have stamped an object, going by its installation ID. `None` if that is nobody's here.
fn installations<'a>(object: &Stamped<'a>) -> Option<&'a InstallationGroup> {
    let candidates = candidates(object);
    match installation_id(object) {
        Some(id) => candidates.by_id.get(id),
        // An object without an ID may be older than its installation's.
        None if candidates.without_id.places.is_empty() => Some(&candidates.all),
        None => Some(&candidates.without_id),
    }
}

fn stamp(source: &Pair, is_label: bool, ignored_because: Option<IgnoredBecause>) -> Option<Stamp> {
    let AppName { namespace, name } = AppName::parse(&source.value)?;
    let name = if namespace.is_some() { name.into() } else { source.value.clone() };
    let kind = APPLICATION.clone();
    let namespace = namespace.map(Name::from);
    let source = source.clone();
    Some(Stamp {
        kind,
        namespace,
        name,
        source,
        is_label,
        names_its_object: !is_label,
        ignored_because,
        runs_helm_as: None,
    })
}

pub fn stamps(object: &Stamped) -> Vec<Stamp> {
    let stamps = object.stamps;
    let label = stamps.label_pair(INSTANCE_LABEL).filter(|label| AppName::parse(&label.value).is_some());
    if let Some(id) = stamps.annotation_pair(TRACKING_ID) {
        return beside_tracking_id(object, id, label.filter(|label| !is_truncation(&label.value, &id.value)));
    }
    let mut found = Vec::from_iter(label.and_then(|label| stamp(label, true, object.inherited(label, is_argo_cd))));
    // Most charts set the default label too, so an installation's own label counts only if Argo CD wrote it.
    for other in
        stamps.labels.iter().filter(|other| *other.key != *INSTANCE_LABEL && stamps.has_author(other, is_argo_cd))
    {
        let candidates = candidates(object);
        // With no settings to go by, Argo CD's own label shows that the default one isn't in use.
        if candidates.tracking_with(&other.key).is_some() && (label.is_none() || !candidates.by_label_key.is_empty()) {
            found.extend(stamp(other, true, object.inherited(other, is_argo_cd)));
        }
    }
    for stamp in found.iter_mut().filter(|stamp| stamp.ignored_because.is_none()) {
        if is_namespace_metadata(object, stamp) {
            stamp.ignored_because = Some(IgnoredBecause::Overruled);
        }
    }
    found
}

/// `label` names another Application than the ID does.
fn beside_tracking_id(object: &Stamped, id: &Pair, label: Option<&Pair>) -> Vec<Stamp> {
    let inherited = label.and_then(|label| object.inherited(label, is_argo_cd));
    let (of_id, of_label) = if object.stamps.marks.contains(Marks::COPY) {
        (Some(IgnoredBecause::Copied), Some(IgnoredBecause::Copied))
    } else if label.is_none() || inherited.is_some() {
        (None, inherited)
    } else {
        // Where installations disagree, both stamps count.
        let (by_label, all) = installations(object).map_or((0, 0), |group| (group.by_label, group.places.len()));
        (
            (by_label > 0 && by_label == all).then_some(IgnoredBecause::Overruled),
            (by_label == 0).then_some(IgnoredBecause::Overruled),
        )
    };
    stamp(id, false, of_id).into_iter().chain(label.and_then(|label| stamp(label, true, of_label))).collect()
}

/// `managedNamespaceMetadata` puts labels on an Application's destination without making it a member, and under
/// tracking by annotation Argo CD ignores them. Once the Application is gone, only the sync option that comes with
/// those labels still tells.
fn is_namespace_metadata(object: &Stamped, stamp: &Stamp) -> bool {
    if *object.id.kind() != *kinds::NAMESPACE || installations(object).is_some_and(|group| group.by_label > 0) {
        return false;
    }
    let is_destination = |claim: &Claim| {
        let state = object.reader.manager(&claim.manager);
        state.is_some_and(|state| *state.default_namespace == *object.id.name())
    };
    options(object.stamps, SYNC_OPTIONS).any(|option| option == "ServerSideApply=true")
        || resolve(object, stamp).iter().any(is_destination)
}

pub fn resolve(object: &Stamped, stamp: &Stamp) -> Vec<Claim> {
    let candidates = candidates(object);
    let nobody = InstallationGroup::default();
    let mut manager_clusters = object.reader.manager_clusters(object.id.cluster(), &APPLICATION);

    let group = match installation_id(object) {
        None if stamp.is_label && *stamp.source.key != *INSTANCE_LABEL => candidates.tracking_with(&stamp.source.key),
        _ => installations(object),
    };
    let group = group.unwrap_or(&nobody);
    if let Some(id) = installation_id(object)
        && candidates.gap.is_none()
    {
        manager_clusters.retain(|cluster| group.in_cluster(cluster).next().is_some());
        if manager_clusters.is_empty() {
            let manager = ClusterKind::new(object.id.cluster(), &APPLICATION)
                .id(stamp.namespace.as_deref().unwrap_or_default(), &stamp.name);
            let absence = candidates.unproven_ids.get(id).map_or(Absence::External, |&gap| Absence::Unknown(gap));
            return vec![Claim { manager, claimed_state: ClaimedState::Absent(absence) }];
        }
    }
    let found = if stamp.namespace.is_some() {
        object.named_by(stamp, &manager_clusters)
    } else {
        by_bare_name(object, stamp, &manager_clusters, group)
    };
    if !found.is_empty() {
        return object.claims_on(found);
    }
    let holder = manager_clusters
        .iter()
        .map(|cluster| InstallationId::new(cluster, object.id.namespace()))
        .find(|place| group.places.contains(place));
    let stamp = &Stamp { namespace: stamp.namespace.clone().or(holder.map(|place| place.namespace)), ..stamp.clone() };
    let only_installation = |cluster: &Name| {
        let mut here = group.in_cluster(cluster);
        if let (Some(only), None) = (here.next(), here.next()) { only.clone() } else { Name::default() }
    };
    vec![object.absent(stamp, &manager_clusters, |id| group.places.contains(&place_of(id)), only_installation)]
}

/// The Applications that a name without a namespace may mean. Each installation can have one of that name.
fn by_bare_name<'a>(
    object: &Stamped<'a>,
    stamp: &Stamp,
    manager_clusters: &[Name],
    group: &InstallationGroup,
) -> Vec<(ObjectId, &'a ManagerState)> {
    let takes_bare_name = |id: &ObjectId, state: &ManagerState| {
        let place = place_of(id);
        let is_in_another = !group.places.is_empty()
            && !group.places.contains(&place)
            && candidates(object).all.places.contains(&place);
        state.controller_namespace.as_ref().is_none_or(|own| own == id.namespace()) && !is_in_another
    };
    // One that lists the object is the one that is meant.
    let mut found = Vec::new();
    for &Listing { manager, state, .. } in object.listings {
        let is_namesake = *manager.kind() == *APPLICATION
            && manager.name() == &*stamp.name
            && manager_clusters.contains(manager.cluster());
        if is_namesake && takes_bare_name(manager, state) {
            found.push((manager.clone(), state));
        }
    }
    if !found.is_empty() {
        return found;
    }
    for cluster in manager_clusters {
        for (id, state) in object.reader.managers_named(&ClusterKind::new(cluster, &APPLICATION), &stamp.name) {
            if takes_bare_name(id, state) {
                found.push((id.clone(), state));
            }
        }
    }
    let own_installation = place_of(object.id);
    if found.iter().any(|(id, state)| is_in_a_namespace_of(object.id, id, state)) {
        found.retain(|(id, state)| is_in_a_namespace_of(object.id, id, state));
    } else if group.places.len() > 1 && group.places.contains(&own_installation) {
        found.retain(|(id, _)| place_of(id) == own_installation);
    }
    found
}

/// Whether an object is in an Application's own namespace, or in that of its destination.
fn is_in_a_namespace_of(object: &ObjectId, application: &ObjectId, state: &ManagerState) -> bool {
    let namespace = if *object.kind() == *kinds::NAMESPACE { object.name() } else { object.namespace() };
    let may_apply_here = state.target.as_ref() == Some(object.cluster()) || state.fault.is_some();
    !namespace.is_empty()
        && may_apply_here
        && (**application.namespace() == *namespace || *state.default_namespace == *namespace)
}

pub fn unread_settings(object: &Stamped) -> Option<Gap> {
    let stamps = object.stamps;
    let may_track_by_label = stamps.annotation(TRACKING_ID).is_none() && stamps.field_managers_where(is_argo_cd) != 0;
    let has_other_label = stamps
        .label(INSTANCE_LABEL)
        .is_some_and(|label| stamps.annotation(TRACKING_ID).is_none_or(|id| !is_truncation(label, id)));
    if may_track_by_label || has_other_label || stamps.annotation(INSTALLATION_ID).is_some() {
        candidates(object).gap
    } else {
        None
    }
}

/// Whether an Application's installation leaves the object's kind out of its lists.
pub fn omits(object: &Stamped, application: &ObjectId) -> Result<bool, Gap> {
    let Some(state) = object.reader.manager(application) else { return Ok(false) };
    let config = object.reader.installations().config(&controller_of(application, state));
    if config::excludes(config, object.id.kind(), application::server(state)) {
        return Ok(true);
    }
    let unreadable = config.is_some_and(|config| config.is_unreadable).then_some(Gap::ReadError);
    candidates(object).gap.or(unreadable).map_or(Ok(false), Err)
}

/// Every name by which some installation could find an ownerless object.
pub fn add_parent_keys(reader: &TrackedReader, id: &ObjectId, stamps: &Stamps, parent_keys: &mut Vec<ParentKey>) {
    parent_keys.extend(stamps.annotation(TRACKING_ID).cloned().map(ParentKey::Stamp));
    if stamps.labels.is_empty() {
        return;
    }
    let own_keys = &reader.installations().applying_to(id.cluster()).by_label_key;
    let labels =
        stamps.labels.iter().filter(|label| *label.key == *DEFAULT_LABEL_KEY || own_keys.contains_key(&label.key));
    parent_keys.extend(labels.map(|label| ParentKey::Stamp(label.value.clone())));
}
