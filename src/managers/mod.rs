//! What each tool records and stamps. Pure functions from an object's JSON to the facts kept of it.

pub mod argocd;
mod bulk;
mod control_plane;
pub mod flux;
pub mod helm;
mod metadata;
mod reduce;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

pub use metadata::{Document, Metadata};
pub use reduce::{observe, observe_opaque};
use serde_json::Value;

use crate::model::{Entry, Kind, ListFault, Manager, ManagerState, ObjectId, Route, Settings, kinds};

/// Every kind of manager that is an object, in the order of their claims.
pub static MANAGER_KINDS: LazyLock<Vec<ManagerKind>> = LazyLock::new(|| {
    vec![flux::helm_release(), flux::kustomization(), flux::resource_set(), flux::instance(), argocd::application()]
});

pub struct ManagerKind {
    pub kind: Kind,
    /// The labels by which a member names it: name, then namespace.
    pub labels: Option<[&'static str; 2]>,
    /// The field managers under which its controller applies.
    pub field_managers: &'static [&'static str],
    read: fn(&ObjectId, &Document, &Settings) -> Manager,
}

pub fn manager_kind(kind: &Kind) -> Option<&'static ManagerKind> {
    MANAGER_KINDS.iter().find(|known| known.kind == *kind)
}

/// Whether managers of a kind can apply along a route.
pub fn reaches(kind: &Kind, route: &Route) -> bool {
    let takes_kube_config = *kind == *kinds::KUSTOMIZATION || *kind == *kinds::HELM_RELEASE;
    *kind == *kinds::APPLICATION && !route.argocd_destinations.is_empty()
        || takes_kube_config && !route.flux_kube_configs.is_empty()
}

/// The longest name, namespace or stamp that is kept. Kubernetes allows no longer manager name.
const MAX_NAME: usize = 253;

/// A string field of a manager; empty if it is absent, of another type or absurdly long.
fn text(value: &Value) -> &str {
    value.as_str().filter(|text| text.len() <= 4 * MAX_NAME).unwrap_or_default()
}

fn conditions(status: &Value) -> impl Iterator<Item = &Value> {
    status["conditions"].as_array().into_iter().flatten()
}

/// Where in a status its list goes wrong.
type Malformed = String;

fn with_list(mut state: ManagerState, list: Result<Vec<Entry>, Malformed>) -> Manager {
    let mut entries = list.unwrap_or_else(|place| {
        state.fault = Some(ListFault::MalformedList);
        state.malformed_at = Some((*place).into());
        Vec::new()
    });
    entries.sort();
    Manager { state, entries: entries.into() }
}
