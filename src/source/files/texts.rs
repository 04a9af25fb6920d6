//! Many short texts in a few large buffers. A dump has 100,000 objects, and an allocation for each is slow to make and to free.

use std::ops::Range;

const BUFFER_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Texts {
    buffers: Vec<String>,
}

/// Where one of them is.
pub struct TextPosition {
    buffer: usize,
    bytes: Range<usize>,
}

impl Texts {
    /// Adds the one text that these pieces make.
    pub fn add(&mut self, pieces: &[&str]) -> TextPosition {
        let length = pieces.iter().map(|piece| piece.len()).sum();
        if self.buffers.last().is_none_or(|last| last.capacity() - last.len() < length) {
            self.buffers.push(String::with_capacity(BUFFER_BYTES.max(length)));
        }
        let buffer = self.buffers.len() - 1;
        let start = self.buffers[buffer].len();
        self.buffers[buffer].extend(pieces.iter().copied());
        TextPosition { buffer, bytes: start..start + length }
    }

    pub fn get(&self, position: &TextPosition) -> &str {
        &self.buffers[position.buffer][position.bytes.clone()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_comes_back_whole_whether_or_not_it_fits_a_buffer() {
        let all = [1, BUFFER_BYTES / 2 - 3, 0, BUFFER_BYTES, 1].map(|count| "é".repeat(count));
        let mut texts = Texts::default();
        let positions = all.each_ref().map(|text| texts.add(&["<", text, ">"]));
        for (position, text) in positions.iter().zip(all) {
            assert!(texts.get(position) == format!("<{text}>"));
        }
    }
}
