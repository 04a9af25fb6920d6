//! Writing to standard output: colour only where it is wanted, and no fuss about a closed pipe.

use std::io::{self, BufWriter, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::model::{FindingType, text::is_active};

const WIDTH: usize = 80;
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();

pub fn style_of(kind: FindingType) -> Style {
    match kind {
        _ if kind.is_problem() => AnsiColor::Red.on_default(),
        FindingType::Undetermined => AnsiColor::Yellow.on_default(),
        _ => AnsiColor::Cyan.on_default(),
    }
}

pub fn paint(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn print(write: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    match write(&mut out).and_then(|()| Ok(out.flush()?)) {
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) => {
            Ok(())
        }
        result => result,
    }
}

/// Writes a paragraph within 80 columns. `lead` begins its first line; the others are indented by `indent`.
pub fn paragraph(out: &mut dyn Write, lead: &str, indent: usize, text: &str) -> io::Result<()> {
    let indent = " ".repeat(indent);
    let options = textwrap::Options::new(WIDTH).initial_indent(lead).subsequent_indent(&indent).break_words(false);
    let options = options
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .word_separator(textwrap::WordSeparator::AsciiSpace);
    writeln!(out, "{}", textwrap::fill(text, options.wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)))
}

/// JSON escapes only the first 32 control characters; a terminal acts on more.
pub fn json(out: &mut dyn Write, value: &impl Serialize, pretty: bool) -> anyhow::Result<()> {
    let text = if pretty { serde_json::to_string_pretty(value)? } else { serde_json::to_string(value)? };
    for piece in text.split_inclusive(|c| c != '\n' && is_active(c)) {
        match piece.chars().next_back().filter(|&last| last != '\n' && is_active(last)) {
            Some(last) => write!(out, "{}\\u{:04x}", &piece[..piece.len() - last.len_utf8()], u32::from(last))?,
            None => out.write_all(piece.as_bytes())?,
        }
    }
    Ok(writeln!(out)?)
}

pub fn yaml(out: &mut dyn Write, value: &impl Serialize) -> anyhow::Result<()> {
    let text = serde_saphyr::to_string(value)?;
    // The YAML writer can't be made to escape direction marks. JSON can, and is YAML too.
    if text.contains(|c| c != '\n' && is_active(c)) {
        return json(out, value, true);
    }
    Ok(out.write_all(text.as_bytes())?)
}
