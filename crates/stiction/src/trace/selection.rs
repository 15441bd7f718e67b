//! Choosing events by body, kind and frame, before any work is spent on them.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use tracing::field::{Field, Visit};

/// The bodies that a layer is about. Sorted, and empty for all.
#[derive(Clone, Debug, Default)]
pub(super) struct Bodies(Vec<String>);

impl Bodies {
    pub fn add(&mut self, name: &str) {
        if let Err(place) = self.find(name) {
            self.0.insert(place, name.to_owned());
        }
    }

    pub fn is_all(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn has(&self, name: &str) -> bool {
        match &self.0[..] {
            [] => true,
            // Numbered names mostly differ in their last byte, which is quicker to see than all of them.
            [only] => only.as_bytes().last() == name.as_bytes().last() && only == name,
            _ => self.find(name).is_ok(),
        }
    }

    fn find(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|chosen| chosen.as_str().cmp(name))
    }
}

pub(super) const ALL_FRAMES: RangeInclusive<u64> = 0..=u64::MAX;

/// A first look at an event or span, which copies nothing. In a large world most get no second one.
pub(super) struct Glance<'a> {
    bodies: &'a Bodies,
    /// It names one of the bodies.
    pub is_about: bool,
    pub frame: u64,
    pub sender: u64,
}

impl<'a> Glance<'a> {
    #[inline]
    pub fn at(bodies: &'a Bodies, record: impl FnOnce(&mut dyn Visit)) -> Self {
        let mut glance = Self { bodies, is_about: false, frame: 0, sender: 0 };
        record(&mut glance);
        glance
    }
}

impl Visit for Glance<'_> {
    fn record_u64(&mut self, field: &Field, value: u64) {
        match field.name() {
            "frame" => self.frame = value,
            "from_id" => self.sender = value,
            _ => {}
        }
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        if matches!(field.name(), "from" | "to" | "body" | "other" | "name") {
            self.is_about = self.is_about || self.bodies.has(value);
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn Debug) {}
}
