//! The rule for a group's substeps.
//!
//! A load sinks a contact by `F h² / (κ m)`, and opens a joint likewise, so an error of `e` with `n` substeps calls for
//! `n √(e / SAG)`. A joint's error is its gap. A contact's is its *sag*: its sinking added to that of all beneath it, on
//! the worst path to the ground. Errors are kept as `e n²`, which no change of `n` alters. A body that needs more floods
//! that at once, and a group that has needed fewer for a while takes fewer.

use super::Relaxing;
use super::baton::Baton;
use crate::body::exact::Before;
use crate::body::rigid::RigidBody;
use crate::mechanics::link::LinkKind;
use crate::mechanics::relay::FIRMNESS;
use crate::mechanics::tolerance::SAG;

/// The substeps that a group may take. They are few, since each level floods it separately.
pub(super) const LEVELS: [u8; 12] = [4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64];
/// Beside the motion of a group that churns, the sag along a path may be this many times as much, and the error of one
/// edge this many.
const CHURNING_SAG: f32 = 8.0;
const CHURNING_ERROR: f32 = 4.0;
/// Radians that a linked body may turn in a substep. A joint follows an arc by chords. Past a radian in a frame
/// it takes more, since the errors of the chords add up.
const TURN_IN_A_SUBSTEP: f32 = 0.2;
/// The most that [`crate::mechanics::relay::Constraint::swing`] may be.
const CALM_SWING: f32 = 0.25;
/// An error counts as lasting only as far as it could have grown by this factor, and by a weight, in each frame.
const ERROR_GROWTH: f32 = 1.25;

pub(super) fn level(substeps: f32) -> u8 {
    LEVELS.into_iter().find(|level| f32::from(*level) >= substeps).unwrap_or(LEVELS[LEVELS.len() - 1])
}

/// The level below that of `substeps`, if there is one.
pub(super) fn fewer(substeps: u8) -> u8 {
    LEVELS.into_iter().take_while(|level| *level < substeps).last().unwrap_or(substeps)
}

pub(super) fn is_a_level(substeps: u8) -> bool {
    LEVELS.contains(&substeps)
}

/// `g dt² / size`: the scale of the sag that a body's own weight causes.
fn fall_over_size(body: &RigidBody) -> f32 {
    body.laws.fall / body.profile.scale.size as f32
}

/// The part of the error `now` that lasts, given that of the `last` frame. A blow passes, and calls for no substeps.
#[inline]
pub(super) fn lasting(now: f32, last: f32, body: &RigidBody) -> f32 {
    now.min(ERROR_GROWTH * last + fall_over_size(body).max(SAG))
}

/// A joint's `gap` and `swing` with these `substeps`, as one error.
pub(super) fn joint_error(gap: f32, swing: f32, substeps: u8) -> f32 {
    gap.max(swing * (SAG / CALM_SWING)) * f32::from(substeps).powi(2)
}

/// For the links of a body, if it has any.
fn for_links(body: &RigidBody, has_gear: bool) -> f32 {
    let turn = (body.velocity.angular.length() * body.laws.seconds) as f32;
    // A pass carries a turn across one gear, and no gap shows that it has yet to arrive.
    if has_gear { f32::INFINITY } else { turn * turn.max(1.0) / TURN_IN_A_SUBSTEP }
}

/// For a body that begins to relax. One that stood under `n` of its weights may lie under `n` layers. One that moves
/// counts only the sag of its own supports, which is that of `√(2 n)` layers.
pub(super) fn foreseen(body: &RigidBody, before: Before) -> u8 {
    let weight = body.laws.gravity * (body.inertia.mass * body.laws.seconds);
    let lift: f64 =
        body.neighbours.iter().map(|other| (-other.steady().normal.linear.as_dvec3().dot(weight)).max(0.0)).sum();
    let weights = (lift / weight.length_squared()).max(1.0);
    let mut links = body.links().into_iter().flat_map(|links| &links.edges).flat_map(|edge| &edge.links);
    let linked =
        if body.is_linked() { for_links(body, links.any(|link| link.joint.kind == LinkKind::Gear)) } else { 0.0 };
    let under = |layers: f64| {
        (fall_over_size(body) / FIRMNESS * (layers * (layers + 1.0) / 2.0) as f32 / SAG).sqrt().max(linked)
    };
    let for_loads = match before {
        Before::Settled(substeps @ 1..) | Before::Relaxed(substeps) => substeps,
        Before::Stood | Before::Glided => level(under(weights) / CHURNING_SAG.sqrt()),
        _ => level(under((2.0 * weights).sqrt()) / CHURNING_ERROR.sqrt()),
    };
    for_loads.max(level(for_motors(body)))
}

/// A motor may change its body's speed in one pass, and the body's other links open for a substep before they follow.
fn for_motors(body: &RigidBody) -> f32 {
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

impl Relaxing {
    /// Sets the next frame's substeps, for a body that has just ended one.
    pub(super) fn choose_substeps(&mut self, baton: &mut Baton, body: &RigidBody) {
        let (sag, error) = (baton.sag[1], self.watch.take_error());
        let error =
            if baton.outlook.is_churning() { (sag / CHURNING_SAG).max(error / CHURNING_ERROR) } else { sag.max(error) };
        let linked = if self.linkage.count > 0.0 { for_links(body, self.linkage.has_gear) } else { 0.0 };
        let needed = (error / SAG).sqrt().max(linked);
        // Its neighbours have seen what it means to take, so only more than that is news.
        let meant = baton.stance.next_substeps.max(LEVELS[0]);
        baton.outlook.note_need(needed, meant, self.substeps);
        self.substeps = meant.max(baton.totals.next_substeps).max(level(needed));
        if self.substeps > meant {
            self.is_raised = true;
            baton.outlook.note_raise();
        }
    }
}
