//! The edges at one object, from either end.

use std::collections::BTreeSet;

use super::{
    managers::Managers,
    relation::{Edge, Relation},
};
use crate::{
    index::{Index, ParentKey, ReportLink},
    model::{ClaimSpec, ClusterKind, ObjectId, Spec, kinds},
    tools::{argocd::is_generator, claim_of},
    verdict::{
        object::assess,
        owners::{OwnerState, owners_of},
    },
};

/// The index as a graph. The findings must have caught up with it.
#[derive(Clone, Copy)]
pub struct Graph<'a>(pub &'a Index);

impl<'a> Graph<'a> {
    /// The live objects in a Namespace, in no order; nothing for an object of another kind.
    pub fn contents(self, id: &ObjectId) -> Vec<&'a ObjectId> {
        if *id.kind() != *kinds::NAMESPACE {
            return Vec::new();
        }
        let inside =
            self.0.children_of(&ParentKey::InNamespace { cluster: id.cluster().clone(), namespace: id.name().into() });
        inside.filter(|id| self.0.judged_as(id) == **id).collect()
    }

    /// The kind that a CRD defines.
    pub fn defined_by(self, crd: &ObjectId) -> Option<ClusterKind> {
        if *crd.kind() != *kinds::CRD {
            return None;
        }
        let kind = self.0.kind_by_crd_name(crd.cluster(), crd.name())?;
        Some(ClusterKind::new(crd.cluster(), kind))
    }

    /// A CRD's live instances, in no order.
    pub fn instances(self, crd: &ObjectId) -> Vec<&'a ObjectId> {
        self.defined_by(crd).iter().flat_map(|at| self.0.objects(at)).collect()
    }

    /// The owners that an object's references lead to.
    pub fn owners(self, id: &ObjectId) -> impl Iterator<Item = ObjectId> + use<> {
        owners_of(self.0, id).into_iter().filter(|owner| owner.state == OwnerState::Found).map(|owner| owner.id)
    }

    /// The owners that generate it, even if they can't be read.
    pub fn generators(self, id: &ObjectId) -> impl Iterator<Item = ObjectId> {
        let owners = owners_of(self.0, id).into_iter();
        let may_exist = owners.filter(|owner| !matches!(owner.state, OwnerState::Gone | OwnerState::Replaced));
        may_exist.map(|owner| owner.id).filter(move |owner| is_generator(owner.kind(), id.kind()))
    }

    pub fn managers(self, id: &ObjectId) -> Managers {
        Managers::of(self.0, id)
    }

    /// What a manager is nested in: the managers that apply it, and the sets that generate it.
    pub fn nested_in(self, manager: &ObjectId) -> Vec<ObjectId> {
        self.managers(manager).responsible().into_iter().chain(self.generators(manager)).collect()
    }

    /// The managers that hold an object or any of its owners.
    pub fn holders_through_owners(self, id: &ObjectId) -> BTreeSet<ObjectId> {
        let mut holders = BTreeSet::new();
        let mut seen = BTreeSet::from([id.clone()]);
        let mut queue = vec![id.clone()];
        while let Some(id) = queue.pop() {
            let managers = self.managers(&id);
            holders.extend(managers.holders());
            let owners = self.owners(&id).chain(managers.inferred_owner);
            queue.extend(owners.filter(|owner| seen.insert(owner.clone())));
        }
        holders
    }

    /// The live objects whose stamps claim a manager, in no order.
    pub fn claimants(self, manager: &ObjectId) -> impl Iterator<Item = &'a ObjectId> + use<'a> {
        self.0
            .linked_to(manager)
            .filter(|(link, _)| *link == ReportLink::Claims)
            .flat_map(|(_, objects)| objects.iter())
    }

    /// All that an object holds, in order. Two objects can have several edges.
    pub fn children(self, id: &ObjectId) -> Vec<Edge> {
        let index = self.0;
        let mut edges = Vec::new();
        let mut add = |relation, children: &mut dyn Iterator<Item = &ObjectId>| {
            edges.extend(children.map(|child| Edge { from: id.clone(), to: child.clone(), relation }));
        };
        add(Relation::InNamespace, &mut self.contents(id).into_iter());
        add(Relation::Instance, &mut self.instances(id).into_iter());
        add(Relation::InferredDependent, &mut index.children_of(&ParentKey::InferredOwner(id.clone())));
        add(Relation::Annotated, &mut index.children_of(&ParentKey::Annotated(id.clone())));
        add(Relation::Claimant, &mut self.claimants(id));
        if let Some(Spec::Claim(ClaimSpec { volume: Some(volume) })) = index.spec(id)
            && claim_of(index, volume) == Some(id)
        {
            add(Relation::Bound, &mut [volume].into_iter());
        }
        if let Some(manager) = index.manager(id) {
            let relation = if manager.is_checked() { Relation::Member } else { Relation::RemoteMember };
            add(relation, &mut manager.entries().iter().map(|entry| &entry.id));
        }
        edges.extend(index.dependents(id).map(|dependent| owning(id.clone(), dependent)));
        edges.sort();
        edges
    }

    /// All that holds an object, in order.
    pub fn parents(self, id: &ObjectId) -> Vec<Edge> {
        let index = self.0;
        let assessment = assess(self.0, id);
        let mut edges: Vec<_> = self.owners(id).map(|owner| owning(owner, id)).collect();
        let mut add = |relation, parents: &mut dyn Iterator<Item = ObjectId>| {
            edges.extend(parents.map(|from| Edge { from, to: id.clone(), relation }));
        };
        add(Relation::InNamespace, &mut id.namespace_id().into_iter());
        add(Relation::Instance, &mut index.definition_of(id.at()).into_iter());
        add(Relation::Bound, &mut claim_of(index, id).cloned().into_iter());
        add(Relation::InferredDependent, &mut assessment.inferred_owner.clone().into_iter());
        add(Relation::Annotated, &mut assessment.annotated_for().cloned().into_iter());
        add(Relation::Claimant, &mut assessment.claims().map(|claim| claim.manager.clone()));
        let spellings = index.other_spellings(id);
        let listers = spellings.iter().chain([id]).flat_map(|id| index.listers(id));
        add(Relation::Member, &mut listers.map(|(manager, _)| manager.clone()));
        edges.sort();
        edges
    }

    /// How many objects hang from one directly.
    pub fn count_dependents(self, id: &ObjectId) -> usize {
        let members = self.0.manager(id).into_iter().flat_map(|manager| manager.entries()).map(|entry| &entry.id);
        let held = self.contents(id).into_iter().chain(self.instances(id));
        self.0.dependents(id).chain(members).chain(held).collect::<BTreeSet<_>>().len()
    }
}

fn owning(owner: ObjectId, dependent: &ObjectId) -> Edge {
    let relation = if is_generator(owner.kind(), dependent.kind()) { Relation::Generated } else { Relation::Dependent };
    Edge { from: owner, to: dependent.clone(), relation }
}
