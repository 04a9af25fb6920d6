//! The verdict on one object with all its evidence, as data.

use std::collections::{HashSet, VecDeque};

use serde::{Serialize, Serializer};

use crate::{
    api,
    index::{Absence, Dependency, Index},
    model::{self, ClusterKind, EntryFlags, FindingType, ManagerState, Membership, ObjectId, ReadStatus},
    report,
    tools::{Claim, ClaimedState, IgnoredBecause, Stamp},
    verdict::{self, Graph, ObjectStatus, OwnerState, Status, assess, headline, messages, owners_of},
};

/// Serializes as a report's object references do.
#[derive(Clone, PartialEq)]
pub struct Id(pub ObjectId);

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        report::reference(&self.0).serialize(serializer)
    }
}

fn type_name<S: Serializer>(kind: &FindingType, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.into())
}

/// All that `explain` says, in the shape of its JSON.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub object: Id,
    /// Absent if that isn't known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exists: Option<bool>,
    pub verdict: Status,
    /// The managers that hold it, or the nearest of its owners that any does.
    pub managers: Vec<Id>,
    /// Set if it is a manager itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub membership: Option<&'static str>,
    /// What that membership means.
    #[serde(skip)]
    pub meaning: String,
    pub findings: Vec<ExplainedFinding>,
    pub claims: Vec<ExplainedClaim>,
    pub listed_by: Vec<ListingManager>,
    pub owners: Vec<Link>,
    pub unreadable_managers: Vec<Unreadable>,
    /// Managers of other clusters that list the same identity there.
    pub remote_listers: Vec<Id>,
    pub gaps: Vec<api::Gap>,
}

#[derive(Serialize)]
pub struct ExplainedFinding {
    #[serde(rename = "type", serialize_with = "type_name")]
    pub kind: FindingType,
    pub reason: &'static str,
    pub subject: Id,
    pub related: Vec<Id>,
    #[serde(rename = "heldBy", skip_serializing_if = "Option::is_none")]
    pub held_by: Option<Id>,
    pub ignored: bool,
    pub message: String,
}

#[derive(Serialize)]
pub struct ExplainedClaim {
    /// The label or annotation.
    pub stamp: String,
    pub manager: Id,
    pub counts: bool,
    /// The manager's membership if it counts; otherwise why it doesn't.
    pub reason: &'static str,
    pub message: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListingManager {
    pub manager: Id,
    pub requires_pruning: bool,
    pub hook: bool,
    pub not_applied: bool,
    pub in_doubt: bool,
}

#[derive(Serialize)]
pub struct Link {
    /// How many owners lie between it and the object.
    pub depth: usize,
    #[serde(serialize_with = "as_reference")]
    pub owner: ObjectId,
    /// An owner reference's state, or `Inferred`.
    pub state: &'static str,
    pub managers: Vec<Id>,
}

fn as_reference<S: Serializer>(id: &ObjectId, serializer: S) -> Result<S::Ok, S::Error> {
    report::reference(id).serialize(serializer)
}

#[derive(Serialize)]
pub struct Unreadable {
    pub manager: Id,
    pub reason: &'static str,
}

fn holders(index: &Index, id: &ObjectId) -> Vec<Id> {
    Graph(index).managers(id).responsible().into_iter().map(Id).collect()
}

/// An object's owners, nearest first, up to whatever a manager holds. Each is followed once.
pub fn owner_chain(index: &Index, start: &ObjectId) -> Vec<Link> {
    let mut chain = Vec::new();
    let mut seen = HashSet::from([start.clone()]);
    let mut queue = VecDeque::from([(start.clone(), 0)]);
    while let Some((id, depth)) = queue.pop_front() {
        let referenced = owners_of(index, &id)
            .into_iter()
            .map(|owner| (owner.id, owner.state.into(), owner.state == OwnerState::Found));
        let inferred = assess(index, &id).inferred_owner.map(|owner| (owner, "Inferred", true));
        for (owner, state, is_owner) in referenced.chain(inferred) {
            let is_manager = state == "Inferred" && index.interests.is_manager(owner.kind());
            let managers = if is_manager {
                vec![Id(owner.clone())]
            } else if is_owner {
                holders(index, &owner)
            } else {
                Vec::new()
            };
            if is_owner && managers.is_empty() && seen.insert(owner.clone()) {
                queue.push_back((owner.clone(), depth + 1));
            }
            chain.push(Link { depth, owner, state, managers });
        }
    }
    chain
}

fn finding((finding, ignored): (model::Finding, bool)) -> ExplainedFinding {
    ExplainedFinding {
        kind: finding.finding_type(),
        reason: finding.reason.as_str(),
        ignored,
        message: messages::of_finding(&finding),
        related: finding.related.into_iter().map(Id).collect(),
        held_by: finding.held_by.map(Id),
        subject: Id(finding.subject),
    }
}

fn claims(index: &Index, id: &ObjectId, stamp: Stamp, resolved: Vec<Claim>) -> Vec<ExplainedClaim> {
    let key = format!("{} {}", if stamp.is_label { "label" } else { "annotation" }, stamp.source.key);
    if let Some(ignored_because) = stamp.ignored_because {
        let message = match ignored_because {
            IgnoredBecause::Copied => {
                "The tracking ID names another object, so it was copied. Argo CD still deletes the copy with that Application."
            }
            IgnoredBecause::HasOwner => "The object has an owner, and inherited this from it.",
            IgnoredBecause::OtherWriter => "Another program wrote this, so it is a copy.",
            IgnoredBecause::Overruled => "Argo CD tracks its objects in another way.",
            IgnoredBecause::PartOfHelmRelease => "Helm wrote this on behalf of the HelmRelease.",
            IgnoredBecause::Secondary => {
                "Another tool tracks the object too, so this matters only if the release is live."
            }
        };
        let named =
            ClusterKind::new(id.cluster(), &stamp.kind).id(stamp.namespace.as_deref().unwrap_or_default(), &stamp.name);
        return vec![ExplainedClaim {
            stamp: key,
            manager: Id(named),
            counts: false,
            reason: ignored_because.into(),
            message,
        }];
    }
    let described = resolved.into_iter().map(|Claim { manager, claimed_state }| {
        let lists = index.entry_flags(&manager, id).is_some();
        let (membership, message) = match claimed_state {
            ClaimedState::Recorded { .. } if lists => (Membership::Recorded, "The manager lists it."),
            ClaimedState::Recorded { doubt: None } => (Membership::Recorded, "The manager doesn't list it."),
            ClaimedState::Recorded { .. } => {
                (Membership::Recorded, "The manager doesn't list it, but its list is in doubt.")
            }
            ClaimedState::LiveRelease { .. } if index.interests.stored(manager.kind()).is_some() => {
                (Membership::ClaimsOnly, "The release is live, but its list wasn't read: --helm-manifests does that.")
            }
            ClaimedState::Unreadable | ClaimedState::LiveRelease { .. } => {
                (Membership::Unreadable, "The manager's list can't be read.")
            }
            ClaimedState::Remote => (Membership::Remote, "The manager applies to another cluster."),
            ClaimedState::Absent(Absence::Gone) => (Membership::Gone, "The manager doesn't exist."),
            ClaimedState::Absent(Absence::External | Absence::Elsewhere) => {
                (Membership::External, "The manager lives in another cluster or installation.")
            }
            ClaimedState::Absent(Absence::ClaimsOnly) => {
                (Membership::ClaimsOnly, "The release's storage can't be read.")
            }
            ClaimedState::Absent(Absence::Unknown(_)) => {
                (Membership::Unreadable, "It can't be read whether the manager exists.")
            }
        };
        ExplainedClaim { stamp: key.clone(), manager: Id(manager), counts: true, reason: membership.into(), message }
    });
    described.collect()
}

impl Explanation {
    pub fn of(index: &Index, id: &ObjectId) -> Self {
        let ObjectStatus { status, findings, assessment } = verdict::status(index, id);
        let owners = owner_chain(index, id);
        let mut managers = holders(index, id);
        if managers.is_empty() {
            managers = owners
                .iter()
                .map(|link| &link.managers)
                .find(|managers| !managers.is_empty())
                .cloned()
                .unwrap_or_default();
        }
        let listed_by = index.listers(id).map(|(manager, flags)| ListingManager {
            manager: Id(manager.clone()),
            requires_pruning: flags.contains(EntryFlags::REQUIRES_PRUNING),
            hook: flags.contains(EntryFlags::HOOK),
            not_applied: flags.contains(EntryFlags::NOT_APPLIED),
            in_doubt: index.manager(manager).is_some_and(|record| record.state().doubt.is_some()),
        });
        let mut all: Vec<_> = index.managers().collect();
        all.sort_by_key(|&(manager, _)| manager);
        let may_apply_here =
            |state: &ManagerState| state.target.as_ref().map_or(state.destination.is_none(), |t| t == id.cluster());
        let unreadable =
            all.iter().filter(|(_, record)| may_apply_here(record.state())).filter_map(|(manager, record)| {
                Some(Unreadable { manager: Id((*manager).clone()), reason: record.state().fault?.into() })
            });
        let is_same = |other: &ObjectId| {
            (other.kind(), other.namespace(), other.name()) == (id.kind(), id.namespace(), id.name())
        };
        let remote = all.iter().filter(|(_, record)| {
            !may_apply_here(record.state()) && record.entries().iter().any(|entry| is_same(&entry.id))
        });

        let read: HashSet<_> = assessment
            .dependencies
            .reads
            .iter()
            .filter_map(|read| if let Dependency::Kind(at) = read { Some(at) } else { None })
            .collect();
        let bears = |at: &ClusterKind| {
            at == id.at()
                || read.contains(at)
                || at.kind.name() == "*"
                || index.interests.is_manager(&at.kind)
                || owners.iter().any(|link| link.owner.at() == at)
        };
        let gaps = index.gaps().iter().filter(|gap| gap.name.is_some() || bears(&gap.at)).map(report::gap).collect();
        let is_seen = matches!(index.read_status(id.at(), id.namespace()), ReadStatus::Read | ReadStatus::NotServed);
        Self {
            object: Id(id.clone()),
            exists: (is_seen && index.interests.stored(id.kind()).is_none()).then(|| index.facts(id).is_some()),
            verdict: status,
            meaning: headline(index, id).as_ref().map(messages::of_headline).unwrap_or_default(),
            membership: headline(index, id).and_then(|headline| headline.membership).map(Into::into),
            claims: assessment
                .stamps
                .iter()
                .cloned()
                .flat_map(|(stamp, resolved)| claims(index, id, stamp, resolved))
                .collect(),
            listed_by: listed_by.collect(),
            unreadable_managers: unreadable.collect(),
            remote_listers: remote.map(|(manager, _)| Id((*manager).clone())).collect(),
            managers,
            findings: findings.into_iter().map(finding).collect(),
            owners,
            gaps,
        }
    }
}
