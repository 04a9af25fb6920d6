//! What bears on Argo CD's deletions without an edge in the graph.

use super::{
    claims,
    installations::controller_of,
    names::{APPLICATION, PROJECT},
    sets::{is_cluster_secret, may_read},
};
use crate::{
    index::{Index, ParentKey, TrackedReader},
    model::{ApplicationSpec, ClusterKind, Marks, ObjectId, Spec, kinds},
};

pub fn bears_on(index: &Index, id: &ObjectId) -> Vec<ObjectId> {
    let mut found = named_by_stamps(index, id);
    match index.spec(id) {
        Some(Spec::Application(spec)) => found.extend(of_application(index, id, spec)),
        Some(Spec::ApplicationSet(spec)) if spec.has_cluster_generator => found.extend(cluster_secrets(index, id)),
        _ => {}
    }
    found
}

/// The name under which `bears_on` awaits an object like this, whether or not one exists yet.
pub fn placeholder_of(index: &Index, id: &ObjectId) -> Option<ObjectId> {
    if *id.kind() == *APPLICATION {
        return Some(id.in_namespace(""));
    }
    is_cluster_secret(index, id).then(|| id.at().id("", ""))
}

/// A cascade also takes what is stamped without a claim that counts, such as a copy.
fn named_by_stamps(index: &Index, id: &ObjectId) -> Vec<ObjectId> {
    let reader = TrackedReader::new(index);
    let mut parent_keys = Vec::new();
    let mut found = Vec::new();
    let Some(facts) = index.facts(id).filter(|facts| !facts.is(Marks::OWNED)) else { return found };
    claims::add_parent_keys(&reader, id, &facts.stamps, &mut parent_keys);
    for parent_key in parent_keys {
        let ParentKey::Stamp(instance) = parent_key else { continue };
        let name = instance.split_once('_').map_or(&*instance, |(_, name)| name);
        for cluster in reader.manager_clusters(id.cluster(), &APPLICATION) {
            let placeholder = ClusterKind::new(&cluster, &APPLICATION).id("", name);
            found.extend(index.managers_named(&placeholder).cloned());
            found.push(placeholder);
        }
    }
    found
}

/// Its projects, and the members that would hold up its deletion.
fn of_application(index: &Index, id: &ObjectId, spec: &ApplicationSpec) -> Vec<ObjectId> {
    let Some(state) = index.manager(id).map(|record| record.state()) else { return Vec::new() };
    let installation = controller_of(id, state);
    let config = index.summaries().installations.config(&installation);
    let globals = config.and_then(|config| config.global_projects.as_deref()).unwrap_or_default();
    let names =
        globals.iter().map(|global| &*global.project_name).chain([state.project.as_deref().unwrap_or("default")]);
    let projects = names.map(|name| ClusterKind::new(id.cluster(), &PROJECT).id(&installation.namespace, name));
    projects.chain(spec.needing_confirmation.iter().cloned()).collect()
}

fn cluster_secrets(index: &Index, set: &ObjectId) -> Vec<ObjectId> {
    let secrets = ClusterKind::new(set.cluster(), &kinds::SECRET);
    let read = index.objects(&secrets).filter(|id| is_cluster_secret(index, id) && may_read(index, set, id));
    read.cloned().chain([secrets.id("", "")]).collect()
}
