//! Flux's answers to what is asked of every tool.

use super::{
    claims, deletion,
    inventory::{self, SkipsCrds},
    names::{
        HELM_RELEASE, KINDS, KUSTOMIZATION, MARKS, OPERATOR_PRUNE, OPERATOR_SSA, PRUNE, SSA, is_marked, is_skipped,
    },
};
use crate::{
    index::TrackedReader,
    model::{
        Destination, Gap, Interests, Kind, Manager, ManagerKind, Name, ObjectId, Origin, Reason, Route, Settings,
        Stamps, kinds,
    },
    tools::{
        Claim, Document, Estate, InferredOwner, Listing, Metadata, Stamp, Stamped,
        consequences::{Consequences, Request, Retirement},
        field_managers::is_one_of,
        helm,
        tool::{Kept, Tool},
    },
};

pub struct Flux;

impl Tool for Flux {
    fn interests(&self) -> Interests {
        let managers = KINDS.iter().map(|known| {
            let kind = Kind::clone(known.kind);
            let takes_kube_config = kind == *HELM_RELEASE || kind == *KUSTOMIZATION;
            let reaches: fn(&Route) -> bool =
                if takes_kube_config { |route| !route.flux_kube_configs.is_empty() } else { |_| false };
            ManagerKind { owns_storage: kind == *HELM_RELEASE, kind, short_name: known.short_name, reaches }
        });
        Interests { managers: managers.collect(), ..Interests::default() }
    }

    fn tracks_with(&self, label: &str) -> bool {
        label.contains("fluxcd.io/") || label.contains("fluxcd.controlplane.io/")
    }

    fn keep<'a>(&self, _: &ObjectId, metadata: &'a Metadata, kept: &mut Kept<'a>) {
        let is_read = |key: &str| MARKS.contains(&key) || KINDS.iter().any(|known| known.labels.contains(&key));
        kept.labels.extend(metadata.labels.iter().filter(|(key, _)| is_read(key)));
        kept.annotations_named(metadata, &MARKS);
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

    fn misread_as(&self, id: &ObjectId) -> Option<ObjectId> {
        inventory::misread_as(id)
    }

    fn applies_as(&self, kind: &Kind, field_manager: &str, _: &Settings) -> bool {
        KINDS.iter().any(|known| **known.kind == *kind && is_one_of(field_manager, &[known.field_manager]))
    }

    fn stamps(&self, object: &Stamped, _: &[Stamp]) -> Vec<Stamp> {
        claims::stamps(object)
    }

    fn resolve(&self, object: &Stamped, stamp: &Stamp) -> Vec<Claim> {
        claims::resolve(object, stamp)
    }

    fn may_live_elsewhere(&self, kind: &Kind) -> bool {
        *kind == *KUSTOMIZATION || *kind == *HELM_RELEASE
    }

    fn made_for(&self, reader: &TrackedReader, id: &ObjectId, stamps: &Stamps) -> Option<InferredOwner> {
        claims::generated_chart(reader, id, stamps)
    }

    fn is_hook(&self, kind: &Kind, stamps: &Stamps) -> bool {
        *kind == *HELM_RELEASE && helm::is_hook(stamps)
    }

    /// A HelmRelease lists all of a chart's `crds/` even when it is told to skip them.
    fn is_member(&self, entry: &Listing, stamps: Option<&Stamps>) -> bool {
        let may_be_skipped = *entry.object.kind() == *kinds::CRD && entry.state.details.get::<SkipsCrds>().is_some();
        let release = entry.state.storage.as_ref().map(|storage| &storage.stamped_as);
        !may_be_skipped || stamps.zip(release).is_some_and(|(stamps, release)| helm::names(stamps, release))
    }

    fn contests(&self, entry: &Listing, stamps: Option<&Stamps>, all: &[Listing]) -> bool {
        if *entry.manager.kind() == *KUSTOMIZATION {
            return stamps.map_or(!entry.is_unseen, |stamps| !is_skipped(stamps, &[SSA]));
        }
        // Helm installs a chart's crds/ only if they are absent, and doesn't annotate them.
        let is_from_crds_folder = *entry.object.kind() == *kinds::CRD && !stamps.is_some_and(helm::is_annotated);
        !(is_from_crds_folder && all.iter().all(|other| *other.manager.kind() == *HELM_RELEASE))
    }

    /// A stored manifest lacks the chart's `crds/`, which Flux labels and Helm doesn't annotate.
    fn omits(&self, object: &Stamped, manager: &ObjectId) -> Result<bool, Gap> {
        let is_from_storage = object.reader.manager(manager).is_some_and(|state| state.is_from_storage);
        Ok(is_from_storage && *object.id.kind() == *kinds::CRD && !helm::is_annotated(object.stamps))
    }

    fn on_delete(&self, estate: &Estate, id: &ObjectId, request: Request) -> Option<Consequences> {
        deletion::on_delete(estate, id, request)
    }

    fn on_prune(&self, estate: &Estate, manager: &ObjectId, leaving: &[ObjectId]) -> Option<Consequences> {
        deletion::on_prune(estate, manager, leaving)
    }

    fn knows_finalizer(&self, finalizer: &str) -> bool {
        deletion::FINALIZERS.contains(&finalizer)
    }

    /// Helm leaves a CRD of `crds/` alone if it exists, so that one may never be labelled.
    fn holds(&self, estate: &Estate, manager: &ObjectId, object: &ObjectId) -> bool {
        let storage = estate.index.manager(manager).and_then(|record| record.state().storage.as_ref());
        let is_from_crds_folder = || {
            let manifest = storage.and_then(|storage| helm::manifest(estate, &storage.stored_as));
            manifest.is_some_and(|manifest| !manifest.contains(object))
        };
        estate.index.facts(object).is_some_and(|facts| {
            deletion::is_labelled_for(&facts.stamps, manager) || *object.kind() == *kinds::CRD && is_from_crds_folder()
        })
    }

    fn retirement(&self, estate: &Estate, manager: &ObjectId) -> Retirement {
        deletion::retirement(estate, manager)
    }

    fn bookkeeping(&self, estate: &Estate, manager: &ObjectId) -> Vec<ObjectId> {
        deletion::bookkeeping(estate, manager, true)
    }

    fn keep_mark(&self, stamps: &Stamps) -> Option<Reason> {
        if [PRUNE, OPERATOR_PRUNE].iter().any(|key| is_marked(stamps, key, "disabled")) {
            return Some(Reason::KeepPolicy);
        }
        is_skipped(stamps, &[SSA, OPERATOR_SSA]).then_some(Reason::Skipped)
    }
}
