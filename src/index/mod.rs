//! The facts of the clusters that are read, keyed both ways.
//!
//! ```text
//! manager ──entries──► node ──facts──► stamps, owners      a node is an identity: live, listed, or both
//!    ▲                  │ │
//!    └─────listers──────┘ └──group──► dependencies ──reads──► what its verdict depends on
//!                                               └──links───► the subjects whose reports it bears on
//! owner's UID ──► dependents     release ──► stored revisions, owning HelmRelease
//! ```
//!
//! Sources change facts. A change that matters queues the nodes whose verdicts it outdates; `verdict::FindingCache` drains
//! the queue, records each new dependencies here, and takes the subjects that became dirty.

mod coverage;
mod groups;
mod installations;
mod links;
mod lists;
mod node;
mod objects;

use std::{collections::BTreeMap, sync::Arc};

pub use coverage::GapRecord;
use foldhash::{HashMap, HashSet};
pub use groups::{Absence, Dependencies, Dependency, ReportLink};
pub use installations::Installation;
pub use links::Links;
pub use lists::ManagerRecord;

use self::{coverage::Coverage, groups::DependencyGroups, node::Node};
use crate::{
    managers::helm::Revision,
    model::{ArgoConfig, Catalog, ClusterKind, Name, ObjectId, Settings, Subject},
};

/// Dense, so that a million nodes waste no empty buckets.
type Nodes = indexmap::IndexMap<ObjectId, Node, foldhash::fast::RandomState>;

#[derive(Default)]
pub struct Index {
    pub settings: Arc<Settings>,
    catalogs: HashMap<Name, Catalog>,
    coverage: HashMap<ClusterKind, Coverage>,
    nodes: HashMap<ClusterKind, Nodes>,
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

    groups: DependencyGroups,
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
            for id in self.groups.readers(&dependency) {
                enqueue(&mut self.nodes, &mut self.queue, id);
            }
        }
        std::mem::take(&mut self.queue)
    }

    pub fn take_dirty(&mut self) -> Dirty {
        std::mem::take(&mut self.dirty)
    }

    /// Stores what an object's new verdict read and touched.
    pub fn record(&mut self, id: &ObjectId, dependencies: Dependencies) {
        let Some(nodes) = self.nodes.get_mut(id.at()) else { return };
        let Some(node) = nodes.get_mut(id) else { return };
        node.queued = false;
        let old = node.group.map(|group| self.groups.dependencies(group).clone());
        let unchanged = old.as_ref().map_or(dependencies == Dependencies::default(), |old| **old == dependencies);
        // Even an unchanged finding may have become ignored.
        let links = old.iter().flat_map(|old| &old.links).chain(&dependencies.links);
        let touched = links.filter(|(_, link)| !unchanged || *link == ReportLink::HasFinding);
        self.dirty.subjects.extend(touched.map(|(subject, _)| subject.clone()));
        if !unchanged {
            if let Some(group) = node.group.take() {
                self.groups.leave(id, group);
            }
            node.group = (dependencies != Dependencies::default()).then(|| self.groups.join(id.clone(), dependencies));
        }
        if node.facts.is_none() && node.group.is_none() && node.listers.iter().next().is_none() {
            nodes.swap_remove(id);
            if nodes.is_empty() {
                self.nodes.remove(id.at());
            } else if nodes.len() < nodes.capacity() / 4 {
                nodes.shrink_to_fit();
            }
        }
    }

    /// The objects that bear on a subject, in groups.
    pub fn linked_to(&self, subject: &Subject) -> impl Iterator<Item = (ReportLink, &HashSet<ObjectId>)> + use<'_> {
        self.groups.linked_to(subject)
    }

    /// Every subject that may have something to say.
    pub fn subjects(&self) -> HashSet<Subject> {
        let releases = self.revisions.keys().filter(|release| !release.namespace().is_empty());
        let all = self.managers.keys().chain(self.groups.subjects()).chain(releases);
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
        if self.groups.readers(&dependency).next().is_some() {
            self.changed.insert(dependency);
        }
    }
}

fn enqueue(nodes: &mut HashMap<ClusterKind, Nodes>, queue: &mut Vec<ObjectId>, id: &ObjectId) {
    if let Some((_, id, node)) = nodes.get_mut(id.at()).and_then(|nodes| nodes.get_full_mut(id))
        && !std::mem::replace(&mut node.queued, true)
    {
        queue.push(id.clone());
    }
}
