//! Writes objects straight into etcd, many times faster than the API server would take them.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::support::{cluster::Cluster, http, objects::With};

/// Fills a cluster while its API server is stopped, so many objects to a transaction.
pub fn load(cluster: &mut Cluster, objects: impl Iterator<Item = Value>, at_once: usize) {
    cluster.kill_api_server();
    let etcd = Etcd::of(cluster);
    let mut objects = objects.peekable();
    while objects.peek().is_some() {
        etcd.put(objects.by_ref().take(at_once));
    }
    cluster.start_api_server();
    for path in crate::peers::lists(&cluster.api) {
        crate::support::eventually("the watch cache to fill", || {
            cluster.api.try_get(&format!("{path}?resourceVersion=0&labelSelector=none"))
        });
    }
}

pub struct Etcd {
    url: String,
    agent: ureq::Agent,
}

impl Etcd {
    pub fn of(cluster: &Cluster) -> Self {
        Self { url: format!("{}/v3/kv/txn", cluster.etcd_url), agent: http() }
    }

    pub fn put(&self, objects: impl Iterator<Item = Value>) {
        let put = |object: Value| {
            let [key, value] = [key(&object), object.to_string()].map(|text| BASE64_STANDARD.encode(text));
            json!({"requestPut": {"key": key, "value": value}})
        };
        let transaction = json!({"success": objects.map(put).collect::<Value>()});
        let mut answer = self.agent.post(&self.url).send(transaction.to_string()).unwrap();
        let text = answer.body_mut().read_to_string().unwrap();
        assert!(answer.status().is_success(), "{text}");
    }
}

fn key(object: &Value) -> String {
    let custom_group = if object.group().contains('.') { object.group() } else { "" };
    let parts = ["/registry", custom_group, &(object.kind().to_lowercase() + "s"), object.namespace(), object.name()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
}
