//! What must be read again to confirm a finding. Pure.

use std::collections::BTreeSet;

use crate::{
    impact::guard::Basis,
    index::{Dependency, Index},
    model::{ClusterKind, DataEntry, Facts, Finding, Name, ObjectId, Observation, ReadStatus, Spec, Subject, kinds},
    source::Query,
    tools::ClaimedState,
    verdict::{Check, Unconfirmed, assess},
};

/// One thing to ask the API server, past the watches.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum LiveRead {
    Object(ObjectId),
    /// The managers of this name in every namespace.
    Named(ObjectId),
    /// A stored manager's revisions in one kind of store.
    Storage(ClusterKind, ObjectId),
    /// All of a kind in one namespace, or with an empty one everywhere.
    All(ClusterKind, Name),
    /// That a kind isn't served.
    Unserved(ClusterKind),
}

/// What the index holds of the objects that a read is about.
pub type View = Vec<Held>;

/// What the index holds of one object.
#[derive(PartialEq)]
pub struct Held {
    id: ObjectId,
    facts: Option<Facts>,
    spec: Option<Box<Spec>>,
    /// A manager's resourceVersion.
    version: Option<Box<str>>,
}

impl LiveRead {
    pub fn at(&self) -> &ClusterKind {
        match self {
            Self::Object(id) | Self::Named(id) => id.at(),
            Self::Storage(at, _) | Self::All(at, _) | Self::Unserved(at) => at,
        }
    }

    pub fn query(&self, index: &Index) -> Option<Query> {
        let mut query = Query::of(index, &index.interests.key(self.at()))?;
        query.namespace = Some(self.namespace().to_owned()).filter(|namespace| !namespace.is_empty());
        match self {
            Self::Object(id) | Self::Named(id) => query.name = Some(id.name().into()),
            Self::Storage(_, id) => query.labels = Some((index.interests.stored(id.kind())?.selector)(id.name())),
            Self::All(..) => {}
            Self::Unserved(_) => return None,
        }
        Some(query)
    }

    /// Empty if it isn't about one.
    pub(super) fn namespace(&self) -> &str {
        match self {
            Self::Object(id) | Self::Named(id) | Self::Storage(_, id) => id.namespace(),
            Self::All(_, namespace) => namespace,
            Self::Unserved(_) => "",
        }
    }

    /// The live objects that the index expects the read to find.
    pub fn expected(&self, index: &Index) -> Vec<ObjectId> {
        match self {
            Self::Object(id) => index.facts(id).map(|_| id.clone()).into_iter().collect(),
            Self::Named(named) => index.managers_named(named).cloned().collect(),
            Self::Storage(at, stored) => index
                .revisions(stored)
                .iter()
                .filter(|known| known.store == at.kind)
                .map(|known| known.object.clone())
                .collect(),
            Self::All(at, namespace) => {
                index.objects(at).filter(|id| namespace.is_empty() || id.namespace() == namespace).cloned().collect()
            }
            Self::Unserved(_) => Vec::new(),
        }
    }

    pub fn agrees(&self, index: &Index, live: &[Observation]) -> bool {
        live.iter().all(|seen| index.agrees_with(seen))
            && self.expected(index).iter().all(|id| live.iter().any(|seen| seen.id == *id))
    }

    pub fn view(&self, index: &Index) -> View {
        let held = |id: ObjectId| Held {
            facts: index.facts(&id).cloned(),
            spec: index.spec(&id).cloned().map(Box::new),
            version: index.manager(&id).map(|manager| manager.version.clone()),
            id,
        };
        self.expected(index).into_iter().map(held).collect()
    }
}

/// The reads that a verdict rests on.
#[derive(Default)]
pub struct Plan(pub BTreeSet<LiveRead>);

impl Plan {
    pub fn for_check(index: &Index, Check { subject, unconfirmed, .. }: &Check) -> Self {
        match unconfirmed {
            Unconfirmed::IsGone => Self::for_subject(index, subject),
            Unconfirmed::Finding(finding) => Self::for_finding(index, finding),
            Unconfirmed::Data(DataEntry { rests_on, .. }) => {
                let mut plan = Self::for_subject(index, subject);
                for id in rests_on.iter() {
                    plan.add(index, id);
                }
                plan
            }
        }
    }

    fn for_subject(index: &Index, subject: &Subject) -> Self {
        let mut plan = Self::default();
        if *subject.kind() != *kinds::NAMESPACE {
            plan.add(index, subject);
        }
        plan
    }

    /// Its object, and its managers or owners.
    pub fn for_finding(index: &Index, finding: &Finding) -> Self {
        let mut plan = Self::for_subject(index, &finding.subject);
        for id in [&finding.object].into_iter().chain(&finding.related) {
            plan.add(index, id);
        }
        if finding.reason.rests_on_a_claim() {
            for (manager, _) in index.listers(&finding.object).take(Finding::MAX_RELATED) {
                plan.add(index, manager);
            }
            plan.add_evidence(index, &finding.object);
        }
        plan
    }

    /// Adds whatever the rules read to judge an object.
    pub fn add_evidence(&mut self, index: &Index, object: &ObjectId) {
        let assessment = assess(index, object);
        for (stamp, claims) in &assessment.stamps {
            for claim in claims {
                self.add(index, &claim.manager);
                // Finding a name in every namespace is dear, and needed only to show that it is in none.
                if stamp.namespace.is_none() && matches!(claim.claimed_state, ClaimedState::Absent(_)) {
                    self.add(index, &claim.manager.in_namespace(""));
                }
            }
        }
        for read in &assessment.dependencies.reads {
            if let Dependency::Object(id) | Dependency::Storage(id) = read {
                self.add(index, id);
            }
        }
    }

    /// What one of the guard's rulings rests on. It reads a kind whose watch is catching up too, in place of that.
    pub fn for_ruling(index: &Index, basis: &Basis) -> Self {
        let mut plan =
            Self(basis.lists.iter().map(|(at, namespace)| LiveRead::All(at.clone(), namespace.clone())).collect());
        let is_listed = |id: &ObjectId| {
            [id.namespace().clone(), Name::default()]
                .into_iter()
                .any(|place| basis.lists.contains(&(id.at().clone(), place)))
        };
        for id in basis.objects.iter().filter(|id| !is_listed(id)) {
            plan.add(index, id);
            if index.evidence_status(id.at(), id.namespace()).gap().is_some()
                && index.interests.stored(id.kind()).is_none()
                || *id.kind() == *kinds::NAMESPACE
            {
                plan.0.insert(LiveRead::Object(id.clone()));
            }
        }
        plan.0.retain(|read| read.query(index).is_some());
        plan
    }

    pub fn add(&mut self, index: &Index, id: &ObjectId) {
        if let Some(stored) = index.interests.stored(id.kind()) {
            let stores = stored.stores.iter().map(|store| ClusterKind::new(id.cluster(), store));
            let read = stores.filter(|store| index.read_status(store, id.namespace()) == ReadStatus::Read);
            return self.0.extend(read.map(|store| LiveRead::Storage(store, id.clone())));
        }
        if let Some(state) = index.manager(id).map(|record| record.state()).filter(|state| state.is_from_storage)
            && let Some(storage) = &state.storage
        {
            self.add(index, &storage.stored_as);
        }
        let is_manager = index.interests.manager(id.kind()).is_some();
        let namespace: &Name = id.namespace();
        self.0.extend(
            match if is_manager {
                index.evidence_status(id.at(), namespace)
            } else {
                index.read_status(id.at(), namespace)
            } {
                ReadStatus::Read if is_manager && namespace.is_empty() => Some(LiveRead::Named(id.clone())),
                ReadStatus::Read => Some(LiveRead::Object(id.clone())),
                ReadStatus::NotServed => Some(LiveRead::Unserved(id.at().clone())),
                ReadStatus::Excluded | ReadStatus::Gap(_) => None,
            },
        );
    }
}
