//! The index itself, and its queue of verdicts to work out again.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use k8s_openapi::jiff::{Timestamp, civil::Date, tz::TimeZone};

use super::{
    groups::{Absence, Dependencies, Dependency, DependencyGroups, ParentKey, ReportLink},
    node::{Node, Nodes},
    parts::{Clusters, Dirty, Lists, Objects, Revisions, Spellings, ToolEvidence, Worklist},
};
use crate::model::{ClusterKind, Interests, ObjectId, Settings, Subject};

/// All that is known of the clusters, and which verdicts depend on what.
#[derive(Default)]
pub struct Index {
    pub settings: Arc<Settings>,
    pub interests: Arc<Interests>,
    pub(super) clusters: Clusters,
    pub(super) objects: Objects,
    pub(super) spellings: Spellings,
    pub(super) lists: Lists,
    pub(super) storage: Revisions,
    pub(super) evidence: ToolEvidence,
    pub(super) groups: DependencyGroups,
    pub(super) work: Worklist,
}

impl Index {
    pub fn new(settings: Arc<Settings>, interests: Arc<Interests>) -> Self {
        Self { settings, interests, ..Self::default() }
    }

    pub fn has_changes(&self) -> bool {
        !(self.work.is_empty() && self.evidence.changes.is_empty() && self.lists.misaligned.is_empty())
    }

    /// How many objects wait to be judged again.
    pub fn queued(&self) -> usize {
        self.work.queue.len()
    }

    /// The objects that must be judged again. Each must then be given to `record`.
    pub fn take_queue(&mut self) -> Vec<ObjectId> {
        for manager in std::mem::take(&mut self.lists.misaligned) {
            self.realign(&manager);
        }
        let kinds = std::mem::take(&mut self.work.queued_kinds);
        let most = kinds.iter().map(|at| self.population(at)).sum::<usize>();
        self.work.queue.reserve_exact(most.saturating_sub(self.work.queue.len()));
        for at in kinds {
            for (id, node) in self.objects.nodes.get_mut(&at).into_iter().flat_map(Nodes::iter_mut) {
                if !std::mem::replace(&mut node.queued, true) {
                    self.work.queue.push(id.clone());
                }
            }
        }
        for dependency in std::mem::take(&mut self.work.changed) {
            for id in self.groups.readers(&dependency) {
                enqueue(&mut self.objects.nodes, &mut self.work.queue, id);
            }
        }
        std::mem::take(&mut self.work.queue)
    }

    pub fn today(&self) -> Option<Date> {
        self.evidence.today
    }

    pub fn set_time(&mut self, now: Timestamp) {
        let today = Some(now.to_zoned(TimeZone::UTC).date());
        self.work.dirty.everything |=
            self.evidence.today != today && self.settings.ignore.iter().any(|rule| rule.expires.is_some());
        self.evidence.today = today;
    }

    pub fn take_dirty(&mut self) -> Dirty {
        for subject in self.work.dirty.subjects.iter().chain(self.work.dirty.partly.keys()) {
            if self.lists.departed.contains_key(subject) && self.groups.linked_to(subject).next().is_none() {
                self.lists.departed.remove(subject);
            }
        }
        std::mem::take(&mut self.work.dirty)
    }

    /// Stores what an object's new verdict read and touched.
    pub fn record(&mut self, id: &ObjectId, dependencies: Dependencies) {
        self.work.dirty.add_object(id);
        let Some(nodes) = self.objects.nodes.get_mut(id.at()) else { return };
        let Some(node) = nodes.get_mut(id) else { return };
        node.queued = false;
        let old = node.group.map(|group| self.groups.dependencies(group).clone());
        let unchanged = old.as_ref().map_or(dependencies == Dependencies::default(), |old| **old == dependencies);
        // Even an unchanged finding may have become ignored.
        let links = old.iter().flat_map(|old| &old.links).chain(&dependencies.links);
        let touched = links.filter(|(_, link)| !unchanged || *link == ReportLink::HasFinding);
        for (subject, link) in touched {
            let objects = self.work.dirty.partly.entry(subject.clone()).or_default();
            if *link == ReportLink::HasFinding {
                objects.insert(id.clone());
            }
            if *link == ReportLink::ImpliesReport(Absence::Elsewhere) {
                self.work.changed.insert(Dependency::ProofOfElsewhere(subject.clone()));
            }
        }
        if !unchanged {
            if let Some(group) = node.group.take() {
                self.groups.leave(id, group);
            }
            node.group = (dependencies != Dependencies::default()).then(|| self.groups.join(id.clone(), dependencies));
        }
        if node.facts.is_none() && node.group.is_none() && node.listers.iter().next().is_none() {
            nodes.swap_remove(id);
            if nodes.len() < nodes.capacity() / 4 {
                nodes.shrink_to_fit();
            }
            if nodes.is_empty() {
                self.objects.nodes.remove(id.at());
            }
        }
    }

    /// The objects that bear on a subject, in groups.
    pub fn linked_to(&self, subject: &Subject) -> impl Iterator<Item = (ReportLink, &HashSet<ObjectId>)> + use<'_> {
        self.groups.linked_to(subject)
    }

    /// The live objects that hang from something in this way, in no order.
    pub fn children_of(&self, by: &ParentKey) -> impl Iterator<Item = &ObjectId> + use<'_> {
        self.groups.children_of(by)
    }

    /// Every subject that may have something to say.
    pub fn subjects(&self) -> HashSet<Subject> {
        let all = self.lists.managers.keys().chain(self.groups.subjects()).chain(self.stored_managers());
        all.cloned().chain([ObjectId::cluster_report()]).collect()
    }

    pub(super) fn node(&self, id: &ObjectId) -> Option<&Node> {
        self.objects.nodes.get(id.at())?.get(id)
    }

    /// The node, and the copy of its identity that the index holds, so that links share one allocation.
    pub(super) fn node_or_new(&mut self, id: &ObjectId) -> (ObjectId, &mut Node) {
        let nodes = self.objects.nodes.entry(id.at().clone()).or_default();
        let entry = nodes.entry(id.clone());
        (entry.key().clone(), entry.or_default())
    }

    pub(super) fn enqueue(&mut self, id: &ObjectId) {
        enqueue(&mut self.objects.nodes, &mut self.work.queue, id);
    }

    pub(super) fn notify(&mut self, dependency: Dependency) {
        if self.groups.readers(&dependency).next().is_some() {
            self.work.changed.insert(dependency);
        }
    }
}

pub(super) fn enqueue(nodes: &mut HashMap<ClusterKind, Nodes>, queue: &mut Vec<ObjectId>, id: &ObjectId) {
    if let Some((_, id, node)) = nodes.get_mut(id.at()).and_then(|nodes| nodes.get_full_mut(id))
        && !std::mem::replace(&mut node.queued, true)
    {
        queue.push(id.clone());
    }
}
