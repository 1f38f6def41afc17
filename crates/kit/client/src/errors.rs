//! The errors that some caller tells apart from the rest.

use std::error::Error;
use std::fmt;

/// A mistake in the command, which exits with status 2.
#[derive(Debug)]
pub struct UsageError(pub String);

/// The server is working, and answered with a JSON-RPC error.
#[derive(Debug)]
pub struct RpcError(pub rmcp::ErrorData);

/// The server wants a token or another one (401), or one with more scopes (403).
#[derive(Debug)]
pub struct Refusal {
    /// Its `WWW-Authenticate` header.
    pub challenge: Option<String>,
    /// For a 403, the scopes that it wants, with spaces between them.
    pub missing_scope: Option<String>,
}

impl Refusal {
    /// Whether the server says where to sign in.
    pub fn offers_oauth(&self) -> bool {
        self.challenge.as_ref().is_some_and(|challenge| challenge.contains("resource_metadata"))
    }

    /// What it means when the user has only just signed in.
    pub fn after_sign_in(&self) -> String {
        match &self.missing_scope {
            Some(scope) => format!(
                "the server answered 403: it still wants the scope `{scope}`. Ask whoever runs the issuer to grant it."
            ),
            None => format!(
                "the server answered 401 to the token that its issuer has just given ({}). Whoever runs it should \
                 compare the issuer and the audience that it expects with the token's.",
                self.challenge.as_deref().unwrap_or("it gave no reason")
            ),
        }
    }
}

impl fmt::Display for UsageError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl fmt::Display for RpcError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} (error {})", self.0.message, self.0.code.0)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.missing_scope {
            Some(scope) => write!(
                formatter,
                "the server answered 403: the token is valid, but lacks the scope `{scope}`. Get a token that has this \
                 scope, or stop sending yours and sign in with `cargo mcp login --url URL --scope {}`.",
                shlex::try_quote(scope).unwrap_or_default()
            ),
            None => formatter.write_str(
                "the server answered 401: the bearer token is missing or wrong. MCP_TOKEN is sent only to this \
                 project's server. To send a token to another, name its variable with --token-env. For a server with \
                 OAuth, use `cargo mcp login`.",
            ),
        }
    }
}

impl Error for UsageError {}
impl Error for RpcError {}
impl Error for Refusal {}
