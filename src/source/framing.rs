//! Cuts a list into items as the bytes arrive. No more than one item is held at a time.

use serde::{Deserialize, de::IgnoredAny};

use super::ReadError;

/// etcd stores nothing near this size.
pub const MAX_ITEM: usize = 64 << 20;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListMetadata {
    pub resource_version: String,
    #[serde(rename = "continue")]
    pub next_page: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Position {
    #[default]
    Start,
    BeforeKey,
    BeforeItems,
    BeforeMetadata,
    BeforeOther,
    InItems,
    End,
}

#[derive(Default)]
pub struct ListFramer {
    buffer: Vec<u8>,
    position: Position,
    metadata: ListMetadata,
    has_items: bool,
    /// A large item is looked at again only once the buffer has doubled, or the cost would be quadratic.
    wanted: usize,
}

const NOT_A_LIST: ReadError = ReadError::Malformed("is not a whole list");

impl ListFramer {
    pub fn push(&mut self, bytes: &[u8], each: &mut impl FnMut(&[u8])) -> Result<(), ReadError> {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= self.wanted { self.drain(each) } else { Ok(()) }
    }

    /// What asks for the next page, if there is one and the list's metadata has come. Most lists send that first.
    pub fn next_page(&self) -> Option<&str> {
        Some(&*self.metadata.next_page).filter(|token| !token.is_empty())
    }

    pub fn finish(mut self, each: &mut impl FnMut(&[u8])) -> Result<ListMetadata, ReadError> {
        self.drain(each)?;
        if self.position == Position::End && self.has_items { Ok(self.metadata) } else { Err(NOT_A_LIST) }
    }

    fn drain(&mut self, each: &mut impl FnMut(&[u8])) -> Result<(), ReadError> {
        use Position::{BeforeItems, BeforeKey, BeforeMetadata, BeforeOther, End, InItems, Start};

        let mut done = 0;
        while let Some(&byte) = self.buffer.get(done) {
            let punctuation = match (self.position, byte) {
                (position, b' ' | b'\t' | b'\r' | b'\n' | b',' | b':') => Some(position),
                (Start, b'{') | (InItems, b']') => Some(BeforeKey),
                (BeforeKey, b'}') => Some(End),
                (BeforeItems, b'[') => Some(InItems),
                (Start | End, _) => return Err(NOT_A_LIST),
                _ => None,
            };
            if let Some(position) = punctuation {
                (self.position, done) = (position, done + 1);
                continue;
            }
            let Some(value) = first_value(&self.buffer[done..])? else { break };
            done += value.len();
            self.position = match (self.position, value) {
                (InItems, _) => {
                    each(value);
                    InItems
                }
                (BeforeKey, b"\"items\"") => BeforeItems,
                (BeforeKey, b"\"metadata\"") => BeforeMetadata,
                (BeforeKey, _) => BeforeOther,
                (BeforeMetadata, _) => {
                    self.metadata = serde_json::from_slice(value).map_err(|_| NOT_A_LIST)?;
                    BeforeKey
                }
                // An empty metadata list has null for its items.
                (BeforeItems, b"null") | (BeforeOther, _) => BeforeKey,
                _ => return Err(NOT_A_LIST),
            };
            self.has_items |= self.position == BeforeItems;
        }
        self.buffer.drain(..done);
        self.wanted = self.buffer.len() * 2;
        if self.buffer.len() > MAX_ITEM { Err(ReadError::Malformed("holds an item of over 64 MiB")) } else { Ok(()) }
    }
}

/// `None` if the value isn't all there yet.
fn first_value(bytes: &[u8]) -> Result<Option<&[u8]>, ReadError> {
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) => Ok(Some(&bytes[..values.byte_offset()])),
        // A number that is cut short is called invalid, not unfinished.
        Some(Err(error)) if !error.is_eof() && !bytes.last().is_some_and(|last| b"-+.eE".contains(last)) => {
            Err(NOT_A_LIST)
        }
        _ => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(json: &str, chunk: usize) -> Option<(Vec<String>, String)> {
        let (mut framer, mut items) = (ListFramer::default(), Vec::new());
        let mut each = |item: &[u8]| items.push(String::from_utf8(item.to_vec()).unwrap());
        json.as_bytes().chunks(chunk).try_for_each(|bytes| framer.push(bytes, &mut each)).ok()?;
        let metadata = framer.finish(&mut each).ok()?;
        Some((items, metadata.next_page))
    }

    #[test]
    fn a_list_is_cut_alike_wherever_its_chunks_end() {
        let item = r#"{"a":"]}\"é","items":[-1.5e+3,true,null]}"#;
        let json = format!(r#"{{"kind":"X", "items": [{item},{{}}], "metadata":{{"continue":"c"}}}}"#);
        for chunk in 1..=json.len() {
            assert_eq!(frame(&json, chunk), Some((vec![item.into(), "{}".into()], "c".into())), "{chunk}");
        }
    }

    #[rstest::rstest]
    #[case(r#"{"items":null}"#, true)]
    #[case(r#"{"items":[{}"#, false)]
    #[case(r#"{"kind":"Status"}"#, false)]
    #[case(r#"{"items":"x"}"#, false)]
    #[case("<html>", false)]
    #[case("", false)]
    fn only_a_whole_list_is_a_list(#[case] json: &str, #[case] accepted: bool) {
        assert_eq!(frame(json, 3).is_some(), accepted);
    }
}
