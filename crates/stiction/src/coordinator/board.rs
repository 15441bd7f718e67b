//! What a world posts for its handles to read without asking it.

use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;
use tokio::sync::watch;

use super::feed::Feed;
use super::readers::EventQueue;
use super::{Event, Frame, Status};
use crate::error::Error;
use crate::limits::MAX_EVENTS;
use crate::scene::Scene;

/// Events that a subscriber has yet to take, and how many more there were.
#[derive(Default)]
pub(super) struct Unread {
    pub events: Vec<Event>,
    pub missed: u64,
}

impl Unread {
    /// A loss has room of its own, so that lesser events do not crowd it out.
    pub fn add(&mut self, event: Event) {
        if self.events.len() < if event.kind.is_loss() { 2 * MAX_EVENTS } else { MAX_EVENTS } {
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
    pub rules: Mutex<Scene>,
    pub rule_changes: AtomicU64,
    /// The last frame, while the world is too busy to be asked for it.
    pub shown: watch::Sender<Option<Frame>>,
    pub events: Mutex<EventQueue>,
    pub feed: Feed,
}

impl Board {
    pub fn new(rules: &Scene, backlog: usize) -> Self {
        Self {
            fate: watch::Sender::new(None),
            status: Mutex::new(Status::new(rules.rate)),
            rules: Mutex::new(rules.clone()),
            rule_changes: AtomicU64::new(0),
            shown: watch::Sender::new(None),
            events: Mutex::default(),
            feed: Feed::new(backlog),
        }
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

    pub fn announce(&self, events: Vec<Event>) {
        if !events.is_empty() {
            self.feed.note(&events);
            let mut queue = self.events.lock();
            events.into_iter().for_each(|event| queue.add(event));
        }
    }
}
