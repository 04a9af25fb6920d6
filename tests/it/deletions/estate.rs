//! A seeded random estate, whose every name begins with its own prefix, and the deletions that can be made in it.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{
    argo::{API_VERSION, Argo, FINALIZER, TRACKING_ID, application},
    cluster::Cluster,
    eventually,
    objects::{
        With, cluster_role, config_map, crd, deployment, namespace, object, secret, service, service_account,
        stateful_set, volume_claim, with_finalizers,
    },
    process::run,
    volumes::{Disk, mount},
};

const OPTIONS: &str = "argocd.argoproj.io/sync-options";

#[derive(strum::IntoStaticStr)]
pub enum Deletion {
    Kubectl(Value, &'static str),
    /// As Argo CD's server does it: it adds the finalizer.
    ViaArgo(Value),
    Prune(Value),
    Uninstall(String, &'static str),
    /// These leave the source of an Application that prunes by itself, and the rest stay in it.
    LeaveSource {
        application: Value,
        leaving: Vec<Value>,
        rest: Vec<Value>,
    },
    /// The only folder leaves an ApplicationSet's repository.
    StopGenerating {
        set: Value,
        application: Value,
    },
}

pub struct Estate {
    pub prefix: String,
    random: Rng,
    /// The source of the Application `main`, for as long as that can still be synced.
    source: Option<Vec<Value>>,
    targets: Vec<Value>,
    release_in: Option<String>,
    /// The Pod that mounts its claim.
    pub pod: Option<Value>,
    disk: Option<Disk>,
}

impl Estate {
    pub fn build(cluster: &Cluster, argo: &Argo, seed: u64) -> Self {
        let prefix = format!("e{seed}x");
        let random = Rng::with_seed(seed);
        let mut estate =
            Self { prefix, random, source: None, targets: Vec::new(), release_in: None, pod: None, disk: None };
        cluster.api.namespaces(&[&estate.named("a")]);
        estate.targets.extend([namespace(&estate.named("a")), namespace(&estate.named("b"))]);
        estate.applications(cluster, argo);
        estate.nested(cluster, argo);
        estate.release(cluster);
        estate.by_hand(cluster);
        estate.restrict(cluster, argo);
        estate
    }

    pub fn has_its_file(&self) -> bool {
        self.disk.as_ref().is_some_and(Disk::has_its_file)
    }

    fn named(&self, name: &str) -> String {
        format!("{}-{name}", self.prefix)
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.random.u8(..count) == 0
    }

    fn marked(&mut self, object: Value) -> Value {
        match self.random.u8(..40) {
            0..4 => object.annotated(OPTIONS, "Delete=false"),
            4..8 => object.annotated(OPTIONS, "Prune=false"),
            8..12 => object.annotated("helm.sh/resource-policy", "keep"),
            12..15 => object.annotated("argocd.argoproj.io/compare-options", "IgnoreExtraneous"),
            _ => object,
        }
    }

    fn application(&mut self, name: &str) -> Value {
        let finalizers = [None, Some(""), Some(""), Some("/background"), Some("/foreground")];
        let finalizer = self.random.choice(finalizers).unwrap().map(|suffix| format!("{FINALIZER}{suffix}"));
        let application =
            application(&self.named(name)).with(json!({"metadata": {"finalizers": finalizer.as_slice()}}));
        self.targets.push(application.clone());
        application
    }

    fn widget(&self, namespace: &str, name: &str) -> Value {
        object(&format!("{}.example.com/v1", self.prefix), "Widget", &self.named(namespace), name)
    }

    fn applications(&mut self, cluster: &Cluster, argo: &Argo) {
        let a = &self.named("a");
        let b = &self.named("b");
        let disk = Disk::create(&cluster.api, b, "files", self.random.choice(["Delete", "Retain"]).unwrap());
        let claim = disk.claim.clone();
        let retention =
            json!({"persistentVolumeClaimRetentionPolicy": {"whenDeleted": self.random.choice(["Delete", "Retain"])}});
        let definition = crd(&format!("{}.example.com/v1", self.prefix), "Widget", "Namespaced");
        let workloads =
            [deployment(a, "web"), service(a, "web"), stateful_set(a, "db").with(json!({"spec": retention}))];
        let others = [service_account(a, "robot"), claim.clone(), definition.clone()];
        self.targets.extend(workloads.iter().chain(&others).cloned());
        let rest = [
            namespace(b),
            cluster_role(&self.named("reader"), json!([])),
            config_map(a, "plain"),
            config_map(b, "inner"),
        ];
        let mut source: Vec<_> =
            rest.into_iter().chain(others).chain(workloads).map(|object| self.marked(object)).collect();
        source.extend([config_map(a, "shared"), config_map(a, "taken")]);
        if self.one_in(12) {
            source.push(config_map(a, "guarded").annotated(OPTIONS, "Delete=confirm"));
        }
        let main = argo.create(self.application("main"), a, &source);
        argo.sync(&main, false);
        let theirs = [config_map(a, "shared"), self.marked(config_map(b, "theirs")), self.widget("a", "theirs")];
        argo.sync(&argo.create(self.application("other"), a, &theirs), false);
        if self.one_in(2) {
            argo.sync(&main, false);
        }
        self.source = Some(source);
        disk.wait_until_bound(&cluster.api);
        self.disk = Some(disk);
    }

    fn nested(&mut self, cluster: &Cluster, argo: &Argo) {
        let a = &self.named("a");
        let child = self.named("child");
        let generated = self.named("generated");
        argo.commit(&child, &[config_map(a, "of-child"), deployment(a, "child")]);
        let child = argo.spec(&child, a).with(self.application("child"));
        let source = [self.marked(child.clone()), config_map(a, "of-parent")];
        argo.sync(&argo.create(self.application("parent"), a, &source), false);
        argo.sync(&child, false);

        let members = [config_map(a, "generated"), self.marked(secret(a, "generated"))];
        argo.commit_folders(&self.named("set"), &[(&generated, &members)]);
        let policy = json!({"preserveResourcesOnDeletion": self.one_in(3), "applicationsSync": self.random.choice(["sync", "create-update"])});
        let set = argo.set_of_folders(&self.named("set"), a).with(json!({"spec": {"syncPolicy": policy}}));
        self.targets.push(set.clone());
        cluster.api.create(&if self.one_in(2) { with_finalizers(set, &[FINALIZER]) } else { set });
        argo.sync(&eventually("a generated Application", || cluster.api.live(&application(&generated))), false);
    }

    fn release(&mut self, cluster: &Cluster) {
        let home = if self.one_in(2) { self.named("a") } else { self.named("b") };
        let mut chart =
            vec![deployment("", "cache"), config_map(&self.named("a"), "charted"), self.widget("b", "charted")];
        chart.push(cluster_role(&self.named("charted"), json!([])));
        let mut chart: Vec<_> = chart.into_iter().map(|object| self.marked(object)).collect();
        chart.extend(self.one_in(2).then(|| config_map(&self.named("a"), "taken")));
        cluster.helm(&[
            "install",
            &self.prefix,
            "-n",
            &home,
            "--take-ownership",
            &cluster.chart_in(&self.prefix, &chart),
        ]);
        self.release_in = Some(home);
    }

    fn by_hand(&mut self, cluster: &Cluster) {
        let api = &cluster.api;
        let a = &self.named("a");
        let plain = api.live(&config_map(a, "plain")).unwrap();
        api.create(
            &config_map(a, "copy")
                .annotated(TRACKING_ID, plain["metadata"]["annotations"][TRACKING_ID].as_str().unwrap()),
        );
        let token = secret(a, "token").annotated("kubernetes.io/service-account.name", "robot");
        api.create(&token.clone().with(json!({"type": "kubernetes.io/service-account-token"})));
        api.create(&token.with(json!({"metadata": {"name": "no-token"}})));
        let mut owners =
            vec![plain, api.create(&self.widget("a", "owner")), api.live(&config_map(a, "of-child")).unwrap()];
        for number in 0..4 {
            let count = self.random.usize(1..3);
            let references = self
                .random
                .choose_multiple(&owners, count)
                .into_iter()
                .map(|owner| json!({}).owned_by(owner)["metadata"]["ownerReferences"][0].clone());
            let references: Value = references.collect();
            owners.push(
                api.create(
                    &config_map(a, &format!("dependent-{number}"))
                        .with(json!({"metadata": {"ownerReferences": references}})),
                ),
            );
        }
        self.targets.extend(self.random.choose_multiple(owners, 2));
    }

    fn restrict(&mut self, cluster: &Cluster, argo: &Argo) {
        if !self.one_in(3) {
            return;
        }
        let everything =
            cluster.api.live(&object(API_VERSION, "AppProject", "argocd", "default")).unwrap()["spec"].clone();
        let restrictions = [
            json!({"clusterResourceWhitelist": []}),
            json!({"namespaceResourceBlacklist": [{"group": "apps", "kind": "*"}]}),
            json!({"clusterResourceBlacklist": [{"group": "", "kind": "Namespace"}], "destinations": [{"server": "*", "namespace": "*-a"}]}),
        ];
        let spec = everything.with(self.random.choice(restrictions).unwrap());
        cluster.api.create(&object(API_VERSION, "AppProject", "argocd", &self.prefix).with(json!({"spec": spec})));
        argo.refresh(&cluster.api.patch(&application(&self.named("main")), json!({"spec": {"project": self.prefix}})));
        self.source = None;
    }

    /// Takes some objects out of the source of `main`, which then prunes by hand or by itself.
    fn shrink(&mut self, cluster: &Cluster, argo: &Argo, source: Vec<Value>) -> Deletion {
        let application = application(&self.named("main"));
        // The rest must still be possible to apply, so its Namespace stays.
        let (rest, leaving): (Vec<_>, Vec<_>) =
            source.into_iter().partition(|object| object.kind() == "Namespace" || self.random.bool());
        // `impact` takes the targets of one namespace.
        let (leaving, elsewhere): (Vec<_>, Vec<_>) =
            leaving.into_iter().partition(|object| object.namespace() != self.named("b"));
        if leaving.is_empty() || self.one_in(2) {
            argo.change(&application, &rest);
            return Deletion::Prune(application);
        }
        argo.sync(&application, false);
        argo.refresh(&cluster.api.patch(&application, json!({"spec": {"syncPolicy": {"automated": {"prune": true}}}})));
        Deletion::LeaveSource { application, leaving, rest: [rest, elsewhere].concat() }
    }

    /// The next deletion, with whatever must precede it done. `None` if nothing is left.
    pub fn choose(&mut self, cluster: &Cluster, argo: &Argo, is_last: bool) -> Option<Deletion> {
        let cascade = self.random.choice(["background", "background", "foreground", "orphan"]).unwrap();
        if let Some(source) = self.source.take()
            && !self.one_in(3)
        {
            return Some(self.shrink(cluster, argo, source));
        }
        // A mounted claim hangs, which ends an estate.
        if is_last && let Ok(claim) = cluster.api.live(&volume_claim(&self.named("b"), "files")) {
            self.pod = Some(mount(&cluster.api, &claim));
            return Some(Deletion::Kubectl(claim, cascade));
        }
        if self.one_in(4)
            && let Ok(set) = cluster.api.live(&object(API_VERSION, "ApplicationSet", "argocd", &self.named("set")))
            && let Ok(application) = cluster.api.live(&application(&self.named("generated")))
        {
            return Some(Deletion::StopGenerating { set, application });
        }
        if self.one_in(5)
            && let Some(home) = self.release_in.take().filter(|home| {
                cluster.api.live(&secret(home, &format!("sh.helm.release.v1.{}.v1", self.prefix))).is_ok()
            })
            && cluster.api.try_get(&format!("/apis/{}.example.com/v1", self.prefix)).is_ok()
        {
            return Some(Deletion::Uninstall(home, cascade));
        }
        self.targets.retain(|target| cluster.api.live(target).is_ok());
        let is_manager = |target: &&Value| target.kind().starts_with("Application");
        let managers: Vec<_> = self.targets.iter().filter(is_manager).cloned().collect();
        let prefers_managers = !managers.is_empty() && self.random.u8(..5) < 2;
        let target = self.random.choice(if prefers_managers { managers } else { self.targets.clone() })?;
        Some(if target.kind() == "Application" && self.one_in(3) {
            Deletion::ViaArgo(target)
        } else {
            Deletion::Kubectl(target, cascade)
        })
    }
}

impl Deletion {
    /// The arguments of `impact`, and of `kubectl delete` too.
    pub fn arguments(&self, release: &str) -> Vec<String> {
        let word = |target: &Value| {
            let kind = format!("{}.{}", target.kind().to_lowercase(), target.group());
            format!("{}/{}", kind.trim_end_matches('.'), target.name())
        };
        let named =
            |target: &Value, flag: String| vec![word(target), format!("--namespace={}", target.namespace()), flag];
        match self {
            Self::Kubectl(target, cascade) => named(target, format!("--cascade={cascade}")),
            Self::ViaArgo(target) => named(target, "--via=argocd".into()),
            Self::Prune(target) => named(target, "--prune".into()),
            Self::LeaveSource { leaving, .. } => {
                leaving.iter().map(word).chain([format!("--namespace={release}-a"), "--from-source".into()]).collect()
            }
            Self::StopGenerating { application, .. } => named(application, "--from-source".into()),
            Self::Uninstall(home, cascade) => {
                vec![format!("release/{release}"), format!("--namespace={home}"), format!("--cascade={cascade}")]
            }
        }
    }

    pub fn make(&self, cluster: &Cluster, argo: &Argo, release: &str) {
        match self {
            Self::Kubectl(..) => {
                drop(run(cluster.tool("kubectl").args(["delete", "--wait=false"]).args(self.arguments(release))))
            }
            Self::ViaArgo(target) => {
                if cluster.api.live(target).unwrap()["metadata"]["finalizers"].items().is_empty() {
                    cluster.api.patch(target, with_finalizers(json!({}), &[FINALIZER]));
                }
                cluster.api.delete(target);
            }
            Self::Prune(target) => argo.sync(target, true),
            Self::LeaveSource { application, rest, .. } => argo.change(application, rest),
            Self::StopGenerating { set, .. } => {
                argo.commit_folders(set.name(), &[]);
                argo.refresh_set(set);
            }
            Self::Uninstall(home, cascade) => {
                drop(cluster.helm(&["uninstall", release, "-n", home, "--cascade", cascade]))
            }
        }
    }
}
