//! Which objects hold data, and whether deleting one loses it for good.

use foldhash::{HashMap, HashSet};

use crate::{
    index::{Dependency, Index, TrackedReader},
    model::{ClaimSpec, Facts, Kind, ObjectId, ReclaimPolicy, Spec, VolumeSpec, kinds},
    tools::{
        Binding, Lookup, NotRead, binding_of, claim_of,
        data::{self, decided_by, keeps_its_data},
        is_data_kind, stateful_set_of,
    },
    verdict::Graph,
};

/// What `kube-ownership.dev/data` says, if it is there.
fn data_annotation(index: &Index, id: &ObjectId) -> Option<bool> {
    index.facts(id)?.stamps.is_marked_as_data()
}

/// Whether it may hold data, whatever becomes of that.
pub fn is_data(index: &Index, id: &ObjectId) -> bool {
    is_kind_of_data(index, id.kind()) || index.facts(id).is_some_and(|facts| says_it_holds_data(id, facts))
}

fn says_it_holds_data(id: &ObjectId, facts: &Facts) -> bool {
    facts.stamps.is_marked_as_data() == Some(true) || data::holds_data(id.kind(), &facts.stamps)
}

fn is_kind_of_data(index: &Index, kind: &Kind) -> bool {
    *kind == *kinds::VOLUME_CLAIM || *kind == *kinds::VOLUME || is_data_kind(&index.settings, kind)
}

/// Every live object that `is_data`, in order.
pub fn all_data(index: &Index) -> Vec<ObjectId> {
    let mut by_kind = HashMap::default();
    let is_data = |(id, facts): &(&ObjectId, &Facts)| {
        *by_kind.entry(id.kind().clone()).or_insert_with(|| is_kind_of_data(index, id.kind()))
            || says_it_holds_data(id, facts)
    };
    let mut all: Vec<_> = index.all_facts().filter(is_data).map(|(id, _)| id.clone()).collect();
    all.sort();
    all
}

/// Whether nobody minds losing it. The nearest annotation wins, and a volume follows its claim.
pub fn is_scratch(index: &Index, id: &ObjectId) -> bool {
    if let Some(is_data) = data_annotation(index, id) {
        return !is_data;
    }
    if let Some(claim) = claim_of(index, id) {
        return is_scratch(index, claim);
    }
    if let Some(is_data) = annotation_of_makers(index, id) {
        return !is_data;
    }
    let namespace = match index.spec(id) {
        Some(Spec::Volume(VolumeSpec { claim: Some(former_claim), .. })) => former_claim.namespace_id(),
        _ if *id.kind() == *kinds::NAMESPACE => Some(id.clone()),
        _ => id.namespace_id(),
    };
    is_ephemeral(index, id) || namespace.is_some_and(|namespace| is_scratch_namespace(index, &namespace))
}

/// Whether a claim is scratch only for as long as its StatefulSet or its owner exists.
pub fn is_scratch_by_its_makers(index: &Index, id: &ObjectId) -> bool {
    data_annotation(index, id).is_none() && annotation_of_makers(index, id) == Some(false)
}

/// What a claim's StatefulSet or owners say. Of two that are equally near, the one that calls it data wins.
fn annotation_of_makers(index: &Index, id: &ObjectId) -> Option<bool> {
    let levels = makers(&TrackedReader::new(index), index, id);
    levels.iter().find_map(|level| level.iter().filter_map(|maker| data_annotation(index, maker)).max())
}

/// A claim's StatefulSet and owners, then their owners, and so on. Nothing for an object of another kind.
fn makers(reader: &TrackedReader, index: &Index, id: &ObjectId) -> Vec<Vec<ObjectId>> {
    if *id.kind() != *kinds::VOLUME_CLAIM {
        return Vec::new();
    }
    let set = stateful_set_of(reader, id).filter(|origin| origin.has_template).map(|origin| origin.set);
    let mut level: Vec<_> = Graph(index).owners(id).chain(set).collect();
    let mut levels = Vec::new();
    let mut seen = HashSet::default();
    while !level.is_empty() {
        level.retain(|maker| seen.insert(maker.clone()));
        let next = level.iter().flat_map(|maker| Graph(index).owners(maker)).collect();
        levels.push(std::mem::replace(&mut level, next));
    }
    levels
}

fn is_scratch_namespace(index: &Index, namespace: &ObjectId) -> bool {
    let is_named = || index.settings.scratch_namespaces.iter().any(|pattern| pattern.matches(namespace.name()));
    data_annotation(index, namespace).map_or_else(is_named, |is_data| !is_data)
}

/// A StatefulSet's claim can be owned by a Pod too, but ends with that Pod's name rather than beginning with it.
fn is_ephemeral(index: &Index, id: &ObjectId) -> bool {
    let Some(facts) = index.facts(id).filter(|_| *id.kind() == *kinds::VOLUME_CLAIM) else { return false };
    let mut pods = facts.owners().iter().filter(|owner| *owner.written_type.1 == *kinds::POD.name());
    pods.any(|pod| id.name().strip_prefix(&*pod.name).is_some_and(|volume| volume.starts_with('-')))
}

/// Whether data goes for good if this object goes. What can't be read is taken not to keep it.
pub fn loses_data(lookup: &Lookup, id: &ObjectId) -> bool {
    let index = lookup.index;
    if !is_data(index, id) || is_scratch(index, id) {
        false
    } else if *id.kind() == *kinds::VOLUME_CLAIM {
        match binding_of(lookup, id) {
            Ok(Some(Binding { volume, policy })) => {
                policy != Ok(ReclaimPolicy::Retain) && data_annotation(index, volume) != Some(false)
            }
            Ok(None) => false,
            Err(NotRead) => true,
        }
    } else if let Some(Spec::Volume(volume)) = index.spec(id) {
        volume.policy != ReclaimPolicy::Retain
    } else {
        !keeps_its_data(lookup, id)
    }
}

/// The other objects that say whether this one's data outlives it.
pub fn policy_holders_of(index: &Index, id: &ObjectId) -> Vec<ObjectId> {
    match index.spec(id) {
        Some(Spec::Claim(ClaimSpec { volume })) => volume.iter().cloned().collect(),
        _ => decided_by(index, id),
    }
}

/// The objects of data kinds that a claim may hold the data of. Some may not exist.
pub fn data_kinds_above(index: &Index, claim: &ObjectId) -> Vec<ObjectId> {
    if *claim.kind() != *kinds::VOLUME_CLAIM {
        return Vec::new();
    }
    let above = makers(&TrackedReader::new(index), index, claim).into_iter().flatten();
    above.chain(data::deleters_of(index, claim)).filter(|id| is_data_kind(&index.settings, id.kind())).collect()
}

/// What decides whether deleting an object loses data, besides the object itself.
pub fn policies_of(index: &Index, id: &ObjectId) -> Vec<ObjectId> {
    let other_half = match index.spec(id) {
        Some(Spec::Volume(VolumeSpec { claim, .. })) => claim.iter().cloned().collect(),
        _ => policy_holders_of(index, id),
    };
    let namespaces = other_half.iter().chain([id]).filter_map(ObjectId::namespace_id);
    let mut policies: Vec<_> = namespaces.chain(other_half.clone()).collect();
    let reader = TrackedReader::new(index);
    for half in other_half.iter().chain([id]) {
        policies.extend(makers(&reader, index, half).into_iter().flatten());
    }
    // Also the StatefulSets that were looked for in vain.
    for read in reader.into_reads() {
        if let Dependency::Object(set) = read {
            policies.push(set);
        }
    }
    policies
}

/// The volume whose policy decides whether an object's data outlives it.
pub fn volume_to_retain(lookup: &Lookup, id: &ObjectId) -> Option<ObjectId> {
    if *id.kind() == *kinds::VOLUME {
        return Some(id.clone());
    }
    Some(binding_of(lookup, id).ok()??.volume.clone())
}
