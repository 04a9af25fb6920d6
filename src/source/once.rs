//! One look at a live cluster, with the caller's own rights, for the commands that don't watch.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use futures::{StreamExt, future::join_all, stream};
use http::StatusCode;

use super::{
    Connection, Prober, Query, ReadError, World, backoff,
    decode::{decode, is_read_in_full},
    discovery,
    probe::{LiveRead, Plan},
};
use crate::{
    index::Index,
    model::{Catalog, ClusterKind, Gap, Name, ObjectId, text::printable},
    verdict::FindingCache,
};

const LISTS_AT_ONCE: usize = 6;
const READS_PER_SECOND: u32 = 2000;
const RETRIES: usize = 3;
/// One read can call for another. What is still unread after this many rounds becomes a gap.
const MAX_ROUNDS: usize = 64;

/// Reads every cluster's catalog. Only the local cluster's failure is an error; another's is a gap.
pub async fn discover(world: &World) -> Result<(), ReadError> {
    let each = world.connections.values().map(async |connection| {
        let catalog = match discovery::discover(connection).await {
            Ok(catalog) => catalog,
            Err(error) if connection.cluster.is_empty() => return Err(error),
            Err(error) => {
                tracing::warn!("cluster {}: {error}", connection.cluster);
                Catalog::unknown(Gap::DiscoveryFailed)
            }
        };
        world.index.lock().set_catalog(&connection.cluster, catalog);
        Ok(())
    });
    futures::future::try_join_all(each).await.map(drop)
}

/// What to list.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Everything,
    /// The other kinds count as read, so `read_about` must fetch whatever the rules then look up.
    Managers,
}

/// Lists kinds into the index. One that may not be listed everywhere is tried in `namespace`.
pub async fn list(world: &World, extent: Extent, namespace: &Name, progress: &indicatif::ProgressBar) {
    let each = world.connections.values().map(async |connection| {
        let mut kinds = {
            let index = world.index.lock();
            let is_discovered = index.catalog(&connection.cluster).incomplete.is_none();
            if is_discovered { index.watchable(&connection.cluster) } else { Vec::new() }
        };
        for at in kinds.extract_if(.., |at| extent == Extent::Managers && !is_read_in_full(&at.kind)) {
            world.index.lock().set_gap(&at, None);
        }
        progress.inc_length(kinds.len() as u64);
        let list = async |at| {
            list_kind(world, connection, &at, namespace).await;
            progress.inc(1);
        };
        stream::iter(kinds).for_each_concurrent(LISTS_AT_ONCE, list).await;
        let mut catalog = world.index.lock().catalog(&connection.cluster).clone();
        discovery::verify_absences(world, connection, &mut catalog).await;
        world.index.lock().set_catalog(&connection.cluster, catalog);
    });
    join_all(each).await;
}

async fn list_kind(world: &World, connection: &Connection, at: &ClusterKind, namespace: &Name) {
    let Some(mut query) = Query::of(&world.index.lock(), at) else { return };
    let mut delays = backoff().take(RETRIES);
    let result = loop {
        world.index.lock().begin_list(at);
        let mut is_whole = true;
        let apply = |json: &[u8]| {
            let mut index = world.index.lock();
            is_whole &= decode(at, json, &index.settings).map(|seen| index.apply(seen)).is_some();
        };
        match query.list(connection, apply).await {
            Ok(_) if is_whole => break Ok(()),
            Ok(_) => break Err(ReadError::Malformed("held an object without a name")),
            Err(error) if error.is(StatusCode::FORBIDDEN) && query.namespaced && query.namespace.is_none() => {
                query.namespace = Some(namespace.to_string());
                if !query.is_possible() {
                    break Err(error);
                }
            }
            Err(ReadError::Status { code, retry_after })
                if is_passing(code)
                    && let Some(delay) = delays.next() =>
            {
                tokio::time::sleep(delay.max(retry_after).min(Duration::from_secs(5))).await;
            }
            Err(error) => break Err(error),
        }
    };
    let mut index = world.index.lock();
    match result {
        Ok(()) => {
            index.finish_list(at);
            if query.namespace.is_some() { index.set_read_only_in(at, namespace) } else { index.set_gap(at, None) }
        }
        Err(error) => fail(&mut index, at, &error),
    }
}

fn is_passing(code: StatusCode) -> bool {
    code.is_server_error() || code == StatusCode::TOO_MANY_REQUESTS || code == StatusCode::GONE
}

fn fail(index: &mut Index, at: &ClusterKind, error: &ReadError) {
    if error.gap() != Gap::Forbidden && index.evidence_status(at, "").gap() != Some(Gap::ReadError) {
        tracing::warn!("can't read {}: {error}", printable(&at.kind.to_string()));
    }
    index.set_gap(at, Some(error.gap()));
}

/// Reads again both sides of every problem, since the lists were taken at different times.
pub async fn confirm(world: &Arc<World>, cache: &mut FindingCache) {
    read_until_known(world, |index| {
        cache.refresh(index);
        let verdicts = index.subjects().into_iter().filter_map(|subject| cache.verdict(index, &subject, &|_| false));
        let problems =
            verdicts.flat_map(|verdict| verdict.findings).filter(|finding| finding.finding_type().is_problem());
        problems.flat_map(|problem| Plan::to_confirm(index, &problem.subject, Some(&problem)).0).collect()
    })
    .await;
    cache.refresh(&mut world.index.lock());
}

/// Reads the objects that `wanted` names and everything that their verdicts rest on, as it comes to name more.
pub async fn read_about(world: &Arc<World>, wanted: impl Fn(&Index) -> Vec<ObjectId>) {
    read_until_known(world, |index| {
        let mut plan = Plan::default();
        for id in wanted(index) {
            [&id].into_iter().chain(&id.namespace_id()).for_each(|id| plan.add(index, id));
            plan.add_evidence(index, &id);
        }
        plan.0.retain(|probe| !matches!(probe, LiveRead::Unserved(_)) && !is_read_in_full(&probe.at().kind));
        plan.0
    })
    .await;
}

async fn read_until_known(world: &Arc<World>, mut needed: impl FnMut(&mut Index) -> BTreeSet<LiveRead>) {
    let (prober, mut known) = (Prober::new(world.clone(), READS_PER_SECOND), BTreeSet::new());
    for round in 0.. {
        let probes = &needed(&mut world.index.lock()) - &known;
        if probes.is_empty() || round == MAX_ROUNDS {
            return probes.iter().for_each(|probe| world.index.lock().set_gap(probe.at(), Some(Gap::Syncing)));
        }
        let results = prober.read(probes).await;
        let mut index = world.index.lock();
        for (probe, result) in results {
            match result {
                Ok(live) => {
                    let gone = probe.expected(&index).into_iter().filter(|id| live.iter().all(|seen| seen.id != *id));
                    gone.for_each(|id| index.remove(&id));
                    live.into_iter().for_each(|seen| index.apply(seen));
                }
                Err(_) if let LiveRead::Unserved(at) = &probe => {
                    let mut catalog = index.catalog(&at.cluster).clone();
                    catalog.incomplete_groups.insert(at.kind.group().into());
                    index.set_catalog(&at.cluster, catalog);
                }
                Err(error) => fail(&mut index, probe.at(), &error),
            }
            known.insert(probe);
        }
    }
}
