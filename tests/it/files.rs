//! `-f` on files as people save them.

use std::{collections::BTreeSet, fs, path::Path};

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{
    objects::With,
    process::{output_with_input, run},
    programs::{in_repository, product},
    reports::Reports,
};

fn yaml() -> String {
    fs::read_to_string(in_repository("examples/shop.yaml")).unwrap()
}

fn list() -> Value {
    serde_saphyr::from_str(&yaml()).unwrap()
}

/// The reports, or the message.
fn scan(path: &Path, input: &[u8]) -> Result<BTreeSet<String>, String> {
    let output = output_with_input(product().args(["scan", "--complete", "-o=json", "-f"]).arg(path), input);
    match output.status.code() {
        Some(0) => Ok(Reports::parse(&String::from_utf8(output.stdout).unwrap()).lines()),
        Some(2) if output.stdout.is_empty() => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{output:?}"),
    }
}

fn scan_file(name: &str, content: &[u8]) -> Result<BTreeSet<String>, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    scan(&folder.path().join(name), b"")
}

#[track_caller]
fn assert_reads_as_the_example(result: Result<BTreeSet<String>, String>) {
    let expected = scan(&in_repository("examples/shop.yaml"), b"").unwrap();
    assert!(expected.contains("Application/shop Orphaned=True"));
    assert_eq!(result, Ok(expected));
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(order).collect()
}

#[rstest]
#[case::bom(|text: &str| format!("\u{feff}{text}").into())]
#[case::crlf(|text: &str| text.replace('\n', "\r\n").into())]
#[case::powershell(|text: &str| utf16(text, u16::to_le_bytes))]
#[case::big_endian(|text: &str| utf16(text, u16::to_be_bytes))]
#[case::blank_lines(|text: &str| format!("\n\n{}", text.trim_end()).into())]
fn every_way_of_saving_gives_the_same(
    #[case] save: fn(&str) -> Vec<u8>,
    #[values("dump.yaml", "dump.json")] name: &str,
) {
    let saved = save(&if name.ends_with("json") { format!("{:#}", list()) } else { yaml() });
    assert_reads_as_the_example(scan_file(name, &saved));
    assert_reads_as_the_example(scan(Path::new("-"), &saved));
}

/// A prediction goes back to a JSON file for the objects that it needs whole. It keeps those of YAML in memory.
#[rstest]
#[case::plain(|text: &str| text.into())]
#[case::longer_than_a_buffer(|text: &str| text.replace('\n', &format!("{:500}\r\n", "")).into())]
#[case::bom(|text: &str| format!("\u{feff}{text}").into())]
#[case::powershell(|text: &str| utf16(text, u16::to_le_bytes))]
fn a_prediction_from_json_is_that_from_yaml(#[case] save: fn(&str) -> Vec<u8>) {
    let predict = |path: &Path| {
        run(product().args(["impact", "app/shop", "--via=argocd", "--complete", "-o=json", "-f"]).arg(path))
    };
    let expected = predict(&in_repository("examples/shop.yaml"));
    assert!(expected.contains(r#""outcome": "Deleted""#), "{expected}");
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, save(&format!("{:#}", list()))).unwrap();
    assert_eq!(predict(file.path()), expected);
}

#[rstest]
#[case::documents(|items: &[Value]| items.iter().map(|item| format!("---\n# nothing\n---\n{}", serde_saphyr::to_string(item).unwrap())).collect())]
#[case::json_lines(|items: &[Value]| items.iter().map(|item| format!("{item}\n")).collect())]
#[case::json_documents(|items: &[Value]| items.iter().map(|item| format!("---\n{item}\n")).collect())]
#[case::array(|items: &[Value]| json!(items).to_string())]
#[case::lists_in_an_array(|items: &[Value]| json!([{"apiVersion": "v1", "kind": "List", "items": items}]).to_string())]
#[case::with_items_of_their_own(|items: &[Value]| items.iter().map(|item| format!("{},\"items\":[{{\"kind\":1}}]}}", item.to_string().strip_suffix('}').unwrap())).collect())]
#[case::each_twice(|items: &[Value]| json!([items, items].concat()).to_string())]
fn every_shape_gives_the_same(#[case] shape: fn(&[Value]) -> String) {
    assert_reads_as_the_example(scan_file("dump.txt", shape(list()["items"].items()).as_bytes()));
}

/// As from `kubectl get --raw`, whose items don't say their kind.
#[test]
fn a_folder_of_typed_lists_gives_the_same() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("below")).unwrap();
    fs::write(folder.path().join("README.md"), "Not: [a dump").unwrap();
    for (number, item) in list()["items"].items().iter().enumerate() {
        let mut bare = item.as_object().unwrap().clone();
        let api_version = bare.remove("apiVersion");
        let kind = bare.remove("kind").map(|_| format!("{}List", item.kind()));
        let typed = json!({"kind": kind, "apiVersion": api_version, "metadata": {}, "items": [bare]});
        fs::write(folder.path().join(format!("below/{number}.JSON")), typed.to_string()).unwrap();
    }
    assert_reads_as_the_example(scan(folder.path(), b""));
}

fn alias_bomb() -> String {
    let level = |n: usize| format!("  l{n}: &l{n} [{}]\n", vec![format!("*l{}", n - 1); 9].join(", "));
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  l0: &l0 text\n{}",
        (1..12).map(level).collect::<String>()
    )
}

#[rstest]
#[case::empty("a.yaml", String::new(), "no YAML or JSON document")]
#[case::a_table("a.yaml", "NAME  READY\nweb   1/1\n".into(), "kubectl get -o yaml")]
#[case::no_name("a.yaml", "---\napiVersion: v1\nkind: Secret\n".into(), "no metadata.name")]
#[case::bad_indent("a.yaml", "kind: Secret\nmetadata:\n  name: a\n bad: [\n".into(), "line 4")]
#[case::joined_without_dashes("a.yaml", yaml().repeat(2), "line")]
#[case::cut_short("a.json", format!("{:#}", list())[..5000].into(), "line")]
#[case::deep_json("a.json", format!(r#"{{"a": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000)), "limit of 128")]
#[case::bad_json("a.json", "{\"items\": [\n{},\n{\n\"a\" 1}]}".into(), "not valid JSON at line 4")]
#[case::nameless_item("a.json", json!([list()["items"][0], {"apiVersion": "v1", "kind": "Pod"}]).to_string(), "after item 1")]
#[case::deep_yaml("a.yaml", format!("a: {}", "[".repeat(100_000)), "line 1")]
#[case::alias_bomb("a.yaml", alias_bomb(), "alias")]
#[case::cluster_info("a.txt", format!("{:#}\n==== START logs for container a of pod b/c ====\n", list()), "cluster-info dump")]
fn anything_else_is_refused_with_its_file_and_cause(#[case] name: &str, #[case] content: String, #[case] cause: &str) {
    let message = scan_file(name, content.as_bytes()).unwrap_err();
    assert!(message.contains(name) && message.contains(cause) && message.len() < 400, "{message}");
}

#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((2 << 30) + 1).unwrap();
    assert!(scan(file.path(), b"").unwrap_err().contains("limit of 2 GiB"));
}

#[rstest]
#[case::gzip("a.yaml.gz", b"\x1f\x8b\x08\0\0\0\0\0", "gzip")]
#[case::zip("a.zip", b"PK\x03\x04\x14\0\0\0\xff", "zip archive")]
#[case::code_page("a.yaml", b"apiVersion: v1\nkind: Secret\nmetadata: {name: caf\xe9s}\n", "Windows-1252")]
#[case::code_page_json("a.json", b"{\"metadata\": {\"name\": \"caf\xe9s\"}}", "Windows-1252")]
#[case::forbidden("a.json", br#"{"apiVersion": "v1", "items": [], "kind": "List"}"#, "no Kubernetes object")]
fn what_is_no_dump_is_named(#[case] name: &str, #[case] content: &[u8], #[case] cause: &str) {
    for message in [scan_file(name, content).unwrap_err(), scan(Path::new("-"), content).unwrap_err()] {
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_limit_on_aliases_holds_for_standard_input_too() {
    let text = "x".repeat(1 << 20);
    let aliases = vec!["*a"; 200].join(", ");
    let yaml = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\na: &a {text}\nb: [{aliases}]\n");
    for message in [scan_file("a.yaml", yaml.as_bytes()), scan(Path::new("-"), yaml.as_bytes())].map(Result::unwrap_err)
    {
        assert!(message.contains("aliases expand past the limit"), "{message}");
    }
}

#[test]
fn a_support_bundles_other_files_are_skipped_but_a_broken_one_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, content: &str| fs::write(folder.path().join(name), content).unwrap();
    write("dump.yaml", &yaml());
    write("errors.json", r#"["forbidden"]"#);
    write("version.yaml", "apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle\nspec: {}\n");
    assert_reads_as_the_example(scan(folder.path(), b""));
    let warnings = product().args(["scan", "-f"]).arg(folder.path()).output().unwrap().stderr;
    assert_eq!(String::from_utf8(warnings).unwrap().matches("so it is skipped").count(), 2);

    for broken in ["kind: [", &format!("a: b\n---\n{}", yaml())] {
        write("more.yaml", broken);
        assert!(scan(folder.path(), b"").unwrap_err().contains("more.yaml"));
    }
}

#[rstest]
#[case("Application", "Application")]
#[case("Secret", "Release")]
fn a_complete_dump_that_lacks_a_claimed_kind_is_warned_of(#[case] left_out: &str, #[case] claimed: &str) {
    let warnings = |left_out: &str| {
        let items: Value = list()["items"].items().iter().filter(|item| item.kind() != left_out).cloned().collect();
        let output = output_with_input(product().args(["scan", "--complete", "-f=-"]), items.to_string().as_bytes());
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(warnings(left_out).contains(&format!("objects are labelled for a {claimed}, but the input has none")));
    assert_eq!(warnings(""), "");
}
