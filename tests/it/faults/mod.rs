//! Faults, against the real API server. Each test records every version of every report, and ends by asserting which
//! problems were ever published, that each kept its `since`, and how many writes there were.

mod connecting;
mod discovery;
mod flapping;
mod lease;
mod reading;
mod restore;
mod rivals;
mod secrets;
mod tenants;
mod writing;

use serde_json::Value;

use crate::support::{
    cluster::Cluster,
    controller::Controller,
    flux,
    history::History,
    objects::{With, config_map, service},
    proxy::Proxy,
    reports::expect,
};

/// A true problem, which must stand through every fault.
const ORPHAN: &str = "Kustomization/apps Orphaned NotListed ConfigMap/default/left";

/// A Kustomization with two members and an orphan, and a proxy.
struct Scene {
    proxy: Proxy,
    history: History,
    apps: Value,
    members: Vec<Value>,
    cluster: Cluster,
}

impl Scene {
    fn set() -> Self {
        let cluster = Cluster::start();
        flux::install_crds(&cluster.api);
        let members = vec![config_map("default", "settings"), service("default", "web")];
        let apps = flux::deploy(&cluster.api, flux::kustomization("apps"), &members);
        flux::apply(&cluster.api, &apps, &config_map("default", "left"));
        Self { proxy: Proxy::start(&cluster), history: History::record(&cluster.api), apps, members, cluster }
    }

    /// Starts a controller behind the proxy, and waits for the orphan.
    fn watch(&self, arguments: &[&str]) -> Controller {
        let controller = Controller::with(&self.cluster, &self.proxy.kubeconfig, arguments);
        self.expect(&["cluster Clean=False", "cluster Complete=True"]);
        controller
    }

    /// Waits for the orphan, these lines, and no other problem.
    #[track_caller]
    fn expect(&self, lines: &[&str]) {
        expect(&self.cluster.api, &[lines, &[ORPHAN]].concat());
    }

    /// A healthy change. Whoever sees only one half of it sees a missing or an orphaned object.
    fn add_member(&mut self, member: Value) {
        flux::apply(&self.cluster.api, &self.apps, &member);
        self.members.push(member);
        flux::record(&self.cluster.api, &self.apps, &self.members);
    }

    /// Makes a new orphan, and gives its line.
    fn orphan(&self, object: Value) -> String {
        flux::apply(&self.cluster.api, &self.apps, &object);
        format!("Kustomization/apps Orphaned NotListed {}/{}/{}", object.kind(), object.namespace(), object.name())
    }

    /// Shows that the controller is well again: it finds a new orphan, and has no gap.
    /// `earlier` are the other true problems that came and went.
    #[track_caller]
    fn assert_recovered(&self, earlier: &[&str], most_writes: usize) {
        let new = self.orphan(service("default", "afterwards"));
        self.expect(&[&new, "Kustomization/apps Complete=True", "cluster Complete=True"]);
        self.history.assert(&[earlier, &[ORPHAN, &new]].concat(), most_writes);
    }
}
