//! ApplicationSets that the real controller can't be given here: other clusters, races, and templates that go wrong.

use rstest::rstest;
use serde_json::{Value, json};

use super::{Scene, URL, following, managers, settings};
use crate::support::{
    argo::{API_VERSION, FINALIZER},
    objects::{With, config_map, object, secret, with_finalizers},
};

fn set(name: &str, generator: Value) -> Value {
    let template = json!({"metadata": {"name": name}, "spec": following("shop")["spec"]});
    let spec = json!({"goTemplate": true, "goTemplateOptions": ["missingkey=error"], "generators": [generator], "template": template});
    object(API_VERSION, "ApplicationSet", "argocd", "fleet").with(json!({"metadata": {"uid": "fleet"}, "spec": spec}))
}

fn list() -> Value {
    json!({"list": {"elements": [{"name": "shop"}]}})
}

/// `root` deploys a set, which has generated `shop`.
fn generated(set: &Value) -> Scene {
    let mut scene = Scene::empty();
    scene.deploy(following("root"), &[set.clone(), config_map("shop", "of-root")]);
    scene.deploy(following("shop").owned_by(set), &settings(&["a"]));
    scene
}

#[rstest]
#[case::unknown_function(set("{{ .name | kebabcase }}", list()), "NotRendered", "kebabcase")]
#[case::another_generator(set("{{ .name }}", json!({"scmProvider": {}})), "NotRendered", "`scmProvider`")]
#[case::missing_key(set("{{ .nmae }}", list()), "Fails", "nmae")]
#[case::endless_loop(set("{{ range 1000000000000 }}{{ end }}", list()), "NotRendered", "iteration")]
#[case::endless_growth(
    set(r#"{{ $a := "a" }}{{ range 99 }}{{ $a = print $a $a }}{{ end }}"#, list()),
    "NotRendered",
    "too costly"
)]
fn a_set_that_cannot_be_worked_out_is_never_taken_for_an_empty_one(
    #[case] new: Value,
    #[case] change: &str,
    #[case] cause: &str,
) {
    let scene = generated(&set("{{ .name }}", list()));
    scene.put("root", &[new, config_map("shop", "of-root")]);
    let said = managers(&scene.expect(&[], &[])).remove(0);
    assert!(said.starts_with(&format!("fleet {change}")) && said.contains(cause), "{said}");
}

#[test]
fn a_cluster_generator_reads_its_secrets_and_prints_only_live_names() {
    let selecting = |stage: &str| json!({"clusters": {"selector": {"matchLabels": {"stage": stage}}}});
    let mut scene = generated(&set("{{ .name }}", selecting("live")));
    for (name, stage) in [("shop", "live"), ("hunter2", "test")] {
        let cluster =
            secret("argocd", stage).labelled("argocd.argoproj.io/secret-type", "cluster").labelled("stage", stage);
        scene
            .cluster
            .push(cluster.with(json!({"stringData": {"name": name, "server": "https://kubernetes.default.svc"}})));
    }
    scene.put("root", &[set("{{ .name }}", selecting("test")), config_map("shop", "of-root")]);
    let answer = scene.plan(&[]);
    assert!(answer.lines().contains("Application/argocd/shop Deleted NotGenerated"), "{:#}", answer.0);
    assert!(answer.0.to_string().contains("(name withheld)") && !answer.0.to_string().contains("hunter2"));
}

fn with_policy(set: Value, policy: Value) -> Value {
    set.with(json!({"spec": {"syncPolicy": policy}}))
}

/// The merge takes `shop` out of a set, and turns its `preserveResourcesOnDeletion` on or off.
#[rstest]
#[case::folder_goes_and_it_starts(true, true, "sync", ["Uncertain OldSettings", "Uncertain Member"])]
#[case::folder_goes_and_it_stops(true, false, "sync", ["Uncertain OldSettings", "Uncertain Member"])]
#[case::it_never_updates(true, true, "create-delete", ["Deleted NotGenerated", "Deleted Member"])]
#[case::element_goes_and_it_starts(false, true, "sync", ["Deleted NotGenerated", "Deleted Member"])]
#[case::element_goes_and_it_stops(false, false, "sync", ["Deleted NotGenerated", "Kept NoFinalizer"])]
fn a_sets_new_finalizer_races_its_generators_files_but_not_its_own_list(
    #[case] is_of_folders: bool,
    #[case] will_preserve: bool,
    #[case] policy: &str,
    #[case] outcomes: [&str; 2],
) {
    let of_folders = || {
        let folders = json!({"repoURL": URL, "revision": "main", "directories": [{"path": "tenants/*"}]});
        set("{{ .path.basename }}", json!({"git": folders}))
    };
    let [old, new] = if is_of_folders {
        [of_folders(), of_folders()]
    } else {
        [list(), json!({"list": {"elements": []}})].map(|list| set("{{ .name }}", list))
    };
    let policy = |preserves: bool| json!({"applicationsSync": policy, "preserveResourcesOnDeletion": preserves});
    let [old, new] = [with_policy(old, policy(!will_preserve)), with_policy(new, policy(will_preserve))];

    let mut scene = generated(&old);
    if will_preserve {
        scene.synced(with_finalizers(following("shop"), &[FINALIZER]), &settings(&["a"]));
    }
    scene.write("tenants/shop/team.txt", "");
    scene.commit();
    scene.git(&["rm", "-r", "tenants"]);
    scene.put("root", &[new, config_map("shop", "of-root")]);
    let [application, member] = outcomes;
    scene.expect(&[], &[&format!("Application/argocd/shop {application}"), &format!("ConfigMap/shop/a {member}")]);
}
