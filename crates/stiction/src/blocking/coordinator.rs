//! A world, with calls that wait.

use std::time::Duration;

use tracing::Dispatch;

use super::wait::wait;
use super::{BodyHandle, Builder, Receipt, Subscription};
use crate::{Body, Command, CommandLog, Error, Frame, Hold, Interest, Pace, Scene, Snapshot, Status, Waiting};

/// A running world. Clones share it, and it ends with its threads when the last handle to it or to a body is dropped.
#[derive(Clone, Debug)]
pub struct Coordinator(pub(super) crate::Coordinator);

impl Coordinator {
    /// Checks the scene, and starts a paused world on one thread of its own.
    pub fn start(scene: Scene) -> Result<Self, Error> {
        Self::builder().start(scene)
    }

    /// Makes a paused world that goes on from a snapshot, on one thread of its own.
    pub fn restore(snapshot: &Snapshot) -> Result<Self, Error> {
        Self::builder().restore(snapshot)
    }

    /// For a world on more threads or with other limits, and for a replay.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The same world, for async tasks and for [`crate::trace::History`].
    pub fn as_async(&self) -> &crate::Coordinator {
        &self.0
    }

    /// See [`crate::Coordinator::add`].
    pub fn add(&self, body: Body) -> Result<BodyHandle, Error> {
        wait(self.0.add(body)).map(BodyHandle)
    }

    /// See [`crate::Coordinator::body`].
    pub fn body(&self, name: &str) -> Result<BodyHandle, Error> {
        wait(self.0.body(name)).map(BodyHandle)
    }

    /// See [`crate::Coordinator::send`].
    pub fn send(&self, commands: impl IntoIterator<Item = Command>) -> Result<Receipt, Error> {
        wait(self.0.send(commands)).map(Receipt::of)
    }

    /// See [`crate::Coordinator::step`].
    pub fn step(&self, frames: u64) -> Result<Frame, Error> {
        wait(self.0.step(frames))
    }

    /// See [`crate::Coordinator::run_for`].
    pub fn run_for(&self, duration: Duration) -> Result<Frame, Error> {
        wait(self.0.run_for(duration))
    }

    /// See [`crate::Coordinator::frame`].
    pub fn frame(&self) -> Result<Frame, Error> {
        wait(self.0.frame())
    }

    /// See [`crate::Coordinator::look`].
    pub fn look(&self) -> Result<Frame, Error> {
        wait(self.0.look())
    }

    /// See [`crate::Coordinator::waiting`].
    pub fn waiting(&self, after: u64, most: usize) -> Result<Vec<Waiting>, Error> {
        wait(self.0.waiting(after, most))
    }

    /// See [`crate::Coordinator::hands`].
    pub fn hands(&self) -> Result<Vec<Hold>, Error> {
        wait(self.0.hands())
    }

    /// See [`crate::Coordinator::play`].
    pub fn play(&self) -> Result<u64, Error> {
        wait(self.0.play())
    }

    /// See [`crate::Coordinator::pause`].
    pub fn pause(&self) -> Result<u64, Error> {
        wait(self.0.pause())
    }

    /// See [`crate::Coordinator::set_pace`].
    pub fn set_pace(&self, pace: Pace) -> Result<(), Error> {
        wait(self.0.set_pace(pace))
    }

    /// See [`crate::Coordinator::status`].
    pub fn status(&self) -> Status {
        self.0.status()
    }

    /// See [`crate::Coordinator::failure`].
    pub fn failure(&self) -> Option<Error> {
        self.0.failure()
    }

    /// See [`crate::Coordinator::rules`].
    pub fn rules(&self) -> Result<Scene, Error> {
        wait(self.0.rules())
    }

    /// See [`crate::Coordinator::subscribe`].
    pub fn subscribe(&self, interest: Interest) -> Result<Subscription, Error> {
        wait(self.0.subscribe(interest)).map(Subscription)
    }

    /// See [`crate::Coordinator::snapshot`].
    pub fn snapshot(&self) -> Result<Snapshot, Error> {
        wait(self.0.snapshot())
    }

    /// See [`crate::Coordinator::keep_frames`].
    pub fn keep_frames(&self, frames: u64) -> Result<(), Error> {
        wait(self.0.keep_frames(frames))
    }

    /// See [`crate::Coordinator::rewind`].
    pub fn rewind(&self, frame: u64) -> Result<Vec<crate::Undone>, Error> {
        wait(self.0.rewind(frame))
    }

    /// See [`crate::Coordinator::amend`].
    pub fn amend(&self, frame: u64, commands: impl IntoIterator<Item = Command>) -> Result<Receipt, Error> {
        wait(self.0.amend(frame, commands)).map(Receipt::of)
    }

    /// See [`crate::Coordinator::unattached_behaviours`].
    pub fn unattached_behaviours(&self) -> Result<Vec<(String, String)>, Error> {
        wait(self.0.unattached_behaviours())
    }

    /// See [`crate::Coordinator::record`].
    pub fn record(&self, hash_every: u64) -> Result<(), Error> {
        wait(self.0.record(hash_every))
    }

    /// See [`crate::Coordinator::command_log`].
    pub fn command_log(&self) -> Result<CommandLog, Error> {
        wait(self.0.command_log())
    }

    /// See [`crate::Coordinator::stop_recording`].
    pub fn stop_recording(&self) -> Result<(), Error> {
        wait(self.0.stop_recording())
    }

    /// See [`crate::Coordinator::trace_to`].
    pub fn trace_to(&self, subscriber: impl Into<Dispatch>) -> Result<(), Error> {
        wait(self.0.trace_to(subscriber))
    }

    /// See [`crate::Coordinator::stop_tracing`].
    pub fn stop_tracing(&self) -> Result<(), Error> {
        wait(self.0.stop_tracing())
    }

    /// See [`crate::Coordinator::shutdown`]. It fails only on a world's own thread.
    pub fn shutdown(&self) -> Result<(), Error> {
        wait(async {
            self.0.shutdown().await;
            Ok(())
        })
    }
}
