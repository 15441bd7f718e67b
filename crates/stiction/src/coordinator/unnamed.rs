//! Events that wait for a reader before they are sorted and given their bodies' names.
//!
//! A moving heap has thousands in a frame, and naming them costs the coordinator more than its search does. A world
//! that no one reads spends nothing on this, as with the census.

use tracing::level_filters::LevelFilter;

use super::Event;
use super::board::is_loss;
use super::reports::{Happening, sort_happenings};
use super::world::World;

#[derive(Default)]
pub(super) struct Unnamed {
    /// Each frame's number, its time and its events.
    frames: Vec<(u64, f64, Vec<Happening>)>,
    count: usize,
}

impl World {
    /// Puts off the events of the frame that has just run, unless they are needed now. Returns whether it did.
    pub fn put_off_events(&mut self) -> bool {
        let is_heard = self.board.feed.has_readers() || LevelFilter::current() >= LevelFilter::DEBUG;
        // The name of a body that is leaving goes with it.
        if is_heard || !self.leaving.is_empty() || self.reports.happened.iter().any(|(kind, ..)| is_loss(*kind)) {
            return false;
        }
        let count = self.reports.happened.len();
        if count > 0 && self.board.admits(count, self.unnamed.count) {
            self.unnamed.frames.push((self.frame, self.time(), self.reports.happened.clone()));
            self.unnamed.count += count;
        }
        true
    }

    /// Announces all that were put off. It must come before any later event is announced, or a frame is published.
    pub fn name_events(&mut self) {
        for (frame, time, mut happened) in std::mem::take(&mut self.unnamed).frames {
            sort_happenings(&mut happened);
            let event = |(kind, id, other): Happening| {
                let (body, other) = (self.name(id)?, other.and_then(|other| self.name(other)));
                Some(Event { frame, time, kind, body, other, detail: None, sound: None })
            };
            self.board.announce(happened.into_iter().filter_map(event).collect());
        }
    }
}
