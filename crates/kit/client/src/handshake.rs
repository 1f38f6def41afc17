//! Starts or reaches a server, and agrees on a revision with it.

use std::time::Duration;

use anyhow::{Error, Result, anyhow};
use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::time::sleep;

use crate::errors::Refusal;
use crate::handler::Handler;
use crate::http;
use crate::options::CommonOptions;
use crate::process::ServerProcess;
use crate::target::{Endpoint, Target};
use crate::trace::Traced;
use crate::unreadable::Detector;

/// Twice as long as rmcp waits for a server that ignores `server/discover`.
const TIME_TO_CONNECT: Duration = Duration::from_secs(20);
/// For a server that cargo may have to build first.
const TIME_TO_BUILD: Duration = Duration::from_secs(600);

pub type Client = RunningService<RoleClient, Handler>;

pub struct Connection {
    pub mcp: Client,
    pub process: Option<ServerProcess>,
    pub detector: Detector,
}

enum Failure {
    /// The server rejected the handshake or hung up, so an older handshake may still work.
    Rejected(Error),
    Fatal(Error),
}

pub async fn connect(target: &Target, options: &CommonOptions) -> Result<Connection> {
    let mut outcome = attempt(target, options, lifecycle(options.protocol.clone())).await;
    // Some older servers crash on `server/discover`, or refuse it in a way of their own.
    let may_be_older = options.protocol.is_none() && !matches!(target, Target::Project(_));
    if let Err(Failure::Rejected(error)) = &outcome
        && may_be_older
        && !error.downcast_ref().is_some_and(Refusal::offers_oauth)
    {
        outcome = attempt(target, options, ClientLifecycleMode::Initialize).await;
    }
    outcome.map_err(|(Failure::Rejected(error) | Failure::Fatal(error))| error)
}

fn lifecycle(revision: Option<ProtocolVersion>) -> ClientLifecycleMode {
    match revision {
        None => ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None },
        Some(revision) if revision.has_initialize() => ClientLifecycleMode::Initialize,
        Some(revision) => ClientLifecycleMode::Discover { preferred_versions: vec![revision] },
    }
}

async fn attempt(
    target: &Target,
    options: &CommonOptions,
    lifecycle: ClientLifecycleMode,
) -> Result<Connection, Failure> {
    let detector = Detector::new();
    let (launch, started) = match target {
        Target::Http(Endpoint { url, headers, account }) => {
            let token = account.as_ref().map(|account| account.token.clone()).unwrap_or_default();
            let transport = http::transport(url, headers, token, &detector).map_err(Failure::Fatal)?;
            let mcp = handshake(transport, options, lifecycle, TIME_TO_CONNECT, &detector, None).await?;
            return Ok(Connection { mcp, process: None, detector });
        }
        Target::Project(launch) => (launch, ServerProcess::start(launch, &[], true)),
        Target::Command { launch, withheld } => (launch, ServerProcess::start(launch, withheld, options.trace)),
    };
    let (process, stdout, stdin) = started.map_err(Failure::Fatal)?;
    let transport = AsyncRwTransport::new_client(detector.inspect_lines(stdout), stdin);
    let limit = if launch.runs_cargo() { TIME_TO_BUILD } else { TIME_TO_CONNECT };
    let mcp = handshake(transport, options, lifecycle, limit, &detector, Some(&process)).await?;
    Ok(Connection { mcp, process: Some(process), detector })
}

async fn handshake(
    transport: impl Transport<RoleClient> + 'static,
    options: &CommonOptions,
    lifecycle: ClientLifecycleMode,
    usual_limit: Duration,
    detector: &Detector,
    process: Option<&ServerProcess>,
) -> Result<Client, Failure> {
    let limit = options.timeout.unwrap_or(usual_limit);
    let transport = Traced::new(transport, options);
    let failure = tokio::select! {
        biased;
        error = detector.next() => return Err(Failure::Rejected(error)),
        connected = Handler::new(options).serve_with_lifecycle(transport, lifecycle) => match connected {
            Ok(client) => return Ok(client),
            Err(failure) => failure,
        },
        () = sleep(limit) => return Err(Failure::Fatal(with_diagnostics(timed_out(limit), process).await)),
    };
    let problem = match failure {
        ClientInitializeError::TransportError { error, .. } if process.is_none() => http::explain(&error),
        ClientInitializeError::JsonRpcError(error) => anyhow!("the server refused to connect: {}.", error.message),
        ClientInitializeError::ConnectionClosed(_) | ClientInitializeError::TransportError { .. } => {
            anyhow!("the server hung up before it had answered.")
        }
        other => anyhow!("cannot connect: {other}."),
    };
    Err(Failure::Rejected(with_diagnostics(problem, process).await))
}

pub fn timed_out(limit: Duration) -> Error {
    anyhow!("the server did not answer within {limit:?}. If it is only slow, raise --timeout.")
}

pub async fn with_diagnostics(problem: Error, process: Option<&ServerProcess>) -> Error {
    match process {
        Some(process) => anyhow!("{problem}{}", process.diagnostics().await),
        None => problem,
    }
}
