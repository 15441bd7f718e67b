//! What one line of wake-ups carries from actor to actor.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Envelope, KINDS, Mailbox, Turn};
use crate::cache;

/// The envelopes that a new list has room for, and the most lists that a desk keeps for use again.
const LIST_LENGTH: usize = 6;
const SPARE_LISTS: usize = 4096;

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
}

impl Clock {
    /// From 1, and 0 between frames.
    pub fn round_of_frame(self) -> u64 {
        self.round.saturating_sub(self.frame_start)
    }
}

/// The actor that is awake holds the desk, so nothing on it needs a lock.
#[repr(align(128))]
pub(super) struct Desk<Message> {
    /// Those that it will wake in this round.
    pub queue: VecDeque<Arc<Mailbox<Message>>>,
    /// The round has no more to hand out.
    pub has_all: bool,
    pub next_round: Vec<Arc<Mailbox<Message>>>,
    pub later: Vec<(Turn, Arc<Mailbox<Message>>)>,
    pub tally: Tally,
    /// Waits begun less waits ended, and when they run out.
    pub waiting: isize,
    pub deadline: Turn,
    /// Room to sort mail in: round, sender, serial and the envelope's place, 32 bits each.
    pub order: Vec<u128>,
    /// Empty lists, the most recently read last.
    spare_lists: Vec<Vec<Envelope<Message>>>,
    /// How many actors there are. One desk may make lists that another keeps, so neither keeps more than that.
    pub actors: usize,
    pub clock: Clock,
}

impl<Message> Desk<Message> {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            queue: VecDeque::new(),
            has_all: false,
            next_round: Vec::new(),
            later: Vec::new(),
            tally: Tally::default(),
            waiting: 0,
            deadline: Turn::default(),
            order: Vec::new(),
            spare_lists: Vec::new(),
            actors: 0,
            clock: Clock::default(),
        })
    }

    /// Asks the cache for what the next actors will read, while the present one runs.
    pub fn look_ahead(&self) {
        if let Some(later) = self.queue.get(1) {
            cache::fetch(&**later);
        }
        if let Some(next) = self.queue.front() {
            next.warm_up();
        }
    }

    /// A list to write in. One that has just been read is still in the cache.
    pub fn spare_list(&mut self) -> Vec<Envelope<Message>> {
        if let [.., next, _] = &self.spare_lists[..] {
            cache::fetch_at(next.as_ptr().addr(), 3 * size_of::<Envelope<Message>>());
        }
        self.spare_lists.pop().unwrap_or_else(|| Vec::with_capacity(LIST_LENGTH))
    }

    pub fn keep_list(&mut self, mut list: Vec<Envelope<Message>>) {
        list.clear();
        if (LIST_LENGTH..=2 * LIST_LENGTH).contains(&list.capacity())
            && self.spare_lists.len() < self.actors.min(SPARE_LISTS)
        {
            self.spare_lists.push(list);
        }
    }
}
