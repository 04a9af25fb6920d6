//! Our client. kube's own speaks HTTP/1, which costs a socket for each watch; lets each socket's buffers grow to over a
//! MiB; and leaves Nagle's algorithm on, which delays each connection's first request by 40 ms.

use std::sync::Arc;

use http::{Request, Response, Uri};
use http_body_util::Either;
use hyper::body::Incoming;
use hyper_rustls::{DefaultServerNameResolver, FixedServerNameResolver, HttpsConnector, ResolveServerName};
use hyper_util::{
    client::legacy::{
        self,
        connect::{Connection, HttpConnector},
    },
    rt::{TokioExecutor, TokioIo},
};
use kube::{
    Client, Config,
    client::{Body, ConfigExt, middleware::AuthLayer},
};
use tower::{BoxError, ServiceBuilder, ServiceExt};

use super::http2::{Http2Body, Http2Connections};

/// What a connection's buffers are sized for.
#[derive(Clone, Copy)]
pub enum Buffers {
    /// A command's speed.
    Large,
    /// The controller's memory.
    Small,
}

impl Buffers {
    /// A list holds up to three times as much.
    fn bytes(self) -> usize {
        match self {
            Self::Large => 400 << 10,
            Self::Small => 32 << 10,
        }
    }

    /// Each keeps its buffers. One that is freed during a burst is taken again at once, so few are enough.
    fn idle_sockets(self) -> usize {
        match self {
            Self::Large => 16,
            Self::Small => 4,
        }
    }
}

/// Marks a GET that every kind makes at the same time, and whose answer is small or slow.
#[derive(Clone)]
pub struct SharesConnection;

/// Marked requests go over HTTP/2 if the server offers it. Others don't: its small windows would slow a list from far away.
pub fn client(config: &Config, buffers: Buffers, authentication: Option<AuthLayer>) -> Result<Client, BoxError> {
    let transport = Arc::new(Transport::new(config, buffers)?);
    let send = tower::service_fn(move |request| transport.clone().send(request));
    let layers = ServiceBuilder::new().layer(config.base_uri_layer()).option_layer(authentication);
    let service = layers.layer(config.extra_headers_layer()?).service(send);
    Ok(Client::new(service, config.default_namespace.clone()))
}

struct Transport {
    http1: legacy::Client<HttpsConnector<HttpConnector>, Body>,
    offering_http2: HttpsConnector<HttpConnector>,
    http2_connections: Http2Connections,
}

impl Transport {
    fn new(config: &Config, buffers: Buffers) -> Result<Self, BoxError> {
        let server_name: Arc<dyn ResolveServerName + Send + Sync> = match config.tls_server_name.clone() {
            Some(name) => Arc::new(FixedServerNameResolver::new(name.try_into()?)),
            None => Arc::new(DefaultServerNameResolver::default()),
        };
        let tls = config.rustls_client_config()?;
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let offering = |protocols: &[&str]| {
            let mut tls = tls.clone();
            tls.alpn_protocols = protocols.iter().map(|&protocol| protocol.into()).collect();
            HttpsConnector::new(tcp.clone(), tls, false, server_name.clone())
        };
        let mut http1 = legacy::Client::builder(TokioExecutor::new());
        let http1 = http1
            .http1_max_buf_size(buffers.bytes())
            .pool_max_idle_per_host(buffers.idle_sockets())
            .build(offering(&[]));
        Ok(Self {
            http1,
            offering_http2: offering(&["h2", "http/1.1"]),
            http2_connections: Http2Connections::default(),
        })
    }

    async fn send(self: Arc<Self>, request: Request<Body>) -> Result<Response<Either<Http2Body, Incoming>>, BoxError> {
        let (head, body) = request.into_parts();
        let request = Request::from_parts(head, ());
        let dial = |server: Uri| async {
            let socket = self.offering_http2.clone().oneshot(server).await?;
            Ok(socket.connected().is_negotiated_h2().then(|| TokioIo::new(socket)))
        };
        if let Some(SharesConnection) = request.extensions().get()
            && let Some(response) = self.http2_connections.send(&request, || dial(request.uri().clone())).await?
        {
            return Ok(response.map(Either::Left));
        }
        Ok(self.http1.request(request.map(|()| body)).await?.map(Either::Right))
    }
}
