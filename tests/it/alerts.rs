//! The chart's alert rules and dashboard, in a real Prometheus.

use std::fs;

use serde_json::{Value, json};

use crate::support::{
    argo, chart,
    cluster::Cluster,
    eventually, fetch, flux,
    objects::{With, binding, config_map, crd, namespace, volume_claim},
    process::run,
    programs::in_repository,
    prometheus::{Prometheus, rules},
    reports::{Reports, expect},
    until,
    volumes::{CONTROLLERS, Disk, bound, mount},
};

#[test]
fn every_alert_fires_on_its_cause_and_an_orphans_resolves_with_it() {
    let cluster = Cluster::bare();
    let api = &cluster.api;
    flux::install_crds(api);
    let unreachable = json!([{"name": "edge", "kubeconfig": cluster.file("absent"), "argocdDestinations": ["edge"]}]);
    let values = json!({"settle": "1s", "config": {"propagateLabels": ["team"], "clusters": unreachable}});
    chart::install(&cluster, &values);
    let apps = flux::deploy(api, flux::kustomization("apps").labelled("team", "payments"), &[]);
    api.create(&flux::helm_release("before-inventories"));
    let (controller, _) = chart::run_as_deployed(&cluster);
    let rules = rules(values);
    let prometheus = Prometheus::start(&cluster, &controller.address, rules.clone());
    prometheus.expect(&["ClusterUnreadable edge"]);

    let left = flux::apply(api, &apps, &config_map("default", "left"));
    prometheus.expect(&["ClusterUnreadable edge", "Orphaned apps payments"]);
    api.delete(&left);
    prometheus.expect(&["ClusterUnreadable edge"]);

    api.create(&flux::kustomization("never-applied"));
    api.create(&config_map("default", "dangling").owned_by(&left));
    let rival = flux::deploy(api, flux::kustomization("rival"), &[]);
    for manager in [&apps, &rival].iter() {
        flux::record(api, manager, &[config_map("default", "absent")]);
    }
    let mut firing = vec!["ClusterUnreadable edge", "ListUnreadable never-applied", "DanglingOwner default"];
    firing.extend(["Missing apps payments", "Missing rival", "Contested apps payments", "Contested rival"]);
    let [claim, volume] = bound(volume_claim("default", "db"), "Delete");
    let disk =
        json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/absent"}});
    api.create(&volume.with(json!({"spec": disk})));
    flux::deploy(api, flux::kustomization("db").with(json!({"spec": {"prune": true}})), &[claim]);
    firing.push("DataExposed db");
    prometheus.expect(&firing);

    let dashboard = fs::read_to_string(in_repository("charts/kube-ownership/files/dashboard.json")).unwrap();
    let choosing = |team| -> Value {
        serde_json::from_str(&dashboard.replace("$team", team).replace("$project", ".*").replace("$namespace", ".*"))
            .unwrap()
    };
    let by_manager =
        prometheus.query(choosing("payments")["panels"][6]["targets"][0]["expr"].as_str().unwrap()).unwrap();
    assert!(
        !by_manager.is_empty() && by_manager.iter().all(|series| series["subject_name"] == "apps"),
        "{by_manager:?}"
    );
    let dashboard = choosing(".*");
    let targets = dashboard["panels"].items().iter().flat_map(|panel| panel["targets"].items());
    for expression in
        targets.clone().chain(rules["groups"][0]["rules"].items()).map(|query| query["expr"].as_str().unwrap())
    {
        prometheus.query(expression).unwrap();
        let words = expression.split(|c: char| !c.is_alphanumeric() && c != '_');
        for metric in words.filter(|word| word.starts_with("kube_")) {
            assert!(!prometheus.query(metric).unwrap().is_empty(), "there is no {metric}");
        }
    }
    for target in targets {
        assert!(!prometheus.query(target["expr"].as_str().unwrap()).unwrap().is_empty(), "{target}");
    }

    for number in 0..201 {
        let labels = json!({"owner": "helm", "name": format!("r{number}"), "version": "1", "status": "deployed"});
        api.create(&config_map("kube-public", &format!("r{number}")).with(json!({"metadata": {"labels": labels}})));
    }
    prometheus.expect(&[&firing[..], &["ReportsOmitted"]].concat());

    cluster.kubectl(&["delete", "clusterrolebinding", "kube-ownership"]);
    api.install(&crd("example.com/v1", "Widget", "Cluster"));
    api.create(&flux::helm_release("unwritable"));
    until("a gap and failing writes", || {
        prometheus.query(r#"ALERTS{alertname=~".*(Gap|WritesFailing)"}"#).unwrap().len() == 2
    });
    drop(controller);
    until("no leader", || prometheus.query(r#"ALERTS{alertname="KubeOwnershipNoLeader"}"#).unwrap().len() == 1);
}

#[test]
fn a_deleted_applications_alert_and_report_reach_the_team_of_its_destination() {
    let mut cluster = Cluster::bare();
    cluster.start_controller_manager("clusterrole-aggregation");
    let api = &cluster.api;
    argo::install_crds(api);
    api.namespaces(&["argocd"]);
    api.create(&namespace("shop").labelled("team", "payments"));
    api.create(&binding("shop", "view", json!({"kind": "User", "name": "developer"})));
    let values = json!({"settle": "1s", "reportPlacement": "destination", "config": {"propagateLabels": ["team"]}});
    chart::install(&cluster, &values);
    let source = json!({"repoURL": "https://user:hunter2@git.example.com/shop.git", "path": "deploy"});
    let entry = json!({"kind": "ConfigMap", "namespace": "shop", "name": "a", "status": "Synced"});
    let deploying = |name, cluster| {
        let spec =
            json!({"project": "retail", "source": source, "destination": {"name": cluster, "namespace": "shop"}});
        api.create(
            &argo::application(name)
                .with(json!({"spec": spec, "status": {"resources": [entry], "sync": {"revision": "abc123"}}})),
        )
    };
    let shop = deploying("shop", "in-cluster");
    let _ = deploying("far", "edge");
    api.create(&argo::tracked(config_map("shop", "a"), "shop"));
    api.create(&argo::tracked(config_map("shop", "b"), "never-seen"));
    let (controller, _) = chart::run_as_deployed(&cluster);
    let prometheus = Prometheus::start(&cluster, &controller.address, rules(values));
    prometheus.expect(&["Orphaned never-seen payments"]);

    api.delete(&shop);
    prometheus.expect(&["Orphaned never-seen payments", "Orphaned shop payments"]);
    let alerts: Value =
        serde_json::from_str(&fetch(&format!("http://{}/api/v1/alerts", prometheus.address)).unwrap()).unwrap();
    let alert =
        alerts["data"]["alerts"].items().iter().find(|alert| alert["labels"]["subject_name"] == "shop").unwrap();
    assert_eq!([&alert["labels"]["project"], &alert["labels"]["destination_namespace"]], ["retail", "shop"]);
    let (_, command) = alert["annotations"]["description"].as_str().unwrap().split_once("To see them: ").unwrap();
    assert!(run(cluster.shell("sh").args(["-c", command])).contains("ConfigMap shop/a"));
    assert_eq!(controller.process.log().matches("finding opened").count(), 3);

    let as_developer = || {
        let selector =
            if cluster.minor_version() < 31 { "--field-selector=" } else { "--field-selector=status.membership=Gone" };
        Reports::parse(&cluster.kubectl(&[
            "get",
            "ownershipreports",
            "-n",
            "shop",
            "--as=developer",
            selector,
            "-o=json",
        ]))
    };
    let report = eventually("the report", || {
        as_developer().0.into_iter().find(|report| report["spec"]["subject"]["name"] == "shop").ok_or_else(String::new)
    });
    let known = &report["status"]["lastKnown"];
    assert_eq!(
        [&known["repository"], &known["path"], &known["revision"]],
        ["https://git.example.com/shop.git", "deploy", "abc123"]
    );
    assert!(known["goneSince"].is_string() && report["status"]["destination"]["namespace"] == "shop");
    let far = cluster.kubectl(&["get", "ownership", "-n", "argocd", "--show-labels"]);
    assert!(far.contains("application-far") && !far.contains("payments"), "{far}");

    drop(controller);
    cluster.kubectl(&["delete", "lease", "kube-ownership", "-n", chart::NAMESPACE]);
    let (controller, _) = chart::run_as_deployed(&cluster);
    api.delete(&config_map("shop", "b"));
    until("the finding to close", || controller.process.log().contains("finding closed"));
    assert_eq!(as_developer().of("Application/shop")["status"], report["status"]);
}

#[test]
fn a_mounted_claim_that_is_deleted_fires_an_alert_and_the_runbooks_save_the_file() {
    let mut cluster = Cluster::bare();
    cluster.start_controller_manager(CONTROLLERS);
    let argo = argo::Argo::start(&cluster);
    let api = &cluster.api;
    api.namespaces(&["shop"]);
    let disks = ["listed", "by-hand"].map(|name| Disk::create(api, "shop", name, "Delete"));
    argo.deploy("shop", "shop", &[disks[0].claim.clone()]);
    api.create(&disks[1].claim);
    for disk in disks.iter() {
        disk.wait_until_bound(api);
    }
    let pods = disks.each_ref().map(|disk| mount(api, &disk.claim));
    let values = json!({"settle": "1s", "config": {"ignore": [{"types": ["Missing"]}]}});
    chart::install(&cluster, &values);
    let (controller, _) = chart::run_as_deployed(&cluster);
    let prometheus = Prometheus::start(&cluster, &controller.address, rules(values));

    for disk in disks.iter() {
        api.delete(&disk.claim);
    }
    prometheus.expect(&["DataDeleting shop"]);
    let deleting =
        ["Application/shop DataDeleting=True", "Application/shop Clean=True", "Namespace/shop DataDeleting=True"];
    expect(api, &deleting);
    let firing = || -> Result<Vec<Value>, String> {
        let all: Value =
            serde_json::from_str(&fetch(&format!("http://{}/api/v1/alerts", prometheus.address))?).unwrap();
        Ok(all["data"]["alerts"].items().to_vec())
    };
    let alerts =
        eventually("both alerts", || Some(firing()?).filter(|alerts| alerts.len() == 2).ok_or_else(String::new));
    let restore = |alert: &Value| {
        let shell = |line: &str| run(cluster.shell("sh").args(["-c", line]));
        let json = |command: &str| serde_json::from_str::<Value>(&shell(&format!("{command} -o json"))).unwrap();
        let (_, command) = alert["annotations"]["description"].as_str().unwrap().split_once("To see them: ").unwrap();
        for item in json(command)["items"].items().iter().filter(|item| item["restore"].is_string()) {
            for step in
                json(item["restore"].as_str().unwrap())["steps"].items().iter().map(|step| step.as_str().unwrap())
            {
                // As the notes ask of Pods that nothing would make again.
                if step.contains("--for=delete") {
                    let holding =
                        pods.iter().find(|pod| pod.name().ends_with(item["object"]["name"].as_str().unwrap()));
                    if let Some(pod) = holding {
                        api.delete(pod);
                    }
                }
                shell(step);
            }
        }
    };
    for alert in &alerts {
        assert_eq!(alert["labels"]["severity"], "critical");
        restore(alert);
    }
    prometheus.expect(&[]);

    // The volumes are retained now, so the next accident only strands one.
    let by_hand = &disks[1];
    api.delete(&by_hand.claim);
    prometheus.expect(&["DataReleased shop"]);
    let empty = by_hand.spare(api, "empty");
    api.create(&empty.claim);
    // The alert fires for a claim that still waits too, and that one would get the old volume with none set aside.
    empty.wait_until_bound(api);
    prometheus.expect(&["DataReplaced shop"]);
    restore(&firing().unwrap()[0]);
    prometheus.expect(&["DataReleased shop"]);
    api.delete(&empty.volume);
    prometheus.expect(&[]);
    for disk in &disks {
        assert_eq!(api.live(&disk.claim).unwrap()["spec"]["volumeName"], disk.volume.name());
        assert!(disk.has_its_file());
    }
}

#[test]
fn every_alert_waits_and_has_a_severity_and_a_runbook() {
    let runbooks = fs::read_to_string(in_repository("docs/alerting.md")).unwrap().to_lowercase();
    assert_eq!(rules(json!({}))["groups"][0]["rules"].items().len(), 15);
    let rules = rules(json!({"guard": {"enabled": true}}));
    assert_eq!(rules["groups"][0]["rules"].items().len(), 16);
    for rule in rules["groups"][0]["rules"].items() {
        let (_, anchor) = rule["annotations"]["runbook_url"].as_str().unwrap().split_once('#').unwrap();
        assert!(runbooks.contains(&format!("### {anchor}\n")), "no runbook for {anchor}");
        assert!(rule["for"].is_string() && rule["labels"]["severity"].is_string(), "{rule}");
    }
}
