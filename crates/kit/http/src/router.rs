//! The path of a request: the probes, then Host and Origin, then CORS, then the token, then the route.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::Method;
use axum::http::header::ORIGIN;
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use axum::{Extension, Router};
use kit::Server;
use reqwest::Url;
use tower::ServiceExt;

use crate::auth::{self, Auth, METADATA_PATH};
use crate::endpoint::Endpoint;
use crate::guard::{self, Guard};
use crate::health::{self, Health};
use crate::metrics::{self, Metrics};
use crate::page::{self, Page};
use crate::{prefix, team_routes};

pub struct Parts {
    pub server: Arc<Server>,
    pub url: Url,
    pub guard: Guard,
    pub auth: Arc<Auth>,
    pub endpoint: Arc<Endpoint>,
    pub metrics: Arc<Metrics>,
    pub team_routes: Router,
    pub open_routes: Router,
}

/// What every request but a probe passes first.
struct Gate {
    guard: Guard,
    metrics: Arc<Metrics>,
    endpoint: Arc<Endpoint>,
    routes: Router,
}

pub fn router(parts: Parts) -> Router {
    let health = Health::new(parts.server.clone(), parts.endpoint.capacity.clone());
    let prefix = parts.url.path().strip_suffix("/mcp").unwrap_or_default().to_owned();
    let gate = any(pass_gate).with_state(Arc::new(Gate::new(parts)));
    let router = Router::new()
        // Probes come by IP address and carry no token.
        .route("/healthz", any(health::liveness).with_state(health.clone()))
        .route("/readyz", any(health::readiness).with_state(health))
        .route("/mcp", gate.clone())
        .fallback_service(gate)
        // This turns the handlers into services once, and not for each request.
        .with_state(());
    prefix::also_under(&prefix, router)
}

async fn pass_gate(State(gate): State<Arc<Gate>>, request: Request) -> Response {
    // Only a browser sends an origin. Any other client's messages need no CORS, and so no second router.
    let is_plain_message =
        request.method() == Method::POST && request.uri().path() == "/mcp" && !request.headers().contains_key(ORIGIN);
    let response = match gate.guard.admit(&request) {
        Err(refusal) => refusal.into_response(),
        Ok(()) if is_plain_message => gate.endpoint.answer(request).await,
        Ok(()) => gate.routes.clone().oneshot(request).await.into_response(),
    };
    gate.metrics.count_response(response.status());
    response
}

impl Gate {
    /// A layer covers the routes that were added before it.
    fn new(Parts { server, url, guard, auth, endpoint, metrics, team_routes, open_routes }: Parts) -> Self {
        let mcp = any(async |State(endpoint): State<Arc<Endpoint>>, request: Request| endpoint.answer(request).await)
            .with_state(endpoint.clone());
        let metadata = any(auth::metadata).with_state(auth.clone());
        let settings = Extension(server.values().clone());
        let team_routes = team_routes::with_helpful_404(team_routes, &url).layer(settings.clone());
        let open_routes = team_routes::within_limits(open_routes, endpoint.clone()).layer(settings);
        let page = Arc::new(Page { server, url, auth: auth.clone(), endpoint: endpoint.clone() });
        let behind_token = Router::new()
            .route("/metrics", get(metrics::render).with_state(metrics.clone()))
            .fallback_service(team_routes)
            .layer(from_fn_with_state(auth, auth::require_token));
        let routes = behind_token
            .clone()
            // A path may be open for one method, and need the token for another.
            .merge(open_routes.method_not_allowed_fallback(|request: Request| behind_token.oneshot(request)))
            // The endpoint checks the token itself.
            .route("/mcp", mcp.clone())
            .route("/mcp/", mcp)
            .route("/", any(page::show).with_state(page))
            .route(METADATA_PATH, metadata.clone())
            .route(&format!("{METADATA_PATH}/"), metadata.clone())
            .route(&format!("{METADATA_PATH}/{{*resource}}"), metadata)
            .layer(guard::cors())
            .with_state(());
        Self { guard, metrics, endpoint, routes }
    }
}
