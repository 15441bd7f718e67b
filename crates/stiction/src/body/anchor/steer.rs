//! A fixed or kinematic body on its way to a target.

use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use crate::body::anchor::Anchor;
use crate::body::dig::motion::Motion;
use crate::body::{Outbox, Stage};
use crate::limits::MAX_SPEED;
use crate::mechanics::pose::Pose;
use crate::mechanics::single::SpatialF32;
use crate::mechanics::spatial::Spatial;

/// A pose to reach in this many frames.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub position: Option<DVec3>,
    pub rotation: Option<DQuat>,
    pub frames: u64,
    pub eases: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Arrival {
    pub target: Pose,
    /// The frame at whose start it is there.
    pub frame: u64,
    pub eases: bool,
    /// Its velocity already leads there.
    is_on_course: bool,
    /// The last frame whose velocity was set for it.
    steered: Option<u64>,
}

impl Anchor {
    pub fn move_to(&mut self, Move { position, rotation, frames, eases }: Move, frame: u64) {
        let pose = self.pose(frame);
        let earlier = self.arrival.map_or(pose, |arrival| arrival.target);
        let target = earlier.with(position, rotation, -self.profile.solid.centre());
        // An eased move peaks at 1.5 times its mean speed.
        let least = (1.5 * target.position.distance(pose.position) / (MAX_SPEED * self.laws.seconds)).ceil() as u64;
        self.arrival =
            Some(Arrival { target, frame: frame + frames.max(least), eases, is_on_course: false, steered: None });
    }

    /// Sets the velocity for this frame, once its orders are in.
    pub fn steer(&mut self, post: &mut Outbox<'_>) {
        let (frame, seconds) = (post.turn().frame, self.laws.seconds);
        let Some(arrival) = self.arrival.filter(|arrival| !arrival.is_on_course || arrival.frame <= frame) else {
            return;
        };
        if arrival.steered == Some(frame) {
            return;
        }
        // An eased move changes its velocity in the middle of the frame, as a dynamic body does. What it carries then
        // keeps its place exactly, where a change at the frame's start would open a gap of half a step.
        let pose = if arrival.eases { self.motion.pose_at(frame, &self.laws) } else { self.pose(frame) };
        if arrival.frame <= frame {
            self.arrival = None;
            self.take_course(arrival.eases, arrival.target, Spatial::ZERO, post);
        } else {
            let way = Spatial::new(arrival.target.position - pose.position, pose.turn_to(arrival.target.rotation));
            let (last, left) = (self.motion.velocity * seconds, (arrival.frame - frame) as f64);
            // The first of the steps that add up to the way, from the last to a stop, with the least sum of squared changes.
            let eased =
                last * (left / (left + 1.0)) + (way - last * (left / 2.0)) * (6.0 / ((left + 1.0) * (left + 2.0)));
            let (start, step) =
                if arrival.eases { (pose.moved(eased * -0.5), eased) } else { (pose, way * left.recip()) };
            self.arrival = Some(Arrival { is_on_course: !arrival.eases, steered: Some(frame), ..arrival });
            self.take_course(arrival.eases, start, step * seconds.recip(), post);
            post.book(Stage::Orders.during(if arrival.eases { frame + 1 } else { arrival.frame }));
        }
        self.announce(post);
        self.mark_changed();
    }

    fn take_course(&mut self, eases: bool, pose: Pose, velocity: Spatial, post: &mut Outbox<'_>) {
        if !eases {
            return self.set_motion(pose, velocity, post);
        }
        let ramp = SpatialF32::of(velocity - self.motion.velocity).packed();
        let motion = Motion::starting(post.turn().frame, pose, velocity, &self.laws);
        self.start_motion(pose, Motion { is_jolted: false, ramp, ..motion }, post);
    }
}
