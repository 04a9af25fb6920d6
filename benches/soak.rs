//! `make soak`: ten minutes of the real Argo CD syncing, pruning and rolling out healthy Applications, while random
//! faults hit a controller at its default settle period. It fails if any problem is published, or if memory grows.

#[allow(dead_code, reason = "most of it serves the tests")]
#[path = "../tests/it/support/mod.rs"]
mod support;

use std::{
    sync::RwLock,
    thread::{self, sleep},
    time::{Duration, Instant},
};

use fastrand::Rng;
use serde_json::{Value, json};
use support::{
    argo::Argo,
    cluster::{Cluster, product_with},
    controller::Controller,
    history::History,
    objects::{With, config_map, crd, deployment, object, secret, service},
    proxy::{Fault, Proxy},
    reports::{CLUSTER_REPORTS, Reports, expect, is_problem, subject},
};

const LENGTH: Duration = Duration::from_secs(600);
const APPS: [&str; 4] = ["shop", "search", "billing", "mail"];
const PLURALS: [&str; 6] = ["applications", "configmaps", "secrets", "deployments", "replicasets", "ownershipreports"];
/// How far the later half's RSS may lie above the earlier half's, in MiB.
const MAX_GROWTH: f64 = 2.0;

/// Each revision drops two objects, adds two, and rolls the Deployment out.
fn source(app: &str, revision: usize) -> Vec<Value> {
    let template = json!({}).annotated("revision", &revision.to_string());
    let rollout = json!({"spec": {"revisionHistoryLimit": 1, "strategy": {"type": "Recreate"}, "template": template}});
    let passing = (revision..revision + 3).map(|number| format!("part-{number}"));
    let passing = passing.flat_map(|name| [config_map(app, &name), secret(app, &name)]);
    passing.chain([deployment(app, "web").with(rollout), service(app, "web")]).collect()
}

fn main() {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut cluster = Cluster::start();
    cluster.start_controller_manager("*");
    let api = cluster.api.clone();
    let argo = Argo::start(&cluster);
    let proxy = Proxy::start(&cluster);
    let applications = APPS.map(|app| argo.deploy(app, app, &source(app, 0)));
    let history = History::record(&api);
    let controller =
        Controller::spawn(&cluster, product_with(&proxy.kubeconfig).args(["run", "--leader-elect"])).ready();
    // The test's own requests wait while the API server is restarted.
    let cluster = RwLock::new(cluster);
    let started = Instant::now();
    let mut memory = Vec::new();
    let is_running = || started.elapsed() < LENGTH;

    let (syncs, faults) = thread::scope(|scope| {
        let deploy = |revision: usize| {
            let _up = cluster.read().unwrap();
            let application = &applications[revision % APPS.len()];
            argo.change(application, &source(application.name(), 1 + revision / APPS.len()));
            argo.sync(application, true);
        };
        let syncs = scope.spawn(move || (0..).take_while(|_| is_running()).map(deploy).count());
        let faults = scope.spawn(|| {
            let mut random = Rng::with_seed(seed);
            (0..).take_while(|_| is_running()).map(|number| fault(number, &mut random, &proxy, &cluster)).count()
        });
        while is_running() {
            sleep(Duration::from_secs(10));
            memory.push(controller.process.memory("VmRSS"));
        }
        (syncs.join().unwrap(), faults.join().unwrap())
    });

    let clean = APPS.map(|app| format!("Application/{app} Clean=True"));
    expect(&api, &clean.iter().map(String::as_str).chain(["cluster Clean=True"]).collect::<Vec<_>>());
    let all = history.all();
    let [earlier, later] = [0, 1]
        .map(|half| memory[half * memory.len() / 2..(half + 1) * memory.len() / 2].iter().copied().fold(0.0, f64::max));
    let problems = all.findings(is_problem);
    println!(
        "Seed {seed}: {syncs} syncs, {faults} faults, {} writes, {} problems published.",
        controller.writes(),
        problems.len()
    );
    println!("Highest RSS: {earlier:.1} MiB in the first half, {later:.1} MiB in the second.");
    assert!(problems.is_empty(), "{problems:#?}");
    assert!(later <= earlier + MAX_GROWTH, "memory grew: {memory:.1?}");
}

/// Causes one fault, often for longer than the settle period, and ends it. Every ten hold each sort once.
fn fault(number: usize, random: &mut Rng, proxy: &Proxy, cluster: &RwLock<Cluster>) {
    let api = cluster.read().unwrap().api.clone();
    let plural = random.choice(PLURALS).unwrap();
    let length = Duration::from_secs(random.u64(5..50));
    let fail = |fault| {
        proxy.fail(plural, fault);
        proxy.cut(plural);
        sleep(length);
    };
    let what = match number % 10 {
        0 | 4 => {
            proxy.mute(plural);
            sleep(length + Duration::from_secs(20));
            format!("the watch on {plural} was silent")
        }
        1 => {
            let status = random.choice([403, 410, 429, 500]).unwrap();
            fail(Fault::Status(status));
            format!("{plural} answered {status}")
        }
        2 => {
            let mut cluster = cluster.write().unwrap();
            cluster.kill_api_server();
            sleep(length / 2);
            cluster.start_api_server();
            "the API server was down".into()
        }
        3 => {
            fail(Fault::Hold);
            format!("{plural} didn't answer")
        }
        5 => {
            let service = json!({"namespace": "default", "name": "absent"});
            let spec = json!({"group": "example.org", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 1, "service": service});
            let stale =
                object("apiregistration.k8s.io/v1", "APIService", "", "v1.example.org").with(json!({"spec": spec}));
            let passing = [stale, crd("example.com/v1", "Widget", "Cluster")].map(|object| api.create(&object));
            sleep(length);
            for object in passing.iter() {
                api.delete(object);
            }
            "an aggregated API was stale, and a CRD came and went".into()
        }
        6 => {
            let reports = Reports::stored(&api).unwrap().0;
            let report = &reports[random.usize(..reports.len())];
            api.delete(report);
            format!("the report on {} was deleted", subject(report))
        }
        7 => {
            let fault = random.choice([Fault::Status(403), Fault::Status(500), Fault::Hold]).unwrap();
            proxy.set(
                move |request| {
                    if request.path.contains("/leases/") && request.method != "GET" { fault } else { Fault::None }
                },
            );
            sleep(length / 2);
            "the Lease couldn't be written".into()
        }
        8 => {
            // Between syncs: a sync that the restore undid would leave true problems.
            let mut cluster = cluster.write().unwrap();
            let marker = api.create(&config_map("default", &format!("marker-{number}")));
            let advance = |writes: usize| {
                for count in 0..writes {
                    drop(api.patch(&marker, json!({"data": {"count": count.to_string()}})));
                }
            };
            cluster.back_up();
            advance(200);
            cluster.restore();
            sleep(length);
            // Argo CD doesn't notice a restore, and sees nothing until the server has passed its resourceVersions.
            advance(300);
            "etcd was restored".into()
        }
        _ => {
            api.call("DELETE", CLUSTER_REPORTS, &Value::Null);
            "the cluster report was deleted".into()
        }
    };
    // What a silent watch dropped is lost as on a dead connection, which ends in a new watch.
    proxy.cut(plural);
    proxy.heal();
    eprintln!("Fault {number}: {what}");
    sleep(Duration::from_secs(3));
}
