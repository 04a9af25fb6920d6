//! The findings about one object on one report, over time.

use std::time::Duration;

use super::{
    candidate::Candidate,
    clock::{Check, Clock, Confirmation, Requests},
    finding::{FindingState, Published},
    unverifiable,
};
use crate::{
    index::Index,
    model::{ClusterKind, Finding, FindingType, Gap, Reason},
    verdict::ignored::is_ignored,
};

/// How long a published finding stands while it can be neither proved nor disproved.
const MAX_UNVERIFIABLE: Duration = Duration::from_secs(15 * 60);

/// One finding that is published, or on its way there.
pub struct SettlingFinding {
    pub state: FindingState,
    /// Set while the rules neither give the finding nor disprove it.
    pub unverifiable_since: Option<Duration>,
    /// Its gap, if that has settled but isn't shown because a firmer finding about the object still stands.
    pub hidden_gap: Option<Gap>,
}

impl SettlingFinding {
    pub fn new(state: FindingState) -> Self {
        Self { state, unverifiable_since: None, hidden_gap: None }
    }

    fn published(finding: Finding, clock: &Clock) -> Self {
        log("finding opened", &finding);
        Self::new(FindingState::Published(Published { finding, since: clock.wall }))
    }

    /// The kind whose confirming reads have kept it from being published for a settle period.
    pub fn unconfirmable(&self, clock: &Clock, requests: &mut Requests) -> Option<&ClusterKind> {
        if let FindingState::Pending(candidate) = &self.state { candidate.unconfirmable(clock, requests) } else { None }
    }
}

fn log(what: &str, finding: &Finding) {
    let Finding { subject, object, reason, .. } = finding;
    tracing::info!(%subject, "type" = %finding.finding_type(), reason = reason.as_str(), %object, "{what}");
}

/// One object's findings, each key once.
pub struct ObjectFindings(pub Vec<SettlingFinding>);

/// What came of the findings that the rules no longer give.
#[derive(Default)]
struct WithdrawnFindings {
    has_closed: bool,
    /// A published one that is firmer than `Undetermined` stands all the same.
    is_still_shown: bool,
}

impl ObjectFindings {
    fn position(&self, finding: &Finding) -> Option<usize> {
        self.0.iter().position(|tracked| tracked.state.finding().key() == finding.key())
    }

    pub fn checked(&mut self, finding: &Finding, check: &Check, answer: &Confirmation, clock: &Clock) {
        if let Some(candidate) = self.position(finding).and_then(|known| self.0[known].state.candidate()) {
            candidate.answer(check, answer, clock);
        }
    }

    /// Takes all that the rules now find about the object. Returns whether a published finding was withdrawn.
    pub fn step(&mut self, index: &Index, mut given: Vec<Finding>, clock: &Clock, requests: &mut Requests) -> bool {
        // Two problems can have one stand-in, and the same one must give it each time.
        self.0.sort_by_key(|tracked| tracked.state.finding().key());
        let unconfirmable = self.admit_unconfirmable(&mut given, clock);
        let WithdrawnFindings { has_closed, is_still_shown } = self.withdraw(index, &given, clock, requests);
        for finding in given {
            let position = self.position(&finding).unwrap_or_else(|| {
                self.0.push(SettlingFinding::new(FindingState::Pending(Candidate::new(finding.clone()))));
                self.0.len() - 1
            });
            let tracked = &mut self.0[position];
            let reason = finding.reason;
            tracked.unverifiable_since = None;
            // An object isn't called undetermined while a firmer finding about it still stands.
            let is_hidden = is_still_shown && reason.finding_type() == FindingType::Undetermined;
            match (tracked.state.advance(finding, clock, requests), is_hidden, reason) {
                (true, false, _) => {
                    if tracked.state.published().is_none() {
                        log("finding opened", tracked.state.finding());
                    }
                    tracked.state.publish(clock);
                }
                (true, true, Reason::Gap(gap)) => tracked.hidden_gap = Some(gap),
                _ => {}
            }
        }
        // If a problem went or began anew in this step, its stand-in goes in the next.
        if self.0.iter().filter_map(|tracked| tracked.unconfirmable(clock, requests)).count() < unconfirmable {
            requests.wake(clock.steady);
        }
        has_closed
    }

    /// A problem whose confirming reads keep failing can't be published, but its report mustn't pass for clean either.
    /// It has waited for two settle periods by now, so its `Undetermined` stand-in is published at once. Returns how
    /// many such problems there are.
    fn admit_unconfirmable(&mut self, given: &mut Vec<Finding>, clock: &Clock) -> usize {
        let problems = self.0.iter().filter(|tracked| tracked.unconfirmable(clock, &mut Requests::default()).is_some());
        let stand_in =
            |problem: &SettlingFinding| problem.state.finding().clone().unless(Some(Reason::Gap(Gap::ReadError)));
        let stand_ins: Vec<_> = problems.map(stand_in).collect();
        for finding in &stand_ins {
            if given.iter().all(|other| other.key() != finding.key()) {
                given.push(finding.clone());
            }
            if self.position(finding).is_none() {
                self.0.push(SettlingFinding::published(finding.clone(), clock));
            }
        }
        stand_ins.len()
    }

    /// Drops the findings that are disproved, or have been unverifiable for too long.
    fn withdraw(
        &mut self,
        index: &Index,
        given: &[Finding],
        clock: &Clock,
        requests: &mut Requests,
    ) -> WithdrawnFindings {
        let mut reasons = given.iter().map(|finding| finding.reason);
        let unseen = reasons.find(|reason| matches!(reason, Reason::ListInDoubt | Reason::Gap(_)));
        let mut withdrawal = WithdrawnFindings::default();
        let mut expired = Vec::new();
        self.0.retain_mut(|tracked| {
            tracked.hidden_gap = None;
            let finding = tracked.state.finding();
            let is_published = tracked.state.published().is_some();
            let successor = given.iter().find(|other| other.key() == finding.key());
            if successor.is_some_and(|successor| successor.reason == finding.reason) {
                return true;
            }
            let is_disproved = unverifiable::is_disproved(index, finding);
            if successor.is_some() && !is_disproved {
                return true;
            }
            let why = if is_disproved { None } else { may_still_hold(index, finding, is_published, unseen) };
            let is_firm = finding.finding_type() != FindingType::Undetermined;
            let deadline = *tracked.unverifiable_since.get_or_insert(clock.steady) + MAX_UNVERIFIABLE;
            if why.is_none() || is_firm && clock.steady >= deadline {
                if is_published {
                    log("finding closed", finding);
                    withdrawal.has_closed = true;
                }
                if is_published && why.is_some() && unseen.is_none() {
                    expired.push(finding.clone().unless(why));
                }
                return false;
            }
            if is_firm {
                withdrawal.is_still_shown |= is_published;
                requests.wake(deadline);
            }
            if let Some(candidate) = tracked.state.candidate() {
                candidate.pause(clock);
            }
            true
        });
        for finding in expired {
            self.0.retain(|tracked| tracked.state.finding().key() != finding.key());
            self.0.push(SettlingFinding {
                unverifiable_since: Some(clock.steady),
                ..SettlingFinding::published(finding, clock)
            });
        }
        withdrawal
    }
}

/// Why a finding that the rules no longer give must stay. `unseen` is their reason for not judging its object.
fn may_still_hold(index: &Index, finding: &Finding, is_published: bool, unseen: Option<Reason>) -> Option<Reason> {
    if is_ignored(index, finding) {
        None
    } else if finding.reason == Reason::NeverApplied {
        // Only the report remembers it through a restart, so it stands for as long as it can't be seen.
        unseen.filter(|reason| matches!(reason, Reason::Gap(_))).or_else(|| unverifiable::lingering(index, finding))
    } else if finding.finding_type() != FindingType::Undetermined {
        unseen.or_else(|| unverifiable::because(index, finding))
    } else if is_published && unseen.is_none() {
        unverifiable::lingering(index, finding)
    } else {
        None
    }
}
