//! The record of each deletion that the guard lets take data: a line in the log, and an Event in its own namespace.
//!
//! The Event is also the permit for the rest of that deletion, for whichever replica is asked. So it is written before
//! the answer, and holds the UIDs of all that it covers.

use std::{collections::HashSet, sync::Arc, time::Duration};

use backon::{ExponentialBuilder, Retryable};
use k8s_openapi::api::core::v1::ObjectReference;
use kube::core::ObjectMeta;
use serde::Deserialize;
use tokio::{sync::Mutex, time::Instant};

use crate::{
    controller::events::Occurrence,
    model::Uid,
    source::{Connection, PATIENCE, Query, ReadError},
};

/// On the records under which more may be asked about.
const PERMIT_LABEL: &str = "kube-ownership.dev/permit";
const UIDS_ANNOTATION: &str = "kube-ownership.dev/uids";
/// An object's annotations may have 256 KiB.
const UIDS_PER_EVENT: usize = 5000;
/// A record that has expired, or been deleted, goes on counting for no longer than this.
const MAX_AGE: Duration = Duration::from_secs(10);

/// One deletion that was allowed.
pub struct Record {
    pub target: ObjectReference,
    pub note: String,
    pub uids: Vec<String>,
    /// It may take managers along, whose members will be asked about.
    pub is_permit: bool,
}

pub struct Records {
    connection: Arc<Connection>,
    /// Whoever holds the lock reads for all who wait.
    last_read: Mutex<Option<AllowedUids>>,
}

struct AllowedUids {
    asked_at: Instant,
    uids: Result<HashSet<Uid>, ReadError>,
}

#[derive(Deserialize)]
struct Stored {
    metadata: ObjectMeta,
}

fn retries() -> ExponentialBuilder {
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(50)).with_max_times(4)
}

impl Records {
    pub fn new(connection: Connection) -> Self {
        Self { connection: Arc::new(connection), last_read: Mutex::default() }
    }

    pub async fn own_namespace(&self) -> Result<String, ReadError> {
        Ok(self.connection.default_namespace().await?.to_string())
    }

    /// Whether the recorded UIDs pass a test. Only a read that is newer than the question can say no.
    pub async fn satisfy(&self, holds: impl Fn(&HashSet<Uid>) -> bool) -> Result<bool, ReadError> {
        let asked_at = Instant::now();
        let mut last_read = self.last_read.lock().await;
        let settles_it = |permits: &AllowedUids| {
            permits.asked_at >= asked_at
                || permits.asked_at.elapsed() < MAX_AGE && permits.uids.as_ref().is_ok_and(&holds)
        };
        let permits = match &mut *last_read {
            Some(permits) if settles_it(permits) => permits,
            outdated => {
                let asked_at = Instant::now();
                let reading = (|| self.read()).retry(retries()).when(|error| error.is_passing() || error.is_outage());
                outdated.insert(AllowedUids { asked_at, uids: reading.await })
            }
        };
        permits.uids.as_ref().map(holds).map_err(Clone::clone)
    }

    async fn read(&self) -> Result<HashSet<Uid>, ReadError> {
        let mut query = Query::new("events.k8s.io", "v1", "events", true);
        query.namespace = Some(self.own_namespace().await?);
        query.labels = Some(PERMIT_LABEL.into());
        let mut uids = HashSet::new();
        let add = |json: &[u8]| {
            if let Ok(Stored { metadata }) = serde_json::from_slice(json)
                && let Some(recorded) = metadata.annotations.unwrap_or_default().get(UIDS_ANNOTATION)
            {
                uids.extend(recorded.split_whitespace().map(Uid::parse));
            }
        };
        query.list(&self.connection, add).await?;
        uids.remove(&Uid::default());
        Ok(uids)
    }

    pub async fn write(&self, Record { mut target, note, uids, is_permit }: Record) -> anyhow::Result<()> {
        let namespace = self.own_namespace().await?;
        // The API server takes an Event about an object without a namespace only in `default` and `kube-system`.
        target.namespace.get_or_insert_with(|| namespace.clone());
        for uids in uids.chunks(UIDS_PER_EVENT) {
            let metadata = ObjectMeta {
                namespace: Some(namespace.clone()),
                labels: is_permit.then(|| [(PERMIT_LABEL.into(), "true".into())].into()),
                annotations: Some([(UIDS_ANNOTATION.into(), uids.join(" "))].into()),
                ..ObjectMeta::default()
            };
            let occurrence = Occurrence {
                regarding: target.clone(),
                type_: "Normal",
                reason: "DeletionAllowed",
                action: "Delete",
                note: note.clone(),
            };
            let create = || occurrence.clone().record_as(metadata.clone(), self.connection.client(PATIENCE));
            let may_pass = |error: &kube::Error| !matches!(error, kube::Error::Api(status) if status.code < 429);
            create.retry(retries()).when(may_pass).await?;
        }
        Ok(())
    }
}
