//! What operators delete along with their objects although no owner reference says so, and the same read upwards.

use super::{
    kinds::OperatorKind,
    policies::{claims_under, is_set_to_keep, spec, volume_of_longhorns},
};
use crate::{
    index::{Index, ParentKey, TrackedReader},
    model::{ClaimSpec, ClusterKind, Effect, Kind, Marks, ObjectId, Spec, Stamps, Why},
    tools::{
        Lookup, claim_of,
        consequences::{Consequences, listed},
        helm::{self, Uninstall},
        stateful_set_of,
    },
};

const CLAIM_FINALIZER: &str = "finalizer.apiextensions.crossplane.io";
pub const COMPOSITE_FINALIZER: &str = "composite.apiextensions.crossplane.io";
/// On a Crossplane composite: its claim's namespace and name.
pub const CLAIM_LABELS: [&str; 2] = ["crossplane.io/claim-namespace", "crossplane.io/claim-name"];

pub fn add_operators_deletions(lookup: &Lookup, id: &ObjectId, result: &mut Consequences) {
    let index = lookup.index;
    let named = spec(index, id).and_then(|spec| spec.refers_to.as_ref());
    let deleted: Vec<_> = match OperatorKind::of(id.kind()) {
        Some(OperatorKind::Zalando | OperatorKind::Percona | OperatorKind::ClickHouse)
            if !is_set_to_keep(index, id) =>
        {
            claims_under(index, id)
        }
        Some(OperatorKind::Snapshot) => {
            named.filter(|content| !is_set_to_keep(index, content)).cloned().into_iter().collect()
        }
        Some(OperatorKind::LonghornVolume) => {
            let volume = volume_of_longhorns(id);
            claim_of(index, &volume).cloned().into_iter().chain([volume]).collect()
        }
        Some(OperatorKind::HelmChart) => {
            if let Some(release) = named {
                add_uninstall(lookup, release, result);
            }
            return;
        }
        _ if lookup.has_finalizer(id, CLAIM_FINALIZER) => return add_composite(index, id, result),
        _ => return,
    };
    for object in deleted.iter() {
        result.delete(lookup, object, Why::ByOperator, |_| Ok(()));
    }
}

fn add_uninstall(lookup: &Lookup, release: &ObjectId, result: &mut Consequences) {
    let listed = &Vec::from_iter(listed(lookup, release));
    let uninstall = helm::uninstall(lookup, Uninstall { release, stamped_as: release, listed, keeps_history: false });
    result.deletes.extend(uninstall.deletes);
    result.assumptions.extend(uninstall.assumptions);
}

/// A composite's labels don't tell its claim's kind, so of several that name it any may be meant.
fn add_composite(index: &Index, claim: &ObjectId, result: &mut Consequences) {
    let parent_key = ParentKey::Composed(of_any_kind(claim, claim.namespace(), claim.name()));
    let composites: Vec<_> = index.children_of(&parent_key).collect();
    let effect = if composites.len() == 1 { Effect::deleted } else { Effect::uncertain };
    for composite in composites.iter() {
        result.add(composite, effect(Why::ByOperator));
    }
}

/// A claim and its composite are of one group.
fn of_any_kind(sibling: &ObjectId, namespace: &str, name: &str) -> ObjectId {
    ClusterKind::new(sibling.cluster(), &Kind::new(sibling.kind().group(), "*")).id(namespace, name)
}

/// The claim, of the kind `*`, for which Crossplane made a composite. A nested one has the labels too, and an owner.
pub fn composed_for(id: &ObjectId, stamps: &Stamps) -> Option<ObjectId> {
    let [namespace, name] = CLAIM_LABELS.map(|key| stamps.label(key));
    (!stamps.marks.contains(Marks::OWNED)).then_some(of_any_kind(id, namespace?, name?))
}

/// Whether it is a custom resource whose operator isn't modelled, so that a finalizer on it may stand for anything.
pub fn may_delete_claims_unseen(kind: &Kind) -> bool {
    kind.group().contains('.') && OperatorKind::of(kind).is_none()
}

/// Whether deleting it erases what is in volumes, so that their reclaim policy saves nothing.
pub fn empties_volumes(kind: &Kind) -> bool {
    matches!(OperatorKind::of(kind), Some(OperatorKind::ClickHouse | OperatorKind::LonghornVolume))
}

/// The objects whose operators may delete this one, or that lead up to those. Some may not exist.
pub fn deleters_of(index: &Index, id: &ObjectId) -> Vec<ObjectId> {
    let served = |group, name| {
        let kind = Kind::new(group, name);
        index.catalog(id.cluster()).kinds.contains_key(&kind).then(|| ClusterKind::new(id.cluster(), &kind))
    };
    // Longhorn keeps all of its own in one namespace.
    let longhorns = |volume: &ObjectId| {
        let at = served("longhorn.io", "Volume")?;
        Some(at.id(index.objects(&at).next()?.namespace(), volume.name()))
    };
    let mut found = Vec::new();
    match index.spec(id) {
        Some(Spec::Claim(ClaimSpec { volume })) => {
            found.extend(volume.as_ref().and_then(longhorns));
            let set = stateful_set_of(&TrackedReader::new(index), id).map(|origin| origin.set);
            found.extend(
                set.iter()
                    .filter_map(|set| Some(served("acid.zalan.do", "postgresql")?.id(id.namespace(), set.name()))),
            );
            found.extend(set);
        }
        Some(Spec::Volume(_)) => found.extend(longhorns(id)),
        Some(Spec::Operator(spec)) if OperatorKind::of(id.kind()) == Some(OperatorKind::SnapshotContent) => {
            found.extend(spec.refers_to.clone());
        }
        _ if index.interests.stored(id.kind()).is_some() => {
            if let Some(at) = served("helm.cattle.io", "HelmChart") {
                let installs_it =
                    |chart: &&ObjectId| spec(index, chart).is_some_and(|spec| spec.refers_to.as_ref() == Some(id));
                found.extend(index.objects(&at).filter(installs_it).cloned());
                found.extend(["kube-system", id.namespace()].map(|namespace| at.id(namespace, id.name())));
            }
        }
        _ => {}
    }
    if let Some(claim) = index.facts(id).and_then(|facts| composed_for(id, &facts.stamps)) {
        let served = index.catalog(id.cluster()).kinds.iter();
        let claim_kinds = served.filter(|(kind, info)| info.namespaced && kind.group() == id.kind().group());
        found.extend(claim_kinds.map(|(kind, _)| claim.beside(kind, claim.name())));
    }
    found
}
