//! What an answer rests on and lacks.

use super::{ClusterKind, Gap, ListFault, Name, ObjectId, ReadStatus};

/// A kind, or some objects of it, that an answer had to do without.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unread {
    pub at: ClusterKind,
    /// Each is empty if all are meant.
    pub namespace: Name,
    pub name: Name,
    /// The one namespace that was read all the same.
    pub except: Option<Name>,
    pub reason: UnreadReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
pub enum UnreadReason {
    Kind(Gap),
    /// The settings leave its kind out.
    Excluded,
    List(ListFault),
    ListInDoubt,
    UnreadableManager,
    UnreadableManifest,
    /// A manager applies to a cluster that isn't read.
    RemoteDestination,
    /// A manager isn't in any cluster that is read.
    ManagerElsewhere,
    NotRendered,
    /// A source doesn't render here, which is no proof that its manager fails too.
    Fails,
}

/// What wasn't read, with what that means for one answer.
#[derive(Clone, Debug, PartialEq)]
pub struct AnswerGap {
    pub unread: Unread,
    pub may_hide_a_danger: bool,
}

impl Unread {
    pub fn object(id: &ObjectId, reason: UnreadReason) -> Self {
        Self { namespace: id.namespace().clone(), name: id.name().into(), ..Self::kind(id.at().clone(), reason) }
    }

    pub fn kind(at: ClusterKind, reason: UnreadReason) -> Self {
        Self { at, namespace: Name::default(), name: Name::default(), except: None, reason }
    }

    pub fn id(&self) -> ObjectId {
        self.at.id(&self.namespace, &self.name)
    }
}

impl UnreadReason {
    pub fn of(status: ReadStatus) -> Option<Self> {
        match status {
            ReadStatus::Gap(gap) => Some(Self::Kind(gap)),
            ReadStatus::Excluded => Some(Self::Excluded),
            ReadStatus::Read | ReadStatus::NotServed => None,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Kind(gap) => gap.into(),
            Self::List(fault) => fault.into(),
            other => other.into(),
        }
    }
}
