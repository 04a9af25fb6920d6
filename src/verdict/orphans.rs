//! Objects that no manager wants any more, and all that can keep one from being called an orphan.

use super::case::Case;
use crate::{
    index::Absence,
    model::{EntryFlags, Finding, FindingType, Gap, ObjectId, ReadStatus, Reason, text::printable},
    tools::{Claim, IgnoredBecause, RELEASES, Stamp, Stamped, Standing, TOOLS, tool_of},
};

/// Judges a live object that claims a manager and is in no list.
pub fn unlisted(case: &Case) -> Vec<Finding> {
    let Some((object, (stamp, first))) =
        case.stamped().zip(case.stamps.iter().find(|(stamp, _)| stamp.ignored_because.is_none()))
    else {
        return Vec::new();
    };
    let mut doubt = None;
    for claim in case.claims() {
        match spares(case, &object, claim) {
            Ok(true) => return Vec::new(),
            unsure => doubt = doubt.or(unsure.err().map(Reason::Gap)),
        }
        if let Standing::Recorded { doubt: of_list } = claim.standing {
            doubt = doubt.or(of_list);
        }
    }
    let live_release = case.secondary_claim().filter(|claim| matches!(claim.standing, Standing::LiveRelease { .. }));
    let with_others = |finding: Finding| {
        let others =
            case.claims().chain(live_release).map(|claim| &claim.manager).filter(|&other| *other != finding.subject);
        finding.clone().related(others)
    };
    let undetermined = |claim: &Claim, reason| {
        with_others(Finding::new(&claim.manager, reason, case.id).suspecting(FindingType::Orphaned))
    };
    if let Some(remote) = case.claims().find(|claim| claim.standing == Standing::Remote) {
        return vec![undetermined(remote, Reason::ManagerIsRemote)];
    }
    let [claim] = &first[..] else {
        return first.iter().map(|claim| undetermined(claim, Reason::AmbiguousClaim)).collect();
    };
    let doubt = doubt.or_else(|| TOOLS.iter().find_map(|tool| tool.unread_settings(&object)).map(Reason::Gap));
    let reason = if matches!(claim.standing, Standing::Absent(_)) { Reason::ManagerGone } else { Reason::NotListed };
    let kept = TOOLS.iter().filter_map(|tool| tool.keep_mark(object.stamps)).min();
    vec![with_others(orphan(case, &object, &claim.manager, Some(stamp), kept.unwrap_or(reason), doubt))]
}

/// Whether the claimed manager's not listing the object proves nothing.
fn spares(case: &Case, object: &Stamped, Claim { manager, standing }: &Claim) -> Result<bool, Gap> {
    let Some(tool) = tool_of(manager.kind()) else { return Ok(true) };
    let is_hook = case.is_hook_to(manager);
    match *standing {
        Standing::Absent(Absence::Gone) => Ok(is_hook && !tool.leaves_hooks_behind(manager.kind())),
        Standing::Absent(Absence::Unknown(gap)) if !is_hook => Err(gap),
        Standing::Absent(_) | Standing::Unreadable | Standing::LiveRelease { .. } => Ok(true),
        _ if is_hook || case.mentioned_by.contains(&manager) => Ok(true),
        Standing::Recorded { .. } => tool.omits(object, manager),
        Standing::Remote => Ok(false),
    }
}

/// Judges a live object that every manager which lists it is about to prune.
pub fn awaiting_prune(case: &Case) -> Option<Finding> {
    let object = case.stamped()?;
    if case.read_status != ReadStatus::Read
        || !case.members.iter().all(|entry| entry.flags.contains(EntryFlags::REQUIRES_PRUNING))
    {
        return None;
    }
    let mut counting = case.stamps.iter().filter(|(stamp, _)| stamp.ignored_because.is_none());
    let claimed = counting.find_map(|(stamp, claims)| {
        Some((stamp, case.members.iter().find(|entry| claims.iter().any(|claim| claim.manager == *entry.manager))?))
    });
    let holder = claimed.map_or(case.members.first(), |(_, entry)| Some(entry))?;
    let survives = case
        .members
        .iter()
        .all(|entry| tool_of(entry.manager.kind()).is_some_and(|tool| tool.survives_pruning(&object, entry)));
    let reason = if survives { Reason::KeepPolicy } else { Reason::AwaitingPrune };
    let doubt = case.members.iter().find_map(|entry| entry.doubt);
    Some(orphan(case, &object, holder.manager, claimed.map(|(stamp, _)| stamp), reason, doubt))
}

fn orphan(
    case: &Case,
    object: &Stamped,
    manager: &ObjectId,
    stamp: Option<&Stamp>,
    reason: Reason,
    doubt: Option<Reason>,
) -> Finding {
    let gap = case.read_status.gap().or_else(|| case.reader.hidden_managers(case.id.cluster()));
    let finding = Finding::new(manager, reason, case.id);
    let undetermined = |reason| Finding { reason, ..finding.clone() }.suspecting(FindingType::Orphaned);
    match gap.map(Reason::Gap).or(doubt) {
        Some(reason) => undetermined(reason),
        None => match taker(case, object, manager, stamp) {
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
fn taker(case: &Case, object: &Stamped, manager: &ObjectId, stamp: Option<&Stamp>) -> Result<Option<String>, Gap> {
    if let Some(release) = other_release(case, object, manager)? {
        return Ok(Some(release.to_string()));
    }
    let (stamps, settings) = (object.stamps, case.reader.settings());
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
fn other_release(case: &Case, object: &Stamped, manager: &ObjectId) -> Result<Option<ObjectId>, Gap> {
    let reader = case.reader;
    let runs_helm = |(stamp, claims): &(Stamp, Vec<Claim>)| {
        stamp.runs_helm_as.is_some() && claims.iter().any(|claim| claim.manager == *manager)
    };
    let is_own = case.stamps.iter().any(runs_helm)
        && case.stamps.iter().any(|(stamp, _)| stamp.ignored_because == Some(IgnoredBecause::PartOfHelmRelease));
    let Some(release) = RELEASES.named_release(object).filter(|release| !is_own && release != manager) else {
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
    match RELEASES.storage_status(reader, stored) {
        ReadStatus::Gap(gap) => Err(gap),
        ReadStatus::Read if !reader.is_live(stored) => Ok(None),
        _ => Ok(Some(holder)),
    }
}
