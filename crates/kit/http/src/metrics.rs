//! Counters in Prometheus's text format.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use futures::FutureExt;
use futures::future::BoxFuture;
use kit::{Kind, Outcome, Server, middleware};

const BUCKET_SECONDS: [f64; 8] = [0.001, 0.01, 0.1, 0.5, 1.0, 5.0, 30.0, f64::INFINITY];

#[derive(Default)]
pub struct Metrics(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    responses: BTreeMap<u16, u64>,
    tools: BTreeMap<String, ToolCounts>,
}

#[derive(Default)]
struct ToolCounts {
    outcomes: BTreeMap<&'static str, u64>,
    buckets: [u64; BUCKET_SECONDS.len()],
    seconds: f64,
}

impl Metrics {
    /// Only these tools are counted, so that a caller cannot make up labels.
    pub fn declare(&self, server: &Server) {
        self.counts().tools = server.tools().map(|tool| (tool.name.to_string(), ToolCounts::default())).collect();
    }

    /// The hook that counts tool calls.
    pub fn middleware(
        self: Arc<Self>,
    ) -> impl Fn(middleware::Request, middleware::Next) -> BoxFuture<'static, kit::Result<middleware::Response>> {
        move |request, next| {
            let (metrics, started) = (self.clone(), Instant::now());
            let tool = (request.kind() == Kind::Tool).then(|| request.name().to_owned());
            let record = move |result: &_| {
                tool.iter().for_each(|tool| metrics.record(tool, Outcome::of(result), started.elapsed()))
            };
            next.run(request).inspect(record).boxed()
        }
    }

    pub fn count_response(&self, status: StatusCode) {
        *self.counts().responses.entry(status.as_u16()).or_default() += 1;
    }

    fn record(&self, tool: &str, outcome: Outcome, duration: Duration) {
        if let Some(tool) = self.counts().tools.get_mut(tool) {
            let seconds = duration.as_secs_f64();
            *tool.outcomes.entry(outcome.as_str()).or_default() += 1;
            tool.seconds += seconds;
            for (count, bound) in tool.buckets.iter_mut().zip(BUCKET_SECONDS) {
                *count += u64::from(seconds <= bound);
            }
        }
    }

    fn text(&self) -> String {
        let counts = self.counts();
        let mut text = String::from("# TYPE mcp_http_responses_total counter\n");
        for (status, count) in &counts.responses {
            text += &format!("mcp_http_responses_total{{status=\"{status}\"}} {count}\n");
        }
        text += "# TYPE mcp_tool_calls_total counter\n";
        for (name, tool) in &counts.tools {
            for (outcome, count) in &tool.outcomes {
                text += &format!("mcp_tool_calls_total{{tool={name:?},outcome={outcome:?}}} {count}\n");
            }
        }
        text += "# TYPE mcp_tool_call_seconds histogram\n";
        for (name, tool) in &counts.tools {
            for (count, bound) in tool.buckets.iter().zip(BUCKET_SECONDS) {
                let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".into() };
                text += &format!("mcp_tool_call_seconds_bucket{{tool={name:?},le={bound:?}}} {count}\n");
            }
            text += &format!("mcp_tool_call_seconds_sum{{tool={name:?}}} {}\n", tool.seconds);
            text += &format!("mcp_tool_call_seconds_count{{tool={name:?}}} {}\n", tool.outcomes.values().sum::<u64>());
        }
        text
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub async fn render(State(metrics): State<Arc<Metrics>>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "text/plain; version=0.0.4")], metrics.text())
}
