//! `scan` for a pull request.

use std::io::{self, Write};

use super::{
    shown::Shown,
    table::{self, groups, title},
};
use crate::{
    api::Finding,
    cli::markdown::{code, sentence},
    report::object_id,
};

pub fn markdown(out: &mut dyn Write, shown: &Shown) -> io::Result<()> {
    writeln!(out, "## Ownership\n")?;
    // The totals are the table's, as an indented block, in which nothing is markup.
    let mut totals = anstream::StripStream::new(Vec::new());
    table::summary(&mut totals, shown)?;
    for line in String::from_utf8_lossy(&totals.into_inner()).lines() {
        writeln!(out, "{}", format!("    {line}").trim_end())?;
    }
    for (subject, by_message) in groups(shown) {
        writeln!(out, "\n### {}", code(title(subject)))?;
        for findings in by_message {
            let Finding { type_, reason, message, .. } = findings[0];
            writeln!(out, "\n**{type_} {reason}.** {}\n", sentence(message))?;
            for finding in findings {
                let related: String =
                    finding.related.iter().map(|other| format!(", with {}", code(object_id(other)))).collect();
                let known = if shown.baseline.knows(subject, finding) { " (known)" } else { "" };
                writeln!(out, "- {}{related}{known}", code(object_id(&finding.object)))?;
            }
        }
    }
    if !shown.ignored.is_empty() {
        writeln!(out, "\n### Ignored\n")?;
    }
    for each in shown.ignored.iter() {
        writeln!(
            out,
            "- {}: {}, by {}",
            code(object_id(&each.finding.object)),
            each.finding.type_,
            code(&each.ignored_by)
        )?;
    }
    Ok(())
}
