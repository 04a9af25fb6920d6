//! One object's status, as every command shows it: the findings that `scan` has of it, or else why it has none.

use super::{
    advice::for_one_look,
    ignored::is_ignored,
    object::{Assessment, assess},
    subject::{merge, unjudged_entry, why_unjudged},
};
use crate::{
    index::{Index, TrackedReader},
    model::{Finding, FindingType, Gap, Marks, ObjectId, ReadStatus},
};

/// What an object is, in one word.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Status {
    /// The type of its gravest finding that isn't ignored.
    #[strum(transparent)]
    Finding(FindingType),
    /// It has findings, and all are ignored.
    Ignored,
    Managed,
    Owned,
    Hook,
    Deleting,
    BuiltIn,
    Unmanaged,
    /// It claims a manager whose list can't be read, or leaves its kind out.
    Claimed,
    Absent,
    Excluded,
    Withheld,
    Unknown,
}

impl serde::Serialize for Status {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// An object's status, with what it follows from.
pub struct ObjectStatus {
    pub status: Status,
    /// On every report, each with whether it is ignored. The one that gives the status comes first.
    pub findings: Vec<(Finding, bool)>,
    pub assessment: Assessment,
}

pub fn status(index: &Index, id: &ObjectId) -> ObjectStatus {
    let id = &index.judged_as(id);
    let mut assessment = assess(index, id);
    let from_lists = index.listers(id).filter_map(|(manager, flags)| {
        unjudged_entry(manager, why_unjudged(index, index.manager(manager)?, id)?, id, flags)
    });
    let mut all: Vec<_> = std::mem::take(&mut assessment.findings).into_iter().chain(from_lists).collect();
    all.sort_by(|a, b| a.subject.cmp(&b.subject));
    let merged = all.chunk_by(|a, b| a.subject == b.subject).flat_map(|of_subject| {
        let mut findings = of_subject.to_vec();
        merge(&mut findings);
        findings
    });
    let mut findings: Vec<_> =
        merged.map(|finding| (for_one_look(index, finding.clone()), is_ignored(index, &finding))).collect();
    findings.sort_by_key(|(finding, is_ignored)| (*is_ignored, finding.finding_type()));
    let status = match findings.first() {
        Some((_, true)) => Status::Ignored,
        Some((finding, false)) => Status::Finding(finding.finding_type()),
        None => without_findings(index, id, &assessment),
    };
    ObjectStatus { status, findings, assessment }
}

fn without_findings(index: &Index, id: &ObjectId, assessment: &Assessment) -> Status {
    let is_computed = index.catalog(id.cluster()).kinds.get(id.kind()).is_some_and(|info| info.computed);
    let facts = match (index.read_status(id.at(), id.namespace()), index.facts(id)) {
        (ReadStatus::Excluded, _) => return Status::Excluded,
        (ReadStatus::Gap(Gap::Forbidden), _) => return Status::Withheld,
        (ReadStatus::Gap(_), _) => return Status::Unknown,
        (_, None) => return Status::Absent,
        (_, Some(facts)) => facts,
    };
    let in_order = [
        (is_computed, Status::Excluded),
        (facts.is(Marks::OPAQUE), Status::Unknown),
        (facts.is(Marks::DELETING), Status::Deleting),
        (assessment.is_hook, Status::Hook),
        (assessment.is_member, Status::Managed),
        (assessment.claims().next().is_some(), Status::Claimed),
        (facts.is(Marks::OWNED) || assessment.inferred_owner.is_some(), Status::Owned),
        (facts.is(Marks::BUILT_IN), Status::BuiltIn),
        (TrackedReader::new(index).hidden_managers(id.cluster()).is_some(), Status::Unknown),
    ];
    in_order.into_iter().find(|(holds, _)| *holds).map_or(Status::Unmanaged, |(_, status)| status)
}
