//! An explanation in plain words: the verdict first, then the evidence.

use std::io::{self, Write};

use super::explanation::{Explanation, Id};
use crate::{
    cli::{
        gaps::write_gaps,
        terminal::{BOLD, GOOD, paint, paragraph, style_of},
    },
    model::{FindingType, text::printable},
    verdict::Status,
};

fn names(ids: &[Id]) -> String {
    ids.iter().map(|id| id.0.to_string()).collect::<Vec<_>>().join(" and ")
}

fn sentence(explanation: &Explanation) -> String {
    let managers = names(&explanation.managers);
    match explanation.verdict {
        Status::Finding(kind) => {
            let words = match kind {
                FindingType::Orphaned => "is orphaned",
                FindingType::Missing => "is missing",
                FindingType::Contested => "is contested",
                FindingType::DanglingOwner => "has a dangling owner",
                FindingType::Undetermined => "can't be judged",
                FindingType::Retained => "is retained",
                FindingType::Remote => "is in another cluster",
                FindingType::Unmanaged => "is unmanaged",
            };
            paint(style_of(kind), words) + "."
        }
        Status::Ignored => format!("would be {}, but that is ignored.", explanation.findings[0].kind),
        Status::Managed => format!("{} by {managers}.", paint(GOOD, "is managed")),
        Status::Owned if managers.is_empty() => "has an owner, which leads to no manager that can be seen.".into(),
        Status::Owned => format!("belongs, through its owners, to {managers}."),
        Status::Claimed => format!("is labelled or annotated for {managers}, which has no list to check that against."),
        Status::Hook => "is a hook, so nothing is reported of it.".into(),
        Status::Deleting => "is being deleted, so nothing is reported of it.".into(),
        Status::BuiltIn => "has no manager and needs none: it is part of Kubernetes, or a Namespace or Lease.".into(),
        Status::Unmanaged if !explanation.listed_by.is_empty() => {
            "is unmanaged: no manager applies it, and it has no owner and no tracking label.".into()
        }
        Status::Unmanaged => "is unmanaged: nothing lists it, and it has no owner and no tracking label.".into(),
        Status::Absent if let Some(membership) = explanation.membership => {
            format!("is a manager with no object here ({membership}). {}", explanation.meaning)
        }
        Status::Absent if !explanation.listed_by.is_empty() => {
            "doesn't exist here, and its entry doesn't call for it to.".into()
        }
        Status::Absent => "doesn't exist here, and nothing expects it to.".into(),
        Status::Excluded => "is of a kind that is excluded, or outside ownership.".into(),
        Status::Withheld => "is withheld: you may not list its kind, so it isn't said whether it exists.".into(),
        Status::Unknown => "can't be judged, because of what couldn't be read.".into(),
    }
}

fn section(
    out: &mut dyn Write,
    title: &str,
    lines: impl Iterator<Item = String>,
    empty: Option<&str>,
) -> io::Result<()> {
    let mut lines: Vec<_> = lines.collect();
    if lines.is_empty() {
        lines.extend(empty.map(str::to_owned));
    }
    if !lines.is_empty() {
        writeln!(out, "\n{}", paint(BOLD, title))?;
    }
    for line in lines.iter() {
        paragraph(out, "  ", 4, line)?;
    }
    Ok(())
}

pub fn write(out: &mut dyn Write, explanation: &Explanation) -> io::Result<()> {
    paragraph(out, "", 0, &format!("{} {}", paint(BOLD, &explanation.object.0), sentence(explanation)))?;
    if let Some(membership) = explanation.membership
        && explanation.verdict != Status::Absent
    {
        paragraph(
            out,
            "",
            0,
            &format!("It is a manager itself ({membership}); `tree` shows its members. {}", explanation.meaning),
        )?;
    }
    let findings = explanation.findings.iter().map(|finding| {
        let ignored = if finding.ignored { " (ignored)" } else { "" };
        format!("{} {}{ignored}, under {}: {}", finding.kind, finding.reason, finding.subject.0, finding.message)
    });
    section(out, "Findings", findings, None)?;

    let none_if_seen = explanation.exists.is_some_and(|exists| exists).then_some("None.");
    let claims = explanation.claims.iter().map(|claim| {
        let weight = if claim.counts { "Counts." } else { "Doesn't count." };
        format!("{}, by {}. {weight} {}", claim.manager.0, printable(&claim.stamp), claim.message)
    });
    section(out, "Tracking labels and annotations", claims, none_if_seen)?;

    let listers = explanation.listed_by.iter().map(|lister| {
        let notes = [
            (lister.hook, ", as a hook"),
            (lister.requires_pruning && !lister.hook, ", to be pruned"),
            (lister.not_applied && !lister.hook, ", with no sync status"),
            (lister.in_doubt, "; its list is in doubt"),
        ];
        notes.iter().filter(|(applies, _)| *applies).fold(lister.manager.0.to_string(), |line, (_, note)| line + note)
    });
    section(out, "Listed by", listers, Some("No manager whose list was read."))?;

    let owners = explanation.owners.iter().map(|link| {
        let held = if link.managers.is_empty() || link.managers[0].0 == link.owner {
            String::new()
        } else {
            format!(", held by {}", names(&link.managers))
        };
        format!("{}{} ({}){held}", "↳ ".repeat(link.depth.min(10)), link.owner, link.state)
    });
    section(out, "Owners", owners, none_if_seen)?;
    let unreadable =
        explanation.unreadable_managers.iter().map(|known| format!("{} ({})", known.manager.0, known.reason));
    section(out, "Unreadable lists, any of which may hold it", unreadable, None)?;
    section(out, "Listed in another cluster by", explanation.remote_listers.iter().map(|id| id.0.to_string()), None)?;
    if !explanation.gaps.is_empty() {
        writeln!(out, "\n{}", paint(BOLD, "Couldn't be read"))?;
    }
    write_gaps(out, &explanation.gaps)
}
