//! The project's own chart.

use std::{path::PathBuf, process::Command};

use serde_json::Value;

use super::{
    cluster::{Cluster, documents, product_with},
    controller::Controller,
    eventually,
    objects::{With, config_map, deployment},
    process::run_with_input,
    programs::{in_repository, program},
    reports::Reports,
};

pub const NAMESPACE: &str = "kube-ownership";
/// The folder `tls` in the cluster's own stands in for it.
const GUARD_MOUNT: &str = "/etc/kube-ownership/guard";

pub fn path() -> String {
    in_repository("charts/kube-ownership").display().to_string()
}

pub fn render(values: &Value) -> Vec<Value> {
    render_in("default", values)
}

pub fn render_in(namespace: &str, values: &Value) -> Vec<Value> {
    documents(&run_with_input(
        program("helm").args(["template", "kube-ownership", &path(), "-n", namespace, "-f", "-"]),
        &values.to_string(),
    ))
}

/// Installs or upgrades it, and returns what Helm printed.
pub fn install(cluster: &Cluster, values: &Value) -> String {
    let mut helm = cluster.tool("helm");
    helm.args(["upgrade", "--install", "kube-ownership", &path(), "-n", NAMESPACE, "--create-namespace", "-f", "-"]);
    let notes = run_with_input(&mut helm, &values.to_string());
    eventually("the CRDs", || Reports::stored(&cluster.api).map(drop));
    notes
}

/// Stands in for the kubelet: runs the installed Deployment's arguments and settings, with its account's token.
pub fn run_as_deployed(cluster: &Cluster) -> (Controller, PathBuf) {
    let (mut command, kubeconfig) = as_deployed(cluster);
    (Controller::spawn(cluster, &mut command).ready(), kubeconfig)
}

/// The Deployment's command without the addresses that it listens on, and its kubeconfig.
pub fn as_deployed(cluster: &Cluster) -> (Command, PathBuf) {
    let [deployment, settings] =
        [deployment, config_map].map(|object| cluster.api.live(&object(NAMESPACE, "kube-ownership")).unwrap());
    let pod = &deployment["spec"]["template"]["spec"];
    let kubeconfig = cluster.kubeconfig_of(NAMESPACE, pod["serviceAccountName"].as_str().unwrap());
    cluster.write("settings.yaml", settings["data"]["settings.yaml"].as_str().unwrap());
    let mount = pod["containers"][0]["volumeMounts"][0]["mountPath"].as_str().unwrap();
    let arguments = pod["containers"][0]["args"].items().iter().filter_map(Value::as_str);
    let arguments = arguments.filter(|argument| !argument.contains("-listen="));
    let arguments = arguments.map(|argument| argument.replace(GUARD_MOUNT, cluster.file("tls").to_str().unwrap()));
    let arguments = arguments.map(|argument| argument.replace(mount, cluster.folder.path().to_str().unwrap()));
    let mut command = product_with(&kubeconfig);
    command.args(arguments);
    (command, kubeconfig)
}
