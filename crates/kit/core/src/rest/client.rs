//! The shared HTTP client, and the one function that puts a request on the wire.

use std::cell::Cell;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Context as _;
use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Client, Response, StatusCode};

use crate::error::Result;

pub const TIME_LIMIT: Duration = Duration::from_secs(20);
const MOST_REDIRECTS: usize = 5;

tokio::task_local! {
    /// Whether the request being sent may change something. reqwest does not tell a redirect policy the method.
    static IS_WRITE: Cell<bool>;
}

/// The shared client, for what [`Request`](super::Request) cannot build: `Request::from(client()?.post(..))`.
/// It follows redirects only within one origin, so that credentials stay where they were sent.
pub fn client() -> Result<&'static Client> {
    static CLIENT: OnceLock<Client> = OnceLock::new();
    if let Some(client) = CLIENT.get() {
        return Ok(client);
    }
    crate::tls::install_provider();
    let redirects = Policy::custom(follow_or_stop);
    let client = Client::builder().user_agent("mcp-server").timeout(TIME_LIMIT).redirect(redirects).build()?;
    Ok(CLIENT.get_or_init(|| client))
}

fn follow_or_stop(redirect: Attempt) -> Action {
    let visited = redirect.previous();
    let same_origin = visited.iter().all(|url| url.origin() == redirect.url().origin());
    let loses_write = IS_WRITE.try_with(|is_write| {
        // After a 303 the write is done, and only its result is being fetched.
        if redirect.status() == StatusCode::SEE_OTHER {
            is_write.set(false);
        }
        // These two can turn a write into a GET, whose success would pass for that of the write.
        is_write.get() && matches!(redirect.status(), StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND)
    });
    let is_followed = same_origin && visited.len() <= MOST_REDIRECTS && !loses_write.unwrap_or(false);
    if is_followed { redirect.follow() } else { redirect.stop() }
}

/// Every request of this module leaves through here, once for each try.
pub async fn execute(client: &Client, request: reqwest::Request) -> Result<Response> {
    let is_write = Cell::new(!request.method().is_safe());
    #[cfg(feature = "otlp")]
    let response = crate::traces::send(client, request);
    #[cfg(not(feature = "otlp"))]
    let response = client.execute(request);
    Ok(IS_WRITE.scope(is_write, response).await.context("the API did not answer")?)
}
