//! Serves one connection, and decides when it has been slow or idle for too long.

use std::convert::Infallible;
use std::future::poll_fn;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::task::Poll;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::http::header::CONNECTION;
use axum::http::{HeaderValue, Request};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::io::InspectReader;
use tower::ServiceExt;

use crate::self_wake::poll_again_at_once;

/// A request's headers must fit in this, and it is the most that a connection buffers.
const BUFFER_BYTES: usize = 32 << 10;
const TOO_SLOW: &str =
    "HTTP/1.1 408 Request Timeout\r\nconnection: close\r\n\r\nThe headers took longer than --read-timeout.\n";

/// What the listener tells every connection.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Serving,
    /// Connections are running out, so those that have been idle for a while are closed.
    Crowded,
    /// Each reply tells the client not to use its connection again.
    Draining,
    /// Idle connections are closed too.
    Closing,
}

#[derive(Clone, Copy)]
pub struct Timeouts {
    pub read: Duration,
    pub idle: Duration,
}

/// What a connection is doing, and since when.
#[derive(Clone, Copy)]
enum Activity {
    AwaitingFirstRequest(Instant),
    Answering,
    Idle(Instant),
    ReadingHeaders(Instant),
}

struct Tracker(Mutex<Activity>);

pub async fn serve(
    mut stream: TcpStream,
    peer: SocketAddr,
    router: Router,
    timeouts: Timeouts,
    mut phase: watch::Receiver<Phase>,
) {
    // Without this, a reply sent in two pieces stalls for 40 ms.
    let _ = stream.set_nodelay(true);
    let (tracker, is_draining) =
        (Tracker(Mutex::new(Activity::AwaitingFirstRequest(Instant::now()))), AtomicBool::new(false));
    // A client that stops reading would otherwise keep its reply in memory for ever.
    let mut impatient = TimeoutWriter::new(InspectReader::new(&mut stream, |_| tracker.note_bytes()));
    impatient.set_timeout(Some(timeouts.read));
    let service = service_fn(|mut request: Request<Incoming>| {
        tracker.set(Activity::Answering);
        request.extensions_mut().insert(ConnectInfo(peer));
        let (answer, tracker, is_draining) = (router.clone().oneshot(request), &tracker, &is_draining);
        async move {
            let mut response = answer.await?;
            tracker.set(Activity::Idle(Instant::now()));
            if is_draining.load(Relaxed) {
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(response)
        }
    });
    let mut http = http1::Builder::new();
    // hyper counts the wait for a request as part of the time for its headers.
    http.timer(TokioTimer::new()).header_read_timeout(timeouts.idle.max(timeouts.read)).max_buf_size(BUFFER_BYTES);
    let was_too_slow = {
        let mut connection = pin!(http.serve_connection(TokioIo::new(Box::pin(impatient)), service));
        let mut told_to_close = pin!(until_told_to_close(&mut phase, &tracker, &is_draining, timeouts.read));
        let mut is_closing = false;
        loop {
            tokio::select! {
                biased;
                _ = poll_again_at_once(connection.as_mut()) => break false,
                is_first = tracker.headers_overdue(timeouts.read) => {
                    // After an earlier request, a 408 could pass for a part of its answer.
                    if is_first {
                        break true;
                    }
                    tracker.set(Activity::Answering);
                }
                () = &mut told_to_close, if !is_closing => {}
            }
            is_closing = true;
            connection.as_mut().graceful_shutdown();
        }
    };
    drop(phase);
    say_and_close(stream, if was_too_slow { TOO_SLOW } else { "" }).await;
}

async fn until_told_to_close(
    phase: &mut watch::Receiver<Phase>,
    tracker: &Tracker,
    is_draining: &AtomicBool,
    patience: Duration,
) {
    while phase.changed().await.is_ok() {
        match (*phase.borrow_and_update(), tracker.get()) {
            (Phase::Crowded, Activity::Idle(since)) if since.elapsed() > patience => return,
            (Phase::Serving | Phase::Crowded, _) => {}
            (Phase::Draining, _) => is_draining.store(true, Relaxed),
            (Phase::Closing, _) => return,
        }
    }
}

/// Closing on a client that is still sending would reset the connection before it reads our refusal.
pub async fn say_and_close(mut stream: TcpStream, last_words: &str) {
    let closing = async {
        stream.write_all(last_words.as_bytes()).await?;
        stream.shutdown().await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    };
    let _ = timeout(Duration::from_secs(1), closing).await;
}

impl Tracker {
    fn get(&self) -> Activity {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, activity: Activity) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = activity;
    }

    fn note_bytes(&self) {
        if let Activity::Idle(_) = self.get() {
            self.set(Activity::ReadingHeaders(Instant::now()));
        }
    }

    /// Resolves when a request's headers have taken `limit`, and says whether it is the connection's first.
    ///
    /// It must be polled after the connection, in the same task. Whole headers then never start a timer.
    async fn headers_overdue(&self, limit: Duration) -> bool {
        let mut timer = pin!(sleep(limit));
        poll_fn(|task| {
            let (began, is_first) = match self.get() {
                Activity::AwaitingFirstRequest(began) => (began, true),
                Activity::ReadingHeaders(began) => (began, false),
                Activity::Answering | Activity::Idle(_) => return Poll::Pending,
            };
            timer.as_mut().reset(began + limit);
            timer.as_mut().poll(task).map(|()| is_first)
        })
        .await
    }
}
