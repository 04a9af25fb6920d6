//! What `helm uninstall` and an upgrade delete. Neither checks who holds an object now.

use super::{claims::names, lists::current_revisions, names::POLICY, storage::storage_status};
use crate::{
    index::{TrackedReader, live_revisions},
    model::{EntryFlags, Marks, ObjectId, Outcome, ReadStatus, Why},
    tools::{
        Estate,
        consequences::{Consequences, unless},
    },
};

const RELEASED_HELM: &str = "Helm is a released version, up to 4.2, which deletes by name without checking ownership.";
const HOOKS: &str = "Helm's delete hooks succeed, and delete nothing.";

/// The objects that store a release's revisions.
pub fn stores(estate: &Estate, release: &ObjectId) -> Vec<ObjectId> {
    estate.index.revisions(release).iter().map(|revision| revision.object.clone()).collect()
}

/// The ownerless objects whose annotations name a release.
fn annotated<'a>(estate: &'a Estate, release: &ObjectId) -> Vec<&'a ObjectId> {
    let is_its = |id: &&ObjectId| {
        let facts = estate.index.facts(id);
        id.cluster() == release.cluster()
            && facts.is_some_and(|facts| !facts.is(Marks::OWNED) && names(&facts.stamps, release))
    };
    estate.stamped_with(release.name()).iter().filter(is_its).collect()
}

/// A manifest's entry takes the release's namespace before it is known whether its kind has one.
fn aligned(estate: &Estate, id: &ObjectId) -> ObjectId {
    let is_namespaced = estate.index.catalog(id.cluster()).is_namespaced(id.kind());
    estate.index.judged_as(&if is_namespaced == Some(false) { id.in_namespace("") } else { id.clone() })
}

/// What the revisions that matter list. `None` if one can't be read.
pub fn manifest(estate: &Estate, release: &ObjectId) -> Option<Vec<ObjectId>> {
    let revisions = current_revisions(estate.index, release);
    let contents: Vec<_> = revisions.iter().map(|revision| estate.contents(revision)).collect::<Option<_>>()?;
    Some(contents.iter().flat_map(|contents| &contents.entries).map(|entry| aligned(estate, &entry.id)).collect())
}

/// `stamped_as` is the release as its members name it, and `listed` what else is known to be its member.
pub fn uninstall(
    estate: &Estate,
    release: &ObjectId,
    stamped_as: &ObjectId,
    listed: &[&ObjectId],
    keeps_history: bool,
) -> Consequences {
    let mut result = Consequences { assumptions: vec![RELEASED_HELM, HOOKS], ..Consequences::default() };
    let revisions = estate.index.revisions(release);
    let estimate = [listed, &annotated(estate, stamped_as)].concat();
    let mut is_known = storage_status(&TrackedReader::new(estate.index), release) == ReadStatus::Read;
    // It is the highest revision's manifest that goes, whatever its status.
    for latest in live_revisions(&revisions) {
        let Some(contents) = estate.contents(latest) else {
            is_known = false;
            continue;
        };
        for entry in &contents.entries {
            let (id, is_kept) = (aligned(estate, &entry.id), entry.flags.contains(EntryFlags::KEEP));
            if !is_kept && estate.index.read_status(id.at(), id.namespace()) == ReadStatus::NotServed {
                result.hangs = Some((Outcome::Blocked, Why::CannotUninstall));
            }
            result.delete(estate, &id, Why::Member, |_| unless([(is_kept, Why::KeepMark)]));
        }
    }
    if is_known {
        result.keep(estate, estimate, if revisions.is_empty() { Why::NoStorage } else { Why::NotInManifest });
    } else {
        estimate.into_iter().for_each(|id| result.delete(estate, id, Why::Member, |_| Err(Why::Unread)));
    }
    for store in stores(estate, release) {
        result.delete(estate, &store, Why::Bookkeeping, |_| {
            unless([(keeps_history, Why::PolicyKeeps), (!is_known, Why::Unread)])
        });
    }
    result
}

/// An upgrade to a chart that lacks these objects. Here the mark is read from the live object, and must be exact.
pub fn upgrade(estate: &Estate, release: &ObjectId, leaving: &[ObjectId]) -> Consequences {
    let mut result =
        Consequences { assumptions: vec![RELEASED_HELM, "The upgrade succeeds."], ..Consequences::default() };
    let old = current_revisions(estate.index, release).first().and_then(|revision| estate.contents(revision));
    let old: Option<Vec<_>> = old.map(|old| old.entries.iter().map(|entry| aligned(estate, &entry.id)).collect());
    for id in leaving {
        result.delete(estate, id, Why::Pruned, |stamps| {
            let is_kept = stamps.annotation(POLICY).is_some_and(|policy| **policy == *"keep");
            let is_unlisted = old.as_ref().is_some_and(|old| !old.contains(id));
            unless([(is_kept, Why::KeepMark), (is_unlisted, Why::NotInManifest), (old.is_none(), Why::Unread)])
        });
    }
    result
}
