//! The verdict on one subject: its membership, its counts and its findings, before any settling.

use super::{
    cache::FindingCache,
    headline::{Headline, MembershipReason},
    ignored::is_ignored,
};
use crate::{
    index::{Absence, Index, ManagerRecord, ReportLink},
    model::{
        Destination, Entry, EntryFlags, Finding, FindingType, FindingTypes, Gap, HUB, ListFault, Membership, Name,
        ObjectId, PerType, ReadStatus, Reason, Subject, kinds,
    },
};

/// How many findings that come from a list alone are kept of each type, when `keep` doesn't ask for more.
/// A hub has a million remote entries, and an outage leaves as many undetermined.
const MAX_FROM_LIST: u32 = 25;

/// What a report counts besides the findings that it names.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    pub members: u32,
    pub claimed: u32,
    pub unchecked: u32,
    pub ignored: u32,
    /// Findings that were counted and not kept, by type.
    pub more: PerType<u32>,
}

/// All that the rules say of one subject now.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SubjectVerdict {
    pub headline: Headline,
    pub counts: Counts,
    /// Sorted by key, each key once.
    pub findings: Vec<Finding>,
}

/// The findings that count, and those that are ignored.
pub(super) struct SplitFindings {
    pub findings: Vec<Finding>,
    pub ignored: Vec<Finding>,
}

/// What gives a subject a report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    /// A manager's object, or a namespace with findings, or the cluster.
    Real,
    /// Only labels, which anyone can write.
    LabelOnly(Absence),
}

pub fn presence(index: &Index, subject: &Subject) -> Option<Presence> {
    let mut links = index.linked_to(subject).map(|(link, _)| link);
    if !subject.is_local() && *subject.cluster() != *HUB {
        return None;
    }
    let is_stored = index.interests.stored(subject.kind()).is_some();
    if !is_stored && let Some(manager) = index.manager(subject) {
        let applies_here = manager.state().target.as_ref().is_some_and(|target| target.is_empty());
        return (subject.is_local() || applies_here || links.any(|link| link == ReportLink::HasFinding))
            .then_some(Presence::Real);
    }
    if *subject.kind() == *kinds::CLUSTER_REPORT || *subject.kind() == *kinds::NAMESPACE {
        return (*subject.kind() == *kinds::CLUSTER_REPORT || links.next().is_some()).then_some(Presence::Real);
    }
    if is_stored && !subject.namespace().is_empty() {
        if index.storage_owner(subject).is_some() {
            return None;
        } else if index.is_installed(subject) {
            return Some(Presence::LabelOnly(Absence::ClaimsOnly));
        }
    }
    links
        .filter_map(|link| if let ReportLink::ImpliesReport(absence) = link { Some(absence) } else { None })
        .min()
        .map(Presence::LabelOnly)
}

/// `None` if the subject has nothing to say.
pub fn headline(index: &Index, subject: &Subject) -> Option<Headline> {
    let membership = match (presence(index, subject)?, index.manager(subject)) {
        (_, Some(manager)) => return Some(manager_headline(index, subject, manager)),
        (Presence::Real, None) => None,
        (Presence::LabelOnly(Absence::Unknown(gap)), None) => return Some(unknown(gap)),
        (Presence::LabelOnly(Absence::Gone), None) => Some(Membership::Gone),
        (Presence::LabelOnly(Absence::ClaimsOnly), None) => return Some(claims_only(index, subject)),
        (Presence::LabelOnly(Absence::External | Absence::Elsewhere), None) => Some(Membership::External),
    };
    Some(Headline { membership, ..Headline::default() })
}

/// A stored manager with no list is clean only if its storage shows that it is live.
fn claims_only(index: &Index, subject: &Subject) -> Headline {
    let gap = index.manager_gap(subject);
    let is_excluded = gap.is_none() && !index.is_installed(subject);
    let reason = is_excluded.then_some(MembershipReason::Fault(ListFault::StorageExcluded));
    Headline { membership: Some(Membership::ClaimsOnly), reason, gap, ..Headline::default() }
}

pub(super) fn unknown(gap: Gap) -> Headline {
    let membership = Some(Membership::Unreadable);
    let reason = Some(MembershipReason::Gap(gap));
    Headline { membership, reason, gap: Some(gap), ..Headline::default() }
}

fn manager_headline(index: &Index, id: &ObjectId, manager: &ManagerRecord) -> Headline {
    let state = manager.state();
    let applies_here = state.target.as_ref().is_some_and(|target| target.is_empty());
    let membership = match state.fault {
        Some(ListFault::NoDestination) => Membership::Unreadable,
        _ if !applies_here => Membership::Remote,
        Some(_) => Membership::Unreadable,
        None => Membership::Recorded,
    };
    let unreachable = if !applies_here && manager.is_checked() { state.target.as_ref() } else { None };
    let unreachable = unreachable.and_then(|cluster| index.catalog(cluster).incomplete);
    // The state of a list that is never compared with anything is no concern.
    let fault = if membership == Membership::Unreadable || manager.is_checked() { state.fault } else { None };
    Headline {
        membership: Some(membership),
        reason: fault.map(MembershipReason::Fault),
        malformed_at: fault.and(state.malformed_at.clone()),
        destination: state.destination.clone().map(|destination| Destination {
            cluster: if manager.is_checked() { state.target.clone().unwrap_or_default() } else { Name::default() },
            ..destination
        }),
        project: state.project.clone(),
        doubt: if manager.is_checked() && fault.is_none() { state.doubt.clone() } else { None },
        gap: index.manager_gap(id).or(unreachable),
        last_known: None,
    }
}

impl FindingCache {
    /// The findings that a subject's verdict only counts as ignored.
    pub fn ignored(&self, index: &Index, subject: &Subject) -> Vec<Finding> {
        let objects = with_findings(index, subject);
        let mut findings: Vec<_> = objects.flat_map(|object| self.findings(object, subject)).cloned().collect();
        if let Some(manager) = index.manager(subject) {
            let unjudged = |entry: &Entry| {
                unjudged_entry(subject, why_unjudged(index, manager, &entry.id)?, &entry.id, entry.flags)
            };
            findings.extend(manager.entries().iter().filter_map(unjudged));
        }
        merge(&mut findings);
        findings.retain(|finding| is_ignored(index, finding));
        findings
    }

    /// `keep` names the objects whose findings must be kept whatever their number.
    pub fn verdict(
        &self,
        index: &Index,
        subject: &Subject,
        keep: &dyn Fn(&ObjectId) -> bool,
    ) -> Option<SubjectVerdict> {
        let headline = headline(index, subject)?;
        let SplitFindings { findings, ignored } = self.about(index, subject, with_findings(index, subject));
        let counts = Counts { claimed: claimants(index, subject), ignored: ignored.len() as u32, ..Counts::default() };
        let mut verdict = SubjectVerdict { headline, counts, findings };
        add_list(&mut verdict, index, subject, keep);
        let is_namespace = *subject.kind() == *kinds::NAMESPACE;
        (!is_namespace || !verdict.findings.is_empty()).then_some(verdict)
    }

    /// A subject's findings about some objects.
    pub(super) fn about<'a>(
        &self,
        index: &Index,
        subject: &Subject,
        objects: impl Iterator<Item = &'a ObjectId>,
    ) -> SplitFindings {
        let mut findings = objects.flat_map(|object| self.findings(object, subject)).cloned().collect();
        merge(&mut findings);
        let ignored = findings.extract_if(.., |finding| is_ignored(index, finding)).collect();
        SplitFindings { findings, ignored }
    }
}

/// The objects that have a finding on a subject's report.
pub(super) fn with_findings<'a>(index: &'a Index, subject: &Subject) -> impl Iterator<Item = &'a ObjectId> + use<'a> {
    index.linked_to(subject).filter(|(link, _)| *link == ReportLink::HasFinding).flat_map(|(_, objects)| objects.iter())
}

pub(super) fn claimants(index: &Index, subject: &Subject) -> u32 {
    let claiming = index.linked_to(subject).filter(|(link, _)| *link == ReportLink::Claims);
    claiming.map(|(_, objects)| objects.len() as u32).sum()
}

/// Sorts findings, and makes one of those that have the same key.
pub(super) fn merge(findings: &mut Vec<Finding>) {
    findings.sort_by_cached_key(Finding::key);
    findings.dedup_by(|later, first| {
        let same = later.object == first.object && later.key() == first.key();
        if same {
            let new = later.related.iter().filter(|id| !first.related.contains(id));
            first.related = first.related.iter().chain(new).take(Finding::MAX_RELATED).cloned().collect();
            first.suspected = first.suspected | later.suspected;
        }
        same
    });
}

/// Adds what follows from a manager's list without looking at any object. Returns whether that is any finding.
pub(super) fn add_list(
    verdict: &mut SubjectVerdict,
    index: &Index,
    id: &Subject,
    keep: &dyn Fn(&ObjectId) -> bool,
) -> bool {
    let Some(manager) = index.manager(id) else { return false };
    let SubjectVerdict { counts, findings, .. } = verdict;
    counts.members = manager.entries().len() as u32;
    let mut kept = PerType::<u32>::default();
    let mut has_findings = false;
    for entries in manager.entries().chunk_by(|a, b| a.id.at() == b.id.at() && a.id.namespace() == b.id.namespace()) {
        if index.settings.excludes(entries[0].id.kind()) {
            counts.unchecked += entries.len() as u32;
        }
        let Some(reason) = why_unjudged(index, manager, &entries[0].id) else { continue };
        for entry in entries {
            let Some(finding) = unjudged_entry(id, reason, &entry.id, entry.flags) else { continue };
            let kind = reason.finding_type();
            has_findings = true;
            if is_ignored(index, &finding) {
                counts.ignored += 1;
            } else if kept[kind] < MAX_FROM_LIST || keep(&entry.id) {
                kept[kind] += 1;
                findings.push(finding);
            } else {
                counts.more[kind] += 1;
            }
        }
    }
    if has_findings {
        merge(findings);
    }
    has_findings
}

/// Why a manager's entries of this object's kind and namespace can't be compared with anything.
pub(super) fn why_unjudged(index: &Index, manager: &ManagerRecord, object: &ObjectId) -> Option<Reason> {
    let served = index.catalog(object.cluster()).kinds.get(object.kind());
    match index.read_status(object.at(), object.namespace()) {
        ReadStatus::Excluded => None,
        _ if !manager.is_checked() => Some(Reason::RemoteDestination),
        _ if object.namespace().is_empty() && served.is_some_and(|info| info.namespaced && !info.ambiguous) => {
            Some(Reason::NamespaceRequired)
        }
        status => status.gap().map(Reason::Gap),
    }
}

/// The finding about such an entry. A hook has none.
pub(super) fn unjudged_entry(
    manager: &Subject,
    reason: Reason,
    object: &ObjectId,
    flags: EntryFlags,
) -> Option<Finding> {
    let suspected = match reason {
        _ if flags.contains(EntryFlags::HOOK) => return None,
        Reason::RemoteDestination => FindingTypes::NONE,
        _ if flags.contains(EntryFlags::REQUIRES_PRUNING) => FindingType::Orphaned.into(),
        _ => FindingType::Missing.into(),
    };
    Some(Finding::new(manager, reason, object).suspecting(suspected))
}
