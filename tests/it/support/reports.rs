//! Reports as lines of text, in the notation of the cases' `# expect:` comments:
//! `SUBJECT is MEMBERSHIP`, `SUBJECT CONDITION=STATUS` and `SUBJECT TYPE REASON Kind/namespace/name`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{cluster::Api, eventually, objects::With, process::run};

pub const REPORTS: &str = "/apis/kube-ownership.dev/v1alpha1/ownershipreports";
pub const CLUSTER_REPORTS: &str = "/apis/kube-ownership.dev/v1alpha1/clusterownershipreports";

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// `Kind/name`, or `cluster`.
pub fn subject(report: &Value) -> String {
    let subject = &report["spec"]["subject"];
    if subject.is_null() { "cluster".into() } else { format!("{}/{}", text(&subject["kind"]), text(&subject["name"])) }
}

/// An object in another cluster ends in `@CLUSTER`.
pub fn finding(finding: &Value) -> String {
    let object = &finding["object"];
    let cluster = object["cluster"].as_str().map(|cluster| format!("@{cluster}")).unwrap_or_default();
    let [kind, namespace, name] = ["kind", "namespace", "name"].map(|key| text(&object[key]));
    format!("{} {} {kind}/{namespace}/{name}{cluster}", text(&finding["type"]), text(&finding["reason"]))
}

pub fn is_problem(finding: &Value) -> bool {
    ["Orphaned", "Missing", "Contested", "DanglingOwner"].contains(&text(&finding["type"]))
}

/// A gap is `cluster gap REASON Kind`.
pub fn facts(report: &Value) -> impl Iterator<Item = String> {
    let status = &report["status"];
    let membership = status["membership"].as_str().map(|membership| format!("is {membership}"));
    let conditions =
        status["conditions"].items().iter().map(|c| format!("{}={}", text(&c["type"]), text(&c["status"])));
    let gaps = status["gaps"].items().iter().map(|gap| format!("gap {} {}", text(&gap["reason"]), text(&gap["kind"])));
    membership.into_iter().chain(conditions).chain(gaps).chain(status["findings"].items().iter().map(finding))
}

pub struct Reports(pub Vec<Value>);

impl Reports {
    pub fn stored(api: &Api) -> Result<Self, String> {
        let lists = [api.try_get(REPORTS)?, api.try_get(CLUSTER_REPORTS)?];
        Ok(Self(lists.iter().flat_map(|list| list["items"].items()).cloned().collect()))
    }

    /// From a `scan` command, to which it adds `-o json`.
    #[track_caller]
    pub fn scanned(scan: &mut std::process::Command) -> Self {
        Self::parse(&run(scan.args(["-o", "json"])))
    }

    pub fn parse(list: &str) -> Self {
        Self(serde_json::from_str::<Value>(list).unwrap()["items"].items().to_vec())
    }

    pub fn lines(&self) -> BTreeSet<String> {
        self.0.iter().flat_map(|report| facts(report).map(move |fact| format!("{} {fact}", subject(report)))).collect()
    }

    pub fn findings(&self, wanted: impl Fn(&Value) -> bool) -> BTreeSet<String> {
        let all = self
            .0
            .iter()
            .flat_map(|report| report["status"]["findings"].items().iter().map(move |found| (report, found)));
        all.filter(|(_, found)| wanted(found))
            .map(|(report, found)| format!("{} {}", subject(report), finding(found)))
            .collect()
    }

    #[track_caller]
    pub fn of(&self, wanted: &str) -> &Value {
        self.0.iter().find(|report| subject(report) == wanted).unwrap_or_else(|| panic!("no report on {wanted}"))
    }

    /// `Ok` if every line holds, and the reports have no other problem. `no SUBJECT` says that there is no such report.
    pub fn check(&self, expected: &[&str]) -> Result<(), String> {
        let lines = self.lines();
        let holds = |line: &&&str| match line.strip_prefix("no ") {
            Some(absent) => self.0.iter().all(|report| subject(report) != absent),
            None => lines.contains(**line),
        };
        let lacking: Vec<_> = expected.iter().filter(|line| !holds(line)).collect();
        let extra: Vec<_> = self.findings(is_problem).into_iter().filter(|line| !expected.contains(&&**line)).collect();
        if lacking.is_empty() && extra.is_empty() {
            Ok(())
        } else {
            Err(format!("lacking {lacking:#?}, unexpected {extra:#?}, in {lines:#?}"))
        }
    }

    #[track_caller]
    pub fn assert(&self, expected: &[&str]) {
        self.check(expected).unwrap_or_else(|difference| panic!("{difference}"));
    }
}

/// Waits until the stored reports pass `Reports::check`.
#[track_caller]
pub fn expect(api: &Api, expected: &[&str]) -> Reports {
    eventually("the reports", || Reports::stored(api).and_then(|reports| reports.check(expected).map(|()| reports)))
}

/// Each report's resourceVersion.
pub fn versions(api: &Api) -> BTreeMap<String, Value> {
    let reports = Reports::stored(api).unwrap().0;
    reports
        .iter()
        .map(|report| {
            (format!("{}/{}", report.namespace(), report.name()), report["metadata"]["resourceVersion"].clone())
        })
        .collect()
}
