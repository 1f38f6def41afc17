//! The path of a request: the probes, then Host and Origin, then CORS, then the token, then the route.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::Method;
use axum::http::header::ORIGIN;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, any, get};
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
}

/// A layer covers the routes that were added before it, so the last one is the first that a request meets.
pub fn router(Parts { server, url, guard, auth, endpoint, metrics, team_routes, open_routes }: Parts) -> Router {
    let health = Health::new(server.clone(), endpoint.capacity.clone());
    let gate = Arc::new(Gate { guard, metrics: metrics.clone() });
    let mcp = mcp_route(gate.clone(), endpoint.clone());
    let metadata = any(auth::metadata).with_state(auth.clone());
    let settings = Extension(server.values().clone());
    let team_routes = team_routes::with_helpful_404(team_routes, &url).layer(settings.clone());
    let open_routes = team_routes::within_limits(open_routes, endpoint.clone()).layer(settings);
    let prefix = url.path().strip_suffix("/mcp").unwrap_or_default().to_owned();
    let page = Arc::new(Page { server, url, auth: auth.clone(), endpoint });
    let behind_token = Router::new()
        .route("/metrics", get(metrics::render).with_state(metrics))
        .fallback_service(team_routes)
        .layer(from_fn_with_state(auth, auth::require_token));
    let router = behind_token
        .clone()
        // A path may be open for one method, and need the token for another.
        .merge(open_routes.method_not_allowed_fallback(|request: Request| behind_token.oneshot(request)))
        .route("/", any(page::show).with_state(page))
        .route(METADATA_PATH, metadata.clone())
        .route(&format!("{METADATA_PATH}/"), metadata.clone())
        .route(&format!("{METADATA_PATH}/{{*resource}}"), metadata)
        .layer((from_fn_with_state(gate, pass_gate), guard::cors()))
        .route("/mcp", mcp.clone())
        .route("/mcp/", mcp)
        // Probes come by IP address and carry no token.
        .route("/healthz", any(health::liveness).with_state(health.clone()))
        .route("/readyz", any(health::readiness).with_state(health))
        // This turns the handlers into services once, and not for each request.
        .with_state(());
    prefix::also_under(&prefix, router)
}

/// The endpoint has the same checks as any other route, but as plain calls, which cost less than layers.
fn mcp_route(gate: Arc<Gate>, endpoint: Arc<Endpoint>) -> MethodRouter {
    let answer = async |State(endpoint): State<Arc<Endpoint>>, request: Request| endpoint.answer(request).await;
    let with_cors: MethodRouter = any(answer).layer(guard::cors()).with_state(endpoint.clone());
    let state = Arc::new((gate, endpoint, with_cors));
    any(async move |request: Request| {
        let (gate, endpoint, with_cors) = &*state;
        // Only a browser sends an origin, and only a browser needs CORS.
        if request.method() == Method::POST && !request.headers().contains_key(ORIGIN) {
            gate.pass(request, |request| endpoint.answer(request)).await
        } else {
            gate.pass(request, |request| with_cors.clone().oneshot(request)).await
        }
    })
}

async fn pass_gate(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    gate.pass(request, |request| next.run(request)).await
}

impl Gate {
    async fn pass<Answering>(&self, request: Request, answer: impl FnOnce(Request) -> Answering) -> Response
    where
        Answering: Future<Output: IntoResponse>,
    {
        let response = match self.guard.admit(&request) {
            Ok(()) => answer(request).await.into_response(),
            Err(refusal) => refusal.into_response(),
        };
        self.metrics.count_response(response.status());
        response
    }
}
