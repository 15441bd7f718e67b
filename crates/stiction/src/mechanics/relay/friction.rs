//! A relaxed contact's friction and rolling resistance, under the law of [`crate::mechanics::contact::friction`].

use glam::{Mat3A, Vec3A, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::contact::{Groups, Terms};
use super::front::Bounds;
use crate::mechanics::contact::surface::FrictionLaw;

/// The share by which friction leaks toward its running mean in a pass, and that by which the mean follows it. A contact
/// that sticks is otherwise a spring with no damping, and the one-way order of a pass makes a tall pile ring up. A steady load still causes no creep.
const DAMPING: f32 = 0.15;
const MEAN_RATE: f32 = 0.06;

/// With more, the cube in a determinant would overflow.
const MOST_GIVE: f32 = 1e9;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Friction {
    /// What a unit of friction, and a unit of normal load, add to the slip.
    response: Mat3A,
    cross: Mat3A,
    /// In the `tangent` group.
    pub impulse: Vec3A,
    /// In the `normal` group.
    pub rolling: Vec3A,
    /// The running mean of `impulse`.
    pub mean: Vec3A,
    pub belt: Vec3A,
    /// As the last pass left it.
    slip: Vec3A,
    /// Over the passes: the impulse, the rolling resistance, and twice the work of both.
    sums: [Vec3A; 3],
    /// Over the normal load, or else the limit itself: the one in force, and the static and the kinetic one.
    coefficient: f32,
    coefficients: [f32; 2],
    /// The impulse that it stays within under any load.
    most: f32,
    /// The lever against twisting, times the coefficient and not. The lever against rolling, and the effective mass for it.
    twisting: f32,
    twisting_arm: f32,
    rolling_arm: f32,
    rolling_mass: f32,
    law: FrictionLaw,
    /// It held in the last pass, or else the speed of the slip that it resisted.
    sticks: bool,
    slip_speed: f32,
    /// See [`within_ball`].
    give: f32,
}

impl Friction {
    /// `last` are the axes that its impulses were in, and `to_local` turns the world's into the new ones. The
    /// origin that its twist is taken about has `moved`.
    pub fn prepare(
        &mut self,
        terms: &Terms,
        unit: f32,
        [to_local, last]: [Mat3A; 2],
        moved: Vec3A,
        response: [Mat3A; 3],
    ) {
        let ([tangent, cross, normal], law) = (response, &terms.law);
        let turned = |flat: Vec3A| (to_local * (last * flat)).with_z(0.0);
        [self.impulse, self.mean] = [self.impulse, self.mean].map(|part| {
            let force = turned(part.with_z(0.0));
            force.with_z(part.z - moved.cross(force).z)
        });
        if self.rolling != Vec3A::ZERO {
            let resists = law.rolling_friction * f64::from(terms.rolling_radius) > 0.0;
            self.rolling = if resists { turned(self.rolling.yzx()).zxy() } else { Vec3A::ZERO };
        }
        self.belt = (to_local * terms.belt).with_z(0.0);
        let (per_pass, is_ratio) =
            (terms.step.seconds / (unit * terms.count as f32), law.friction_law != FrictionLaw::ConstantLimit);
        self.coefficients =
            [law.static_friction, law.kinetic_friction].map(|one| one as f32 * if is_ratio { 1.0 } else { per_pass });
        self.most = law.most_friction() as f32 * terms.step.seconds / unit;
        self.twisting = if is_ratio { law.twisting_friction as f32 * terms.rolling_radius } else { 0.0 };
        self.rolling_arm = law.rolling_friction as f32 * terms.rolling_radius;
        self.rolling_mass = (normal.y_axis.y.max(normal.z_axis.z) + normal.y_axis.z.abs()).recip();
        (self.response, self.cross, self.law) = (tangent, cross, law.friction_law);
    }

    /// Chooses static or kinetic friction for the passes that follow. A `slip` under `jitter` is none.
    #[inline]
    pub fn start_from(&mut self, slip: Vec3A, jitter: f32) {
        self.note_slip(slip);
        let slides = !self.sticks && (self.slip_speed > jitter || self.slip.xy().length_squared() > jitter * jitter);
        self.coefficient = self.coefficients[usize::from(slides)];
        self.twisting_arm = if self.twisting * self.coefficient > 0.0 { self.twisting / self.coefficient } else { 0.0 };
    }

    /// For a pass that follows one in which it bore nothing.
    #[inline(always)]
    pub fn note_slip(&mut self, slip: Vec3A) {
        self.slip = slip - self.belt;
    }

    /// Starts from this much more rolling resistance, if it has any. No pass would ever take the moment back otherwise.
    pub fn bear_rolling(&mut self, moment: Vec3A) {
        if self.rolling_arm > 0.0 {
            self.rolling += moment;
        }
    }

    pub fn grips(&self) -> bool {
        self.coefficients[0] > 0.0
    }

    /// `motion` is that before the normal load changed by `pressed` to `load`, whose pressure has this mean `spread`.
    #[inline(always)]
    pub fn solve(&mut self, motion: Groups, mut pressed: Vec3A, load: Vec3A, spread: f32) {
        if load.x <= 0.0 {
            (self.impulse, self.mean, self.rolling, self.sticks) = (Vec3A::ZERO, Vec3A::ZERO, Vec3A::ZERO, false);
            return;
        }
        if self.rolling_arm > 0.0 {
            let (turning, last) = (motion.normal.with_x(0.0), self.rolling);
            self.rolling = (last - turning * self.rolling_mass).clamp_length_max(self.rolling_arm * load.x);
            (self.sums[1], self.sums[2]) = (self.sums[1] + self.rolling, self.sums[2] + 2.0 * self.rolling * turning);
            pressed += self.rolling - last;
        }
        let unsteady = self.impulse - self.mean;
        self.mean += unsteady * MEAN_RATE;
        let slip = motion.tangent - self.belt + self.cross * pressed;
        let free = slip - self.response * self.impulse;
        let wanted = free + self.response * unsteady * DAMPING;

        let ball = self.ball(load, spread);
        let sticks;
        (self.impulse, sticks) = self.bounded(wanted, load.x, ball);
        let (first, last) = (self.slip, free + self.response * self.impulse);
        (self.slip, self.sticks) = (last, sticks);
        self.sums[0] += self.impulse;
        if !sticks {
            (self.slip_speed, self.sums[2]) =
                (to_ball(last, ball).length(), self.sums[2] + self.impulse * (first + last));
        }
    }

    /// The friction of a blow with this `load` and `spread`, on bodies that had this `slip`. It keeps none of it.
    pub fn of_blow(&mut self, slip: Vec3A, load: Vec3A, spread: f32) -> Vec3A {
        if load.x <= 0.0 {
            return Vec3A::ZERO;
        }
        self.bounded(slip - self.belt + self.cross * load, load.x, self.ball(load, spread)).0
    }

    /// The slip that such a blow leaves.
    pub fn slip_after(&self, slip: Vec3A, load: Vec3A, friction: Vec3A) -> Vec3A {
        slip + self.cross * load + self.response * friction
    }

    /// What `friction` adds to the motion in the `normal` group.
    pub fn lift(&self, friction: Vec3A) -> Vec3A {
        self.cross.transpose() * friction
    }

    /// The centre of pressure, at which friction acts, and the lever against twisting. With them the limit is a ball.
    #[inline(always)]
    fn ball(&self, load: Vec3A, spread: f32) -> Vec3A {
        (load.yzx() * -load.x.recip()).with_z(self.arm(spread))
    }

    /// The impulse that best stops `slip` under this `press`, and whether it does stop it.
    #[inline(always)]
    fn bounded(&mut self, slip: Vec3A, press: f32, ball: Vec3A) -> (Vec3A, bool) {
        let Mat3A { x_axis, y_axis, z_axis } = self.response;
        let [x, y, z] =
            [x_axis + z_axis * ball.x, y_axis + z_axis * ball.y, z_axis * ball.z].map(|axis| to_ball(axis, ball));
        // A point resists no twist, so any positive value keeps that element at zero.
        let (response, slip) = (Mat3A::from_cols(x, y, z.with_z(z.z.max(1e-4 * x.x))), to_ball(slip, ball));
        let limit =
            (self.coefficient * if self.law == FrictionLaw::ConstantLimit { 1.0 } else { press }).min(self.most);
        let (friction, sticks) = match self.law {
            FrictionLaw::Pyramid(_) => within_pyramid(self.law, response, slip, limit),
            _ => within_ball(&response, slip, limit, &mut self.give),
        };
        (friction.with_z(friction.dot(ball)), sticks)
    }

    /// The lever against twisting, under a pressure with this mean `spread`.
    #[inline(always)]
    pub fn arm(&self, spread: f32) -> f32 {
        spread.max(self.twisting_arm)
    }

    /// Those of sliding and of rolling, where it resists them, for impulses in this `unit`.
    pub fn bounds(&self, unit: f64) -> [Option<Bounds>; 2] {
        let (law, coefficient) = (self.law, f64::from(self.coefficient));
        let sliding = match law {
            FrictionLaw::ConstantLimit => {
                Bounds::Friction { law, per_load: Some(MOST_GIVE.into()), most: coefficient * unit }
            }
            _ => Bounds::Friction { law, per_load: Some(coefficient), most: f64::from(self.most) * unit },
        };
        let rolling = Bounds::Friction {
            law: FrictionLaw::default(),
            per_load: Some(self.rolling_arm.into()),
            most: f64::INFINITY,
        };
        [(coefficient > 0.0).then_some(sliding), (self.rolling_arm > 0.0).then_some(rolling)]
    }

    /// In place of [`Self::solve`]: an elimination has found this `impulse`, which does this `work`.
    pub fn take_answer(&mut self, impulse: Groups, sticks: bool, slip_speed: f32, work: f32) {
        (self.impulse, self.mean, self.rolling) = (impulse.tangent, impulse.tangent, impulse.normal.with_x(0.0));
        (self.sticks, self.slip_speed) = (sticks, slip_speed);
        self.sums = [self.sums[0] + self.impulse, self.sums[1] + self.rolling, self.sums[2] + Vec3A::X * 2.0 * work];
    }

    /// The speed of the slip, if the bodies now have this `motion`.
    #[inline]
    pub fn slip(&self, motion: Vec3A) -> f32 {
        if self.sticks {
            0.0
        } else if self.impulse == Vec3A::ZERO {
            (motion - self.belt).xy().length()
        } else {
            self.slip_speed
        }
    }

    /// The friction and the rolling resistance since this was last called, and the heat that they made.
    pub fn take_sums(&mut self) -> (Vec3A, Vec3A, f32) {
        let [friction, rolling, work] = std::mem::take(&mut self.sums);
        (friction, rolling, (-work.element_sum() / 2.0).max(0.0))
    }
}

#[inline(always)]
fn to_ball(slip: Vec3A, ball: Vec3A) -> Vec3A {
    slip.with_z(0.0) + ball * slip.z
}

#[cold]
fn within_pyramid(law: FrictionLaw, response: Mat3A, slip: Vec3A, limit: f32) -> (Vec3A, bool) {
    let (friction, sticks) = law.bounded(&response.as_dmat3(), slip.as_dvec3(), limit.into(), 1e-4);
    (friction.as_vec3a(), sticks)
}

/// The friction within `limit` that best stops `slip`, and whether it does stop it.
///
/// Friction at its limit opposes the slip that is left, so `(R + γ) f = −slip` for the `γ` that makes `|f|` the limit.
/// Each pass takes one step of Newton's method on `1 / |f|` (Moré and Sorensen 1983) from the `give` of the last.
#[inline(always)]
fn within_ball(response: &Mat3A, slip: Vec3A, limit: f32, give: &mut f32) -> (Vec3A, bool) {
    let (cofactors, scale) = inverse(response, *give);
    let first = cofactors * slip * -scale;
    let square = first.length_squared();
    if *give == 0.0 && square <= limit * limit {
        return (first, true);
    }
    let step = (square.sqrt() / limit - 1.0) * square / (first.dot(cofactors * first) * scale);
    // With no slip there is no step to take.
    *give = if step.is_nan() { 0.0 } else { (*give + step).clamp(0.0, MOST_GIVE) };
    let (cofactors, scale) = inverse(response, *give);
    let friction = cofactors * slip * -scale;
    let size = friction.length();
    match size {
        _ if size <= limit => (friction, *give == 0.0),
        _ if size.is_finite() => (friction * (limit / size), false),
        _ => (Vec3A::ZERO, false),
    }
}

/// That of a symmetric `response` with `give` added to its diagonal, as a matrix and its factor.
#[inline(always)]
fn inverse(response: &Mat3A, give: f32) -> (Mat3A, f32) {
    let Mat3A { x_axis, y_axis, z_axis } = *response + Mat3A::IDENTITY * give;
    let cofactors = Mat3A::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis));
    (cofactors, x_axis.dot(cofactors.x_axis).recip())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Coulomb's law, for a body that gives far more readily to twisting than to sliding.
    #[test]
    fn friction_at_its_limit_opposes_the_slip_that_is_left() {
        let response = Mat3A::from_diagonal(glam::Vec3::new(3.5, 1.0, 400.0));
        for slip in [Vec3A::new(4.0, 0.0, 30.0), Vec3A::new(0.1, -2.0, 0.5), Vec3A::new(-3.0, 3.0, -900.0)] {
            let mut give = 0.0;
            let (friction, sticks) = (0..6).map(|_| within_ball(&response, slip, 0.5, &mut give)).last().unwrap();
            let left = slip + response * friction;
            assert!(!sticks && friction.distance(-0.5 * left.normalize()) < 1e-3, "{friction} for {slip}");
        }
    }
}
