//! `plan` and `risks` with no cluster.

use std::process::Output;

use rstest::rstest;
use serde_json::{Value, json};

use super::{Scene, URL, following, managers, settings};
use crate::{
    deletions::Answer,
    support::{
        flux_controllers::{NAMESPACE, helm_release, kustomization, source},
        git::{write_file, yaml},
        objects::{With, namespace, object, volume_claim, with_finalizers},
        process::run,
        programs::{in_repository, isolated, path_with_programs},
        web::Web,
    },
};

impl Scene {
    fn run_from_git(&self, arguments: &[&str]) -> Output {
        self.without_a_cluster("plan")
            .args(["--from-git=root", "--fail-on=dangers", "-o=json"])
            .args(arguments)
            .output()
            .unwrap()
    }

    /// With whether the gate is shut.
    #[track_caller]
    pub(super) fn plan_from_git(&self, arguments: &[&str]) -> (Answer, bool) {
        let output = self.run_from_git(arguments);
        let answer = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        (Answer(answer), output.status.code() == Some(1))
    }
}

fn apps() -> Value {
    kustomization("apps", "flux-system", "./apps")
}

/// A root of Flux's, whose `apps` has these and a ConfigMap.
fn with_apps(members: &[Value]) -> Scene {
    let scene = Scene::empty();
    scene.put("root", &[apps()]);
    scene.put("apps", members);
    scene.write("apps/other.yaml", &yaml(&settings(&["other"])));
    scene.commit();
    scene
}

fn claim(spec: Value) -> Value {
    volume_claim("shop", "data").with(json!({"spec": spec}))
}

fn class(name: &str, policy: &str) -> Value {
    object("storage.k8s.io/v1", "StorageClass", "", name).with(json!({"reclaimPolicy": policy}))
}

fn volume(spec: Value) -> Value {
    object("v1", "PersistentVolume", "", "disk").with(json!({"spec": spec}))
}

#[rstest]
#[case::nothing_in_git(json!({}), vec![], true)]
#[case::a_named_volume(json!({"volumeName": "disk"}), vec![volume(json!({}))], false)]
#[case::a_reserved_volume(json!({}), vec![volume(json!({"claimRef": {"namespace": "shop", "name": "data"}}))], false)]
#[case::a_volume_that_erases(json!({"volumeName": "disk", "storageClassName": "kept"}), vec![volume(json!({"persistentVolumeReclaimPolicy": "Delete"})), class("kept", "Retain")], true)]
#[case::the_default_class(json!({"storageClassName": null}), vec![class("kept", "Retain").annotated("storageclass.kubernetes.io/is-default-class", "true")], false)]
#[case::another_class(json!({"storageClassName": "fast"}), vec![class("kept", "Retain").annotated("storageclass.kubernetes.io/is-default-class", "true")], true)]
fn a_claims_volume_or_its_class_decides(#[case] spec: Value, #[case] by_hand: Vec<Value>, #[case] is_lost: bool) {
    let scene = with_apps(&[claim(spec)]);
    scene.put("storage", &by_hand);
    scene.commit();
    scene.put("apps", &[]);
    let (answer, is_shut) = scene.plan_from_git(&["--from-git=storage"]);
    assert_eq!(is_shut, is_lost, "{:#}", answer.0);
    assert!(answer.lines().iter().any(|line| line.starts_with("PersistentVolumeClaim/shop/data Deleted")));
}

#[rstest]
#[case::any_member(claim(json!({})), false)]
#[case::one_that_older_versions_prune(claim(json!({})).annotated("kustomize.toolkit.fluxcd.io/ssa", "Ignore"), true)]
fn fluxs_version_is_assumed_only_where_it_decides(#[case] member: Value, #[case] is_assumed: bool) {
    let scene = with_apps(&[member, settings(&["leaves"]).remove(0)]);
    scene.put("apps", &[]);
    let (answer, _) = scene.plan_from_git(&[]);
    assert_eq!(answer.0["assumptions"].to_string().contains("flux.version"), is_assumed, "{:#}", answer.0);
}

/// Its chart has a claim while `disk` is true.
fn release(web: &Web, name: &str, values: Value) -> [Value; 2] {
    let chart = json!({"chart": name, "version": "1.0.0", "sourceRef": {"kind": "HelmRepository", "name": name}});
    let spec = json!({"chart": {"spec": chart}, "values": values});
    [
        source("HelmRepository", name, json!({"url": web.url(name)})),
        helm_release(name, name).with(json!({"spec": spec})),
    ]
}

fn charts(scene: &Scene) -> Web {
    let web = Web::start(&scene.folder.path().join("web"));
    for name in ["db", "cache"] {
        let chart = scene.folder.path().join(name);
        write_file(&chart, "Chart.yaml", &json!({"apiVersion": "v2", "name": name, "version": "1.0.0"}).to_string());
        write_file(
            &chart,
            "templates/all.yaml",
            &format!("{{{{ if .Values.disk }}}}\n{}{{{{ end }}}}", yaml(&[volume_claim("", "data")])),
        );
        web.publish_chart(name, &chart);
    }
    web
}

#[rstest]
#[case::its_values_change(Some(json!({"disk": false})), true, true)]
#[case::it_goes(None, true, true)]
#[case::its_namespace_goes(Some(json!({"disk": true})), false, true)]
#[case::harmless_values(Some(json!({"disk": true, "other": 1})), true, false)]
fn unknown_members_shut_the_gate_until_just_their_chart_is_fetched(
    #[case] values: Option<Value>,
    #[case] keeps_the_namespace: bool,
    #[case] is_harmful: bool,
) {
    let scene = with_apps(&[]);
    let web = charts(&scene);
    let put = |values: Option<Value>, has_the_namespace: bool| {
        let mut all = Vec::from(release(&web, "cache", json!({"disk": true})));
        all.extend(values.into_iter().flat_map(|values| release(&web, "db", values)));
        all.extend(has_the_namespace.then(|| namespace("db")));
        scene.put("apps", &all);
    };
    put(Some(json!({"disk": true})), true);
    scene.commit();
    put(values, keeps_the_namespace);

    let (answer, is_shut) = scene.plan_from_git(&[]);
    let said = managers(&answer).join("\n");
    assert!(is_shut && said.contains("--fetch") && !answer.0.to_string().contains("nknownMembers"), "{:#}", answer.0);
    assert_eq!(web.requests(), [""; 0]);

    let (answer, is_shut) = scene.plan_from_git(&["--fetch"]);
    let names_the_claim = answer.lines().iter().any(|line| line.starts_with("PersistentVolumeClaim/db/data Deleted"));
    assert_eq!((is_shut, names_the_claim, &answer.0["gaps"]), (is_harmful, is_harmful, &json!([])), "{:#}", answer.0);
    assert!(!web.requests().iter().any(|path| path.contains("cache")));
}

#[test]
fn a_chart_that_the_merge_adds_or_leaves_alone_passes() {
    let scene = with_apps(&[]);
    let web = charts(&scene);
    scene.put("apps", &release(&web, "db", json!({})));
    scene.commit();
    scene.put("apps", &[release(&web, "db", json!({})), release(&web, "cache", json!({}))].concat());
    assert!(!scene.plan_from_git(&[]).1);
}

#[test]
fn a_manager_that_fails_on_the_base_is_a_gap_and_the_rest_goes_on() {
    let scene = with_apps(&[kustomization("broken", "flux-system", "./nowhere"), claim(json!({}))]);
    scene.write("apps/other.yaml", "");
    let (answer, is_shut) = scene.plan_from_git(&[]);
    assert_eq!(Vec::from_iter(answer.lines()), ["ConfigMap/shop/other Deleted Pruned"]);
    assert_eq!(
        (is_shut, &answer.0["gaps"][0]["name"], &answer.0["gaps"][0]["reason"]),
        (false, &json!("broken"), &json!("Fails"))
    );
}

#[test]
fn a_variable_comes_from_a_sibling_and_one_from_a_secret_cannot_name_an_object() {
    let from = |kind: &str| json!({"spec": {"postBuild": {"substituteFrom": [{"kind": kind, "name": "variables"}]}}});
    for (kind, is_named) in [("ConfigMap", true), ("Secret", false)] {
        let variables = object("v1", "ConfigMap", NAMESPACE, "variables").with(json!({"data": {"NAME": "data"}}));
        let scene = with_apps(&[variables]);
        scene.put("root", &[apps(), kustomization("a-child", "flux-system", "./child").with(from(kind))]);
        scene.put("child", &[volume_claim("shop", "${NAME}")]);
        scene.commit();
        scene.put("child", &settings(&["a"]));
        let (answer, is_shut) = scene.plan_from_git(&[]);
        assert_eq!(
            (is_shut, answer.lines().iter().any(|line| line.contains("shop/data"))),
            (true, is_named),
            "{:#}",
            answer.0
        );
    }
}

fn root_of_argo_cd() -> Scene {
    let scene = Scene::empty();
    scene.put("root", &[with_finalizers(following("shop"), &["resources-finalizer.argocd.argoproj.io"])]);
    scene.put("shop", &[claim(json!({}))]);
    scene.put("other", &settings(&["a"]));
    scene.commit();
    scene
}

#[test]
fn an_edit_of_the_root_is_applied_by_hand_and_prunes_nothing() {
    let scene = root_of_argo_cd();
    scene.put("root", &[following("other")]);
    assert!(!scene.plan_from_git(&[]).1);

    scene.put("root", &[following("shop").with(json!({"spec": {"source": {"path": "other"}}}))]);
    let (answer, is_shut) = scene.plan_from_git(&[]);
    assert!(is_shut && answer.0["assumptions"].to_string().contains("by hand"), "{:#}", answer.0);
    assert_eq!(answer.0["fromGit"], json!(["root"]));
}

#[test]
fn a_bare_commit_stands_for_the_branch_that_the_root_follows_and_a_fork_for_its_upstream() {
    let scene = root_of_argo_cd();
    let upstream =
        json!({"spec": {"source": {"repoURL": "https://git.example.com/upstream.git", "targetRevision": "live"}}});
    scene.put("root", &[following("shop").with(upstream)]);
    scene.commit();
    scene.put("shop", &settings(&["b"]));
    assert!(scene.plan_from_git(&["--base", scene.git(&["rev-parse", "HEAD"]).trim()]).1);

    let output = scene.run_from_git(&["--base=main"]);
    assert_eq!(output.status.code(), Some(2), "{output:?}");
}

#[test]
fn a_flux_instance_says_what_applies_the_root() {
    let sync =
        json!({"kind": "OCIRepository", "url": "oci://registry.example.com/fleet", "ref": "latest", "path": "root"});
    let instance =
        object("fluxcd.controlplane.io/v1", "FluxInstance", NAMESPACE, "flux").with(json!({"spec": {"sync": sync}}));
    let scene = Scene::empty();
    scene.put("root", &[instance.clone(), claim(json!({}))]);
    scene.commit();
    scene
        .put("root", &[instance.clone().with(json!({"spec": {"distribution": {"version": "2.x"}}})), claim(json!({}))]);
    assert!(!scene.plan_from_git(&[]).1);
    scene.put("root", &[instance]);
    assert!(scene.plan_from_git(&[]).1);
}

#[test]
fn a_path_without_a_manager_is_refused_with_those_that_look_like_roots() {
    let scene = Scene::empty();
    scene.put("root", &settings(&["a"]));
    scene.put("clusters/live", &[apps()]);
    scene.commit();
    let output = scene.run_from_git(&["--repo", URL]);
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && said.contains("these look like roots: clusters/live"), "{said}");
}

#[test]
fn risks_reads_the_work_tree_and_names_what_it_cannot_render() {
    let scene = with_apps(&[]);
    let web = charts(&scene);
    scene.put("apps", &[&release(&web, "db", json!({"disk": true}))[..], &[claim(json!({}))]].concat());
    let risks =
        |arguments: &[&str]| Answer::of(scene.without_a_cluster("risks").arg("--from-git=root").args(arguments)).0;
    let exposed = |risks: &Value| -> Vec<_> {
        let items = risks["items"].items().iter().filter(|item| item["state"] == "Exposed");
        items.map(|item| item["object"]["namespace"].clone()).collect()
    };

    let offline = risks(&[]);
    assert_eq!((exposed(&offline), &offline["gaps"][0]["name"]), (vec![json!("shop")], &json!("db")), "{offline:#}");
    let whole = risks(&["--fetch"]);
    assert_eq!((exposed(&whole), &whole["gaps"]), (vec![json!("db"), json!("shop")], &json!([])), "{whole:#}");
}

#[test]
fn the_readmes_command_prints_what_the_readme_shows() {
    let readme = std::fs::read_to_string(in_repository("README.md")).unwrap();
    let shown = readme.split("```").nth(1).unwrap().trim_start_matches("console");
    let scene = Scene::empty();
    std::fs::create_dir(scene.checkout().join("examples")).unwrap();
    run(isolated("cp").arg("-r").arg(in_repository("examples/fleet")).arg(scene.checkout().join("examples")));
    scene.commit();
    let (commands, output): (Vec<_>, Vec<_>) = shown.trim().lines().partition(|line| line.starts_with("$ "));
    let mut shell = isolated("sh");
    shell.current_dir(scene.checkout()).env("PATH", path_with_programs());
    let printed = run(shell.args(["-ec", &commands.join("\n").replace("$ ", "")]));
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words(&printed).starts_with(&words(output.join(" ").trim_end_matches('…'))), "{printed}");
}
