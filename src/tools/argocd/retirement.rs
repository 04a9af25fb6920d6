//! Retiring an Application without deleting its members or running its delete hooks.

use serde_json::json;

use super::{
    names::{APPLICATION_SET, SKIP_RECONCILE, is_cascading, is_hook_finalizer},
    selection::Application,
    sets,
};
use crate::{
    model::{EntryFlags, ObjectId, Spec, kinds},
    tools::{consequences::Retirement, lookup::Lookup},
};

/// Argo CD never stamps a CRD.
pub fn holds(lookup: &Lookup, id: &ObjectId, object: &ObjectId) -> bool {
    let Some((application, facts)) = Application::of(lookup, id).zip(lookup.index.facts(object)) else { return false };
    if *object.kind() == *kinds::CRD {
        application.lists_as_synced(object)
    } else {
        application.has_stamped(object, &facts.stamps) == Ok(true)
    }
}

/// Argo CD puts the hooks' finalizers back at once, unless the same patch tells it to skip the Application.
pub fn retirement(lookup: &Lookup, id: &ObjectId) -> Retirement {
    let staying: Vec<_> =
        lookup.finalizers(id).filter(|name| !is_cascading(name) && !is_hook_finalizer(name)).collect();
    Retirement {
        patch: Some(json!({"metadata": {"annotations": {SKIP_RECONCILE: "true"}, "finalizers": staying}})),
        leftovers: Vec::new(),
        obstacles: restoring_sets(lookup, id).chain(restoring_parents(lookup, id)).collect(),
    }
}

/// A set that updates its Applications undoes the patch within a moment, which can be before the deletion.
fn restoring_sets(lookup: &Lookup, id: &ObjectId) -> impl Iterator<Item = String> {
    let owners = lookup.index.facts(id).into_iter().flat_map(|facts| facts.owners());
    let sets = owners.filter(|owner| *owner.written_type.1 == *APPLICATION_SET.name());
    let sets = sets.map(|owner| id.beside(&APPLICATION_SET, &owner.name)).filter(|set| lookup.live(set) != Ok(None));
    sets.filter_map(move |set| {
        let Ok(spec) = sets::spec(lookup, &set) else {
            return Some(format!("{set} can't be read, and may restore the finalizers of {id}."));
        };
        let has_hooks = lookup.finalizers(id).any(is_hook_finalizer);
        (sets::policy_in_force(lookup.index, &set, spec.policy).updates() && (spec.adds_finalizer || has_hooks)).then(|| {
            format!(
                "{set} would restore the finalizers of {id}, and the deletion would then take its objects or run its \
                 hooks. First set spec.syncPolicy.applicationsSync to create-only in the set's source. Once that is \
                 applied, take the Application out of the set's generator, and ask again."
            )
        })
    })
}

fn restoring_parents(lookup: &Lookup, id: &ObjectId) -> impl Iterator<Item = String> {
    let has_finalizer = lookup.finalizers(id).any(is_cascading);
    let self_heals =
        |parent: &ObjectId| matches!(lookup.index.spec(parent), Some(Spec::Application(spec)) if spec.self_heals);
    let wanting = lookup.index.listers(id).filter(|(_, flags)| !flags.contains(EntryFlags::REQUIRES_PRUNING));
    wanting.filter(move |(parent, _)| has_finalizer && *parent != id && self_heals(parent)).map(move |(parent, _)| {
        format!(
            "{parent} heals itself, so it would restore the finalizer of {id}. First take the finalizer out of that \
             Application's manifest, and ask again once that is synced."
        )
    })
}

/// How to have an ApplicationSet let go of an Application without deleting it.
pub const HOW_TO_STOP_GENERATING: &str = "give the set `spec.syncPolicy.applicationsSync: create-only`, sync, and then take the Application out of its generator";
