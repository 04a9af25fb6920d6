//! What wasn't read, as far as it could hide data at risk.

use crate::{
    impact::gaps::{self, may_hold_data_or_manage},
    index::Index,
    model::{ClusterKind, ListFault, Name, kinds},
    tools::Unread,
};

/// In order. Not Helm's storage: a release's members are then estimated.
pub fn unread_kinds(index: &Index) -> Vec<ClusterKind> {
    let matters = |at: &ClusterKind| {
        may_hold_data_or_manage(index, &at.kind) || [&*kinds::NAMESPACE, &*kinds::CRD].contains(&&at.kind)
    };
    let mut unread: Vec<_> = gaps::unread_kinds(index).into_iter().filter(matters).collect();
    unread.sort();
    unread
}

/// The managers whose members aren't known, in order.
pub fn unread_lists(index: &Index) -> Vec<Unread> {
    let each = index.managers().filter_map(|(id, record)| {
        let reason = match record.state().fault {
            _ if !record.is_checked() => "RemoteDestination",
            fault => fault.filter(|fault| !ListFault::leaves_an_estimate(*fault))?.into(),
        };
        Some(Unread { at: id.at().clone(), namespace: id.namespace().clone(), name: Name::from(id.name()), reason })
    });
    let mut unread: Vec<_> = each.collect();
    unread.sort();
    unread
}
