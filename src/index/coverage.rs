//! How well each kind is seen: the catalogs, and the gaps in what was read.

use std::{collections::BTreeSet, sync::LazyLock};

use super::{Dependency, Index, live_revisions, node::Coverage};
use crate::model::{
    Catalog, ClusterKind, ConfigObject, ConfigRole, Gap, HUB, Kind, LOCAL, Name, ObjectId, ReadStatus, WatchKey,
    builtin, kinds,
};

/// A gap as reports show it. `*` stands for whatever discovery couldn't name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GapRecord {
    pub at: ClusterKind,
    /// Set if only the objects of this name are affected.
    pub name: Option<Name>,
    /// The one namespace that was read all the same.
    pub except: Option<Name>,
    pub reason: Gap,
}

static UNDISCOVERED: LazyLock<Catalog> = LazyLock::new(|| Catalog::unknown(Gap::Syncing));

impl Index {
    pub fn catalog(&self, cluster: &Name) -> &Catalog {
        self.clusters.catalogs.get(cluster).unwrap_or(&UNDISCOVERED)
    }

    pub fn kind_by_crd_name(&self, cluster: &Name, name: &str) -> Option<&Kind> {
        self.clusters.kinds_by_crd_name.get(cluster)?.get(name)
    }

    pub fn set_catalog(&mut self, cluster: &Name, new: Catalog) {
        if *self.catalog(cluster) == new {
            return;
        }
        let old = self.clusters.catalogs.insert(cluster.clone(), new.clone()).unwrap_or_else(|| UNDISCOVERED.clone());
        // Reversed, so that the first of two kinds with one plural is kept.
        let named = new.kinds.iter().rev().map(|(kind, info)| (info.crd_name(kind), kind.clone()));
        self.clusters.kinds_by_crd_name.insert(cluster.clone(), named.collect());
        let indexed = self.objects.nodes.keys().filter(|at| at.cluster == *cluster).map(|at| &at.kind);
        let affected: BTreeSet<Kind> = indexed.chain(old.kinds.keys()).chain(new.kinds.keys()).cloned().collect();

        for kind in affected {
            let at = ClusterKind::new(cluster, &kind);
            let before = old.kinds.get(&kind);
            let after = new.kinds.get(&kind);
            if before.is_some_and(|before| after.is_none_or(|after| after.namespaced != before.namespaced)) {
                let key = self.interests.key(&at);
                self.begin_list(&key);
                self.finish_list(&key);
                self.clusters.coverage.remove(&(at.clone(), None));
            }
            if old.is_namespaced(&kind) != new.is_namespaced(&kind) {
                let nodes =
                    self.objects.nodes.get(&at).into_iter().flat_map(|nodes| nodes.iter()).map(|(_, node)| node);
                self.lists
                    .misaligned
                    .extend(nodes.flat_map(|node| node.listers.iter()).map(|(manager, _)| manager.clone()));
            }
            if before != after || old.discovery_gap(kind.group()) != new.discovery_gap(kind.group()) {
                self.kind_changed(&at);
            }
        }
        self.evidence.changes.is_any = true;
        self.notify(Dependency::Catalog(cluster.clone()));
        self.work.dirty.everything = true;
    }

    /// Opens a gap, or with `None` says that the objects are fully read.
    pub fn set_gap(&mut self, key: &WatchKey, gap: Option<Gap>) {
        self.cover(key, Coverage { gap, ..Coverage::default() });
    }

    /// The same for all objects of a kind.
    pub fn set_kind_gap(&mut self, at: &ClusterKind, gap: Option<Gap>) {
        self.set_gap(&self.interests.key(at), gap);
    }

    /// Says that the objects may be read in one namespace only.
    pub fn set_read_only_in(&mut self, key: &WatchKey, namespace: &Name) {
        self.cover(key, Coverage { gap: Some(Gap::Forbidden), except: Some(namespace.clone()), not_installed: false });
    }

    /// Says that no manager of this kind exists, without saying that entries of that kind are missing.
    pub fn set_not_installed(&mut self, at: &ClusterKind) {
        self.cover(&self.interests.key(at), Coverage { gap: Some(Gap::NotInInput), except: None, not_installed: true });
    }

    fn cover(&mut self, key: &WatchKey, coverage: Coverage) {
        if self.clusters.coverage.insert((key.at.clone(), key.name.clone()), coverage.clone()) != Some(coverage) {
            self.evidence.changes.is_any = true;
            self.work.dirty.everything = true;
            if key.name.is_none() {
                self.kind_changed(&key.at);
            }
        }
    }

    fn kind_changed(&mut self, at: &ClusterKind) {
        self.work.queued_kinds.insert(at.clone());
        self.notify(Dependency::Kind(at.clone()));
        self.work.dirty.everything = true;
    }

    /// Whether some local kind is being listed, or waits for its watch to come back.
    pub fn is_catching_up(&self) -> bool {
        self.gaps().iter().any(|gap| gap.at.cluster == *LOCAL && gap.reason.is_passing())
    }

    /// How well objects of a kind are seen in a namespace; with an empty one, everywhere.
    pub fn read_status(&self, at: &ClusterKind, namespace: &str) -> ReadStatus {
        let is_excluded = self.settings.excludes(&at.kind) || at.cluster == *HUB && !self.is_read_on_a_hub(&at.kind);
        if is_excluded { ReadStatus::Excluded } else { self.watch_status(at, None, namespace) }
    }

    /// A spoke reads its hub's managers, and what can delete one.
    fn is_read_on_a_hub(&self, kind: &Kind) -> bool {
        self.is_always_read(kind) || self.interests.generators.contains(kind)
    }

    /// In any cluster, and even if it is excluded.
    fn is_always_read(&self, kind: &Kind) -> bool {
        self.interests.manager(kind).is_some()
            || self.interests.evidence.contains(kind)
            || [&*kinds::NAMESPACE, &*kinds::CRD].contains(&kind)
    }

    /// The same for managers and the tools' other evidence, which are read even if excluded.
    pub fn evidence_status(&self, at: &ClusterKind, namespace: &str) -> ReadStatus {
        if self.clusters.coverage.get(&(at.clone(), None)).is_some_and(|coverage| coverage.not_installed) {
            return ReadStatus::NotServed;
        }
        self.watch_status(at, None, namespace)
    }

    /// How well one watch sees a namespace, whether or not its kind is excluded.
    pub fn watch_status(&self, at: &ClusterKind, name: Option<&Name>, namespace: &str) -> ReadStatus {
        let catalog = self.catalog(&at.cluster);
        match catalog.kinds.get(&at.kind).map(|info| info.gap()) {
            None => return catalog.discovery_gap(at.kind.group()).map_or(ReadStatus::NotServed, ReadStatus::Gap),
            Some(Some(gap)) => return ReadStatus::Gap(gap),
            Some(None) => {}
        }
        match self.clusters.coverage.get(&(at.clone(), name.cloned())) {
            None => ReadStatus::Gap(Gap::Syncing),
            Some(Coverage { except: Some(except), .. }) if **except == *namespace => ReadStatus::Read,
            Some(coverage) => coverage.gap.map_or(ReadStatus::Read, ReadStatus::Gap),
        }
    }

    /// The kinds that tell whether a manager exists: its own, the stores that hold its revisions, or for a stored
    /// manager with no live revision all that could.
    pub fn kinds_that_show(&self, manager: &ObjectId) -> Vec<ClusterKind> {
        let Some(stored) = self.interests.stored(manager.kind()) else { return vec![manager.at().clone()] };
        let revisions = self.revisions(manager);
        let live: Vec<_> = live_revisions(&revisions).map(|revision| &revision.store).collect();
        let stores = stored.stores.iter().filter(|store| live.is_empty() || live.contains(store));
        stores.map(|store| ClusterKind::new(manager.cluster(), store)).collect()
    }

    /// Why it can't be told whether a manager exists, or what it is like now.
    pub fn manager_gap(&self, manager: &ObjectId) -> Option<Gap> {
        if self.interests.stored(manager.kind()).is_some() {
            return self
                .kinds_that_show(manager)
                .iter()
                .find_map(|store| self.read_status(store, manager.namespace()).gap());
        }
        self.evidence_status(manager.at(), manager.namespace()).gap()
    }

    /// Whether the API server stores a kind itself. An aggregated API may compute its objects, or show another kind's.
    pub fn is_stored(&self, at: &ClusterKind) -> bool {
        builtin::is_namespaced(&at.kind).is_some() || self.definition_of(at).is_some()
    }

    /// The live CRD of a kind.
    pub fn definition_of(&self, at: &ClusterKind) -> Option<ObjectId> {
        let plural = &self.catalog(&at.cluster).kinds.get(&at.kind)?.plural;
        let crd = ClusterKind::new(&at.cluster, &kinds::CRD).id("", &format!("{plural}.{}", at.kind.group()));
        self.facts(&crd).is_some().then_some(crd)
    }

    /// Whether a stored manager may have revisions that aren't seen, because their kind is in a gap or excluded.
    pub fn is_storage_unseen(&self, stored: &ObjectId) -> bool {
        let is_unseen = |store: &ClusterKind| self.read_status(store, stored.namespace()).is_unseen();
        self.kinds_that_show(stored).iter().any(is_unseen)
    }

    /// The clusters that are read, the local one first.
    pub fn clusters(&self) -> Vec<Name> {
        let others = self.settings.routes().map(|route| if route.from == *LOCAL { route.to } else { route.from });
        [LOCAL.clone()].into_iter().chain(others).collect()
    }

    /// Every kind that should be read and isn't, in order.
    pub fn gaps(&self) -> Vec<GapRecord> {
        let mut gaps = Vec::new();
        for cluster in self.clusters() {
            let catalog = self.catalog(&cluster);
            let whole = catalog.incomplete.map(|gap| ("*", gap));
            for (group, reason) in catalog.incomplete_groups.iter().map(|g| (&**g, Gap::DiscoveryFailed)).chain(whole) {
                gaps.push(GapRecord {
                    at: ClusterKind::new(&cluster, &Kind::new(group, "*")),
                    name: None,
                    except: None,
                    reason,
                });
            }
            let is_dispensable = |key: &WatchKey| {
                let mut configs = self.interests.configs.iter().filter(|config| config.key(&cluster) == *key);
                configs.any(|config| {
                    config.role == ConfigRole::Workload || !catalog.kinds.contains_key(&config.configures)
                })
            };
            for WatchKey { at, name, .. } in self.wanted(&cluster).filter(|key| !is_dispensable(key)) {
                let status = if name.is_some() {
                    self.watch_status(&at, name.as_ref(), "")
                } else {
                    self.evidence_status(&at, "")
                };
                let Some(reason) = status.gap() else { continue };
                let is_named = || match name {
                    Some(_) => self
                        .groups
                        .subjects()
                        .any(|subject| self.interests.settings().any(|config| config.configures == *subject.kind())),
                    None => {
                        self.population(&at) > 0 || self.groups.readers(&Dependency::Kind(at.clone())).next().is_some()
                    }
                };
                if !matches!(reason, Gap::NotWatchable | Gap::NotInInput) || is_named() {
                    let except = self
                        .clusters
                        .coverage
                        .get(&(at.clone(), name.clone()))
                        .and_then(|coverage| coverage.except.clone());
                    gaps.push(GapRecord { at, name, except, reason });
                }
            }
        }
        gaps.sort();
        gaps
    }

    /// The kinds served here that the `excludeKinds` setting leaves out.
    pub fn excluded_kinds(&self) -> impl Iterator<Item = &Kind> {
        self.catalog(&LOCAL).kinds.keys().filter(|kind| self.settings.names_as_excluded(kind))
    }

    /// What should be listed and watched in a cluster, and can be.
    pub fn watchable(&self, cluster: &Name) -> Vec<WatchKey> {
        let can_be =
            |key: &WatchKey| self.catalog(cluster).kinds.get(&key.at.kind).is_some_and(|info| info.gap().is_none());
        let mut wanted: Vec<_> = self.wanted(cluster).filter(can_be).collect();
        // Managers first, because the entries that arrive first are the identities that their objects then share.
        // Custom kinds last, in case there aren't sockets enough for all.
        let is_custom = |kind: &Kind| builtin::is_namespaced(kind).is_none() && !self.interests.evidence.contains(kind);
        wanted.sort_by_key(|key| (!key.is_whole, is_custom(&key.at.kind)));
        wanted
    }

    fn wanted(&self, cluster: &Name) -> impl Iterator<Item = WatchKey> {
        let is_hub = *cluster == *HUB;
        let is_evidence = |kind: &Kind| self.is_always_read(kind) || *kind == *kinds::API_SERVICE;
        let served = self.catalog(cluster).kinds.keys();
        let served = served.filter(move |kind| {
            if is_hub { self.is_read_on_a_hub(kind) } else { is_evidence(kind) || !self.settings.excludes(kind) }
        });
        let is_wanted = move |config: &&ConfigObject| match config.role {
            ConfigRole::Settings => !is_hub || self.catalog(cluster).kinds.contains_key(&config.configures),
            ConfigRole::Workload => {
                let is_installed = self.catalog(cluster).kinds.contains_key(&config.configures);
                !is_hub && is_installed && !self.settings.excludes(&config.kind)
            }
        };
        let configs = self.interests.configs.iter().filter(is_wanted);
        configs
            .map(|config| config.key(cluster))
            .chain(served.map(|kind| self.interests.key(&ClusterKind::new(cluster, kind))))
    }
}
