//! The guard's HTTPS server. Anything in the cluster may connect, so all that a client can take up is bounded.

use std::{convert::Infallible, rc::Rc, sync::Arc, time::Duration};

use bytes::Bytes;
use http::{Method, Request, Response, StatusCode, Uri, header::CONTENT_TYPE};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::{
    body::{Body, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    task::spawn_local,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;

use super::{
    certificate::Certificate,
    gate::{Deadlines, ReviewHandler},
    review::Review,
    status::Decision,
};

/// A stored object has at most 1.5 MiB, and as JSON may take twice that.
const MAX_REVIEW: usize = 4 << 20;
const MAX_BYTES_AT_ONCE: usize = 4 * MAX_REVIEW;
pub const MAX_CONNECTIONS: usize = 256;
const MAX_HEAD: usize = 64 << 10;
/// For a handshake or a body, and for an answer unless the API server says how long it waits.
const PATIENCE: Duration = Duration::from_secs(3);
/// The longest that a webhook can be given.
const MAX_PATIENCE: Duration = Duration::from_secs(30);
/// Where the chart's entry that fails closed sends its requests.
const CLOSED_PATH: &str = "/validate/irreversible";
/// Longer than the API server keeps an idle connection, or it could send on one that is just being closed.
const MAX_IDLE: Duration = Duration::from_secs(120);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

struct Server {
    gate: ReviewHandler,
    room_for_bodies: Arc<Semaphore>,
}

/// It must run in a `LocalSet`.
pub async fn serve(listener: TcpListener, mut certificate: Certificate, gate: ReviewHandler) -> Infallible {
    let server = Rc::new(Server { gate, room_for_bodies: Semaphore::new(MAX_BYTES_AT_ONCE).into() });
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let place = places.clone().acquire_owned().await;
        let Ok((stream, _)) = listener.accept().await else {
            sleep(PAUSE_AFTER_ERROR).await;
            continue;
        };
        let (Some(tls), server) = (certificate.current(), server.clone()) else { continue };
        spawn_local(async move {
            if let Err(error) = server.converse(stream, tls.into()).await {
                tracing::debug!(%error, "a connection to the guard ended");
            }
            drop(place);
        });
    }
}

impl Server {
    async fn converse(self: Rc<Self>, stream: TcpStream, tls: TlsAcceptor) -> anyhow::Result<()> {
        stream.set_nodelay(true)?;
        let stream = timeout(PATIENCE, tls.accept(stream)).await??;
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(MAX_IDLE).max_buf_size(MAX_HEAD);
        let service = service_fn(|request| self.clone().respond(request));
        Ok(http.serve_connection(TokioIo::new(stream), service).await?)
    }

    async fn respond(self: Rc<Self>, request: Request<Incoming>) -> http::Result<Response<Full<Bytes>>> {
        let (decision, head, body) = match self.clone().answer(request).await {
            Ok((decision, json)) => (decision, Response::builder().header(CONTENT_TYPE, "application/json"), json),
            Err(status) => {
                let text = format!("POST an AdmissionReview of at most {} MiB\n", MAX_REVIEW >> 20);
                (Decision::Invalid, Response::builder().status(status), text)
            }
        };
        self.gate.status.count(decision);
        head.body(body.into())
    }

    async fn answer(self: Rc<Self>, request: Request<Incoming>) -> Result<(Decision, String), StatusCode> {
        if request.method() != Method::POST {
            return Err(StatusCode::METHOD_NOT_ALLOWED);
        }
        let deadlines = Deadlines::starting_now(patience(request.uri()));
        let is_by_closed_entry = request.uri().path() == CLOSED_PATH;
        let size = request.body().size_hint().upper().unwrap_or(MAX_REVIEW as u64);
        if size > MAX_REVIEW as u64 {
            return Err(StatusCode::PAYLOAD_TOO_LARGE);
        }
        let reading = async {
            let room = self.room_for_bodies.clone().acquire_many_owned(size as u32).await;
            (room, Limited::new(request.into_body(), MAX_REVIEW).collect().await)
        };
        let (room, body) = timeout(PATIENCE, reading).await.map_err(|_| StatusCode::REQUEST_TIMEOUT)?;
        let body = match body {
            Ok(body) => body.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => return Err(StatusCode::PAYLOAD_TOO_LARGE),
            Err(_) => return Err(StatusCode::BAD_REQUEST),
        };
        // In a task of its own: an API server that hangs up may let the deletion through, which still needs its record.
        let answering = spawn_local(async move {
            let _room = room;
            let mut review = Review::parse(&body).ok_or(StatusCode::BAD_REQUEST)?;
            review.is_by_closed_entry = is_by_closed_entry;
            let (decision, response) = self.gate.answer(&review, deadlines).await;
            Ok((decision, response.to_string()))
        });
        answering.await.unwrap_or(Err(StatusCode::INTERNAL_SERVER_ERROR))
    }
}

/// The API server adds how long it waits to the address.
fn patience(uri: &Uri) -> Duration {
    let mut parameters = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let given =
        parameters.find(|(key, _)| key == "timeout").and_then(|(_, value)| humantime::parse_duration(&value).ok());
    given.unwrap_or(PATIENCE).min(MAX_PATIENCE)
}
