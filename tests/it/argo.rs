//! States that the real Argo CD makes.

use rstest::rstest;
use serde_json::json;

use crate::support::{
    argo::{Argo, application},
    cluster::Cluster,
    controller::Controller,
    eventually, flux,
    history::History,
    objects::{With, cluster_role, config_map, crd, deployment, object, service, stateful_set},
    reports::{Reports, expect},
};

#[test]
fn a_synced_application_is_clean_and_what_leaves_git_is_orphaned_until_pruned() {
    let mut cluster = Cluster::start();
    cluster.start_controller_manager("*");
    let argo = Argo::start(&cluster);
    let api = &cluster.api;
    let hook = config_map("shop", "migrate").annotated("argocd.argoproj.io/hook", "PreSync");
    let mut source = vec![deployment("shop", "web"), service("shop", "web"), stateful_set("shop", "db"), hook];
    source.extend([crd("example.com/v1", "Widget", "Cluster"), config_map("shop", "old")]);
    let shop = argo.deploy("shop", "shop", &source);
    eventually("the StatefulSet's claim", || api.live(&object("v1", "PersistentVolumeClaim", "shop", "data-db-0")));
    let history = History::record(api);
    let _controller = Controller::start(&cluster);
    let reports = expect(api, &["Application/shop is Recorded", "Application/shop Clean=True", "cluster Clean=True"]);
    let report = reports.of("Application/shop");
    assert_eq!((report.namespace(), report.name()), ("argocd", "application-shop"));
    assert_eq!(report["status"]["summary"]["members"], 6);

    let old = source.pop().unwrap();
    argo.change(&shop, &source);
    cluster.kubectl(&[
        "wait",
        "--for=condition=Orphaned",
        "-n",
        "argocd",
        "ownershipreport/application-shop",
        "--timeout=90s",
    ]);
    let orphan = "Application/shop Orphaned AwaitingPrune ConfigMap/shop/old";
    let reports = expect(api, &[orphan, "Application/shop Clean=False"]);
    assert_eq!(
        reports.of("Application/shop")["status"]["findings"][0]["object"]["uid"],
        api.live(&old).unwrap()["metadata"]["uid"]
    );
    let table = cluster.kubectl(&["get", "own", "-n", "argocd"]);
    let columns: Vec<Vec<_>> = table.lines().map(|line| line.split_whitespace().take(9).collect()).collect();
    assert_eq!(columns[0].join(" "), "NAME MEMBERSHIP MEMBERS ORPHANED MISSING CONTESTED REMOTE DANGLING CLEAN");
    assert_eq!(columns[1].join(" "), "application-shop Recorded 6 1 0 0 0 0 False");

    argo.sync(&shop, true);
    expect(api, &["Application/shop Orphaned=False", "Application/shop Clean=True"]);
    history.assert(&[orphan], 14);
}

#[rstest]
fn a_delete_without_cascade_turns_the_report_gone(#[values("annotation", "label", "annotation+label")] method: &str) {
    let cluster = Cluster::start();
    let argo = Argo::with_settings(&cluster, json!({"application.resourceTrackingMethod": method}));
    let api = &cluster.api;
    let members = [deployment("shop", "web"), cluster_role("shop:reader", json!([]))];
    let shop = argo.deploy("shop", "shop", &members);
    let _controller = Controller::start(&cluster);
    let before = expect(api, &["Application/shop Clean=True"]);
    assert_eq!(before.of("Application/shop")["status"]["summary"]["claimed"], 2);

    api.delete(&shop);
    let leftovers = [
        "Application/shop Orphaned ManagerGone Deployment/shop/web",
        "Application/shop Orphaned ManagerGone ClusterRole//shop:reader",
    ];
    let after = expect(api, &["Application/shop is Gone", leftovers[0], leftovers[1]]);
    assert_eq!(after.of("Application/shop")["metadata"]["uid"], before.of("Application/shop")["metadata"]["uid"]);

    for member in members.iter() {
        api.delete(member);
    }
    expect(api, &["no Application/shop", "cluster Clean=True"]);
}

#[test]
fn managers_that_share_an_object_are_each_contested() {
    let cluster = Cluster::start();
    let argo = Argo::start(&cluster);
    let api = &cluster.api;
    flux::install_crds(api);
    let shared = config_map("shop", "shared");
    let migrated = config_map("shop", "migrated");
    argo.deploy("one", "shop", &[shared.clone(), migrated.clone()]);
    argo.deploy("two", "shop", &[shared]);
    flux::record(api, &flux::deploy(api, flux::kustomization("apps"), &[]), &[migrated]);
    let _controller = Controller::start(&cluster);
    let reports = expect(
        api,
        &[
            "Application/one Contested SharedMember ConfigMap/shop/shared",
            "Application/two Contested SharedMember ConfigMap/shop/shared",
            "Application/one Contested SharedMember ConfigMap/shop/migrated",
            "Kustomization/apps Contested SharedMember ConfigMap/shop/migrated",
        ],
    );
    assert_eq!(reports.of("Kustomization/apps")["status"]["findings"][0]["related"][0]["name"], "one");
}

#[test]
fn a_broken_source_path_orphans_nothing() {
    let cluster = Cluster::start();
    let argo = Argo::start(&cluster);
    let api = &cluster.api;
    let shop = argo.deploy("shop", "shop", &[config_map("shop", "settings")]);
    let history = History::record(api);
    let _controller = Controller::start(&cluster);
    expect(api, &["Application/shop Clean=True"]);

    api.patch(&shop, json!({"spec": {"source": {"path": "nowhere"}}}));
    argo.refresh(&shop);
    assert_eq!(api.live(&shop).unwrap()["status"]["resources"][0]["requiresPruning"], true);
    expect(
        api,
        &["Application/shop Undetermined ListInDoubt ConfigMap/shop/settings", "Application/shop Clean=Unknown"],
    );
    history.assert(&[], 8);
}

#[test]
fn an_installation_with_its_own_label_key_exclusions_and_applications_in_any_namespace() {
    let cluster = Cluster::start();
    let settings = json!({
        "application.resourceTrackingMethod": "label",
        "application.instanceLabelKey": "example.com/app",
        "resource.exclusions": "- {apiGroups: [''], kinds: [Secret], clusters: ['*']}",
    });
    let argo = Argo::with_settings(&cluster, settings);
    let api = &cluster.api;
    api.namespaces(&["team"]);
    let member = config_map("team", "settings").labelled("app.kubernetes.io/instance", "some-chart");
    let elsewhere = application("shop").with(json!({"metadata": {"namespace": "team"}}));
    let shop = argo.deploy_as(elsewhere, json!({"name": "in-cluster", "namespace": "team"}), &[member]);
    api.create_as(
        "argocd-controller",
        &crate::support::objects::secret("team", "excluded").labelled("example.com/app", "team_shop"),
    );
    argo.refresh(&shop);
    Reports::scanned(cluster.product().arg("scan"))
        .assert(&["Application/shop Clean=True", "no Application/some-chart"]);

    api.delete(&shop);
    let reports = Reports::scanned(cluster.product().arg("scan"));
    reports.assert(&[
        "Application/shop Orphaned ManagerGone ConfigMap/team/settings",
        "Application/shop Orphaned ManagerGone Secret/team/excluded",
    ]);
    assert_eq!(reports.of("Application/shop").namespace(), "team");
}
