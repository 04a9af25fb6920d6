//! `scan` for people: problems by manager, then totals, then what couldn't be read.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use super::{
    data,
    shown::{Shown, details, sections, why_unchecked},
};
use crate::{
    api::{Finding, ObjectReference},
    cli::{
        gaps,
        terminal::{BOLD, DIM, GOOD, paint, paragraph, style_of},
    },
    model::{
        FindingType, FindingTypes,
        text::{counted, printable},
    },
    report::object_id,
};

/// Of findings that only inform, so that they don't bury the problems.
const MAX_SHOWN: usize = 5;

pub fn type_of(finding: &Finding) -> FindingType {
    finding.type_.parse().unwrap_or(FindingType::Undetermined)
}

pub fn title(subject: Option<&ObjectReference>) -> String {
    subject.map_or("Cluster-scoped objects".into(), |subject| object_id(subject).to_string())
}

/// Each subject's findings in groups that share a message: first all the problems, then the others.
pub fn groups<'a>(shown: &'a Shown) -> Vec<(Option<&'a ObjectReference>, Vec<Vec<&'a Finding>>)> {
    let problems = FindingTypes::ALL.iter().filter(|kind| kind.is_problem()).collect();
    let others = match shown.filter.types() {
        FindingTypes::NONE => {
            [FindingType::Undetermined, FindingType::Retained, FindingType::Unmanaged].into_iter().collect()
        }
        asked => asked.iter().filter(|kind| !kind.is_problem()).collect(),
    };
    let distinct = distinct(shown);
    let mut groups = Vec::new();
    for types in [problems, others] {
        for of_subject in distinct.chunk_by(|a, b| a.0 == b.0) {
            let mut by_message = BTreeMap::<_, Vec<_>>::new();
            for &(_, finding) in of_subject.iter().filter(|(_, finding)| FindingTypes::has(types, type_of(finding))) {
                by_message.entry((type_of(finding), &finding.reason, &finding.message)).or_default().push(finding);
            }
            groups.extend((!by_message.is_empty()).then(|| (of_subject[0].0, by_message.into_values().collect())));
        }
    }
    groups
}

/// Every finding, but a contested object under only one of its managers: one to which it is new, if there is any.
pub fn distinct<'a>(Shown { snapshot, baseline, .. }: &'a Shown) -> Vec<(Option<&'a ObjectReference>, &'a Finding)> {
    let all =
        || sections(snapshot).flat_map(|(subject, all)| all.iter().map(move |finding| (subject, finding))).enumerate();
    let mut chosen = BTreeMap::new();
    for (position, (subject, finding)) in all().filter(|(_, (_, finding))| type_of(finding) == FindingType::Contested) {
        let rank = (baseline.knows(subject, finding), position);
        chosen.entry(object_id(&finding.object)).and_modify(|best| *best = rank.min(*best)).or_insert(rank);
    }
    let is_chosen = |position, finding: &Finding| {
        type_of(finding) != FindingType::Contested || chosen[&object_id(&finding.object)].1 == position
    };
    all().filter(|(position, (_, finding))| is_chosen(*position, finding)).map(|(_, pair)| pair).collect()
}

pub fn grouped(out: &mut dyn Write, shown: &Shown) -> io::Result<()> {
    for (subject, by_message) in groups(shown) {
        writeln!(out, "{}", paint(BOLD, title(subject)))?;
        let is_known = |finding: &Finding| shown.baseline.knows(subject, finding);
        for findings in by_message.iter() {
            group(out, findings, shown.filter.types() != FindingTypes::NONE, is_known)?;
        }
        writeln!(out)?;
    }
    ignored(out, shown)?;
    summary(out, shown)
}

fn ignored(out: &mut dyn Write, shown: &Shown) -> io::Result<()> {
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for each in shown.ignored.iter() {
        by_cause.entry(&each.ignored_by).or_default().push(each);
    }
    for (cause, all) in by_cause {
        paragraph(out, "", 2, &paint(BOLD, format!("Ignored by {cause}")))?;
        for each in all {
            let Finding { type_, reason, object, .. } = &each.finding;
            paragraph(
                out,
                "  ",
                4,
                &format!("{type_} {reason}: {}, under {}", object_id(object), title(each.subject.as_ref())),
            )?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn group(
    out: &mut dyn Write,
    findings: &[&Finding],
    was_asked_for: bool,
    is_known: impl Fn(&Finding) -> bool,
) -> io::Result<()> {
    let kind = type_of(findings[0]);
    let reason = &findings[0].reason;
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
        let known = if is_known(finding) { paint(DIM, " (known)") } else { String::new() };
        paragraph(out, "    ", 8, &format!("{}{note}{known}", object_id(&finding.object)))?;
    }
    if findings.len() > shown {
        writeln!(out, "    {}", paint(DIM, format!("and {} more (--type {kind} shows them)", findings.len() - shown)))?;
    }
    Ok(())
}

pub fn wide(out: &mut dyn Write, shown @ Shown { snapshot, index, baseline, .. }: &Shown) -> io::Result<()> {
    let mut rows: Vec<_> =
        sections(snapshot).flat_map(|(subject, all)| all.iter().map(move |finding| (subject, finding))).collect();
    rows.sort_by_key(|(_, finding)| !type_of(finding).is_problem());
    if !rows.is_empty() {
        let mut table = tabwriter::TabWriter::new(&mut *out).padding(3);
        writeln!(table, "SUBJECT\tTYPE\tREASON\tOBJECT\tAPIVERSION\tCREATED\tDEPENDENTS\tRELATED")?;
        for (subject, finding) in rows {
            let object = details(index, finding);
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
                "{}\t{}{}\t{}\t{}\t{cells}",
                title(subject),
                finding.type_,
                if baseline.knows(subject, finding) { " (known)" } else { "" },
                finding.reason,
                object_id(&finding.object)
            )?;
        }
        writeln!(table)?;
        table.flush()?;
    }
    ignored(out, shown)?;
    summary(out, shown)
}

pub fn summary(out: &mut dyn Write, shown @ Shown { snapshot, index, filter, baseline, .. }: &Shown) -> io::Result<()> {
    let objects = index.live_objects();
    let distinct = distinct(shown);
    let statuses =
        || snapshot.reports.iter().filter_map(|report| Some((&report.spec.subject, report.status.as_ref()?)));
    let gaps = snapshot.cluster.status.as_ref().map_or(&[][..], |status| &status.gaps);
    let mut by_type = BTreeMap::<_, usize>::new();
    let mut by_membership = BTreeMap::<_, usize>::new();
    for (_, finding) in distinct.iter() {
        *by_type.entry(type_of(finding)).or_default() += 1;
    }
    for known in statuses().filter_map(|(_, status)| status.membership.as_ref()) {
        *by_membership.entry(known).or_default() += 1;
    }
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
    let known = distinct
        .iter()
        .filter(|(subject, finding)| type_of(finding).is_problem() && baseline.knows(*subject, finding))
        .count();
    if known > 0 {
        problems += &format!("; {known} known");
    }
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

    data::write_section(out, snapshot)?;

    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for (subject, status) in statuses() {
        let id = object_id(subject);
        if let Some(cause) = why_unchecked(index, &id, status) {
            by_cause.entry(cause).or_default().push(id.to_string());
        }
    }
    if !by_cause.is_empty() {
        writeln!(out, "\n{}", paint(BOLD, "Lists that weren't checked"))?;
    }
    for (cause, managers) in by_cause {
        paragraph(out, "  ", 2, &cause)?;
        paragraph(out, "    ", 4, &managers.join(", "))?;
    }
    gaps::write_section(out, gaps)
}
