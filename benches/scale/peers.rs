//! What kube-ownership is compared with: a client that only lists, and the garbage collector.

use std::{io::Read, sync::Mutex, thread, time::Duration};

use serde_json::Value;

use crate::support::{
    at_rest,
    cluster::{Api, Cluster},
    objects::With,
    until,
};

/// The path of every kind that `scan` lists.
pub fn lists(api: &Api) -> Vec<String> {
    let mut paths = Vec::new();
    for root in ["/api", "/apis"] {
        let accept = [("accept", "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList")];
        let answer = api.send("GET", root, &accept, Vec::new()).unwrap();
        let groups: Value = serde_json::from_reader(answer.into_body().into_reader()).unwrap();
        for group in groups["items"].items() {
            let name = group["metadata"]["name"].as_str().unwrap_or_default();
            let version = &group["versions"][0];
            let watchable =
                version["resources"].items().iter().filter(|r| r["verbs"].items().contains(&"watch".into()));
            let path = |r: &Value| {
                format!("{root}/{name}/{}/{}", version["version"], r["resource"]).replace('"', "").replace("//", "/")
            };
            paths.extend(watchable.map(path));
        }
    }
    paths.retain(|path| !path.ends_with("/events") && !path.contains("kube-ownership.dev"));
    paths
}

/// Pages through the lists, `at_once` at a time, and decodes nothing. Returns how many bytes came.
pub fn discard(api: &Api, paths: &[String], at_once: usize) -> usize {
    let left = Mutex::new(paths.iter());
    let next = || left.lock().unwrap().next();
    let client = || std::iter::from_fn(next).map(|path| discard_one(api, path)).sum::<usize>();
    thread::scope(|scope| {
        let clients: Vec<_> = (0..at_once).map(|_| scope.spawn(client)).collect();
        clients.into_iter().map(|client| client.join().unwrap()).sum()
    })
}

fn discard_one(api: &Api, path: &str) -> usize {
    let metadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
    let accept = [("accept", if path.ends_with("/applications") { "application/json" } else { metadata })];
    let mut token = String::new();
    let mut bytes = 0;
    loop {
        let answer = api.send("GET", &format!("{path}?limit=5000&continue={token}"), &accept, Vec::new()).unwrap();
        assert!(answer.status().is_success(), "{path}: {}", answer.status());
        let mut body = answer.into_body().into_reader();
        let mut head = String::new();
        // A metadata list has its token near the start, and the Applications fit in one page.
        bytes += (&mut body).take(1024).read_to_string(&mut head).unwrap();
        let mut buffer = vec![0; 128 << 10];
        bytes += std::iter::repeat_with(|| body.read(&mut buffer).unwrap()).take_while(|&read| read > 0).sum::<usize>();
        token =
            head.split_once(r#""continue":""#).and_then(|(_, rest)| rest.split('"').next()).unwrap_or_default().into();
        if token.is_empty() {
            return bytes;
        }
    }
}

pub const CHILD: &str = "watcher-child";

/// What it takes kube's `watcher` to get through its first lists, in a process of its own.
pub fn kube_watchers(cluster: &Cluster) -> String {
    let mut child = crate::support::programs::isolated(std::env::current_exe().unwrap());
    crate::support::process::run(child.env("KUBECONFIG", cluster.kubeconfig()).arg(CHILD).args(lists(&cluster.api)))
        .trim()
        .into()
}

pub fn watch_with_kube(paths: &[String]) {
    use futures::StreamExt;
    use kube::{
        api::{ApiResource, DynamicObject},
        core::PartialObjectMeta,
        runtime::watcher::{Config, Event, watcher},
    };

    let first_list = async |client: kube::Client, path: &String| {
        let (api_version, plural) = path.splitn(3, '/').last().unwrap().rsplit_once('/').unwrap();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let [group, version, api_version, plural] = [group, version, api_version, plural].map(String::from);
        let resource = ApiResource { group, version, api_version, kind: String::new(), plural };
        let events =
            watcher(kube::Api::<PartialObjectMeta<DynamicObject>>::all_with(client, &resource), Config::default());
        assert!(events.any(async |event| matches!(event.unwrap(), Event::InitDone)).await);
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let time = crate::seconds(|| {
        runtime.block_on(async {
            let client = kube::Client::try_default().await.unwrap();
            futures::future::join_all(paths.iter().map(|path| first_list(client.clone(), path))).await;
        })
    });
    let peak = crate::support::process::memory_of("self", "VmHWM");
    println!("Listed after {time:.1} s; peak RSS {peak:.0} MiB");
}

/// Its peak RSS in MiB, once it has listed everything. It is spared the relist.
pub fn garbage_collector(cluster: &mut Cluster) -> f64 {
    cluster.start_controller_manager("garbagecollector");
    let manager = cluster.controller_manager.take().unwrap();
    until("the garbage collector", || manager.log().contains("Proceeding to collect garbage"));
    at_rest(Duration::from_secs(10), || manager.memory("VmHWM"))
}
