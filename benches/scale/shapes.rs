//! The commands on dumps of awkward shapes, each at one size and at ten times that.

use serde_json::{Value, json};

use crate::{
    estate::{identified, project},
    heading, quantile, row, seconds,
    support::{
        argo::{FINALIZER, application, synced_status, tracked},
        objects::{
            With, cluster_role, config_map, crd, deployment, namespace, object, service, volume_claim, with_finalizers,
        },
        process::run_with_input,
        programs::product,
        volumes::bound,
    },
};

const PAGE: &str = "scan -o html";

pub fn run() {
    heading("Ten times the input");
    tenfold(
        "A Namespace with 2,000 volumes and Pods",
        2000,
        volumes,
        &["impact namespace/big", "cleanup", "risks", PAGE],
    );
    tenfold("5,000 ClusterRoles, half of them aggregated", 5000, roles, &["cleanup"]);
    tenfold("A ring of 500 orphaned Applications", 500, ring, &["cleanup", PAGE]);
    tenfold("2,000 Namespaces and CRDs", 2000, namespaces, &["cleanup"]);
    tenfold("3,000 Services and Deployments", 3000, services, &["cleanup"]);
    tenfold("500 managers of one object", 500, sharing, &["tree --all", PAGE]);
}

fn tenfold(what: &str, count: usize, part: fn(usize, usize) -> Vec<Value>, commands: &[&str]) {
    let inputs = [count / 10, count].map(|count| {
        let parts = (0..count).flat_map(|number| part(number, count));
        let all = parts.chain([project(), orphan(namespace("big")), listing("other", &[])]);
        all.map(identified).collect::<Value>().to_string()
    });
    for command in commands {
        let [small, large] = inputs.each_ref().map(|input| {
            let once = || drop(run_with_input(product().args(command.split(' ')).args(["--complete", "-f=-"]), input));
            quantile((0..3).map(|_| seconds(once)).collect(), 0.5)
        });
        let measured = format!("{large:.2} s against {small:.2} s, {:.1} times", large / small);
        row(&format!("{what}: `{command}`"), measured, "12 times", large <= 12.0 * small);
    }
}

fn orphan(object: Value) -> Value {
    tracked(object, "gone")
}

fn listing(name: &str, members: &[Value]) -> Value {
    let status = synced_status(members);
    with_finalizers(application(name), &[FINALIZER])
        .with(json!({"spec": {"destination": {"name": "in-cluster"}}, "status": status}))
}

fn volumes(number: usize, _: usize) -> Vec<Value> {
    let name = format!("disk-{number}");
    let [claim, volume] =
        bound(with_finalizers(volume_claim("big", &name), &["kubernetes.io/pvc-protection"]), "Delete");
    let spec = json!({"nodeName": "node", "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]});
    vec![orphan(claim), volume, object("v1", "Pod", "big", &name).with(json!({"spec": spec}))]
}

fn roles(number: usize, _: usize) -> Vec<Value> {
    let (role, family) = (orphan(cluster_role(&format!("role-{number}"), json!([]))), format!("family-{}", number / 2));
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
    vec![listing(&format!("app-{number}"), std::slice::from_ref(&shared)), tracked(shared, "app-0")]
}
