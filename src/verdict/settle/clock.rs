//! What settling is given, the time and the answers of live reads; and what it asks for.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;

use crate::model::{ClusterKind, Finding, Subject};

/// The time, as the rules are told it.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// Never goes back, and stands still while our own API server is unreachable.
    pub steady: Duration,
    pub wall: Timestamp,
    pub settle: Duration,
}

/// A request to confirm a finding by live reads; without one, to confirm that the subject is gone.
#[derive(Clone, Debug)]
pub struct Check {
    pub subject: Subject,
    pub finding: Option<Finding>,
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
