//! The least that a webhook can do: it reads a review's UID, and allows.

use std::{net::TcpListener, sync::Arc, thread};

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio_rustls::{TlsAcceptor, rustls};

use crate::support::{cluster::Api, guard, objects::With};

#[derive(serde::Deserialize)]
struct Review {
    request: Identified,
}

#[derive(serde::Deserialize)]
struct Identified {
    uid: String,
}

/// Objects with this label go to the webhook that allows all.
pub const LABEL: &str = "example.com/allow-all";

/// Gives the labelled objects to a copy of the guard's configuration, so that both are measured in the same moments.
pub fn share_with_the_guard(api: &Api) {
    let own = api.live(&guard::configuration()).unwrap()["webhooks"].take();
    let selecting = |operator: &str| {
        let selector = json!({"objectSelector": {"matchExpressions": [{"key": LABEL, "operator": operator}]}});
        own.items().iter().map(move |webhook| webhook.clone().with(selector.clone()))
    };
    api.patch(&guard::configuration(), json!({"webhooks": Value::from_iter(selecting("DoesNotExist"))}));
    let client_config = start();
    let copies = selecting("Exists").map(|mut webhook| {
        webhook["clientConfig"] = client_config.clone();
        webhook.with(json!({"failurePolicy": "Fail"}))
    });
    let copy = json!({"metadata": {"name": "allow-all"}, "webhooks": Value::from_iter(copies)});
    api.create(&guard::configuration().with(copy));
}

/// Serves until the process ends. Returns a webhook's `clientConfig`.
#[expect(deprecated, reason = "ring is the provider that kube uses")]
fn start() -> Value {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let key = issued.signing_key.serialize_der().try_into().unwrap();
    let tls =
        rustls::ServerConfig::builder().with_no_client_auth().with_single_cert(vec![issued.cert.der().clone()], key);
    let tls = TlsAcceptor::from(Arc::new(tls.unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    listener.set_nonblocking(true).unwrap();
    let serve = async move {
        let listener = tokio::net::TcpListener::from_std(listener).unwrap();
        while let Ok((stream, _)) = listener.accept().await {
            stream.set_nodelay(true).unwrap();
            let handshake = tls.accept(stream);
            tokio::spawn(async move {
                let stream = TokioIo::new(handshake.await.unwrap());
                http1::Builder::new().serve_connection(stream, service_fn(allow)).await
            });
        }
    };
    thread::spawn(|| tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(serve));
    json!({"url": url, "caBundle": BASE64_STANDARD.encode(issued.cert.pem())})
}

async fn allow(request: http::Request<Incoming>) -> http::Result<http::Response<Full<Bytes>>> {
    let review: Review = serde_json::from_slice(&request.into_body().collect().await.unwrap().to_bytes()).unwrap();
    let response = json!({"uid": review.request.uid, "allowed": true});
    let answer = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response});
    http::Response::builder().header("content-type", "application/json").body(answer.to_string().into())
}
