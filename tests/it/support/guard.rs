//! The guard as the chart installs it. It listens at its Service's address, so the chart's configuration is used as is.

use std::process::Command;

use serde_json::{Value, json};

use super::{
    chart::{self, NAMESPACE},
    cluster::{Api, Cluster},
    controller::Controller,
    eventually,
    objects::{With, namespace, object, path, service},
    proxy::Proxy,
    until,
};

pub const NAME: &str = "kube-ownership-guard";
pub const ALLOW: &str = "kube-ownership.dev/allow-deletion";

pub fn configuration() -> Value {
    object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", NAME)
}

/// Installs the chart with these values under `guard`, and runs one replica.
pub fn start(cluster: &Cluster, guard: Value) -> Controller {
    install(cluster, guard);
    let controller = replica(cluster, &address(&cluster.api));
    wait_until_asked(&cluster.api, &controller);
    controller
}

pub fn install(cluster: &Cluster, guard: Value) {
    chart::install(cluster, &values(guard));
}

/// The chart's values for `deny`, with these under `guard`.
pub fn values(guard: Value) -> Value {
    json!({"guard": json!({"enabled": true, "mode": "deny"}).with(guard)})
}

/// Where the API server looks for the guard.
pub fn address(api: &Api) -> String {
    let spec = &api.live(&service(NAMESPACE, "kube-ownership")).unwrap()["spec"];
    let port = spec["ports"].items().iter().find(|port| port["name"] == "guard").unwrap();
    format!("{}:{}", spec["clusterIP"].as_str().unwrap(), port["port"])
}

pub fn replica(cluster: &Cluster, listen: &str) -> Controller {
    launch(cluster, chart::as_deployed(cluster).0, listen)
}

/// One that reaches the API server through a proxy.
pub fn replica_behind(cluster: &Cluster, proxy: &Proxy) -> Controller {
    let (mut command, _) = chart::as_deployed(cluster);
    command.env("KUBECONFIG", proxy.kubeconfig_of(cluster, NAMESPACE, "kube-ownership"));
    launch(cluster, command, &address(&cluster.api))
}

fn launch(cluster: &Cluster, mut command: Command, listen: &str) -> Controller {
    let controller = Controller::spawn(cluster, command.args(["--guard-listen", listen])).ready();
    until("the guard to be ready", || controller.metric(&["guard_ready"]) == 1.0);
    controller
}

/// The API server takes a moment to learn of a configuration, and of its bundle.
pub fn wait_until_asked(api: &Api, guard: &Controller) {
    let before = decisions(guard, "allowed");
    until("the API server to ask the guard", || {
        drop(try_dry_run(api, &namespace("kube-node-lease")));
        decisions(guard, "allowed") > before
    });
}

pub fn decisions(guard: &Controller, decision: &str) -> u32 {
    guard.metric(&["guard_requests_total", &format!("\"{decision}\"")]) as u32
}

pub fn try_dry_run(api: &Api, object: &Value) -> Result<Value, String> {
    api.try_call("DELETE", &format!("{}?dryRun=All", path(object)), &Value::Null)
}

/// Waits until the guard has seen all that makes it refuse, and returns the server's answer.
#[track_caller]
pub fn wait_until_guarded(api: &Api, object: &Value) -> String {
    let refusal = |error: &String| error.contains("kube-ownership refuses") && error.contains("that would");
    eventually("a dry run to be refused", || try_dry_run(api, object).err().filter(refusal).ok_or_else(String::new))
}

pub fn allow(api: &Api, object: &Value) {
    let uid = &api.live(object).unwrap()["metadata"]["uid"];
    api.patch(object, json!({}).annotated(ALLOW, uid.as_str().unwrap()));
}

/// The log line of each refusal and would-be refusal that was no dry run.
pub fn refusals(guard: &Controller) -> Vec<Value> {
    logged(guard, "deletion refused").into_iter().filter(|line| line["dry_run"] == false).collect()
}

pub fn logged(guard: &Controller, message: &str) -> Vec<Value> {
    let log = guard.process.log();
    let lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    lines.filter(|line| line["message"] == message).collect()
}

/// The Events that record an allowed deletion.
pub fn records(api: &Api) -> Vec<Value> {
    let path = format!("/api/v1/namespaces/{NAMESPACE}/events?fieldSelector=reason=DeletionAllowed");
    api.try_get(&path).unwrap()["items"].items().to_vec()
}

/// How often the API server has let a request through, or failed it, because the guard didn't answer.
pub fn unanswered(cluster: &Cluster) -> u32 {
    let metrics = cluster.kubectl(&["get", "--raw", "/metrics"]);
    let series = metrics.lines().filter(|line| {
        line.starts_with("apiserver_admission_webhook_fail_open_count{")
            || line.contains(r#"error_type="calling_webhook_error""#)
    });
    series.map(|line| line.rsplit(' ').next().unwrap().parse::<u32>().unwrap()).sum()
}
