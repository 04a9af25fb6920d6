//! What Argo CD does when an Application or an AppProject is deleted.

use std::collections::BTreeSet;

use super::{
    names::{APPLICATION, CONFIG, CONTROLLER, FINALIZER, HELM_POLICY, WAVES, is_cascading, is_hook_finalizer},
    project::admits,
    selection::{Application, ProjectState},
    specs::is_among,
    tracking::{effective_option, options},
};
use crate::{
    index::TrackedReader,
    model::{
        ClusterKind, Effect, Marks, ObjectId, Outcome, Propagation, Spec, Stamps, SyncOption, UnreadReason, Why, kinds,
    },
    tools::{
        consequences::{Consequences, Goes, Manner, Purpose, Request, Timing, doubt_if, keep_if, listed},
        lookup::Lookup,
        volumes::stateful_set_of,
    },
};

const HOOKS: &str = "The Application's delete hooks succeed.";
const IS_WATCHED: &str = "Argo CD is set to watch the Application's namespace, which isn't its own.";
const NOT_VIA_ARGO_CD: &str = "The Application is deleted with kubectl. Argo CD's UI and `argocd app delete` would \
                               delete its objects too; `--via argocd` shows that.";

/// `None` if it can't be read.
pub fn delete_application(lookup: &Lookup, id: &ObjectId, request: Request) -> Option<Consequences> {
    let application = Application::of(lookup, id)?;
    let mut result = Consequences::default();
    let own = lookup.finalizers(id).find(|name| is_cascading(name));
    let finalizer = match request.manner {
        Manner::Disarmed => None,
        Manner::ViaTool => own.or(Some(FINALIZER)),
        Manner::Plain | Manner::ToolUninstalled => own,
    };
    let Some(finalizer) = finalizer else {
        result.keep(lookup, listed(lookup, id), Why::NoFinalizer);
        result.assumption_by_hand = (request.manner != Manner::Disarmed).then_some(NOT_VIA_ARGO_CD);
        return Some(result);
    };
    let has_project = !matches!(application.project, ProjectState::Unusable);
    if application.spec.is_skipped || !has_project {
        let why = if application.spec.is_skipped { Why::NotReconciled } else { Why::NoProject };
        result.keep(lookup, listed(lookup, id), Why::CauseBlocked);
        result.hangs = Some(Effect::blocked(why));
    } else if application.state().target.is_none() {
        lookup.note_unread(id, UnreadReason::RemoteDestination);
    } else {
        result = cascade(&application);
    }
    let is_background = finalizer.ends_with("/background");
    result.propagate(if is_background { Propagation::Background } else { Propagation::Foreground });
    let project = &application.project_id;
    result.need(Purpose::Finishing, [project.beside(&CONFIG.kind, &CONFIG.name)]);
    result.need(Purpose::Finishing, [project.beside(&kinds::STATEFUL_SET, CONTROLLER)]);
    // With a finalizer, the project waits for its Applications.
    if !lookup.finalizers(project).any(is_cascading) {
        result.need(Purpose::Finishing, [project.clone()]);
    }
    result.assumptions.extend(lookup.finalizers(id).any(is_hook_finalizer).then_some(HOOKS));
    result.assumptions.extend((project.namespace() != id.namespace()).then_some(IS_WATCHED));
    Some(result)
}

fn cascade(application: &Application) -> Consequences {
    let lookup = application.lookup;
    let mut result = Consequences::default();
    let stamped: BTreeSet<_> = application.stamped().collect();
    let unstamped = listed(lookup, application.id).filter(|id| !stamped.contains(id));
    for id in stamped.iter().copied().chain(unstamped) {
        result.delete(lookup, id, Why::Member, |stamps| {
            deletes(application, id, stamps)?;
            follows_its_stateful_set(application, id)
        });
    }
    for edge in &mut result.deletes {
        edge.timing = Timing::InWave(wave(lookup, &edge.object));
    }
    result.wait_for_all();
    let mut going = result.deletes.iter().filter(|edge| edge.effect.outcome == Outcome::Deleted);
    let is_terminating = |id: &&ObjectId| lookup.index.facts(id).is_some_and(|facts| facts.is(Marks::DELETING));
    if going.any(|edge| is_among(&application.spec.needing_confirmation, &edge.object)) {
        result.hangs = Some(Effect::blocked(Why::NeedsConfirmation));
    } else if stamped.iter().filter(|id| **id != application.id).any(is_terminating) {
        // A stamped object that is terminating holds up all the rest.
        result.hangs = Some(Effect::uncertain(Why::WaitsForOther));
    }
    result
}

fn deletes(application: &Application, id: &ObjectId, stamps: &Stamps) -> Goes {
    keep_if(*id.kind() == *kinds::CRD || id == application.id, Why::NeverDeleted)?;
    let inherited = application.state().sync_options.delete;
    let option = effective_option(stamps, "Delete", inherited, application.version);
    let has_helms_mark = options(stamps, HELM_POLICY).any(|policy| policy == "keep");
    keep_if(option == Some(SyncOption::Never) || has_helms_mark, Why::KeepMark)?;
    application.may_delete(id, stamps)?;
    doubt_if(option.is_none() && inherited == Some(SyncOption::Never), Why::UnknownVersion)
}

/// Argo CD takes the StatefulSet that made a claim for its owner, for as long as that exists.
fn owning_set(lookup: &Lookup, claim: &ObjectId) -> Option<ObjectId> {
    let origin = stateful_set_of(&TrackedReader::new(lookup.index), claim)?;
    origin.has_template.then_some(origin.set)
}

fn follows_its_stateful_set(application: &Application, claim: &ObjectId) -> Goes {
    let Some(set) = owning_set(application.lookup, claim) else { return Ok(()) };
    let Some(stamps) = application.lookup.live(&set)? else { return Ok(()) };
    deletes(application, &set, stamps)
        .map_err(|of_set| if of_set.outcome == Outcome::Kept { Effect::kept(Why::HasOwner) } else { of_set })
}

fn wave(lookup: &Lookup, id: &ObjectId) -> i64 {
    if *id.kind() == *kinds::VOLUME_CLAIM && owning_set(lookup, id).is_some() {
        // It is seen only once its StatefulSet has gone.
        return i64::MIN;
    }
    let Some(facts) = lookup.index.facts(id) else { return 0 };
    WAVES.iter().find_map(|key| facts.stamps.annotation(key)?.parse().ok()).unwrap_or_default()
}

/// The controllers of sets and projects take off only the plain finalizer.
pub fn lasting_finalizer(lookup: &Lookup, id: &ObjectId) -> Option<Effect> {
    let has_one = lookup.finalizers(id).any(|name| is_cascading(name) && name != FINALIZER);
    has_one.then_some(Effect::blocked(Why::FinalizerStays))
}

/// A project with the finalizer waits for its Applications, in whatever namespace they are.
pub fn delete_project(lookup: &Lookup, id: &ObjectId) -> Consequences {
    let index = lookup.index;
    let mut result = Consequences { hangs: lasting_finalizer(lookup, id), ..Consequences::default() };
    if !lookup.has_finalizer(id, FINALIZER) {
        return result;
    }
    let may_admit = |namespace: &str| match index.spec(id) {
        Some(Spec::Project(project)) if *namespace != **id.namespace() => admits(project, namespace) != Some(false),
        _ => true,
    };
    for application in index.objects(&ClusterKind::new(id.cluster(), &APPLICATION)) {
        let Some(state) = index.manager(application).map(|record| record.state()) else { continue };
        let names_it = state.project.as_deref().unwrap_or("default") == id.name();
        let is_of_its_installation =
            state.controller_namespace.as_ref().is_none_or(|namespace| namespace == id.namespace());
        if names_it && is_of_its_installation && may_admit(application.namespace()) {
            result.waits_for.push(application.clone());
        }
    }
    result
}
