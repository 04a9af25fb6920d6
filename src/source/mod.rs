//! Where facts come from: discovery, lists and watches, live reads that confirm them, and files.

mod connection;
mod decode;
mod discovery;
pub mod files;
mod follow;
mod framing;
mod list;
pub mod once;
mod probe;
mod watcher;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

pub use connection::{Connection, KubeconfigArgs, ReadError};
#[cfg(any(test, feature = "bench"))]
pub use decode::decode;
pub use follow::follow;
#[cfg(feature = "bench")]
pub use framing::ListFramer;
pub use list::Query;
use parking_lot::Mutex;
pub use probe::Prober;
use tokio::{sync::Notify, time::Instant};
pub use watcher::{WatchHandler, Watcher, backoff};

use crate::{
    index::Index,
    model::{HUB, LOCAL, Name, Settings},
};

/// The index, and the connections that watcher it.
pub struct World {
    pub index: Mutex<Index>,
    /// Notified when the index has changes to judge.
    pub changed: Notify,
    pub connections: BTreeMap<Name, Arc<Connection>>,
    /// How many errors there were, by category.
    pub errors: Mutex<BTreeMap<&'static str, u64>>,
    progress: Mutex<follow::Progress>,
}

impl World {
    /// Connects to nothing yet.
    pub fn new(settings: Settings, kubeconfig: KubeconfigArgs) -> Arc<Self> {
        let spokes = settings.clusters.iter().map(|spoke| (Name::from(&*spoke.name), &spoke.kubeconfig));
        let others = spokes.chain(settings.hub.iter().map(|hub| (HUB.clone(), &hub.kubeconfig)));
        let logins = others
            .map(|(name, path)| (name, KubeconfigArgs { kubeconfig: Some(path.clone()), ..KubeconfigArgs::default() }));
        let logins = logins.chain([(LOCAL.clone(), kubeconfig)]);
        Arc::new(Self {
            connections: logins
                .map(|(name, kubeconfig)| (name.clone(), Arc::new(Connection::new(name, kubeconfig))))
                .collect(),
            index: Mutex::new(Index::new(Arc::new(settings))),
            changed: Notify::new(),
            errors: Mutex::default(),
            progress: Mutex::new(follow::Progress::new()),
        })
    }

    pub fn local(&self) -> &Arc<Connection> {
        &self.connections[&*LOCAL]
    }

    /// Changes the index, and wakes the rules only if that changed a fact.
    pub fn update<T>(&self, change: impl FnOnce(&mut Index) -> T) -> T {
        let mut index = self.index.lock();
        let result = change(&mut index);
        if index.has_changes() {
            self.changed.notify_one();
        }
        result
    }

    pub fn count_error(&self, category: &'static str) {
        *self.errors.lock().entry(category).or_default() += 1;
    }
}

/// Spaces requests evenly.
pub struct RateLimit {
    pause: Duration,
    next: Mutex<Instant>,
}

impl RateLimit {
    pub fn per_second(rate: u32) -> Self {
        Self { pause: Duration::from_secs(1) / rate.max(1), next: Mutex::new(Instant::now()) }
    }

    pub async fn wait(&self) {
        let turn = {
            let mut next = self.next.lock();
            let turn = Instant::now().max(*next);
            *next = turn + self.pause;
            turn
        };
        // Tokio's timer has a step of a millisecond, which would cap the rate by itself.
        if turn > Instant::now() + Duration::from_millis(1) {
            tokio::time::sleep_until(turn).await;
        }
    }
}
