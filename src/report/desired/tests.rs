//! Settling, pacing and budgets, on a clock that the test moves.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::DesiredReports;
use crate::{
    index::Index,
    model::{ClusterKind, Gap, LOCAL, kinds},
    report::{Report, ReportKey, ReportNamer},
    testing::{
        apply, catalog, id,
        objects::{With, config_map, namespace, object},
    },
    tools::new_index,
    verdict::{Clock, Confirmation, FindingCache},
};

const SETTLE: u64 = 30;

/// A leader, with a map in place of the API server.
struct Leader {
    index: Index,
    cache: FindingCache,
    desired: DesiredReports,
    second: u64,
    confirms: bool,
    stored: BTreeMap<ReportKey, Report>,
    writes: Vec<String>,
}

fn desired() -> DesiredReports {
    DesiredReports::new(ReportNamer { own_namespace: "own".into(), ..Default::default() })
}

fn kustomization(name: &str, members: impl IntoIterator<Item: std::fmt::Display>) -> Value {
    let entries: Value = members.into_iter().map(|name| json!({"id": format!("ns_{name}__ConfigMap")})).collect();
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "ns", name)
        .with(json!({"status": {"inventory": {"entries": entries}}}))
}

fn in_doubt(manager: Value) -> Value {
    manager.with(json!({"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}))
}

fn claiming(object: Value, manager: &str) -> Value {
    object.labelled("kustomize.toolkit.fluxcd.io/name", manager).labelled("kustomize.toolkit.fluxcd.io/namespace", "ns")
}

fn member(name: &str) -> Value {
    claiming(config_map("ns", name), "apps").with(json!({"metadata": {"uid": name}}))
}

impl Leader {
    /// After its first look at Kustomization `apps` and its member `a`.
    fn new(more: &[Value]) -> Self {
        let mut index = new_index(Default::default());
        let served = [
            kinds::NAMESPACE.clone(),
            kinds::CONFIG_MAP.clone(),
            crate::model::Kind::new("kustomize.toolkit.fluxcd.io", "Kustomization"),
        ];
        index.set_catalog(&LOCAL, catalog(served.clone().map(|kind| (kind.clone(), kind != *kinds::NAMESPACE))));
        for kind in served.iter() {
            index.set_kind_gap(&ClusterKind::local(kind), None);
        }
        for o in [namespace("ns"), kustomization("apps", ["a"]), member("a")].iter().chain(more) {
            apply(&mut index, o);
        }
        let mut leader = Self {
            index,
            cache: Default::default(),
            desired: desired(),
            second: 0,
            confirms: true,
            stored: Default::default(),
            writes: Default::default(),
        };
        leader.round();
        leader
    }

    /// With the orphan `left` published, and nothing written since.
    fn with_orphan() -> Self {
        let mut leader = Self::new(&[member("left")]);
        leader.wait(3 * SETTLE);
        assert_eq!(leader.findings(), ["NotListed left 00:00:30"]);
        leader.writes.clear();
        leader
    }

    fn clock(&self) -> Clock {
        let wall = Timestamp::from_second(self.second as i64).unwrap();
        Clock { steady: Duration::from_secs(self.second), wall, settle: Duration::from_secs(SETTLE) }
    }

    fn round(&mut self) {
        let clock = self.clock();
        // Cut short as often as can be, as the guard may have it.
        let mut round = self.desired.advance(&mut self.index, &mut self.cache, &clock, &|| true);
        while !self.desired.due.is_empty() {
            let more = self.desired.advance(&mut self.index, &mut self.cache, &clock, &|| true);
            round.changed.extend(more.changed);
            round.checks.extend(more.checks);
        }
        for key in round.changed {
            self.writes.push(key.name.to_string());
            match self.desired.render(&self.index, &key, &clock) {
                Some(report) => self.stored.insert(key, report),
                None => self.stored.remove(&key),
            };
        }
        let answer = if self.confirms { Confirmation::Confirmed } else { Confirmation::Contradicted };
        for check in round.checks.iter() {
            self.desired.checked(check, &answer, &clock);
        }
        if !round.checks.is_empty() || self.index.has_changes() {
            self.round();
        }
    }

    /// Has a round only when the reports asked for one.
    fn wait(&mut self, seconds: u64) {
        for _ in 0..seconds {
            self.second += 1;
            if self.desired.wake_at().is_some_and(|at| at <= self.clock().steady) {
                self.round();
            }
        }
    }

    fn put(&mut self, object: Value) {
        apply(&mut self.index, &object);
        self.round();
    }

    fn delete(&mut self, object: Value) {
        self.index.remove(&id(&object));
        self.round();
    }

    fn set_gap(&mut self, of: &Value, gap: Option<Gap>) {
        self.index.set_kind_gap(id(of).at(), gap);
        self.round();
    }

    fn restart(&mut self) {
        self.desired.abandon(&mut self.index);
        self.desired = desired();
        let clock = self.clock();
        for report in self.stored.values() {
            self.desired.adopt(&mut self.index, report, &clock);
        }
        self.round();
    }

    fn status_of(&self, name: &str) -> Value {
        json!(self.stored.iter().find(|(key, _)| *key.name == *name).map(|(_, report)| report))["status"].take()
    }

    fn status(&self) -> Value {
        self.status_of("kustomization-apps")
    }

    /// `REASON NAME SINCE`.
    fn findings(&self) -> Vec<String> {
        let line = |finding: &Value| {
            let [reason, name, since] =
                [&finding["reason"], &finding["object"]["name"], &finding["since"]].map(|v| v.as_str().unwrap());
            format!("{reason} {name} {}", &since[11..19])
        };
        self.status()["findings"].items().iter().map(line).collect()
    }

    /// `STATUS REASON`.
    fn condition(&self, kind: &str) -> String {
        let status = self.status();
        let condition = status["conditions"].items().iter().find(|condition| condition["type"] == kind).unwrap();
        format!("{} {}", condition["status"], condition["reason"]).replace('"', "")
    }
}

#[test]
fn a_new_report_is_written_at_once_and_its_problem_after_the_settle_period() {
    let mut leader = Leader::new(&[member("left")]);
    leader.wait(SETTLE - 1);
    assert_eq!([leader.condition("Orphaned"), leader.condition("Missing")], ["Unknown Settling", "False NoneFound"]);
    assert_eq!((leader.condition("Clean"), leader.findings().len()), ("Unknown Settling".into(), 0));
    leader.wait(1);
    assert_eq!((leader.condition("Clean"), leader.findings().len()), ("False NotListed".into(), 1));
    leader.delete(member("left"));
    assert_eq!(leader.condition("Clean"), "True NoneFound");
    leader.wait(2 * SETTLE);
    assert_eq!(leader.desired.wake_at(), None);
}

#[test]
fn a_finding_that_passes_within_the_settle_period_causes_no_write() {
    let mut leader = Leader::new(&[]);
    leader.writes.clear();
    for _ in 0..5 {
        leader.put(member("passing"));
        leader.wait(SETTLE - 1);
        leader.delete(member("passing"));
    }
    leader.wait(2 * SETTLE);
    assert_eq!(leader.writes, [""; 0]);
}

#[test]
fn nothing_is_published_that_live_reads_dont_confirm() {
    let mut leader = Leader::new(&[]);
    leader.confirms = false;
    leader.delete(kustomization("apps", ["a"]));
    leader.wait(10 * SETTLE);
    assert_eq!((leader.status()["membership"].as_str(), leader.findings().len()), (Some("Recorded"), 0));
    leader.confirms = true;
    leader.wait(60);
    assert_eq!((leader.status()["membership"].as_str(), leader.findings().len()), (Some("Gone"), 1));
}

#[test]
fn doubt_pauses_settling_without_resetting_it() {
    let mut leader = Leader::new(&[member("left")]);
    leader.wait(20);
    leader.put(in_doubt(kustomization("apps", ["a"])));
    leader.wait(20);
    leader.put(kustomization("apps", ["a"]));
    leader.wait(SETTLE);
    assert_eq!(leader.findings(), ["NotListed left 00:00:50"]);
}

#[test]
fn an_object_that_is_made_again_settles_again() {
    let mut leader = Leader::new(&[member("left")]);
    leader.wait(20);
    leader.put(member("left").with(json!({"metadata": {"uid": "new"}})));
    leader.wait(SETTLE);
    assert_eq!(leader.findings(), ["NotListed left 00:00:50"]);
}

#[rstest::rstest]
fn a_published_problem_stands_through_a_gap_for_fifteen_minutes(
    #[values(member("left"), kustomization("apps", ["a"]))] hidden: Value,
) {
    let mut leader = Leader::with_orphan();
    leader.set_gap(&hidden, Some(Gap::Stale));
    leader.wait(SETTLE - 1);
    leader.set_gap(&hidden, None);
    leader.wait(SETTLE);
    assert_eq!(leader.writes, [""; 0]);

    leader.set_gap(&hidden, Some(Gap::Forbidden));
    leader.wait(15 * 60 - 1);
    assert_eq!(
        (&*leader.findings()[0], &*leader.condition("Complete")),
        ("NotListed left 00:00:30", "False Forbidden")
    );
    leader.wait(1);
    assert_eq!([leader.condition("Orphaned"), leader.condition("Clean")], ["Unknown Forbidden"; 2]);
    assert!(leader.writes.len() <= 4, "{:?}", leader.writes);
}

#[test]
fn a_new_leader_lowers_nothing_that_it_has_not_disproved() {
    let mut leader = Leader::with_orphan();
    leader.confirms = false;
    leader.restart();
    leader.wait(2 * SETTLE);
    assert_eq!(leader.writes, [""; 0]);

    // One that has never seen the object, and can't.
    leader.index.remove(&id(&member("left")));
    leader.index.set_kind_gap(id(&member("left")).at(), Some(Gap::Syncing));
    leader.restart();
    leader.wait(SETTLE - 1);
    assert_eq!(leader.writes, [""; 0]);
    leader.set_gap(&member("left"), None);
    assert_eq!(leader.condition("Clean"), "True NoneFound");
}

#[test]
fn counts_alone_are_written_once_a_settle_period() {
    let mut leader = Leader::new(&[]);
    leader.writes.clear();
    for count in 0..3 * SETTLE {
        apply(&mut leader.index, &member(&count.to_string()));
        leader.put(kustomization("apps", (0..=count).map(|name| name.to_string()).chain(["a".into()])));
        leader.wait(1);
    }
    assert_eq!(leader.writes.iter().filter(|name| *name == "kustomization-apps").count(), 3);
    assert!(leader.writes.len() <= 6, "{:?}", leader.writes);
    assert_eq!(leader.status()["summary"]["members"], 3 * SETTLE + 1);
}

fn assert_within_budget(leader: &Leader) {
    assert!(leader.stored.values().all(|report| json!(report).to_string().len() <= 256 << 10));
    assert!(leader.findings().iter().any(|line| line.starts_with("NotListed left")));
}

#[test]
fn fifty_thousand_invented_managers_get_two_hundred_reports_and_leave_nothing_behind() {
    let mut leader = Leader::new(&[]);
    let invented = |number: u32| claiming(config_map("tenant", &number.to_string()), &format!("invented-{number}"));
    for number in 0..50_000 {
        apply(&mut leader.index, &invented(number));
    }
    leader.put(member("left"));
    leader.put(claiming(config_map("ns", "real"), "deleted"));
    leader.wait(3 * SETTLE);
    assert_within_budget(&leader);
    assert_eq!(leader.status_of("kustomization-deleted")["summary"]["orphaned"], 1);
    assert_eq!((leader.stored.len(), &leader.status_of("cluster")["omittedReports"]), (203, &json!(49_800)));

    for number in 0..50_000 {
        leader.index.remove(&id(&invented(number)));
    }
    leader.round();
    assert_eq!((leader.stored.len(), leader.desired.states.len(), leader.desired.budget.waiting().len()), (3, 3, 0));
    assert_eq!((leader.index.subjects().len(), leader.index.population(id(&invented(0)).at())), (3, 3));
}

#[test]
fn many_namespaces_together_get_two_thousand_reports() {
    let invented = (0..2500)
        .map(|number| claiming(config_map(&format!("n{}", number % 50), &number.to_string()), &format!("m{number}")));
    assert_eq!(Leader::new(&invented.collect::<Vec<_>>()).stored.len(), 2002);
}

#[test]
fn five_thousand_managers_of_one_object_and_one_of_fifty_thousand_stay_in_budget() {
    let rivals = (0..5000).map(|number| kustomization(&format!("rival-{number}"), ["a"]));
    let greedy = kustomization("greedy", (0..50_000).map(|number| format!("{number:0>250}")));
    let mut leader = Leader::new(&rivals.chain([greedy, member("left")]).collect::<Vec<_>>());
    leader.wait(SETTLE);
    assert_within_budget(&leader);
    assert_eq!(leader.status()["findings"][1]["related"].items().len(), 5);
    let greedy = leader.status_of("kustomization-greedy");
    assert_eq!((&greedy["summary"]["missing"], &greedy["omittedFindings"]), (&json!(50_000), &json!(49_900)));
}

#[test]
fn overlong_stamps_are_not_kept() {
    let huge = "a".repeat(256 << 10);
    let stamped =
        config_map("ns", "huge").annotated("argocd.argoproj.io/tracking-id", &format!("{huge}:/ConfigMap:ns/huge"));
    let leader = Leader::new(&[claiming(stamped.clone(), &huge).annotated("meta.helm.sh/release-name", &huge)]);
    assert!(format!("{:?}", leader.index.facts(&id(&stamped)).unwrap()).len() < 1000);
    assert_eq!(leader.stored.len(), 2);
}

#[test]
fn an_ignore_rule_expires_with_no_event_to_say_so() {
    let mut leader = Leader::new(&[]);
    let rule = "ignore: [{name: left, expires: 1970-01-01}]";
    leader.index.settings = crate::model::Settings::parse(rule.as_bytes(), |_| false).unwrap().into();
    leader.put(member("left"));
    leader.wait(24 * 3600 - 1);
    assert_eq!(leader.findings(), [""; 0]);
    leader.wait(2 * SETTLE);
    assert_eq!(leader.findings(), ["NotListed left 00:00:30"]);
}

#[test]
fn findings_that_are_too_many_to_list_still_count_and_decide_the_destination() {
    let left = |namespace, number: u32| claiming(config_map(namespace, &format!("{number:03}")), "deleted");
    let mut leader = Leader::new(&(0..300).map(|number| left("ns", number)).collect::<Vec<_>>());
    let shown = |leader: &mut Leader| {
        leader.wait(3 * SETTLE);
        let status = leader.status_of("kustomization-deleted");
        let metrics = leader.desired.metrics();
        let own = metrics.iter().find(|report| report.subject.name() == "deleted").unwrap();
        let last = &status["findings"][99]["object"]["name"];
        json!([status["summary"]["orphaned"], status["omittedFindings"], last, *own.destination, own.findings[0].1])
    };
    assert_eq!(shown(&mut leader), json!([300, 200, "099", "ns", 300]));
    leader.put(left("other", 0));
    assert_eq!(shown(&mut leader), json!([301, 201, "099", "", 301]));
    leader.delete(left("ns", 0));
    leader.delete(left("other", 0));
    assert_eq!(shown(&mut leader), json!([299, 199, "100", "ns", 299]));
}
