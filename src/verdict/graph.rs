//! What hangs from an object: a manager's members, an owner's dependents, a Namespace's contents, a CRD's instances.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet},
};

use foldhash::HashMap;

use super::owners::inferred_owner;
use crate::{
    index::{Index, ReportLink},
    model::{ClusterKind, Name, ObjectId, kinds},
    tools::helm,
};

/// How one object holds another. Of several, the last says most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub enum Relation {
    InNamespace,
    Instance,
    InferredDependent,
    Dependent,
    /// It carries a release's annotations, whether or not they count as a claim.
    Annotated,
    Claimant,
    Member,
    RemoteMember,
    /// A member that another manager applies too.
    Contested,
}

/// The relations that the index doesn't keep, worked out when they are first asked for.
pub struct Graph<'a> {
    index: &'a Index,
    by_namespace: OnceCell<HashMap<(&'a Name, &'a str), Vec<&'a ObjectId>>>,
    inferred: OnceCell<HashMap<ObjectId, Vec<(&'a ObjectId, Relation)>>>,
}

impl<'a> Graph<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self { index, by_namespace: OnceCell::new(), inferred: OnceCell::new() }
    }

    /// The live objects in a Namespace, in no order; nothing for an object of another kind.
    pub fn contents(&self, id: &ObjectId) -> Vec<&'a ObjectId> {
        if *id.kind() != *kinds::NAMESPACE {
            return Vec::new();
        }
        let by_namespace = self.by_namespace.get_or_init(|| {
            let mut all = HashMap::<_, Vec<_>>::default();
            self.index.all_objects().for_each(|id| all.entry((id.cluster(), &**id.namespace())).or_default().push(id));
            all
        });
        let contents = by_namespace.get(&(id.cluster(), id.name())).into_iter().flatten().copied();
        contents.filter(|id| self.index.judged_as(id) == **id).collect()
    }

    /// The kind that a CRD defines.
    pub fn defined_by(&self, crd: &ObjectId) -> Option<ClusterKind> {
        let (plural, group) = crd.name().split_once('.')?;
        let mut served = self.index.catalog(crd.cluster()).kinds.iter();
        let is_defined = |kind: &crate::model::Kind, served_as: &str| {
            *crd.kind() == *kinds::CRD && kind.group() == group && served_as == plural
        };
        served
            .find(|(kind, info)| is_defined(kind, &info.plural))
            .map(|(kind, _)| ClusterKind::new(crd.cluster(), kind))
    }

    /// A CRD's live instances, in no order.
    pub fn instances(&self, crd: &ObjectId) -> Vec<&'a ObjectId> {
        self.defined_by(crd).iter().flat_map(|at| self.index.objects(at)).collect()
    }

    fn inferred(&self, id: &ObjectId) -> impl Iterator<Item = (&'a ObjectId, Relation)> {
        let inferred = self.inferred.get_or_init(|| {
            let mut all = HashMap::<_, Vec<_>>::default();
            for id in self.index.all_objects() {
                let owner = inferred_owner(self.index, id).map(|owner| (owner, Relation::InferredDependent));
                let release = helm::annotated_for(self.index, id).map(|release| (release, Relation::Annotated));
                owner
                    .into_iter()
                    .chain(release)
                    .for_each(|(parent, relation)| all.entry(parent).or_default().push((id, relation)));
            }
            all
        });
        inferred.get(id).into_iter().flatten().copied()
    }

    /// All that an object holds. A Namespace's contents and a CRD's instances only count if it `is_opened`.
    pub fn children(&self, id: &ObjectId, is_opened: bool) -> BTreeMap<&'a ObjectId, Relation> {
        let index = self.index;
        let with = |relation| move |child| (child, relation);
        let mut all = Vec::from_iter(self.inferred(id));
        if is_opened {
            all.extend(self.contents(id).into_iter().map(with(Relation::InNamespace)));
            all.extend(self.instances(id).into_iter().map(with(Relation::Instance)));
        }
        all.extend(index.dependents(id).map(with(Relation::Dependent)));
        let claimants = index.linked_to(id).filter(|(link, _)| *link == ReportLink::Claims);
        all.extend(claimants.flat_map(|(_, objects)| objects).map(with(Relation::Claimant)));
        if let Some(manager) = index.manager(id) {
            let relation = if manager.is_checked() { Relation::Member } else { Relation::RemoteMember };
            all.extend(manager.entries().iter().map(|entry| &entry.id).map(with(relation)));
        }
        all.sort();
        all.into_iter().collect()
    }

    /// Every manager and whatever owns one, each with the managers that it holds and the objects that it contests.
    pub fn managers(&self, cache: &super::FindingCache) -> BTreeMap<ObjectId, BTreeMap<ObjectId, Relation>> {
        let index = self.index;
        let is_manager = |id: &ObjectId| index.interests.is_manager(id.kind()) && super::presence(index, id).is_some();
        let mut queue: Vec<_> = index.subjects().into_iter().filter(is_manager).collect();
        let mut all: BTreeMap<_, _> = queue.iter().map(|id| (id.clone(), BTreeMap::new())).collect();
        while let Some(id) = queue.pop() {
            let is_listed = index.listers(&id).next().is_some();
            let holders = super::holders(index, &id)
                .into_iter()
                .map(|holder| (holder, if is_listed { Relation::Member } else { Relation::Claimant }));
            let owners =
                super::owners_of(index, &id).into_iter().filter(|owner| owner.state == super::OwnerState::Found);
            for (parent, relation) in holders.chain(owners.map(|owner| (owner.id, Relation::Dependent))) {
                queue.extend((!all.contains_key(&parent)).then(|| parent.clone()));
                all.entry(parent).or_default().entry(id.clone()).or_insert(relation);
            }
            let findings = cache.verdict(index, &id, &|_| false).into_iter().flat_map(|verdict| verdict.findings);
            let contested = findings.filter(|finding| finding.finding_type() == crate::model::FindingType::Contested);
            all.entry(id).or_default().extend(contested.map(|finding| (finding.object, Relation::Contested)));
        }
        all
    }

    /// How many objects hang from one directly.
    pub fn count_dependents(&self, id: &ObjectId) -> usize {
        let members = self.index.manager(id).into_iter().flat_map(|manager| manager.entries()).map(|entry| &entry.id);
        let held = self.contents(id).into_iter().chain(self.instances(id));
        self.index.dependents(id).chain(members).chain(held).collect::<BTreeSet<_>>().len()
    }
}
