//! What Flux's managers say of deleting and pruning, and which version runs.

use clap::ValueEnum;
use serde_json::Value;

use super::names::{CONTROLLER, HELM_CHART, HELM_RELEASE, KUSTOMIZATION, OPERATOR_RECONCILE};
use crate::{
    index::Index,
    model::{ClusterKind, FluxDeletion, FluxSpec, Kind, Name, ObjectId, Propagation, ToolConfig, Version, kinds},
    tools::{
        Document,
        json::{containers, items, name, text},
    },
};

pub fn read(id: &ObjectId, document @ Document { metadata, spec, status, .. }: &Document) -> FluxSpec {
    let kind = id.kind();
    let beside = |kind: &Kind, reference| name(reference).map(|name| id.beside(kind, &name));
    let chart = |namespace: &str, name: &str| ClusterKind::new(id.cluster(), &HELM_CHART).id(namespace, name);
    let config = &spec["kubeConfig"];
    let reference = &spec["chartRef"];
    let is_disabled =
        metadata.annotations.get(OPERATOR_RECONCILE).is_some_and(|value| value.eq_ignore_ascii_case("disabled"));
    let has_suspend_field = [&*KUSTOMIZATION, &*HELM_RELEASE].contains(&kind);
    let chart_namespace = name(&reference["namespace"]).unwrap_or(id.namespace().clone());
    FluxSpec {
        is_suspended: if has_suspend_field { spec["suspend"] == true } else { is_disabled },
        prunes: *kind != *KUSTOMIZATION || spec["prune"] == true,
        forces: *kind == *KUSTOMIZATION && spec["force"] == true,
        uninstalls_on_failure: uninstalls_on_failure(spec),
        deletion: deletion(kind, document),
        account: beside(&kinds::SERVICE_ACCOUNT, &spec["serviceAccountName"]),
        kube_config: beside(&kinds::SECRET, &config["secretRef"]["name"])
            .or(beside(&kinds::CONFIG_MAP, &config["configMapRef"]["name"])),
        own_chart: text(&status["helmChart"]).split_once('/').map(|(namespace, name)| chart(namespace, name)),
        chart_ref: (reference["kind"] == "HelmChart").then(|| chart(&chart_namespace, text(&reference["name"]))),
        keeps_history: spec["uninstall"]["keepHistory"] == true,
        propagation: Propagation::from_str(text(&spec["uninstall"]["deletionPropagation"]), true).unwrap_or_default(),
    }
}

/// Without retries nothing is remedied, unless the last failure is to be.
pub fn uninstalls_on_failure(spec: &Value) -> bool {
    let remediation = &spec["upgrade"]["remediation"];
    let retries = remediation["retries"].as_i64().is_some_and(|retries| retries != 0);
    remediation["strategy"] == "uninstall" && (retries || remediation["remediateLastFailure"] == true)
}

fn deletion(kind: &Kind, Document { api_version, spec, status, .. }: &Document) -> FluxDeletion {
    if *kind == *HELM_RELEASE {
        let has_history = !items(&status["history"]).is_empty() && !text(&status["storageNamespace"]).is_empty();
        // That version keeps no history, and uninstalls the release that its spec names.
        let keeps_no_history = api_version.ends_with("/v2beta1");
        // The API server gives each one a status, so a file without it doesn't show that nothing was released.
        let uninstalls = has_history || keeps_no_history || status.is_null();
        return if uninstalls { FluxDeletion::Uninstall } else { FluxDeletion::NothingReleased };
    }
    match text(&spec["deletionPolicy"]) {
        "Delete" | "WaitForTermination" => FluxDeletion::Delete,
        "Orphan" => FluxDeletion::Orphan,
        _ => FluxDeletion::MirrorPrune,
    }
}

pub fn version_run_by(workload: &ObjectId, document: &Document) -> Option<Version> {
    let images = containers(&document.spec).iter().map(|container| text(&container["image"]));
    let mut own = images.filter(|image| workload.name() == CONTROLLER && image.contains(CONTROLLER));
    Version::of_image(own.next()?)
}

/// The version of a cluster's kustomize-controller. Of several, the oldest honours the fewest marks.
pub fn controller_version(index: &Index, cluster: &Name) -> Option<Version> {
    let running = index.configs().filter_map(|(id, config)| match config {
        ToolConfig::Workload(version) if id.cluster() == cluster && id.name() == CONTROLLER => *version,
        _ => None,
    });
    index.settings.flux.version.map(shipped_controller).or_else(|| running.min())
}

/// Flux 2.N ships controller 1.N. Their patch numbers differ, which matters only for 1.8.5.
fn shipped_controller(flux: Version) -> Version {
    match flux {
        Version(2, 8, 7..) => Version(1, 8, 5),
        Version(2, minor, _) => Version(1, minor, 0),
        controllers_own => controllers_own,
    }
}
