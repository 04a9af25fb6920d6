//! The guard, as the chart installs it, between the real API server and volumes that hold real files.

mod argo;
mod certificates;
mod chart;
mod failing;
mod helm;
mod kubectl;
mod real_flux;
mod wire;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{
    cluster::Cluster,
    controller::Controller,
    guard,
    objects::{With, namespace},
    process::run,
    until,
    volumes::{CONTROLLERS, Disk},
};

/// A cluster whose controllers really erase volumes, and its guard.
struct Guarded {
    guard: Controller,
    cluster: Cluster,
}

impl Guarded {
    fn start() -> Self {
        Self::with(json!({}))
    }

    fn with(values: Value) -> Self {
        let mut cluster = Cluster::bare();
        cluster.start_controller_manager(&format!("{CONTROLLERS},statefulset"));
        cluster.api.namespaces(&["shop"]);
        Self { guard: guard::start(&cluster, values), cluster }
    }

    /// A bound claim that nothing manages, whose loss the guard knows of.
    fn disk(&self, namespace: &str, name: &str) -> Disk {
        self.cluster.api.namespaces(&[namespace]);
        let disk = Disk::create(&self.cluster.api, namespace, name, "Delete");
        self.cluster.api.create(&disk.claim);
        self.watch_over(&disk);
        disk
    }

    fn watch_over(&self, disk: &Disk) {
        disk.wait_until_bound(&self.cluster.api);
        guard::wait_until_guarded(&self.cluster.api, &disk.volume);
        guard::wait_until_guarded(&self.cluster.api, &namespace(disk.claim.namespace()));
    }

    fn command(&self, line: &str) -> Command {
        let mut shell = self.cluster.shell("sh");
        shell.args(["-c", line]);
        shell
    }

    /// Runs a command that must be refused, and returns what it said.
    #[track_caller]
    fn refused(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && said.contains("kube-ownership refuses to delete"), "{line}: {said}");
        said
    }

    /// Runs a command that must go through without a word from the guard.
    #[track_caller]
    fn passes(&self, line: &str) {
        let output = self.command(line).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() && !said.contains("kube-ownership"), "{line}: {said}");
    }

    /// Runs the command that a refusal gives after these words.
    #[track_caller]
    fn follow(&self, refusal: &str, words: &str) -> String {
        let (_, rest) = refusal.split_once(words).unwrap_or_else(|| panic!("no `{words}` in: {refusal}"));
        run(&mut self.command(rest.split(['\n', '"', '\\']).next().unwrap()))
    }

    #[track_caller]
    fn wait_until_gone(&self, objects: &[&Value]) {
        until("the deletion to finish", || objects.iter().all(|object| self.cluster.api.live(object).is_err()));
    }

    #[track_caller]
    fn assert_untouched(&self, disk: &Disk) {
        let claim = self.cluster.api.live(&disk.claim).unwrap();
        assert!(claim["metadata"]["deletionTimestamp"].is_null() && disk.has_its_file());
    }

    #[track_caller]
    fn wait_until_erased(&self, disk: &Disk) {
        self.wait_until_gone(&[&disk.claim, &disk.volume]);
        assert!(!disk.has_its_file());
    }

    /// Waits until the guard has refused this user the deletion of this object.
    #[track_caller]
    fn wait_until_refused(&self, user: &str, object: &str) {
        let is_it = |line: &Value| line["object"] == object && line["user"].as_str().unwrap().ends_with(user);
        until("a refusal", || guard::refusals(&self.guard).iter().any(is_it));
    }
}
