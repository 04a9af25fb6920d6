//! `plan --from-git` of one change in a repository of Kustomizations, against `flux-local diff ks`.

use std::{collections::BTreeMap, path::Path};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    heading, median_round, quantile, ratio, row,
    support::{
        flux::kustomization,
        git::{commit_all, git, write_file, write_files, yaml},
        objects::{With, config_map, deployment, namespace, object, service, volume_claim},
        programs::{flux_local, path_with_programs, product},
    },
    usage::Usage,
};

const MANAGERS: usize = 300;

pub fn run() {
    heading("`plan --from-git` of one change among 300 Kustomizations");
    let (small, large) = (repository(MANAGERS), repository(10 * MANAGERS));
    let base = tempfile::tempdir().unwrap();
    git(small.path(), &["clone", "-q", ".", base.path().to_str().unwrap()]);
    let peer_rounds: Vec<_> = (0..3).map(|_| [plan(small.path()), diff(small.path(), base.path())]).collect();
    let [own, peer] = median_round(peer_rounds.iter().map(|[own, peer]| [own.seconds, peer.seconds]));
    ratio("Against `flux-local diff ks`", "s", own, peer, 0.5);
    let peak = quantile(peer_rounds.iter().map(|[own, _]| own.peak).collect(), 0.5);
    row("Peak RSS, without the renderers'", format!("{peak:.0} MiB"), "200 MiB", peak <= 200.0);
    let [large, small] = median_round((0..3).map(|_| {
        let [before, of_large, after] = [&small, &large, &small].map(|checkout| plan(checkout.path()).seconds);
        [of_large, before.midpoint(after)]
    }));
    ratio("Ten times the managers", "s", large, small, 12.0);
}

fn members(name: &str) -> Vec<Value> {
    vec![
        volume_claim(name, "data"),
        namespace(name),
        deployment(name, "web"),
        service(name, "web"),
        config_map(name, "web"),
    ]
}

/// In its work tree, the first app has lost its claim.
fn repository(managers: usize) -> TempDir {
    let manager = |name: &str, path: &str| {
        let spec = json!({"prune": true, "path": path, "sourceRef": {"name": "flux-system"}});
        kustomization(name).with(json!({"spec": spec}))
    };
    let source = object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system", "flux-system");
    let source = source.with(json!({"spec": {"url": "https://git.example.com/fleet.git", "ref": {"branch": "main"}}}));
    let mut root = vec![source, manager("flux-system", "./cluster")];
    let mut files = BTreeMap::new();
    for name in (0..managers).map(|number| format!("app-{number}")) {
        root.push(manager(&name, &format!("./apps/{name}")));
        files.insert(format!("apps/{name}/all.yaml"), yaml(&members(&name)));
        files.insert(format!("apps/{name}/kustomization.yaml"), "resources: [all.yaml]\n".into());
    }
    files.insert("cluster/all.yaml".into(), yaml(&root));
    files.insert("cluster/kustomization.yaml".into(), "resources: [all.yaml]\n".into());
    let folder = tempfile::tempdir().unwrap();
    write_files(folder.path(), &files);
    commit_all(folder.path());
    write_file(folder.path(), "apps/app-0/all.yaml", &yaml(&members("app-0")[1..]));
    folder
}

fn plan(checkout: &Path) -> Usage {
    let mut plan = product();
    plan.env("PATH", path_with_programs()).current_dir(checkout);
    let usage = Usage::of(plan.args(["plan", "--from-git=cluster", "--base=main", "-o=json"]));
    assert!(usage.has_succeeded && usage.output.contains("DataLoss"), "{}", usage.output);
    usage
}

fn diff(checkout: &Path, base: &Path) -> Usage {
    let mut diff = flux_local();
    diff.current_dir(checkout).args(["diff", "ks", "-A", "--path"]).arg(checkout.join("cluster"));
    let usage = Usage::of(diff.arg("--path-orig").arg(base.join("cluster")));
    assert!(usage.has_succeeded && usage.output.contains("PersistentVolumeClaim"), "{}", usage.output);
    usage
}
