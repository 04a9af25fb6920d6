//! Flux's real controllers. No registry packages them, so `FLUX_DIR` must name a folder that holds them.

use std::{
    fs,
    path::PathBuf,
    sync::atomic::{AtomicU32, Ordering},
};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{
    cluster::{Api, Cluster, documents},
    eventually,
    git::{commit_all, write_files, yaml},
    objects::{With, object, path},
    process::{Process, free_port},
    programs::isolated,
    web::Web,
};

pub const NAMESPACE: &str = "flux-system";
const CONTROLLERS: [&str; 3] = ["source-controller", "kustomize-controller", "helm-controller"];

pub struct FluxControllers {
    processes: [Process; 3],
}

fn folder() -> PathBuf {
    let folder = PathBuf::from(std::env::var_os("FLUX_DIR").unwrap_or_default());
    let is_complete = CONTROLLERS.iter().chain(&["crds"]).all(|name| folder.join(name).exists());
    assert!(
        is_complete,
        "this needs Flux: set FLUX_DIR to a folder with {}, and their CRDs in crds/",
        CONTROLLERS.join(", ")
    );
    folder
}

impl FluxControllers {
    /// Each runs under a ServiceAccount of its own name.
    pub fn start(cluster: &Cluster) -> Self {
        let folder = folder();
        let scratch = cluster.file("flux");
        for file in fs::read_dir(folder.join("crds")).unwrap() {
            for crd in documents(&fs::read_to_string(file.unwrap().path()).unwrap()).iter() {
                cluster.api.install(crd);
            }
        }
        cluster.api.namespaces(&[NAMESPACE]);
        fs::create_dir_all(scratch.join("artifacts")).unwrap();
        let address = || format!("127.0.0.1:{}", free_port());
        let start = |name: &str| {
            let mut command = isolated(folder.join(name));
            command.env("KUBECONFIG", cluster.administrator(NAMESPACE, name)).env("RUNTIME_NAMESPACE", NAMESPACE);
            command.env("HOME", &scratch).env("TMPDIR", &scratch).args([
                "--metrics-addr",
                &address(),
                "--health-addr",
                &address(),
            ]);
            command.args(["--min-retry-delay=1s", "--max-retry-delay=5s"]);
            if name == CONTROLLERS[0] {
                let storage = address();
                command
                    .args(["--storage-addr", &storage, "--storage-adv-addr", &storage, "--storage-path"])
                    .arg(scratch.join("artifacts"));
            } else {
                command.arg("--requeue-dependency=1s");
            }
            Process::start(&mut command, &cluster.file(&format!("{name}.log")))
        };
        Self { processes: CONTROLLERS.map(start) }
    }
}

/// The controllers, with a repository on loopback for each manager.
pub struct Flux {
    controllers: FluxControllers,
    web: Web,
    api: Api,
}

impl Flux {
    pub fn start(cluster: &Cluster) -> Self {
        Self {
            controllers: FluxControllers::start(cluster),
            web: Web::start(&cluster.file("web")),
            api: cluster.api.clone(),
        }
    }

    /// Makes these objects the whole source of a Kustomization, and has Flux fetch that.
    pub fn commit(&self, name: &str, objects: &[Value]) {
        self.commit_files(name, [("all.yaml", yaml(objects))]);
    }

    /// The same for a HelmRelease.
    pub fn commit_chart(&self, name: &str, objects: &[Value]) {
        let description = "{apiVersion: v2, name: test, version: 1.0.0}".into();
        self.commit_files(name, [("Chart.yaml", description), ("templates/all.yaml", yaml(objects))]);
    }

    fn commit_files<const N: usize>(&self, name: &str, files: [(&str, String); N]) {
        let folder = self.web.root.join("git").join(name);
        let source = git_repository(name, &self.web.url(&format!("git/{name}")));
        write_files(&folder, &files.map(|(path, content)| (format!("deploy/{path}"), content)).into());
        commit_all(&folder);
        if self.api.live(&source).is_err() {
            self.api.create(&source);
        }
        reconcile(&self.api, &source);
    }

    /// A Kustomization that has applied these objects.
    pub fn deploy(&self, name: &str, objects: &[Value]) -> Value {
        self.commit(name, objects);
        self.create(kustomization(name, name, "./deploy"))
    }

    /// A HelmRelease that has installed them in the namespace `shop`.
    pub fn release(&self, name: &str, objects: &[Value]) -> Value {
        self.commit_chart(name, objects);
        self.create(chart_release(name))
    }

    /// Stops or continues the controllers.
    pub fn signal(&self, signal: Signal) {
        for process in &self.controllers.processes {
            process.signal(signal);
        }
    }

    fn create(&self, manager: Value) -> Value {
        wait_until_ready(&self.api, &self.api.create(&manager));
        manager
    }
}

pub fn source(kind: &str, name: &str, spec: Value) -> Value {
    object("source.toolkit.fluxcd.io/v1", kind, NAMESPACE, name)
        .with(json!({"spec": spec}))
        .with(json!({"spec": {"interval": "1h"}}))
}

pub fn git_repository(name: &str, url: &str) -> Value {
    source("GitRepository", name, json!({"url": url, "ref": {"branch": "main"}}))
}

pub fn kustomization(name: &str, repository: &str, path: &str) -> Value {
    let source = json!({"kind": "GitRepository", "name": repository});
    let spec = json!({"interval": "1h", "retryInterval": "5s", "timeout": "30s", "prune": true, "path": path, "sourceRef": source});
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", NAMESPACE, name).with(json!({"spec": spec}))
}

/// It waits for nothing, since no Pod ever runs.
pub fn helm_release(name: &str, namespace: &str) -> Value {
    let impatient = json!({"disableWait": true});
    let spec = json!({"interval": "1h", "timeout": "30s", "targetNamespace": namespace, "install": impatient, "upgrade": impatient, "uninstall": impatient});
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", NAMESPACE, name).with(json!({"spec": spec}))
}

/// One that installs what `commit_chart` has under its name, in the namespace `shop`.
pub fn chart_release(name: &str) -> Value {
    let chart = json!({"chart": "./deploy", "reconcileStrategy": "Revision", "sourceRef": {"kind": "GitRepository", "name": name}});
    helm_release(name, "shop").with(json!({"spec": {"chart": {"spec": chart}}}))
}

/// Has one of Flux's objects reconciled now, unless it is suspended or going, and waits for that.
pub fn reconcile(api: &Api, object: &Value) {
    static REQUESTS: AtomicU32 = AtomicU32::new(0);
    let token = REQUESTS.fetch_add(1, Ordering::Relaxed).to_string();
    drop(api.try_call("PATCH", &path(object), &json!({}).annotated("reconcile.fluxcd.io/requestedAt", &token)));
    eventually("Flux to reconcile", || {
        let Ok(live) = api.live(object) else { return Ok(()) };
        let is_idle = live["spec"]["suspend"] == true || !live["metadata"]["deletionTimestamp"].is_null();
        let is_at_work = live["status"]["conditions"]
            .items()
            .iter()
            .any(|condition| condition["type"] == "Ready" && condition["status"] == "Unknown");
        let is_done = live["status"]["lastHandledReconcileAt"] == token && !is_at_work;
        if is_idle || is_done { Ok(()) } else { Err(format!("{} {}", live.name(), live["status"])) }
    });
}

pub fn wait_until_ready(api: &Api, object: &Value) {
    eventually("one of Flux's objects to be ready", || {
        let live = api.live(object)?;
        let is_ready = |condition: &Value| {
            condition["type"] == "Ready"
                && condition["status"] == "True"
                && condition["observedGeneration"] == live["metadata"]["generation"]
        };
        if live["status"]["conditions"].items().iter().any(is_ready) {
            Ok(())
        } else {
            Err(format!("{} {}", live.name(), live["status"]))
        }
    });
}
