//! What deleting one of Flux's managers removes, and what it prunes.

use serde_json::json;

use super::names::{
    HELM_CHART, HELM_RELEASE, INSTANCE, KINDS, KUSTOMIZATION, OPERATOR_PRUNE, PRUNE, RECONCILE, SSA, is_marked,
};
use crate::{
    model::{ClusterKind, Kind, ManagerState, ObjectId, Outcome, Propagation, Stamps, Why, kinds},
    tools::{
        Document, Estate,
        consequences::{Consequences, Goes, Request, Retirement, listed, unless},
        helm,
        json::{items, name, text},
    },
};

pub const FINALIZERS: [&str; 2] = ["finalizers.fluxcd.io", "fluxcd.controlplane.io/finalizer"];
const OPERATOR_RECONCILE: &str = "fluxcd.controlplane.io/reconcile";
const DEFAULTS: &str = "Flux's controllers run, with no default ServiceAccount, and may delete what they applied.";

/// What a manager's spec and status say of deleting.
#[derive(Debug, PartialEq)]
pub struct Policy {
    is_suspended: bool,
    prunes: bool,
    deletes: bool,
    account: Option<ObjectId>,
    kube_config: Option<ObjectId>,
    /// The HelmChart that it generated, and the one that it refers to.
    own_chart: Option<ObjectId>,
    chart_ref: Option<ObjectId>,
    keeps_history: bool,
    propagation: Propagation,
}

impl Policy {
    pub fn read(id: &ObjectId, Document { metadata, spec, status, .. }: &Document) -> Self {
        let kind = id.kind();
        let prunes = *kind != *KUSTOMIZATION || spec["prune"] == true;
        let was_released = !items(&status["history"]).is_empty() && !text(&status["storageNamespace"]).is_empty();
        let beside = |kind: &Kind, reference| name(reference).map(|name| id.beside(kind, &name));
        let chart = |namespace: &str, name: &str| ClusterKind::new(id.cluster(), &HELM_CHART).id(namespace, name);
        let (config, reference) = (&spec["kubeConfig"], &spec["chartRef"]);
        let is_disabled =
            metadata.annotations.get(OPERATOR_RECONCILE).is_some_and(|value| value.eq_ignore_ascii_case("disabled"));
        Self {
            is_suspended: if [&*KUSTOMIZATION, &*HELM_RELEASE].contains(&kind) {
                spec["suspend"] == true
            } else {
                is_disabled
            },
            prunes,
            deletes: match text(&spec["deletionPolicy"]) {
                _ if *kind == *HELM_RELEASE => was_released,
                "Delete" | "WaitForTermination" => true,
                "Orphan" => false,
                _ => prunes,
            },
            account: beside(&kinds::SERVICE_ACCOUNT, &spec["serviceAccountName"]),
            kube_config: beside(&kinds::SECRET, &config["secretRef"]["name"])
                .or(beside(&kinds::CONFIG_MAP, &config["configMapRef"]["name"])),
            own_chart: text(&status["helmChart"]).split_once('/').map(|(namespace, name)| chart(namespace, name)),
            chart_ref: (reference["kind"] == "HelmChart").then(|| {
                chart(name(&reference["namespace"]).as_ref().unwrap_or(id.namespace()), text(&reference["name"]))
            }),
            keeps_history: spec["uninstall"]["keepHistory"] == true,
            propagation: clap::ValueEnum::from_str(text(&spec["uninstall"]["deletionPropagation"]), true)
                .unwrap_or_default(),
        }
    }
}

fn policy<'a>(estate: &Estate<'a>, id: &ObjectId) -> Option<(&'a ManagerState, &'a Policy)> {
    let state = estate.index.manager(id)?.state();
    Some((state, state.deletion.get()?))
}

pub fn is_labelled_for(stamps: &Stamps, manager: &ObjectId) -> bool {
    let mut own = KINDS.iter().filter(|known| **known.kind == *manager.kind());
    own.any(|known| {
        known.labels.map(|key| stamps.label(key).map(|value| &**value))
            == [manager.name(), manager.namespace()].map(Some)
    })
}

/// The tests that a Kustomization or the Flux Operator makes of each entry, on deletion and on pruning alike.
fn entry_goes(manager: &ObjectId, stamps: &Stamps) -> Goes {
    let marks = if *manager.kind() == *KUSTOMIZATION {
        &[(PRUNE, "disabled"), (RECONCILE, "disabled"), (SSA, "ignore")][..]
    } else {
        &[(OPERATOR_PRUNE, "disabled")]
    };
    let is_kept = marks.iter().any(|(key, value)| is_marked(stamps, key, value));
    unless([(!is_labelled_for(stamps, manager), Why::NotStamped), (is_kept, Why::KeepMark)])
}

fn is_missing(estate: &Estate, id: &Option<ObjectId>) -> bool {
    id.as_ref().is_some_and(|id| estate.live(id) == Ok(None))
}

/// The Deployments of the controller that must be running for a manager's finalizer to come off.
fn controllers(estate: &Estate, id: &ObjectId) -> Vec<ObjectId> {
    let name = KINDS.iter().find(|known| **known.kind == *id.kind()).map(|known| known.field_manager);
    let deployments = estate.index.objects(&ClusterKind::new(id.cluster(), &Kind::new("apps", "Deployment")));
    deployments.filter(|deployment| Some(deployment.name()) == name).cloned().collect()
}

pub fn on_delete(estate: &Estate, id: &ObjectId, request: Request) -> Option<Consequences> {
    let (state, policy) = policy(estate, id)?;
    let has_finalizer = !request.is_disarmed && estate.has_finalizer(id, |name| FINALIZERS.contains(&name));
    let (is_helm, members) = (*id.kind() == *HELM_RELEASE, Vec::from_iter(listed(estate, id)));
    let acts = unless([(!has_finalizer, Why::NoFinalizer), (policy.is_suspended, Why::Suspended)]);
    let deletes = acts.and(unless([
        (!policy.deletes, if is_helm { Why::NoStorage } else { Why::PolicyKeeps }),
        (is_missing(estate, &policy.account) || is_helm && is_missing(estate, &policy.kube_config), Why::NoAccess),
    ]));
    let mut result = Consequences::default();
    match (deletes, &state.storage) {
        (Err(why), storage) => {
            let stores = storage.iter().flat_map(|storage| helm::stores(estate, &storage.stored_as));
            result.keep(estate, members.into_iter().chain(&Vec::from_iter(stores)), why);
        }
        (Ok(()), _) if is_missing(estate, &policy.kube_config) => {
            result.keep(estate, members, Why::CauseBlocked);
            result.hangs = Some((Outcome::Blocked, Why::CannotUninstall));
        }
        (Ok(()), _) if state.target.is_none() => estate.note_unread(id, "RemoteDestination"),
        (Ok(()), Some(storage)) => {
            result = helm::uninstall(estate, &storage.stored_as, &storage.stamped_as, &members, policy.keeps_history);
            result.propagate(policy.propagation);
            result.members_need = helm::stores(estate, &storage.stored_as);
        }
        (Ok(()), None) => {
            members
                .iter()
                .for_each(|member| result.delete(estate, member, Why::Member, |stamps| entry_goes(id, stamps)));
            if *id.kind() == *INSTANCE {
                result.disarms = vec![KUSTOMIZATION.clone(), HELM_RELEASE.clone()];
            }
        }
    }
    let access = || policy.account.iter().chain(&policy.kube_config);
    if access().any(|needed| estate.live(needed).is_err()) {
        result.weaken(Outcome::Uncertain, Why::Unread);
    }
    result.members_need.extend(access().cloned());
    if let Some(chart) = &policy.own_chart {
        result.delete(estate, chart, Why::Bookkeeping, |_| acts);
    }
    if has_finalizer {
        result.finishing_needs = controllers(estate, id);
        result.assumptions.push(DEFAULTS);
    }
    Some(result)
}

pub fn on_prune(estate: &Estate, id: &ObjectId, leaving: &[ObjectId]) -> Option<Consequences> {
    let (state, policy) = policy(estate, id)?;
    if leaving.is_empty() {
        return None;
    }
    let lacks_access = is_missing(estate, &policy.account) || is_missing(estate, &policy.kube_config);
    let prunes = unless([
        (policy.is_suspended, Why::Suspended),
        (!policy.prunes, Why::PruningOff),
        (lacks_access, Why::NoAccess),
    ]);
    let mut result = Consequences::default();
    match (prunes, &state.storage) {
        (Err(why), _) => result.keep(estate, leaving, why),
        (Ok(()), Some(storage)) => result = helm::upgrade(estate, &storage.stored_as, leaving),
        (Ok(()), None) => leaving
            .iter()
            .for_each(|member| result.delete(estate, member, Why::Pruned, |stamps| entry_goes(id, stamps))),
    }
    result.assumptions.push(DEFAULTS);
    Some(result)
}

/// A HelmRelease's storage and chart. `with_referred` adds a chart that it uses but didn't make.
pub fn bookkeeping(estate: &Estate, id: &ObjectId, with_referred: bool) -> Vec<ObjectId> {
    let Some((state, policy)) = policy(estate, id) else { return Vec::new() };
    let stores = state.storage.iter().flat_map(|storage| helm::stores(estate, &storage.stored_as));
    let referred = if with_referred { policy.chart_ref.clone() } else { None };
    stores.chain(policy.own_chart.clone()).chain(referred).collect()
}

/// A suspended manager deletes nothing, not even what is its own.
pub fn retirement(estate: &Estate, id: &ObjectId) -> Retirement {
    let patch = if [&*KUSTOMIZATION, &*HELM_RELEASE].contains(&id.kind()) {
        json!({"spec": {"suspend": true}})
    } else {
        json!({"metadata": {"annotations": {OPERATOR_RECONCILE: "disabled"}}})
    };
    Retirement { patch: Some(patch), leftovers: bookkeeping(estate, id, false) }
}
