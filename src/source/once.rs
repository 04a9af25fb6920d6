//! One look at a live cluster, with the caller's own rights, for the commands that don't watch.

use std::{cell::RefCell, collections::BTreeSet, time::Duration};

use backon::Retryable;
use futures::{StreamExt, future::join_all, stream};
use http::StatusCode;

use super::{
    Connection, Connections, Query, ReadError,
    contents::ContentsRead,
    decode::decode,
    discovery::{self, Expected},
    live::{Found, LiveRead, LiveReader, Plan},
};
use crate::{
    index::Index,
    model::{Catalog, Gap, Name, ObjectId, WatchKey, backoff, text::printable},
    tools,
    verdict::FindingCache,
};

const LISTS_AT_ONCE: usize = 6;
const READS_PER_SECOND: u32 = 2000;
const RETRIES: usize = 3;
const MAX_PAUSE: Duration = Duration::from_secs(5);
/// One read can call for another. What is still unread after this many rounds becomes a gap.
const MAX_ROUNDS: usize = 64;

/// Reads every cluster's catalog. Only the local cluster's failure is an error; another's is a gap.
pub async fn discover(connections: &Connections, index: &mut Index) -> Result<(), ReadError> {
    let each = connections.iter().map(async |connection| match discovery::discover(connection).await {
        Ok(catalog) => Ok((&connection.cluster, catalog)),
        Err(error) if connection.cluster.is_empty() => Err(error),
        Err(error) => {
            tracing::warn!("cluster {}: {error}", connection.cluster);
            Ok((&connection.cluster, Catalog::unknown(Gap::DiscoveryFailed)))
        }
    });
    for (cluster, catalog) in futures::future::try_join_all(each).await? {
        index.set_catalog(cluster, catalog);
    }
    Ok(())
}

/// What to list.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// Every kind, and then both sides of each problem again.
    Everything,
    /// Every kind, for a command that shows no finding.
    Unconfirmed,
    /// The other kinds count as read, so `read_about` must fetch whatever the rules then look up.
    Managers,
}

/// Lists kinds into the index. One that may not be listed everywhere is tried in `namespace`.
pub async fn list(
    connections: &Connections,
    index: &mut Index,
    extent: Extent,
    namespace: &Name,
    progress: &indicatif::ProgressBar,
) {
    // The lists take turns on one task, and none holds the index while it waits.
    let index = &RefCell::new(index);
    let each = connections.iter().map(async |connection| {
        let cluster = &connection.cluster;
        if index.borrow().catalog(cluster).incomplete.is_some() {
            return;
        }
        let mut kinds = index.borrow().watchable(cluster);
        let interests = index.borrow().interests.clone();
        let is_about_managers = |key: &WatchKey| key.name.is_some() || interests.manager(&key.at.kind).is_some();
        for key in kinds.extract_if(.., |key| extent == Extent::Managers && !is_about_managers(key)) {
            index.borrow_mut().set_gap(&key, None);
        }
        progress.inc_length(kinds.len() as u64);
        let list = async |key| {
            list_kind(index, connection, &key, namespace).await;
            progress.inc(1);
        };
        stream::iter(kinds).for_each_concurrent(LISTS_AT_ONCE, list).await;
        let mut catalog = index.borrow().catalog(cluster).clone();
        let expected = Expected::of(&index.borrow(), cluster);
        discovery::verify_absences(connection, expected, &mut catalog).await;
        index.borrow_mut().set_catalog(cluster, catalog);
    });
    join_all(each).await;
}

async fn list_kind(index: &RefCell<&mut Index>, connection: &Connection, key: &WatchKey, namespace: &Name) {
    let Some(mut query) = Query::of(&index.borrow(), key) else { return };
    let mut result = list_patiently(index, connection, key, &query).await;
    if query.namespaced && result.as_ref().is_err_and(|error| error.is(StatusCode::FORBIDDEN)) {
        query.namespace = Some(namespace.to_string());
        if query.is_possible() {
            result = list_patiently(index, connection, key, &query).await;
        }
    }
    let mut index = index.borrow_mut();
    match result {
        Ok(()) => {
            index.finish_list(key);
            if query.namespace.is_some() { index.set_read_only_in(key, namespace) } else { index.set_gap(key, None) }
        }
        Err(error) => fail(&mut index, key, &error),
    }
}

async fn list_patiently(
    index: &RefCell<&mut Index>,
    connection: &Connection,
    key: &WatchKey,
    query: &Query,
) -> Result<(), ReadError> {
    let attempt = || async {
        index.borrow_mut().begin_list(key);
        let mut is_whole = true;
        let apply = |json: &[u8]| {
            let mut index = index.borrow_mut();
            is_whole &= decode(key, json, &index.settings).map(|seen| index.apply(seen)).is_some();
        };
        query.list(connection, apply).await?;
        if is_whole { Ok(()) } else { Err(ReadError::Malformed("held an object without a name")) }
    };
    let retrying = attempt.retry(backoff::for_reads().take(RETRIES)).when(ReadError::is_passing);
    retrying.adjust(|error, pause| Some(pause?.max(error.retry_after()).min(MAX_PAUSE))).await
}

fn fail(index: &mut Index, key @ WatchKey { at, name, .. }: &WatchKey, error: &ReadError) {
    if error.gap() != Gap::Forbidden && index.watch_status(at, name.as_ref(), "").gap() != Some(Gap::ReadError) {
        tracing::warn!("can't read {}: {error}", printable(&at.kind.to_string()));
    }
    index.set_gap(key, Some(error.gap()));
}

pub fn reader(connections: &Connections, index: &Index) -> LiveReader {
    LiveReader::new(connections.clone(), index.settings.clone(), READS_PER_SECOND)
}

/// Reads again both sides of every problem, since the lists were taken at different times.
pub async fn confirm(connections: &Connections, index: &mut Index, cache: &mut FindingCache) {
    read_until_known(connections, index, |index| {
        cache.refresh(index);
        let verdicts = index.subjects().into_iter().filter_map(|subject| cache.verdict(index, &subject, &|_| false));
        let problems =
            verdicts.flat_map(|verdict| verdict.findings).filter(|finding| finding.finding_type().is_problem());
        problems.flat_map(|problem| Plan::for_finding(index, &problem).0).collect()
    })
    .await;
    cache.refresh(index);
}

/// Reads the objects that `wanted` names and everything that their verdicts rest on, as it comes to name more.
pub async fn read_about(
    connections: &Connections,
    index: &mut Index,
    cache: &mut FindingCache,
    wanted: impl Fn(&Index) -> Vec<ObjectId>,
) {
    read_until_known(connections, index, |index| {
        cache.refresh(index);
        let mut plan = Plan::default();
        for id in wanted(index) {
            for id in [&id].into_iter().chain(&id.namespace_id()) {
                plan.add(index, id);
            }
            plan.add_evidence(index, &id);
        }
        plan.0.retain(|read| {
            !matches!(read, LiveRead::Unserved(_)) && index.interests.manager(&read.at().kind).is_none()
        });
        plan.0
    })
    .await;
}

/// Reads the stored revisions that the tools want. One that can't be read counts as one that doesn't decode.
pub async fn read_contents(connections: &Connections, index: &mut Index) {
    tools::derive(index);
    let reads: Vec<_> = index.wanted_contents().filter_map(|(id, uid)| ContentsRead::of(index, id, uid)).collect();
    let each = stream::iter(&reads).map(async |read| (read, read.read(connections.to(read.object.cluster())).await));
    let mut results = each.buffer_unordered(LISTS_AT_ONCE);
    while let Some((read, result)) = results.next().await {
        let contents = result.inspect_err(|error| tracing::warn!("can't read {}: {error}", read.object));
        index.set_contents(&read.object, &read.uid, contents.ok().flatten());
    }
}

async fn read_until_known(
    connections: &Connections,
    index: &mut Index,
    mut needed: impl FnMut(&mut Index) -> BTreeSet<LiveRead>,
) {
    let reader = reader(connections, index);
    let mut known = BTreeSet::new();
    for round in 0.. {
        read_contents(connections, index).await;
        let reads = &needed(index) - &known;
        if reads.is_empty() || round == MAX_ROUNDS {
            for read in reads.iter() {
                index.set_kind_gap(read.at(), Some(Gap::Syncing));
            }
            return;
        }
        for (read, result) in reader.read(index, reads).await {
            match result {
                Ok(Found { objects: None, .. }) => {}
                Ok(Found { objects: Some(live), .. }) => {
                    let gone = read.expected(index).into_iter().filter(|id| live.iter().all(|seen| seen.id != *id));
                    for id in gone {
                        index.remove(&id);
                    }
                    for seen in live {
                        index.apply(seen);
                    }
                }
                Err(_) if let LiveRead::Unserved(at) = &read => {
                    let mut catalog = index.catalog(&at.cluster).clone();
                    catalog.incomplete_groups.insert(at.kind.group().into());
                    index.set_catalog(&at.cluster, catalog);
                }
                Err(error) => fail(index, &index.interests.key(read.at()), &error),
            }
            known.insert(read);
        }
    }
}
