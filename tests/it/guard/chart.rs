//! The guard's part of the chart.

use std::collections::BTreeSet;

use rstest::rstest;
use serde_json::{Value, json};

use super::{Guarded, erasing_cluster};
use crate::support::{
    argo::{Argo, FINALIZER, application},
    chart::{self, NAMESPACE},
    cluster::Cluster,
    controller::QUIET,
    guard,
    objects::{With, namespace, secret, with_finalizers},
    process::run,
    programs::program,
    stays, until,
    volumes::{CONTROLLERS, Disk},
};

#[test]
fn it_is_off_by_default_with_no_right_port_or_object() {
    let on = json!({"enabled": true});
    let rendered =
        json!(chart::render(&json!({"networkPolicy": on, "prometheusRule": on, "crds": {"install": false}})));
    let text = rendered.to_string().to_lowercase();
    assert!(["guard", "9443", "webhook", "secret"].iter().all(|word| !text.contains(word)), "{text}");
}

#[test]
fn with_cert_manager_it_mounts_that_certificate_and_opens_its_port() {
    let values = json!({"guard": {"enabled": true, "tls": {"certManager": {"enabled": true}}}, "networkPolicy": {"enabled": true}});
    let objects = chart::render(&values);
    let of = |kind: &str| objects.iter().find(|object| object.kind() == kind).unwrap_or_else(|| panic!("no {kind}"));
    let pod = &of("Deployment")["spec"]["template"]["spec"];
    assert_eq!(pod["volumes"][1]["secret"]["secretName"], of("Certificate")["spec"]["secretName"]);
    assert_eq!(of("Certificate")["spec"]["issuerRef"]["name"], of("Issuer").name());
    let injected = &of("ValidatingWebhookConfiguration")["metadata"]["annotations"]["cert-manager.io/inject-ca-from"];
    assert_eq!(*injected, format!("default/{}", of("Certificate").name()));
    assert_eq!(
        of("NetworkPolicy")["spec"]["ingress"][1]["ports"][0]["port"],
        pod["containers"][0]["ports"][1]["containerPort"]
    );
    assert!(objects.iter().all(|object| object.kind() != "Secret"));
}

#[rstest]
#[case("guard.extraResources={secrets}")]
#[case("guard.extraResources={*}")]
#[case("guard.extraResources={*.apps}")]
#[case("guard.refuse={InUse}")]
#[case("guard.mode=warn")]
fn the_schema_refuses(#[case] value: &str) {
    let output = program("helm").args(["template", &chart::path(), "--set", value]).output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("/guard/"));
}

#[test]
fn it_can_be_turned_on_with_the_values_of_a_chart_that_had_none_and_uninstalls_cleanly() {
    let cluster = Cluster::bare();
    run(cluster.shell("sh").args([
        "-c",
        r#"cp -r "$0" old && sed -i.bak '/^guard:/,/^$/d; /guardDown/d' old/values.yaml"#,
        &chart::path(),
    ]));
    cluster.helm(&[
        "install",
        "kube-ownership",
        cluster.file("old").to_str().unwrap(),
        "-n",
        NAMESPACE,
        "--create-namespace",
    ]);
    let upgrade = ["upgrade", "kube-ownership", &chart::path(), "-n", NAMESPACE, "--reuse-values", "--set"];
    assert!(cluster.helm(&[&upgrade[..], &["guard.enabled=true"]].concat()).contains("only warns"));
    let scene = Guarded { guard: guard::replica(&cluster, &guard::address(&cluster.api)), cluster };
    let cluster = &scene.cluster;
    let api = &scene.cluster.api;
    guard::wait_until_asked(api, &scene.guard);

    let bundle = |entry: usize| {
        api.live(&guard::configuration()).unwrap()["webhooks"][entry]["clientConfig"]["caBundle"].clone()
    };
    let issued = || (api.live(&secret(NAMESPACE, guard::NAME)).unwrap()["data"].clone(), bundle(0));
    let before = issued();
    cluster.helm(&[&upgrade[..], &["guard.mode=deny"]].concat());
    assert_eq!(issued(), before);
    until("both entries to trust it", || {
        guard::try_dry_run(api, &namespace("kube-node-lease")).is_ok() && bundle(1) == before.1
    });

    scene.passes(&format!("helm uninstall kube-ownership -n {NAMESPACE}"));
    let left = cluster.kubectl(&["get", "validatingwebhookconfigurations,secrets,clusterroles", "-A", "-o=name"]);
    assert!(!left.contains("kube-ownership"), "{left}");
}

#[test]
fn under_argo_cd_it_stays_synced_and_goes_with_its_application() {
    let mut cluster = Cluster::bare();
    cluster.start_controller_manager(CONTROLLERS);
    let api = &cluster.api;
    let argo = Argo::start(&cluster);
    api.namespaces(&[NAMESPACE]);
    argo.commit_copy("kube-ownership", chart::path().as_ref());
    let helm = json!({"valuesObject": {"guard": {"enabled": true, "mode": "deny"}}});
    let spec = argo.spec("kube-ownership", NAMESPACE).with(json!({"spec": {"source": {"helm": helm}}}));
    let app = api.create(&with_finalizers(application("kube-ownership"), &[FINALIZER]).with(spec));
    argo.refresh(&app);
    argo.sync(&app, false);
    let replica = guard::replica(&cluster, &guard::address(api));
    guard::wait_until_asked(api, &replica);

    let statuses = || {
        argo.refresh(&app);
        let resources = api.live(&app).unwrap()["status"]["resources"].clone();
        resources
            .items()
            .iter()
            .map(|resource| resource["status"].as_str().unwrap().to_owned())
            .collect::<BTreeSet<_>>()
    };
    assert_eq!(statuses(), ["Synced".to_owned()].into());
    let issued = || api.live(&secret(NAMESPACE, guard::NAME)).unwrap()["data"].clone();
    let before = issued();
    argo.sync(&app, true);
    stays(QUIET, statuses);
    assert_eq!(issued(), before);

    api.delete(&app);
    until("it to go", || api.live(&app).is_err() && api.live(&guard::configuration()).is_err());
    assert_eq!(guard::refusals(&replica), [Value::Null; 0]);
}

#[rstest]
#[case::audit(json!({"mode": "audit"}), 1, &["Ignore"])]
#[case::deny(json!({}), 2, &["Ignore", "Fail"])]
#[case::fail_open(json!({"failOpen": true}), 2, &["Ignore"])]
fn only_deny_fails_closed_and_it_runs_two_replicas(
    #[case] values: Value,
    #[case] replicas: u32,
    #[case] policies: &[&str],
) {
    let objects = chart::render(&guard::values(values));
    let of = |kind: &str| objects.iter().find(|object| object.kind() == kind);
    let webhooks = of("ValidatingWebhookConfiguration").unwrap()["webhooks"].items();
    assert_eq!(Vec::from_iter(webhooks.iter().map(|webhook| webhook["failurePolicy"].as_str().unwrap())), policies);
    assert_eq!(of("Deployment").unwrap()["spec"]["replicas"], replicas);
    assert_eq!(of("PodDisruptionBudget").is_some(), replicas > 1);
}

#[test]
fn with_no_guard_running_helm_upgrades_and_uninstalls_it() {
    let mut scene = Guarded::with(json!({"extraResources": ["configmaps", "deployments.apps"]}));
    scene.stop_guard();
    scene.waits_for_the_guard("kubectl delete namespace shop");
    let upgrade = format!("helm upgrade kube-ownership {} -n {NAMESPACE} --reuse-values --set", chart::path());
    for value in ["dashboard.enabled=true", "dashboard.enabled=false", "crds.install=false", "crds.install=true"] {
        scene.passes(&format!("{upgrade} {value}"));
    }
    scene.passes(&format!("helm uninstall kube-ownership -n {NAMESPACE} && kubectl delete namespace {NAMESPACE}"));
    scene.passes("kubectl delete namespace shop --wait=false");
}

/// An Application that holds the chart in `deny`, its Namespace and a claim.
fn under_argo_cd() -> (Guarded, Argo, Value, Vec<Value>, Disk) {
    let cluster = erasing_cluster();
    let argo = Argo::start(&cluster);
    let disk = Disk::create(&cluster.api, "shop", "orders", "Delete");
    let mut members = chart::render_in(NAMESPACE, &guard::values(json!({})));
    members.push(namespace(NAMESPACE));
    let all = [&members[..], std::slice::from_ref(&disk.claim)].concat();
    let app = argo.create(with_finalizers(application("platform"), &[FINALIZER]), NAMESPACE, &all);
    argo.sync(&app, false);
    let scene = Guarded { guard: guard::replica(&cluster, &guard::address(&cluster.api)), cluster };
    scene.watch_over(&disk);
    (scene, argo, app, members, disk)
}

#[rstest]
fn a_commit_that_prunes_part_of_the_guard_along_with_a_claim_loses_nothing(
    #[values("Deployment", "ValidatingWebhookConfiguration")] kind: &str,
) {
    let (mut scene, argo, app, mut members, disk) = under_argo_cd();
    members.retain(|member| member.kind() != kind);
    if kind == "Deployment" {
        // There is no kubelet to do it, and this is the worst order.
        scene.stop_guard();
    }
    argo.change(&app, &members);
    argo.fail_to_prune(&app);
    stays(QUIET, || scene.assert_untouched(&disk));
    scene.cluster.api.live(&guard::configuration()).unwrap();
}

#[test]
fn with_no_guard_running_argo_cd_upgrades_and_uninstalls_it() {
    let (mut scene, argo, app, members, disk) = under_argo_cd();
    scene.stop_guard();
    let api = &scene.cluster.api;
    let kept = disk.claim.clone().annotated("argocd.argoproj.io/sync-options", "Delete=false");
    let mut upgraded = chart::render_in(NAMESPACE, &guard::values(json!({})).with(json!({"replicaCount": 1})));
    upgraded.extend([namespace(NAMESPACE), kept]);
    argo.change(&app, &upgraded);
    argo.sync(&app, true);
    api.delete(&app);
    // Argo CD leaves CRDs behind.
    let (crds, others): (Vec<_>, Vec<_>) =
        members.iter().chain([&app]).partition(|member| member.kind() == "CustomResourceDefinition");
    scene.wait_until_gone(&others);
    for crd in crds {
        api.delete(crd);
    }
    scene.assert_untouched(&disk);
}
