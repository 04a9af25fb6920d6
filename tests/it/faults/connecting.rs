//! Kubeconfigs with a credential plugin or a SOCKS proxy, and servers that ration their connections.

use std::{
    fs,
    io::{self, Read, Write},
    net::{TcpListener, TcpStream},
    path::PathBuf,
    thread,
};

use serde_json::{Value, json};

use crate::support::{
    cluster::{Cluster, product_with},
    controller::Controller,
    objects::With,
    process::run,
    until,
};

fn kubeconfig_with(cluster: &Cluster, of_cluster: Value, user: Option<Value>) -> PathBuf {
    let mut config: Value = serde_json::from_slice(&fs::read(cluster.kubeconfig()).unwrap()).unwrap();
    config["clusters"][0]["cluster"] = config["clusters"][0]["cluster"].take().with(of_cluster);
    if let Some(user) = user {
        config["users"][0]["user"] = user;
    }
    cluster.write("edited", &config.to_string())
}

#[test]
fn a_credential_plugin_runs_once_and_holds_up_no_probe() {
    let mut cluster = Cluster::start();
    let runs = cluster.file("runs");
    let gate = cluster.write("gate", "");
    let status = json!({"token": cluster.api.token, "expirationTimestamp": "2999-01-01T00:00:00Z"});
    let credential =
        json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status});
    // It waits for the gate, for a minute at most.
    let script = format!(
        "echo >> {runs:?}; for _ in $(seq 600); do [ -e {gate:?} ] && break; sleep 0.1; done; echo '{credential}'"
    );
    let exec = json!({"apiVersion": credential["apiVersion"], "command": "sh", "args": ["-c", script], "interactiveMode": "Never"});
    let kubeconfig = kubeconfig_with(&cluster, json!({}), Some(json!({"exec": exec})));
    let count = || fs::read(&runs).unwrap().len();

    run(product_with(&kubeconfig).arg("scan"));
    assert_eq!(count(), 1);
    let controller = Controller::with(&cluster, &kubeconfig, &[]);
    assert_eq!(count(), 2);

    fs::remove_file(&gate).unwrap();
    cluster.kill_api_server();
    until("the plugin to run again", || count() == 3);
    controller.get("/healthz").unwrap();
    assert_eq!(count(), 3);
    fs::write(gate, "").unwrap();
}

/// Without authentication. Whatever is asked for, it connects to `server`.
fn relay_as_socks(mut client: TcpStream, server: &str) -> io::Result<()> {
    let take = |count: usize| {
        let mut bytes = vec![0; count];
        (&client).read_exact(&mut bytes).map(|()| bytes)
    };
    let methods = take(2)?[1];
    take(methods.into())?;
    (&client).write_all(&[5, 0])?;
    let address_length = if take(4)?[3] == 3 { take(1)?[0] } else { 4 };
    take(usize::from(address_length) + 2)?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    let server = TcpStream::connect(server)?;
    let mut from = server.try_clone()?;
    let mut to = client.try_clone()?;
    thread::spawn(move || io::copy(&mut from, &mut to));
    io::copy(&mut client, &mut &server).map(drop)
}

#[test]
fn a_socks_proxy_is_used() {
    let cluster = Cluster::bare();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = listener.local_addr().unwrap();
    let server = cluster.api.url.replace("https://", "");
    // Nothing listens on this port, so only the proxy leads to the server.
    let route = json!({"server": "https://127.0.0.1:1", "proxy-url": format!("socks5://{proxy}")});
    let mut scan = product_with(&kubeconfig_with(&cluster, route, None));
    let mut scan = scan.arg("scan").stdout(std::process::Stdio::null()).spawn().unwrap();
    listener.set_nonblocking(true).unwrap();
    until("the scan to end", || {
        for client in std::iter::from_fn(|| listener.accept().ok()).map(|(client, _)| client) {
            let server = server.clone();
            thread::spawn(move || relay_as_socks(client, &server));
        }
        scan.try_wait().unwrap().is_some()
    });
    assert!(scan.wait().unwrap().success());
}

/// The server's largest chance of a GOAWAY is one in fifty, so it takes a few starts to be sure of meeting one.
#[test]
fn a_low_limit_on_streams_and_goaways_disturb_no_watch() {
    let mut cluster = Cluster::start();
    cluster.restart_api_server(&["--http2-max-streams-per-connection=25", "--goaway-chance=0.02"]);
    for _ in 0..4 {
        let controller = Controller::start(&cluster);
        controller.until_all_is_watched();
        assert_eq!(controller.metric(&["errors_total"]), 0.0);
        assert!(!controller.process.log().contains("can't read a kind"));
    }
}

#[test]
fn watches_share_sockets_after_a_restart_too() {
    let mut cluster = Cluster::start();
    let controller = Controller::start(&cluster);
    controller.until_all_is_watched();
    cluster.restart_api_server(&[]);
    until("the outage to be noticed", || controller.metric(&["errors_total"]) > 0.0);
    controller.until_all_is_watched();
    // There are over fifty kinds.
    assert!(controller.sockets_to(&cluster) <= 10, "{}", controller.sockets_to(&cluster));
}
