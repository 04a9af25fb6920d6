//! A small cluster in which every object has many variants, each drawn from a seed.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::testing::objects::{With, config_map, crd, namespace, object, secret, stateful_set, volume_claim};

const ARGO: &str = "argoproj.io/v1alpha1";
const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
const DATA: &str = "kube-ownership.dev/data";

/// Each object with nothing but its identity.
pub fn shells() -> Vec<Value> {
    let release = json!({"owner": "helm", "name": "charted", "version": "1", "status": "deployed"});
    let all = [
        namespace("shop"),
        volume_claim("shop", "data-db-0"),
        volume_claim("shop", "files"),
        stateful_set("shop", "db"),
        config_map("shop", "precious"),
        object("postgresql.cnpg.io/v1", "Cluster", "shop", "pg"),
        crd("postgresql.cnpg.io/v1", "Cluster", "Namespaced"),
        object(ARGO, "Application", "argocd", "app"),
        object(ARGO, "Application", "argocd", "root"),
        object(ARGO, "ApplicationSet", "argocd", "set"),
        object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "argocd", "apps"),
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "shop", "charted"),
        secret("argocd", "edge"),
        namespace("argocd"),
        object(ARGO, "AppProject", "argocd", "default"),
        object("v1", "PersistentVolume", "", "data-db-0"),
        object("v1", "PersistentVolume", "", "files"),
        secret("shop", "sh.helm.release.v1.charted.v1").with(json!({"metadata": {"labels": release}})),
    ];
    let identified = |object: Value| {
        let uid = format!("{}-{}", object.kind(), object.name());
        object.with(json!({"metadata": {"uid": uid}}))
    };
    all.map(identified).into()
}

/// So many of the first objects can be a manager's members.
const MEMBERS: usize = 14;

pub fn variant(slot: usize, seed: u64) -> Value {
    let shells = shells();
    let mut draw = Draw(Rng::with_seed(seed));
    let shell = shells[slot].clone();
    let own = match shell.kind() {
        "Application" => draw.application(&shells),
        "ApplicationSet" => draw.set(),
        "AppProject" => draw.project(),
        "Kustomization" | "HelmRelease" => draw.flux_manager(&shells),
        "PersistentVolumeClaim" => json!({"spec": {"volumeName": draw.mostly(shell.name())}}),
        "PersistentVolume" => {
            let policy = draw.one_of(["Delete", "Delete", "Delete", "Retain"]);
            json!({"spec": {"claimRef": {"namespace": "shop", "name": shell.name()}, "persistentVolumeReclaimPolicy": policy}})
        }
        "StatefulSet" => {
            json!({"spec": {"persistentVolumeClaimRetentionPolicy": {"whenScaled": draw.one_of(["Retain", "Delete"])}}})
        }
        "ConfigMap" => json!({}).annotated(DATA, "true"),
        "Secret" if shell.name() == "edge" => {
            json!({}).labelled("argocd.argoproj.io/secret-type", draw.one_of(["cluster", "repository"]))
        }
        _ => json!({}),
    };
    let object = shell.with(own);
    if slot < MEMBERS { draw.member(object, &shells) } else { object }
}

struct Draw(Rng);

impl Draw {
    fn one_of<T, const N: usize>(&mut self, options: [T; N]) -> T {
        self.0.choice(options).unwrap()
    }

    fn mostly<T>(&mut self, value: T) -> Option<T> {
        (self.0.u8(..5) > 0).then_some(value)
    }

    fn rarely(&mut self) -> bool {
        self.0.u8(..8) == 0
    }

    fn listed<'a>(&mut self, shells: &'a [Value]) -> Vec<&'a Value> {
        shells[..MEMBERS].iter().filter(|_| self.0.bool()).collect()
    }

    fn application(&mut self, shells: &[Value]) -> Value {
        let entry = |member: &Value| {
            json!({
                "group": member.group(), "kind": member.kind(), "namespace": member.namespace(), "name": member.name(),
                "status": "Synced",
            })
        };
        let listed = self.listed(shells);
        let with_flags = |entry: Value| {
            let needs_confirmation = self.rarely() && self.rarely();
            entry.with(json!({"requiresPruning": self.rarely(), "requiresDeletionConfirmation": needs_confirmation}))
        };
        let resources: Value = listed.into_iter().map(entry).map(with_flags).collect();
        let automated = self.mostly(json!({"prune": true}));
        json!({
            "metadata": {"finalizers": self.mostly(FINALIZER).as_slice()},
            "spec": {"project": "default", "destination": {"name": "in-cluster", "namespace": "shop"}, "syncPolicy": {"automated": automated}},
            "status": {"resources": resources},
        })
    }

    fn set(&mut self) -> Value {
        let generator = self.one_of([json!({"clusters": {}}), json!({"list": {}})]);
        let policy = json!({"applicationsSync": self.one_of(["sync", "sync", "create-update"])});
        json!({"metadata": {"finalizers": self.mostly(FINALIZER).as_slice()}, "spec": {"generators": [generator], "syncPolicy": policy}})
    }

    fn project(&mut self) -> Value {
        let kinds = self.mostly(json!({"group": "*", "kind": "*"}));
        json!({"spec": {"destinations": [{"server": "*", "namespace": "*"}], "clusterResourceWhitelist": kinds.as_slice()}})
    }

    fn flux_manager(&mut self, shells: &[Value]) -> Value {
        let id = |member: &Value| json!({"id": format!("{}_{}_{}_{}", member.namespace(), member.name(), member.group(), member.kind())});
        let entries: Value = self.listed(shells).into_iter().map(id).collect();
        let history = [json!({"name": "charted", "namespace": "shop", "version": 1, "status": "deployed"})];
        let upgrade = json!({"remediation": {"strategy": "uninstall", "retries": u8::from(self.rarely())}});
        json!({
            "metadata": {"finalizers": self.mostly("finalizers.fluxcd.io").as_slice()},
            "spec": {"prune": !self.rarely(), "suspend": self.rarely(), "force": self.rarely(), "upgrade": upgrade},
            "status": {"inventory": {"entries": entries}, "history": history, "storageNamespace": "shop"},
        })
    }

    /// With a stamp, and perhaps a mark, an owner and a deletion under way.
    fn member(&mut self, object: Value, shells: &[Value]) -> Value {
        let tracking_id =
            |app, name| format!("{app}:{}/{}:{}/{name}", object.group(), object.kind(), object.namespace());
        let (annotations, labels) = match self.0.u8(..10) {
            0..5 => {
                let name = self.mostly(object.name()).unwrap_or("the-original");
                (
                    json!({"argocd.argoproj.io/tracking-id": tracking_id(self.one_of(["app", "app", "root"]), name)}),
                    json!({}),
                )
            }
            5..7 => (
                json!({}),
                json!({"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "argocd"}),
            ),
            7..9 => {
                (json!({"meta.helm.sh/release-name": "charted", "meta.helm.sh/release-namespace": "shop"}), json!({}))
            }
            _ => (json!({}), json!({})),
        };
        let mut object = object.with(json!({"metadata": {"annotations": annotations, "labels": labels}}));
        let marks = [
            ("argocd.argoproj.io/sync-options", self.one_of(["Prune=false", "Delete=false", "Force=true,Prune=false"])),
            ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
            ("helm.sh/resource-policy", "keep"),
            (DATA, "false"),
        ];
        for (key, value) in marks {
            object = if self.rarely() { object.annotated(key, value) } else { object };
        }
        if self.rarely() {
            object = object.with(json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}));
        }
        let owners: &[usize] = match object.kind() {
            "PersistentVolumeClaim" | "ConfigMap" => &[0, 3, 5, 7],
            "Application" => &[9],
            _ => &[],
        };
        match self.0.choice(owners) {
            Some(&owner) if self.0.u8(..3) == 0 => object.owned_by(&shells[owner]),
            _ => object,
        }
    }
}
