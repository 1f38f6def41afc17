//! Keeps web pages from reaching the server through their visitor's browser.

use std::time::Duration;

use axum::extract::Request;
use axum::http::header::{HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderName, Method, StatusCode};
use kit_project::address::{ip_address, is_loopback};
use reqwest::Url;
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use crate::options::Options;
use crate::refusal::Refusal;

pub struct Guard {
    hosts: Vec<String>,
    origins: Vec<String>,
}

impl Guard {
    pub fn new(options: &Options, own_url: &Url) -> Self {
        // `Url::origin` would make "null" of a browser extension's scheme.
        let origin = |url: &Url| format!("{}://{}", url.scheme(), url.authority());
        Self {
            hosts: options.allow_host.iter().cloned().chain(own_url.host_str().map(String::from)).collect(),
            origins: options.allow_origin.iter().chain([own_url]).map(origin).collect(),
        }
    }

    pub fn admit(&self, request: &Request) -> Result<(), Refusal> {
        let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let host = header(HOST).unwrap_or_default();
        let known_host = host.parse::<Authority>().is_ok_and(|authority| {
            let name = authority.host();
            // Prometheus reaches a replica by its address, which DNS rebinding cannot fake.
            let is_scrape = request.uri().path() == "/metrics" && ip_address(name).is_some();
            self.hosts.iter().any(|known| name.eq_ignore_ascii_case(known)) || is_loopback(name) || is_scrape
        });
        if !known_host {
            let advice = "To serve it, start the server with --public-url (MCP_PUBLIC_URL) set to its URL, or \
                          with --allow-host (MCP_ALLOW_HOST) for a second name.";
            return Err(Refusal(StatusCode::FORBIDDEN, format!("Host {host:?} is not allowed. {advice}")));
        }
        if let Some(origin) = header(ORIGIN)
            && origin.strip_prefix("http://") != Some(host)
            && !self.origins.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin))
        {
            let advice = "To allow it, start the server with --allow-origin (MCP_ALLOW_ORIGIN).";
            return Err(Refusal(StatusCode::FORBIDDEN, format!("Origin {origin:?} is not allowed. {advice}")));
        }
        Ok(())
    }
}

/// It stands behind the guard, so every origin that reaches it is an allowed one.
pub fn cors() -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::mirror_request())
        // Tools can define `Mcp-Param-*` headers, so no fixed list would do.
        .allow_headers(AllowHeaders::mirror_request())
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE])
        .expose_headers([WWW_AUTHENTICATE, HeaderName::from_static("mcp-session-id")])
        .max_age(Duration::from_secs(600))
}
