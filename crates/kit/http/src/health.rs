//! `/healthz` and `/readyz`. They need no token, so they give no detail.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use kit::Server;
use kit::limits::Capacity;
use tokio::sync::Mutex;

/// Anyone can ask, so this keeps a flood of probes from becoming a flood of checks.
const VERDICT_LASTS: Duration = Duration::from_millis(500);

type Verdict = (StatusCode, &'static str);

pub struct Health {
    server: Arc<Server>,
    capacity: Arc<Capacity>,
    /// When the checks last ended, and whether they passed. It is held while they run.
    last_check: Mutex<Option<(Instant, bool)>>,
}

impl Health {
    pub fn new(server: Arc<Server>, capacity: Arc<Capacity>) -> Arc<Self> {
        Arc::new(Self { server, capacity, last_check: Mutex::default() })
    }

    async fn passes_checks(self: Arc<Self>) -> bool {
        let mut last_check = self.last_check.lock().await;
        if let Some((_, passed)) = last_check.filter(|(ended, _)| ended.elapsed() < VERDICT_LASTS) {
            return passed;
        }
        let (checked, had_passed) = (self.server.check_readiness().await, last_check.is_none_or(|(_, passed)| passed));
        match &checked {
            Err(error) if had_passed => tracing::warn!("The server is not ready. {error}"),
            Ok(()) if !had_passed => tracing::info!("The server is ready again."),
            _ => {}
        }
        *last_check = Some((Instant::now(), checked.is_ok()));
        checked.is_ok()
    }
}

/// Fails only if a restart is the remedy.
pub async fn liveness(State(health): State<Arc<Health>>) -> Verdict {
    verdict(!health.capacity.is_stuck(), "As many calls as --max-calls allows are blocked past their time limits.\n")
}

pub async fn readiness(State(health): State<Arc<Health>>) -> Verdict {
    let can_serve = !health.server.is_shutting_down() && !health.capacity.is_stuck();
    // In a task of their own, the checks finish even if the prober gives up.
    verdict(can_serve && tokio::spawn(health.passes_checks()).await.unwrap_or(false), "not ready\n")
}

fn verdict(is_good: bool, otherwise: &'static str) -> Verdict {
    if is_good { (StatusCode::OK, "ok\n") } else { (StatusCode::SERVICE_UNAVAILABLE, otherwise) }
}
