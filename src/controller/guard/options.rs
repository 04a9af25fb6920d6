//! The guard's flags.

use std::{net::SocketAddr, path::PathBuf};

use crate::{controller::address::address, model::text::is_object_name};

#[derive(Debug, clap::Args)]
pub struct GuardOptions {
    /// Serve the validating webhook that refuses a DELETE which would destroy data; `audit` only warns
    #[arg(long = "guard", value_enum, value_name = "MODE", requires = "guard_listen")]
    pub(super) mode: Option<Mode>,
    /// Let a deletion through when the guard can't rule on it, even one that can't be undone
    #[arg(long, requires = "mode")]
    pub(super) guard_fail_open: bool,
    /// Where the guard serves HTTPS
    #[arg(long, value_parser = address, value_name = "ADDRESS", requires = "mode")]
    pub(super) guard_listen: Option<SocketAddr>,
    /// A folder with the guard's tls.crt and tls.key; without it, the guard issues its own
    #[arg(long, value_name = "FOLDER", requires = "mode")]
    pub(super) guard_tls_dir: Option<PathBuf>,
    /// The Secret that holds the guard's own certificate, and the ValidatingWebhookConfiguration that must trust it
    #[arg(long, default_value = "kube-ownership-guard", value_parser = name, value_name = "NAME", requires = "mode")]
    pub(super) guard_name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Mode {
    Deny,
    Audit,
}

fn name(text: &str) -> Result<String, &'static str> {
    is_object_name(text).then(|| text.into()).ok_or("not an object's name")
}
