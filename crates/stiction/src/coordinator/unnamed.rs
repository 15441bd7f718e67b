//! Events that wait for a reader before they are sorted and given their bodies' names.
//!
//! A moving heap has thousands in a frame, and naming them costs the coordinator more than its search does. A world
//! that no one reads spends nothing on this, as with the census.

use std::collections::VecDeque;

use tracing::level_filters::LevelFilter;

use super::Event;
use super::reports::{Happening, sort_happenings};
use super::world::World;
use crate::limits::MAX_EVENTS;

#[derive(Default)]
pub(super) struct Unnamed {
    /// Each frame's number, its time and its events.
    frames: VecDeque<(u64, f64, Vec<Happening>)>,
    count: usize,
    /// Those of earlier frames, which no reader would have room for.
    dropped: u64,
}

impl World {
    /// Puts off the events of the frame that has just run, unless they are needed now. Returns whether it did.
    pub fn put_off_events(&mut self) -> bool {
        let is_heard = self.board.feed.has_readers() || LevelFilter::current() >= LevelFilter::DEBUG;
        // The name of a body that is leaving goes with it.
        if is_heard
            || self.is_catching_up
            || !self.leaving.is_empty()
            || self.reports.happened.iter().any(|one| one.kind.is_loss())
        {
            return false;
        }
        if !self.reports.happened.is_empty() {
            self.unnamed.frames.push_back((self.frame, self.time(), self.reports.happened.clone()));
            self.unnamed.count += self.reports.happened.len();
        }
        let Unnamed { frames, count, dropped } = &mut self.unnamed;
        while let Some(oldest) =
            frames.front().map(|frame| frame.2.len()).filter(|oldest| *count - oldest >= MAX_EVENTS)
        {
            frames.pop_front();
            (*count, *dropped) = (*count - oldest, *dropped + oldest as u64);
        }
        true
    }

    /// Announces all that were put off. It must come before any later event is announced, or a frame is published.
    pub fn name_events(&mut self) {
        let Unnamed { frames, dropped, .. } = std::mem::take(&mut self.unnamed);
        self.board.events.lock().skip(dropped);
        for (frame, time, mut happened) in frames {
            sort_happenings(&mut happened);
            let event = |Happening { kind, body: id, other, impulse }| {
                let (body, other) = (self.name(id)?, other.and_then(|other| self.name(other)));
                Some(Event { frame, time, kind, body, other, detail: None, impulse, sound: None })
            };
            self.board.announce(happened.into_iter().filter_map(event).collect());
        }
    }
}
