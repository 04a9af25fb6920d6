//! Stamps and claims, and the rules on them that all tools share.

use crate::{
    index::{Absence, TrackedReader},
    model::{
        ClusterKind, EntryFlags, Kind, LOCAL, ListFault, ManagerState, Marks, Name, ObjectId, Pair, ReadStatus, Reason,
        Stamps, UnservedManagers,
    },
};

/// A manager as an object names it.
#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    pub kind: Kind,
    pub namespace: Option<Name>,
    pub name: Name,
    /// The label or annotation that names it.
    pub source: Pair,
    pub is_label: bool,
    /// It names the object that it is on, so a copy can't pass for it.
    pub names_its_object: bool,
    pub ignored_because: Option<IgnoredBecause>,
    /// The field manager under which the stamp's tool runs Helm, if it installs through Helm.
    pub runs_helm_as: Option<&'static str>,
}

/// Why a stamp is no claim.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
pub enum IgnoredBecause {
    /// The tracking ID names another object.
    Copied,
    HasOwner,
    /// Some other program wrote the stamp.
    OtherWriter,
    /// The tool goes by another stamp.
    Overruled,
    /// Helm's annotations beside a HelmRelease's labels.
    PartOfHelmRelease,
    /// Helm's annotations beside another tool's claim, where only a live release matters.
    Secondary,
}

/// The manager that a stamp turns out to mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub manager: ObjectId,
    pub claimed_state: ClaimedState,
}

/// A claimed manager, as seen from the cluster of the object that claims it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClaimedState {
    /// Its list says whether the object is its member; so does its applying to another cluster that is read.
    Recorded {
        doubt: Option<Reason>,
    },
    Unreadable,
    /// A Helm release that is surely live and has no list.
    LiveRelease {
        doubt: Option<Reason>,
    },
    /// It applies to a destination that may or may not be this cluster.
    Remote,
    Absent(Absence),
}

/// What an object that has no owner reference was made for. That may not exist, and never dangles.
pub struct InferredOwner {
    pub id: ObjectId,
    pub ownership: Ownership,
}

/// How an object's having an owner bears on its stamps.
#[derive(Clone, Copy, PartialEq)]
pub enum Ownership {
    None,
    /// Its stamps may be copies of its owner's, so they count only if the tool wrote them itself.
    Owned,
    /// It is a tool's own bookkeeping, so no stamp counts.
    Internal,
}

/// A manager's entry for one object.
#[derive(Clone, Copy)]
pub struct Listing<'a> {
    pub object: &'a ObjectId,
    /// Whether the object's kind is in a gap, so that it may exist unseen.
    pub is_unseen: bool,
    pub manager: &'a ObjectId,
    pub state: &'a ManagerState,
    pub flags: EntryFlags,
    /// Why what the list says may not be so.
    pub doubt: Option<Reason>,
}

/// A live object, as a tool is asked about it.
pub struct Stamped<'a> {
    pub reader: &'a TrackedReader<'a>,
    pub id: &'a ObjectId,
    pub stamps: &'a Stamps,
    pub ownership: Ownership,
    /// The entries that make it a member.
    pub listings: &'a [Listing<'a>],
}

impl Stamped<'_> {
    /// Why a label or annotation is only inherited. Controllers copy metadata onto what they make, so it matters who
    /// wrote that very key.
    pub fn inherited(&self, pair: &Pair, is_tool: impl Fn(&str) -> bool) -> Option<IgnoredBecause> {
        let is_restored = self.stamps.marks.contains(Marks::RESTORED);
        let is_by_hand =
            |name: &str| name.starts_with("kubectl") || name == "unknown" || is_restored && name.starts_with("velero");
        match self.ownership {
            Ownership::Internal => Some(IgnoredBecause::HasOwner),
            _ if self.stamps.has_author(pair, is_tool) => None,
            Ownership::Owned => Some(IgnoredBecause::HasOwner),
            Ownership::None if self.stamps.field_managers.is_empty() || self.stamps.has_author(pair, is_by_hand) => {
                None
            }
            Ownership::None => Some(IgnoredBecause::OtherWriter),
        }
    }

    /// The claims on managers of one name that exist. Those that apply to the object's cluster rule out the others.
    pub fn claims_on(&self, mut found: Vec<(ObjectId, &ManagerState)>) -> Vec<Claim> {
        let applies_here = |state: &ManagerState| state.target.as_ref() == Some(self.id.cluster());
        if found.iter().any(|(_, state)| applies_here(state)) {
            found.retain(|(_, state)| applies_here(state) || state.fault.is_some());
        }
        found
            .into_iter()
            .map(|(manager, state)| Claim { claimed_state: claimed_state(self.reader, &manager, state), manager })
            .collect()
    }

    /// The claim on a manager that exists in none of `manager_clusters`. Where its namespace isn't known, its report knows best
    /// where it lived; `is_likely` and `fallback` decide otherwise.
    pub fn absent(
        &self,
        stamp: &Stamp,
        manager_clusters: &[Name],
        is_likely: impl Fn(&ObjectId) -> bool,
        fallback: impl Fn(&Name) -> Name,
    ) -> Claim {
        let reader = self.reader;
        let status = |cluster: &Name| {
            reader.evidence_status(
                &ClusterKind::new(cluster, &stamp.kind),
                stamp.namespace.as_deref().unwrap_or_default(),
            )
        };
        let mut served: Vec<_> =
            manager_clusters.iter().filter(|cluster| status(cluster) != ReadStatus::NotServed).collect();
        served.sort_by_key(|&cluster| *cluster != *LOCAL);
        let cluster = served.first().copied().unwrap_or(self.id.cluster());
        let reported = reader.reported(&stamp.kind, &stamp.name).filter(|id| {
            (id.cluster() == cluster || served.contains(&id.cluster()))
                && stamp.namespace.as_ref().is_none_or(|namespace| namespace == id.namespace())
                && reader.manager(id).is_none()
        });
        let manager = reported.min_by_key(|id| !is_likely(id)).cloned().unwrap_or_else(|| {
            ClusterKind::new(cluster, &stamp.kind)
                .id(&stamp.namespace.clone().unwrap_or_else(|| fallback(cluster)), &stamp.name)
        });
        let absence = if reader.settings().is_external(&manager) {
            Absence::External
        } else if let Some(gap) = served.iter().find_map(|cluster| status(cluster).gap()) {
            Absence::Unknown(gap)
        } else if served.is_empty() && reader.settings().unserved_managers == UnservedManagers::External {
            Absence::External
        } else {
            Absence::Gone
        };
        Claim { manager, claimed_state: ClaimedState::Absent(absence) }
    }

    /// The managers that a stamp with a namespace may mean: one in each of `manager_clusters` at most.
    pub fn named_by(&self, stamp: &Stamp, manager_clusters: &[Name]) -> Vec<(ObjectId, &ManagerState)> {
        let namespace = stamp.namespace.as_deref().unwrap_or_default();
        let ids =
            manager_clusters.iter().map(|cluster| ClusterKind::new(cluster, &stamp.kind).id(namespace, &stamp.name));
        ids.filter_map(|id| self.reader.manager(&id).map(|state| (id, state))).collect()
    }
}

/// Why what a manager's list says may not be so.
pub fn list_doubt(reader: &TrackedReader, manager: &ObjectId, state: &ManagerState) -> Option<Reason> {
    reader.manager_gap(manager).map(Reason::Gap).or(state.doubt.is_some().then_some(Reason::ListInDoubt))
}

pub fn claimed_state(reader: &TrackedReader, manager: &ObjectId, state: &ManagerState) -> ClaimedState {
    let doubt = list_doubt(reader, manager, state);
    let is_live =
        || state.storage.as_ref().is_some_and(|storage| storage.is_installed || reader.is_live(&storage.stored_as));
    match state.fault {
        Some(ListFault::NoDestination) => ClaimedState::Unreadable,
        _ if state.target.is_none() => ClaimedState::Remote,
        None => ClaimedState::Recorded { doubt },
        Some(ListFault::NoInventory) if is_live() => ClaimedState::LiveRelease { doubt },
        Some(ListFault::UnreadableManifest) if is_live() || reader.is_live(manager) => {
            ClaimedState::LiveRelease { doubt }
        }
        Some(_) => ClaimedState::Unreadable,
    }
}
