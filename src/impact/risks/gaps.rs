//! What wasn't read, as far as it could hide data at risk.

use std::collections::BTreeSet;

use super::risk::{Action, Risk};
use crate::{
    impact::gaps::{may_hold_data_or_manage, unread_anywhere, unread_kinds},
    index::Index,
    model::{ClusterKind, HUB, ListFault, ObjectId, RiskState, Unread, UnreadReason, kinds},
    tools::{Lookup, tool_of},
    verdict::Graph,
};

/// In order. Not Helm's storage: a release's members are then estimated.
pub fn kinds_that_may_hide_risks(index: &Index) -> Vec<ClusterKind> {
    let matters = |at: &ClusterKind| {
        may_hold_data_or_manage(index, &at.kind) || [&*kinds::NAMESPACE, &*kinds::CRD].contains(&&at.kind)
    };
    let mut unread: Vec<_> = unread_kinds(index).into_iter().filter(matters).collect();
    unread.sort();
    unread
}

/// Why a manager's members aren't known.
fn unread_list(index: &Index, manager: &ObjectId) -> Option<Unread> {
    let record = index.manager(manager)?;
    let reason = match record.state().fault {
        _ if !record.is_checked() => UnreadReason::RemoteDestination,
        fault => UnreadReason::List(fault.filter(|fault| !ListFault::leaves_an_estimate(*fault))?),
    };
    Some(Unread::object(manager, reason))
}

/// The manager that an object names, if what a commit would have it do can't be told. A release is estimated instead.
pub fn unseen_manager(index: &Index, id: &ObjectId) -> Option<Unread> {
    let managers = Graph(index).managers(id);
    let mut unseen = managers.unseen().filter(|manager| index.interests.stored(manager.kind()).is_none());
    unseen.find_map(|manager| match index.manager(manager) {
        Some(_) => unread_list(index, manager),
        None => Some(Unread::object(manager, UnreadReason::ManagerElsewhere)),
    })
}

/// Whether a manager whose list isn't read could delete an object that doesn't name it.
pub fn may_delete_unlisted(lookup: &Lookup, manager: &ObjectId, id: &ObjectId) -> bool {
    let index = lookup.index;
    // Helm deletes by name.
    let storage = index.manager(manager).and_then(|record| record.state().storage.as_ref());
    index.is_undecoded(manager)
        || storage.is_some_and(|storage| index.is_installed(&storage.stored_as))
        || tool_of(manager.kind()).is_some_and(|tool| tool.may_recreate(lookup, manager, id).is_some())
}

/// Gathers the gaps of one answer, risk by risk.
#[derive(Default)]
pub struct RiskGaps {
    kinds: BTreeSet<ClusterKind>,
    objects: BTreeSet<Unread>,
    has_a_guess: bool,
}

impl RiskGaps {
    pub fn add(&mut self, risk: &Risk) {
        self.kinds.extend(risk.unread.clone());
        self.objects.extend(risk.unseen_manager.clone().filter(|_| risk.state == RiskState::Unknown));
        self.has_a_guess |= risk.triggers.iter().any(|trigger| !trigger.is_proven && trigger.action != Action::Delete);
    }

    pub fn all(mut self, index: &Index) -> Vec<Unread> {
        self.kinds.extend(kinds_that_may_hide_risks(index));
        // What a hub deploys to its other spokes is no concern of this one.
        let managers = index.managers().filter(|(id, record)| *id.cluster() != *HUB || record.is_checked());
        self.objects.extend(managers.filter_map(|(id, _)| unread_list(index, id)));
        // What a trigger was guessed for, such as an unread project, may be any of them.
        let of_kinds = unread_anywhere(index).into_iter();
        of_kinds.filter(|unread| self.has_a_guess || self.kinds.contains(&unread.at)).chain(self.objects).collect()
    }
}
