//! A rigid body's mass, and how its spin changes when nothing acts on it.

use glam::{DMat3, DQuat, DVec3};
use serde::{Deserialize, Serialize};

use crate::mechanics::spatial::{Spatial, Symmetric};

/// Mass and principal moments.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Inertia {
    pub mass: f64,
    pub moments: DVec3,
    /// The turn from the principal axes to the body's own, as the axis times the tangent of half the angle.
    /// It is zero for every shape but a lopsided hull or compound.
    skew: DVec3,
}

/// The inverse inertia of a free body, in world axes.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Mobility {
    pub linear: f64,
    pub angular: DMat3,
}

impl Mobility {
    /// The change of velocity that `impulse` causes.
    pub fn apply(&self, impulse: Spatial) -> Spatial {
        Spatial::new(impulse.linear * self.linear, self.angular * impulse.angular)
    }

    pub fn matrix(&self) -> Symmetric {
        Symmetric::blocks(self.linear, self.angular)
    }
}

impl Inertia {
    /// `axes` is well under half a turn, as one of the orders of any three axes is.
    pub fn new(mass: f64, moments: DVec3, axes: DQuat) -> Self {
        Self { mass, moments, skew: axes.xyz() / axes.w }
    }

    /// The rotation of the principal axes, for a body with this one.
    fn principal(&self, rotation: DQuat) -> DQuat {
        if self.skew == DVec3::ZERO { rotation } else { rotation * DQuat::from_vec4(self.skew.extend(1.0)).normalize() }
    }

    /// Whether it is the same about every axis.
    pub fn is_even(&self) -> bool {
        self.moments.max_element() == self.moments.min_element()
    }

    pub fn matrix(&self, rotation: DQuat) -> Symmetric {
        Symmetric::blocks(self.mass, turned(self.moments, self.principal(rotation)))
    }

    pub fn mobility(&self, rotation: DQuat) -> Mobility {
        Mobility { linear: self.mass.recip(), angular: turned(self.moments.recip(), self.principal(rotation)) }
    }

    pub fn energy(&self, rotation: DQuat, velocity: Spatial) -> f64 {
        self.mass * velocity.linear.length_squared() / 2.0 + self.spin_energy(rotation, velocity.angular)
    }

    pub fn spin_energy(&self, rotation: DQuat, spin: DVec3) -> f64 {
        let local = self.principal(rotation).conjugate() * spin;
        local.dot(self.moments * local) / 2.0
    }

    /// The `spin` of a body that has turned from one rotation to another. A turn about any axis but the spin's changes the
    /// energy of that spin, and must not add to it.
    pub fn turned_spin(&self, spin: DVec3, rotations: [DQuat; 2]) -> DVec3 {
        if spin == DVec3::ZERO || self.is_even() {
            return spin;
        }
        let [before, after] = rotations.map(|rotation| self.spin_energy(rotation, spin));
        spin * (before / after).sqrt().min(1.0)
    }

    /// The spin after `seconds` of Euler's equations, `I ω' = -ω × I ω`.
    ///
    /// The implicit midpoint rule keeps both the energy and the size of the angular momentum. An explicit step
    /// gains energy without bound, and a fully implicit one damps a tumbling body.
    pub fn precess(&self, rotation: DQuat, spin: DVec3, seconds: f64) -> DVec3 {
        self.precess_within(rotation, spin, seconds, 1e-13)
    }

    /// The same, to this `share` of the spin.
    pub fn precess_within(&self, rotation: DQuat, spin: DVec3, seconds: f64, share: f64) -> DVec3 {
        let moments = self.moments;
        if spin == DVec3::ZERO || self.is_even() {
            return spin;
        }
        let rotation = self.principal(rotation);
        let factors = DVec3::new(moments.y - moments.z, moments.z - moments.x, moments.x - moments.y) / moments;
        let rate = |spin: DVec3| factors * DVec3::new(spin.y * spin.z, spin.z * spin.x, spin.x * spin.y);
        // No factor exceeds 1, so the iteration contracts while a step turns less than half a radian.
        let steps = (2.0 * spin.length() * seconds).ceil().max(1.0);
        let step = seconds / steps;
        let start = rotation.conjugate() * spin;
        let mut local = start;
        for _ in 0..(steps as usize).min(64) {
            let mut middle = local;
            for _ in 0..24 {
                let previous = middle;
                middle = local + rate(middle) * (step / 2.0);
                if middle.distance_squared(previous) <= share * share * local.length_squared() {
                    break;
                }
            }
            local = 2.0 * middle - local;
        }
        spin + rotation * (local - start)
    }
}

fn turned(diagonal: DVec3, rotation: DQuat) -> DMat3 {
    if diagonal.max_element() == diagonal.min_element() {
        return DMat3::from_diagonal(diagonal);
    }
    let axes = DMat3::from_quat(rotation);
    DMat3::from_cols(axes.x_axis * diagonal.x, axes.y_axis * diagonal.y, axes.z_axis * diagonal.z) * axes.transpose()
}
