//! How many threads a world has, and its limits.

use std::time::Duration;

use super::Coordinator;
use super::wait::wait;
use crate::{CommandLog, Error, Frame, Scene, Snapshot};

/// Starts, restores or replays worlds with other than the usual settings. See [`Coordinator::builder`].
#[derive(Clone, Debug)]
pub struct Builder(crate::Builder);

impl Default for Builder {
    fn default() -> Self {
        Self(crate::Builder::default().threads(1))
    }
}

impl Builder {
    /// The threads that each world has. It is 1 unless set.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self(self.0.threads(threads))
    }

    /// See [`crate::Builder::max_bodies`].
    #[must_use]
    pub fn max_bodies(self, bodies: usize) -> Self {
        Self(self.0.max_bodies(bodies))
    }

    /// See [`crate::Builder::backlog`].
    #[must_use]
    pub fn backlog(self, frames: usize) -> Self {
        Self(self.0.backlog(frames))
    }

    /// See [`crate::Builder::watchdog`].
    #[must_use]
    pub fn watchdog(self, limit: Duration) -> Self {
        Self(self.0.watchdog(limit))
    }

    /// See [`crate::Builder::start`].
    pub fn start(&self, scene: Scene) -> Result<Coordinator, Error> {
        self.0.start(scene).map(Coordinator)
    }

    /// See [`crate::Builder::restore`].
    pub fn restore(&self, snapshot: &Snapshot) -> Result<Coordinator, Error> {
        self.0.restore(snapshot).map(Coordinator)
    }

    /// See [`crate::Builder::replay`].
    pub fn replay(&self, log: &CommandLog) -> Result<Frame, Error> {
        wait(self.0.replay(log))
    }
}
