//! Who manages an object. The evidence is gathered here alone, and each question has a name.

use std::collections::BTreeSet;

use crate::{
    index::{Absence, Index},
    model::ObjectId,
    tools::{Claim, ClaimedState},
    verdict::object::assess,
};

/// The managers that one object has edges from. Its owners' managers are not among them.
pub struct Managers {
    listers: Vec<ObjectId>,
    /// Those that its stamps name, and that count.
    claimed: Vec<Claim>,
    /// The release that its annotations name beside another tool's claim.
    secondary: Vec<Claim>,
    annotated_for: Option<ObjectId>,
    /// The manager for whose own use it was made, such as a release for its storage.
    pub keeper: Option<ObjectId>,
    /// What else it was made for, though it has no reference to that.
    pub inferred_owner: Option<ObjectId>,
}

impl Managers {
    pub(super) fn of(index: &Index, id: &ObjectId) -> Self {
        let id = &index.judged_as(id);
        let spellings = index.other_spellings(id);
        let assessment = assess(index, id);
        let listers = spellings.iter().chain([id]).flat_map(|id| index.listers(id));
        let secondary = assessment.stamps.iter().filter(|(stamp, _)| stamp.ignored_because.is_some());
        let made_for = assessment.inferred_owner.as_ref();
        let keeper = made_for.filter(|owner| index.interests.is_manager(owner.kind()));
        Self {
            listers: listers.map(|(manager, _)| manager.clone()).collect(),
            claimed: assessment.claims().cloned().collect(),
            secondary: secondary.flat_map(|(_, claims)| claims).cloned().collect(),
            annotated_for: assessment.annotated_for().cloned(),
            inferred_owner: if keeper.is_none() { made_for.cloned() } else { None },
            keeper: keeper
                .map(|keeper| index.storage_owner(keeper).unwrap_or(keeper))
                .filter(|keeper| index.manager_exists(keeper))
                .cloned(),
        }
    }

    pub fn is_listed(&self) -> bool {
        !self.listers.is_empty()
    }

    pub fn is_claimed(&self) -> bool {
        !self.claimed.is_empty()
    }

    pub fn is_listed_by_one_it_names(&self) -> bool {
        self.claimed().any(|manager| self.listers.contains(&manager))
    }

    fn claimed(&self) -> impl Iterator<Item = ObjectId> {
        self.claimed.iter().map(|claim| claim.manager.clone())
    }

    /// Those that list it; failing that, those that it claims, even if they are gone.
    pub fn responsible(&self) -> Vec<ObjectId> {
        if self.is_listed() { self.listers.clone() } else { self.claimed().collect() }
    }

    /// Those that it claims, and whose lists can't be held against it although they may exist.
    pub fn unseen(&self) -> impl Iterator<Item = &ObjectId> {
        let is_unseen = |claim: &&Claim| match claim.claimed_state {
            ClaimedState::Recorded { .. } | ClaimedState::LiveRelease { .. } | ClaimedState::Absent(Absence::Gone) => {
                false
            }
            ClaimedState::Unreadable | ClaimedState::Remote | ClaimedState::Absent(_) => true,
        };
        self.claimed.iter().filter(is_unseen).map(|claim| &claim.manager)
    }

    /// Every one that may still want it.
    pub fn all(&self) -> BTreeSet<ObjectId> {
        let named = may_exist(&self.claimed).chain(may_exist(&self.secondary));
        self.listers.iter().chain(named).chain(&self.keeper).cloned().collect()
    }

    /// Those that its stamps name; failing that, its only lister.
    pub fn holders(&self) -> Vec<ObjectId> {
        let named: Vec<_> = may_exist(&self.claimed).chain(&self.keeper).cloned().collect();
        if named.is_empty() && self.listers.len() == 1 { self.listers.clone() } else { named }
    }

    /// Those in whose source it is. Of several that list it, those that it claims.
    pub fn sources(&self, index: &Index) -> Vec<ObjectId> {
        let listing_and_claimed: Vec<_> = self.claimed().filter(|manager| self.listers.contains(manager)).collect();
        if !listing_and_claimed.is_empty() {
            return listing_and_claimed;
        } else if self.is_listed() {
            let has_no_list =
                |manager: &ObjectId| index.manager(manager).is_some_and(|record| record.state().fault.is_some());
            return self.listers.iter().cloned().chain(self.claimed().filter(has_no_list)).collect();
        }
        // A release's list is read only when it is asked for.
        let may_list_it = |manager: &ObjectId| {
            let state = index.manager(manager).map(|record| record.state());
            index.is_installed(manager) || state.is_some_and(|state| state.fault.is_some() || state.is_from_storage)
        };
        let without_list: Vec<_> = self.claimed().filter(may_list_it).collect();
        if !without_list.is_empty() {
            return without_list;
        }
        self.annotated_for.iter().filter(|release| index.is_storage_unseen(release)).cloned().collect()
    }
}

fn may_exist(claims: &[Claim]) -> impl Iterator<Item = &ObjectId> {
    claims.iter().filter(|claim| claim.claimed_state != ClaimedState::Absent(Absence::Gone)).map(|claim| &claim.manager)
}
