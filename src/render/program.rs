//! Runs a renderer without credentials, and within limits of time, memory and output.

use std::{
    io::{self, Read, Write},
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use super::failure::{Failure, Rendered};

pub const MAX_TIME: Duration = Duration::from_secs(20);
const MAX_OUTPUT: u64 = 32 << 20;
const MAX_ERRORS: u64 = 16 << 10;

/// Leaves a command nothing of the caller's environment but PATH.
pub fn confine(command: &mut Command, folder: &Path) {
    command.current_dir(folder).env_remove("KUBECONFIG");
    let given: Vec<_> =
        command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))).collect();
    command.env_clear().envs(given).envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    // No staged file is in this folder, so a proposal can't bring a plugin or a kubeconfig.
    command.env("HOME", folder.join(".home")).env("TMPDIR", folder).env("GIT_ALLOW_PROTOCOL", "none");
}

/// Returns its standard output. The outer error is `NotFound` if the program isn't installed.
pub fn run(command: &mut Command, input: Vec<u8>, max_time: Duration) -> io::Result<Rendered<Vec<u8>>> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    limit_memory(&child);
    let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    let (sender, output) = mpsc::channel();
    if input.is_empty() {
        drop(stdin);
    } else {
        thread::spawn(move || stdin.write_all(&input));
    }
    thread::spawn(move || sender.send(read_at_most(stdout, MAX_OUTPUT + 1)));
    let errors =
        thread::spawn(move || (read_at_most(&mut stderr, MAX_ERRORS), io::copy(&mut stderr, &mut io::sink())).0);

    let exceeded = match output.recv_timeout(max_time) {
        Ok(output) if output.len() as u64 <= MAX_OUTPUT => {
            let status = child.wait()?;
            let errors = errors.join().unwrap_or_default();
            return Ok(match status.code() {
                Some(0) => Ok(output),
                Some(1) => Err(Failure::fails(format!("{name}: {}", gist(&errors)))),
                _ => Err(Failure::not_rendered(format!("{name} crashed, or ran out of memory"))),
            });
        }
        Ok(_) => format!("printed over {} MiB", MAX_OUTPUT >> 20),
        Err(_) => format!("took over {} seconds", max_time.as_secs()),
    };
    child.kill().and(child.wait())?;
    Ok(Err(Failure::not_rendered(format!("{name} {exceeded}"))))
}

pub fn missing(name: &str, error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::NotFound => Failure::not_rendered(format!("`{name}` isn't installed")),
        _ => Failure::not_rendered(format!("can't run `{name}`: {error}")),
    }
}

fn read_at_most(from: impl Read, limit: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    // A broken pipe shows in the exit status.
    drop(from.take(limit).read_to_end(&mut bytes));
    bytes
}

/// Warnings come before the error, and advice on flags after it.
fn gist(errors: &[u8]) -> String {
    let errors = String::from_utf8_lossy(errors);
    let error = errors.split_once("Error: ").map_or(&*errors, |(_, error)| error);
    error.split("\n\n").next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(target_os = "linux")]
fn limit_memory(child: &Child) {
    const MAX_MEMORY: u64 = 2 << 30;
    // It fails only if the child has ended, or has a lower limit already.
    drop(rlimit::prlimit(child.id() as i32, rlimit::Resource::DATA, Some((MAX_MEMORY, MAX_MEMORY)), None));
}

#[cfg(not(target_os = "linux"))]
fn limit_memory(_: &Child) {}
