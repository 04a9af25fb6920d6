//! Live reads that confirm what the index believes, before a problem is published.

mod plan;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use futures::{StreamExt, future::join_all, stream};
use http::StatusCode;
use tokio::sync::Semaphore;

pub use self::plan::{LiveRead, Plan};
use super::{
    Query, RateLimit, ReadError, World,
    decode::{IdentityMetadata, decode, identify},
    discovery,
};
use crate::{
    managers::manager_kind,
    model::{ClusterKind, Name, Observation},
    verdict::Check,
};

const READS_AT_ONCE: usize = 8;
/// A single read costs the server about as much as this many objects in a list.
const OBJECTS_PER_READ: usize = 30;
const FEWEST_FOR_A_LIST: usize = 16;
/// How long a healthy watch may take to deliver what a live read has already shown.
const WATCH_LAG: Duration = Duration::from_secs(2);

pub type Results = HashMap<LiveRead, Result<Vec<Observation>, ReadError>>;

pub struct Prober {
    world: Arc<World>,
    rate: RateLimit,
    /// For each cluster, so that an unreachable one holds up no other.
    turns: HashMap<Name, Semaphore>,
}

impl Prober {
    pub fn new(world: Arc<World>, reads_per_second: u32) -> Self {
        let turns = world.connections.keys().map(|cluster| (cluster.clone(), Semaphore::new(READS_AT_ONCE))).collect();
        Self { world, rate: RateLimit::per_second(reads_per_second), turns }
    }

    /// Says which checks live reads bear out. Kinds whose watch they contradict are listed again.
    pub async fn confirm(&self, checks: Vec<Check>) -> Vec<(Check, bool)> {
        let plans: Vec<_> = {
            let index = self.world.index.lock();
            checks.iter().map(|check| Plan::to_confirm(&index, &check.subject, check.finding.as_ref()).0).collect()
        };
        let mut results = self.read(plans.iter().flatten().cloned().collect()).await;
        let index = self.world.index.lock();
        results.retain(|probe, result| !result.as_ref().is_ok_and(|live| probe.agrees(&index, live)));
        let mut suspects = BTreeMap::new();
        for (probe, result) in &results {
            match result {
                _ if matches!(probe, LiveRead::Unserved(_)) => self.world.rediscover(&probe.at().cluster),
                Ok(_) => {
                    suspects.entry(probe.at().clone()).or_insert_with(|| (probe.clone(), probe.view(&index)));
                }
                Err(error) => {
                    self.world.count_error("confirm");
                    // An open watch outlives the right to it. If a list fails too, the kind becomes a gap.
                    if !error.is(StatusCode::TOO_MANY_REQUESTS) {
                        self.world.relist(probe.at());
                    }
                }
            }
        }
        for (at, (probe, view)) in suspects {
            let world = self.world.clone();
            tokio::spawn(async move {
                tokio::time::sleep(WATCH_LAG).await;
                if probe.view(&world.index.lock()) == view {
                    tracing::warn!(cluster = %at.cluster, kind = %at.kind, "a watch has missed a change; listing again");
                    world.relist(&at);
                }
            });
        }
        checks
            .into_iter()
            .zip(plans)
            .map(|(check, plan)| (check, !plan.iter().any(|p| results.contains_key(p))))
            .collect()
    }

    pub async fn read(&self, probes: BTreeSet<LiveRead>) -> Results {
        let (mut by_kind, mut unserved) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for probe in probes {
            match &probe {
                LiveRead::Unserved(at) => unserved.entry(at.cluster.clone()).or_default().push(probe),
                _ => by_kind.entry(probe.at().clone()).or_default().push(probe),
            }
        }
        let objects = join_all(by_kind.into_iter().map(|(at, probes)| self.read_kind(at, probes)));
        let kinds = join_all(unserved.into_iter().map(|(cluster, probes)| self.read_catalog(cluster, probes)));
        let (objects, kinds) = tokio::join!(objects, kinds);
        objects.into_iter().chain(kinds).flatten().collect()
    }

    async fn read_catalog(&self, cluster: Name, probes: Vec<LiveRead>) -> Results {
        self.rate.wait().await;
        let catalog = discovery::discover(&self.world.connections[&cluster]).await;
        let results = probes.into_iter().map(|probe| {
            let kind = &probe.at().kind;
            let result = catalog.as_ref().map_err(Clone::clone).and_then(|catalog| {
                let is_absent = !catalog.kinds.contains_key(kind) && catalog.discovery_gap(kind.group()).is_none();
                is_absent.then(Vec::new).ok_or(ReadError::Malformed("shows that discovery has changed"))
            });
            (probe, result)
        });
        results.collect()
    }

    async fn read_kind(&self, at: ClusterKind, mut probes: Vec<LiveRead>) -> Results {
        let (population, whole) = {
            let index = self.world.index.lock();
            (index.population(&at), Query::of(&index, &at))
        };
        let by_name = |probe: &LiveRead| matches!(probe, LiveRead::Object(_) | LiveRead::Named(_));
        let are_many = |probes: &[LiveRead]| {
            probes.iter().filter(|probe| by_name(probe)).count() >= FEWEST_FOR_A_LIST.max(population / OBJECTS_PER_READ)
        };
        let mut results = Results::new();
        if manager_kind(&at.kind).is_some() && are_many(&probes) {
            results = self.unchanged_managers(&at, whole.clone(), &probes).await;
            probes.retain(|probe| !results.contains_key(probe));
        }
        if are_many(&probes) {
            results
                .extend(self.read_as_list(&at, whole, probes.extract_if(.., |probe| by_name(probe)).collect()).await);
        }
        let singles = stream::iter(probes).map(async |probe| {
            let (query, mut found) = (probe.query(&self.world.index.lock()), Vec::new());
            let result = self.list(&at, query, |seen| found.push(seen)).await;
            (probe, result.map(|()| found))
        });
        results.extend(singles.buffer_unordered(READS_AT_ONCE).collect::<Vec<_>>().await);
        results
    }

    /// The managers whose metadata shows that they are as they were last read. It costs a third of reading them whole.
    async fn unchanged_managers(&self, at: &ClusterKind, whole: Option<Query>, probes: &[LiveRead]) -> Results {
        let (wanted, mut results) = (probes.iter().collect::<HashSet<_>>(), Results::new());
        let recall = |json: &[u8]| {
            let IdentityMetadata { name, namespace, resource_version } = identify(json)?;
            let id = at.id(&namespace?, &name);
            let probe = *wanted.get(&LiveRead::Object(id.clone()))?;
            Some((probe.clone(), Ok(vec![self.world.index.lock().recall(&id, &resource_version?)?])))
        };
        let query = whole.map(|whole| narrowed(whole, probes).metadata_only());
        // Whatever a failure leaves out is read whole next.
        let _ = self.list_json(at, query, |json| results.extend(recall(json))).await;
        results
    }

    async fn read_as_list(&self, at: &ClusterKind, whole: Option<Query>, probes: Vec<LiveRead>) -> Results {
        let query = whole.map(|whole| narrowed(whole, &probes));
        let has_named = probes.iter().any(|probe| matches!(probe, LiveRead::Named(_)));
        let mut found: HashMap<_, _> = probes.into_iter().map(|probe| (probe, Vec::new())).collect();
        let keep = |seen: Observation| {
            let named = has_named.then(|| LiveRead::Named(seen.id.in_namespace("")));
            for probe in named.into_iter().chain([LiveRead::Object(seen.id.clone())]) {
                found.get_mut(&probe).into_iter().for_each(|found| found.push(seen.clone()));
            }
        };
        let result = self.list(at, query, keep).await;
        found.into_iter().map(|(probe, found)| (probe, result.clone().map(|()| found))).collect()
    }

    async fn list(
        &self,
        at: &ClusterKind,
        query: Option<Query>,
        mut each: impl FnMut(Observation),
    ) -> Result<(), ReadError> {
        let settings = self.world.index.lock().settings.clone();
        self.list_json(at, query, |json| decode(at, json, &settings).into_iter().for_each(&mut each)).await
    }

    async fn list_json(
        &self,
        at: &ClusterKind,
        query: Option<Query>,
        each: impl FnMut(&[u8]),
    ) -> Result<(), ReadError> {
        let query = query.ok_or(ReadError::status(StatusCode::NOT_FOUND))?;
        if !query.is_possible() {
            return Ok(());
        }
        let _turn = self.turns[&at.cluster].acquire().await;
        self.rate.wait().await;
        query.list(&self.world.connections[&at.cluster], each).await.map(drop)
    }
}

/// Limits a query to the one namespace that the probes are all in, if there is one.
fn narrowed(mut query: Query, probes: &[LiveRead]) -> Query {
    let namespace =
        |probe: &LiveRead| if let LiveRead::Object(id) = probe { Some(id.namespace().to_string()) } else { None };
    let namespaces: BTreeSet<_> = probes.iter().map(namespace).collect();
    if namespaces.len() == 1 {
        query.namespace = namespaces.into_iter().flatten().find(|namespace| !namespace.is_empty());
    }
    query
}
