//! The installations, grouped in every way that a stamp can point at them, so that no object needs to look at them all.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use super::{
    application::Options,
    config::Config,
    names::{APPLICATION, CONFIG, DEFAULT_LABEL_KEY, PROJECT},
};
use crate::{
    index::{Index, TrackedReader},
    model::{ClusterKind, Details, Gap, HUB, LOCAL, ManagerState, Name, ObjectId, ReadStatus},
};

/// An installation's cluster and namespace.
pub type Place = (Name, Name);

pub fn place_of(id: &ObjectId) -> Place {
    (id.cluster().clone(), id.namespace().clone())
}

/// Where the installation is that reconciles an Application.
pub fn controller_of(application: &ObjectId, state: &ManagerState) -> Place {
    let namespace = Options::of(state).controller_namespace.as_ref().unwrap_or(application.namespace());
    (application.cluster().clone(), namespace.clone())
}

/// Some installations.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    pub places: BTreeSet<Place>,
    /// How many of them track by label.
    pub by_label: usize,
}

impl Group {
    fn add(&mut self, place: &Place, config: Option<&Config>) {
        self.places.insert(place.clone());
        self.by_label += usize::from(config.is_some_and(|config| config.tracks_by_label));
    }

    pub fn in_cluster(&self, cluster: &Name) -> impl Iterator<Item = &Name> {
        let from = self.places.range((cluster.clone(), Name::default())..);
        from.take_while(move |(known, _)| known == cluster).map(|(_, namespace)| namespace)
    }
}

/// The installations that can apply to one cluster.
#[derive(Debug, Default, PartialEq)]
pub struct Candidates {
    pub all: Group,
    /// Those that stamp no installation ID.
    pub without_id: Group,
    pub by_id: BTreeMap<Name, Group>,
    pub by_label_key: BTreeMap<Name, Group>,
    /// The IDs of settings that may or may not have an Argo CD behind them, with what keeps that from being known.
    pub unproven_ids: BTreeMap<Name, Gap>,
    /// Why some installation's settings can't be read.
    pub gap: Option<Gap>,
}

/// Every installation that is known by its `argocd-cm`, or by the Applications that it has reconciled.
#[derive(Debug, Default, PartialEq)]
pub struct Installations {
    configs: BTreeMap<Place, Details>,
    by_cluster: BTreeMap<Name, Candidates>,
}

impl Installations {
    pub fn known<'a>(reader: &TrackedReader<'a>) -> &'a Self {
        static NONE: LazyLock<Installations> = LazyLock::new(Installations::default);
        reader.summary(&APPLICATION).and_then(Details::get).unwrap_or(&NONE)
    }

    pub fn config(&self, place: &Place) -> Option<&Config> {
        self.configs.get(place)?.get()
    }

    pub fn applying_to(&self, cluster: &Name) -> &Candidates {
        static NONE: LazyLock<Candidates> = LazyLock::new(Candidates::default);
        self.by_cluster.get(cluster).unwrap_or(&NONE)
    }

    pub fn of(index: &Index) -> Self {
        let named = &index.settings.argocd.namespaces;
        let is_named_outright = |cluster: &Name| *cluster == *LOCAL && !named.is_empty();
        let configs = index.configs().filter(|(_, config)| config.get::<Config>().is_some());
        let mut configs: BTreeMap<_, _> = configs.map(|(id, config)| (place_of(id), config.clone())).collect();
        configs.retain(|(cluster, namespace), _| {
            !is_named_outright(cluster) || named.iter().any(|name| *name == **namespace)
        });

        let (mut controllers, mut backed) = (foldhash::HashSet::default(), foldhash::HashSet::default());
        for (id, record) in index.managers().filter(|(id, _)| *id.kind() == *APPLICATION) {
            if Options::of(record.state()).controller_namespace.is_some() {
                controllers.insert(controller_of(id, record.state()));
            } else if record.state().fault.is_none() {
                backed.insert(place_of(id));
            }
        }
        controllers.retain(|(cluster, _)| !is_named_outright(cluster));
        controllers.extend(named.iter().map(|namespace| (LOCAL.clone(), Name::from(&**namespace))));
        for cluster in index.clusters() {
            backed.extend(index.objects(&ClusterKind::new(&cluster, &PROJECT)).map(place_of));
        }
        // A hub's projects aren't read, and its settings are the user's word that it is one.
        backed.extend(configs.keys().filter(|(cluster, _)| *cluster == *HUB).chain(&controllers).cloned());

        let mut installations = Self { configs, by_cluster: BTreeMap::new() };
        let places: BTreeSet<_> = installations.configs.keys().cloned().chain(controllers).collect();
        for cluster in index.clusters() {
            let candidates = installations.candidates(index, &cluster, &places, |place| backed.contains(place));
            installations.by_cluster.insert(cluster, candidates);
        }
        installations
    }

    fn candidates(
        &self,
        index: &Index,
        cluster: &Name,
        places: &BTreeSet<Place>,
        is_backed: impl Fn(&Place) -> bool,
    ) -> Candidates {
        let mut found = Candidates::default();
        let mut unconfigured = Group::default();
        for home in TrackedReader::new(index).homes(cluster, &APPLICATION) {
            let status = |kind| index.evidence_status(&ClusterKind::new(&home, kind), "");
            if status(&APPLICATION) != ReadStatus::NotServed {
                let key = CONFIG.key(&home);
                found.gap = found.gap.or(index.watch_status(&key.at, key.name.as_ref(), "").gap());
            }
            let hidden = status(&APPLICATION).gap().or(status(&PROJECT).gap());
            let here = || places.iter().filter(|(known, _)| *known == home);
            let has_backed = here().any(&is_backed);
            for place in here() {
                let config = self.config(place);
                let id = config.and_then(|config| config.installation_id.as_ref());
                if !is_backed(place) {
                    found.unproven_ids.extend(id.cloned().zip(hidden));
                    // Beside a real installation it is a stray copy. Alone it is the best guess at the settings.
                    if has_backed && hidden.is_none() {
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
        found.by_label_key.values_mut().for_each(|group| group.places.extend(unconfigured.places.iter().cloned()));
        found
    }
}

impl Candidates {
    /// The installations that find their objects by this label. With no settings to go by, it is the default one.
    pub fn tracking_with(&self, key: &Name) -> Option<&Group> {
        if self.by_label_key.is_empty() {
            (**key == *DEFAULT_LABEL_KEY).then_some(&self.all)
        } else {
            self.by_label_key.get(key)
        }
    }
}
