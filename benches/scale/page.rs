//! `scan -o html` of the cluster of `cluster`, in a real Chromium.

use std::collections::BTreeMap;

use crate::{
    cluster::loaded,
    heading, note, quantile, ratio, row, seconds,
    support::{browser, process},
};

pub fn run() {
    let cluster = loaded();
    heading("The page, with 100,000 objects and 1,000 Applications");
    let mut html = String::new();
    let table = seconds(|| drop(process::run(cluster.product().arg("scan"))));
    let time = seconds(|| html = process::run(cluster.product().args(["scan", "-o=html"])));
    note("Writing it, against the table", format!("{time:.1} s against {table:.1} s"));
    let megabytes = html.len() as f64 / 1e6;
    row("Its size", format!("{megabytes:.1} MB"), "5 MB", megabytes < 5.0);

    let output = browser::drive("benches/scale/page.js", &cluster.write("page.html", &html));
    let times: BTreeMap<String, Vec<f64>> = serde_json::from_str(&output).unwrap();
    let median = |key: &str| quantile(times[key].clone(), 0.5);
    ratio("Opening it, against `scan`", "ms", median("opening"), table * 1000.0, 0.5);
    ratio("A search, against opening it", "ms", median("searches"), median("opening"), 0.2);
    ratio("A click, against opening it", "ms", median("clicks"), median("opening"), 0.2);
}
