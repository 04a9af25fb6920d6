//! What to say of a finding where its reason's usual message would mislead, or leave out what is known.

use super::{gathered::Gathered, messages};
use crate::{
    index::Index,
    model::{EntryFlags, Finding, FindingType, Marks, ObjectId, Reason, kinds, text::printable},
    tools::{Listing, flux, helm, renderer_of, tool_of},
};

const TAKES_MORE: &str =
    "Deleting it can take other objects or data along, so first run `kube-ownership impact` on it.";

/// Gives a finding the advice that fits what was gathered, unless it has some already.
pub fn add(index: &Index, gathered: &Gathered, finding: &mut Finding) {
    if finding.advice.is_some() {
        return;
    }
    let own = match finding.reason {
        Reason::AwaitingPrune => not_applied(gathered, &finding.subject),
        Reason::ManagerGone => of_gone_manager(gathered, &finding.subject),
        Reason::SharedMember => on_its_way(gathered),
        Reason::ListInDoubt => in_doubt(gathered, finding),
        Reason::NoManager => of_bootstrap(index, gathered).map(Into::into),
        _ => None,
    };
    let kind = gathered.id.kind();
    let holds_more =
        [&kinds::NAMESPACE, &kinds::CRD, &kinds::VOLUME_CLAIM, &kinds::VOLUME].iter().any(|known| ***known == *kind);
    let advice = if finding.finding_type() == FindingType::Orphaned && (holds_more || index.interests.is_manager(kind))
    {
        Some(format!("{} {TAKES_MORE}", own.as_deref().unwrap_or(messages::advice(finding.reason))))
    } else {
        own
    };
    finding.advice = advice.map(|advice| (*advice).into());
}

/// Something must be applied by hand before anything can be applied from Git.
fn of_bootstrap(index: &Index, gathered: &Gathered) -> Option<&'static str> {
    let kind = gathered.id.kind();
    if gathered.is(Marks::PART_OF_A_TOOL) || index.interests.evidence.contains(kind) {
        Some(
            "It is part of the GitOps tool itself, which is installed by hand as the bootstrap. Keep it, and keep its manifest in Git.",
        )
    } else if renderer_of(kind).is_some() {
        Some(
            "No other manager applies this one, as is usual for the bootstrap. Keep its manifest in Git. Before deleting it, run `kube-ownership impact` on it.",
        )
    } else {
        None
    }
}

/// Under tracking by label, a manager takes an operator's copy of its label for its own.
fn not_applied(gathered: &Gathered, manager: &ObjectId) -> Option<String> {
    let is_claimed = gathered.claims().any(|claim| claim.manager == *manager);
    let stamps = gathered.live_stamps()?;
    let tool = tool_of(manager.kind())?;
    let has_applied =
        stamps.field_managers_where(|name| tool.applies_as(manager.kind(), name, gathered.reader.settings())) != 0;
    let is_unknown =
        stamps.field_managers.is_empty() && !gathered.stamps.iter().any(|(stamp, _)| stamp.kind == *manager.kind());
    let text = "Its manager would delete it, but didn't apply it: another program copied the label. Stop that copying, or track by annotation.";
    (!is_claimed && !has_applied && !is_unknown).then(|| text.into())
}

fn of_gone_manager(gathered: &Gathered, manager: &ObjectId) -> Option<String> {
    let reader = gathered.reader;
    let object = gathered.stamped()?;
    let (stamp, _) = gathered.stamps.iter().find(|(_, claims)| claims.iter().any(|claim| claim.manager == *manager))?;
    let kind = manager.kind().name();
    if stamp.runs_helm_as.is_some()
        && let Some(release) = helm::named_release(&object)
        // Its storage is beside its members, or beside the manager that installed it.
        && (reader.is_live(&release) || reader.is_live(&release.in_namespace(manager.namespace())))
    {
        return Some(format!(
            "Its {kind} was deleted, but the Helm release {} is still live. Restore the {kind}, or uninstall the release.",
            printable(release.name())
        ));
    }
    let has_no_home = flux::may_live_elsewhere(manager.kind()) && reader.object(&manager.namespace_id()?).is_none();
    has_no_home.then(|| {
        format!("Its {kind} doesn't exist here, and nor does its namespace. If a hub applies it, name it in externalManagers. Otherwise it was deleted, and this was left behind.")
    })
}

/// An object that has left one manager's source for another's is listed by both, and the first would prune it.
fn on_its_way(gathered: &Gathered) -> Option<String> {
    let prunes = |entry: &Listing| entry.flags.contains(EntryFlags::REQUIRES_PRUNING);
    let (old, new) = match &gathered.members[..] {
        [old, new] | [new, old] if prunes(old) && !prunes(new) => (old, new),
        _ => return None,
    };
    Some(format!(
        "It is moving from {} to {}. Sync the new one first, or the old one will prune it.",
        old.manager, new.manager
    ))
}

fn in_doubt(gathered: &Gathered, finding: &Finding) -> Option<String> {
    let mut managers = [&finding.subject]
        .into_iter()
        .chain(&finding.related)
        .chain(gathered.members.iter().map(|entry| entry.manager));
    let (manager, code) =
        managers.find_map(|manager| Some((manager, gathered.reader.lister(manager)?.doubt.as_ref()?)))?;
    let question = match finding.suspected.iter().next()? {
        FindingType::Missing => "it should exist",
        FindingType::Contested => "more than one manager applies it",
        _ => "it is still wanted",
    };
    Some(format!(
        "{manager} is in the middle of a change, or failed at one ({code}), so its list can't tell whether {question}. Look at its status."
    ))
}

/// Adds what only the controller, which watches over time, could rule out.
pub fn for_one_look(index: &Index, mut finding: Finding) -> Finding {
    let may_be_skipped = index.manager(&finding.subject).is_some_and(|manager| manager.state().last_apply.is_some());
    if finding.reason == Reason::Absent && may_be_skipped {
        let skipped =
            "It may also be skipped: a manifest marked `ssa: Ignore` or `reconcile: disabled` is never created.";
        finding = finding.advising(&format!("{} {skipped}", messages::advice(Reason::Absent)));
    }
    finding
}
