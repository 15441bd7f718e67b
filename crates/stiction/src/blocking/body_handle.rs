//! One body and a hold on it, with calls that wait.

use std::time::Duration;

use super::wait::wait;
use crate::{Action, Behaviour, Command, DVec3, Error, Grab, LinkEnd, Target};

/// Says that commands were admitted.
#[derive(Clone, Debug)]
pub struct Receipt {
    frame: u64,
    added: Vec<BodyHandle>,
    waiting: Vec<u64>,
}

impl Receipt {
    pub(super) fn of(receipt: crate::Receipt) -> Self {
        Self {
            frame: receipt.frame(),
            waiting: receipt.waiting().to_vec(),
            added: receipt.added().iter().cloned().map(BodyHandle).collect(),
        }
    }

    /// See [`crate::Receipt::frame`].
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// See [`crate::Receipt::added`].
    pub fn added(&self) -> &[BodyHandle] {
        &self.added
    }

    /// See [`crate::Receipt::waiting`].
    pub fn waiting(&self) -> &[u64] {
        &self.waiting
    }
}

/// One body of a running world. Its calls give [`Error::StaleHandle`] once the body has left.
#[derive(Clone, Debug)]
pub struct BodyHandle(pub(super) crate::BodyHandle);

impl From<&BodyHandle> for LinkEnd {
    fn from(body: &BodyHandle) -> Self {
        body.as_async().into()
    }
}

impl BodyHandle {
    /// The same body, for async tasks.
    pub fn as_async(&self) -> &crate::BodyHandle {
        &self.0
    }

    /// See [`crate::BodyHandle::name`].
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// See [`crate::BodyHandle::first_frame`].
    pub fn first_frame(&self) -> u64 {
        self.0.first_frame()
    }

    /// See [`crate::BodyHandle::command`].
    pub fn command(&self, action: Action) -> Command {
        self.0.command(action)
    }

    /// See [`crate::BodyHandle::apply`].
    pub fn apply(&self, action: Action) -> Result<Receipt, Error> {
        wait(self.0.apply(action)).map(Receipt::of)
    }

    /// See [`crate::BodyHandle::impulse`].
    pub fn impulse(&self, impulse: impl Into<DVec3>) -> Result<Receipt, Error> {
        wait(self.0.impulse(impulse)).map(Receipt::of)
    }

    /// See [`crate::BodyHandle::shove`].
    pub fn shove(&self, force: impl Into<DVec3>, duration: Duration) -> Result<Receipt, Error> {
        wait(self.0.shove(force, duration)).map(Receipt::of)
    }

    /// See [`crate::BodyHandle::remove`].
    pub fn remove(&self) -> Result<Receipt, Error> {
        wait(self.0.remove()).map(Receipt::of)
    }

    /// See [`crate::BodyHandle::attach`].
    pub fn attach(&self, name: impl Into<String>, behaviour: impl Behaviour) -> Result<Receipt, Error> {
        wait(self.0.attach(name, behaviour)).map(Receipt::of)
    }

    /// See [`crate::BodyHandle::detach`].
    pub fn detach(&self, name: impl Into<String>) -> Result<Receipt, Error> {
        wait(self.0.detach(name)).map(Receipt::of)
    }

    /// See [`crate::BodyHandle::grab`].
    pub fn grab(&self, grab: Grab) -> Result<Hand, Error> {
        wait(self.0.grab(grab)).map(|hand| Hand { hand, body: self.clone() })
    }

    /// See [`crate::BodyHandle::hand`].
    pub fn hand(&self, name: &str) -> Result<Hand, Error> {
        wait(self.0.hand(name)).map(|hand| Hand { hand, body: self.clone() })
    }
}

/// A hold on a body. Dropping it lets go at the next frame, and the body keeps its velocity.
#[derive(Debug)]
pub struct Hand {
    hand: crate::Hand,
    body: BodyHandle,
}

impl Hand {
    /// See [`crate::Hand::name`].
    pub fn name(&self) -> &str {
        self.hand.name()
    }

    /// See [`crate::Hand::body`].
    pub fn body(&self) -> &BodyHandle {
        &self.body
    }

    /// See [`crate::Hand::first_frame`].
    pub fn first_frame(&self) -> u64 {
        self.hand.first_frame()
    }

    /// See [`crate::Hand::move_to`].
    pub fn move_to(&self, target: Target) -> Result<(), Error> {
        self.hand.move_to(target)
    }

    /// See [`crate::Hand::release`].
    pub fn release(self) -> Result<Receipt, Error> {
        wait(self.hand.release()).map(Receipt::of)
    }
}
