//! The commands' answers on small inputs. Each file has `# run:` lines, and under each its `# expect:` lines:
//!
//! ```text
//! OBJECT WORD|WORD        it has one of these outcomes, flags, classes or states, or is `Scripted`
//! OBJECT not WORD|WORD    it has none of them
//! exit CODE
//! says TEXT               the JSON holds this text
//! gap                     it names a gap
//! ```

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    process::Output,
};

use serde_json::Value;

use crate::support::{
    objects::With,
    programs::{in_repository, product},
};

struct Run {
    output: Output,
    json: Value,
    words: BTreeMap<String, BTreeSet<String>>,
}

fn name(reference: &Value) -> String {
    ["kind", "namespace", "name"].map(|key| reference[key].as_str().unwrap_or_default()).join("/")
}

fn items(json: &Value) -> impl Iterator<Item = &Value> {
    json["objects"].items().iter().chain(json["items"].items())
}

impl Run {
    fn of(path: &Path, arguments: &str) -> Self {
        let run = |format| product().args(arguments.split(' ')).args(["-o", format, "-f"]).arg(path).output().unwrap();
        let output = run("json");
        let json: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let scripted = if arguments.starts_with("cleanup") { run("uids").stdout } else { Vec::new() };
        let scripted = String::from_utf8(scripted).unwrap();
        let words_of = |item: &Value| {
            let own = [&item["outcome"], &item["class"], &item["state"]].into_iter().chain(item["flags"].items());
            let is_scripted = scripted.lines().any(|uid| item["object"]["uid"] == uid);
            own.filter_map(Value::as_str).chain(is_scripted.then_some("Scripted")).map(String::from).collect()
        };
        let words = items(&json).map(|item| (name(&item["object"]), words_of(item))).collect();
        Self { output, json, words }
    }

    fn has_any(&self, object: &str, options: &str) -> bool {
        self.words.get(object).is_some_and(|words| options.split('|').any(|option| words.contains(option)))
    }

    fn holds(&self, expectation: &str) -> bool {
        match expectation.split(' ').collect::<Vec<_>>()[..] {
            ["exit", code] => self.output.status.code() == code.parse().ok(),
            _ if self.json.is_null() => false,
            ["says", text] => String::from_utf8_lossy(&self.output.stdout).contains(text),
            ["gap"] => !self.json["gaps"].items().is_empty(),
            [object, "not", options] => !self.has_any(object, options),
            [object, options] => self.has_any(object, options),
            _ => panic!("`{expectation}` is no expectation"),
        }
    }

    fn do_causes_end(&self) -> bool {
        let caused = items(&self.json).filter(|item| !item["cause"].is_null());
        let causes: BTreeMap<_, _> = caused.map(|item| (name(&item["object"]), name(&item["cause"]))).collect();
        causes
            .keys()
            .all(|start| std::iter::successors(Some(start), |id| causes.get(*id)).nth(causes.len() + 1).is_none())
    }
}

#[test]
fn every_answer_is_as_its_file_expects() {
    let mut differences = Vec::new();
    let mut checked = 0;
    for path in fs::read_dir(in_repository("tests/answers")).unwrap().map(|entry| entry.unwrap().path()) {
        let mut run = None;
        for line in fs::read_to_string(&path).unwrap().lines() {
            if let Some(arguments) = line.strip_prefix("# run: ") {
                assert!(run.insert(Run::of(&path, arguments)).do_causes_end(), "{path:?}: the causes form a loop");
            } else if let (Some(expectation), Some(run)) = (line.strip_prefix("# expect: "), &run) {
                checked += 1;
                differences
                    .extend((!run.holds(expectation)).then(|| format!("{path:?}: {expectation}: {:?}", run.words)));
            }
        }
    }
    assert!(checked > 0 && differences.is_empty(), "{differences:#?}");
}
