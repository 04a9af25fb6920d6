//! `scan` for people: problems by manager, then totals, then what couldn't be read.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use super::{details, filter::Filter, sections};
use crate::{
    api::{Finding, Gap, ObjectReference},
    cli::terminal::{BOLD, DIM, GOOD, counted, paint, paragraph, style_of},
    index::Index,
    model::{FindingType, FindingTypes, text::printable},
    report::{Snapshot, object_id},
    verdict::Graph,
};

/// Of findings that only inform, so that they don't bury the problems.
const MAX_SHOWN: usize = 5;

fn type_of(finding: &Finding) -> FindingType {
    finding.type_.parse().unwrap_or(FindingType::Undetermined)
}

fn title(subject: Option<&ObjectReference>) -> String {
    subject.map_or("Cluster-scoped objects".into(), |subject| object_id(subject).to_string())
}

pub fn grouped(out: &mut dyn Write, snapshot: &Snapshot, filter: &Filter, objects: usize) -> io::Result<()> {
    let problems = FindingTypes::ALL.iter().filter(|kind| kind.is_problem()).collect();
    let others = match filter.types() {
        FindingTypes::NONE => {
            [FindingType::Undetermined, FindingType::Retained, FindingType::Unmanaged].into_iter().collect()
        }
        asked => asked.iter().filter(|kind| !kind.is_problem()).collect(),
    };
    for types in [problems, others] {
        for (subject, findings) in sections(snapshot) {
            let mut by_reason = BTreeMap::<_, Vec<_>>::new();
            for finding in findings.iter().filter(|finding| FindingTypes::has(types, type_of(finding))) {
                by_reason.entry((type_of(finding), &finding.reason, &finding.message)).or_default().push(finding);
            }
            if !by_reason.is_empty() {
                writeln!(out, "{}", paint(BOLD, title(subject)))?;
                by_reason
                    .values()
                    .try_for_each(|findings| group(out, findings, filter.types() != FindingTypes::NONE))?;
                writeln!(out)?;
            }
        }
    }
    summary(out, snapshot, filter, objects)
}

fn group(out: &mut dyn Write, findings: &[&Finding], was_asked_for: bool) -> io::Result<()> {
    let (kind, reason) = (type_of(findings[0]), &findings[0].reason);
    let label = format!("{} {reason}:", paint(style_of(kind), kind));
    paragraph(out, "  ", 2, &format!("{label} {}", findings[0].message))?;
    let is_whole = kind.is_problem() || kind == FindingType::Unmanaged || was_asked_for;
    let shown = if is_whole { findings.len() } else { MAX_SHOWN };
    for finding in findings.iter().take(shown) {
        let related: Vec<_> = finding.related.iter().map(|other| object_id(other).to_string()).collect();
        let is_owner =
            kind == FindingType::DanglingOwner || finding.suspected.iter().any(|kind| kind == "DanglingOwner");
        let note = if related.is_empty() {
            String::new()
        } else {
            paint(DIM, format!(", {} {}", if is_owner { "owner" } else { "also" }, related.join(", ")))
        };
        paragraph(out, "    ", 8, &format!("{}{note}", object_id(&finding.object)))?;
    }
    if findings.len() > shown {
        writeln!(out, "    {}", paint(DIM, format!("and {} more (--type {kind} shows them)", findings.len() - shown)))?;
    }
    Ok(())
}

pub fn wide(out: &mut dyn Write, snapshot: &Snapshot, filter: &Filter, index: &Index) -> io::Result<()> {
    let mut rows: Vec<_> =
        sections(snapshot).flat_map(|(subject, all)| all.iter().map(move |finding| (subject, finding))).collect();
    rows.sort_by_key(|(_, finding)| !type_of(finding).is_problem());
    if !rows.is_empty() {
        let graph = Graph::new(index);
        let mut table = tabwriter::TabWriter::new(&mut *out).padding(3);
        writeln!(table, "SUBJECT\tTYPE\tREASON\tOBJECT\tAPIVERSION\tCREATED\tDEPENDENTS\tRELATED")?;
        for (subject, finding) in rows {
            let object = details(index, &graph, finding);
            let related = finding.related.iter().map(|other| object_id(other).to_string()).reduce(|a, b| a + ", " + &b);
            let cells = [
                object.api_version,
                object.creation_timestamp,
                object.dependents.map(|count| count.to_string()),
                related,
            ];
            let cells = cells.map(|cell| cell.map_or("-".into(), |cell| printable(&cell).into_owned())).join("\t");
            writeln!(
                table,
                "{}\t{}\t{}\t{}\t{cells}",
                title(subject),
                finding.type_,
                finding.reason,
                object_id(&finding.object)
            )?;
        }
        writeln!(table)?;
        table.flush()?;
    }
    summary(out, snapshot, filter, index.live_objects())
}

fn summary(out: &mut dyn Write, snapshot: &Snapshot, filter: &Filter, objects: usize) -> io::Result<()> {
    let statuses =
        || snapshot.reports.iter().filter_map(|report| Some((&report.spec.subject, report.status.as_ref()?)));
    let gaps = snapshot.cluster.status.as_ref().map_or(&[][..], |status| &status.gaps);
    let (mut by_type, mut by_membership) = (BTreeMap::<_, usize>::new(), BTreeMap::<_, usize>::new());
    sections(snapshot)
        .flat_map(|(_, findings)| findings)
        .for_each(|finding| *by_type.entry(type_of(finding)).or_default() += 1);
    statuses()
        .filter_map(|(_, status)| status.membership.as_ref())
        .for_each(|known| *by_membership.entry(known).or_default() += 1);
    let listed = |is_problem| {
        let counts = by_type.iter().filter(|(kind, _)| kind.is_problem() == is_problem);
        counts.map(|(kind, count)| format!("{count} {kind}")).collect::<Vec<_>>()
    };
    let unreadable: Vec<_> =
        statuses().filter_map(|(subject, status)| Some((subject, status.membership_reason.as_ref()?))).collect();
    let is_whole = gaps.is_empty() && unreadable.is_empty() && !by_type.contains_key(&FindingType::Undetermined);
    let mut problems = match listed(true) {
        found if !found.is_empty() => paint(style_of(FindingType::Orphaned), found.join(", ")),
        _ if is_whole => paint(GOOD, "none"),
        _ => "none in what could be judged".into(),
    };
    if filter.is_set() {
        problems.push_str(" (filtered)");
    }
    paragraph(out, "Problems: ", 10, &problems)?;
    let ignored: u32 = statuses().map(|(_, status)| status.summary.ignored).sum();
    let others: Vec<_> = listed(false).into_iter().chain((ignored > 0).then(|| format!("{ignored} ignored"))).collect();
    if !others.is_empty() {
        paragraph(out, "Others:   ", 10, &others.join(", "))?;
    }
    let memberships: Vec<_> = by_membership.iter().map(|(membership, count)| format!("{count} {membership}")).collect();
    let memberships = if memberships.is_empty() { String::new() } else { format!(" ({})", memberships.join(", ")) };
    let managers = counted(by_membership.values().sum::<usize>(), "manager", "managers");
    paragraph(out, "Read:     ", 10, &format!("{}, {managers}{memberships}", counted(objects, "object", "objects")))?;

    if !gaps.is_empty() || !unreadable.is_empty() {
        writeln!(out, "\n{}", paint(BOLD, "Couldn't be read"))?;
    }
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    unreadable
        .iter()
        .for_each(|(subject, reason)| by_reason.entry(reason).or_default().push(object_id(subject).to_string()));
    for (reason, managers) in by_reason {
        paragraph(out, "  ", 4, &format!("{reason}: the list of {}", managers.join(", ")))?;
    }
    write_gaps(out, gaps)
}

/// One paragraph for each reason, naming its kinds.
pub fn write_gaps(out: &mut dyn Write, gaps: &[Gap]) -> io::Result<()> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for gap in gaps {
        let kind = match (&*gap.group, &*gap.kind) {
            ("*", _) if gap.reason == "NotInInput" => "any kind with no object in the input".into(),
            ("*", _) => "every kind".into(),
            (group, "*") => format!("group {}", printable(group)),
            (_, kind) if !gap.name.is_empty() => format!("{kind} {}", gap.name),
            (_, kind) => printable(kind).into_owned(),
        };
        by_reason.entry((&gap.cluster, &gap.reason, &gap.except_namespace)).or_default().push(kind);
    }
    for ((cluster, reason, except), mut kinds) in by_reason {
        kinds.sort();
        let is_withheld = reason.parse() == Ok(crate::model::Gap::Forbidden);
        let mut label = if is_withheld { format!("Withheld ({reason})") } else { reason.clone() };
        label.extend((!except.is_empty()).then(|| format!(" outside namespace {}", printable(except))));
        label.extend((!cluster.is_empty()).then(|| format!(" in cluster {}", printable(cluster))));
        paragraph(out, "  ", 4, &format!("{label}: {}", kinds.join(", ")))?;
    }
    Ok(())
}
