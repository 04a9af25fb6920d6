//! What Kubernetes itself deletes along with an object, and what makes it wait.

use super::{
    fate::{Fate, Fates},
    users::claims_of,
};
use crate::{
    model::{ClusterKind, Kind, ObjectId, Outcome, Propagation, Why, kinds},
    tools::{
        Estate, TOKEN_ACCOUNT,
        consequences::{Consequences, unless},
        items, text,
    },
    verdict::{Graph, OwnerState, owners_of},
};

const FINALIZERS: [&str; 7] = [
    "orphan",
    "foregroundDeletion",
    "kubernetes.io/pvc-protection",
    "kubernetes.io/pv-protection",
    "kubernetes.io/pv-controller",
    "batch.kubernetes.io/job-tracking",
    "customresourcecleanup.apiextensions.k8s.io",
];

pub fn knows_finalizer(finalizer: &str) -> bool {
    FINALIZERS.contains(&finalizer)
}

/// Whether the API server refuses to delete it.
pub fn is_protected(id: &ObjectId) -> bool {
    *id.kind() == *kinds::NAMESPACE && ["default", "kube-system", "kube-public"].contains(&id.name())
}

/// All but garbage collection.
pub fn on_delete(estate: &Estate, graph: &Graph, fates: &Fates, id: &ObjectId) -> Consequences {
    let mut result = Consequences::default();
    let has = |finalizer| estate.has_finalizer(id, |name| name == finalizer);
    match (id.kind().group(), id.kind().name()) {
        _ if is_protected(id) => {
            result.hangs = Some((Outcome::Blocked, Why::Protected));
        }
        ("", "Namespace") => {
            graph.contents(id).into_iter().for_each(|object| result.add(object, Outcome::Deleted, Why::InNamespace));
            result.waits = true;
        }
        _ if *id.kind() == *kinds::CRD => {
            graph.instances(id).into_iter().for_each(|object| result.add(object, Outcome::Deleted, Why::Instance));
            graph.defined_by(id).inspect(|at| api_services(estate, fates, at, &mut result));
            result.waits = true;
        }
        ("", "Service") => {
            let service = estate.document(id).unwrap_or_default();
            let addresses = ClusterKind::new(id.cluster(), &Kind::new("networking.k8s.io", "IPAddress"));
            let addresses = items(&service["spec"]["clusterIPs"]).iter().map(|address| addresses.id("", text(address)));
            let parts = addresses
                .chain([id.beside(&kinds::ENDPOINTS, id.name())])
                .filter(|part| estate.index.facts(part).is_some());
            parts.for_each(|part| result.add(&part, Outcome::Deleted, Why::ServiceDeleted));
        }
        ("", "ServiceAccount") => tokens(estate, id, &mut result),
        ("", "PersistentVolumeClaim") => {
            volume(estate, id, &mut result);
            if has("kubernetes.io/pvc-protection") {
                // Only a Pod that has been given a node holds its claim.
                let pods = estate.documents(&ClusterKind::new(id.cluster(), &kinds::POD), id.namespace());
                result.hangs = pods.is_err().then_some((Outcome::Uncertain, Why::Unread));
                let holds = |(_, pod): &(_, serde_json::Value)| {
                    !text(&pod["spec"]["nodeName"]).is_empty() && claims_of(&pod["spec"]).any(|name| name == id.name())
                };
                result.held_by = pods.into_iter().flatten().filter(holds).map(|(pod, _)| pod).collect();
            }
        }
        ("", "PersistentVolume") if has("kubernetes.io/pv-protection") => {
            let reference = &estate.document(id).unwrap_or_default()["spec"]["claimRef"];
            let claim = ClusterKind::new(id.cluster(), &kinds::VOLUME_CLAIM)
                .id(text(&reference["namespace"]), text(&reference["name"]));
            if estate.index.facts(&claim).is_some_and(|facts| reference["uid"] == facts.uid.to_string()) {
                result.held_by.push(claim);
            }
        }
        _ => {}
    }
    result
}

/// The APIServices that the server registered for a kind's versions, if no other kind is left in them.
fn api_services(estate: &Estate, fates: &Fates, at: &ClusterKind, result: &mut Consequences) {
    let (kinds, group) = (&estate.index.catalog(&at.cluster).kinds, at.kind.group());
    let beside = |kind: &Kind, prefix: &str| ClusterKind::new(&at.cluster, kind).id("", &format!("{prefix}.{group}"));
    for version in kinds.get(&at.kind).iter().flat_map(|info| &info.versions) {
        let served = kinds.iter().filter(|(kind, info)| kind.group() == group && info.versions.contains(version));
        let outcomes = served
            .map(|(_, info)| fates.get(&beside(&kinds::CRD, &info.plural)).map_or(Outcome::Kept, |fate| fate.asked));
        let service = beside(&kinds::API_SERVICE, version);
        let is_automatic = estate
            .index
            .facts(&service)
            .is_some_and(|facts| facts.stamps.label("kube-aggregator.kubernetes.io/automanaged").is_some());
        if let Some(outcome) = outcomes.min().filter(|&outcome| is_automatic && outcome != Outcome::Kept) {
            result.add(&service, outcome, Why::Unregistered);
        }
    }
}

fn tokens(estate: &Estate, account: &ObjectId, result: &mut Consequences) {
    let secrets = ClusterKind::new(account.cluster(), &kinds::SECRET);
    for id in estate
        .stamped_with(account.name())
        .iter()
        .filter(|id| *id.at() == secrets && id.namespace() == account.namespace())
    {
        let named = estate.index.facts(id).and_then(|facts| facts.stamps.annotation(TOKEN_ACCOUNT));
        if named.is_some_and(|name| **name == *account.name()) {
            match estate.document(id).map(|secret| secret["type"] == kinds::TOKEN_TYPE) {
                Ok(true) => result.add(id, Outcome::Deleted, Why::AccountDeleted),
                Ok(false) => {}
                Err(_) => result.add(id, Outcome::Uncertain, Why::Unread),
            }
        }
    }
}

fn volume(estate: &Estate, claim: &ObjectId, result: &mut Consequences) {
    let name = &estate.document(claim).unwrap_or_default()["spec"]["volumeName"];
    if text(name).is_empty() {
        return;
    }
    let id = ClusterKind::new(claim.cluster(), &kinds::VOLUME).id("", text(name));
    let volume = estate.document(&id);
    let spec = volume.as_ref().map_or(&serde_json::Value::Null, |volume| &volume["spec"]);
    if volume.is_ok()
        && (spec["claimRef"]["name"] != claim.name() || spec["claimRef"]["namespace"] != **claim.namespace())
    {
        return;
    }
    let policy = text(&spec["persistentVolumeReclaimPolicy"]);
    let keeps = [
        (volume.is_err(), Why::Unread),
        (policy == "Recycle", Why::VolumeRecycled),
        (policy != "Delete", Why::VolumeRetained),
    ];
    result.delete(estate, &id, Why::Reclaimed, |_| unless(keeps));
    result.assumptions.push("Each volume's provisioner runs, and follows its reclaim policy.");
}

/// What the garbage collector does with a dependent, given what has become of its owners so far.
pub fn collect(estate: &Estate, fates: &Fates, dependent: &ObjectId, by: &ObjectId) -> Option<(Outcome, Why)> {
    let owners = owners_of(estate.index, dependent);
    owners.iter().find(|owner| owner.id == *by && owner.state == OwnerState::Found)?;
    let of_owner = |id: &ObjectId| match fates.get(id) {
        None | Some(Fate { outcome: Outcome::Kept, .. }) => (Outcome::Kept, Why::OtherOwner),
        Some(Fate { dependents: Some(instead), .. }) => *instead,
        Some(fate) if fate.request.propagation == Propagation::Orphan => (Outcome::Kept, Why::Orphaned),
        // In the foreground dependents go first, so they go even if their owner then hangs.
        Some(fate) if fate.request.propagation == Propagation::Foreground && fate.why != Why::Protected => {
            (fate.asked, Why::OwnerDeleted)
        }
        Some(Fate { outcome: Outcome::Blocked, .. }) => (Outcome::Kept, Why::CauseBlocked),
        Some(fate) => (fate.outcome, Why::OwnerDeleted),
    };
    let each = owners.iter().filter_map(|owner| match owner.state {
        OwnerState::Found => Some(of_owner(&owner.id)),
        OwnerState::Gone | OwnerState::Replaced => None,
        OwnerState::Unresolvable | OwnerState::Unknown(None) => Some((Outcome::Kept, Why::NeverCollected)),
        OwnerState::Excluded | OwnerState::Withheld | OwnerState::Unknown(Some(_)) => {
            Some((Outcome::Uncertain, Why::Unread))
        }
    });
    let (orphaning, others): (Vec<_>, Vec<_>) = each.partition(|(_, why)| *why == Why::Orphaned);
    let is_collectable =
        estate.index.catalog(dependent.cluster()).kinds.get(dependent.kind()).is_some_and(|info| info.collectable);
    Some(match others.into_iter().min() {
        _ if !is_collectable => (Outcome::Kept, Why::NeverCollected),
        None => (Outcome::Kept, Why::Orphaned),
        Some(least) if least.0 == Outcome::Kept => least,
        // It is collected only if the reference that is taken off goes before the others' owners do.
        Some(_) if !orphaning.is_empty() => (Outcome::Uncertain, Why::Order),
        Some(_) if owners.len() >= crate::tools::MAX_OWNERS => (Outcome::Uncertain, Why::Unread),
        Some(least) => least,
    })
}
