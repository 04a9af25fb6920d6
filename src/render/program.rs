//! Runs a renderer without credentials, and within limits of time, memory and output.

use std::{
    io::{self, ErrorKind, Write},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use process_control::{ChildExt, Control, PipeFilter};

use super::failure::{Failure, Rendered};

pub const MAX_TIME: Duration = Duration::from_secs(20);
const MAX_OUTPUT: usize = 32 << 20;
const MAX_ERRORS: usize = 16 << 10;

/// Leaves a command nothing of the caller's environment but PATH.
pub fn confine(command: &mut Command, folder: &Path) {
    command.current_dir(folder).env_remove("KUBECONFIG");
    let given: Vec<_> =
        command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))).collect();
    command.env_clear().envs(given).envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    // No staged file is in this folder, so a proposal can't bring a plugin or a kubeconfig.
    command.env("HOME", folder.join(".home")).env("TMPDIR", folder).env("GIT_ALLOW_PROTOCOL", "none");
    // Go then collects garbage half as often: Kustomize takes a tenth less time, and up to half as much memory again.
    command.env("GOGC", "200");
}

/// Returns its standard output. The outer error is `NotFound` if the program isn't installed.
pub fn run(command: &mut Command, input: Vec<u8>, max_time: Duration) -> io::Result<Rendered<Vec<u8>>> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    limit_sizes(&child);
    if let Some(mut stdin) = child.stdin.take()
        && !input.is_empty()
    {
        thread::spawn(move || stdin.write_all(&input));
    }
    let result = child
        .controlled_with_output()
        .time_limit(max_time)
        .terminate_for_timeout()
        .stdout_filter(fail_beyond(MAX_OUTPUT))
        .stderr_filter(skip_beyond(MAX_ERRORS))
        .wait();
    let not_rendered = |cause: String| Err(Failure::not_rendered(format!("{name} {cause}")));
    Ok(match result {
        Ok(Some(output)) => match output.status.code() {
            Some(0) => Ok(output.stdout),
            Some(1) => Err(Failure::fails(format!("{name}: {}", gist(&output.stderr)))),
            // Go's programs exit with 2 when they panic.
            Some(3..) => not_rendered(format!("said: {}", gist(&output.stderr))),
            _ => not_rendered("crashed, or ran out of memory or of room for a file".into()),
        },
        Ok(None) => not_rendered(format!("took over {} seconds", max_time.as_secs())),
        Err(error) if error.kind() == ErrorKind::FileTooLarge => {
            not_rendered(format!("printed over {} MiB", MAX_OUTPUT >> 20))
        }
        Err(error) => return Err(error),
    })
}

/// The pipe is then closed, which ends the program.
fn fail_beyond(limit: usize) -> impl PipeFilter {
    let mut total = 0;
    move |chunk: &[u8]| {
        total += chunk.len();
        if total > limit { Err(ErrorKind::FileTooLarge.into()) } else { Ok(true) }
    }
}

fn skip_beyond(limit: usize) -> impl PipeFilter {
    let mut total = 0;
    move |chunk: &[u8]| {
        let has_room = total < limit;
        total += chunk.len();
        Ok(has_room)
    }
}

pub fn missing(name: &str, error: io::Error) -> Failure {
    match error.kind() {
        ErrorKind::NotFound => Failure::not_rendered(format!("`{name}` isn't installed")),
        _ => Failure::not_rendered(format!("can't run `{name}`: {error}")),
    }
}

/// Warnings come before the error, and advice on flags after it.
fn gist(errors: &[u8]) -> String {
    let errors = String::from_utf8_lossy(errors);
    let error = errors.split_once("Error: ").map_or(&*errors, |(_, error)| error);
    error.split("\n\n").next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `process_control` would limit the address space, of which Go's programs reserve far more than they use.
#[cfg(target_os = "linux")]
fn limit_sizes(child: &Child) {
    const MAX_MEMORY: u64 = 2 << 30;
    const MAX_FILE: u64 = 512 << 20;
    for (resource, limit) in [(rlimit::Resource::DATA, MAX_MEMORY), (rlimit::Resource::FSIZE, MAX_FILE)] {
        // It fails only if the child has ended, or has a lower limit already.
        drop(rlimit::prlimit(child.id() as i32, resource, Some((limit, limit)), None));
    }
}

#[cfg(not(target_os = "linux"))]
fn limit_sizes(_: &Child) {}
