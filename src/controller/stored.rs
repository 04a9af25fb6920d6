//! What the API server holds of our reports: enough of each to compare it and to replace it.

use std::{collections::HashMap, sync::Arc};

use http::StatusCode;
use kube::{Resource, core::ObjectMeta};
use serde::Deserialize;
use tokio::{
    sync::{Semaphore, mpsc},
    task::JoinSet,
};

use crate::{
    api::ClusterOwnershipReport,
    model::{GROUP, Name, Settings},
    report::{CLEAN, Digest, Report, ReportKey, is_our_label, status_of},
    source::{Connection, Query, WatchEvent, WatchHandler, Watcher, revision},
};

/// Which of the two kinds of report.
#[derive(Clone, Copy, PartialEq)]
pub enum ReportScope {
    Namespaced,
    Cluster,
}

impl ReportScope {
    pub fn of(key: &ReportKey) -> Self {
        if key.namespace.is_empty() { Self::Cluster } else { Self::Namespaced }
    }

    pub fn query(self) -> Query {
        let plural = if self == Self::Cluster { "clusterownershipreports" } else { "ownershipreports" };
        Query::new(GROUP, "v1alpha1", plural, self == Self::Namespaced).in_full()
    }

    /// A report whose content doesn't decode comes back with its metadata alone, to be repaired or deleted.
    fn decode(self, json: &[u8]) -> Option<Report> {
        #[derive(Deserialize, serde::Serialize)]
        struct Shell {
            metadata: ObjectMeta,
            #[serde(skip_deserializing)]
            spec: serde_json::Map<String, serde_json::Value>,
        }
        let typed = |json: &[u8]| match self {
            Self::Cluster => serde_json::from_slice(json).map(Report::Cluster),
            Self::Namespaced => serde_json::from_slice(json).map(Report::Subject),
        };
        typed(json).or_else(|_| typed(&serde_json::to_vec(&serde_json::from_slice::<Shell>(json)?)?)).ok()
    }
}

/// News of one kind of report.
pub struct ReportEvent {
    pub scope: ReportScope,
    pub event: WatchEvent<Report>,
}

struct ToLeader(ReportScope, mpsc::Sender<ReportEvent>);

impl WatchHandler for ToLeader {
    type Item = Report;

    fn decode(&self, json: &[u8]) -> Option<(Report, Box<str>)> {
        let report = self.0.decode(json)?;
        let version = report.metadata().resource_version.as_deref().unwrap_or_default().into();
        Some((report, version))
    }

    async fn send(&self, event: WatchEvent<Report>) {
        // The receiver goes only with the term, which stops this task too.
        drop(self.1.send(ReportEvent { scope: self.0, event }).await);
    }
}

#[derive(Clone, Copy, Default)]
struct Health {
    has_listed: bool,
    is_current: bool,
    is_uninstalled: bool,
}

/// The watchers on both kinds of report. They stop when it is dropped.
pub struct ReportWatchers {
    _tasks: JoinSet<()>,
    events: mpsc::Receiver<ReportEvent>,
    namespaced: Health,
    cluster: Health,
}

impl ReportWatchers {
    pub fn start(connection: &Arc<Connection>) -> Self {
        let (sender, events) = mpsc::channel(1);
        let watchers = [ReportScope::Namespaced, ReportScope::Cluster].map(|scope| {
            Watcher::new(connection.clone(), scope.query(), ToLeader(scope, sender.clone()), Arc::default())
                .run(Arc::new(Semaphore::new(1)))
        });
        Self {
            _tasks: watchers.into_iter().collect(),
            events,
            namespaced: Health::default(),
            cluster: Health::default(),
        }
    }

    pub async fn next(&mut self) -> ReportEvent {
        let next = self.events.recv().await.expect("a watcher never ends");
        let health = if next.scope == ReportScope::Cluster { &mut self.cluster } else { &mut self.namespaced };
        match &next.event {
            WatchEvent::ListFinished => (health.has_listed, health.is_uninstalled) = (true, false),
            WatchEvent::Current(_) => health.is_current = true,
            WatchEvent::Interrupted(_, error) => {
                health.is_current = false;
                health.is_uninstalled |= error.as_ref().is_some_and(|error| error.is(StatusCode::NOT_FOUND));
            }
            _ => {}
        }
        next
    }

    pub fn have_listed(&self) -> bool {
        self.namespaced.has_listed && self.cluster.has_listed
    }

    pub fn are_current(&self) -> bool {
        self.namespaced.is_current && self.cluster.is_current
    }

    /// False from when the CRD of OwnershipReports is seen to be gone until it is back.
    pub fn are_installed(&self) -> bool {
        !self.namespaced.is_uninstalled
    }
}

/// One stored report.
pub struct Stored {
    pub uid: String,
    pub resource_version: String,
    pub digest: Digest,
    pub clean: Option<bool>,
    /// The UID of the cluster report that owns it.
    pub owner: Option<Name>,
    pub is_deleting: bool,
    /// The labels, annotations, finalizers and owners that others have put on it, if any.
    pub foreign: Option<Box<ObjectMeta>>,
    /// The field managers that wrote it last. Times are whole seconds, so there can be several.
    pub last_writers: Box<[Name]>,
    /// The list in progress hasn't reached it yet.
    unseen: bool,
}

pub fn is_clean(report: &Report) -> Option<bool> {
    status_of(report.conditions(), CLEAN).and_then(|status| status.to_lowercase().parse().ok())
}

impl Stored {
    pub fn of(report: Report, settings: &Settings) -> Self {
        let metadata = report.metadata().clone();
        let mut labels = metadata.labels.unwrap_or_default();
        labels.retain(|key, _| !is_our_label(settings, key));
        let owners = metadata.owner_references.into_iter().flatten();
        let (own, others): (Vec<_>, Vec<_>) = owners.partition(|owner| owner.kind == ClusterOwnershipReport::kind(&()));
        let foreign = ObjectMeta {
            labels: (!labels.is_empty()).then_some(labels),
            annotations: metadata.annotations,
            finalizers: metadata.finalizers,
            owner_references: (!others.is_empty()).then_some(others),
            ..ObjectMeta::default()
        };
        let writes = metadata.managed_fields.unwrap_or_default();
        let last = writes.iter().map(|write| &write.time).max();
        let last_writers =
            writes.iter().filter(|write| Some(&write.time) == last).filter_map(|write| write.manager.as_deref());
        Self {
            uid: metadata.uid.unwrap_or_default(),
            resource_version: metadata.resource_version.unwrap_or_default(),
            clean: is_clean(&report),
            owner: own.first().map(|owner| (*owner.uid).into()),
            is_deleting: metadata.deletion_timestamp.is_some(),
            foreign: (foreign != ObjectMeta::default()).then(|| Box::new(foreign)),
            last_writers: last_writers.map(Name::from).collect(),
            digest: Digest::of(report, settings),
            unseen: false,
        }
    }

    pub fn with_content(self, digest: Digest, owner: Option<Name>) -> Self {
        Self { digest, owner, ..self }
    }

    /// Our own write's answer can arrive before the watch's older events, or after its newer ones.
    pub fn is_newer_than(&self, other: &Self) -> bool {
        revision(&self.resource_version).zip(revision(&other.resource_version)).is_some_and(|(own, other)| own > other)
    }

    /// Only ever set by somebody else: reports have no finalizers of their own.
    fn foreign_finalizers(&self) -> Vec<&String> {
        let all = self.foreign.iter().flat_map(|foreign| foreign.finalizers.iter().flatten());
        all.filter(|name| !matches!(&***name, "orphan" | "foregroundDeletion")).collect()
    }
}

/// Every stored report.
#[derive(Default)]
pub struct StoredReports(HashMap<ReportKey, Stored>);

impl StoredReports {
    pub fn get(&self, key: &ReportKey) -> Option<&Stored> {
        self.0.get(key)
    }

    pub fn keys(&self) -> impl Iterator<Item = &ReportKey> {
        self.0.keys()
    }

    /// The UID of the cluster report, unless it is being deleted: the garbage collector would take its dependents too.
    pub fn owner(&self) -> Option<&str> {
        self.0.get(&ReportKey::cluster()).filter(|stored| !stored.is_deleting).map(|stored| &*stored.uid)
    }

    pub fn set(&mut self, key: &ReportKey, stored: Option<Stored>) {
        let Some(stored) = stored else { return drop(self.0.remove(key)) };
        let finalizers = stored.foreign_finalizers();
        if stored.is_deleting && !finalizers.is_empty() && self.0.get(key).is_none_or(|known| !known.is_deleting) {
            tracing::warn!(namespace = %key.namespace, name = %key.name, ?finalizers, "a finalizer holds a deleted report; it is kept up to date meanwhile");
        }
        self.0.insert(key.clone(), stored);
    }

    /// Follows a watcher. Returns the keys that are worth comparing with what they should hold.
    pub fn observe(&mut self, ReportEvent { scope, event }: ReportEvent, settings: &Settings) -> Vec<ReportKey> {
        let is_in_scope = |key: &ReportKey| ReportScope::of(key) == scope;
        match event {
            WatchEvent::ListStarted => {
                for (_, stored) in self.0.iter_mut().filter(|(key, _)| is_in_scope(key)) {
                    stored.unseen = true;
                }
                Vec::new()
            }
            WatchEvent::Listed(reports) => reports.into_iter().map(|report| self.listed(report, settings)).collect(),
            WatchEvent::ListFinished => {
                self.0.extract_if(|key, stored| stored.unseen && is_in_scope(key)).map(|(key, _)| key).collect()
            }
            WatchEvent::Changed(changes, _) => {
                changes.into_iter().map(|(report, deleted)| self.changed(report, deleted, settings)).collect()
            }
            WatchEvent::Current(_) | WatchEvent::Interrupted(..) => Vec::new(),
        }
    }

    /// A list counts even if its versions are lower than those that we know, as they are after a restore.
    fn listed(&mut self, report: Report, settings: &Settings) -> ReportKey {
        let key = report.key();
        let seen = Stored::of(report, settings);
        match self.0.get_mut(&key) {
            Some(known) if (&known.uid, &known.resource_version) == (&seen.uid, &seen.resource_version) => {
                known.unseen = false
            }
            _ => self.set(&key, Some(seen)),
        }
        key
    }

    fn changed(&mut self, report: Report, deleted: bool, settings: &Settings) -> ReportKey {
        let key = report.key();
        let seen = Stored::of(report, settings);
        match self.0.get(&key) {
            Some(known) if deleted && known.uid != seen.uid => {}
            Some(known)
                if !deleted && (known.resource_version == seen.resource_version || known.is_newer_than(&seen)) => {}
            _ => self.set(&key, (!deleted).then_some(seen)),
        }
        key
    }
}
