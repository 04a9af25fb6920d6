//! Keeps one cluster's part of the index current: a feed for every kind, following CRDs as they come and go.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::FutureExt;
use http::StatusCode;
use tokio::{
    sync::{Notify, Semaphore},
    task::{AbortHandle, JoinSet},
    time::{Instant, sleep},
};

use super::{Connection, Query, ReadError, WatchHandler, Watcher, World, backoff, decode::decode, discovery};
use crate::{
    index::Index,
    model::{Catalog, ClusterKind, Gap, LOCAL, Name, ReadStatus, kinds},
};

/// Each holds about a MiB of buffers.
const LISTS_AT_ONCE: usize = 4;
/// CRDs come in bursts.
const DISCOVERY_DELAY: Duration = Duration::from_millis(200);
/// Discovery lags a little behind the CRD that changed it.
const DISCOVERY_LAG: Duration = Duration::from_secs(2);
/// The first look ends without the kinds that are still being listed once nothing has arrived for this long.
const STALLED: Duration = Duration::from_secs(10);

pub struct Progress {
    /// When the local cluster last sent part of a list.
    last: Instant,
    is_discovering: bool,
    relists: HashMap<ClusterKind, Arc<Notify>>,
    rediscoveries: HashMap<Name, Arc<Notify>>,
}

impl Progress {
    pub fn new() -> Self {
        Self { last: Instant::now(), is_discovering: true, relists: HashMap::new(), rediscoveries: HashMap::new() }
    }
}

impl World {
    /// Whether every local kind has been listed or has failed. Other clusters delay nothing.
    pub fn has_looked(&self) -> bool {
        let index = self.index.lock();
        let progress = self.progress.lock();
        let is_listing =
            || index.watchable(&LOCAL).iter().any(|at| index.evidence_status(at, "") == ReadStatus::Gap(Gap::Syncing));
        index.catalog(&LOCAL).incomplete.is_none()
            && (progress.last.elapsed() > STALLED || !progress.is_discovering && !is_listing())
    }

    /// Has a kind listed again, because its watch has missed something.
    pub fn relist(&self, at: &ClusterKind) {
        // Not `notify_one`: a feed that isn't watching now is already on its way to a fresh view.
        self.progress.lock().relists.get(at).inspect(|relist| relist.notify_waiters());
    }

    pub fn rediscover(&self, cluster: &Name) {
        let mut progress = self.progress.lock();
        progress.is_discovering |= *cluster == *LOCAL;
        progress.rediscoveries.get(cluster).inspect(|again| again.notify_one());
    }
}

pub async fn follow(world: Arc<World>, connection: Arc<Connection>) {
    let cluster = &connection.cluster;
    let again = world.progress.lock().rediscoveries.entry(cluster.clone()).or_default().clone();
    let mut feeds =
        Feeds { tasks: JoinSet::new(), running: HashMap::new(), turns: Arc::new(Semaphore::new(LISTS_AT_ONCE)) };
    let (mut delays, mut was_asked, mut was_failing) = (backoff(), false, false);
    loop {
        let result = discovery::discover(&connection).await;
        let is_complete = match result {
            Ok(mut catalog) => {
                discovery::verify_absences(&world, &connection, &mut catalog).await;
                let is_complete = catalog.is_complete();
                world.update(|index| index.set_catalog(cluster, catalog));
                feeds.match_catalog(&world, &connection);
                was_failing = false;
                is_complete
            }
            Err(error) => {
                world.count_error("discovery");
                if !std::mem::replace(&mut was_failing, true) {
                    tracing::warn!(%cluster, %error, "discovery failed; retrying");
                }
                // A catalog from before is still the best there is: absences are checked before they are published.
                world.update(|index| {
                    if index.catalog(cluster).incomplete.is_some() {
                        index.set_catalog(cluster, Catalog::unknown(Gap::DiscoveryFailed));
                    }
                });
                false
            }
        };
        let is_asked_again = again.notified().now_or_never().is_some();
        if cluster.is_empty() {
            world.progress.lock().is_discovering = is_asked_again;
        }
        if is_complete {
            delays = backoff();
        }
        let retry = if is_complete { was_asked.then_some(DISCOVERY_LAG) } else { delays.next() };
        was_asked = is_asked_again
            || tokio::select! {
                () = again.notified() => true,
                () = sleep(retry.unwrap_or_default()), if retry.is_some() => false,
            };
        if was_asked {
            sleep(DISCOVERY_DELAY).await;
            // This round answers every request made so far.
            again.notified().now_or_never();
        }
    }
}

struct Feeds {
    tasks: JoinSet<()>,
    running: HashMap<ClusterKind, (Query, AbortHandle)>,
    turns: Arc<Semaphore>,
}

impl Feeds {
    fn match_catalog(&mut self, world: &Arc<World>, connection: &Arc<Connection>) {
        let mut index = world.index.lock();
        let mut progress = world.progress.lock();
        self.running.retain(|at, (query, task)| {
            let is_current = Query::of(&index, at).as_ref() == Some(query);
            if !is_current {
                task.abort();
                progress.relists.remove(at);
            }
            is_current
        });
        while self.tasks.try_join_next().is_some() {}
        for at in index.watchable(&connection.cluster) {
            let Some(query) = Query::of(&index, &at).filter(|_| !self.running.contains_key(&at)) else { continue };
            index.set_gap(&at, Some(Gap::Syncing));
            if at.cluster.is_empty() {
                progress.last = Instant::now();
            }
            let relist = progress.relists.entry(at.clone()).or_default().clone();
            let feed =
                Watcher { connection: connection.clone(), query: query.clone(), turns: self.turns.clone(), relist };
            let task =
                self.tasks.spawn(feed.run(IndexSink { world: world.clone(), at: at.clone(), is_listing: false }));
            self.running.insert(at, (query, task));
        }
    }
}

struct IndexSink {
    world: Arc<World>,
    at: ClusterKind,
    is_listing: bool,
}

impl IndexSink {
    fn changed_discovery(&self) {
        if self.at.kind == *kinds::CRD || self.at.kind == *kinds::API_SERVICE {
            self.world.rediscover(&self.at.cluster);
        }
    }
}

impl WatchHandler for IndexSink {
    fn begin_list(&mut self) {
        self.is_listing = true;
        self.world.update(|index| index.begin_list(&self.at));
    }

    fn apply(&mut self, json: &[u8], deleted: bool) -> Option<Box<str>> {
        let apply = |index: &mut Index| {
            let observation = decode(&self.at, json, &index.settings)?;
            let version = observation.version.clone();
            if deleted {
                index.remove(&observation.id)
            } else {
                index.apply(observation)
            }
            Some(version)
        };
        if self.is_listing {
            if self.at.cluster.is_empty() {
                self.world.progress.lock().last = Instant::now();
            }
            // Nothing is judged by a list in progress, so the rules needn't wake for each item.
            return apply(&mut self.world.index.lock());
        }
        self.changed_discovery();
        self.world.update(apply)
    }

    fn finish_list(&mut self) {
        self.is_listing = false;
        self.changed_discovery();
        self.world.update(|index| index.finish_list(&self.at));
    }

    fn set_gap(&mut self, gap: Option<Gap>) {
        self.world.update(|index| index.set_gap(&self.at, gap));
    }

    fn failed(&mut self, error: &ReadError) {
        self.world.count_error("read");
        if error.is(StatusCode::NOT_FOUND) {
            self.world.rediscover(&self.at.cluster);
        }
    }
}
