//! The controller's client. kube's own speaks HTTP/1, which costs a socket for each kind, and lets each socket's
//! buffers grow to over a MiB.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use http_body_util::BodyExt;
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use kube::{
    Client, Config,
    client::{Body, ConfigExt, middleware::AuthLayer},
};
use tower::{BoxError, ServiceBuilder};

/// A list holds up to three of these. hyper's default is 408 KiB.
const LIST_BUFFER: usize = 32 << 10;
/// Servers allow 100 or more. A request past their limit would wait for a watch to end.
const STREAMS_PER_CONNECTION: usize = 80;
const PING_INTERVAL: Duration = Duration::from_secs(30);
const PING_TIMEOUT: Duration = Duration::from_secs(20);

/// Marks a watch's request.
#[derive(Clone)]
pub struct IsWatch;

/// One connection, which is made again when it breaks. Each open stream holds a clone.
type Lane = Arc<legacy::Client<HttpsConnector<HttpConnector>, Body>>;

/// Watches go over HTTP/2 if the server offers it. Other requests don't: its small windows would slow a list from far away.
pub fn client(config: &Config, authentication: Option<AuthLayer>) -> Result<Client, BoxError> {
    let tls_config = config.rustls_client_config()?;
    let tls = || {
        let builder = HttpsConnectorBuilder::new().with_tls_config(tls_config.clone()).https_or_http();
        Ok::<_, BoxError>(match config.tls_server_name.clone() {
            Some(name) => builder.with_server_name_resolver(FixedServerNameResolver::new(name.try_into()?)),
            None => builder,
        })
    };
    let (connector, lanes) = (tls()?.enable_all_versions().build(), Arc::new(Mutex::new(Vec::new())));
    let mut for_others = legacy::Client::builder(TokioExecutor::new());
    let for_others = Arc::new(for_others.http1_max_buf_size(LIST_BUFFER).build(tls()?.enable_http1().build()));
    let send = tower::service_fn(move |request: http::Request<Body>| {
        let lane = match request.extensions().get() {
            None => for_others.clone(),
            Some(IsWatch) => free_lane(&mut lanes.lock().unwrap_or_else(PoisonError::into_inner), &connector),
        };
        async move {
            let response = lane.request(request).await?;
            let holding_the_lane = move |frame| {
                let _ = &lane;
                frame
            };
            Ok::<_, BoxError>(response.map(|body| body.map_frame(holding_the_lane)))
        }
    });
    let layers = ServiceBuilder::new().layer(config.base_uri_layer()).option_layer(authentication);
    let service = layers.layer(config.extra_headers_layer()?).service(send);
    Ok(Client::new(service, config.default_namespace.clone()))
}

fn free_lane(lanes: &mut Vec<Lane>, connector: &HttpsConnector<HttpConnector>) -> Lane {
    if let Some(lane) = lanes.iter().find(|lane| Arc::strong_count(lane) <= STREAMS_PER_CONNECTION) {
        return lane.clone();
    }
    let mut builder = legacy::Client::builder(TokioExecutor::new());
    builder.timer(TokioTimer::new()).pool_idle_timeout(None);
    builder.http2_keep_alive_interval(PING_INTERVAL).http2_keep_alive_timeout(PING_TIMEOUT);
    // The windows bound what a burst of events can pile up in memory.
    builder.http2_initial_stream_window_size(256 << 10).http2_initial_connection_window_size(1 << 20);
    let lane = Arc::new(builder.build(connector.clone()));
    lanes.push(lane.clone());
    lane
}
