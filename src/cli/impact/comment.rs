//! `impact` as Markdown, for a pull request: the dangers in plain sight, and the rest folded.

use std::io::{self, Write};

use super::{
    answer::{Impact, ImpactItem},
    table::headline,
};
use crate::{
    cli::{
        gaps::kind_of_gap,
        markdown::{code, prose, sentence},
    },
    model::Outcome,
};

/// In each section, so that it fits into a comment. JSON has them all.
const MAX_SHOWN: usize = 50;

pub fn write(out: &mut dyn Write, impact: &Impact) -> io::Result<()> {
    writeln!(out, "## What this would delete\n\n{}", prose(&headline(impact)))?;
    let (dangers, others): (Vec<_>, Vec<_>) = impact.needing_a_look().into_iter().partition(|item| item.is_a_danger());
    let explained = |item: &ImpactItem| format!("{} **{}.** {}", code(&item.id), item.words(), prose(&item.message));
    section(out, "Dangers", dangers.into_iter().map(explained).collect())?;
    let gaps = impact.gaps.iter().map(|gap| format!("{}: {}", prose(&gap.reason), code(kind_of_gap(gap))));
    section(out, "Couldn't be read", gaps.collect())?;
    folded(out, "Worth a look", others.into_iter().map(explained).collect())?;
    let plain = |outcome| impact.objects.iter().filter(move |item| !item.needs_a_look() && item.outcome == outcome);
    folded(out, "Deleted", plain(Outcome::Deleted).map(|item| code(&item.id)).collect())?;
    let staying = plain(Outcome::Kept).map(|item| format!("{} {}", code(&item.id), prose(&item.message)));
    folded(out, "Stays", staying.collect())?;
    folded(out, "Assumed", impact.assumptions.iter().map(|assumption| sentence(assumption)).collect())
}

fn section(out: &mut dyn Write, title: &str, lines: Vec<String>) -> io::Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n### {title}\n")?;
    list(out, &lines)
}

fn folded(out: &mut dyn Write, title: &str, lines: Vec<String>) -> io::Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n<details><summary>{title} ({})</summary>\n", lines.len())?;
    list(out, &lines)?;
    writeln!(out, "\n</details>")
}

fn list(out: &mut dyn Write, lines: &[String]) -> io::Result<()> {
    lines.iter().take(MAX_SHOWN).try_for_each(|line| writeln!(out, "- {line}"))?;
    if lines.len() > MAX_SHOWN {
        writeln!(out, "- and {} more", lines.len() - MAX_SHOWN)?;
    }
    Ok(())
}
