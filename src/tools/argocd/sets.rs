//! What becomes of an ApplicationSet's Applications.

use serde_json::Value;

use super::{
    deletion::lasting_finalizer,
    installations::place_of,
    names::{APPLICATION, APPLICATION_SET, SECRET_TYPE, is_cascading},
    specs,
};
use crate::{
    index::Index,
    model::{
        ClusterKind, Effect, ObjectId, Propagation, SetControllerSettings, SetPolicy, SetSpec, Spec, UnreadReason, Why,
        kinds,
    },
    tools::{
        change::Change,
        consequences::{Consequences, Goes, Manner, Request, Timing, keep_if},
        json::text,
        lookup::{Lookup, NotRead},
    },
};

const DEFAULTS: &str = "The ApplicationSet controller has no `--policy` flag, which would override the set's own.";

pub fn spec<'a>(lookup: &Lookup<'a>, set: &ObjectId) -> Result<&'a SetSpec, NotRead> {
    match lookup.spec(set) {
        Ok(Some(Spec::ApplicationSet(spec))) => Ok(spec),
        _ => Err(lookup.note_unread(set, UnreadReason::UnreadableManager)),
    }
}

/// A policy for the controller switches the sets' own off, unless it is told otherwise.
pub fn read_controller_settings(data: &Value) -> SetControllerSettings {
    let setting = |key: &str| text(&data[format!("applicationsetcontroller.{key}")]).trim().to_lowercase();
    SetControllerSettings {
        policy: setting("policy").parse().unwrap_or_default(),
        heeds_a_sets_own: setting("enable.policy.override").parse().unwrap_or(setting("policy").is_empty()),
        has_new_file_globbing: setting("enable.new.git.file.globbing") == "true",
    }
}

/// A set outside every installation is the only one's.
pub fn controller_settings(index: &Index, set: &ObjectId) -> Option<SetControllerSettings> {
    let installations = &index.summaries().installations;
    let places = &installations.applying_to(set.cluster()).all.places;
    let only = places.first().filter(|_| places.len() == 1);
    let of = |place| installations.set_controllers.get(place).copied();
    of(&place_of(set)).or_else(|| of(only?))
}

pub fn policy_in_force(index: &Index, set: &ObjectId, own: Option<SetPolicy>) -> SetPolicy {
    match controller_settings(index, set) {
        Some(settings) => own.filter(|_| settings.heeds_a_sets_own).unwrap_or(settings.policy),
        None => own.unwrap_or_default(),
    }
}

pub fn policy(lookup: &Lookup, set: &ObjectId) -> Result<SetPolicy, NotRead> {
    Ok(policy_in_force(lookup.index, set, spec(lookup, set)?.policy))
}

pub const PRESERVE_RESOURCES: &str = "spec.syncPolicy.preserveResourcesOnDeletion: true";

/// Whether that field would have the set take the finalizer off its Applications.
pub fn could_preserve_resources(lookup: &Lookup, set: &ObjectId) -> bool {
    let adds_it_by_default = spec(lookup, set).is_ok_and(|spec| spec.adds_finalizer && !spec.names_finalizer);
    adds_it_by_default && policy(lookup, set).is_ok_and(SetPolicy::updates)
}

fn may_delete(lookup: &Lookup, set: &ObjectId) -> Goes {
    keep_if(!policy(lookup, set)?.deletes(), Why::PolicyKeeps)
}

/// While a set lingers, and its policy forbids deleting, its controller takes its references off its Applications. In the
/// foreground it lingers without a finalizer too, and the controller races the garbage collector.
pub fn delete(lookup: &Lookup, set: &ObjectId, request: Request) -> Consequences {
    let mut result = Consequences::default();
    let is_foreground = request.propagation == Propagation::Foreground;
    if is_foreground || lookup.finalizers(set).any(is_cascading) {
        result.hangs = lasting_finalizer(lookup, set);
        result.dependents = match policy(lookup, set) {
            Ok(policy) if policy.deletes() => None,
            Ok(_) if is_foreground => Some(Effect::uncertain(Why::Order)),
            Ok(_) => Some(Effect::kept(Why::PolicyKeeps)),
            Err(not_read) => Some(not_read.into()),
        };
        result.assumptions.push(DEFAULTS);
    }
    result
}

/// A set stops generating some Applications.
pub fn stop_generating(lookup: &Lookup, set: &ObjectId, applications: &[ObjectId]) -> Consequences {
    let mut result = Consequences { assumptions: vec![DEFAULTS], ..Consequences::default() };
    for application in applications {
        result.delete(lookup, application, Why::NotGenerated, |_| may_delete(lookup, set));
    }
    result
}

/// A set that sees its new spec before its generators' new inputs first updates the Applications that it then deletes. So if
/// that spec gives or takes their finalizer, their objects may go or stay, whichever finalizer they have now.
pub fn on_merge(lookup: &Lookup, change: &Change) -> Consequences {
    let mut result = stop_generating(lookup, change.manager, change.leaving);
    let [added, will_add] = [change.live, change.proposed].map(|set| specs::set(&set["spec"]).adds_finalizer);
    if added != will_add && change.has_changed_reads && policy(lookup, change.manager).is_ok_and(SetPolicy::updates) {
        result.weaken(Effect::uncertain(Why::OldSettings));
        for edge in &mut result.deletes {
            // This manner cascades even where there is no finalizer yet.
            edge.request.manner = Manner::ViaTool;
        }
    }
    result
}

/// Whether it registers a cluster with Argo CD.
pub fn is_cluster_secret(index: &Index, id: &ObjectId) -> bool {
    let secret_type = || index.facts(id)?.stamps.label(SECRET_TYPE);
    *id.kind() == *kinds::SECRET && secret_type().is_some_and(|secret_type| **secret_type == *"cluster")
}

/// Whether a set's cluster generators may read a cluster Secret. A set outside every installation may be any one's.
pub fn may_read(index: &Index, set: &ObjectId, secret: &ObjectId) -> bool {
    let installations = &index.summaries().installations.applying_to(set.cluster()).all.places;
    let generates_from_clusters =
        matches!(index.spec(set), Some(Spec::ApplicationSet(spec)) if spec.has_cluster_generator);
    generates_from_clusters && (set.namespace() == secret.namespace() || !installations.contains(&place_of(set)))
}

/// Which cluster it is, only the Secret's content tells, and that is never read.
pub fn delete_cluster_secret(lookup: &Lookup, secret: &ObjectId) -> Consequences {
    let index = lookup.index;
    let mut result = Consequences::default();
    let sets = ClusterKind::new(secret.cluster(), &APPLICATION_SET);
    if index.read_status(&sets, "").is_unseen() {
        lookup.note_unread(&sets.id("", ""), UnreadReason::UnreadableManager);
    }
    for set in index.objects(&sets).filter(|set| may_read(index, set, secret)) {
        let effect = may_delete(lookup, set).err().unwrap_or(Effect::uncertain(Why::ClusterGone));
        for application in index.dependents(set).filter(|id| *id.kind() == *APPLICATION) {
            result.add(application, effect).timing = Timing::Afterwards;
        }
        result.assumptions.push(DEFAULTS);
    }
    result
}
