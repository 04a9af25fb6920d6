//! The facts of the clusters that are read, keyed both ways.
//!
//! ```text
//! manager ──entries──► node ──facts──► stamps, owners      a node is an identity: live, listed, or both
//!    ▲                  │ │
//!    └─────listers──────┘ └──cohort──► footprint ──reads──► what its verdict depends on
//!                                               └──ties───► the subjects whose reports it bears on
//! owner's UID ──► dependents     release ──► stored revisions, owning HelmRelease
//! ```
//!
//! Sources change facts. A change that matters queues the nodes whose verdicts it outdates; `verdict::Ledger` drains
//! the queue, records each new footprint here, and takes the subjects that became dirty.

mod cohorts;
mod coverage;
mod installations;
mod links;
mod lists;
mod node;
mod objects;

use std::{collections::BTreeMap, sync::Arc};

pub use cohorts::{Absence, Dependency, Footprint, Tie};
pub use coverage::GapRecord;
use foldhash::{HashMap, HashSet};
pub use installations::Installation;
pub use lists::ManagerRecord;

use self::{cohorts::Cohorts, coverage::Coverage, links::Links, node::Node};
use crate::{
    managers::helm::Revision,
    model::{ArgoConfig, Catalog, KindAt, Name, ObjectId, Settings, Subject},
};

/// Dense, so that a million nodes waste no empty buckets.
type Nodes = indexmap::IndexMap<ObjectId, Node, foldhash::fast::RandomState>;

#[derive(Default)]
pub struct Index {
    pub settings: Arc<Settings>,
    catalogs: HashMap<Name, Catalog>,
    coverage: HashMap<KindAt, Coverage>,
    nodes: HashMap<KindAt, Nodes>,
    live_objects: usize,
    creation_times: Option<HashMap<ObjectId, u32>>,

    managers: HashMap<ObjectId, ManagerRecord>,
    managers_by_name: Links<ObjectId, ObjectId>,
    revisions: Links<ObjectId, Revision>,
    release_owners: Links<ObjectId, ObjectId>,
    argo_configs: BTreeMap<(Name, Name), ArgoConfig>,
    controller_namespaces: BTreeMap<(Name, Name), usize>,
    anchors: Links<ObjectId, Subject>,
    /// By a hash of the owner's UID.
    dependents: Links<u64, ObjectId>,
    /// Live objects by the other name that their Flux ID parses to.
    misread: Links<ObjectId, ObjectId>,

    cohorts: Cohorts,
    queue: Vec<ObjectId>,
    /// Dependencies that changed. Their readers are queued once, however often they changed.
    changed: HashSet<Dependency>,
    dirty: Dirty,
}

/// The subjects whose reports may have changed.
#[derive(Debug, Default)]
pub struct Dirty {
    pub everything: bool,
    pub subjects: HashSet<Subject>,
    /// Namespaces that came, went or changed their labels, which bears on every report in them.
    pub namespaces: HashSet<Name>,
}

impl Index {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self { settings, ..Self::default() }
    }

    pub fn has_changes(&self) -> bool {
        let Dirty { everything, subjects, namespaces } = &self.dirty;
        *everything
            || !(self.queue.is_empty() && self.changed.is_empty() && subjects.is_empty() && namespaces.is_empty())
    }

    /// The objects that must be judged again. Each must then be given to `record`.
    pub fn take_queue(&mut self) -> Vec<ObjectId> {
        for dependency in std::mem::take(&mut self.changed) {
            for id in self.cohorts.readers(&dependency) {
                enqueue(&mut self.nodes, &mut self.queue, id);
            }
        }
        std::mem::take(&mut self.queue)
    }

    pub fn take_dirty(&mut self) -> Dirty {
        std::mem::take(&mut self.dirty)
    }

    /// Stores what an object's new verdict read and touched.
    pub fn record(&mut self, id: &ObjectId, footprint: Footprint) {
        let Some(nodes) = self.nodes.get_mut(id.at()) else { return };
        let Some(node) = nodes.get_mut(id) else { return };
        node.queued = false;
        let old = node.cohort.map(|cohort| self.cohorts.footprint(cohort).clone());
        let unchanged = old.as_ref().map_or(footprint == Footprint::default(), |old| **old == footprint);
        // Even an unchanged finding may have become ignored.
        let ties = old.iter().flat_map(|old| &old.ties).chain(&footprint.ties);
        let touched = ties.filter(|(_, tie)| !unchanged || *tie == Tie::HasFinding);
        self.dirty.subjects.extend(touched.map(|(subject, _)| subject.clone()));
        if !unchanged {
            if let Some(cohort) = node.cohort.take() {
                self.cohorts.leave(id, cohort);
            }
            node.cohort = (footprint != Footprint::default()).then(|| self.cohorts.join(id.clone(), footprint));
        }
        if node.facts.is_none() && node.cohort.is_none() && node.listers.iter().next().is_none() {
            nodes.swap_remove(id);
            if nodes.is_empty() {
                self.nodes.remove(id.at());
            } else if nodes.len() < nodes.capacity() / 4 {
                nodes.shrink_to_fit();
            }
        }
    }

    /// The objects that bear on a subject, in groups.
    pub fn tied_to(&self, subject: &Subject) -> impl Iterator<Item = (Tie, &HashSet<ObjectId>)> + use<'_> {
        self.cohorts.tied_to(subject)
    }

    /// Every subject that may have something to say.
    pub fn subjects(&self) -> HashSet<Subject> {
        let releases = self.revisions.keys().filter(|release| !release.namespace().is_empty());
        let all = self.managers.keys().chain(self.cohorts.subjects()).chain(releases);
        all.cloned().chain([ObjectId::cluster_report()]).collect()
    }

    fn node(&self, id: &ObjectId) -> Option<&Node> {
        self.nodes.get(id.at())?.get(id)
    }

    /// The node, and the copy of its identity that the index holds, so that links share one allocation.
    fn node_or_new(&mut self, id: &ObjectId) -> (ObjectId, &mut Node) {
        let entry = self.nodes.entry(id.at().clone()).or_default().entry(id.clone());
        (entry.key().clone(), entry.or_default())
    }

    fn enqueue(&mut self, id: &ObjectId) {
        enqueue(&mut self.nodes, &mut self.queue, id);
    }

    fn notify(&mut self, dependency: Dependency) {
        if self.cohorts.readers(&dependency).next().is_some() {
            self.changed.insert(dependency);
        }
    }
}

fn enqueue(nodes: &mut HashMap<KindAt, Nodes>, queue: &mut Vec<ObjectId>, id: &ObjectId) {
    if let Some((_, id, node)) = nodes.get_mut(id.at()).and_then(|nodes| nodes.get_full_mut(id))
        && !std::mem::replace(&mut node.queued, true)
    {
        queue.push(id.clone());
    }
}
