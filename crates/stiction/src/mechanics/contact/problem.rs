//! The impulse on one patch: normal load and friction together.

use arrayvec::ArrayVec;
use glam::{DMat3, DVec2, DVec3};
use serde::{Deserialize, Serialize};

use crate::mechanics::contact::friction::{Ball, Grip, resist_rolling};
use crate::mechanics::contact::normal::{self, Bearing, Limit};
use crate::mechanics::contact::patch::{Impulse, Relative, Response, tilting};
use crate::mechanics::spatial::invert;
use crate::mechanics::tolerance::PRECISION;

/// A patch's impulse, and what it holds. One answer starts the search for the next.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub impulse: Impulse,
    pub bearing: Bearing,
    pub sticks: bool,
    pub stops_rolling: bool,
}

/// What stays the same while a patch is solved.
pub(crate) struct Problem<'a> {
    pub limits: &'a [Limit],
    pub grip: Grip,
    pub response: &'a Response,
}

impl Problem<'_> {
    /// Solves the patch exactly. `free` is the relative velocity with no impulse from it.
    pub fn solve(&self, free: Relative, answer: &mut Answer) {
        self.improve(free, answer, 40);
    }

    /// As [`Self::solve`], with at most `rounds` of each inner iteration, for a caller that will come back.
    pub fn improve(&self, free: Relative, answer: &mut Answer, rounds: usize) {
        if self.limits.iter().all(|limit| limit.slack(free.normal) >= 0.0) {
            *answer = Answer { bearing: answer.bearing, ..Answer::default() };
            return;
        }
        if self.grip.rolling == 0.0 {
            self.press_and_rub(free, answer, rounds);
            return;
        }
        for _ in 0..rounds.min(24) {
            let rolling = answer.impulse.rolling;
            let response = self.press_and_rub(
                free + self.response.apply(&Impulse { rolling, ..Impulse::default() }),
                answer,
                rounds,
            );
            let turning = (free + self.response.apply(&answer.impulse)).normal;
            let limit = self.grip.rolling * answer.impulse.normal.x;
            (answer.impulse.rolling, answer.stops_rolling) = resist_rolling(&response, turning, rolling, limit);
            if answer.impulse.rolling.distance(rolling) <= PRECISION * limit {
                break;
            }
        }
    }

    /// Returns the `normal` group's response with friction as it then acts.
    fn press_and_rub(&self, free: Relative, answer: &mut Answer, rounds: usize) -> DMat3 {
        if self.grip.sliding == 0.0 {
            answer.impulse.normal = normal::solve(self.limits, &self.response.normal, free.normal, &mut answer.bearing);
            (answer.impulse.friction, answer.sticks) = (DVec3::ZERO, false);
            return self.response.normal;
        }
        // A patch that slid is likely to slide again, and one that stuck to stick.
        let slid = !answer.sticks && answer.impulse.normal.x > 0.0;
        if slid && (self.slide(free, answer, rounds) || rounds < 4) && !answer.sticks {
            return self.response.normal;
        }
        if let Some(response) = self.stick(free, answer) {
            return response;
        }
        self.slide(free, answer, rounds);
        self.response.normal
    }

    /// Eliminates the friction that stops all slip, solves the normal load, and tests the limit.
    fn stick(&self, free: Relative, answer: &mut Answer) -> Option<DMat3> {
        let Response { tangent, cross, normal } = self.response;
        let mut load = answer.impulse.normal;
        for _ in 0..8 {
            // With an arm, sticking stops all three motions wherever the centre of pressure lies.
            let ball = Ball::under(load, self.grip.arm);
            let coupling = ball.directions.transpose() * *cross;
            let stiffness = invert(&ball.response(tangent));
            let (unloaded, for_each_load) = (stiffness * ball.slip(free.tangent), stiffness * coupling);
            let stuck = *normal - coupling.transpose() * for_each_load;
            let closing = free.normal - coupling.mul_transpose_vec3(unloaded);
            load = normal::solve(self.limits, &stuck, closing, &mut answer.bearing);
            let friction = ball.directions * -(unloaded + for_each_load * load);
            let settled = Ball::under(load, self.grip.arm).directions;
            let stray = friction.z - settled.x_axis.z * friction.x - settled.y_axis.z * friction.y;
            let lever = (normal.x_axis.x / tangent.z_axis.z).sqrt();
            if load.x > 0.0 && self.grip.arm == 0.0 && stray.abs() > PRECISION * load.x * lever {
                continue;
            }
            let twist = if self.grip.arm > 0.0 { stray / self.grip.arm } else { 0.0 };
            if load.x <= 0.0 || self.grip.law.size(friction.with_z(twist)) > self.grip.limit(load.x) {
                return None;
            }
            (answer.impulse.normal, answer.impulse.friction, answer.sticks) = (load, friction, true);
            return Some(stuck);
        }
        None
    }

    /// Alternates exact solves of the load and of friction. Returns whether they came to agree.
    fn slide(&self, free: Relative, answer: &mut Answer, rounds: usize) -> bool {
        let Response { cross, normal, .. } = self.response;
        let mut share = 1.0;
        let mut last_change = DVec3::ZERO;
        for round in 0..rounds {
            let closing = free.normal + cross.mul_transpose_vec3(answer.impulse.friction);
            let change = normal::solve(self.limits, normal, closing, &mut answer.bearing) - answer.impulse.normal;
            let size = change.dot(*normal * change);
            let load = answer.impulse.normal;
            if round > 0 && size <= PRECISION * PRECISION * load.dot(*normal * load) {
                return true;
            }
            if round > 1 {
                // Aitken's step. Friction that tips a tall body makes the plain alternation swing or crawl.
                let growth = change - last_change;
                let weighted = *normal * growth;
                let best = -share * last_change.dot(weighted) / growth.dot(weighted);
                share = if best > 0.0 { best.clamp(0.1, 1.0) } else { 1.0 };
            }
            last_change = change;
            answer.impulse.normal += change * share;
            self.rub(free, answer);
        }
        false
    }

    /// Sets the friction for the normal load as it stands.
    fn rub(&self, free: Relative, answer: &mut Answer) {
        let load = answer.impulse.normal;
        let ball = Ball::under(load, self.grip.arm);
        let slip = ball.slip(free.tangent + self.response.cross * load);
        let (friction, sticks) =
            self.grip.law.bounded(&ball.response(&self.response.tangent), slip, self.grip.limit(load.x), PRECISION);
        (answer.impulse.friction, answer.sticks) = (ball.directions * friction, sticks);
    }
}

/// The directions that a solved patch holds, each as (`tangent`, `normal`). `velocity` is the solved one.
///
/// Every closed corner counts, loaded or not: a load at the middle of a square needs two corners but holds four.
pub(crate) fn held(
    limits: &[Limit],
    grip: Grip,
    answer: &Answer,
    velocity: DVec3,
    closed: f64,
) -> ArrayVec<(DVec3, DVec3), 14> {
    let mut rows = ArrayVec::new();
    if answer.impulse.normal.x <= 0.0 {
        return rows;
    }
    rows.extend(limits.iter().filter(|limit| limit.slack(velocity) <= closed).map(|limit| (DVec3::ZERO, limit.row)));
    if answer.sticks {
        let directions = Ball::under(answer.impulse.normal, grip.arm).directions;
        rows.extend((0..3).map(|axis| (directions.col(axis), DVec3::ZERO)));
    }
    if answer.stops_rolling {
        rows.extend(DVec2::AXES.map(|axis| (DVec3::ZERO, tilting(axis))));
    }
    rows
}
