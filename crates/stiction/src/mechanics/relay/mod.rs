//! The arithmetic of relaxation: one Gauss-Seidel pass in each of several substeps (Macklin and others 2019).
//!
//! A pass sets the impulse `λ` of each constraint, starting from that of the last pass (the warm start):
//!
//! ```text
//! λ ← s λ − m · (u + β x / h)
//! ```
//!
//! `u` is the speed at which the constraint opens, `x` how far it stands open, `m` its effective mass and `h` the
//! substep. With `s = 1` and `β = 0` the impulse adds up all the speed that it ever met, so in a long chain it acts as a
//! spring of stiffness `2 m / h²`. That is the most that one pass can give, and a chain whose constraints
//! claim more rings up without bound. So `s` lets the impulse leak until the stiffness is `κ m / h²`, with
//! `κ = β / (1 − s)`. A spring that is stiffer at first than at last is a standard linear solid, which damps the slow
//! swaying of a pile.
//!
//! A load `F` therefore sinks a constraint by `F h² / (κ m)`. What lies deeper than that is undone by moving the bodies,
//! which adds no kinetic energy.

mod bounce;
mod bounded;
mod contact;
mod contact_rows;
mod friction;
mod front;
mod joint;
mod lock;
mod rim;
mod warm_start;

use glam::{Quat, Vec3A};
use serde::{Deserialize, Serialize};

pub(crate) use contact::{ContactConstraint, Terms};
pub(crate) use contact_rows::RowLists;
pub(crate) use front::{Front, Owner, RowEnd};
pub(crate) use joint::{Ends, JointConstraint, LOCK_LEAK};

use crate::mechanics::pose::Pose;
use crate::mechanics::single::{MobilityF32, SpatialF32};

/// `β`: the share of its error that a constraint undoes in a substep.
const RECOVERY: f32 = 0.1;
/// `κ`. Near the most that a pass can give, a pile has no damping, and far below it the substeps are wasted.
pub(crate) const FIRMNESS: f32 = 1.1;
/// `s`.
const RETAINED: f32 = 1.0 - RECOVERY / FIRMNESS;
/// The share of an overlap beyond what its load explains that a contact springs back by in a second. The contacts of a
/// pile add their speeds, so any faster would throw its top.
const SPRING_BACK_RATE: f32 = 8.0;
/// The share of an error beyond what its load explains that is undone in a pass, by moving the bodies.
const PROJECTION: f32 = 0.3;

/// A body in one pass: how it would move under the loads so far, and those loads.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Mover {
    pub velocity: SpatialF32,
    /// How far it has moved and turned from the pose that its constraints were prepared for.
    pub shift: Vec3A,
    pub turn: Quat,
    /// The impulses of this pass: normal loads with the pulls of links, friction, and the moment of both.
    pub normal: Vec3A,
    pub friction: Vec3A,
    pub moment: Vec3A,
    pub mobility: MobilityF32,
}

/// The two bodies of a constraint. The first is the one that solves it.
pub(crate) type Pair<'a> = [&'a mut Mover; 2];

/// The length of a substep, and its inverse.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Substep {
    pub seconds: f32,
    pub rate: f32,
}

impl Mover {
    /// Its displacement, with the turn as a rotation vector. That is right to third order.
    #[inline(always)]
    pub fn displacement(&self) -> SpatialF32 {
        SpatialF32 { linear: self.shift, angular: Vec3A::from_vec4(self.turn.into()) * 2.0 }
    }

    /// Moves it by a small `step`.
    #[inline(always)]
    pub fn advance(&mut self, step: SpatialF32) {
        // tan(θ/2) ≈ θ/2 · (1 + θ²/12), so that the turn is θ once it is normalised.
        let half = step.angular * (0.5 + step.angular.length_squared() / 24.0);
        self.shift += step.linear;
        self.turn = (Quat::from_vec4(half.extend(1.0)) * self.turn).normalize();
    }

    /// As [`Self::advance`], for a step so small that the next one may set its turn back to unit length.
    #[inline(always)]
    pub fn nudge(&mut self, step: SpatialF32) {
        let half = step.angular.clamp(Vec3A::splat(-0.1), Vec3A::splat(0.1)) * 0.5;
        let (axis, w) = (Vec3A::from_vec4(self.turn.into()), self.turn.w);
        let turn = (axis + half * w + half.cross(axis)).extend(w - half.dot(axis + half * 0.5));
        (self.shift, self.turn) = (self.shift + step.linear, Quat::from_vec4(turn));
    }

    /// Where it is, if its displacement is taken from `base`.
    pub fn pose(&self, base: Pose) -> Pose {
        let rotation = if self.turn == Quat::IDENTITY {
            base.rotation
        } else {
            (self.turn.as_dquat() * base.rotation).normalize()
        };
        Pose { position: base.position + self.shift.as_dvec3(), rotation }
    }

    /// Its normal loads and its friction so far.
    #[inline(always)]
    pub fn loads(&self) -> [Vec3A; 2] {
        [self.normal, self.friction]
    }

    pub fn load(&self) -> SpatialF32 {
        SpatialF32 { linear: self.normal + self.friction, angular: self.moment }
    }
}

/// Changes the velocities by an `impulse` on the first body at `arms`, and by its opposite on the second.
#[inline(always)]
pub(crate) fn kick([first, second]: &mut Pair<'_>, impulse: SpatialF32, arms: [Vec3A; 2]) {
    first.velocity = first.velocity + first.mobility.apply(impulse.acting_at(arms[0]));
    second.velocity = second.velocity - second.mobility.apply(impulse.acting_at(arms[1]));
}

/// The sinking, in metres, of a constraint whose load would change its speed by `speed` in each substep.
fn sinking(speed: f32, step: Substep) -> f32 {
    speed * step.seconds / FIRMNESS
}
