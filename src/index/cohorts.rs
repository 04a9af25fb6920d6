//! Remembers what each object's last verdict read and which subjects it touched, so that a change finds exactly the
//! verdicts that it outdates. Objects with the same footprint, such as one Application's members, form one cohort.

use std::{num::NonZeroU32, sync::Arc};

use foldhash::{HashMap, HashSet};
use slab::Slab;

use super::links::Links;
use crate::model::{Gap, KindAt, Name, ObjectId, Subject};

/// Something that a verdict read, besides its own object and that object's listers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Dependency {
    Object(ObjectId),
    /// The managers of this kind and name, in any namespace.
    Named(ObjectId),
    /// A Helm release's storage and owner; without a namespace, those of every release of that name.
    Release(ObjectId),
    Kind(KindAt),
    Catalog(Name),
    Installations,
    /// The stored reports about managers of this kind and name.
    Anchor(ObjectId),
}

/// What is known of a claimed manager that has no object here. The first outranks the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Absence {
    Unknown(Gap),
    Gone,
    ClaimsOnly,
    External,
}

/// How an object bears on a subject's report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Tie {
    Claims,
    /// Its claim is reason enough for a report, although there is no such manager here.
    Evokes(Absence),
    HasFinding,
}

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Footprint {
    pub reads: Box<[Dependency]>,
    pub ties: Box<[(Subject, Tie)]>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CohortId(NonZeroU32);

impl CohortId {
    fn slot(self) -> usize {
        self.0.get() as usize - 1
    }
}

pub struct Cohort {
    pub footprint: Arc<Footprint>,
    pub members: HashSet<ObjectId>,
}

#[derive(Default)]
pub struct Cohorts {
    all: Slab<Cohort>,
    by_footprint: HashMap<Arc<Footprint>, CohortId>,
    readers: Links<Dependency, CohortId>,
    tied: Links<Subject, (CohortId, Tie)>,
}

impl Cohorts {
    pub fn footprint(&self, id: CohortId) -> &Arc<Footprint> {
        &self.all[id.slot()].footprint
    }

    pub fn join(&mut self, object: ObjectId, footprint: Footprint) -> CohortId {
        let id = self.by_footprint.get(&footprint).copied().unwrap_or_else(|| {
            let footprint = Arc::new(footprint);
            let slot = self.all.insert(Cohort { footprint: footprint.clone(), members: HashSet::default() });
            let id = CohortId(NonZeroU32::MIN.saturating_add(slot as u32));
            self.link(id, &footprint, true);
            self.by_footprint.insert(footprint, id);
            id
        });
        self.all[id.slot()].members.insert(object);
        id
    }

    pub fn leave(&mut self, object: &ObjectId, id: CohortId) {
        let members = &mut self.all[id.slot()].members;
        members.remove(object);
        if members.is_empty() {
            let Cohort { footprint, .. } = self.all.remove(id.slot());
            self.by_footprint.remove(&footprint);
            self.link(id, &footprint, false);
        }
    }

    fn link(&mut self, id: CohortId, footprint: &Footprint, linked: bool) {
        for read in &footprint.reads {
            self.readers.set(read.clone(), id, linked);
        }
        for (subject, tie) in &footprint.ties {
            self.tied.set(subject.clone(), (id, *tie), linked);
        }
    }

    pub fn readers(&self, of: &Dependency) -> impl Iterator<Item = &ObjectId> {
        self.readers.get(of).flat_map(|id| &self.all[id.slot()].members)
    }

    pub fn tied_to(&self, subject: &Subject) -> impl Iterator<Item = (Tie, &HashSet<ObjectId>)> + use<'_> {
        self.tied.get(subject).map(|(id, tie)| (*tie, &self.all[id.slot()].members))
    }

    pub fn subjects(&self) -> impl Iterator<Item = &Subject> {
        self.tied.keys()
    }
}
