//! Child processes that never outlive whoever started them.

use std::{
    fs::{self, File},
    io::Write,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Output, Stdio},
    sync::atomic::{AtomicU32, Ordering},
};

use rustix::process::{Pid, Signal, kill_process};

pub struct Process {
    child: Child,
    /// Kills the child when its standard input closes, which also happens if we are killed ourselves.
    watchdog: Child,
    log: PathBuf,
}

impl Process {
    pub fn start(command: &mut Command, log: &Path) -> Self {
        let file = File::options().create(true).append(true).open(log).unwrap();
        let child = command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).spawn();
        let child = child.unwrap_or_else(|error| panic!("can't start {command:?}: {error}"));
        let script = format!("trap '' INT TERM HUP; read -r _; kill -9 {}", child.id());
        let watchdog = Command::new("sh")
            .args(["-c", &script])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        Self { child, watchdog: watchdog.unwrap(), log: log.into() }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        let status = super::eventually("a process to exit", || self.child.try_wait().unwrap().ok_or_else(String::new));
        // Its id may now be given to another process.
        let _ = self.watchdog.kill();
        status
    }

    /// A line of `/proc/PID/status`, in MiB.
    pub fn memory(&self, field: &str) -> f64 {
        memory_of(&self.id().to_string(), field)
    }

    /// User and system time so far. `/proc` counts it in hundredths of a second.
    pub fn cpu_seconds(&self) -> f64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.id())).unwrap();
        let after_name = stat.rsplit(") ").next().unwrap().split(' ');
        after_name.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
    }
}

pub fn memory_of(process: &str, field: &str) -> f64 {
    try_memory_of(process, field).unwrap()
}

/// `None` once it has ended.
pub fn try_memory_of(process: &str, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with(field))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.0)
}

impl Drop for Process {
    fn drop(&mut self) {
        for process in [&mut self.watchdog, &mut self.child] {
            let _ = (process.kill(), process.wait());
        }
    }
}

/// Below the range that outgoing connections take theirs from, so that it is still free when it is used.
pub fn free_port() -> u16 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let candidates = std::iter::repeat_with(|| {
        12_000 + (std::process::id() % 40 * 500 + NEXT.fetch_add(1, Ordering::Relaxed)) % 20_000
    });
    candidates
        .take(20_000)
        .map(|port| port as u16)
        .find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
        .unwrap()
}

pub fn output_with_input(command: &mut Command, input: &[u8]) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        // It may exit without reading everything.
        scope.spawn(move || drop(stdin.write_all(input)));
        child.wait_with_output().unwrap()
    })
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn run_with_input(command: &mut Command, input: &str) -> String {
    let output = output_with_input(command, input.as_bytes());
    let stdout = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{command:?} failed: {stdout}{}", String::from_utf8_lossy(&output.stderr));
    stdout
}

#[track_caller]
pub fn run(command: &mut Command) -> String {
    run_with_input(command, "")
}
