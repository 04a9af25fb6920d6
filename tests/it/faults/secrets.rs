//! A Secret that was applied client-side has its data in an annotation, which even a metadata watch delivers.

use serde_json::json;

use super::{ORPHAN, Scene};
use crate::support::{
    cluster::product_with,
    controller::Controller,
    flux,
    objects::{With, secret},
    process::output_with_input,
    proxy::Fault,
    until,
};

const VALUE: &str = "correct-horse-battery";
const ENCODED: &str = "Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5";

/// Puts the annotation where a number belongs, so that a decoder's message would quote it.
fn misplace(line: &str) -> String {
    line.replace(r#""annotations":{"#, &format!(r#""generation":"{VALUE}","annotations":{{"#))
}

fn break_syntax(line: &str) -> String {
    line.replace(r#""annotations":{"#, r#""annotations":"#)
}

#[test]
fn a_secrets_value_appears_nowhere() {
    let scene = Scene::set();
    let api = &scene.cluster.api;
    let kubeconfig = &scene.proxy.kubeconfig;
    let password = flux::stamped(secret("default", "password"), &scene.apps);
    scene.cluster.apply(&password.clone().with(json!({"stringData": {"password": VALUE}})).to_string());
    assert!(api.live(&password).unwrap()["metadata"]["annotations"].to_string().contains(VALUE));
    let controller =
        Controller::spawn(&scene.cluster, Controller::command(kubeconfig).env("RUST_LOG", "trace")).ready();
    let orphan = "Kustomization/apps Orphaned NotListed Secret/default/password";
    scene.expect(&[orphan]);

    let mut said = Vec::new();
    let mut ask = |command: &str, input: &str| {
        let output = output_with_input(
            product_with(kubeconfig).env("RUST_LOG", "trace").args(command.split(' ')),
            input.as_bytes(),
        );
        said.extend([output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap()));
    };
    for (fault, complaint) in [
        (Fault::None, ""),
        (Fault::Rewrite(misplace), "can't decode"),
        (Fault::Rewrite(break_syntax), "can't read a kind"),
    ] {
        scene.proxy.fail("secrets", fault);
        api.patch(&password, json!({}).labelled("round", &complaint.len().to_string()));
        until("the complaint", || controller.process.log().contains(complaint));
        for command in
            ["scan -o json", "scan -o wide", "scan -o jsonl", "explain secret/password", "tree ks/apps -n flux-system"]
        {
            ask(command, "");
        }
    }
    let json = api.live(&password).unwrap().to_string();
    let yaml = scene.cluster.kubectl(&["get", "secrets", "-o=yaml"]);
    let value_first = [format!("a: {VALUE}\na: {VALUE}\n"), format!("data: {{password: *{VALUE}}}"), VALUE.into()];
    for file in [misplace(&json), break_syntax(&json), yaml.replace("  data:", " data: ["), json, yaml]
        .iter()
        .chain(&value_first)
    {
        ask("scan -f -", file);
    }

    said.extend([
        controller.process.log(),
        controller.get("/metrics").unwrap(),
        json!(scene.history.all().0).to_string(),
    ]);
    said.push(scene.cluster.kubectl(&["get", "events", "-A", "-o=json"]));
    assert!(said.iter().any(|text| text.contains("default/password")));
    for text in said.iter() {
        assert!(!text.contains(VALUE) && !text.contains(ENCODED), "{text}");
    }
    scene.history.assert(&[ORPHAN, orphan], 14);
}
