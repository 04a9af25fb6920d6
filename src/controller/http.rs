//! `/metrics`, `/healthz` and `/readyz`.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use axum::{Router, http::StatusCode, http::header::CONTENT_TYPE, routing::get};
use tokio::sync::{mpsc, oneshot, watch};

use super::metrics::{Instruments, Scrape};

pub fn routes(instruments: Instruments, scrapes: mpsc::Sender<Scrape>, is_ready: watch::Receiver<bool>) -> Router {
    // Growing a text of megabytes would leave as much again behind, so it starts at about the last one's length.
    let length = Arc::new(AtomicUsize::new(0));
    let metrics = async move || {
        let (reply, snapshot) = oneshot::channel();
        scrapes.send(reply).await.map_err(|_| StatusCode::SERVICE_UNAVAILABLE)?;
        let registry = instruments.registry(snapshot.await.map_err(|_| StatusCode::SERVICE_UNAVAILABLE)?);
        let mut text = String::with_capacity(length.load(Ordering::Relaxed) / 8 * 9);
        prometheus_client::encoding::text::encode(&mut text, &registry)
            .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
        length.store(text.len(), Ordering::Relaxed);
        Ok::<_, StatusCode>(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
    };
    // A gap doesn't fail readiness: a restart wouldn't close it, and the metrics that tell of it must stay reachable.
    let ready = async move || match *is_ready.borrow() {
        true => (StatusCode::OK, "ok\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the first look at the cluster isn't done\n"),
    };
    Router::new().route("/metrics", get(metrics)).route("/healthz", get(async || "ok\n")).route("/readyz", get(ready))
}
