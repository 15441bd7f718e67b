//! A stream of what changes in a world, with calls that wait.

use std::time::{Duration, Instant};

use super::wait::{wait, wait_until};
use crate::{Error, Region, Update};

/// See [`crate::Coordinator::subscribe`]. It does not keep its world alive.
#[derive(Debug)]
pub struct Subscription(pub(super) crate::Subscription);

impl Subscription {
    /// See [`crate::Subscription::next`].
    #[allow(clippy::should_implement_trait, reason = "the async call has this name")]
    pub fn next(&mut self) -> Result<Update, Error> {
        wait(self.0.next())
    }

    /// As [`Self::next`], but None once `timeout` has passed, with nothing lost. A zero timeout never waits.
    pub fn next_timeout(&mut self, timeout: Duration) -> Result<Option<Update>, Error> {
        wait_until(Instant::now().checked_add(timeout), self.0.next())
    }

    /// See [`crate::Subscription::latest`].
    pub fn latest(&mut self) -> Result<Update, Error> {
        wait(self.0.latest())
    }

    /// As [`Self::latest`], but None once `timeout` has passed, with nothing lost. A zero timeout never waits.
    pub fn latest_timeout(&mut self, timeout: Duration) -> Result<Option<Update>, Error> {
        wait_until(Instant::now().checked_add(timeout), self.0.latest())
    }

    /// See [`crate::Subscription::set_region`].
    pub fn set_region(&mut self, region: Region) -> Result<(), Error> {
        self.0.set_region(region)
    }
}
