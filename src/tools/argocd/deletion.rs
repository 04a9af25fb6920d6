//! What Argo CD deletes: not its list, but whatever is live and stamped for the Application.

use std::collections::BTreeSet;

use serde_json::json;

use super::{
    application,
    config::{self, Config},
    installations::{Installations, controller_of},
    names::{
        APPLICATION, APPLICATION_SET, COMPARE_OPTIONS, CONFIG, DEFAULT_LABEL_KEY, HELM_POLICY, INSTALLATION_ID,
        PROJECT, SYNC_OPTIONS, TRACKING_ID, WAVES, is_argo_cd,
    },
    policy::Policy,
    project::Project,
    tracking::{is_hook, option, options},
};
use crate::{
    index::TrackedReader,
    model::{
        ClusterKind, EntryFlags, Kind, ManagerState, Marks, Name, ObjectId, Outcome, Propagation, Stamps, Why, kinds,
    },
    tools::{
        Estate, TOKEN_ACCOUNT,
        consequences::{Consequences, Goes, Request, Retirement, listed, unless},
        json::{items, text},
    },
};

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
const DEFAULTS: &str = "Argo CD runs and watches the Application's namespace, its destination resolves and is open to every \
                        namespace, no global project applies, and its delete hooks succeed.";

fn is_cascading(finalizer: &str) -> bool {
    matches!(finalizer.strip_prefix(FINALIZER), Some("" | "/foreground" | "/background"))
}

pub fn knows_finalizer(finalizer: &str) -> bool {
    is_cascading(finalizer) || finalizer == "argocd.argoproj.io/hook-finalizer"
}

/// An Application, with all that decides which objects Argo CD takes for its own.
struct Application<'a> {
    estate: &'a Estate<'a>,
    id: &'a ObjectId,
    state: &'a ManagerState,
    policy: &'a Policy,
    config: Option<&'a Config>,
    /// As its stamps spell it.
    instance: String,
    /// The label by which it is tracked, if it isn't by annotation.
    label: Option<&'a str>,
    project_id: ObjectId,
    are_settings_read: bool,
}

impl<'a> Application<'a> {
    fn of(estate: &'a Estate<'a>, id: &'a ObjectId) -> Option<Self> {
        let state = estate.index.manager(id)?.state();
        let (policy, place) = (state.deletion.get()?, controller_of(id, state));
        let config = Installations::known(&TrackedReader::new(estate.index)).config(&place);
        let instance =
            if place.1 == *id.namespace() { id.name().to_owned() } else { format!("{}_{}", id.namespace(), id.name()) };
        let key = config.map_or(DEFAULT_LABEL_KEY, Config::label_key);
        let stamps = || {
            estate.stamped_with(&instance).iter().filter_map(|id| estate.index.facts(id)).map(|facts| &*facts.stamps)
        };
        // The default was the label before Argo CD 3, and only what it stamps shows which version runs.
        let is_by_label = config.and_then(Config::is_by_label).unwrap_or_else(|| {
            stamps().all(|stamps| stamps.annotation(TRACKING_ID).is_none())
                && stamps()
                    .any(|stamps| stamps.label_pair(key).is_some_and(|label| stamps.has_author(label, is_argo_cd)))
        });
        let settings = CONFIG.key(id.cluster());
        let gap = estate.index.watch_status(&settings.at, settings.name.as_ref(), &place.1).gap();
        Some(Self {
            project_id: ClusterKind::new(id.cluster(), &PROJECT)
                .id(&place.1, state.project.as_deref().unwrap_or("default")),
            are_settings_read: gap.is_none() && config.is_none_or(|config| !config.is_unreadable),
            label: is_by_label.then_some(key),
            estate,
            id,
            state,
            policy,
            config,
            instance,
        })
    }

    fn has_stamped(&self, stamps: &Stamps) -> bool {
        let is_own = |value: Option<&Name>| value.is_some_and(|value| **value == *self.instance);
        let installation = self.config.and_then(|config| config.installation_id.as_ref());
        match self.label {
            Some(key) => is_own(stamps.label(key)),
            None => {
                is_own(stamps.annotation(TRACKING_ID))
                    && stamps.annotation(INSTALLATION_ID).filter(|id| !id.is_empty()) == installation
            }
        }
    }

    /// `Ok(None)` if it can't be read.
    fn project(&self) -> Result<Option<Project>, Why> {
        let Ok(document) = self.estate.document(&self.project_id) else { return Ok(None) };
        let project = Project::read(&document["spec"]);
        let is_admitted = self.id.namespace() == self.project_id.namespace() || project.admits(self.id.namespace());
        unless([(document.is_null() || !is_admitted, Why::NoProject)]).map(|()| Some(project))
    }

    /// The tests that deletion and pruning share.
    fn is_candidate(&self, project: Option<&Project>, id: &ObjectId, stamps: &Stamps) -> Goes {
        let server = application::server(self.state);
        let name =
            self.state.destination.as_ref().map(|destination| &*destination.name).filter(|name| !name.is_empty());
        let name = name.or((server == Some("https://kubernetes.default.svc")).then_some("in-cluster"));
        let is_permitted = project.and_then(|project| project.permits(id, [name, server]));
        let has_inferred_owner = *id.kind() == *kinds::ENDPOINTS
            || *id.kind() == *kinds::SECRET && stamps.annotation(TOKEN_ACCOUNT).is_some();
        unless([
            (!self.are_settings_read, Why::Unread),
            (!self.has_stamped(stamps), Why::NotStamped),
            (stamps.marks.contains(Marks::OWNED) || has_inferred_owner, Why::HasOwner),
            (config::excludes(self.config, id.kind(), server) || is_permitted == Some(false), Why::NotPermitted),
            (is_permitted.is_none(), Why::Unread),
        ])
    }

    /// The object's own option wins over the Application's.
    fn option<'b>(stamps: &'b Stamps, name: &str, default: &'b Option<Name>) -> Option<&'b str> {
        option(options(stamps, SYNC_OPTIONS), name).or(default.as_deref())
    }

    fn deletes(&self, project: Option<&Project>, id: &ObjectId, stamps: &Stamps) -> Goes {
        let is_kept = Self::option(stamps, "Delete", &self.policy.delete) == Some("false")
            || options(stamps, HELM_POLICY).any(|policy| policy == "keep");
        unless([(*id.kind() == *kinds::CRD || id == self.id, Why::NeverDeleted), (is_kept, Why::KeepMark)])?;
        self.is_candidate(project, id, stamps)
    }

    /// The StatefulSet that made a volume claim, which Argo CD takes for its owner for as long as that exists.
    fn stateful_set_of(&self, claim: &ObjectId) -> Option<ObjectId> {
        let (prefix, ordinal) = claim.name().rsplit_once('-')?;
        ordinal.parse::<u32>().ok()?;
        prefix.match_indices('-').find_map(|(dash, _)| {
            let set = claim.beside(&kinds::STATEFUL_SET, &prefix[dash + 1..]);
            let has_template = |set: serde_json::Value| {
                items(&set["spec"]["volumeClaimTemplates"])
                    .iter()
                    .any(|template| template["metadata"]["name"] == prefix[..dash])
            };
            self.estate.document(&set).is_ok_and(has_template).then_some(set)
        })
    }

    fn cascade(&self, project: Option<&Project>) -> Consequences {
        let (estate, mut result) = (self.estate, Consequences { waits: true, ..Consequences::default() });
        let is_stamped = |id: &&ObjectId| {
            let is_ownerless =
                estate.index.facts(id).is_some_and(|facts| !facts.is(Marks::OWNED) && self.has_stamped(&facts.stamps));
            is_ownerless && self.state.target.as_ref() == Some(id.cluster())
        };
        let stamped: Vec<_> = estate.stamped_with(&self.instance).iter().filter(is_stamped).collect();
        let goes = |id: &ObjectId| {
            estate.index.facts(id).is_some_and(|facts| self.deletes(project, id, &facts.stamps).is_ok())
        };
        for id in stamped.iter().copied().chain(listed(estate, self.id)).collect::<BTreeSet<_>>() {
            result.delete(estate, id, Why::Member, |stamps| {
                self.deletes(project, id, stamps)?;
                let has_owner =
                    *id.kind() == *kinds::VOLUME_CLAIM && self.stateful_set_of(id).is_some_and(|set| !goes(&set));
                unless([(has_owner, Why::HasOwner)])
            });
        }
        for effect in &mut result.effects {
            let stamps = estate.live(&effect.object).ok().flatten();
            let wave = WAVES.iter().find_map(|key| stamps?.annotation(key)?.parse().ok());
            // A StatefulSet's claim is seen only once that has gone.
            let is_last =
                *effect.object.kind() == *kinds::VOLUME_CLAIM && self.stateful_set_of(&effect.object).is_some();
            effect.wave = if is_last { i64::MIN } else { wave.unwrap_or_default() };
        }
        if stamped.iter().any(|id| goes(id) && self.policy.needs_confirmation(id)) {
            result.hangs = Some((Outcome::Blocked, Why::NeedsConfirmation));
        } else if stamped
            .iter()
            .any(|id| *id != self.id && estate.index.facts(id).is_some_and(|facts| facts.is(Marks::DELETING)))
        {
            // A stamped object that is terminating holds up all the rest.
            result.hangs = Some((Outcome::Uncertain, Why::WaitsForOther));
        }
        result
    }
}

pub fn on_delete(estate: &Estate, id: &ObjectId, request: Request) -> Option<Consequences> {
    match id.kind() {
        kind if *kind == *APPLICATION => delete_application(estate, id, request),
        kind if *kind == *APPLICATION_SET
            && (request.propagation == Propagation::Foreground || estate.has_finalizer(id, is_cascading)) =>
        {
            Some(delete_set(estate, id, request))
        }
        kind if *kind == *PROJECT && estate.has_finalizer(id, is_cascading) => {
            let is_in_it = |application: &&ObjectId| {
                let state = estate.index.manager(application).map(|record| record.state());
                application.namespace() == id.namespace()
                    && state.is_some_and(|state| state.project.as_deref() == Some(id.name()))
            };
            let held_by =
                estate.index.objects(&ClusterKind::new(id.cluster(), &APPLICATION)).filter(is_in_it).cloned().collect();
            Some(Consequences { held_by, ..Consequences::default() })
        }
        _ => None,
    }
}

fn delete_application(estate: &Estate, id: &ObjectId, request: Request) -> Option<Consequences> {
    let application = Application::of(estate, id)?;
    let finalizers = &estate.index.facts(id)?.stamps.finalizers;
    let own = finalizers.iter().map(|name| &**name).find(|name| is_cascading(name));
    let mut result = Consequences::default();
    let Some(finalizer) = (if request.is_disarmed { None } else { own.or(request.is_via_tool.then_some(FINALIZER)) })
    else {
        result.keep(estate, listed(estate, id), Why::NoFinalizer);
        if !request.is_disarmed {
            result.assumptions.push("An Application without the finalizer isn't deleted with `argocd app delete`, which adds it; see --via argocd.");
        }
        return Some(result);
    };
    match unless([(application.policy.is_skipped, Why::NotReconciled)]).and_then(|()| application.project()) {
        Err(why) => {
            result.keep(estate, listed(estate, id), Why::CauseBlocked);
            result.hangs = Some((Outcome::Blocked, why));
        }
        Ok(_) if application.state.target.is_none() => estate.note_unread(id, "RemoteDestination"),
        Ok(project) => result = application.cascade(project.as_ref()),
    }
    let is_background = finalizer.ends_with("/background");
    result.propagate(if is_background { Propagation::Background } else { Propagation::Foreground });
    let beside = |kind: &Kind, name: &str| application.project_id.beside(kind, name);
    result.finishing_needs =
        vec![beside(&CONFIG.kind, &CONFIG.name), beside(&kinds::STATEFUL_SET, "argocd-application-controller")];
    if !estate.has_finalizer(&application.project_id, is_cascading) {
        result.finishing_needs.push(application.project_id.clone());
    }
    result.assumptions.push(DEFAULTS);
    Some(result)
}

/// While a set lingers, and its policy forbids deleting, its controller takes its references off its Applications. In the
/// foreground it lingers without a finalizer too, and the controller races the garbage collector.
fn delete_set(estate: &Estate, id: &ObjectId, request: Request) -> Consequences {
    let forbids = estate
        .document(id)
        .map(|set| matches!(text(&set["spec"]["syncPolicy"]["applicationsSync"]), "create-only" | "create-update"));
    let dependents = match forbids {
        Ok(false) => None,
        Ok(true) if request.propagation == Propagation::Foreground => Some((Outcome::Uncertain, Why::Order)),
        Ok(true) => Some((Outcome::Kept, Why::PolicyKeeps)),
        Err(_) => Some((Outcome::Uncertain, Why::Unread)),
    };
    Consequences {
        dependents,
        assumptions: vec!["The ApplicationSet controller runs, with no --policy flag."],
        ..Consequences::default()
    }
}

pub fn on_prune(estate: &Estate, id: &ObjectId, leaving: &[ObjectId]) -> Option<Consequences> {
    let (application, record) = (Application::of(estate, id)?, estate.index.manager(id)?);
    let (policy, mut result) =
        (application.policy, Consequences { assumptions: vec![DEFAULTS], ..Consequences::default() });
    if !record.is_checked() || record.state().fault.is_some() {
        estate.note_unread(id, record.state().fault.map_or("RemoteDestination", Into::into));
        return Some(result);
    }
    let entries = record.entries().iter().filter(|entry| !entry.flags.contains(EntryFlags::HOOK));
    let (going, staying): (Vec<_>, Vec<_>) =
        entries.partition(|entry| entry.flags.contains(EntryFlags::REQUIRES_PRUNING) || leaving.contains(&entry.id));
    let is_extraneous = |id| {
        estate
            .index
            .facts(id)
            .is_some_and(|facts| options(&facts.stamps, COMPARE_OPTIONS).any(|option| option == "IgnoreExtraneous"))
    };
    let syncs = if leaving.is_empty() {
        Ok(())
    } else {
        // Such an object sets off no sync, but goes with the next.
        let waits = going.iter().all(|entry| is_extraneous(&entry.id));
        let is_off = !policy.prunes_by_itself || policy.is_skipped || staying.is_empty() && !policy.allows_empty;
        unless([(is_off, Why::PruningOff), (waits, Why::Order)])
    };
    let project = application.project();
    for object in going.iter().map(|entry| &entry.id).chain(leaving).collect::<BTreeSet<_>>() {
        result.delete(estate, object, Why::Pruned, |stamps| {
            let option = Application::option(stamps, "Prune", &policy.prune);
            let is_copy = stamps.marks.contains(Marks::COPY) && application.label.is_none();
            unless([
                (is_hook(stamps), Why::NeverDeleted),
                (option == Some("false"), Why::KeepMark),
                (is_copy, Why::NotStamped),
            ])?;
            application.is_candidate(project.as_ref().map_err(|why| *why)?.as_ref(), object, stamps)?;
            syncs.and(unless([
                (option == Some("confirm"), Why::NeedsConfirmation),
                (record.state().doubt.is_some(), Why::ListInDoubt),
            ]))
        });
    }
    if result.effects.iter().any(|effect| effect.why == Why::NeedsConfirmation) {
        // The sync stops before the first prune of that wave.
        result.weaken(Outcome::Uncertain, Why::NeedsConfirmation);
        let waiting = result
            .effects
            .iter_mut()
            .filter(|effect| effect.why == Why::NeedsConfirmation && effect.outcome == Outcome::Kept);
        waiting.for_each(|effect| effect.outcome = Outcome::Blocked);
    }
    if record.state().doubt.is_some() {
        estate.note_unread(id, "ListInDoubt");
    }
    result.propagate(policy.prune_propagation);
    Some(result)
}

/// Argo CD never stamps a CRD.
pub fn holds(estate: &Estate, id: &ObjectId, object: &ObjectId) -> bool {
    Application::of(estate, id).zip(estate.index.facts(object)).is_some_and(|(application, facts)| {
        if *object.kind() == *kinds::CRD {
            application.policy.is_synced(object)
        } else {
            application.has_stamped(&facts.stamps)
        }
    })
}

/// Without its finalizer, an Application's deletion leaves its members alone.
pub fn retirement(estate: &Estate, id: &ObjectId) -> Retirement {
    let finalizers = estate.index.facts(id).into_iter().flat_map(|facts| &facts.stamps.finalizers);
    let staying: Vec<_> = finalizers.map(|name| &**name).filter(|name| !is_cascading(name)).collect();
    Retirement { patch: Some(json!({"metadata": {"finalizers": staying}})), leftovers: Vec::new() }
}
