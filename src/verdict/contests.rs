//! Objects that more than one manager applies.

use super::gathered::Gathered;
use crate::{
    index::Absence,
    model::{Finding, FindingType, ReadStatus, Reason},
    tools::{Claim, ClaimedState, Listing, flux},
};

pub fn judge(gathered: &Gathered) -> Vec<Finding> {
    let staying: Vec<_> = gathered.members.iter().copied().filter(|entry| !entry.state.leaving).collect();
    let applies = |entry: &Listing, all: &[Listing]| flux::contests(entry, gathered.live_stamps(), all);
    // Twice, because whether one entry competes can depend on which others do.
    let applying: Vec<_> = staying.iter().copied().filter(|entry| applies(entry, &staying)).collect();
    let rivals: Vec<_> = applying.iter().copied().filter(|entry| applies(entry, &applying)).collect();
    let mut findings = between_lists(gathered, &rivals);
    if gathered.read_status == ReadStatus::Read && !rivals.is_empty() {
        let live_release =
            gathered.secondary_claim().filter(|claim| matches!(claim.claimed_state, ClaimedState::LiveRelease { .. }));
        findings
            .extend(gathered.claims().chain(live_release).flat_map(|claim| against_claim(gathered, &rivals, claim)));
    }
    let is_rival = |claim: &&Claim| rivals.iter().any(|entry| *entry.manager == claim.manager);
    let holder = gathered.claims().find(is_rival).or(gathered.claims().next()).map(|claim| &claim.manager);
    for finding in findings.iter_mut().filter(|finding| finding.finding_type() == FindingType::Contested) {
        finding.held_by = holder.cloned();
    }
    findings
}

fn between_lists(gathered: &Gathered, rivals: &[Listing]) -> Vec<Finding> {
    if rivals.len() < 2 {
        return Vec::new();
    }
    // A release that has no object is what a migration leaves behind, which calls for other advice.
    let is_plain = |entry: &Listing| entry.state.is_from_storage && entry.state.storage.is_none();
    let (plain, with_objects): (Vec<&Listing>, Vec<_>) = rivals.iter().partition(|entry| is_plain(entry));
    let against = |entry: &Listing, reason| {
        let fitting = if is_plain(entry) == (reason == Reason::SharedMember) { &plain } else { &with_objects };
        let others = fitting.iter().filter(|other| other.manager != entry.manager);
        let first = others.clone().next()?;
        let of_others = if others.clone().all(|other| other.doubt.is_some()) { first.doubt } else { None };
        let finding = Finding::new(entry.manager, reason, gathered.id).related(others.map(|other| other.manager));
        Some(finding.unless(entry.doubt.or(of_others)))
    };
    let each = |entry| [Reason::SharedMember, Reason::HelmReleaseLive].map(|reason| against(entry, reason));
    rivals.iter().flat_map(each).flatten().collect()
}

/// What a claim on a manager with no list says against those that list the object.
fn against_claim(gathered: &Gathered, rivals: &[Listing], Claim { manager, claimed_state }: &Claim) -> Vec<Finding> {
    let against = |entry: &Listing, reason| Finding::new(entry.manager, reason, gathered.id).related([manager]);
    match *claimed_state {
        ClaimedState::LiveRelease { doubt } => {
            let of_lists = if rivals.iter().all(|entry| entry.doubt.is_some()) { rivals[0].doubt } else { None };
            let own = Finding::new(manager, Reason::HelmReleaseLive, gathered.id)
                .related(rivals.iter().map(|entry| entry.manager));
            let theirs =
                rivals.iter().map(|entry| against(entry, Reason::HelmReleaseLive).unless(doubt.or(entry.doubt)));
            theirs.chain([own.unless(doubt.or(of_lists))]).collect()
        }
        ClaimedState::Recorded { .. } | ClaimedState::Remote | ClaimedState::Absent(Absence::Gone) => Vec::new(),
        ClaimedState::Unreadable | ClaimedState::Absent(_) => {
            rivals.iter().map(|entry| against(entry, Reason::ForeignClaim).suspecting(FindingType::Contested)).collect()
        }
    }
}
