//! What a CI job needs: baselines, ignore rules, strictness, and formats that other programs read.

use std::{fs, process::Output};

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{
    argo::{application, tracked},
    objects::{With, config_map, namespace},
    process::{output_with_input, run, run_with_input},
    programs::{in_repository, product, program},
};

const HOSTILE: &str = "a\"]; click n0 <b>&amp;</b> `x` **y** |z\\ ]]>\n@all";

fn ask(arguments: &[&str], objects: &[Value]) -> Output {
    let objects = [objects, &[application("other"), namespace("shop")]].concat();
    output_with_input(product().args(arguments).args(["--complete", "-f=-"]), json!(objects).to_string().as_bytes())
}

fn printed(arguments: &[&str], objects: &[Value]) -> String {
    let output = ask(arguments, objects);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn orphan(name: &str) -> Value {
    tracked(config_map("shop", name), "gone")
        .with(json!({"metadata": {"managedFields": [{"manager": "argocd-controller"}]}}))
}

#[test]
fn a_gate_with_a_baseline_fails_only_on_what_is_new() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("baseline.json");
    let gate = ["scan", "--fail-on=problems", "--baseline", path.to_str().unwrap()];
    let earlier = printed(&["scan", "-o=json"], &[orphan("old")]);
    let as_powershell_saves =
        format!("\u{feff}{}", earlier.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [earlier.clone().into_bytes(), as_powershell_saves] {
        fs::write(&path, saved).unwrap();
        assert!(printed(&gate, &[orphan("old")]).contains("ConfigMap shop/old (known)"));
    }
    let output = ask(&[&gate[..], &["-o=json"]].concat(), &[orphan("old"), orphan("new")]);
    let list: Value = serde_json::from_slice(&output.stdout).unwrap();
    let findings = list["items"].items().iter().flat_map(|report| report["status"]["findings"].items());
    assert_eq!(
        (output.status.code(), findings.map(|finding| finding["known"].clone()).collect()),
        (Some(1), json!([false, true]))
    );

    for wrong in [&earlier[..earlier.len() / 2], "", &json!({"items": [orphan("old")]}).to_string()] {
        fs::write(&path, wrong).unwrap();
        assert!(
            String::from_utf8(ask(&gate, &[]).stderr).unwrap().contains("isn't the whole output of `scan -o json`")
        );
    }
}

#[rstest]
#[case("{manager: app/gone, note: until the move}", Some("ignore rule 1 (until the move)"))]
#[case("{manager: {kind: Application, name: 'go*'}}", Some("ignore rule 1"))]
#[case("{manager: other}", None)]
#[case("{fieldManager: 'argocd-*', expires: 2999-12-31}", Some("ignore rule 1 through 2999-12-31"))]
#[case("{fieldManager: helm}", None)]
#[case("{name: a, expires: 2020-01-01}", None)]
fn an_ignore_rule_is_shown_with_what_it_silences(#[case] rule: &str, #[case] by: Option<&str>) {
    let settings = tempfile::NamedTempFile::new().unwrap();
    fs::write(&settings, format!("ignore: [{rule}]")).unwrap();
    let scan = |more: &[&str]| {
        ask(
            &[&["scan", "--show-ignored", "--fail-on=Orphaned", "--config", settings.path().to_str().unwrap()], more]
                .concat(),
            &[orphan("a")],
        )
    };
    let line: Value = serde_json::from_slice(&scan(&["-o=jsonl"]).stdout).unwrap();
    assert_eq!((line["ignoredBy"].as_str(), scan(&[]).status.success()), (by, by.is_some()));
    assert_eq!(String::from_utf8(scan(&[]).stdout).unwrap().contains("Ignored by"), by.is_some());
}

#[rstest]
#[case(&["-n", "shop", "-n", "argocd"], "Orphaned", "")]
#[case(&["-n", "shop", "-n", "shpo"], "Orphaned", "no namespace `shpo`")]
#[case(&["--manager", "nobody"], "true", "no manager matches")]
#[case(&[], "Orphan", "holds `Orphan`, which is no type")]
fn a_mistake_is_warned_of_and_fails_a_strict_gate(
    #[case] arguments: &[&str],
    #[case] ignored: &str,
    #[case] warning: &str,
) {
    let scan = |strict: &[&str]| {
        ask(&[&["scan"], arguments, strict].concat(), &[orphan("a").annotated("kube-ownership.dev/ignore", ignored)])
    };
    let lenient = scan(&[]);
    assert!(lenient.status.success() && String::from_utf8(lenient.stderr).unwrap().contains(warning));
    assert_eq!(scan(&["--strict"]).status.code(), Some(if warning.is_empty() { 0 } else { 2 }));
}

#[test]
fn asking_for_unmanaged_objects_looks_for_them_and_groups_them_by_maker() {
    let made = |name, by| config_map("shop", name).with(json!({"metadata": {"managedFields": [{"manager": by}]}}));
    let table =
        printed(&["scan", "--type=Unmanaged"], &[made("a", "script"), made("b", "kubectl"), made("c", "script")]);
    assert_eq!(table.matches("Made by").count(), 2, "{table}");
}

#[test]
fn hostile_names_stay_text_in_every_format() {
    let objects = [orphan("plain"), tracked(config_map("shop", "b"), HOSTILE), orphan(&HOSTILE.replace('/', ""))];
    let junit = printed(&["scan", "-o=junit"], &objects);
    let query = |path| run_with_input(program("xmllint").args(["--xpath", path, "-"]), &junit).trim().to_owned();
    assert_eq!([query("count(//failure)"), query("string(/testsuites/@failures)")], ["3", "3"]);
    assert!(query("string(//testsuite[contains(@name, 'click')]/@name)").ends_with(&HOSTILE.replace('\n', "\\n")));

    let dot = printed(&["tree", "--all", "-o=dot"], &objects);
    let picture = run_with_input(program("dot").arg("-Tsvg"), &dot);
    let drawn =
        |path| run_with_input(program("xmllint").args(["--nonet", "--xpath", path, "-"]), &picture).trim().to_owned();
    assert_eq!(drawn("count(//*[@class='node'])"), "3");
    assert_eq!(
        drawn("string(//*[local-name()='text'][contains(., 'click')])"),
        format!("Application {}", HOSTILE.replace('\n', "\\n"))
    );

    let markdown = printed(&["scan", "-o=markdown"], &objects);
    let html = run_with_input(&mut program("cmark-gfm"), &markdown);
    assert!(
        html.matches("<li><code>").count() == 3 && !html.contains("<strong>y") && !html.contains("raw HTML"),
        "{html}"
    );
    insta::assert_snapshot!("hostile_markdown", markdown);
    insta::assert_snapshot!("hostile_mermaid", printed(&["tree", "--all", "-o=mermaid"], &objects));
}

#[test]
fn every_manager_is_drawn_once_and_nested() {
    let listing = |name: &str, child: &str| {
        let entry = json!({"group": "argoproj.io", "kind": "Application", "namespace": "argocd", "name": child, "status": "Synced"});
        application(name)
            .with(json!({"spec": {"destination": {"name": "in-cluster"}}, "status": {"resources": [entry]}}))
    };
    let objects = [listing("root", "child"), listing("child", "other"), listing("itself", "itself"), orphan("a")];
    insta::assert_snapshot!("tree_all", printed(&["tree", "--all"], &objects));
}

#[test]
fn the_manuals_picture_is_the_products() {
    let picture = run(product()
        .args(["tree", "--all", "-o=mermaid", "--complete", "-f"])
        .arg(in_repository("examples/shop.yaml")));
    assert!(fs::read_to_string(in_repository("docs/cli.md")).unwrap().contains(&format!("```mermaid\n{picture}```")));
}
