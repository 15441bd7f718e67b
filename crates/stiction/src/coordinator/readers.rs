//! The events that handles have yet to read. They are kept once, and each handle has its own place among them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::board::Board;
use super::{Event, Frame};
use crate::limits::MAX_EVENTS;

#[derive(Default)]
pub(super) struct EventQueue {
    /// The latest, each with its place among all that there have been.
    latest: VecDeque<(u64, Event)>,
    /// Earlier ones that tell of a loss, so that lesser events do not crowd them out.
    losses: VecDeque<(u64, Event)>,
    pub count: u64,
    /// How many readers are at each place, and the furthest that any has reached.
    readers: BTreeMap<u64, usize>,
    furthest: u64,
}

impl EventQueue {
    pub fn add(&mut self, event: Event) {
        self.latest.push_back((self.count, event));
        self.count += 1;
        if self.latest.len() > MAX_EVENTS {
            self.losses.extend(self.latest.pop_front().filter(|(_, event)| event.kind.is_loss()));
            self.losses.drain(..self.losses.len().saturating_sub(MAX_EVENTS));
        }
    }

    /// Counts events that were never named.
    pub fn skip(&mut self, count: u64) {
        self.count += count;
    }

    fn join(&mut self, place: u64) {
        *self.readers.entry(place).or_default() += 1;
        self.furthest = self.furthest.max(place);
    }

    fn leave(&mut self, place: u64) {
        self.readers.entry(place).and_modify(|count| *count -= 1);
        if self.readers.get(&place) == Some(&0) {
            self.readers.remove(&place);
        }
        let read_by_all = self.readers.keys().next().copied().unwrap_or(self.furthest);
        for kept in [&mut self.losses, &mut self.latest] {
            kept.drain(..kept.partition_point(|(place, _)| *place < read_by_all));
            kept.shrink_to(4 * kept.len() + 64);
        }
    }
}

pub(super) struct Reader {
    board: Arc<Board>,
    /// It changes only under the queue's lock.
    place: AtomicU64,
}

impl Reader {
    /// It starts with the events that no other has read.
    pub fn new(board: Arc<Board>) -> Self {
        let mut queue = board.events.lock();
        let place = queue.furthest;
        queue.join(place);
        drop(queue);
        Self { board, place: place.into() }
    }

    /// Gives `frame` the events up to it. The caller does this once it has the frame, so a dropped call loses none.
    pub fn read(&self, frame: Frame) -> Frame {
        let mut queue = self.board.events.lock();
        let start = self.place.load(Relaxed);
        let end = frame.events_announced.max(start);
        let unread =
            [&queue.losses, &queue.latest].map(|kept| kept.range(kept.partition_point(|(place, _)| *place < start)..));
        let events: Vec<Event> = unread
            .into_iter()
            .flatten()
            .take_while(|(place, _)| *place < end)
            .map(|(_, event)| event.clone())
            .collect();
        self.place.store(end, Relaxed);
        queue.join(end);
        queue.leave(start);
        Frame { events_missed: end - start - events.len() as u64, events, ..frame }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.board.events.lock().leave(*self.place.get_mut());
    }
}
