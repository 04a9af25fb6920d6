//! A kustomization that lists more manifests than Kustomize is given at once.

use rstest::rstest;
use serde_json::Value;

use super::{Scene, managers};
use crate::support::{
    flux_controllers::kustomization,
    git::yaml,
    objects::{With, config_map, volume_claim},
};

/// Two batches and a bit, with a claim in the last.
fn members() -> Vec<Value> {
    let settings = (0..520).map(|number| config_map("shop", &format!("settings-{number}")));
    settings.chain([volume_claim("shop", "data")]).collect()
}

fn committed(text: &str) -> Scene {
    let scene = Scene::empty();
    scene.put("root", &[kustomization("apps", "flux-system", "./apps")]);
    scene.write("apps/kustomization.yaml", "resources: [all.yaml]\n");
    scene.write("apps/all.yaml", text);
    scene.commit();
    scene
}

#[rstest]
#[case::plain("\n")]
#[case::saved_on_windows("\r\n")]
fn just_what_leaves_the_first_and_the_last_batch_is_deleted(#[case] line_end: &str) {
    let saved = |manifests: &[Value]| yaml(manifests).replace('\n', line_end);
    let scene = committed(&saved(&members()));
    scene.write("apps/all.yaml", &saved(&members()[1..520]));
    let (answer, is_shut) = scene.plan_from_git(&[]);
    let lines = answer.lines();
    let objects: Vec<_> = lines.iter().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(
        objects,
        ["ConfigMap/shop/settings-0", "PersistentVolume//of-shop.data", "PersistentVolumeClaim/shop/data"]
    );
    assert!(is_shut);
}

#[rstest]
#[case::an_object_in_two_batches(config_map("shop", "settings-0"), "already registered")]
#[case::a_manifest_without_a_name(config_map("shop", ""), "all.yaml")]
fn it_fails_as_the_whole_does(#[case] addition: Value, #[case] cause: &str) {
    let scene = committed(&yaml(&members()));
    scene.write("apps/all.yaml", &yaml(members().iter().chain([&addition])));
    let (answer, _) = scene.plan_from_git(&[]);
    let [manager] = &managers(&answer)[..] else { panic!("{:#}", answer.0) };
    assert!(manager.starts_with("apps Fails") && manager.contains(cause), "{manager}");
}

#[test]
fn kustomize_still_leaves_out_what_is_marked_as_local() {
    let scene = committed(&yaml(&members()));
    let local = volume_claim("shop", "data").annotated("config.kubernetes.io/local-config", "true");
    scene.write("apps/all.yaml", &yaml(members()[..520].iter().chain([&local])));
    let (answer, is_shut) = scene.plan_from_git(&[]);
    assert!(is_shut && answer.lines().iter().any(|line| line.starts_with("PersistentVolumeClaim/shop/data Deleted")));
}
