//! What settling is given, the time and the answers of live reads; and what it asks for.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;

use crate::model::{ClusterKind, DataEntry, Finding, ObjectId, Subject};

/// The time, as the rules are told it.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// Never goes back, and stands still while our own API server is unreachable.
    pub steady: Duration,
    pub wall: Timestamp,
    pub settle: Duration,
}

/// What must be confirmed by live reads before it is published.
#[derive(Clone, Debug)]
pub enum Unconfirmed {
    /// The subject no longer exists.
    IsGone,
    Finding(Finding),
    Data(DataEntry),
}

impl Unconfirmed {
    pub fn object(&self) -> Option<&ObjectId> {
        match self {
            Self::IsGone => None,
            Self::Finding(Finding { object, .. }) | Self::Data(DataEntry { object, .. }) => Some(object),
        }
    }
}

/// A request to confirm something by live reads.
#[derive(Clone, Debug)]
pub struct Check {
    pub subject: Subject,
    pub unconfirmed: Unconfirmed,
    /// Tells this request's answer from that to an earlier one.
    pub(super) asked_at: Duration,
}

/// What the live reads for a check showed.
#[derive(Clone, Debug, PartialEq)]
pub enum Confirmation {
    Confirmed,
    /// They differ from the index, so one of the two is behind.
    Contradicted,
    /// A read of this kind failed.
    Refused(ClusterKind),
}

/// What a step of settling asks of its caller.
#[derive(Default)]
pub struct Requests {
    pub checks: Vec<Check>,
    /// When to step again even if nothing changes.
    pub wake_at: Option<Duration>,
}

impl Requests {
    pub(super) fn wake(&mut self, at: Duration) {
        self.wake_at = Some(self.wake_at.map_or(at, |known| known.min(at)));
    }
}
