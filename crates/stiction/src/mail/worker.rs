//! What one line of wake-ups carries from actor to actor.

use std::collections::VecDeque;
use std::sync::Arc;

use super::events::Receipt;
use super::{Batons, Envelope, Id, KINDS, Mailbox, Message, Turn};

/// Counts since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub sent: [u64; KINDS],
    pub duplicates: u64,
    pub wake_ups: u64,
    pub rounds: u64,
    /// What the actors count for themselves.
    pub marks: [u64; KINDS],
    /// The most envelopes read in one wake-up.
    pub fullest_mailbox: usize,
}

impl Tally {
    pub(super) fn add(&mut self, other: &Self) {
        self.sent = std::array::from_fn(|kind| self.sent[kind] + other.sent[kind]);
        self.marks = std::array::from_fn(|kind| self.marks[kind] + other.marks[kind]);
        self.duplicates += other.duplicates;
        self.wake_ups += other.wake_ups;
        self.fullest_mailbox = self.fullest_mailbox.max(other.fullest_mailbox);
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    pub round: u64,
    pub turn: Turn,
    /// The last round before this frame's.
    pub frame_start: u64,
    pub epoch: u32,
    /// The turn is a relay, and how many laps of it the actor that is awake has run.
    pub is_relay: bool,
    pub lap: u8,
}

impl Clock {
    /// From 1, and 0 between frames.
    pub fn round_of_frame(self) -> u64 {
        self.round.saturating_sub(self.frame_start) + u64::from(self.lap)
    }
}

/// The actor that is awake holds the worker, so nothing in it needs a lock.
#[repr(align(128))]
pub(super) struct Worker<M: Message> {
    /// Those that it will wake next.
    pub ready: VecDeque<Arc<Mailbox<M>>>,
    /// The round has no more to hand out.
    pub has_all: bool,
    pub next_round: Vec<Arc<Mailbox<M>>>,
    pub later: Vec<(Turn, Arc<Mailbox<M>>)>,
    /// Those that have woken, or have got a letter, for the first time in this epoch.
    pub stirred: Vec<Id>,
    pub tally: Tally,
    /// The actors that have entered the relay, less those that have left it.
    pub waiting: isize,
    /// The most laps that any actor has run in this relay.
    pub laps: u8,
    /// The batons and the letters of the actor that is awake.
    pub hand: Option<Box<Batons<M>>>,
    pub receipts: Vec<Receipt>,
    pub has_letters: bool,
    #[allow(clippy::vec_box, reason = "envelopes travel in their boxes")]
    pub mail: Vec<Box<Envelope<M>>>,
    pub clock: Clock,
}

impl<M: Message> Worker<M> {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            ready: VecDeque::new(),
            has_all: false,
            next_round: Vec::new(),
            later: Vec::new(),
            stirred: Vec::new(),
            tally: Tally::default(),
            waiting: 0,
            laps: 0,
            hand: None,
            receipts: Vec::new(),
            has_letters: false,
            mail: Vec::new(),
            clock: Clock::default(),
        })
    }

    /// For actor `id`, which was last stirred in this `epoch`.
    #[inline(always)]
    pub fn note_stir(&mut self, id: Id, epoch: &mut u32) {
        if *epoch != self.clock.epoch {
            *epoch = self.clock.epoch;
            self.stirred.push(id);
        }
    }

    /// Asks the cache for what the next actors will read, while the present one runs.
    #[inline]
    pub fn look_ahead(&self) {
        if let Some(later) = self.ready.get(1) {
            later.fetch(self.clock.is_relay);
        }
        if let Some(next) = self.ready.front() {
            next.warm_up(self.clock.is_relay);
        }
    }
}
