//! `cleanup`, with its script really run.

mod running;

use std::{collections::BTreeSet, fs, os::unix::fs::PermissionsExt, process::Output};

use serde_json::{Value, json};

use crate::support::{
    argo::{self, application, tracked},
    cluster::Cluster,
    eventually, helm,
    objects::{
        With, binding, cluster_role, config_map, crd, deployment, namespace, object, secret, service, service_account,
        volume_claim, with_finalizers,
    },
    process::{run, run_with_input},
    programs::{product, program},
};

const HOSTILE: [&str; 4] =
    ["it's \"quoted\" \\", "two words; touch pwned", "$(touch pwned) `touch pwned` ?#", "new\nline"];

fn cluster() -> Cluster {
    let cluster = Cluster::bare();
    argo::install_crds(&cluster.api);
    cluster.api.namespaces(&["argocd", "shop"]);
    cluster
}

fn orphan(cluster: &Cluster, app: &str, object: Value) -> Value {
    cluster.api.create_as("argocd-controller", &tracked(object, app))
}

fn using(name: &str, pod_spec: Value) -> Value {
    deployment("shop", name).with(json!({"spec": {"template": {"spec": pod_spec}}}))
}

fn classes(cluster: &Cluster, arguments: &[&str]) -> BTreeSet<String> {
    let answer: Value =
        serde_json::from_str(&run(cluster.product().args(["cleanup", "-o=json"]).args(arguments))).unwrap();
    let line = |item: &Value| {
        [&item["class"], &item["object"]["kind"], &item["object"]["name"]].map(|word| word.as_str().unwrap()).join(" ")
    };
    answer["items"].items().iter().map(line).collect()
}

fn script(cluster: &Cluster, arguments: &[&str]) -> std::path::PathBuf {
    let path = cluster.write("cleanup.sh", &run(cluster.product().args(["cleanup", "-o=script"]).args(arguments)));
    run(program("shellcheck").arg(&path));
    path
}

fn execute(cluster: &Cluster, script: &std::path::Path) -> Output {
    cluster.shell("bash").arg(script).output().unwrap()
}

#[test]
fn orphans_of_every_class_are_sorted_and_the_script_deletes_exactly_its_own() {
    let mut cluster = cluster();
    cluster.api.install(&crd("example.com/v1", "Issuer", "Namespaced"));
    cluster.start_controller_manager("*");
    let api = &cluster.api;
    let aggregated = cluster_role("part", json!([])).labelled("rbac.authorization.k8s.io/aggregate-to-view", "true");
    let ingress = object("networking.k8s.io/v1", "Ingress", "shop", "front")
        .with(json!({"spec": {"defaultBackend": {"service": {"name": "routed", "port": {"number": 80}}}}}));
    let mut orphans =
        vec![namespace("old"), volume_claim("shop", "data"), aggregated, service_account("shop", "bound")];
    orphans.push(using("coupons", json!({"volumes": [{"name": "a", "configMap": {"name": "of-coupons"}}]})));
    orphans.extend(["of-coupons", "of-web", "spare"].map(|name| config_map("shop", name)));
    orphans.extend([
        secret("shop", "of-issuer"),
        secret("shop", "spare").with(json!({"stringData": {"a": "b"}})),
        config_map("kube-system", "system"),
    ]);
    orphans.extend([
        service("shop", "web"),
        service("shop", "routed"),
        service("shop", "external").with(json!({"spec": {"selector": null}})),
    ]);
    orphans.extend(HOSTILE.map(|name| cluster_role(name, json!([]))));
    for object in orphans {
        drop(orphan(&cluster, "gone", object));
    }
    api.create(&using("web", json!({"volumes": [{"name": "a", "configMap": {"name": "of-web"}}]})));
    api.create(
        &object("example.com/v1", "Issuer", "shop", "ca").with(json!({"spec": {"ca": {"secretName": "of-issuer"}}})),
    );
    api.create(&binding("default", "view", json!({"kind": "ServiceAccount", "namespace": "shop", "name": "bound"})));
    api.call("POST", "/apis/networking.k8s.io/v1/namespaces/shop/ingresses", &ingress);
    let has_pods = || cluster.uids().values().filter(|name| name.starts_with("Pod/")).count() == 2;
    crate::support::until("the Pods", has_pods);

    let mut expected = vec![
        "Cascades Namespace old",
        "Data PersistentVolumeClaim data",
        "InUse ConfigMap of-coupons",
        "InUse ConfigMap of-web",
        "InUse Service web",
        "InUse Service routed",
        "InUse ServiceAccount bound",
        "Workload Deployment coupons",
        "Unused ConfigMap spare",
        "Unused Secret spare",
        "Review Secret of-issuer",
        "Review ConfigMap system",
        "Review ClusterRole part",
        "Review Service external",
    ]
    .into_iter()
    .map(String::from)
    .collect::<BTreeSet<_>>();
    expected.extend(HOSTILE.map(|name| format!("Unused ClusterRole {name}")));
    assert_eq!(classes(&cluster, &[]), expected);
    assert_eq!(classes(&cluster, &["--older-than=1d"]), BTreeSet::new());
    assert_eq!(classes(&cluster, &["-n=kube-system", "--manager=app/gone"]), ["Review ConfigMap system".into()].into());

    crate::support::at_rest(std::time::Duration::from_secs(2), || api.live(&deployment("shop", "coupons")).unwrap());
    let before = cluster.uids();
    let script = script(&cluster, &["--include=Workload"]);
    let output = execute(&cluster, &script);
    let said = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{said}{}", String::from_utf8_lossy(&output.stderr));
    assert!(said.find("Deployment shop/coupons") < said.find("ConfigMap shop/of-coupons"), "{said}");
    let is_meant = |name: &String| {
        name.contains("coupons") || name.ends_with("/spare") || HOSTILE.iter().any(|hostile| name.ends_with(hostile))
    };
    let staying: BTreeSet<_> = before.values().filter(|name| !is_meant(name)).cloned().collect();
    eventually("only the plan to have gone", || {
        let now: BTreeSet<_> = cluster.uids().into_values().collect();
        (now == staying).then_some(()).ok_or(format!("{:?}", &now ^ &staying))
    });
    assert!(!cluster.file("pwned").exists());

    let mut folders = fs::read_dir(cluster.folder.path()).unwrap().map(|entry| entry.unwrap().path());
    let saved = folders.find(|path| path.to_string_lossy().contains("kube-ownership-cleanup.")).unwrap();
    assert_eq!(fs::metadata(&saved).unwrap().permissions().mode() & 0o777, 0o700);
    cluster.kubectl(&["create", "-f", saved.to_str().unwrap()]);
    assert_eq!(api.live(&secret("shop", "spare")).unwrap()["data"]["a"], "Yg==");
    assert_eq!(classes(&cluster, &[]), expected);
}

#[test]
fn the_script_refuses_what_has_changed_or_been_adopted_and_another_cluster() {
    let (cluster, other) = (cluster(), cluster());
    let api = &cluster.api;
    let [changed, anew, _] = ["changed", "anew", "free"].map(|name| orphan(&cluster, "gone", config_map("shop", name)));
    orphan(&cluster, "back", config_map("shop", "adopted"));
    let user =
        orphan(&cluster, "gone", service_account("shop", "user").with(json!({"imagePullSecrets": [{"name": "used"}]})));
    orphan(&cluster, "gone", secret("shop", "used"));
    let script = script(&cluster, &[]);

    let output = execute(&other, &script);
    assert!(!output.status.success() && String::from_utf8(output.stderr).unwrap().contains("another cluster"));

    for object in [&changed, &user].iter() {
        drop(api.patch(object, json!({}).labelled("touched", "yes")));
    }
    api.delete(&anew);
    orphan(&cluster, "gone", config_map("shop", "anew"));
    let entry = json!({"kind": "ConfigMap", "namespace": "shop", "name": "adopted", "status": "Synced"});
    api.create(
        &application("back")
            .with(json!({"spec": {"destination": {"name": "in-cluster"}}, "status": {"resources": [entry]}})),
    );
    let before: BTreeSet<_> = cluster.uids().into_values().collect();
    let output = execute(&cluster, &script);
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(String::from_utf8(output.stderr).unwrap().matches("refused ").count(), 5);
    assert_eq!(&before - &cluster.uids().into_values().collect(), ["ConfigMap/shop/free".into()].into());
}

#[rstest::rstest]
#[case::what_could_use_it("pods")]
#[case::what_could_go_with_it("persistentvolumeclaims")]
fn where_a_kind_cannot_be_read_nothing_is_scripted(#[case] withheld: &str) {
    let cluster = cluster();
    let orphans = [config_map("shop", "spare"), namespace("old")].map(|object| orphan(&cluster, "gone", object));
    cluster.api.create(&volume_claim("old", "data"));
    let kinds = cluster.kubectl(&["api-resources", "--verbs=list", "-o", "name"]);
    let resources: Vec<_> =
        kinds.lines().map(|kind| kind.split('.').next().unwrap()).filter(|&plural| plural != withheld).collect();
    cluster.api.create(&cluster_role("most", json!([{"apiGroups": ["*"], "resources": resources, "verbs": ["*"]}])));
    cluster.api.create(&binding("", "most", json!({"kind": "User", "name": "tenant"})));
    assert!(classes(&cluster, &[]).contains("Unused ConfigMap spare"));
    assert!(classes(&cluster, &["--as=tenant"]).contains("Review ConfigMap spare"));
    assert!(execute(&cluster, &script(&cluster, &["--as=tenant", "--include=Cascades,Data"])).status.success());
    assert!(orphans.iter().all(|orphan| cluster.api.live(orphan).as_ref() == Ok(orphan)));
}

#[test]
fn what_a_release_that_cannot_be_read_may_list_is_not_scripted() {
    let cluster = cluster();
    let spare = orphan(&cluster, "gone", config_map("shop", "spare"));
    assert_eq!(classes(&cluster, &[]), ["Unused ConfigMap spare".into()].into());
    cluster.api.create(&helm::storage("shop", "web", 1, "deployed", b"not a release"));
    assert_eq!(classes(&cluster, &[]), ["Review ConfigMap spare".into()].into());
    assert!(execute(&cluster, &script(&cluster, &[])).status.success());
    assert!(cluster.api.live(&spare).is_ok());
}

#[test]
fn orphans_past_the_budget_stay_whatever_is_included_unless_they_are_picked() {
    const RING: usize = 200;
    let name = |number: usize| format!("app-{:03}", number % RING);
    let in_the_ring = |number: usize| {
        let mut status = argo::synced_status(&[application(&name(number + 1))]);
        status["resources"][0]["requiresPruning"] = true.into();
        let more = json!({"spec": {"destination": {"name": "in-cluster"}}, "status": status});
        tracked(with_finalizers(application(&name(number)), &[argo::FINALIZER]).with(more), &name(number + RING - 1))
    };
    let others = [argo::default_project(), tracked(service_account("shop", "last"), "gone"), namespace("kube-system")];
    let with_uid = |object: Value| {
        object.clone().with(json!({"metadata": {"resourceVersion": "1", "uid": format!("uid-{}", object.name())}}))
    };
    let dump = (0..RING).map(in_the_ring).chain(others).map(with_uid).collect::<Value>().to_string();
    let cleanup = |more: &[&str]| {
        run_with_input(product().args(["cleanup", "--complete", "-f=-", "--include=Cascades,Review"]).args(more), &dump)
    };
    let all: Value = serde_json::from_str(&cleanup(&["-o=json"])).unwrap();
    let unexamined = all["items"].items().iter().filter(|item| item["class"] == "Review");
    let kept: Vec<_> = unexamined.map(|item| item["object"]["name"].as_str().unwrap()).collect();
    assert!((1..RING).contains(&kept.len()) && !kept.contains(&"last"), "{all}");
    let deletes = |more: &[&str], name: &str| {
        let script = cleanup(&[more, &["-o=script"]].concat());
        script.lines().any(|line| !line.starts_with('#') && line.contains(name))
    };
    assert!(deletes(&[], &name(0)) && !deletes(&[], kept[0]));
    assert!(deletes(&[&format!("application/{}", kept[0])], kept[0]));
}
