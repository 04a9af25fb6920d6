//! `plan` for people.

use std::io::{self, Write};

use super::headline::headline;
use crate::{
    cli::{
        impact::table::{heading, write_caveats, write_objects},
        terminal::{BOLD, paint, paragraph},
    },
    model::ObjectId,
    plan::MergePlan,
};

/// In each section. JSON has them all.
const MAX_SHOWN: usize = 30;

pub fn write(out: &mut dyn Write, plan: &MergePlan) -> io::Result<()> {
    if plan.is_harmless() {
        return writeln!(out, "{}", headline(plan));
    }
    paragraph(out, "", 0, &headline(plan))?;
    write_objects(out, &plan.impact)?;
    let findings =
        plan.findings.iter().map(|finding| (&finding.id, <&str>::from(finding.kind).to_owned(), &finding.message));
    section(out, "New problems", findings.collect())?;
    section(
        out,
        "Managers",
        plan.managers.iter().map(|manager| (&manager.id, manager.change.to_string(), &manager.message)).collect(),
    )?;
    write_caveats(out, &plan.impact)
}

fn section(out: &mut dyn Write, title: &str, lines: Vec<(&ObjectId, String, &String)>) -> io::Result<()> {
    heading(out, title, &lines)?;
    for (id, word, message) in lines.iter().take(MAX_SHOWN) {
        paragraph(out, "  ", 4, &format!("{id} {}", paint(BOLD, format!("[{word}]"))))?;
        paragraph(out, "    ", 4, message)?;
    }
    if lines.len() > MAX_SHOWN { writeln!(out, "  and {} more", lines.len() - MAX_SHOWN) } else { Ok(()) }
}
