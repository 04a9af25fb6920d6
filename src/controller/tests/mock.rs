//! A mock API server: discovery, lists with selectors, watches, and writes with preconditions, all in memory.

use std::{
    collections::{BTreeMap, HashMap},
    convert::Infallible,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use axum::body::Body;
use futures::{StreamExt, channel::mpsc};
use http::{Method, Response};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::testing::objects::{With, collection};

const KINDS: [(&str, &str, &str); 9] = [
    ("project.openshift.io/v1", "Project", "Cluster"),
    ("template.openshift.io/v1", "Template", "Namespaced"),
    ("v1", "Namespace", "Cluster"),
    ("v1", "ConfigMap", "Namespaced"),
    ("v1", "Secret", "Namespaced"),
    ("argoproj.io/v1alpha1", "Application", "Namespaced"),
    ("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "Namespaced"),
    ("kube-ownership.dev/v1alpha1", "OwnershipReport", "Namespaced"),
    ("kube-ownership.dev/v1alpha1", "ClusterOwnershipReport", "Cluster"),
];

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: Method,
    pub plural: String,
    pub namespace: String,
    pub name: String,
    pub query: HashMap<String, String>,
}

impl Request {
    fn parse(method: Method, uri: &http::Uri) -> Self {
        let query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned().collect();
        let parts: Vec<_> = uri.path().split('/').skip(if uri.path().starts_with("/apis") { 4 } else { 3 }).collect();
        let (namespace, rest) = match &parts[..] {
            ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (*namespace, rest),
            rest => ("", rest),
        };
        let part = |position: usize| rest.get(position).copied().unwrap_or_default().to_owned();
        Self { method, plural: part(0), namespace: namespace.into(), name: part(1), query }
    }

    pub fn is_watch(&self) -> bool {
        self.query.contains_key("watch")
    }

    /// A read of some objects in one namespace.
    pub fn is_confirming(&self) -> bool {
        self.method == Method::GET && !self.namespace.is_empty() && self.name.is_empty()
    }

    /// A list of a whole kind.
    pub fn is_list(&self) -> bool {
        self.query.get("limit").is_some_and(|limit| limit != "1")
            && self.namespace.is_empty()
            && !self.query.contains_key("fieldSelector")
    }

    pub fn writes_a_report(&self) -> bool {
        self.method != Method::GET && self.plural == "ownershipreports"
    }

    fn selects(&self, (plural, namespace, name): &Key, object: &Value) -> bool {
        let has_label =
            |pair: &str| pair.split_once('=').is_some_and(|(key, value)| object["metadata"]["labels"][key] == value);
        *plural == self.plural
            && (self.namespace.is_empty() || *namespace == self.namespace)
            && self.query.get("fieldSelector").is_none_or(|fields| *fields == format!("metadata.name={name}"))
            && self.query.get("labelSelector").is_none_or(|labels| labels.split(',').all(has_label))
    }
}

#[derive(Clone, Copy)]
pub enum Fault {
    None,
    Status(u16),
    /// The answer is made at once, and arrives this much later.
    Slow(Duration),
}

/// Plural, namespace and name.
type Key = (String, String, String);

fn key(object: &Value) -> Key {
    (collection(object).rsplit('/').next().unwrap().into(), object.namespace().into(), object.name().into())
}

/// What a backup holds.
#[derive(Clone, Default)]
pub struct Storage {
    objects: BTreeMap<Key, Value>,
    history: Vec<(Key, &'static str, Value)>,
}

pub struct State {
    pub storage: Storage,
    pub fault: Box<dyn Fn(&Request) -> Fault + Send>,
    /// Changes each report that the controller writes, as an admission policy would.
    pub admit: fn(Value) -> Value,
    pub requests: Vec<(Instant, Request)>,
    /// Each with the revision after which it delivers.
    watches: Vec<(Request, usize, mpsc::UnboundedSender<String>)>,
}

impl State {
    fn record(&mut self, kind: &'static str, object: Value) -> Value {
        let key = key(&object);
        let revision = self.storage.history.len() + 1;
        let object = object.with(json!({"metadata": {"resourceVersion": revision.to_string()}}));
        for (_, _, events) in
            self.watches.iter().filter(|(watch, from, _)| *from < revision && watch.selects(&key, &object))
        {
            drop(events.unbounded_send(format!("{}\n", json!({"type": kind, "object": object}))));
        }
        self.storage.history.push((key.clone(), kind, object.clone()));
        if kind == "DELETED" {
            self.storage.objects.remove(&key)
        } else {
            self.storage.objects.insert(key, object.clone())
        };
        object
    }

    /// Creates or replaces an object. Its UID and deletion time are the server's to keep.
    pub fn put(&mut self, mut object: Value) -> Value {
        let old = self.get(&object);
        object["metadata"]["uid"] = old
            .as_ref()
            .map_or(json!(format!("uid-{}", self.storage.history.len())), |old| old["metadata"]["uid"].clone());
        if let Some(time) = old.as_ref().and_then(|old| old["metadata"].get("deletionTimestamp")) {
            object["metadata"]["deletionTimestamp"] = time.clone();
        }
        self.record(if old.is_some() { "MODIFIED" } else { "ADDED" }, object)
    }

    pub fn delete(&mut self, object: &Value) -> Value {
        self.record("DELETED", self.get(object).unwrap())
    }

    pub fn get(&self, object: &Value) -> Option<Value> {
        self.storage.objects.get(&key(object)).cloned()
    }

    pub fn all(&self, plural: &str) -> Vec<Value> {
        self.storage.objects.iter().filter(|(key, _)| key.0 == plural).map(|(_, object)| object.clone()).collect()
    }

    /// Ends the open watches that `wanted` picks.
    pub fn cut(&mut self, wanted: impl Fn(&Request) -> bool) {
        self.watches.retain(|(watch, ..)| !wanted(watch));
    }

    fn watch(&mut self, request: Request) -> Body {
        let (events, receiver) = mpsc::unbounded();
        let from: usize = request.query["resourceVersion"].parse().unwrap();
        let seconds: u64 = request.query["timeoutSeconds"].parse().unwrap();
        for (_, kind, object) in
            self.storage.history.iter().skip(from).filter(|(key, _, object)| request.selects(key, object))
        {
            drop(events.unbounded_send(format!("{}\n", json!({"type": kind, "object": object}))));
        }
        self.watches.retain(|(.., events)| !events.is_closed());
        self.watches.push((request, from, events));
        Body::from_stream(receiver.take_until(sleep(Duration::from_secs(seconds))).map(Ok::<_, Infallible>))
    }

    fn answer(&mut self, request: &Request, body: Value) -> Result<Value, u16> {
        let stored = self
            .storage
            .objects
            .get(&(request.plural.clone(), request.namespace.clone(), request.name.clone()))
            .cloned();
        let is_at = |stored: &Value, version: &Value| {
            if stored["metadata"]["resourceVersion"] == *version { Ok(()) } else { Err(409_u16) }
        };
        match request.method {
            Method::GET if request.name.is_empty() => {
                let items: Vec<_> = self
                    .storage
                    .objects
                    .iter()
                    .filter(|(key, object)| request.selects(key, object))
                    .map(|(_, object)| object)
                    .collect();
                Ok(json!({"metadata": {"resourceVersion": self.storage.history.len().to_string()}, "items": items}))
            }
            Method::GET => stored.ok_or(404),
            Method::POST if request.plural == "events" => Ok(body),
            Method::POST if self.get(&body).is_some() => Err(409),
            Method::POST => Ok(self.put((self.admit)(body))),
            Method::PUT => is_at(&stored.ok_or(404_u16)?, &body["metadata"]["resourceVersion"])
                .map(|()| self.put((self.admit)(body))),
            _ => {
                let stored = stored.ok_or(404_u16)?;
                is_at(&stored, &body["preconditions"]["resourceVersion"]).map(|()| self.delete(&stored))
            }
        }
    }
}

#[derive(Clone)]
pub struct MockServer(Arc<Mutex<State>>);

impl MockServer {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(State {
            storage: Default::default(),
            fault: Box::new(|_| Fault::None),
            admit: |report| report,
            requests: Default::default(),
            watches: Default::default(),
        })))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn client(&self) -> kube::Client {
        let server = self.clone();
        kube::Client::new(tower::service_fn(move |request| server.clone().serve(request)), "own")
    }

    async fn serve(self, request: http::Request<kube::client::Body>) -> Result<Response<Body>, Infallible> {
        let (head, body) = request.into_parts();
        let body = serde_json::from_slice(&body.collect_bytes().await.unwrap()).unwrap_or_default();
        let request = Request::parse(head.method, &head.uri);
        self.state().requests.push((Instant::now(), request.clone()));
        let fault = (self.state().fault)(&request);
        let answer = match fault {
            Fault::Status(code) => Err(code),
            _ if request.plural.is_empty() => Ok(discovery(head.uri.path() == "/api")),
            _ if request.is_watch() => return Ok(Response::new(self.state().watch(request))),
            _ => self.state().answer(&request, body),
        };
        if let Fault::Slow(delay) = fault {
            sleep(delay).await;
        }
        let refusal =
            |code| (code, json!({"kind": "Status", "status": "Failure", "code": code, "message": "the mock says no"}));
        let (code, json) = answer.map_or_else(refusal, |json| (200, json));
        Ok(Response::builder().status(code).body(json.to_string().into()).unwrap())
    }
}

fn discovery(is_core: bool) -> Value {
    let groups = KINDS.iter().filter(|(api_version, ..)| is_core == (*api_version == "v1")).map(|(api_version, kind, scope)| {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let resource = json!({"resource": kind.to_lowercase() + "s", "responseKind": {"kind": kind}, "scope": scope, "verbs": ["list", "watch", "delete"]});
        let processed = json!({"resource": "processedtemplates", "responseKind": {"kind": kind}, "scope": scope, "verbs": ["create"]});
let resources = if *kind == "Template" { vec![processed, resource] } else { vec![resource] };
json!({"metadata": {"name": group}, "versions": [{"version": version, "resources": resources}]})
    });
    json!({"items": groups.collect::<Value>()})
}
