//! Counts the calls in progress and the memory that they hold, so that no load exhausts the server.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// The most memory for requests in progress, unless there is only one.
const REQUEST_BYTES: usize = 80 << 20;
/// Results may take the total this far, because their work is done already.
const TOTAL_BYTES: usize = 104 << 20;
/// This much comes with each slot, so that large requests cannot shut out ordinary ones.
pub(super) const FREE_BYTES: usize = 32 << 10;

/// What one server may hold at once.
#[derive(Debug)]
pub struct Capacity {
    most_calls: usize,
    calls: AtomicUsize,
    overdue_calls: AtomicUsize,
    bytes: AtomicUsize,
}

/// One request's share of the [`Capacity`], which is given back when this is dropped.
#[derive(Debug)]
pub struct Permit {
    capacity: Arc<Capacity>,
    has_slot: AtomicBool,
    is_overdue: AtomicBool,
    bytes: AtomicUsize,
}

/// Why a request cannot be taken just now.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Busy {
    /// This many calls are in progress.
    Calls(usize),
    /// The requests and results in progress hold too much memory.
    Memory,
}

impl Capacity {
    /// Room for `most_calls` requests at once.
    pub fn new(most_calls: usize) -> Arc<Self> {
        Arc::new(Self { most_calls, calls: 0.into(), overdue_calls: 0.into(), bytes: 0.into() })
    }

    /// A permit that holds nothing yet.
    pub fn permit(self: &Arc<Self>) -> Permit {
        Permit { capacity: self.clone(), has_slot: false.into(), is_overdue: false.into(), bytes: 0.into() }
    }

    /// Whether every slot is held by a call that blocks past its time limit. Only a restart helps then.
    pub fn is_stuck(&self) -> bool {
        self.overdue_calls.load(SeqCst) >= self.most_calls
    }
}

impl Permit {
    /// Takes one of the slots for calls.
    pub fn take_slot(&self) -> Result<(), Busy> {
        let Capacity { most_calls, calls, bytes, .. } = &*self.capacity;
        if bytes.load(SeqCst) - self.bytes.load(SeqCst) > TOTAL_BYTES {
            return Err(Busy::Memory);
        }
        let join = |calls| (calls < *most_calls).then_some(calls + 1);
        calls.fetch_update(SeqCst, SeqCst, join).map_err(|_| Busy::Calls(*most_calls))?;
        self.has_slot.store(true, SeqCst);
        Ok(())
    }

    /// Makes sure that the permit holds `bytes` for a request.
    pub fn reserve(&self, bytes: usize) -> Result<(), Busy> {
        self.grow_to(bytes, REQUEST_BYTES)
    }

    /// Makes sure that the permit holds `bytes` for a result.
    pub(crate) fn reserve_for_result(&self, bytes: usize) -> Result<(), Busy> {
        self.grow_to(bytes, TOTAL_BYTES)
    }

    /// Counts `bytes` that are in use already, such as a reply that waits to be read.
    pub fn account_for(&self, bytes: usize) {
        let _ = self.grow_to(bytes, usize::MAX);
    }

    pub(crate) fn mark_overdue(&self) {
        if self.has_slot.load(SeqCst) && !self.is_overdue.swap(true, SeqCst) {
            self.capacity.overdue_calls.fetch_add(1, SeqCst);
        }
    }

    fn grow_to(&self, bytes: usize, limit: usize) -> Result<(), Busy> {
        let held = self.bytes.load(SeqCst);
        let more = bytes.saturating_sub(FREE_BYTES + held);
        if more > 0 {
            // A request that is alone always fits, so that raising the limit on bodies is enough.
            let grow = |total: usize| (total == held || total + more <= limit).then_some(total + more);
            self.capacity.bytes.fetch_update(SeqCst, SeqCst, grow).map_err(|_| Busy::Memory)?;
            self.bytes.fetch_add(more, SeqCst);
        }
        Ok(())
    }
}

/// Tries `take` until it succeeds or `patience` has run out.
pub async fn wait_for_room(patience: Duration, take: impl Fn() -> Result<(), Busy>) -> Result<(), Busy> {
    let mut first_refusal = None;
    loop {
        match take() {
            Err(_) if first_refusal.get_or_insert_with(Instant::now).elapsed() < patience => {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
            outcome => return outcome,
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.capacity.bytes.fetch_sub(*self.bytes.get_mut(), SeqCst);
        self.capacity.overdue_calls.fetch_sub((*self.is_overdue.get_mut()).into(), SeqCst);
        self.capacity.calls.fetch_sub((*self.has_slot.get_mut()).into(), SeqCst);
    }
}

impl fmt::Display for Busy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Calls(most) => write!(formatter, "{most} calls are in progress, which is the most allowed"),
            Self::Memory => formatter.write_str("The server is holding as much data as it may"),
        }
    }
}
