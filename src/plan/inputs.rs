//! What rendering needs to know of the cluster.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{
    index::Index,
    model::{ClusterKind, Kind, LOCAL, ObjectId},
    tools::{Lookup, TOOLS},
};

fn in_every_cluster(index: &Index, kinds: &[Kind]) -> Vec<ClusterKind> {
    index.clusters().iter().flat_map(|cluster| kinds.iter().map(|kind| ClusterKind::new(cluster, kind))).collect()
}

fn rendered_kinds() -> Vec<Kind> {
    TOOLS.iter().flat_map(|tool| tool.rendered_kinds()).collect()
}

/// The live managers, and the sources that they may name.
pub fn documents(lookup: &Lookup) -> BTreeMap<ObjectId, Value> {
    let index = lookup.index;
    let managers = in_every_cluster(index, &rendered_kinds()).into_iter().flat_map(|at| index.objects(&at).cloned());
    let all = managers.chain(TOOLS.iter().flat_map(|tool| tool.sources(index)));
    all.filter_map(|id| Some((lookup.document(&id).ok().filter(Value::is_object)?, id)))
        .map(|(document, id)| (id, document))
        .collect()
}

pub fn package_repositories(documents: &BTreeMap<ObjectId, Value>) -> Vec<String> {
    documents.values().flat_map(|document| TOOLS.iter().flat_map(|tool| tool.package_repositories(document))).collect()
}

/// As a chart's `.Capabilities.APIVersions` has them.
pub fn api_versions(index: &Index) -> Vec<String> {
    let mut all = BTreeSet::new();
    for (kind, info) in &index.catalog(&LOCAL).kinds {
        for version in &info.versions {
            let group_version = format!("{}/{version}", kind.group()).trim_start_matches('/').to_owned();
            all.extend([format!("{group_version}/{}", kind.name()), group_version]);
        }
    }
    all.into_iter().collect()
}
