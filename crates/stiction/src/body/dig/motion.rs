//! What a body announces of its motion. Neighbours predict from it, so steady motion needs no mail.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::body::Laws;
use crate::mechanics::pose::Pose;
use crate::mechanics::single::Packed;
use crate::mechanics::spatial::Spatial;

/// What ranks it comes first, since that is all that is read of one that is replaced.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Motion {
    /// Height against gravity, rounded. See [`super::rank`].
    pub level: f64,
    /// Its [`place`] when it was last put down or stood still.
    pub place: f32,
    /// The substeps with which it relaxes, or zero if it does not.
    pub substeps: u8,
    /// It stands still in a pile.
    pub is_piled: bool,
    /// Gravity alone acts on it.
    pub falls: bool,
    /// Its pose or velocity was set by a command at the start of `frame`.
    pub is_jolted: bool,
    /// How often `detour` has been changed.
    pub detours: u8,
    pub gravity_scale: f32,
    pub frame: u64,
    /// In the middle of `frame`, where contacts are found.
    pub pose: Pose,
    /// At the start of `frame`.
    pub velocity: Spatial,
    /// The direction in which its supports push it, or zero.
    pub bearing: glam::Vec3,
    pub play: Play,
    /// How far a jolt has put it from where half a step leads.
    pub detour: glam::Vec3,
    /// How a driven body's velocity changed as `frame` started. One that rides on it, and so goes along, says the same.
    pub lurch: Packed,
    /// The part of that which goes on from the lurch before, and so is taken for an acceleration. An eased move
    /// has no lurch, and gains this in the middle of `frame`.
    pub ramp: Packed,
}

/// The directions in which a body's joints leave it a free mass in an impact.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Play {
    Free,
    Across(glam::Vec3),
    Along(glam::Vec3),
    None,
}

impl Play {
    fn allows(self, direction: DVec3) -> bool {
        match self {
            Self::Free => true,
            Self::Across(arm) => arm.dot(direction.as_vec3()).powi(2) < HELD_SHARE,
            Self::Along(way) => 1.0 - way.dot(direction.as_vec3()).powi(2) < HELD_SHARE,
            Self::None => false,
        }
    }
}

/// The share of a blow's energy that a joint may take back, from a body that took it as a free mass.
pub(crate) const HELD_SHARE: f32 = 0.02;

impl Motion {
    /// The motion of a body that is at `pose` when `frame` starts.
    pub fn starting(frame: u64, pose: Pose, velocity: Spatial, laws: &Laws) -> Self {
        Self {
            frame,
            pose: pose.moved(velocity * (laws.seconds / 2.0)),
            velocity,
            level: f64::NEG_INFINITY,
            place: f32::NEG_INFINITY,
            bearing: glam::Vec3::ZERO,
            substeps: 0,

            is_piled: false,
            play: Play::Free,
            falls: false,
            gravity_scale: 1.0,
            is_jolted: true,
            detour: glam::Vec3::ZERO,
            detours: 0,
            lurch: Packed::ZERO,
            ramp: Packed::ZERO,
        }
    }

    /// The same motion, as of a later frame.
    pub fn at(&self, frame: u64, laws: &Laws) -> Self {
        if frame <= self.frame {
            return *self;
        }
        Self {
            frame,
            pose: self.pose_at(frame, laws),
            velocity: self.velocity_at(frame, laws),
            is_jolted: false,
            detour: glam::Vec3::ZERO,
            detours: 0,
            lurch: Packed::ZERO,
            ramp: Packed::ZERO,
            ..*self
        }
    }

    /// In the middle of `frame`.
    pub fn pose_at(&self, frame: u64, laws: &Laws) -> Pose {
        if frame <= self.frame {
            return self.pose;
        }
        let frames = (frame - self.frame) as f64;
        self.pose.moved((self.velocity + self.fall(laws) * ((frames + 1.0) / 2.0)) * (frames * laws.seconds))
    }

    /// At the start of `frame`.
    pub fn velocity_at(&self, frame: u64, laws: &Laws) -> Spatial {
        if self.falls {
            self.velocity + self.fall(laws) * frame.saturating_sub(self.frame) as f64
        } else {
            self.velocity
        }
    }

    /// The velocity that it will end `frame` with, if nothing new happens.
    pub fn expected(&self, frame: u64, laws: &Laws) -> Spatial {
        self.velocity_at(frame.max(self.frame) + 1, laws)
    }

    /// The velocity that it gains in a frame.
    pub fn fall(&self, laws: &Laws) -> Spatial {
        Spatial::along(if self.falls {
            laws.gravity * f64::from(self.gravity_scale) * laws.seconds
        } else {
            DVec3::ZERO
        })
    }

    /// Whether a command set its pose or velocity as `frame` started.
    pub fn is_jolted_in(&self, frame: u64) -> bool {
        self.is_jolted && self.frame == frame
    }

    pub fn lurch_in(&self, frame: u64) -> Spatial {
        if self.frame == frame { self.lurch.exact() } else { Spatial::ZERO }
    }

    pub fn is_moving(&self, laws: &Laws) -> bool {
        self.fall(laws) != Spatial::ZERO || self.velocity != Spatial::ZERO
    }

    /// Its pose at the start of its frame.
    pub fn start(&self, laws: &Laws) -> Pose {
        self.pose.moved(self.velocity * (-laws.seconds / 2.0) - Spatial::along(self.detour.as_dvec3()))
    }

    /// Its pose at the start of `frame`.
    pub fn start_of(&self, frame: u64, laws: &Laws) -> Pose {
        if self.is_moving(laws) { self.at(frame, laws).start(laws) } else { self.pose }
    }

    /// A driven body's pose at the start of `frame`, its mean velocity over that, and the velocity that it gains.
    pub fn course(&self, frame: u64, laws: &Laws) -> (Pose, Spatial, Spatial) {
        let (start, gain) = (self.start_of(frame, laws), self.ramp.exact());
        if self.frame != frame || gain == Spatial::ZERO {
            (start, self.velocity, Spatial::ZERO)
        } else if self.lurch.exact() == Spatial::ZERO {
            (start.moved(gain * (laws.seconds / 2.0)), self.velocity - gain * 0.5, gain)
        } else {
            (start, self.velocity, gain)
        }
    }

    /// Whether its supports or its joints stand in the way of a push along the unit vector `direction`.
    pub fn is_backed(&self, direction: DVec3) -> bool {
        self.is_held(direction) || self.bearing.as_dvec3().dot(direction) < -0.5
    }

    /// Whether a pile or its joints do, which it cannot bounce away from.
    pub fn is_held(&self, direction: DVec3) -> bool {
        self.is_piled || !self.play.allows(direction)
    }
}

/// The level of a body at `position` whose level was `old`. It moves in steps of about a quarter of the
/// thickness, and late, so that bodies side by side share a round and do not trade places as they jitter.
pub(crate) fn level(position: DVec3, thickness: f64, old: f64, laws: &Laws) -> f64 {
    let height = -position.dot(laws.gravity.normalize_or_zero());
    if (height - old).abs() <= thickness / 4.0 {
        return old;
    }
    let step = (thickness / 4.0).log2().floor().exp2();
    // Adding zero turns -0 into 0, whose bits differ.
    (height / step).round() * step + 0.0
}

/// How far along a line, which no row is likely to lie across, a body is whose place was `old`. It too moves late.
pub(crate) fn place(position: DVec3, thickness: f64, old: f32) -> f32 {
    let along = position.dot(DVec3::new(0.83, 0.29, 0.47)) as f32;
    if f64::from((along - old).abs()) <= thickness / 4.0 { old } else { along }
}
