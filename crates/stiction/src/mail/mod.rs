//! Mailboxes, stamps, floods and rounds. This layer knows no physics.
//!
//! Mail sent in one round is read in a later one, sorted by round, sender and the sender's own order. Nothing
//! that an actor sees therefore depends on how tasks were scheduled.

mod events;
mod flood;
mod mailbox;
mod post;
mod relay;
mod scheduler;
use serde::{Deserialize, Serialize};

#[cfg(test)]
mod tests;
mod tracer;
mod worker;

pub(crate) use events::TARGET;
pub(crate) use flood::Seen;
pub(crate) use mailbox::{Footprint, Mailbox};
pub(crate) use post::{Actor, Delivery, Post, serve};
pub(crate) use relay::{Awaited, Batons};
pub(crate) use scheduler::Scheduler;
pub(crate) use tracer::Tracer;
pub(crate) use worker::Tally;

/// An actor's number. It is never used again.
pub(crate) type Id = u32;

/// The sender of mail that comes from outside the actors, and the origin of a stamp that they share.
pub(crate) const OUTSIDE: Id = Id::MAX;

/// The most kinds of message that are counted apart.
pub(crate) const KINDS: usize = 7;

/// Where and when a message began. Time is the frame and the origin's own sequence, never the wall clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp {
    pub origin: Id,
    pub frame: u32,
    pub sequence: u32,
}

/// A moment in the schedule. Turns are taken in order, and each lasts as many rounds as its mail needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub frame: u64,
    pub stage: u16,
    pub place: u64,
}

impl Turn {
    /// Frames are counted from 1 in stamps, as in all output.
    fn stamp(self, origin: Id, sequence: u32) -> Stamp {
        Stamp { origin, frame: (self.frame + 1) as u32, sequence }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Envelope<Message> {
    pub from: Id,
    pub stamp: Stamp,
    /// The sender's count of its own envelopes in this frame.
    serial: u32,
    /// The low bits of the round in which it was sent. No mail waits long enough for them to repeat.
    round: u32,
    pub message: Message,
}

/// One typed message in an envelope, as it is counted and traced.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    /// Its kind's place in [`Tally::sent`], and its name.
    pub number: usize,
    pub kind: &'static str,
    /// A word for its subject.
    pub says: &'static str,
    /// A vector, and its unit.
    pub value: Option<([f64; 3], &'static str)>,
}

/// What the mail layer asks of a message: enough to count it and to trace it.
pub(crate) trait Message: Sized + Send + 'static {
    /// What goes round in a [`relay`].
    type Baton: Send;

    /// Whether the stage of `turn` is a relay.
    fn is_relay(turn: Turn) -> bool;

    /// Whether a `baton` comes aside when it is passed `to` this actor.
    fn is_aside(_baton: &Self::Baton, _to: Id) -> bool {
        false
    }

    /// Calls `visit` for each typed message inside. `rate` is the frames in a second.
    fn parts(&self, rate: f64, visit: impl FnMut(Part));

    /// What traces call the stage of `turn`.
    fn stage(turn: Turn) -> &'static str;
}
