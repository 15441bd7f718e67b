//! What a world tells its host of.

use std::sync::Arc;

use crate::body::EventKind;
use crate::mechanics::effects::sound::Sound;

/// Something that happened to a body or a pair.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub(super) frame: u64,
    pub(super) time: f64,
    pub(super) kind: EventKind,
    pub(super) body: Arc<str>,
    pub(super) other: Option<Arc<str>>,
    pub(super) detail: Option<Arc<str>>,
    pub(super) impulse: f32,
    pub(super) sound: Option<Box<Sound>>,
}

impl Event {
    /// The number of the first [`crate::Frame`] that shows it.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// That frame's time, in simulated seconds.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// What happened.
    pub fn kind(&self) -> EventKind {
        self.kind
    }

    /// The body's name, or that of the upper one of a pair. It is empty for an event that is about no body.
    pub fn body(&self) -> &str {
        &self.body
    }

    /// The name of the lower one of a pair, or of the sensor.
    pub fn other(&self) -> Option<&str> {
        self.other.as_deref()
    }

    /// For [`EventKind::BehaviourFailed`], the behaviour's name and what it panicked with. For
    /// [`EventKind::Skipped`] and [`EventKind::RecordingFull`], the cause. For [`EventKind::LinkBroke`], the link's name.
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }

    /// For [`EventKind::ContactBegan`], the impulse along the normal with which the two met, in N·s.
    pub fn impulse(&self) -> Option<f64> {
        (self.kind == EventKind::ContactBegan).then_some(self.impulse.into())
    }

    /// For [`EventKind::Sound`], how it sounds.
    pub fn sound(&self) -> Option<Sound> {
        self.sound.as_deref().copied()
    }
}
