//! The command line. Every flag is also an environment variable.

use std::net::SocketAddr;
use std::time::Duration;

use axum::http::uri::Authority;
use clap::builder::BoolishValueParser;
use clap::{CommandFactory, FromArgMatches, Parser};
use kit::{Result, bail};
use kit_project::address::is_secure;
use reqwest::Url;

/// Serves this project's MCP tools over HTTP. Clients send the bearer token in MCP_TOKEN.
#[derive(Parser)]
#[command(name = "mcp-http-server")]
#[command(
    after_help = "Examples:\n  mcp-http-server\n  MCP_TOKEN=$(openssl rand -hex 32) mcp-http-server --bind 0.0.0.0:9999 --public-url https://mcp.example.com"
)]
pub struct Options {
    /// The address and port to listen on
    #[arg(long, env = "MCP_BIND", value_name = "ADDRESS", default_value = "127.0.0.1:9999")]
    pub bind: SocketAddr,
    /// The URL by which clients reach this server, such as https://mcp.example.com
    #[arg(long, env = "MCP_PUBLIC_URL", value_name = "URL", value_parser = web_url)]
    pub public_url: Option<Url>,
    /// Another name by which clients reach this server, such as a service's; can be repeated
    #[arg(long, env = "MCP_ALLOW_HOST", value_name = "HOST", value_delimiter = ',', value_parser = host_name)]
    pub allow_host: Vec<String>,
    /// A web page's origin that may call this server; can be repeated
    #[arg(long, env = "MCP_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',', value_parser = web_url)]
    pub allow_origin: Vec<Url>,
    /// Accept access tokens (JWTs) from this OAuth authorization server
    #[arg(long, env = "MCP_OAUTH_ISSUER", value_name = "URL")]
    pub oauth_issuer: Option<String>,
    /// The audience that tokens must name, if the issuer cannot use this server's URL; can be repeated
    #[arg(long, env = "MCP_OAUTH_AUDIENCE", value_name = "AUDIENCE", value_delimiter = ',', requires = "oauth_issuer")]
    pub oauth_audience: Vec<String>,
    /// A scope that clients ask for and that every token must hold; can be repeated
    #[arg(long, env = "MCP_OAUTH_SCOPE", value_name = "SCOPE", value_delimiter = ',', requires = "oauth_issuer")]
    oauth_scope: Vec<String>,
    /// Require no scope: any token that the issuer makes for this audience will do
    #[arg(long, env = "MCP_OAUTH_ANY_TOKEN", value_parser = BoolishValueParser::new())]
    pub oauth_any_token: bool,
    /// Have clients ask for the tools' scopes at the first sign-in too, for hosts that cannot ask later
    #[arg(long, env = "MCP_OAUTH_ALL_SCOPES", value_parser = BoolishValueParser::new())]
    pub oauth_all_scopes: bool,
    /// Ask for no token (on a loopback address only)
    #[arg(long, env = "MCP_NO_AUTH", value_parser = BoolishValueParser::new())]
    pub no_auth: bool,
    /// Keep sessions, so that tools can ask questions of clients older than 2026-07-28
    #[arg(long, env = "MCP_SESSIONS", value_parser = BoolishValueParser::new())]
    pub sessions: bool,
    /// Write the log as JSON, one object a line
    #[arg(long, env = "MCP_LOG_JSON", value_parser = BoolishValueParser::new())]
    pub log_json: bool,
    /// The largest request body
    #[arg(long, env = "MCP_MAX_BODY_BYTES", value_name = "BYTES", default_value_t = 4 << 20)]
    pub max_body_bytes: usize,
    /// The most requests in progress at once
    #[arg(long, env = "MCP_MAX_CALLS", value_name = "COUNT", default_value_t = 1024)]
    pub max_calls: u16,
    /// The most open connections
    #[arg(long, env = "MCP_MAX_CONNECTIONS", value_name = "COUNT", default_value_t = 2048)]
    pub max_connections: usize,
    /// The most open sessions, with --sessions
    #[arg(long, env = "MCP_MAX_SESSIONS", value_name = "COUNT", default_value_t = 1000)]
    pub max_sessions: usize,
    /// How long a client may take to send its headers, to send its body, or to read on in a reply
    #[arg(long, env = "MCP_READ_TIMEOUT", value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub read_timeout: Duration,
    /// How long a connection stays open between requests. Keep it above the load balancer's own limit
    #[arg(long, env = "MCP_IDLE_TIMEOUT", value_name = "SECONDS", default_value = "650", value_parser = seconds)]
    pub idle_timeout: Duration,
}

impl Options {
    /// Ends the process after `--help`, `--version` or a mistake.
    pub fn from_command_line(version: &str) -> Self {
        // The version is the team's, not this library's, and clap wants it for good.
        let matches = Self::command().version(&*version.to_owned().leak()).get_matches();
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    /// Whether other machines could reach the server.
    pub fn is_exposed(&self) -> bool {
        !self.bind.ip().is_loopback() || self.public_url.is_some()
    }

    pub fn check(&self, has_token: bool) -> Result<()> {
        let is_exposed = self.is_exposed();
        if self.no_auth && (is_exposed || self.oauth_issuer.is_some()) {
            bail!(
                "--no-auth is for this machine only. It cannot be used with a non-loopback --bind, --public-url \
                 or --oauth-issuer. Leave it out, and set MCP_TOKEN or --oauth-issuer."
            );
        }
        if is_exposed && !has_token && self.oauth_issuer.is_none() {
            bail!(
                "other machines could reach this server. Set MCP_TOKEN to a long random text, or use --oauth-issuer."
            );
        }
        if let Some(issuer) = &self.oauth_issuer {
            if !web_url(issuer).is_ok_and(|url| is_secure(url.scheme(), url.host_str())) {
                bail!("--oauth-issuer must be an https:// URL, or an http:// one on this machine.");
            }
            if self.public_url.is_none() && !self.bind.ip().is_loopback() {
                bail!("--oauth-issuer needs --public-url, the address for which tokens are issued.");
            }
            self.check_scopes()?;
        }
        Ok(())
    }

    /// The scopes that every token must hold. OAuth itself puts spaces between them, so that works too.
    pub fn required_scopes(&self) -> Vec<String> {
        self.oauth_scope.iter().flat_map(|scopes| scopes.split_whitespace()).map(String::from).collect()
    }

    fn check_scopes(&self) -> Result<()> {
        let scopes = self.required_scopes();
        match (scopes.is_empty(), self.oauth_any_token) {
            (true, false) => bail!(
                "--oauth-issuer needs --oauth-scope, a scope that every token must hold. Some issuers give a token \
                 that grants nothing to any application that asks. If every token for this audience is meant to be \
                 let in, say so with --oauth-any-token."
            ),
            (false, true) => bail!("--oauth-any-token cannot be used with --oauth-scope. Leave one of them out."),
            _ => {}
        }
        for scope in scopes {
            if !scope.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"' && byte != b'\\') {
                bail!("--oauth-scope {scope} is not a valid scope. A scope is ASCII text, with no quote or backslash.");
            }
            if scope.ends_with("/.default") {
                bail!("no token ever holds the scope {scope}. For --oauth-scope, name one that the API exposes.");
            }
        }
        Ok(())
    }

    /// The URL of `/mcp` as clients see it.
    pub fn endpoint_url(&self, bound: SocketAddr) -> Result<Url> {
        let host = if bound.ip().is_unspecified() { format!("localhost:{}", bound.port()) } else { bound.to_string() };
        let mut url = self.public_url.clone().map_or_else(|| Url::parse(&format!("http://{host}")), Ok)?;
        let path = url.path().trim_end_matches('/');
        url.set_path(&format!("{}/mcp", path.strip_suffix("/mcp").unwrap_or(path)));
        Ok(url)
    }
}

fn web_url(text: &str) -> Result<Url, &'static str> {
    let is_plain = |url: &Url| url.has_host() && url.username().is_empty() && !text.contains(['?', '#', '*']);
    Url::parse(text.trim())
        .ok()
        .filter(is_plain)
        .ok_or("give a URL like https://example.com, with no wildcard or query")
}

/// The Host check goes by name alone, so a port is dropped.
fn host_name(text: &str) -> Result<String, &'static str> {
    let authority = text.trim().parse::<Authority>().ok().filter(|_| !text.contains(['*', '@']));
    authority
        .map(|authority| authority.host().into())
        .ok_or("give a name like tools.internal, with no scheme or wildcard")
}

fn seconds(text: &str) -> Result<Duration, std::num::ParseIntError> {
    Ok(Duration::from_secs(text.parse::<std::num::NonZeroU32>()?.get().into()))
}
