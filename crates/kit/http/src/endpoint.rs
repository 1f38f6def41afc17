//! `/mcp`: checks the token, applies the limits, and leaves the protocol to rmcp.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use futures::future::BoxFuture;
use kit::limits::{self, Capacity};
use kit::{Admission, Caller, CancellationToken, Server};
use kit_project::Envelope;
use rmcp::ServerHandler;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use crate::accept::{Accepts, is_stream};
use crate::auth::Auth;
use crate::body::{BodyLimits, hold_until_sent};
use crate::denial::Denial;
use crate::options::Options;
use crate::refusal::Refusal;
use crate::sessions::Sessions;
use crate::shortcut::Shortcut;

/// A slot is freed just after its reply is sent, which may be after the same client's next request has come.
const TIME_FOR_A_SLOT: Duration = Duration::from_millis(50);

pub struct Endpoint {
    rmcp: Box<dyn Fn(Request) -> BoxFuture<'static, Response> + Send + Sync>,
    shortcut: Option<Shortcut>,
    auth: Arc<Auth>,
    sessions: Option<Arc<Sessions>>,
    pub capacity: Arc<Capacity>,
    pub body_limits: BodyLimits,
    /// Ends the event streams that belong to no call, and so would never end by themselves.
    pub end_streams: CancellationToken,
}

impl Endpoint {
    pub fn new(options: &Options, auth: Arc<Auth>, server: Arc<Server>) -> Self {
        Self {
            shortcut: Some(Shortcut::new(server.clone(), options.sessions)),
            ..Self::for_handler(options, auth, server)
        }
    }

    /// A handler of the team's may use anything of rmcp's, so every request goes through rmcp's transport.
    pub fn for_handler(options: &Options, auth: Arc<Auth>, handler: impl ServerHandler + Clone) -> Self {
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(options.sessions)
            .with_json_response(true)
            .with_max_request_body_bytes(options.max_body_bytes)
            // The guard has checked Host and Origin, for every route.
            .disable_allowed_hosts();
        let mut manager = LocalSessionManager::default();
        // Replies that are kept for a client to fetch again would have no bound.
        manager.session_config.completed_cache_ttl = Duration::ZERO;
        let (manager, capacity) = (Arc::new(manager), Capacity::new(options.max_calls.into()));
        let service = Arc::new(StreamableHttpService::new(move || Ok(handler.clone()), manager.clone(), config));
        Self {
            rmcp: Box::new(move |request| {
                let service = service.clone();
                Box::pin(async move { service.handle(request).await.map(Body::new) })
            }),
            shortcut: None,
            auth,
            sessions: options.sessions.then(|| Sessions::new(manager, capacity.clone(), options.max_sessions)),
            capacity,
            body_limits: BodyLimits { max_bytes: options.max_body_bytes, read_timeout: options.read_timeout },
            end_streams: CancellationToken::new(),
        }
    }

    /// Checks the token, and answers.
    pub async fn answer(&self, mut request: Request) -> Response {
        let caller = match self.auth.admit(&mut request).await {
            Ok(caller) => caller,
            Err(denial) => return self.auth.challenge(denial),
        };
        if let Some(Err(refusal)) =
            self.sessions.as_ref().map(|sessions| sessions.check_owner(request.headers(), &caller.id))
        {
            return refusal.into_response();
        }
        if request.method() == Method::POST {
            self.answer_message(request, caller).await.into_response()
        } else {
            self.answer_other_method(request).await
        }
    }

    async fn answer_message(&self, request: Request, caller: Arc<Caller>) -> Result<Response, Refusal> {
        let (mut head, body) = request.into_parts();
        let accepts = Accepts::take(&mut head.headers)?;
        let permit = self.capacity.permit();
        let mut message = self.body_limits.read(body, &permit).await?;
        let memory = limits::inspect(&mut message).map_err(|text| Refusal(StatusCode::PAYLOAD_TOO_LARGE, text))?;
        permit.reserve(memory)?;
        if let Err(busy) = limits::wait_for_room(TIME_FOR_A_SLOT, || permit.take_slot()).await {
            // An answer or a cancellation must get in even now, since it is what frees a slot.
            let envelope = Envelope::of(&message);
            if envelope.has_method && envelope.id.is_some() {
                return Err(busy.into());
            }
        }
        let admission = Admission::new(caller, Some(permit), accepts != Accepts::Json);
        head.extensions.insert(admission.clone());

        let plain_call =
            self.shortcut.as_ref().and_then(|shortcut| Some((shortcut, shortcut.recognise(&head.headers, &message)?)));
        let response = match plain_call {
            Some((shortcut, call)) => {
                drop(message);
                shortcut.answer(call, head, &admission).await
            }
            None => (self.rmcp)(Request::from_parts(head, message.into())).await,
        };
        if let Some(sessions) = &self.sessions {
            sessions.register(response.headers(), &admission.caller.id, memory).await?;
        }
        let response = accepts.convert(response).await;
        Ok(match admission.missing_scope.get() {
            Some(scope) => self.auth.challenge(Denial::MissingScope {
                scope: scope.to_string(),
                granted: admission.caller.scopes.clone().unwrap_or_default(),
            }),
            None => hold_until_sent(response, admission).await,
        })
    }

    async fn answer_other_method(&self, request: Request) -> Response {
        // OpenAI's client ends a session and then goes on using it. With none kept, both can succeed.
        let is_current = request.headers().get("mcp-protocol-version").is_some_and(|revision| revision >= "2026-07-28");
        if request.method() == Method::DELETE && self.sessions.is_none() && !is_current {
            return StatusCode::OK.into_response();
        }
        let response = (self.rmcp)(request).await;
        if !is_stream(&response) {
            return response;
        }
        let shutdown = self.end_streams.clone().cancelled_owned();
        response.map(|body| Body::from_stream(body.into_data_stream().take_until(shutdown)))
    }
}
