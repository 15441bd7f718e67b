//! Where a world runs, and within what limits.

use std::time::Duration;

use tokio::runtime::{Handle, Runtime};

use super::bulk::Bulk;
use super::world::World;
use super::{Coordinator, Snapshot};
use crate::error::{Error, InputError};
use crate::limits::{MAX_BODIES, MAX_LINKS};
use crate::scene::Scene;

const MOST_THREADS: usize = 256;

#[derive(Clone, Debug)]
enum Place {
    Present,
    On(Handle),
    Own(usize),
}

/// Starts or restores worlds with other than the usual settings. See [`Coordinator::builder`].
///
/// Both take time in proportion to the bodies, on the calling thread.
#[derive(Clone, Debug)]
pub struct Builder {
    place: Place,
    pub(super) most: Bulk,
    pub(super) backlog: usize,
    pub(super) watchdog: Duration,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            place: Place::Present,
            most: Bulk { bodies: MAX_BODIES, links: MAX_LINKS, triangles: usize::MAX },
            backlog: 256,
            watchdog: Duration::from_secs(5),
        }
    }
}

/// A runtime that can be dropped from inside a task, and does not wait for a worker that is stuck.
pub(super) struct OwnRuntime(Option<Runtime>);

impl Drop for OwnRuntime {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Builder {
    /// Gives each world a runtime of its own with this many threads, which ends with it. The caller then needs none.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { place: Place::Own(threads), ..self }
    }

    /// Runs worlds on this runtime, and not on the caller's.
    #[must_use]
    pub fn runtime(self, runtime: Handle) -> Self {
        Self { place: Place::On(runtime), ..self }
    }

    /// Refuses bodies past this many, or past [`MAX_BODIES`]. Those that wait to be added count against a command.
    #[must_use]
    pub fn max_bodies(self, bodies: usize) -> Self {
        Self { most: Bulk { bodies: bodies.min(MAX_BODIES), ..self.most }, ..self }
    }

    /// Likewise for links.
    #[must_use]
    pub fn max_links(self, count: usize) -> Self {
        Self { most: Bulk { links: count.min(MAX_LINKS), ..self.most }, ..self }
    }

    /// Likewise for the triangles in all its shapes, of which a compound's part has at least 12. There is no limit unless set.
    #[must_use]
    pub fn max_triangles(self, triangles: usize) -> Self {
        Self { most: Bulk { triangles, ..self.most }, ..self }
    }

    /// The frames that are kept for subscribers who lag. It is 256 unless set, and fewer where they would pass about 100 MB.
    #[must_use]
    pub fn backlog(self, frames: usize) -> Self {
        Self { backlog: frames, ..self }
    }

    /// How long one call of a behaviour may take before its world fails. It is 5 s unless set.
    #[must_use]
    pub fn watchdog(self, limit: Duration) -> Self {
        Self { watchdog: limit, ..self }
    }

    /// Checks the scene, and spawns the coordinator and a task for each body.
    pub fn start(&self, scene: Scene) -> Result<Coordinator, Error> {
        self.launch(|| World::new(scene, self))
    }

    /// Makes a paused world that goes on from a snapshot.
    pub fn restore(&self, snapshot: &Snapshot) -> Result<Coordinator, Error> {
        self.launch(|| World::restore(snapshot, self))
    }

    pub(super) fn launch(&self, make: impl FnOnce() -> Result<World, Error>) -> Result<Coordinator, Error> {
        let (handle, own) = match &self.place {
            Place::Present => (Handle::try_current().map_err(|_| Error::NoRuntime)?, None),
            Place::On(handle) => (handle.clone(), None),
            Place::Own(threads @ 1..=MOST_THREADS) => {
                let mut builder = tokio::runtime::Builder::new_multi_thread();
                builder.on_thread_start(crate::blocking::forbid_on_this_thread);
                let runtime = builder.worker_threads(*threads).thread_name("stiction").enable_time().build();
                let runtime =
                    runtime.map_err(|error| Error::System(format!("cannot start {threads} threads: {error}")))?;
                (runtime.handle().clone(), Some(OwnRuntime(Some(runtime))))
            }
            Place::Own(threads) => {
                return Err(InputError::new(format!("must be from 1 to {MOST_THREADS}, not {threads}"))
                    .in_field("threads")
                    .into());
            }
        };
        let _entered = handle.enter();
        Ok(Coordinator::serve(make()?, own))
    }
}
