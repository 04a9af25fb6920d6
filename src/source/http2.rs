//! Spreads requests that last over as few HTTP/2 connections as the server allows.
//!
//! hyper's pool can't: it puts all on one connection, where those past the server's limit wait for a watch to end.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use futures::FutureExt;
use h2::{Ping, PingPong, Reason, RecvStream, client::SendRequest};
use http::{Request, Response};
use hyper::body::Frame;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::Mutex,
    time::{sleep, timeout},
};
use tower::BoxError;

const PING_INTERVAL: Duration = Duration::from_secs(30);
const PING_TIMEOUT: Duration = Duration::from_secs(20);
/// The windows bound what a burst of events can pile up in memory.
const STREAM_WINDOW: u32 = 256 << 10;
const CONNECTION_WINDOW: u32 = 512 << 10;
/// How many connections may turn one request away before that counts as a failure.
const MAX_ATTEMPTS: usize = 8;

/// One connection. Each open stream holds a clone, and so do the `Http2Connections` while it takes more.
type Http2Connection = Arc<SendRequest<Bytes>>;

/// The connections to one server. It is locked while one is made, so that all who wait meanwhile share that.
#[derive(Default)]
pub struct Http2Connections(Mutex<Pool>);

#[derive(Default)]
struct Pool {
    http2_connections: Vec<Http2Connection>,
    lacks_http2: bool,
}

impl Http2Connections {
    /// `None` if the server doesn't offer HTTP/2, which `dial` tells by giving no socket.
    pub async fn send<Socket, Dialling>(
        &self,
        request: &Request<()>,
        dial: impl Fn() -> Dialling,
    ) -> Result<Option<Response<Http2Body>>, BoxError>
    where
        Socket: AsyncRead + AsyncWrite + Send + Unpin + 'static,
        Dialling: Future<Output = Result<Option<Socket>, BoxError>>,
    {
        let mut retries = 1..MAX_ATTEMPTS;
        loop {
            let Some(connection) = self.with_room(&dial).await? else { return Ok(None) };
            let exchange = async { SendRequest::clone(&connection).send_request(request.clone(), true)?.0.await };
            match exchange.await {
                Err(error) if is_dismissal(&error) && retries.next().is_some() => {}
                result => return Ok(Some(result?.map(|stream| Http2Body { stream, connection }))),
            }
        }
    }

    async fn with_room<Socket, Dialling>(
        &self,
        dial: impl Fn() -> Dialling,
    ) -> Result<Option<Http2Connection>, BoxError>
    where
        Socket: AsyncRead + AsyncWrite + Send + Unpin + 'static,
        Dialling: Future<Output = Result<Option<Socket>, BoxError>>,
    {
        let mut pool = self.0.lock().await;
        pool.http2_connections.retain(|connection| why_closed(connection).is_none());
        let has_room =
            |connection: &&Http2Connection| Arc::strong_count(connection) <= connection.current_max_send_streams();
        let known = pool.http2_connections.iter().find(has_room).cloned();
        if known.is_some() || pool.lacks_http2 {
            return Ok(known);
        }
        let Some(socket) = dial().await? else {
            pool.lacks_http2 = true;
            return Ok(None);
        };
        let connection = open(socket).await?;
        pool.http2_connections.push(connection.clone());
        Ok(Some(connection))
    }
}

async fn open(socket: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) -> Result<Http2Connection, BoxError> {
    let mut builder = h2::client::Builder::new();
    builder.enable_push(false).initial_window_size(STREAM_WINDOW).initial_connection_window_size(CONNECTION_WINDOW);
    let (sender, mut connection) = builder.handshake(socket).await?;
    let mut pings = connection.ping_pong().ok_or("can't ping")?;
    // The server's limit on streams comes before its first pong.
    tokio::select! {
        pong = pings.ping(Ping::opaque()) => pong.map(drop)?,
        end = &mut connection => end?,
    }
    tokio::spawn(async move {
        tokio::select! {
            _ = connection => {}
            () = until_silent(pings) => {}
        }
    });
    Ok(Arc::new(sender))
}

async fn until_silent(mut pings: PingPong) {
    loop {
        sleep(PING_INTERVAL).await;
        if !matches!(timeout(PING_TIMEOUT, pings.ping(Ping::opaque())).await, Ok(Ok(_))) {
            return;
        }
    }
}

/// Why a connection takes no more requests.
fn why_closed(connection: &Http2Connection) -> Option<h2::Error> {
    SendRequest::clone(connection).ready().now_or_never()?.err()
}

/// Whether a healthy server only wants its client on another connection, as it does to spread load.
fn is_dismissal(error: &h2::Error) -> bool {
    error.is_go_away() && error.reason() == Some(Reason::NO_ERROR) || error.reason() == Some(Reason::REFUSED_STREAM)
}

/// An answer that keeps its place on its connection.
pub struct Http2Body {
    stream: RecvStream,
    connection: Http2Connection,
}

impl hyper::body::Body for Http2Body {
    type Data = Bytes;
    type Error = h2::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, h2::Error>>> {
        Poll::Ready(match ready!(self.stream.poll_data(context)) {
            Some(Ok(bytes)) => {
                // It fails only once the stream has ended.
                drop(self.stream.flow_control().release_capacity(bytes.len()));
                Some(Ok(Frame::data(bytes)))
            }
            // A load balancer hangs up some time after its GOAWAY. A watch then goes on as after any other end.
            Some(Err(_)) if why_closed(&self.connection).as_ref().is_some_and(is_dismissal) => None,
            Some(Err(error)) => Some(Err(error)),
            None => None,
        })
    }
}

/// The server is a mock, since a real one can't be made to send a GOAWAY, or to fall silent, at a given moment.
#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use h2::server::SendResponse;
    use http_body_util::BodyExt;
    use tokio::io::{DuplexStream, duplex};

    use super::*;

    type ServerSide = h2::server::Connection<DuplexStream, Bytes>;

    /// Sends a request. The first connection that it makes is served by `first`, and each later one answers all.
    async fn watch<Serving>(
        http2_connections: &Http2Connections,
        first: impl FnOnce(ServerSide) -> Serving + Send + 'static,
    ) -> Http2Body
    where
        Serving: Future<Output = ()> + Send,
    {
        let first = RefCell::new(Some(first));
        let dial = || {
            let (client, server) = duplex(1 << 16);
            let first = first.take();
            tokio::spawn(async move {
                let server = h2::server::handshake(server).await.unwrap();
                if let Some(first) = first { first(server).await } else { answer_all(server).await }
            });
            async { Ok(Some(client)) }
        };
        let request = Request::get("https://127.0.0.1/").body(()).unwrap();
        http2_connections.send(&request, dial).await.unwrap().unwrap().into_body()
    }

    async fn answer_all(mut server: ServerSide) {
        while let Some(Ok((_, mut responder))) = server.accept().await {
            responder.send_response(Response::new(()), false).unwrap().send_data("event".into(), true).unwrap();
        }
    }

    /// Leaves the first request's answer open, and then serves the connection for a second.
    async fn begin_an_answer(server: &mut ServerSide, then: fn(&mut ServerSide)) -> impl Send + use<> {
        let (request, mut responder): (_, SendResponse<Bytes>) = server.accept().await.unwrap().unwrap();
        let body = responder.send_response(Response::new(()), false).unwrap();
        then(server);
        assert!(timeout(Duration::from_secs(1), server.accept()).await.is_err());
        (request, body)
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_that_crosses_a_goaway_is_sent_again() {
        let dismiss = async |mut server: ServerSide| {
            // It answers the first ping, and reads no further.
            drop(server.accept().now_or_never());
            sleep(Duration::from_secs(1)).await;
            server.abrupt_shutdown(Reason::NO_ERROR);
            drop(server.accept().await);
        };
        assert_eq!(watch(&Http2Connections::default(), dismiss).await.collect().await.unwrap().to_bytes(), "event");
    }

    #[rstest::rstest]
    #[case::after_a_goaway(ServerSide::graceful_shutdown, true)]
    #[case::without_one(|_: &mut ServerSide| (), false)]
    #[tokio::test(start_paused = true)]
    async fn hanging_up_is_an_orderly_end_only(#[case] before: fn(&mut ServerSide), #[case] is_orderly: bool) {
        let http2_connections = Http2Connections::default();
        let hang_up = async move |mut server| drop((begin_an_answer(&mut server, before).await, server));
        assert_eq!(watch(&http2_connections, hang_up).await.collect().await.is_ok(), is_orderly);
        assert_eq!(watch(&http2_connections, answer_all).await.collect().await.unwrap().to_bytes(), "event");
    }

    #[tokio::test(start_paused = true)]
    async fn a_silent_connection_is_given_up() {
        let fall_silent = async |mut server| {
            let _open = begin_an_answer(&mut server, |_| ()).await;
            std::future::pending().await
        };
        let http2_connections = Http2Connections::default();
        let started = tokio::time::Instant::now();
        assert!(watch(&http2_connections, fall_silent).await.collect().await.is_err());
        assert_eq!(started.elapsed(), PING_INTERVAL + PING_TIMEOUT);
    }
}
