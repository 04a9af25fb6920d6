//! Makes each stored report equal to the desired one, through kube-runtime's scheduler.

use std::{
    collections::{HashMap, HashSet},
    pin::Pin,
    sync::Arc,
    time::Duration,
};

use futures::{FutureExt, StreamExt, channel::mpsc, future::LocalBoxFuture, stream::FuturesUnordered};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::{
    Resource,
    api::Preconditions,
    runtime::scheduler::{ScheduleRequest, Scheduler, scheduler},
};
use tokio::time::Instant;

use super::{
    contention::{Content, Contention},
    metrics::Instruments,
    stored::{ReportEvent, ReportScope, Stored, StoredReports},
    write::{ReportApi, Write, Written},
};
use crate::{
    api::ClusterOwnershipReport,
    index::Index,
    model::{Name, Settings, backoff, text::printable},
    report::{DesiredReports, Digest, ReportKey},
    source::{Connection, PATIENCE, RateLimit, WatchEvent},
    verdict::Clock,
};

const WRITES_AT_ONCE: usize = 8;
const FIRST_RETRY: Duration = Duration::from_millis(250);

/// Something that a writer was waiting for.
pub enum WriterEvent {
    Due(ReportKey),
    Finished(Box<WriteAttempt>, Written),
}

/// A write that is under way.
pub struct WriteAttempt {
    key: ReportKey,
    content: Content,
    /// Who wrote what it replaces, if that is known.
    replaces: Option<Name>,
}

type Queue = Scheduler<ReportKey, mpsc::UnboundedReceiver<ScheduleRequest<ReportKey>>>;

/// The stored reports, and the writes that are queued or under way.
pub struct Writer {
    api: ReportApi,
    stored: StoredReports,
    requests: mpsc::UnboundedSender<ScheduleRequest<ReportKey>>,
    queue: Pin<Box<Queue>>,
    writes: FuturesUnordered<LocalBoxFuture<'static, WriterEvent>>,
    under_way: HashSet<ReportKey>,
    /// How often each report's write has failed in a row, and when it may be tried again.
    failures: HashMap<ReportKey, (u32, Instant)>,
    contention: Contention,
    rate: RateLimit,
    /// A report that turns out to need no write leaves the turn to the next.
    has_turn: bool,
}

impl Writer {
    pub fn new(
        connection: &Arc<Connection>,
        own_namespace: &str,
        writes_per_second: u32,
        instruments: Instruments,
    ) -> Self {
        let (requests, receiver) = mpsc::unbounded();
        // With its namespace, so that one install's warning can name another.
        let field_manager = format!("kube-ownership/{own_namespace}");
        Self {
            api: ReportApi { client: connection.client(PATIENCE), field_manager, instruments },
            stored: StoredReports::default(),
            requests,
            queue: Box::pin(scheduler(receiver)),
            writes: FuturesUnordered::new(),
            under_way: HashSet::new(),
            failures: HashMap::new(),
            contention: Contention::new(),
            rate: RateLimit::per_second(writes_per_second),
            has_turn: false,
        }
    }

    /// Without `may_start`, it only finishes the writes that are under way.
    pub async fn next(&mut self, may_start: bool) -> WriterEvent {
        let due = async {
            if !self.has_turn {
                self.rate.wait_for_turn().await;
                self.has_turn = true;
            }
            self.queue.as_mut().hold_unless(|key| !self.under_way.contains(key)).next().await
        };
        tokio::select! {
            Some(finished) = self.writes.next() => finished,
            Some(key) = due, if may_start && self.under_way.len() < WRITES_AT_ONCE => WriterEvent::Due(key),
            else => std::future::pending().await,
        }
    }

    pub fn handle(&mut self, event: WriterEvent, desired: &mut DesiredReports, index: &Index, clock: &Clock) {
        match event {
            WriterEvent::Due(key) if self.not_before(&key).is_some_and(|at| at > Instant::now()) => {
                self.enqueue(key, desired)
            }
            WriterEvent::Due(key) if self.is_out_of_date(&key, desired) => self.start(key, desired, index, clock),
            WriterEvent::Due(key) => drop(self.failures.remove(&key)),
            WriterEvent::Finished(attempt, written) => {
                let key = attempt.key.clone();
                self.under_way.remove(&key);
                self.finish(*attempt, written, &index.settings);
                if key == ReportKey::cluster() { self.enqueue_all(desired) } else { self.enqueue(key, desired) }
            }
        }
    }

    /// Takes news of the stored reports.
    pub fn observe(&mut self, event: ReportEvent, desired: &DesiredReports, settings: &Settings) {
        // A new cluster report must become every report's owner, and a new list may follow a new CRD.
        let affects_all = event.scope == ReportScope::Cluster || matches!(event.event, WatchEvent::ListFinished);
        let changed = self.stored.observe(event, settings);
        for key in changed {
            self.enqueue(key, desired);
        }
        if affects_all {
            self.enqueue_all(desired);
        }
    }

    /// Has a report written if it isn't as desired.
    pub fn enqueue(&self, key: ReportKey, desired: &DesiredReports) {
        if self.is_out_of_date(&key, desired) || self.failures.contains_key(&key) {
            let run_at = self.not_before(&key).unwrap_or_else(Instant::now);
            // The receiver is our own.
            drop(self.requests.unbounded_send(ScheduleRequest { message: key, run_at }));
        }
    }

    pub fn enqueue_all(&self, desired: &DesiredReports) {
        for key in desired.keys().chain(self.stored.keys()) {
            self.enqueue(key.clone(), desired);
        }
    }

    fn not_before(&self, key: &ReportKey) -> Option<Instant> {
        self.failures.get(key).map(|&(_, at)| at).max(self.contention.not_before(key))
    }

    fn owner_for(&self, key: &ReportKey) -> Option<&str> {
        if ReportScope::of(key) == ReportScope::Namespaced { self.stored.owner() } else { None }
    }

    fn is_out_of_date(&self, key: &ReportKey, desired: &DesiredReports) -> bool {
        let cluster = ReportKey::cluster();
        // The cluster report goes first, so that the others needn't be written again to get their owner. But if it
        // can't be written, they are better stored without one.
        let awaits_owner =
            *key != cluster && self.stored.get(&cluster).is_none() && !self.failures.contains_key(&cluster);
        match (desired.digest(key), self.stored.get(key)) {
            (None, stored) => stored.is_some_and(|stored| !stored.is_deleting),
            (Some(_), _) if awaits_owner => false,
            (Some(_), None) => true,
            (Some(digest), Some(stored)) => {
                stored.digest != digest
                    || self.owner_for(key).is_some_and(|owner| stored.owner.as_deref() != Some(owner))
            }
        }
    }

    fn start(&mut self, key: ReportKey, desired: &mut DesiredReports, index: &Index, clock: &Clock) {
        let stored = self.stored.get(&key);
        let owner = self.owner_for(&key);
        let (write, content) = match desired.render(index, &key, clock) {
            Some(mut report) => {
                let content = (Digest::of(report.clone(), &index.settings), owner.map(Name::from));
                let foreign = stored.and_then(|stored| stored.foreign.as_deref().cloned()).unwrap_or_default();
                let metadata = report.metadata_mut();
                metadata.resource_version = stored.map(|stored| stored.resource_version.clone());
                metadata.labels.get_or_insert_default().extend(foreign.labels.into_iter().flatten());
                metadata.annotations = foreign.annotations;
                metadata.finalizers = foreign.finalizers;
                let owners =
                    owner.map(cluster_report).into_iter().chain(foreign.owner_references.into_iter().flatten());
                metadata.owner_references = Some(owners.collect());
                (Write::Put { report, was_clean: stored.map(|stored| stored.clean) }, Some(content))
            }
            None => {
                let Some(Stored { uid, resource_version, .. }) = stored else { return };
                (
                    Write::Delete(Preconditions {
                        uid: Some(uid.clone()),
                        resource_version: Some(resource_version.clone()),
                    }),
                    None,
                )
            }
        };
        let writers = stored.into_iter().flat_map(|stored| &stored.last_writers);
        let replaces = writers.max_by_key(|writer| ***writer != *self.api.field_manager).cloned();
        let attempt = Box::new(WriteAttempt { key: key.clone(), content, replaces });
        self.has_turn = false;
        self.under_way.insert(key.clone());
        let write = self.api.clone().write(key, write);
        self.writes.push(write.map(|written| WriterEvent::Finished(attempt, written)).boxed_local());
    }

    fn finish(&mut self, WriteAttempt { key, content, replaces }: WriteAttempt, written: Written, settings: &Settings) {
        match written {
            Written::Done(report) => {
                tracing::debug!(namespace = %key.namespace, name = %key.name, "wrote a report");
                self.failures.remove(&key);
                // What we sent counts as what is stored, or a mutating webhook would make us write for ever.
                let stored = report
                    .zip(content.clone())
                    .map(|(report, (digest, owner))| Stored::of(report, settings).with_content(digest, owner));
                let is_overtaken =
                    self.stored.get(&key).zip(stored.as_ref()).is_some_and(|(known, new)| known.is_newer_than(new));
                if !is_overtaken {
                    self.stored.set(&key, stored);
                }
                if self.contention.wrote(&key, content) {
                    self.api.instruments.count_error("overwritten");
                    let writer = replaces.as_deref().map_or("whatever deletes it".into(), printable);
                    tracing::warn!(namespace = %key.namespace, name = %key.name, %writer, "a report keeps being overwritten; writing it at most once a minute");
                }
            }
            Written::Conflict(report) => {
                self.stored.set(&key, report.map(|report| Stored::of(report, settings)));
                // One conflict is only somebody else's edit.
                let reason = self.failures.contains_key(&key).then_some("it keeps changing while it is written");
                self.fail(key, reason, Duration::ZERO);
            }
            Written::Refused { reason, retry_after } => self.fail(key, Some(&reason), retry_after),
        }
    }

    fn fail(&mut self, key: ReportKey, reason: Option<&str>, retry_after: Duration) {
        if let Some(error) = reason {
            self.api.instruments.count_error("write");
            tracing::warn!(namespace = %key.namespace, name = %key.name, error, "can't write a report; retrying");
        }
        let failures = self.failures.get(&key).map_or(0, |&(failures, _)| failures);
        let pause = backoff::after(failures, FIRST_RETRY).max(retry_after);
        self.failures.insert(key, (failures + 1, Instant::now() + pause));
    }
}

fn cluster_report(uid: &str) -> OwnerReference {
    OwnerReference {
        api_version: ClusterOwnershipReport::api_version(&()).into(),
        kind: ClusterOwnershipReport::kind(&()).into(),
        name: ReportKey::cluster().name.to_string(),
        uid: uid.into(),
        ..OwnerReference::default()
    }
}
