//! `scan -f` on one large List, as `kubectl get` writes it, against Python's `json.load` of the JSON.

use std::{
    io::{BufWriter, Write},
    process::Command,
};

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::{
    estate, heading, note, quantile, row,
    support::{programs::product, reports::Reports},
    usage::Usage,
};

const APPS: usize = 1000;
/// It ends at once, since freeing what it has read is no part of reading.
const LOAD: &str = "import json, os, sys; kept = json.load(open(sys.argv[1])); os._exit(0)";
/// A third of what the YAML library's streaming reader takes, which is 6.4 times Python's time.
const YAML_TARGET: f64 = 2.1;

pub fn run() {
    heading("`scan -f` on a List of 100,000 objects and 1,000 Applications");
    let json = write([r#"{"apiVersion": "v1", "items": ["#, ",\n", r#"], "kind": "List"}"#], |object| {
        serde_json::to_string_pretty(object).unwrap()
    });
    let yaml =
        write(["apiVersion: v1\nitems:\n", "", "kind: List\n"], |object| serde_saphyr::to_string(&[object]).unwrap());
    let load = || Usage::of(Command::new("python3").args(["-c", LOAD]).arg(json.path()));
    let rounds: Vec<_> = (0..3).map(|_| [load(), scan(&json), scan(&yaml)]).collect();
    assert!(rounds.iter().flatten().all(|usage| usage.has_succeeded));
    let [python, of_json, of_yaml] = [0, 1, 2].map(|which| {
        let median =
            |figure: fn(&Usage) -> f64| quantile(rounds.iter().map(|round| figure(&round[which])).collect(), 0.5);
        (median(|usage| usage.seconds), median(|usage| usage.peak))
    });
    note("Python's `json.load`", format!("{:.1} s, peak RSS {:.0} MiB", python.0, python.1));
    for (format, file, (time, peak), target) in [("JSON", json, of_json, 0.7), ("YAML", yaml, of_yaml, YAML_TARGET)] {
        let size = file.as_file().metadata().unwrap().len() / 1_000_000;
        let ratio = time / python.0;
        let measured = format!("{time:.1} s, {ratio:.2} times Python's; peak RSS {peak:.0} MiB");
        row(&format!("{format}, {size} MB"), measured, &format!("{target} times"), ratio <= target);
    }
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
