//! Whether a finding that the rules no longer give is disproved, or only out of sight.

use crate::{
    index::Index,
    model::{Finding, FindingType, Gap, ManagerState, ReadStatus, Reason, Subject},
};

/// Why it can't be told whether a manager exists.
pub fn subject_gap(index: &Index, subject: &Subject) -> Option<Gap> {
    let is_read = index.interests.is_manager(subject.kind()) && index.clusters().contains(subject.cluster());
    if is_read { index.manager_gap(subject) } else { None }
}

/// Whether what the finding asserts is seen to be false, however much else is in doubt: a manager that was gone or
/// an object that was missing exists.
pub fn is_disproved(index: &Index, finding: &Finding) -> bool {
    match finding.reason {
        Reason::ManagerGone => index.manager(&finding.subject).is_some() || index.is_installed(&finding.subject),
        Reason::Absent | Reason::KindNotServed => index.facts(&finding.object).is_some(),
        _ => false,
    }
}

/// Why the finding may still be true.
pub fn because(index: &Index, finding: &Finding) -> Option<Reason> {
    let kind = finding.finding_type();
    let was = |suspect| kind == suspect || finding.suspected.has(suspect);
    if kind != FindingType::Remote {
        let is_live = index.facts(&finding.object).is_some();
        match index.read_status(finding.object.at(), finding.object.namespace()) {
            ReadStatus::Gap(gap) if index.clusters().contains(finding.object.cluster()) => {
                return Some(Reason::Gap(gap));
            }
            ReadStatus::Gap(_) | ReadStatus::Excluded => return None,
            _ if !was(FindingType::Contested) && is_live == was(FindingType::Missing) => return None,
            _ => {}
        }
    }
    // An orphan in a doubtful list is reported as undetermined; a missing or shared entry may simply drop out of one.
    let rests_on_entry = was(FindingType::Missing) || was(FindingType::Contested);
    let is_unreadable = |state: &ManagerState| state.fault.is_some() || rests_on_entry && state.doubt.is_some();
    // Neither a live release nor a gone manager had a list to begin with.
    let rests_on_lists = !matches!(finding.reason, Reason::HelmReleaseLive | Reason::ManagerGone);
    [&finding.subject].into_iter().chain(&finding.related).find_map(|manager| {
        let lost_list = rests_on_lists && index.manager(manager).is_some_and(|record| is_unreadable(record.state()));
        subject_gap(index, manager).map(Reason::Gap).or(lost_list.then_some(Reason::ListInDoubt))
    })
}

/// Why an undetermined finding that the rules don't give must stay: they can't see its object or its manager at all.
pub fn lingering(index: &Index, finding: &Finding) -> Option<Reason> {
    let list_is_readable = index.manager(&finding.subject).is_some_and(|record| record.state().fault.is_none());
    let is_gap = |reason: &Reason| matches!(reason, Reason::Gap(_));
    // A readable list that dropped the entry has answered the question.
    let dropped = list_is_readable && finding.uid.known().is_none() && subject_gap(index, &finding.subject).is_none();
    because(index, finding).filter(|reason| !dropped && (is_gap(reason) || !list_is_readable))
}
