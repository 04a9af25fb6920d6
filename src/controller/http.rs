//! `/metrics`, `/healthz` and `/readyz`.

use std::{convert::Infallible, fmt};

use axum::{Router, body::Body, http::StatusCode, http::header::CONTENT_TYPE, routing::get};
use prometheus_client::{encoding::text::encode, registry::Registry};
use tokio::sync::{mpsc, oneshot, watch};

use super::{
    guard::GuardStatus,
    metrics::{Instruments, Scrape},
};

pub fn routes(
    instruments: Instruments,
    guard: Option<GuardStatus>,
    scrapes: mpsc::Sender<Scrape>,
    is_ready: watch::Receiver<bool>,
) -> Router {
    let metrics = async move || {
        let (reply, snapshot) = oneshot::channel();
        scrapes.send(reply).await.map_err(|_| StatusCode::SERVICE_UNAVAILABLE)?;
        let mut registry = instruments.registry(snapshot.await.map_err(|_| StatusCode::SERVICE_UNAVAILABLE)?);
        if let Some(status) = guard {
            registry.register_collector(Box::new(status));
        }
        Ok::<_, StatusCode>((
            [(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
            streamed(registry),
        ))
    };
    // A gap doesn't fail readiness: a restart wouldn't close it, and the metrics that tell of it must stay reachable.
    let ready = async move || match *is_ready.borrow() {
        true => (StatusCode::OK, "ok\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the first look at the cluster isn't done\n"),
    };
    Router::new().route("/metrics", get(metrics)).route("/healthz", get(async || "ok\n")).route("/readyz", get(ready))
}

/// The text is over a KiB for each report, so it is sent as it is made. The encoder can't await, and gets a thread.
fn streamed(registry: Registry) -> Body {
    let (sender, mut pieces) = mpsc::channel(1);
    tokio::task::spawn_blocking(move || {
        let mut out = Pieces { piece: String::new(), sender };
        // It fails only if the client has gone.
        let _ = encode(&mut out, &registry).and_then(|()| out.send());
    });
    Body::from_stream(futures::stream::poll_fn(move |context| pieces.poll_recv(context)))
}

struct Pieces {
    piece: String,
    sender: mpsc::Sender<Result<String, Infallible>>,
}

impl Pieces {
    const SIZE: usize = 8 << 10;

    fn send(&mut self) -> fmt::Result {
        let full = std::mem::replace(&mut self.piece, String::with_capacity(Self::SIZE));
        self.sender.blocking_send(Ok(full)).map_err(|_| fmt::Error)
    }
}

impl fmt::Write for Pieces {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.piece.len() + text.len() > Self::SIZE {
            self.send()?;
        }
        self.piece.push_str(text);
        Ok(())
    }
}
