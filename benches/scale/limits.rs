//! Stored and rendered manifests that are very large, or made to look small. Each must be read or refused, and quickly.

use serde_json::{Value, json};

use crate::{
    estate::{identified, project},
    heading, quantile, row,
    support::{
        argo::{application, synced_status},
        helm::{gzip, storage},
        objects::{With, crd},
        programs::product,
    },
    usage::{Usage, saved},
};

const HEAD: &str = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: big}\n";

pub fn run() {
    heading("Manifests at the limits, from files");
    let aliased =
        |count: usize| format!("{HEAD}a: &a [{}]\nb: [{}]\n", ["x"; 400].join(","), vec!["*a"; count].join(","));
    let listed = |item: &str, count: usize| format!("{HEAD}list:\n{}", format!("- {item}\n").repeat(count));
    let keys = |count: usize| (0..count).map(|number| format!("k{number}: v\n")).collect::<String>();
    let cases = [
        ("12 MB of CRDs", definitions(), true),
        ("Aliases in 200 documents", aliased(240).repeat(200), false),
        ("One list of 3 million words", listed("x", 3_000_000), false),
        ("One list of 2 million maps", listed("a: b", 2_000_000), false),
        ("One list of 2 million maps on one line", format!("{HEAD}list: [{}]", "{a: b},".repeat(2_000_000)), false),
        ("The same under an anchor", format!("{HEAD}list: &all [{}]", "{a: b},".repeat(2_000_000)), false),
        ("A million keys", format!("{HEAD}{}", keys(1_000_000)), false),
        ("2 million keys", format!("{HEAD}{}", keys(2_000_000)), false),
        ("A key that is a list of 3 million words", format!("{HEAD}?\n{}: v", "  - x\n".repeat(3_000_000)), false),
        ("A merge of a list of 3 million words", format!("{HEAD}<<:\n list:\n{}", "  - x\n".repeat(3_000_000)), false),
        (
            "Keys within keys, 100 deep",
            format!("{HEAD}? {}[{}]{}\n: v", "{? ".repeat(100), "x,".repeat(90_000), ": v}".repeat(100)),
            false,
        ),
        ("A List of 190,000 empty items", format!("{HEAD}items:\n{}", "- {}\n".repeat(190_000)), false),
        (
            "200,000 small objects",
            (0..200_000).map(|number| HEAD.replace("big", &format!("n{number}"))).collect(),
            false,
        ),
        ("3 million empty documents", "---\n".repeat(3_000_000), false),
        (
            "A text of 1 MB, aliased 200 times",
            format!("{HEAD}a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(200)),
            false,
        ),
        ("A text of 12 MB", format!("{HEAD}a: |\n{}", "  a line of text that goes on a while\n".repeat(330_000)), true),
        (
            "A text of 30 MB",
            format!("{HEAD}a: |\n{}", "  a line of text that goes on a while\n".repeat(790_000)),
            false,
        ),
    ];
    let baseline = quantile((0..3).map(|_| rendered(&cases[0].1).0.seconds).collect(), 0.5);
    for (what, manifest, must_be_read) in cases {
        for (how, (usage, is_read)) in [("stored", stored(&manifest)), ("rendered", rendered(&manifest))] {
            let outcome = if is_read { "Read" } else { "Refused" };
            let measured = format!("{outcome} in {:.1} s, with a peak of {:.0} MiB", usage.seconds, usage.peak);
            let is_met = usage.seconds <= 5.0 * baseline && usage.peak <= 100.0 && (is_read || !must_be_read);
            row(&format!("{what}, {how}"), measured, "5 times as long as the CRDs, and 100 MiB", is_met);
        }
    }
}

/// As dense as a real operator's: a property for every 230 bytes.
fn definitions() -> String {
    let text = json!({"type": "string", "description": "What this field is for, in a sentence. ".repeat(3)});
    let of = |each: &Value, count: usize| {
        let properties: Value = (0..count).map(|number| (format!("property{number}"), each.clone())).collect();
        json!({"type": "object", "properties": properties})
    };
    let schema = json!({"openAPIV3Schema": of(&of(&of(&text, 4), 10), 52)});
    let one = |number: usize| {
        let mut definition = crd("example.com/v1", &format!("Kind{number}"), "Namespaced");
        definition["spec"]["versions"][0]["schema"] = schema.clone();
        format!("---\n{}", serde_saphyr::to_string(&definition).unwrap())
    };
    let mut all = String::new();
    (0..).map(one).find(|each| {
        all += each;
        all.len() >= 12_000_000
    });
    all
}

fn stored(manifest: &str) -> (Usage, bool) {
    let payload = gzip(json!({"name": "big", "namespace": "shop", "manifest": manifest}).to_string().as_bytes());
    let dump = saved(&identified(storage("shop", "big", 1, "deployed", &payload)).to_string());
    let usage = Usage::of(product().args(["scan", "--helm-manifests", "--complete", "-o=json", "-f"]).arg(dump.path()));
    let is_read = usage.output.contains(r#""membership": "Recorded""#);
    assert!(is_read || usage.output.contains(r#""membership": "Unreadable""#), "{}", usage.output);
    (usage, is_read)
}

fn rendered(manifest: &str) -> (Usage, bool) {
    let more = json!({"spec": {"destination": {"name": "in-cluster"}}, "status": synced_status(&[])});
    let dump = json!([identified(application("big").with(more)), identified(project())]);
    let [dump, manifest] = [&dump.to_string(), manifest].map(saved);
    let mut plan = product();
    plan.args(["plan", "--complete", "--manager=application/big", "-f"]).arg(dump.path());
    let usage = Usage::of(plan.arg("--rendered").arg(manifest.path()));
    assert!(usage.has_succeeded || usage.output.starts_with("error: --rendered"), "{}", usage.output);
    let is_read = usage.has_succeeded;
    (usage, is_read)
}
