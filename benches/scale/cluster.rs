//! 100,000 objects and 1,000 Applications on a real API server.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader},
    path::Path,
    thread::{self, sleep},
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::{
    estate::{self, app_name, identity},
    etcd::Etcd,
    heading, note, peers, quantile, ratio, row, seconds,
    support::{
        argo::{self, tracked},
        at_rest,
        cluster::{Cluster, product_with},
        controller::{Controller, QUIET},
        objects::With,
        process,
        proxy::Proxy,
        reports::{REPORTS, Reports, is_problem},
        until,
    },
};

pub const APPS: usize = 1000;

pub fn run() {
    let mut cluster = loaded();
    let sizes = (0..100).map(|slot| estate::member(0, slot)["metadata"].to_string().len());
    heading(&format!(
        "A real API server: 100,000 objects with {} bytes of metadata each, 1,000 Applications, 1,000 claims and volumes",
        sizes.sum::<usize>() / 100
    ));
    commands(&cluster);
    let controller = first_publication(&cluster);
    irrelevant_updates(&cluster, &controller);
    let peak = through_a_relist(&mut cluster, controller);
    rest(&cluster);
    latency(&cluster);
    note("kube's own `watcher` on the same kinds' metadata, keeping nothing", peers::kube_watchers(&cluster));
    let peer = peers::garbage_collector(&mut cluster);
    let measured = format!("{peak:.1} MiB; the garbage collector's is {peer:.0} MiB");
    row(
        "Peak RSS of `run`, through a forced relist",
        measured,
        "64 MiB, and a tenth",
        peak <= 64.0 && peak <= peer / 10.0,
    );
}

pub fn loaded() -> Cluster {
    let mut cluster = Cluster::start();
    argo::install_crds(&cluster.api);
    cluster.api.namespaces(&["argocd"]);
    crate::etcd::load(&mut cluster, estate::everything(APPS), 400);
    cluster
}

/// At the default settle period, unless `arguments` say otherwise. It doesn't wait.
fn controller(cluster: &Cluster, kubeconfig: &Path, arguments: &[&str]) -> Controller {
    Controller::spawn(cluster, product_with(kubeconfig).args(["run", "--leader-elect"]).args(arguments))
}

fn commands(cluster: &Cluster) {
    crate::commands::compare(cluster, 1, 7, |reports| assert_eq!(reports.findings(|_| true), estate::problems(APPS)));

    let pod = identity(0, 90);
    let mut output = String::new();
    let time = seconds(|| {
        output = process::run(cluster.product().args(["explain", "pod", pod.name(), "-n", pod.namespace()]))
    });
    assert!(output.contains(&format!("Application argocd/{}", app_name(0))), "{output}");
    note("`explain` on one Pod", format!("{time:.1} s"));

    let time = seconds(|| output = process::run(cluster.product().args(["cleanup", "-o=json"])));
    let orphans = serde_json::from_str::<Value>(&output).unwrap()["items"].take();
    let unused = orphans.items().iter().filter(|orphan| orphan["class"] == "Unused").count();
    note("`cleanup`", format!("{time:.1} s; {unused} of {} orphans are `Unused`", orphans.items().len()));
}

pub fn wait_for_the_verdicts(cluster: &Cluster) {
    let expected = estate::problems(APPS);
    until("the right verdicts", || {
        sleep(Duration::from_secs(2));
        let reports = Reports::stored(&cluster.api).unwrap();
        let exposed = reports.0.iter().filter(|report| report["status"]["data"][0]["state"] == "Exposed");
        reports.findings(is_problem) == expected && exposed.count() == APPS
    });
}

fn first_publication(cluster: &Cluster) -> Controller {
    let started = Instant::now();
    let controller = controller(cluster, &cluster.kubeconfig(), &[]).ready();
    let ready = started.elapsed().as_secs_f64();
    let cpu = controller.process.cpu_seconds();
    until("a report for each Application", || {
        sleep(Duration::from_millis(400));
        let page = cluster.api.try_get("/apis/kube-ownership.dev/v1alpha1/namespaces/argocd/ownershipreports?limit=1");
        page.unwrap()["metadata"]["remainingItemCount"] == APPS - 1
    });
    let time = started.elapsed().as_secs_f64();
    note("Ready after", format!("{ready:.1} s, and {cpu:.1} s of CPU"));
    let at_the_write_rate = APPS as f64 / 50.0;
    ratio("First publication of 1,000 reports, against what `--write-rate` allows", "s", time, at_the_write_rate, 3.0);
    wait_for_the_verdicts(cluster);
    // The cluster report follows within a settle period.
    at_rest(Duration::from_secs(35), || (sleep(Duration::from_secs(2)), controller.writes()));
    controller
}

/// Calls `each` on its own thread's share of `count` evenly spaced moments.
pub fn paced(count: usize, per_second: u32, each: impl Fn(usize) + Sync) {
    const THREADS: usize = 8;
    let started = Instant::now();
    let each = &each;
    thread::scope(|scope| {
        for first in 0..THREADS {
            scope.spawn(move || {
                for number in (first..count).step_by(THREADS) {
                    sleep((Duration::from_secs(number as u64) / per_second).saturating_sub(started.elapsed()));
                    each(number);
                }
            });
        }
    });
}

/// Makes updates that change no fact, 500 a second.
pub fn touch(cluster: &Cluster, updates: usize) {
    let etcd = Etcd::of(cluster);
    let run = fastrand::u32(..);
    let touched = |number: usize| {
        estate::whole_member(number % APPS, number % 99).annotated("example.com/seen", &format!("{run}-{number}"))
    };
    paced(updates, 500, |number| etcd.put([touched(number)].into_iter()));
}

fn irrelevant_updates(cluster: &Cluster, controller: &Controller) {
    const UPDATES: usize = 15_000;
    let writes = controller.writes();
    let cpu = controller.process.cpu_seconds();
    let [servers_cpu, _] = cluster.cpu_seconds();
    let time = seconds(|| touch(cluster, UPDATES));
    let own = 100.0 * (controller.process.cpu_seconds() - cpu) / time;
    let servers = 100.0 * (cluster.cpu_seconds()[0] - servers_cpu) / time;
    ratio("CPU for 500 irrelevant updates a second, against the API server's", "% of a core", own, servers, 0.25);
    let writes = at_rest(QUIET, || controller.writes()) - writes;
    row("Writes for those", writes.to_string(), "None", writes == 0);
}

/// A new API server's history begins at the present, so every watch gets a 410.
fn through_a_relist(cluster: &mut Cluster, controller: Controller) -> f64 {
    let writes = controller.writes();
    cluster.kill_api_server();
    let unseen = || estate::whole_member(0, 101);
    Etcd::of(cluster).put([unseen()].into_iter());
    let objects = controller.metric(&["objects"]);
    cluster.start_api_server();
    until("every kind to be listed again", || {
        sleep(Duration::from_secs(1));
        controller.metric(&["objects"]) > objects
            && controller.metric(&["leader"]) == 1.0
            && controller.metric(&["gaps"]) == 0.0
    });
    cluster.api.delete(&unseen());
    wait_for_the_verdicts(cluster);
    let writes = at_rest(QUIET, || controller.writes()) - writes;
    note("Writes caused by the API server's restart", writes.to_string());
    controller.process.memory("VmHWM")
}

fn rest(cluster: &Cluster) {
    let proxy = Proxy::start(cluster);
    let controller = controller(cluster, &proxy.kubeconfig, &[]).ready();
    let others =
        || proxy.requests(|request| !request.is_watch() && !request.path.contains("/leases/kube-ownership")).len();
    until("it to lead", || controller.metric(&["findings"]) > 0.0);
    let before = at_rest(Duration::from_secs(35), others);
    let cpu = controller.process.cpu_seconds();
    sleep(Duration::from_secs(60));
    let requests = others() - before;
    let share = (controller.process.cpu_seconds() - cpu) / 0.6;
    let measured = format!(
        "{requests} other requests in a minute, {share:.2}% of a core; {} writes since its restart",
        controller.writes()
    );
    row("At rest", measured, "No requests but watches and the Lease", requests == 0);
}

fn latency(cluster: &Cluster) {
    const CHANGES: usize = 600;
    let controller = controller(cluster, &cluster.kubeconfig(), &["--settle=0s"]).ready();
    until("it to lead", || controller.metric(&["findings"]) > 0.0);
    at_rest(QUIET, || (controller.writes(), controller.metric(&["confirm_duration_seconds_count"])));
    let version = cluster.api.try_get(&format!("{REPORTS}?limit=1")).unwrap()["metadata"]["resourceVersion"].take();
    let path = format!("{REPORTS}?watch=true&timeoutSeconds=120&resourceVersion={}", version.as_str().unwrap());
    let events = BufReader::new(cluster.api.send("GET", &path, &[], Vec::new()).unwrap().into_body().into_reader());
    let sent = std::sync::Mutex::new(HashMap::new());
    let creations = std::sync::Mutex::new(Vec::new());
    let orphan = |app| {
        let object = tracked(identity(app, 102), &app_name(app)).with(json!({"data": {"a": "b"}}));
        sent.lock().unwrap().insert(object.name().to_owned(), Instant::now());
        let time = seconds(|| drop(cluster.api.create(&object)));
        creations.lock().unwrap().push(time * 1000.0);
    };
    let delays = thread::scope(|scope| {
        scope.spawn(|| paced(CHANGES, 10, orphan));
        let reports =
            events.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["object"].take());
        let delays = reports.filter_map(|report| {
            let mut names =
                report["status"]["findings"].items().iter().map(|finding| finding["object"]["name"].as_str().unwrap());
            names.find_map(|name| sent.lock().unwrap().remove(name)).map(|sent| sent.elapsed().as_secs_f64() * 1000.0)
        });
        delays.take(CHANGES).collect::<Vec<_>>()
    });
    assert_eq!(delays.len(), CHANGES, "not every orphan was published");
    note(
        "A new orphan to its confirmed report, 10 a second, `--settle 0s`",
        format!("median {:.0} ms", quantile(delays.clone(), 0.5)),
    );
    let creation = quantile(creations.into_inner().unwrap(), 0.99);
    ratio("The same at p99, against the request that creates it", "ms", quantile(delays, 0.99), creation, 10.0);
}
