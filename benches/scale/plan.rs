//! `plan` on the cluster of `cluster`, whose 1,000 Applications each render an overlay of one shared base.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
};

use serde_json::{Value, json};

use crate::{
    cluster::{APPS, loaded},
    estate::{REPOSITORY, app_name, its_application},
    heading, median_round, ratio, seconds,
    support::{
        cluster::Cluster,
        git::{commit_all, write_file, write_files, yaml},
        in_parallel,
        objects::{With, object},
        process,
        programs::program,
    },
};

const SHARED: &str = "base/settings.yaml";

pub fn run() {
    let cluster = loaded();
    heading("`plan`, with 100,000 objects and 1,000 Applications of 76 manifests");
    let checkout = cluster.file("checkout");
    write_checkout_with_one_change(&checkout);
    let scan = || seconds(|| drop(process::run(cluster.product().arg("scan"))));
    let [one, scan] = median_round((0..3).map(|_| [plan(&cluster, &checkout, 1), scan()]));
    ratio("A change to one, against `scan`", "s", one, scan, 1.4);
    write_file(&checkout, SHARED, &shared("debug"));
    // A machine's speed drifts over minutes, so half of the baseline comes on either side.
    let before = seconds(|| build_each_overlay(&checkout));
    let all = plan(&cluster, &checkout, APPS);
    let after = seconds(|| build_each_overlay(&checkout));
    let what = "A change to the base that all share, against 2,000 runs of Kustomize, two at a time";
    ratio(what, "s", all, before + after, 1.3);
}

/// Two at a time.
fn build_each_overlay(checkout: &Path) {
    let next = AtomicUsize::new(0);
    in_parallel(0..2, |_| {
        while let app @ ..APPS = next.fetch_add(1, Ordering::Relaxed) {
            process::run(program("kustomize").arg("build").arg(checkout.join(folder(app))));
        }
    });
}

pub fn write_checkout_with_one_change(checkout: &Path) {
    write_files(checkout, &files());
    commit_all(checkout);
    write_file(checkout, &format!("{}/own.yaml", folder(0)), &yaml(&own(0)[1..]));
}

/// Returns its time, once it has found so many managers changed.
fn plan(cluster: &Cluster, checkout: &Path, changed: usize) -> f64 {
    let mut output = String::new();
    let time = seconds(|| output = process::run(cluster.plan().arg(checkout).args(["--repo", REPOSITORY, "-o=json"])));
    let answer: Value = serde_json::from_str(&output).unwrap();
    assert_eq!(answer["managers"].items().iter().filter(|manager| manager["change"] == "Changed").count(), changed);
    assert_eq!(answer["objects"][0]["outcome"], "Deleted");
    time
}

fn folder(app: usize) -> String {
    its_application(app)["spec"]["source"]["path"].as_str().unwrap().into()
}

/// What the Application lists.
fn own(app: usize) -> Vec<Value> {
    let application = its_application(app);
    let listed = application["status"]["resources"].items().iter().filter(|entry| entry["requiresPruning"] != true);
    let manifest = |entry: &Value| {
        let [group, kind, namespace, name] =
            ["group", "kind", "namespace", "name"].map(|key| entry[key].as_str().unwrap_or_default());
        object(format!("{group}/v1").trim_start_matches('/'), kind, namespace, name)
    };
    listed.map(manifest).chain([object("v1", "PersistentVolumeClaim", &app_name(app), "data")]).collect()
}

/// A patch that every overlay applies to its ConfigMaps.
fn shared(level: &str) -> String {
    yaml([&object("v1", "ConfigMap", "", "any").with(json!({"data": {"level": level}}))])
}

fn files() -> BTreeMap<String, String> {
    let patch = json!({"path": "settings.yaml", "target": {"kind": "ConfigMap", "name": ".*-005"}});
    let base = json!({"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "patches": [patch]});
    let mut files =
        BTreeMap::from([(SHARED.into(), shared("info")), ("base/kustomization.yaml".into(), yaml([&base]))]);
    for app in 0..APPS {
        let to_base = "../".repeat(folder(app).split('/').count()) + "base";
        let overlay = json!({"resources": ["own.yaml"], "components": [to_base]});
        files.insert(format!("{}/kustomization.yaml", folder(app)), yaml([&overlay]));
        files.insert(format!("{}/own.yaml", folder(app)), yaml(&own(app)));
    }
    files
}
