//! What a link does along a direction that it does not lock: a spring, a rod, a gear, limits, a motor and dry friction.
//!
//! Each row is solved as if the lock had already answered it, so a limit on a hinge meets the inertia about the hinge.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Quat, Vec3A};

use super::{JointConstraint, Pass};
use crate::mechanics::link::LinkKind;
use crate::mechanics::relay::{FIRMNESS, RECOVERY, RETAINED, Substep, sinking};
use crate::mechanics::single::SpatialF32;

/// The places of a constraint's rows. The first is also that of a spring, a rod or a gear.
pub(super) const LOW: usize = 0;
pub(super) const HIGH: usize = 1;
pub(super) const MOTOR: usize = 2;
pub(super) const FRICTION: usize = 3;

/// Explicit springs on one body are stable while the sum of their `k h² / m` is under 4.
const STIFFEST: f32 = 2.0;

/// The share of its slack that a link takes up in a second. That lifts what hangs on it, so any faster would throw that.
const TAKING_UP: f32 = 0.5;

/// A coordinate. A unit impulse along it gives each body its pull, and its rate is `Σ pull · velocity`.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub pulls: [SpatialF32; 2],
    /// What a unit impulse adds to its rate.
    pub response: f32,
    /// What the lock is about to add to its rate, for each impulse that it now lacks.
    reaction: SpatialF32,
}

impl Pass {
    #[inline(always)]
    pub(super) fn row(&self, pulls: [SpatialF32; 2]) -> Row {
        let moved = self.moved(pulls);
        let felt = self.relative(&moved);
        let reaction = self.lock.stop(felt);
        let free = pulls[0].dot(moved[0]) + pulls[1].dot(moved[1]);
        Row { pulls, response: (free + felt.dot(reaction)).max(1e-5 * free).max(1e-30), reaction }
    }

    #[inline(always)]
    fn along(&self, linear: Vec3A) -> [SpatialF32; 2] {
        self.at_anchors(SpatialF32 { linear, angular: Vec3A::ZERO })
    }

    #[inline(always)]
    pub(super) fn rate(&self, row: &Row) -> f32 {
        let own = row.pulls[0].dot(self.velocities[0]) + row.pulls[1].dot(self.velocities[1]);
        own + row.reaction.dot(self.relative(&self.velocities) + self.bias)
    }

    #[inline(always)]
    pub(super) fn pull(&mut self, pulls: [SpatialF32; 2], impulse: f32) {
        if impulse != 0.0 {
            self.add([pulls[0] * impulse, pulls[1] * impulse]);
        }
    }
}

/// `atan2` to 1e-5, in a tenth of the time (Abramowitz and Stegun 4.4.47).
#[inline(always)]
fn arctangent(sine: f32, cosine: f32) -> f32 {
    let is_steep = sine.abs() > cosine.abs();
    let ratio = if is_steep { cosine / sine } else { sine / cosine }.abs();
    let terms = [0.020_835_1, -0.085_133, 0.180_141, -0.330_299_5, 0.999_866];
    let least = terms.into_iter().fold(0.0, |sum, term| sum * (ratio * ratio) + term) * ratio;
    let acute = if is_steep { FRAC_PI_2 - least } else { least };
    if cosine < 0.0 { PI - acute } else { acute }.copysign(sine)
}

/// The turn of the first of two `frames` about the second's x, give or take a whole one.
#[inline(always)]
pub(super) fn twist(frames: [Quat; 2]) -> f32 {
    let turn = frames[1].conjugate() * frames[0];
    2.0 * arctangent(turn.x, turn.w)
}

fn about([first, second]: [Vec3A; 2]) -> [SpatialF32; 2] {
    [SpatialF32 { linear: Vec3A::ZERO, angular: first }, SpatialF32 { linear: Vec3A::ZERO, angular: -second }]
}

impl JointConstraint {
    #[inline(always)]
    pub(super) fn solve_rows(
        &mut self,
        kind: LinkKind,
        pass: &mut Pass,
        span: Vec3A,
        frames: [Quat; 2],
        [own, axis]: [Vec3A; 2],
    ) {
        match kind {
            LinkKind::Spring if self.length == 0.0 => {
                for (axis, direction) in Vec3A::AXES.into_iter().enumerate() {
                    let row = pass.row(pass.along(direction));
                    self.impulse.linear[axis] = self.stretch(pass, &row, self.impulse.linear[axis], span[axis], 0.0);
                }
            }
            LinkKind::Spring | LinkKind::Distance => {
                let (length, direction) = (span.length(), span.normalize_or(Vec3A::Y));
                let row = pass.row(pass.along(direction));
                let bend = Self::bend(span, pass.relative(&pass.velocities).linear, pass.step);
                if self.kind == LinkKind::Distance && self.is_loose {
                    let (length, [low, high]) = (self.less_slack(length, pass), self.limits.unwrap_or([0.0, f32::MAX]));
                    self.strain[0] = length - length.max(low).min(high);
                    return self.solve_free(pass, row.pulls, length, true, [bend, 1.0]);
                }
                pass.pull(row.pulls, self.rows[LOW]);
                self.strain[0] = self.less_slack(length - self.length, pass);
                self.rows[LOW] = self.stretch(pass, &row, self.rows[LOW], self.strain[0], bend);
            }
            LinkKind::Gear => {
                let row = pass.row(about([own * self.ratio, -axis]));
                pass.pull(row.pulls, self.rows[LOW]);
                self.rows[LOW] = self.stretch(pass, &row, self.rows[LOW], self.slip, 0.0);
                self.slip += pass.rate(&row) * pass.step.seconds;
            }
            LinkKind::Slider => self.solve_free(pass, pass.along(axis), span.dot(axis), true, [0.0, 1.0]),
            LinkKind::Hinge => self.solve_free(pass, about([axis; 2]), self.angle(frames), true, [0.0, self.size]),
            LinkKind::Ball => self.solve_ball(pass, own, axis),
            LinkKind::Fixed | LinkKind::Wheel | LinkKind::SixDof | LinkKind::Apart | LinkKind::Lock => {}
        }
    }

    /// What a `span` grows by beyond its rate, as its ends swing about each other with this relative `velocity`.
    #[inline(always)]
    pub(super) fn bend(span: Vec3A, velocity: Vec3A, step: Substep) -> f32 {
        let (length, across) = (span.length(), velocity.reject_from_normalized(span.normalize_or(Vec3A::Y)));
        let swing = across.length_squared() * step.seconds;
        0.5 * swing / (length + swing * step.seconds / length.max(1e-15)).max(1e-15)
    }

    /// That of a hinge with limits.
    #[inline(always)]
    pub(super) fn angle(&self, frames: [Quat; 2]) -> f32 {
        self.limits.map_or(0.0, |_| {
            let (angle, near) = (twist(frames), self.wound.x as f32 + self.turned.x);
            if (angle - near).abs() > PI { angle + TAU * ((near - angle) / TAU).round() } else { angle }
        })
    }

    /// The direction about which a ball's `own` axis has swung away from the other `axis`, and the angle.
    #[inline(always)]
    pub(super) fn cone(own: Vec3A, axis: Vec3A) -> (Vec3A, f32) {
        let across = axis.cross(own);
        (
            across.try_normalize().unwrap_or_else(|| axis.any_orthonormal_vector()),
            arctangent(across.length(), axis.dot(own)),
        )
    }

    /// How far a coordinate that stands at `value` lies within each of its limits.
    #[inline(always)]
    pub(super) fn gaps(&self, value: f32) -> [f32; 2] {
        let [low, high] = self.limits.unwrap_or([f32::NEG_INFINITY, f32::INFINITY]);
        let has_floor = low > 0.0 || matches!(self.kind, LinkKind::Hinge | LinkKind::Slider);
        [if has_floor { value - low } else { f32::INFINITY }, high - value]
    }

    /// A spring, or a rigid row, that stands `stretch` long and has the impulse `last` in the velocities already.
    ///
    /// A spring's impulse is `−k h x − c h u`. One that is stiffer than a pass can follow is a rigid row.
    pub(super) fn stretch(&mut self, pass: &mut Pass, row: &Row, last: f32, stretch: f32, bend: f32) -> f32 {
        let (rate, [stiffness, damping]) = (pass.rate(row), self.spring.map(|term| term * row.response));
        let firmest = FIRMNESS.min(STIFFEST * 2.0 / self.crowding);
        let own = if self.kind == LinkKind::Spring { firmest / stiffness } else { 0.0 };
        self.strain[1] = own;
        let impulse = if own >= 1.0 {
            let unloaded = rate - last * row.response + bend;
            -(stiffness * stretch * pass.step.rate + damping * unloaded) / (1.0 + damping) / row.response
        } else {
            let reach = if self.kind == LinkKind::Gear { self.size } else { 1.0 };
            self.error = self.error.max(stretch.abs() * reach * (1.0 - own));
            let most = self.most_recovery(pass, row, last, stretch, reach);
            let bias = (stretch * pass.step.rate * (RECOVERY * firmest / FIRMNESS)).max(-most).min(most);
            RETAINED * last - (rate + bend + bias) / row.response
        };
        pass.pull(row.pulls, impulse - last);
        impulse
    }

    /// `value` less the slack, of which this takes up a little.
    #[inline(always)]
    fn less_slack(&mut self, value: f32, pass: &Pass) -> f32 {
        self.slack = if self.slack.abs() > 1e-9 { self.slack * (1.0 - TAKING_UP * pass.step.seconds) } else { 0.0 };
        value - self.slack
    }

    /// An error may hold up the load that there is, and beyond that closes gently. `reach` turns it into metres.
    fn most_recovery(&self, pass: &Pass, row: &Row, load: f32, error: f32, reach: f32) -> f32 {
        const RATE: f32 = 10.0;
        sinking(load.abs() * row.response, pass.step) * pass.step.rate * RECOVERY
            + self.spring_back / reach
            + RATE * error.abs()
    }

    /// The motor, friction and limits of a coordinate that stands at `value`, and grows by `bend` beyond its rate.
    #[inline(always)]
    fn solve_free(
        &mut self,
        pass: &mut Pass,
        pulls: [SpatialF32; 2],
        value: f32,
        is_driven: bool,
        [bend, reach]: [f32; 2],
    ) {
        let [speed, strength, friction] = if is_driven { self.drive } else { [0.0; 3] };
        let (gaps, limited) = (self.gaps(value), self.rows[LOW] - self.rows[HIGH]);
        if strength + friction == 0.0 && limited == 0.0 {
            // The lock may yet speed it up.
            let travel = 2.0 * (pulls[0].dot(pass.velocities[0]) + pulls[1].dot(pass.velocities[1])).abs() + bend;
            if gaps[0].min(gaps[1]) > travel * pass.step.seconds + 0.02 * self.size / reach {
                return;
            }
        }
        let row = pass.row(pulls);
        let last = limited + if is_driven { self.rows[MOTOR] + self.rows[FRICTION] } else { 0.0 };
        let (mut rate, mut total) = (pass.rate(&row) + last * row.response, last);
        let mut rows = self.rows.to_array();
        if is_driven && strength + friction > 0.0 {
            for (place, speed, most) in [(MOTOR, speed, strength), (FRICTION, 0.0, friction)] {
                let new = (rows[place] - (rate - speed) / row.response).max(-most).min(most);
                let change = new - std::mem::replace(&mut rows[place], new);
                (rate, total) = (rate + change * row.response, total + change);
            }
        }
        for (place, sign) in [(LOW, 1.0), (HIGH, -1.0)] {
            let gap = gaps[place];
            if gap.is_finite() {
                let most = self.most_recovery(pass, &row, rows[place], gap, reach);
                let sprung = ((gap * pass.step.rate * RECOVERY).max(-most), RETAINED);
                let (bias, retained) = if gap > 0.0 { (gap * pass.step.rate, 1.0) } else { sprung };
                let new = (retained * rows[place] - (sign * (rate + bend) + bias) / row.response).max(0.0);
                let change = (new - std::mem::replace(&mut rows[place], new)) * sign;
                (rate, total, self.error) =
                    (rate + change * row.response, total + change, self.error.max(-gap * reach));
            }
        }
        self.heat += (rows[FRICTION] * rate).abs();
        self.rows = rows.into();
        pass.pull(pulls, total);
    }

    /// Its limits bound the angle between the two axes, its motor twists about them, and its friction opposes any spin.
    #[inline(always)]
    fn solve_ball(&mut self, pass: &mut Pass, own: Vec3A, axis: Vec3A) {
        let [speed, strength, friction] = self.drive;
        if strength > 0.0 {
            let (row, last) = (pass.row(about([axis; 2])), self.rows[MOTOR]);
            let rate = pass.rate(&row) + last * row.response;
            self.rows[MOTOR] = (last - (rate - speed) / row.response).max(-strength).min(strength);
            pass.pull(row.pulls, self.rows[MOTOR]);
        }
        if friction > 0.0 {
            pass.pull(about([self.dry_friction; 2]), 1.0);
            let rows = Vec3A::AXES.map(|axis| pass.row(about([axis; 2])));
            let (spin, response) = (Vec3A::from(rows.map(|row| pass.rate(&row))), rows.map(|row| row.response));
            let last = self.dry_friction;
            self.dry_friction = (last - spin / response.iter().sum::<f32>()).clamp_length_max(friction);
            pass.pull(about([self.dry_friction - last; 2]), 1.0);
            self.heat += self.dry_friction.dot(spin).abs();
        }
        if self.limits.is_some() {
            let (hinge, angle) = Self::cone(own, axis);
            self.solve_free(pass, about([hinge; 2]), angle, false, [0.0, self.size]);
        }
    }
}
