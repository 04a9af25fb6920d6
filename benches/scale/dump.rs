//! `scan -f` on one large List, as `kubectl get` writes it.

use std::{
    fs::File,
    io::{BufRead, BufReader, BufWriter, Write},
    process::Stdio,
    time::Instant,
};

use serde_json::Value;

use crate::{
    estate, heading, note,
    support::{process::memory_of, programs::product, reports::Reports},
};

const APPS: usize = 1000;

pub fn run() {
    heading("`scan -f` on a List of 100,000 objects and 1,000 Applications");
    let json = |object: &Value| serde_json::to_string_pretty(object).unwrap();
    measure("JSON", [r#"{"apiVersion": "v1", "items": ["#, ",\n", r#"], "kind": "List"}"#], json);
    measure("YAML", ["apiVersion: v1\nitems:\n", "", "kind: List\n"], |object| {
        serde_saphyr::to_string(&[object]).unwrap()
    });
}

fn measure(format: &str, [head, separator, tail]: [&str; 3], item: fn(&Value) -> String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut out = BufWriter::new(File::create(&file).unwrap());
    for (position, object) in estate::everything(APPS).enumerate() {
        write!(out, "{}{}", if position == 0 { head } else { separator }, item(&object)).unwrap();
    }
    out.write_all(tail.as_bytes()).and_then(|()| out.flush()).unwrap();

    let started = Instant::now();
    let mut scan = product()
        .args(["scan", "--complete", "-o=json", "-f"])
        .arg(file.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut output = BufReader::new(scan.stdout.take().unwrap());
    // Its work is done by its first byte, and the full pipe keeps it alive to be measured.
    output.fill_buf().unwrap();
    let (time, peak) = (started.elapsed().as_secs_f64(), memory_of(&scan.id().to_string(), "VmHWM"));
    assert_eq!(Reports::parse(&std::io::read_to_string(output).unwrap()).findings(|_| true), estate::problems(APPS));
    assert!(scan.wait().unwrap().success());
    let size = file.as_file().metadata().unwrap().len() / 1_000_000;
    note(&format!("{format}, {size} MB"), format!("{time:.1} s, peak RSS {peak:.0} MiB"));
}
