//! Proposals that would have a renderer fetch, run or reveal something. Every address is the test's own server.

use std::{fs, os::unix::fs::symlink};

use rstest::rstest;
use serde_json::{Value, json};

use super::{Scene, URL, following, managers, settings};
use crate::{
    deletions::Answer,
    support::{
        flux::{inventory, stamped},
        flux_controllers::{NAMESPACE, git_repository, kustomization},
        git::yaml,
        objects::{With, config_map, secret},
        web::Web,
    },
};

const PRIVATE: &str = "hunter2";

/// `WEB` in a file stands for the server's address, and `OUTSIDE` for a folder beside the checkout.
pub(super) fn propose(scene: &Scene, files: &[(&str, &str)]) -> String {
    let web = Web::start(&scene.folder.path().join("web"));
    let outside = scene.folder.path().join("outside");
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("all.yaml"), yaml(&settings(&[PRIVATE]))).unwrap();
    fs::write(outside.join("kustomization.yaml"), "resources: [all.yaml]").unwrap();
    for (path, content) in files {
        let content = content.replace("WEB", &web.address).replace("OUTSIDE", outside.to_str().unwrap());
        match content.strip_prefix("-> ") {
            Some(target) => symlink(target, scene.checkout().join(path)).unwrap(),
            None => scene.write(path, &content),
        }
    }
    let answer = Answer::of(scene.command().arg("--fetch").env("TOKEN", PRIVATE));
    assert_eq!(web.requests(), [""; 0]);
    assert!(!answer.0.to_string().contains(PRIVATE) && !outside.join("ran").exists(), "{:#}", answer.0);
    assert!(answer.lines().is_empty(), "{:#}", answer.0);
    managers(&answer).remove(0)
}

const KUSTOMIZATION: &str = "shop/kustomization.yaml";
pub(super) const CHART: (&str, &str) = ("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
pub(super) const TEMPLATE: &str = "shop/templates/all.yaml";
const PATCHER: &str =
    "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: 'http://WEB/patch.yaml'}";
const FUNCTION: &str = "{apiVersion: example.com/v1, kind: Run, metadata: {name: a, annotations: {config.kubernetes.io/function: 'exec: {path: ./run}'}}}";

#[rstest]
#[case::remote_resource(&[(KUSTOMIZATION, "resources: ['http://WEB/all.yaml']")], "new repository")]
#[case::in_other_letters(&[(KUSTOMIZATION, "ReſourceS: ['HTTP://WEB/all.yaml']")], "remote")]
#[case::also_a_file_here(&[(KUSTOMIZATION, "resources: ['http://WEB/a.yaml']"), ("shop/http:/a.yaml", "")], "new repository")]
#[case::remote_patch(&[(KUSTOMIZATION, "{resources: [all.yaml], patches: [{path: 'http://WEB/patch.yaml'}]}")], "new repository")]
#[case::remote_generator_input(&[(KUSTOMIZATION, "configMapGenerator: [{name: a, files: ['key=http://WEB/a']}]")], "new repository")]
#[case::remote_in_a_transformer(&[(KUSTOMIZATION, "transformers: [patcher.yaml]"), ("shop/patcher.yaml", PATCHER)], "new repository")]
#[case::remote_in_a_base(&[(KUSTOMIZATION, "resources: [../base]"), ("base/kustomization.yaml", "crds: ['http://WEB/a']")], "new repository")]
#[case::base_outside(&[(KUSTOMIZATION, "resources: [../../outside]")], "leads out of the repository")]
#[case::absolute_base(&[(KUSTOMIZATION, "resources: [OUTSIDE]")], "leads out of the repository")]
#[case::linked_base(&[(KUSTOMIZATION, "resources: [base]"), ("shop/base", "-> OUTSIDE")], "leads out of the repository")]
#[case::linked_manifest(&[("shop/more.yaml", "-> ../../outside/all.yaml")], "leads out of the repository")]
#[case::linked_in_a_chart(&[CHART, ("shop/values.yaml", "-> OUTSIDE/all.yaml")], "leads out of the repository")]
#[case::links_in_a_circle(&[CHART, ("shop/again", "-> .")], "holds over")]
#[case::exec_function(&[(KUSTOMIZATION, "generators: [run.yaml]"), ("shop/run.yaml", FUNCTION), ("shop/run", "touch OUTSIDE/ran")], "plugin")]
#[case::built_plugins(&[(KUSTOMIZATION, "transformers: [more]"), ("shop/more/kustomization.yaml", "resources: []")], "can't be checked")]
#[case::inflated_chart(&[(KUSTOMIZATION, "helmCharts: [{name: a, repo: 'http://WEB'}]")], "new repository")]
#[case::remote_base(&[(KUSTOMIZATION, "resources: ['http://WEB/git/a.git//b?ref=v1']")], "new repository")]
#[case::base_in_a_local_repository(&[(KUSTOMIZATION, "resources: ['file://OUTSIDE']")], "new repository")]
#[case::inflated_outside(&[(KUSTOMIZATION, "{helmGlobals: {chartHome: OUTSIDE}, helmCharts: [{name: a}]}")], "leads out")]
#[case::inflated_with_outside_values(&[(KUSTOMIZATION, "helmCharts: [{name: a, valuesFile: OUTSIDE/all.yaml}]")], "leads out")]
#[case::flag_for_a_release(&[(KUSTOMIZATION, "helmCharts: [{name: a, releaseName: '--post-renderer=./run'}]"), ("shop/charts/a/Chart.yaml", CHART.1), ("shop/run", "touch OUTSIDE/ran")], "release name")]
#[case::jsonnet_outside(&[("shop/a.jsonnet", "error importstr 'OUTSIDE/all.yaml'")], "isn't found in the repository")]
#[case::jsonnet_above(&[("shop/a.jsonnet", "error importstr '../../outside/all.yaml'")], "isn't found in the repository")]
#[case::endless_jsonnet(&[("shop/a.jsonnet", "local f(x) = f(x) + 1; f(0)")], "Jsonnet")]
#[case::new_chart_repository(&[("shop/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: b, repository: 'http://WEB'}]}")], "new repository")]
#[case::dependency_outside(&[("shop/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: b, repository: 'file://OUTSIDE'}]}")], "leads out")]
#[case::remote_values(&[CHART, ("shop/.argocd-source.yaml", "helm: {valueFiles: ['http://WEB/values.yaml']}")], "new repository")]
#[case::file_in_a_parameters_name(&[CHART, ("shop/.argocd-source.yaml", "helm: {fileParameters: [{name: 'a=OUTSIDE/all.yaml,b', path: Chart.yaml}]}")], "holds `=`")]
#[case::environment(&[CHART, (TEMPLATE, "{{ fail (env \"TOKEN\") }}")], "Fails")]
#[case::remote_schema(&[CHART, ("shop/values.schema.json", r#"{"$ref": "http://WEB/schema"}"#), (TEMPLATE, "{{ fail \"no\" }}")], "Fails")]
fn it_is_not_rendered_and_nothing_is_fetched_run_or_revealed(#[case] files: &[(&str, &str)], #[case] cause: &str) {
    let said = propose(&Scene::new(), files);
    assert!((said.starts_with("shop NotRendered") || said.starts_with("shop Fails")) && said.contains(cause), "{said}");
}

#[test]
fn a_link_within_the_repository_is_followed() {
    let mut scene = Scene::empty();
    scene.write("shop/kustomization.yaml", "resources: [linked]");
    scene.write("deep/base/kustomization.yaml", "resources: [../shared]");
    scene.write("deep/shared/kustomization.yaml", "resources: [all.yaml]");
    scene.put("deep/shared", &settings(&["a", "b"]));
    symlink("../deep/base", scene.checkout().join("shop/linked")).unwrap();
    scene.commit();
    scene.synced(following("shop"), &settings(&["a", "b"]));
    scene.put("deep/shared", &settings(&["a"]));
    scene.expect(&[], &["ConfigMap/shop/b Deleted Pruned"]);
}

/// A Kustomization that applies itself, and substitutes from a Secret.
fn substituting(secrets: &[&str]) -> Value {
    let from: Value = secrets.iter().map(|name| json!({"kind": "Secret", "name": name})).collect();
    kustomization("apps", "deploy", "./apps").with(json!({"spec": {"postBuild": {"substituteFrom": from}}}))
}

fn with_flux() -> Scene {
    let mut scene = Scene::empty();
    let apps = substituting(&["named"]);
    scene.put("apps", std::slice::from_ref(&apps));
    scene.commit();
    let status = json!({"inventory": inventory(std::slice::from_ref(&apps))});
    scene.cluster.extend([git_repository("deploy", URL), stamped(apps.clone(), &apps).with(json!({"status": status}))]);
    scene
        .cluster
        .extend(["named", "other"].map(|name| secret(NAMESPACE, name).with(json!({"stringData": {name: PRIVATE}}))));
    scene
}

#[rstest]
#[case::in_a_name(yaml(&[substituting(&["named"]), kustomization("${named}", "deploy", "./${named}")]), "(name withheld) Fails")]
#[case::in_an_error(yaml(&[substituting(&["named"]), config_map("shop", "${named} ${unset}")]), "apps Fails: Its source doesn't render, so nothing is applied or pruned: the cause is withheld")]
#[case::another_secret(yaml(&[substituting(&["named", "other"]), config_map("shop", "${other:=x}")]), "apps Changed")]
#[case::file_outside(yaml(&[substituting(&["named"]).with(json!({"spec": {"components": ["../../outside"]}}))]), "apps NotRendered")]
fn a_secret_that_is_rendered_with_stays_secret(#[case] manifests: String, #[case] start: &str) {
    let said = propose(&with_flux(), &[("apps/all.yaml", &manifests)]);
    assert!(said.starts_with(start), "{said}");
}
