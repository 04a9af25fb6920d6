//! What the commands print, on the example dump and on small inputs.

use std::process::{Output, Stdio};

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{
    argo::{application, tracked},
    flux::{self, helm_release, kustomization, stamped},
    objects::{With, config_map, object},
    process::{output_with_input, run, run_with_input},
    programs::{in_repository, product},
    reports::Reports,
};

fn on_example(arguments: &str) -> std::process::Command {
    let mut command = product();
    command.args(arguments.split(' ')).args(["--complete", "-f"]).arg(in_repository("examples/shop.yaml"));
    command
}

fn on_objects(arguments: &str, objects: &[Value]) -> String {
    run_with_input(product().args(arguments.split(' ')).arg("-f=-"), &json!(objects).to_string())
}

#[rstest]
#[case("scan", "scan")]
#[case("scan_wide", "scan -o wide")]
#[case("scan_jsonl", "scan -o jsonl --manager coupons")]
#[case("explain_orphan", "explain configmap/old-settings")]
#[case("explain_contested", "explain configmap/flags")]
#[case("explain_pod", "explain pod/db-0")]
#[case("explain_json", "explain pod/db-0 -o json")]
#[case("tree", "tree application/shop")]
#[case("tree_json", "tree application/coupons -o json")]
fn the_example_reads_well(#[case] name: &str, #[case] arguments: &str) {
    let output = run(&mut on_example(arguments));
    assert!(arguments.contains("-o") || output.lines().all(|line| line.chars().count() <= 80), "{output}");
    insta::assert_snapshot!(name, output, arguments);
}

#[test]
fn the_docs_show_real_output() {
    let pages = ["README.md", "docs/cli.md", "docs/cleanup.md", "docs/impact.md", "docs/risks.md"]
        .map(|page| std::fs::read_to_string(in_repository(page)).unwrap());
    let blocks = pages.iter().flat_map(|page| page.split("```console\n$ kube-ownership ").skip(1));
    let checked = blocks.map(|block| {
        let (arguments, shown) = block.split_once("```").unwrap().0.split_once('\n').unwrap();
        assert_eq!(run(product().current_dir(in_repository("")).args(arguments.split(' '))), shown);
    });
    assert!(checked.count() >= 4);
}

#[rstest]
#[case("doubts_scan", "scan")]
#[case("doubts_explain", "explain configmap/it")]
fn what_could_not_be_read_is_said(#[case] name: &str, #[case] arguments: &str) {
    let it = config_map("shop", "it");
    let inventory = |members: &[Value]| json!({"status": {"inventory": flux::inventory(members)}});
    let objects = [
        kustomization("apps").with(inventory(&[it.clone(), object("v1", "Secret", "shop", "unseen")])),
        kustomization("edge").with(inventory(std::slice::from_ref(&it))).with(json!({"spec": {"kubeConfig": {}}})),
        helm_release("legacy"),
        stamped(tracked(config_map("shop", "original"), "other"), &helm_release("legacy")).with(it),
    ];
    insta::assert_snapshot!(name, on_objects(arguments, &objects), arguments);
}

#[rstest]
#[case("--type missing", &["quotas"])]
#[case("--type Orphaned,Missing --manager app/*", &["coupons", "coupons:reader", "old-settings"])]
#[case("--manager Kustomization/flux-system/platform", &["flags", "quotas"])]
#[case("-n shop --type problems --manager coupons", &["coupons"])]
#[case("-n search", &[])]
fn filters_narrow_the_findings(#[case] filter: &str, #[case] expected: &[&str]) {
    let lines = run(&mut on_example(&format!("scan -o jsonl {filter}")));
    let mut names: Vec<_> =
        lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["object"]["name"].take()).collect();
    names.sort_by_key(Value::to_string);
    assert_eq!(names, expected);
}

#[test]
fn yaml_holds_the_same_reports_as_json() {
    let from_yaml: Value = serde_saphyr::from_str(&run(&mut on_example("scan -o yaml"))).unwrap();
    assert_eq!(Reports::parse(&from_yaml.to_string()).lines(), Reports::scanned(&mut on_example("scan")).lines());
}

#[rstest]
#[case("scan", 0)]
#[case("scan --fail-on Orphaned", 1)]
#[case("scan --fail-on problems -n search", 0)]
#[case("scan --fail-on DanglingOwner,Retained", 0)]
#[case("scan --fail-on Orphan", 2)]
#[case("scan --fail-on Unmanaged", 1)]
#[case("explain configmap/typo", 2)]
#[case("tree nonsense/web", 2)]
fn exit_codes(#[case] arguments: &str, #[case] code: i32) {
    assert_eq!(output_with_input(&mut on_example(arguments), b"").status.code(), Some(code));
}

#[test]
fn a_tree_goes_through_nested_managers_and_ends_at_cycles_and_diamonds() {
    let with_uid = |object: Value| object.clone().with(json!({"metadata": {"uid": object.name()}}));
    let set = with_uid(object("argoproj.io/v1alpha1", "ApplicationSet", "argocd", "fleet"));
    let [a, b, c] = ["a", "b", "c"].map(|name| with_uid(config_map("shop", name)));
    let listing = |name, members: &[&Value]| {
        let entry =
            |m: &&Value| json!({"group": m.group(), "kind": m.kind(), "namespace": m.namespace(), "name": m.name()});
        let resources: Value = members.iter().map(entry).collect();
        application(name)
            .with(json!({"spec": {"destination": {"name": "in-cluster"}}, "status": {"resources": resources}}))
    };
    let inner = listing("inner", &[&a, &b, &application("outer")]);
    let outer = listing("outer", &[&inner]).owned_by(&set);
    let mut shared = c.clone().owned_by(&a);
    shared["metadata"]["ownerReferences"]
        .as_array_mut()
        .unwrap()
        .push(c.clone().owned_by(&b)["metadata"]["ownerReferences"][0].take());
    insta::assert_snapshot!(
        "tree_cycles",
        on_objects("tree applicationset/fleet", &[set, outer, inner, a.owned_by(&c), b, shared])
    );
}

#[rstest]
fn control_characters_never_reach_the_terminal(
    #[values(
        "scan",
        "scan -o wide",
        "scan -o json",
        "scan -o yaml",
        "scan -o jsonl",
        "tree ks/apps",
        "explain ks/apps"
    )]
    arguments: &str,
) {
    let hostile = "a\u{1b}[2J\u{9b}\u{202e}\r\u{7}b";
    let apps = kustomization("apps").with(json!({"status": {"inventory": {}}}));
    let objects = [stamped(config_map(hostile, hostile), &apps), tracked(apps, hostile)];
    let output = on_objects(&format!("{arguments} --complete"), &objects);
    assert!(output.contains("[2J") && !output.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r', '\u{7}']), "{output:?}");
}

#[test]
fn colour_is_only_for_whoever_wants_it() {
    let has_colour = |variables: &[&str]| {
        run(on_example("scan").env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")))).contains('\u{1b}')
    };
    assert_eq!([&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(has_colour), [false, true, false]);
}

#[rstest]
fn a_closed_pipe_is_no_error(#[values("scan", "scan -o json", "tree app/shop")] arguments: &str) {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let Output { status, stderr, .. } = on_example(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((status.code(), &stderr[..]), (Some(0), &b""[..]));
}

#[rstest]
fn completions_know_the_flags(#[values("bash", "zsh", "fish")] shell: &str) {
    assert!(run(product().args(["completions", shell])).contains("fail-on"));
}

#[rstest]
fn a_tree_warns_of_what_was_not_read(#[values("text", "json", "mermaid", "dot")] format: &str) {
    let warnings = |mut command: std::process::Command| String::from_utf8(command.output().unwrap().stderr).unwrap();
    let mut partial = product();
    partial.args(["tree", "--all", "-o", format, "-f"]).arg(in_repository("examples/shop.yaml"));
    assert!(warnings(partial).contains("any kind with no object in the input"));
    assert_eq!(warnings(on_example(&format!("tree --all -o {format}"))), "");
}
