//! Makes each stored report equal to the desired's, through kube-runtime's scheduler.

use std::{collections::HashMap, convert::Infallible, sync::Arc, time::Duration};

use futures::{FutureExt, Stream, StreamExt};
use http::{Method, StatusCode};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::{
    Resource,
    core::{ObjectMeta, PartialObjectMeta, PartialObjectMetaExt},
    runtime::{
        controller::{Action, Config, applier},
        reflector::{self, ObjectRef, store::Writer},
        watcher::Event,
    },
};
use parking_lot::Mutex;
use serde_json::json;
use tokio::time::Instant;

use super::{
    Controller,
    events::Announcer,
    leader::Term,
    stored::{self, Stored},
};
use crate::{
    api::{ClusterOwnershipReport, OwnershipReport},
    report::{Digest, Report, ReportKey},
    source::{RateLimit, ReadError},
};

const WRITES_AT_ONCE: u16 = 8;
const MAX_RETRY: Duration = Duration::from_secs(60);

/// kube-runtime reconciles only what its store holds, and a report that is yet to be made isn't anywhere. So the store
/// holds a stand-in for each key that is out of date, until it no longer is.
type StandIn = PartialObjectMeta<OwnershipReport>;

struct Context {
    controller: Arc<Controller>,
    term: Arc<Term>,
    stand_ins: Mutex<Writer<StandIn>>,
    rate: RateLimit,
    failures: Mutex<HashMap<ReportKey, u32>>,
    announcer: Announcer,
}

fn slot_of(stand_in: &StandIn) -> ReportKey {
    ReportKey::of(&stand_in.metadata)
}

pub async fn run(controller: &Arc<Controller>, term: &Arc<Term>, keys: impl Stream<Item = ReportKey>) {
    let (store, writer) = reflector::store();
    let context = Arc::new(Context {
        controller: controller.clone(),
        term: term.clone(),
        stand_ins: Mutex::new(writer),
        rate: RateLimit::per_second(controller.options.write_rate),
        failures: Mutex::default(),
        announcer: Announcer::default(),
    });
    context.stand_ins.lock().apply_watcher_event(&Event::InitDone);
    let requests = keys.filter(|key| std::future::ready(context.is_out_of_date(key))).map(|key| {
        let (name, namespace) = (Some(key.name.to_string()), Some(key.namespace.to_string()));
        let stand_in: StandIn = ObjectMeta { name, namespace, ..ObjectMeta::default() }.into_request_partial();
        let request = ObjectRef::from_obj(&stand_in);
        context.stand_ins.lock().apply_watcher_event(&Event::Apply(stand_in));
        Ok::<_, Infallible>(request)
    });
    let config = Config::default().concurrency(WRITES_AT_ONCE);
    let reconcile = |stand_in, context| reconcile(stand_in, context).boxed();
    applier(reconcile, retry, context.clone(), store, requests, config).for_each(async |_| ()).await;
}

async fn reconcile(stand_in: Arc<StandIn>, context: Arc<Context>) -> Result<Action, ReadError> {
    let key = slot_of(&stand_in);
    if context.is_out_of_date(&key) {
        context.rate.wait().await;
        context.write(&key).await?;
    }
    context.failures.lock().remove(&key);
    if context.is_out_of_date(&key) {
        return Ok(Action::requeue(Duration::ZERO));
    }
    context.stand_ins.lock().apply_watcher_event(&Event::Delete((*stand_in).clone()));
    Ok(Action::await_change())
}

fn retry(stand_in: Arc<StandIn>, error: &ReadError, context: Arc<Context>) -> Action {
    let key = slot_of(&stand_in);
    let failures = *context.failures.lock().entry(key.clone()).and_modify(|failures| *failures += 1).or_default();
    // One conflict is only somebody else's edit.
    if failures > 0 || !error.is(StatusCode::CONFLICT) {
        context.controller.world.count_error("write");
        tracing::warn!(namespace = %key.namespace, name = %key.name, %error, "can't write a report; retrying");
    }
    let asked = if let ReadError::Status { retry_after, .. } = error { *retry_after } else { Duration::ZERO };
    Action::requeue(Duration::from_millis(250 << failures.min(16)).min(MAX_RETRY).max(asked))
}

struct Write {
    operation: &'static str,
    method: Method,
    body: Vec<u8>,
    digest: Option<Digest>,
    /// `None` if there was no report before.
    was_clean: Option<Option<bool>>,
}

impl Context {
    fn is_out_of_date(&self, key: &ReportKey) -> bool {
        let (wanted, store) = (self.term.desired.lock().digest(key), self.term.store.lock());
        let owner = store.owner().filter(|_| !key.namespace.is_empty());
        match (wanted, store.get(key)) {
            // Its end, like the return of the cluster report, brings it back here.
            (_, Some(stored)) if stored.is_deleting => false,
            (None, stored) => stored.is_some(),
            // The garbage collector would delete a report whose owner is gone.
            (Some(_), _) if owner.is_none() && !key.namespace.is_empty() => false,
            (Some(wanted), stored) => {
                stored.is_none_or(|s| s.digest != wanted || owner.is_some() && s.owner.as_deref() != owner)
            }
        }
    }

    /// Every write carries a precondition, because a Lease doesn't stop a leader that was paused.
    fn plan(&self, key: &ReportKey) -> Option<Write> {
        self.is_out_of_date(key).then_some(())?;
        let index = self.controller.world.index.lock();
        let (wanted, store) =
            (self.term.desired.lock().render(&index, key, &self.term.clock()), self.term.store.lock());
        let (stored, was_clean) = (store.get(key), store.get(key).map(|stored| stored.clean));
        let Some(mut report) = wanted else {
            let preconditions =
                json!({"preconditions": {"uid": stored?.uid, "resourceVersion": stored?.resource_version}});
            let body = preconditions.to_string().into();
            return Some(Write { operation: "delete", method: Method::DELETE, body, digest: None, was_clean });
        };
        let digest = Some(Digest::of(report.clone(), &index.settings));
        let metadata = report.metadata_mut();
        metadata.owner_references =
            store.owner().filter(|_| !key.namespace.is_empty()).map(|uid| vec![cluster_report(uid)]);
        metadata.resource_version = stored.map(|stored| stored.resource_version.clone());
        if let Some(foreign) = stored.and_then(|stored| stored.foreign.clone()) {
            metadata.labels.get_or_insert_default().extend(foreign.labels.into_iter().flatten());
            (metadata.annotations, metadata.finalizers) = (foreign.annotations, foreign.finalizers);
        }
        let (operation, method) = if stored.is_some() { ("update", Method::PUT) } else { ("create", Method::POST) };
        Some(Write { operation, method, body: serde_json::to_vec(&report).ok()?, digest, was_clean })
    }

    async fn write(&self, key: &ReportKey) -> Result<(), ReadError> {
        let Some(Write { operation, method, body, digest, was_clean }) = self.plan(key) else { return Ok(()) };
        let (world, instruments) = (&self.controller.world, &self.controller.instruments);
        let mut query = stored::query(key.namespace.is_empty());
        query.namespace = Some(key.namespace.to_string());
        let item = format!("{}/{}", query.path(), key.name);
        let path = if method == Method::POST { query.path() } else { item.clone() };
        let started = Instant::now();
        let result = world.local().call(method, &path, body).await;
        instruments.write_seconds.observe(started.elapsed().as_secs_f64());
        let answer = match result {
            Ok(answer) => answer,
            Err(error) if error.is(StatusCode::NOT_FOUND) && was_clean.is_some() => {
                self.term.observed(key, None);
                return Ok(());
            }
            // Our watch on the reports is behind, or dead.
            Err(error) if error.is(StatusCode::CONFLICT) => {
                let current = world.local().call(Method::GET, &item, Vec::new()).await.ok();
                if let Some(report) = current.and_then(|json| stored::decode(&json, key.namespace.is_empty())) {
                    self.remember(key, report, None);
                }
                return Err(error);
            }
            Err(error) => return Err(error),
        };
        instruments.writes(operation).inc();
        tracing::debug!(namespace = %key.namespace, name = %key.name, operation, "wrote a report");
        match digest.and_then(|_| stored::decode(&answer, key.namespace.is_empty())) {
            Some(report) => {
                self.remember(key, report.clone(), digest);
                self.announcer.announce(world, &report, was_clean).await;
            }
            None => self.term.observed(key, None),
        }
        Ok(())
    }

    /// `written` is what we sent. It counts as what is stored, or a mutating webhook would make us write for ever.
    fn remember(&self, key: &ReportKey, report: Report, written: Option<Digest>) {
        let mut stored = Stored::of(report, &self.controller.world.index.lock().settings);
        stored.digest = written.unwrap_or(stored.digest);
        let is_overtaken = self.term.store.lock().get(key).is_some_and(|known| known.is_newer_than(&stored));
        if written.is_none() || !is_overtaken {
            self.term.observed(key, Some(stored));
        }
    }
}

fn cluster_report(uid: &str) -> OwnerReference {
    let (api_version, kind) =
        (ClusterOwnershipReport::api_version(&()).into(), ClusterOwnershipReport::kind(&()).into());
    OwnerReference {
        api_version,
        kind,
        name: ReportKey::cluster().name.to_string(),
        uid: uid.into(),
        ..OwnerReference::default()
    }
}
