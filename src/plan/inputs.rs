//! What rendering needs to know of the cluster.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{
    impact::unread_kinds,
    index::Index,
    model::{ClusterKind, LOCAL, ObjectId},
    render::{Checkout, Fetcher, RenderInputs, chart::repositories_in_base},
    source::ClusterView,
    tools::{Lookup, TOOLS},
};

pub async fn gather(view: &mut ClusterView, checkout: Option<Checkout>, may_fetch: bool) -> RenderInputs {
    let documents = view.with_reads(managers_and_sources).await;
    let fetcher = if may_fetch {
        Fetcher::trusting(repositories_in_use(&documents, checkout.as_ref()))
    } else {
        Fetcher::disabled()
    };
    RenderInputs {
        unread_kinds: unread_kinds(&view.index).into_iter().collect(),
        kubernetes_version: view.kubernetes_version().await,
        api_versions: api_versions(&view.index),
        data: BTreeMap::new(),
        has_stray_changes: false,
        checkout,
        documents,
        fetcher,
    }
}

/// The live managers, and the sources that they may name.
fn managers_and_sources(lookup: &Lookup) -> BTreeMap<ObjectId, Value> {
    let index = lookup.index;
    let mut ids = Vec::new();
    for tool in TOOLS {
        for kind in tool.rendered_kinds() {
            for cluster in index.clusters() {
                ids.extend(index.objects(&ClusterKind::new(&cluster, &kind)).cloned());
            }
        }
        ids.extend(tool.sources(index));
    }
    let mut documents = BTreeMap::new();
    for id in ids {
        if let Ok(document @ Value::Object(_)) = lookup.document(&id) {
            documents.insert(id, document);
        }
    }
    documents
}

/// The registries and chart repositories that a live object or a chart on the base names.
fn repositories_in_use(documents: &BTreeMap<ObjectId, Value>, checkout: Option<&Checkout>) -> Vec<String> {
    let mut all = Vec::from_iter(checkout.into_iter().flat_map(repositories_in_base));
    for tool in TOOLS {
        all.extend(documents.values().flat_map(|document| tool.package_repositories(document)));
    }
    all
}

/// As a chart's `.Capabilities.APIVersions` has them.
fn api_versions(index: &Index) -> Vec<String> {
    let mut all = BTreeSet::new();
    for (kind, info) in &index.catalog(&LOCAL).kinds {
        for version in &info.versions {
            let group_version = format!("{}/{version}", kind.group()).trim_start_matches('/').to_owned();
            all.extend([format!("{group_version}/{}", kind.name()), group_version]);
        }
    }
    all.into_iter().collect()
}
