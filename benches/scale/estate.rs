//! A made-up estate: Applications with a namespace and a hundred objects each, of which one is faulty.

use std::{collections::BTreeSet, ops::Range};

use serde_json::{Value, json};

use crate::support::{
    argo::{self, application, tracked},
    objects::{With, deployment, namespace, object, volume_claim, with_finalizers},
    volumes::bound,
};

pub struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
    /// Which of an Application's hundred objects have this kind.
    pub slots: Range<usize>,
}

pub static KINDS: [Kind; 6] = [
    Kind { api_version: "v1", name: "ConfigMap", slots: 0..40 },
    Kind { api_version: "v1", name: "Secret", slots: 40..55 },
    Kind { api_version: "v1", name: "ServiceAccount", slots: 55..65 },
    Kind { api_version: "apps/v1", name: "Deployment", slots: 65..75 },
    Kind { api_version: "apps/v1", name: "ReplicaSet", slots: 75..85 },
    Kind { api_version: "v1", name: "Pod", slots: 85..100 },
];
/// The objects from this slot on have an owner, and are in no list.
const OWNED: usize = 75;
pub const REPOSITORY: &str = "https://git.example.com/estate.git";
const TIME: &str = "2026-01-01T00:00:00Z";

/// An Application's fault is in its first ConfigMap, or for `Dangling` in its last Pod.
#[derive(Clone, Copy, PartialEq)]
enum Fault {
    NotListed,
    AwaitingPrune,
    /// It lists one more than there are.
    Missing,
    /// The next Application lists it too.
    Contested,
    Dangling,
}

fn fault(app: usize) -> Fault {
    [Fault::NotListed, Fault::AwaitingPrune, Fault::Missing, Fault::Contested, Fault::Dangling][app % 5]
}

pub fn app_name(app: usize) -> String {
    format!("service-{app:05}")
}

fn uid(app: usize, slot: usize) -> String {
    format!("{app:08x}-{slot:04x}-4000-8000-5f3c9a1be207")
}

/// Slots from 100 on are ConfigMaps that the estate doesn't hold.
pub fn identity(app: usize, slot: usize) -> Value {
    let kind = KINDS.iter().find(|kind| kind.slots.contains(&slot)).unwrap_or(&KINDS[0]);
    let name = format!("{}-{}-{slot:03}", app_name(app), kind.name.to_lowercase());
    object(kind.api_version, kind.name, &app_name(app), &name)
}

/// An object with its metadata alone.
pub fn member(app: usize, slot: usize) -> Value {
    let object = identity(app, slot);
    let name = app_name(app);
    let labels = json!({
        "app": name, "app.kubernetes.io/name": name, "app.kubernetes.io/instance": name,
        "app.kubernetes.io/version": "1.24.3", "team": format!("team-{}", app % 40),
    });
    let applied = object
        .clone()
        .with(json!({"metadata": {"labels": labels}, "data": {"settings.yaml": "level: info\n".repeat(4)}}));
    let keys: Value = labels.as_object().unwrap().keys().map(|key| (format!("f:{key}"), json!({}))).collect();
    let annotations = json!({".": {}, "f:argocd.argoproj.io/tracking-id": {}, "f:kubectl.kubernetes.io/last-applied-configuration": {}});
    let writer = if (OWNED..100).contains(&slot) { "kube-controller-manager" } else { "argocd-controller" };
    let fields = json!([{
        "manager": writer, "operation": "Update", "apiVersion": object["apiVersion"], "time": TIME, "fieldsType": "FieldsV1",
        "fieldsV1": {"f:metadata": {"f:annotations": annotations, "f:labels": keys}},
    }]);
    let object = object
        .with(json!({"metadata": {"uid": uid(app, slot), "creationTimestamp": TIME, "labels": labels, "managedFields": fields}}))
        .annotated("kubectl.kubernetes.io/last-applied-configuration", &applied.to_string());
    let owner = |slot, uid_slot| identity(app, slot).with(json!({"metadata": {"uid": uid(app, uid_slot)}}));
    match slot {
        // A ReplicaSet inherits its Deployment's annotations.
        OWNED..85 => {
            let inherited = &tracked(identity(app, slot - 10), &name)["metadata"]["annotations"];
            object.with(json!({"metadata": {"annotations": inherited}})).owned_by(&owner(slot - 10, slot - 10))
        }
        99 if fault(app) == Fault::Dangling => object.owned_by(&owner(OWNED, 999)),
        85..100 => object.owned_by(&owner(OWNED + slot % 10, OWNED + slot % 10)),
        _ => tracked(object, &name),
    }
}

/// The same with a body.
pub fn whole_member(app: usize, slot: usize) -> Value {
    let object = member(app, slot);
    let workload = deployment("", &app_name(app))["spec"].take();
    let body = match object.kind() {
        "ConfigMap" => json!({"data": {"settings.yaml": "level: info\n".repeat(4)}}),
        "Deployment" | "ReplicaSet" => json!({"spec": workload}),
        "Pod" => json!({"spec": workload["template"]["spec"]}),
        _ => json!({}),
    };
    object.with(body)
}

/// With what the API server would have given it.
pub fn identified(object: Value) -> Value {
    let uid = uuid::Uuid::from_u128(fastrand::u128(..)).to_string();
    object.with(json!({"metadata": {"uid": uid, "creationTimestamp": TIME}}))
}

pub fn its_namespace(app: usize) -> Value {
    namespace(&app_name(app)).with(json!({"metadata": {"uid": uid(app, 1000), "creationTimestamp": TIME}}))
}

/// With the list, and the last sync's copy of it, as Argo CD writes them.
pub fn its_application(app: usize) -> Value {
    let entry = |app, slot| {
        let object = identity(app, slot);
        json!({"group": object.group(), "version": "v1", "kind": object.kind(), "namespace": object.namespace(), "name": object.name(), "status": "Synced"})
    };
    let mut resources: Vec<_> = (0..OWNED).map(|slot| entry(app, slot)).collect();
    match fault(app) {
        Fault::NotListed => drop(resources.remove(0)),
        Fault::AwaitingPrune => resources[0]["requiresPruning"] = true.into(),
        Fault::Missing => resources.push(entry(app, 100)),
        Fault::Contested => {}
        Fault::Dangling => resources.push(entry(app - 1, 0)),
    }
    let result = |entry: &Value| {
        entry.clone().with(
            json!({"hookPhase": "Running", "syncPhase": "Sync", "message": format!("{} configured", entry["name"])}),
        )
    };
    let destination = json!({"server": "https://kubernetes.default.svc", "namespace": app_name(app)});
    let source = json!({"repoURL": REPOSITORY, "path": app_name(app), "targetRevision": "main"});
    let status = json!({
        "controllerNamespace": "argocd", "reconciledAt": TIME, "health": {"status": "Healthy"},
        "sync": {"status": "Synced", "comparedTo": {"destination": destination, "source": source}},
        "operationState": {"phase": "Succeeded", "syncResult": {"resources": resources.iter().map(result).collect::<Value>()}},
        "history": (0..10).map(|id| json!({"id": id, "deployedAt": TIME, "revision": "0".repeat(40), "source": source})).collect::<Value>(),
        "resources": resources,
    });
    application(&app_name(app)).with(json!({
        "apiVersion": argo::API_VERSION,
        "metadata": {"uid": uid(app, 1001), "creationTimestamp": TIME, "generation": 1},
        "spec": {"project": "default", "source": source, "destination": destination},
        "status": status,
    }))
}

/// A bound claim, and its volume.
fn its_disk(app: usize) -> [Value; 2] {
    let claim = with_finalizers(
        tracked(volume_claim(&app_name(app), "data"), &app_name(app)),
        &["kubernetes.io/pvc-protection"],
    );
    let [claim, volume] = bound(claim, "Delete").map(identified);
    let spec = json!({"claimRef": {"uid": claim["metadata"]["uid"]}, "hostPath": {"path": "/data"}});
    let volume = with_finalizers(volume, &["kubernetes.io/pv-protection"]).with(json!({"spec": spec}));
    [claim, volume.annotated("pv.kubernetes.io/provisioned-by", "disks.example.com")]
}

/// Here each Application also lists a claim, and prunes by itself, so that all the data is exposed.
pub fn everything(apps: usize) -> impl Iterator<Item = Value> {
    let of = |app| {
        let mut application =
            its_application(app).with(json!({"spec": {"syncPolicy": {"automated": {"prune": true}}}}));
        let entry =
            json!({"kind": "PersistentVolumeClaim", "namespace": app_name(app), "name": "data", "status": "Synced"});
        application["status"]["resources"].as_array_mut().unwrap().push(entry);
        let members = (0..100).map(move |slot| whole_member(app, slot));
        [its_namespace(app), application].into_iter().chain(its_disk(app)).chain(members)
    };
    (0..apps).flat_map(of).chain([identified(project())])
}

pub fn project() -> Value {
    let spec = json!({"destinations": [{"server": "*", "namespace": "*"}]});
    object(argo::API_VERSION, "AppProject", "argocd", "default").with(json!({"spec": spec}))
}

/// The right answer, in the notation of `support::reports`.
pub fn problems(apps: usize) -> BTreeSet<String> {
    let line = |kind, subject, finding, app, slot| {
        let object = identity(app, slot);
        format!("{kind}/{} {finding} {}/{}/{}", app_name(subject), object.kind(), object.namespace(), object.name())
    };
    let of = |app| match fault(app) {
        Fault::NotListed => vec![line("Application", app, "Orphaned NotListed", app, 0)],
        Fault::AwaitingPrune => vec![line("Application", app, "Orphaned AwaitingPrune", app, 0)],
        Fault::Missing => vec![line("Application", app, "Missing Absent", app, 100)],
        Fault::Contested => {
            [app, app + 1].map(|subject| line("Application", subject, "Contested SharedMember", app, 0)).into()
        }
        Fault::Dangling => vec![line("Namespace", app, "DanglingOwner OwnerReplaced", app, 99)],
    };
    (0..apps).flat_map(of).collect()
}
