//! A stand-in for an outside HTTP API.

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, HeaderName, Method, StatusCode, Uri};
use axum::response::IntoResponse;
use percent_encoding::percent_decode_str;
use serde_json::Value;

/// A server on a free loopback port. It lives until the test's runtime ends.
pub struct MockApi {
    /// Its base URL, such as `http://127.0.0.1:49152`.
    pub url: String,
    requests: Arc<Mutex<Vec<SeenRequest>>>,
}

/// A request that a [`MockApi`] received.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SeenRequest {
    /// The method, which can be compared with a string such as `"POST"`.
    pub method: Method,
    /// The path and query, as sent.
    pub target: String,
    /// The headers.
    pub headers: HeaderMap,
    /// The body, as text.
    pub body: String,
    /// The body, as sent.
    pub bytes: Vec<u8>,
}

/// What a [`MockApi`] answers.
#[derive(Clone, Debug)]
#[must_use]
pub struct MockReply {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl MockApi {
    /// Gives every request the same answer.
    pub async fn answering(status: u16, body: impl ToString) -> Self {
        let body = body.to_string();
        Self::start(move |_| (status, body.clone())).await
    }

    /// Answers each request with the status and body that `answer` gives.
    /// The body of a redirect is also its `Location`, and one that begins `data:` is an event stream.
    pub async fn start(answer: impl Fn(&SeenRequest) -> (u16, String) + Send + Sync + 'static) -> Self {
        Self::replying(move |request| {
            let (status, body) = answer(request);
            let media_type = if body.starts_with("data:") { "text/event-stream" } else { "text/plain; charset=utf-8" };
            let reply = MockReply::new(status, body.as_str()).header("content-type", media_type);
            if reply.status.is_redirection() { reply.header("location", &body) } else { reply }
        })
        .await
    }

    /// Answers each request with the reply that `answer` gives, which can have headers and a binary body.
    pub async fn replying(answer: impl Fn(&SeenRequest) -> MockReply + Send + Sync + 'static) -> Self {
        Self::serve(Arc::new(answer))
    }

    /// It is neither generic nor `async`, so axum's server is compiled here once, and not for every test.
    fn serve(answer: Arc<dyn Fn(&SeenRequest) -> MockReply + Send + Sync>) -> Self {
        crate::tls::install_provider();
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let seen = requests.clone();
        let handler = async move |method: Method, uri: Uri, headers: HeaderMap, bytes: Bytes| {
            let body = String::from_utf8_lossy(&bytes).into();
            let request = SeenRequest { method, target: uri.to_string(), headers, body, bytes: bytes.into() };
            let reply = answer(&request);
            seen.lock().expect("no panic under the lock").push(request);
            (reply.status, reply.headers, reply.body).into_response()
        };
        let listener = listen().expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("a bound port"));
        let app = axum::Router::new().fallback(handler).layer(DefaultBodyLimit::disable());
        tokio::spawn(axum::serve(listener, app).into_future());
        Self { url, requests }
    }

    /// The requests received so far, oldest first.
    pub fn requests(&self) -> Vec<SeenRequest> {
        self.requests.lock().expect("no panic under the lock").clone()
    }

    /// The request received, of which there must be exactly one.
    #[track_caller]
    pub fn only_request(&self) -> SeenRequest {
        let mut requests = self.requests();
        assert_eq!(requests.len(), 1, "one request was expected, but the API got {requests:#?}");
        requests.remove(0)
    }
}

impl MockReply {
    /// A reply with this status, and a body of text or bytes.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        let status = StatusCode::from_u16(status).expect("a valid status");
        Self { status, headers: HeaderMap::new(), body: body.into() }
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        let name = HeaderName::try_from(name).expect("a valid header name");
        self.headers.append(name, value.parse().expect("a valid header value"));
        self
    }
}

impl SeenRequest {
    /// The path, decoded.
    pub fn path(&self) -> String {
        decode(self.target.split('?').next().unwrap_or_default())
    }

    /// The query's parameters in their order, each decoded and written as `name=value`.
    pub fn query(&self) -> Vec<String> {
        pairs(self.target.split_once('?').map_or("", |(_, query)| query))
    }

    /// The body, which must be JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("the body is not JSON ({error}): {}", self.body))
    }

    /// The fields of a URL-encoded or multipart form, as [`Self::query`] gives them. A file's value is its contents.
    pub fn form(&self) -> Vec<String> {
        let media_type = self.headers.get("content-type").and_then(|header| header.to_str().ok());
        let Some((_, boundary)) = media_type.and_then(|text| text.split_once("boundary=")) else {
            return pairs(&self.body);
        };
        let field = |part: &str| {
            let (head, contents) = part.split_once("\r\n\r\n")?;
            let (name, _) = head.split_once("; name=\"")?.1.split_once('"')?;
            Some(format!("{}={}", decode(name), contents.strip_suffix("\r\n")?))
        };
        self.body.split(&format!("--{boundary}")).filter_map(field).collect()
    }
}

fn listen() -> std::io::Result<tokio::net::TcpListener> {
    let socket = tokio::net::TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    socket.listen(1024)
}

fn pairs(encoded: &str) -> Vec<String> {
    encoded.split('&').filter(|pair| !pair.is_empty()).map(|pair| decode(&pair.replace('+', " "))).collect()
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}
