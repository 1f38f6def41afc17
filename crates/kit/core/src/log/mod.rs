//! Logging to stderr, with secrets redacted.

mod queue;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, Write};

use serde_json::Value;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Registry, fmt};

pub(crate) use self::queue::flush;
use crate::secrets::{PLACEHOLDER, Strictness, redact, redact_text};

/// The target of the line that each call logs.
pub(crate) const CALLS: &str = "calls";

/// A team's own destination for spans and events.
pub(crate) type Layer = Box<dyn tracing_subscriber::Layer<Registry> + Send + Sync>;

/// How each line of the log is written.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Format {
    /// For people.
    Text,
    /// One JSON object on each line.
    Json,
}

/// Starts the log. `calls` is the least severe level at which calls are logged, unless a variable sets one.
pub(crate) fn start(format: Format, calls: LevelFilter, mut layers: Vec<Layer>) {
    let lines = fmt::layer().with_target(false).with_writer(move || RedactingWriter(format));
    layers.push(match format {
        Format::Text => lines.boxed(),
        Format::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    });
    // If the team's `main` has set a subscriber of its own, that one stays.
    let _ = tracing_subscriber::registry().with(layers).with(filter(calls)).try_init();
    std::panic::set_hook(Box::new(|panic| {
        // A team's layer gets this event too, and only our own writer redacts.
        let (panic, backtrace) = (redact(&panic.to_string()).into_owned(), Backtrace::capture());
        match backtrace.status() {
            BacktraceStatus::Captured => tracing::error!("{panic}\n{backtrace}"),
            _ => tracing::error!("{panic}"),
        }
    }));
}

/// Prints `text` on stderr whatever the log's level is. Unlike `eprintln!`, it cannot block.
pub fn print(text: &str) {
    queue::push(&format!("{}\n", redact(text)));
}

fn filter(calls: LevelFilter) -> Targets {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    variable("RUST_LOG").and_then(|filter| filter.parse().ok()).unwrap_or_else(|| {
        let calls = variable("MCP_LOG_CALLS").and_then(|level| level.parse().ok()).unwrap_or(calls);
        // Below `error`, rmcp logs several lines for each request, and some of them quote arguments.
        let usual = Targets::new().with_default(LevelFilter::INFO).with_target("rmcp", LevelFilter::ERROR);
        usual.with_target(CALLS, calls)
    })
}

struct RedactingWriter(Format);

impl Write for RedactingWriter {
    // Each event arrives in one write, so no secret is split between two.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = str::from_utf8(event).map_err(io::Error::other)?;
        let redacted = redact(line);
        if self.0 == Format::Text || redacted == line && !line.contains('\\') {
            queue::push(&redacted);
        } else if let Ok(mut entry) = serde_json::from_str(line) {
            // JSON's escapes could hide a secret, and a replacement in the raw line could break the JSON.
            redact_fields(&mut entry);
            queue::push(&format!("{entry}\n"));
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn redact_fields(value: &mut Value) {
    match value {
        Value::String(text) => redact_text(text, Strictness::Strict),
        Value::Number(number) if redact(&number.to_string()) == PLACEHOLDER => *value = PLACEHOLDER.into(),
        Value::Object(fields) => {
            let is_ours = |key: &str| ["timestamp", "level", "duration_us"].contains(&key);
            fields.iter_mut().filter(|(key, _)| !is_ours(key)).for_each(|(_, field)| redact_fields(field));
        }
        _ => {}
    }
}
