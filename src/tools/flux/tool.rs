//! Flux's answers to what is asked of every tool.

use serde_json::json;

use super::{
    claims,
    deletion::FluxManager,
    inventory,
    names::{
        FINALIZERS, FORCE, HELM_RELEASE, KINDS, KUSTOMIZATION, MARKS, OPERATOR_PRUNE, OPERATOR_RECONCILE, OPERATOR_SSA,
        PRUNE, RESOURCE_SET, SSA, is_labelled_for, is_marked, is_skipped,
    },
    specs,
};
use crate::{
    index::{Index, TrackedReader},
    model::{
        ConfigObject, ConfigRole, Destination, Gap, Interests, Kind, Manager, ManagerKind, Name, ObjectId, Origin,
        Reason, Route, Settings, Spec, Stamps, Version, Why, kinds,
    },
    tools::{
        Claim, Document, InferredOwner, Listing, Lookup, Metadata, Stamp, Stamped,
        consequences::{Consequences, Removal, Request, Retirement},
        field_managers::is_one_of,
        helm,
        refusals::may_ever_be_refused,
        traits::{Claiming, Deleting, Kept, ListRules, Reading, Retiring},
    },
};

pub struct Flux;

fn is_own_key(key: &str) -> bool {
    MARKS.contains(&key) || KINDS.iter().any(|known| known.labels.contains(&key))
}

impl Reading for Flux {
    fn name(&self) -> &'static str {
        "Flux"
    }

    fn interests(&self) -> Interests {
        let managers = KINDS.iter().map(|known| {
            let kind = Kind::clone(known.kind);
            let takes_kube_config = kind == *HELM_RELEASE || kind == *KUSTOMIZATION;
            let reaches: fn(&Route) -> bool =
                if takes_kube_config { |route| !route.flux_kube_configs.is_empty() } else { |_| false };
            ManagerKind { owns_storage: kind == *HELM_RELEASE, kind, short_name: known.short_name, reaches }
        });
        let controllers = KINDS.iter().filter(|known| **known.kind != *RESOURCE_SET).map(|known| ConfigObject {
            kind: kinds::DEPLOYMENT.clone(),
            name: known.field_manager.into(),
            configures: Kind::clone(known.kind),
            role: ConfigRole::Workload,
        });
        Interests { managers: managers.collect(), configs: controllers.collect(), ..Interests::default() }
    }

    fn tracks_with(&self, label: &str) -> bool {
        label.contains("fluxcd.io/") || label.contains("fluxcd.controlplane.io/")
    }

    fn keep<'a>(&self, _: &ObjectId, metadata: &'a Metadata, kept: &mut Kept<'a>) {
        kept.labels.extend(metadata.labels.iter().filter(|(key, _)| is_own_key(key)));
        kept.annotations_named(metadata, &MARKS);
        kept.mark_if_part_of(metadata, "flux");
    }

    fn read_manager(&self, id: &ObjectId, document: &Document, settings: &Settings) -> Option<Manager> {
        Some(inventory::read(id, document, settings))
    }

    fn origin(&self, id: &ObjectId, document: &Document) -> Origin {
        inventory::origin(id, document)
    }

    fn target(&self, id: &ObjectId, destination: &Destination, settings: &Settings) -> Option<Name> {
        inventory::target(id, destination, settings)
    }

    fn read_spec(&self, id: &ObjectId, document: &Document, _: &Settings) -> Option<Spec> {
        let is_own = KINDS.iter().any(|known| **known.kind == *id.kind());
        // These two say in their spec what they delete.
        let is_cut_short = document.spec.is_null() && [&*KUSTOMIZATION, &*HELM_RELEASE].contains(&id.kind());
        (is_own && !is_cut_short).then(|| Spec::Flux(Box::new(specs::read(id, document))))
    }

    fn version_run_by(&self, workload: &ObjectId, document: &Document) -> Option<Version> {
        specs::version_run_by(workload, document)
    }
}

impl Claiming for Flux {
    fn applies_as(&self, kind: &Kind, field_manager: &str, _: &Settings) -> bool {
        KINDS.iter().any(|known| **known.kind == *kind && is_one_of(field_manager, &[known.field_manager]))
    }

    fn stamps(&self, object: &Stamped, _: &[Stamp]) -> Vec<Stamp> {
        claims::stamps(object)
    }

    fn resolve(&self, object: &Stamped, stamp: &Stamp) -> Vec<Claim> {
        claims::resolve(object, stamp)
    }

    fn writes_key(&self, key: &str) -> bool {
        is_own_key(key)
    }

    fn made_for(&self, reader: &TrackedReader, id: &ObjectId, stamps: &Stamps) -> Option<InferredOwner> {
        claims::generated_chart(reader, id, stamps)
    }
}

impl ListRules for Flux {
    fn is_hook(&self, kind: &Kind, stamps: &Stamps) -> bool {
        *kind == *HELM_RELEASE && helm::is_hook(stamps)
    }

    /// A HelmRelease lists all of a chart's `crds/` even when it is told to skip them.
    fn is_member(&self, entry: &Listing, stamps: Option<&Stamps>) -> bool {
        let may_be_skipped = *entry.object.kind() == *kinds::CRD && entry.state.skips_crds;
        let release = entry.state.storage.as_ref().map(|storage| &storage.stamped_as);
        !may_be_skipped || stamps.zip(release).is_some_and(|(stamps, release)| helm::names_release(stamps, release))
    }

    /// A stored manifest lacks the chart's `crds/`, which Flux labels and Helm doesn't annotate.
    fn omits(&self, object: &Stamped, manager: &ObjectId) -> Result<bool, Gap> {
        let is_from_storage = object.reader.manager(manager).is_some_and(|state| state.is_from_storage);
        Ok(is_from_storage && *object.id.kind() == *kinds::CRD && !helm::is_annotated(object.stamps))
    }

    fn keep_mark(&self, stamps: &Stamps) -> Option<Reason> {
        if [PRUNE, OPERATOR_PRUNE].iter().any(|key| is_marked(stamps, key, "disabled")) {
            return Some(Reason::KeepPolicy);
        }
        is_skipped(stamps, &[SSA, OPERATOR_SSA]).then_some(Reason::Skipped)
    }
}

impl Deleting for Flux {
    fn on_delete(&self, lookup: &Lookup, id: &ObjectId, request: Request) -> Option<Consequences> {
        Some(FluxManager::of(lookup, id)?.delete(request))
    }

    /// Helm deletes by name, and the others only what is labelled for them.
    fn leaves_alone(&self, lookup: &Lookup, manager: &ObjectId, member: &ObjectId) -> bool {
        let Ok(Some(stamps)) = lookup.live(member) else { return false };
        *manager.kind() != *HELM_RELEASE && !is_labelled_for(stamps, manager)
    }

    fn on_prune(&self, lookup: &Lookup, manager: &ObjectId, leaving: &[ObjectId]) -> Option<Consequences> {
        FluxManager::of(lookup, manager).filter(|_| !leaving.is_empty()).map(|own| own.prune(leaving))
    }

    fn may_recreate(&self, lookup: &Lookup, manager: &ObjectId, object: &ObjectId) -> Option<Why> {
        let (Spec::Flux(spec), stamps) = (lookup.index.spec(manager)?, &lookup.index.facts(object)?.stamps) else {
            return None;
        };
        if *manager.kind() == *HELM_RELEASE {
            return helm::is_replaced_by_upgrades(object, stamps).then_some(Why::HookReplaced);
        }
        let is_forced = (spec.forces || is_marked(stamps, FORCE, "enabled")) && !is_skipped(stamps, &[SSA]);
        (is_forced && may_ever_be_refused(lookup.index, object)).then_some(Why::Recreated)
    }

    fn bears_on(&self, index: &Index, id: &ObjectId) -> Vec<ObjectId> {
        let (Some(Spec::Flux(spec)), Some(record)) = (index.spec(id), index.manager(id)) else {
            // A release is uninstalled with the HelmRelease that runs it.
            return TrackedReader::new(index).stamp_owner(id).cloned().into_iter().collect();
        };
        let release = record.state().storage.iter().map(|storage| &storage.stored_as);
        spec.account.iter().chain(&spec.kube_config).chain(release).cloned().collect()
    }

    fn advised_mark(&self, manager: &Kind, _: Removal) -> Option<&'static str> {
        match manager {
            kind if *kind == *HELM_RELEASE => Some(helm::KEEP_MARK),
            kind if *kind == *KUSTOMIZATION => Some("kustomize.toolkit.fluxcd.io/prune: disabled"),
            kind => KINDS.iter().any(|known| **known.kind == *kind).then_some("fluxcd.controlplane.io/prune: disabled"),
        }
    }

    fn why_it_keeps(&self, manager: &Kind, member: &Kind, why: Why) -> Option<&'static str> {
        let is_from_crds_folder = *manager == *HELM_RELEASE && *member == *kinds::CRD && why == Why::NotInManifest;
        is_from_crds_folder.then_some("Helm doesn't delete the CRDs in a chart's `crds` folder.")
    }

    fn knows_finalizer(&self, finalizer: &str) -> bool {
        FINALIZERS.contains(&finalizer)
    }
}

impl Retiring for Flux {
    /// Two kinds of object are never labelled again: one marked `IfNotPresent`, and a CRD of a chart's `crds/`.
    fn holds(&self, lookup: &Lookup, manager: &ObjectId, object: &ObjectId) -> bool {
        let Some(facts) = lookup.index.facts(object) else { return false };
        let storage = lookup.index.manager(manager).and_then(|record| record.state().storage.as_ref());
        let is_left_alone = match storage {
            Some(storage) => {
                let manifest = || helm::manifest(lookup, &storage.stored_as);
                *object.kind() == *kinds::CRD && manifest().is_ok_and(|manifest| !manifest.contains(object))
            }
            None if *manager.kind() == *KUSTOMIZATION => is_marked(&facts.stamps, SSA, "IfNotPresent"),
            None => is_marked(&facts.stamps, OPERATOR_SSA, "IfNotPresent"),
        };
        is_labelled_for(&facts.stamps, manager) || is_left_alone
    }

    /// A suspended manager deletes nothing, not even what is its own.
    fn retirement(&self, lookup: &Lookup, manager: &ObjectId) -> Retirement {
        let patch = if [&*KUSTOMIZATION, &*HELM_RELEASE].contains(&manager.kind()) {
            json!({"spec": {"suspend": true}})
        } else {
            json!({"metadata": {"annotations": {OPERATOR_RECONCILE: "disabled"}}})
        };
        let own = FluxManager::of(lookup, manager);
        let leftovers = own.iter().flat_map(|own| own.stores().into_iter().chain(own.spec.own_chart.clone()));
        Retirement { patch: Some(patch), leftovers: leftovers.collect(), obstacles: Vec::new() }
    }

    fn bookkeeping(&self, lookup: &Lookup, manager: &ObjectId) -> Vec<ObjectId> {
        let Some(own) = FluxManager::of(lookup, manager) else { return Vec::new() };
        own.stores().into_iter().chain(own.spec.own_chart.clone()).chain(own.spec.chart_ref.clone()).collect()
    }
}
