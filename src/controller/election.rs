//! Leader election on a Lease.
//!
//! The library campaigns and renews, but doesn't say when a renewal succeeded, and takes a Lease that it merely reads
//! with its own name in it for one that it holds. So leadership is read off its requests instead.

use std::{sync::Arc, time::Duration};

use http::{Method, Request, Response};
use k8s_openapi::api::coordination::v1::Lease;
use kube::{Client, client::Body};
use kube_lease_manager::{LeaseManager, LeaseManagerBuilder, LeaseManagerError};
use tokio::{
    sync::watch,
    time::{Instant, sleep, sleep_until, timeout},
};

use super::metrics::Instruments;
use crate::{
    model::{Name, backoff, text::printable},
    source::Connection,
};

const LEASE: &str = "kube-ownership";
const LEASE_SECONDS: u64 = 15;
/// The leader starts to renew this long before the Lease runs out.
const RENEW_BEFORE_SECONDS: u64 = 7;
/// A leader that can't renew stops a little before another may start.
const TERM_LENGTH: Duration = Duration::from_secs(LEASE_SECONDS - 1);
/// Short enough that a renewal which hangs can be tried again in time.
const PATIENCE: Duration = Duration::from_secs(4);
const MAX_RENEWAL_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum LeaseState {
    None,
    Until(Instant),
    /// There is no election.
    Unlimited,
}

impl LeaseState {
    fn is_held(self) -> bool {
        match self {
            Self::None => false,
            Self::Until(end) => Instant::now() < end,
            Self::Unlimited => true,
        }
    }
}

/// Whether this replica may write.
pub struct Leadership(watch::Receiver<LeaseState>);

impl Leadership {
    pub fn is_leading(&self) -> bool {
        self.0.borrow().is_held()
    }

    /// Returns when `is_leading` may have changed.
    pub async fn changed(&mut self) {
        // The sender goes only with the election, which ends the controller too.
        drop(self.0.changed().await);
    }
}

/// This replica's part in the election.
pub struct Election {
    client: Client,
    namespace: Name,
    identity: String,
    lease_state: watch::Sender<LeaseState>,
    instruments: Instruments,
    manager: Option<LeaseManager>,
}

pub fn instance_name() -> String {
    std::env::var("HOSTNAME").unwrap_or_else(|_| LEASE.into())
}

impl Election {
    pub fn new(
        is_enabled: bool,
        connection: &Arc<Connection>,
        namespace: &Name,
        instruments: Instruments,
    ) -> (Self, Leadership) {
        let identity = format!("{}_{:08x}", instance_name(), fastrand::u32(..));
        let (lease_state, leadership) =
            watch::channel(if is_enabled { LeaseState::None } else { LeaseState::Unlimited });
        let client = observing(connection.client(PATIENCE), identity.clone(), lease_state.clone());
        let election = Self { client, namespace: namespace.clone(), identity, lease_state, instruments, manager: None };
        (election, Leadership(leadership))
    }

    /// Campaigns and renews for ever.
    pub async fn campaign(&mut self) {
        if *self.lease_state.borrow() == LeaseState::Unlimited {
            return std::future::pending().await;
        }
        let expiry = expire(self.lease_state.clone());
        let retries = async {
            let mut delays = backoff::for_reads();
            let mut last = LeaseState::None;
            loop {
                let Err(error) = self.next_change().await else { continue };
                self.instruments.count_error("lease");
                tracing::warn!(error = %printable(&error.to_string()), "can't use the Lease {}/{LEASE}", self.namespace);
                let lease_state = *self.lease_state.borrow();
                if lease_state.is_held() && std::mem::replace(&mut last, lease_state) != lease_state {
                    delays = backoff::for_reads();
                }
                let delay = delays.next().unwrap_or_default();
                sleep(if lease_state.is_held() { delay.min(MAX_RENEWAL_PAUSE) } else { delay }).await;
            }
        };
        tokio::select! { () = expiry => {}, () = retries => {} }
    }

    async fn next_change(&mut self) -> Result<(), LeaseManagerError> {
        let manager = match &self.manager {
            Some(manager) => manager,
            None => {
                let builder = LeaseManagerBuilder::new(self.client.clone(), LEASE).with_namespace(&*self.namespace);
                let builder =
                    builder.with_identity(&self.identity).with_duration(LEASE_SECONDS).with_grace(RENEW_BEFORE_SECONDS);
                self.manager.insert(builder.build().await?)
            }
        };
        // Starting over reads the Lease afresh, and makes it again if it was deleted.
        manager.changed().await.map(drop).inspect_err(|_| self.manager = None)
    }

    /// Frees the Lease for a standby, if this replica holds it.
    pub async fn resign(self) {
        let Some(manager) = self.manager else { return };
        if !matches!(timeout(Duration::from_secs(2), manager.release()).await, Ok(Ok(()))) {
            tracing::warn!("can't release the Lease; it will run out by itself");
        }
    }
}

/// Ends each term that isn't renewed in time.
async fn expire(lease_state: watch::Sender<LeaseState>) {
    let mut changes = lease_state.subscribe();
    loop {
        let current = *changes.borrow_and_update();
        let end = if let LeaseState::Until(end) = current { Some(end) } else { None };
        tokio::select! {
            biased;
            _ = changes.changed() => {}
            () = sleep_until(end.unwrap_or_else(Instant::now)), if end.is_some() => drop(lease_state.send_replace(LeaseState::None)),
        }
    }
}

/// A client that extends the term whenever it writes the Lease in our name, and ends it on seeing another's.
fn observing(client: Client, identity: String, lease_state: watch::Sender<LeaseState>) -> Client {
    let send = move |request: Request<Body>| {
        let client = client.clone();
        let identity = identity.clone();
        let lease_state = lease_state.clone();
        async move {
            let is_write = request.method() == Method::PATCH;
            let sent_at = Instant::now();
            let (head, body) = client.send(request).await?.into_parts();
            let body = body.collect_bytes().await?;
            if head.status.is_success()
                && let Ok(lease) = serde_json::from_slice::<Lease>(&body)
            {
                if lease.spec.and_then(|spec| spec.holder_identity) != Some(identity) {
                    lease_state.send_replace(LeaseState::None);
                } else if is_write {
                    lease_state.send_replace(LeaseState::Until(sent_at + TERM_LENGTH));
                }
            }
            Ok::<_, kube::Error>(Response::from_parts(head, Body::from(body)))
        }
    };
    Client::new(tower::service_fn(send), "default")
}
