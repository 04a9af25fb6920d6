//! `scan -o html` of the cluster of `cluster`, in a real Chromium.

use std::collections::BTreeMap;

use crate::{
    cluster::loaded,
    heading, note, quantile, row, seconds,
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
    for (key, what, target) in
        [("opening", "Usable after", 2000.0), ("searches", "A search", 100.0), ("clicks", "A click", 100.0)]
    {
        let [median, slowest] = [0.5, 1.0].map(|share| quantile(times[key].clone(), share));
        row(what, format!("{median:.0} ms; the slowest {slowest:.0} ms"), &format!("{target} ms"), slowest <= target);
    }
}
