//! Which objects refer to an object by name, going by the specs of the kinds that can.

use std::{cell::RefCell, rc::Rc};

use foldhash::HashMap;
use serde_json::Value;

use super::solver::Outcomes;
use crate::{
    model::{ClusterKind, Kind, Name, ObjectId, Outcome, builtin, kinds},
    tools::{Lookup, NotRead, items, text},
};

const RBAC: &str = "rbac.authorization.k8s.io";
const ADMISSION: &str = "admissionregistration.k8s.io";
const GATEWAY: &str = "gateway.networking.k8s.io";

type Kinds = &'static [(&'static str, &'static str)];

/// The kinds that are Pods or hold a template for them.
pub const WORKLOADS: Kinds = &[
    ("", "Pod"),
    ("", "PodTemplate"),
    ("", "ReplicationController"),
    ("apps", "Deployment"),
    ("apps", "ReplicaSet"),
    ("apps", "StatefulSet"),
    ("apps", "DaemonSet"),
    ("batch", "Job"),
    ("batch", "CronJob"),
];
const INGRESSES: Kinds = &[("networking.k8s.io", "Ingress"), ("route.openshift.io", "Route")];
const BINDINGS: Kinds = &[(RBAC, "RoleBinding"), (RBAC, "ClusterRoleBinding")];
const ROUTES: Kinds = &[
    (GATEWAY, "HTTPRoute"),
    (GATEWAY, "GRPCRoute"),
    (GATEWAY, "TLSRoute"),
    (GATEWAY, "TCPRoute"),
    (GATEWAY, "UDPRoute"),
];
const WEBHOOKS: Kinds = &[
    (ADMISSION, "ValidatingWebhookConfiguration"),
    (ADMISSION, "MutatingWebhookConfiguration"),
    ("apiregistration.k8s.io", "APIService"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"),
];

/// The kinds that can refer to such an object: from its own namespace only, and from anywhere.
fn user_kinds(kind: &Kind) -> [&'static [Kinds]; 2] {
    match (kind.group(), kind.name()) {
        ("", "ConfigMap" | "PersistentVolumeClaim") => [&[WORKLOADS], &[]],
        ("", "Secret") => [
            &[WORKLOADS, INGRESSES, &[("", "ServiceAccount")]],
            &[&[(GATEWAY, "Gateway"), ("", "PersistentVolume"), ("storage.k8s.io", "StorageClass")]],
        ],
        ("", "ServiceAccount") => [&[WORKLOADS], &[BINDINGS]],
        ("", "Service") => [&[WORKLOADS, INGRESSES], &[ROUTES, WEBHOOKS]],
        (RBAC, "Role") => [&[&[(RBAC, "RoleBinding")]], &[]],
        (RBAC, "ClusterRole") => [&[], &[BINDINGS]],
        ("scheduling.k8s.io", "PriorityClass") => [&[], &[WORKLOADS]],
        ("storage.k8s.io", "StorageClass") => [&[], &[&[("", "PersistentVolumeClaim"), ("apps", "StatefulSet")]]],
        _ => [&[], &[]],
    }
}

/// What the objects of one kind in one namespace refer to.
#[derive(Default)]
struct References {
    users: HashMap<ObjectId, Vec<ObjectId>>,
    /// Each with the labels of its Pods.
    workloads: Vec<(ObjectId, Value)>,
    /// The positions of those that have each label, as its key and value.
    by_label: HashMap<(String, String), Vec<usize>>,
    /// The Pods that have been given a Node, each with its name.
    scheduled: HashMap<ObjectId, Name>,
}

impl References {
    fn add_workload(&mut self, id: &ObjectId, labels: &Value) {
        for label in label_pairs(labels) {
            self.by_label.entry(label).or_default().push(self.workloads.len());
        }
        self.workloads.push((id.clone(), labels.clone()));
    }

    /// Only the workloads with the selector's rarest label are tried.
    fn selected_by<'s>(&'s self, selector: &'s Value) -> impl Iterator<Item = &'s ObjectId> {
        let having = |label| self.by_label.get(&label).map_or(&[][..], Vec::as_slice);
        let candidates = label_pairs(selector).map(having).min_by_key(|positions| positions.len()).unwrap_or_default();
        let candidates = candidates.iter().map(|&position| &self.workloads[position]);
        candidates.filter(|(_, labels)| selects(selector, labels)).map(|(id, _)| id)
    }
}

/// Each key with its value, to look things up by.
pub fn label_pairs(labels: &Value) -> impl Iterator<Item = (String, String)> {
    labels.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value.to_string()))
}

type Read = Result<Rc<References>, NotRead>;

/// Who refers to an object, as far as could be read.
#[derive(Default)]
pub struct Usage {
    pub users: Vec<ObjectId>,
    pub is_incomplete: bool,
}

/// Finds an object's users, reading each kind in each namespace once.
pub struct Users<'a> {
    lookup: &'a Lookup<'a>,
    known: RefCell<HashMap<(ClusterKind, Name), Read>>,
}

impl<'a> Users<'a> {
    pub fn new(lookup: &'a Lookup<'a>) -> Self {
        Self { lookup, known: RefCell::default() }
    }

    /// The users of an object that a deletion leaves in place, or may.
    pub fn that_survive(&self, id: &ObjectId, outcomes: &Outcomes) -> Usage {
        let has_neighbours = id.namespace_id().is_none_or(|namespace| outcomes.of(&namespace) != Outcome::Deleted);
        let mut usage = self.of(id, has_neighbours);
        usage.users.retain(|user| outcomes.of(user) != Outcome::Deleted);
        usage
    }

    /// Only a Pod that has been given a Node holds its claim.
    pub fn pods_holding(&self, claim: &ObjectId) -> Result<Vec<ObjectId>, NotRead> {
        let pods = self.references(&ClusterKind::new(claim.cluster(), &kinds::POD), claim.namespace())?;
        let mounting = pods.users.get(claim).into_iter().flatten();
        Ok(mounting.filter(|pod| pods.scheduled.contains_key(pod)).cloned().collect())
    }

    pub fn pods_on(&self, node: &ObjectId) -> Result<Vec<ObjectId>, NotRead> {
        let pods = self.references(&ClusterKind::new(node.cluster(), &kinds::POD), &Name::default())?;
        Ok(pods.scheduled.iter().filter(|(_, name)| ***name == *node.name()).map(|(pod, _)| pod.clone()).collect())
    }

    /// Users in its own namespace are sought only if `near` says so.
    fn of(&self, id: &ObjectId, near: bool) -> Usage {
        let [own, anywhere] = user_kinds(id.kind());
        let mut usage = Usage::default();
        let selector = if near && *id.kind() == *kinds::SERVICE {
            self.lookup.document(id).inspect_err(|_| usage.is_incomplete = true).unwrap_or_default()["spec"]["selector"]
                .clone()
        } else {
            Value::Null
        };
        for (groups, namespace) in [(if near { own } else { &[] }, id.namespace()), (anywhere, &Name::default())] {
            for (group, kind) in groups.iter().copied().flatten() {
                let Ok(references) =
                    self.references(&ClusterKind::new(id.cluster(), &Kind::new(group, kind)), namespace)
                else {
                    usage.is_incomplete = true;
                    continue;
                };
                usage.users.extend(references.users.get(id).into_iter().flatten().cloned());
                // A StatefulSet's claims are named after its templates, with a number.
                let template = id.name().rsplit_once('-').filter(|(_, ordinal)| ordinal.parse::<u32>().is_ok());
                let template = template.map(|(prefix, _)| id.beside(id.kind(), &format!("{prefix}-*")));
                usage.users.extend(
                    template.and_then(|template| references.users.get(&template)).into_iter().flatten().cloned(),
                );
                usage.users.extend(references.selected_by(&selector).cloned());
            }
        }
        usage.users.sort();
        usage.users.dedup();
        usage
    }

    fn references(&self, at: &ClusterKind, namespace: &Name) -> Read {
        let read = || {
            let mut references = References::default();
            for (user, document) in self.lookup.documents(at, namespace)? {
                let mut found = Referred { user, found: Vec::new() };
                if WORKLOADS.iter().any(|(group, kind)| at.kind.is(group, kind)) {
                    let templates = [
                        &document["spec"]["jobTemplate"]["spec"]["template"],
                        &document["spec"]["template"],
                        &document["template"],
                    ];
                    let pod = templates.into_iter().find(|template| template.is_object()).unwrap_or(&document);
                    found.by_pod(&pod["spec"]);
                    references.add_workload(user, &pod["metadata"]["labels"]);
                }
                let node = text(&document["spec"]["nodeName"]);
                references.scheduled.extend((!node.is_empty()).then(|| (user.clone(), node.into())));
                found.by_other(&document);
                for used in found.found {
                    references.users.entry(used).or_default().push(user.clone());
                }
            }
            Ok(Rc::new(references))
        };
        self.known.borrow_mut().entry((at.clone(), namespace.clone())).or_insert_with(read).clone()
    }
}

/// An empty selector selects nothing.
pub fn selects(selector: &Value, labels: &Value) -> bool {
    selector
        .as_object()
        .is_some_and(|wanted| !wanted.is_empty() && wanted.iter().all(|(key, value)| labels[key] == *value))
}

/// Calls `each` with every key in a value, at any depth, and what it holds; for an array, with each item.
pub fn walk<'a>(value: &'a Value, each: &mut impl FnMut(&'a str, &'a Value)) {
    for (key, held) in value.as_object().into_iter().flatten() {
        for item in if held.is_array() { items(held) } else { std::slice::from_ref(held) } {
            each(key, item);
            walk(item, each);
        }
    }
}

/// Gathers what one object refers to.
struct Referred<'a> {
    user: &'a ObjectId,
    found: Vec<ObjectId>,
}

impl Referred<'_> {
    /// Without a namespace it takes the user's.
    fn add(&mut self, (group, kind): (&str, &str), namespace: &Value, name: &str) {
        let kind = Kind::new(group, kind);
        let namespace = match builtin::is_namespaced(&kind) {
            Some(false) => "",
            _ => namespace.as_str().filter(|namespace| !namespace.is_empty()).unwrap_or(self.user.namespace()),
        };
        self.found.extend((!name.is_empty()).then(|| ClusterKind::new(self.user.cluster(), &kind).id(namespace, name)));
    }

    fn core(&mut self, kind: &str, name: &Value) {
        self.add(("", kind), &Value::Null, text(name));
    }

    fn by_pod(&mut self, spec: &Value) {
        let account =
            [&spec["serviceAccountName"], &spec["serviceAccount"]].into_iter().find(|name| !text(name).is_empty());
        self.core("ServiceAccount", account.unwrap_or(&"default".into()));
        self.add(("scheduling.k8s.io", "PriorityClass"), &Value::Null, text(&spec["priorityClassName"]));
        self.core("Service", &spec["subdomain"]);
        for volume in items(&spec["volumes"]).iter().filter(|volume| volume["ephemeral"].is_object()) {
            self.core("PersistentVolumeClaim", &format!("{}-{}", self.user.name(), text(&volume["name"])).into());
        }
        walk(spec, &mut |key, value| match key {
            "configMap" | "configMapRef" | "configMapKeyRef" => self.core("ConfigMap", &value["name"]),
            "secret" | "secretRef" | "secretKeyRef" | "nodePublishSecretRef" | "imagePullSecrets" => {
                self.core("Secret", &value["name"])
            }
            "secretName" => self.core("Secret", value),
            "claimName" => self.core("PersistentVolumeClaim", value),
            _ => {}
        });
    }

    fn by_other(&mut self, document: &Value) {
        let spec = &document["spec"];
        let here = &Value::Null;
        let storage_class = ("storage.k8s.io", "StorageClass");
        match self.user.kind().name() {
            "StatefulSet" => {
                self.core("Service", &spec["serviceName"]);
                for template in items(&spec["volumeClaimTemplates"]) {
                    self.core(
                        "PersistentVolumeClaim",
                        &format!("{}-{}-*", text(&template["metadata"]["name"]), self.user.name()).into(),
                    );
                    self.add(storage_class, here, text(&template["spec"]["storageClassName"]));
                }
            }
            "PersistentVolumeClaim" => self.add(storage_class, here, text(&spec["storageClassName"])),
            "ServiceAccount" => {
                for secret in ["secrets", "imagePullSecrets"].iter().flat_map(|&key| items(&document[key])) {
                    self.core("Secret", &secret["name"]);
                }
            }
            "RoleBinding" | "ClusterRoleBinding" => {
                self.add((RBAC, text(&document["roleRef"]["kind"])), here, text(&document["roleRef"]["name"]));
                let accounts =
                    items(&document["subjects"]).iter().filter(|subject| subject["kind"] == "ServiceAccount");
                for account in accounts {
                    self.add(("", "ServiceAccount"), &account["namespace"], text(&account["name"]));
                }
            }
            "StorageClass" => walk(&document["parameters"], &mut |key, value| {
                if let Some(prefix) = key.strip_suffix("secret-name") {
                    self.add(("", "Secret"), &document["parameters"][format!("{prefix}secret-namespace")], text(value));
                }
            }),
            _ if WORKLOADS.iter().any(|(group, kind)| self.user.kind().is(group, kind)) => {}
            _ => walk(document, &mut |key, value| match key {
                "service" | "backendRefs" | "backendRef" | "to" | "alternateBackends"
                    if value["kind"].as_str().is_none_or(|kind| kind == "Service") =>
                {
                    self.add(("", "Service"), &value["namespace"], text(&value["name"]));
                }
                "secretName" => self.core("Secret", value),
                _ if key == "certificateRefs" || key == "externalCertificate" || key.ends_with("ecretRef") => {
                    self.add(("", "Secret"), &value["namespace"], text(&value["name"]));
                }
                _ => {}
            }),
        }
    }
}
