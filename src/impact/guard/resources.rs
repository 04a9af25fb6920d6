//! What the chart has the guard asked about.

use crate::{
    index::Index,
    model::{ClusterKind, kinds},
    tools::{is_built_in_data_kind, is_generator},
};

/// What the chart's `guard.extraResources` needs for the guard to be asked about a kind. `None` if it is asked anyway,
/// or never can be.
pub fn extra_resource(index: &Index, ClusterKind { cluster, kind }: &ClusterKind) -> Option<String> {
    let own = [&kinds::NAMESPACE, &kinds::CRD, &kinds::VOLUME_CLAIM, &kinds::VOLUME, &kinds::STATEFUL_SET];
    let is_asked = own.iter().any(|known| ***known == *kind)
        || index.interests.manager_kinds().any(|manager| manager == kind || is_generator(kind, manager))
        || is_built_in_data_kind(kind);
    let info = index.catalog(cluster).kinds.get(kind).filter(|_| !is_asked && *kind != *kinds::SECRET)?;
    let resource = format!("{}.{}", info.plural, kind.group());
    (!info.plural.is_empty()).then(|| resource.trim_end_matches('.').into())
}
