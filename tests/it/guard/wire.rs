//! What is no review, or too large a one, sent straight to the guard; and what it logs.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use serde_json::{Value, json};

use super::Guarded;
use crate::support::{
    chart,
    cluster::Api,
    controller::Controller,
    guard, http,
    objects::{With, secret},
    until,
};

/// What the API server would send about an object's deletion.
pub fn review(api: &Api, object: &Value) -> Value {
    let request = json!({
        "uid": "1", "operation": "DELETE", "userInfo": {"username": "someone"}, "oldObject": api.live(object).unwrap(),
        "kind": {"group": object.group(), "version": "v1", "kind": object.kind()},
        "resource": {"group": object.group(), "version": "v1", "resource": object.kind().to_lowercase() + "s"},
    });
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
}

pub fn post(address: &str, body: &[u8]) -> (u16, String) {
    // So that a refusal on the head alone arrives before the body is sent.
    let request = http().post(format!("https://{address}/validate")).header("expect", "100-continue");
    let mut response = request.send(body).unwrap();
    (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
}

#[test]
fn whatever_it_is_sent_it_answers_goes_on_guarding_and_logs_no_object() {
    const PRIVATE: &str = "hunter2";
    let Guarded { guard: quiet, cluster } = Guarded::start();
    drop(quiet);
    let address = guard::address(&cluster.api);
    let (mut command, _) = chart::as_deployed(&cluster);
    let verbose = Controller::spawn(&cluster, command.args(["--guard-listen", &address]).env("RUST_LOG", "trace"));
    let scene = Guarded { guard: verbose.ready(), cluster };
    let api = &scene.cluster.api;
    let disk = scene.disk("shop", "orders");
    api.patch(&disk.claim, json!({}).annotated("note", PRIVATE));
    let good = review(api, &disk.claim);
    let with_object = |object: Value| good.clone().with(json!({"request": {"oldObject": object}})).to_string();

    let whole = good.to_string();
    let oversized = with_object(json!({"padding": "x".repeat(5 << 20)}));
    let nested = "[".repeat(100_000);
    let invalid = [("", 400), ("{}", 400), (&whole[..whole.len() / 2], 400), (&nested, 400), (&oversized, 413)];
    for (body, status) in invalid {
        assert_eq!(post(&address, body.as_bytes()).0, status, "{body:.100}");
    }
    assert_eq!(guard::decisions(&scene.guard, "invalid"), 5);
    for odd in [Value::Null, json!(PRIVATE), json!({"metadata": {"labels": PRIVATE}})] {
        let (status, answer) = post(&address, with_object(odd).as_bytes());
        assert!(
            status == 200 && answer.contains(r#""allowed":false"#) && answer.contains("refuses to delete"),
            "{answer}"
        );
    }
    let stored = api.create(&secret("shop", "key").with(json!({"stringData": {PRIVATE: PRIVATE}})));
    assert!(post(&address, review(api, &stored).to_string().as_bytes()).1.contains(r#""allowed":true"#));

    let forged = json!({"request": {"oldObject": json!({}).annotated(guard::ALLOW, "orders")}});
    assert_eq!(post(&address, good.clone().with(forged).to_string().as_bytes()).0, 200);
    assert_eq!(guard::records(api), [Value::Null; 0], "a forged mark got a permit");

    let mut without_tls = TcpStream::connect(&address).unwrap();
    without_tls.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    let silent = TcpStream::connect(&address).unwrap();
    let (_, answer) = post(&address, with_object(json!({"padding": "x".repeat(3 << 20)})).as_bytes());
    assert!(answer.contains(r#""allowed":false"#), "{answer}");
    // Each read ends only once the guard has hung up.
    for mut stream in [without_tls, silent] {
        drop(stream.read_to_end(&mut Vec::new()));
    }

    scene.refused("kubectl delete pvc orders -n shop");
    until("the log line", || guard::refusals(&scene.guard).iter().any(|line| line["user"] == "admin"));
    let log = scene.guard.process.log();
    assert!(!log.contains(PRIVATE) && !log.contains("PRIVATE KEY") && !log.contains("LS0tLS1CRUdJTi"));
}
