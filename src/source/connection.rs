//! The clusters' API servers, with deadlines.

use std::{
    collections::BTreeMap,
    error::Error,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use http::{Request, Response, StatusCode, header, request::Builder};
use http_body_util::BodyExt;
use kube::{
    Client, Config,
    client::{Body, ConfigExt},
    config::{AuthInfo, KubeConfigOptions, Kubeconfig},
};
use tokio::{
    sync::{Mutex, Notify},
    task::spawn_blocking,
    time::{Instant, timeout},
};
use tower::{BoxError, ServiceBuilder};

use super::{
    error::{NO_ANSWER, ReadError},
    lean_client::{self, Buffers},
};
use crate::model::{HUB, LOCAL, Name, Settings};

/// How long a server may say nothing, before or during an answer. kube itself would wait for ever.
pub const PATIENCE: Duration = Duration::from_secs(30);
/// After a failure the kubeconfig is read again, so that rotated credentials are picked up; but not more often.
const MIN_SESSION: Duration = Duration::from_secs(2);

// Which cluster to talk to, and as whom. Clap would show a doc comment as the program's description.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct KubeconfigArgs {
    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or the Pod's service account]
    #[arg(long, global = true, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig context to use
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,
    /// The user to impersonate
    #[arg(long = "as", global = true, value_name = "USER")]
    pub user: Option<String>,
    /// A group to impersonate; can be repeated
    #[arg(long = "as-group", global = true, value_name = "GROUP", requires = "user")]
    pub groups: Vec<String>,
}

/// A connection for each cluster that the settings name, and one for the local cluster.
#[derive(Clone)]
pub struct Connections(Arc<BTreeMap<Name, Arc<Connection>>>);

impl Connections {
    /// Connects to nothing yet.
    pub fn new(settings: &Settings, local: KubeconfigArgs, buffers: Buffers) -> Self {
        let spokes = settings.clusters.iter().map(|spoke| (Name::from(&*spoke.name), &spoke.kubeconfig));
        let others = spokes.chain(settings.hub.iter().map(|hub| (HUB.clone(), &hub.kubeconfig)));
        let others = others
            .map(|(name, path)| (name, KubeconfigArgs { kubeconfig: Some(path.clone()), ..KubeconfigArgs::default() }));
        let all = others.chain([(LOCAL.clone(), local)]);
        all.map(|(name, kubeconfig)| Connection::new(name, kubeconfig, buffers)).collect()
    }

    pub fn local(&self) -> &Arc<Connection> {
        self.to(&LOCAL)
    }

    /// The cluster must be one of the settings'.
    pub fn to(&self, cluster: &Name) -> &Arc<Connection> {
        &self.0[cluster]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Arc<Connection>> {
        self.0.values()
    }
}

impl FromIterator<Connection> for Connections {
    fn from_iter<I: IntoIterator<Item = Connection>>(all: I) -> Self {
        Self(Arc::new(all.into_iter().map(|connection| (connection.cluster.clone(), Arc::new(connection))).collect()))
    }
}

pub fn request(path: &str, accept: &str) -> Builder {
    Request::get(path).header(header::ACCEPT, accept)
}

#[derive(Clone)]
struct Session {
    client: Client,
    /// The server's host and port, for messages.
    address: Name,
    /// When the kubeconfig was read; `None` for a client that came from none.
    since: Option<Instant>,
}

/// One cluster's API server.
pub struct Connection {
    pub cluster: Name,
    kubeconfig: KubeconfigArgs,
    buffers: Buffers,
    session: Mutex<Option<Session>>,
    failing: AtomicBool,
    /// Wakes whoever is backing off, when a request succeeds after an outage.
    pub recovered: Notify,
}

impl Connection {
    pub fn new(cluster: Name, kubeconfig: KubeconfigArgs, buffers: Buffers) -> Self {
        Self {
            cluster,
            kubeconfig,
            buffers,
            session: Mutex::default(),
            failing: AtomicBool::new(false),
            recovered: Notify::new(),
        }
    }

    /// Another to the same server, with sockets of its own, for another thread's runtime.
    pub fn sibling(&self) -> Self {
        Self::new(self.cluster.clone(), self.kubeconfig.clone(), self.buffers)
    }

    /// A connection to a mock service.
    #[cfg(test)]
    pub fn over(cluster: Name, client: Client) -> Self {
        let session = Mutex::new(Some(Session { client, address: "mock".into(), since: None }));
        Self { session, ..Self::new(cluster, KubeconfigArgs::default(), Buffers::Small) }
    }

    async fn load(&self) -> Result<Config, Box<dyn Error + Send + Sync>> {
        let KubeconfigArgs { kubeconfig, context, user, groups } = &self.kubeconfig;
        let options = KubeConfigOptions { context: context.clone(), ..KubeConfigOptions::default() };
        let mut config = match kubeconfig {
            Some(path) => Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?,
            None if context.is_some() => Config::from_kubeconfig(&options).await?,
            None => Config::infer().await?,
        };
        if user.is_some() {
            config.auth_info.impersonate = user.clone();
            config.auth_info.impersonate_groups = (!groups.is_empty()).then(|| groups.clone());
        }
        // kube's own retries would hide a failure for minutes.
        config.default_retry = false;
        let agent = header::HeaderValue::from_static(concat!("kube-ownership/", env!("CARGO_PKG_VERSION")));
        config.headers.push((header::USER_AGENT, agent));
        Ok(config)
    }

    async fn session(&self) -> Result<Session, ReadError> {
        let mut session = self.session.lock().await;
        if let Some(known) = &*session
            && (!self.failing.load(Ordering::Relaxed) || known.since.is_none_or(|since| since.elapsed() < MIN_SESSION))
        {
            return Ok(known.clone());
        }
        let file = self.kubeconfig.kubeconfig.as_ref().map(|path| format!("{}: ", path.display())).unwrap_or_default();
        let advice = if self.cluster.is_empty() { "pass --kubeconfig or set KUBECONFIG" } else { "check the settings" };
        let unusable = |cause: &str| ReadError::NoKubeconfig(format!("({file}{cause}); {advice}"));
        let config = self.load().await.map_err(|error| ReadError::caused_by(&*error, unusable))?;
        let address = config.cluster_url.authority().and_then(|address| address.as_str().rsplit('@').next());
        let address = address.unwrap_or_default().into();
        let buffers = self.buffers;
        let runs_a_plugin = config.auth_info.exec.is_some();
        // A plugin can take seconds, in which probes and reviews must be answered.
        let client = if runs_a_plugin {
            spawn_blocking(move || build_client(config, buffers)).await.unwrap_or_else(|error| Err(error.into()))
        } else {
            build_client(config, buffers)
        };
        let client = client.map_err(|error| ReadError::caused_by(&*error, unusable))?;
        Ok(session.insert(Session { client, address, since: Some(Instant::now()) }).clone())
    }

    /// The server's host and port.
    pub async fn address(&self) -> Result<Name, ReadError> {
        Ok(self.session().await?.address)
    }

    pub async fn default_namespace(&self) -> Result<Name, ReadError> {
        Ok(self.session().await?.client.default_namespace().into())
    }

    /// A client for `kube::Api`. It follows rotated credentials, and gives each answer `patience` to arrive whole.
    pub fn client(self: &Arc<Self>, patience: Duration) -> Client {
        let connection = self.clone();
        let send = move |request| {
            let connection = connection.clone();
            async move {
                let exchange = async {
                    let (head, body) = connection.send(request).await?.into_parts();
                    Ok(Response::from_parts(head, Body::from(ResponseBody::new(body).whole().await?)))
                };
                timeout(patience, exchange).await.unwrap_or_else(|_| Err(ReadError::Unreachable(NO_ANSWER.into())))
            }
        };
        Client::new(tower::service_fn(send), "default")
    }

    /// Sends a GET and gives the body of a successful answer, unread.
    pub async fn open(&self, request: Builder) -> Result<ResponseBody, ReadError> {
        let request = request.body(Body::empty()).map_err(|_| ReadError::status(StatusCode::BAD_REQUEST))?;
        let response = self.send(request).await?;
        if response.status().is_success() {
            return Ok(ResponseBody::new(response.into_body()));
        }
        let seconds = response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        Err(ReadError::Status {
            code: response.status(),
            retry_after: Duration::from_secs(seconds.unwrap_or(0).min(300)),
        })
    }

    async fn send(&self, request: Request<Body>) -> Result<Response<Body>, ReadError> {
        let exchange = async {
            let Session { client, address, .. } = self.session().await?;
            let unreachable = |why: &str| ReadError::Unreachable(format!("{address}: {why}"));
            let response = timeout(PATIENCE, client.send(request)).await.map_err(|_| unreachable(NO_ANSWER))?;
            let response = response.map_err(|error| ReadError::caused_by(&error, unreachable))?;
            if response.status() == StatusCode::UNAUTHORIZED { Err(ReadError::Unauthorized) } else { Ok(response) }
        };
        // Boxed, or each of a thousand idle watchers would carry room for loading a kubeconfig.
        let result = Box::pin(exchange).await;
        match &result {
            Err(error) if error.is_outage() => self.failing.store(true, Ordering::Relaxed),
            Ok(response) if response.status().is_success() && self.failing.swap(false, Ordering::Relaxed) => {
                self.recovered.notify_waiters()
            }
            _ => {}
        }
        result
    }

    pub async fn get<T: serde::de::DeserializeOwned>(&self, path: &str, accept: &str) -> Result<T, ReadError> {
        let body = self.open(request(path, accept)).await?.whole().await?;
        serde_json::from_slice(&body).map_err(|_| ReadError::Malformed("is not the JSON that Kubernetes sends"))
    }
}

fn build_client(mut config: Config, buffers: Buffers) -> Result<Client, BoxError> {
    let authentication = config.auth_layer()?;
    if authentication.is_some() {
        // kube would run a plugin again each time that it looks for a client certificate, and add a second token.
        let AuthInfo { exec, auth_provider, username, token, token_file, .. } = &mut config.auth_info;
        *exec = None;
        *auth_provider = None;
        *username = None;
        *token = None;
        *token_file = None;
    }
    // Only kube's own client can go through a proxy.
    if config.proxy_url.is_none() {
        return lean_client::client(&config, buffers, authentication);
    }
    let namespace = config.default_namespace.clone();
    let anonymous = Client::try_from(config)?;
    let send = tower::service_fn(move |request| {
        let anonymous = anonymous.clone();
        async move { anonymous.send(request).await.map_err(BoxError::from) }
    });
    Ok(Client::new(ServiceBuilder::new().option_layer(authentication).service(send), namespace))
}

/// The body of a successful response, as it arrives.
pub struct ResponseBody {
    body: Body,
    unread: Bytes,
}

impl ResponseBody {
    /// A read can bring 400 KiB. Decoded all at once, that many reports take megabytes.
    const MAX_PIECE: usize = 32 << 10;

    fn new(body: Body) -> Self {
        Self { body, unread: Bytes::new() }
    }

    /// The next bytes, however long they take.
    pub async fn next(&mut self) -> Result<Option<Bytes>, ReadError> {
        if self.unread.is_empty() {
            let broken = |cause: &str| ReadError::Unreachable(cause.into());
            let frame = self.body.frame().await.transpose().map_err(|error| ReadError::caused_by(&error, broken))?;
            let Some(frame) = frame else { return Ok(None) };
            self.unread = frame.into_data().unwrap_or_default();
        }
        Ok(Some(self.unread.split_to(self.unread.len().min(Self::MAX_PIECE))))
    }

    pub async fn next_promptly(&mut self) -> Result<Option<Bytes>, ReadError> {
        timeout(PATIENCE, self.next()).await.map_err(|_| ReadError::Malformed("stopped half way"))?
    }

    async fn whole(mut self) -> Result<Vec<u8>, ReadError> {
        let mut body = Vec::new();
        while let Some(bytes) = self.next_promptly().await? {
            body.extend_from_slice(&bytes);
        }
        Ok(body)
    }
}
