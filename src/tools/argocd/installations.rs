//! The installations, grouped in every way that a stamp can point at them, so that no object needs to look at them all.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use foldhash::HashSet;

use super::names::{APPLICATION, CONFIG, CONTROLLER, DEFAULT_LABEL_KEY, PROJECT};
use crate::{
    index::{Index, TrackedReader},
    model::{
        ArgoConfig, Candidates, ClusterKind, HUB, InstallationGroup, InstallationId, Installations, LOCAL,
        ManagerState, Name, ObjectId, ReadStatus, Settings, Spec, ToolConfig, Version, kinds,
    },
};

pub fn place_of(id: &ObjectId) -> InstallationId {
    InstallationId::new(id.cluster(), id.namespace())
}

/// Where the installation is that reconciles an Application.
pub fn controller_of(application: &ObjectId, state: &ManagerState) -> InstallationId {
    let namespace = state.controller_namespace.as_ref().unwrap_or(application.namespace());
    InstallationId::new(application.cluster(), namespace)
}

impl InstallationId {
    pub fn new(cluster: &Name, namespace: &Name) -> Self {
        Self { cluster: cluster.clone(), namespace: namespace.clone() }
    }
}

/// The oldest version that runs in each place. The oldest honours the fewest marks.
fn versions(index: &Index) -> BTreeMap<InstallationId, Version> {
    let mut workloads = Vec::new();
    for cluster in index.clusters() {
        for id in index.objects(&ClusterKind::new(&cluster, &kinds::STATEFUL_SET)) {
            if let Some(Spec::StatefulSet(set)) = index.spec(id) {
                workloads.extend(set.version.map(|version| (place_of(id), version)));
            }
        }
    }
    for (id, config) in index.configs().filter(|(id, _)| id.name() == CONTROLLER) {
        if let ToolConfig::Workload(Some(version)) = config {
            workloads.push((place_of(id), *version));
        }
    }
    // Of several in one place, the last to be collected counts.
    workloads.sort();
    workloads.into_iter().rev().collect()
}

impl InstallationGroup {
    fn add(&mut self, place: &InstallationId, config: Option<&ArgoConfig>) {
        self.places.insert(place.clone());
        self.by_label += usize::from(config.is_some_and(|config| config.tracks_by_label));
    }

    pub fn in_cluster(&self, cluster: &Name) -> impl Iterator<Item = &Name> {
        let from = self.places.range(InstallationId::new(cluster, &Name::default())..);
        from.take_while(move |place| place.cluster == *cluster).map(|place| &place.namespace)
    }
}

impl Installations {
    pub fn config(&self, place: &InstallationId) -> Option<&ArgoConfig> {
        self.configs.get(place).map(|config| &**config)
    }

    pub fn version(&self, place: &InstallationId, settings: &Settings) -> Option<Version> {
        settings.argocd.version.or_else(|| self.versions.get(place).copied())
    }

    pub fn applying_to(&self, cluster: &Name) -> &Candidates {
        static NONE: LazyLock<Candidates> = LazyLock::new(Candidates::default);
        self.by_cluster.get(cluster).unwrap_or(&NONE)
    }

    pub fn of(index: &Index) -> Self {
        let named = &index.settings.argocd.namespaces;
        let is_named_outright = |cluster: &Name| *cluster == *LOCAL && !named.is_empty();
        let mut configs = BTreeMap::new();
        for (id, config) in index.configs() {
            let may_be_one = !is_named_outright(id.cluster()) || named.iter().any(|name| *name == **id.namespace());
            if may_be_one && let ToolConfig::ArgoCd(config) = config {
                configs.insert(place_of(id), config.clone());
            }
        }

        let mut controllers = HashSet::default();
        // The places with more to show for an installation than a ConfigMap, which anyone can make.
        let mut proven = HashSet::default();
        for (id, record) in index.managers().filter(|(id, _)| *id.kind() == *APPLICATION) {
            if record.state().controller_namespace.is_some() {
                controllers.insert(controller_of(id, record.state()));
            } else if record.state().fault.is_none() {
                proven.insert(place_of(id));
            }
        }
        controllers.retain(|place| !is_named_outright(&place.cluster));
        controllers.extend(named.iter().map(|namespace| InstallationId::new(&LOCAL, &Name::from(&**namespace))));
        for cluster in index.clusters() {
            proven.extend(index.objects(&ClusterKind::new(&cluster, &PROJECT)).map(place_of));
        }
        // A hub's projects aren't read, and its settings are the user's word that it is one.
        proven.extend(configs.keys().filter(|place| place.cluster == *HUB).chain(&controllers).cloned());

        let of_sets = |(id, config): (&ObjectId, &ToolConfig)| match config {
            ToolConfig::SetController(settings) => Some((place_of(id), *settings)),
            _ => None,
        };
        let set_controllers = index.configs().filter_map(of_sets).collect();
        let mut installations =
            Self { configs, versions: versions(index), set_controllers, by_cluster: BTreeMap::new() };
        let places: BTreeSet<_> = installations.configs.keys().cloned().chain(controllers).collect();
        for cluster in index.clusters() {
            let candidates = installations.candidates(index, &cluster, &places, |place| proven.contains(place));
            installations.by_cluster.insert(cluster, candidates);
        }
        installations
    }

    fn candidates(
        &self,
        index: &Index,
        cluster: &Name,
        places: &BTreeSet<InstallationId>,
        is_proven: impl Fn(&InstallationId) -> bool,
    ) -> Candidates {
        let mut found = Candidates::default();
        let mut unconfigured = InstallationGroup::default();
        for manager_cluster in TrackedReader::new(index).manager_clusters(cluster, &APPLICATION) {
            let status = |kind| index.evidence_status(&ClusterKind::new(&manager_cluster, kind), "");
            if status(&APPLICATION) != ReadStatus::NotServed {
                let key = CONFIG.key(&manager_cluster);
                found.gap = found.gap.or(index.watch_status(&key.at, key.name.as_ref(), "").gap());
            }
            let hidden = status(&APPLICATION).gap().or(status(&PROJECT).gap());
            let here = || places.iter().filter(|place| place.cluster == manager_cluster);
            let has_proven = here().any(&is_proven);
            for place in here() {
                let config = self.config(place);
                let id = config.and_then(|config| config.installation_id.as_ref());
                if !is_proven(place) {
                    found.unproven_ids.extend(id.cloned().zip(hidden));
                    // Beside a real installation it is a stray copy. Alone it is the best guess at the settings.
                    if has_proven && hidden.is_none() {
                        continue;
                    }
                } else if let Some(id) = id {
                    found.by_id.entry(id.clone()).or_default().add(place, config);
                }
                found.all.add(place, config);
                if id.is_none() || config.is_some_and(|config| config.tracks_by_label) {
                    found.without_id.add(place, config);
                }
                match config {
                    Some(known) => found.by_label_key.entry(known.label_key().into()).or_default().add(place, config),
                    None => unconfigured.add(place, None),
                }
            }
        }
        for group in found.by_label_key.values_mut() {
            group.places.extend(unconfigured.places.iter().cloned());
        }
        found
    }
}

impl Candidates {
    /// The installations that find their objects by this label. With no settings to go by, it is the default one.
    pub fn tracking_with(&self, key: &Name) -> Option<&InstallationGroup> {
        if self.by_label_key.is_empty() {
            (**key == *DEFAULT_LABEL_KEY).then_some(&self.all)
        } else {
            self.by_label_key.get(key)
        }
    }
}

/// Whether Argo CD runs in an object's namespace, and so may read anything there by name.
pub fn lives_beside(index: &Index, object: &ObjectId) -> bool {
    let installations = &index.summaries().installations;
    installations.applying_to(object.cluster()).all.places.contains(&place_of(object))
}
