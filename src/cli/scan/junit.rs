//! `scan` as a CI system's test report: a suite for each subject, and a case for each finding.

use std::io::Write;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{
    shown::{Shown, sections},
    table::{title, type_of},
};
use crate::{
    api::Finding,
    model::{FindingType, FindingTypes, text::escaped},
    report::object_id,
};

/// What `--fail-on` matches fails, or without that each problem.
pub fn write(out: &mut dyn Write, shown: &Shown, fail_on: FindingTypes) -> anyhow::Result<()> {
    let fails = |kind: FindingType| if fail_on == FindingTypes::NONE { kind.is_problem() } else { fail_on.has(kind) };
    let snapshot = &shown.snapshot;
    let of_reports = snapshot.reports.iter().filter_map(|report| Some(&report.status.as_ref()?.conditions));
    let all_conditions = of_reports.chain(snapshot.cluster.status.as_ref().map(|status| &status.conditions));

    let mut report = Report::new("kube-ownership");
    for ((subject, findings), conditions) in sections(snapshot).zip(all_conditions) {
        let mut cases = Vec::new();
        for finding in findings {
            let kind = type_of(finding);
            if kind != FindingType::Remote || fails(kind) {
                cases.push(case_of(finding, shown.baseline.knows(subject, finding), fails(kind)));
            }
        }
        let incomplete = conditions.iter().find(|each| each.type_ == "Complete" && each.status != "True");
        let status = match incomplete {
            Some(why) => with_message(TestCaseStatus::skipped(), &format!("{}: {}", why.reason, why.message)),
            None => TestCaseStatus::success(),
        };
        cases.push(TestCase::new("Everything could be judged", status));

        let name = as_text(&title(subject));
        let mut suite = TestSuite::new(&name);
        for mut case in cases {
            case.set_classname(&name);
            suite.add_test_case(case);
        }
        report.add_test_suite(suite);
    }
    Ok(out.write_all(report.to_string()?.as_bytes())?)
}

fn case_of(finding: &Finding, is_known: bool, fails: bool) -> TestCase {
    let message = format!("{}: {}", finding.reason, finding.message);
    let status = if is_known {
        with_message(TestCaseStatus::skipped(), &format!("Known. {message}"))
    } else if fails {
        with_message(TestCaseStatus::non_success(NonSuccessKind::Failure), &message)
    } else {
        with_message(TestCaseStatus::skipped(), &message)
    };
    TestCase::new(as_text(&format!("{} {}", finding.type_, object_id(&finding.object))), status)
}

fn with_message(mut status: TestCaseStatus, message: &str) -> TestCaseStatus {
    status.set_message(as_text(message));
    status
}

/// XML can't hold these two characters, even escaped.
fn as_text(text: &str) -> String {
    escaped(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
