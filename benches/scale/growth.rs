//! Shapes that could make a cost grow faster than the cluster.

use std::time::{Duration, Instant};

use kube_ownership::bench::Replay;
use serde_json::{Value, json};

use crate::{
    estate::identified,
    etcd, heading, median_round, row, seconds,
    support::{
        argo::{self, application, tracked},
        at_rest,
        cluster::Cluster,
        controller::{Controller, QUIET, SETTLE},
        flux,
        objects::{With, config_map, namespace},
        process::run_with_input,
        programs::product,
        proxy::Proxy,
        reports::{REPORTS, expect},
        until,
    },
};

pub fn run() {
    heading("Growth");
    let [mut of_small, mut of_large] = [1700, 17_000].map(with_findings);
    let [large, small] =
        median_round((17_000..17_021).map(|new| [one_event(&mut of_large, new), one_event(&mut of_small, new)]));
    let measured = format!("{large:.1} ms against {small:.1} ms, {:.1} times", large / small);
    row("One event under a manager with 17,000 findings, against 1,700", measured, "2 times", large <= 2.0 * small);
    tenfold("`scan -f` with 3,000 Argo CD installations, against 300", 300, installations);
    tenfold("`scan -f` with 30,000 listed names that hold `__`, against 3,000", 3000, odd_names);
    mass_deletion();
}

fn with_findings(count: usize) -> Replay {
    let mut replay = Replay::default();
    for number in 0..count {
        add_orphan(&mut replay, number);
    }
    replay.publish(|_| ());
    replay
}

fn add_orphan(replay: &mut Replay, number: usize) {
    replay.event("", "ConfigMap", tracked(config_map("ns", &format!("c{number}")), "gone").to_string().as_bytes());
}

/// In milliseconds.
fn one_event(replay: &mut Replay, number: usize) -> f64 {
    let time = seconds(|| {
        add_orphan(replay, number);
        replay.publish(|_| ());
    });
    1000.0 * time
}

fn listing(name: &str, members: &[Value]) -> Value {
    let entry = |member: &Value| json!({"kind": "ConfigMap", "namespace": member.namespace(), "name": member.name(), "status": "Synced"});
    let resources: Value = members.iter().map(entry).collect();
    application(name).with(json!({"spec": {"destination": {"name": "in-cluster"}}, "status": {"resources": resources}}))
}

fn installations(count: usize) -> Vec<Value> {
    let one = |number| {
        let space = format!("team-{number}");
        let members: Vec<_> = (0..10).map(|slot| tracked(config_map(&space, &format!("c{slot}")), "app")).collect();
        let app = listing("app", &members)
            .with(json!({"metadata": {"namespace": space}, "status": {"controllerNamespace": space}}));
        [app, config_map(&space, "argocd-cm")].into_iter().chain(members)
    };
    (0..count).flat_map(one).collect()
}

fn odd_names(count: usize) -> Vec<Value> {
    let apps = flux::kustomization("apps");
    let members: Vec<_> =
        (0..count).map(|number| flux::stamped(config_map("ns", &format!("a__{number}")), &apps)).collect();
    [apps.with(json!({"status": {"inventory": flux::inventory(&members)}}))].into_iter().chain(members).collect()
}

fn tenfold(what: &str, count: usize, objects: fn(usize) -> Vec<Value>) {
    let inputs = [10 * count, count].map(|count| json!(objects(count)).to_string());
    let scan = |input: &String| {
        let output = run_with_input(product().args(["scan", "--complete", "-f=-"]), input);
        assert!(output.starts_with("Problems: none"));
    };
    let [large, small] = median_round((0..3).map(|_| inputs.each_ref().map(|input| seconds(|| scan(input)))));
    row(
        what,
        format!("{large:.2} s against {small:.2} s, {:.1} times", large / small),
        "15 times",
        large <= 15.0 * small,
    );
}

fn mass_deletion() {
    let mut cluster = Cluster::start();
    argo::install_crds(&cluster.api);
    cluster.api.namespaces(&["argocd"]);
    let members: Vec<_> = (0..8000).map(|number| tracked(config_map("big", &format!("c{number}")), "big")).collect();
    let managers = [namespace("big"), listing("big", &members), listing("other", &[])];
    etcd::load(&mut cluster, managers.into_iter().chain(members.clone()).map(identified), 400);
    let api = &cluster.api;
    let proxy = Proxy::start(&cluster);
    let _controller = Controller::with(&cluster, &proxy.kubeconfig, &[]);
    expect(api, &["Application/big Clean=True", "Application/other Clean=True"]);
    let count = |name: &str, kind: &str| {
        std::thread::sleep(Duration::from_millis(50));
        let path =
            REPORTS.replace("ownershipreports", &format!("namespaces/argocd/ownershipreports/application-{name}"));
        api.try_get(&path).unwrap()["status"]["summary"][kind].clone()
    };
    let delay = std::thread::scope(|scope| {
        let (first, second) = members[..2000].split_at(1000);
        for member in first.iter() {
            api.delete(member);
        }
        scope.spawn(|| {
            for member in second.iter() {
                api.delete(member);
            }
        });
        let started = Instant::now();
        api.create(&tracked(config_map("default", "left"), "other"));
        until("the other's orphan", || count("other", "orphaned") == 1);
        started.elapsed().saturating_sub(SETTLE).as_secs_f64()
    });
    until("every missing member", || count("big", "missing") == 2000);
    let reads = at_rest(QUIET, || {
        proxy.requests(|request| request.path.contains("applications?") && request.path.contains("%3Dbig")).len()
    });
    let measured = format!("It is read {reads} times; another's orphan comes {delay:.1} s after its settle period");
    row(
        "2,000 of an Application's 8,000 members are deleted",
        measured,
        "20 times; a third of that period",
        reads <= 20 && delay < SETTLE.as_secs_f64() / 3.0,
    );
}
