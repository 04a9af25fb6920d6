//! What each reason means and what to do about it. No text here comes from a cluster, except names.

use super::headline::{Headline, MembershipReason};
use crate::model::{Finding, Gap, ListFault, Membership, ObjectId, Reason, text::printable};

/// The same for every finding with this reason.
pub fn advice(reason: Reason) -> &'static str {
    match reason {
        Reason::ManagerGone => {
            "Its manager was deleted. Have another manager adopt it, or run `kube-ownership cleanup`."
        }
        Reason::NotListed => {
            "Its manager no longer lists it and won't prune it. Restore it to the source, or run `kube-ownership cleanup`."
        }
        Reason::AwaitingPrune => "No longer in the Application's source. Sync with pruning, or restore it.",
        Reason::Absent => "Listed, but it doesn't exist. Sync the manager, or remove it from the source.",
        Reason::KindNotServed => "Listed, but its kind isn't installed. Install the CRD, or remove it from the source.",
        Reason::SharedMember => {
            "More than one manager lists it. Remove it from all sources but one, without pruning it. Before deleting a manager, run `kube-ownership handover`."
        }
        Reason::HelmReleaseLive => {
            "Both a manager and a live Helm release hold it. `kube-ownership handover` says how to retire one of them safely."
        }
        Reason::OwnerGone => {
            "Its owner doesn't exist. If the garbage collector doesn't remove it, delete it or the reference."
        }
        Reason::OwnerReplaced => {
            "Its owner was replaced by another object of that name. Correct the reference's UID, or delete it."
        }
        Reason::OwnerUnresolvable => {
            "Its owner reference can never be resolved, so it is never collected. Correct or remove the reference."
        }
        Reason::KeepPolicy => "No manager wants it, but it is marked to be kept.",
        Reason::Skipped => "No manager wants it, but it is marked for Flux to leave alone.",
        Reason::RemoteDestination => "In another cluster, which isn't read. The clusters setting can check it.",
        Reason::NoManager => "Nothing manages or owns it. Add it to a source, or delete it.",
        Reason::ListInDoubt => {
            "A list that decides this may be ahead of or behind the cluster. Look at the manager's own status."
        }
        Reason::ManagerIsRemote => {
            "Its label or annotation names a manager of another cluster. It is a leftover, unless that destination is this cluster. If so, name it in argocd.localDestinations."
        }
        Reason::ForeignClaim => {
            "Its label or annotation also names a manager whose list can't be read here. Check that only one of them applies it."
        }
        Reason::AmbiguousClaim => {
            "Its label or annotation fits managers of this name in several installations, and none lists it. Give each installation an ID."
        }
        Reason::NeverApplied => {
            "Listed, but a whole apply didn't create it, so its manifest is probably marked to be skipped."
        }
        Reason::OwnerKindNotServed => {
            "Its owner's kind or version isn't served, so it is never collected. Install it, or remove the reference."
        }
        Reason::NamespaceRequired => {
            "Listed without a namespace, and the manager has no default one. Give it a namespace."
        }
        Reason::Gap(gap) => gap_advice(gap),
    }
}

pub fn gap_advice(gap: Gap) -> &'static str {
    match gap {
        Gap::Forbidden => {
            "Withheld: a kind that decides this may not be read. Grant list and watch on it, or exclude it."
        }
        Gap::Syncing => "A kind that decides this is still being listed.",
        Gap::Stale => "The watch on a kind that decides this is broken, and is being retried.",
        Gap::DiscoveryFailed => {
            "Discovery failed for a kind that decides this. Check its APIService, or the cluster's connection."
        }
        Gap::AmbiguousKind => {
            "A kind that decides this is served in more than one way. Correct its CRDs, or exclude it."
        }
        Gap::NotWatchable => "A kind that decides this can't be listed and watched. Exclude it.",
        Gap::NotInInput => "A kind that decides this has no object in the input. Add it, or pass --complete.",
        Gap::ReadError => "A kind that decides this couldn't be read. The log has the error.",
    }
}

pub fn of_finding(finding: &Finding) -> String {
    if let Some(advice) = &finding.advice {
        return advice.to_string();
    }
    let advice = advice(finding.reason);
    match &finding.field_manager {
        Some(field_manager) => format!("Made by {}. {advice}", printable(field_manager)),
        None => advice.to_owned(),
    }
}

pub fn of_headline(headline: &Headline) -> String {
    let text = match (headline.reason, headline.membership) {
        (Some(MembershipReason::Gap(_)), _) => "Its kind can't be read, so it isn't known whether the manager exists.",
        (Some(MembershipReason::Fault(fault)), _) => match fault {
            ListFault::NoDestination => "The Application has no destination.",
            ListFault::NotReconciled => "Argo CD has not reconciled the Application yet.",
            ListFault::ComparisonFailed => "Argo CD's comparison failed and left no list.",
            ListFault::NoInventory => {
                "It has no inventory: it was never applied in full, or is a HelmRelease last released before Flux 2.8."
            }
            ListFault::StorageExcluded => {
                "Helm's storage is of an excluded kind, so it isn't known whether the release is live."
            }
            ListFault::UnreadableManifest => {
                "Its stored manifest can't be read or decoded, or is too large once it is inflated and its aliases are expanded."
            }
            ListFault::MalformedList => {
                return format!("Its list is malformed at {}.", headline.malformed_at.as_deref().unwrap_or("status"));
            }
        },
        (None, Some(Membership::Remote)) => "The manager applies to another cluster.",
        (None, Some(Membership::ClaimsOnly)) => {
            "Only the objects that are annotated with its name are known, so none can be found missing or orphaned. `--helm-manifests` reads its list."
        }
        (None, Some(Membership::External)) => "The manager lives in another cluster or installation.",
        (None, Some(Membership::Gone)) => "The manager doesn't exist.",
        (None, _) if let Some(code) = &headline.doubt => {
            return format!(
                "It is in the middle of a change, or failed at one ({code}), so its list may be out of date."
            );
        }
        (None, _) => "Its list is readable.",
    };
    text.to_owned()
}

/// Names the first few. It gives no count, so that a count's change is no change to a condition.
pub fn name_some<T: std::fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    const FEW: usize = 3;
    let mut names: Vec<_> = items.into_iter().take(FEW + 1).map(|item| item.to_string()).collect();
    let more = names.drain(FEW.min(names.len())..).count() > 0;
    names.join(", ") + if more { " and others." } else { "." }
}

pub fn name_objects<'a>(findings: impl Iterator<Item = &'a Finding>) -> String {
    name_some(findings.map(|finding| -> &ObjectId { &finding.object }))
}

/// Why a report isn't complete although nothing on it is undetermined.
pub fn of_lasting_doubt(code: &str) -> String {
    format!("Its list has been in doubt for over 15 minutes ({code}), so its members aren't being checked.")
}
