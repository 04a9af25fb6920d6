//! Keeps the index current: a watcher for every kind of every cluster, following CRDs as they come and go.
//!
//! Watchers and discovery run as tasks that touch no state. They send updates, which the index's owner applies.

use std::{collections::HashMap, sync::Arc, time::Duration};

use backon::Retryable;
use http::StatusCode;
use tokio::{
    sync::{Notify, Semaphore, mpsc},
    task::{AbortHandle, JoinSet},
    time::Instant,
};

use super::{
    Connection, Connections, Query, ReadError, WatchEvent, WatchHandler, Watcher,
    contents::ContentsRead,
    decode::decode,
    discovery::Expected,
    rediscovery::{self, DiscoveryEvent},
};
use crate::{
    index::Index,
    model::{
        Catalog, ClusterKind, Contents, Gap, LOCAL, Name, ObjectId, Observation, ReadStatus, Settings, Uid, WatchKey,
        backoff, builtin, kinds,
    },
};

/// Each holds buffers, and has the server hold a page.
const LISTS_AT_ONCE: usize = 3;
/// The first look ends without the kinds that are still being listed once nothing has arrived for this long.
const STALLED: Duration = Duration::from_secs(10);
/// Open files to keep free of watches: for probes, scrapes and writes, and for each cluster's confirming reads.
const RESERVED_FILES: usize = 64;
const RESERVED_FILES_PER_CLUSTER: usize = 24;

/// Something that a cluster's watchers or its discovery have learned.
pub struct Update(Message);

enum Message {
    Discovery(Name, DiscoveryEvent),
    Watch(WatchKey, WatcherId, WatchEvent<Observation>),
    Contents(ObjectId, Uid, Result<Option<Contents>, ReadError>),
}

/// Tells a watcher's events from those that a stopped predecessor had already sent.
type WatcherId = u64;

impl Update {
    /// Whether it is a part of a list. Its kind is a gap until the list ends, so the rules needn't wake for it.
    pub fn is_partial(&self) -> bool {
        matches!(self.0, Message::Watch(_, _, WatchEvent::Listed(_)))
    }

    /// The category under which to count it, if it tells of a failed request.
    pub fn failure(&self) -> Option<&'static str> {
        match self.0 {
            Message::Discovery(_, DiscoveryEvent::Finished(None)) => Some("discovery"),
            Message::Watch(_, _, WatchEvent::Interrupted(_, Some(_))) | Message::Contents(_, _, Err(_)) => Some("read"),
            _ => None,
        }
    }
}

struct Running {
    id: WatcherId,
    key: WatchKey,
    query: Query,
    task: AbortHandle,
    relist: Arc<Notify>,
    /// The revision up to which the index holds its events; `None` while it isn't watching.
    revision: Option<u64>,
}

struct Cluster {
    rediscover: Arc<Notify>,
    list_turns: Arc<Semaphore>,
    /// A round of discovery is yet to start, or to end.
    is_asked: bool,
    is_discovering: bool,
}

/// Starts and stops the watchers, and applies what they send.
pub struct Follower {
    connections: Connections,
    clusters: HashMap<Name, Cluster>,
    /// By their kind, and the one name that they select.
    watchers: HashMap<(ClusterKind, Option<Name>), Running>,
    /// The reads of stored revisions that are under way.
    contents_reads: HashMap<ObjectId, (Uid, AbortHandle)>,
    tasks: JoinSet<()>,
    sender: mpsc::Sender<Update>,
    receiver: mpsc::Receiver<Update>,
    last_id: WatcherId,
    max_watchers: usize,
    /// When the local cluster last sent part of a list.
    last_listed: Instant,
    interruptions: u64,
    last_outage: Option<Instant>,
}

impl Follower {
    /// `open_files` is how many the process may have. Each watch takes one.
    pub fn start(connections: Connections, open_files: usize) -> Self {
        let (sender, receiver) = mpsc::channel(8);
        let mut tasks = JoinSet::new();
        let mut clusters = HashMap::new();
        for connection in connections.iter() {
            let rediscover = Arc::new(Notify::new());
            let list_turns = Arc::new(Semaphore::new(LISTS_AT_ONCE));
            let sender = sender.clone();
            let name = connection.cluster.clone();
            tasks.spawn(rediscovery::run(connection.clone(), rediscover.clone(), move |event| {
                deliver(sender.clone(), Message::Discovery(name.clone(), event))
            }));
            clusters.insert(
                connection.cluster.clone(),
                Cluster { rediscover, list_turns, is_asked: true, is_discovering: false },
            );
        }
        let max_watchers = open_files.saturating_sub(RESERVED_FILES + RESERVED_FILES_PER_CLUSTER * clusters.len());
        let watchers = HashMap::new();
        let last_listed = Instant::now();
        Self {
            connections,
            clusters,
            watchers,
            contents_reads: HashMap::new(),
            tasks,
            sender,
            receiver,
            last_id: 0,
            max_watchers,
            last_listed,
            interruptions: 0,
            last_outage: None,
        }
    }

    pub async fn next(&mut self) -> Update {
        self.receiver.recv().await.expect("the follower holds a sender itself")
    }

    /// An update that has arrived already.
    pub fn try_next(&mut self) -> Option<Update> {
        self.receiver.try_recv().ok()
    }

    pub fn apply(&mut self, index: &mut Index, Update(message): Update) {
        match message {
            Message::Discovery(cluster, event) => self.discovered(index, &cluster, event),
            Message::Contents(object, uid, Ok(contents)) => {
                self.contents_reads.remove(&object);
                self.last_listed = Instant::now();
                index.set_contents(&object, &uid, contents);
            }
            Message::Contents(object, _, Err(error)) => tracing::warn!(%object, %error, "can't read a stored revision"),
            Message::Watch(key, id, event) => {
                if self.running(&key).is_some_and(|running| running.id == id) {
                    self.watched(index, &key, event);
                }
            }
        }
    }

    fn discovered(&mut self, index: &mut Index, name: &Name, event: DiscoveryEvent) {
        let Some(cluster) = self.clusters.get_mut(name) else { return };
        cluster.is_discovering = matches!(event, DiscoveryEvent::Started(_));
        match event {
            DiscoveryEvent::Started(reply) => {
                cluster.is_asked = false;
                drop(reply.send(Expected::of(index, name)));
            }
            DiscoveryEvent::Finished(Some(catalog)) => {
                index.set_catalog(name, catalog);
                self.match_catalog(index, name);
            }
            // A catalog from before is still the best there is: absences are checked before they are published.
            DiscoveryEvent::Finished(None) if !index.catalog(name).kinds.is_empty() => {}
            DiscoveryEvent::Finished(None) => index.set_catalog(name, Catalog::unknown(Gap::DiscoveryFailed)),
        }
    }

    fn running(&mut self, key: &WatchKey) -> Option<&mut Running> {
        self.watchers.get_mut(&(key.at.clone(), key.name.clone()))
    }

    fn watched(&mut self, index: &mut Index, key: &WatchKey, event: WatchEvent<Observation>) {
        let at = &key.at;
        let defines_kinds = at.kind == *kinds::CRD || at.kind == *kinds::API_SERVICE;
        match event {
            WatchEvent::ListStarted => index.begin_list(key),
            WatchEvent::Listed(objects) => {
                for seen in objects {
                    index.apply(seen);
                }
                if at.cluster == *LOCAL {
                    self.last_listed = Instant::now();
                }
            }
            WatchEvent::ListFinished => {
                index.finish_list(key);
                if defines_kinds {
                    self.rediscover(&at.cluster);
                }
            }
            WatchEvent::Current(revision) => {
                index.set_gap(key, None);
                self.set_revision(key, revision);
            }
            WatchEvent::Changed(changes, revision) => {
                if defines_kinds && !changes.is_empty() {
                    self.rediscover(&at.cluster);
                }
                for (seen, deleted) in changes {
                    if deleted { index.delete(&seen) } else { index.apply(seen) }
                }
                self.set_revision(key, revision);
            }
            WatchEvent::Interrupted(gap, error) => {
                let was_current = index.watch_status(at, key.name.as_ref(), "") == ReadStatus::Read;
                self.interruptions += u64::from(was_current && at.cluster == *LOCAL);
                // One kind alone can time out.
                if at.cluster == *LOCAL && error.as_ref().is_some_and(|error| error.is_outage() && !error.is_timeout())
                {
                    self.last_outage = Some(Instant::now());
                }
                index.set_gap(key, Some(gap));
                self.set_revision(key, None);
                match error {
                    Some(ReadError::WentBack) => self.went_back(at),
                    Some(error) if error.is(StatusCode::NOT_FOUND) => self.rediscover(&at.cluster),
                    _ => {}
                }
            }
        }
    }

    fn set_revision(&mut self, key: &WatchKey, revision: Option<u64>) {
        if let Some(running) = self.running(key) {
            running.revision = revision;
        }
    }

    /// How often a watch of the local cluster has stopped being current.
    pub fn interruptions(&self) -> u64 {
        self.interruptions
    }

    /// When a watch last failed to reach the local cluster.
    pub fn last_outage(&self) -> Option<Instant> {
        self.last_outage
    }

    /// The revision up to which the index holds a kind's changes.
    pub fn revision(&self, at: &ClusterKind) -> Option<u64> {
        self.watchers.get(&(at.clone(), None))?.revision
    }

    /// Starts a watcher for each kind that the catalog calls for, and stops the others.
    fn match_catalog(&mut self, index: &mut Index, cluster: &Name) {
        self.watchers.retain(|(at, _), running| {
            let is_current = at.cluster != *cluster || Query::of(index, &running.key).as_ref() == Some(&running.query);
            if !is_current {
                running.task.abort();
            }
            is_current
        });
        while self.tasks.try_join_next().is_some() {}
        let mut newly_unwatched = 0;
        for key in index.watchable(cluster) {
            let Some(query) = Query::of(index, &key) else { continue };
            if self.running(&key).is_some() {
                continue;
            } else if self.watchers.len() < self.max_watchers {
                self.watch(index, key, query);
            } else {
                newly_unwatched +=
                    usize::from(index.watch_status(&key.at, key.name.as_ref(), "") != ReadStatus::Gap(Gap::ReadError));
                index.set_gap(&key, Some(Gap::ReadError));
            }
        }
        if newly_unwatched > 0 {
            tracing::error!(%cluster, kinds = newly_unwatched, error = %ReadError::OutOfFiles, "can't watch every kind");
        }
    }

    fn watch(&mut self, index: &mut Index, key: WatchKey, query: Query) {
        let at = key.at.clone();
        index.set_gap(&key, Some(Gap::Syncing));
        if at.cluster == *LOCAL {
            self.last_listed = Instant::now();
        }
        self.last_id += 1;
        let id = self.last_id;
        let relist = Arc::new(Notify::new());
        let handler = ToIndex { key: key.clone(), id, settings: index.settings.clone(), sender: self.sender.clone() };
        let watcher = Watcher::new(self.connections.to(&at.cluster).clone(), query.clone(), handler, relist.clone());
        let task = self.tasks.spawn(watcher.run(self.clusters[&at.cluster].list_turns.clone()));
        self.watchers.insert((at, key.name.clone()), Running { id, key, query, task, relist, revision: None });
    }

    /// Starts a read of each stored revision that the tools want, and stops those that they want no more.
    pub fn read_contents(&mut self, index: &Index) {
        let wanted: HashMap<_, _> = index.wanted_contents().collect();
        let unwanted = self.contents_reads.extract_if(|object, (uid, _)| wanted.get(object) != Some(&&*uid));
        for (_, (_, task)) in unwanted {
            task.abort();
        }
        while self.tasks.try_join_next().is_some() {}
        for (object, uid) in wanted {
            if !self.contents_reads.contains_key(object)
                && let Some(read) = ContentsRead::of(index, object, uid)
            {
                let connection = self.connections.to(object.cluster());
                let turns = &self.clusters[object.cluster()].list_turns;
                let task =
                    self.tasks.spawn(read_until_done(read, connection.clone(), turns.clone(), self.sender.clone()));
                self.contents_reads.insert(object.clone(), (uid.clone(), task));
            }
        }
    }

    /// Whether the local revisions that are wanted have been read, or their reads have stalled.
    pub fn has_read_contents(&self) -> bool {
        !self.contents_reads.keys().any(ObjectId::is_local) || self.last_listed.elapsed() > STALLED
    }

    /// Whether every local kind has been listed or has failed. Other clusters delay nothing.
    pub fn has_looked(&self, index: &Index) -> bool {
        let local = &self.clusters[&*LOCAL];
        let is_listing = || {
            self.watchers.keys().any(|(at, name)| {
                at.cluster == *LOCAL && index.watch_status(at, name.as_ref(), "") == ReadStatus::Gap(Gap::Syncing)
            })
        };
        index.catalog(&LOCAL).incomplete.is_none()
            && (self.last_listed.elapsed() > STALLED || !local.is_asked && !local.is_discovering && !is_listing())
    }

    /// Has a kind listed again, because its watch has missed something.
    pub fn relist(&self, at: &ClusterKind) {
        // Not `notify_one`: a watcher that isn't watching now is already on its way to a fresh view.
        if let Some(running) = self.watchers.get(&(at.clone(), None)) {
            running.relist.notify_waiters();
        }
    }

    /// Takes the news that a kind's resourceVersion went back. The built-in kinds share their storage with nearly all
    /// others, so then no kind of that cluster can be trusted; an aggregated API speaks only for itself.
    pub fn went_back(&self, at: &ClusterKind) {
        let is_built_in = builtin::is_namespaced(&at.kind).is_some();
        let affected =
            self.watchers.iter().filter(|((other, _), _)| other == at || is_built_in && other.cluster == at.cluster);
        for (_, running) in affected {
            running.relist.notify_waiters();
        }
    }

    pub fn rediscover(&mut self, cluster: &Name) {
        if let Some(cluster) = self.clusters.get_mut(cluster) {
            cluster.is_asked = true;
            cluster.rediscover.notify_one();
        }
    }
}

async fn deliver(sender: mpsc::Sender<Update>, message: Message) {
    // The receiver goes only with the follower, which stops this task too.
    drop(sender.send(Update(message)).await);
}

async fn read_until_done(
    read: ContentsRead,
    connection: Arc<Connection>,
    turns: Arc<Semaphore>,
    sender: mpsc::Sender<Update>,
) {
    let attempt = || async {
        let result = {
            let _turn = turns.acquire().await;
            // Boxed, so that the many reads that wait for their turn stay small.
            Box::pin(read.read(&connection)).await
        };
        let outcome = if result.is_ok() { Ok(()) } else { Err(()) };
        // An object that has just gone is no failure: the watch is about to say so.
        if !result.as_ref().is_err_and(|error| error.is(StatusCode::NOT_FOUND)) {
            deliver(sender.clone(), Message::Contents(read.object.clone(), read.uid.clone(), result)).await;
        }
        outcome
    };
    // It never gives up.
    let _ = attempt.retry(backoff::for_reads()).await;
}

struct ToIndex {
    key: WatchKey,
    id: WatcherId,
    settings: Arc<Settings>,
    sender: mpsc::Sender<Update>,
}

impl WatchHandler for ToIndex {
    type Item = Observation;

    fn decode(&self, json: &[u8]) -> Option<(Observation, Box<str>)> {
        let seen = decode(&self.key, json, &self.settings)?;
        let version = seen.version.clone();
        Some((seen, version))
    }

    async fn send(&self, event: WatchEvent<Observation>) {
        deliver(self.sender.clone(), Message::Watch(self.key.clone(), self.id, event)).await;
    }
}
