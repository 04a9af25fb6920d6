//! A Flux object's destination and list, and a HelmRelease's release.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{
    names::{HELM_RELEASE, KUSTOMIZATION},
    status::{doubt, last_apply, latest_release},
};
use crate::{
    model::{
        ClusterKind, Destination, Entry, EntryFlags, Kind, ListFault, Manager, ManagerState, Name, ObjectId, Origin,
        Settings, Storage,
    },
    tools::{
        Document, helm,
        json::{Malformed, condition, name, text, with_list},
    },
};

pub fn read(id: &ObjectId, document: &Document, settings: &Settings) -> Manager {
    let (target, destination) = destination(id, &document.spec, settings);
    let inventory = &document.status["inventory"];
    let entries = entries(inventory, &target.clone().unwrap_or_default());
    let mut state = ManagerState {
        target,
        destination,
        fault: inventory.is_null().then_some(ListFault::NoInventory),
        doubt: doubt(id.kind(), document),
        last_apply: (*id.kind() == *KUSTOMIZATION).then(|| last_apply(&document.status)),
        ..ManagerState::default()
    };
    if *id.kind() == *HELM_RELEASE {
        add_release(&mut state, id, document);
    }
    with_list(state, entries)
}

fn add_release(state: &mut ManagerState, id: &ObjectId, Document { spec, status, .. }: &Document) {
    let latest = latest_release(status);
    let namespace = |values: [&Value; 2]| values.into_iter().find_map(name).unwrap_or(id.namespace().clone());
    let release = name(&latest["name"]).unwrap_or_else(|| (*release_name(id, spec)).into());
    state.default_namespace = namespace([&latest["namespace"], &spec["targetNamespace"]]);
    state.storage = state.target.as_ref().map(|cluster| Storage {
        stored_as: helm::release_id(
            cluster,
            &namespace([&status["storageNamespace"], &spec["storageNamespace"]]),
            &release,
        ),
        stamped_as: helm::release_id(cluster, &state.default_namespace, &release),
        is_installed: state.fault.is_some() && condition(status, "Ready")["status"] == "True",
    });
    let install = &spec["install"];
    let on_upgrade = &spec["upgrade"]["crds"];
    let skips_on_install = install["crds"] == "Skip" || install["crds"].is_null() && install["skipCRDs"] == true;
    state.skips_crds = skips_on_install && (on_upgrade.is_null() || *on_upgrade == "Skip");
}

pub fn release_name(id: &ObjectId, spec: &Value) -> String {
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
    destination.kube_config = (*reference).into();
    (target(id, &destination, settings), Some(destination))
}

pub fn target(id: &ObjectId, destination: &Destination, settings: &Settings) -> Option<Name> {
    if destination.kube_config.is_empty() {
        return Some(id.cluster().clone());
    }
    let is_named = |names: &[String]| names.iter().any(|name| *name == *destination.kube_config);
    settings
        .routes()
        .find(|route| route.from == *id.cluster() && is_named(route.flux_kube_configs))
        .map(|route| route.to)
}

/// The address is in the source's own spec, which isn't read.
pub fn origin(id: &ObjectId, Document { spec, status, .. }: &Document) -> Origin {
    let chart = &spec["chart"]["spec"];
    let source =
        [&spec["sourceRef"], &chart["sourceRef"], &spec["chartRef"]].into_iter().find(|source| source.is_object());
    let repository = source.map(|source| {
        let namespace = name(&source["namespace"]).unwrap_or(id.namespace().clone());
        format!("{}/{namespace}/{}", text(&source["kind"]), text(&source["name"]))
    });
    let either = |values: [&Value; 2]| values.into_iter().find_map(name).unwrap_or_default();
    Origin {
        repository: repository.as_deref().unwrap_or_default().into(),
        path: either([&spec["path"], &chart["chart"]]),
        revision: either([&status["lastAppliedRevision"], &latest_release(status)["chartVersion"]]),
    }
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
