//! `--rendered` against the real `helm upgrade`, and `--fetch` from a repository on loopback.

use rstest::rstest;
use serde_json::{Value, json};

use super::{Scene, following, managers, settings};
use crate::{
    deletions::Answer,
    support::{
        at_rest,
        cluster::Cluster,
        controller::QUIET,
        git::{write_file, yaml},
        objects::{With, cluster_role, config_map, deployment, service},
        process::{output_with_input, run},
        web::Web,
    },
};

#[test]
fn what_is_planned_from_helms_output_is_what_its_upgrade_deletes() {
    let mut cluster = Cluster::bare();
    cluster.start_controller_manager("*");
    let hook = config_map("", "hook").annotated("helm.sh/hook", "post-install");
    let staying = [config_map("", "a"), service("", "web")];
    let leaving = [
        deployment("", "web"),
        cluster_role("reader", json!([])),
        config_map("", "kept").annotated("helm.sh/resource-policy", "keep"),
        hook,
    ];
    cluster.helm(&[
        "install",
        "shop",
        "-n",
        "shop",
        "--create-namespace",
        &cluster.chart(&[&staying[..], &leaving].concat()),
    ]);
    let before = at_rest(QUIET, || cluster.uids());

    cluster.chart(&staying);
    let command =
        "helm template shop ./chart -n shop | kube-ownership plan --manager release/shop/shop --rendered - -o json";
    let answer = Answer(serde_json::from_str(&run(cluster.shell("sh").args(["-c", command]))).unwrap());
    assert!(answer.lines().contains("ConfigMap/shop/kept Kept KeepMark"));
    cluster.helm(&["upgrade", "shop", "-n", "shop", cluster.file("chart").to_str().unwrap()]);
    let after = at_rest(QUIET, || cluster.uids());
    let gone = before.into_iter().filter(|(uid, _)| !after.contains_key(uid)).map(|(_, name)| name).collect();
    assert_eq!((answer.with(|item| item["outcome"] == "Deleted"), answer.lines().len()), (gone, 5));
}

#[rstest]
#[case("", "it holds no manifest")]
#[case("Error: no such chart", "document 1 lacks an apiVersion")]
#[case("kind: [", "not valid YAML")]
fn what_a_failed_renderer_leaves_in_the_pipe_is_refused(#[case] input: &str, #[case] cause: &str) {
    let output = output_with_input(
        Scene::new().command().args(["--manager=app/shop", "--rendered=-"]).current_dir("/"),
        input.as_bytes(),
    );
    assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
}

#[test]
fn an_applications_own_output_needs_no_checkout() {
    let scene = Scene::new();
    std::fs::remove_dir_all(scene.checkout().join(".git")).unwrap();
    scene.write("out.yaml", &yaml(&[config_map("", "a")]));
    scene.expect(&["--manager=app/shop", "--rendered=out.yaml"], &["ConfigMap/shop/b Deleted Pruned"]);
}

/// Its version 1.0.0 has the ConfigMaps `a` and `b`, and 2.0.0 only the first.
fn repository(scene: &Scene) -> Web {
    let web = Web::start(&scene.folder.path().join("web"));
    let chart = scene.folder.path().join("chart");
    for (version, names) in [("1.0.0", &["a", "b"][..]), ("2.0.0", &["a"])] {
        write_file(&chart, "Chart.yaml", &json!({"apiVersion": "v2", "name": "cache", "version": version}).to_string());
        write_file(&chart, "templates/all.yaml", &yaml(&settings(names)));
        web.publish_chart("charts", &chart);
    }
    web
}

#[track_caller]
fn expect_only_with_fetch(scene: &Scene, web: &Web) {
    let said = managers(&scene.expect(&[], &[])).remove(0);
    assert!(
        said.starts_with("shop NotRendered") && said.ends_with("pass --fetch.") && web.requests().is_empty(),
        "{said}"
    );
    scene.expect(&["--fetch"], &["ConfigMap/shop/b Deleted Pruned"]);
}

#[test]
fn a_charts_version_bump_is_planned_with_fetch() {
    let mut scene = Scene::empty();
    let web = repository(&scene);
    let at = |version: &str| -> Value {
        following("shop").with(
            json!({"spec": {"source": {"repoURL": web.url("charts"), "chart": "cache", "targetRevision": version}}}),
        )
    };
    scene.deploy(following("root"), &[at("1.0.0")]);
    scene.synced(at("1.0.0"), &settings(&["a", "b"]));
    scene.put("root", &[at("2.0.0")]);
    expect_only_with_fetch(&scene, &web);
}

#[test]
fn so_is_a_dependencys() {
    let mut scene = Scene::empty();
    let web = repository(&scene);
    let at = |version: &str| {
        let dependency = json!({"name": "cache", "version": version, "repository": web.url("charts")});
        json!({"apiVersion": "v2", "name": "shop", "version": "1.0.0", "dependencies": [dependency]}).to_string()
    };
    scene.write("shop/Chart.yaml", &at("1.0.0"));
    scene.commit();
    scene.synced(following("shop"), &settings(&["a", "b"]));
    scene.write("shop/Chart.yaml", &at("^2"));
    expect_only_with_fetch(&scene, &web);
}
