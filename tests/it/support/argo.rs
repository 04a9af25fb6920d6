//! The real Argo CD: its application controller and repository server, reading local Git repositories.

use std::{
    fs,
    net::TcpStream,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant},
};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{
    cluster::{Api, Cluster},
    eventually,
    git::{commit_all, write_files, yaml},
    objects::{With, config_map, crd, object, secret},
    process::{Process, free_port, run},
    programs::{path_with_programs, program},
};

pub const API_VERSION: &str = "argoproj.io/v1alpha1";
pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
pub const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
const SET_REFRESH: &str = "argocd.argoproj.io/application-set-refresh";
const REFRESH: &str = "argocd.argoproj.io/refresh";

pub struct Argo {
    processes: Vec<Process>,
    repo_address: String,
    api: Api,
    repositories: PathBuf,
}

pub fn install_crds(api: &Api) {
    for kind in ["Application", "AppProject"].iter() {
        api.install(&crd(API_VERSION, kind, "Namespaced"));
    }
    let mut sets = crd(API_VERSION, "ApplicationSet", "Namespaced");
    sets["spec"]["versions"][0]["subresources"] = json!({"status": {}});
    api.install(&sets);
}

pub fn application(name: &str) -> Value {
    object(API_VERSION, "Application", "argocd", name)
}

/// The object with the tracking ID that Application `app` would give it.
pub fn tracked(object: Value, app: &str) -> Value {
    let id = format!("{app}:{}/{}:{}/{}", object.group(), object.kind(), object.namespace(), object.name());
    object.annotated(TRACKING_ID, &id)
}

/// A synced member in an Application's list.
pub fn entry(member: &Value) -> Value {
    json!({"group": member.group(), "kind": member.kind(), "namespace": member.namespace(), "name": member.name(), "status": "Synced"})
}

/// The status of an Application that has synced these members.
pub fn synced_status(members: &[Value]) -> Value {
    json!({"resources": members.iter().map(entry).collect::<Value>(), "reconciledAt": "2026-01-01T00:00:00Z"})
}

/// The AppProject `default`, for a dump. It permits everything.
pub fn default_project() -> Value {
    let anywhere = json!({"destinations": [{"server": "*", "namespace": "*"}], "clusterResourceWhitelist": [{"group": "*", "kind": "*"}]});
    object(API_VERSION, "AppProject", "argocd", "default").with(json!({"spec": anywhere}))
}

/// One of Argo CD's programs, under a ServiceAccount of its own name as in a real installation.
fn as_its_account(cluster: &Cluster, name: &str) -> Command {
    let mut command = cluster.tool("argocd");
    command
        .env("PATH", path_with_programs())
        .env("ARGOCD_BINARY_NAME", name)
        .env("KUBECONFIG", cluster.administrator("argocd", name));
    command
}

impl Argo {
    pub fn start(cluster: &Cluster) -> Self {
        Self::with_settings(cluster, json!({"application.resourceTrackingMethod": "annotation"}))
    }

    /// `settings` is the data of `argocd-cm`.
    pub fn with_settings(cluster: &Cluster, settings: Value) -> Self {
        let api = cluster.api.clone();
        let scratch = cluster.file("argocd");
        fs::create_dir_all(&scratch).unwrap();
        let [redis, repo_server] = [(); 2].map(|()| free_port().to_string());
        let redis_address = format!("127.0.0.1:{redis}");
        let repo_address = format!("127.0.0.1:{repo_server}");
        api.namespaces(&["argocd"]);
        let start = |name: &str, arguments: &[&str]| {
            let mut command = as_its_account(cluster, name);
            for variable in ["TMPDIR", "ARGOCD_TLS_DATA_PATH", "ARGOCD_SSH_DATA_PATH", "ARGOCD_PLUGINSOCKFILEPATH"] {
                command.env(variable, &scratch);
            }
            // By default all repository servers of a machine share one.
            command.env("ARGOCD_ASK_PASS_SOCK", scratch.join("ask-pass.sock"));
            command.envs([("ARGOCD_FAKE_IN_CLUSTER", "true"), ("ARGOCD_GPG_ENABLED", "false")]);
            command.args(["--redis", &redis_address, "--metrics-port", &free_port().to_string()]).args(arguments);
            Process::start(&mut command, &cluster.file(&format!("{name}.log")))
        };
        let mut store = program("redis-server");
        let store = Process::start(
            store.current_dir(&scratch).args(["--bind", "127.0.0.1", "--port", &redis, "--save", ""]),
            &cluster.file("redis.log"),
        );
        let repo = start(
            "argocd-repo-server",
            &["--address=127.0.0.1", "--metrics-address=127.0.0.1", "--port", &repo_server, "--disable-tls"],
        );

        install_crds(&api);
        let part_of = |object: Value| object.labelled("app.kubernetes.io/part-of", "argocd");
        api.create(&part_of(config_map("argocd", "argocd-cm")).with(json!({"data": settings})));
        api.create(
            &part_of(secret("argocd", "argocd-secret")).with(json!({"stringData": {"server.secretkey": "test"}})),
        );
        let any = json!(["*"]);
        let anywhere = json!([{"server": "*", "name": "*", "namespace": "*"}]);
        let project = json!({"sourceRepos": any, "sourceNamespaces": any, "destinations": anywhere, "clusterResourceWhitelist": [{"group": "*", "kind": "*"}]});
        api.create(&object(API_VERSION, "AppProject", "argocd", "default").with(json!({"spec": project})));
        eventually("Argo CD's repository server", || TcpStream::connect(&repo_address).map_err(|_| repo.log()));
        let arguments =
            ["-n=argocd", "--repo-server", &repo_address, "--repo-server-plaintext", "--application-namespaces=*"];
        let controller = start("argocd-application-controller", &arguments);
        Self { processes: vec![controller, repo, store], repo_address, api, repositories: cluster.file("git") }
    }

    pub fn start_application_sets(&mut self, cluster: &Cluster) {
        let mut command = as_its_account(cluster, "argocd-applicationset-controller");
        command.env("TMPDIR", cluster.file("argocd"));
        command.args(["--namespace=argocd", "--argocd-repo-server", &self.repo_address, "--repo-server-plaintext"]);
        command
            .args(["metrics", "probe", "webhook"].map(|server| format!("--{server}-addr=127.0.0.1:{}", free_port())));
        self.processes.push(Process::start(&mut command, &cluster.file("argocd-applicationset-controller.log")));
    }

    /// Stops or continues the application controller.
    pub fn signal(&self, signal: Signal) {
        self.processes[0].signal(signal);
    }

    /// The spec of an Application whose source is what was committed under its name.
    pub fn spec(&self, app: &str, namespace: &str) -> Value {
        let source =
            json!({"repoURL": format!("file://{}", self.repositories.join(app).display()), "path": "manifests"});
        let destination = json!({"server": "https://kubernetes.default.svc", "namespace": namespace});
        json!({"spec": {"project": "default", "source": source, "destination": destination}})
    }

    /// Creates an Application for these objects, and doesn't sync it.
    pub fn create(&self, application: Value, namespace: &str, objects: &[Value]) -> Value {
        self.commit(application.name(), objects);
        let application = self.api.create(&self.spec(application.name(), namespace).with(application));
        self.refresh(&application);
        application
    }

    /// Makes these objects the whole source of an Application.
    pub fn commit(&self, app: &str, objects: &[Value]) {
        self.commit_folders(app, &[("manifests", objects)]);
    }

    /// Makes these folders all that a repository holds.
    pub fn commit_folders(&self, repository: &str, folders: &[(&str, &[Value])]) {
        let repository = self.repositories.join(repository);
        let files = folders.iter().map(|(folder, objects)| (format!("{folder}/all.yaml"), yaml(*objects)));
        write_files(&repository, &files.collect());
        commit_all(&repository);
    }

    /// Makes a copy of a folder the source of an Application.
    pub fn commit_copy(&self, app: &str, folder: &Path) {
        let repository = self.repositories.join(app);
        fs::create_dir_all(&repository).unwrap();
        run(Command::new("cp").arg("-r").arg(folder).arg(repository.join("manifests")));
        commit_all(&repository);
    }

    /// An ApplicationSet that generates an Application from each folder of the repository that has its name.
    pub fn set_of_folders(&self, name: &str, namespace: &str) -> Value {
        let spec = self.spec(name, namespace);
        let git =
            json!({"repoURL": spec["spec"]["source"]["repoURL"], "revision": "HEAD", "directories": [{"path": "*"}]});
        let template = spec.with(json!({"metadata": {"name": "{{path}}"}, "spec": {"source": {"path": "{{path}}"}}}));
        object(API_VERSION, "ApplicationSet", "argocd", name)
            .with(json!({"spec": {"generators": [{"git": git}], "template": template}}))
    }

    /// Has an ApplicationSet read its repository now, as a webhook would.
    pub fn ask_set_to_refresh(&self, set: &Value) {
        self.annotate_anew(set, SET_REFRESH, "true");
    }

    /// The same, and waits until it has succeeded.
    pub fn refresh_set(&self, set: &Value) {
        self.ask_set_to_refresh(set);
        self.wait("a set to generate", set, |live| live["metadata"]["annotations"][SET_REFRESH].is_null());
    }

    /// Creates an Application for these objects, and syncs it.
    pub fn deploy(&self, app: &str, namespace: &str, objects: &[Value]) -> Value {
        self.deploy_as(
            application(app),
            json!({"server": "https://kubernetes.default.svc", "namespace": namespace}),
            objects,
        )
    }

    pub fn deploy_as(&self, application: Value, destination: Value, objects: &[Value]) -> Value {
        self.commit(application.name(), objects);
        let source = json!({"repoURL": format!("file://{}", self.repositories.join(application.name()).display()), "path": "manifests"});
        let application = self.api.create(
            &application.with(json!({"spec": {"project": "default", "source": source, "destination": destination}})),
        );
        self.refresh(&application);
        self.sync(&application, false);
        application
    }

    /// Has Argo CD compare the Application with its source now.
    pub fn refresh(&self, application: &Value) {
        self.ask_to_refresh(application);
        self.wait_until_taken_up("a comparison", application, |live| {
            live["metadata"]["annotations"][REFRESH].is_null()
        });
    }

    pub fn sync(&self, application: &Value, prune: bool) {
        let sync = json!({"prune": prune, "syncOptions": ["CreateNamespace=true"]});
        self.sync_until("Succeeded", application, sync);
        self.refresh(application);
    }

    /// Has it sync with pruning, which must fail, and returns how the operation ended.
    pub fn fail_to_prune(&self, application: &Value) -> String {
        self.sync_until("Failed", application, json!({"prune": true}));
        self.api.live(application).unwrap()["status"]["operationState"].to_string()
    }

    /// Asks for an operation once, and waits until Argo CD has begun it.
    pub fn start_operation(&self, application: &Value, operation: Value) {
        // As Argo CD's own server does; otherwise the new operation would take over the last one's results.
        self.api.patch(application, json!({"operation": operation, "status": {"operationState": null}}));
        self.wait_until_taken_up("a sync to start", application, |live| !live["status"]["operationState"].is_null());
    }

    /// Asks for one sync, which must end in this phase.
    fn sync_until(&self, phase: &str, application: &Value, sync: Value) {
        self.start_operation(application, json!({"sync": sync}));
        self.wait(&format!("a sync to end as {phase}"), application, |live| {
            live["operation"].is_null() && live["status"]["operationState"]["phase"] == phase
        });
    }

    fn ask_to_refresh(&self, application: &Value) {
        self.annotate_anew(application, REFRESH, "hard");
    }

    /// Removes the annotation first, so that the object changes even if it had it already.
    fn annotate_anew(&self, object: &Value, key: &str, value: &str) {
        for value in [Value::Null, value.into()] {
            self.api.patch(object, json!({"metadata": {"annotations": {key: value}}}));
        }
    }

    /// Argo CD puts the result of its own write into its cache, even over a newer version. So it can overlook a request
    /// that arrives meanwhile, until the Application changes again. Asking for a refresh is such a change.
    #[track_caller]
    fn wait_until_taken_up(&self, what: &str, application: &Value, is_taken_up: impl Fn(&Value) -> bool) {
        let mut changed_at = Instant::now();
        self.wait(what, application, |live| {
            if is_taken_up(live) {
                return true;
            }
            if changed_at.elapsed() > Duration::from_secs(20) {
                self.ask_to_refresh(application);
                changed_at = Instant::now();
            }
            false
        });
    }

    /// Commits, and has Argo CD notice without syncing.
    pub fn change(&self, application: &Value, objects: &[Value]) {
        self.commit(application.name(), objects);
        self.refresh(application);
    }

    #[track_caller]
    fn wait(&self, what: &str, application: &Value, mut is_done: impl FnMut(&Value) -> bool) {
        eventually(what, || {
            self.api.live(application).and_then(|live| if is_done(&live) { Ok(()) } else { Err(live.to_string()) })
        });
    }

    /// Lets Applications deploy to another control plane.
    pub fn register(&self, name: &str, spoke: &Cluster) {
        self.register_with(name, spoke, &spoke.api.token);
    }

    pub fn register_with(&self, name: &str, spoke: &Cluster, token: &str) {
        let config = json!({"bearerToken": token, "tlsClientConfig": {"insecure": true}});
        let data = json!({"stringData": {"name": name, "server": spoke.api.url, "config": config.to_string()}});
        self.api.create(&secret("argocd", name).labelled("argocd.argoproj.io/secret-type", "cluster").with(data));
    }
}
