//! Keeps text from a cluster from acting on whatever shows it.

use std::{borrow::Cow, fmt::Display};

const MAX_LENGTH: usize = 300;

/// Escapes control and direction-changing characters, and cuts text that is longer than any real name.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.len() <= MAX_LENGTH && !text.chars().any(is_active) {
        return text.into();
    }
    let mut shown = escaped(&text[..text.floor_char_boundary(MAX_LENGTH)]);
    if text.len() > MAX_LENGTH {
        shown.push('…');
    }
    shown.into()
}

/// Escapes control and direction-changing characters.
pub fn escaped(text: &str) -> String {
    text.chars().map(|c| if is_active(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

pub fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn counted(count: impl TryInto<u64>, one: &str, many: &str) -> String {
    let count = count.try_into().unwrap_or_default();
    format!("{count} {}", if count == 1 { one } else { many })
}

/// An object's name, with its size if it has one.
pub fn titled(name: impl Display, size: Option<&impl Display>) -> String {
    size.iter().fold(name.to_string(), |name, size| format!("{name} ({})", printable(&size.to_string())))
}

pub fn is_namespace_name(text: &str) -> bool {
    (1..=63).contains(&text.len()) && text.bytes().all(is_name_byte)
}

pub fn is_object_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(|part| !part.is_empty() && part.bytes().all(is_name_byte))
}

fn is_name_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn escapes_and_cuts() {
        assert_eq!(printable("a\u{1b}[2J\n\u{202e}é"), "a\\u{1b}[2J\\n\\u{202e}é");
        assert_eq!(printable(&"é".repeat(500)), "é".repeat(150) + "…");
    }
}
