//! What a group decides together: when it rests, when it tries the sweeps again, and how few substeps it needs.
//!
//! Each is a number that any body can raise, and that the batons spread as a maximum. All count down in step, so all
//! bodies reach zero in the same frame.
//!
//! A group tries the sweeps again once its contacts and loads have been steady for a while. That wait doubles each time the sweeps
//! fail or a neighbour draws a body straight back in. A slow pile does not try them, nor does a body that rocks on several feet, nor an
//! assembly that needs few substeps or turns fast.

use serde::{Deserialize, Serialize};

use super::pass::FURTHEST_TURN;
use super::substeps::{MOST, Needs};
use super::tremor::Tremor;
use super::{Baton, Relaxing};
use crate::body::rigid::RigidBody;
use crate::mechanics::pose::Pose;
use crate::mechanics::relay::LOCK_LEAK;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::{BALANCE, DROWSY_SECONDS};

/// Frames for which a group remembers that the ground holds it. A link to the ground counts for twice as many.
const HOLD_KEPT: i16 = 64;
/// The sweeps take an assembly ten times as long, which is worth it only where relaxation needs this many substeps.
const MANY_SUBSTEPS: u8 = 24;
/// A load that changes by this share of itself in a frame is not steady.
const STEADY: f64 = 0.1;
/// A pile may rest while it sways by this share of its sag.
const SWAY: f64 = 0.25;

/// The frames for which the group may not rest, may not try the sweeps, and counts as held.
const RESTLESS: usize = 0;
const UNSTEADY: usize = 1;
const HELD: usize = 2;
/// The rest are numbers in this many parts, which fade.
const PARTS: f32 = 64.0;
/// The fastest that its loaded contacts have lately slid or rolled, as a share of their speed scale.
const CHURN: usize = 3;
/// The parts by which that may grow in a frame, before it fades by one.
const CHURN_GROWTH: i16 = 3;
/// From here on, the substeps that it has lately needed for its contacts, for its links, and for what passes.
const NEEDED: usize = 4;
/// The frames over which each of those four fades. A joint that stiffens under load stays as open as it was, so a group
/// whose substeps followed each swing would stretch a little more with each.
const FADING: [i16; 4] = [8, 32, 256, 3];
/// The [softness](super::substeps::softness) of its softest joint.
const SOFTNESS: usize = 7;

/// One vector register holds it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Outlook([i16; 8]);

/// What a body compares its next frame with.
#[derive(Serialize, Deserialize)]
pub(super) struct Watch {
    /// Where it has been slow from, and for how many frames.
    pose: Pose,
    frames: i16,
    pub tremor: Tremor,
    /// The sum of the sizes of its contacts' impulses.
    pressed: f64,
    pub needs: Needs,
    /// The substeps that it needed for itself in the last frame.
    pub needed: u8,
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
        (outlook.0[RESTLESS], outlook.0[UNSTEADY]) = (drowsy_frames(body), body.patience.into());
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
        for count in NEEDED..NEEDED + 3 {
            self.raise(count, other.0[count]);
            other.0[count] = self.0[count];
        }
    }

    fn raise(&mut self, count: usize, frames: i16) {
        self.0[count] = self.0[count].max(frames);
    }

    /// The most substeps that any body of the group has lately needed.
    pub fn needed(&self) -> f32 {
        f32::from(self.0[NEEDED].max(self.0[NEEDED + 1]).max(self.0[NEEDED + 2])) / PARTS
    }

    /// The body has `needed` substeps for its contacts, for its links, and for what passes.
    pub fn note_need(&mut self, needed: [f32; 3]) {
        (NEEDED..).zip(needed).for_each(|(count, needed)| self.raise(count, (needed.min(MOST.into()) * PARTS) as i16));
    }

    /// A contact has been made or broken, which the sweeps are slow to follow.
    pub fn unsettle(&mut self, patience: u8) {
        self.raise(UNSTEADY, patience.into());
    }

    /// The body's loaded contacts have slid or rolled at this `share` of its speed scale. That counts only as it goes on,
    /// so that a pile which is struck and stands keeps its stiffness.
    pub fn note_churn(&mut self, share: f32) {
        let most = self.0[CHURN] + self.0[CHURN] / FADING[0] + CHURN_GROWTH;
        self.raise(CHURN, ((share.min(2.0) * PARTS) as i16).min(most));
    }

    /// The high half of a positive float sorts as the float does, and fades by a constant share as it counts down.
    pub fn note_softness(&mut self, softness: f32) {
        self.raise(SOFTNESS, (softness.to_bits() >> 16) as i16);
    }

    pub fn softness(&self) -> f32 {
        f32::from_bits((self.0[SOFTNESS] as u32) << 16)
    }

    /// Whether a link holds it to the ground, so that its linked bodies may be unable to make way.
    pub fn is_tethered(&self) -> bool {
        self.0[HELD] > HOLD_KEPT
    }

    /// Whether the ground holds it, by friction or by a link.
    pub fn is_held(&self) -> bool {
        self.0[HELD] > 0
    }

    pub fn churn(&self) -> f32 {
        f32::from(self.0[CHURN]) / PARTS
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
        for (count, frames) in (CHURN..).zip(FADING) {
            self.0[count] -= self.0[count] / frames;
        }
        self.0 = self.0.map(|frames| (frames - 1).max(0));
    }
}

impl Watch {
    pub fn new(body: &RigidBody) -> Self {
        Self {
            pose: body.boundary,
            frames: 0,
            tremor: Tremor::new(body),
            pressed: 0.0,
            needs: Needs::default(),
            needed: 0,
        }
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
        let (weight, borne) = (body.gravity().length() * mass * body.laws.seconds, totals.pressed + totals.pulled);
        if (totals.pressed - std::mem::replace(&mut watch.pressed, totals.pressed)).abs()
            > STEADY * (totals.pressed + weight)
        {
            outlook.unsettle(body.patience);
        }
        if linkage.is_anchored && weight > 0.0 {
            outlook.raise(HELD, 2 * HOLD_KEPT);
        }
        let is_driven = body.pushes.iter().any(|push| push.hand.is_some())
            || linkage.is_dragged
            || profile.gait.as_ref().is_some_and(|gait| gait.walk != glam::DVec3::ZERO)
            || linkage.has_running_motor && speed > scale.slip() + f64::from(LOCK_LEAK) * borne / mass;

        // Nothing would stop a slow drift, unless the ground holds the group.
        let slowest = if outlook.is_held() { scale.jitter() } else { scale.slip() };
        // Half of the allowance is left for what may come to lie on it.
        let is_balanced = || {
            (body.velocity - start).linear.length() * mass
                <= BALANCE / 2.0 * (weight + borne) / 2.0 + mass * scale.slip()
        };
        // A pile sways on its give, which is no motion of its own.
        let sunk = f64::from(sag.get() / f32::from(self.substeps).powi(2)) * scale.size;
        let has_crept = || body.boundary.distance(watch.pose, profile.radius) > scale.creep().max(sunk * SWAY);
        let (is_restless, drowsy) =
            (is_driven || speed > slowest || !is_balanced() || has_crept(), drowsy_frames(body));
        if is_restless {
            outlook.raise(RESTLESS, drowsy);
        }
        let is_shaken = is_driven || linkage.count > 0.0 || totals.is_carried;
        watch.tremor.follow(body, speed, is_restless, is_shaken);
        // Or in a large pile that sways, one body or another would always have crept too far.
        (watch.pose, watch.frames) =
            if is_restless || watch.frames >= drowsy { (body.boundary, 0) } else { (watch.pose, watch.frames + 1) };
        // A slow pile or mechanism will rest without the sweeps, which it would be long to settle.
        if totals.degree > 2 && speed <= scale.jitter() || linkage.is_in_assembly && self.substeps < MANY_SUBSTEPS {
            outlook.unsettle(body.patience);
        }
        // The sweeps start with a straight half step, which would pull a fast mechanism apart.
        if linkage.is_in_assembly && body.velocity.angular.length() * body.laws.seconds > f64::from(FURTHEST_TURN) {
            outlook.unsettle(body.patience);
        }
    }
}
