//! Between the model and the API's types, both ways: a new leader goes on from what is stored.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};

use super::conditions::{COMPLETE, SETTLING};
use crate::{
    api::{self, ObjectReference, OwnershipReportStatus, Summary},
    index::{GapRecord, Index},
    model::{ClusterKind, Destination, Finding, FindingType, FindingTypes, Kind, Name, ObjectId, Origin, Reason, Uid},
    verdict::{Counts, Headline, LastKnown, MembershipReason, Published, Settled, messages},
};

pub fn reference(id: &ObjectId) -> ObjectReference {
    ObjectReference {
        group: id.kind().group().into(),
        kind: id.kind().name().into(),
        namespace: id.namespace().to_string(),
        name: id.name().into(),
        uid: String::new(),
        cluster: id.cluster().to_string(),
    }
}

/// With the UID, if the object is live.
pub fn live_reference(index: &Index, id: &ObjectId) -> ObjectReference {
    ObjectReference { uid: index.facts(id).map(|facts| facts.uid.to_string()).unwrap_or_default(), ..reference(id) }
}

pub fn object_id(reference: &ObjectReference) -> ObjectId {
    let kind = Kind::new(&reference.group, &reference.kind);
    ClusterKind::new(&(*reference.cluster).into(), &kind).id(&reference.namespace, &reference.name)
}

pub fn finding(Published { finding, since }: &Published) -> api::Finding {
    let uid = finding.uid.to_string();
    api::Finding {
        type_: finding.finding_type().to_string(),
        reason: finding.reason.as_str().into(),
        object: ObjectReference { uid, ..reference(&finding.object) },
        related: finding.related.iter().map(reference).collect(),
        suspected: finding.suspected.iter().map(|kind| kind.to_string()).collect(),
        field_manager: finding.field_manager.as_ref().map(Name::to_string),
        held_by: finding.held_by.as_ref().map(reference),
        since: Some(Time(*since)),
        message: messages::of_finding(finding),
    }
}

/// The findings that this version understands.
pub fn published(subject: &ObjectId, stored: &[api::Finding]) -> Vec<Published> {
    let understood = stored.iter().filter_map(|stored| {
        let mut finding = Finding {
            uid: Uid::parse(&stored.object.uid),
            related: stored.related.iter().map(object_id).collect(),
            suspected: stored.suspected.iter().filter_map(|kind| kind.parse().ok()).collect(),
            field_manager: stored.field_manager.as_deref().map(Name::from),
            held_by: stored.held_by.as_ref().map(object_id),
            ..Finding::new(subject, Reason::parse(&stored.type_, &stored.reason)?, &object_id(&stored.object))
        };
        if messages::of_finding(&finding) != stored.message {
            finding = finding.advising(&stored.message);
        }
        Some(Published { finding, since: stored.since.as_ref()?.0 })
    });
    understood.collect()
}

pub fn gap(record: &GapRecord) -> api::Gap {
    let kind = &record.at.kind;
    api::Gap {
        group: kind.group().into(),
        kind: kind.name().into(),
        namespace: String::new(),
        except_namespace: record.except.as_deref().unwrap_or_default().into(),
        name: record.name.as_deref().unwrap_or_default().into(),
        cluster: record.at.cluster.to_string(),
        reason: <&str>::from(record.reason).into(),
    }
}

/// What a stored gap is about: a kind, and perhaps one name.
pub fn gap_subject(gap: &api::Gap) -> (ClusterKind, Option<Name>) {
    (
        ClusterKind::new(&(*gap.cluster).into(), &Kind::new(&gap.group, &gap.kind)),
        (!gap.name.is_empty()).then(|| (*gap.name).into()),
    )
}

pub fn destination(destination: &Destination) -> api::Destination {
    let Destination { cluster, name, server, namespace, kube_config } = destination;
    let [cluster, name, server, namespace, kube_config] =
        [cluster, name, server, namespace, kube_config].map(Name::to_string);
    api::Destination { name, server, namespace, kube_config, cluster }
}

pub fn last_known(LastKnown { origin, gone_since }: &LastKnown) -> api::LastKnown {
    let [repository, path, revision] = [&origin.repository, &origin.path, &origin.revision].map(Name::to_string);
    api::LastKnown { repository, path, revision, gone_since: Some(Time(*gone_since)) }
}

impl Summary {
    pub(crate) fn of_type(&mut self, kind: FindingType) -> &mut u32 {
        match kind {
            FindingType::Orphaned => &mut self.orphaned,
            FindingType::Missing => &mut self.missing,
            FindingType::Contested => &mut self.contested,
            FindingType::DanglingOwner => &mut self.dangling_owners,
            FindingType::Undetermined => &mut self.undetermined,
            FindingType::Retained => &mut self.retained,
            FindingType::Remote => &mut self.remote,
            FindingType::Unmanaged => &mut self.unmanaged,
        }
    }

    pub(crate) fn count(mut self, kind: FindingType) -> u32 {
        *self.of_type(kind)
    }

    pub(crate) fn add(&mut self, other: &Self) {
        for kind in FindingTypes::ALL.iter() {
            *self.of_type(kind) = self.count(kind).saturating_add(other.count(kind));
        }
        self.members = self.members.saturating_add(other.members);
        self.claimed = self.claimed.saturating_add(other.claimed);
        self.unchecked = self.unchecked.saturating_add(other.unchecked);
        self.ignored = self.ignored.saturating_add(other.ignored);
    }
}

pub fn summary(settled: &Settled) -> Summary {
    let Counts { members, claimed, unchecked, ignored, more } = settled.counts;
    let mut summary = Summary { members, claimed, unchecked, ignored, ..Summary::default() };
    for kind in FindingTypes::ALL.iter() {
        *summary.of_type(kind) = more[kind];
    }
    for published in &settled.findings {
        let count = summary.of_type(published.finding.finding_type());
        *count = count.saturating_add(1);
    }
    summary
}

/// All but its data.
pub fn settled(subject: &ObjectId, status: &OwnershipReportStatus) -> Settled {
    let name = |text: &String| Name::from(&**text);
    let reason =
        |text: &str| text.parse().map(MembershipReason::Fault).or(text.parse().map(MembershipReason::Gap)).ok();
    let headline = Headline {
        membership: status.membership.as_ref().and_then(|text| text.parse().ok()),
        reason: status.membership_reason.as_deref().and_then(reason),
        malformed_at: status.malformed_at.as_ref().map(name),
        destination: status.destination.as_ref().map(|stored| Destination {
            cluster: name(&stored.cluster),
            name: name(&stored.name),
            server: name(&stored.server),
            namespace: name(&stored.namespace),
            kube_config: name(&stored.kube_config),
        }),
        project: status.project.as_ref().map(name),
        last_known: status.last_known.as_ref().and_then(|stored| {
            let origin = Origin {
                repository: name(&stored.repository),
                path: name(&stored.path),
                revision: name(&stored.revision),
            };
            Some(Box::new(LastKnown { origin, gone_since: stored.gone_since.as_ref()?.0 }))
        }),
        doubt: status.doubt_reason.as_ref().map(name),
        gap: status.gap_reason.as_ref().and_then(|text| text.parse().ok()),
    };
    let findings = published(subject, &status.findings);
    let Summary { members, claimed, unchecked, ignored, .. } = status.summary;
    let mut counts = Counts { members, claimed, unchecked, ignored, ..Counts::default() };
    for kind in FindingTypes::ALL.iter() {
        let named = findings.iter().filter(|published| published.finding.finding_type() == kind).count();
        counts.more[kind] = status.summary.count(kind).saturating_sub(named as u32);
    }
    Settled {
        headline,
        counts,
        findings,
        settling: settling(&status.conditions),
        doubt_has_lasted: true,
        ..Settled::default()
    }
}

fn settling(conditions: &[Condition]) -> FindingTypes {
    let kinds = conditions.iter().filter(|condition| condition.reason == SETTLING).map(|condition| &*condition.type_);
    kinds
        .filter_map(|kind| if kind == COMPLETE { Some(FindingType::Undetermined) } else { kind.parse().ok() })
        .collect()
}
