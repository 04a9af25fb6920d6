//! `impact` for people: the headline, the dangers with their causes, what else is flagged, and the rest by kind.

use std::{
    collections::{BTreeMap, HashMap},
    io::{self, Write},
};

use indexmap::IndexMap;

use super::headline::headline;
use crate::{
    answer::{Impact, ImpactItem, marks},
    cli::{
        gaps,
        terminal::{BOLD, DIM, paint, paragraph},
    },
    model::{ObjectId, Outcome, text::printable},
    report::object_id,
};

/// Of each kind, and of the links in a chain of causes. JSON has them all.
const MAX_SHOWN: usize = 10;
/// The headings of the objects that go and need no explanation.
pub const GOING: [(Outcome, &str); 3] =
    [(Outcome::Deleted, "Deleted"), (Outcome::Uncertain, "May be deleted"), (Outcome::Blocked, "Hangs")];

pub fn write(out: &mut dyn Write, answer: &Impact) -> io::Result<()> {
    paragraph(out, "", 0, &headline(answer))?;
    write_objects(out, answer)?;
    write_caveats(out, answer)
}

pub fn write_objects(out: &mut dyn Write, answer: &Impact) -> io::Result<()> {
    let causes = answer.objects.iter().filter_map(|item| Some((&item.id, object_id(item.cause.as_ref()?)))).collect();
    explain(out, "Look at these first", answer.dangers(), &causes)?;
    explain(out, "Worth a look", answer.worth_a_look(), &causes)?;
    for (outcome, title) in GOING {
        let items = answer.plain(outcome);
        heading(out, title, &items)?;
        by_kind(out, "  ", items)?;
    }
    let kept = answer.plain(Outcome::Kept);
    let mut by_message = BTreeMap::<_, Vec<_>>::new();
    heading(out, "Stays", &kept)?;
    for item in kept {
        by_message.entry((item.reason, &item.message)).or_default().push(item);
    }
    for ((_, message), items) in by_message {
        paragraph(out, "  ", 2, message)?;
        by_kind(out, "    ", items)?;
    }
    Ok(())
}

/// Objects of one kind with the same story are told together.
fn explain(
    out: &mut dyn Write,
    title: &str,
    items: Vec<&ImpactItem>,
    causes: &HashMap<&ObjectId, ObjectId>,
) -> io::Result<()> {
    heading(out, title, &items)?;
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for item in items {
        groups.entry((item.id.kind(), item.words(), &item.message, causes.get(&item.id))).or_default().push(item);
    }
    for ((_, words, message, cause), items) in groups {
        paragraph(out, "  ", 4, &format!("{} {}", names(&items), paint(BOLD, format!("[{words}]"))))?;
        paragraph(out, "    ", 4, message)?;
        let chain = std::iter::successors(cause, |id| causes.get(id)).take(MAX_SHOWN);
        let chain: Vec<_> = chain.map(ToString::to_string).collect();
        if !chain.is_empty() {
            paragraph(out, "    ", 4, &paint(DIM, format!("Through {}", chain.join(" < "))))?;
        }
    }
    Ok(())
}

pub fn write_caveats(out: &mut dyn Write, answer: &Impact) -> io::Result<()> {
    write_marks(out, answer)?;
    gaps::write_section(out, &Vec::from_iter(answer.gaps.iter().map(|each| each.gap.clone())))?;
    if let Some(sentence) = &gaps::hidden_dangers(&answer.gaps) {
        paragraph(out, "  ", 4, sentence)?;
    }
    heading(out, "Assumed", &answer.assumptions)?;
    for assumption in answer.assumptions.iter() {
        paragraph(out, "  ", 4, assumption)?;
    }
    Ok(())
}

fn write_marks(out: &mut dyn Write, answer: &Impact) -> io::Result<()> {
    heading(out, marks::HEADING, &answer.to_mark)?;
    for mark in answer.to_mark.iter().take(MAX_SHOWN) {
        // On one line, so that it can be copied.
        writeln!(out, "  {}", mark.in_words(|text| text))?;
    }
    if answer.to_mark.len() > MAX_SHOWN {
        writeln!(out, "  and {} more", answer.to_mark.len() - MAX_SHOWN)?;
    }
    Ok(())
}

pub fn heading<T>(out: &mut dyn Write, title: &str, items: &[T]) -> io::Result<()> {
    if items.is_empty() { Ok(()) } else { writeln!(out, "\n{}", paint(BOLD, title)) }
}

fn by_kind(out: &mut dyn Write, indent: &str, items: Vec<&ImpactItem>) -> io::Result<()> {
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for item in items {
        by_kind.entry(item.id.kind().name()).or_default().push(item);
    }
    for items in by_kind.values() {
        paragraph(out, indent, indent.len() + 2, &names(items))?;
    }
    Ok(())
}

/// Objects of one kind, as in `Pod shop/a, shop/b`.
fn names(items: &[&ImpactItem]) -> String {
    let kind = printable(items[0].id.kind().name());
    let name = |item: &&ImpactItem| item.title().split_off(kind.len() + 1);
    let more = (items.len() > MAX_SHOWN).then(|| format!("and {} more", items.len() - MAX_SHOWN));
    let names: Vec<_> = items.iter().take(MAX_SHOWN).map(name).chain(more).collect();
    format!("{kind} {}", names.join(", "))
}
