//! Finds out at start what the user must fix, and says it in one line.

use std::time::Duration;

use anyhow::{anyhow, bail};
use http::StatusCode;
use tokio::time::{Instant, sleep};

use super::stored::ReportScope;
use crate::model::backoff;
use crate::{
    model::Name,
    source::{Connection, ReadError},
};

/// A server that has just come up refuses requests until it has loaded its roles and CRDs.
const WARM_UP: Duration = Duration::from_secs(30);

/// Waits for the API server, and returns the controller's own namespace.
pub async fn check(connection: &Connection) -> anyhow::Result<Name> {
    let mut delays = backoff::for_reads();
    let mut last_down = None::<Instant>;
    loop {
        let probe = async |scope: ReportScope| scope.query().probe(connection).await;
        let Err(error) = probe(ReportScope::Cluster).await.and(probe(ReportScope::Namespaced).await) else {
            return Ok(connection.default_namespace().await?);
        };
        let fatal = match &error {
            ReadError::NoKubeconfig(_) => bail!(error),
            ReadError::Unauthorized => Some(anyhow!(error.clone())),
            _ if error.is(StatusCode::NOT_FOUND) => Some(anyhow!(
                "the report CRDs aren't installed; run: kube-ownership crds | kubectl apply --server-side -f -"
            )),
            _ if error.is(StatusCode::FORBIDDEN) => Some(anyhow!(
                "listing ownershipreports and clusterownershipreports is forbidden; bind the role that `kube-ownership rbac` prints"
            )),
            _ => None,
        };
        match fatal {
            Some(fatal) if last_down.is_none_or(|down| down.elapsed() > WARM_UP) => return Err(fatal),
            Some(_) => {}
            None if last_down.replace(Instant::now()).is_none() => tracing::error!("{error}. Waiting for it."),
            None => {}
        }
        sleep(delays.next().unwrap_or_default().min(Duration::from_secs(3))).await;
    }
}
