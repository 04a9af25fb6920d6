//! `impact` as Markdown, for a pull request: the dangers in plain sight, and the rest folded.

use std::io::{self, Write};

use super::{headline::headline, table::GOING};
use crate::{
    answer::{Impact, ImpactItem, PredictionGap, marks},
    cli::{
        gaps::kind_of_gap,
        markdown::{code, prose, sentence},
    },
    model::Outcome,
};

/// In each section, so that all of them fit into a comment's 60,000 characters. JSON has everything.
const MAX_SHOWN: usize = 50;
const MAX_CHARACTERS: usize = 5_000;

pub fn write(out: &mut dyn Write, impact: &Impact) -> io::Result<()> {
    writeln!(out, "## What this would delete\n\n{}", prose(&headline(impact)))?;
    write_dangers(out, impact)?;
    write_the_rest(out, impact)
}

fn explained(item: &ImpactItem) -> String {
    format!("{} **{}.** {}", code(item.title()), item.words(), sentence(&item.message))
}

pub fn write_dangers(out: &mut dyn Write, impact: &Impact) -> io::Result<()> {
    section(out, "Dangers", impact.dangers().into_iter().map(explained).collect())?;
    section(out, marks::HEADING, impact.to_mark.iter().map(|mark| mark.in_words(code)).collect())?;
    let in_words = |PredictionGap { gap, may_hide_a_danger }: &PredictionGap| {
        let warning = if *may_hide_a_danger { " **It may hide a danger.**" } else { "" };
        format!("{}: {}{warning}", prose(&gap.reason), code(kind_of_gap(gap)))
    };
    let (hiding, others): (Vec<_>, Vec<_>) = impact.gaps.iter().partition(|gap| gap.may_hide_a_danger);
    section(out, "Couldn't be read", hiding.into_iter().chain(others).map(in_words).collect())
}

pub fn write_the_rest(out: &mut dyn Write, impact: &Impact) -> io::Result<()> {
    folded(out, "Worth a look", impact.worth_a_look().into_iter().map(explained).collect())?;
    for (outcome, title) in GOING {
        folded(out, title, impact.plain(outcome).iter().map(|item| code(item.title())).collect())?;
    }
    let staying = impact.plain(Outcome::Kept).into_iter();
    let staying = staying.map(|item| format!("{} {}", code(item.title()), sentence(&item.message)));
    folded(out, "Stays", staying.collect())?;
    folded(out, "Assumed", impact.assumptions.iter().map(|assumption| sentence(assumption)).collect())
}

pub fn section(out: &mut dyn Write, title: &str, lines: Vec<String>) -> io::Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n### {title}\n")?;
    list(out, &lines)
}

pub fn folded(out: &mut dyn Write, title: &str, lines: Vec<String>) -> io::Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n<details><summary>{title} ({})</summary>\n", lines.len())?;
    list(out, &lines)?;
    writeln!(out, "\n</details>")
}

fn list(out: &mut dyn Write, lines: &[String]) -> io::Result<()> {
    let lengths = lines.iter().scan(0, |length, line| Some(*length + line.len()).inspect(|sum| *length = *sum));
    let shown = lengths.take(MAX_SHOWN).take_while(|&length| length <= MAX_CHARACTERS).count();
    for line in lines[..shown].iter() {
        writeln!(out, "- {line}")?;
    }
    if lines.len() > shown {
        writeln!(out, "- and {} more", lines.len() - shown)?;
    }
    Ok(())
}
