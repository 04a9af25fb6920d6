//! What wasn't read, as every command shows it.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Write},
};

use super::terminal::{BOLD, paint, paragraph};
use crate::{
    api::Gap,
    index::Index,
    model::{self, ClusterKind, text::printable},
    report,
    tools::{Lookup, Unread},
};

/// All that a prediction lacks. Any kind that wasn't read may hold a dependent.
pub fn of_prediction(lookup: &Lookup) -> Vec<Gap> {
    of_kinds(lookup.index, |_| true).into_iter().chain(lookup.unread().into_iter().map(of_unread)).collect()
}

/// The kinds that are in a gap or excluded, of those that matter.
pub fn of_kinds(index: &Index, matters: impl Fn(&ClusterKind) -> bool) -> Vec<Gap> {
    let excluded = index.excluded_kinds().map(ClusterKind::local).filter(&matters).map(|at| {
        let (namespace, name) = Default::default();
        of_unread(Unread { at, namespace, name, reason: "Excluded" })
    });
    index.gaps().iter().filter(|gap| matters(&gap.at)).map(report::gap).chain(excluded).collect()
}

pub fn of_unread(Unread { at, namespace, name, reason }: Unread) -> Gap {
    Gap {
        group: at.kind.group().into(),
        kind: at.kind.name().into(),
        namespace: namespace.to_string(),
        name: name.to_string(),
        cluster: at.cluster.to_string(),
        reason: reason.into(),
        ..Gap::default()
    }
}

/// With a heading, if there are any.
pub fn write_section(out: &mut dyn Write, gaps: &[Gap]) -> io::Result<()> {
    if !gaps.is_empty() {
        writeln!(out, "\n{}", paint(BOLD, "Couldn't be read"))?;
    }
    write_gaps(out, gaps)
}

/// What a gap is about, in words.
pub fn kind_of_gap(gap: &Gap) -> String {
    match (&*gap.group, &*gap.kind) {
        ("*", _) if gap.reason == "NotInInput" => "any kind with no object in the input".into(),
        ("*", _) => "every kind".into(),
        (group, "*") => format!("group {}", printable(group)),
        (_, kind) if !gap.name.is_empty() => format!("{} {}", printable(kind), printable(&gap.name)),
        (_, kind) => printable(kind).into_owned(),
    }
}

pub fn write_gaps(out: &mut dyn Write, gaps: &[Gap]) -> io::Result<()> {
    by_reason(gaps).iter().try_for_each(|line| paragraph(out, "  ", 4, line))
}

/// A line for each reason, naming its kinds.
pub fn by_reason(gaps: &[Gap]) -> Vec<String> {
    let mut by_reason = BTreeMap::<_, BTreeSet<_>>::new();
    for gap in gaps {
        by_reason.entry((&gap.cluster, &gap.reason, &gap.except_namespace)).or_default().insert(kind_of_gap(gap));
    }
    let lines = by_reason.into_iter().map(|((cluster, reason, except), kinds)| {
        let is_withheld = reason.parse() == Ok(model::Gap::Forbidden);
        let mut label = if is_withheld { format!("Withheld ({reason})") } else { reason.clone() };
        label.extend((!except.is_empty()).then(|| format!(" outside namespace {}", printable(except))));
        label.extend((!cluster.is_empty()).then(|| format!(" in cluster {}", printable(cluster))));
        format!("{label}: {}", Vec::from_iter(kinds).join(", "))
    });
    lines.collect()
}
