//! What Kustomizations and HelmReleases do once their sources have changed.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    deletion::FluxManager,
    names::{FORCE, HELM_RELEASE, KUSTOMIZATION, SSA, is_manifest_marked, is_skipped},
    render::ReleaseTarget,
    tool::Flux,
};
use crate::{
    index::Index,
    model::{Effect, Kind, ObjectId, Observation, Spec, Why, kinds},
    tools::{
        change::{Change, entries_in_source},
        consequences::{Consequences, keep_if},
        lookup::{Lookup, NotRead},
        traits::{Applies, Merging},
    },
};

impl Merging for Flux {
    fn recorded_source(&self, lookup: &Lookup, manager: &ObjectId) -> Result<BTreeSet<ObjectId>, NotRead> {
        let storage = lookup.index.manager(manager).and_then(|record| record.state().storage.as_ref());
        // A HelmRelease from before inventories has its list in Helm's storage.
        entries_in_source(lookup, manager)
            .or_else(|not_read| self.releases.manifest(lookup, &storage.ok_or(not_read)?.stored_as))
    }

    /// An inventory has a chart's `crds/`, and a stored manifest doesn't.
    fn may_not_record(&self, _: &Index, manager: &ObjectId, object: &ObjectId) -> bool {
        *manager.kind() == *HELM_RELEASE && *object.kind() == *kinds::CRD
    }

    fn applies(&self, _: &Kind, document: &Value) -> Applies {
        if document["spec"]["suspend"] == true { Applies::Never } else { Applies::Promptly }
    }

    fn adopt_policy(&self, live: &mut Observation, proposed: &Observation) {
        if let (Some(Spec::Flux(spec)), Some(Spec::Flux(new))) = (live.spec.as_deref_mut(), proposed.spec.as_deref()) {
            (spec.is_suspended, spec.prunes) = (new.is_suspended, new.prunes);
        }
    }

    fn on_merge(&self, lookup: &Lookup, change: &Change) -> Option<Consequences> {
        let (id, manager) = (change.manager, FluxManager::of(lookup, self.releases, change.manager)?);
        if *id.kind() == *HELM_RELEASE && !manager.spec.is_suspended && ReleaseTarget::changes(change) {
            return Some(reinstall(lookup, &manager, change));
        }
        let mut result = manager.prune(change.leaving);
        if *id.kind() == *KUSTOMIZATION && !manager.spec.is_suspended {
            for (member, manifest) in
                change.members.iter().filter(|(id, manifest)| manifest.edits_an_immutable_field(id))
            {
                if change.proposed["spec"]["force"] == true || is_manifest_marked(manifest.proposed(), FORCE, "enabled")
                {
                    result.delete(lookup, member, Why::Recreated, |stamps| {
                        keep_if(is_skipped(stamps, &[SSA]), Why::KeepMark)
                    });
                }
            }
        }
        Some(result)
    }
}

/// helm-controller uninstalls with the new namespace as the default. So it misses what is in the old one by default, and
/// deletes any namesake in the new one.
fn reinstall(lookup: &Lookup, manager: &FluxManager, change: &Change) -> Consequences {
    let mut result = manager.uninstall_for(Why::Reinstalled);
    let (new_namespace, mut namesakes) = (ReleaseTarget::proposed_namespace(change), Vec::new());
    for edge in result.deletes.iter_mut().filter(|edge| edge.effect.why == Why::Reinstalled) {
        if change.in_default_namespace.contains(&edge.object) {
            edge.effect = Effect::kept(Why::OldNamespace);
            namesakes.push(edge.object.in_namespace(&new_namespace));
        }
    }
    namesakes.iter().for_each(|namesake| result.delete(lookup, namesake, Why::Reinstalled, |_| Ok(())));
    result
}
