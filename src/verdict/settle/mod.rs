//! Decides when a verdict may be published. Watches share no snapshot, so a new verdict must first hold for a while,
//! and a problem must be confirmed by live reads. Doubt and gaps disprove nothing.

mod candidate;
mod unverifiable;

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use k8s_openapi::jiff::Timestamp;

use self::candidate::Candidate;
use super::subject::{Counts, Headline, SubjectVerdict, is_ignored, unknown};
use crate::{
    index::Index,
    model::{
        Finding, FindingKey, FindingType, FindingTypes, Gap, Membership, ObjectId, PerType, Reason, Subject, kinds,
    },
};

/// How long a published finding stands while it can be neither proved nor disproved.
const MAX_UNVERIFIED: Duration = Duration::from_secs(15 * 60);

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
    asked_at: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Published {
    pub finding: Finding,
    pub since: Timestamp,
}

/// What a report may say now.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settled {
    pub headline: Headline,
    pub counts: Counts,
    /// Sorted by key.
    pub findings: Vec<Published>,
    /// The types that unsettled findings leave open on a report that has nothing better to say of them.
    pub settling: FindingTypes,
}

impl Settled {
    /// A verdict taken as it is, for a command that looks once.
    pub fn at_once(SubjectVerdict { headline, counts, findings }: SubjectVerdict, since: Timestamp) -> Self {
        let findings = findings.into_iter().map(|finding| Published { finding, since }).collect();
        Self { headline, counts, findings, settling: FindingTypes::NONE }
    }
}

#[derive(Default)]
struct Tracked {
    published: Option<Published>,
    /// A finding that is new, or a new reason for the published one.
    candidate: Option<Box<Candidate<Finding>>>,
    unverified_since: Option<Duration>,
}

/// One subject's findings over time.
#[derive(Default)]
pub struct Track {
    /// `None` until there is a report.
    headline: Option<Headline>,
    next_headline: Option<Box<Candidate<Headline>>>,
    counts: Counts,
    /// Boxed, because a table has room for four and most subjects have one.
    findings: HashMap<FindingKey, Box<Tracked>>,
    settling: FindingTypes,
    /// Findings that an adopted report counted without naming, by type, until they are found again.
    carried: PerType<u32>,
    /// A gap that has settled, but that no finding shows because the problems that it hides still stand.
    hidden_gap: Option<Gap>,
}

/// What a step asks of its caller.
#[derive(Default)]
pub struct Requests {
    pub checks: Vec<Check>,
    /// When to step again even if nothing changes.
    pub wake_at: Option<Duration>,
}

impl Requests {
    fn wake(&mut self, at: Duration) {
        self.wake_at = Some(self.wake_at.map_or(at, |known| known.min(at)));
    }
}

impl Track {
    /// Goes on from a stored report.
    pub fn adopt(Settled { headline, counts, findings, settling }: Settled) -> Self {
        let tracked = |published: Published| (published.finding.key(), Tracked::of(published));
        let findings = findings.into_iter().map(tracked).collect();
        Self { headline: Some(headline), counts, findings, settling, carried: counts.more, ..Self::default() }
    }

    pub fn objects(&self) -> HashSet<ObjectId> {
        self.findings.keys().map(|(_, object, _)| object.clone()).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.headline.is_none() && self.next_headline.is_none() && self.findings.is_empty()
    }

    /// Takes the answer to a check. A step must follow.
    pub fn checked(&mut self, check: &Check, confirmed: bool, clock: &Clock) {
        match &check.finding {
            Some(finding) => {
                let candidate = self.findings.get_mut(&finding.key()).and_then(|tracked| tracked.candidate.as_mut());
                candidate.into_iter().for_each(|candidate| candidate.answer(check.asked_at, confirmed, clock));
            }
            None => self.next_headline.iter_mut().for_each(|next| next.answer(check.asked_at, confirmed, clock)),
        }
    }

    pub fn step(
        &mut self,
        index: &Index,
        subject: &Subject,
        verdict: Option<SubjectVerdict>,
        clock: &Clock,
    ) -> Requests {
        let mut requests = Requests::default();
        let (headline, counts, findings) = match verdict {
            Some(SubjectVerdict { headline, counts, findings }) => (Some(headline), counts, findings),
            None => (
                unverifiable::subject_gap(index, subject).filter(|_| self.headline.is_some()).map(unknown),
                self.counts,
                Vec::new(),
            ),
        };
        let withdrawn = self.step_findings(index, findings, clock, &mut requests);
        let before = self.headline.as_ref().map(|shown| shown.membership);
        self.step_headline(subject, headline.as_ref(), clock, &mut requests);

        let shown = self.headline.as_ref().map(|shown| shown.membership);
        let more = self.count_unnamed(counts.more);
        if headline.is_some_and(|headline| Some(headline.membership) == shown && !headline.is_unknown()) {
            self.counts = counts;
        }
        self.counts.more = more;

        let pending = self.findings.values().filter(|tracked| tracked.published.is_none());
        let pending = pending.filter_map(|tracked| tracked.candidate.as_ref()).map(|candidate| &candidate.value);
        let pending = pending
            .fold(FindingTypes::NONE, |types, finding| types | finding.finding_type().into() | finding.suspected);
        // Otherwise a report would pass for clean between one finding's going and the next one's coming.
        self.settling = if withdrawn || before != shown { pending } else { self.settling & pending };
        requests
    }

    /// Returns whether a published finding was withdrawn.
    fn step_findings(&mut self, index: &Index, current: Vec<Finding>, clock: &Clock, requests: &mut Requests) -> bool {
        let undetermined = current.iter().filter(|finding| finding.finding_type() == FindingType::Undetermined);
        let undetermined: HashMap<_, _> =
            undetermined.map(|finding| (finding.object.clone(), finding.reason)).collect();
        let mut current: HashMap<_, _> = current.into_iter().map(|finding| (finding.key(), finding)).collect();

        let (mut withdrawn, mut standing, mut expired) = (false, HashSet::default(), Vec::new());
        self.findings.retain(|key, tracked| {
            if current.contains_key(key) {
                return true;
            }
            let published = tracked.published.as_ref().map(|published| &published.finding);
            let Some(finding) = published.or(tracked.candidate.as_ref().map(|candidate| &candidate.value)) else {
                return false;
            };
            let is_firm = key.0 != FindingType::Undetermined;
            let masked = undetermined.get(&key.1).copied();
            let doubt = if is_firm {
                masked.or_else(|| unverifiable::because(index, finding))
            } else {
                unverifiable::lingering(index, finding).filter(|_| masked.is_none())
            };
            let doubt = doubt.filter(|_| (is_firm || published.is_some()) && !is_ignored(index, finding));
            let deadline = *tracked.unverified_since.get_or_insert(clock.steady) + MAX_UNVERIFIED;
            if doubt.is_none() || is_firm && clock.steady >= deadline {
                withdrawn |= published.is_some();
                expired
                    .extend(published.filter(|_| doubt.is_some() && masked.is_none()).map(|f| f.clone().unless(doubt)));
                return false;
            }
            if is_firm {
                standing.extend(published.map(|_| key.1.clone()));
                requests.wake(deadline);
            }
            tracked.candidate.iter_mut().for_each(|candidate| candidate.pause(clock));
            true
        });
        for finding in expired {
            self.findings.insert(finding.key(), Tracked::of(Published { finding, since: clock.wall }));
        }

        self.hidden_gap = None;
        for (key, finding) in current.drain() {
            let is_hidden = key.0 == FindingType::Undetermined && standing.contains(&key.1);
            let tracked = self.findings.entry(key).or_default();
            if let (true, Reason::Gap(gap)) =
                (tracked.advance(finding.clone(), is_hidden, clock, requests), finding.reason)
            {
                self.hidden_gap = Some(self.hidden_gap.map_or(gap, |known| known.min(gap)));
            }
        }
        withdrawn
    }

    fn step_headline(&mut self, subject: &Subject, current: Option<&Headline>, clock: &Clock, requests: &mut Requests) {
        let has_published = self.findings.values().any(|tracked| tracked.published.is_some());
        let is_namespace = *subject.kind() == *kinds::NAMESPACE;
        let Some(mut wanted) = current.filter(|_| has_published || !is_namespace).cloned() else {
            self.next_headline = None;
            self.headline = self.headline.take().filter(|_| has_published);
            return;
        };
        if let Some(shown) = self.headline.as_ref().filter(|_| wanted.is_unknown()) {
            wanted = Headline { gap: wanted.gap, ..shown.clone() };
        }
        let shown = self.headline.as_ref();
        let turns = |membership| {
            wanted.membership == Some(membership) && shown.is_none_or(|s| s.membership != wanted.membership)
        };
        let gains_gap = wanted.gap.is_some() && shown.is_none_or(|shown| shown.gap != wanted.gap);
        let gains_fault = wanted.reason.is_some() && shown.is_some_and(|shown| shown.reason != wanted.reason);
        let is_gone = turns(Membership::Gone);
        let must_hold = gains_gap || gains_fault || shown.is_some() && (is_gone || turns(Membership::External));
        if must_hold || is_gone {
            let stale = self.next_headline.as_ref().is_none_or(|next| next.value.membership != wanted.membership);
            let next = self.next_headline.take().filter(|_| !stale);
            let next = self.next_headline.insert(next.unwrap_or_else(|| Box::new(Candidate::new(wanted.clone()))));
            let hold = if must_hold { clock.settle } else { Duration::ZERO };
            let check = is_gone.then(|| Check { subject: subject.clone(), finding: None, asked_at: clock.steady });
            // A confirmed finding may get there first, and a report can't show it under the old membership.
            let proven = self
                .findings
                .values()
                .filter_map(|t| t.published.as_ref())
                .any(|p| p.finding.reason == Reason::ManagerGone);
            if !(next.is_settled(hold, check, clock, requests) || is_gone && proven) {
                return;
            }
        }
        (self.headline, self.next_headline) = (Some(wanted), None);
    }

    /// The findings to count beyond those that are published by name.
    fn count_unnamed(&mut self, mut more: PerType<u32>) -> PerType<u32> {
        let (mut published, mut pending, mut unverified): (PerType<bool>, PerType<u32>, PerType<bool>) =
            Default::default();
        for (&(kind, ..), tracked) in &self.findings {
            published[kind] |= tracked.published.is_some();
            pending[kind] += u32::from(tracked.published.is_none());
            unverified[kind] |= tracked.published.is_some() && tracked.unverified_since.is_some();
        }
        for kind in FindingTypes::ALL.iter() {
            if !unverified[kind] {
                self.carried[kind] = self.carried[kind].min(pending[kind] + more[kind]);
            }
            more[kind] = self.carried[kind].max(if published[kind] { more[kind] } else { 0 });
        }
        more
    }

    /// `None` while there is no report to write.
    pub fn settled(&self) -> Option<Settled> {
        let mut headline = self.headline.clone()?;
        headline.gap = headline.gap.or(self.hidden_gap);
        let mut findings: Vec<_> = self.findings.values().filter_map(|tracked| tracked.published.clone()).collect();
        findings.sort_by_cached_key(|published| published.finding.key());
        Some(Settled { headline, counts: self.counts, findings, settling: self.settling })
    }
}

impl Tracked {
    fn of(published: Published) -> Box<Self> {
        Box::new(Self { published: Some(published), ..Self::default() })
    }

    /// Follows a finding that holds now. Returns whether it has settled but stays hidden.
    fn advance(&mut self, finding: Finding, is_hidden: bool, clock: &Clock, requests: &mut Requests) -> bool {
        self.unverified_since = None;
        // An object that was deleted and made again is another object.
        let is_same = |known: &Finding| known.reason == finding.reason && known.uid.may_be(&finding.uid);
        if let Some(published) = self.published.as_mut().filter(|published| is_same(&published.finding)) {
            // Which field_manager came first can seem to change with every update.
            published.finding = Finding { field_manager: published.finding.field_manager.take(), ..finding };
            self.candidate = None;
            return false;
        }
        let is_problem = finding.finding_type().is_problem();
        let candidate = self.candidate.take().filter(|candidate| !is_problem || is_same(&candidate.value));
        let candidate = self.candidate.insert(candidate.unwrap_or_else(|| Box::new(Candidate::new(finding.clone()))));
        candidate.value = finding.clone();
        let check = is_problem.then(|| Check {
            subject: finding.subject.clone(),
            finding: Some(finding.clone()),
            asked_at: clock.steady,
        });
        let settled = candidate.is_settled(clock.settle, check, clock, requests);
        if settled && !is_hidden {
            let since = self.published.as_ref().map_or(clock.wall, |published| published.since);
            (self.published, self.candidate) = (Some(Published { finding, since }), None);
        }
        settled && is_hidden
    }
}
