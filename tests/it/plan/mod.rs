//! `plan` on a checkout and a dump, with the real Git, Kustomize and Helm. `merges` compares it with the real deployers.

mod action;
mod batches;
mod bounds;
mod cases;
mod checkouts;
mod downloads;
mod from_git;
mod functions;
mod gaps;
mod output;
mod parts;
mod pipeline;
mod releases;
mod rules;
mod sets;
mod sources;
mod temporary;
mod untrusted;

use std::{
    collections::BTreeMap,
    path::PathBuf,
    process::{Command, Output},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    deletions::Answer,
    support::{
        argo::{application, default_project, synced_status, tracked},
        git::{commit_all, git, write_file, write_files, yaml},
        objects::{With, config_map, namespace},
        programs::{path_with_programs, product},
    },
};

const URL: &str = "https://git.example.com/team/deploy.git";

/// A checkout on the branch main, and the cluster that it is deployed to.
struct Scene {
    folder: TempDir,
    cluster: Vec<Value>,
}

/// An Application that prunes by itself, with the folder of its name as its source.
fn following(name: &str) -> Value {
    let destination = json!({"server": "https://kubernetes.default.svc", "namespace": "shop"});
    let source = json!({"repoURL": URL, "path": name, "targetRevision": "main"});
    let spec = json!({"project": "default", "source": source, "destination": destination, "syncPolicy": {"automated": {"prune": true}}});
    application(name).with(json!({"spec": spec}))
}

fn settings(names: &[&str]) -> Vec<Value> {
    names.iter().map(|name| config_map("shop", name)).collect()
}

fn files<const N: usize>(all: [(&str, String); N]) -> BTreeMap<String, String> {
    all.into_iter().map(|(path, content)| (path.into(), content)).collect()
}

impl Scene {
    fn empty() -> Self {
        let scene =
            Self { folder: tempfile::tempdir().unwrap(), cluster: vec![default_project(), namespace("argocd")] };
        scene.write("README.md", "");
        scene.commit();
        scene.git(&["remote", "add", "origin", "git@git.example.com:team/deploy"]);
        // As in a clone.
        scene.write(".git/refs/remotes/origin/HEAD", "ref: refs/remotes/origin/main\n");
        scene
    }

    /// With the Application `shop`, which has the ConfigMaps `a` and `b`.
    fn new() -> Self {
        let mut scene = Self::empty();
        scene.deploy(following("shop"), &settings(&["a", "b"]));
        scene
    }

    /// Commits an Application's folder, and has the cluster hold it as synced.
    fn deploy(&mut self, application: Value, members: &[Value]) {
        self.put(application.name(), members);
        self.commit();
        self.synced(application, members);
    }

    fn synced(&mut self, application: Value, members: &[Value]) {
        self.cluster.extend(members.iter().map(|member| tracked(member.clone(), application.name())));
        let status = synced_status(members);
        let earlier =
            self.cluster.iter().rfind(|other| (other.kind(), other.name()) == ("Application", application.name()));
        self.cluster.push(earlier.cloned().unwrap_or_default().with(application).with(json!({"status": status})));
    }

    fn checkout(&self) -> PathBuf {
        self.folder.path().join("checkout")
    }

    fn write(&self, path: &str, content: &str) {
        write_file(&self.checkout(), path, content);
    }

    /// Makes these the manifests of a folder.
    fn put(&self, folder: &str, objects: &[Value]) {
        self.write(&format!("{folder}/all.yaml"), &yaml(objects));
    }

    fn git(&self, arguments: &[&str]) -> String {
        git(&self.checkout(), arguments)
    }

    fn commit(&self) {
        commit_all(&self.checkout());
    }

    /// Gives another repository a revision. Git finds it on this machine, by `insteadOf`. Returns the commit.
    fn publish(&self, address: &str, revision: &str, files: &BTreeMap<String, String>) -> String {
        let remote = self.folder.path().join(address.replace(['/', ':', '.'], "-"));
        write_files(&remote, files);
        commit_all(&remote);
        git(&remote, &["tag", "--force", revision]);
        for spelling in [address, address.trim_end_matches(".git")] {
            let key = format!("url.file://{}.insteadOf", remote.display());
            git(self.folder.path(), &["config", "--file=.gitconfig", "--add", &key, spelling]);
        }
        git(&remote, &["rev-parse", "HEAD"]).trim().into()
    }

    /// Returns the flag that names them.
    fn settings(&self, yaml: &str) -> String {
        write_file(self.folder.path(), "settings.yaml", yaml);
        format!("--config={}", self.folder.path().join("settings.yaml").display())
    }

    fn without_a_cluster(&self, subcommand: &str) -> Command {
        let mut command = product();
        command.current_dir(self.checkout()).env("PATH", path_with_programs()).env("HOME", self.folder.path());
        command.env_remove("XDG_CACHE_HOME").arg(subcommand);
        command
    }

    fn command(&self) -> Command {
        let dump = self.folder.path().join("cluster.json");
        std::fs::write(&dump, json!(self.cluster).to_string()).unwrap();
        let mut command = self.without_a_cluster("plan");
        command.args(["--complete", "-f"]).arg(dump);
        command
    }

    fn run(&self, arguments: &[&str]) -> Output {
        self.command().args(arguments).output().unwrap()
    }

    #[track_caller]
    fn plan(&self, arguments: &[&str]) -> Answer {
        Answer::of(self.command().args(arguments))
    }

    /// Checks each object's line, as `Answer::lines` has it.
    #[track_caller]
    fn expect(&self, arguments: &[&str], lines: &[&str]) -> Answer {
        let answer = self.plan(arguments);
        assert_eq!(Vec::from_iter(answer.lines()), lines, "{:#}", answer.0["managers"]);
        answer
    }

    /// The message of a command that must exit with 2.
    #[track_caller]
    fn refusal(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert_eq!((output.status.code(), &*output.stdout), (Some(2), &[][..]));
        String::from_utf8(output.stderr).unwrap()
    }

    /// Checks that nothing is named, and that the first manager isn't rendered, for this cause.
    #[track_caller]
    fn expect_not_rendered(&self, arguments: &[&str], cause: &str) {
        let said = managers(&self.expect(arguments, &[])).join("\n");
        assert!(said.split(' ').nth(1) == Some("NotRendered:") && said.contains(cause), "{said}");
    }

    fn fails_on(&self, words: &str) -> bool {
        let code = self.run(&["--fail-on", words]).status.code().unwrap();
        assert!(code < 2);
        code == 1
    }
}

/// Each as `NAME CHANGE: MESSAGE`.
fn managers(answer: &Answer) -> Vec<String> {
    let line = |item: &Value| {
        let [name, change, message] =
            [&item["manager"]["name"], &item["change"], &item["message"]].map(|text| text.as_str().unwrap());
        format!("{name} {change}: {message}")
    };
    answer.0["managers"].items().iter().map(line).collect()
}
