//! What Applications, ApplicationSets and AppProjects say of deleting and pruning, and which version runs.

use serde_json::Value;

use super::{
    application::{entry_id, skips_reconciling, sync_options},
    names::{APPLICATION, APPLICATION_SET, FINALIZER, PROJECT},
    tracking::option,
};
use crate::{
    model::{
        ApplicationSpec, AutomatedPruning, DestinationRule, Name, ObjectId, ProjectSpec, Propagation, ResourceRule,
        SetSpec, Spec, Version,
    },
    tools::{
        Document,
        json::{containers, items, name, text},
    },
};

/// `target` is the cluster that an Application applies to, if that is read.
pub fn read(id: &ObjectId, document: &Document, target: Option<&Name>) -> Option<Spec> {
    match id.kind() {
        kind if *kind == *APPLICATION => Some(Spec::Application(application(document, target))),
        kind if *kind == *APPLICATION_SET => Some(Spec::ApplicationSet(set(&document.spec))),
        kind if *kind == *PROJECT => Some(Spec::Project(Box::new(project(document)))),
        _ => None,
    }
}

fn application(document: &Document, target: Option<&Name>) -> ApplicationSpec {
    let automated = &document.spec["syncPolicy"]["automated"];
    let is_on = |switch: &str| automated[switch] == true && automated["enabled"] != false;
    let entries = |wanted: fn(&&Value) -> bool| {
        let chosen = items(&document.status["resources"]).iter().filter(wanted);
        let mut ids: Vec<_> = chosen.filter_map(|item| entry_id(item, target?)).collect();
        ids.sort();
        ids.into()
    };
    ApplicationSpec {
        is_skipped: skips_reconciling(document),
        is_automated: is_automated(&document.spec),
        pruning: if !is_on("prune") {
            AutomatedPruning::Nothing
        } else if is_on("allowEmpty") {
            AutomatedPruning::Always
        } else {
            AutomatedPruning::UnlessEmpty
        },
        self_heals: is_on("selfHeal"),
        prune_propagation: match option(sync_options(&document.spec), "PrunePropagationPolicy") {
            Some("background") => Propagation::Background,
            Some("orphan") => Propagation::Orphan,
            _ => Propagation::Foreground,
        },
        needing_confirmation: entries(|item| item["requiresDeletionConfirmation"] == true),
        not_synced: entries(|item| item["status"] != "Synced"),
    }
}

pub fn is_automated(spec: &Value) -> bool {
    let automated = &spec["syncPolicy"]["automated"];
    automated.is_object() && automated["enabled"] != false
}

/// Whether some entries name an object. The entry of a cluster-scoped one may have a namespace.
pub fn is_among(entries: &[ObjectId], id: &ObjectId) -> bool {
    let is_namesake = |entry: &ObjectId| entry.at() == id.at() && entry.name() == id.name();
    entries.binary_search(id).is_ok() || id.namespace().is_empty() && entries.iter().any(is_namesake)
}

pub fn set(spec: &Value) -> SetSpec {
    let policy = &spec["syncPolicy"];
    let adds_by_default =
        policy["preserveResourcesOnDeletion"] != true && items(&spec["template"]["metadata"]["finalizers"]).is_empty();
    // A generator's template or a patch can name it too.
    let names_finalizer = spec.to_string().contains(FINALIZER);
    SetSpec {
        policy: text(&policy["applicationsSync"]).parse().ok(),
        adds_finalizer: adds_by_default || names_finalizer,
        names_finalizer,
        has_cluster_generator: has_cluster_generator(&spec["generators"]),
    }
}

fn has_cluster_generator(generators: &Value) -> bool {
    items(generators).iter().any(|generator| {
        ["clusters", "clusterDecisionResource"].iter().any(|key| generator.get(key).is_some())
            || ["matrix", "merge"].iter().any(|key| has_cluster_generator(&generator[key]["generators"]))
    })
}

fn project(Document { metadata, spec, .. }: &Document) -> ProjectSpec {
    let resource = |item: &Value| ResourceRule {
        group: text(&item["group"]).into(),
        kind: text(&item["kind"]).into(),
        name: name(&item["name"]),
    };
    let resources = |key: &str| items(&spec[key]).iter().map(resource).collect::<Vec<_>>();
    let destination = |item: &Value| {
        let [name, server, namespace] = ["name", "server", "namespace"].map(|key| text(&item[key]).into());
        DestinationRule { name, server, namespace }
    };
    let allowed = "namespaceResourceWhitelist";
    ProjectSpec {
        labels: metadata.labels.iter().map(|(key, value)| (key.into(), value.into())).collect(),
        cluster_allowed: resources("clusterResourceWhitelist"),
        cluster_denied: resources("clusterResourceBlacklist"),
        namespaced_allowed: (!spec[allowed].is_null()).then(|| resources(allowed)),
        namespaced_denied: resources("namespaceResourceBlacklist"),
        destinations: items(&spec["destinations"]).iter().map(destination).collect(),
        source_namespaces: items(&spec["sourceNamespaces"]).iter().filter_map(name).collect(),
    }
}

/// The chart puts its release's name in front of the controller's.
pub fn version_run_by(workload: &ObjectId, document: &Document) -> Option<Version> {
    let is_controller = |name: &str| name.ends_with("application-controller");
    let runs_controller = |container: &&Value| {
        is_controller(text(&container["name"]))
            || is_controller(workload.name()) && text(&container["image"]).contains("argo")
    };
    let container = containers(&document.spec).iter().find(runs_controller)?;
    // OpenShift GitOps tags Argo CD's image with its own version, which is 1.x.
    Version::of_image(text(&container["image"])).filter(|version| *version >= Version(2, 0, 0))
}
