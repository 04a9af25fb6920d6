//! One write of one report, through `kube::Api`.
//!
//! Every write carries a precondition, because a Lease doesn't stop a leader that was paused.

use std::{fmt::Debug, time::Duration};

use kube::{
    Api, Client, Resource, ResourceExt,
    api::{DeleteParams, PostParams, Preconditions},
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::time::Instant;

use super::{events::announce, metrics::Instruments, stored::ReportScope};
use crate::{
    model::text::escaped,
    report::{Report, ReportKey},
};

/// Room for an admission webhook's explanation.
const MAX_REASON: usize = 1024;

/// What to do to a stored report.
pub enum Write {
    /// Creates it, or replaces the resourceVersion that it names. `was_clean` is `None` if there is none yet.
    Put {
        report: Report,
        was_clean: Option<Option<bool>>,
    },
    Delete(Preconditions),
}

/// How a write ended.
pub enum Written {
    /// With what is stored now.
    Done(Option<Report>),
    /// Our watch on the reports is behind, or dead. This is what is really stored.
    Conflict(Option<Report>),
    Refused {
        reason: String,
        retry_after: Duration,
    },
}

/// The API server, as the place where reports are stored.
#[derive(Clone)]
pub struct ReportApi {
    pub client: Client,
    pub field_manager: String,
    pub instruments: Instruments,
}

impl ReportApi {
    pub async fn write(self, key: ReportKey, write: Write) -> Written {
        let client = self.client.clone();
        let started = Instant::now();
        let (report, was_clean, preconditions) = match write {
            Write::Put { report, was_clean } => (Some(report), was_clean, None),
            Write::Delete(preconditions) => (None, None, Some(preconditions)),
        };
        let written = match (report, ReportScope::of(&key)) {
            (Some(Report::Subject(report)), _) => {
                self.put(Api::namespaced(client, &key.namespace), *report, Report::Subject).await
            }
            (Some(Report::Cluster(report)), _) => self.put(Api::all(client), *report, Report::Cluster).await,
            (None, ReportScope::Namespaced) => {
                self.delete(Api::namespaced(client, &key.namespace), &key, preconditions, Report::Subject).await
            }
            (None, ReportScope::Cluster) => self.delete(Api::all(client), &key, preconditions, Report::Cluster).await,
        };
        self.instruments.write_seconds.observe(started.elapsed().as_secs_f64());
        if let Ok(Written::Done(Some(report))) = &written
            && let Err(error) = announce(self.client, report, was_clean).await
        {
            self.instruments.count_error("event");
            tracing::warn!(error = reason(&error), "can't record an Event");
        }
        written.unwrap_or_else(|error| {
            let details = if let kube::Error::Api(status) = &error { status.details.as_ref() } else { None };
            let seconds = details.map_or(0, |details| details.retry_after_seconds.min(300));
            Written::Refused { reason: reason(&error), retry_after: Duration::from_secs(seconds.into()) }
        })
    }

    async fn put<K: ReportKind>(&self, api: Api<K>, report: K, wrap: fn(Box<K>) -> Report) -> kube::Result<Written> {
        let name = report.name_any();
        let exists = report.resource_version().is_some();
        let parameters = PostParams { field_manager: Some(self.field_manager.clone()), dry_run: false };
        let result = if exists {
            api.replace(&name, &parameters, &report).await
        } else {
            api.create(&parameters, &report).await
        };
        match result {
            Ok(stored) => {
                self.instruments.count_write(if exists { "update" } else { "create" });
                Ok(Written::Done(Some(wrap(Box::new(stored)))))
            }
            Err(kube::Error::Api(status)) if status.code == 404 && exists => Ok(Written::Conflict(None)),
            Err(error) => on_conflict(error, &api, &name, wrap).await,
        }
    }

    async fn delete<K: ReportKind>(
        &self,
        api: Api<K>,
        key: &ReportKey,
        preconditions: Option<Preconditions>,
        wrap: fn(Box<K>) -> Report,
    ) -> kube::Result<Written> {
        match api.delete(&key.name, &DeleteParams { preconditions, ..DeleteParams::default() }).await {
            Ok(_) => self.instruments.count_write("delete"),
            Err(kube::Error::Api(status)) if status.code == 404 => {}
            Err(error) => return on_conflict(error, &api, &key.name, wrap).await,
        }
        Ok(Written::Done(None))
    }
}

trait ReportKind: Resource + Clone + Debug + Serialize + DeserializeOwned {}

impl<K: Resource + Clone + Debug + Serialize + DeserializeOwned> ReportKind for K {}

async fn on_conflict<K: ReportKind>(
    error: kube::Error,
    api: &Api<K>,
    name: &str,
    wrap: fn(Box<K>) -> Report,
) -> kube::Result<Written> {
    match error {
        kube::Error::Api(status) if status.code == 409 => {
            Ok(Written::Conflict(api.get_opt(name).await?.map(Box::new).map(wrap)))
        }
        error => Err(error),
    }
}

/// The server's own words. They are about our report or Event, so unlike other answers they can't quote a Secret.
fn reason(error: &kube::Error) -> String {
    let text = match error {
        kube::Error::Api(status) => format!("{} {}: {}", status.code, status.reason, status.message),
        error => error.to_string(),
    };
    escaped(&text[..text.floor_char_boundary(MAX_REASON)])
}
