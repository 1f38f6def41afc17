//! Your own routes, beside `/mcp`.

use axum::Router;

/// These sit behind the same Host, Origin and token checks as `/mcp`. For example:
///
/// ```text
/// Router::new().route("/whoami", get(async |Extension(caller): Extension<Arc<Caller>>| caller.id.clone()))
/// ```
pub fn routes() -> Router {
    Router::new()
}
