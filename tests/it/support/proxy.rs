//! A loopback proxy in front of the real API server, for the faults that a server can't be made to have on demand.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    path::PathBuf,
    sync::{Arc, Mutex, Weak},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::cluster::{Api, Cluster};

pub const GATEWAY_PATH: &str = "/k8s/clusters/c-1";

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    pub at: Instant,
    /// What the API server answered, once it has.
    pub status: Option<u16>,
}

impl Request {
    pub fn is_for(&self, plural: &str) -> bool {
        self.path.split('?').next().is_some_and(|path| path.ends_with(&format!("/{plural}")))
    }

    pub fn is_watch(&self) -> bool {
        self.path.contains("watch=true")
    }

    /// A list of the whole kind, as opposed to a confirming read.
    pub fn is_list(&self) -> bool {
        self.method == "GET" && self.path.contains("limit=") && !self.path.contains("Selector=")
    }
}

#[derive(Clone, Copy)]
pub enum Fault {
    None,
    Status(u16),
    /// Keeps the request from the server for as long as the rule says so.
    Hold,
    /// Keeps the request from the server for so long.
    Delay(Duration),
    /// Passes each line of the answer on only after so long. It also applies to watches that are open already.
    Lag(Duration),
    /// Changes each line of the answer; an empty result drops it. It also applies to watches that are open already.
    Rewrite(fn(&str) -> String),
}

/// A rewrite of `/apis`, as a server that is starting would answer.
pub fn without_widgets_or_flux(line: &str) -> String {
    let mut list: Value = serde_json::from_str(line).unwrap();
    let omitted = [json!("example.com"), json!("kustomize.toolkit.fluxcd.io")];
    list["items"].as_array_mut().unwrap().retain(|group| !omitted.contains(&group["metadata"]["name"]));
    list.to_string()
}

type Rule = Box<dyn Fn(&Request) -> Fault + Send>;

struct State {
    rule: Rule,
    requests: Vec<Request>,
    watches: Vec<(Request, TcpStream)>,
}

pub struct Proxy {
    pub kubeconfig: PathBuf,
    port: u16,
    state: Option<Arc<Mutex<State>>>,
}

impl Proxy {
    pub fn start(cluster: &Cluster) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let state =
            Arc::new(Mutex::new(State { rule: Box::new(|_| Fault::None), requests: Vec::new(), watches: Vec::new() }));
        let api = cluster.api.clone();
        let weak = Arc::downgrade(&state);
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| weak.strong_count() > 0) {
                let api = api.clone();
                let weak = weak.clone();
                thread::spawn(move || drop((serve(&client, &api, &weak), client.shutdown(Shutdown::Both))));
            }
        });
        let kubeconfig = cluster.write_kubeconfig(
            &format!("proxy-{port}"),
            &format!("http://127.0.0.1:{port}"),
            &cluster.api.token,
            "default",
        );
        Self { kubeconfig, port, state: Some(state) }
    }

    /// A kubeconfig whose server's URL has a path, as Rancher's has.
    pub fn behind_a_gateway(&self, cluster: &Cluster) -> PathBuf {
        let server = format!("http://127.0.0.1:{}{GATEWAY_PATH}", self.port);
        cluster.write_kubeconfig("gateway", &server, &cluster.api.token, "default")
    }

    /// A kubeconfig with a ServiceAccount's token.
    pub fn kubeconfig_of(&self, cluster: &Cluster, namespace: &str, account: &str) -> PathBuf {
        let server = format!("http://127.0.0.1:{}", self.port);
        cluster.write_kubeconfig("proxied", &server, &cluster.token_of(namespace, account, &[]), namespace)
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.as_ref().unwrap().lock().unwrap()
    }

    pub fn set(&self, rule: impl Fn(&Request) -> Fault + Send + 'static) {
        self.state().rule = Box::new(rule);
    }

    /// Gives one kind's requests a fault, and the others none.
    pub fn fail(&self, plural: &'static str, fault: Fault) {
        self.set(move |request| if request.is_for(plural) { fault } else { Fault::None });
    }

    /// Keeps one kind's watch open and empty.
    pub fn mute(&self, plural: &'static str) {
        self.set(move |request| {
            if request.is_for(plural) && request.is_watch() { Fault::Rewrite(|_| String::new()) } else { Fault::None }
        });
    }

    pub fn heal(&self) {
        self.set(|_| Fault::None);
    }

    /// Breaks the open watches of one kind.
    pub fn cut(&self, plural: &str) {
        for (_, client) in self.state().watches.extract_if(.., |(request, _)| request.is_for(plural)) {
            drop(client.shutdown(Shutdown::Both));
        }
    }

    pub fn requests(&self, wanted: impl Fn(&Request) -> bool) -> Vec<Request> {
        self.state().requests.iter().filter(|request| wanted(request)).cloned().collect()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.state = None;
        // Wakes the listener, which then finds the state gone.
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn read_body(reader: &mut impl BufRead, headers: &[(&str, &str)]) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    if let Some((_, length)) = headers.iter().find(|(name, _)| *name == "content-length") {
        reader.take(length.parse().unwrap()).read_to_end(&mut body)?;
    }
    // As `kubectl --raw` sends it.
    while headers.contains(&("transfer-encoding", "chunked")) {
        let size = u64::from_str_radix(&reader.lines().next().unwrap()?, 16).unwrap();
        reader.take(size).read_to_end(&mut body)?;
        reader.read_line(&mut String::new())?;
        if size == 0 {
            break;
        }
    }
    Ok(body)
}

fn serve(mut client: &TcpStream, api: &Api, state: &Weak<Mutex<State>>) -> io::Result<()> {
    let mut reader = BufReader::new(client);
    let head: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let [method, path, _] = head.first().map(|line| line.split(' ').collect::<Vec<_>>()).unwrap_or_default()[..] else {
        return Ok(());
    };
    let fields = head[1..].iter().filter_map(|line| line.split_once(": "));
    let fields: Vec<_> = fields.map(|(name, value)| (name.to_lowercase(), value)).collect();
    let mut headers: Vec<_> = fields.iter().map(|(name, value)| (&**name, *value)).collect();
    let body = read_body(&mut reader, &headers)?;
    headers.retain(|(name, _)| ["accept", "authorization", "content-type", "impersonate-user"].contains(name));

    let request = Request { method: method.into(), path: path.into(), at: Instant::now(), status: None };
    let with_state = |change: &mut dyn FnMut(&mut State)| {
        state.upgrade().map(|state| change(&mut state.lock().unwrap())).ok_or(io::ErrorKind::BrokenPipe)
    };
    let fault = || {
        let mut fault = Fault::None;
        with_state(&mut |state| fault = (state.rule)(&request)).map(|()| fault)
    };
    with_state(&mut |state| {
        state.requests.push(request.clone());
        state.watches.extend(request.is_watch().then(|| (request.clone(), client.try_clone().unwrap())));
    })?;
    while matches!(fault()?, Fault::Hold) {
        thread::sleep(Duration::from_millis(20));
    }
    if let Fault::Delay(length) = fault()? {
        thread::sleep(length);
    }
    let head = |status: u16, form: &str| {
        format!(
            "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-type: {form}\r\ntransfer-encoding: chunked\r\n\r\n"
        )
    };
    if let Fault::Status(status) = fault()? {
        return client.write_all((head(status, "application/json") + "0\r\n\r\n").as_bytes());
    }
    let answer = api.send(method, path.trim_start_matches(GATEWAY_PATH), &headers, body).map_err(io::Error::other)?;
    let status = answer.status().as_u16();
    with_state(&mut |state| {
        for known in state.requests.iter_mut().filter(|known| known.at == request.at) {
            known.status = Some(status);
        }
    })?;
    client.set_nodelay(true)?;
    let form = answer.headers().get("content-type").and_then(|form| form.to_str().ok());
    client.write_all(head(status, form.unwrap_or("application/json")).as_bytes())?;
    for line in BufReader::new(answer.into_body().into_reader()).lines() {
        let line = if let Fault::Rewrite(rewrite) = fault()? { rewrite(&line?) } else { line? };
        if let Fault::Lag(length) = fault()? {
            thread::sleep(length);
        }
        if !line.is_empty() {
            client.write_all(format!("{:x}\r\n{line}\n\r\n", line.len() + 1).as_bytes())?;
        }
    }
    client.write_all(b"0\r\n\r\n")
}
