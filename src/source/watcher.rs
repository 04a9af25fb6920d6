//! Lists and watches one kind for ever, and always knows whether its view is current.
//!
//! kube's `watcher` can't tell: its quiet, recovered and dead watches look alike, and its backoff resets on every retry.

use std::{sync::Arc, time::Duration};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use http::StatusCode;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::{
    sync::{Notify, Semaphore},
    time::{Instant, sleep, sleep_until, timeout},
};

use super::{Connection, Query, ReadError, connection::Answer, decode::identify, framing::LineFramer};
use crate::model::Gap;

/// The server sends a bookmark about once a minute, so a longer silence means that the connection is dead.
const MAX_SILENCE: Duration = Duration::from_secs(90);
/// A list that takes longer no longer keeps others waiting.
const MAX_TURN: Duration = Duration::from_secs(5);
/// A watch that has lasted this long was no fluke.
const STEADY: Duration = Duration::from_secs(10);

pub fn backoff() -> ExponentialBackoff {
    let delays =
        ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_max_delay(Duration::from_secs(16));
    delays.with_jitter().without_max_times().build()
}

pub trait WatchHandler {
    fn begin_list(&mut self);
    /// Returns the object's resourceVersion, which may be empty; or `None` if it can't tell which object this is.
    fn apply(&mut self, json: &[u8], deleted: bool) -> Option<Box<str>>;
    fn finish_list(&mut self);
    /// `None` once the view is current.
    fn set_gap(&mut self, gap: Option<Gap>);
    fn failed(&mut self, error: &ReadError);
}

pub struct Watcher {
    pub connection: Arc<Connection>,
    pub query: Query,
    /// Limits how many lists run at once.
    pub turns: Arc<Semaphore>,
    /// Asks for a new list, because a live read contradicted the watch.
    pub relist: Arc<Notify>,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

const LOST_EVENT: ReadError = ReadError::Malformed("held an event that can't be decoded");

impl Watcher {
    /// The sink must start out as a gap.
    pub async fn run(mut self, mut sink: impl WatchHandler) {
        self.query.hangs_up = true;
        let (mut version, mut delays, mut gap) = (None, backoff(), Some(Gap::Syncing));
        loop {
            let started = Instant::now();
            let error = self.follow(&mut sink, &mut version, &mut gap).await;
            if gap.is_none() && started.elapsed() > STEADY {
                delays = backoff();
            }
            let expired = error.is(StatusCode::GONE);
            if !expired {
                // Once for each change, and not for each retry.
                if gap.is_none_or(|gap| gap == Gap::Syncing) || version.is_none() && gap != Some(error.gap()) {
                    let cluster = &self.connection.cluster;
                    tracing::warn!(%cluster, path = self.query.path(), %error, "can't read a kind; retrying");
                }
                sink.failed(&error);
            }
            // Only the server's being away or busy leaves the resourceVersion good.
            if !error.is_outage() && !error.is(StatusCode::TOO_MANY_REQUESTS) {
                version = None;
            }
            gap = Some(match error.gap() {
                _ if expired => Gap::Syncing,
                Gap::ReadError if version.is_some() => Gap::Stale,
                gap => gap,
            });
            sink.set_gap(gap);
            let asked = if let ReadError::Status { retry_after, .. } = error { retry_after } else { Duration::ZERO };
            tokio::select! {
                () = sleep(delays.next().unwrap_or_default().max(asked)) => {}
                // A kind whose own list hangs must not be woken by every other request that succeeds.
                () = self.connection.recovered.notified(), if error.is_outage() && !error.is_timeout() => delays = backoff(),
            }
        }
    }

    /// Follows the kind until something fails.
    async fn follow(
        &mut self,
        sink: &mut impl WatchHandler,
        version: &mut Option<String>,
        gap: &mut Option<Gap>,
    ) -> ReadError {
        let current = match version {
            Some(current) => current,
            None => match self.list(sink).await {
                Ok(listed) => version.insert(listed),
                Err(error) => return error,
            },
        };
        loop {
            let opened = Instant::now();
            let answer = match self.query.watch(&self.connection, current).await {
                Ok(answer) => answer,
                Err(error) => return error,
            };
            *gap = None;
            sink.set_gap(None);
            tokio::select! {
                result = read_events(answer, sink, current) => if let Err(error) = result { return error },
                () = self.relist.notified() => return ReadError::status(StatusCode::GONE),
            }
            // A server that ends every watch at once must not be asked in a tight loop.
            sleep_until(opened + Duration::from_secs(1)).await;
        }
    }

    async fn list(&mut self, sink: &mut impl WatchHandler) -> Result<String, ReadError> {
        let turn = self.turns.acquire().await;
        sink.begin_list();
        let mut is_whole = true;
        let result = {
            let mut list =
                std::pin::pin!(self.query.list(&self.connection, |json| is_whole &= sink.apply(json, false).is_some()));
            let early = timeout(MAX_TURN, &mut list).await;
            drop(turn);
            match early {
                Ok(result) => result,
                Err(_) => list.await,
            }
        };
        if result.as_ref().is_err_and(|error| error.is(StatusCode::GATEWAY_TIMEOUT) || error.is_timeout()) {
            self.query.page_size = Query::SMALL_PAGE;
        }
        let version = result?;
        if !is_whole {
            return Err(ReadError::Malformed("held an object without a name"));
        }
        sink.finish_list();
        Ok(version)
    }
}

/// Returns when the watch ends or falls silent, and should simply be opened again.
async fn read_events(mut answer: Answer, sink: &mut impl WatchHandler, version: &mut String) -> Result<(), ReadError> {
    let mut framer = LineFramer::default();
    while let Some(bytes) = timeout(MAX_SILENCE, answer.next()).await.unwrap_or(Ok(None))? {
        framer.push(&bytes, |line| {
            if line.trim_ascii().is_empty() {
                return Ok(());
            }
            let Event { kind, object } = serde_json::from_slice(line).map_err(|_| LOST_EVENT)?;
            let json = object.get().as_bytes();
            let seen = match kind {
                "ADDED" | "MODIFIED" | "DELETED" => sink.apply(json, kind == "DELETED").ok_or(LOST_EVENT)?.into(),
                "BOOKMARK" => identify(json).and_then(|metadata| metadata.resource_version).unwrap_or_default(),
                "ERROR" => {
                    let status: kube::core::Status = serde_json::from_slice(json).map_err(|_| LOST_EVENT)?;
                    return Err(StatusCode::from_u16(status.code).map_or(LOST_EVENT, ReadError::status));
                }
                _ => return Err(LOST_EVENT),
            };
            if !seen.is_empty() {
                *version = seen;
            }
            Ok(())
        })?;
    }
    Ok(())
}
