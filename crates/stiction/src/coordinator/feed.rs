//! The latest frames, kept once for all subscribers. The world never waits for one: it drops the oldest instead.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

use super::board::Unread;
use super::{Event, Frame};

/// The bodies' reports and events that the kept frames may hold between them, at about 400 bytes each. A large world
/// keeps fewer frames, but no fewer than [`FEWEST`].
const MOST_WEIGHT: usize = 250_000;
const FEWEST: usize = 4;

pub(super) struct Entry {
    /// With the events since the entry before.
    pub frame: Frame,
    /// How many events there were before those.
    pub events_before: u64,
    weight: usize,
}

struct Reader {
    /// None for one that wants only events.
    every: Option<u64>,
    /// It needs each frame that has events, to tell where they happened.
    has_region: bool,
    /// The sequence number of the entry that it reads next.
    cursor: u64,
}

#[derive(Default)]
struct Ring {
    entries: VecDeque<Arc<Entry>>,
    /// The sequence number of the oldest.
    first: u64,
    weight: usize,
    readers: HashMap<u64, Reader>,
    next_reader: u64,
    unpublished: Unread,
    events_published: u64,
}

pub(super) struct Feed {
    ring: Mutex<Ring>,
    backlog: usize,
    pub signal: watch::Sender<()>,
}

impl Feed {
    pub fn new(backlog: usize) -> Self {
        Self { ring: Mutex::default(), backlog: backlog.max(1), signal: watch::Sender::new(()) }
    }

    /// Returns the reader's key, and how many events there have been.
    pub fn join(&self, every: Option<u64>, has_region: bool) -> (u64, u64) {
        let ring = &mut *self.ring.lock();
        ring.next_reader += 1;
        ring.readers
            .insert(ring.next_reader, Reader { every, has_region, cursor: ring.first + ring.entries.len() as u64 });
        (ring.next_reader, ring.events_published)
    }

    pub fn set_has_region(&self, key: u64, has_region: bool) {
        self.ring.lock().readers.entry(key).and_modify(|reader| reader.has_region = has_region);
    }

    pub fn leave(&self, key: u64) {
        let ring = &mut *self.ring.lock();
        ring.readers.remove(&key);
        ring.trim(self.backlog);
        if ring.readers.is_empty() {
            ring.unpublished = Unread::default();
        }
    }

    pub fn has_readers(&self) -> bool {
        !self.ring.lock().readers.is_empty()
    }

    pub fn note(&self, events: &[Event]) {
        let mut ring = self.ring.lock();
        if !ring.readers.is_empty() {
            events.iter().for_each(|event| ring.unpublished.add(event.clone()));
        }
    }

    /// Whether anyone wants frame `number`.
    pub fn wants(&self, number: u64) -> bool {
        let ring = self.ring.lock();
        let has_events = !ring.unpublished.events.is_empty();
        ring.readers.values().any(|reader| {
            has_events && reader.has_region || reader.every.map_or(has_events, |every| number.is_multiple_of(every))
        })
    }

    /// `changed` is how many of its bodies are not shared with the frame before.
    pub fn publish(&self, mut frame: Frame, changed: usize) {
        let ring = &mut *self.ring.lock();
        let Unread { events, missed } = std::mem::take(&mut ring.unpublished);
        let (events_before, weight) =
            (ring.events_published + missed, changed + frame.register.copy_weight() + events.len() / 4);
        (ring.events_published, ring.weight, frame.events) =
            (events_before + events.len() as u64, ring.weight + weight, events);
        ring.entries.push_back(Arc::new(Entry { frame, events_before, weight }));
        ring.trim(self.backlog);
        self.signal.send_replace(());
    }

    /// The reader's next entry, with whether it is the newest, and whether any before it were dropped unread.
    pub fn next(&self, key: u64) -> Option<(Arc<Entry>, bool, bool)> {
        let ring = &mut *self.ring.lock();
        let reader = ring.readers.get_mut(&key)?;
        let (place, has_lagged) = (reader.cursor.saturating_sub(ring.first), reader.cursor < ring.first);
        let entry = ring.entries.get(place as usize)?.clone();
        reader.cursor = ring.first + place + 1;
        Some((entry, place as usize + 1 == ring.entries.len(), has_lagged))
    }
}

impl Ring {
    fn trim(&mut self, backlog: usize) {
        let read_by_all = self.readers.values().map(|reader| reader.cursor).min().unwrap_or(u64::MAX);
        while self.first < read_by_all
            || self.entries.len() > backlog
            || self.weight > MOST_WEIGHT && self.entries.len() > FEWEST
        {
            let Some(oldest) = self.entries.pop_front() else { break };
            (self.first, self.weight) = (self.first + 1, self.weight - oldest.weight);
        }
    }
}
