//! Discovers one cluster again whenever that is asked for, and until its catalog is complete.

use std::{sync::Arc, time::Duration};

use futures::FutureExt;
use tokio::{
    sync::{Notify, oneshot},
    time::sleep,
};

use super::{
    Connection,
    discovery::{self, Expected},
};
use crate::model::Catalog;
use crate::model::backoff;

/// CRDs come in bursts.
const DELAY: Duration = Duration::from_millis(200);
/// Discovery lags a little behind the CRD that changed it.
const LAG: Duration = Duration::from_secs(2);

/// The two ends of a round of discovery.
pub enum DiscoveryEvent {
    /// The round waits to be told what to expect.
    Started(oneshot::Sender<Expected>),
    /// `None` if it failed.
    Finished(Option<Catalog>),
}

pub async fn run<F: Future>(connection: Arc<Connection>, asked: Arc<Notify>, send: impl Fn(DiscoveryEvent) -> F) {
    let mut delays = backoff::for_reads();
    let mut was_asked = false;
    let mut was_failing = false;
    loop {
        let (reply, expected) = oneshot::channel();
        send(DiscoveryEvent::Started(reply)).await;
        let Ok(expected) = expected.await else { return };
        let mut result = discovery::discover(&connection).await;
        match &mut result {
            Ok(catalog) => discovery::verify_absences(&connection, expected, catalog).await,
            Err(_) if was_failing => {}
            Err(error) => tracing::warn!(cluster = %connection.cluster, %error, "discovery failed; retrying"),
        }
        was_failing = result.is_err();
        let retry = if result.as_ref().is_ok_and(Catalog::is_complete) {
            delays = backoff::for_reads();
            was_asked.then_some(LAG)
        } else {
            delays.next()
        };
        send(DiscoveryEvent::Finished(result.ok())).await;
        was_asked = tokio::select! {
            () = asked.notified() => true,
            () = sleep(retry.unwrap_or_default()), if retry.is_some() => false,
        };
        if was_asked {
            sleep(DELAY).await;
            // The coming round answers every request made so far.
            asked.notified().now_or_never();
        }
    }
}
