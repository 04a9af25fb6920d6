//! Remembers what each object's last verdict read and which subjects it touched, so that a change finds exactly the
//! verdicts that it outdates. Objects with the same dependencies, such as one manager's members in one namespace, form one
//! group. So the graph's edges from above cost a link for each group, and nothing for each object.

use std::{num::NonZeroU32, sync::Arc};

use foldhash::{HashMap, HashSet};
use slab::Slab;

use super::links::Links;
use crate::model::{ClusterKind, Gap, Name, ObjectId, Subject};

/// Something that a verdict read, besides its own object and that object's listers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Dependency {
    Object(ObjectId),
    /// The managers of this kind and name, in any namespace.
    Named(ObjectId),
    /// A stored manager's revisions and owner; without a namespace, those of every one of that name.
    Storage(ObjectId),
    Kind(ClusterKind),
    Catalog(Name),
    /// What the tools have derived from their evidence.
    Installations,
    UnknownHooks,
    /// Whether some object proves that this manager is `Elsewhere`.
    ProofOfElsewhere(Subject),
    /// The stored reports about managers of this kind and name.
    Reported(ObjectId),
}

/// What is known of a claimed manager that has no object here. The first outranks the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Absence {
    Unknown(Gap),
    Gone,
    ClaimsOnly,
    External,
    /// External, as this object proves of a manager whose other claimants can't tell.
    Elsewhere,
}

/// How an object bears on a subject's report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ReportLink {
    Claims,
    /// Its claim is reason enough for a report, although there is no such manager here.
    ImpliesReport(Absence),
    HasFinding,
}

/// An edge of the graph that only the object at its lower end knows of, by which that object is found from above.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ParentKey {
    InNamespace {
        cluster: Name,
        namespace: Name,
    },
    InferredOwner(ObjectId),
    /// It has no owner and carries this text as a stamp, whether or not that counts as a claim.
    Stamp(Name),
    /// The same, where the stamp names a stored manager in full.
    Annotated(ObjectId),
    /// It says that it is a token of this ServiceAccount.
    Token(ObjectId),
    /// Crossplane made it for this claim.
    Composed(ObjectId),
}

/// What a verdict read, the reports that it bears on, and what its object hangs from.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Dependencies {
    pub reads: Box<[Dependency]>,
    pub links: Box<[(Subject, ReportLink)]>,
    pub parent_keys: Box<[ParentKey]>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupId(NonZeroU32);

impl GroupId {
    fn slot(self) -> usize {
        self.0.get() as usize - 1
    }
}

pub struct DependencyGroup {
    pub dependencies: Arc<Dependencies>,
    pub members: HashSet<ObjectId>,
}

/// Every verdict's dependencies, by what they read and by whom they bear on.
#[derive(Default)]
pub struct DependencyGroups {
    all: Slab<DependencyGroup>,
    by_footprint: HashMap<Arc<Dependencies>, GroupId>,
    readers: Links<Dependency, GroupId>,
    linked: Links<Subject, (GroupId, ReportLink)>,
    children_of: Links<ParentKey, GroupId>,
}

impl DependencyGroups {
    pub fn dependencies(&self, id: GroupId) -> &Arc<Dependencies> {
        &self.all[id.slot()].dependencies
    }

    pub fn join(&mut self, object: ObjectId, dependencies: Dependencies) -> GroupId {
        let id = self.by_footprint.get(&dependencies).copied().unwrap_or_else(|| {
            let dependencies = Arc::new(dependencies);
            let slot =
                self.all.insert(DependencyGroup { dependencies: dependencies.clone(), members: HashSet::default() });
            let id = GroupId(NonZeroU32::MIN.saturating_add(slot as u32));
            self.link(id, &dependencies, true);
            self.by_footprint.insert(dependencies, id);
            id
        });
        self.all[id.slot()].members.insert(object);
        id
    }

    pub fn leave(&mut self, object: &ObjectId, id: GroupId) {
        let members = &mut self.all[id.slot()].members;
        members.remove(object);
        if members.is_empty() {
            let DependencyGroup { dependencies, .. } = self.all.remove(id.slot());
            self.by_footprint.remove(&dependencies);
            self.link(id, &dependencies, false);
        }
    }

    fn link(&mut self, id: GroupId, dependencies: &Dependencies, linked: bool) {
        for read in &dependencies.reads {
            self.readers.set(read.clone(), id, linked);
        }
        for parent_key in &dependencies.parent_keys {
            self.children_of.set(parent_key.clone(), id, linked);
        }
        for (subject, link) in &dependencies.links {
            self.linked.set(subject.clone(), (id, *link), linked);
        }
    }

    pub fn readers(&self, of: &Dependency) -> impl Iterator<Item = &ObjectId> {
        self.readers.get(of).flat_map(|id| self.all[id.slot()].members.iter())
    }

    pub fn children_of(&self, by: &ParentKey) -> impl Iterator<Item = &ObjectId> + use<'_> {
        self.children_of.get(by).flat_map(|id| self.all[id.slot()].members.iter())
    }

    pub fn linked_to(&self, subject: &Subject) -> impl Iterator<Item = (ReportLink, &HashSet<ObjectId>)> + use<'_> {
        self.linked.get(subject).map(|(id, link)| (*link, &self.all[id.slot()].members))
    }

    pub fn subjects(&self) -> impl Iterator<Item = &Subject> {
        self.linked.keys()
    }
}
