//! An API's reply, as JSON, as text, as bytes or as a tool's result.

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, LINK, SET_COOKIE};
use reqwest::{Method, Response, StatusCode, Url};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::retry::{is_busy, retry_after};
use crate::content;
use crate::error::{Error, Result};

const QUOTED_CHARACTERS: usize = 300;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// The pictures that models take. Another kind can make a model's API refuse the whole conversation.
const PICTURES: [&str; 4] = ["image/gif", "image/jpeg", "image/png", "image/webp"];

/// An API's whole reply.
pub struct Reply {
    /// The HTTP status.
    pub status: StatusCode,
    /// The headers.
    pub headers: HeaderMap,
    /// The body, as it came.
    pub body: Vec<u8>,
    method: Method,
    url: Url,
}

impl Reply {
    pub(super) fn new(method: Method, mut response: Response, body: Vec<u8>) -> Self {
        let headers = std::mem::take(response.headers_mut());
        Self { status: response.status(), headers, body, method, url: response.url().clone() }
    }

    /// The address that answered, after any redirects. Its query may hold a key.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// A header's value, if the reply has it as ASCII text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body of a successful reply. Otherwise an error with the status and what the API said.
    pub fn bytes(&self) -> Result<&[u8]> {
        if self.status.is_success() {
            return Ok(&self.body);
        }
        let wait = retry_after(&self.headers).map(|wait| wait.as_secs_f64().ceil().max(1.0));
        let advice = match (wait, self.header("location")) {
            (_, Some(place)) if self.status.is_redirection() => {
                format!("\nIt points to {place}, which was not fetched.")
            }
            (Some(1.0), _) => "\nWait 1 second before you try again.".into(),
            (Some(seconds), _) => format!("\nWait {seconds} seconds before you try again."),
            _ if is_busy(self.status) => "\nIt did not say how long to wait. Try again in a minute.".into(),
            _ => String::new(),
        };
        Err(Error::new(format!("The API answered {} for {}: {}{advice}", self.status, self.url.path(), self.quote())))
    }

    /// Like [`Self::bytes`], for UTF-8 text such as CSV.
    pub fn text(&self) -> Result<&str> {
        str::from_utf8(without_mark(self.bytes()?)).map_err(|_| self.unexpected("UTF-8 text"))
    }

    /// Like [`Self::bytes`], for JSON. An empty body counts as `null`.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let body = without_mark(self.bytes()?);
        serde_json::from_slice(if body.is_empty() { b"null" } else { body })
            .map_err(|error| self.unexpected(&format!("the JSON expected ({error})")))
    }

    /// Like [`Self::bytes`], as a tool's result. JSON and other text stay exactly as they came, pictures and
    /// sounds become the protocol's own blocks, and other data is attached as a resource.
    pub fn into_result(self) -> Result<CallToolResult> {
        let body = self.bytes()?;
        let media_type = self.header("content-type").and_then(|header| header.split(';').next());
        let media_type = media_type.unwrap_or("application/octet-stream").trim().to_lowercase();
        let mut blocks = match self.text() {
            _ if body.is_empty() => vec![ContentBlock::text(self.without_body())],
            _ if PICTURES.contains(&media_type.as_str()) => vec![content::image(body, &media_type)],
            _ if media_type.starts_with("audio/") => vec![content::audio(body, &media_type)],
            Ok(text) if !text.contains('\0') => vec![ContentBlock::text(text)],
            _ => {
                // The query is left out, since it may hold a key.
                let address = self.url.origin().ascii_serialization() + self.url.path();
                let data = ResourceContents::blob(BASE64_STANDARD.encode(body), address).with_mime_type(&media_type);
                let summary = format!("The API answered with {} bytes of {media_type}.", body.len());
                vec![ContentBlock::text(summary), ContentBlock::resource(data)]
            }
        };
        blocks.extend(self.next_page().map(|page| ContentBlock::text(format!("There is a next page: {page}"))));
        Ok(CallToolResult::success(blocks))
    }

    /// The address of the next page, if a `Link` header gives one.
    pub fn next_page(&self) -> Option<&str> {
        let headers = self.headers.get_all(LINK).into_iter().filter_map(|header| header.to_str().ok());
        let mut links = headers.flat_map(|header| header.split('<').filter_map(|link| link.split_once('>')));
        let is_next = |about: &str| about.split([';', ',']).any(|part| part.trim().replace('"', "") == "rel=next");
        links.find(|(_, about)| is_next(about)).map(|(address, _)| address)
    }

    /// The status, and the headers that stand in for a body.
    fn without_body(&self) -> String {
        let is_wanted = |name| name == "location" || self.method != Method::GET && self.method.is_safe();
        let headers = self.headers.iter().filter(|(name, _)| is_wanted(name.as_str()) && *name != SET_COOKIE);
        let lines = headers.map(|(name, value)| format!("\n{name}: {}", String::from_utf8_lossy(value.as_bytes())));
        format!("The API answered {}, with no body.{}", self.status, lines.collect::<String>())
    }

    fn unexpected(&self, wanted: &str) -> Error {
        Error::new(format!("The API's reply for {} is not {wanted}: {}", self.url.path(), self.quote()))
    }

    /// The start of the body, for an error.
    fn quote(&self) -> String {
        // Redact first, since cutting could leave half a secret; and undo the API's own JSON escapes.
        let json = serde_json::from_slice::<Value>(&self.body);
        let text = json.map_or_else(|_| String::from_utf8_lossy(&self.body), |json| json.to_string().into());
        let quoted: String = crate::secrets::redact(text.trim()).chars().take(QUOTED_CHARACTERS).collect();
        if quoted.is_empty() { "(no body)".into() } else { quoted }
    }
}

fn without_mark(body: &[u8]) -> &[u8] {
    body.strip_prefix(BYTE_ORDER_MARK).unwrap_or(body)
}
