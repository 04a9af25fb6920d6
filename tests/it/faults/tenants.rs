//! A tenant who invents managers. The larger forms of this run in-process, in `src/report/desired/tests.rs`.

use super::Scene;
use crate::support::{
    argo::{self, TRACKING_ID, tracked},
    objects::{With, config_map, secret},
    reports::{Reports, is_problem},
    until,
};

#[test]
fn invented_managers_get_only_their_namespaces_share_of_reports() {
    let scene = Scene::set();
    let api = &scene.cluster.api;
    argo::install_crds(api);
    api.namespaces(&["tenant"]);
    let _controller = scene.watch(&["--write-rate=500"]);
    for number in 0..230 {
        api.create(&tracked(config_map("tenant", &format!("c{number}")), &format!("invented-{number}")));
    }
    let huge = format!("{}:/Secret:tenant/huge", "a".repeat(250 << 10));
    api.create(&secret("tenant", "huge").annotated(TRACKING_ID, &huge));
    api.create(&tracked(config_map("default", "real"), "deleted"));

    until("the budget to be spent", || {
        let reports = Reports::stored(api).unwrap();
        let problems = reports.findings(is_problem);
        problems.contains("Application/deleted Orphaned ManagerGone ConfigMap/default/real")
            && problems.iter().filter(|line| line.contains("/tenant/")).count() == 200
            && reports.of("cluster")["status"]["omittedReports"] == 30
    });
    scene.cluster.api.call("DELETE", "/api/v1/namespaces/tenant/configmaps", &serde_json::Value::Null);
    api.delete(&config_map("default", "real"));
    until("their reports to go", || Reports::stored(api).unwrap().0.len() == 2);
    assert!(scene.history.all().0.len() < 4 * 231);
}
