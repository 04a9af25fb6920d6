//! Text that stays text in Markdown.

use crate::model::text::escaped;

/// Prose in which no character is markup, a link or a mention.
pub fn prose(text: &str) -> String {
    let is_plain = |c: char, next: Option<char>| {
        !c.is_ascii_punctuation() || ",;'-/()".contains(c) || ".:".contains(c) && next.is_none_or(|next| next == ' ')
    };
    let text: Vec<_> = escaped(text).chars().collect();
    let each = text
        .iter()
        .enumerate()
        .map(|(at, &c)| if is_plain(c, text.get(at + 1).copied()) { c.to_string() } else { format!("\\{c}") });
    each.collect()
}

/// A code span, whose fence is longer than any run of backticks in it.
pub fn code(text: impl ToString) -> String {
    let text = text.to_string();
    let fence = "`".repeat(1 + text.split(|c| c != '`').map(str::len).max().unwrap_or_default());
    if fence.len() == 1 { format!("`{text}`") } else { format!("{fence} {text} {fence}") }
}

/// The same as `prose`, for our own sentences, whose commands are in backticks.
pub fn sentence(text: &str) -> String {
    let parts = text.split('`').enumerate();
    parts.map(|(position, part)| if position % 2 == 1 { code(escaped(part)) } else { prose(part) }).collect()
}
