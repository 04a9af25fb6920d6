//! A controller at its default settings on mock servers, and the objects that the tests give it.

use std::{
    io,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{Router, body::Body};
use clap::{Args, FromArgMatches};
use serde_json::{Value, json};
use tokio::{
    task::LocalSet,
    time::{Instant, sleep},
};
use tower::ServiceExt;

use super::mock::{Fault, MockServer, Request};
use crate::{
    controller::{Options, run::start},
    model::{LOCAL, Settings},
    source::Connection,
    testing::objects::{With, config_map, namespace, object},
};

pub const SETTLE: u64 = 30;

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Scene {
    pub server: MockServer,
    pub spoke: MockServer,
    pub settings: &'static str,
    pub open_files: usize,
    controllers: LocalSet,
    routes: Router,
    log: Log,
    _logging: tracing::subscriber::DefaultGuard,
}

pub fn kustomization(members: &[&str]) -> Value {
    let entries: Value = members.iter().map(|name| json!({"id": format!("ns_{name}__ConfigMap")})).collect();
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "ns", "apps")
        .with(json!({"status": {"inventory": {"entries": entries}}}))
}

pub fn member(name: &str) -> Value {
    config_map("ns", name)
        .labelled("kustomize.toolkit.fluxcd.io/name", "apps")
        .labelled("kustomize.toolkit.fluxcd.io/namespace", "ns")
}

pub fn tracked(name: &str, application: &str) -> Value {
    config_map("ns", name).annotated("argocd.argoproj.io/tracking-id", &format!("{application}:/ConfigMap:ns/{name}"))
}

impl Scene {
    /// Kustomization `apps` and its member `a`. No controller runs yet.
    pub fn set() -> Self {
        let log = Log::default();
        let writer = log.clone();
        let subscriber = tracing_subscriber::fmt().with_ansi(false).with_writer(move || writer.clone()).finish();
        let server = MockServer::new();
        let spoke = MockServer::new();
        let _logging = tracing::subscriber::set_default(subscriber);
        let scene = Self {
            server,
            spoke,
            settings: "",
            open_files: 1024,
            controllers: LocalSet::new(),
            routes: Router::new(),
            log,
            _logging,
        };
        for object in [namespace("ns"), kustomization(&["a"]), member("a")] {
            scene.put(object);
        }
        scene
    }

    /// The same with a controller at rest.
    pub async fn running() -> Self {
        let mut scene = Self::set();
        scene.start(&[]).await;
        assert_eq!(scene.condition("kustomization-apps", "Clean"), "True NoneFound");
        scene
    }

    /// Starts a controller, beside any that runs already, and lets it come to rest.
    pub async fn start(&mut self, arguments: &[&str]) {
        self.spawn(arguments);
        self.pass(3 * SETTLE).await;
    }

    pub fn spawn(&mut self, arguments: &[&str]) {
        let matches = Options::augment_args(clap::Command::new("run").no_binary_name(true)).get_matches_from(arguments);
        let options = Options::from_arg_matches(&matches).unwrap();
        let settings = Settings::parse(self.settings.as_bytes(), crate::tools::is_tracking_label).unwrap();
        let spokes = settings.clusters.iter().map(|spoke| Connection::over((*spoke.name).into(), self.spoke.client()));
        let connections = spokes.chain([Connection::over(LOCAL.clone(), self.server.client())]).collect();
        let (routes, work) = start(connections, settings, options, self.open_files, std::future::pending()).unwrap();
        self.routes = routes;
        self.controllers.spawn_local(async { work.await.unwrap() });
    }

    pub fn stop(&mut self) {
        self.controllers = LocalSet::new();
    }

    /// Lets seconds of the paused clock go by.
    pub async fn pass(&self, seconds: u64) {
        self.controllers.run_until(sleep(Duration::from_secs(seconds))).await;
    }

    pub fn put(&self, object: Value) {
        self.server.state().put(object);
    }

    pub fn delete(&self, object: &Value) {
        self.server.state().delete(object);
    }

    /// Gives the requests that `wanted` picks a fault, and the others none. It ends the watches that it picks.
    pub fn fail(&self, fault: Fault, wanted: fn(&Request) -> bool) {
        self.server.state().fault = Box::new(move |request| if wanted(request) { fault } else { Fault::None });
        self.server.state().cut(wanted);
    }

    pub fn heal(&self) {
        self.fail(Fault::None, |_| false);
    }

    /// How many such requests came in the last so many seconds.
    pub fn count(&self, seconds: u64, wanted: impl Fn(&Request) -> bool) -> usize {
        let is_recent = |at: &Instant| at.elapsed() <= Duration::from_secs(seconds);
        self.server.state().requests.iter().filter(|(at, request)| is_recent(at) && wanted(request)).count()
    }

    pub fn reports(&self) -> Vec<Value> {
        ["ownershipreports", "clusterownershipreports"]
            .iter()
            .flat_map(|plural| self.server.state().all(plural))
            .collect()
    }

    #[track_caller]
    pub fn report(&self, name: &str) -> Value {
        self.reports()
            .into_iter()
            .find(|report| report.name() == name)
            .unwrap_or_else(|| panic!("no report {name}\n{}", self.log()))
    }

    /// `STATUS REASON`.
    #[track_caller]
    pub fn condition(&self, report: &str, kind: &str) -> String {
        let report = self.report(report);
        let condition =
            report["status"]["conditions"].items().iter().find(|condition| condition["type"] == kind).unwrap();
        format!("{} {}", condition["status"], condition["reason"]).replace('"', "")
    }

    /// Every report's, as `TYPE REASON NAME`.
    pub fn findings(&self) -> Vec<String> {
        let line = |finding: &Value| {
            format!("{} {} {}", finding["type"], finding["reason"], finding["object"]["name"]).replace('"', "")
        };
        self.reports().iter().flat_map(|report| report["status"]["findings"].items().iter().map(line)).collect()
    }

    /// The sum of a metric's series that hold `part`, from the controller that was started last.
    pub async fn metric(&self, name: &str, part: &str) -> f64 {
        let scrape = async {
            let answer = self.routes.clone().oneshot(http::Request::get("/metrics").body(Body::empty()).unwrap()).await;
            axum::body::to_bytes(answer.unwrap().into_body(), usize::MAX).await.unwrap()
        };
        let text = self.controllers.run_until(scrape).await;
        crate::testing::metrics::sum(str::from_utf8(&text).unwrap(), &[name, part]).unwrap()
    }

    pub fn log(&self) -> String {
        String::from_utf8(self.log.0.lock().unwrap().clone()).unwrap()
    }
}
