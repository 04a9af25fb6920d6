//! An installation's settings, from its `argocd-cm`.

use serde_json::Value;

use crate::{
    managers::text,
    model::{ArgoConfig, Kind, Name, ResourceFilter},
};

pub const DEFAULT_LABEL_KEY: &str = "app.kubernetes.io/instance";

/// Anyone can name a ConfigMap `argocd-cm`, and each glob is compiled.
const MAX_FILTERS: usize = 64 * 1024;

pub fn config(data: &Value) -> ArgoConfig {
    let setting = |key: &str| Some(text(&data[key]).trim()).filter(|value| !value.is_empty());
    let filters = |key: &str| {
        let yaml = Some(data[key].as_str().unwrap_or_default()).filter(|yaml| yaml.len() <= MAX_FILTERS)?;
        serde_saphyr::from_str::<Option<Vec<ResourceFilter>>>(yaml).ok().map(Option::unwrap_or_default)
    };
    let (exclusions, inclusions) = (filters("resource.exclusions"), filters("resource.inclusions"));
    ArgoConfig {
        tracks_by_label: setting("application.resourceTrackingMethod") == Some("label"),
        label_key: setting("application.instanceLabelKey").map(Name::from),
        installation_id: setting("installationID").map(Name::from),
        unreadable: exclusions.is_none() || inclusions.is_none(),
        exclusions: exclusions.unwrap_or_default(),
        inclusions: inclusions.unwrap_or_default(),
    }
}

/// Whether Argo CD may leave this kind out of its lists for the cluster at `server`.
pub fn excludes(config: Option<&ArgoConfig>, kind: &Kind, server: Option<&str>) -> bool {
    let always = kind.is("coordination.k8s.io", "Lease") || kind.group() == "metrics.k8s.io";
    always
        || config.is_some_and(|config| {
            let applies = |filter: &&ResourceFilter| filter.may_match_cluster(server);
            let mut inclusions = config.inclusions.iter().filter(applies).peekable();
            config.exclusions.iter().filter(applies).any(|filter| filter.matches_kind(kind))
                || inclusions.peek().is_some() && !inclusions.any(|filter| filter.matches_kind(kind))
        })
}
