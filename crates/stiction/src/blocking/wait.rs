//! Waiting for a future on the calling thread. A timeout parks the thread, and so needs no timer of any runtime's.

use std::cell::Cell;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Instant;

use crate::error::{Error, InputError};

thread_local! {
    static IS_FORBIDDEN: Cell<bool> = const { Cell::new(false) };
}

/// For a world's own threads.
pub(crate) fn forbid_on_this_thread() {
    IS_FORBIDDEN.set(true);
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

pub(super) fn wait<Value>(call: impl Future<Output = Result<Value, Error>>) -> Result<Value, Error> {
    wait_until(None, call)?.ok_or(Error::Stopped)
}

/// None if the deadline comes first.
pub(super) fn wait_until<Value>(
    deadline: Option<Instant>,
    call: impl Future<Output = Result<Value, Error>>,
) -> Result<Option<Value>, Error> {
    if IS_FORBIDDEN.get() {
        return Err(
            InputError::new("a blocking call cannot be made on a world's own thread, as a behaviour's is").into()
        );
    }
    // Inside a tokio task, channels stop answering once the task's budget is spent, until it yields. This never does.
    let mut call = pin!(tokio::task::coop::unconstrained(call));
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        if let Poll::Ready(outcome) = call.as_mut().poll(&mut Context::from_waker(&waker)) {
            return outcome.map(Some);
        }
        match deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
            Some(left) if left.is_zero() => return Ok(None),
            Some(left) => thread::park_timeout(left),
            None => thread::park(),
        }
    }
}
