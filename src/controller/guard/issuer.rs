//! Keeps the guard's own certificates in its Secret, and their bundle in its webhook configuration.
//!
//! Every replica does so. Each write names the resourceVersion that was read, so of two at once the second starts over.

use std::{collections::BTreeSet, convert::Infallible, sync::Arc, time::Duration};

use anyhow::{Context, anyhow, ensure};
use http::StatusCode;
use k8s_openapi::jiff::Timestamp;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};
use tokio::{
    sync::{Notify, Semaphore, watch},
    time::{sleep, timeout},
};

use super::{certificate::Tls, rotation::Certificates, status::GuardStatus};
use crate::{
    controller::metrics::Instruments,
    model::{Name, backoff},
    source::{Connection, PATIENCE, Query, ReadError, WatchEvent, WatchHandler, Watcher, identify},
    tools::{items, text},
};

const MIN_PAUSE: Duration = Duration::from_millis(250);

pub struct Issuer {
    pub connection: Arc<Connection>,
    /// Of both the Secret and the configuration.
    pub name: String,
    pub latest: watch::Sender<Option<Tls>>,
    pub status: GuardStatus,
}

/// Tells of every change to what it watches.
struct ChangeNotifier(Arc<Notify>);

impl WatchHandler for ChangeNotifier {
    type Item = ();

    fn decode(&self, json: &[u8]) -> Option<((), Box<str>)> {
        Some(((), identify(json)?.resource_version.unwrap_or_default().into()))
    }

    async fn send(&self, event: WatchEvent<()>) {
        if matches!(&event, WatchEvent::Changed(changes, _) if !changes.is_empty())
            || matches!(event, WatchEvent::ListFinished)
        {
            self.0.notify_one();
        }
    }
}

impl Issuer {
    pub async fn run(self, namespace: &Name, instruments: &Instruments) -> Infallible {
        let mut secret = Query::new("", "v1", "secrets", true);
        let mut configuration =
            Query::new("admissionregistration.k8s.io", "v1", "validatingwebhookconfigurations", false);
        secret.namespace = Some(namespace.to_string());
        secret.name = Some(self.name.clone());
        configuration.name = Some(self.name.clone());

        let changed = Arc::new(Notify::new());
        let watch = |query: &Query| {
            let watcher =
                Watcher::new(self.connection.clone(), query.clone(), ChangeNotifier(changed.clone()), Arc::default());
            watcher.run(Arc::new(Semaphore::new(1)))
        };
        let renewing = async {
            let mut delays = backoff::for_reads();
            loop {
                let wait = match self.reconcile(&secret, &configuration).await {
                    Ok(renew_at) => {
                        delays = backoff::for_reads();
                        Duration::try_from(renew_at.duration_since(Timestamp::now())).unwrap_or_default()
                    }
                    Err(error) => {
                        self.complain(&error, instruments);
                        delays.next().unwrap_or_default()
                    }
                };
                drop(timeout(wait, changed.notified()).await);
                // Something else may keep overwriting the bundle.
                sleep(MIN_PAUSE).await;
            }
        };
        tokio::join!(renewing, watch(&secret), watch(&configuration)).0
    }

    fn complain(&self, error: &anyhow::Error, instruments: &Instruments) {
        if error.downcast_ref::<ReadError>().is_some_and(|error| error.is(StatusCode::CONFLICT)) {
            return;
        }
        instruments.count_error("certificate");
        tracing::warn!(error = format!("{error:#}"), "can't keep the guard's certificate; retrying");
    }

    /// Returns when the next renewal is due.
    async fn reconcile(&self, secrets: &Query, configurations: &Query) -> anyhow::Result<Timestamp> {
        let name = &self.name;
        let configuration = self.get(configurations).await;
        let configuration =
            configuration.with_context(|| format!("can't read the ValidatingWebhookConfiguration {name}"))?;
        let webhooks = items(&configuration["webhooks"]);
        let hosts: BTreeSet<_> = webhooks.iter().filter_map(|webhook| host(&webhook["clientConfig"])).collect();
        ensure!(!hosts.is_empty(), "the ValidatingWebhookConfiguration {name} has no webhook");

        let secret =
            self.get(secrets).await.with_context(|| format!("can't read the Secret {name}, which must exist"))?;
        let stored = Certificates::from_data(&secret["data"]);
        let certificates = Certificates::due(stored.clone(), &hosts, Timestamp::now())?;
        if stored.as_ref() != Some(&certificates) {
            let data = json!({"data": certificates.to_data()});
            self.patch(secrets, &secret, data).await.with_context(|| format!("can't write the Secret {name}"))?;
            tracing::info!(renew_at = %certificates.renew_at, "issued a certificate for the guard");
        }

        let bundle = certificates.bundle();
        if webhooks.iter().any(|webhook| webhook["clientConfig"]["caBundle"] != bundle) {
            let trusting = |webhook: &Value| json!({"name": webhook["name"], "clientConfig": {"caBundle": bundle}});
            let webhooks = json!({"webhooks": webhooks.iter().map(trusting).collect::<Value>()});
            self.patch(configurations, &configuration, webhooks).await.context("can't set caBundle")?;
        }
        self.latest.send_replace(Some(certificates.current.tls()?));
        self.status.set_has_certificate(true);
        Ok(certificates.renew_at)
    }

    async fn get(&self, collection: &Query) -> Result<Value, ReadError> {
        self.connection.get(&format!("{}/{}", collection.path(), self.name), "application/json").await
    }

    /// The server's message could quote the key, so only its status is passed on.
    async fn patch(&self, collection: &Query, read: &Value, mut change: Value) -> anyhow::Result<()> {
        change["metadata"] = json!({"resourceVersion": read["metadata"]["resourceVersion"]});
        let request = kube::core::Request::new(collection.path());
        let request = request.patch(&self.name, &PatchParams::default(), &Patch::Strategic(change))?;
        let response =
            self.connection.client(PATIENCE).send(request.map(Into::into)).await.map_err(|error| anyhow!("{error}"))?;
        ensure!(response.status().is_success(), ReadError::status(response.status()));
        Ok(())
    }
}

/// The name that the API server expects in the certificate.
fn host(client_config: &Value) -> Option<String> {
    match &client_config["service"] {
        Value::Null => {
            let url: http::Uri = text(&client_config["url"]).parse().ok()?;
            Some(url.host()?.trim_matches(['[', ']']).into())
        }
        service => Some(format!("{}.{}.svc", text(&service["name"]), text(&service["namespace"]))),
    }
}
