//! The Streamable HTTP transport, and what its errors mean to the user.

use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use futures::StreamExt;
use futures::stream::BoxStream;
use kit_project::token::is_local;
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use rmcp::RoleClient;
use rmcp::model::ClientJsonRpcMessage;
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse,
};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport, Transport};
use sse_stream::Sse;

use crate::errors::Refusal;
use crate::sign_in::CurrentToken;
use crate::terminal::shorten;
use crate::unreadable::{self, Detector};

type HttpError = StreamableHttpError<reqwest::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;

/// A client for `url`. It follows no redirect, which could carry a header to another host.
pub fn client(url: &Url) -> Result<reqwest::Client> {
    let mut client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    if is_local(url) {
        client = client.no_proxy();
    }
    if url.scheme() == "http" {
        // Loading the system's certificates takes longer than a whole call.
        client = client.tls_certs_only([]);
    }
    Ok(client.build()?)
}

pub fn transport(
    url: &Url,
    headers: &BTreeMap<String, String>,
    token: CurrentToken,
    detector: &Detector,
) -> Result<impl Transport<RoleClient> + use<>> {
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    for (name, value) in headers {
        let advice = || format!("the header {name} cannot be sent. Look for a line break or control character in it");
        config.custom_headers.insert(name.parse().with_context(advice)?, value.trim().parse().with_context(advice)?);
    }
    let client = InspectingClient { client: client(url)?, token, detector: detector.clone() };
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

pub fn explain(failure: &DynamicTransportError) -> anyhow::Error {
    // rmcp has no type for a 401 or 403 without a challenge, or for a body that is not JSON. Tests pin its texts.
    match failure.error.downcast_ref::<HttpError>() {
        Some(HttpError::AuthRequired(error)) => {
            Refusal { challenge: Some(error.www_authenticate_header.clone()), missing_scope: None }.into()
        }
        Some(HttpError::InsufficientScope(error)) => match &error.required_scope {
            Some(scope) => {
                Refusal { challenge: Some(error.www_authenticate_header.clone()), missing_scope: Some(scope.clone()) }
                    .into()
            }
            None => anyhow!(
                "the server answered 403: the token does not allow this ({}). Ask whoever runs the server which \
                 scope it needs.",
                error.www_authenticate_header
            ),
        },
        Some(HttpError::UnexpectedServerResponse(text)) if text.starts_with("HTTP 401") => {
            Refusal { challenge: None, missing_scope: None }.into()
        }
        Some(HttpError::UnexpectedServerResponse(text)) if text.starts_with("HTTP 403") => {
            anyhow!("the server does not allow this request ({}).", shorten(text.trim(), 400))
        }
        Some(HttpError::UnexpectedServerResponse(text)) if text.starts_with("could not parse JSON") => {
            unreadable::error(shorten(text, 400))
        }
        _ => anyhow!(
            "the server cannot be used ({}). Check that it is running, and that the URL ends in its MCP path, \
             often /mcp.",
            causes(&*failure.error)
        ),
    }
}

/// An error and its causes, on one short line.
fn causes(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| (*error).source()).map(ToString::to_string);
    let text = causes.collect::<Vec<_>>().join(": ");
    shorten(&text.split_whitespace().collect::<Vec<_>>().join(" "), 400)
}

/// rmcp's reqwest client, with the sign-in's current token, and with each event of a stream shown to the [`Detector`].
#[derive(Clone)]
struct InspectingClient {
    client: reqwest::Client,
    token: CurrentToken,
    detector: Detector,
}

impl InspectingClient {
    /// The user has signed in to this very server, so that token takes the place of `MCP_TOKEN`.
    fn sign(&self, headers: &mut Headers) -> Option<String> {
        self.token.get().inspect(|_| drop(headers.remove(&AUTHORIZATION)))
    }

    fn inspect(&self, events: Events) -> Events {
        let detector = self.detector.clone();
        let inspected = events.inspect(move |event| {
            if let Ok(Sse { data: Some(data), .. }) = event {
                detector.inspect(data.as_bytes());
            }
        });
        inspected.boxed()
    }
}

impl StreamableHttpClient for InspectingClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        mut headers: Headers,
    ) -> Result<StreamableHttpPostResponse, HttpError> {
        let token = self.sign(&mut headers);
        Ok(match self.client.post_message(uri, message, session, token, headers).await? {
            StreamableHttpPostResponse::Sse(events, session) => {
                StreamableHttpPostResponse::Sse(self.inspect(events), session)
            }
            other => other,
        })
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        mut headers: Headers,
    ) -> Result<Events, HttpError> {
        let token = self.sign(&mut headers);
        Ok(self.inspect(self.client.get_stream(uri, session, last_event, token, headers).await?))
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        mut headers: Headers,
    ) -> Result<(), HttpError> {
        let token = self.sign(&mut headers);
        self.client.delete_session(uri, session, token, headers).await
    }
}
