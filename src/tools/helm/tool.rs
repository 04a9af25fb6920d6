//! Helm's answers to what is asked of every tool.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    claims,
    deletion::{self, Uninstall},
    hooks, lists,
    names::{HOOK, KEEP_MARK, POLICY, RELEASE, RELEASE_NAME, RELEASE_NAMESPACE, is_helm},
    storage,
};
use crate::{
    index::{EvidenceChanges, Index, ParentKey, TrackedReader},
    model::{Interests, Kind, ObjectId, Reason, Settings, Stamps, Why},
    tools::{
        Claim, InferredOwner, Lookup, Metadata, NotRead, Ownership, Stamp, Stamped,
        change::Change,
        consequences::{Consequences, Manner, Removal, Request, Retirement, listed},
        traits::{Claiming, Deleting, Kept, ListRules, Merging, Reading, Rendering, Retiring},
    },
};

pub struct Helm;

impl Reading for Helm {
    fn name(&self) -> &'static str {
        "Helm"
    }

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

    fn derive(&self, index: &mut Index, changes: &EvidenceChanges) {
        lists::derive(index, changes);
    }
}

impl Claiming for Helm {
    fn applies_as(&self, _: &Kind, field_manager: &str, settings: &Settings) -> bool {
        is_helm(field_manager, settings)
    }

    fn stamps(&self, object: &Stamped, earlier: &[Stamp]) -> Vec<Stamp> {
        claims::stamps(object, earlier)
    }

    fn resolve(&self, object: &Stamped, _: &Stamp) -> Vec<Claim> {
        claims::resolve(object).into_iter().collect()
    }

    fn add_parent_keys(&self, _: &TrackedReader, id: &ObjectId, stamps: &Stamps, parent_keys: &mut Vec<ParentKey>) {
        parent_keys.extend(claims::annotated_for(id, stamps).map(ParentKey::Annotated));
    }

    fn writes_key(&self, key: &str) -> bool {
        [RELEASE_NAME, RELEASE_NAMESPACE, HOOK, POLICY, "helm.sh/chart"].contains(&key)
    }

    fn made_for(&self, reader: &TrackedReader, id: &ObjectId, _: &Stamps) -> Option<InferredOwner> {
        Some(InferredOwner { id: reader.revision_in(id)?.manager.clone(), ownership: Ownership::Internal })
    }
}

impl ListRules for Helm {
    fn is_hook(&self, _: &Kind, stamps: &Stamps) -> bool {
        claims::is_hook(stamps)
    }

    fn keep_mark(&self, stamps: &Stamps) -> Option<Reason> {
        stamps
            .annotation(POLICY)
            .is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep"))
            .then_some(Reason::KeepPolicy)
    }
}

impl Deleting for Helm {
    fn on_delete(&self, lookup: &Lookup, id: &ObjectId, request: Request) -> Option<Consequences> {
        if *id.kind() != *RELEASE || request.manner == Manner::Disarmed {
            return None;
        }
        let listed = &Vec::from_iter(listed(lookup, id));
        let mut result =
            deletion::uninstall(lookup, Uninstall { release: id, stamped_as: id, listed, keeps_history: false });
        result.propagate(request.propagation);
        Some(result)
    }

    fn on_prune(&self, lookup: &Lookup, manager: &ObjectId, leaving: &[ObjectId]) -> Option<Consequences> {
        (*manager.kind() == *RELEASE && !leaving.is_empty()).then(|| deletion::upgrade(lookup, manager, leaving))
    }

    fn may_recreate(&self, lookup: &Lookup, _: &ObjectId, object: &ObjectId) -> Option<Why> {
        hooks::is_replaced_by_upgrades(object, &lookup.index.facts(object)?.stamps).then_some(Why::HookReplaced)
    }

    fn advised_mark(&self, manager: &Kind, _: Removal) -> Option<&'static str> {
        (*manager == *RELEASE).then_some(KEEP_MARK)
    }
}

impl Rendering for Helm {
    fn is_hook_manifest(&self, _: &Kind, manifest: &Value) -> bool {
        hooks::is_hook_manifest(manifest)
    }
}

impl Merging for Helm {
    fn recorded_source(&self, lookup: &Lookup, release: &ObjectId) -> Result<BTreeSet<ObjectId>, NotRead> {
        deletion::manifest(lookup, release)
    }

    fn on_merge(&self, lookup: &Lookup, change: &Change) -> Option<Consequences> {
        let mut result = deletion::upgrade(lookup, change.manager, change.leaving);
        result.deletes.extend(hooks::replaced_hooks(lookup, change, true).deletes);
        Some(result)
    }
}

impl Retiring for Helm {
    fn holds(&self, lookup: &Lookup, release: &ObjectId, object: &ObjectId) -> bool {
        lookup.index.facts(object).is_some_and(|facts| claims::names_release(&facts.stamps, release))
    }

    /// Uninstalling would delete the members, whoever holds them now.
    fn retirement(&self, lookup: &Lookup, release: &ObjectId) -> Retirement {
        Retirement { leftovers: lookup.stores(release), ..Retirement::default() }
    }

    fn bookkeeping(&self, lookup: &Lookup, release: &ObjectId) -> Vec<ObjectId> {
        lookup.stores(release)
    }
}
