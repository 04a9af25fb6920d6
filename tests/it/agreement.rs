//! `scan`, `explain` and `tree` say the same of every object of a seeded random estate, live and from a file.

use std::{collections::BTreeSet, process::Command};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{
    argo::{self, application, tracked},
    cluster::Cluster,
    flux,
    objects::{With, config_map},
    process::run,
    programs::product,
    reports::Reports,
};

const OBJECTS: usize = 10;

/// In the namespace `space`, with managers whose names begin with that.
fn build(cluster: &Cluster, space: &str, random: &mut Rng) {
    let api = &cluster.api;
    api.namespaces(&[space]);
    let mut some = || -> Vec<_> {
        let entry = |number| config_map(if random.u8(..6) == 0 { "" } else { space }, &format!("{space}-{number}"));
        let all: Vec<_> = (0..OBJECTS).map(entry).collect();
        random.choose_multiple(all, 3)
    };
    let kustomization = flux::deploy(api, flux::kustomization(space), &[]);
    flux::record(api, &kustomization, &some());
    let resource = |(position, entry): (usize, &Value)| json!({"kind": "ConfigMap", "namespace": entry.namespace(), "name": entry.name(), "status": "Synced", "requiresPruning": position == 0});
    let resources: Vec<_> = some().iter().enumerate().map(resource).collect();
    let destination = json!({"name": "in-cluster", "namespace": space});
    api.create(
        &application(space).with(json!({"spec": {"destination": destination}, "status": {"resources": resources}})),
    );
    let dead_owner = api.create(&config_map(space, "owner"));
    api.delete(&dead_owner);
    for number in 0..OBJECTS {
        let mut object = config_map(space, &format!("{space}-{number}"));
        if random.u8(..4) == 0 {
            object = object.annotated("kube-ownership.dev/ignore", "true");
        }
        api.create(&match random.u8(..7) {
            0 => continue,
            1 => object.owned_by(&dead_owner),
            2 => tracked(object, space),
            3 => tracked(object, &format!("{space}-deleted")),
            4 | 5 => flux::stamped(object, &kustomization),
            _ => object,
        });
    }
}

fn parsed(command: &mut Command) -> Value {
    serde_json::from_str(&run(command.args(["-o", "json"]))).unwrap()
}

#[test]
fn the_three_commands_agree_on_every_object() {
    let cluster = Cluster::bare();
    flux::install_crds(&cluster.api);
    argo::install_crds(&cluster.api);
    cluster.api.namespaces(&["argocd"]);
    let spaces = ["a", "b", "c"];
    for (space, seed) in spaces.iter().zip(1..) {
        build(&cluster, space, &mut Rng::with_seed(seed));
    }
    let dump = cluster.write("dump.json", &cluster.dump("json"));

    let mut verdicts = BTreeSet::new();
    for is_live in [true, false] {
        let command = |arguments: &[&str]| {
            let mut command = if is_live { cluster.product() } else { product() };
            command.args(arguments);
            if !is_live {
                command.args(["--complete", "-f"]).arg(&dump);
            }
            command
        };
        let scan = Reports::scanned(&mut command(&["scan"]));
        let findings = || scan.0.iter().flat_map(|report| report["status"]["findings"].items());
        let managers =
            scan.0.iter().map(|report| &report["spec"]["subject"]).filter(|subject| subject["namespace"].is_string());
        for manager in managers {
            let target = format!("{}/{}", manager.kind(), manager["name"].as_str().unwrap());
            let namespace = manager["namespace"].as_str().unwrap();
            let tree = parsed(&mut command(&["tree", &target, "-n", namespace]));
            assert_eq!(
                parsed(&mut command(&["explain", &target, "-n", namespace]))["membership"],
                tree["root"]["membership"]
            );
            for node in tree["root"]["children"].items() {
                let object = &node["object"];
                let name = object["name"].as_str().unwrap();
                let mut explain = command(&["explain", "configmap", name]);
                let explained =
                    parsed(explain.arg(format!("--namespace={}", object["namespace"].as_str().unwrap_or_default())));
                let line = |finding: &Value| format!("{} {}", finding["type"], finding["reason"]);
                let is_about =
                    |finding: &&Value| ["name", "namespace"].iter().all(|&key| finding["object"][key] == object[key]);
                let scanned: BTreeSet<_> = findings().filter(is_about).map(line).collect();
                let shown = explained["findings"].items().iter().filter(|finding| finding["ignored"] == false);
                assert_eq!(shown.map(line).collect::<BTreeSet<_>>(), scanned, "{object}");
                assert_eq!(explained["verdict"], node["verdict"], "{object}");
                assert!(
                    scanned.is_empty() || scanned.contains(&format!("{} {}", node["verdict"], node["reason"])),
                    "{node}"
                );
                verdicts.insert(node["verdict"].as_str().unwrap().to_owned());
            }
        }
    }
    for verdict in ["Orphaned", "Undetermined", "Ignored", "Managed"] {
        assert!(verdicts.contains(verdict), "the estates have no {verdict} object: {verdicts:?}");
    }
}
