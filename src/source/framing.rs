//! Cuts JSON lists into items as the bytes arrive. No more than one item is held at a time.

use serde::{Deserialize, de::IgnoredAny};

use super::ReadError;

/// etcd stores nothing near this size.
pub const MAX_ITEM: usize = 64 << 20;

/// A part of a document, as JSON text.
pub enum Piece<'a> {
    /// A top-level key and its value. That of `items` is given as empty, and the items follow.
    Field(&'a str, &'a [u8]),
    /// One of a document's `items`, or of a document that is an array, and how many bytes came before it.
    Item(&'a [u8], u64),
    End,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Position {
    #[default]
    BetweenDocuments,
    BeforeKey,
    BeforeValue,
    InItems,
    InArray,
}

/// Why some text is no series of maps and arrays.
#[derive(Debug, thiserror::Error)]
pub enum FramingError {
    #[error("it ends too early")]
    CutShort,
    #[error("text follows the JSON")]
    NoDocument,
    #[error("it is not valid JSON")]
    Invalid,
}

#[derive(Default)]
pub struct Framer {
    buffer: Vec<u8>,
    position: Position,
    key: String,
    /// A large item is looked at again only once the buffer has doubled, or the cost would be quadratic.
    wanted: usize,
    past_lines: usize,
    past_bytes: u64,
}

impl Framer {
    pub fn push(&mut self, bytes: &[u8], each: &mut impl FnMut(Piece)) -> Result<(), FramingError> {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= self.wanted { self.drain(each) } else { Ok(()) }
    }

    pub fn finish(&mut self, each: &mut impl FnMut(Piece)) -> Result<(), FramingError> {
        self.drain(each)?;
        self.past_lines += newlines(&self.buffer);
        if self.position == Position::BetweenDocuments { Ok(()) } else { Err(FramingError::CutShort) }
    }

    /// Where the error is, after one.
    pub fn line(&self) -> usize {
        self.past_lines + 1
    }

    fn drain(&mut self, each: &mut impl FnMut(Piece)) -> Result<(), FramingError> {
        let mut buffer = std::mem::take(&mut self.buffer);
        let mut done = 0;
        let result = loop {
            match self.step(&buffer[done..], each) {
                Ok(Some(length)) => {
                    done += length;
                    self.past_bytes += length as u64;
                }
                other => break other.map(drop),
            }
        };
        self.past_lines += newlines(&buffer[..done]);
        buffer.drain(..done);
        self.wanted = buffer.len() * 2;
        self.buffer = buffer;
        result
    }

    /// Takes one value or one byte between values, and returns its length. `None` if it isn't all there yet.
    fn step(&mut self, bytes: &[u8], each: &mut impl FnMut(Piece)) -> Result<Option<usize>, FramingError> {
        use Position::{BeforeKey, BeforeValue, BetweenDocuments, InArray, InItems};

        let Some(&first) = bytes.first() else { return Ok(None) };
        self.position = match (self.position, first) {
            (position, b' ' | b'\t' | b'\r' | b'\n' | b',' | b':') => position,
            (BetweenDocuments, b'{') | (InItems, b']') => BeforeKey,
            (BetweenDocuments, b'[') => InArray,
            (BetweenDocuments, _) => return Err(FramingError::NoDocument),
            (BeforeKey, b'}') | (InArray, b']') => {
                each(Piece::End);
                BetweenDocuments
            }
            (BeforeValue, b'[') if self.key == "items" => {
                each(Piece::Field(&self.key, b"[]"));
                InItems
            }
            _ => return self.take_value(bytes, each),
        };
        Ok(Some(1))
    }

    fn take_value(&mut self, bytes: &[u8], each: &mut impl FnMut(Piece)) -> Result<Option<usize>, FramingError> {
        let first = first_value(bytes).inspect_err(|error| self.past_lines += error.line().saturating_sub(1));
        let Some(value) = first.map_err(|_| FramingError::Invalid)? else { return Ok(None) };
        match self.position {
            Position::BeforeKey => {
                self.key = serde_json::from_slice(value).map_err(|_| FramingError::Invalid)?;
                self.position = Position::BeforeValue;
            }
            Position::BeforeValue => {
                each(Piece::Field(&self.key, value));
                self.position = Position::BeforeKey;
            }
            _ => each(Piece::Item(value, self.past_bytes)),
        }
        Ok(Some(value.len()))
    }
}

fn newlines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

/// `None` if the value isn't all there yet. A number may go on until something follows it.
fn first_value(bytes: &[u8]) -> serde_json::Result<Option<&[u8]>> {
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) if values.byte_offset() < bytes.len() => Ok(Some(&bytes[..values.byte_offset()])),
        // A number that is cut short is called invalid, not unfinished.
        Some(Err(error)) if !error.is_eof() && !bytes.last().is_some_and(|last| b"-+.eE".contains(last)) => Err(error),
        _ => Ok(None),
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListMetadata {
    pub resource_version: String,
    #[serde(rename = "continue")]
    pub next_page: String,
}

/// Takes a server's answer, which must be one list.
#[derive(Default)]
pub struct ListFramer {
    framer: Framer,
    list: ListSoFar,
}

#[derive(Default)]
struct ListSoFar {
    metadata: ListMetadata,
    has_items: bool,
    has_ended: bool,
    is_malformed: bool,
}

const NOT_A_LIST: ReadError = ReadError::Malformed("is not a whole list");

impl ListSoFar {
    fn take(&mut self, piece: Piece, each: &mut impl FnMut(&[u8])) {
        match piece {
            _ if self.has_ended => self.is_malformed = true,
            Piece::Field("metadata", json) => match serde_json::from_slice(json) {
                Ok(metadata) => self.metadata = metadata,
                Err(_) => self.is_malformed = true,
            },
            // An empty metadata list has null for its items.
            Piece::Field("items", json) => self.has_items = json == b"[]" || json == b"null",
            Piece::Item(json, _) if self.has_items => each(json),
            Piece::Item(..) | Piece::Field(..) => {}
            Piece::End => self.has_ended = true,
        }
    }
}

impl ListFramer {
    pub fn push(&mut self, bytes: &[u8], each: &mut impl FnMut(&[u8])) -> Result<(), ReadError> {
        self.framer.push(bytes, &mut |piece| self.list.take(piece, each)).map_err(|_| NOT_A_LIST)?;
        match self.framer.wanted / 2 {
            _ if self.list.is_malformed => Err(NOT_A_LIST),
            unfinished if unfinished > MAX_ITEM => Err(ReadError::Malformed("holds an item of over 64 MiB")),
            _ => Ok(()),
        }
    }

    /// What asks for the next page, if there is one and the list's metadata has come. Most lists send that first.
    pub fn next_page(&self) -> Option<&str> {
        Some(&*self.list.metadata.next_page).filter(|token| !token.is_empty())
    }

    pub fn finish(mut self, each: &mut impl FnMut(&[u8])) -> Result<ListMetadata, ReadError> {
        self.framer.finish(&mut |piece| self.list.take(piece, each)).map_err(|_| NOT_A_LIST)?;
        if self.list.has_items && !self.list.is_malformed { Ok(self.list.metadata) } else { Err(NOT_A_LIST) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(json: &str, chunk: usize) -> Option<(Vec<String>, String)> {
        let mut framer = ListFramer::default();
        let mut items = Vec::new();
        let mut each = |item: &[u8]| items.push(String::from_utf8(item.to_vec()).unwrap());
        json.as_bytes().chunks(chunk).try_for_each(|bytes| framer.push(bytes, &mut each)).ok()?;
        let metadata = framer.finish(&mut each).ok()?;
        Some((items, metadata.next_page))
    }

    #[test]
    fn a_list_is_cut_alike_wherever_its_chunks_end() {
        let item = r#"{"a":"]}\"é","items":[-1.5e+3,true,null]}"#;
        let json = format!(r#"{{"kind":"X", "count": 123, "items": [{item},{{}}], "metadata":{{"continue":"c"}}}}"#);
        for chunk in 1..=json.len() {
            assert_eq!(frame(&json, chunk), Some((vec![item.into(), "{}".into()], "c".into())), "{chunk}");
        }
    }

    #[rstest::rstest]
    #[case(r#"{"items":null}"#, true)]
    #[case(r#"{"items":[{}"#, false)]
    #[case(r#"{"kind":"Status"}"#, false)]
    #[case(r#"{"items":"x"}"#, false)]
    #[case(r#"{"items":[]}{"items":[]}"#, false)]
    #[case("[{}]", false)]
    #[case("<html>", false)]
    #[case("", false)]
    fn only_a_whole_list_is_a_list(#[case] json: &str, #[case] accepted: bool) {
        assert_eq!(frame(json, 3).is_some(), accepted);
    }
}
