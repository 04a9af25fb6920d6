//! `scan`, `explain` and `tree` against a real cluster.

use std::{collections::BTreeMap, fs};

use serde_json::{Value, json};

use crate::support::{
    argo::{self, Argo, application, tracked},
    cluster::{Cluster, product_with},
    controller::Controller,
    eventually, flux,
    objects::{With, binding, cluster_role, config_map, crd, deployment, object, service, stateful_set},
    process::{output_with_input, run, run_with_input},
    programs::{product, product_path},
    proxy::{Fault, Proxy, Request},
    reports::{Reports, subject},
    until,
};

/// Each report's place and status, without its times.
fn content(reports: Reports) -> BTreeMap<String, Value> {
    let without_times = |mut report: Value| {
        for (list, time) in [("findings", "since"), ("conditions", "lastTransitionTime")] {
            for item in report["status"][list].as_array_mut().unwrap().iter_mut() {
                item[time] = Value::Null;
            }
        }
        (subject(&report), json!([report.namespace(), report.name(), report["metadata"]["labels"], report["status"]]))
    };
    reports.0.into_iter().map(without_times).collect()
}

#[test]
fn the_controller_a_scan_and_a_dump_agree() {
    let mut cluster = Cluster::start();
    cluster.start_controller_manager("*");
    let argo = Argo::start(&cluster);
    let api = &cluster.api;
    let mut source = vec![deployment("shop", "web"), service("shop", "web"), stateful_set("shop", "db")];
    source.extend(["deleted", "shared", "old"].map(|name| config_map("shop", name)));
    let shop = argo.deploy("shop", "shop", &source);
    argo.deploy("rival", "shop", &[config_map("shop", "shared")]);
    api.delete(&argo.deploy("coupons", "shop", &[cluster_role("coupons:reader", json!([]))]));
    source.pop();
    argo.change(&shop, &source);
    api.delete(&config_map("shop", "deleted"));
    for release in ["live", "lost"] {
        cluster.helm(&["install", release, "-n", "shop", &cluster.chart(&[deployment("shop", release)])]);
    }
    cluster.kubectl(&["delete", "secret", "-n", "shop", "-l", "name=lost"]);
    let _controller = Controller::start(&cluster);

    // The cluster's own controllers may still be at work.
    eventually("all four to agree", || {
        let stored = Reports::stored(api)?;
        stored.check(&[
            "Application/shop Orphaned AwaitingPrune ConfigMap/shop/old",
            "Application/shop Missing Absent ConfigMap/shop/deleted",
            "Application/shop Contested SharedMember ConfigMap/shop/shared",
            "Application/rival Contested SharedMember ConfigMap/shop/shared",
            "Application/coupons Orphaned ManagerGone ClusterRole//coupons:reader",
            "Release/lost Orphaned ManagerGone Deployment/shop/lost",
            "Release/live Clean=True",
            "cluster Complete=True",
        ])?;
        let from_dump =
            |format| run_with_input(product().args(["scan", "--complete", "-f=-", "-o=json"]), &cluster.dump(format));
        let others = [run(cluster.product().args(["scan", "-o=json"])), from_dump("yaml"), from_dump("json")];
        let stored = content(stored);
        let others = others.map(|list| content(Reports::parse(&list)));
        others
            .iter()
            .find(|other| **other != stored)
            .map_or(Ok(()), |other| Err(format!("{other:#?} against {stored:#?}")))
    });

    let pod = eventually("a Pod", || {
        let pods = api.try_get("/api/v1/namespaces/shop/pods?labelSelector=app%3Dweb")?;
        pods["items"].items().first().map(|pod| pod.name().to_owned()).ok_or_else(String::new)
    });
    let proxy = Proxy::start(&cluster);
    let explained = run(product_with(&proxy.kubeconfig).args(["explain", "po", &pod, "-n=shop"]));
    assert!(explained.replace('\n', " ").contains("through its owners, to Application argocd/shop"), "{explained}");
    let listed = proxy.requests(|request| request.is_list());
    assert!(listed.iter().all(|request| request.is_for("applications")), "{listed:#?}");
    assert!(run(product_with(&proxy.kubeconfig).args(["tree", "app/shop", "-n=argocd"])).contains(&pod));
    run(product_with(&proxy.kubeconfig).arg("scan"));
    assert!(proxy.requests(|request| request.method != "GET").is_empty());
}

/// With this many managers, the confirming read is a list of their metadata. The proxy holds it back.
#[test]
fn a_problem_that_goes_during_a_scan_is_not_reported() {
    let cluster = Cluster::bare();
    let api = &cluster.api;
    flux::install_crds(api);
    let with_orphan = |number| {
        let name = format!("apps-{number}");
        let manager = flux::deploy(api, flux::kustomization(&name), &[]);
        let orphan = config_map("default", &name);
        flux::apply(api, &manager, &orphan);
        (manager, orphan)
    };
    let all: Vec<_> = (0..20).map(with_orphan).collect();
    let proxy = Proxy::start(&cluster);
    let is_confirming = |request: &Request| request.is_for("kustomizations") && request.path.contains("/namespaces/");
    proxy.set(move |request| if is_confirming(request) { Fault::Hold } else { Fault::None });

    let reports = std::thread::scope(|scope| {
        let scan = scope.spawn(|| Reports::scanned(product_with(&proxy.kubeconfig).arg("scan")));
        until("the confirming read", || !proxy.requests(is_confirming).is_empty());
        flux::record(api, &all[0].0, std::slice::from_ref(&all[0].1));
        proxy.heal();
        scan.join().unwrap()
    });
    let orphans = (1..20).map(|n| format!("Kustomization/apps-{n} Orphaned NotListed ConfigMap/default/apps-{n}"));
    assert_eq!(reports.findings(|_| true), orphans.collect());
    assert_eq!(proxy.requests(is_confirming).len(), 2, "only the manager that changed is read whole");
}

/// Argo CD's status is written by the test: only rights are at stake here.
#[test]
fn what_the_caller_may_not_read_is_withheld() {
    let cluster = Cluster::bare();
    let api = &cluster.api;
    argo::install_crds(api);
    flux::install_crds(api);
    api.namespaces(&["argocd", "shop"]);
    let entry = |name| json!({"kind": "ConfigMap", "namespace": "shop", "name": name, "status": "OutOfSync", "requiresPruning": name == "old"});
    let state = json!({"spec": {"destination": {"name": "in-cluster"}}, "status": {"resources": [entry("old"), entry("absent")]}});
    api.create(&application("shop").with(state));
    api.create(&tracked(config_map("shop", "old"), "shop"));
    let own = flux::deploy(api, flux::kustomization("own").with(json!({"metadata": {"namespace": "shop"}})), &[]);
    flux::record(api, &own, &[config_map("shop", "own")]);
    let gone = api.create(&config_map("shop", "gone"));
    api.create(&config_map("shop", "dangling").owned_by(&gone));
    api.delete(&gone);
    let grant = |user: &str, namespace, resources| {
        api.create(&cluster_role(user, json!([{"apiGroups": ["*"], "resources": [resources], "verbs": ["list"]}])));
        api.create(&binding(namespace, user, json!({"kind": "User", "name": user})));
    };
    grant("applications-only", "", "applications");
    grant("tenant", "shop", "*");
    let ask = |arguments: &str| run(cluster.product().args(arguments.split(' ')));

    eventually("the first role", || {
        Reports::parse(&ask("scan -o=json --as=applications-only")).check(&[
            "Application/shop Undetermined Forbidden ConfigMap/shop/absent",
            "Application/shop Undetermined Forbidden ConfigMap/shop/old",
            "Application/shop Clean=Unknown",
            "cluster gap Forbidden ConfigMap",
        ])
    });
    let table = ask("scan --as=applications-only --fail-on=problems");
    assert!(table.contains("none in what could be judged") && table.contains("Withheld (Forbidden)"), "{table}");
    let [live, absent] = ["dangling", "never"]
        .map(|name| ask(&format!("explain cm/{name} -n=shop --as=applications-only")).replace(name, ""));
    assert!(live == absent && live.contains("is withheld"), "{live}{absent}");

    eventually("the second role", || {
        Reports::parse(&ask("scan -o=json --as=tenant -n=shop")).check(&[
            "Kustomization/own Missing Absent ConfigMap/shop/own",
            "Namespace/shop DanglingOwner OwnerGone ConfigMap/shop/dangling",
            "Application/shop Undetermined Forbidden ConfigMap/shop/old",
        ])
    });
}

#[test]
fn kinds_are_named_as_in_kubectl_and_it_runs_as_its_plugin() {
    let cluster = Cluster::bare();
    let api = &cluster.api;
    for group in ["a.example.com/v1", "b.example.com/v1"].iter() {
        api.install(&crd(group, "Widget", "Cluster"));
    }
    api.create(&object("b.example.com/v1", "Widget", "", "w"));
    api.create(&deployment("default", "web"));
    for named in ["deploy/web", "Deployment web", "deployments.apps/web", "deployment.v1.apps web"] {
        assert!(run(cluster.product().arg("explain").args(named.split(' '))).starts_with("Deployment default/web is"));
    }
    eventually("discovery", || {
        let refusal = output_with_input(cluster.product().args(["explain", "widget/w"]), b"");
        let message = String::from_utf8(refusal.stderr).unwrap();
        let is_listed = message.contains("widgets.a.example.com, widgets.b.example.com");
        (is_listed && refusal.status.code() == Some(2)).then_some(()).ok_or(message)
    });

    fs::create_dir(cluster.file("bin")).unwrap();
    std::os::unix::fs::symlink(product_path(), cluster.file("bin/kubectl-ownership")).unwrap();
    let plugin = |arguments: &[&str]| {
        run(cluster.tool("kubectl").env("PATH", cluster.file("bin")).arg("ownership").args(arguments))
    };
    assert!(plugin(&["tree", "widgets.b.example.com/w"]).starts_with("Widget w"));
    assert!(plugin(&["--help"]).contains("Usage: kubectl ownership"));
}

/// With the command of the page itself.
#[test]
fn the_documented_dump_fails_when_kubectl_does() {
    let cluster = Cluster::bare();
    let page = fs::read_to_string(crate::support::programs::in_repository("docs/cli.md")).unwrap();
    let section = page.split_once("## Reading files").unwrap().1;
    let command = section.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0;
    let dump =
        |kubeconfig| output_with_input(cluster.shell("sh").env("KUBECONFIG", kubeconfig).args(["-c", command]), b"");
    assert!(String::from_utf8(dump(cluster.kubeconfig()).stdout).unwrap().contains("Problems: none"));

    cluster.kubectl(&["create", "serviceaccount", "limited"]);
    cluster.api.create(&cluster_role("some", json!([{"apiGroups": [""], "resources": ["*"], "verbs": ["list"]}])));
    cluster.api.create(&binding(
        "",
        "some",
        json!({"kind": "ServiceAccount", "namespace": "default", "name": "limited"}),
    ));
    let partial = dump(cluster.kubeconfig_of("default", "limited"));
    assert!(!partial.status.success() && partial.stdout.is_empty(), "{partial:?}");
}
