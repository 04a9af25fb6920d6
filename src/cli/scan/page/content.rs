//! All that the page shows. `browser/content.d.ts` describes the same to its scripts.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::jiff::Timestamp;
use serde::Serialize;

use super::{
    data::{self, DataCard},
    deletion::{Deletion, Deletions},
    holders::Holders,
    objects::ObjectTable,
};
use crate::{
    api::{Finding, OwnershipReport},
    cli::{
        flags::Invocation,
        gaps,
        scan::{
            shown::{Shown, why_unchecked},
            table::{distinct, type_of},
        },
    },
    index::Index,
    model::{FindingType, LOCAL, ObjectId, text::printable},
    report::{CLEAN, DATA_EXPOSED, object_id, status_of},
    tools::{Lookup, renderer_of, short_name},
    verdict::{Graph, Relation},
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Content {
    cluster: String,
    taken_at: String,
    is_filtered: bool,
    objects_read: usize,
    /// By type. A contested object counts once.
    totals: BTreeMap<&'static str, usize>,
    gaps: Vec<String>,
    /// A kind that may hold data, or delete it, wasn't read.
    is_data_unknown: bool,
    /// The gravest first.
    data: Vec<DataCard>,
    /// Each with what it saves.
    edits: Vec<[String; 2]>,
    /// Each kind's plural and short names.
    aliases: BTreeMap<String, String>,
    /// The objects that no manager holds.
    unheld: Vec<usize>,
    /// The keys of the labels that managers can be grouped by.
    labels: Vec<String>,
    subjects: Vec<PageSubject>,
    objects: ObjectTable,
}

/// A manager, a set of them, or a place with findings that are no manager's.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct PageSubject {
    /// `None` for the cluster itself.
    object: Option<usize>,
    tool: Option<&'static str>,
    membership: Option<String>,
    /// Where it applies by default, or else where it is.
    namespace: String,
    labels: BTreeMap<String, String>,
    why_unchecked: Option<String>,
    findings: Vec<FindingGroup>,
    /// Its report is clean, and rules out that any data is at risk.
    is_clean: bool,
    parents: Vec<usize>,
    members: Vec<usize>,
    /// What it holds through the members, such as Pods.
    inherited: Vec<usize>,
    deletion: Option<Deletion>,
}

/// Findings that share a message.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FindingGroup {
    r#type: &'static str,
    is_problem: bool,
    reason: String,
    message: String,
    items: Vec<FoundObject>,
}

#[derive(Serialize)]
struct FoundObject {
    object: usize,
    /// The other managers, or the owners.
    related: Vec<usize>,
    /// How many more managers list it.
    more: usize,
}

struct Collector<'a> {
    index: &'a Index,
    objects: ObjectTable,
    invocation: &'a Invocation,
    deletions: Deletions<'a>,
    holders: Holders<'a>,
    /// The parents that generate managers. They have no report.
    sets: BTreeSet<ObjectId>,
}

impl Content {
    pub fn of<'a>(
        shown: &Shown<'a>,
        lookup: &'a Lookup<'a>,
        cluster: &str,
        now: Timestamp,
        invocation: &'a Invocation,
    ) -> Self {
        let index = shown.index;
        let of_cluster = shown.snapshot.cluster.status.as_ref();
        let mut collector = Collector {
            index,
            objects: ObjectTable::default(),
            invocation,
            deletions: Deletions::new(lookup),
            holders: Holders::of(index),
            sets: BTreeSet::new(),
        };
        let mut subjects: Vec<_> = shown.snapshot.reports.iter().map(|report| collector.of_report(report)).collect();
        subjects.extend(collector.sets.clone().iter().map(|set| collector.of_object(set)));
        let findings = collector.groups(of_cluster.map_or(&[], |status| &status.findings));
        subjects.extend((!findings.is_empty()).then(|| PageSubject { findings, ..PageSubject::default() }));
        let mut totals = BTreeMap::new();
        for (_, finding) in distinct(shown).iter() {
            *totals.entry(type_of(finding).into()).or_default() += 1;
        }
        let (risks, data) = data::at_risk(shown, invocation, &mut collector.objects);
        let unheld = collector.holders.unheld.iter().copied().filter(|id| shown.filter.shows_unheld(id));
        let unread = [of_cluster.map_or(&[][..], |status| &status.gaps), &risks.gaps].concat();
        Self {
            cluster: printable(cluster).into(),
            taken_at: now.strftime("%F %H:%M UTC").to_string(),
            is_filtered: shown.filter.is_set(),
            objects_read: index.live_objects(),
            totals,
            gaps: gaps::by_reason(&unread),
            is_data_unknown: !risks.gaps.is_empty(),
            data,
            edits: risks.edits.into_iter().map(|edit| [edit.advice, edit.what_it_saves]).collect(),
            aliases: aliases(index),
            unheld: collector.objects.positions(unheld),
            labels: index.settings.propagate_labels.iter().map(|label| label.0.clone()).collect(),
            subjects,
            objects: collector.objects,
        }
    }
}

fn aliases(index: &Index) -> BTreeMap<String, String> {
    let mut aliases = BTreeMap::new();
    for (kind, info) in &index.catalog(&LOCAL).kinds {
        let names = info.short_names.iter().map(String::as_str).chain([&*info.plural, short_name(kind)]);
        aliases.extend(names.map(|name| (name.to_owned(), kind.name().to_lowercase())));
    }
    aliases
}

impl Collector<'_> {
    fn of_report(&mut self, report: &OwnershipReport) -> PageSubject {
        let id = object_id(&report.spec.subject);
        let mut subject = self.of_object(&id);
        let labels = report.metadata.labels.iter().flatten().filter(|(key, _)| self.index.settings.propagates(key));
        subject.labels = labels.map(|(key, value)| (key.clone(), printable(value).into())).collect();
        let Some(status) = &report.status else { return subject };
        if let Some(destination) = status.destination.as_ref().filter(|place| !place.namespace.is_empty()) {
            subject.namespace = printable(&destination.namespace).into();
        }
        PageSubject {
            is_clean: [(CLEAN, "True"), (DATA_EXPOSED, "False")]
                .iter()
                .all(|&(kind, wanted)| status_of(&status.conditions, kind) == Some(wanted)),
            membership: status.membership.clone(),
            why_unchecked: why_unchecked(self.index, &id, status),
            findings: self.groups(&status.findings),
            ..subject
        }
    }

    fn of_object(&mut self, id: &ObjectId) -> PageSubject {
        let object = Some(self.objects.position(id));
        let Some(tool) = renderer_of(id.kind()) else {
            return PageSubject { object, namespace: printable(id.name()).into(), ..PageSubject::default() };
        };
        let graph = Graph(self.index);
        self.sets.extend(graph.generators(id));
        let held = graph.children(id).into_iter().filter(|edge| edge.relation >= Relation::Generated);
        let members: BTreeSet<_> = held.map(|edge| edge.to).collect();
        let inherited = self.holders.inherited.remove(id).unwrap_or_default();
        PageSubject {
            object,
            tool: Some(tool.name()),
            namespace: printable(id.namespace()).into(),
            parents: self.objects.positions(&graph.nested_in(id)),
            members: self.objects.positions(&members),
            inherited: self.objects.positions(inherited.into_iter().filter(|id| !members.contains(id))),
            deletion: self.deletions.of(id, self.invocation, &mut self.objects),
            ..PageSubject::default()
        }
    }

    /// Problems first.
    fn groups(&mut self, findings: &[Finding]) -> Vec<FindingGroup> {
        let mut by_message = BTreeMap::<(FindingType, &String, &String), Vec<_>>::new();
        for finding in findings {
            let related: Vec<_> = finding.related.iter().map(object_id).collect();
            let id = object_id(&finding.object);
            let is_contested = type_of(finding) == FindingType::Contested;
            let more = if is_contested { self.index.listers(&id).count().saturating_sub(1 + related.len()) } else { 0 };
            let found =
                FoundObject { object: self.objects.position(&id), related: self.objects.positions(&related), more };
            by_message.entry((type_of(finding), &finding.reason, &finding.message)).or_default().push(found);
        }
        let groups = by_message.into_iter().map(|((kind, reason, message), items)| FindingGroup {
            r#type: kind.into(),
            is_problem: kind.is_problem(),
            reason: reason.clone(),
            message: message.clone(),
            items,
        });
        let mut groups: Vec<_> = groups.collect();
        groups.sort_by_key(|group| !group.is_problem);
        groups
    }
}
