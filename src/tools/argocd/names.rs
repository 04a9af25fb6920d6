//! Argo CD's kinds, keys and field managers.

use std::sync::LazyLock;

use crate::{
    model::{ConfigObject, ConfigRole, Kind, kinds},
    tools::{consequences::Manner, field_managers::is_one_of},
};

pub static APPLICATION: LazyLock<Kind> = LazyLock::new(|| Kind::new("argoproj.io", "Application"));
pub static APPLICATION_SET: LazyLock<Kind> = LazyLock::new(|| Kind::new("argoproj.io", "ApplicationSet"));
pub static PROJECT: LazyLock<Kind> = LazyLock::new(|| Kind::new("argoproj.io", "AppProject"));
pub static CONFIG: LazyLock<ConfigObject> = LazyLock::new(|| ConfigObject {
    kind: kinds::CONFIG_MAP.clone(),
    name: "argocd-cm".into(),
    configures: APPLICATION.clone(),
    role: ConfigRole::Settings,
});
pub static PARAMETERS: LazyLock<ConfigObject> = LazyLock::new(|| ConfigObject {
    kind: kinds::CONFIG_MAP.clone(),
    name: "argocd-cmd-params-cm".into(),
    configures: APPLICATION_SET.clone(),
    role: ConfigRole::Workload,
});
/// The controller is a StatefulSet, unless it shares out clusters dynamically.
pub static CONTROLLER_DEPLOYMENT: LazyLock<ConfigObject> = LazyLock::new(|| ConfigObject {
    kind: kinds::DEPLOYMENT.clone(),
    name: CONTROLLER.into(),
    configures: APPLICATION.clone(),
    role: ConfigRole::Workload,
});

pub const CONTROLLER: &str = "argocd-application-controller";
pub const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
pub const SKIP_RECONCILE: &str = "argocd.argoproj.io/skip-reconcile";
pub const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
pub const INSTALLATION_ID: &str = "argocd.argoproj.io/installation-id";
pub const INSTANCE_LABEL: &str = "argocd.argoproj.io/instance";
pub const DEFAULT_LABEL_KEY: &str = "app.kubernetes.io/instance";
pub const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
pub const COMPARE_OPTIONS: &str = "argocd.argoproj.io/compare-options";
pub const HOOK: &str = "argocd.argoproj.io/hook";
/// The first of these that an object has gives its wave.
pub const WAVES: [&str; 2] = ["argocd.argoproj.io/sync-wave", "helm.sh/hook-weight"];
/// Argo CD renders charts itself, and honours these two of Helm's annotations.
pub const HELM_HOOK: &str = "helm.sh/hook";
pub const HELM_POLICY: &str = "helm.sh/resource-policy";

/// RBAC kinds are applied under the name of its binary.
pub fn is_argo_cd(field_manager: &str) -> bool {
    is_one_of(field_manager, &["argocd-controller", "argocd-application-controller", "argocd"])
}

/// Whether a finalizer has an Application's members deleted.
pub fn is_cascading(finalizer: &str) -> bool {
    matches!(finalizer.strip_prefix(FINALIZER), Some("" | "/foreground" | "/background"))
}

/// Whether a finalizer has an Application's delete hooks run.
pub fn is_hook_finalizer(finalizer: &str) -> bool {
    ["pre", "post"].iter().any(|phase| finalizer.starts_with(&format!("{phase}-delete-finalizer.argocd.argoproj.io")))
}

/// Whether an owner makes its dependent from a template, and deletes it once that no longer gives it.
pub fn is_generator(owner: &Kind, dependent: &Kind) -> bool {
    *owner == *APPLICATION_SET && *dependent == *APPLICATION
}

/// Whether people sync and delete such a manager through Argo CD's own command.
pub fn is_driven_by_hand(kind: &Kind) -> bool {
    *kind == *APPLICATION
}

/// How people usually delete an object of this kind.
pub fn usual_manner(kind: &Kind) -> Manner {
    if is_driven_by_hand(kind) { Manner::ViaTool } else { Manner::Plain }
}

/// Whether a ServiceAccount carries out what people ask of Argo CD. Its chart may put the release's name in front.
pub fn acts_for_people(account: &str) -> bool {
    ["argocd-server", "argocd-manager"].iter().any(|name| account.ends_with(name))
}
