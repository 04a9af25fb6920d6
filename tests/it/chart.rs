//! The Helm chart, installed by the real Helm; and the program, run as the chart would run it.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{
    at_rest,
    chart::{self, NAMESPACE},
    cluster::{Cluster, documents},
    controller::{Controller, QUIET},
    eventually, flux,
    objects::{With, config_map, crd, namespace, object, path},
    process::run,
    programs::{product, program},
    reports::{Reports, expect, versions},
    until,
};

fn everything() -> Value {
    let on = json!({"enabled": true});
    let route = json!({"kubeconfigSecret": {"name": "credentials"}, "argocdDestinations": ["edge"]});
    json!({
        "serviceMonitor": on, "prometheusRule": on, "networkPolicy": on, "dashboard": on, "replicaCount": 2,
        "clusters": [route.clone().with(json!({"name": "edge"}))], "hub": route,
        "config": {"propagateLabels": ["team"]}, "unmanaged": true, "reportNamespace": "reports",
        "nodeSelector": {"pool": "system"}, "podLabels": {"team": "platform"},
    })
}

#[test]
fn it_lints_installs_under_the_restricted_standard_upgrades_and_uninstalls() {
    let mut cluster = Cluster::bare();
    cluster.start_controller_manager("*");
    let api = &cluster.api;
    let all = cluster.write("all.json", &everything().to_string());
    cluster.helm(&["lint", "--strict", &chart::path(), "-f", all.to_str().unwrap()]);
    api.create(&namespace(NAMESPACE).labelled("pod-security.kubernetes.io/enforce", "restricted"));
    let checksums = || {
        let pods = api.try_get(&format!("/api/v1/namespaces/{NAMESPACE}/pods")).unwrap();
        let pods = pods["items"].items().iter();
        pods.map(|pod| pod["metadata"]["annotations"]["checksum/settings"].to_string())
            .collect::<std::collections::BTreeSet<_>>()
    };

    assert!(chart::install(&cluster, &json!({})).contains("kubectl get ownershipreports -A"));
    until("the Pod to be admitted", || checksums().len() == 1);
    let generated = &mut documents(&run(product().arg("crds")))[1];
    if cluster.minor_version() >= 31 {
        generated["spec"]["versions"][0]["selectableFields"] =
            json!([{"jsonPath": ".status.membership"}, {"jsonPath": ".spec.subject.kind"}]);
    }
    let replaced = api.call("PATCH", &format!("{}?dryRun=All", path(generated)), &json!({"spec": generated["spec"]}));
    assert_eq!(replaced["spec"], api.live(generated).unwrap()["spec"]);
    cluster.kubectl(&["create", "rolebinding", "viewer", "--clusterrole=view", "--user=viewer"]);
    until("the view role to include reports", || {
        cluster.tool("kubectl").args(["get", "ownershipreports", "--as=viewer"]).output().unwrap().status.success()
    });

    for kind in ["ServiceMonitor", "PrometheusRule"].iter() {
        api.install(&crd("monitoring.coreos.com/v1", kind, "Namespaced"));
    }
    chart::install(&cluster, &everything());
    until("a Pod with the new settings", || checksums().len() == 2);
    cluster.kubectl(&[
        "get",
        "-n",
        NAMESPACE,
        "pdb,networkpolicy,servicemonitor,prometheusrule,service",
        "kube-ownership",
    ]);

    cluster.helm(&["uninstall", "kube-ownership", "-n", NAMESPACE]);
    until("everything to go", || checksums().is_empty() && api.live(generated).is_err());
    assert!(!cluster.kubectl(&["get", "clusterroles,clusterrolebindings", "-o=name"]).contains("kube-ownership"));
}

#[test]
fn the_settings_that_it_renders_are_valid_and_name_the_mounted_kubeconfigs() {
    let objects = chart::render(&everything());
    let settings = objects.iter().find_map(|object| object["data"]["settings.yaml"].as_str()).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, settings).unwrap();
    run(product().args(["crds", "--config"]).arg(file.path()));
    let pod = &objects.iter().find(|object| object.kind() == "Deployment").unwrap()["spec"]["template"]["spec"];
    let mounts = pod["containers"][0]["volumeMounts"].items();
    let settings = &documents(settings)[0];
    for kubeconfig in [&settings["clusters"][0]["kubeconfig"], &settings["hub"]["kubeconfig"]] {
        assert!(mounts.iter().any(|mount| *kubeconfig == format!("{}/config", mount["mountPath"].as_str().unwrap())));
    }
    assert_eq!(pod["topologySpreadConstraints"].items().len(), 2);
    assert!(chart::render(&json!({"crds": {"install": false}})).iter().all(|o| o.kind() != "CustomResourceDefinition"));
}

#[rstest]
#[case("replicas=2", "replicas")]
#[case("config.excludKinds[0].kind=X", "excludKinds")]
#[case("settle=soon", "settle")]
#[case("rbac.readRules[0].verbs[0]=delete", "verbs")]
fn the_schema_refuses_bad_values(#[case] value: &str, #[case] named: &str) {
    let output = program("helm").args(["template", &chart::path(), "--set", value]).output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(named));
}

#[rstest]
fn it_does_its_whole_job_under_the_charts_account(#[values("wildcard", "generated")] rights: &str) {
    let cluster = Cluster::bare();
    let api = &cluster.api;
    flux::install_crds(api);
    let generated = || documents(&run(cluster.product().args(["rbac", "-o", "values"]))).remove(0);
    chart::install(
        &cluster,
        &if rights == "generated" { generated() } else { json!({}) }.with(json!({"settle": "1s"})),
    );
    let apps = flux::deploy(api, flux::kustomization("apps"), &[config_map("default", "settings")]);
    let (controller, kubeconfig) = chart::run_as_deployed(&cluster);
    expect(api, &["Kustomization/apps Clean=True", "cluster Clean=True"]);

    flux::apply(api, &apps, &config_map("default", "left"));
    expect(api, &["Kustomization/apps Orphaned NotListed ConfigMap/default/left"]);
    until("the Event", || cluster.kubectl(&["get", "events", "-n", "flux-system"]).contains("ProblemsFound"));
    for object in [config_map("default", "left"), config_map("default", "settings"), apps].iter() {
        api.delete(object);
    }
    expect(api, &["no Kustomization/apps", "cluster Clean=True"]);
    assert_eq!(controller.metric(&["errors_total"]), 0.0);
    assert_eq!(controller.metric(&["report_info", "apps"]), 0.0);

    let may = |command: &str| {
        cluster
            .tool("kubectl")
            .env("KUBECONFIG", &kubeconfig)
            .args(command.split(' '))
            .output()
            .unwrap()
            .status
            .success()
    };
    assert!(may("get configmaps") && may("get lease kube-ownership"));
    assert!(
        !may("label configmap kube-ownership a=b")
            && !may("create configmap new")
            && !may("delete configmap kube-ownership")
    );
    assert!(!may("auth can-i get nodes --subresource=proxy"));
    assert_eq!(may("get secrets -A"), rights == "wildcard");
}

#[test]
fn a_standby_takes_over_without_rewriting_a_report() {
    let cluster = Cluster::start();
    let api = &cluster.api;
    flux::install_crds(api);
    let apps = flux::deploy(api, flux::kustomization("apps"), &[]);
    flux::apply(api, &apps, &config_map("default", "left"));
    let orphan = "Kustomization/apps Orphaned NotListed ConfigMap/default/left";
    let mut replicas = [(); 2].map(|()| Controller::with(&cluster, &cluster.kubeconfig(), &["--leader-elect"]));
    expect(api, &[orphan, "cluster Clean=False"]);
    replicas.sort_by_key(|replica| replica.metric(&["leader"]) == 1.0);
    let [standby, leader] = replicas;
    assert_eq!((standby.writes(), standby.metric(&["report_info"]), standby.metric(&["leader"])), (0, 0.0, 0.0));
    assert!(leader.writes() > 0 && standby.metric(&["objects"]) > 100.0);
    let before = at_rest(QUIET, || versions(api));

    drop(leader);
    until("the standby to lead", || standby.metric(&["findings", "Orphaned"]) == 1.0);
    assert_eq!((at_rest(QUIET, || versions(api)), standby.writes()), (before, 0));
    api.delete(&config_map("default", "left"));
    eventually("it to write", || Reports::stored(api)?.check(&["Kustomization/apps Clean=True"]));

    standby.process.signal(rustix::process::Signal::TERM);
    let lease = object("coordination.k8s.io/v1", "Lease", "default", "kube-ownership");
    until("the Lease to be released", || {
        api.live(&lease).unwrap()["spec"]["holderIdentity"].as_str().unwrap_or_default().is_empty()
    });
}
