//! What a group decides together: its substeps, when it rests, and when it tries the sweeps again.
//!
//! Each is a count of frames that any body can raise, and that the batons spread as a maximum. All count down in step,
//! so all reach zero in the same frame.
//!
//! One rule sets the substeps. A load sinks a contact by `F h² / (κ m)`, and opens a joint likewise, so an error of `e`
//! with `n` substeps calls for `n √(e / SAG)`. A joint's error is its gap. A contact's is its *sag*: its sinking added to
//! that of all beneath it, on the worst path to the ground. Sags are kept as `e n²`, which no change of `n` alters. A body
//! that needs more floods that at once, and a group that has needed fewer for a while takes one level fewer.

use glam::Vec4;
use serde::{Deserialize, Serialize};

use super::{Baton, Relaxing};
use crate::body::exact::Before;
use crate::body::rigid::RigidBody;
use crate::mechanics::link::LinkKind;
use crate::mechanics::pose::Pose;
use crate::mechanics::relay::{FIRMNESS, LOCK_LEAK};
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::{BALANCE, DROWSY_SECONDS, SAG};

/// The substeps that a group may take. They are few, since each level floods it separately.
const LEVELS: [u8; 12] = [4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64];
/// Frames for which a group keeps more substeps than it needs, and for which it remembers that the ground holds it.
const SUBSTEPS_KEPT: f32 = 8.0;
const HOLD_KEPT: f32 = 64.0;
/// A group is *churning* for this many frames after any of its contacts has slid or rolled at this share of its speed scale.
/// Sag then cannot be seen beside the motion, and the sum along a path may be [`CHURNING_SAG`] times as much, and the
/// error of one edge [`CHURNING_ERROR`] times.
const CHURNING_KEPT: f32 = 8.0;
const CHURNING: f64 = 0.3;
const CHURNING_SAG: f32 = 8.0;
const CHURNING_ERROR: f32 = 4.0;
/// Radians that a linked body may turn in a substep. A joint follows an arc by chords. Past a radian in a frame
/// it takes more, since the errors of the chords add up.
const TURN_IN_A_SUBSTEP: f32 = 0.2;
/// The most that [`crate::mechanics::relay::Constraint::swing`] may be.
const CALM_SWING: f32 = 0.25;
const MANY_SUBSTEPS: u8 = 24;
/// A load that changes by this share of itself in a frame is not steady.
const STEADY: f64 = 0.1;
/// A pile may rest while it sways by this share of its sag.
const SWAY: f64 = 0.25;

const RESTLESS: usize = 0;
const UNSTEADY: usize = 1;
const SUBSTEPS: usize = 2;
const HELD: usize = 3;

/// The frames for which the group may not rest, may not try the sweeps, keeps its substeps, and counts as held.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Outlook(Vec4);

/// What a body compares its next frame with.
#[derive(Serialize, Deserialize)]
pub(super) struct Watch {
    /// Where it last became slow.
    pose: Pose,
    /// The sum of the sizes of its loads.
    borne: f64,
    /// A holder has let it go, and needs to be told how it moves.
    pub has_parted: bool,
}

/// What a body does in the next frame.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Plan {
    Relax(u8),
    Rest,
    Sweep,
}

fn level(substeps: f32) -> u8 {
    LEVELS.into_iter().find(|level| f32::from(*level) >= substeps).unwrap_or(LEVELS[LEVELS.len() - 1])
}

pub(super) fn is_a_level(substeps: u8) -> bool {
    LEVELS.contains(&substeps)
}

fn drowsy_frames(body: &RigidBody) -> f32 {
    (DROWSY_SECONDS / body.laws.seconds).ceil() as f32 + 1.0
}

/// `g dt² / size`: the scale of the sag that a body's own weight causes.
fn fall_over_size(body: &RigidBody) -> f32 {
    (body.laws.gravity.length() * body.laws.seconds * body.laws.seconds / body.profile.scale.size) as f32
}

/// The substeps for a body's turn and its own weight.
fn least_substeps(body: &RigidBody, layers: f64) -> f32 {
    // A pass carries a turn across one gear, and no gap shows that it has yet to arrive.
    let mut links = body.links().into_iter().flat_map(|links| &links.edges).flat_map(|edge| &edge.links);
    if links.any(|link| link.joint.kind == LinkKind::Gear) {
        return f32::INFINITY;
    }
    let own = fall_over_size(body) / FIRMNESS;
    let turn = if body.is_linked() { (body.velocity.angular.length() * body.laws.seconds) as f32 } else { 0.0 };
    (own * (layers * (layers + 1.0) / 2.0) as f32 / SAG).sqrt().max(turn * turn.max(1.0) / TURN_IN_A_SUBSTEP)
}

/// The substeps for a body that begins to relax. One that stood under `n` of its weights may lie under `n` layers.
/// One that moves counts only the sag of its own supports, which is that of `√(2 n)` layers.
pub(super) fn foreseen_substeps(body: &RigidBody, before: Before) -> u8 {
    let weight = body.laws.gravity * (body.inertia.mass * body.laws.seconds);
    let lift: f64 =
        body.neighbours.iter().map(|other| (-other.steady().normal.linear.as_dvec3().dot(weight)).max(0.0)).sum();
    let weights = (lift / weight.length_squared()).max(1.0);
    let for_loads = match before {
        Before::Settled(substeps @ 1..) | Before::Relaxed(substeps) => substeps,
        Before::Stood | Before::Glided => level(least_substeps(body, weights) / CHURNING_SAG.sqrt()),
        _ => level(least_substeps(body, (2.0 * weights).sqrt()) / CHURNING_ERROR.sqrt()),
    };
    for_loads.max(level(substeps_for_motors(body)))
}

/// A motor may change its body's speed in one pass, and the body's other links open for a substep before they follow.
fn substeps_for_motors(body: &RigidBody) -> f32 {
    let Some(links) = body.links().filter(|links| links.edges.len() > 1) else { return 0.0 };
    let (seconds, radius) = (body.laws.seconds, body.profile.radius);
    let turning = body.inertia.mobility(body.boundary.rotation).angular.diagonal().min_element();
    let jolts = links.edges.iter().flat_map(|edge| &edge.links).filter_map(|link| {
        let (speed, strength) = link.joint.motor?;
        let (mobility, arm) =
            if link.joint.kind == LinkKind::Slider { (body.inertia.mass.recip(), 1.0) } else { (turning, radius) };
        Some(speed.abs().min(strength * seconds * mobility) * arm)
    });
    (jolts.fold(0.0, f64::max) * seconds / body.profile.scale.size) as f32 / SAG
}

impl Outlook {
    pub fn new(body: &RigidBody) -> Self {
        Self(Vec4::new(drowsy_frames(body), body.patience.into(), SUBSTEPS_KEPT, 0.0))
    }

    /// Even bodies that are only near decide together. One that left alone would be drawn in again, and restart the counts.
    #[inline(always)]
    pub fn share(&mut self, other: &mut Self) {
        self.0 = self.0.max(other.0);
        other.0 = self.0;
    }

    fn raise(&mut self, count: usize, frames: f32) {
        self.0[count] = self.0[count].max(frames);
    }

    pub fn renew_substeps(&mut self) {
        self.raise(SUBSTEPS, SUBSTEPS_KEPT);
    }

    /// A contact has been made or broken, which the sweeps are slow to follow.
    pub fn unsettle(&mut self, patience: u8) {
        self.raise(UNSTEADY, patience.into());
    }

    /// A loaded contact of the body slides or rolls at this `speed`.
    pub fn note_speed(&mut self, body: &RigidBody, speed: f64) {
        if speed > CHURNING * body.profile.scale.speed {
            self.raise(RESTLESS, drowsy_frames(body) + CHURNING_KEPT);
        }
    }

    /// Fixed or kinematic neighbour `index` bears the body, and `sticks` to it.
    pub fn note_support(&mut self, body: &RigidBody, index: usize, sticks: bool) {
        let anchor = &body.neighbours[index];
        if !anchor.is_stationary() {
            self.raise(RESTLESS, drowsy_frames(body));
        } else if sticks && self.0[HELD] < HOLD_KEPT / 2.0 && body.law(anchor).static_friction > 0.0 {
            self.raise(HELD, HOLD_KEPT);
        }
    }
}

impl Baton {
    /// Takes in the `error` of an edge that its body solves, times the square of the substeps.
    pub(super) fn note_error(&mut self, error: f32) {
        self.error = self.error.max(error);
    }
}

/// An error counts as lasting only as far as it could have grown by this factor, and by a weight, in each frame.
const ERROR_GROWTH: f32 = 1.25;

/// The part of the error `now` that lasts, given that of the `last` frame. A blow passes, and calls for no substeps.
pub(super) fn lasting(now: f32, last: f32, body: &RigidBody) -> f32 {
    now.min(ERROR_GROWTH * last + fall_over_size(body).max(SAG))
}

/// A joint's `gap` and `swing` with these `substeps`, as one error.
pub(super) fn joint_error(gap: f32, swing: f32, substeps: u8) -> f32 {
    gap.max(swing * (SAG / CALM_SWING)) * f32::from(substeps).powi(2)
}

impl Watch {
    pub fn new(body: &RigidBody) -> Self {
        Self { pose: body.boundary, borne: 0.0, has_parted: false }
    }
}

impl Relaxing {
    /// For a body that has just ended a frame, which it began with the velocity `start`.
    pub(super) fn plan(&mut self, baton: &mut Baton, body: &RigidBody, start: Spatial) -> Plan {
        let is_churning = baton.outlook.0[RESTLESS] > drowsy_frames(body);
        let sag = baton.sag[1] / if is_churning { CHURNING_SAG } else { 1.0 };
        let error = std::mem::take(&mut baton.error) / if is_churning { CHURNING_ERROR } else { 1.0 };
        let wanted = (sag.max(error) / SAG).sqrt().max(least_substeps(body, 0.0));
        let sunk = f64::from(baton.sag[1] / f32::from(self.substeps).powi(2)) * body.profile.scale.size;
        self.watch_motion(&mut baton.outlook, body, start, sunk);
        let outlook = &mut baton.outlook;
        let fewer = LEVELS.into_iter().rev().find(|level| *level < self.substeps).unwrap_or(self.substeps);
        if wanted > 0.9 * f32::from(fewer) {
            outlook.renew_substeps();
        }
        outlook.0 = (outlook.0 - 1.0).max(Vec4::ZERO);
        match outlook.0.to_array() {
            [0.0, ..] if body.laws.allows_rest => Plan::Rest,
            [_, 0.0, ..] => Plan::Sweep,
            [_, _, 0.0, _] => {
                outlook.renew_substeps();
                Plan::Relax(fewer)
            }
            _ => Plan::Relax(level(wanted).max(self.substeps)),
        }
    }

    /// Keeps the group from resting if the body moves, and from the sweeps if its loads change.
    /// A pile that has `sunk` sways on its give, which is no motion of its own.
    fn watch_motion(&mut self, outlook: &mut Outlook, body: &RigidBody, start: Spatial, sunk: f64) {
        let (watch, profile) = (&mut self.watch, &*body.profile);
        let (speed, scale) = (body.velocity.speed(profile.radius), profile.scale);
        let weight = body.laws.gravity.length() * body.inertia.mass * body.laws.seconds;
        let (mut borne, mut degree, mut is_driven) = (0.0, 0, body.pushes.iter().any(|push| push.hand.is_some()));
        for neighbour in body.neighbours.iter().filter(|neighbour| !neighbour.steady().is_zero()) {
            (borne, degree) =
                (borne + f64::from(neighbour.steady().press()), degree + usize::from(neighbour.is_dynamic));
        }
        let touched = std::mem::replace(&mut watch.borne, borne);
        if (borne - touched).abs() > STEADY * (borne + weight) {
            outlook.unsettle(body.patience);
        }
        for edge in body.links().into_iter().flat_map(|links| &links.edges) {
            (borne, degree) = (borne + edge.impulse().linear.length(), degree + usize::from(edge.is_dynamic()));
            let stalled = scale.slip() + f64::from(LOCK_LEAK) * borne / body.inertia.mass;
            is_driven |= edge.is_dragged() || edge.has_running_motor() && speed > stalled;
            if !edge.is_dynamic() && weight > 0.0 {
                outlook.raise(HELD, HOLD_KEPT);
            }
        }

        // Nothing would stop a slow drift, unless the ground holds the group.
        let slowest = if outlook.0[HELD] > 0.0 { scale.jitter() } else { scale.slip() };
        let imbalance = (body.velocity - start).linear.length() * body.inertia.mass;
        let is_balanced = imbalance <= BALANCE * (weight + borne / 2.0) + body.inertia.mass * scale.slip();
        if is_driven
            || speed > slowest
            || !is_balanced
            || body.boundary.distance(watch.pose, profile.radius) > scale.creep().max(sunk * SWAY)
        {
            watch.pose = body.boundary;
            outlook.raise(RESTLESS, drowsy_frames(body));
        }
        // A slow pile or mechanism will rest without the sweeps, which it would be long to settle.
        // The sweeps take an assembly ten times as long, which is worth it only where relaxation needs many substeps.
        if degree > 2 && speed <= scale.jitter() || body.is_in_assembly() && self.substeps < MANY_SUBSTEPS {
            outlook.unsettle(body.patience);
        }
    }
}
