//! Helm's answers to what is asked of every tool.

use super::{
    claims, deletion, lists, manifest,
    names::{HOOK, POLICY, RELEASE, RELEASE_NAME, RELEASE_NAMESPACE, is_helm},
    storage,
};
use crate::{
    index::{EvidenceChanges, Index, TrackedReader},
    model::{Contents, Interests, Kind, ObjectId, Reason, Revision, Settings, Stamps},
    tools::{
        Claim, Estate, InferredOwner, Metadata, Ownership, Stamp, Stamped,
        consequences::{Consequences, Request, Retirement, listed},
        tool::{Kept, Tool},
    },
};

pub struct Helm;

impl Tool for Helm {
    fn interests(&self) -> Interests {
        Interests { stored: vec![storage::stored_kind()], ..Interests::default() }
    }

    /// It finds a release's members by its manifest alone.
    fn tracks_with(&self, _: &str) -> bool {
        false
    }

    fn keep<'a>(&self, _: &ObjectId, metadata: &'a Metadata, kept: &mut Kept<'a>) {
        kept.annotations_named(metadata, &[RELEASE_NAME, RELEASE_NAMESPACE, HOOK, POLICY]);
    }

    fn revision_in(&self, id: &ObjectId, metadata: &Metadata) -> Option<Revision> {
        storage::revision_in(id, metadata)
    }

    fn read_contents(&self, object: &ObjectId, json: &[u8]) -> Option<Contents> {
        manifest::read(object, json)
    }

    fn derive(&self, index: &mut Index, changes: &EvidenceChanges) {
        lists::derive(index, changes);
    }

    fn is_stray_hook(&self, object: &Stamped) -> bool {
        lists::is_stray_hook(object)
    }

    fn applies_as(&self, _: &Kind, field_manager: &str, settings: &Settings) -> bool {
        is_helm(field_manager, settings)
    }

    fn stamps(&self, object: &Stamped, earlier: &[Stamp]) -> Vec<Stamp> {
        claims::stamps(object, earlier)
    }

    fn resolve(&self, object: &Stamped, _: &Stamp) -> Vec<Claim> {
        claims::resolve(object).into_iter().collect()
    }

    fn made_for(&self, reader: &TrackedReader, id: &ObjectId, _: &Stamps) -> Option<InferredOwner> {
        Some(InferredOwner { id: reader.revision_in(id)?.manager.clone(), ownership: Ownership::Internal })
    }

    fn is_hook(&self, _: &Kind, stamps: &Stamps) -> bool {
        claims::is_hook(stamps)
    }

    /// Helm doesn't stamp its hooks, so annotations on one came from elsewhere.
    fn leaves_hooks_behind(&self, _: &Kind) -> bool {
        false
    }

    fn on_delete(&self, estate: &Estate, id: &ObjectId, request: Request) -> Option<Consequences> {
        if *id.kind() != *RELEASE || request.is_disarmed {
            return None;
        }
        let mut result = deletion::uninstall(estate, id, id, &Vec::from_iter(listed(estate, id)), false);
        result.propagate(request.propagation);
        Some(result)
    }

    fn on_prune(&self, estate: &Estate, release: &ObjectId, leaving: &[ObjectId]) -> Option<Consequences> {
        (!leaving.is_empty()).then(|| deletion::upgrade(estate, release, leaving))
    }

    fn holds(&self, estate: &Estate, release: &ObjectId, object: &ObjectId) -> bool {
        estate.index.facts(object).is_some_and(|facts| claims::names(&facts.stamps, release))
    }

    /// Uninstalling would delete the members, whoever holds them now.
    fn retirement(&self, estate: &Estate, release: &ObjectId) -> Retirement {
        Retirement { patch: None, leftovers: self.bookkeeping(estate, release) }
    }

    fn bookkeeping(&self, estate: &Estate, release: &ObjectId) -> Vec<ObjectId> {
        deletion::stores(estate, release)
    }

    fn keep_mark(&self, stamps: &Stamps) -> Option<Reason> {
        stamps
            .annotation(POLICY)
            .is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep"))
            .then_some(Reason::KeepPolicy)
    }
}
