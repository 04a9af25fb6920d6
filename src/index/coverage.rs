//! How well each kind is seen: the catalogs, and the gaps in what was read.

use std::{collections::BTreeSet, sync::LazyLock};

use super::{Dependency, Index};
use crate::{
    managers::{manager_kind, reaches},
    model::{Catalog, ClusterKind, Gap, HUB, Kind, LOCAL, Name, ReadStatus, Settings, builtin, kinds},
};

#[derive(Clone, Default, PartialEq)]
pub struct Coverage {
    gap: Option<Gap>,
    /// The one namespace that was read in spite of the gap.
    except: Option<Name>,
    /// Files show no sign of this kind of manager.
    not_installed: bool,
}

/// A gap as reports show it. `*` stands for whatever discovery couldn't name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GapRecord {
    pub at: ClusterKind,
    /// The one namespace that was read all the same.
    pub except: Option<Name>,
    pub reason: Gap,
}

static UNDISCOVERED: LazyLock<Catalog> = LazyLock::new(|| Catalog::unknown(Gap::Syncing));

impl Index {
    pub fn catalog(&self, cluster: &Name) -> &Catalog {
        self.catalogs.get(cluster).unwrap_or(&UNDISCOVERED)
    }

    pub fn set_catalog(&mut self, cluster: &Name, new: Catalog) {
        if *self.catalog(cluster) == new {
            return;
        }
        let old = self.catalogs.insert(cluster.clone(), new.clone()).unwrap_or_else(|| UNDISCOVERED.clone());
        let indexed = self.nodes.keys().filter(|at| at.cluster == *cluster).map(|at| &at.kind);
        let affected: BTreeSet<Kind> = indexed.chain(old.kinds.keys()).chain(new.kinds.keys()).cloned().collect();
        let mut misaligned = BTreeSet::new();
        for kind in affected {
            let at = ClusterKind::new(cluster, &kind);
            let (before, after) = (old.kinds.get(&kind), new.kinds.get(&kind));
            if before.is_some_and(|before| after.is_none_or(|after| after.namespaced != before.namespaced)) {
                self.begin_list(&at);
                self.finish_list(&at);
                self.coverage.remove(&at);
            }
            if old.is_namespaced(&kind) != new.is_namespaced(&kind) {
                let nodes = self.nodes.get(&at).into_iter().flat_map(|nodes| nodes.values());
                misaligned.extend(nodes.flat_map(|node| node.listers.iter()).map(|(manager, _)| manager.clone()));
            }
            if before != after || old.discovery_gap(kind.group()) != new.discovery_gap(kind.group()) {
                self.kind_changed(&at);
            }
        }
        misaligned.iter().for_each(|manager| self.realign(manager));
        self.notify(Dependency::Catalog(cluster.clone()));
        self.dirty.everything = true;
    }

    /// Opens a gap, or with `None` says that the kind is fully read.
    pub fn set_gap(&mut self, at: &ClusterKind, gap: Option<Gap>) {
        self.cover(at, Coverage { gap, ..Coverage::default() });
    }

    /// Says that a kind may be read in one namespace only.
    pub fn set_read_only_in(&mut self, at: &ClusterKind, namespace: &Name) {
        self.cover(at, Coverage { gap: Some(Gap::Forbidden), except: Some(namespace.clone()), not_installed: false });
    }

    /// Says that no manager of this kind exists, without saying that entries of that kind are missing.
    pub fn set_not_installed(&mut self, at: &ClusterKind) {
        self.cover(at, Coverage { gap: Some(Gap::NotInInput), except: None, not_installed: true });
    }

    fn cover(&mut self, at: &ClusterKind, coverage: Coverage) {
        if self.coverage.insert(at.clone(), coverage.clone()) != Some(coverage) {
            self.kind_changed(at);
        }
    }

    fn kind_changed(&mut self, at: &ClusterKind) {
        for (id, node) in self.nodes.get_mut(at).into_iter().flatten() {
            if !std::mem::replace(&mut node.queued, true) {
                self.queue.push(id.clone());
            }
        }
        self.notify(Dependency::Kind(at.clone()));
        self.dirty.everything = true;
    }

    /// How well objects of a kind are seen in a namespace; with an empty one, everywhere.
    pub fn read_status(&self, at: &ClusterKind, namespace: &str) -> ReadStatus {
        if self.settings.excludes(&at.kind) {
            ReadStatus::Excluded
        } else {
            self.status_despite_exclusion(at, namespace)
        }
    }

    /// The same for managers and `argocd-cm`, which are evidence and so are read even if excluded.
    pub fn evidence_status(&self, at: &ClusterKind, namespace: &str) -> ReadStatus {
        if self.coverage.get(at).is_some_and(|coverage| coverage.not_installed) {
            return ReadStatus::NotServed;
        }
        self.status_despite_exclusion(at, namespace)
    }

    fn status_despite_exclusion(&self, at: &ClusterKind, namespace: &str) -> ReadStatus {
        let catalog = self.catalog(&at.cluster);
        match catalog.kinds.get(&at.kind) {
            Some(info) if let Some(gap) = info.gap() => return ReadStatus::Gap(gap),
            None if at.kind != *kinds::ARGO_CONFIG => {
                return catalog.discovery_gap(at.kind.group()).map_or(ReadStatus::NotServed, ReadStatus::Gap);
            }
            _ => {}
        }
        match self.coverage.get(at) {
            None => ReadStatus::Gap(Gap::Syncing),
            Some(Coverage { except: Some(except), .. }) if **except == *namespace => ReadStatus::Read,
            Some(coverage) => coverage.gap.map_or(ReadStatus::Read, ReadStatus::Gap),
        }
    }

    /// Whether the API server stores a kind itself. An aggregated API may compute its objects, or show another kind's.
    pub fn is_stored(&self, at: &ClusterKind) -> bool {
        let crd = |plural| ClusterKind::new(&at.cluster, &kinds::CRD).id("", &format!("{plural}.{}", at.kind.group()));
        builtin::is_namespaced(&at.kind).is_some()
            || self
                .catalog(&at.cluster)
                .kinds
                .get(&at.kind)
                .is_some_and(|info| self.facts(&crd(&info.plural)).is_some())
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
                gaps.push(GapRecord { at: ClusterKind::new(&cluster, &Kind::new(group, "*")), except: None, reason });
            }
            let has_argo = catalog.kinds.contains_key(&*kinds::APPLICATION);
            for kind in catalog.kinds.keys().chain(has_argo.then_some(&*kinds::ARGO_CONFIG)) {
                let at = ClusterKind::new(&cluster, kind);
                let Some(reason) = self.evidence_status(&at, "").gap() else { continue };
                let named =
                    || self.population(&at) > 0 || self.groups.readers(&Dependency::Kind(at.clone())).next().is_some();
                if is_wanted(&at, &self.settings) && (!matches!(reason, Gap::NotWatchable | Gap::NotInInput) || named())
                {
                    let except = self.coverage.get(&at).and_then(|coverage| coverage.except.clone());
                    gaps.push(GapRecord { at, except, reason });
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

    /// The kinds of a cluster that should be listed and watched, and can be.
    pub fn watchable(&self, cluster: &Name) -> Vec<ClusterKind> {
        let served = self.catalog(cluster).kinds.iter().filter(|(_, info)| info.gap().is_none()).map(|(kind, _)| kind);
        let all = [&*kinds::ARGO_CONFIG].into_iter().chain(served).map(|kind| ClusterKind::new(cluster, kind));
        let mut wanted: Vec<_> = all.filter(|at| is_wanted(at, &self.settings)).collect();
        // Managers first, because the entries that arrive first are the identities that their objects then share.
        // Custom kinds last, in case there aren't sockets enough for all.
        wanted.sort_by_key(|at| {
            (
                manager_kind(&at.kind).is_none(),
                builtin::is_namespaced(&at.kind).is_none() && at.kind != *kinds::ARGO_CONFIG,
            )
        });
        wanted
    }
}

fn is_wanted(at: &ClusterKind, settings: &Settings) -> bool {
    let is_argo_config = at.kind == *kinds::ARGO_CONFIG;
    if at.cluster == *HUB {
        let kind = if is_argo_config { &*kinds::APPLICATION } else { &at.kind };
        return settings.routes().any(|route| route.from == *HUB && reaches(kind, &route));
    }
    let is_evidence = is_argo_config
        || manager_kind(&at.kind).is_some()
        || [&kinds::NAMESPACE, &kinds::CRD, &kinds::API_SERVICE].iter().any(|kind| ***kind == at.kind);
    is_evidence || !settings.excludes(&at.kind)
}
