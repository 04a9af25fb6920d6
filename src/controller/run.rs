//! Starts the controller's parts, and stops them on a signal.

use std::sync::Arc;

use anyhow::Context;
use axum::Router;
use tokio::sync::{mpsc, watch};

use super::{
    election::Election,
    guard::{self, Guard},
    http,
    metrics::{Instruments, MetricsSnapshot, Scrape},
    options::Options,
    preflight,
    state::Controller,
};
use crate::{model::Settings, source::Connections, tools::new_index};

/// Runs until SIGTERM or SIGINT.
pub async fn run(connections: Connections, settings: Settings, options: Options) -> anyhow::Result<()> {
    // What one burst freed would otherwise still be resident during the next.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    let stop = stop_signal().context("can't handle signals")?;
    let listener = tokio::net::TcpListener::bind(options.listen).await;
    let listener = listener.with_context(|| format!("can't listen on {}; pass another --listen", options.listen))?;
    let options = Options { listen: listener.local_addr()?, ..options };
    // Each watch takes a socket, and the usual soft limit of 1,024 is less than some clusters have kinds.
    let open_files = rlimit::increase_nofile_limit(1 << 20).context("can't raise the limit on open files")?;
    let (routes, work) = start(connections, settings, options, open_files as usize, stop)?;
    tokio::select! {
        result = work => result.inspect(|()| tracing::info!("stopped")),
        result = axum::serve(listener, routes) => result.context("can't serve metrics"),
    }
}

/// The controller's HTTP routes, and its work, which goes on until `stop`.
pub(super) fn start(
    connections: Connections,
    settings: Settings,
    options: Options,
    open_files: usize,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<(Router, impl Future<Output = anyhow::Result<()>>)> {
    let index = new_index(Arc::new(settings));
    let instruments = Instruments::default();
    let (guard_status, reviewer, cluster_writes) =
        match guard::start(&options.guard, &connections, &index, &instruments)? {
            Some(Guard { status, reviewer, cluster_writes }) => (Some(status), Some(reviewer), Some(cluster_writes)),
            None => (None, None, None),
        };
    let (is_ready, mut readiness) = watch::channel(false);
    let (scrape, mut scrapes) = mpsc::channel(1);
    let routes = http::routes(instruments.clone(), guard_status, scrape, readiness.clone());
    let work = async move {
        let mut stop = std::pin::pin!(stop);
        let namespace = tokio::select! {
            namespace = preflight::check(connections.local()) => namespace?,
            () = answer_before_start(&mut scrapes) => return Ok(()),
            () = &mut stop => return Ok(()),
        };
        tracing::info!(version = env!("CARGO_PKG_VERSION"), %namespace, listen = %options.listen, "started");
        let (mut election, leadership) =
            Election::new(options.leader_elect, connections.local(), &namespace, instruments.clone());
        let campaign = async {
            // A replica that can't judge yet would only keep the Lease from one that can.
            drop(readiness.wait_for(|is_ready| *is_ready).await);
            election.campaign().await;
        };
        let cluster_writes = async {
            match cluster_writes {
                Some(cluster_writes) => cluster_writes.run(&namespace, &instruments).await,
                None => std::future::pending().await,
            }
        };
        let controller =
            Controller::new(connections, index, options, namespace.clone(), instruments.clone(), reviewer, open_files);
        tokio::select! {
            () = controller.run(is_ready, leadership, scrapes) => {}
            () = campaign => {}
            () = cluster_writes => {}
            () = stop => {}
        }
        election.resign().await;
        Ok(())
    };
    Ok((routes, work))
}

async fn answer_before_start(scrapes: &mut mpsc::Receiver<Scrape>) {
    while let Some(reply) = scrapes.recv().await {
        drop(reply.send(MetricsSnapshot::default()));
    }
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
