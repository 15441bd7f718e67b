//! What a world posts for its handles to read without asking it.

use parking_lot::Mutex;
use tokio::sync::watch;

use super::feed::Feed;
use super::{Event, Frame, Status};
use crate::body::EventKind;
use crate::error::Error;
use crate::limits::MAX_EVENTS;

pub(super) fn is_loss(kind: EventKind) -> bool {
    matches!(kind, EventKind::OutOfBounds | EventKind::Failed | EventKind::BehaviourFailed)
}

/// Events that no one has taken, and how many more there were.
#[derive(Default)]
pub(super) struct Unread {
    pub events: Vec<Event>,
    pub missed: u64,
}

impl Unread {
    /// A loss has room of its own, so that lesser events do not crowd it out.
    pub fn add(&mut self, event: Event) {
        if self.events.len() < if is_loss(event.kind) { 2 * MAX_EVENTS } else { MAX_EVENTS } {
            self.events.push(event);
        } else {
            self.missed += 1;
        }
    }
}

pub(super) struct Board {
    /// Why the world has ended, once it has.
    fate: watch::Sender<Option<Error>>,
    pub status: Mutex<Status>,
    unread: Mutex<Unread>,
    pub feed: Feed,
}

impl Board {
    pub fn new(rate: f64, backlog: usize) -> Self {
        let status = Mutex::new(Status::new(rate));
        Self { fate: watch::Sender::new(None), status, unread: Mutex::default(), feed: Feed::new(backlog) }
    }

    /// The first reason stands, unless it was a plain stop.
    pub fn end(&self, error: Error) {
        self.fate.send_modify(|fate| {
            if matches!(fate, None | Some(Error::Stopped)) {
                *fate = Some(error);
            }
        });
    }

    pub fn fate(&self) -> Option<Error> {
        self.fate.borrow().clone()
    }

    /// Waits for the world to end in a way that is `wanted`.
    pub async fn ended(&self, wanted: impl Fn(&Error) -> bool) -> Error {
        let mut fate = self.fate.subscribe();
        let error = fate.wait_for(|fate| fate.as_ref().is_some_and(&wanted)).await.map(|fate| fate.clone());
        error.ok().flatten().unwrap_or(Error::Stopped)
    }

    /// Whether there is room for any of `count` events that come after `earlier` others. If not, they count as missed.
    pub fn admits(&self, count: usize, earlier: usize) -> bool {
        let mut unread = self.unread.lock();
        let has_room = unread.events.len() + earlier < MAX_EVENTS;
        if !has_room {
            unread.missed += count as u64;
        }
        has_room
    }

    pub fn announce(&self, events: Vec<Event>) {
        if !events.is_empty() {
            self.feed.note(&events);
            let mut unread = self.unread.lock();
            events.into_iter().for_each(|event| unread.add(event));
        }
    }

    /// Moves the events up to `frame` into it. The caller does this once it has the frame, so a dropped call loses none.
    pub fn hand_over(&self, mut frame: Frame) -> Frame {
        let mut unread = self.unread.lock();
        let count = unread.events.partition_point(|event| event.frame <= frame.number);
        let later = unread.events.split_off(count);
        (frame.events, frame.events_missed) =
            (std::mem::replace(&mut unread.events, later), std::mem::take(&mut unread.missed));
        frame
    }
}
