//! A force and torque that a command or a hand applies over time.

use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use crate::body::Hand;
use crate::mechanics::spatial::Spatial;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Push {
    /// Force and torque at the start, in world axes.
    pub initial: Spatial,
    /// Their growth in a second.
    pub ramp: Spatial,
    /// Where the force acts, in the body's axes.
    pub point: DVec3,
    pub first_frame: u64,
    /// How long it lasts. A fraction of a frame counts as that fraction.
    pub frames: f64,
    /// A hand sets `initial` anew in each frame.
    pub hand: Option<Box<Hand>>,
    /// A character gives it, and no command.
    pub is_of_legs: bool,
}

impl Push {
    /// The impulse during `frame` on a body turned by `rotation`.
    pub fn impulse(&self, frame: u64, seconds: f64, rotation: DQuat) -> Spatial {
        let done = (frame - self.first_frame) as f64;
        let share = (self.frames - done).clamp(0.0, 1.0);
        let mean = self.initial + self.ramp * ((done + share / 2.0) * seconds);
        mean.about(-(rotation * self.point)) * (share * seconds)
    }

    /// The largest that the linear part of that impulse may be.
    pub fn most(&self, frame: u64, seconds: f64, rotation: DQuat) -> f64 {
        self.hand
            .as_ref()
            .map_or_else(|| self.impulse(frame, seconds, rotation).linear.length(), |hand| hand.force * seconds)
    }

    /// The first frame after `frame` in which the impulse differs.
    pub fn next_change(&self, frame: u64) -> Option<u64> {
        if self.ramp != Spatial::ZERO || self.hand.is_some() {
            return Some(frame + 1);
        }
        self.frames.is_finite().then(|| self.first_frame.saturating_add(self.frames as u64).max(frame + 1))
    }

    pub fn is_over(&self, frame: u64) -> bool {
        (frame - self.first_frame) as f64 >= self.frames
    }
}
