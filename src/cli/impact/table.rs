//! `impact` for people: one sentence, the flagged objects with their causes, the rest by kind, and what stays.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    io::{self, Write},
};

use super::answer::{Impact, ImpactItem};
use crate::{
    cli::{
        gaps,
        terminal::{BOLD, DIM, paint, paragraph},
    },
    model::{
        Flag, ObjectId, Outcome, kinds,
        text::{counted, printable},
    },
    report::object_id,
    verdict::messages::name_some,
};

/// Of each kind, and of the links in a chain of causes. JSON has them all.
const MAX_SHOWN: usize = 10;

pub fn write(out: &mut dyn Write, answer: &Impact) -> io::Result<()> {
    paragraph(out, "", 0, &headline(answer))?;
    write_objects(out, answer)?;
    write_caveats(out, answer)
}

pub fn write_objects(out: &mut dyn Write, answer: &Impact) -> io::Result<()> {
    let by_id: HashMap<_, _> = answer.objects.iter().map(|item| (&item.id, item)).collect();
    let (flagged, rest) = (answer.needing_a_look(), answer.objects.iter().filter(|item| !item.needs_a_look()));
    heading(out, "Look at these first", &flagged)?;
    for item in flagged {
        paragraph(out, "  ", 4, &format!("{} {}", item.id, paint(BOLD, format!("[{}]", item.words()))))?;
        paragraph(out, "    ", 4, &item.message)?;
        let cause = |id: &ObjectId| by_id.get(id)?.cause.as_ref().map(object_id);
        let chain: Vec<_> =
            std::iter::successors(cause(&item.id), cause).take(MAX_SHOWN).map(|id| id.to_string()).collect();
        if !chain.is_empty() {
            paragraph(out, "    ", 4, &paint(DIM, format!("Through {}", chain.join(" < "))))?;
        }
    }
    let (deleted, kept): (Vec<_>, Vec<_>) = rest.partition(|item| item.outcome == Outcome::Deleted);
    heading(out, "Deleted", &deleted)?;
    by_kind(out, "  ", deleted)?;
    heading(out, "Stays", &kept)?;
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    kept.into_iter().for_each(|item| by_reason.entry(item.reason).or_default().push(item));
    for (reason, items) in by_reason {
        paragraph(out, "  ", 2, reason.message())?;
        by_kind(out, "    ", items)?;
    }
    Ok(())
}

pub fn write_caveats(out: &mut dyn Write, answer: &Impact) -> io::Result<()> {
    gaps::write_section(out, &answer.gaps)?;
    heading(out, "Assumed", &answer.assumptions)?;
    answer.assumptions.iter().try_for_each(|assumption| paragraph(out, "  ", 4, assumption))
}

pub fn heading<T>(out: &mut dyn Write, title: &str, items: &[T]) -> io::Result<()> {
    if items.is_empty() { Ok(()) } else { writeln!(out, "\n{}", paint(BOLD, title)) }
}

pub fn headline(answer: &Impact) -> String {
    let count = |wanted: &dyn Fn(&ImpactItem) -> bool| answer.objects.iter().filter(|item| wanted(item)).count();
    let with = |outcome| count(&|item| item.outcome == outcome);
    let mut parts = vec![format!("This deletes {}", counted(with(Outcome::Deleted), "object", "objects"))];
    for (outcome, what) in [(Outcome::Uncertain, "may delete"), (Outcome::Blocked, "hangs on")] {
        parts.extend((with(outcome) > 0).then(|| format!("{what} {} more", with(outcome))));
    }
    let data = count(&|item| item.flags.contains(&Flag::Data));
    parts.extend(
        (data > 0).then(|| format!("with {}", counted(data, "object that holds data", "objects that hold data"))),
    );
    let managers: BTreeSet<_> = answer.objects.iter().flat_map(|item| &item.foreign).collect();
    let foreign = count(&|item| !item.foreign.is_empty());
    let end = match foreign {
        0 => ".".into(),
        _ => format!("; {foreign} {} to {}", if foreign == 1 { "belongs" } else { "belong" }, name_some(managers)),
    };
    let warning = if answer.gaps.is_empty() { "" } else { " More may go, since not everything could be read." };
    parts.join(", ") + &end + &data_loss(answer) + warning
}

/// A claim and its volume are one loss, so the volume is named only if no claim is.
fn data_loss(answer: &Impact) -> String {
    let is_with_its_claim =
        |item: &ImpactItem| item.cause.as_ref().is_some_and(|cause| cause.kind == kinds::VOLUME_CLAIM.name());
    let lost = answer.objects.iter().filter(|item| item.has(Flag::DataLoss));
    let lost = lost.filter(|item| *item.id.kind() != *kinds::VOLUME || !is_with_its_claim(item));
    let (held, at_once): (Vec<_>, Vec<_>) = lost.partition(|item| item.is_only_held_by_a_pod());
    let sentences =
        [(" Data is lost for good in", at_once), (" Data is lost for good when the Pod is next replaced, in", held)];
    let said = sentences.into_iter().filter(|(_, items)| !items.is_empty());
    said.map(|(start, items)| format!("{start} {}", name_some(items.iter().map(|item| &item.id)))).collect()
}

fn by_kind(out: &mut dyn Write, indent: &str, items: Vec<&ImpactItem>) -> io::Result<()> {
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    items.iter().for_each(|item| by_kind.entry(printable(item.id.kind().name())).or_default().push(&item.id));
    by_kind.into_iter().try_for_each(|(kind, ids)| {
        let name = |id: &&ObjectId| id.to_string().split_off(kind.len() + 1);
        let more = (ids.len() > MAX_SHOWN).then(|| format!("and {} more", ids.len() - MAX_SHOWN));
        let names: Vec<_> = ids.iter().take(MAX_SHOWN).map(name).chain(more).collect();
        paragraph(out, indent, indent.len() + 2, &format!("{kind} {}", names.join(", ")))
    })
}
