//! Downloads a document.

use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use kit::rest::{self, Reply, Request};
use url::Url;

const TIME_LIMIT: Duration = Duration::from_secs(120);
const MOST_REDIRECTS: usize = 5;

/// The document, and the URL that it came from in the end. No secret of the project is sent.
pub fn download(mut url: Url, max_bytes: usize) -> Result<(Vec<u8>, Url)> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    for _ in 0..=MOST_REDIRECTS {
        let reply = runtime.block_on(get(&url, max_bytes)).map_err(|error| anyhow!("{error}"))?;
        url = reply.url().clone();
        // `kit::rest` stops at a redirect to another origin, which is how many sites serve their files.
        let Some(next) = reply.header("location").filter(|_| reply.status.is_redirection()) else {
            let advice = "If it needs a login, download the document yourself and give its file.";
            ensure!(reply.status.is_success(), "the server answered {}. {advice}", reply.status);
            return Ok((reply.body, url));
        };
        let next = url.join(next)?;
        ensure!(next.scheme() == "https" || next.scheme() == url.scheme(), "it redirects to an address without HTTPS.");
        url = next;
    }
    bail!("it redirects more than {MOST_REDIRECTS} times.")
}

async fn get(url: &Url, max_bytes: usize) -> kit::Result<Reply> {
    let request = Request::from(rest::client()?.get(url.as_str())).time_limit(TIME_LIMIT);
    request.max_body_bytes(max_bytes).if_too_large("No larger document can be imported.").send().await
}
