//! Leader election on a Lease.

use std::{sync::Arc, time::Duration};

use kube_lease_manager::{LeaseManager, LeaseManagerBuilder};
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};

use crate::source::{World, backoff};

const LEASE: &str = "kube-ownership";
const LEASE_SECONDS: u64 = 15;
/// The leader renews this long before the Lease runs out, and gives a request less than that.
const RENEW_BEFORE_SECONDS: u64 = 7;
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Election {
    is_enabled: bool,
    identity: String,
    manager: Mutex<Option<Arc<LeaseManager>>>,
}

pub fn instance_name() -> String {
    std::env::var("HOSTNAME").unwrap_or_else(|_| LEASE.into())
}

impl Election {
    pub fn new(is_enabled: bool) -> Self {
        Self {
            is_enabled,
            identity: format!("{}_{:08x}", instance_name(), fastrand::u32(..)),
            manager: Mutex::default(),
        }
    }

    /// Campaigns until this replica leads, or renews until it no longer does.
    pub async fn until(&self, leading: bool, world: &World, namespace: &str) {
        if !self.is_enabled {
            if !leading {
                std::future::pending::<()>().await;
            }
            return;
        }
        for delay in backoff() {
            match self.next_change(world, namespace).await {
                Ok(leads) if leads == leading => return,
                Ok(_) => {}
                Err(error) => {
                    world.count_error("lease");
                    tracing::warn!(%error, "can't use the Lease {namespace}/{LEASE}");
                    // Starting over also makes the Lease again if it was deleted.
                    self.manager.lock().take();
                    // A leader that can't renew must assume that another has taken over.
                    if !leading {
                        return;
                    }
                    sleep(delay.min(PATIENCE)).await;
                }
            }
        }
    }

    async fn next_change(&self, world: &World, namespace: &str) -> anyhow::Result<bool> {
        let known = self.manager.lock().clone();
        let manager = match known {
            Some(manager) => manager,
            None => {
                let builder =
                    LeaseManagerBuilder::new(world.local().client(PATIENCE).await?, LEASE).with_namespace(namespace);
                let builder =
                    builder.with_identity(&self.identity).with_duration(LEASE_SECONDS).with_grace(RENEW_BEFORE_SECONDS);
                let manager = Arc::new(builder.build().await?);
                self.manager.lock().insert(manager).clone()
            }
        };
        Ok(manager.changed().await?)
    }

    /// Frees the Lease for a standby, if this replica holds it.
    pub async fn resign(&self) {
        let Some(manager) = self.manager.lock().take() else { return };
        if !matches!(timeout(Duration::from_secs(2), manager.release()).await, Ok(Ok(()))) {
            tracing::warn!("can't release the Lease; it will run out by itself");
        }
    }
}
