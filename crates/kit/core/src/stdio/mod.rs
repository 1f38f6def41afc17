//! The stdio server, which is what a host starts.

mod streams;
mod transport;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use kit_project::describe::Description;
use serde_json::json;
use tracing::level_filters::LevelFilter;

use self::streams::Streams;
#[cfg(feature = "testing")]
pub(crate) use self::transport::serve_lines;
use crate::caller::Caller;
use crate::error::Result;
use crate::server::{Builder, Server};
use crate::{contract, log, runtime};

/// After a signal, how long the last replies may wait for a client that does not read.
const TIME_TO_READ: Duration = Duration::from_secs(5);

/// The whole of a stdio server's `main`. It serves one client, until the input ends or a signal comes.
///
/// It also answers the two flags that `cargo xtask` uses, which need no secret and start nothing.
pub fn main(builder: impl FnOnce() -> Builder + Send + 'static) -> ExitCode {
    run(Box::new(builder))
}

/// It is not generic, so the server is compiled here once, and not with the binary after each edit.
fn run(builder: Box<dyn FnOnce() -> Builder + Send>) -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => runtime::run(serve(builder)),
        ["--describe"] => runtime::run(report(builder, |server| Ok(describe(server)))),
        ["--changes-since", file] => {
            let file = std::path::PathBuf::from(file);
            runtime::run(report(builder, move |server| contract::changes_since(&file, server)))
        }
        _ => {
            eprintln!("Usage: mcp-stdio-server [--describe | --changes-since CONTRACT]");
            ExitCode::from(2)
        }
    }
}

async fn serve(builder: impl FnOnce() -> Builder) -> Result<()> {
    let streams = Streams::take()?;
    let first_signal = runtime::stop_signal()?;
    let mut builder = builder();
    builder.start_telemetry(log::Format::Text, LevelFilter::WARN)?;
    let server = Arc::new(builder.build()?);
    if streams.is_terminal() {
        log::print(
            "This MCP server is waiting for JSON-RPC messages from a host, one on each line.\n\
             To try it yourself, press Ctrl-C and run `cargo mcp list`.",
        );
    }
    let (input, output) = streams.into_async()?;
    let signalled = async {
        first_signal.await;
        let second_signal = runtime::stop_signal()?;
        server.begin_shutdown();
        let out_of_patience = async {
            server.idle().await;
            tokio::time::sleep(TIME_TO_READ).await;
            server.finish().await;
        };
        tokio::select! {
            () = second_signal => {}
            () = out_of_patience => {}
        }
        Ok(())
    };
    tokio::select! {
        served = transport::serve_lines(server.clone(), Caller::new("local"), input, output) => served,
        stopped = signalled => stopped,
    }
}

/// Prints something about the server as its code declares it, whatever the environment holds.
async fn report<T: serde::Serialize>(
    builder: impl FnOnce() -> Builder,
    about: impl FnOnce(&Server) -> Result<T>,
) -> Result<()> {
    let streams = Streams::take()?;
    let server = builder().build_with(&|_| None)?;
    streams.print(&format!("{}\n", json!(about(&server)?)))
}

fn describe(server: &Server) -> Description {
    let mut description = Description::default();
    description.identity = json!(server.identity);
    description.settings = server.settings().cloned().collect();
    description.contract = contract::record(server);
    description
}
