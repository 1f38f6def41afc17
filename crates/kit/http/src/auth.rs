//! Finds out who is calling, or tells them how to sign in.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use kit::{Caller, Server};
use reqwest::Url;
use serde_json::json;
use subtle::ConstantTimeEq;

use crate::denial::Denial;
use crate::issuer::Issuer;
use crate::oauth::Verifier;
use crate::options::Options;
use crate::refusal::Refusal;
use crate::scopes::Scopes;

pub const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

pub struct Auth {
    open: bool,
    token: Option<String>,
    token_is_made_up: bool,
    oauth: Option<Verifier>,
    server_name: String,
    url: Url,
}

impl Auth {
    pub fn new(options: &Options, token: Option<String>, url: &Url, server: &Server) -> Self {
        let oauth = options.oauth_issuer.as_ref().map(|issuer| {
            let given = &options.oauth_audience;
            Verifier {
                issuer: Issuer::new(issuer),
                audiences: if given.is_empty() { vec![url.to_string()] } else { given.clone() },
                scopes: Scopes::new(options.required_scopes(), server.scopes(), options.oauth_all_scopes),
            }
        });
        let token_is_made_up = !options.no_auth && token.is_none() && oauth.is_none();
        let made_up = token_is_made_up.then(|| uuid::Uuid::new_v4().simple().to_string());
        Self {
            open: options.no_auth,
            token: made_up.or(token),
            token_is_made_up,
            oauth,
            server_name: server.identity.name.clone(),
            url: url.clone(),
        }
    }

    pub fn made_up_token(&self) -> Option<&str> {
        self.token.as_deref().filter(|_| self.token_is_made_up)
    }

    pub fn is_open(&self) -> bool {
        self.open
    }

    pub fn uses_oauth(&self) -> bool {
        self.oauth.is_some()
    }

    /// Takes the token out of `headers`, so that no tool can pass it on.
    pub async fn identify_by_header(&self, headers: &mut HeaderMap) -> Result<Caller, Denial> {
        let header = headers.remove(AUTHORIZATION);
        let parts = header.as_ref().and_then(|header| header.to_str().ok()?.split_once(' '));
        self.identify(parts.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token)).await
    }

    pub async fn identify(&self, token: Option<&str>) -> Result<Caller, Denial> {
        let named = |id: &str| Ok(Caller::new(id));
        if self.open {
            return named("anonymous");
        }
        let token = token.ok_or(Denial::NoToken)?.trim();
        if self.token.as_ref().is_some_and(|shared| shared.as_bytes().ct_eq(token.as_bytes()).into()) {
            return named("token");
        }
        match &self.oauth {
            Some(oauth) => Box::pin(oauth.verify(token)).await,
            None => Err(Denial::BadToken("it is not this server's MCP_TOKEN")),
        }
    }

    /// Notes the caller in `request`, or says why there is none.
    pub async fn admit(&self, request: &mut Request) -> Result<Arc<Caller>, Denial> {
        let caller = Arc::new(self.identify_by_header(request.headers_mut()).await?);
        request.extensions_mut().insert(caller.clone());
        Ok(caller)
    }

    pub fn challenge(&self, denial: Denial) -> Response {
        self.challenge_with_hint(denial, "")
    }

    fn challenge_with_hint(&self, denial: Denial, hint: &str) -> Response {
        let (status, mut parameters, text) = match &denial {
            Denial::NoToken => {
                let token = if self.uses_oauth() { "an OAuth access token" } else { "the server's MCP_TOKEN" };
                (
                    StatusCode::UNAUTHORIZED,
                    r#"realm="mcp""#.into(),
                    format!("Send `Authorization: Bearer` with {token}."),
                )
            }
            Denial::BadToken(reason) => (
                StatusCode::UNAUTHORIZED,
                format!(r#"error="invalid_token", error_description="{reason}""#),
                format!("The token was refused: {reason}."),
            ),
            Denial::MissingScope { scope, .. } => (
                StatusCode::FORBIDDEN,
                r#"error="insufficient_scope""#.into(),
                format!("This needs the OAuth scope `{scope}`."),
            ),
            // Not a 401, which would make the client throw a good token away.
            Denial::IssuerUnreachable => {
                let text = "The keys of --oauth-issuer cannot be fetched. Try again soon.";
                return Refusal(StatusCode::SERVICE_UNAVAILABLE, text.into()).into_response();
            }
        };
        if let Some(Verifier { scopes, .. }) = &self.oauth {
            let wanted = match &denial {
                Denial::MissingScope { scope, granted } => scopes.to_gain(scope, granted),
                _ => scopes.advertised(),
            };
            if !wanted.is_empty() {
                parameters += &format!(r#", scope="{}""#, wanted.join(" "));
            }
            parameters += &format!(r#", resource_metadata="{}""#, self.metadata_url());
        }
        ([(WWW_AUTHENTICATE, format!("Bearer {parameters}"))], Refusal(status, text + hint)).into_response()
    }

    /// It is beside the endpoint, because a gateway may send us nothing else.
    fn metadata_url(&self) -> String {
        format!("{}{METADATA_PATH}/mcp", self.url.as_str().strip_suffix("/mcp").unwrap_or_default())
    }
}

/// Lets a request for another route than `/mcp` through only with a good token.
pub async fn require_token(State(auth): State<Arc<Auth>>, mut request: Request, next: Next) -> Response {
    match auth.admit(&mut request).await {
        Ok(_) => next.run(request).await,
        Err(denial) => auth.challenge_with_hint(denial, &format!(" The MCP endpoint is {}", auth.url)),
    }
}

pub async fn metadata(State(auth): State<Arc<Auth>>) -> Response {
    let Some(Verifier { issuer, scopes, .. }) = &auth.oauth else {
        return Refusal(
            StatusCode::NOT_FOUND,
            "This server does not use OAuth. To switch it on, start the server with --oauth-issuer.".into(),
        )
        .into_response();
    };
    let mut metadata = json!({
        "resource": auth.url.as_str(),
        "resource_name": auth.server_name,
        "authorization_servers": [issuer.name().await],
        "bearer_methods_supported": ["header"],
    });
    if !scopes.advertised().is_empty() {
        metadata["scopes_supported"] = json!(scopes.advertised());
    }
    Json(metadata).into_response()
}
