//! Words for a shell.

use super::text::is_active;

/// One word that a shell takes as text, and that a terminal shows as text.
pub fn quote(text: &str) -> String {
    if text.contains(is_active) {
        return format!("$'{}'", text.bytes().map(|byte| format!("\\x{byte:02x}")).collect::<String>());
    }
    shlex::try_quote(text).unwrap_or_default().into_owned()
}

pub fn line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}
