//! What a group decides together: when it rests, when it tries the sweeps again, and when it takes fewer substeps.
//!
//! Each is a count of frames that any body can raise, and that the batons spread as a maximum. All count down in step,
//! so all reach zero in the same frame.

use serde::{Deserialize, Serialize};

use super::substeps::{fewer, level};
use super::{Baton, Relaxing};
use crate::body::rigid::RigidBody;
use crate::mechanics::pose::Pose;
use crate::mechanics::relay::LOCK_LEAK;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::{BALANCE, DROWSY_SECONDS};

/// Frames for which a group keeps substeps that it has needed, and those that it has only been told to take.
const SUBSTEPS_KEPT: i16 = 8;
const RAISE_KEPT: i16 = 4;
/// It takes no fewer while it needs this share of them, so that it does not go back and forth.
const SPARE: f32 = 0.9;
/// Frames for which it remembers that the ground holds it.
const HOLD_KEPT: i16 = 64;
/// A group *churns* for this many frames after any of its contacts has slid or rolled at this share of its speed scale.
const CHURNING_KEPT: i16 = 8;
const CHURNING: f64 = 0.3;
/// The sweeps take an assembly ten times as long, which is worth it only where relaxation needs this many substeps.
const MANY_SUBSTEPS: u8 = 24;
/// A load that changes by this share of itself in a frame is not steady.
const STEADY: f64 = 0.1;
/// A pile may rest while it sways by this share of its sag.
const SWAY: f64 = 0.25;

/// The frames for which the group may not rest, may not try the sweeps, churns, counts as held, and keeps its substeps.
const RESTLESS: usize = 0;
const UNSTEADY: usize = 1;
const CHURNS: usize = 2;
const HELD: usize = 3;
const KEPT: usize = 4;
/// The substeps that it has lately needed, in parts of this size. That fades by an eighth in each frame.
const NEEDED: usize = 5;
const PARTS: f32 = 64.0;

/// One vector register holds it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Outlook([i16; 8]);

/// What a body compares its next frame with.
#[derive(Serialize, Deserialize)]
pub(super) struct Watch {
    /// Where it last became slow.
    pose: Pose,
    /// The sum of the sizes of its contacts' impulses.
    pressed: f64,
    /// The largest error of any edge that it solves, in this frame. See [`super::substeps`].
    error: f32,
}

/// What a body does in the next frame.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Plan {
    Relax,
    Rest,
    Sweep,
}

fn drowsy_frames(body: &RigidBody) -> i16 {
    // Rounded up, and one more for the frame that is ending.
    ((DROWSY_SECONDS / body.laws.seconds + 1.999) as i16).max(2)
}

impl Outlook {
    pub fn new(body: &RigidBody) -> Self {
        let mut outlook = Self::default();
        (outlook.0[RESTLESS], outlook.0[UNSTEADY], outlook.0[KEPT]) =
            (drowsy_frames(body), body.patience.into(), SUBSTEPS_KEPT);
        outlook
    }

    /// For bodies that are within reach of each other. One that left alone would be drawn in again.
    #[inline(always)]
    pub fn share(&mut self, other: &mut Self) {
        self.0 = std::array::from_fn(|count| self.0[count].max(other.0[count]));
        other.0 = self.0;
    }

    /// For bodies that are only near, and must take the same substeps in case they meet.
    #[inline]
    pub fn share_substeps(&mut self, other: &mut Self) {
        for count in [KEPT, NEEDED] {
            self.raise(count, other.0[count]);
            other.0[count] = self.0[count];
        }
    }

    fn raise(&mut self, count: usize, frames: i16) {
        self.0[count] = self.0[count].max(frames);
    }

    /// For the frame after one with these `substeps`.
    pub fn next_substeps(&self, substeps: u8) -> u8 {
        if self.0[KEPT] > 0 { substeps } else { level(f32::from(self.0[NEEDED]) / PARTS / SPARE).min(fewer(substeps)) }
    }

    /// The body has `needed` substeps in a frame with the `last` number, and `meant` to go on with these.
    pub fn note_need(&mut self, needed: f32, meant: u8, last: u8) {
        self.raise(NEEDED, (needed.min(256.0) * PARTS) as i16);
        if meant < last || needed > SPARE * f32::from(fewer(meant)) {
            self.raise(KEPT, SUBSTEPS_KEPT);
        }
    }

    pub fn note_raise(&mut self) {
        self.raise(KEPT, RAISE_KEPT);
    }

    /// A contact has been made or broken, which the sweeps are slow to follow.
    pub fn unsettle(&mut self, patience: u8) {
        self.raise(UNSTEADY, patience.into());
    }

    /// A loaded contact of the body slides or rolls at this `speed`.
    #[inline]
    pub fn note_speed(&mut self, body: &RigidBody, speed: f64) {
        if speed > CHURNING * body.profile.scale.speed {
            self.raise(CHURNS, CHURNING_KEPT);
        }
    }

    pub fn is_churning(&self) -> bool {
        self.0[CHURNS] > 0
    }

    /// A fixed or kinematic neighbour bears the body. Its surface `moves`, or else may be one that `holds` the body.
    pub fn note_support(&mut self, body: &RigidBody, moves: bool, holds: bool) {
        if moves {
            self.raise(RESTLESS, drowsy_frames(body));
        } else if holds {
            self.raise(HELD, HOLD_KEPT);
        }
    }

    fn count_down(&mut self) {
        self.0[NEEDED] -= self.0[NEEDED] / 8;
        self.0 = self.0.map(|frames| (frames - 1).max(0));
    }
}

impl Watch {
    pub fn new(body: &RigidBody) -> Self {
        Self { pose: body.boundary, pressed: 0.0, error: 0.0 }
    }

    pub fn note_error(&mut self, error: f32) {
        self.error = self.error.max(error);
    }

    pub fn take_error(&mut self) -> f32 {
        std::mem::take(&mut self.error)
    }
}

impl Relaxing {
    /// For a body that has just ended a frame, which it began with the velocity `start`.
    pub(super) fn plan(&mut self, baton: &mut Baton, body: &RigidBody, start: Spatial) -> Plan {
        self.watch_motion(baton, body, start);
        self.choose_substeps(baton, body);
        baton.outlook.count_down();
        match baton.outlook.0 {
            counts if counts[RESTLESS] == 0 && body.laws.allows_rest => Plan::Rest,
            counts if counts[UNSTEADY] == 0 => Plan::Sweep,
            _ => Plan::Relax,
        }
    }

    /// Keeps the group from resting if the body moves, and from the sweeps if its loads change.
    fn watch_motion(&mut self, Baton { outlook, totals, sag, .. }: &mut Baton, body: &RigidBody, start: Spatial) {
        let (watch, profile, linkage, mass) = (&mut self.watch, &*body.profile, &self.linkage, body.inertia.mass);
        let (speed, scale) = (body.velocity.speed(profile.radius), profile.scale);
        let (weight, borne) = (body.laws.gravity.length() * mass * body.laws.seconds, totals.pressed + totals.pulled);
        if (totals.pressed - std::mem::replace(&mut watch.pressed, totals.pressed)).abs()
            > STEADY * (totals.pressed + weight)
        {
            outlook.unsettle(body.patience);
        }
        if linkage.is_anchored && weight > 0.0 {
            outlook.raise(HELD, HOLD_KEPT);
        }
        let is_driven = body.pushes.iter().any(|push| push.hand.is_some())
            || linkage.is_dragged
            || linkage.has_running_motor && speed > scale.slip() + f64::from(LOCK_LEAK) * borne / mass;

        // Nothing would stop a slow drift, unless the ground holds the group.
        let slowest = if outlook.0[HELD] > 0 { scale.jitter() } else { scale.slip() };
        let is_balanced =
            || (body.velocity - start).linear.length() * mass <= BALANCE * (weight + borne / 2.0) + mass * scale.slip();
        // A pile sways on its give, which is no motion of its own.
        let sunk = f64::from(sag[1] / f32::from(self.substeps).powi(2)) * scale.size;
        if is_driven
            || speed > slowest
            || !is_balanced()
            || body.boundary.distance(watch.pose, profile.radius) > scale.creep().max(sunk * SWAY)
        {
            watch.pose = body.boundary;
            outlook.raise(RESTLESS, drowsy_frames(body));
        }
        // A slow pile or mechanism will rest without the sweeps, which it would be long to settle.
        if totals.degree > 2 && speed <= scale.jitter() || linkage.is_in_assembly && self.substeps < MANY_SUBSTEPS {
            outlook.unsettle(body.patience);
        }
    }
}
