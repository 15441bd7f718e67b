//! Steady motion. A body whose next frames would repeat its last is not woken for them, and catches up when it is.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::dynamic::Dynamic;
use super::neighbour::Neighbour;
use crate::mechanics::collide::{Placed, broad_face};
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;

/// The most frames that are skipped at once, so that rounding cannot add up.
const LONGEST_GLIDE: u64 = 64;

/// The body as it was when `frame` was coming. Any later state follows from this alone, however often it is read.
#[derive(Serialize, Deserialize)]
pub(super) struct Glide {
    frame: u64,
    positions: [DVec3; 2],
    heat: f64,
    /// In each frame.
    heating: f64,
}

impl Dynamic {
    /// Whether the frame just committed left its velocity and every contact as they were.
    pub(super) fn is_steady(&self) -> bool {
        self.laws.allows_rest
            && self.influences.is_none()
            && self.profile.magnet.is_none()
            && !self.is_unbalanced
            && !self.patches_are_stale
            && self.velocity.angular == DVec3::ZERO
            && self.velocity.linear != DVec3::ZERO
            && self.contacts.iter().all(|contact| contact.began_kinetic == contact.is_kinetic)
    }

    /// Starts to glide from `frame` if it can, and returns the next frame that it must take part in.
    pub(super) fn glide(&mut self, frame: u64, heating: f64) -> u64 {
        let step = self.velocity.linear * self.laws.seconds;
        let pushed = self.pushes.iter().filter_map(|push| push.next_change(frame - 1)).min().unwrap_or(u64::MAX);
        let frames = self.frames_in_bounds(step).min(pushed - frame).min(LONGEST_GLIDE);
        let repeats = |neighbour: &Neighbour| self.repeats_with(neighbour, frame, frames);
        if frames == 0 || !self.neighbours.iter().all(repeats) {
            return frame;
        }
        let positions = [self.pose.position, self.boundary.position];
        self.glide = Some(Box::new(Glide { frame, positions, heat: self.heat, heating }));
        frame + frames
    }

    /// Whether nothing will change between the two for `frames` from `frame`, unless the neighbour says so.
    fn repeats_with(&self, neighbour: &Neighbour, frame: u64, frames: u64) -> bool {
        let motion = &*neighbour.motion;
        let apart = motion.velocity - self.velocity;
        if neighbour.speed.is_infinite()
            || motion.substeps > 0
            || motion.velocity.angular != DVec3::ZERO
            || neighbour.is_unranked
        {
            return false;
        }
        if apart.speed(self.profile.radius) <= self.profile.scale.stillness() {
            return true;
        }
        if !neighbour.is_lower {
            return !neighbour.is_fast && !neighbour.is_loaded();
        }
        let travel = apart.linear * (self.laws.seconds * (frames + 1) as f64);
        if f64::from(neighbour.clearance) < f64::INFINITY {
            return f64::from(neighbour.clearance)
                > travel.length() + self.profile.scale.size / 4.0 + self.profile.scale.margin();
        }
        // It slides along a fixed or kinematic face, clear of its edges from the first frame to the last.
        let Pose { position, rotation } = motion.pose_at(frame, &self.laws);
        let own = Placed::new(&self.profile.solid, DVec3::ZERO, self.pose.rotation);
        let mut floor = Placed::new(&neighbour.profile.solid, position - self.pose.position, rotation);
        let first = broad_face(&own, &floor);
        floor.centre += travel;
        !neighbour.is_dynamic
            && first.is_some_and(|normal| {
                broad_face(&own, &floor) == first && travel.dot(normal).abs() <= 1e-3 * self.profile.scale.skin()
            })
    }

    /// Brings a gliding body to where it is when `frame` is coming.
    pub(super) fn catch_up(&mut self, frame: u64) {
        let Some(glide) = self.glide.as_deref().filter(|glide| frame > glide.frame) else { return };
        let frames = (frame - glide.frame) as f64;
        let Spatial { linear: step, .. } = self.velocity * (frames * self.laws.seconds);
        [self.pose.position, self.boundary.position] = glide.positions.map(|position| position + step);
        self.heat = glide.heat + glide.heating * frames;
    }
}
