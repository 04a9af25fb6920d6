//! `plan` on small merges with their answers. Each file of `tests/plans/` is one YAML mapping:
//!
//! ```text
//! cluster   the objects of a complete dump; left out to plan without one
//! base      the files on `main`, each path with its text
//! head      the files that the proposal changes; null removes a file or a folder
//! remotes   other Git repositories: address, then branch or tag, then files
//! charts    the charts of https://charts.example.com, each as files; they are served on loopback
//! settings  the text of the settings file
//! flags     more arguments; `--fail-on dangers` is added unless they have a `--fail-on`
//! expect    lines, in which an object or a manager is `Kind/namespace/name`:
//!     OBJECT WORD|WORD        it has one of these outcomes, flags, findings or changes
//!     OBJECT not WORD|WORD    it has none of them
//!     exit CODE
//!     says TEXT               the JSON holds this text
//! ```

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    process::Output,
};

use serde::Deserialize;
use serde_json::Value;

use super::Scene;
use crate::support::{git::write_files, objects::With, programs::in_repository, web::Web};

const CHARTS: &str = "https://charts.example.com";

type Files = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    #[serde(default)]
    cluster: Vec<Value>,
    base: Files,
    head: BTreeMap<String, Option<String>>,
    settings: Option<String>,
    #[serde(default)]
    remotes: BTreeMap<String, BTreeMap<String, Files>>,
    #[serde(default)]
    charts: Vec<Files>,
    #[serde(default)]
    flags: Vec<String>,
    expect: Vec<String>,
}

impl Case {
    fn plan(&self, web: &Web) -> Output {
        let scene = Scene { folder: tempfile::tempdir().unwrap(), cluster: self.cluster.clone() };
        for (path, text) in &self.base {
            scene.write(path, text);
        }
        scene.commit();
        scene.git(&["remote", "add", "origin", "https://git.example.com/fleet.git"]);
        scene.git(&["switch", "-c", "proposal"]);
        let changed: Vec<_> = self.head.keys().map(String::as_str).collect();
        scene.git(&[&["rm", "-rq", "--ignore-unmatch", "--"], &changed[..]].concat());
        for (path, text) in &self.head {
            if let Some(text) = text {
                scene.write(path, text);
            }
        }
        scene.commit();

        for (address, revisions) in &self.remotes {
            for (revision, files) in revisions {
                scene.publish(address, revision, files);
            }
        }
        for (number, files) in self.charts.iter().enumerate() {
            let folder = scene.folder.path().join(format!("chart-{number}"));
            write_files(&folder, files);
            web.publish_chart("charts", &folder);
        }

        let mut command = if self.cluster.is_empty() { scene.without_a_cluster("plan") } else { scene.command() };
        command.args(["--base=main", "--head=proposal", "-o=json"]).args(&self.flags);
        if !self.flags.iter().any(|flag| flag == "--fail-on") {
            command.arg("--fail-on=dangers");
        }
        if let Some(settings) = &self.settings {
            let path = scene.folder.path().join("settings.yaml");
            fs::write(&path, settings).unwrap();
            command.arg("--config").arg(path);
        }
        command.output().unwrap()
    }
}

/// All that an answer calls an object or a manager.
fn words_for(answer: &Value, wanted: &str) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    for item in ["objects", "findings", "managers"].iter().flat_map(|list| answer[list].items()) {
        let subject = item.get("object").unwrap_or(&item["manager"]);
        let name = ["kind", "namespace", "name"].map(|key| subject[key].as_str().unwrap_or_default()).join("/");
        if name == wanted {
            let own = [&item["outcome"], &item["type"], &item["change"]].into_iter().chain(item["flags"].items());
            words.extend(own.filter_map(Value::as_str).map(String::from));
        }
    }
    words
}

fn holds(expectation: &str, output: &Output) -> bool {
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let has_any = |object, options: &str| options.split('|').any(|word| words_for(&answer, object).contains(word));
    match expectation.split(' ').collect::<Vec<_>>()[..] {
        ["exit", code] => output.status.code() == code.parse().ok(),
        _ if answer.is_null() => false,
        ["says", ref text @ ..] => String::from_utf8_lossy(&output.stdout).contains(&text.join(" ")),
        [object, "not", options] => !has_any(object, options),
        [object, options] => has_any(object, options),
        _ => panic!("`{expectation}` is no expectation"),
    }
}

fn unmet_expectations(path: &Path) -> Vec<String> {
    let served = tempfile::tempdir().unwrap();
    let web = Web::start(served.path());
    let text = fs::read_to_string(path).unwrap().replace(CHARTS, &web.url("charts"));
    let case: Case = serde_saphyr::from_str(&text).unwrap();
    let output = case.plan(&web);
    let unmet = case.expect.iter().filter(|expectation| !holds(expectation, &output));
    unmet.map(|expectation| format!("{}: {expectation}", path.display())).collect()
}

#[rstest::rstest]
fn every_merge_is_planned_as_its_file_expects(#[values("allowed", "unknown", "sources", "from-git")] folder: &str) {
    let files = fs::read_dir(in_repository("tests/plans").join(folder)).unwrap();
    let paths: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    let unmet: Vec<_> = paths.iter().flat_map(|path| unmet_expectations(path)).collect();
    assert!(!paths.is_empty() && unmet.is_empty(), "{unmet:#?}");
}
