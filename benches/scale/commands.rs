//! The commands that look once, against a client that only lists.

use serde_json::json;

use crate::{
    estate::{self, app_name},
    etcd, heading, median_round, note, peers, ratio, seconds,
    support::{
        argo::{self, application, tracked},
        cluster::Cluster,
        objects::{With, config_map},
        process::run,
        reports::Reports,
    },
};

/// Of one run, in seconds.
struct Cost {
    seconds: f64,
    server_cpu: f64,
    etcd_cpu: f64,
}

/// Each namespace has so many claims. `check` is given `scan`'s reports.
pub fn compare(cluster: &Cluster, claims: usize, rounds: usize, check: impl Fn(Reports)) {
    let paths = peers::lists(&cluster.api);
    let target = format!("namespace/{}", app_name(0));
    let scan = || run(cluster.product().args(["scan", "-o=json"]));
    let discard = || assert!(peers::discard(&cluster.api, &paths, 1) > 20_000_000);
    let headline = format!("This deletes {} objects", 101 + 2 * claims);
    let impact = || assert!(run(cluster.product().args(["impact", &target])).replace('\n', " ").contains(&headline));
    let found = if claims == 0 { "No data is at risk".into() } else { format!(": {} Exposed.", 1000 * claims) };
    let risks = || assert!(run(cluster.product().arg("risks")).contains(&found));
    check(Reports::parse(&scan()));
    let measure = |work: &dyn Fn()| {
        let before = cluster.cpu_seconds();
        let time = seconds(work);
        let after = cluster.cpu_seconds();
        Cost { seconds: time, server_cpu: after[0] - before[0], etcd_cpu: after[1] - before[1] }
    };
    let runs: Vec<_> = (0..rounds)
        .map(|_| [measure(&discard), measure(&|| drop(scan())), measure(&impact), measure(&risks)])
        .collect();
    let against = |[own, other]: [f64; 2]| format!("{own:.2} s against {other:.2} s, {:.2} times", own / other);
    let [own, peer] = median_round(runs.iter().map(|[peer, scan, ..]| [scan.seconds, peer.seconds]));
    ratio("`scan`, against a client that discards the same lists in turn", "s", own, peer, 1.1);
    let of_server = median_round(runs.iter().map(|[peer, scan, ..]| [scan.server_cpu, peer.server_cpu]));
    note("The API server's CPU for those", against(of_server));
    let of_etcd = median_round(runs.iter().map(|[peer, scan, ..]| [scan.etcd_cpu, peer.etcd_cpu]));
    note("etcd's CPU for those", against(of_etcd));
    let [impact, scan] = median_round(runs.iter().map(|[_, scan, impact, _]| [impact.seconds, scan.seconds]));
    ratio("`impact` of a Namespace, against `scan`", "s", impact, scan, 1.2);
    let [risks, scan] = median_round(runs.iter().map(|[_, scan, _, risks]| [risks.seconds, scan.seconds]));
    ratio("`risks`, against `scan`", "s", risks, scan, 1.2);
}

/// Little metadata and much data, so that a request which makes etcd send every ConfigMap shows.
pub fn on_config_maps() {
    let mut cluster = Cluster::start();
    argo::install_crds(&cluster.api);
    cluster.api.namespaces(&["argocd"]);
    let of = |app: usize| {
        let name = app_name(app);
        let members: Vec<_> =
            (0..100).map(|slot| tracked(config_map(&name, &format!("settings-{slot}")), &name)).collect();
        let resources: Vec<_> = members
            .iter()
            .map(|member| json!({"kind": "ConfigMap", "namespace": name, "name": member.name(), "status": "Synced"}))
            .collect();
        let more = json!({"spec": {"destination": {"name": "in-cluster", "namespace": name}}, "status": {"resources": resources}});
        let members = members.into_iter().map(|member| {
            estate::identified(member).with(json!({"data": {"settings.yaml": "level: info\n".repeat(100)}}))
        });
        [estate::its_namespace(app), estate::identified(application(&name).with(more))].into_iter().chain(members)
    };
    etcd::load(&mut cluster, (0..1000).flat_map(of), 400);
    heading("A real API server: 100,000 ConfigMaps with 1.2 KB of data each, 1,000 healthy Applications");
    compare(&cluster, 0, 15, |reports| reports.assert(&["cluster Clean=True"]));
}
