//! The guard's own certificate, and a given one.

use std::{fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::support::{
    balancer::Balancer,
    chart::{self, NAMESPACE},
    cluster::Cluster,
    controller::{Controller, QUIET},
    guard,
    objects::{With, config_map, namespace, secret},
    process::{free_port, run},
    programs::{product, program},
    stays, until,
};

/// In PEM.
fn served_by(address: &str) -> String {
    let output = program("openssl").args(["s_client", "-connect", address]).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    let start = text.find("-----BEGIN").unwrap();
    let end = text.find("-----END").unwrap();
    text[start..end].into()
}

/// An object that the guard refuses to delete, whatever else it has seen.
fn precious(cluster: &Cluster) -> Value {
    cluster.api.create(&config_map("default", "precious").annotated("kube-ownership.dev/data", "true"))
}

#[test]
fn two_replicas_share_one_certificate_and_renew_it_without_a_failed_request() {
    let cluster = Cluster::bare();
    let api = &cluster.api;
    let stored = secret(NAMESPACE, guard::NAME);
    guard::install(&cluster, json!({"extraResources": ["configmaps"]}));
    let addresses = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
    let commands = addresses.each_ref().map(|address| (chart::as_deployed(&cluster).0, address));
    let replicas =
        commands.map(|(mut command, address)| Controller::spawn(&cluster, command.args(["--guard-listen", address])));
    until("both to be ready", || {
        replicas.iter().all(|replica| replica.get("/metrics").is_ok_and(|all| all.contains("guard_ready 1")))
    });
    let target = precious(&cluster);

    let _service = Balancer::start(&guard::address(api), &addresses);
    guard::wait_until_guarded(api, &target);
    let failed = guard::unanswered(&cluster);
    for _renewal in 0..3 {
        let old = served_by(&addresses[0]);
        assert_eq!(served_by(&addresses[1]), old);
        let due = BASE64_STANDARD.encode("2020-01-01T00:00:00Z");
        api.patch(&stored, json!({"data": {"renew-at": due}}));
        until("both to serve a new certificate", || {
            guard::try_dry_run(api, &target).unwrap_err();
            addresses.iter().all(|address| served_by(address) != old)
        });
        guard::try_dry_run(api, &target).unwrap_err();
    }
    assert_eq!(guard::unanswered(&cluster), failed);
    assert!(replicas.iter().all(|replica| guard::decisions(replica, "refused") > 0));

    let bundle = || api.live(&guard::configuration()).unwrap()["webhooks"][0]["clientConfig"]["caBundle"].clone();
    let good = bundle();
    let removal = r#"[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]"#;
    cluster.kubectl(&["patch", "validatingwebhookconfiguration", guard::NAME, "--type=json", "-p", removal]);
    until("the bundle to be put back", || bundle() == good);
    let versions = || {
        [&stored, &guard::configuration()]
            .map(|object| api.live(object).unwrap()["metadata"]["resourceVersion"].clone())
    };
    stays(QUIET, versions);
    assert!(replicas.iter().all(|replica| replica.metric(&["errors_total"]) == 0.0));
}

/// Writes a self-signed tls.crt and tls.key for the chart's Service, and returns the first.
fn issue(folder: &Path) -> String {
    fs::create_dir_all(folder).unwrap();
    let mut openssl = program("openssl");
    openssl.current_dir(folder).args(["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=guard"]);
    openssl.args(["-addext", "subjectAltName=DNS:kube-ownership.kube-ownership.svc"]);
    run(openssl.args(["-keyout", "tls.key", "-out", "tls.crt"]));
    fs::read_to_string(folder.join("tls.crt")).unwrap()
}

#[test]
fn a_given_certificate_is_read_again_when_it_changes_and_needs_no_right_to_write() {
    let cluster = Cluster::bare();
    let api = &cluster.api;
    let first = issue(&cluster.file("tls"));
    let second = issue(&cluster.file("next"));
    let tls = json!({"secretName": "given", "caBundle": first.clone() + &second});
    let guard = guard::start(&cluster, json!({"tls": tls, "extraResources": ["configmaps"]}));
    let address = guard::address(api);
    guard::wait_until_guarded(api, &precious(&cluster));
    let rights = cluster.kubectl(&["get", "clusterrole,role", "kube-ownership", "-n", NAMESPACE, "-o=json"]);
    assert!(!rights.contains(guard::NAME) && api.live(&secret(NAMESPACE, guard::NAME)).is_err());

    let replace = |name: &str| fs::copy(cluster.file("next").join(name), cluster.file("tls").join(name)).unwrap();
    replace("tls.crt");
    assert!(first.starts_with(&served_by(&address)), "it gave up its certificate for half of another");
    replace("tls.key");
    assert!(second.starts_with(&served_by(&address)));
    guard::try_dry_run(api, &namespace("kube-node-lease")).unwrap();
    assert!(guard.process.log().contains("the guard keeps its last certificate"));
}

#[rstest::rstest]
#[case::as_windows_saves_it(|pem: &str| pem.replace('\n', "\r\n"), "no usable kubeconfig")]
#[case::empty(|_: &str| String::new(), "tls.crt holds no certificate")]
#[case::cut_short(|pem: &str| pem[..pem.len() / 2].into(), "tls.crt holds no certificate")]
fn a_folder_is_taken_or_refused_at_start_with_its_cause(#[case] saved: fn(&str) -> String, #[case] error: &str) {
    let folder = tempfile::tempdir().unwrap();
    let certificate = issue(folder.path());
    fs::write(folder.path().join("tls.crt"), saved(&certificate)).unwrap();
    let mut command = product();
    command.args(["run", "--listen=127.0.0.1:0", "--guard=deny", "--guard-listen=127.0.0.1:0", "--guard-tls-dir"]);
    let output = command.arg(folder.path()).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(2) && said.contains(error), "{said}");
}
