//! Flux and the Flux Operator: four kinds with one inventory format.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Document, Malformed, ManagerKind, Metadata, conditions, helm, text, with_list};
use crate::model::{
    ClusterKind, Destination, Entry, EntryFlags, Kind, ListFault, Manager, ManagerState, Marks, Name, ObjectId,
    Settings, kinds,
};

/// `Ready=False` for one of these reasons changed nothing in the cluster, or left the list current.
const HARMLESS_FAILURES: [&str; 4] = ["ArtifactFailed", "BuildFailed", "DependencyNotReady", "HealthCheckFailed"];

pub const HELM_RELEASE_LABELS: [&str; 2] = ["helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace"];

pub(super) fn helm_release() -> ManagerKind {
    let kind = kinds::HELM_RELEASE.clone();
    ManagerKind {
        kind,
        labels: Some(HELM_RELEASE_LABELS),
        field_managers: &["helm-controller"],
        read: read_helm_release,
    }
}

pub(super) fn kustomization() -> ManagerKind {
    let labels = Some(["kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"]);
    ManagerKind { kind: kinds::KUSTOMIZATION.clone(), labels, field_managers: &["kustomize-controller"], read }
}

pub(super) fn resource_set() -> ManagerKind {
    let labels = Some(["resourceset.fluxcd.controlplane.io/name", "resourceset.fluxcd.controlplane.io/namespace"]);
    ManagerKind {
        kind: Kind::new("fluxcd.controlplane.io", "ResourceSet"),
        labels,
        field_managers: &["flux-operator"],
        read,
    }
}

pub(super) fn instance() -> ManagerKind {
    let labels = Some(["fluxcd.controlplane.io/name", "fluxcd.controlplane.io/namespace"]);
    ManagerKind {
        kind: Kind::new("fluxcd.controlplane.io", "FluxInstance"),
        labels,
        field_managers: &["flux-operator"],
        read,
    }
}

fn read(id: &ObjectId, document: &Document, settings: &Settings) -> Manager {
    let (target, destination) = destination(id, &document.spec, settings);
    let inventory = &document.status["inventory"];
    let entries = entries(inventory, &target.clone().unwrap_or_default());
    let state = ManagerState {
        target,
        destination,
        fault: inventory.is_null().then_some(ListFault::NoInventory),
        in_doubt: in_doubt(id, document),
        ..ManagerState::default()
    };
    with_list(state, entries)
}

fn read_helm_release(id: &ObjectId, document: &Document, settings: &Settings) -> Manager {
    let mut manager = read(id, document, settings);
    let (spec, status) = (&document.spec, &document.status);
    let history = status["history"].as_array().into_iter().flatten();
    let latest = history.max_by_key(|release| release["version"].as_i64()).unwrap_or(&Value::Null);
    let first = |values: [&Value; 2]| values.map(text).into_iter().find(|text| !text.is_empty()).map(Name::from);
    let name = first([&latest["name"], &Value::Null]).unwrap_or_else(|| (*release_name(id, spec)).into());
    let namespace = first([&latest["namespace"], &spec["targetNamespace"]]).unwrap_or(id.namespace().clone());
    let storage = first([&status["storageNamespace"], &spec["storageNamespace"]]).unwrap_or(id.namespace().clone());
    let state = &mut manager.state;
    if let Some(cluster) = &state.target {
        state.releases = vec![helm::release_id(cluster, &namespace, &name), helm::release_id(cluster, &storage, &name)];
        state.releases.dedup();
    }
    state.default_namespace = namespace;
    state.installed = state.fault.is_some() && ready(status).is_some_and(|ready| ready["status"] == "True");
    manager
}

fn release_name(id: &ObjectId, spec: &Value) -> String {
    let name = match (text(&spec["releaseName"]), text(&spec["targetNamespace"])) {
        ("", "") => id.name().to_owned(),
        ("", target) => format!("{target}-{}", id.name()),
        (given, _) => given.to_owned(),
    };
    if name.len() <= 53 {
        return name;
    }
    let hash: String = Sha256::digest(&name)[..6].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{}-{hash}", &name[..name.floor_char_boundary(40)])
}

fn destination(id: &ObjectId, spec: &Value, settings: &Settings) -> (Option<Name>, Option<Destination>) {
    let mut destination = Destination { namespace: text(&spec["targetNamespace"]).into(), ..Destination::default() };
    let config = &spec["kubeConfig"];
    if config.is_null() {
        return (Some(id.cluster().clone()), (!destination.namespace.is_empty()).then_some(destination));
    }
    let reference = if config["secretRef"].is_null() { &config["configMapRef"] } else { &config["secretRef"] };
    let reference = format!("{}/{}", id.namespace(), text(&reference["name"]));
    let route = settings.routes().find(|r| r.from == *id.cluster() && r.flux_kube_configs.contains(&reference));
    destination.kube_config = (*reference).into();
    (route.map(|route| route.to), Some(destination))
}

fn ready(status: &Value) -> Option<&Value> {
    conditions(status).find(|condition| condition["type"] == "Ready")
}

fn in_doubt(id: &ObjectId, document: &Document) -> bool {
    let unsettled = ready(&document.status).is_some_and(|ready| {
        let reason = text(&ready["reason"]);
        let harmless =
            HARMLESS_FAILURES.contains(&reason) || reason == "SourceNotReady" && *id.kind() == *kinds::HELM_RELEASE;
        ready["status"] == "Unknown" || ready["status"] == "False" && !harmless
    });
    let observed = document.status["observedGeneration"].as_i64().unwrap_or_default();
    unsettled || 0 < observed && observed < document.metadata.generation.unwrap_or_default()
}

fn entries(inventory: &Value, cluster: &Name) -> Result<Vec<Entry>, Malformed> {
    let entries = match (inventory, &inventory["entries"]) {
        (Value::Null | Value::Object(_), Value::Null) => return Ok(Vec::new()),
        (_, Value::Array(entries)) => entries,
        _ => return Err("status.inventory.entries".into()),
    };
    let parsed = entries.iter().enumerate().map(|(position, entry)| {
        let id =
            parse_id(text(&entry["id"]), cluster).ok_or_else(|| format!("status.inventory.entries[{position}]"))?;
        let flags = if id.name().contains(':') { EntryFlags::LOSSY_NAME } else { EntryFlags::empty() };
        Ok(Entry { id, flags })
    });
    parsed.collect()
}

/// Parses `namespace_name_group_Kind`.
pub fn parse_id(id: &str, cluster: &Name) -> Option<ObjectId> {
    let (namespace, rest) = id.split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    (!name.is_empty() && !kind.is_empty())
        .then(|| ClusterKind::new(cluster, &Kind::new(group, kind)).id(namespace, &name.replace("__", ":")))
}

/// What an object's inventory ID parses back to, if that is another name than its own.
pub fn misread_as(id: &ObjectId) -> Option<ObjectId> {
    let name = id.name();
    (name.contains("__") || name.contains("_:"))
        .then(|| id.at().id(id.namespace(), &name.replace(':', "__").replace("__", ":")))
}

pub(super) fn marks(metadata: &Metadata) -> Marks {
    let pairs = metadata.labels.iter().chain(metadata.annotations.iter());
    let marks = pairs.filter_map(|(key, value)| {
        let option = key.strip_prefix("kustomize.toolkit.fluxcd.io/").or(key.strip_prefix("fluxcd.controlplane.io/"))?;
        let is = |expected: &str| value.eq_ignore_ascii_case(expected);
        match option {
            "prune" if is("disabled") => Some(Marks::KEEP),
            "reconcile" if is("disabled") => Some(Marks::SKIP),
            "ssa" if is("ignore") || is("ifnotpresent") => Some(Marks::SKIP),
            _ => None,
        }
    });
    marks.collect()
}
