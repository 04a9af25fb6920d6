//! What a report says of its subject, apart from findings and counts.

use k8s_openapi::jiff::Timestamp;

use crate::model::{Destination, Gap, ListFault, Membership, Name, Origin};

/// What a report says of its subject as a whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Headline {
    /// `None` for a namespace or the cluster.
    pub membership: Option<Membership>,
    pub reason: Option<MembershipReason>,
    pub malformed_at: Option<Name>,
    pub destination: Option<Destination>,
    pub project: Option<Name>,
    /// Why the manager itself, or the whole cluster that it applies to, can't be read now.
    pub gap: Option<Gap>,
    /// The tool's own code for why the list is in doubt.
    pub doubt: Option<Name>,
    /// Set by settling, for a `Gone` manager that was seen before.
    pub last_known: Option<Box<LastKnown>>,
}

/// What is remembered of a deleted manager.
#[derive(Clone, Debug, PartialEq)]
pub struct LastKnown {
    pub origin: Origin,
    pub gone_since: Timestamp,
}

/// Why a manager's members aren't known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MembershipReason {
    Fault(ListFault),
    /// Whether it exists isn't known.
    Gap(Gap),
}

impl MembershipReason {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Fault(fault) => fault.into(),
            Self::Gap(gap) => gap.into(),
        }
    }
}

impl Headline {
    pub fn is_unknown(&self) -> bool {
        matches!(self.reason, Some(MembershipReason::Gap(_)))
    }
}
