//! Decides where a tool runs, so that one which blocks does not hold up other calls.
//!
//! Every tool starts on tokio's blocking pool. That is always safe, but costs two thread switches
//! for each poll, so a tool that has proved quick moves to the workers. Slow polls move it back.
//! Those do no harm either, because one worker is always kept free of tools.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use async_task::{Runnable, Task};
use tokio::runtime::Handle;

const SLOW_POLL: Duration = Duration::from_micros(250);
/// A quick poll earns one credit. So many prove a tool quick, and a slow poll costs as many.
const CREDIT_TO_PROVE: u32 = 32;
/// A poll also seems slow when the system gives its core to another thread, so a few are forgiven.
const MOST_CREDIT: u32 = 4 * CREDIT_TO_PROVE;
const WATCHDOG_INTERVAL: Duration = Duration::from_millis(2);

static WORKERS: OnceLock<Workers> = OnceLock::new();

thread_local! {
    static IS_WORKER_IN_TOOL: Cell<bool> = const { Cell::new(false) };
}

/// What is known about how long one tool's polls take.
#[derive(Default)]
pub struct PollHistory {
    credit: AtomicU32,
    always_blocks: bool,
}

struct Workers {
    runtime: Handle,
    most_in_tools: usize,
    in_tools: AtomicUsize,
    watchdog: Thread,
}

/// Lets quick tools run on the workers of `runtime`. Until this is called, all use the blocking pool.
pub fn use_workers_of(runtime: &Handle) {
    WORKERS.get_or_init(|| Workers {
        runtime: runtime.clone(),
        most_in_tools: runtime.metrics().num_workers() - 1,
        in_tools: AtomicUsize::new(0),
        watchdog: thread::spawn(|| WORKERS.wait().watch()).thread().clone(),
    });
}

/// Starts `work`, which may block. Dropping the task stops the work at its next `.await`.
pub fn spawn<T: Send + 'static>(history: Arc<PollHistory>, work: impl Future<Output = T> + Send + 'static) -> Task<T> {
    let runtime = Handle::current();
    let (runnable, task) = async_task::spawn(work, move |runnable| match WORKERS.get() {
        Some(workers) if history.is_quick() => workers.schedule(runnable, history.clone()),
        _ => run_on_blocking_pool(&runtime, runnable, history.clone()),
    });
    runnable.schedule();
    task
}

/// For a tool that has woken another task, and may block next. No other worker can take the task that
/// was woken last on this one, so an empty task takes that place.
pub fn release_woken_task() {
    if IS_WORKER_IN_TOOL.get() {
        tokio::spawn(async {});
    }
}

fn run_on_blocking_pool(runtime: &Handle, runnable: Runnable, history: Arc<PollHistory>) {
    runtime.spawn_blocking(move || history.time(runnable));
}

impl PollHistory {
    /// For work that is expected to block, and so stays on the blocking pool.
    pub fn blocking() -> Self {
        Self { always_blocks: true, ..Self::default() }
    }

    fn is_quick(&self) -> bool {
        !self.always_blocks && self.credit.load(Relaxed) >= CREDIT_TO_PROVE
    }

    fn time(&self, runnable: Runnable) {
        let started = Instant::now();
        runnable.run();
        let credit = self.credit.load(Relaxed);
        if started.elapsed() > SLOW_POLL {
            self.credit.store(credit.saturating_sub(CREDIT_TO_PROVE), Relaxed);
        } else if credit < MOST_CREDIT {
            self.credit.fetch_add(1, Relaxed);
        }
    }
}

impl Workers {
    fn schedule(&'static self, runnable: Runnable, history: Arc<PollHistory>) {
        self.runtime.spawn(async move { self.run(runnable, history) });
        release_woken_task();
    }

    fn run(&self, runnable: Runnable, history: Arc<PollHistory>) {
        let join = |count| (count < self.most_in_tools).then_some(count + 1);
        let take_place = || self.in_tools.fetch_update(Relaxed, Relaxed, join).is_ok();
        if !take_place() {
            // There are more workers than cores, so the one in the way may only be waiting for this core.
            thread::yield_now();
            if !take_place() {
                return run_on_blocking_pool(&self.runtime, runnable, history);
            }
        }
        self.watchdog.unpark();
        IS_WORKER_IN_TOOL.set(true);
        history.time(runnable);
        IS_WORKER_IN_TOOL.set(false);
        self.in_tools.fetch_sub(1, Relaxed);
    }

    /// The worker that a tool blocks may be the one that was watching the sockets and timers, while
    /// the free one sleeps. An empty task wakes the free one, which then takes over.
    fn watch(&self) {
        loop {
            if self.in_tools.load(Relaxed) == 0 {
                thread::park();
            } else {
                self.runtime.spawn(async {});
            }
            thread::sleep(WATCHDOG_INTERVAL);
        }
    }
}
