//! What an import tells its user, besides the files that it changed.

use anyhow::Result;
use kit_project::describe::Setting;
use kit_tasks::generator::http::Method;
use kit_tasks::say;
use url::{Host, Url};

use crate::text::printable;
use crate::tool::Tool;

/// Cursor has been reported to take 40 tools, and VS Code takes 128.
const MOST_TOOLS_FOR_ALL_HOSTS: usize = 40;
/// About 50,000 tokens, which a model reads before every message.
const LARGE_LIST_BYTES: usize = 200_000;
const BYTES_IN_A_TOKEN: usize = 4;

#[derive(Default)]
pub struct Report {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub edited: usize,
    pub skipped: usize,
    /// What the document now says otherwise than at the last import.
    pub changes: Vec<String>,
    pub settings: Vec<Setting>,
    /// The crate's imported tools, old and new, and about what they take in the tool list.
    pub listed_tools: usize,
    pub listed_bytes: usize,
    /// All tools of the server, once the import is done.
    pub server_tools: usize,
    /// A call to try, as `cargo mcp` takes it.
    pub first_call: Option<String>,
}

impl Report {
    pub fn skip(&mut self, operation: &str, reason: &anyhow::Error) {
        eprintln!("{}", printable(&format!("skipped {operation}: {}.", format!("{reason:#}").trim_end_matches('.'))));
        self.skipped += 1;
    }

    /// Remembers `tool` as the one to try, if it is the first that is harmless and needs no arguments.
    pub fn consider_calling(&mut self, tool: &Tool) {
        if tool.request.method == Method::Get && tool.blueprint.arguments.iter().all(|argument| argument.optional) {
            self.first_call.get_or_insert(format!("call {}", tool.blueprint.name));
        }
    }

    pub fn print(&self, is_dry_run: bool) -> Result<()> {
        if !self.changes.is_empty() {
            say!("\nThe document has changed since the last import:");
            for change in &self.changes {
                say!("  {}", printable(change));
            }
        }
        let counts = [
            (self.added, "added"),
            (self.updated, "updated"),
            (self.unchanged, "unchanged"),
            (self.edited, "left as you edited them"),
            (self.skipped, "skipped"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
        say!("\nTools{}: {}.", if is_dry_run { " (a dry run)" } else { "" }, counts.collect::<Vec<_>>().join(", "));
        for setting in &self.settings {
            say!("{}: {}", setting.name, setting.default.as_ref().unwrap_or(&setting.description));
        }
        say!(
            "This crate's imported tools ({}) take about {} KB of the tool list, or {} tokens. The server has {} tools.",
            self.listed_tools,
            self.listed_bytes.div_ceil(1000),
            (self.listed_bytes / BYTES_IN_A_TOKEN).next_multiple_of(100),
            self.server_tools
        );
        self.warn();
        Ok(())
    }

    fn warn(&self) {
        let advice = "Import only what you need, or serve a few with MCP_TOOLS=NAME,NAME.";
        if self.server_tools > MOST_TOOLS_FOR_ALL_HOSTS {
            let count = self.server_tools;
            eprintln!("warning: {count} tools are more than hosts take: some stop at 40, and others at 128. {advice}");
        } else if self.listed_bytes > LARGE_LIST_BYTES {
            eprintln!("warning: a tool list this large fills much of a model's context. {advice}");
        }
        let has_secret = self.settings.iter().any(|setting| setting.secret);
        for setting in self.settings.iter().filter(|setting| has_secret && is_unencrypted(setting)) {
            eprintln!(
                "warning: {} does not use HTTPS, so the secret would cross the network in the clear. \
                 Give it an https:// address if the API has one.",
                setting.name
            );
        }
    }
}

fn is_unencrypted(setting: &Setting) -> bool {
    let Some(url) = setting.default.as_deref().and_then(|url| Url::parse(url).ok()) else { return false };
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        _ => url.domain() == Some("localhost"),
    };
    url.scheme() == "http" && !is_loopback
}
