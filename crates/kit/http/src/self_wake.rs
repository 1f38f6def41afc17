//! Keeps a connection at the front of tokio's queue while its request is answered.
//!
//! hyper wakes its own task when a request's body is read, and tokio sends a task that wakes itself to the
//! back of the queue. With a thousand busy connections, a thousand half-finished calls would wait there.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::task::{Context, Wake, Waker};

use futures::task::AtomicWaker;

const PASSING_ON: u8 = 0;
const POLLING: u8 = 1;
const WOKEN_WHILE_POLLING: u8 = 2;

#[derive(Default)]
struct Relay {
    state: AtomicU8,
    task: AtomicWaker,
}

/// Awaits `future`. If it is woken during a poll, it is polled once more at once.
pub async fn poll_again_at_once<F: Future>(mut future: Pin<&mut F>) -> F::Output {
    let relay = Arc::new(Relay::default());
    let waker = Waker::from(relay.clone());
    poll_fn(|task| {
        relay.task.register(task.waker());
        relay.state.store(POLLING, SeqCst);
        let first = future.as_mut().poll(&mut Context::from_waker(&waker));
        // A wake during the second poll goes to tokio, so no connection can keep a thread to itself.
        let was_woken = relay.state.swap(PASSING_ON, SeqCst) == WOKEN_WHILE_POLLING;
        if was_woken && first.is_pending() { future.as_mut().poll(&mut Context::from_waker(&waker)) } else { first }
    })
    .await
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        if self.state.compare_exchange(POLLING, WOKEN_WHILE_POLLING, SeqCst, SeqCst) == Err(PASSING_ON) {
            self.task.wake();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::task::Poll;

    use futures::FutureExt;

    use super::*;

    async fn wakes_itself(mut times: u32) {
        poll_fn(|task| {
            let Some(fewer) = times.checked_sub(1) else { return Poll::Ready(()) };
            times = fewer;
            task.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
    }

    #[tokio::test]
    async fn one_wake_is_answered_at_once_and_none_is_lost() {
        assert_eq!(poll_again_at_once(pin!(wakes_itself(1))).now_or_never(), Some(()));
        assert_eq!(poll_again_at_once(pin!(wakes_itself(2))).now_or_never(), None);
        poll_again_at_once(pin!(wakes_itself(101))).await;
    }
}
