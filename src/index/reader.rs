//! The rules' window on the index, which notes what they read.

use std::{cell::RefCell, collections::BTreeSet};

use super::{Absence, Dependency, Index, ReportLink, live_revisions};
use crate::model::{
    Catalog, ClusterKind, Facts, Gap, Installations, Kind, ManagerState, Name, ObjectId, ReadStatus, Revision,
    Settings, Spec, Subject, Uid,
};

/// Room for what most verdicts read.
const USUAL_READS: usize = 8;

/// Reads the index for one object's verdict, so that the index can queue that verdict when what it read changes.
/// The object's own facts and listers need no note, since their changes queue it anyway.
pub struct TrackedReader<'a> {
    index: &'a Index,
    reads: RefCell<Vec<Dependency>>,
}

impl<'a> TrackedReader<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self { index, reads: RefCell::new(Vec::with_capacity(USUAL_READS)) }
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

    pub fn spec(&self, id: &ObjectId) -> Option<&'a Spec> {
        self.note(Dependency::Object(id.clone()));
        self.index.spec(id)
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
        let index = self.index;
        let named = at.id("", name);
        let found = index.managers_named(&named);
        self.note(Dependency::Named(named));
        found.filter_map(move |id| Some((id, index.manager(id)?.state())))
    }

    /// A stored manager's revisions, in order.
    pub fn revisions(&self, stored: &ObjectId) -> Vec<&'a Revision> {
        self.note(Dependency::Storage(stored.clone()));
        self.index.revisions(stored)
    }

    /// The revision that the object being judged stores.
    pub fn revision_in(&self, object: &ObjectId) -> Option<&'a Revision> {
        self.index.revision_in(object)
    }

    /// Whether some stored revision names the object being judged as a hook.
    pub fn is_stored_hook(&self, object: &ObjectId) -> bool {
        self.index.is_stored_hook(object)
    }

    /// Whether a stored manager is surely installed.
    pub fn is_live(&self, stored: &ObjectId) -> bool {
        let is_read =
            |latest: &Revision| self.read_status(latest.object.at(), latest.object.namespace()) == ReadStatus::Read;
        live_revisions(&self.revisions(stored)).any(is_read)
    }

    /// The manager that a stored manager's stamp stands for: the one whose storage it is, or else, unless it is
    /// installed in its own right, one that keeps its storage in another namespace.
    pub fn stamp_owner(&self, stored: &ObjectId) -> Option<&'a ObjectId> {
        self.note(Dependency::Storage(stored.clone()));
        let elsewhere =
            || if self.index.is_installed(stored) { None } else { self.index.storage.owners.get(stored).next() };
        self.index.storage_owner(stored).or_else(elsewhere)
    }

    /// Why it can't be told whether a manager exists, or what it is like now.
    pub fn manager_gap(&self, manager: &ObjectId) -> Option<Gap> {
        if self.index.interests.stored(manager.kind()).is_some() {
            self.note(Dependency::Storage(manager.clone()));
        }
        for at in self.index.kinds_that_show(manager) {
            self.catalog_for(&at);
        }
        self.index.manager_gap(manager)
    }

    /// Whether another object's verdict has found a manager to be `Elsewhere`.
    pub fn is_proven_elsewhere(&self, manager: &ObjectId) -> bool {
        self.note(Dependency::ProofOfElsewhere(manager.clone()));
        self.index.linked_to(manager).any(|(link, _)| link == ReportLink::ImpliesReport(Absence::Elsewhere))
    }

    pub fn installations(&self) -> &'a Installations {
        self.note(Dependency::Installations);
        &self.index.evidence.summaries.installations
    }

    /// The namespaces that hold a release whose hooks aren't known.
    pub fn unknown_hooks(&self) -> &'a BTreeSet<Name> {
        self.note(Dependency::UnknownHooks);
        &self.index.evidence.summaries.unknown_hooks
    }

    /// The subjects of this kind and name that have a report.
    pub fn reported(&self, kind: &Kind, name: &str) -> impl Iterator<Item = &'a Subject> + use<'a> {
        let named = ClusterKind::local(kind).id("", name);
        let found = self.index.evidence.reported.get(&named);
        self.note(Dependency::Reported(named));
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
    pub fn manager_clusters(&self, cluster: &Name, kind: &Kind) -> Vec<Name> {
        let manager = self.index.interests.manager(kind);
        let routes = self
            .settings()
            .routes()
            .filter(|route| route.to == *cluster && manager.is_some_and(|known| (known.reaches)(route)));
        [cluster.clone()].into_iter().chain(routes.map(|route| route.from)).collect()
    }

    /// Why some manager of this kind that may list an object of `cluster` can't be seen.
    pub fn hidden(&self, cluster: &Name, kind: &Kind) -> Option<Gap> {
        self.manager_clusters(cluster, kind)
            .iter()
            .find_map(|cluster| self.evidence_status(&ClusterKind::new(cluster, kind), "").gap())
    }

    /// The same for every kind of manager.
    pub fn hidden_managers(&self, cluster: &Name) -> Option<Gap> {
        self.index.interests.managers.iter().find_map(|manager| self.hidden(cluster, &manager.kind))
    }

    /// The same for the kinds that can own a stored manager.
    pub fn hidden_storage_owners(&self, cluster: &Name) -> Option<Gap> {
        let mut owners = self.index.interests.managers.iter().filter(|manager| manager.owns_storage);
        owners.find_map(|manager| self.hidden(cluster, &manager.kind))
    }
}
