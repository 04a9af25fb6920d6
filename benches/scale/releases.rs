//! What Helm's lists cost: 1,000 releases of 50 objects, each with ten revisions of 200 KB.

use serde_json::{Value, json};

use crate::{
    etcd, heading, row,
    support::{
        at_rest,
        cluster::Cluster,
        controller::{Controller, QUIET},
        helm::{annotated, gzip, storage},
        objects::{With, config_map, namespace},
        proxy::Proxy,
        reports::Reports,
        until,
    },
};

const RELEASES: usize = 1000;

fn release(number: usize) -> impl Iterator<Item = Value> {
    let space = format!("team-{}", number / 10);
    let name = format!("release-{number}");
    let members: Vec<_> = (0..50).map(|slot| config_map("", &format!("{name}-{slot}"))).collect();
    let document = |member: &Value| {
        let data: String =
            (0..30).map(|key| format!("  key-{key}: a value of no consequence, as most are\n")).collect();
        format!("---\n# Source: chart/templates/all.yaml\n{}data:\n{data}", serde_saphyr::to_string(member).unwrap())
    };
    let manifest: String = members.iter().map(document).collect();
    // Text that compresses about as well as a chart's files do.
    let mut random = fastrand::Rng::with_seed(number as u64);
    let chart: String = (0..(200_000 - manifest.len()) / 8).map(|_| format!("word{:03} ", random.u16(..512))).collect();
    let payload =
        gzip(json!({"name": name, "namespace": space, "chart": chart, "manifest": manifest}).to_string().as_bytes());
    let live: Vec<_> = members
        .into_iter()
        .map(|member| annotated(member.with(json!({"metadata": {"namespace": space}})), &space, &name))
        .collect();
    let home = number.is_multiple_of(10).then(|| namespace(&space));
    let revisions = (1..=10).map(move |version| {
        storage(&space, &name, version, if version == 10 { "deployed" } else { "superseded" }, &payload)
    });
    home.into_iter().chain(live).chain(revisions).map(crate::estate::identified)
}

pub fn run() {
    let mut cluster = Cluster::start();
    etcd::load(&mut cluster, (0..RELEASES).flat_map(release), 60);
    let proxy = Proxy::start(&cluster);
    let reads = || proxy.requests(|request| request.path.contains("sh.helm.release")).len();
    let [without, with] = [("ClaimsOnly", None), ("Recorded", Some("--helm-manifests"))].map(|(membership, flag)| {
        let arguments: Vec<_> = flag.into_iter().chain(["--write-rate=500"]).collect();
        let controller = Controller::with(&cluster, &proxy.kubeconfig, &arguments);
        let is_done = |report: &&Value| {
            report["status"]["membership"] == membership
                && report["metadata"]["labels"]["kube-ownership.dev/clean"] == "true"
        };
        until("every release's report", || {
            std::thread::sleep(QUIET / 5);
            Reports::stored(&cluster.api).unwrap().0.iter().filter(is_done).count() == RELEASES
        });
        at_rest(2 * QUIET, || (reads(), controller.process.memory("VmHWM"))).1
    });
    heading("A real API server: 1,000 releases of 50 objects, each with ten revisions of 200 KB");
    let measured = format!("{:.1} MiB: {with:.1} MiB against {without:.1} MiB", with - without);
    row("Peak RSS that `--helm-manifests` adds", measured, "15 MiB", with - without <= 15.0);
    row(
        "Revisions read, through the start and ten seconds at rest",
        reads().to_string(),
        "One a release",
        reads() == RELEASES,
    );
}
