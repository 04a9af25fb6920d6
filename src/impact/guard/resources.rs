//! What the chart has the guard asked about.

use crate::{
    index::Index,
    model::{ClusterKind, Kind, kinds},
    tools::{argocd::is_generator, is_built_in_data_kind},
};

/// Whether the guard isn't asked again about what deleting an object of this kind takes along. A StatefulSet's policy,
/// and the chart's `guard.extraResources`, add to these.
pub fn is_point_of_no_return(kind: &Kind) -> bool {
    let own = [&kinds::NAMESPACE, &kinds::CRD, &kinds::VOLUME_CLAIM, &kinds::VOLUME];
    own.iter().any(|known| ***known == *kind) || is_built_in_data_kind(kind)
}

/// What the chart's `guard.extraResources` needs for the guard to be asked about a kind. `None` if it is asked anyway,
/// or never can be.
pub fn extra_resource(index: &Index, ClusterKind { cluster, kind }: &ClusterKind) -> Option<String> {
    let is_asked = is_point_of_no_return(kind)
        || *kind == *kinds::STATEFUL_SET
        || index.interests.manager_kinds().any(|manager| manager == kind || is_generator(kind, manager));
    let info = index.catalog(cluster).kinds.get(kind).filter(|_| !is_asked && *kind != *kinds::SECRET)?;
    (!info.plural.is_empty()).then(|| info.resource(kind))
}
