//! One subject's headline and findings over time.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use k8s_openapi::jiff::Timestamp;

use super::{
    candidate::Candidate,
    clock::{Answer, Check, Clock, Requests},
    doubt::ListDoubt,
    finding::{FindingState, Published},
    skipped::SkippedEntries,
    unverifiable,
};
use crate::{
    index::Index,
    model::{
        ClusterKind, Finding, FindingKey, FindingType, FindingTypes, Gap, Membership, ObjectId, PerType, Reason,
        Subject, kinds,
    },
    verdict::{
        headline::Headline,
        ignored::is_ignored,
        subject::{Counts, SubjectVerdict, unknown},
    },
};

/// How long a published finding stands while it can be neither proved nor disproved.
const MAX_UNVERIFIABLE: Duration = Duration::from_secs(15 * 60);

/// What a report may say now.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settled {
    pub headline: Headline,
    pub counts: Counts,
    /// Sorted by key.
    pub findings: Vec<Published>,
    /// The types that unsettled findings leave open on a report that has nothing better to say of them.
    pub settling: FindingTypes,
    /// Whether the headline's doubt is known to have lasted, which one look can't tell.
    pub doubt_has_lasted: bool,
}

impl Settled {
    /// A verdict taken as it is, for a command that looks once.
    pub fn at_once(SubjectVerdict { headline, counts, findings }: SubjectVerdict, since: Timestamp) -> Self {
        let findings = findings.into_iter().map(|finding| Published { finding, since }).collect();
        Self { headline, counts, findings, settling: FindingTypes::NONE, doubt_has_lasted: false }
    }
}

struct Tracked {
    state: FindingState,
    /// Set while the rules neither give the finding nor disprove it.
    unverifiable_since: Option<Duration>,
}

impl Tracked {
    /// Boxed, because a table has room for four and most subjects have one.
    fn new(state: FindingState) -> Box<Self> {
        Box::new(Self { state, unverifiable_since: None })
    }

    fn published(finding: Finding, clock: &Clock) -> Box<Self> {
        log("finding opened", &finding);
        Self::new(FindingState::Published(Published { finding, since: clock.wall }))
    }
}

fn log(what: &str, finding: &Finding) {
    let Finding { subject, object, reason, .. } = finding;
    tracing::info!(%subject, "type" = %finding.finding_type(), reason = reason.as_str(), %object, "{what}");
}

/// Turns one subject's verdicts, as they come, into what its report may say.
#[derive(Default)]
pub struct Track {
    /// `None` until there is a report.
    headline: Option<Headline>,
    next_headline: Option<Box<Candidate<Headline>>>,
    counts: Counts,
    findings: HashMap<FindingKey, Box<Tracked>>,
    settling: FindingTypes,
    /// Findings that an adopted report counted without naming, by type, until they are found again.
    carried: PerType<u32>,
    /// A gap that has settled, but that no finding shows because the problems that it hides still stand.
    hidden_gap: Option<Gap>,
    unconfirmable: Option<ClusterKind>,
    doubt: ListDoubt,
    skipped: SkippedEntries,
}

impl Track {
    /// Goes on from a stored report.
    pub fn adopt(Settled { mut headline, counts, findings, settling, .. }: Settled) -> Self {
        let (doubt, skipped) = (
            ListDoubt::adopt(headline.doubt.take()),
            SkippedEntries::adopt(&findings, counts.more[FindingType::Undetermined]),
        );
        let tracked =
            |published: Published| (published.finding.key(), Tracked::new(FindingState::Published(published)));
        let findings = findings.into_iter().map(tracked).collect();
        Self {
            headline: Some(headline),
            counts,
            findings,
            settling,
            carried: counts.more,
            doubt,
            skipped,
            ..Self::default()
        }
    }

    pub fn objects(&self) -> HashSet<ObjectId> {
        self.findings.keys().map(|(_, object, _)| object.clone()).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.headline.is_none() && self.next_headline.is_none() && self.findings.is_empty()
    }

    /// Whether a problem is published, or on its way there.
    pub fn has_problem(&self) -> bool {
        self.findings.keys().any(|(kind, ..)| kind.is_problem())
    }

    /// A kind whose confirming reads have failed for a settle period.
    pub fn unconfirmable(&self) -> Option<&ClusterKind> {
        self.unconfirmable.as_ref()
    }

    fn published(&self) -> impl Iterator<Item = &Published> {
        self.findings.values().filter_map(|tracked| tracked.state.published())
    }

    /// Takes the answer to a check. A step must follow.
    pub fn checked(&mut self, check: &Check, answer: &Answer, clock: &Clock) {
        match &check.finding {
            Some(finding) => {
                if let Some(candidate) = self.findings.get_mut(&finding.key()).and_then(|known| known.state.candidate())
                {
                    candidate.answer(check, answer, clock);
                }
            }
            None => self.next_headline.iter_mut().for_each(|next| next.answer(check, answer, clock)),
        }
    }

    /// Takes the subject's present verdict; `None` if it has nothing to say.
    pub fn step(
        &mut self,
        index: &Index,
        subject: &Subject,
        verdict: Option<SubjectVerdict>,
        clock: &Clock,
    ) -> Requests {
        let mut requests = Requests::default();
        let (mut headline, counts, mut findings) = match verdict {
            Some(SubjectVerdict { headline, counts, findings }) => (Some(headline), counts, findings),
            None if self.headline.is_some() => {
                (unverifiable::subject_gap(index, subject).map(unknown), self.counts, Vec::new())
            }
            None => (None, self.counts, Vec::new()),
        };
        if let Some(headline) = headline.as_mut().filter(|headline| !headline.is_unknown()) {
            self.doubt.step(headline.doubt.take(), clock, &mut requests);
        }
        if let Some(gone) = headline.as_mut().filter(|headline| headline.membership == Some(Membership::Gone)) {
            super::departed::remember(index, subject, self.headline.as_ref(), gone, clock.wall);
        }
        self.skipped.revise(index, subject, &mut findings);
        let withdrawn = self.step_findings(index, findings, clock, &mut requests);
        let before = self.headline.as_ref().map(|shown| shown.membership);
        self.step_headline(subject, headline.as_ref(), clock, &mut requests);

        let shown = self.headline.as_ref().map(|shown| shown.membership);
        let more = self.count_unnamed(counts.more);
        if headline.is_some_and(|headline| Some(headline.membership) == shown && !headline.is_unknown()) {
            self.counts = counts;
        }
        self.counts.more = more;

        let pending = self.findings.values().filter(|tracked| tracked.state.published().is_none());
        let pending = pending.map(|tracked| tracked.state.finding());
        let pending =
            pending.fold(FindingTypes::NONE, |types, found| types | found.finding_type().into() | found.suspected);
        // Otherwise a report would pass for clean between one finding's going and the next one's coming.
        self.settling = if withdrawn || before != shown { pending } else { self.settling & pending };
        requests
    }

    /// Returns whether a published finding was withdrawn.
    fn step_findings(&mut self, index: &Index, current: Vec<Finding>, clock: &Clock, requests: &mut Requests) -> bool {
        let mut current: HashMap<_, _> = current.into_iter().map(|finding| (finding.key(), finding)).collect();
        self.admit_unconfirmable(&mut current, clock, requests);
        let (withdrawn, standing) = self.withdraw(index, &current, clock, requests);

        self.hidden_gap = None;
        for (key, finding) in current {
            // An object isn't called undetermined while a firmer finding about it still stands.
            let is_hidden = key.0 == FindingType::Undetermined && standing.contains(&key.1);
            let reason = finding.reason;
            let pending = || Tracked::new(FindingState::Pending(Candidate::new(finding.clone())));
            let tracked = self.findings.entry(key).or_insert_with(pending);
            tracked.unverifiable_since = None;
            match (tracked.state.advance(finding, clock, requests), is_hidden, reason) {
                (true, false, _) => {
                    if tracked.state.published().is_none() {
                        log("finding opened", tracked.state.finding());
                    }
                    tracked.state.publish(clock);
                }
                (true, true, Reason::Gap(gap)) => self.hidden_gap = self.hidden_gap.into_iter().chain([gap]).min(),
                _ => {}
            }
        }
        withdrawn
    }

    /// A problem whose confirming reads keep failing can't be published, but its report mustn't pass for clean either.
    /// It has waited for two settle periods by now, so its `Undetermined` stand-in is published at once.
    fn admit_unconfirmable(
        &mut self,
        current: &mut HashMap<FindingKey, Finding>,
        clock: &Clock,
        requests: &mut Requests,
    ) {
        self.unconfirmable = None;
        let mut stand_ins = Vec::new();
        for tracked in self.findings.values() {
            if let FindingState::Pending(candidate) = &tracked.state
                && let Some(kind) = candidate.unconfirmable(clock, requests)
            {
                self.unconfirmable = self.unconfirmable.take().into_iter().chain([kind.clone()]).min();
                stand_ins.push(candidate.value.clone().unless(Some(Reason::Gap(Gap::ReadError))));
                // If the problem goes in this step, its stand-in goes in the next.
                if tracked.unverifiable_since.is_none() && !current.contains_key(&candidate.value.key()) {
                    requests.wake(clock.steady);
                }
            }
        }
        for finding in stand_ins {
            current.entry(finding.key()).or_insert_with(|| finding.clone());
            self.findings.entry(finding.key()).or_insert_with(|| Tracked::published(finding, clock));
        }
    }

    /// Drops the findings that are disproved, or have been unverifiable for too long. Returns whether a published one
    /// went, and the objects whose published findings stand although the rules don't give them.
    fn withdraw(
        &mut self,
        index: &Index,
        current: &HashMap<FindingKey, Finding>,
        clock: &Clock,
        requests: &mut Requests,
    ) -> (bool, HashSet<ObjectId>) {
        let unseen = current.values().filter(|finding| matches!(finding.reason, Reason::ListInDoubt | Reason::Gap(_)));
        let unseen: HashMap<_, _> = unseen.map(|finding| (&finding.object, finding.reason)).collect();
        let (mut withdrawn, mut standing, mut expired) = (false, HashSet::default(), Vec::new());
        self.findings.retain(|key, tracked| {
            let (finding, is_published) = (tracked.state.finding(), tracked.state.published().is_some());
            let is_given = current.get(key);
            if is_given.is_some_and(|given| given.reason == finding.reason) {
                return true;
            }
            if unverifiable::is_disproved(index, finding) {
                if is_published {
                    log("finding closed", finding);
                    withdrawn = true;
                }
                return false;
            }
            if is_given.is_some() {
                return true;
            }
            let (is_firm, undetermined) = (key.0 != FindingType::Undetermined, unseen.get(&key.1).copied());
            let why = if is_ignored(index, finding) {
                None
            } else if finding.reason == Reason::NeverApplied {
                // Only the report remembers it through a restart, so it stands for as long as it can't be seen.
                undetermined
                    .filter(|reason| matches!(reason, Reason::Gap(_)))
                    .or_else(|| unverifiable::lingering(index, finding))
            } else if is_firm {
                undetermined.or_else(|| unverifiable::because(index, finding))
            } else if is_published && undetermined.is_none() {
                unverifiable::lingering(index, finding)
            } else {
                None
            };
            let deadline = *tracked.unverifiable_since.get_or_insert(clock.steady) + MAX_UNVERIFIABLE;
            if why.is_none() || is_firm && clock.steady >= deadline {
                if is_published {
                    log("finding closed", finding);
                    withdrawn = true;
                }
                if is_published && why.is_some() && undetermined.is_none() {
                    expired.push(finding.clone().unless(why));
                }
                return false;
            }
            if is_firm {
                standing.extend(is_published.then(|| key.1.clone()));
                requests.wake(deadline);
            }
            tracked.state.candidate().into_iter().for_each(|candidate| candidate.pause(clock));
            true
        });
        for finding in expired {
            self.findings.insert(finding.key(), Tracked::published(finding, clock));
        }
        (withdrawn, standing)
    }

    fn step_headline(&mut self, subject: &Subject, current: Option<&Headline>, clock: &Clock, requests: &mut Requests) {
        let has_published = self.published().next().is_some();
        let mut wanted = match current {
            Some(current) if has_published || *subject.kind() != *kinds::NAMESPACE => current.clone(),
            _ => {
                self.next_headline = None;
                if !has_published {
                    self.headline = None;
                }
                return;
            }
        };
        let shown = self.headline.as_ref();
        if let Some(shown) = shown
            && wanted.is_unknown()
        {
            wanted = Headline { gap: wanted.gap, ..shown.clone() };
        }
        let was = |membership| shown.is_some_and(|shown| shown.membership == Some(membership));
        let turns = |membership| wanted.membership == Some(membership) && !was(membership);
        // A manager that exists is not gone, whatever else is still unclear about it.
        let is_back =
            was(Membership::Gone) && !matches!(wanted.membership, Some(Membership::Gone | Membership::External));
        let gains_gap = wanted.gap.is_some() && shown.is_none_or(|shown| shown.gap != wanted.gap);
        let gains_fault = wanted.reason.is_some() && shown.is_some_and(|shown| shown.reason != wanted.reason);
        let is_gone = turns(Membership::Gone);
        let must_hold =
            !is_back && (gains_gap || gains_fault || shown.is_some() && (is_gone || turns(Membership::External)));
        // A confirmed finding may get there first, and a report can't show it under the old membership.
        let is_proven = is_gone && self.published().any(|published| published.finding.reason == Reason::ManagerGone);
        if (must_hold || is_gone) && !is_proven {
            let next = self.next_headline.take().filter(|next| next.value.membership == wanted.membership);
            let next = self.next_headline.insert(next.unwrap_or_else(|| Candidate::new(wanted.clone())));
            let hold = if must_hold { clock.settle } else { Duration::ZERO };
            let check = is_gone.then(|| Check { subject: subject.clone(), finding: None, asked_at: clock.steady });
            if !next.is_settled(hold, check, clock, requests) {
                if let Some(kind) = next.unconfirmable(clock, requests) {
                    self.unconfirmable = Some(kind.clone());
                    self.headline.get_or_insert_with(|| unknown(Gap::ReadError)).gap = Some(Gap::ReadError);
                }
                return;
            }
        }
        (self.headline, self.next_headline) = (Some(wanted), None);
    }

    /// The findings to count beyond those that are published by name.
    fn count_unnamed(&mut self, mut more: PerType<u32>) -> PerType<u32> {
        let (mut published, mut pending, mut unverifiable): (PerType<bool>, PerType<u32>, PerType<bool>) =
            Default::default();
        for (&(kind, ..), tracked) in &self.findings {
            let is_published = tracked.state.published().is_some();
            published[kind] |= is_published;
            pending[kind] += u32::from(!is_published);
            unverifiable[kind] |= is_published && tracked.unverifiable_since.is_some();
        }
        for kind in FindingTypes::ALL.iter() {
            if !unverifiable[kind] {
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
        headline.doubt = self.doubt.shown.clone();
        let mut findings: Vec<_> = self.published().cloned().collect();
        findings.sort_by_cached_key(|published| published.finding.key());
        Some(Settled { headline, counts: self.counts, findings, settling: self.settling, doubt_has_lasted: true })
    }
}
