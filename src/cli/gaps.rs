//! What wasn't read, as every command shows it.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Write},
};

use super::terminal::{BOLD, paint, paragraph};
use crate::{
    answer::PredictionGap,
    api::Gap,
    model::{self, text::printable},
    verdict::messages::name_some,
};

/// The sentence that says why `--fail-on dangers` matches an answer that shows no danger.
pub fn hidden_dangers(gaps: &[PredictionGap]) -> Option<String> {
    let hiding: BTreeSet<_> =
        gaps.iter().filter(|each| each.may_hide_a_danger).map(|each| kind_of_gap(&each.gap)).collect();
    (!hiding.is_empty()).then(|| format!("A danger may be hidden in {}", name_some(hiding)))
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
    for line in by_reason(gaps).iter() {
        paragraph(out, "  ", 4, line)?;
    }
    Ok(())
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
