//! Lists and watches one resource for ever, and says whenever it can't vouch for its view.
//!
//! kube's `watcher` can't: its quiet, recovered and dead watches look alike, and its backoff resets on every retry.

use std::{sync::Arc, time::Duration};

use bytes::BytesMut;
use http::StatusCode;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::{
    sync::{Notify, Semaphore},
    time::{Instant, sleep, sleep_until, timeout},
};
use tokio_util::codec::{Decoder, LinesCodec};

use super::{
    Connection, Query, ReadError,
    connection::ResponseBody,
    decode::identify,
    framing::MAX_ITEM,
    list::{Pager, revision},
};
use crate::model::{Gap, backoff};

/// The server sends a bookmark about once a minute, so a longer silence means that the connection is dead.
const MAX_SILENCE: Duration = Duration::from_secs(90);
/// A list that takes longer no longer keeps others waiting.
const MAX_TURN: Duration = Duration::from_secs(5);
/// A watch that has lasted this long was no fluke.
const STEADY: Duration = Duration::from_secs(10);
const LOST_EVENT: ReadError = ReadError::Malformed("held an event that can't be decoded");

/// What a watcher has to tell, in the order in which it happened.
pub enum WatchEvent<T> {
    ListStarted,
    Listed(Vec<T>),
    /// Whatever wasn't listed since `ListStarted` is gone.
    ListFinished,
    /// The watch is open, and the view is current as of this revision.
    Current(Option<u64>),
    /// Objects, each with whether it was deleted, up to this revision. A bookmark has none.
    Changed(Vec<(T, bool)>, Option<u64>),
    /// The view is no longer current. A watch that merely expired has no error.
    Interrupted(Gap, Option<ReadError>),
}

/// Decodes a watcher's objects, and passes its events on to whoever owns the view.
pub trait WatchHandler: Send + Sync {
    type Item: Send;

    /// The item and its resourceVersion, which may be empty; or `None` if it can't be told which object this is.
    fn decode(&self, json: &[u8]) -> Option<(Self::Item, Box<str>)>;

    fn send(&self, event: WatchEvent<Self::Item>) -> impl Future<Output = ()> + Send;
}

/// One resource's list and watch. Its view starts out as a `Syncing` gap.
pub struct Watcher<H> {
    connection: Arc<Connection>,
    query: Query,
    handler: H,
    /// Asks for a new list, because a live read contradicted the watch.
    relist: Arc<Notify>,
    /// Where to resume; `None` if it must list.
    version: Option<String>,
    gap: Option<Gap>,
    gets_bookmarks: bool,
}

#[derive(Deserialize)]
struct WireEvent<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

impl<H: WatchHandler> Watcher<H> {
    pub fn new(connection: Arc<Connection>, query: Query, handler: H, relist: Arc<Notify>) -> Self {
        Self {
            connection,
            query: query.by_watcher(),
            handler,
            relist,
            version: None,
            gap: Some(Gap::Syncing),
            gets_bookmarks: false,
        }
    }

    /// `turns` limits how many watchers list at once.
    pub async fn run(mut self, turns: Arc<Semaphore>) {
        let mut delays = backoff::for_reads();
        loop {
            let started = Instant::now();
            let Err(error) = self.follow(&turns).await;
            let was_current = self.gap.is_none();
            if was_current && started.elapsed() > STEADY {
                delays = backoff::for_reads();
            }
            // A watch can be resumed after one broken connection, or while the server is busy. A server that was away
            // may have been restored, and may since have passed our resourceVersion by another history.
            if !(was_current && error.is_outage() || error.is(StatusCode::TOO_MANY_REQUESTS)) {
                self.version = None;
            }
            let is_expired = error.is(StatusCode::GONE);
            let gap = match error.gap() {
                _ if is_expired || matches!(error, ReadError::WentBack) => Gap::Syncing,
                Gap::ReadError if self.version.is_some() || error.is_outage() && self.gap == Some(Gap::Stale) => {
                    Gap::Stale
                }
                gap => gap,
            };
            // Once for each change, and not for each retry.
            if self.gap.replace(gap) != Some(gap) && !is_expired {
                tracing::warn!(cluster = %self.connection.cluster, path = self.query.path(), %error, "can't read a kind; retrying");
            }
            self.handler.send(WatchEvent::Interrupted(gap, (!is_expired).then(|| error.clone()))).await;
            tokio::select! {
                () = sleep(delays.next().unwrap_or_default().max(error.retry_after())) => {}
                // A kind whose own list hangs must not be woken by every other request that succeeds.
                () = self.connection.recovered.notified(), if error.is_outage() && !error.is_timeout() => delays = backoff::for_reads(),
            }
        }
    }

    /// Follows the resource until something fails.
    async fn follow(&mut self, turns: &Semaphore) -> Result<std::convert::Infallible, ReadError> {
        match self.version {
            Some(_) => Box::pin(self.verify_version()).await?,
            None => self.version = Some(Box::pin(self.list(turns)).await?),
        }
        let relist = self.relist.clone();
        loop {
            let opened = Instant::now();
            let from = self.version.clone().unwrap_or_default();
            // Spread out, so that the watches don't all end together.
            let length = Duration::from_secs(fastrand::u64(240..480));
            let body = self.query.watch(&self.connection, &from, length).await?;
            self.gap = None;
            self.handler.send(WatchEvent::Current(revision(&from))).await;
            let fell_silent = tokio::select! {
                result = self.read_events(body) => result?,
                () = relist.notified() => return Err(ReadError::status(StatusCode::GONE)),
            };
            // A server that ends every watch at once must not be asked in a tight loop.
            sleep_until(opened + Duration::from_secs(1)).await;
            // A watch that ended early may come back to another server. But some APIs never send a bookmark, so their
            // silence is no sign of that, and asking them after each would be a request at rest.
            let ended_early = opened.elapsed() + Duration::from_secs(1) < length;
            if ended_early && (!fell_silent || std::mem::take(&mut self.gets_bookmarks)) {
                Box::pin(self.verify_version()).await?;
            }
        }
    }

    /// A server accepts a watch from a resourceVersion that it hasn't reached, and sends nothing until it has.
    async fn verify_version(&self) -> Result<(), ReadError> {
        let Some(known) = self.version.as_deref().and_then(revision) else { return Ok(()) };
        if self.query.is_from_cache {
            // Listing it again is far cheaper than asking etcd.
            return Err(ReadError::status(StatusCode::GONE));
        }
        let current = revision(&self.query.clone().metadata_only().probe(&self.connection).await?);
        if current.is_some_and(|current| current < known) { Err(ReadError::WentBack) } else { Ok(()) }
    }

    async fn list(&mut self, turns: &Semaphore) -> Result<String, ReadError> {
        let turn = turns.acquire().await;
        let result = {
            let mut list = std::pin::pin!(self.read_list());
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
        result
    }

    async fn read_list(&self) -> Result<String, ReadError> {
        self.handler.send(WatchEvent::ListStarted).await;
        let mut pager = Pager::new(&self.query, &self.connection);
        loop {
            let mut items = Vec::new();
            let mut decode = |json: &[u8]| items.push(self.handler.decode(json).map(|(item, _)| item));
            let end = pager.advance(&mut decode).await?;
            let items: Option<Vec<_>> = items.into_iter().collect();
            let items = items.ok_or(ReadError::Malformed("held an object without a name"))?;
            if !items.is_empty() {
                self.handler.send(WatchEvent::Listed(items)).await;
            }
            if let Some(version) = end {
                self.handler.send(WatchEvent::ListFinished).await;
                return Ok(version);
            }
        }
    }

    /// Returns when the watch should be opened again: with `true` if it fell silent, and otherwise because it ended.
    async fn read_events(&mut self, mut body: ResponseBody) -> Result<bool, ReadError> {
        let mut lines = LinesCodec::new_with_max_length(MAX_ITEM);
        let mut unread = BytesMut::new();
        while let Ok(next) = timeout(MAX_SILENCE, body.next()).await {
            let Some(bytes) = next? else { return Ok(false) };
            let mut changes = Vec::new();
            unread.extend_from_slice(&bytes);
            let mut whole_lines = std::iter::from_fn(|| lines.decode(&mut unread).transpose());
            let result = whole_lines.try_for_each(|line| self.read_event(&line.map_err(|_| LOST_EVENT)?, &mut changes));
            if unread.is_empty() {
                // A thousand idle watches would each keep the room of their largest event.
                unread = BytesMut::new();
            }
            self.handler.send(WatchEvent::Changed(changes, self.version.as_deref().and_then(revision))).await;
            result?;
        }
        Ok(true)
    }

    fn read_event(&mut self, line: &str, changes: &mut Vec<(H::Item, bool)>) -> Result<(), ReadError> {
        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        let WireEvent { kind, object } = serde_json::from_str(line).map_err(|_| LOST_EVENT)?;
        let json = object.get().as_bytes();
        let version = match kind {
            "ADDED" | "MODIFIED" | "DELETED" => {
                let (item, version) = self.handler.decode(json).ok_or(LOST_EVENT)?;
                changes.push((item, kind == "DELETED"));
                version.into()
            }
            "BOOKMARK" => identify(json).and_then(|metadata| metadata.resource_version).unwrap_or_default(),
            "ERROR" => {
                let status: kube::core::Status = serde_json::from_slice(json).map_err(|_| LOST_EVENT)?;
                return Err(StatusCode::from_u16(status.code).map_or(LOST_EVENT, ReadError::status));
            }
            _ => return Err(LOST_EVENT),
        };
        self.gets_bookmarks |= kind == "BOOKMARK";
        let known = self.version.as_deref().and_then(revision);
        // Only a bookmark speaks for the whole resource; a view that is derived from others may reorder its objects.
        if kind == "BOOKMARK" && revision(&version).is_some_and(|revision| Some(revision) < known) {
            return Err(ReadError::WentBack);
        }
        if !version.is_empty() {
            self.version = Some(version);
        }
        Ok(())
    }
}
