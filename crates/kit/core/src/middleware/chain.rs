//! Passes a request through the middleware, and at last to the server.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;

use super::request::Request;
use super::response::Response;
use crate::error::{Error, Outcome, Result};

/// Middleware that has neither passed a call on nor answered it for a whole period of this length is given up.
const PATIENCE: Duration = Duration::from_secs(30);

type Answer = BoxFuture<'static, Result<Response>>;

pub(crate) type Middleware = Box<dyn Fn(Request, Next) -> Answer + Send + Sync>;

/// The rest of the middleware, and then the tool, prompt or resource itself.
pub struct Next {
    chain: Arc<[Middleware]>,
    position: usize,
    dispatch: Box<dyn FnOnce(Request) -> Answer + Send>,
}

pub(crate) fn boxed<Answering>(middleware: impl Fn(Request, Next) -> Answering + Send + Sync + 'static) -> Middleware
where
    Answering: Future<Output = Result<Response>> + Send + 'static,
{
    Box::new(move |request, next| middleware(request, next).boxed())
}

/// Runs `chain` around `dispatch`. The tool has a time limit of its own, so the time that it takes does not count here.
pub(crate) async fn run_chain(
    chain: Arc<[Middleware]>,
    request: Request,
    dispatch: impl FnOnce(Request) -> Answer + Send + 'static,
) -> Result<Response> {
    let head = request.head.clone();
    let stage = || (head.was_dispatched(), head.was_answered.load(Relaxed));
    let answer = Next { chain, position: 0, dispatch: Box::new(dispatch) }.run(request);
    unless_stalled(answer, stage, PATIENCE).await.unwrap_or_else(|| {
        let state = if head.was_dispatched() { "The call itself was carried out" } else { "The call was not made" };
        tracing::error!("Middleware did not return from a call of {}. {state}.", head.name);
        Err(Error::new(format!("The server's middleware took too long. {state}.")).with_outcome(Outcome::Timeout))
    })
}

/// `stage` tells whether the request has been dispatched, and whether it has been answered.
async fn unless_stalled<T>(
    work: impl Future<Output = T>,
    stage: impl Fn() -> (bool, bool),
    patience: Duration,
) -> Option<T> {
    let mut work = std::pin::pin!(work);
    loop {
        let before = stage();
        match tokio::time::timeout(patience, &mut work).await {
            Ok(result) => return Some(result),
            Err(_) if stage() == before && before != (true, false) => return None,
            Err(_) => {}
        }
    }
}

impl Next {
    /// Lets the request go on. To refuse it, return an error without calling this.
    pub async fn run(self, request: Request) -> Result<Response> {
        let (chain, head) = (self.chain.clone(), request.head.clone());
        let Some(middleware) = chain.get(self.position) else {
            head.was_dispatched.store(true, Relaxed);
            let result = (self.dispatch)(request).await;
            head.was_answered.store(true, Relaxed);
            return result;
        };
        let result = middleware(request, Self { position: self.position + 1, ..self }).await;
        result.map_err(|error| if head.was_dispatched() { error } else { error.with_outcome(Outcome::Refused) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_time_outside_the_tool_counts() {
        let patience = Duration::from_millis(5);
        for stage in [(false, false), (true, true)] {
            assert_eq!(unless_stalled(std::future::pending::<()>(), || stage, patience).await, None);
        }
        assert_eq!(unless_stalled(tokio::time::sleep(patience * 5), || (true, false), patience).await, Some(()));
    }
}
