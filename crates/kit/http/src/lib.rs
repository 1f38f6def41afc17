//! The HTTP server, as a library. [`HttpServer`] is the whole of its `main`.
//!
//! It is an axum `Router` with tower layers. `router.rs` has the path of a request.
#![warn(missing_docs)]

mod accept;
mod auth;
mod body;
mod connection;
mod denial;
mod endpoint;
mod guard;
mod health;
mod issuer;
mod listener;
mod metrics;
mod oauth;
mod options;
mod page;
mod prefix;
mod refusal;
mod router;
mod scopes;
mod self_wake;
mod server;
mod sessions;
mod shortcut;
mod signatures;
mod team_routes;
mod token;

pub use server::HttpServer;
