//! What an Application prunes.

use std::collections::BTreeSet;

use super::{
    installations::controller_of,
    names::{APPLICATION, COMPARE_OPTIONS},
    selection::{Application, ProjectState},
    tracking::{effective_option, is_hook, options},
};
use crate::{
    model::{
        AutomatedPruning, Effect, Entry, EntryFlags, Marks, ObjectId, Outcome, Stamps, SyncOption, UnreadReason, Why,
    },
    tools::{
        Listing, Stamped,
        consequences::{Consequences, Goes, doubt_if, keep_if},
        lookup::Lookup,
    },
};

/// What it prunes by itself once some objects have left its source; without any, on its next sync with pruning.
/// With `are_replaced`, others take their place, so that it isn't left empty.
pub fn prune(lookup: &Lookup, id: &ObjectId, leaving: &[ObjectId], are_replaced: bool) -> Option<Consequences> {
    let application = Application::of(lookup, id)?;
    let record = application.record;
    let mut result = Consequences::default();
    if !record.is_checked() || record.state().fault.is_some() {
        let not_read =
            lookup.note_unread(id, record.state().fault.map_or(UnreadReason::RemoteDestination, UnreadReason::List));
        for object in leaving.iter() {
            result.delete(lookup, object, Why::Pruned, |_| Err(not_read.into()));
        }
        return Some(result);
    }
    let is_no_hook = |entry: &&Entry| !entry.flags.contains(EntryFlags::HOOK);
    let going: BTreeSet<_> = record.prunable().filter(is_no_hook).map(|entry| &entry.id).chain(leaving).collect();
    let is_emptied = !are_replaced && record.entries().iter().filter(is_no_hook).all(|entry| going.contains(&entry.id));
    let syncs = if leaving.is_empty() { Ok(()) } else { syncs_by_itself(&application, &going, is_emptied) };
    Some(sync(&application, going, syncs))
}

/// What one sync does with the objects that await pruning, if it takes place as `syncs` says.
pub fn sync(application: &Application, going: BTreeSet<&ObjectId>, syncs: Goes) -> Consequences {
    let lookup = application.lookup;
    let mut result = Consequences::default();
    for object in going {
        result.delete(lookup, object, Why::Pruned, |stamps| prunes(application, object, stamps, syncs));
    }
    if result.deletes.iter().any(|edge| edge.effect.outcome == Outcome::Blocked) {
        // The sync stops before the first prune of that wave.
        for edge in result.deletes.iter_mut().filter(|edge| edge.effect.outcome == Outcome::Deleted) {
            edge.effect = Effect::uncertain(Why::NeedsConfirmation);
        }
    }
    if application.state().doubt.is_some() {
        lookup.note_unread(application.id, UnreadReason::ListInDoubt);
    }
    result.propagate(application.spec.prune_propagation);
    result
}

fn syncs_by_itself(application: &Application, going: &BTreeSet<&ObjectId>, is_emptied: bool) -> Goes {
    keep_if(!prunes_by_itself(application, is_emptied), Why::PruningOff)?;
    doubt_if(going.iter().all(|id| is_extraneous(application.lookup, id)), Why::Order)
}

pub fn prunes_by_itself(application: &Application, is_emptied: bool) -> bool {
    let prunes = match application.spec.pruning {
        AutomatedPruning::Nothing => false,
        AutomatedPruning::UnlessEmpty => !is_emptied,
        AutomatedPruning::Always => true,
    };
    prunes && !application.spec.is_skipped
}

/// Such an object sets off no sync, but goes with the next.
pub fn is_extraneous(lookup: &Lookup, id: &ObjectId) -> bool {
    let facts = lookup.index.facts(id);
    facts.is_some_and(|facts| options(&facts.stamps, COMPARE_OPTIONS).any(|option| option == "IgnoreExtraneous"))
}

fn prunes(application: &Application, id: &ObjectId, stamps: &Stamps, syncs: Goes) -> Goes {
    let option = effective_option(stamps, "Prune", application.state().sync_options.prune, application.version);
    keep_if(is_hook(stamps), Why::NeverDeleted)?;
    keep_if(option == Some(SyncOption::Never), Why::KeepMark)?;
    keep_if(stamps.marks.contains(Marks::COPY) && application.label.is_none(), Why::NotStamped)?;
    keep_if(matches!(application.project, ProjectState::Unusable), Why::NoProject)?;
    // Of two reasons, one that keeps it outweighs a doubt.
    let objections = [application.may_delete(id, stamps), syncs].into_iter().filter_map(Result::err);
    if let Some(surest) = objections.min_by_key(|effect| effect.outcome) {
        return Err(surest);
    }
    doubt_if(option.is_none(), Why::UnknownVersion)?;
    if option == Some(SyncOption::Confirm) {
        return Err(Effect::blocked(Why::NeedsConfirmation));
    }
    doubt_if(application.state().doubt.is_some(), Why::ListInDoubt)
}

/// Whether an entry that awaits pruning will be spared. Where the version isn't known, the Application's own option is
/// taken at its word, so that nobody is paged.
pub fn survives_pruning(object: &Stamped, entry: &Listing) -> bool {
    if *entry.manager.kind() != *APPLICATION {
        return false;
    }
    let place = controller_of(entry.manager, entry.state);
    let version = object.reader.installations().version(&place, object.reader.settings());
    let inherited = entry.state.sync_options.prune;
    effective_option(object.stamps, "Prune", inherited, version).or(inherited) == Some(SyncOption::Never)
}

/// What an Application prunes if other objects take the place of these in its source.
pub fn on_rename(lookup: &Lookup, manager: &ObjectId, renamed: &[ObjectId]) -> Option<Consequences> {
    prune(lookup, manager, renamed, true)
}
