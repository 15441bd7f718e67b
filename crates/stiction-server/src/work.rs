//! Heavy work, off the runtime's workers and a few pieces at a time.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Error;

/// Up to this many bodies, or bytes of input, the work takes less time than handing it to a thread.
const FEW_BODIES: usize = 100;
const FEW_BYTES: usize = 4096;

pub(crate) struct Pool(Arc<Semaphore>);

impl Pool {
    /// At least two at once, so that one long piece does not stop all others.
    pub fn new() -> Self {
        Self(Arc::new(Semaphore::new(std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8)))))
    }

    pub async fn turn(&self) -> Result<OwnedSemaphorePermit, Error> {
        self.0.clone().acquire_owned().await.map_err(Error::internal)
    }

    pub async fn run<Value: Send + 'static>(&self, work: impl Work<Value>) -> Result<Value, Error> {
        let turn = self.turn().await?;
        // The thread holds the turn, since it goes on when its caller has left.
        let work = move || (work(), turn).0;
        tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
    }

    pub async fn for_bodies<Value: Send + 'static>(
        &self,
        count: usize,
        work: impl Work<Value>,
    ) -> Result<Value, Error> {
        if count <= FEW_BODIES { work() } else { self.run(work).await }
    }

    pub async fn for_bytes<Value: Send + 'static>(&self, count: usize, work: impl Work<Value>) -> Result<Value, Error> {
        if count <= FEW_BYTES { work() } else { self.run(work).await }
    }
}

pub(crate) trait Work<Value>: FnOnce() -> Result<Value, Error> + Send + 'static {}

impl<Value, Function: FnOnce() -> Result<Value, Error> + Send + 'static> Work<Value> for Function {}

/// Runs `change` to its end even if the caller leaves, as a handler does when its client hangs up.
pub(crate) async fn to_the_end<Value: Send + 'static>(
    change: impl Future<Output = Result<Value, Error>> + Send + 'static,
) -> Result<Value, Error> {
    tokio::spawn(change).await.map_err(Error::internal)?
}
