//! The guard's part of the chart.

use std::collections::BTreeSet;

use rstest::rstest;
use serde_json::{Value, json};

use super::Guarded;
use crate::support::{
    argo::{Argo, FINALIZER, application},
    chart::{self, NAMESPACE},
    cluster::Cluster,
    controller::QUIET,
    guard,
    objects::{With, secret, with_finalizers},
    process::run,
    programs::program,
    stays, until,
    volumes::CONTROLLERS,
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
    let (cluster, api) = (&scene.cluster, &scene.cluster.api);
    guard::wait_until_asked(api, &scene.guard);

    let issued = || {
        (
            api.live(&secret(NAMESPACE, guard::NAME)).unwrap()["data"].clone(),
            api.live(&guard::configuration()).unwrap()["webhooks"].clone(),
        )
    };
    let before = issued();
    cluster.helm(&[&upgrade[..], &["guard.mode=deny"]].concat());
    assert_eq!(issued(), before);

    scene.passes(&format!("helm uninstall kube-ownership -n {NAMESPACE}"));
    let left = cluster.kubectl(&["get", "validatingwebhookconfigurations,secrets,clusterroles", "-A", "-o=name"]);
    assert!(!left.contains("kube-ownership"), "{left}");
}

#[test]
fn under_argo_cd_it_stays_synced_and_goes_with_its_application() {
    let mut cluster = Cluster::bare();
    cluster.start_controller_manager(CONTROLLERS);
    let (api, argo) = (&cluster.api, Argo::start(&cluster));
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
