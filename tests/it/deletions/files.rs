//! Predictions from files: the recordings of the real Flux, and what no program here can be made to show.

use std::{collections::BTreeSet, fs};

use rstest::rstest;
use serde_json::{Value, json};

use super::Answer;
use crate::support::{
    argo::{API_VERSION, FINALIZER, application, tracked},
    flux::{self, kustomization, stamped},
    objects::{With, config_map, deployment, namespace, object, service_account, volume_claim, with_finalizers},
    process::{output_with_input, run_with_input},
    programs::{in_repository, product},
};

#[test]
fn every_recording_is_predicted_exactly() {
    let recordings: Vec<_> =
        fs::read_dir(in_repository("tests/deletions")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(recordings.len() >= 15);
    for path in recordings {
        let text = fs::read_to_string(&path).unwrap();
        let arguments = text.lines().find_map(|line| line.strip_prefix("# impact: ")).unwrap().split(' ');
        let went: BTreeSet<_> =
            text.lines().filter_map(|line| line.strip_prefix("# deleted: ")).map(String::from).collect();
        let answer = Answer::of(product().arg("impact").args(arguments).args(["--complete", "-f"]).arg(&path));
        assert_eq!(answer.with(|item| item["outcome"] == "Deleted"), went, "{path:?}");
        assert_eq!(answer.with(|item| item["outcome"] != "Kept"), went, "{path:?}");
    }
}

fn live(object: Value) -> Value {
    let uid = format!("{}-{}", object.kind(), object.name());
    object.with(json!({"metadata": {"uid": uid}}))
}

fn predict(arguments: &str, objects: &[Value]) -> Answer {
    let input = objects.iter().cloned().map(live).collect::<Value>().to_string();
    let output = run_with_input(
        product().arg("impact").args(arguments.split(' ')).args(["--complete", "-f=-", "-o=json"]),
        &input,
    );
    Answer(serde_json::from_str(&output).unwrap())
}

fn flux_with(name: &str, spec: Value, members: &[Value]) -> Value {
    let more = json!({"spec": json!({"prune": true}).with(spec), "status": {"inventory": flux::inventory(members)}});
    with_finalizers(kustomization(name), &["finalizers.fluxcd.io"]).with(more)
}

fn argo_with(spec: Value, entry: Value) -> Value {
    let entry = json!({"kind": "ConfigMap", "namespace": "ns", "name": "a", "status": "Synced"}).with(entry);
    let spec = json!({"project": "default", "destination": {"name": "in-cluster", "namespace": "ns"}}).with(spec);
    with_finalizers(application("app"), &[FINALIZER]).with(json!({"spec": spec, "status": {"resources": [entry]}}))
}

fn project() -> Value {
    object(API_VERSION, "AppProject", "argocd", "default")
        .with(json!({"spec": {"destinations": [{"server": "*", "namespace": "*"}]}}))
}

fn member() -> Value {
    tracked(config_map("ns", "a"), "app")
}

fn pod(spec: Value) -> Value {
    object("v1", "Pod", "ns", "pod").with(json!({"spec": spec}))
}

#[rstest]
#[case::no_project("app/app", vec![argo_with(json!({}), json!({})), member()], &["Application/argocd/app Blocked NoProject", "ConfigMap/ns/a Kept CauseBlocked"])]
#[case::confirmation("app/app", vec![argo_with(json!({}), json!({"requiresDeletionConfirmation": true})), member(), project()], &["Application/argocd/app Blocked NeedsConfirmation", "ConfigMap/ns/a Kept CauseBlocked"])]
#[case::with_its_project("ns/argocd", vec![namespace("argocd"), argo_with(json!({}), json!({})), member(), project()], &["Namespace//argocd Uncertain WaitsForOther", "AppProject/argocd/default Deleted InNamespace Unmanaged", "Application/argocd/app Uncertain Order Unmanaged", "ConfigMap/ns/a Uncertain Order"])]
#[case::manual_sync("--from-source cm/a", vec![argo_with(json!({}), json!({})), member(), project()], &["ConfigMap/ns/a Kept PruningOff"])]
#[case::automated("--from-source cm/a", vec![argo_with(json!({"syncPolicy": {"automated": {"prune": true, "allowEmpty": true}}}), json!({})), member(), project()], &["ConfigMap/ns/a Deleted Pruned"])]
#[case::waves("app/parent", {
    let in_wave = |name, wave| tracked(config_map("ns", name), "parent").annotated("argocd.argoproj.io/sync-wave", wave);
    let child = tracked(argo_with(json!({"project": "missing"}), json!({})), "parent");
    vec![argo_with(json!({}), json!({"name": "same"})).with(json!({"metadata": {"name": "parent"}})), child, project(), in_wave("same", "0"), in_wave("later", "-1")]
}, &["Application/argocd/parent Blocked WaitsForOther", "Application/argocd/app Blocked NoProject", "ConfigMap/ns/same Deleted Member", "ConfigMap/ns/later Uncertain WaitsForOther"])]
#[case::a_set_races_the_collector("applicationset/set --cascade=foreground", {
    let set = object(API_VERSION, "ApplicationSet", "argocd", "set").with(json!({"spec": {"syncPolicy": {"applicationsSync": "create-update"}}}));
    vec![application("app").owned_by(&live(set.clone())), set]
}, &["ApplicationSet/argocd/set Deleted Target", "Application/argocd/app Uncertain Order"])]
#[case::protected("ns/default", vec![namespace("default"), config_map("default", "a")], &["Namespace//default Blocked Protected"])]
#[case::in_use("cm/a", vec![argo_with(json!({}), json!({})), with_finalizers(member(), &["example.com/x"]), pod(json!({"volumes": [{"configMap": {"name": "a"}}]}))], &["ConfigMap/ns/a Deleted Target Foreign InUse Finalizer"])]
#[case::mounted("pvc/data", vec![with_finalizers(volume_claim("ns", "data"), &["kubernetes.io/pvc-protection"]), pod(json!({"nodeName": "n", "volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}))], &["PersistentVolumeClaim/ns/data Blocked StillUsed Data InUse"])]
#[case::owners_manager("ns/ns", vec![namespace("ns"), stamped(deployment("ns", "web"), &kustomization("apps")), flux_with("apps", json!({}), &[deployment("ns", "web")]), pod(json!({})).owned_by(&live(deployment("ns", "web")))], &["Namespace//ns Deleted Target", "Deployment/ns/web Deleted InNamespace Foreign Collateral", "Pod/ns/pod Deleted InNamespace Foreign Collateral"])]
#[case::racing_its_account("ks/parent", {
    let parts = [flux_with("child", json!({"serviceAccountName": "robot"}), &[config_map("ns", "a")]), service_account("flux-system", "robot")];
    let parent = flux_with("parent", json!({}), &parts);
    parts.into_iter().map(|part| stamped(part, &parent)).chain([parent.clone(), stamped(config_map("ns", "a"), &kustomization("child"))]).collect()
}, &["Kustomization/flux-system/parent Deleted Target", "Kustomization/flux-system/child Deleted Member", "ServiceAccount/flux-system/robot Deleted Member", "ConfigMap/ns/a Uncertain Order"])]
#[case::flux_instance("fluxinstance/flux", {
    let instance = object("fluxcd.controlplane.io/v1", "FluxInstance", "flux-system", "flux");
    let definition = stamped(crate::support::objects::crd("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "Namespaced"), &instance);
    let instance = with_finalizers(instance, &["fluxcd.controlplane.io/finalizer"]).with(json!({"status": {"inventory": flux::inventory(std::slice::from_ref(&definition))}}));
    vec![instance, definition, flux_with("apps", json!({}), &[config_map("ns", "a")]), stamped(config_map("ns", "a"), &kustomization("apps"))]
}, &["FluxInstance/flux-system/flux Deleted Target", "CustomResourceDefinition//kustomizations.kustomize.toolkit.fluxcd.io Deleted Member", "Kustomization/flux-system/apps Deleted Instance Collateral", "ConfigMap/ns/a Kept NoFinalizer"])]
fn what_hangs_races_or_is_flagged(#[case] arguments: &str, #[case] objects: Vec<Value>, #[case] expected: &[&str]) {
    assert_eq!(predict(arguments, &objects).lines(), expected.iter().map(|&line| line.into()).collect());
}

#[test]
fn a_manager_of_a_cluster_that_isnt_read_is_a_gap() {
    let objects = json!([
        flux_with("edge", json!({"kubeConfig": {"secretRef": {"name": "edge"}}}), &[]),
        crate::support::objects::secret("flux-system", "edge")
    ]);
    let output = output_with_input(
        product().args(["impact", "ks/edge", "--complete", "-f=-", "--fail-on=uncertain"]),
        objects.to_string().as_bytes(),
    );
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stdout).unwrap().contains("RemoteDestination: Kustomization edge"));
}

#[test]
fn a_cycle_through_100_000_dependents_ends() {
    const COUNT: usize = 100_000;
    let link = |number: usize| config_map("ns", &format!("c{}", number % COUNT));
    // Half are one chain, and the others all hang from its end.
    let objects: Vec<_> =
        (1..=COUNT).map(|number| link(number).owned_by(&live(link((number - 1).min(COUNT / 2))))).collect();
    assert_eq!(predict("cm/c0", &objects).with(|item| item["outcome"] == "Deleted").len(), COUNT);
}
