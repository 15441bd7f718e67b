//! The memory that makes a flood reach each actor once.

use super::Stamp;

/// The stamps acted on in the present frame. Floods end within their frame, so nothing older is kept.
#[derive(Debug, Default)]
pub(crate) struct Seen {
    /// Sorted.
    stamps: Vec<Stamp>,
}

impl Seen {
    pub fn has(&self, stamp: Stamp) -> bool {
        self.stamps.binary_search(&stamp).is_ok()
    }

    pub fn insert(&mut self, stamp: Stamp) {
        if self.stamps.first().is_some_and(|old| old.frame != stamp.frame) {
            self.stamps.clear();
            self.stamps.shrink_to(4);
        }
        if let Err(place) = self.stamps.binary_search(&stamp) {
            self.stamps.insert(place, stamp);
        }
    }
}
