//! Reads a JSON or YAML stream on a thread of its own, and hands over its objects one at a time.

use std::{
    io::{BufReader, Read},
    sync::mpsc,
    thread,
};

use super::{
    finder::{Finder, Found},
    json, yaml,
};

const MAX_INPUT: u64 = 2 << 30;
/// As much as the main thread has. The YAML parser recurses.
const STACK: usize = 8 << 20;

/// Takes what an input holds. Returning an error stops the reading.
pub type Each<'a> = &'a mut dyn FnMut(Found) -> Result<(), String>;

/// Returns how many documents there were. `size` is unknown for a pipe.
pub fn read(input: impl Read + Send, is_yaml: bool, size: Option<u64>, each: Each) -> Result<usize, String> {
    let too_large = || format!("it is larger than the limit of {} GiB", MAX_INPUT >> 30);
    if size.is_some_and(|size| size > MAX_INPUT) {
        return Err(too_large());
    }
    let mut limited = input.take(MAX_INPUT + 1);
    let result = thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(4);
        let reader = thread::Builder::new().stack_size(STACK);
        let reader = reader.spawn_scoped(scope, || read_either(&mut limited, is_yaml, Finder::new(sender)));
        let reader = reader.map_err(|error| error.to_string())?;
        batches.into_iter().flatten().try_for_each(each)?;
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    if limited.limit() == 0 { Err(too_large()) } else { result }
}

fn read_either(input: impl Read, is_yaml: bool, finder: Finder) -> Result<usize, String> {
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(input);
    // The decoder hands over its first three bytes alone, which is too little to tell a format by.
    let mut text = BufReader::with_capacity(256 << 10, text);
    let mut start = Vec::new();
    (&mut text).take(4096).read_to_end(&mut start).map_err(|error| error.to_string())?;
    let text = start.as_slice().chain(text);
    match start.trim_ascii_start() {
        [0x1f, 0x8b, ..] => Err("it is compressed with gzip; unpack it, or pipe it through `gunzip`".into()),
        [b'P', b'K', 3, 4, ..] => Err("it is a zip archive; unpack it, and pass the folder".into()),
        [b'{' | b'[', ..] if !is_yaml => json::read(text, finder),
        _ => yaml::read(text, finder),
    }
}
