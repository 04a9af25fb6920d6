//! What `helm uninstall` and an upgrade delete. Neither checks who holds an object now.

use std::{cell::LazyCell, collections::BTreeSet};

use super::{
    lists::current_revisions,
    names::{POLICY, RELEASE_NAME},
    storage::storage_status,
};
use crate::{
    index::{Index, ParentKey, TrackedReader, live_revisions},
    model::{ClusterKind, Contents, Effect, EntryFlags, Name, ObjectId, Outcome, ReadStatus, Stamps, Why, kinds},
    tools::{
        consequences::{Consequences, Goes, doubt_if, keep_if},
        lookup::{Lookup, NotRead},
    },
};

const RELEASED_HELM: &str =
    "Helm deletes by name, even what another release has taken over. Every version up to 4.2 does.";
const HOOKS: &str = "Helm's delete hooks succeed, and delete nothing.";

/// A manifest's entry takes the release's namespace before it is known whether its kind has one.
fn with_its_scope(index: &Index, id: &ObjectId) -> ObjectId {
    let is_namespaced = index.catalog(id.cluster()).is_namespaced(id.kind());
    index.judged_as(&if is_namespaced == Some(false) { id.in_namespace("") } else { id.clone() })
}

fn members(index: &Index, contents: &Contents) -> impl Iterator<Item = ObjectId> {
    contents.entries.iter().map(|entry| with_its_scope(index, &entry.id))
}

/// What the revisions that matter list.
pub fn manifest(lookup: &Lookup, release: &ObjectId) -> Result<BTreeSet<ObjectId>, NotRead> {
    let mut all = BTreeSet::new();
    for revision in current_revisions(lookup.index, release) {
        all.extend(members(lookup.index, lookup.contents(&revision)?));
    }
    Ok(all)
}

/// Helm looks up every kind and version before it deletes anything.
fn unserved_version(index: &Index, cluster: &Name, contents: &Contents) -> Option<Effect> {
    let catalog = index.catalog(cluster);
    let each = contents.versions.iter().filter_map(|(kind, version)| {
        let at = ClusterKind::new(cluster, kind);
        let Some(info) = catalog.kinds.get(kind) else {
            let is_unserved = index.read_status(&at, "") == ReadStatus::NotServed;
            return is_unserved.then_some(Effect::blocked(Why::CannotUninstall));
        };
        // Files show all of a kind's versions only if they hold its CRD.
        let is_sure = catalog.discovery_gap(kind.group()).is_none() && index.is_stored(&at);
        let effect = if is_sure { Effect::blocked } else { Effect::uncertain };
        info.versions.iter().all(|served| *served != **version).then(|| effect(Why::CannotUninstall))
    });
    each.max()
}

/// One `helm uninstall`.
pub struct Uninstall<'a> {
    pub release: &'a ObjectId,
    /// The release as its members name it, which may be in another namespace than its storage.
    pub stamped_as: &'a ObjectId,
    /// What else is known to be its member.
    pub listed: &'a [&'a ObjectId],
    pub keeps_history: bool,
}

pub fn uninstall(lookup: &Lookup, Uninstall { release, stamped_as, listed, keeps_history }: Uninstall) -> Consequences {
    let index = lookup.index;
    let mut result = Consequences::default();
    let revisions = index.revisions(release);
    let mut is_known = storage_status(&TrackedReader::new(index), release) == ReadStatus::Read;
    // It is the highest revision's manifest that goes, whatever its status.
    for latest in live_revisions(&revisions) {
        let Ok(contents) = lookup.contents(latest) else {
            is_known = false;
            continue;
        };
        result.hangs = result.hangs.max(unserved_version(index, release.cluster(), contents));
        result.assumptions.extend((!contents.hooks.is_empty()).then_some(HOOKS));
        for entry in &contents.entries {
            let is_kept = entry.flags.contains(EntryFlags::KEEP);
            result.delete(lookup, &with_its_scope(index, &entry.id), Why::Member, |_| keep_if(is_kept, Why::KeepMark));
        }
    }
    note_takeovers(index, stamped_as, &mut result);
    let annotated = index.children_of(&ParentKey::Annotated(stamped_as.clone()));
    let estimate = listed.iter().copied().chain(annotated);
    if is_known {
        result.keep(lookup, estimate, if revisions.is_empty() { Why::NoStorage } else { Why::NotInManifest });
    } else {
        for id in estimate {
            result.delete(lookup, id, Why::Member, |stamps| goes_by_estimate(lookup, id, stamps));
        }
    }
    for store in lookup.stores(release) {
        result.delete(lookup, &store, Why::Bookkeeping, |_| {
            keep_if(keeps_history, Why::PolicyKeeps)?;
            doubt_if(!is_known, Why::Unread)
        });
    }
    result
}

fn note_takeovers(index: &Index, release: &ObjectId, result: &mut Consequences) {
    let mut going = result.deletes.iter().filter(|edge| edge.effect.outcome != Outcome::Kept);
    let is_anothers = |stamps: &Stamps| stamps.annotation(RELEASE_NAME).is_none_or(|name| **name != *release.name());
    if going.any(|edge| index.facts(&edge.object).is_some_and(|facts| is_anothers(&facts.stamps))) {
        result.assumptions.push(RELEASED_HELM);
    }
}

fn has_live_mark(stamps: &Stamps) -> bool {
    stamps.annotation(POLICY).is_some_and(|policy| **policy == *"keep")
}

/// What becomes of an object that is stamped for a release, or in its inventory, if the manifest isn't read.
fn goes_by_estimate(lookup: &Lookup, id: &ObjectId, stamps: &Stamps) -> Goes {
    doubt_if(!lookup.estimates(), Why::Unread)?;
    keep_if(has_live_mark(stamps), Why::KeepMark)?;
    // An inventory also holds a chart's `crds/`, which Helm neither annotates nor deletes.
    keep_if(*id.kind() == *kinds::CRD && stamps.annotation(RELEASE_NAME).is_none(), Why::NotInManifest)
}

/// An upgrade to a chart that lacks these objects. Here the mark is read from the live object, and must be exact.
pub fn upgrade(lookup: &Lookup, release: &ObjectId, leaving: &[ObjectId]) -> Consequences {
    let mut result = Consequences::default();
    let old = current_revisions(lookup.index, release).first().ok_or(NotRead).and_then(|old| lookup.contents(old));
    let all_old = LazyCell::new(|| old.iter().flat_map(|old| members(lookup.index, old)).collect::<BTreeSet<_>>());
    // `risks` asks about each member by itself, and nearly all are listed as they are spelled.
    let lists = |old: &Contents, id: &ObjectId| {
        old.entries.binary_search_by(|entry| entry.id.cmp(id)).is_ok() && with_its_scope(lookup.index, id) == *id
            || all_old.contains(id)
    };
    for id in leaving {
        result.delete(lookup, id, Why::Pruned, |stamps| {
            keep_if(has_live_mark(stamps), Why::KeepMark)?;
            match &old {
                Ok(old) => keep_if(!lists(old, id), Why::NotInManifest),
                Err(NotRead) => goes_by_estimate(lookup, id, stamps),
            }
        });
    }
    note_takeovers(lookup.index, release, &mut result);
    result
}
