//! Owner references, resolved as the garbage collector resolves them, and the owners that have no reference.

use crate::{
    index::{Index, TrackedReader},
    model::{ClusterKind, Facts, Gap, Kind, Marks, ObjectId, Owner, ReadStatus, Reason, builtin, kinds},
    tools::{InferredOwner, Ownership, TOOLS, stateful_set_of, token_account},
};

/// What an owner reference leads to.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
pub enum OwnerState {
    Found,
    Gone,
    Replaced,
    Unresolvable,
    Excluded,
    Withheld,
    /// With a gap, or with none if a complete catalog lacks the kind or version.
    Unknown(Option<Gap>),
}

impl OwnerState {
    pub fn reason(self) -> Option<Reason> {
        match self {
            Self::Found | Self::Excluded => None,
            Self::Gone => Some(Reason::OwnerGone),
            Self::Replaced => Some(Reason::OwnerReplaced),
            Self::Unresolvable => Some(Reason::OwnerUnresolvable),
            Self::Withheld => Some(Reason::Gap(Gap::Forbidden)),
            Self::Unknown(gap) => Some(gap.map_or(Reason::OwnerKindNotServed, Reason::Gap)),
        }
    }
}

/// The object that an owner reference names, whether or not it exists.
pub struct ResolvedOwner {
    pub id: ObjectId,
    pub state: OwnerState,
}

/// What each of a live object's owner references resolves to.
pub fn owners_of(index: &Index, dependent: &ObjectId) -> Vec<ResolvedOwner> {
    let reader = TrackedReader::new(index);
    index.facts(dependent).iter().flat_map(|facts| facts.owners()).map(|o| resolve(&reader, dependent, o)).collect()
}

pub(super) fn resolve(reader: &TrackedReader, dependent: &ObjectId, owner: &Owner) -> ResolvedOwner {
    let (api_version, kind) = &*owner.written_type;
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let written = ClusterKind::new(dependent.cluster(), &Kind::new(group, kind));
    let spelled = respell(reader, &written);
    let at = spelled.as_ref().unwrap_or(&written);
    let catalog = reader.catalog_for(at);
    let namespaced = catalog.is_namespaced(&at.kind);
    let native = ClusterKind::new(&at.cluster, builtin::native(&at.kind));
    let id = native.id(if namespaced == Some(false) { "" } else { dependent.namespace() }, &owner.name);
    let read_status = reader.read_status(&native, id.namespace());
    let any_version = matches!(version, "" | "__internal");
    let served = catalog.kinds.get(&at.kind).filter(|info| any_version || info.versions.iter().any(|v| v == version));

    let state = if api_version.is_empty() || version.contains('/') || kind.is_empty() || owner.name.is_empty() {
        OwnerState::Unresolvable
    } else if read_status == ReadStatus::Excluded {
        OwnerState::Excluded
    } else if spelled.is_none() || read_status == ReadStatus::Gap(Gap::AmbiguousKind) {
        OwnerState::Unknown(Some(Gap::AmbiguousKind))
    } else if served.is_none_or(|info| !info.fresh) {
        OwnerState::Unknown(reader.catalog(&at.cluster).discovery_gap(group).or(served.and(read_status.gap())))
    } else if namespaced == Some(true) && dependent.namespace().is_empty() {
        OwnerState::Unresolvable
    } else {
        look_up(reader, &id, owner, read_status.gap())
    };
    ResolvedOwner { id, state }
}

fn look_up(reader: &TrackedReader, id: &ObjectId, owner: &Owner, gap: Option<Gap>) -> OwnerState {
    match (reader.owner(id, &owner.uid).map(|live| live.uid.may_be(&owner.uid)), gap) {
        // Through a passing gap an owner that was there counts as there: otherwise every Pod would become a finding.
        (Some(true), gap) if gap.is_none_or(Gap::is_passing) => OwnerState::Found,
        (_, Some(Gap::Forbidden)) => OwnerState::Withheld,
        (_, Some(gap)) => OwnerState::Unknown(Some(gap)),
        (Some(_), None) => OwnerState::Replaced,
        (None, None) => OwnerState::Gone,
    }
}

/// The kind that an all-lowercase spelling stands for. `None` if it could be several.
fn respell(reader: &TrackedReader, written: &ClusterKind) -> Option<ClusterKind> {
    let group = written.kind.group();
    let spelling = written.kind.name();
    if spelling.chars().any(char::is_uppercase) {
        return Some(written.clone());
    }
    let mut kinds = reader.catalog(&written.cluster).spelled(group, spelling);
    let kind = kinds.next().or_else(|| builtin::catalog().spelled(group, spelling).next());
    kinds.next().is_none().then(|| ClusterKind::new(&written.cluster, kind.unwrap_or(&written.kind)))
}

/// What an object that has no owner reference was made for.
pub(super) fn infer(reader: &TrackedReader, id: &ObjectId, facts: &Facts) -> Option<InferredOwner> {
    let by_a_tool = TOOLS.iter().find_map(|tool| tool.made_for(reader, id, &facts.stamps));
    if facts.is(Marks::OWNED) || by_a_tool.is_some() {
        return by_a_tool;
    }
    let owner = match (id.kind().group(), id.kind().name()) {
        ("", "Endpoints") => id.beside(&kinds::SERVICE, id.name()),
        ("", "PersistentVolumeClaim") => stateful_set_of(reader, id)?.set,
        ("", "Secret") => token_account(id, &facts.stamps)?,
        _ => return None,
    };
    Some(InferredOwner { id: owner, ownership: Ownership::Owned })
}
