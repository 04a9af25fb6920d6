//! A server on loopback for a folder: its Git repositories, its chart repository, and its registry.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    thread,
};

use axum::{Router, body::Bytes};
use http::{HeaderMap, Method, Response, Uri};
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::sync::oneshot;

use super::{
    process::{output_with_input, run},
    programs::{isolated, program},
};

const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";

pub struct Web {
    /// Host and port.
    pub address: String,
    pub root: PathBuf,
    requests: Arc<Mutex<Vec<String>>>,
    /// The index of one chart repository is written by one thread at a time.
    publishing: Mutex<()>,
    _stop: oneshot::Sender<()>,
}

impl Web {
    pub fn start(root: &Path) -> Self {
        fs::create_dir_all(root).unwrap();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let folder = root.to_owned();
        let log = requests.clone();
        let (stop, stopped) = oneshot::channel();
        let answer = async move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| {
            log.lock().unwrap().push(uri.path().to_owned());
            let work = move || {
                if uri.path().starts_with("/git/") {
                    git(&folder, &method, &uri, &headers, &body)
                } else {
                    file(&folder, &uri)
                }
            };
            tokio::task::spawn_blocking(work).await.unwrap().map(axum::body::Body::from)
        };
        let serve = async {
            let server =
                axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), Router::new().fallback(answer));
            tokio::select! { _ = server => {}, _ = stopped => {} }
        };
        thread::spawn(|| tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(serve));
        Self { address, root: root.into(), requests, publishing: Mutex::default(), _stop: stop }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.address)
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    /// Adds a chart to the chart repository of this name, and to the registry as `REPOSITORY/CHART:VERSION`.
    pub fn publish_chart(&self, repository: &str, chart: &Path) {
        let folder = self.root.join(repository);
        let _turn = self.publishing.lock();
        let helm =
            |arguments: &[&str]| run(program("helm").env("HOME", &self.root).current_dir(&folder).args(arguments));
        fs::create_dir_all(&folder).unwrap();
        let said = helm(&["package", chart.to_str().unwrap()]);
        helm(&["repo", "index", "."]);
        let archive = Path::new(said.trim().rsplit(' ').next().unwrap()).file_name().unwrap().to_str().unwrap();
        let (name, version) = archive.trim_end_matches(".tgz").rsplit_once('-').unwrap();
        let config = (
            "application/vnd.cncf.helm.config.v1+json",
            json!({"name": name, "version": version, "apiVersion": "v2"}).to_string().into(),
        );
        let layer = ("application/vnd.cncf.helm.chart.content.v1.tar+gzip", fs::read(folder.join(archive)).unwrap());
        self.push(&format!("{repository}/{name}"), version, config, layer);
    }

    /// Adds a folder to the registry, as `flux push artifact` would.
    pub fn publish_artifact(&self, name: &str, tag: &str, folder: &Path) {
        let archive = isolated("tar").args(["-cz", "-C"]).arg(folder).arg(".").output().unwrap().stdout;
        let config = ("application/vnd.cncf.flux.config.v1+json", b"{}".into());
        self.push(name, tag, config, ("application/vnd.cncf.flux.content.v1.tar+gzip", archive));
    }

    fn push(&self, name: &str, tag: &str, config: (&str, Vec<u8>), layer: (&str, Vec<u8>)) {
        let store = |kind: &str, reference: &str, content: &[u8]| {
            let folder = self.root.join("v2").join(name).join(kind);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join(reference), content).unwrap();
        };
        let [config, layer] = [config, layer].map(|(media_type, content)| {
            store("blobs", &digest(&content), &content);
            json!({"mediaType": media_type, "digest": digest(&content), "size": content.len()})
        });
        let manifest =
            json!({"schemaVersion": 2, "mediaType": MANIFEST_TYPE, "config": config, "layers": [layer]}).to_string();
        for reference in [tag, &digest(manifest.as_bytes())].iter() {
            store("manifests", reference, manifest.as_bytes());
        }
    }
}

fn digest(content: &[u8]) -> String {
    Sha256::digest(content).iter().fold("sha256:".into(), |text, byte| format!("{text}{byte:02x}"))
}

fn file(root: &Path, uri: &Uri) -> Response<Vec<u8>> {
    let path = uri.path().trim_start_matches('/');
    let response = match fs::read(root.join(path)).ok().filter(|_| !path.contains("..")) {
        _ if path == "v2/" => Response::builder().body(Vec::new()),
        Some(content) => {
            let kind = if path.contains("/manifests/") { MANIFEST_TYPE } else { "application/octet-stream" };
            Response::builder()
                .header("content-type", kind)
                .header("docker-content-digest", digest(&content))
                .body(content)
        }
        None => Response::builder().status(404).body(Vec::new()),
    };
    response.unwrap()
}

fn git(root: &Path, method: &Method, uri: &Uri, headers: &HeaderMap, body: &[u8]) -> Response<Vec<u8>> {
    let header = |name: &str| headers.get(name).map_or("", |value| value.to_str().unwrap());
    let mut backend = isolated("git");
    backend.arg("http-backend").env("GIT_PROJECT_ROOT", root).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REQUEST_METHOD", method.as_str()),
        ("PATH_INFO", uri.path()),
        ("QUERY_STRING", uri.query().unwrap_or_default()),
        ("CONTENT_TYPE", header("content-type")),
        ("HTTP_CONTENT_ENCODING", header("content-encoding")),
    ]);
    let mut output = output_with_input(&mut backend, body).stdout;
    let body = output.split_off(output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4);
    let head = String::from_utf8(output).unwrap();
    let fields = head.lines().filter_map(|line| line.split_once(": "));
    let response = fields.fold(Response::builder(), |response, (name, value)| {
        if name == "Status" { response.status(&value[..3]) } else { response.header(name, value) }
    });
    response.body(body).unwrap()
}
