//! The flags that point another command at the same cluster.

use std::path::Path;

use crate::{
    model::{LOCAL, Name, Settings},
    source::KubeconfigArgs,
};

/// `--NAME=PATH`, which holds in any folder.
pub fn path_flag(name: &str, path: &Path) -> String {
    format!("--{name}={}", std::path::absolute(path).as_deref().unwrap_or(path).display())
}

/// As kubectl and this program both take them.
pub fn cluster_flags(KubeconfigArgs { kubeconfig, context, user, groups }: &KubeconfigArgs) -> Vec<String> {
    let file = kubeconfig.iter().map(|path| path_flag("kubeconfig", path));
    let named = [("context", context.as_slice()), ("as", user.as_slice()), ("as-group", groups)];
    file.chain(named.into_iter().flat_map(|(name, values)| values.iter().map(move |value| format!("--{name}={value}"))))
        .collect()
}

/// The flags that point kubectl at any cluster that is read.
pub fn flags_to_reach(cluster: &Name, settings: &Settings, local: &KubeconfigArgs) -> Vec<String> {
    let spoke = settings.clusters.iter().find(|spoke| spoke.name == **cluster).map(|spoke| &spoke.kubeconfig);
    match spoke.or(settings.hub.as_ref().map(|hub| &hub.kubeconfig)) {
        Some(path) if *cluster != *LOCAL => vec![path_flag("kubeconfig", path)],
        _ => cluster_flags(local),
    }
}
