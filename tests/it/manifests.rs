//! Releases' lists, read from the storage that the real Helm writes.

use std::{collections::BTreeSet, fs, process::Command};

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{
    cluster::{Cluster, documents, product_with},
    controller::{Controller, QUIET},
    flux,
    helm::{annotated, gzip, storage},
    history::History,
    objects::{With, cluster_role, config_map, crd, namespace, object, secret, service},
    process::{output_with_input, run, run_with_input},
    programs::{in_repository, product},
    proxy::Proxy,
    reports::{Reports, expect},
    stays,
};

fn members(tree: &str) -> BTreeSet<String> {
    let tree: Value = serde_json::from_str(tree).unwrap();
    let members = tree["root"]["children"].items().iter().filter(|child| child["relation"] == "Member");
    members.map(|child| format!("{}/{}", child["object"].kind(), child["object"]["name"].as_str().unwrap())).collect()
}

#[rstest]
fn the_list_is_what_helm_names_through_a_releases_life(#[values("secret", "configmap")] driver: &str) {
    let cluster = Cluster::start();
    let api = &cluster.api;
    api.namespaces(&["other"]);
    let helm = |arguments: &[&str]| {
        let mut helm = cluster.tool("helm");
        helm.env("HELM_DRIVER", driver).args(arguments);
        helm
    };
    let list_is = |revisions: &[&str]| {
        let manifests =
            revisions.iter().map(|revision| run(&mut helm(&["get", "manifest", "web", "--revision", revision])));
        let objects: Vec<_> = manifests.flat_map(|manifest| documents(&manifest)).filter(Value::is_object).collect();
        let flat = objects.iter().flat_map(|object| {
            if object.kind() == "List" { object["items"].items() } else { std::slice::from_ref(object) }
        });
        let tree = run(cluster.product().args(["tree", "release/web", "--helm-manifests", "-o", "json"]));
        assert_eq!(members(&tree), flat.map(|object| format!("{}/{}", object.kind(), object.name())).collect());
    };
    let history = History::record(api);
    let _controller = Controller::with(&cluster, &cluster.kubeconfig(), &["--helm-manifests"]);
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [config_map("", "item")]});
    let hook = config_map("", "hook").annotated("helm.sh/hook", "pre-install");
    let base = [list, hook, config_map("other", "far"), cluster_role("web", json!([])), service("", "web")];
    let chart = |more: &[Value]| cluster.chart(&[&base[..], more].concat());
    fs::create_dir_all(cluster.file("chart/crds")).unwrap();
    cluster.write("chart/crds/widget.yaml", &crd("example.com/v1", "Widget", "Cluster").to_string());
    let clean = ["Release/web is Recorded", "Release/web Clean=True"];

    run(&mut helm(&["install", "web", &chart(&[config_map("", "first")])]));
    crate::support::until("the count", || expect(api, &clean).of("Release/web")["status"]["summary"]["members"] == 5);
    list_is(&["1"]);
    run(&mut helm(&["upgrade", "web", &chart(&[object("example.com/v1", "Widget", "", "second")])]));
    list_is(&["2"]);
    run(&mut helm(&["rollback", "web", "1"]));
    list_is(&["3"]);
    stays(QUIET, || history.all().findings(crate::support::reports::is_problem));
    history.assert(&[], 20);

    let invalid = service("", "invalid").with(json!({"spec": {"ports": [{"port": 99999}]}}));
    assert!(!helm(&["upgrade", "web", &chart(&[config_map("", "left"), invalid])]).output().unwrap().status.success());
    list_is(&["3", "4"]);
    expect(api, &["Release/web Undetermined ListInDoubt Service/default/invalid"]);
    run(&mut helm(&["upgrade", "web", &chart(&[])]));
    list_is(&["5"]);
    api.delete(&service("default", "web"));
    expect(
        api,
        &["Release/web Orphaned NotListed ConfigMap/default/left", "Release/web Missing Absent Service/default/web"],
    );

    run(&mut helm(&["uninstall", "web", "--keep-history"]));
    expect(api, &["Release/web is Gone", "Release/web Orphaned ManagerGone ConfigMap/default/left"]);
}

#[test]
fn releases_contest_each_other_and_other_tools_and_a_hook_that_none_names_is_unmanaged() {
    let cluster = Cluster::bare();
    flux::install_crds(&cluster.api);
    let hook = |name| config_map("", name).annotated("helm.sh/hook", "pre-install");
    cluster.helm(&["install", "gone", &cluster.chart(&[hook("stray")])]);
    cluster.helm(&["uninstall", "gone"]);
    cluster.helm(&["install", "a", &cluster.chart(&[config_map("", "both"), config_map("", "moved"), hook("named")])]);
    cluster.helm(&["install", "b", "--take-ownership", &cluster.chart(&[config_map("", "both")])]);
    let apps = flux::deploy(&cluster.api, flux::kustomization("apps"), &[]);
    flux::record(&cluster.api, &apps, &[config_map("default", "moved")]);
    let dump = cluster.write("dump.json", &cluster.dump("json"));
    for source in [&[][..], &["--complete", "-f", dump.to_str().unwrap()]] {
        let reports =
            Reports::scanned(cluster.product().args(["scan", "--helm-manifests", "--unmanaged"]).args(source));
        reports.assert(&[
            "Release/a Contested SharedMember ConfigMap/default/both",
            "Release/b Contested SharedMember ConfigMap/default/both",
            "Release/a Contested HelmReleaseLive ConfigMap/default/moved",
            "Kustomization/apps Contested HelmReleaseLive ConfigMap/default/moved",
            "Namespace/default Unmanaged NoManager ConfigMap/default/stray",
        ]);
        assert!(reports.findings(|finding| finding["object"]["name"] == "named").is_empty());
    }
}

#[test]
fn a_helm_release_without_an_inventory_on_another_cluster_takes_its_list_from_there() {
    let hub = Cluster::start();
    let spoke = Cluster::bare();
    flux::install_crds(&hub.api);
    spoke.helm(&["install", "web", &spoke.chart(&[config_map("", "a"), config_map("", "b")])]);
    spoke.api.delete(&config_map("default", "b"));
    let spec = json!({"kubeConfig": {"secretRef": {"name": "edge"}}, "releaseName": "web", "targetNamespace": "default", "storageNamespace": "default"});
    hub.api.create(&flux::helm_release("web").with(json!({"spec": spec})));
    let clusters = json!([{"name": "edge", "kubeconfig": spoke.kubeconfig(), "fluxKubeConfigs": ["flux-system/edge"]}]);
    let _controller =
        Controller::configured(&hub, &json!({"helm": {"readManifests": true}, "clusters": clusters}).to_string());
    expect(&hub.api, &["HelmRelease/web Missing Absent ConfigMap/default/b@edge"]);
}

#[test]
fn on_recordings_a_ready_helm_release_gets_the_same_list_from_its_storage() {
    let mut compared = 0;
    for entry in fs::read_dir(in_repository("tests/deletions")).unwrap() {
        let objects = documents(&fs::read_to_string(entry.unwrap().path()).unwrap());
        let is_ready = |object: &Value| {
            object["status"]["conditions"].items().iter().any(|c| c["type"] == "Ready" && c["status"] == "True")
        };
        let has_storage = objects.iter().any(|object| object["type"] == "helm.sh/release.v1");
        for (position, release) in
            objects.iter().enumerate().filter(|(_, o)| o.kind() == "HelmRelease" && is_ready(o) && has_storage)
        {
            let list = |objects: &[Value]| {
                let mut tree = product();
                tree.args([
                    "tree",
                    "helmrelease",
                    release.name(),
                    "-n",
                    release.namespace(),
                    "--helm-manifests",
                    "--complete",
                    "-f=-",
                    "-o=json",
                ]);
                members(&run_with_input(&mut tree, &json!(objects).to_string()))
            };
            let mut stripped = objects.clone();
            stripped[position]["status"]["inventory"] = Value::Null;
            let from_crds_folder = objects.iter().filter(|o| {
                o.kind() == "CustomResourceDefinition"
                    && o["metadata"]["annotations"]["meta.helm.sh/release-name"].is_null()
            });
            let from_crds_folder = from_crds_folder.map(|crd| format!("{}/{}", crd.kind(), crd.name())).collect();
            assert_eq!(list(&stripped), &list(&objects) - &from_crds_folder, "{}", release.namespace());
            let scan = |objects: &[Value]| {
                Reports::parse(&run_with_input(
                    product().args(["scan", "--helm-manifests", "--complete", "-f=-", "-o=json"]),
                    &json!(objects).to_string(),
                ))
            };
            assert_eq!(scan(&stripped).findings(|_| true), scan(&objects).findings(|_| true));
            compared += 1;
        }
    }
    assert!(compared >= 4);
}

#[test]
fn each_revision_that_matters_is_read_once_and_no_value_appears_anywhere() {
    const VALUE: &str = "correct-horse-battery";
    let cluster = Cluster::start();
    let api = &cluster.api;
    let proxy = Proxy::start(&cluster);
    let chart = cluster.chart(&[secret("", "password").with(json!({"stringData": {"password": VALUE}}))]);
    for verb in ["install", "upgrade", "upgrade"].iter() {
        drop(cluster.helm(&[verb, "web", &chart, "--set", &format!("password={VALUE}")]));
    }
    let bad_manifest = json!({"name": "yaml", "manifest": format!("kind: [{VALUE}")}).to_string();
    let bad_json = format!(r#"{{"name": "json", "hooks": "{VALUE}"}}"#);
    api.create(&storage("default", "yaml", 1, "deployed", &gzip(bad_manifest.as_bytes())));
    api.create(&storage("default", "json", 1, "deployed", bad_json.as_bytes()));
    api.create(&storage("default", "text", 1, "deployed", VALUE.as_bytes()));
    let reads = || proxy.requests(|request| request.path.contains("sh.helm.release")).len();

    run(product_with(&proxy.kubeconfig).arg("scan"));
    drop(Controller::with(&cluster, &proxy.kubeconfig, &[]));
    assert_eq!(reads(), 0);

    let mut command = Controller::command(&proxy.kubeconfig);
    let controller = Controller::spawn(&cluster, command.arg("--helm-manifests").env("RUST_LOG", "trace")).ready();
    let reports = expect(
        api,
        &[
            "Release/web Clean=True",
            "Release/yaml is Unreadable",
            "Release/json is Unreadable",
            "Release/text is Unreadable",
        ],
    );
    assert_eq!(reports.of("Release/json")["status"]["membershipReason"], "UnreadableManifest");
    stays(QUIET, reads);
    assert_eq!(reads(), 4);

    let dump = cluster.dump("json");
    let mut said = vec![json!(reports.0).to_string(), controller.process.log(), controller.get("/metrics").unwrap()];
    for command in ["scan -o json", "scan -f=-", "explain release/yaml", "explain secret/password", "tree release/web"]
    {
        let mut product = cluster.product();
        let output = output_with_input(
            product.env("RUST_LOG", "trace").arg("--helm-manifests").args(command.split(' ')),
            dump.as_bytes(),
        );
        assert!(output.status.success(), "{command}");
        said.extend([output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap()));
    }
    assert!(said.iter().all(|text| !text.contains(VALUE)));
}

#[test]
fn a_payload_that_inflates_to_a_gibibyte_is_refused_within_a_quarter_of_that_and_hides_no_other() {
    // One compressed mebibyte that refers only to itself, over and over: quicker than compressing it all.
    let mut compressor = flate2::Compress::new(flate2::Compression::best(), false);
    let mut block = Vec::with_capacity(1 << 16);
    compressor.compress_vec(&vec![b' '; 1 << 20], &mut block, flate2::FlushCompress::Full).unwrap();
    let bomb = [&gzip(b"")[..10], &block.repeat(1024)].concat();
    let healthy = json!({"name": "web", "manifest": config_map("", "absent").to_string()}).to_string();
    let objects = json!([
        namespace("default"),
        storage("default", "bomb", 1, "deployed", &bomb),
        annotated(config_map("default", "spared"), "default", "bomb"),
        storage("default", "web", 1, "deployed", &gzip(healthy.as_bytes())),
    ]);
    let mut capped = Command::new("sh");
    capped
        .args(["-c", r#"ulimit -d 262144 && exec "$0" scan --helm-manifests --complete -f=- -o=json"#])
        .arg(product().get_program());
    Reports::parse(&run_with_input(&mut capped, &objects.to_string()))
        .assert(&["Release/bomb is Unreadable", "Release/web Missing Absent ConfigMap/default/absent"]);
}

/// Each of its documents stays under any limit of its own.
fn with_aliases() -> String {
    let levels = (1..5).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(10)));
    format!("---\na0: &a0 [x,x,x,x,x,x,x,x,x,x]\n{}", String::from_iter(levels)).repeat(200)
}

fn with_large_crds() -> String {
    let field = |number| format!("    field{number}:\n      type: string\n      description: {}\n", "word ".repeat(50));
    let schema = String::from_iter((0..3300).map(field));
    let crd = |number| {
        format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c{number}}}\nspec:\n  properties:\n{schema}")
    };
    (0..12).map(crd).collect()
}

#[rstest]
#[case(with_aliases(), "Release/large is Unreadable")]
#[case(format!("items: [{}]", "{},".repeat(3 << 20)), "Release/large is Unreadable")]
#[case("\n---".repeat(1 << 20), "Release/large is Unreadable")]
#[case(with_large_crds(), "Release/large Missing Absent ConfigMap/default/c11")]
fn a_manifest_is_read_or_refused_within_a_budget_for_all_its_documents(
    #[case] manifest: String,
    #[case] expected: &str,
) {
    let release = json!({"name": "large", "manifest": manifest}).to_string();
    let objects = json!([namespace("default"), storage("default", "large", 1, "deployed", &gzip(release.as_bytes()))]);
    let arguments = ["scan", "--helm-manifests", "--complete", "-f=-", "-o=json"];
    let reports = Reports::parse(&run_with_input(product().args(arguments), &objects.to_string()));
    let is_unreadable = reports.of("Release/large")["status"]["membership"] == "Unreadable";
    assert_eq!(is_unreadable, expected.ends_with("Unreadable"));
    assert!(is_unreadable || reports.findings(|_| true).contains(expected));
}
