//! The index itself, and its queue of verdicts to work out again.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use foldhash::{HashMap, HashSet};

use super::{
    groups::{Absence, Dependencies, Dependency, DependencyGroups, ReportLink, Tie},
    links::Links,
    node::{Coverage, ManagerRecord, Node},
    nodes::Nodes,
};
use crate::model::{
    Catalog, ClusterKind, Contents, Interests, Manager, ManagerState, Name, ObjectId, Origin, Revision, Settings, Spec,
    Subject, Summaries, ToolConfig,
};
use k8s_openapi::jiff::{Timestamp, civil::Date, tz::TimeZone};

/// All that is known of the clusters, and which verdicts depend on what.
#[derive(Default)]
pub struct Index {
    pub settings: Arc<Settings>,
    pub interests: Arc<Interests>,
    pub(super) catalogs: HashMap<Name, Catalog>,
    /// By a watch's kind, and the one name that it selects.
    pub(super) coverage: HashMap<(ClusterKind, Option<Name>), Coverage>,
    pub(super) nodes: HashMap<ClusterKind, Nodes>,
    pub(super) live_objects: usize,
    pub(super) keeps_creation_times: bool,
    /// By a hash of the owner's UID.
    pub(super) dependents: Links<u64, ObjectId>,
    /// The objects of kinds that aren't built in, by a hash of their UID.
    pub(super) custom_by_uid: Links<u64, ObjectId>,
    /// Live identities that have one UID, both ways round.
    pub(super) twins: Links<ObjectId, ObjectId>,

    pub(super) managers: HashMap<ObjectId, ManagerRecord>,
    pub(super) managers_by_name: Links<ObjectId, ObjectId>,
    /// Live objects by the other name that an entry for them would be read as, and the same the other way round.
    pub(super) misread: Links<ObjectId, ObjectId>,
    pub(super) misread_as: HashMap<ObjectId, ObjectId>,
    pub(super) origins: HashMap<ObjectId, Origin>,
    /// Deleted managers as they last were, for as long as some object bears on them.
    pub(super) departed: HashMap<ObjectId, (ManagerState, Origin)>,
    /// The day by which `ignore` rules expire.
    pub(super) today: Option<Date>,
    /// The managers whose entries must be aligned again.
    pub(super) misaligned: BTreeSet<ObjectId>,

    pub(super) revisions: Links<ObjectId, Arc<Revision>>,
    pub(super) revision_in: HashMap<ObjectId, Arc<Revision>>,
    pub(super) storage_owners: Links<ObjectId, ObjectId>,
    /// By the object that stores the revision.
    pub(super) contents: HashMap<ObjectId, Option<Contents>>,
    pub(super) wanted_contents: BTreeSet<ObjectId>,
    pub(super) requested_contents: HashSet<ObjectId>,
    /// From a hook to the objects whose contents name it.
    pub(super) hooks: Links<ObjectId, ObjectId>,
    /// The managers whose record a tool has derived, as they were observed.
    pub(super) observed: HashMap<ObjectId, Manager>,
    /// Each with whether the list in progress has yet to reach it.
    pub(super) configs: BTreeMap<ObjectId, (ToolConfig, bool)>,
    pub(super) summaries: Summaries,
    pub(super) specs: HashMap<ObjectId, Box<Spec>>,
    pub(super) anchors: Links<ObjectId, Subject>,
    pub(super) evidence_changes: EvidenceChanges,

    pub(super) groups: DependencyGroups,
    pub(super) queue: Vec<ObjectId>,
    /// The kinds whose every object is to be queued. That waits, because a list's buffers are still alive.
    pub(super) queued_kinds: HashSet<ClusterKind>,
    /// Dependencies that changed. Their readers are queued once, however often they changed.
    changed: HashSet<Dependency>,
    pub(super) dirty: Dirty,
}

/// What the tools must look at again before anything is judged.
#[derive(Default)]
pub struct EvidenceChanges {
    /// Whether a manager's state, a tool's settings or its other evidence changed, or how well one of them is read.
    pub is_any: bool,
    /// The stored managers whose revisions or owner changed.
    pub stored: HashSet<ObjectId>,
}

/// The subjects whose reports may have changed.
#[derive(Debug, Default)]
pub struct Dirty {
    pub everything: bool,
    pub subjects: HashSet<Subject>,
    /// Subjects of which only the claimants changed, or the findings about these objects.
    pub partly: HashMap<Subject, HashSet<ObjectId>>,
    /// Namespaces that came, went or changed their labels, which bears on every report in them.
    pub namespaces: HashSet<Name>,
}

impl Index {
    pub fn new(settings: Arc<Settings>, interests: Arc<Interests>) -> Self {
        Self { settings, interests, ..Self::default() }
    }

    pub fn has_changes(&self) -> bool {
        let Dirty { everything, subjects, partly, namespaces } = &self.dirty;
        let has_evidence = self.evidence_changes.is_any || !self.evidence_changes.stored.is_empty();
        let has_queued = !(self.queue.is_empty()
            && self.queued_kinds.is_empty()
            && self.changed.is_empty()
            && self.misaligned.is_empty());
        has_evidence
            || has_queued
            || *everything
            || !(subjects.is_empty() && partly.is_empty() && namespaces.is_empty())
    }

    /// How many objects wait to be judged again.
    pub fn queued(&self) -> usize {
        self.queue.len()
    }

    /// The objects that must be judged again. Each must then be given to `record`.
    pub fn take_queue(&mut self) -> Vec<ObjectId> {
        for manager in std::mem::take(&mut self.misaligned) {
            self.realign(&manager);
        }
        let kinds = std::mem::take(&mut self.queued_kinds);
        let most = kinds.iter().map(|at| self.population(at)).sum::<usize>();
        self.queue.reserve_exact(most.saturating_sub(self.queue.len()));
        for at in kinds {
            for (id, node) in self.nodes.get_mut(&at).into_iter().flat_map(Nodes::iter_mut) {
                if !std::mem::replace(&mut node.queued, true) {
                    self.queue.push(id.clone());
                }
            }
        }
        for dependency in std::mem::take(&mut self.changed) {
            for id in self.groups.readers(&dependency) {
                enqueue(&mut self.nodes, &mut self.queue, id);
            }
        }
        std::mem::take(&mut self.queue)
    }

    pub fn today(&self) -> Option<Date> {
        self.today
    }

    pub fn set_time(&mut self, now: Timestamp) {
        let today = Some(now.to_zoned(TimeZone::UTC).date());
        self.dirty.everything |= self.today != today && self.settings.ignore.iter().any(|rule| rule.expires.is_some());
        self.today = today;
    }

    pub fn take_dirty(&mut self) -> Dirty {
        for subject in self.dirty.subjects.iter().chain(self.dirty.partly.keys()) {
            if self.departed.contains_key(subject) && self.groups.linked_to(subject).next().is_none() {
                self.departed.remove(subject);
            }
        }
        std::mem::take(&mut self.dirty)
    }

    /// Stores what an object's new verdict read and touched.
    pub fn record(&mut self, id: &ObjectId, dependencies: Dependencies) {
        let Some(nodes) = self.nodes.get_mut(id.at()) else { return };
        let Some((_, node)) = nodes.get_mut(id) else { return };
        node.queued = false;
        let old = node.group.map(|group| self.groups.dependencies(group).clone());
        let unchanged = old.as_ref().map_or(dependencies == Dependencies::default(), |old| **old == dependencies);
        // Even an unchanged finding may have become ignored.
        let links = old.iter().flat_map(|old| &old.links).chain(&dependencies.links);
        let touched = links.filter(|(_, link)| !unchanged || *link == ReportLink::HasFinding);
        for (subject, link) in touched {
            let objects = self.dirty.partly.entry(subject.clone()).or_default();
            if *link == ReportLink::HasFinding {
                objects.insert(id.clone());
            }
            if *link == ReportLink::ImpliesReport(Absence::Elsewhere) {
                self.changed.insert(Dependency::Vouchers(subject.clone()));
            }
        }
        if !unchanged {
            if let Some(group) = node.group.take() {
                self.groups.leave(id, group);
            }
            node.group = (dependencies != Dependencies::default()).then(|| self.groups.join(id.clone(), dependencies));
        }
        if node.facts.is_none() && node.group.is_none() && node.listers.iter().next().is_none() {
            nodes.remove(id);
            if nodes.len() == 0 {
                self.nodes.remove(id.at());
            }
        }
    }

    /// The objects that bear on a subject, in groups.
    pub fn linked_to(&self, subject: &Subject) -> impl Iterator<Item = (ReportLink, &HashSet<ObjectId>)> + use<'_> {
        self.groups.linked_to(subject)
    }

    /// The live objects that hang from something in this way, in no order.
    pub fn tied(&self, by: &Tie) -> impl Iterator<Item = &ObjectId> + use<'_> {
        self.groups.tied(by)
    }

    /// Every subject that may have something to say.
    pub fn subjects(&self) -> HashSet<Subject> {
        let all = self.managers.keys().chain(self.groups.subjects()).chain(self.stored_managers());
        all.cloned().chain([ObjectId::cluster_report()]).collect()
    }

    pub(super) fn node(&self, id: &ObjectId) -> Option<&Node> {
        Some(self.nodes.get(id.at())?.get(id)?.1)
    }

    /// The node, and the copy of its identity that the index holds, so that links share one allocation.
    pub(super) fn node_or_new(&mut self, id: &ObjectId) -> (ObjectId, &mut Node) {
        let (id, node) = self.nodes.entry(id.at().clone()).or_default().get_or_new(id);
        (id.clone(), node)
    }

    pub(super) fn enqueue(&mut self, id: &ObjectId) {
        enqueue(&mut self.nodes, &mut self.queue, id);
    }

    pub(super) fn notify(&mut self, dependency: Dependency) {
        if self.groups.readers(&dependency).next().is_some() {
            self.changed.insert(dependency);
        }
    }
}

pub(super) fn enqueue(nodes: &mut HashMap<ClusterKind, Nodes>, queue: &mut Vec<ObjectId>, id: &ObjectId) {
    if let Some((id, node)) = nodes.get_mut(id.at()).and_then(|nodes| nodes.get_mut(id))
        && !std::mem::replace(&mut node.queued, true)
    {
        queue.push(id.clone());
    }
}
