//! Boxes and arrows, as Mermaid or DOT. Nodes are numbered, so a name is only ever a quoted label.

use std::io::{self, Write};

use indexmap::IndexMap;

use crate::model::ObjectId;

/// How a node is coloured.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Bad,
    Unsure,
    Faded,
}

/// Each with its class, its fill and its outline.
const TONES: [(Tone, &str, &str, &str); 4] = [
    (Tone::Plain, "plain", "#e8f0fe", "#3367d6"),
    (Tone::Bad, "bad", "#fde7e7", "#c5221f"),
    (Tone::Unsure, "unsure", "#fef7e0", "#b06000"),
    (Tone::Faded, "faded", "#f1f3f4", "#80868b"),
];

/// A graph of objects.
#[derive(Default)]
pub struct Diagram {
    /// Each with a second line.
    nodes: IndexMap<ObjectId, (String, Tone)>,
    edges: indexmap::IndexSet<(usize, usize, String)>,
}

impl Diagram {
    pub fn node(&mut self, id: &ObjectId, note: String, tone: Tone) {
        self.nodes.insert(id.clone(), (note, tone));
    }

    pub fn edge(&mut self, from: &ObjectId, to: &ObjectId, label: String) {
        let [from, to] = [from, to].map(|id| {
            let entry = self.nodes.entry(id.clone());
            let number = entry.index();
            entry.or_insert((String::new(), Tone::Plain));
            number
        });
        self.edges.insert((from, to, label));
    }

    pub fn mermaid(&self, out: &mut dyn Write) -> io::Result<()> {
        // Mermaid reads markup and Markdown even in quotes, but not in a numeric entity.
        let escape = |c: char| {
            if c.is_alphanumeric() || " /.,-".contains(c) { c.to_string() } else { format!("#{};", u32::from(c)) }
        };
        let text = |text: &str| text.chars().map(escape).collect::<String>();
        writeln!(out, "flowchart LR")?;
        for (number, (id, (note, tone))) in self.nodes.iter().enumerate() {
            let note = if note.is_empty() { String::new() } else { format!("<br>{}", text(note)) };
            writeln!(out, "  n{number}[\"{}{note}\"]:::{}", text(&id.to_string()), TONES[*tone as usize].1)?;
        }
        for (from, to, label) in &self.edges {
            let label = if label.is_empty() { String::new() } else { format!("|\"{}\"|", text(label)) };
            writeln!(out, "  n{from} -->{label} n{to}")?;
        }
        let used = TONES.iter().filter(|(tone, ..)| self.nodes.values().any(|(_, used)| used == tone));
        for (_, class, fill, line) in used {
            writeln!(out, "  classDef {class} fill:{fill},stroke:{line},color:#202124")?;
        }
        Ok(())
    }

    pub fn dot(&self, out: &mut dyn Write) -> io::Result<()> {
        let text = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
        writeln!(
            out,
            "digraph ownership {{\n  rankdir=LR;\n  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\"];"
        )?;
        for (number, (id, (note, tone))) in self.nodes.iter().enumerate() {
            let (_, _, fill, line) = TONES[*tone as usize];
            let name = text(&id.to_string());
            let note = if note.is_empty() { String::new() } else { format!("\\n{}", text(note)) };
            writeln!(out, "  n{number} [label=\"{name}{note}\", fillcolor=\"{fill}\", color=\"{line}\"];")?;
        }
        for (from, to, label) in self.edges.iter() {
            writeln!(out, "  n{from} -> n{to} [label=\"{}\"];", text(label))?;
        }
        writeln!(out, "}}")
    }
}
