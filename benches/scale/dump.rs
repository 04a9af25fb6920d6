//! `scan -f` on one large List, as `kubectl get` writes it, against parsers that do nothing else; and `plan -f`.

use std::{
    io::{BufWriter, Write},
    path::Path,
    process::Command,
};

use serde::Deserialize;
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::{
    estate::{self, REPOSITORY},
    heading, median_round, note,
    plan::write_checkout_with_one_change,
    quantile, ratio, seconds,
    support::{
        programs::{path_with_programs, product},
        reports::Reports,
    },
    usage::Usage,
};

const APPS: usize = 1000;
/// It ends at once, since freeing what it has read is no part of reading.
const LOAD: &str = "import json, os, sys; kept = json.load(open(sys.argv[1])); os._exit(0)";

pub fn run() {
    heading("`scan -f` on a List of 100,000 objects and 1,000 Applications");
    let json = write([r#"{"apiVersion": "v1", "items": ["#, ",\n", r#"], "kind": "List"}"#], |object| {
        serde_json::to_string_pretty(object).unwrap()
    });
    let yaml =
        write(["apiVersion: v1\nitems:\n", "", "kind: List\n"], |object| serde_saphyr::to_string(&[object]).unwrap());
    let load = || Usage::of(Command::new("python3").args(["-c", LOAD]).arg(json.path()));
    let checkout = tempfile::tempdir().unwrap();
    write_checkout_with_one_change(checkout.path());
    let python_rounds: Vec<_> = (0..3).map(|_| [scan(&json), load()]).collect();
    let plan_rounds: Vec<_> = (0..15).map(|_| [scan(&json), plan(&json, checkout.path())]).collect();
    assert!(python_rounds.iter().chain(&plan_rounds).flatten().all(|usage| usage.has_succeeded));
    let yaml_rounds: Vec<_> = (0..9).map(|_| (scan(&yaml), seconds(|| parse_and_discard(&yaml)))).collect();

    let size = |file: &NamedTempFile| file.as_file().metadata().unwrap().len() / 1_000_000;
    let [own, python] = median_round(python_rounds.iter().map(|[own, python]| [own.seconds, python.seconds]));
    ratio(&format!("JSON, {} MB, against Python's `json.load`", size(&json)), "s", own, python, 0.7);
    let [own, library] = median_round(yaml_rounds.iter().map(|(own, library)| [own.seconds, *library]));
    ratio(&format!("YAML, {} MB, against the YAML library alone", size(&yaml)), "s", own, library, 1.25);
    let [of_plan, of_scan] = median_round(plan_rounds.iter().map(|[scan, plan]| [plan.seconds, scan.seconds]));
    ratio("`plan -f` of one change, against `scan -f` of the JSON", "s", of_plan, of_scan, 1.3);

    let [_, python] = median_peaks(&python_rounds);
    let [of_json, of_plan] = median_peaks(&plan_rounds);
    let of_yaml = quantile(yaml_rounds.iter().map(|(own, _)| own.peak).collect(), 0.5);
    let peaks = format!("{python:.0}, {of_json:.0}, {of_yaml:.0}, {of_plan:.0} MiB");
    note("Peak RSS of Python, JSON, YAML and `plan`", peaks);
}

/// Of two programs that ran in turn.
fn median_peaks(rounds: &[[Usage; 2]]) -> [f64; 2] {
    [0, 1].map(|which| quantile(rounds.iter().map(|round| round[which].peak).collect(), 0.5))
}

/// An item that is read as a value, and dropped at once.
#[derive(Deserialize)]
#[serde(from = "Value")]
struct Discarded;

impl From<Value> for Discarded {
    fn from(_: Value) -> Self {
        Self
    }
}

#[derive(Deserialize)]
struct List {
    items: Vec<Discarded>,
}

fn parse_and_discard(yaml: &NamedTempFile) {
    let text = std::fs::read_to_string(yaml.path()).unwrap();
    let options =
        serde_saphyr::options! { with_snippet: false, emit_comments: false, strict_booleans: true, budget: None };
    assert!(serde_saphyr::from_str_with_options::<List>(&text, options).unwrap().items.len() > 100 * APPS);
}

fn plan(file: &NamedTempFile, checkout: &Path) -> Usage {
    let mut plan = product();
    plan.env("PATH", path_with_programs()).arg("plan").arg(checkout);
    let usage = Usage::of(plan.args(["--repo", REPOSITORY, "--complete", "-o=json", "-f"]).arg(file.path()));
    assert!(usage.output.contains(r#""outcome": "Deleted""#), "{}", usage.output);
    usage
}

fn write([head, separator, tail]: [&str; 3], item: fn(&Value) -> String) -> NamedTempFile {
    let mut out = BufWriter::new(NamedTempFile::new().unwrap());
    for (position, object) in estate::everything(APPS).enumerate() {
        write!(out, "{}{}", if position == 0 { head } else { separator }, item(&object)).unwrap();
    }
    out.write_all(tail.as_bytes()).unwrap();
    out.into_inner().unwrap()
}

fn scan(file: &NamedTempFile) -> Usage {
    let usage = Usage::of(product().args(["scan", "--complete", "-o=json", "-f"]).arg(file.path()));
    assert_eq!(Reports::parse(&usage.output).findings(|_| true), estate::problems(APPS));
    usage
}
