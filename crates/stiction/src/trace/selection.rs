//! Choosing events by body, kind and frame, before any work is spent on them.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::ops::RangeInclusive;

use smol_str::SmolStr;
use tracing::field::{Field, Visit};

/// The bodies that a layer is about. None means all.
#[derive(Clone, Debug, Default)]
pub(super) struct Bodies(BTreeSet<SmolStr>);

impl Bodies {
    pub fn add(&mut self, name: &str) {
        self.0.insert(name.into());
    }

    pub fn is_all(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn has(&self, name: &str) -> bool {
        // Most names differ in length, which is quicker to see than their order.
        match self.0.len() {
            0 => true,
            1..8 => self.0.iter().any(|chosen| chosen == name),
            _ => self.0.contains(name),
        }
    }
}

pub(super) const ALL_FRAMES: RangeInclusive<u64> = 0..=u64::MAX;

/// A first look at an event or span, which copies nothing. In a large world most get no second one.
pub(super) struct Glance<'a> {
    bodies: &'a Bodies,
    /// It names one of the bodies.
    pub is_about: bool,
    pub frame: u64,
}

impl<'a> Glance<'a> {
    #[inline]
    pub fn at(bodies: &'a Bodies, record: impl FnOnce(&mut dyn Visit)) -> Self {
        let mut glance = Self { bodies, is_about: false, frame: 0 };
        record(&mut glance);
        glance
    }
}

impl Visit for Glance<'_> {
    fn record_u64(&mut self, field: &Field, value: u64) {
        if field.name() == "frame" {
            self.frame = value;
        }
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        if matches!(field.name(), "from" | "to" | "body" | "other" | "name") {
            self.is_about = self.is_about || self.bodies.has(value);
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn Debug) {}
}
