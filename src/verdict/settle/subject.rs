//! One subject's headline and findings over time.

use std::time::Duration;

use foldhash::HashMap;
use k8s_openapi::jiff::Timestamp;

use super::{
    by_class::{FindingClass, FindingsByClass},
    candidate::Candidate,
    clock::{Check, Clock, Confirmation, Requests, Unconfirmed},
    data::{SettledData, SettlingData},
    departed,
    doubt::ListDoubt,
    finding::{FindingState, Published},
    object::{ObjectFindings, SettlingFinding},
    skipped::SkippedEntries,
    unverifiable,
};
use crate::{
    index::Index,
    model::{
        ClusterKind, Finding, FindingType, FindingTypes, Gap, Membership, ObjectId, PerType, Reason, Subject, kinds,
    },
    verdict::{
        headline::Headline,
        running::Scope,
        subject::{Counts, SubjectVerdict, unknown},
    },
};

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
    pub data: SettledData,
}

impl Settled {
    /// A verdict taken as it is, for a command that looks once.
    pub fn at_once(SubjectVerdict { headline, counts, findings }: SubjectVerdict, since: Timestamp) -> Self {
        let findings = findings.into_iter().map(|finding| Published { finding, since }).collect();
        Self {
            headline,
            counts,
            findings,
            settling: FindingTypes::NONE,
            doubt_has_lasted: false,
            data: SettledData::default(),
        }
    }
}

/// Turns one subject's verdicts, as they come, into what its report may say.
#[derive(Default)]
pub struct SettlingSubject {
    /// `None` until there is a report.
    headline: Option<Headline>,
    next_headline: Option<Box<Candidate<Headline>>>,
    counts: Counts,
    findings: FindingsByClass,
    settling: FindingTypes,
    /// Findings that an adopted report counted without naming, by type, until they are found again.
    carried: PerType<u32>,
    /// The kind whose reads fail to confirm that the subject is gone.
    unconfirmable_headline: Option<ClusterKind>,
    doubt: ListDoubt,
    skipped: SkippedEntries,
    /// Its step comes first, since data alone gives a namespace a report.
    pub data: SettlingData,
}

impl SettlingSubject {
    /// Goes on from a stored report.
    pub fn adopt(Settled { mut headline, counts, findings, settling, data, .. }: Settled, clock: &Clock) -> Self {
        let doubt = ListDoubt::adopt(headline.doubt.take());
        let skipped = SkippedEntries::adopt(&findings, counts.more[FindingType::Undetermined]);
        let by_key: HashMap<_, _> =
            findings.into_iter().map(|published| (published.finding.key(), published)).collect();
        let mut findings = FindingsByClass::default();
        for published in by_key.into_values() {
            findings.put(ObjectFindings(vec![SettlingFinding::new(FindingState::Published(published))]), None, clock);
        }
        Self {
            headline: Some(headline),
            counts,
            findings,
            settling,
            carried: counts.more,
            doubt,
            skipped,
            data: SettlingData::adopt(data),
            ..Self::default()
        }
    }

    pub fn has_finding_about(&self, object: &ObjectId) -> bool {
        self.findings.has(object)
    }

    /// The objects that the next step must be given a verdict on, even if they haven't changed.
    pub fn due(&self, clock: &Clock) -> impl Iterator<Item = &ObjectId> {
        self.findings.due(clock.steady)
    }

    pub fn is_empty(&self) -> bool {
        self.headline.is_none()
            && self.next_headline.is_none()
            && self.classes().next().is_none()
            && self.data.is_empty()
    }

    /// Whether a problem is published, or on its way there.
    pub fn has_problem(&self) -> bool {
        self.classes().any(|class| class.reason.finding_type().is_problem()) || self.data.has_deleting()
    }

    /// A kind whose confirming reads have failed for a settle period.
    pub fn unconfirmable(&self) -> Option<&ClusterKind> {
        let of_findings = self.classes().filter_map(|class| class.unconfirmable.as_ref());
        self.unconfirmable_headline.as_ref().or(of_findings.min()).or(self.data.unconfirmable.as_ref())
    }

    fn classes(&self) -> impl Iterator<Item = &FindingClass> {
        self.findings.classes().map(|(class, _)| class)
    }

    fn published(&self) -> impl Iterator<Item = &FindingClass> {
        self.classes().filter(|class| class.is_published)
    }

    /// Takes the answer to a check. A step must follow.
    pub fn checked(&mut self, check: &Check, answer: &Confirmation, clock: &Clock) {
        match &check.unconfirmed {
            Unconfirmed::Finding(finding) => {
                let mut known = self.findings.take(&finding.object);
                known.checked(finding, check, answer, clock);
                self.findings.put(known, Some(clock.steady), clock);
            }
            Unconfirmed::Data(entry) => self.data.checked(&entry.object, check, answer, clock),
            Unconfirmed::IsGone => {
                for next in self.next_headline.iter_mut() {
                    next.answer(check, answer, clock);
                }
            }
        }
    }

    /// Takes the subject's present verdict on the objects of `scope`; `None` if it has nothing to say.
    pub fn step(
        &mut self,
        index: &Index,
        subject: &Subject,
        verdict: Option<SubjectVerdict>,
        scope: Scope,
        clock: &Clock,
    ) -> Requests {
        let mut requests = Requests { wake_at: self.data.wake_at, ..Requests::default() };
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
            departed::remember(index, subject, self.headline.as_ref(), gone, clock.wall);
        }
        self.skipped.revise(index, subject, &scope, &mut findings);
        let withdrawn = self.step_findings(index, findings, scope, clock, &mut requests);
        let before = self.headline.as_ref().map(|shown| shown.membership);
        self.step_headline(subject, headline.as_ref(), clock, &mut requests);

        let shown = self.headline.as_ref().map(|shown| shown.membership);
        let more = self.count_unnamed(counts.more);
        if headline.is_some_and(|headline| Some(headline.membership) == shown && !headline.is_unknown()) {
            self.counts = counts;
        }
        self.counts.more = more;

        let pending = self.classes().filter(|class| !class.is_published);
        let pending = pending
            .fold(FindingTypes::NONE, |types, class| types | class.reason.finding_type().into() | class.suspected);
        // Otherwise a report would pass for clean between one finding's going and the next one's coming.
        self.settling = if withdrawn || before != shown { pending } else { self.settling & pending };
        requests
    }

    /// Returns whether a published finding was withdrawn.
    fn step_findings(
        &mut self,
        index: &Index,
        given: Vec<Finding>,
        scope: Scope,
        clock: &Clock,
        requests: &mut Requests,
    ) -> bool {
        let mut by_object: HashMap<_, _> = match scope {
            Scope::Whole => self.findings.objects().map(|object| (object.clone(), Vec::new())).collect(),
            Scope::Only(objects) => objects.into_iter().map(|object| (object, Vec::new())).collect(),
        };
        for finding in given {
            by_object.entry(finding.object.clone()).or_default().push(finding);
        }
        let mut withdrawn = false;
        for (object, given) in by_object {
            let mut known = self.findings.take(&object);
            let mut own = Requests::default();
            withdrawn |= known.step(index, given, clock, &mut own);
            self.findings.put(known, own.wake_at, clock);
            requests.checks.extend(own.checks);
        }
        if let Some(at) = self.findings.wake_at() {
            requests.wake(at);
        }
        withdrawn
    }

    fn step_headline(&mut self, subject: &Subject, current: Option<&Headline>, clock: &Clock, requests: &mut Requests) {
        self.unconfirmable_headline = None;
        let has_published = self.published().next().is_some() || self.data.shown().next().is_some();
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
        let is_proven = is_gone && self.published().any(|class| class.reason == Reason::ManagerGone);
        if (must_hold || is_gone) && !is_proven {
            let next = self.next_headline.take().filter(|next| next.value.membership == wanted.membership);
            let next = self.next_headline.insert(next.unwrap_or_else(|| Candidate::new(wanted.clone())));
            let hold = if must_hold { clock.settle } else { Duration::ZERO };
            let check = is_gone.then(|| Check {
                subject: subject.clone(),
                unconfirmed: Unconfirmed::IsGone,
                asked_at: clock.steady,
            });
            if !next.is_settled(hold, check, clock, requests) {
                if let Some(kind) = next.unconfirmable(clock, requests) {
                    self.unconfirmable_headline = Some(kind.clone());
                    self.headline.get_or_insert_with(|| unknown(Gap::ReadError)).gap = Some(Gap::ReadError);
                }
                return;
            }
        }
        self.headline = Some(wanted);
        self.next_headline = None;
    }

    /// The findings to count beyond those that are published by name.
    fn count_unnamed(&mut self, mut more: PerType<u32>) -> PerType<u32> {
        let (mut published, mut pending, mut unverifiable): (PerType<bool>, PerType<u32>, PerType<bool>) =
            Default::default();
        for (class, count) in self.findings.classes() {
            let kind = class.reason.finding_type();
            published[kind] |= class.is_published;
            pending[kind] += if class.is_published { 0 } else { count };
            unverifiable[kind] |= class.is_published && class.is_unverifiable;
        }
        for kind in FindingTypes::ALL.iter() {
            if !unverifiable[kind] {
                self.carried[kind] = self.carried[kind].min(pending[kind] + more[kind]);
            }
            more[kind] = self.carried[kind].max(if published[kind] { more[kind] } else { 0 });
        }
        more
    }

    /// `None` while there is no report to write. It holds at least the first `most` findings of each reason and
    /// suspicion, and counts the rest.
    pub fn settled(&self, most: usize) -> Option<Settled> {
        let mut headline = self.headline.clone()?;
        headline.gap = headline.gap.or(self.classes().filter_map(|class| class.hidden_gap).min());
        headline.doubt = self.doubt.shown.clone();
        let mut findings: Vec<_> = self.findings.sample(most).cloned().collect();
        findings.sort_by_cached_key(|published| published.finding.key());
        let mut unsampled = PerType::<u32>::default();
        for (class, count) in self.findings.classes().filter(|(class, _)| class.is_published) {
            unsampled[class.reason.finding_type()] += count;
        }
        for published in findings.iter() {
            unsampled[published.finding.finding_type()] -= 1;
        }
        let mut counts = self.counts;
        for kind in FindingTypes::ALL.iter() {
            counts.more[kind] = counts.more[kind].saturating_add(unsampled[kind]);
        }
        Some(Settled {
            headline,
            counts,
            findings,
            settling: self.settling,
            doubt_has_lasted: true,
            data: self.data.settled(),
        })
    }
}
