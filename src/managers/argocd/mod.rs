//! Argo CD: an Application's list, the stamps on its members, and an installation's settings.

mod application;
mod installation;
mod tracking;

pub(super) use application::application;
pub use installation::{DEFAULT_LABEL_KEY, config, excludes};
pub use tracking::{AppName, INSTALLATION_ID, INSTANCE_LABEL, TRACKING_ID, is_truncation};
pub(super) use tracking::{marks, tracking};

/// The field manager under which Argo CD applies.
pub const WRITER: &str = "argocd-controller";
