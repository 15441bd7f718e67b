//! A world's latest encoded frames, so that clients with the same view share the work and the bytes.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::extract::ws::Message;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::difference::Stamp;
use super::view::View;
use crate::worlds::World;

const ENTRIES: usize = 64;
const BYTES: usize = 16 << 20;

/// All that decides a frame's messages.
#[derive(PartialEq)]
pub(super) struct Key {
    pub resets: u64,
    /// Each with how often the world had been rewound.
    pub now: (u64, Stamp, View),
    pub before: Option<(u64, Stamp, View)>,
    /// They are the last so many in view, but for those that were lost.
    pub events: usize,
    pub events_missed: u64,
    pub missed_frames: u64,
}

/// The first client that needs it fills it, while the others wait.
pub(super) type Entry = Arc<OnceCell<Vec<Message>>>;

#[derive(Default)]
pub(crate) struct Cache(Mutex<VecDeque<(Key, Entry)>>);

fn size(entry: &Entry) -> usize {
    entry.get().into_iter().flatten().map(|message| message.clone().into_data().len()).sum()
}

impl Cache {
    pub(super) fn of(world: &World) -> Arc<Self> {
        let mut shared = world.cache.lock();
        let cache = shared.upgrade().unwrap_or_default();
        *shared = Arc::downgrade(&cache);
        cache
    }

    pub(super) fn entry(&self, key: Key) -> Entry {
        let mut entries = self.0.lock();
        if let Some((_, entry)) = entries.iter().find(|(known, _)| *known == key) {
            return entry.clone();
        }
        let mut bytes = 0;
        let fits = |(_, entry): &&(Key, Entry)| {
            bytes += size(entry);
            bytes <= BYTES
        };
        let kept = entries.iter().take(ENTRIES - 1).take_while(fits).count();
        entries.truncate(kept);
        let entry = Entry::default();
        entries.push_front((key, entry.clone()));
        entry
    }
}
