//! Steady motion. A body whose next frames would repeat its last is not woken for them, and catches up when it is.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::body::dig::neighbour::{Neighbour, Range};
use crate::body::dig::rank::shuffled;
use crate::body::rigid::RigidBody;
use crate::mechanics::collision::collide::{Placed, broad_face};
use crate::mechanics::pose::Pose;

/// The most frames that are skipped at once, so that rounding cannot add up.
const LONGEST_GLIDE: u64 = 64;

/// The body as it was when `frame` was coming. Any later state follows from this alone, however often it is read.
#[derive(Serialize, Deserialize)]
pub(crate) struct Glide {
    frame: u64,
    positions: [DVec3; 2],
    heat: f64,
}

impl RigidBody {
    /// A glide from `frame`, if it can make one, and the next frame that it must then take part in.
    pub fn glide(&self, frame: u64, is_first: bool) -> Option<(Glide, u64)> {
        let step = self.velocity.linear * self.laws.seconds;
        let pushed = self.pushes.iter().filter_map(|push| push.next_change(frame - 1)).min().unwrap_or(u64::MAX);
        let frames = self.frames_in_bounds(step).min(pushed - frame).min(LONGEST_GLIDE);
        // Bodies that start together would otherwise wake together for ever.
        let frames = if is_first && frames > 1 { 1 + u64::from(shuffled(self.id) >> 16) % frames } else { frames };
        let repeats = |neighbour: &Neighbour| self.repeats_with(neighbour, frame, frames);
        if frames == 0 || !self.neighbours.iter().all(repeats) {
            return None;
        }
        let positions = [self.pose.position, self.boundary.position];
        Some((Glide { frame, positions, heat: self.heat }, frame + frames))
    }

    /// Whether nothing will change between the two for `frames` from `frame`, unless the neighbour says so.
    fn repeats_with(&self, neighbour: &Neighbour, frame: u64, frames: u64) -> bool {
        let motion = &*neighbour.motion;
        let apart = motion.velocity - self.velocity;
        // One that relaxes looks out for this body.
        if neighbour.relaxes() {
            return true;
        }
        if neighbour.speed.is_infinite() || motion.velocity.angular != DVec3::ZERO || neighbour.is_unranked {
            return false;
        }
        if apart.speed(self.profile.radius) <= self.profile.scale.stillness() {
            return true;
        }
        if !neighbour.is_lower {
            return !neighbour.is_fast && !neighbour.is_loaded();
        }
        let travel = apart.linear * (self.laws.seconds * (frames + 1) as f64);
        match neighbour.range {
            Range::Beyond(clearance) => {
                return f64::from(clearance)
                    > travel.length() + self.profile.scale.size / 4.0 + self.profile.scale.margin();
            }
            Range::Ignored => return false,
            Range::Patch => {}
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
}

impl Glide {
    /// Brings `body` to where it is when `frame` is coming.
    pub fn catch_up(&self, body: &mut RigidBody, frame: u64) {
        if frame > self.frame {
            let frames = (frame - self.frame) as f64;
            let step = body.velocity.linear * (frames * body.laws.seconds);
            [body.pose.position, body.boundary.position] = self.positions.map(|position| position + step);
            body.heat = self.heat + body.last_step.heat * frames;
        }
    }
}
