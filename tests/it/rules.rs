//! One row for each edge of the rules that the cases don't reach, through `scan -f`.

use std::collections::BTreeSet;

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{
    argo::{self, application, entry, tracked},
    flux::{self, helm_release, kustomization, stamped},
    objects::{With, cluster_role, config_map, crd, namespace, object, secret, stateful_set},
    process::run_with_input,
    programs::product,
    reports::Reports,
};

fn scan_with(settings: &str, objects: &[Value]) -> Reports {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, settings).unwrap();
    let mut scan = product();
    scan.args(["scan", "--complete", "-f=-", "-o=json", "--config"]).arg(file.path());
    Reports::parse(&run_with_input(&mut scan, &json!(objects).to_string()))
}

/// Each finding's subject, type and reason; and each membership but `Recorded`.
fn outcome_with(settings: &str, objects: &[Value]) -> String {
    let reports = scan_with(settings, objects);
    let findings = reports.findings(|_| true).into_iter().map(|line| line.rsplit_once(' ').unwrap().0.to_owned());
    let memberships = reports.lines().into_iter().filter(|line| line.contains(" is ") && !line.ends_with("Recorded"));
    let short = |line: String| line.split_once('/').map_or(line.clone(), |(_, rest)| rest.into());
    findings.chain(memberships).map(short).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join("; ")
}

fn outcome(objects: &[Value]) -> String {
    outcome_with("", objects)
}

fn it() -> Value {
    config_map("shop", "it")
}

fn app(name: &str, members: &[Value]) -> Value {
    let status = json!({"controllerNamespace": "argocd", "reconciledAt": "2026-01-01T00:00:00Z", "resources": members.iter().map(entry).collect::<Value>()});
    application(name)
        .with(json!({"spec": {"destination": {"name": "in-cluster", "namespace": "shop"}}, "status": status}))
}

fn listing(manager: Value, members: &[Value]) -> Value {
    manager.with(json!({"status": {"inventory": flux::inventory(members)}}))
}

fn ks(members: &[Value]) -> Value {
    listing(kustomization("ks"), members)
}

fn written_by(object: Value, manager: &str) -> Value {
    object.with(json!({"metadata": {"managedFields": [{"manager": manager}]}}))
}

fn argocd_cm(data: Value) -> Value {
    config_map("argocd", "argocd-cm").with(json!({"data": data}))
}

const IN_DOUBT: &str = "Undetermined ListInDoubt";
const ABSENT: &str = "Missing Absent";

#[rstest]
#[case("https://kubernetes.default.svc", true)]
#[case("https://KUBERNETES.default.svc.cluster.local.:443/path", true)]
#[case("https://kubernetes", true)]
#[case("kubernetes.default:443", true)]
#[case("https://prod.example.com/", true)]
#[case("https://kubernetes.default.svcs", false)]
#[case("https://kubernetes.example.com", false)]
#[case("https://kubernetes.default.svc@example.com", false)]
fn which_servers_are_this_cluster(#[case] server: &str, #[case] is_local: bool) {
    let shop = app("shop", &[]).with(json!({"status": {"sync": {"comparedTo": {"destination": {"server": server}}}}}));
    let found = outcome_with("argocd: {localDestinations: ['https://prod.example.com']}", &[shop]);
    assert_eq!(found, if is_local { "" } else { "shop is Remote" });
}

#[rstest]
#[case(json!({"spec": {"destination": null}}), "NoDestination")]
#[case(json!({"status": {"resources": null, "reconciledAt": null}}), "NotReconciled")]
#[case(json!({"status": {"sync": {"status": "Unknown"}}}), "ComparisonFailed")]
#[case(json!({"status": {"resources": null, "conditions": [{"type": "ComparisonError"}]}}), "ComparisonFailed")]
#[case(json!({"status": {"resources": {}}}), "MalformedList")]
#[case(json!({"status": {"resources": ["x"]}}), "MalformedList")]
#[case(json!({"status": {"resources": [{"kind": "Secret"}]}}), "MalformedList")]
#[case(json!({"status": {"resources": [{"kind": "Secret", "name": "a", "group": 1}]}}), "MalformedList")]
#[case(json!({"status": {"resources": [{"kind": "Secret", "name": "a", "group": null}]}}), "")]
#[case(json!({"status": {"resources": null}}), "")]
fn why_an_applications_list_is_unreadable(#[case] change: Value, #[case] reason: &str) {
    let reports = scan_with("", &[app("shop", &[]).with(change)]);
    assert_eq!(reports.of("Application/shop")["status"]["membershipReason"].as_str().unwrap_or_default(), reason);
}

#[rstest]
#[case(json!({"status": {"sync": {"status": "Unknown"}}}), IN_DOUBT)]
#[case(json!({"status": {"conditions": [{"type": "InvalidSpecError"}]}}), IN_DOUBT)]
#[case(json!({"status": {"conditions": [{"type": "UnknownError"}]}}), IN_DOUBT)]
#[case(json!({"status": {"operationState": {"phase": "Running"}}}), IN_DOUBT)]
#[case(json!({"status": {"sync": {"comparedTo": {"destination": {"name": "in-cluster", "namespace": "old"}}}}}), IN_DOUBT)]
#[case(json!({}).annotated("argocd.argoproj.io/skip-reconcile", "true"), IN_DOUBT)]
#[case(json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}), IN_DOUBT)]
#[case(json!({"status": {"conditions": [{"type": "SyncError"}], "operationState": {"phase": "Failed"}}}), ABSENT)]
fn what_puts_an_application_in_doubt(#[case] change: Value, #[case] expected: &str) {
    assert_eq!(outcome(&[app("shop", &[it()]).with(change)]), format!("shop {expected}"));
}

fn ready(status: &str, reason: &str) -> Value {
    json!({"status": {"conditions": [{"type": "Ready", "status": status, "reason": reason}]}})
}

#[rstest]
#[case(kustomization("m").with(ready("Unknown", "Progressing")), IN_DOUBT)]
#[case(kustomization("m").with(ready("False", "ReconciliationFailed")), IN_DOUBT)]
#[case(kustomization("m").with(ready("False", "SourceNotReady")), IN_DOUBT)]
#[case(helm_release("m").with(ready("False", "SourceNotReady")), ABSENT)]
#[case(kustomization("m").with(ready("False", "HealthCheckFailed")), ABSENT)]
#[case(kustomization("m").with(json!({"metadata": {"generation": 2}, "status": {"observedGeneration": 1}})), IN_DOUBT)]
#[case(kustomization("m").with(json!({"metadata": {"generation": 2}, "status": {"observedGeneration": -1}})), ABSENT)]
#[case(kustomization("m").with(json!({"spec": {"suspend": true}})), ABSENT)]
#[case(object("fluxcd.controlplane.io/v1", "FluxInstance", "flux-system", "m"), ABSENT)]
fn what_puts_a_flux_list_in_doubt(#[case] manager: Value, #[case] expected: &str) {
    assert_eq!(outcome(&[listing(manager, &[it()])]), format!("m {expected}"));
}

#[rstest]
#[case::aligned_to_cluster_scope(&[app("m", &[cluster_role("r", json!([])).with(json!({"metadata": {"namespace": "shop"}}))]), cluster_role("r", json!([]))], "")]
#[case::aligned_to_the_destination(&[app("m", &[config_map("", "it")]), it()], "")]
#[case::aligned_to_the_release(&[listing(helm_release("m"), &[config_map("", "it")]), config_map("flux-system", "it")], "")]
#[case::no_namespace_to_take(&[ks(&[config_map("", "it")])], "ks Undetermined NamespaceRequired")]
#[case::jobs_delete_themselves(&[ks(&[object("batch/v1", "Job", "shop", "j")])], "")]
#[case::events_are_outside(&[ks(&[object("v1", "Event", "shop", "e")])], "")]
#[case::not_watchable(&[ks(&[object("v1", "ComponentStatus", "", "c")])], "ks Undetermined NotWatchable")]
#[case::ambiguous(&[ks(&[object("a.io/v1", "W", "", "w")]), crd("a.io/v1", "W", "Cluster"), crd("a.io/v2", "W", "Namespaced")], "ks Undetermined AmbiguousKind")]
#[case::really_named_with_underscores(&[ks(&[cluster_role("a__b", json!([]))]), stamped(cluster_role("a__b", json!([])), &ks(&[]))], "")]
fn entries(#[case] objects: &[Value], #[case] expected: &str) {
    assert_eq!(outcome(objects), expected);
}

const NOT_LISTED: &str = "ks Orphaned NotListed";

#[rstest]
#[case::by_its_tool(written_by(it(), "kustomize-controller"), NOT_LISTED)]
#[case::by_kubectl(written_by(it(), "kubectl-edit"), NOT_LISTED)]
#[case::by_another(written_by(it(), "external-secrets"), "")]
#[case::restored(written_by(it(), "velero").labelled("velero.io/restore-name", "r"), NOT_LISTED)]
#[case::endpoints(object("v1", "Endpoints", "shop", "web"), "")]
#[case::claim_of_a_stateful_set(object("v1", "PersistentVolumeClaim", "shop", "data-my-db-0"), "")]
#[case::claim_of_none(object("v1", "PersistentVolumeClaim", "shop", "data-other-0"), NOT_LISTED)]
#[case::token(secret("shop", "t").annotated("kubernetes.io/service-account.name", "sa"), "")]
#[case::deleting(it().with(json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}})), "")]
#[case::kept(it().annotated("argocd.argoproj.io/sync-options", "A=b, Delete=false"), "ks Retained KeepPolicy")]
#[case::kept_by_label(it().labelled("kustomize.toolkit.fluxcd.io/prune", "disabled"), "ks Retained KeepPolicy")]
#[case::skipped(it().annotated("kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent"), "ks Retained Skipped")]
#[case::also_an_unreadable_manager(stamped(it(), &helm_release("old")), "")]
#[case::under_its_first_claim(tracked(it(), "deleted"), "deleted is External")]
fn an_unlisted_object_with_a_kustomizations_labels(#[case] object: Value, #[case] expected: &str) {
    let found = outcome(&[ks(&[]), stateful_set("shop", "my-db"), helm_release("old"), stamped(object, &ks(&[]))]);
    assert_eq!(found.trim_end_matches("old is Unreadable").trim_end_matches("; "), expected);
}

const INSTANCE: &str = "argocd.argoproj.io/instance";
const INSTALLATION: &str = "argocd.argoproj.io/installation-id";
const GONE: &str = "gone Orphaned ManagerGone; gone is Gone";

#[rstest]
#[case::does_not_parse(json!({}), it().annotated(argo::TRACKING_ID, "a_b_c:/ConfigMap:shop/it"), "")]
#[case::the_id_decides(json!({}), tracked(it(), "gone").labelled(INSTANCE, "shop"), GONE)]
#[case::the_label_decides(json!({"application.resourceTrackingMethod": "label"}), tracked(it(), "shop").labelled(INSTANCE, "gone"), GONE)]
#[case::a_charts_label(json!({}), written_by(it(), "helm").labelled("app.kubernetes.io/instance", "gone"), "")]
#[case::its_own_key(json!({"application.instanceLabelKey": "x/app"}), written_by(it(), "argocd-controller").labelled("x/app", "gone"), GONE)]
#[case::this_installation(json!({"installationID": "one"}), tracked(it(), "gone").annotated(INSTALLATION, "one"), GONE)]
#[case::another_installation(json!({"installationID": "one"}), tracked(it(), "gone").annotated(INSTALLATION, "two"), "gone is External")]
#[case::excluded(json!({"resource.exclusions": "[{kinds: [ConfigMap]}]"}), tracked(it(), "shop"), "")]
#[case::not_included(json!({"resource.inclusions": "[{kinds: [Secret]}]"}), tracked(it(), "shop"), "")]
#[case::excluded_elsewhere(json!({"resource.exclusions": "[{clusters: ['https://edge']}]"}), tracked(it(), "shop"), "shop Orphaned NotListed")]
fn argo_cd_installations(#[case] settings: Value, #[case] object: Value, #[case] expected: &str) {
    assert_eq!(outcome(&[app("shop", &[]), argocd_cm(settings), object]), expected);
}

#[test]
fn two_installations_may_each_have_an_application_of_one_name() {
    let second = |object: Value| {
        object.with(json!({"metadata": {"namespace": "second"}, "status": {"controllerNamespace": "second"}}))
    };
    let other = config_map("shop", "other");
    let installations = [argocd_cm(json!({"installationID": "1"})), second(argocd_cm(json!({"installationID": "2"})))];
    let members = [(it(), "1"), (other.clone(), "2"), (config_map("shop", "left"), "2")];
    let members = members.map(|(object, id)| tracked(object, "shop").annotated(INSTALLATION, id));
    let reports =
        scan_with("", &[&[app("shop", &[it()]), second(app("shop", &[other]))], &installations[..], &members].concat());
    let orphans = reports.0.iter().filter(|report| report["status"]["findings"] != json!([]));
    assert_eq!(orphans.map(|report| &report["spec"]["subject"]["namespace"]).collect::<Vec<_>>(), ["second"]);
}

fn widgets() -> Value {
    crd("example.com/v1", "Widget", "Cluster")
}

#[rstest]
#[case::left_alone(&[app("a", &[it()]), ks(&[it()]), it().annotated("kustomize.toolkit.fluxcd.io/reconcile", "disabled")], "")]
#[case::crds_folder(&[listing(helm_release("a"), &[widgets()]), listing(helm_release("b"), &[widgets()]), widgets()], "")]
#[case::leaving(&[ks(&[it()]), it(), app("a", &[it()]).with(json!({"spec": {"destination": {"name": "edge"}}, "status": {"sync": {"comparedTo": {"destination": {"name": "in-cluster"}}}}}))], "")]
#[case::stale_claim(&[app("a", &[]), ks(&[it()]), tracked(it(), "deleted")], "")]
#[case::foreign_claim(&[ks(&[it()]), tracked(it(), "of-a-hub")], "ks Undetermined ForeignClaim")]
fn what_is_not_contested(#[case] objects: &[Value], #[case] expected: &str) {
    assert_eq!(outcome(objects), expected);
}

#[rstest]
#[case("", "hub-a is External")]
#[case("unservedManagers: Gone", "hub-a Orphaned ManagerGone; hub-a is Gone")]
#[case("{unservedManagers: Gone, externalManagers: [{kind: Application, name: 'hub-*'}]}", "hub-a is External")]
#[case("{unservedManagers: Gone, excludeKinds: [{group: '', kind: 'Config*'}]}", "")]
#[case("{unservedManagers: Gone, ignore: [{types: [Orphaned], namespace: 'sh*', selector: team=x}]}", "hub-a is Gone")]
#[case(
    "{unservedManagers: Gone, ignore: [{selector: team=y}, {types: [Missing]}]}",
    "hub-a Orphaned ManagerGone; hub-a is Gone"
)]
fn settings_change_the_verdict(#[case] settings: &str, #[case] expected: &str) {
    assert_eq!(outcome_with(settings, &[tracked(it(), "hub-a").labelled("team", "x")]), expected);
}

#[rstest]
fn the_ignore_annotation_counts_on_an_object_its_namespace_or_its_manager(#[values(0, 1, 2)] bearer: usize) {
    let mut objects = [stamped(it(), &ks(&[])), namespace("shop"), ks(&[])];
    objects[bearer] = objects[bearer].take().annotated("kube-ownership.dev/ignore", "Missing, Orphaned");
    assert_eq!(scan_with("", &objects).of("Kustomization/ks")["status"]["summary"]["ignored"], 1);
    assert_eq!(outcome(&objects), "");
    assert_eq!(outcome_with("honorIgnoreAnnotation: false", &objects), NOT_LISTED);
}

#[test]
fn entries_of_excluded_kinds_are_unchecked_and_labels_propagate() {
    let objects =
        [ks(&[it()]).labelled("team", "a"), namespace("flux-system").labelled("team", "b").labelled("tier", "c")];
    let reports = scan_with("{excludeKinds: [{kind: ConfigMap}], propagateLabels: [team, tier]}", &objects);
    reports.assert(&["Kustomization/ks Clean=True"]);
    let report = reports.of("Kustomization/ks");
    assert_eq!(report["status"]["summary"]["unchecked"], 1);
    assert_eq!([&report["metadata"]["labels"]["team"], &report["metadata"]["labels"]["tier"]], ["a", "c"]);
}
