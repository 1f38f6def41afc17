//! Logging to stderr, with secrets redacted.

use std::io::{self, Write};

use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

/// Below `error`, rmcp logs several lines a request, and some quote arguments.
const DEFAULT_FILTER: &str = "info,rmcp=error";

/// Starts the log. `RUST_LOG` sets the levels, as in `debug` or `info,tools_app=trace`.
pub fn start(as_json: bool) {
    let filter: Targets = [std::env::var("RUST_LOG").unwrap_or_default().as_str(), DEFAULT_FILTER]
        .iter()
        .find_map(|filter| filter.parse().ok().filter(|_| !filter.is_empty()))
        .unwrap_or_default();
    let lines = fmt::layer().with_target(false).with_writer(|| RedactedStderr);
    let log = tracing_subscriber::registry().with(filter);
    if as_json {
        log.with(lines.json().flatten_event(true)).init();
    } else {
        log.with(lines).init();
    }
    std::panic::set_hook(Box::new(|panic| {
        let backtrace = std::backtrace::Backtrace::capture();
        match backtrace.status() {
            std::backtrace::BacktraceStatus::Captured => tracing::error!("{panic}\n{backtrace}"),
            _ => tracing::error!("{panic}"),
        }
    }));
}

struct RedactedStderr;

impl Write for RedactedStderr {
    // Each event arrives in one write, so no secret is split between two.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        // A host that has closed our stderr must not stop the server.
        let _ = io::stderr().write_all(crate::secrets::redact(&text).as_bytes());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
