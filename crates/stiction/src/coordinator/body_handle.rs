//! The handle of one body, and the answer to a command.

use std::sync::Arc;
use std::time::Duration;

use glam::DVec3;

use super::driver::Request;
use super::{BodyState, Coordinator};
use crate::body::Behaviour;
use crate::error::Error;
use crate::mail::Id;
use crate::scene::{Action, Command, LinkEnd};

/// Says that commands were admitted.
#[derive(Clone, Debug)]
pub struct Receipt {
    pub(super) frame: u64,
    pub(super) added: Vec<BodyHandle>,
    pub(super) waiting: Vec<u64>,
}

impl Receipt {
    /// The number of the frame at whose start they take effect, or the last of them if they name several times.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// The bodies that they add for the next frame, in order.
    pub fn added(&self) -> &[BodyHandle] {
        &self.added
    }

    /// The numbers of those that wait for later frames, in order. See [`Command::cancel`].
    pub fn waiting(&self) -> &[u64] {
        &self.waiting
    }
}

/// One body of a running world. Its calls give [`Error::StaleHandle`] once the body has left.
#[derive(Clone, Debug)]
pub struct BodyHandle {
    pub(super) world: Coordinator,
    pub(super) key: Identity,
}

/// What tells a body from all others of its world.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Identity {
    pub(super) id: Id,
    pub(super) name: Arc<str>,
    pub(super) first_frame: u64,
}

impl From<&BodyHandle> for LinkEnd {
    fn from(body: &BodyHandle) -> Self {
        Self { name: body.name().to_owned(), handle: Some((body.world.identity(), body.key.clone())) }
    }
}

impl BodyHandle {
    pub(super) fn of(world: &Coordinator, body: &BodyState) -> Self {
        let key = Identity { id: body.id, name: body.name.clone(), first_frame: body.first_frame };
        Self { world: world.without_events(), key }
    }

    /// The body's name.
    pub fn name(&self) -> &str {
        &self.key.name
    }

    /// The number of the first frame that it takes part in.
    pub fn first_frame(&self) -> u64 {
        self.key.first_frame
    }

    /// An action on it, to send with others.
    pub fn command(&self, action: Action) -> Command {
        Command { handle: Some((self.world.identity(), self.key.clone())), ..Command::act(self.name(), action) }
    }

    /// Does anything that an [`Action`] can.
    pub async fn apply(&self, action: Action) -> Result<Receipt, Error> {
        self.world.send([self.command(action)]).await
    }

    /// Gives it an instant blow at its centre, in N·s.
    pub async fn impulse(&self, impulse: impl Into<DVec3>) -> Result<Receipt, Error> {
        self.apply(Action::impulse(impulse)).await
    }

    /// Pushes at its centre with `force` newtons for a while.
    pub async fn shove(&self, force: impl Into<DVec3>, duration: Duration) -> Result<Receipt, Error> {
        self.apply(Action::force(force).lasting(duration)).await
    }

    /// Takes it out of the world. All that it carried wakes in the next frame.
    pub async fn remove(&self) -> Result<Receipt, Error> {
        self.apply(Action::remove()).await
    }

    /// Runs `behaviour` in the body's task from the next frame on, in place of any other of this name.
    ///
    /// Snapshots keep what it [saves](Behaviour::save), and not its code. Attach it to the restored body under the same
    /// name before the first frame, and it goes on as it would have.
    pub async fn attach(&self, name: impl Into<String>, behaviour: impl Behaviour) -> Result<Receipt, Error> {
        self.set_behaviour(name.into(), Some(Box::new(behaviour))).await
    }

    /// Removes the behaviour of this name, if it has one, or what a snapshot kept of it.
    pub async fn detach(&self, name: impl Into<String>) -> Result<Receipt, Error> {
        self.set_behaviour(name.into(), None).await
    }

    async fn set_behaviour(&self, name: String, behaviour: Option<Box<dyn Behaviour>>) -> Result<Receipt, Error> {
        let frame = self.world.ask(|reply| Request::Attach(self.key.clone(), name, behaviour, reply)).await?;
        Ok(Receipt { frame: frame.ok_or_else(|| self.stale())?, added: Vec::new(), waiting: Vec::new() })
    }

    pub(super) fn stale(&self) -> Error {
        Error::StaleHandle { name: self.key.name.to_string() }
    }
}
