//! The rules, as small inputs with their answers in `# expect:` comments.

use std::fs;

use rstest::rstest;

use crate::support::{
    objects::With,
    process::run_with_input,
    programs::{in_repository, product},
    reports::{Reports, facts, finding, subject},
};

#[test]
fn every_case_gives_exactly_the_findings_that_it_expects() {
    let mut differences = Vec::new();
    let cases: Vec<_> =
        fs::read_dir(in_repository("tests/cases")).unwrap().map(|entry| entry.unwrap().path()).collect();
    for case in &cases {
        let text = fs::read_to_string(case).unwrap();
        let expected: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("# expect: ")).collect();
        assert!(!expected.is_empty(), "{case:?} expects nothing");
        let compares_unmanaged = expected.iter().any(|line| line.contains(" Unmanaged "));
        let mut lacking = expected.clone();
        for report in Reports::scanned(product().args(["scan", "--complete", "--unmanaged", "-f"]).arg(case)).0 {
            let namespace = report["spec"]["subject"]["namespace"].as_str().unwrap_or_default();
            let names = [subject(&report), subject(&report).replacen('/', &format!("/{namespace}/"), 1)];
            let is = |line: &str, fact: &str| names.iter().any(|name| line == format!("{name} {fact}"));
            lacking.retain(|line| !facts(&report).any(|fact| is(line, &fact)));
            let findings =
                report["status"]["findings"].items().iter().filter(|f| compares_unmanaged || f["type"] != "Unmanaged");
            let unexpected = findings.map(finding).filter(|found| !expected.iter().any(|line| is(line, found)));
            differences.extend(unexpected.map(|found| format!("{case:?}: unexpected {} {found}", names[1])));
        }
        differences.extend(lacking.iter().map(|line| format!("{case:?}: lacks {line}")));
    }
    assert!(!cases.is_empty() && differences.is_empty(), "{differences:#?}");
}

#[rstest]
#[case::the_old_one_sorts_first("a")]
#[case::the_new_one_sorts_first("c")]
fn the_advice_on_a_move_tells_the_old_application_from_the_new(#[case] old: &str) {
    let case = fs::read_to_string(in_repository("tests/cases/argo-moved-between-apps.yaml")).unwrap();
    let renamed = case.replace("  name: a\n", &format!("  name: {old}\n"));
    let reports = run_with_input(product().args(["scan", "--complete", "-o=json", "-f=-"]), &renamed);
    let advice = format!("It is moving from Application argocd/{old} to Application argocd/b.");
    assert!(reports.contains(&advice), "{reports}");
}
