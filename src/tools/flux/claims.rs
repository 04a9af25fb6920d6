//! Flux's labels, and the managers that they name.

use super::names::{HELM_CHART, HELM_RELEASE, HELM_RELEASE_LABELS, KINDS, KUSTOMIZATION, SSA, is_skipped};
use crate::{
    index::{Absence, TrackedReader},
    model::{ClusterKind, Kind, Name, ObjectId, ReadStatus, Stamps, kinds},
    tools::{
        Claim, ClaimedState, InferredOwner, Listing, Ownership, Stamp, Stamped, field_managers::is_one_of, helm,
        json::MAX_NAME,
    },
};

pub fn stamps(object: &Stamped) -> Vec<Stamp> {
    let label = |key| object.stamps.label_pair(key).filter(|pair| (1..=MAX_NAME).contains(&pair.value.len()));
    let found = KINDS.iter().filter_map(|known| {
        let name = label(known.labels[0])?;
        let namespace = label(known.labels[1])?;
        Some(Stamp {
            kind: Kind::clone(known.kind),
            namespace: Some(namespace.value.clone()),
            name: name.value.clone(),
            source: name.clone(),
            is_label: true,
            names_its_object: false,
            ignored_because: object.inherited(name, |author| is_one_of(author, &[known.field_manager])),
            runs_helm_as: (**known.kind == *HELM_RELEASE).then_some(known.field_manager),
        })
    });
    found.collect()
}

pub fn resolve(object: &Stamped, stamp: &Stamp) -> Vec<Claim> {
    let manager_clusters = object.reader.manager_clusters(object.id.cluster(), &stamp.kind);
    let found = object.named_by(stamp, &manager_clusters);
    if !found.is_empty() {
        return object.claims_on(found);
    }
    let mut claim = object.absent(stamp, &manager_clusters, |_| true, |_| Name::default());
    if stamp.kind == *HELM_RELEASE && claim.claimed_state == ClaimedState::Absent(Absence::Gone) {
        claim.claimed_state = ClaimedState::Absent(absence_of_helm_release(object, &claim.manager));
    }
    vec![claim]
}

/// AKS installs its add-ons with a Flux that runs outside the cluster. Their HelmReleases name a namespace that was
/// never here, and their Helm releases are live.
fn absence_of_helm_release(object: &Stamped, manager: &ObjectId) -> Absence {
    let reader = object.reader;
    let Some(namespace) = manager.namespace_id().filter(|namespace| reader.object(namespace).is_none()) else {
        return Absence::Gone;
    };
    if manager.cluster() != object.id.cluster() {
        return Absence::Gone;
    }
    let Some(release) = helm::named_release(object) else {
        // A hook or a CRD from crds/ has no annotations, so its siblings must tell.
        let hidden = || helm::stored_anywhere_gap(reader, object.id.cluster());
        return if reader.is_proven_elsewhere(manager) {
            Absence::External
        } else {
            hidden().map_or(Absence::Gone, Absence::Unknown)
        };
    };
    match (helm::storage_status(reader, &release), reader.evidence_status(namespace.at(), "").gap()) {
        (ReadStatus::Read, _) if !reader.is_live(&release) => Absence::Gone,
        (ReadStatus::Gap(gap), _) | (_, Some(gap)) => Absence::Unknown(gap),
        _ => Absence::Elsewhere,
    }
}

/// The HelmChart that a HelmRelease generates. One that a chart templates has Helm's annotations too.
pub fn generated_chart(reader: &TrackedReader, id: &ObjectId, stamps: &Stamps) -> Option<InferredOwner> {
    if *id.kind() != *HELM_CHART || helm::is_annotated(stamps) {
        return None;
    }
    let [name, namespace] = HELM_RELEASE_LABELS.map(|key| stamps.label(key));
    let owner = ClusterKind::new(id.cluster(), &HELM_RELEASE).id(namespace?, name?);
    let may_exist = reader.manager(&owner).is_some() || reader.manager_gap(&owner).is_some();
    Some(InferredOwner { id: owner, ownership: if may_exist { Ownership::Internal } else { Ownership::Owned } })
}

/// Whether a member's entry says that its manager applies it, and so competes with `all` the others that do.
pub fn contests(entry: &Listing, stamps: Option<&Stamps>, all: &[Listing]) -> bool {
    if *entry.manager.kind() == *KUSTOMIZATION {
        return stamps.map_or(!entry.is_unseen, |stamps| !is_skipped(stamps, &[SSA]));
    }
    if *entry.manager.kind() != *HELM_RELEASE {
        return true;
    }
    // Helm installs a chart's crds/ only if they are absent, and doesn't annotate them.
    let is_from_crds_folder = *entry.object.kind() == *kinds::CRD && !stamps.is_some_and(helm::is_annotated);
    !(is_from_crds_folder && all.iter().all(|other| *other.manager.kind() == *HELM_RELEASE))
}
