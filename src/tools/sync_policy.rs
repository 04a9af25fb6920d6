//! When a manager applies and prunes, going by its decoded spec.

use crate::{
    index::Index,
    model::{ObjectId, Observation, Spec},
};

/// Whether a manager applies a commit with nobody's asking. One whose spec isn't read may.
pub fn applies_by_itself(index: &Index, manager: &ObjectId) -> bool {
    match index.spec(manager) {
        Some(Spec::Application(spec)) => spec.is_automated && !spec.is_skipped,
        Some(Spec::Flux(spec)) => !spec.is_suspended,
        _ => index.interests.is_manager(manager.kind()),
    }
}

/// Gives a live manager the way of pruning that a proposal has for it, and leaves its list as it is.
pub fn adopt_policy(live: &mut Observation, proposed: &Observation) {
    match (live.spec.as_deref_mut(), proposed.spec.as_deref()) {
        (Some(Spec::Application(spec)), Some(Spec::Application(new))) => {
            spec.pruning = new.pruning;
            spec.self_heals = new.self_heals;
            spec.prune_propagation = new.prune_propagation;
        }
        (Some(Spec::ApplicationSet(spec)), Some(Spec::ApplicationSet(new))) => *spec = new.clone(),
        (Some(Spec::Flux(spec)), Some(Spec::Flux(new))) => {
            spec.is_suspended = new.is_suspended;
            spec.prunes = new.prunes;
        }
        _ => {}
    }
    if let (Some(manager), Some(new)) = (&mut live.manager, &proposed.manager) {
        manager.state.sync_options = new.state.sync_options;
    }
}
