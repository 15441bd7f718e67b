//! A rigid body's mass, and how its spin changes when nothing acts on it.

use glam::{DMat3, DQuat, DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::{Spatial, Symmetric};

/// The share of a spin that double precision keeps through a step.
pub(crate) const ROUNDING: f64 = 1e-13;

/// Past this many steps, a spin stays as it is.
const MOST_STEPS: u32 = 64;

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

    /// No unit push at `arm` speeds that point by more than this.
    pub fn at(&self, arm: DVec3) -> f64 {
        let lever = |axis: DVec3| arm.cross(axis).dot(self.angular * arm.cross(axis));
        self.linear + DVec3::AXES.map(lever).iter().sum::<f64>()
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

    /// With this much more mass, and moment about every axis.
    pub fn with_more(self, [mass, moment]: [f64; 2]) -> Self {
        Self { mass: self.mass + mass, moments: self.moments + moment, ..self }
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

    /// The pose's `rotation` and its `spin`, scaled to the energy of those `before`.
    pub fn as_lively(&self, (rotation, spin): (DQuat, DVec3), before: (DQuat, DVec3)) -> (DQuat, DVec3) {
        let energy = self.spin_energy(rotation, spin).max(f64::MIN_POSITIVE);
        (rotation, spin * (self.spin_energy(before.0, before.1) / energy).sqrt())
    }

    /// The spin after `seconds` of Euler's equations, `I ω' = -ω × I ω`, for a body that is then turned about that spin.
    pub fn precess(&self, rotation: DQuat, spin: DVec3, seconds: f64) -> DVec3 {
        self.precess_within(rotation, spin, seconds, ROUNDING)
    }

    /// The same, to this `share` of the spin.
    pub fn precess_within(&self, rotation: DQuat, spin: DVec3, seconds: f64, share: f64) -> DVec3 {
        if spin == DVec3::ZERO || self.is_even() {
            return spin;
        }
        let (rotation, (steps, step)) = (self.principal(rotation), steps(spin, seconds));
        let start = rotation.conjugate() * spin;
        let end = (0..steps).fold(start, |local, _| 2.0 * self.middle(local, step / 2.0, share) - local);
        spin + rotation * (end - start)
    }

    /// The spin half way through a step of Euler's equations that is twice `half` long, in the principal axes.
    ///
    /// The implicit midpoint rule keeps both the energy and the size of the angular momentum. An explicit step
    /// gains energy without bound, and a fully implicit one damps a tumbling body.
    #[inline]
    fn middle(&self, spin: DVec3, half: f64, share: f64) -> DVec3 {
        let moments = self.moments;
        let factors = (moments.yzx() - moments.zxy()) / moments * half;
        let mut middle = spin;
        for _ in 0..24 {
            let previous = middle;
            middle = spin + factors * previous.yzx() * previous.zxy();
            if middle.distance_squared(previous) <= share * share * spin.length_squared() {
                break;
            }
        }
        middle
    }

    /// The rotation and the spin after `seconds` with no torque. Both the energy and the angular momentum are kept.
    ///
    /// A turn about the first spin would not do: a rod that rolls while it yaws would dip its end.
    pub fn tumble(&self, rotation: DQuat, spin: DVec3, seconds: f64, share: f64) -> (DQuat, DVec3) {
        let steadily = |rotation: DQuat, spin: DVec3, seconds: f64| (Pose::turned(rotation, spin * seconds), spin);
        // The square of a trace of spin may be zero too.
        if spin.length_squared() == 0.0 || self.is_even() {
            return steadily(rotation, spin, seconds);
        }
        let (first, (steps, step), speed) = (self.principal(rotation), steps(spin, seconds), spin.length());
        // The midpoint rule turns by `2 atan(ω h / 2)`, so this `h / 2` makes it turn by `ω` times the step.
        let (half, mut last, mut local) = ((speed * step / 2.0).tan() / speed, first, first.conjugate() * spin);
        for _ in 0..steps {
            let middle = self.middle(local, half, share);
            (last, local) = ((last * DQuat::from_vec4((middle * half).extend(1.0))).normalize(), 2.0 * middle - local);
        }
        let rotation = if self.skew == DVec3::ZERO { last } else { (last * first.conjugate() * rotation).normalize() };
        steadily(rotation, last * local, if steps < MOST_STEPS { 0.0 } else { seconds - step * f64::from(steps) })
    }

    /// As [`Self::tumble`], for a body that impulses have left with `spin`, and whose spins added up to `turn`.
    pub fn tumble_by(&self, rotation: DQuat, spin: DVec3, turn: DVec3, seconds: f64, share: f64) -> (DQuat, DVec3) {
        if turn == DVec3::ZERO || self.is_even() {
            return (Pose::turned(rotation, turn), spin);
        }
        let (end, mean) = self.tumble(rotation, turn / seconds, seconds, share);
        // The rest of the spin follows a slender body's axis. Off that axis it would hold far more energy.
        let (rest, least) = (spin - turn / seconds, self.moments.min_position());
        let [from, to] = [rotation, end].map(|rotation| self.principal(rotation) * DVec3::AXES[least]);
        let slenderness = 1.0 - self.moments[least] / self.moments.max_element();
        let new = mean + rest.lerp(DQuat::from_rotation_arc(from, to) * rest, slenderness);
        (end, new * (self.spin_energy(rotation, spin) / self.spin_energy(end, new)).sqrt().min(1.0))
    }
}

/// The number and the length of the steps of Euler's equations. No factor in them exceeds 1, so the search for the middle
/// of one contracts while it turns less than half a radian.
fn steps(spin: DVec3, seconds: f64) -> (u32, f64) {
    let steps = (2.0 * spin.length() * seconds).ceil().max(1.0);
    ((steps as u32).min(MOST_STEPS), seconds / steps)
}

fn turned(diagonal: DVec3, rotation: DQuat) -> DMat3 {
    if diagonal.max_element() == diagonal.min_element() {
        return DMat3::from_diagonal(diagonal);
    }
    let axes = DMat3::from_quat(rotation);
    DMat3::from_cols(axes.x_axis * diagonal.x, axes.y_axis * diagonal.y, axes.z_axis * diagonal.z) * axes.transpose()
}
