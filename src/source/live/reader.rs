//! Makes live reads at a limited rate, as few lists where they are many.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use futures::{StreamExt, future::join_all, stream};
use http::StatusCode;
use tokio::sync::Semaphore;

use super::plan::LiveRead;
use crate::{
    index::Index,
    model::{ClusterKind, Name, ObjectId, Observation, Settings, WatchKey},
    source::{
        Connections, Query, RateLimit, ReadError,
        decode::{IdentityMetadata, decode, identify},
        discovery, revision,
    },
};

const READS_AT_ONCE: usize = 8;
/// A single read costs the server about as much as this many objects in a list.
const OBJECTS_PER_READ: usize = 30;
const MIN_FOR_A_LIST: usize = 16;

/// What a live read found.
pub struct Found {
    /// `None` for a manager that is still at the resourceVersion that the index held when it was asked for.
    pub objects: Option<Vec<Observation>>,
    /// The server's revision when it answered.
    pub revision: Option<u64>,
}

pub type Results = HashMap<LiveRead, Result<Found, ReadError>>;

/// The reads of one kind, with all that they need from the index.
struct KindReads {
    key: WatchKey,
    whole_kind: Option<Query>,
    population: usize,
    reads: Vec<(LiveRead, Option<Query>)>,
    manager_versions: HashMap<ObjectId, Box<str>>,
}

/// Makes live reads, within one rate limit however often it is cloned.
#[derive(Clone)]
pub struct LiveReader {
    connections: Connections,
    settings: Arc<Settings>,
    rate: RateLimit,
    /// For each cluster, so that an unreachable one holds up no other.
    turns: Arc<HashMap<Name, Semaphore>>,
    at_once: usize,
}

impl LiveReader {
    pub fn new(connections: Connections, settings: Arc<Settings>, reads_per_second: u32) -> Self {
        Self::with_reads_at_once(connections, settings, reads_per_second, READS_AT_ONCE)
    }

    pub fn with_reads_at_once(
        connections: Connections,
        settings: Arc<Settings>,
        reads_per_second: u32,
        at_once: usize,
    ) -> Self {
        let turns = connections.iter().map(|each| (each.cluster.clone(), Semaphore::new(at_once))).collect();
        Self { connections, settings, rate: RateLimit::per_second(reads_per_second), turns: Arc::new(turns), at_once }
    }

    /// The index is only looked at now, so it can change while the reads are under way.
    pub fn read(&self, index: &Index, reads: BTreeSet<LiveRead>) -> impl Future<Output = Results> + use<> {
        let mut by_kind = BTreeMap::new();
        let mut unserved = BTreeMap::<_, Vec<_>>::new();
        for read in reads {
            let at = read.at().clone();
            if matches!(read, LiveRead::Unserved(_)) {
                unserved.entry(at.cluster).or_default().push(read);
                continue;
            }
            let of_kind = by_kind.entry(at.clone()).or_insert_with(|| KindReads {
                whole_kind: Query::of(index, &index.interests.key(&at)),
                population: index.population(&at),
                key: index.interests.key(&at),
                reads: Vec::new(),
                manager_versions: HashMap::new(),
            });
            if let LiveRead::Object(id) = &read
                && let Some(manager) = index.manager(id).filter(|manager| !manager.version.is_empty())
            {
                of_kind.manager_versions.insert(id.clone(), manager.version.clone());
            }
            let query = read.query(index);
            of_kind.reads.push((read, query));
        }
        let reader = self.clone();
        async move {
            let objects = join_all(by_kind.into_values().map(|reads| reader.read_kind(reads)));
            let kinds = join_all(unserved.into_iter().map(|(cluster, reads)| reader.read_catalog(cluster, reads)));
            let (objects, kinds) = tokio::join!(objects, kinds);
            objects.into_iter().chain(kinds).flatten().collect()
        }
    }

    async fn read_catalog(&self, cluster: Name, reads: Vec<LiveRead>) -> Results {
        self.rate.wait_for_turn().await;
        let catalog = discovery::discover(self.connections.to(&cluster)).await;
        let results = reads.into_iter().map(|read| {
            let kind = &read.at().kind;
            let result = catalog.as_ref().map_err(Clone::clone).and_then(|catalog| {
                if catalog.kinds.contains_key(kind) || catalog.discovery_gap(kind.group()).is_some() {
                    return Err(ReadError::Malformed("shows that discovery has changed"));
                }
                Ok(Found { objects: Some(Vec::new()), revision: None })
            });
            (read, result)
        });
        results.collect()
    }

    async fn read_kind(&self, mut kind: KindReads) -> Results {
        let mut results = Results::new();
        if !kind.manager_versions.is_empty() && kind.are_many() {
            results = self.unchanged_managers(&kind).await;
            kind.reads.retain(|(read, _)| !results.contains_key(read));
        }
        if kind.reads.iter().filter(|(read, _)| matches!(read, LiveRead::Named(_))).count() > 1 {
            results.extend(self.unused_names(&kind).await);
            kind.reads.retain(|(read, _)| !results.contains_key(read));
        }
        if kind.are_many() {
            results.extend(self.read_as_list(&kind).await);
            kind.reads.retain(|(read, _)| !results.contains_key(read));
        }
        let key = &kind.key;
        let singles = stream::iter(kind.reads).map(|(read, query)| async move {
            let mut objects = Vec::new();
            let result = self.list(&key.at, query, |json| objects.extend(decode(key, json, &self.settings))).await;
            (read, result.map(|revision| Found { objects: Some(objects), revision }))
        });
        results.extend(singles.buffer_unordered(self.at_once).collect::<Vec<_>>().await);
        results
    }

    /// The managers whose metadata shows that they are as they were last read. It costs a third of reading them whole.
    async fn unchanged_managers(&self, kind: &KindReads) -> Results {
        let mut unchanged = Vec::new();
        let if_unchanged = |json: &[u8]| {
            let IdentityMetadata { name, namespace, resource_version, .. } = identify(json)?;
            let id = kind.key.at.id(&namespace?, &name);
            (**kind.manager_versions.get(&id)? == *resource_version?).then_some(LiveRead::Object(id))
        };
        let query = kind.narrowest_list().map(Query::metadata_only);
        // Whatever a failure leaves out is read whole next.
        let revision = self.list(&kind.key.at, query, |json| unchanged.extend(if_unchanged(json))).await.ok().flatten();
        unchanged.into_iter().map(|read| (read, Ok(Found { objects: None, revision }))).collect()
    }

    /// The names that are in no namespace. Seeking each would have etcd send the server the whole kind every time.
    async fn unused_names(&self, kind: &KindReads) -> Results {
        let mut unused: BTreeSet<_> =
            kind.in_a_list().filter(|read| matches!(read, LiveRead::Named(_))).cloned().collect();
        let strike = |json: &[u8]| match identify(json) {
            Some(identity) => drop(unused.remove(&LiveRead::Named(kind.key.at.id("", &identity.name)))),
            None => unused.clear(),
        };
        // After a failure each is sought by itself.
        let Ok(revision) = self.list(&kind.key.at, kind.whole_kind.clone().map(Query::metadata_only), strike).await
        else {
            return Results::new();
        };
        unused.into_iter().map(|read| (read, Ok(Found { objects: Some(Vec::new()), revision }))).collect()
    }

    async fn read_as_list(&self, kind: &KindReads) -> Results {
        let has_named = kind.in_a_list().any(|read| matches!(read, LiveRead::Named(_)));
        let has_lists = kind.in_a_list().any(|read| matches!(read, LiveRead::All(..)));
        let mut found: HashMap<_, _> = kind.in_a_list().map(|read| (read.clone(), Vec::new())).collect();
        let keep = |json: &[u8]| {
            let Some(seen) = decode(&kind.key, json, &self.settings) else { return };
            let named = has_named.then(|| LiveRead::Named(seen.id.in_namespace("")));
            let places = has_lists.then(|| BTreeSet::from([seen.id.namespace().clone(), Name::default()]));
            let lists = places.into_iter().flatten().map(|place| LiveRead::All(kind.key.at.clone(), place));
            for read in named.into_iter().chain(lists).chain([LiveRead::Object(seen.id.clone())]) {
                let Some(objects) = found.get_mut(&read) else { continue };
                // Nearly every read finds one object.
                objects.reserve_exact(1);
                objects.push(seen.clone());
            }
        };
        let result = self.list(&kind.key.at, kind.narrowest_list(), keep).await;
        let answer = |objects| result.clone().map(|revision| Found { objects: Some(objects), revision });
        found.into_iter().map(|(read, objects)| (read, answer(objects))).collect()
    }

    /// Returns the list's revision.
    pub async fn list(
        &self,
        at: &ClusterKind,
        query: Option<Query>,
        each: impl FnMut(&[u8]),
    ) -> Result<Option<u64>, ReadError> {
        let query = query.ok_or(ReadError::status(StatusCode::NOT_FOUND))?;
        if !query.is_possible() {
            return Ok(None);
        }
        let _turn = self.turns[&at.cluster].acquire().await;
        self.rate.wait_for_turn().await;
        Ok(revision(&query.list(self.connections.to(&at.cluster), each).await?))
    }
}

impl KindReads {
    /// Those that one list of the kind can answer.
    fn in_a_list(&self) -> impl Iterator<Item = &LiveRead> {
        self.reads.iter().map(|(read, _)| read).filter(|read| !matches!(read, LiveRead::Storage(..)))
    }

    fn are_many(&self) -> bool {
        self.in_a_list().count() >= MIN_FOR_A_LIST.max(self.population / OBJECTS_PER_READ)
    }

    /// The kind's list, limited to the one namespace that the reads are all in, if there is one.
    fn narrowest_list(&self) -> Option<Query> {
        let mut namespaces: BTreeSet<_> = self.in_a_list().map(LiveRead::namespace).collect();
        let mut query = self.whole_kind.clone()?;
        if namespaces.len() == 1 {
            query.namespace = namespaces.pop_first().filter(|namespace| !namespace.is_empty()).map(Into::into);
        }
        Some(query)
    }
}
