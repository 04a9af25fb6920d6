//! The static binary as the chart's Pod runs it: alone in a read-only root, with a mounted ServiceAccount.

use std::{fs, path::PathBuf, process::Command};

use serde_json::{Value, json};

use crate::support::{
    chart::{self, NAMESPACE},
    cluster::Cluster,
    controller::Controller,
    flux,
    objects::{With, config_map, deployment},
    process::run,
    programs::{in_repository, program},
    reports::expect,
};

fn static_binary() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    // Build scripts watch these, and would have everything built again.
    for (name, _) in
        std::env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        cargo.env_remove(name);
    }
    cargo.current_dir(in_repository("")).args([
        "rustc",
        "--locked",
        "--example=linked_statically",
        "--message-format=json",
    ]);
    let messages = run(cargo.args(["--", "-Ctarget-feature=+crt-static"]));
    let executable = |line| serde_json::from_str::<Value>(line).ok()?["executable"].as_str().map(PathBuf::from);
    messages.lines().rev().find_map(executable).unwrap()
}

#[test]
fn it_runs_in_an_empty_root_as_the_charts_pod_would() {
    let binary = static_binary();
    let cluster = Cluster::bare();
    let api = &cluster.api;
    flux::install_crds(api);
    chart::install(&cluster, &json!({"settle": "1s"}));
    let [workload, settings] =
        [deployment, config_map].map(|object| api.live(&object(NAMESPACE, "kube-ownership")).unwrap());
    let pod = &workload["spec"]["template"]["spec"];
    let container = &pod["containers"][0];
    for folder in ["account", "settings"].iter() {
        fs::create_dir(cluster.file(folder)).unwrap();
    }
    cluster.write("settings/settings.yaml", settings["data"]["settings.yaml"].as_str().unwrap());
    cluster.write(
        "account/token",
        cluster.kubectl(&["create", "token", "-n", NAMESPACE, pod["serviceAccountName"].as_str().unwrap()]).trim(),
    );
    cluster.write("account/namespace", NAMESPACE);
    fs::copy(cluster.file("apiserver.crt"), cluster.file("account/ca.crt")).unwrap();

    let mut sandbox = program("bwrap");
    let [user, group] = ["runAsUser", "runAsGroup"].map(|key| pod["securityContext"][key].to_string());
    sandbox.env_clear().args([
        "--unshare-user",
        "--unshare-pid",
        "--die-with-parent",
        "--uid",
        &user,
        "--gid",
        &group,
        "--cap-drop",
        "ALL",
    ]);
    let mounts = [
        (binary, "/kube-ownership"),
        (cluster.file("account"), "/var/run/secrets/kubernetes.io/serviceaccount"),
        (cluster.file("settings"), container["volumeMounts"][0]["mountPath"].as_str().unwrap()),
    ];
    for (source, target) in mounts {
        sandbox.arg("--ro-bind").arg(source).arg(target);
    }
    sandbox.envs([
        ("KUBERNETES_SERVICE_HOST", "127.0.0.1"),
        ("KUBERNETES_SERVICE_PORT", api.url.rsplit(':').next().unwrap()),
    ]);
    // Every container runtime mounts /dev. A static binary takes its random numbers from there.
    let arguments =
        container["args"].items().iter().filter_map(Value::as_str).filter(|argument| !argument.starts_with("--listen"));
    let _controller = Controller::spawn(
        &cluster,
        sandbox.args(["--dev", "/dev", "--remount-ro", "/", "/kube-ownership"]).args(arguments),
    )
    .ready();

    let apps = flux::deploy(api, flux::kustomization("apps"), &[]);
    flux::apply(api, &apps, &config_map("default", "left"));
    expect(api, &["Kustomization/apps Orphaned NotListed ConfigMap/default/left", "cluster Complete=True"]);
    assert_eq!(user, "65532");
}
