//! The commands and the guard on clusters of awkward shapes, each at one size and at ten times that.

use std::cell::RefCell;

use kube_ownership::bench::Replay;
use serde_json::{Value, json};

use crate::{
    estate::{identified, project},
    heading, median_round, row, seconds,
    support::{
        argo::{FINALIZER, application, synced_status, tracked},
        objects::{
            With, cluster_role, config_map, crd, deployment, namespace, object, service, volume_claim, with_finalizers,
        },
        process::run_with_input,
        programs::product,
        volumes::bound,
    },
    usage::saved,
};

/// The Application that the shapes' objects are stamped for. `cleanup` finds it gone, and the others delete or empty it.
const OWNER: &str = "app-0";

/// Gives one of so many parts of a cluster.
type Shape = fn(number: usize, count: usize) -> Vec<Value>;

/// What is timed, and how often.
struct Job {
    work: Box<dyn Fn()>,
    rounds: usize,
}

impl Job {
    fn of_a_command(work: impl Fn() + 'static) -> Self {
        Self { work: Box::new(work), rounds: 9 }
    }

    /// With no fixed cost of starting it comes nearer to the target, so less noise can be allowed.
    fn in_this_process(work: impl Fn() + 'static) -> Self {
        Self { work: Box::new(work), rounds: 50 }
    }
}

pub fn run() {
    heading("Ten times the input");
    tenfold("A Namespace with 2,000 volumes and Pods", 2000, volumes);
    tenfold("5,000 ClusterRoles, half of them aggregated", 5000, roles);
    tenfold("A ring of 500 Applications", 500, ring);
    tenfold("2,000 Applications under one", 2000, children);
    tenfold("2,000 Namespaces and CRDs", 2000, namespaces);
    tenfold("5,000 CRDs in one group", 5000, one_group);
    tenfold("3,000 Services and Deployments", 3000, services);
    tenfold("500 managers of one object", 500, sharing);
    tenfold("5,000 managers of one object", 5000, sharing);
    tenfold("1,000 Applications with a volume in one Namespace that all list", 1000, tenants);
    let what = "The same: one change to that Namespace, in the controller";
    compare(what, &relabelling(100), &relabelling(1000));
}

fn tenfold(what: &str, count: usize, shape: Shape) {
    let [small, large] = [count / 10, count].map(|count| jobs(shape, count));
    for ((name, small), (_, large)) in small.into_iter().zip(large) {
        compare(&format!("{what}: {name}"), &small, &large);
    }
}

fn compare(what: &str, small: &Job, large: &Job) {
    let [large, small] = median_round((0..large.rounds).map(|_| [seconds(&large.work), seconds(&small.work)]));
    let measured = format!("{:.0} ms against {:.1} ms, {:.1} times", large * 1e3, small * 1e3, large / small);
    row(what, measured, "12 times", large <= 12.0 * small);
}

/// Each time, another of the `tenants` stamps their Namespace, and the reports follow.
fn relabelling(count: usize) -> Job {
    let mut replay = Replay::default();
    for object in (0..count).flat_map(|number| tenants(number, count)).chain([project()]).map(identified) {
        replay.event(object.group(), object.kind(), object.to_string().as_bytes());
    }
    replay.publish(|_| ());
    let state = RefCell::new((replay, 0));
    Job::in_this_process(move || {
        let (replay, holder) = &mut *state.borrow_mut();
        *holder += 1;
        let stamped = identified(tracked(namespace("big"), &format!("app-{holder}")));
        replay.event("", "Namespace", stamped.to_string().as_bytes());
        replay.publish(|_| ());
    })
}

fn jobs(shape: Shape, count: usize) -> [(&'static str, Job); 10] {
    let parts = (0..count).flat_map(|number| shape(number, count));
    let orphaned: Vec<_> =
        parts.chain([project(), orphan(namespace("big")), listing("other", &[])]).map(identified).collect();
    let members: Vec<_> = orphaned.iter().filter(|object| orphan((*object).clone()) == **object).cloned().collect();
    let is_owner = |object: &&Value| object.kind() == "Application" && object.name() == OWNER;
    let owner = orphaned.iter().find(is_owner).cloned().unwrap_or_else(|| identified(listing(OWNER, &members)));
    let held = [&orphaned[..], std::slice::from_ref(&owner)].concat();

    let edited = members.iter().map(|member| member.clone().with(json!({"spec": {"source": {"path": "moved"}}})));
    [
        ("`cleanup`", command(&orphaned, &["cleanup"])),
        ("`impact` of the Namespace", command(&held, &["impact", "namespace/big"])),
        ("`impact` of the Application", command(&held, &["impact", &format!("application/{OWNER}"), "-n=argocd"])),
        ("`tree --all`", command(&held, &["tree", "--all"])),
        ("`scan`", command(&held, &["scan"])),
        ("`risks`", command(&held, &["risks"])),
        ("the page", command(&held, &["scan", "-o=html"])),
        ("`plan` of removing all", plan(&held, Vec::new())),
        ("`plan` of editing all", plan(&held, edited.collect())),
        ("the guard", guard(held, owner)),
    ]
}

fn command(cluster: &[Value], arguments: &[&str]) -> Job {
    let input = json!(cluster).to_string();
    let arguments: Vec<_> = arguments.iter().map(ToString::to_string).collect();
    Job::of_a_command(move || drop(run_with_input(product().args(&arguments).args(["--complete", "-f=-"]), &input)))
}

fn plan(cluster: &[Value], manifests: Vec<Value>) -> Job {
    let rendered = saved(&json!({"apiVersion": "v1", "kind": "List", "items": manifests}).to_string());
    let manager = format!("--manager=application/{OWNER}");
    let job = command(cluster, &["plan", &manager, "--rendered", rendered.path().to_str().unwrap()]);
    Job::of_a_command(move || {
        let _kept_from_deletion = &rendered;
        (job.work)();
    })
}

/// Like a command, it takes the objects in and then answers. It runs in this process, with no server.
fn guard(cluster: Vec<Value>, target: Value) -> Job {
    let texts: Vec<_> = cluster.iter().map(Value::to_string).collect();
    Job::in_this_process(move || {
        let mut replay = Replay::default();
        for (object, text) in cluster.iter().zip(&texts) {
            replay.event(object.group(), object.kind(), text.as_bytes());
        }
        std::hint::black_box(replay.refuses(target.group(), target.kind(), target.to_string().as_bytes()));
    })
}

fn orphan(object: Value) -> Value {
    tracked(object, OWNER)
}

fn listing(name: &str, members: &[Value]) -> Value {
    let spec = json!({"destination": {"name": "in-cluster"}, "syncPolicy": {"automated": {"prune": true}}});
    with_finalizers(application(name), &[FINALIZER]).with(json!({"spec": spec, "status": synced_status(members)}))
}

fn volumes(number: usize, _: usize) -> Vec<Value> {
    let name = format!("disk-{number}");
    let [claim, volume] =
        bound(with_finalizers(volume_claim("big", &name), &["kubernetes.io/pvc-protection"]), "Delete");
    let spec = json!({"nodeName": "node", "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]});
    vec![orphan(claim), volume, object("v1", "Pod", "big", &name).with(json!({"spec": spec}))]
}

fn roles(number: usize, _: usize) -> Vec<Value> {
    let role = orphan(cluster_role(&format!("role-{number}"), json!([])));
    let family = format!("family-{}", number / 2);
    let rule = json!({"aggregationRule": {"clusterRoleSelectors": [{"matchLabels": {"family": family}}]}});
    vec![if number.is_multiple_of(2) { role.with(rule) } else { role.labelled("family", &family) }]
}

/// Each awaits pruning by the one before it.
fn ring(number: usize, count: usize) -> Vec<Value> {
    let [before, own, next] = [count - 1, 0, 1].map(|step| format!("app-{}", (number + step) % count));
    let mut app = tracked(listing(&own, &[application(&next)]), &before);
    app["status"]["resources"][0]["requiresPruning"] = true.into();
    vec![app]
}

/// Each has a volume.
fn children(number: usize, _: usize) -> Vec<Value> {
    let name = format!("child-{number}");
    let [claim, volume] = bound(tracked(volume_claim("big", &name), &name), "Delete");
    vec![orphan(listing(&name, std::slice::from_ref(&claim))), claim, volume]
}

fn one_group(number: usize, _: usize) -> Vec<Value> {
    let registration = object("apiregistration.k8s.io/v1", "APIService", "", "v1.example.com")
        .labelled("kube-aggregator.kubernetes.io/automanaged", "true");
    vec![orphan(crd("example.com/v1", &format!("Kind{number}"), "Namespaced")), registration]
}

fn namespaces(number: usize, _: usize) -> Vec<Value> {
    let space = format!("space-{number}");
    let user = deployment(&space, "web").annotated("example.com/reads", "settings");
    let definition = crd(&format!("group{number}.example.com/v1"), "Widget", "Namespaced");
    vec![orphan(namespace(&space)), orphan(definition), config_map(&space, "settings"), user]
}

fn services(number: usize, _: usize) -> Vec<Value> {
    let name = format!("web-{number}");
    vec![orphan(service("shop", &name)), deployment("shop", &name)]
}

fn sharing(number: usize, _: usize) -> Vec<Value> {
    let shared = config_map("shop", "shared");
    vec![listing(&format!("app-{number}"), std::slice::from_ref(&shared)), orphan(shared)]
}

fn tenants(number: usize, _: usize) -> Vec<Value> {
    let name = format!("app-{number}");
    let [claim, volume] = bound(tracked(volume_claim("big", &name), &name), "Delete");
    vec![listing(&name, &[namespace("big"), claim.clone()]), claim, volume]
}
