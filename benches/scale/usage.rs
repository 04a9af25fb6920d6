//! What one run of a program takes.

use std::{
    fs,
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

use crate::support::process::try_memory_of;

pub struct Usage {
    pub seconds: f64,
    /// Of its RSS in MiB, as last seen.
    pub peak: f64,
    pub has_succeeded: bool,
    /// Its standard output, or if it failed its standard error.
    pub output: String,
}

impl Usage {
    pub fn of(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        let started = Instant::now();
        let mut peak = 0.0;
        let mut child = command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            peak = try_memory_of(&child.id().to_string(), "VmHWM").unwrap_or(peak);
            sleep(Duration::from_millis(2));
        }
        let seconds = started.elapsed().as_secs_f64();
        let has_succeeded = child.wait().unwrap().success();
        let output = fs::read_to_string(if has_succeeded { stdout } else { stderr }).unwrap();
        Self { seconds, peak, has_succeeded, output }
    }
}

/// An input for a program.
pub fn saved(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    file
}
