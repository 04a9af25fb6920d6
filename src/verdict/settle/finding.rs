//! The states of one finding.

use k8s_openapi::jiff::Timestamp;

use super::{
    candidate::Candidate,
    clock::{Check, Clock, Requests, Unconfirmed},
};
use crate::model::Finding;

/// A finding that a report shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Published {
    pub finding: Finding,
    pub since: Timestamp,
}

/// Where a finding is on its way to a report.
pub enum FindingState {
    Pending(Box<Candidate<Finding>>),
    Published(Published),
    /// The report shows the first, while what the rules now say of the same object settles.
    Changing(Published, Box<Candidate<Finding>>),
}

impl FindingState {
    pub fn published(&self) -> Option<&Published> {
        match self {
            Self::Published(published) | Self::Changing(published, _) => Some(published),
            Self::Pending(_) => None,
        }
    }

    pub fn candidate(&mut self) -> Option<&mut Candidate<Finding>> {
        match self {
            Self::Pending(candidate) | Self::Changing(_, candidate) => Some(candidate),
            Self::Published(_) => None,
        }
    }

    /// What the report shows, or else what it is about to.
    pub fn finding(&self) -> &Finding {
        match self {
            Self::Published(published) | Self::Changing(published, _) => &published.finding,
            Self::Pending(candidate) => &candidate.value,
        }
    }

    /// Follows a finding that the rules give now. Returns whether it has settled; `publish` must then be called to
    /// show it.
    pub fn advance(&mut self, finding: Finding, clock: &Clock, requests: &mut Requests) -> bool {
        // An object that was deleted and made again is another object.
        let is_same = |known: &Finding| known.reason == finding.reason && known.uid.may_be(&finding.uid);
        if self.published().is_some_and(|known| is_same(&known.finding)) {
            return self.follow_details(finding, clock, requests);
        }
        let is_problem = finding.finding_type().is_problem();
        let check = is_problem.then(|| Check {
            subject: finding.subject.clone(),
            unconfirmed: Unconfirmed::Finding(finding.clone()),
            asked_at: clock.steady,
        });
        match self {
            Self::Published(shown) => *self = Self::Changing(shown.clone(), Candidate::new(finding)),
            Self::Pending(candidate) | Self::Changing(_, candidate) if is_problem && !is_same(&candidate.value) => {
                *candidate = Candidate::new(finding);
            }
            Self::Pending(candidate) | Self::Changing(_, candidate) => candidate.value = finding,
        }
        self.candidate().is_some_and(|candidate| candidate.is_settled(clock.settle, check, clock, requests))
    }

    /// Follows a finding that is published already. Managers that fight over an object keep changing who holds it, and
    /// one that retries keeps changing why its list is in doubt, so such details must hold before they are shown.
    fn follow_details(&mut self, finding: Finding, clock: &Clock, requests: &mut Requests) -> bool {
        let Some(Published { finding: shown, since }) = self.published().cloned() else { return false };
        // Which field manager came first can seem to change with every update.
        let finding = Finding { field_manager: shown.field_manager, ..finding };
        let kept =
            Published { finding: Finding { held_by: shown.held_by, advice: shown.advice, ..finding.clone() }, since };
        match self {
            _ if kept.finding == finding => *self = Self::Published(kept),
            Self::Changing(published, candidate) if candidate.value == finding => *published = kept,
            _ => *self = Self::Changing(kept, Candidate::new(finding)),
        }
        self.candidate().is_some_and(|candidate| candidate.is_settled(clock.settle, None, clock, requests))
    }

    /// Shows the candidate. A finding that only changed keeps its `since`.
    pub fn publish(&mut self, clock: &Clock) {
        let since = self.published().map_or(clock.wall, |published| published.since);
        if let Some(finding) = self.candidate().map(|candidate| candidate.value.clone()) {
            *self = Self::Published(Published { finding, since });
        }
    }
}
