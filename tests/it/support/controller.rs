//! `kube-ownership run` as a process.

use std::{
    fs,
    path::Path,
    process::Command,
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use super::{
    cluster::{Cluster, product_with},
    eventually, fetch,
    process::{Process, free_port},
    until,
};

/// Short, so that tests are; but longer than Argo CD takes to bring a list up to date.
pub const SETTLE: Duration = Duration::from_secs(3);
/// Long enough for anything that is settling to be written.
pub const QUIET: Duration = Duration::from_secs(5);

pub struct Controller {
    pub process: Process,
    pub address: String,
}

impl Controller {
    pub fn start(cluster: &Cluster) -> Self {
        Self::with(cluster, &cluster.kubeconfig(), &[])
    }

    pub fn configured(cluster: &Cluster, settings: &str) -> Self {
        Self::with(
            cluster,
            &cluster.kubeconfig(),
            &["--config", cluster.write("settings.yaml", settings).to_str().unwrap()],
        )
    }

    pub fn with(cluster: &Cluster, kubeconfig: &Path, arguments: &[&str]) -> Self {
        Self::spawn(cluster, Self::command(kubeconfig).args(arguments)).ready()
    }

    pub fn command(kubeconfig: &Path) -> Command {
        let mut command = product_with(kubeconfig);
        command.arg("run").arg(format!("--settle={}s", SETTLE.as_secs()));
        command
    }

    /// Adds `--listen`, and doesn't wait.
    pub fn spawn(cluster: &Cluster, command: &mut Command) -> Self {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let address = format!("127.0.0.1:{}", free_port());
        let log = cluster.file(&format!("kube-ownership-{}.log", STARTED.fetch_add(1, Ordering::Relaxed)));
        Self { process: Process::start(command.args(["--listen", &address]), &log), address }
    }

    pub fn ready(self) -> Self {
        eventually("the controller to be ready", || self.get("/readyz"));
        self
    }

    pub fn until_all_is_watched(&self) {
        until("no gap", || self.metric(&["leader"]) == 1.0 && self.metric(&["gaps"]) == 0.0);
    }

    pub fn get(&self, path: &str) -> Result<String, String> {
        fetch(&format!("http://{}{path}", self.address))
    }

    /// See `metrics::sum`.
    #[track_caller]
    pub fn metric(&self, parts: &[&str]) -> f64 {
        super::metrics::sum(&self.get("/metrics").unwrap(), parts).unwrap()
    }

    pub fn writes(&self) -> u32 {
        self.metric(&["report_writes_total"]) as u32
    }

    /// How many connections it has to the API server.
    pub fn sockets_to(&self, cluster: &Cluster) -> usize {
        let port: u16 = cluster.api.url.rsplit(':').next().unwrap().parse().unwrap();
        let files = fs::read_dir(format!("/proc/{}/fd", self.process.id())).unwrap();
        let open: Vec<_> = files.filter_map(|file| fs::read_link(file.ok()?.path()).ok()).collect();
        let is_its = |line: &&str| {
            let columns: Vec<_> = line.split_whitespace().collect();
            columns[2].ends_with(&format!(":{port:04X}")) && open.contains(&format!("socket:[{}]", columns[9]).into())
        };
        fs::read_to_string("/proc/net/tcp").unwrap().lines().filter(is_its).count()
    }
}

impl Drop for Controller {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.process.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("The end of the controller's log:\n{}", lines[lines.len().saturating_sub(30)..].join("\n"));
        }
    }
}
