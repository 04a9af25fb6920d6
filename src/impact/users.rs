//! Which objects refer to an object by name, going by the specs of the kinds that can.

use std::{cell::RefCell, rc::Rc};

use foldhash::HashMap;
use serde_json::Value;

use super::{
    references::{RBAC, WORKLOADS, is_workload, pod_of, referred_to_by},
    solver::Outcomes,
};
use crate::{
    model::{ClusterKind, Kind, Name, ObjectId, Outcome, kinds},
    tools::{Lookup, NotRead, text},
};

const ADMISSION: &str = "admissionregistration.k8s.io";
const GATEWAY: &str = "gateway.networking.k8s.io";

type Kinds = &'static [(&'static str, &'static str)];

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
        let mut usage = Usage::default();
        let mut selector = Value::Null;
        if near && *id.kind() == *kinds::SERVICE {
            match self.lookup.document(id) {
                Ok(service) => selector = service["spec"]["selector"].clone(),
                Err(NotRead) => usage.is_incomplete = true,
            }
        }
        let template = as_made_from_a_template(id);
        let [in_its_namespace, anywhere] = user_kinds(id.kind());
        let in_its_namespace = if near { in_its_namespace } else { &[] };
        for (groups, namespace) in [(in_its_namespace, id.namespace()), (anywhere, &Name::default())] {
            for (group, kind) in groups.iter().copied().flatten() {
                let at = ClusterKind::new(id.cluster(), &Kind::new(group, kind));
                let Ok(references) = self.references(&at, namespace) else {
                    usage.is_incomplete = true;
                    continue;
                };
                for used in template.iter().chain([id]) {
                    usage.users.extend(references.users.get(used).into_iter().flatten().cloned());
                }
                usage.users.extend(references.selected_by(&selector).cloned());
            }
        }
        usage.users.sort();
        usage.users.dedup();
        usage
    }

    fn references(&self, at: &ClusterKind, namespace: &Name) -> Read {
        let mut known = self.known.borrow_mut();
        known.entry((at.clone(), namespace.clone())).or_insert_with(|| self.read(at, namespace)).clone()
    }

    fn read(&self, at: &ClusterKind, namespace: &Name) -> Read {
        let mut references = References::default();
        for (user, document) in self.lookup.documents(at, namespace)? {
            if is_workload(&at.kind) {
                references.add_workload(user, &pod_of(&document)["metadata"]["labels"]);
            }
            let node = text(&document["spec"]["nodeName"]);
            if !node.is_empty() {
                references.scheduled.insert(user.clone(), node.into());
            }
            for used in referred_to_by(user, &document) {
                references.users.entry(used).or_default().push(user.clone());
            }
        }
        Ok(Rc::new(references))
    }
}

/// An empty selector selects nothing.
pub fn selects(selector: &Value, labels: &Value) -> bool {
    selector
        .as_object()
        .is_some_and(|wanted| !wanted.is_empty() && wanted.iter().all(|(key, value)| labels[key] == *value))
}

/// A StatefulSet's claims are named after its templates, with an ordinal.
fn as_made_from_a_template(id: &ObjectId) -> Option<ObjectId> {
    let (prefix, ordinal) = id.name().rsplit_once('-')?;
    ordinal.parse::<u32>().is_ok().then(|| id.beside(id.kind(), &format!("{prefix}-*")))
}
