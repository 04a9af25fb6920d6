//! A client for watches, over HTTP/2. kube's own speaks HTTP/1, which costs a socket and its buffers for each kind.

use std::{
    error::Error,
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
    client::{Body, ConfigExt},
};
use tower::{BoxError, ServiceBuilder};

/// Servers allow 100 or more. A request past their limit would wait for a watch to end.
const STREAMS_PER_CONNECTION: usize = 80;
const PING_INTERVAL: Duration = Duration::from_secs(30);
const PING_TIMEOUT: Duration = Duration::from_secs(20);

/// One connection, which is made again when it breaks. Each open stream holds a clone.
type Lane = Arc<legacy::Client<HttpsConnector<HttpConnector>, Body>>;

/// A server that doesn't offer HTTP/2 gets HTTP/1.
pub fn client(config: &Config) -> Result<Client, Box<dyn Error + Send + Sync>> {
    let mut builder = HttpsConnectorBuilder::new().with_tls_config(config.rustls_client_config()?).https_or_http();
    if let Some(name) = config.tls_server_name.clone() {
        builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name.try_into()?));
    }
    let (connector, lanes) = (builder.enable_all_versions().build(), Arc::new(Mutex::new(Vec::new())));
    let send = tower::service_fn(move |request| {
        let lane = free_lane(&mut lanes.lock().unwrap_or_else(PoisonError::into_inner), &connector);
        async move {
            let response = lane.request(request).await?;
            let holding_the_lane = move |frame| {
                let _ = &lane;
                frame
            };
            Ok::<_, BoxError>(response.map(|body| body.map_frame(holding_the_lane)))
        }
    });
    let layers = ServiceBuilder::new().layer(config.base_uri_layer()).option_layer(config.auth_layer()?);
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
