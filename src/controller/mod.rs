//! `kube-ownership run`: follows the clusters, and as leader keeps the reports stored.
//!
//! Everything runs on one thread, and no lock is held across an await, so each verdict reads one state of the index.

mod election;
mod events;
mod http;
mod leader;
mod metrics;
mod preflight;
mod reconciler;
mod stored;

use std::{
    net::SocketAddr,
    sync::{Arc, atomic::AtomicBool, atomic::Ordering},
    time::Duration,
};

use anyhow::Context;
use parking_lot::Mutex;
use tokio::task::JoinSet;

use self::{election::Election, leader::Term, metrics::Instruments};
use crate::{
    report::ReportNamer,
    source::{World, follow},
    verdict::FindingCache,
};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// How long a finding must hold before it is published
    #[arg(long, default_value = "30s", value_parser = settle_period, value_name = "DURATION")]
    settle: Duration,
    /// Where to serve /metrics, /healthz and /readyz
    #[arg(long, default_value = "127.0.0.1:8080", value_parser = address, value_name = "ADDRESS")]
    listen: SocketAddr,
    /// Write only while holding the Lease kube-ownership in the controller's namespace
    #[arg(long, num_args = 0..=1, require_equals = true, default_value = "false", default_missing_value = "true", action = clap::ArgAction::Set, value_name = "BOOL")]
    leader_elect: bool,
    /// Gather every report in this namespace
    #[arg(long, value_name = "NAMESPACE", value_parser = namespace)]
    report_namespace: Option<String>,
    /// The most reports to write a second
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..), value_name = "N")]
    write_rate: u32,
    /// The most live reads a second, to confirm problems
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..), value_name = "N")]
    read_rate: u32,
}

fn settle_period(text: &str) -> Result<Duration, String> {
    let period = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if period <= Duration::from_secs(24 * 3600) { Ok(period) } else { Err("the longest is 24h".into()) }
}

/// Also takes `:8080`, as Go programs do.
fn address(text: &str) -> Result<SocketAddr, std::net::AddrParseError> {
    if text.starts_with(':') { format!("0.0.0.0{text}").parse() } else { text.parse() }
}

fn namespace(text: &str) -> Result<String, &'static str> {
    crate::model::text::is_namespace_name(text).then(|| text.into()).ok_or("not a namespace's name")
}

pub struct Controller {
    world: Arc<World>,
    options: Options,
    cache: Mutex<FindingCache>,
    /// Set while this replica leads.
    term: Mutex<Option<Arc<Term>>>,
    is_ready: AtomicBool,
    instruments: Instruments,
}

/// Runs until SIGTERM or SIGINT.
pub async fn run(world: Arc<World>, options: Options) -> anyhow::Result<()> {
    let stop = stop_signal().context("can't handle signals")?;
    let listener = tokio::net::TcpListener::bind(options.listen).await;
    let listener = listener.with_context(|| format!("can't listen on {}; pass another --listen", options.listen))?;
    let (cache, term, is_ready, instruments) = Default::default();
    let controller = Arc::new(Controller { world, options, cache, term, is_ready, instruments });
    let election = Election::new(controller.options.leader_elect);
    let result = tokio::select! {
        result = controller.work(&election, listener.local_addr()?) => result,
        result = http::serve(listener, controller.clone()) => result.context("can't serve metrics"),
        () = stop => Ok(()),
    };
    election.resign().await;
    result.inspect(|()| tracing::info!("stopped"))
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

impl Controller {
    async fn work(self: &Arc<Self>, election: &Election, listen: SocketAddr) -> anyhow::Result<()> {
        let own_namespace = preflight::check(self.world.local()).await?;
        tracing::info!(version = env!("CARGO_PKG_VERSION"), namespace = %own_namespace, %listen, "started");
        let mut followers = JoinSet::new();
        for connection in self.world.connections.values() {
            followers.spawn(follow(self.world.clone(), connection.clone()));
        }
        // Judging a half-read cluster would only make findings that must be thrown away.
        while !self.world.has_looked() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        self.is_ready.store(true, Ordering::Relaxed);
        tracing::info!(objects = self.world.index.lock().live_objects(), "first look done");

        let namer = ReportNamer { own_namespace, gather_in: self.options.report_namespace.as_deref().map(Into::into) };
        loop {
            tokio::select! {
                () = election.until(true, &self.world, &namer.own_namespace) => {}
                () = self.stand_by() => {}
            }
            tracing::info!("leading");
            tokio::select! {
                () = election.until(false, &self.world, &namer.own_namespace) => {}
                () = leader::lead(self, namer.clone()) => {}
            }
            tracing::warn!("no longer leading");
            if let Some(term) = self.term.lock().take() {
                term.desired.lock().abandon(&mut self.world.index.lock());
            }
        }
    }

    /// Keeps the verdicts warm, and writes nothing.
    async fn stand_by(&self) {
        loop {
            tokio::task::yield_now().await;
            self.cache.lock().refresh(&mut self.world.index.lock());
            self.world.changed.notified().await;
        }
    }
}
