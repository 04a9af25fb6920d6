//! One cluster's API, with deadlines, and with errors that never hold a response's body.

use std::{
    error::Error,
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use bytes::Bytes;
use http::{Method, Request, StatusCode, header, request::Builder};
use http_body_util::BodyExt;
use kube::{
    Client, Config,
    client::Body,
    config::{KubeConfigOptions, Kubeconfig},
};
use tokio::{
    sync::{Mutex, Notify},
    time::{Instant, timeout},
};

use crate::model::{Gap, Name, text::printable};

/// How long a server may say nothing, before or during an answer. kube itself would wait for ever.
pub const PATIENCE: Duration = Duration::from_secs(30);
const NO_ANSWER: &str = "no answer";
/// After a failure the kubeconfig is read again, so that rotated credentials are picked up; but not more often.
const MIN_LOGIN: Duration = Duration::from_secs(2);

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

#[derive(Clone, Debug, thiserror::Error)]
pub enum ReadError {
    #[error("no usable kubeconfig {0}")]
    NoKubeconfig(String),
    #[error("can't reach the API server ({0}); check that it is up and that the kubeconfig and context are right")]
    Unreachable(String),
    #[error(
        "the API server refused the credentials (401 Unauthorized); log in again, or check the kubeconfig and context"
    )]
    Unauthorized,
    #[error("the API server answered {code}")]
    Status { code: StatusCode, retry_after: Duration },
    #[error("the API server's answer {0}")]
    Malformed(&'static str),
}

impl ReadError {
    pub fn status(code: StatusCode) -> Self {
        Self::Status { code, retry_after: Duration::ZERO }
    }

    pub fn is(&self, wanted: StatusCode) -> bool {
        matches!(self, Self::Status { code, .. } if *code == wanted)
    }

    pub fn gap(&self) -> Gap {
        if self.is(StatusCode::FORBIDDEN) { Gap::Forbidden } else { Gap::ReadError }
    }

    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Unreachable(why) if why.ends_with(NO_ANSWER))
    }

    /// Whether it is the connection that failed, and not one request.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::NoKubeconfig(_) | Self::Unreachable(_) | Self::Unauthorized)
    }
}

/// The innermost cause, which is the one that says what is wrong. Only its first line: a parser quotes its input.
fn cause(error: &(dyn Error + 'static)) -> String {
    let innermost = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    printable(innermost.to_string().lines().next().unwrap_or_default()).into_owned()
}

pub fn request(path: &str, accept: &str) -> Builder {
    Request::get(path).header(header::ACCEPT, accept)
}

#[derive(Clone)]
struct Session {
    config: Config,
    client: Client,
    since: Instant,
}

pub struct Connection {
    pub cluster: Name,
    kubeconfig: KubeconfigArgs,
    session: Mutex<Option<Session>>,
    failing: AtomicBool,
    /// Wakes whoever is backing off, when a request succeeds after an outage.
    pub recovered: Notify,
}

impl Connection {
    pub fn new(cluster: Name, kubeconfig: KubeconfigArgs) -> Self {
        Self {
            cluster,
            kubeconfig,
            session: Mutex::default(),
            failing: AtomicBool::new(false),
            recovered: Notify::new(),
        }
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
        let is_good = |known: &&Session| !self.failing.load(Ordering::Relaxed) || known.since.elapsed() < MIN_LOGIN;
        if let Some(known) = session.as_ref().filter(is_good) {
            return Ok(known.clone());
        }
        let file = self.kubeconfig.kubeconfig.as_ref().map(|path| format!("{}: ", path.display())).unwrap_or_default();
        let advice = if self.cluster.is_empty() { "pass --kubeconfig or set KUBECONFIG" } else { "check the settings" };
        let unusable =
            |error: &(dyn Error + 'static)| ReadError::NoKubeconfig(format!("({file}{}); {advice}", cause(error)));
        let config = self.load().await.map_err(|error| unusable(&*error))?;
        let client = Client::try_from(config.clone()).map_err(|error| unusable(&error))?;
        Ok(session.insert(Session { config, client, since: Instant::now() }).clone())
    }

    pub async fn default_namespace(&self) -> Result<Name, ReadError> {
        Ok((*self.session().await?.config.default_namespace).into())
    }

    /// A client for libraries that make their own short requests.
    pub async fn client(&self, patience: Duration) -> Result<Client, ReadError> {
        let mut config = self.session().await?.config;
        (config.read_timeout, config.connect_timeout) = (Some(patience), Some(patience));
        Client::try_from(config).map_err(|error| ReadError::NoKubeconfig(format!("({})", cause(&error))))
    }

    /// Sends a request and gives the body of a successful answer, unread.
    pub async fn open(&self, request: Builder, body: Vec<u8>) -> Result<Answer, ReadError> {
        let result = self.try_open(request, body).await;
        match &result {
            Err(error) if error.is_outage() => self.failing.store(true, Ordering::Relaxed),
            Ok(_) if self.failing.swap(false, Ordering::Relaxed) => self.recovered.notify_waiters(),
            _ => {}
        }
        result
    }

    async fn try_open(&self, request: Builder, body: Vec<u8>) -> Result<Answer, ReadError> {
        let Session { client, config, .. } = self.session().await?;
        let request = request.header(header::CONTENT_TYPE, "application/json").body(Body::from(body));
        let request = request.map_err(|_| ReadError::status(StatusCode::BAD_REQUEST))?;
        let address = config.cluster_url.authority().map_or("", |address| address.as_str());
        let unreachable =
            |why: &str| ReadError::Unreachable(format!("{}: {why}", address.rsplit('@').next().unwrap_or(address)));
        let response = timeout(PATIENCE, client.send(request)).await.map_err(|_| unreachable(NO_ANSWER))?;
        let response = response.map_err(|error| unreachable(&cause(&error)))?;
        let retry_after =
            response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        match response.status() {
            code if code.is_success() => Ok(Answer(response.into_body())),
            StatusCode::UNAUTHORIZED => Err(ReadError::Unauthorized),
            code => {
                Err(ReadError::Status { code, retry_after: Duration::from_secs(retry_after.unwrap_or(0).min(300)) })
            }
        }
    }

    pub async fn call(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Vec<u8>, ReadError> {
        self.open(request(path, "application/json").method(method), body).await?.whole().await
    }

    pub async fn get<T: serde::de::DeserializeOwned>(&self, path: &str, accept: &str) -> Result<T, ReadError> {
        let body = self.open(request(path, accept), Vec::new()).await?.whole().await?;
        serde_json::from_slice(&body).map_err(|_| ReadError::Malformed("is not the JSON that Kubernetes sends"))
    }
}

pub struct Answer(Body);

impl Answer {
    /// The next bytes, however long they take.
    pub async fn next(&mut self) -> Result<Option<Bytes>, ReadError> {
        let frame = self.0.frame().await.transpose().map_err(|error| ReadError::Unreachable(cause(&error)))?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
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
