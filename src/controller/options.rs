//! The flags of `run`.

use std::{net::SocketAddr, time::Duration};

use super::{address::address, guard::GuardOptions};
use crate::model::text::is_namespace_name;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// How long a finding must hold before it is published
    #[arg(long, default_value = "30s", value_parser = settle_period, value_name = "DURATION")]
    pub(super) settle: Duration,
    /// Where to serve /metrics, /healthz and /readyz
    #[arg(long, default_value = "127.0.0.1:8080", value_parser = address, value_name = "ADDRESS")]
    pub(super) listen: SocketAddr,
    /// Write only while holding the Lease kube-ownership in the controller's namespace
    #[arg(long, num_args = 0..=1, require_equals = true, default_value = "false", default_missing_value = "true", action = clap::ArgAction::Set, value_name = "BOOL")]
    pub(super) leader_elect: bool,
    /// Gather every report in this namespace
    #[arg(long, value_name = "NAMESPACE", value_parser = namespace)]
    pub(super) report_namespace: Option<String>,
    /// Put a manager's report in its own namespace, or in the one that it deploys to
    #[arg(long, value_enum, default_value = "subject", value_name = "WHERE")]
    pub(super) report_placement: Placement,
    /// The most reports to write a second
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..), value_name = "N")]
    pub(super) write_rate: u32,
    /// The most live reads a second, to confirm problems
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..), value_name = "N")]
    pub(super) read_rate: u32,
    #[command(flatten)]
    pub(super) guard: GuardOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(super) enum Placement {
    Subject,
    Destination,
}

fn settle_period(text: &str) -> Result<Duration, String> {
    let period = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if period <= Duration::from_secs(24 * 3600) { Ok(period) } else { Err("the longest is 24h".into()) }
}

fn namespace(text: &str) -> Result<String, &'static str> {
    is_namespace_name(text).then(|| text.into()).ok_or("not a namespace's name")
}
