//! Objects that no manager wants any more, and all that can keep one from being called an orphan.

use super::gathered::Gathered;
use crate::{
    index::Absence,
    model::{EntryFlags, Finding, FindingType, Gap, ObjectId, ReadStatus, Reason, text::printable},
    tools::{Claim, ClaimedState, IgnoredBecause, Stamp, Stamped, TOOLS, argocd, helm, tool_of},
};

/// Judges a live object that claims a manager and is in no list.
pub fn unlisted(gathered: &Gathered) -> Vec<Finding> {
    let Some((object, (stamp, first))) =
        gathered.stamped().zip(gathered.stamps.iter().find(|(stamp, _)| stamp.ignored_because.is_none()))
    else {
        return Vec::new();
    };
    let mut doubt = None;
    for claim in gathered.claims() {
        match spares(gathered, &object, claim) {
            Ok(true) => return Vec::new(),
            unsure => doubt = doubt.or(unsure.err().map(Reason::Gap)),
        }
        if let ClaimedState::Recorded { doubt: of_list } = claim.claimed_state {
            doubt = doubt.or(of_list);
        }
    }
    let live_release =
        gathered.secondary_claim().filter(|claim| matches!(claim.claimed_state, ClaimedState::LiveRelease { .. }));
    let with_others = |finding: Finding| {
        let others = gathered
            .claims()
            .chain(live_release)
            .map(|claim| &claim.manager)
            .filter(|&other| *other != finding.subject);
        finding.clone().related(others)
    };
    let undetermined = |claim: &Claim, reason| {
        with_others(Finding::new(&claim.manager, reason, gathered.id).suspecting(FindingType::Orphaned))
    };
    if let Some(remote) = gathered.claims().find(|claim| claim.claimed_state == ClaimedState::Remote) {
        return vec![undetermined(remote, Reason::ManagerIsRemote)];
    }
    let [claim] = &first[..] else {
        return first.iter().map(|claim| undetermined(claim, Reason::AmbiguousClaim)).collect();
    };
    let doubt = doubt.or_else(|| argocd::unread_settings(&object).map(Reason::Gap));
    let reason =
        if matches!(claim.claimed_state, ClaimedState::Absent(_)) { Reason::ManagerGone } else { Reason::NotListed };
    let kept = TOOLS.iter().filter_map(|tool| tool.keep_mark(object.stamps)).min();
    vec![with_others(orphan(gathered, &object, &claim.manager, Some(stamp), kept.unwrap_or(reason), doubt))]
}

/// Whether the claimed manager's not listing the object proves nothing.
fn spares(gathered: &Gathered, object: &Stamped, Claim { manager, claimed_state }: &Claim) -> Result<bool, Gap> {
    let Some(tool) = tool_of(manager.kind()) else { return Ok(true) };
    let is_hook = gathered.is_hook_to(manager);
    match *claimed_state {
        // Helm doesn't stamp its hooks, so annotations on one came from elsewhere.
        ClaimedState::Absent(Absence::Gone) => Ok(is_hook && helm::is_release(manager.kind())),
        ClaimedState::Absent(Absence::Unknown(gap)) if !is_hook => Err(gap),
        ClaimedState::Absent(_) | ClaimedState::Unreadable | ClaimedState::LiveRelease { .. } => Ok(true),
        _ if is_hook || gathered.mentioned_by.contains(&manager) => Ok(true),
        ClaimedState::Recorded { .. } => tool.omits(object, manager),
        ClaimedState::Remote => Ok(false),
    }
}

/// Judges a live object that every manager which lists it is about to prune.
pub fn awaiting_prune(gathered: &Gathered) -> Option<Finding> {
    let object = gathered.stamped()?;
    if gathered.read_status != ReadStatus::Read
        || !gathered.members.iter().all(|entry| entry.flags.contains(EntryFlags::REQUIRES_PRUNING))
    {
        return None;
    }
    let mut counting = gathered.stamps.iter().filter(|(stamp, _)| stamp.ignored_because.is_none());
    let claimed = counting.find_map(|(stamp, claims)| {
        Some((stamp, gathered.members.iter().find(|entry| claims.iter().any(|claim| claim.manager == *entry.manager))?))
    });
    let holder = claimed.map_or(gathered.members.first(), |(_, entry)| Some(entry))?;
    let survives = gathered.members.iter().all(|entry| argocd::survives_pruning(&object, entry));
    let reason = if survives { Reason::KeepPolicy } else { Reason::AwaitingPrune };
    let doubt = gathered.members.iter().find_map(|entry| entry.doubt);
    Some(orphan(gathered, &object, holder.manager, claimed.map(|(stamp, _)| stamp), reason, doubt))
}

fn orphan(
    gathered: &Gathered,
    object: &Stamped,
    manager: &ObjectId,
    stamp: Option<&Stamp>,
    reason: Reason,
    doubt: Option<Reason>,
) -> Finding {
    let gap = gathered.read_status.gap().or_else(|| gathered.reader.hidden_managers(gathered.id.cluster()));
    let finding = Finding::new(manager, reason, gathered.id);
    let undetermined = |reason| Finding { reason, ..finding.clone() }.suspecting(FindingType::Orphaned);
    match gap.map(Reason::Gap).or(doubt) {
        Some(reason) => undetermined(reason),
        None => match taker(gathered, object, manager, stamp) {
            Ok(None) => finding,
            Ok(Some(taker)) => undetermined(Reason::ForeignClaim).advising(&format!(
                "Its manager no longer wants it, but {taker} seems to have taken it over. Don't delete it unless that \
                 has let go of it too."
            )),
            Err(gap) => undetermined(Reason::Gap(gap)),
        },
    }
}

/// Names whoever has applied the object since its manager. Helm and other deployers take an object over without removing the old tool's stamps.
fn taker(
    gathered: &Gathered,
    object: &Stamped,
    manager: &ObjectId,
    stamp: Option<&Stamp>,
) -> Result<Option<String>, Gap> {
    if let Some(release) = other_release(gathered, object, manager)? {
        return Ok(Some(release.to_string()));
    }
    let stamps = object.stamps;
    let settings = gathered.reader.settings();
    let tool = stamps.field_managers_where(|name| {
        tool_of(manager.kind()).is_some_and(|tool| tool.applies_as(manager.kind(), name, settings))
    });
    // Stand-ins for a stamp's authors say nothing against a deployer, unless the deployer is the tool itself.
    let authors = stamp.map_or(0, |stamp| stamp.source.authors);
    let (own, applied) = if authors == 0 {
        (tool, tool)
    } else {
        (authors, if tool & authors == 0 { tool | authors } else { tool & authors })
    };
    let mut deployers =
        stamps.field_managers.iter().enumerate().filter(|(bit, known)| own & 1 << bit == 0 && known.follows != 0);
    Ok(deployers
        .find(|(_, known)| applied & !known.follows == 0)
        .map(|(_, known)| format!("the field manager {}", printable(&known.name))))
}

/// The release that the object's annotations name, if it may be live and isn't the claimed manager's own.
fn other_release(gathered: &Gathered, object: &Stamped, manager: &ObjectId) -> Result<Option<ObjectId>, Gap> {
    let reader = gathered.reader;
    let runs_helm = |(stamp, claims): &(Stamp, Vec<Claim>)| {
        stamp.runs_helm_as.is_some() && claims.iter().any(|claim| claim.manager == *manager)
    };
    let is_own = gathered.stamps.iter().any(runs_helm)
        && gathered.stamps.iter().any(|(stamp, _)| stamp.ignored_because == Some(IgnoredBecause::PartOfHelmRelease));
    let Some(release) = helm::named_release(object).filter(|release| !is_own && release != manager) else {
        return Ok(None);
    };
    let holder = reader.stamp_owner(&release).unwrap_or(&release).clone();
    let owner = reader.manager(&holder);
    // A plain release's own list, if it is sure, shows that the annotations are only left over.
    if holder == *manager
        || holder == release && owner.is_some_and(|state| state.fault.is_none() && state.doubt.is_none())
    {
        return Ok(None);
    }
    let stored = owner.and_then(|state| state.storage.as_ref()).map_or(&release, |storage| &storage.stored_as);
    match helm::storage_status(reader, stored) {
        ReadStatus::Gap(gap) => Err(gap),
        ReadStatus::Read if !reader.is_live(stored) => Ok(None),
        _ => Ok(Some(holder)),
    }
}
