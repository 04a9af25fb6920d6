//! What Applications and ApplicationSets do once their sources have changed.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    application::{server, sync_options},
    config,
    installations::controller_of,
    names::{APPLICATION, APPLICATION_SET, SYNC_OPTIONS},
    pruning::{is_extraneous, prunes_by_itself, sync},
    selection::Application,
    sets,
    tool::ArgoCd,
};
use crate::{
    index::Index,
    model::{Effect, EntryFlags, Kind, ObjectId, Observation, Outcome, SetPolicy, Spec, Why, kinds},
    render::manifests::string,
    tools::{
        change::{Change, Manifest, entries_in_source},
        consequences::{Consequences, Goes, doubt_if},
        lookup::{Lookup, NotRead},
        traits::{Applies, Merging},
    },
};

impl Merging for ArgoCd {
    fn recorded_source(&self, lookup: &Lookup, manager: &ObjectId) -> Result<BTreeSet<ObjectId>, NotRead> {
        if *manager.kind() == *APPLICATION_SET {
            return Ok(lookup.index.dependents(manager).filter(|id| *id.kind() == *APPLICATION).cloned().collect());
        }
        entries_in_source(lookup, manager)
    }

    fn may_not_record(&self, index: &Index, manager: &ObjectId, object: &ObjectId) -> bool {
        let Some(state) = index.manager(manager).map(|record| record.state()) else { return false };
        let config = index.summaries().installations.config(&controller_of(manager, state));
        let is_skipped =
            index.entry_flags(manager, object).is_some_and(|flags| flags.contains(EntryFlags::NOT_APPLIED));
        is_skipped || config::excludes(config, object.kind(), server(state)) || object.kind().name() == "Event"
    }

    fn applies(&self, kind: &Kind, document: &Value) -> Applies {
        let policy = &document["spec"]["syncPolicy"];
        if *kind == *APPLICATION_SET {
            let updates = string(&policy["applicationsSync"]).parse().map_or(true, SetPolicy::updates);
            return if updates { Applies::Promptly } else { Applies::OnlyNew };
        }
        let is_automated = policy["automated"].is_object() && policy["automated"]["enabled"] != false;
        if is_automated { Applies::Promptly } else { Applies::OnSync }
    }

    fn adopt_policy(&self, live: &mut Observation, proposed: &Observation) {
        match (live.spec.as_deref_mut(), proposed.spec.as_deref()) {
            (Some(Spec::Application(spec)), Some(Spec::Application(new))) => {
                (spec.pruning, spec.self_heals, spec.prune_propagation) =
                    (new.pruning, new.self_heals, new.prune_propagation);
            }
            (Some(spec), Some(new)) => *spec = new.clone(),
            _ => {}
        }
        if let (Some(manager), Some(new)) = (&mut live.manager, &proposed.manager) {
            manager.state.sync_options = new.state.sync_options;
        }
    }

    fn on_merge(&self, lookup: &Lookup, change: &Change) -> Option<Consequences> {
        if *change.manager.kind() == *APPLICATION_SET {
            return Some(sets::stop_generating(lookup, change.manager, change.leaving));
        }
        let application = Application::of(lookup, change.manager)?;
        let prunes = prunes_by_itself(&application, change.members.is_empty()) && is_noticed(&application, change);
        let mut going: BTreeSet<_> = change.leaving.iter().collect();
        let awaiting = application.record.prunable().map(|entry| &entry.id);
        going.extend(awaiting.filter(|id| prunes && !change.members.contains_key(id)));

        let has_something_to_prune = going.iter().any(|id| !is_extraneous(lookup, id));
        let is_automated = self.applies(&APPLICATION, change.proposed) == Applies::Promptly;
        let syncs = is_automated && is_noticed(&application, change) && change.edits_a_member()
            || prunes && has_something_to_prune;
        if !syncs {
            going.retain(|id| change.is_leaving(id));
        }
        let mut result = sync(&application, going, doubt_if(!prunes || !syncs, Why::AwaitsSync));
        result.deletes.retain(|edge| edge.effect.outcome != Outcome::Kept || change.is_leaving(&edge.object));
        if change.edits_a_member() || !change.leaving.is_empty() {
            add_recreated(&application, change, doubt_if(!syncs, Why::AwaitsSync), &mut result);
        }
        Some(result)
    }
}

/// An automated sync isn't repeated for the same revision and source, whatever else has changed.
fn is_noticed(application: &Application, change: &Change) -> bool {
    let differs = |key: &str| change.live["spec"][key] != change.proposed["spec"][key];
    let was_automated = ArgoCd.applies(&APPLICATION, change.live) == Applies::Promptly;
    change.has_new_revision || application.spec.self_heals || !was_automated || differs("source") || differs("sources")
}

fn add_recreated(application: &Application, change: &Change, syncs: Goes, result: &mut Consequences) {
    let has_own = |wanted: &str| sync_options(&change.proposed["spec"]).any(|option| option == wanted);
    let is_applied = |manifest: &Manifest| !manifest.is_same() || !has_own("ApplyOutOfSyncOnly=true");
    for (id, manifest) in change.members.iter().filter(|(_, manifest)| is_applied(manifest)) {
        let options = string(&manifest.proposed()["metadata"]["annotations"][SYNC_OPTIONS]);
        let has = |wanted: &str| options.split(',').any(|option| option.trim() == wanted);
        // These two are updated in place all the same.
        if !has("Force=true") || [&*kinds::CRD, &*kinds::NAMESPACE].contains(&id.kind()) {
            continue;
        }
        if has("Replace=true") || has_own("Replace=true") {
            result.delete(application.lookup, id, Why::Recreated, |_| syncs);
        } else if manifest.edits_an_immutable_field(id) {
            result.delete(application.lookup, id, Why::Recreated, |_| Err(Effect::uncertain(Why::Recreated)));
        }
    }
}
