//! Cuts a JSON stream into pieces.

use std::io::BufRead;

use super::finder::{Finder, MAX_DEPTH, NOT_UTF8};
use crate::source::framing::{Framer, FramingError, Piece};

/// Returns how many documents there were.
pub fn read(mut text: impl BufRead, mut finder: Finder) -> Result<usize, String> {
    let mut framer = Framer::default();
    while finder.is_heard() {
        let bytes = text.fill_buf().map_err(|error| error.to_string())?;
        let mut taken = Ok(());
        let mut each = |piece: Piece| {
            if taken.is_ok() {
                taken = give(piece, &mut finder);
            }
        };
        let length = bytes.len();
        let framed = if length == 0 { framer.finish(&mut each) } else { framer.push(bytes, &mut each) };
        taken.map_err(|cause| finder.placed(&cause))?;
        framed.map_err(|error| describe(&error, framer.line()))?;
        if length == 0 {
            break;
        }
        text.consume(length);
    }
    Ok(finder.documents())
}

fn give(piece: Piece, finder: &mut Finder) -> Result<(), String> {
    match piece {
        Piece::Field(key, json) => finder.field(key, checked(json)?)?,
        Piece::Item(json, offset) => finder.item(checked(json)?, Some(offset)),
        Piece::End => finder.end(),
    }
    Ok(())
}

fn checked(json: &[u8]) -> Result<String, String> {
    if depth(json) >= MAX_DEPTH {
        return Err(format!("nested deeper than the limit of {MAX_DEPTH}"));
    }
    String::from_utf8(json.into()).map_err(|_| NOT_UTF8.into())
}

/// Of valid JSON. The parser counts only in what it doesn't skip.
fn depth(mut json: &[u8]) -> usize {
    let mut depth = 0_usize;
    let mut deepest = 0;
    let mut is_in_string = false;
    while let [byte, rest @ ..] = json {
        json = rest;
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => json = rest.get(1..).unwrap_or_default(),
            b'{' | b'[' if !is_in_string => (depth, deepest) = (depth + 1, deepest.max(depth + 1)),
            b'}' | b']' if !is_in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}

fn describe(error: &FramingError, line: usize) -> String {
    match error {
        FramingError::NoDocument => format!(
            "{error} at line {line}, as the logs do in `kubectl cluster-info dump`; \
             give that --output-directory, and pass the folder"
        ),
        _ => format!("{error} at line {line}"),
    }
}
