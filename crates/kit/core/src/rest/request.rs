//! Builds a request, and sends it.

use std::mem::take;
use std::time::Duration;

use anyhow::Context as _;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::BoxFuture;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, COOKIE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, RequestBuilder};
use rmcp::model::CallToolResult;
use serde::Serialize;
use serde_json::{Value, json};

use super::body::Body;
use super::client::client;
use super::reply::Reply;
use super::style::Style;
use super::url::{extend_query, fill_template, url};
use super::{narrowing, retry};
use crate::bail;
use crate::error::{Error, Result};
use crate::json::to_value;

const MAX_BODY_BYTES: usize = 4 << 20;
/// This still fits a tool's usual limit of 1 MiB once it is written as Base64 or as a JSON string.
const MAX_FORWARDED_BYTES: usize = 750_000;

/// A request to an API. Each value is sent only where its method puts it, and `None` is never sent.
/// A mistake in a value is reported when the request is sent.
#[must_use]
pub struct Request {
    target: Target,
    path_values: Value,
    query: Vec<String>,
    headers: HeaderMap,
    cookies: Vec<String>,
    body: Option<Body>,
    time_limit: Option<Duration>,
    max_body_bytes: Option<usize>,
    retries: u32,
    /// The names of the parameters, and of those that were not given, for advice on a reply that is too large.
    names: Vec<String>,
    unused: Vec<String>,
    advice: Option<String>,
    mistake: Option<Error>,
}

enum Target {
    Template { method: Method, base: String, path: String },
    Builder(Box<RequestBuilder>),
}

/// Prepares a GET of `base` + `path`. Each `{field}` in `path` is filled in from `arguments`, and
/// the remaining fields go into the query. A value can never add a segment or a parameter.
pub fn get(base: &str, path: &str, arguments: &impl Serialize) -> Result<Request> {
    let arguments = to_value(arguments)?;
    let mut request = Request::from(client()?.get(url(base, path, &arguments)?));
    for (name, value) in arguments.as_object().into_iter().flatten() {
        request.note_parameter(name, value);
    }
    Ok(request)
}

impl From<RequestBuilder> for Request {
    fn from(builder: RequestBuilder) -> Self {
        Self::to(Target::Builder(Box::new(builder)))
    }
}

impl Request {
    /// A request for `base` + `path`, in which [`Self::path`] fills each `{name}`.
    pub fn new(method: Method, base: &str, path: &str) -> Self {
        Self::to(Target::Template { method, base: base.into(), path: path.into() })
    }

    /// Fills `{name}` in the path. The value can never add a segment or a parameter.
    pub fn path(self, name: &str, value: impl Serialize) -> Self {
        self.with_value(name, to_value(&value), &|request, value| request.path_values[name] = value)
    }

    /// Adds a parameter to the query. A list repeats the name.
    pub fn query(self, name: &str, value: impl Serialize) -> Self {
        self.query_as(name, value, Style::Repeat)
    }

    /// Like [`Self::query`], for an API that wants a list or an object in another style.
    pub fn query_as(self, name: &str, value: impl Serialize, style: Style) -> Self {
        self.with_value(name, to_value(&value), &|request, value| {
            request.note_parameter(name, &value);
            request.query.extend(style.encoded(name, &value));
        })
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.add_header(name, value);
        self
    }

    /// Adds a header from an argument of any type. A list is joined with commas.
    pub fn header_value(self, name: &str, value: impl Serialize) -> Self {
        self.with_value(name, to_value(&value), &|request, value| {
            for (_, text) in Style::Comma.plain(name, &value) {
                request.add_header(name, &text);
            }
        })
    }

    /// Adds a cookie. Characters that a cookie cannot hold are percent-encoded.
    pub fn cookie(self, name: &str, value: impl Serialize) -> Self {
        const UNSAFE: &percent_encoding::AsciiSet =
            &percent_encoding::CONTROLS.add(b' ').add(b'"').add(b';').add(b'\\');
        let encode = |text: &str| percent_encoding::utf8_percent_encode(text, UNSAFE).to_string();
        self.with_value(name, to_value(&value), &|request, value| {
            let pairs = Style::Comma.plain(name, &value).into_iter();
            request.cookies.extend(pairs.map(|(name, text)| format!("{}={}", encode(&name), encode(&text))));
        })
    }

    /// Sets the body. Its `Content-Type` is sent unless [`Self::header`] gives another.
    pub fn body(mut self, body: Body) -> Self {
        self.names.extend_from_slice(&body.names);
        Self { body: Some(body), ..self }
    }

    /// Sends `token` as the bearer token.
    pub fn bearer(self, token: &str) -> Self {
        self.header("authorization", &format!("Bearer {token}"))
    }

    /// Sends `USER:PASSWORD` by Basic authentication. With no colon, the password is empty.
    pub fn basic(self, credentials: &str) -> Self {
        let colon = if credentials.contains(':') { "" } else { ":" };
        self.header("authorization", &format!("Basic {}", BASE64_STANDARD.encode(format!("{credentials}{colon}"))))
    }

    /// How long the request may take, with its retries. The default is 20 seconds.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// The largest reply. The default is 4 MiB for [`Self::send`], and 750,000 bytes for [`Self::forward`].
    pub fn max_body_bytes(self, max_body_bytes: usize) -> Self {
        Self { max_body_bytes: Some(max_body_bytes), ..self }
    }

    /// What the model is told to do if the reply is too large. The default names the request's parameters.
    pub fn if_too_large(self, advice: &str) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    /// How often a GET, HEAD or OPTIONS is tried again after the status 429 or 503. The default is 2.
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Sends the request, and gives the reply to the model as it came. See [`Reply::into_result`].
    pub async fn forward(mut self) -> Result<CallToolResult> {
        self.max_body_bytes.get_or_insert(MAX_FORWARDED_BYTES);
        self.send().await?.into_result()
    }

    /// Sends the request. Any status counts as a reply; the methods of [`Reply`] are what check it.
    pub fn send(self) -> BoxFuture<'static, Result<Reply>> {
        // As an `async fn`, all of this would be compiled again in each tool crate, and be part of each tool's future.
        Box::pin(self.exchange())
    }

    async fn exchange(mut self) -> Result<Reply> {
        let (limit, retries) = (self.max_body_bytes.unwrap_or(MAX_BODY_BYTES), self.retries);
        let (advice, names, unused) = (self.advice.take(), take(&mut self.names), take(&mut self.unused));
        let (client, request) = self.build()?;
        let method = request.method().clone();
        let mut response = retry::send(&client, request, retries).await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.context("the API's reply broke off")? {
            body.extend_from_slice(&chunk);
            if body.len() > limit {
                let status = response.status();
                let advice = advice.unwrap_or_else(|| narrowing::advice(&names, &unused));
                let outcome = match (status.is_success(), method.is_safe()) {
                    (true, true) => advice,
                    (true, false) => format!("The request itself was carried out. If it only reads: {advice}"),
                    (false, _) => format!("Its status is {status}."),
                };
                bail!("The API's reply is over the limit of {limit} bytes. {outcome}");
            }
        }
        Ok(Reply::new(method, response, body))
    }

    fn to(target: Target) -> Self {
        Self {
            target,
            path_values: json!({}),
            query: Vec::new(),
            headers: HeaderMap::new(),
            cookies: Vec::new(),
            body: None,
            time_limit: None,
            max_body_bytes: None,
            retries: retry::RETRIES,
            names: Vec::new(),
            unused: Vec::new(),
            advice: None,
            mistake: None,
        }
    }

    fn with_value(mut self, name: &str, value: Result<Value>, add: &dyn Fn(&mut Self, Value)) -> Self {
        match value {
            Ok(value) => add(&mut self, value),
            Err(mistake) => self.refuse(format!("`{name}` is not valid. {mistake}")),
        }
        self
    }

    fn note_parameter(&mut self, name: &str, value: &Value) {
        self.names.push(name.into());
        if value.is_null() {
            self.unused.push(name.into());
        }
    }

    fn add_header(&mut self, name: &str, value: &str) {
        match (HeaderName::try_from(name), HeaderValue::from_bytes(value.as_bytes())) {
            (Ok(name), Ok(mut value)) => {
                // Any header may hold a key, and this keeps it out of `Debug` output.
                value.set_sensitive(true);
                self.headers.append(name, value);
            }
            (Err(_), _) => self.refuse(format!("{name:?} cannot be the name of a header.")),
            (_, Err(_)) => self.refuse(format!("The header `{name}` cannot hold a line break or a control character.")),
        }
    }

    fn refuse(&mut self, mistake: String) {
        self.mistake.get_or_insert(Error::new(mistake));
    }

    fn build(mut self) -> Result<(Client, reqwest::Request)> {
        if !self.cookies.is_empty() {
            self.add_header(COOKIE.as_str(), &self.cookies.join("; "));
        }
        if let Some(mistake) = self.mistake {
            return Err(mistake);
        }
        let builder = match self.target {
            Target::Builder(builder) => *builder,
            Target::Template { method, base, path } => {
                client()?.request(method, fill_template(&base, &path, &self.path_values)?)
            }
        };
        let (client, request) = builder.headers(self.headers).build_split();
        let mut request = request.context("the request cannot be sent")?;
        extend_query(request.url_mut(), &self.query);
        if let Some((media_type, bytes)) = self.body.map(Body::encode).transpose()?.flatten() {
            let media_type = HeaderValue::try_from(media_type).context("the media type is not valid")?;
            request.headers_mut().entry(CONTENT_TYPE).or_insert(media_type);
            *request.body_mut() = Some(bytes.into());
        }
        // Some servers refuse these methods without a length, even when there is no body.
        let is_empty = request.body().is_none_or(|body| body.as_bytes() == Some(b""));
        if is_empty && [Method::POST, Method::PUT, Method::PATCH].contains(request.method()) {
            request.headers_mut().insert(CONTENT_LENGTH, 0.into());
        }
        if self.time_limit.is_some() {
            *request.timeout_mut() = self.time_limit;
        }
        Ok((client, request))
    }
}
