//! The rules' only window on the index. It notes what they read, so a verdict can't depend on something unnoticed.

use std::cell::RefCell;

use crate::{
    index::{Dependency, Index, Installation},
    managers::{MANAGER_KINDS, helm::Revision, reaches},
    model::{
        Catalog, ClusterKind, Facts, Gap, Kind, ManagerState, Name, ObjectId, ReadStatus, Settings, Subject, Uid, kinds,
    },
};

/// Why some manager that may list an object of `cluster` can't be seen.
pub fn hidden_managers(index: &Index, cluster: &Name) -> Option<Gap> {
    TrackedReader::new(index).hidden_managers(cluster)
}

pub struct TrackedReader<'a> {
    index: &'a Index,
    reads: RefCell<Vec<Dependency>>,
}

impl<'a> TrackedReader<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self { index, reads: RefCell::default() }
    }

    pub fn into_reads(self) -> Box<[Dependency]> {
        let mut reads = self.reads.into_inner();
        reads.sort();
        reads.into()
    }

    fn note(&self, read: Dependency) {
        let mut reads = self.reads.borrow_mut();
        if !reads.contains(&read) {
            reads.push(read);
        }
    }

    pub fn settings(&self) -> &'a Settings {
        &self.index.settings
    }

    pub fn object(&self, id: &ObjectId) -> Option<&'a Facts> {
        self.note(Dependency::Object(id.clone()));
        self.index.facts(id)
    }

    /// An owner that is found needs no note: the index links dependents to its UID.
    pub fn owner(&self, id: &ObjectId, uid: &Uid) -> Option<&'a Facts> {
        self.index.facts(id).filter(|facts| facts.uid.known() == Some(uid)).or_else(|| self.object(id))
    }

    pub fn manager(&self, id: &ObjectId) -> Option<&'a ManagerState> {
        self.note(Dependency::Object(id.clone()));
        self.lister(id)
    }

    /// A manager that lists the object needs no note: its changes queue its entries.
    pub fn lister(&self, id: &ObjectId) -> Option<&'a ManagerState> {
        self.index.manager(id).map(|record| record.state())
    }

    pub fn managers_named(
        &self,
        at: &ClusterKind,
        name: &str,
    ) -> impl Iterator<Item = (&'a ObjectId, &'a ManagerState)> {
        let (index, named) = (self.index, at.id("", name));
        let found = index.managers_named(&named);
        self.note(Dependency::Named(named));
        found.filter_map(move |id| Some((id, index.manager(id)?.state())))
    }

    /// A release's stored revisions, and the HelmRelease that owns it.
    pub fn release(&self, id: &ObjectId) -> (Vec<&'a Revision>, Option<&'a ObjectId>) {
        self.note(Dependency::Release(id.clone()));
        (self.index.revisions(id).collect(), self.index.release_owner(id))
    }

    pub fn installations(&self) -> impl Iterator<Item = Installation<'a>> + use<'a> {
        self.note(Dependency::Installations);
        self.index.installations()
    }

    pub fn anchors(&self, kind: &Kind, name: &str) -> impl Iterator<Item = &'a Subject> + use<'a> {
        let named = ClusterKind::local(kind).id("", name);
        let found = self.index.anchors(&named);
        self.note(Dependency::Anchor(named));
        found
    }

    pub fn catalog(&self, cluster: &Name) -> &'a Catalog {
        self.note(Dependency::Catalog(cluster.clone()));
        self.index.catalog(cluster)
    }

    /// The catalog, for reading one kind's record only.
    pub fn catalog_for(&self, at: &ClusterKind) -> &'a Catalog {
        self.note(Dependency::Kind(at.clone()));
        let catalog = self.index.catalog(&at.cluster);
        if catalog.kinds.contains_key(&at.kind) { catalog } else { self.catalog(&at.cluster) }
    }

    pub fn read_status(&self, at: &ClusterKind, namespace: &str) -> ReadStatus {
        self.catalog_for(at);
        self.index.read_status(at, namespace)
    }

    pub fn evidence_status(&self, at: &ClusterKind, namespace: &str) -> ReadStatus {
        self.catalog_for(at);
        self.index.evidence_status(at, namespace)
    }

    /// The clusters whose managers of a kind can apply to `cluster`, itself first.
    pub fn homes(&self, cluster: &Name, kind: &Kind) -> Vec<Name> {
        let routes = self.settings().routes().filter(|route| route.to == *cluster && reaches(kind, route));
        [cluster.clone()].into_iter().chain(routes.map(|route| route.from)).collect()
    }

    /// Why some manager of this kind that may list an object of `cluster` can't be seen.
    pub fn hidden(&self, cluster: &Name, kind: &Kind) -> Option<Gap> {
        self.homes(cluster, kind).iter().find_map(|home| self.evidence_status(&ClusterKind::new(home, kind), "").gap())
    }

    /// The same for every kind of manager.
    pub fn hidden_managers(&self, cluster: &Name) -> Option<Gap> {
        MANAGER_KINDS.iter().find_map(|manager| self.hidden(cluster, &manager.kind))
    }

    /// Why the settings of an Argo CD that may apply to `cluster` can't be seen.
    pub fn hidden_argo_config(&self, cluster: &Name) -> Option<Gap> {
        let read_status = |home, kind| self.evidence_status(&ClusterKind::new(home, kind), "");
        let homes = self.homes(cluster, &kinds::APPLICATION);
        let mut with_argo = homes.iter().filter(|home| read_status(home, &kinds::APPLICATION) != ReadStatus::NotServed);
        with_argo.find_map(|home| read_status(home, &kinds::ARGO_CONFIG).gap())
    }
}
