//! What a ruling rests on. A watch can lag without a sign, so all of it is read live before the ruling counts.

use std::collections::BTreeSet;

use super::{attempt::Attempt, passes::lineage};
use crate::{
    impact::{
        allowed::is_marked,
        data::{is_data, policies_of},
        prediction::Prediction,
    },
    index::Index,
    model::{ClusterKind, GROUP, Gap, Marks, Name, ObjectId, Propagation, ReadStatus, kinds},
    tools::{is_data_kind, is_group_with_data},
    verdict::{Graph, OwnerState, owners_of},
};

#[derive(Debug, Default, PartialEq)]
pub struct Basis {
    pub objects: BTreeSet<ObjectId>,
    /// All of a kind in one namespace, or with an empty one everywhere.
    pub lists: BTreeSet<(ClusterKind, Name)>,
}

/// Whether the truth about something can be had.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Its watch may be catching up, but a live read can stand in.
    Readable,
    /// The settings leave it out, which is no fault.
    Excluded,
    Unreadable,
}

impl Access {
    pub fn to_kind(index: &Index, at: &ClusterKind) -> Self {
        let is_always_read =
            index.interests.manager(&at.kind).is_some() || [&*kinds::NAMESPACE, &*kinds::CRD].contains(&&at.kind);
        let status = if is_always_read { index.evidence_status(at, "") } else { index.read_status(at, "") };
        let is_served = || index.catalog(&at.cluster).kinds.contains_key(&at.kind);
        match status {
            ReadStatus::Read | ReadStatus::NotServed => Self::Readable,
            ReadStatus::Excluded => Self::Excluded,
            ReadStatus::Gap(gap) if gap.is_passing() && is_served() => Self::Readable,
            ReadStatus::Gap(_) => Self::Unreadable,
        }
    }

    /// A release whose storage is unread is estimated instead.
    pub fn to(index: &Index, id: &ObjectId) -> Self {
        if index.is_undecoded(id) {
            Self::Unreadable
        } else if index.interests.stored(id.kind()).is_some() {
            Self::Readable
        } else {
            Self::to_kind(index, id.at())
        }
    }
}

impl Basis {
    /// Leaves out what can't be read.
    pub(super) fn add(&mut self, index: &Index, objects: impl IntoIterator<Item = ObjectId>) {
        self.objects.extend(objects.into_iter().filter(|id| Access::to(index, id) == Access::Readable));
    }

    /// Adds all that could show a deletion to take data that its prediction doesn't. A manager's members are left out,
    /// since each is asked about in its turn. Returns how well the least of it can be read.
    pub(super) fn add_possible_data(&mut self, index: &Index, attempt: &Attempt, prediction: &Prediction) -> Access {
        for (id, _) in prediction.outcomes.going() {
            if is_data(index, id) {
                self.add(index, policies_of(index, id));
            }
            if is_data(index, id) || is_marked(index, id) {
                self.add(index, [id.clone()]);
            }
        }
        let target = &attempt.object.id;
        if *target.kind() == *kinds::NAMESPACE {
            self.add_data_in(index, target.cluster(), &target.name().into())
        } else if *target.kind() == *kinds::CRD {
            self.add_instances(index, attempt)
        } else if [&*kinds::VOLUME_CLAIM, &*kinds::VOLUME].contains(&target.kind())
            || attempt.propagation() == Propagation::Orphan
        {
            Access::Readable
        } else {
            self.add_owned_data_in(index, target.cluster(), target.namespace())
        }
    }

    fn add_list(&mut self, index: &Index, at: ClusterKind, namespace: &Name) -> Access {
        let access = Access::to_kind(index, &at);
        if access == Access::Readable {
            self.lists.insert((at, namespace.clone()));
        }
        access
    }

    fn add_instances(&mut self, index: &Index, attempt: &Attempt) -> Access {
        let crd = &attempt.object.id;
        let Some(at) = Graph(index).defined_by(crd) else {
            // Discovery hasn't caught up with it.
            return if attempt.serves_a_kind { Access::Unreadable } else { Access::Readable };
        };
        if at.kind.group() == GROUP {
            return Access::Readable;
        }
        let has_instances = index.objects(&at).next().is_some();
        let of_instances = self.add_list(index, at, &Name::default());
        if !has_instances {
            return of_instances;
        }
        of_instances.max(self.add_owned_data_in(index, crd.cluster(), &Name::default()))
    }

    fn add_data_in(&mut self, index: &Index, cluster: &Name, namespace: &Name) -> Access {
        let catalog = index.catalog(cluster);
        let hides_data = |group: &Name| group.is_empty() || is_group_with_data(&index.settings, group);
        let is_partly_discovered = catalog.incomplete.is_some() || catalog.incomplete_groups.iter().any(hides_data);
        let mut access = if is_partly_discovered { Access::Unreadable } else { Access::Readable };
        for (kind, info) in &catalog.kinds {
            let holds_data = *kind == *kinds::VOLUME_CLAIM || is_data_kind(&index.settings, kind);
            let stores_objects = info.gap() != Some(Gap::NotWatchable);
            if holds_data && stores_objects && (info.namespaced || namespace.is_empty()) {
                access = access.max(self.add_list(index, ClusterKind::new(cluster, kind), namespace));
            }
        }
        access
    }

    /// The same, with those of the data's owners that the index doesn't have: they may lead up to the target.
    fn add_owned_data_in(&mut self, index: &Index, cluster: &Name, namespace: &Name) -> Access {
        let access = self.add_data_in(index, cluster, namespace);
        let listed: Vec<_> = self.lists.iter().flat_map(|(at, _)| index.objects(at)).collect();
        for id in listed.into_iter().filter(|id| namespace.is_empty() || id.namespace() == namespace) {
            if index.facts(id).is_some_and(|facts| facts.is(Marks::OWNED)) {
                let owners = lineage(index, id).into_iter().flat_map(|link| owners_of(index, &link));
                let is_missing = |state| !matches!(state, OwnerState::Found | OwnerState::Unresolvable);
                self.add(index, owners.filter(|owner| is_missing(owner.state)).map(|owner| owner.id));
            }
        }
        access
    }
}
