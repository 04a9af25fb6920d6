//! Records every version of every report, so that a test can say what was never published.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{BufRead, BufReader},
    sync::{Arc, Mutex, Weak},
    thread,
};

use serde_json::Value;

use super::{
    POLL,
    cluster::Api,
    objects::With,
    reports::{CLUSTER_REPORTS, REPORTS, Reports, finding, is_problem, subject},
    until,
};

/// By resourceVersion.
type Versions = Mutex<BTreeMap<u64, Value>>;

pub struct History {
    api: Api,
    versions: Arc<Versions>,
}

fn version(object: &Value) -> Option<u64> {
    object["metadata"]["resourceVersion"].as_str()?.parse().ok()
}

/// Watches until the history is dropped. After a break it goes on from the last version, or from the present.
fn watch(api: &Api, path: &str, versions: &Weak<Versions>) {
    let mut from = String::new();
    while versions.strong_count() > 0 {
        let answer =
            api.send("GET", &format!("{path}?watch=true&timeoutSeconds=5&resourceVersion={from}"), &[], Vec::new());
        for line in answer
            .into_iter()
            .flat_map(|answer| BufReader::new(answer.into_body().into_reader()).lines().map_while(Result::ok))
        {
            let event: Value = serde_json::from_str(&line).unwrap_or_default();
            from = version(&event["object"]).map(|version| version.to_string()).unwrap_or_default();
            if let Some((version, versions)) = version(&event["object"]).zip(versions.upgrade()) {
                versions.lock().unwrap().insert(version, event["object"].clone());
            }
        }
        thread::sleep(POLL);
    }
}

impl History {
    pub fn record(api: &Api) -> Self {
        let versions = Arc::default();
        for path in [REPORTS, CLUSTER_REPORTS] {
            let api = api.clone();
            let versions = Arc::downgrade(&versions);
            thread::spawn(move || watch(&api, path, &versions));
        }
        Self { api: api.clone(), versions }
    }

    /// Every version up to the present ones.
    pub fn all(&self) -> Reports {
        let present: Vec<_> = Reports::stored(&self.api).unwrap().0.iter().filter_map(version).collect();
        until("the history to catch up", || {
            present.iter().all(|version| self.versions.lock().unwrap().contains_key(version))
        });
        Reports(self.versions.lock().unwrap().values().cloned().collect())
    }

    pub fn writes_of(&self, wanted: &str) -> usize {
        self.all().0.iter().filter(|report| subject(report) == wanted).count()
    }

    /// Asserts that these problems and no others were ever published, each with one `since`, in few writes.
    #[track_caller]
    pub fn assert(&self, problems: &[&str], most_writes: usize) {
        let all = self.all();
        assert_eq!(
            all.findings(is_problem),
            problems.iter().map(|&line| line.to_owned()).collect(),
            "the problems ever published"
        );
        let mut since = BTreeMap::<_, BTreeSet<_>>::new();
        for report in &all.0 {
            for problem in report["status"]["findings"].items().iter().filter(|found| is_problem(found)) {
                since.entry((subject(report), finding(problem))).or_default().insert(problem["since"].to_string());
            }
        }
        assert!(since.values().all(|times| times.len() == 1), "a problem lost its since: {since:#?}");
        let subjects: Vec<_> = all.0.iter().map(subject).collect();
        assert!(subjects.len() <= most_writes, "{} writes: {subjects:?}", subjects.len());
    }
}
