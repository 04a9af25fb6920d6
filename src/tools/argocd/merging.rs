//! What Applications and ApplicationSets do once their sources have changed.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    application::server,
    config,
    installations::controller_of,
    names::{APPLICATION, APPLICATION_SET},
    pruning::{is_extraneous, prunes_by_itself, sync},
    recreation::add_recreated,
    selection::Application,
    sets,
    specs::is_automated,
    tool::ArgoCd,
};
use crate::{
    index::Index,
    model::{EntryFlags, ObjectId, Outcome, Why},
    render::manifests::string,
    tools::{
        change::{Change, entries_in_source},
        consequences::{Consequences, doubt_if},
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

    fn applies(&self, index: &Index, manager: &ObjectId, document: &Value) -> Applies {
        if *manager.kind() == *APPLICATION_SET {
            let own = string(&document["spec"]["syncPolicy"]["applicationsSync"]).parse().ok();
            return if sets::policy_in_force(index, manager, own).updates() {
                Applies::Promptly
            } else {
                Applies::OnlyNew
            };
        }
        if is_automated(&document["spec"]) { Applies::Promptly } else { Applies::OnSync }
    }

    fn on_merge(&self, lookup: &Lookup, change: &Change) -> Option<Consequences> {
        if *change.manager.kind() == *APPLICATION_SET {
            return Some(sets::on_merge(lookup, change));
        }
        let application = Application::of(lookup, change.manager)?;
        let prunes = prunes_by_itself(&application, change.members.is_empty()) && is_noticed(&application, change);
        let mut going: BTreeSet<_> = change.leaving.iter().collect();
        let awaiting = application.record.prunable().map(|entry| &entry.id);
        going.extend(awaiting.filter(|id| prunes && !change.members.contains_key(id)));

        let has_something_to_prune = going.iter().any(|id| !is_extraneous(lookup, id));
        let syncs =
            is_automated(&change.proposed["spec"]) && is_noticed(&application, change) && change.edits_a_member()
                || prunes && has_something_to_prune;
        if !syncs {
            going.retain(|id| change.is_leaving(id));
        }
        let mut result = sync(&application, going, doubt_if(!prunes || !syncs, Why::AwaitsSync));
        result.deletes.retain(|edge| edge.effect.outcome != Outcome::Kept || change.is_leaving(&edge.object));
        if change.edits_a_member() || !change.leaving.is_empty() {
            add_recreated(lookup, change, doubt_if(!syncs, Why::AwaitsSync), &mut result);
        }
        Some(result)
    }

    fn on_first_apply(&self, lookup: &Lookup, change: &Change) -> Consequences {
        let mut result = Consequences::default();
        add_recreated(lookup, change, doubt_if(!is_automated(&change.proposed["spec"]), Why::AwaitsSync), &mut result);
        result
    }
}

/// An automated sync isn't repeated for the same revision and source, whatever else has changed.
fn is_noticed(application: &Application, change: &Change) -> bool {
    let differs = |key: &str| change.live["spec"][key] != change.proposed["spec"][key];
    let was_automated = is_automated(&change.live["spec"]);
    change.has_new_revision || application.spec.self_heals || !was_automated || differs("source") || differs("sources")
}
