//! Accepts connections, and at shutdown lets go of them without losing a call.

use std::net::SocketAddr;
use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::Context as _;
use axum::Router;
use kit::Server;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::connection::{self, Phase, Timeouts, say_and_close};
use crate::options::Options;

/// Telling the connections that they are too many wakes them all, so it is not done more often than this.
const BETWEEN_SWEEPS: Duration = Duration::from_millis(500);
/// A proxy may be sending on an idle connection just now. This is its time to be told to close.
const IDLE_GRACE: Duration = Duration::from_secs(1);
/// A team's own routes have no time limit, so at shutdown they get this long after the last call.
const TIME_FOR_OTHER_ROUTES: Duration = Duration::from_secs(65);
const TOO_MANY: &str = "HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\n\r\n\
    As many connections are open as --max-connections allows. Try again soon.\n";

/// The open connections, each of which holds a receiver.
pub struct OpenConnections(watch::Sender<Phase>);

pub fn listen(address: SocketAddr) -> kit::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // This lets a restart bind at once. On Windows the same option would let others steal the port.
    socket.set_reuseaddr(cfg!(unix))?;
    let listener = socket.bind(address).and_then(|()| socket.listen(4096));
    Ok(listener.with_context(|| format!("cannot listen on {address} (choose another with --bind)"))?)
}

pub async fn accept_until(
    stop: impl Future<Output = ()>,
    listener: TcpListener,
    router: Router,
    options: &Options,
) -> OpenConnections {
    let (phase, mut stop) = (watch::Sender::new(Phase::Serving), pin!(stop));
    let (timeouts, mut last_sweep) =
        (Timeouts { read: options.read_timeout, idle: options.idle_timeout }, Instant::now());
    loop {
        let accepted = tokio::select! {
            // Connections that are already waiting get served, not reset.
            biased;
            accepted = listener.accept() => accepted,
            () = &mut stop => break,
        };
        if phase.receiver_count() >= options.max_connections / 4 * 3 && last_sweep.elapsed() > BETWEEN_SWEEPS {
            phase.send_replace(Phase::Crowded);
            last_sweep = Instant::now();
        }
        match accepted {
            Ok((stream, _)) if phase.receiver_count() >= options.max_connections => {
                tokio::spawn(turn_away(stream));
            }
            Ok((stream, peer)) => {
                tokio::spawn(connection::serve(stream, peer, router.clone(), timeouts, phase.subscribe()));
            }
            Err(error) => {
                tracing::error!("cannot accept a connection: {error}");
                if timeout(Duration::from_millis(100), &mut stop).await.is_ok() {
                    break;
                }
            }
        }
    }
    OpenConnections(phase)
}

async fn turn_away(stream: TcpStream) {
    // A client takes an answer that comes before its request for a broken connection.
    let _ = timeout(Duration::from_secs(1), stream.peek(&mut [0])).await;
    say_and_close(stream, TOO_MANY).await;
}

impl OpenConnections {
    /// Waits until every request that has begun is answered.
    pub async fn close(self, server: &Server) {
        self.0.send_replace(Phase::Draining);
        let _ = timeout(IDLE_GRACE, self.0.closed()).await;
        self.0.send_replace(Phase::Closing);
        let out_of_patience = async {
            server.idle().await;
            sleep(TIME_FOR_OTHER_ROUTES).await;
            // A request that was still being uploaded may have become a call since.
            server.idle().await;
            sleep(IDLE_GRACE).await;
        };
        tokio::select! {
            () = self.0.closed() => {}
            () = out_of_patience => tracing::warn!("Some requests to other routes than /mcp did not finish."),
        }
    }
}
