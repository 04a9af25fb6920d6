//! Findings, their types and their reasons.

use std::fmt;

use strum::{EnumCount, IntoEnumIterator};

use super::{Gap, Name, ObjectId, Subject, Uid};

/// In the order that reports list them: problems first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    serde::Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::EnumIter,
    strum::Display,
    strum::EnumCount,
)]
#[strum(ascii_case_insensitive)]
pub enum FindingType {
    Orphaned,
    Missing,
    Contested,
    DanglingOwner,
    Undetermined,
    Retained,
    Remote,
    Unmanaged,
}

impl FindingType {
    pub fn is_problem(self) -> bool {
        self < Self::Undetermined
    }
}

/// A set of finding types.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct FindingTypes(u16);

const _: () = assert!(FindingType::COUNT <= u16::BITS as usize, "FindingTypes needs a bit for each type");

impl FindingTypes {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u16::MAX >> (u16::BITS as usize - FindingType::COUNT));

    pub fn has(self, kind: FindingType) -> bool {
        self & kind.into() != Self::NONE
    }

    pub fn iter(self) -> impl Iterator<Item = FindingType> {
        FindingType::iter().filter(move |&kind| self.has(kind))
    }
}

impl From<FindingType> for FindingTypes {
    fn from(kind: FindingType) -> Self {
        Self(1 << kind as u8)
    }
}

impl FromIterator<FindingType> for FindingTypes {
    fn from_iter<I: IntoIterator<Item = FindingType>>(kinds: I) -> Self {
        kinds.into_iter().fold(Self::NONE, |set, kind| set | kind.into())
    }
}

impl std::ops::BitOr for FindingTypes {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for FindingTypes {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl fmt::Debug for FindingTypes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// A value for each finding type, however many there are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PerType<T>([T; FindingType::COUNT]);

impl<T> std::ops::Index<FindingType> for PerType<T> {
    type Output = T;
    fn index(&self, kind: FindingType) -> &T {
        &self.0[kind as usize]
    }
}

impl<T> std::ops::IndexMut<FindingType> for PerType<T> {
    fn index_mut(&mut self, kind: FindingType) -> &mut T {
        &mut self.0[kind as usize]
    }
}

/// The rule that gave a finding. Each belongs to one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumIter)]
pub enum Reason {
    ManagerGone,
    NotListed,
    AwaitingPrune,
    Absent,
    KindNotServed,
    SharedMember,
    HelmReleaseLive,
    OwnerGone,
    OwnerReplaced,
    OwnerUnresolvable,
    KeepPolicy,
    Skipped,
    RemoteDestination,
    NoManager,
    ListInDoubt,
    ManagerIsRemote,
    ForeignClaim,
    AmbiguousClaim,
    /// An entry that its manager lists and is told never to create.
    #[strum(serialize = "Skipped")]
    NeverApplied,
    OwnerKindNotServed,
    NamespaceRequired,
    #[strum(disabled)]
    Gap(Gap),
}

impl Reason {
    pub fn as_str(self) -> &'static str {
        if let Self::Gap(gap) = self { gap.into() } else { self.into() }
    }

    /// Whether it follows from what an object's stamps say, and not from lists and owner references alone.
    pub fn rests_on_a_claim(self) -> bool {
        self.finding_type() == FindingType::Orphaned || self == Self::HelmReleaseLive
    }

    pub fn finding_type(self) -> FindingType {
        match self {
            Self::ManagerGone | Self::NotListed | Self::AwaitingPrune => FindingType::Orphaned,
            Self::Absent | Self::KindNotServed => FindingType::Missing,
            Self::SharedMember | Self::HelmReleaseLive => FindingType::Contested,
            Self::OwnerGone | Self::OwnerReplaced | Self::OwnerUnresolvable => FindingType::DanglingOwner,
            Self::KeepPolicy | Self::Skipped => FindingType::Retained,
            Self::RemoteDestination => FindingType::Remote,
            Self::NoManager => FindingType::Unmanaged,
            Self::ListInDoubt
            | Self::ManagerIsRemote
            | Self::ForeignClaim
            | Self::AmbiguousClaim
            | Self::NeverApplied
            | Self::OwnerKindNotServed
            | Self::NamespaceRequired
            | Self::Gap(_) => FindingType::Undetermined,
        }
    }
}

impl Reason {
    /// A reason as a report has it. `Skipped` belongs to two types.
    pub fn parse(finding_type: &str, text: &str) -> Option<Self> {
        let mut all = Self::iter().chain(text.parse().map(Self::Gap));
        all.find(|reason| reason.as_str() == text && <&str>::from(reason.finding_type()) == finding_type)
    }
}

/// One thing found about one object, for one subject's report.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub subject: Subject,
    pub reason: Reason,
    pub object: ObjectId,
    pub uid: Uid,
    /// The other managers, or the owners.
    pub related: Box<[ObjectId]>,
    /// What an `Undetermined` finding might turn out to be.
    pub suspected: FindingTypes,
    /// Who made an `Unmanaged` object.
    pub field_manager: Option<Name>,
    /// The manager that a `Contested` object's live stamp names.
    pub held_by: Option<ObjectId>,
    /// What to say in place of the reason's usual message.
    pub advice: Option<Name>,
}

/// What makes a finding the same one over time, and the order of findings in a report.
pub type FindingKey = (FindingType, ObjectId, Option<Reason>);

impl Finding {
    pub const MAX_RELATED: usize = 5;

    pub fn new(subject: &Subject, reason: Reason, object: &ObjectId) -> Self {
        Self {
            subject: subject.clone(),
            reason,
            object: object.clone(),
            uid: Uid::default(),
            related: Box::default(),
            suspected: FindingTypes::NONE,
            field_manager: None,
            held_by: None,
            advice: None,
        }
    }

    pub fn related<'a>(self, related: impl IntoIterator<Item = &'a ObjectId>) -> Self {
        Self { related: related.into_iter().take(Self::MAX_RELATED).cloned().collect(), ..self }
    }

    pub fn suspecting(self, suspected: impl Into<FindingTypes>) -> Self {
        Self { suspected: suspected.into(), ..self }
    }

    pub fn advising(self, advice: &str) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    /// Turns it into an `Undetermined` finding if there is a doubt.
    pub fn unless(self, doubt: Option<Reason>) -> Self {
        match doubt {
            Some(reason) => Self {
                reason,
                suspected: self.finding_type().into(),
                field_manager: None,
                held_by: None,
                advice: None,
                ..self
            },
            None => self,
        }
    }

    pub fn finding_type(&self) -> FindingType {
        self.reason.finding_type()
    }

    /// An orphan stays the same orphan when its manager is deleted, and a gap the same gap when its cause changes.
    pub fn key(&self) -> FindingKey {
        let kind = self.finding_type();
        let one_per_object = matches!(kind, FindingType::Orphaned | FindingType::Missing | FindingType::Retained)
            || matches!(self.reason, Reason::Gap(_));
        (kind, self.object.clone(), (!one_per_object).then_some(self.reason))
    }
}
