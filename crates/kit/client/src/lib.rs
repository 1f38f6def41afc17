//! `cargo mcp`: a command-line client for any MCP server.
//!
//! The public API is [`main`], which a project's own binary calls. The feature `sign-in` adds the `main` of
//! the helper program that the client runs for OAuth.
#![warn(missing_docs)]

mod arguments;
mod build;
mod chat;
mod cli;
mod commands;
mod config_file;
mod content;
mod environment;
mod errors;
mod handler;
mod handshake;
mod http;
mod listing;
mod login;
mod lookup;
#[cfg(feature = "sign-in")]
mod oauth;
mod options;
mod process;
mod session;
mod sign_in;
mod signals;
mod signature;
mod tail;
mod target;
mod terminal;
mod trace;
mod unreadable;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Parser;

use crate::cli::{Action, Cli};
use crate::environment::Environment;
use crate::errors::UsageError;
use crate::options::CommonOptions;
use crate::session::Session;
use crate::signals::Signals;

/// Runs the command in the process's arguments, on a tokio runtime of its own.
///
/// The status is 0 on success, 1 on a failure or a tool error, and 2 on wrong usage.
pub fn main() -> ExitCode {
    exit_code(block_on(run_until_signal(&Cli::parse().action)))
}

/// The whole of the sign-in helper's `main`. Only the client runs that program.
#[cfg(feature = "sign-in")]
pub fn sign_in_helper() -> ExitCode {
    exit_code(block_on(oauth::run()))
}

fn exit_code(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    terminal::report(&error);
    ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
}

fn block_on(work: impl Future<Output = Result<()>>) -> Result<()> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster than aws-lc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    // A thread may still be reading the terminal, and must not be waited for.
    runtime.shutdown_background();
    outcome
}

async fn run_until_signal(action: &Action) -> Result<()> {
    let mut signals = Signals::listen()?;
    let mut session = None;
    // Dropping a request in progress sends the server a cancellation.
    let outcome = tokio::select! {
        biased;
        _ = signals.next() => Err(anyhow!("the command was cancelled.")),
        outcome = run(action, &mut session) => outcome,
    };
    if let Some(session) = session {
        session.close(&mut signals).await;
    }
    outcome
}

/// The session is left in `slot`, so that the caller can close it even if this future is dropped.
async fn run(action: &Action, slot: &mut Option<Session>) -> Result<()> {
    let (common, environment) = (action.common(), &Environment::load()?);
    let session = open(common, environment, slot);
    match action {
        Action::List { .. } => listing::list(session.await?, common).await,
        Action::Call { tool, pairs, args, .. } => {
            commands::call(session.await?, common, tool, pairs, args.clone()).await
        }
        Action::Read { uri, .. } => commands::read(session.await?, common, uri).await,
        Action::Prompt { name, pairs, .. } => commands::prompt(session.await?, common, name, pairs).await,
        Action::Chat(options) => chat::conversation::run(session.await?, options, environment).await,
        Action::Eval(options) => chat::eval::run(session.await?, options, environment).await,
        Action::Login(options) => login::login(options, environment).await,
        Action::Logout { .. } => login::logout(common, environment).await,
        Action::Probe { .. } => commands::probe(session.await).await,
    }
}

async fn open<'a>(
    options: &CommonOptions,
    environment: &Environment,
    slot: &'a mut Option<Session>,
) -> Result<&'a Session> {
    Ok(slot.insert(Session::open(options, environment).await?))
}
