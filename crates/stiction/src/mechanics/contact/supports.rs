//! One body against all its supports at once, and what it then feels like to its neighbours.

mod sharing;

use arrayvec::ArrayVec;
use glam::{DMat3, DVec3};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::mechanics::contact::friction::{Ball, Grip};
use crate::mechanics::contact::normal::{Limit, Limits};
use crate::mechanics::contact::patch::{Impulse, Patch, Relative, Response, tilting};
use crate::mechanics::contact::problem::{self, Answer, Problem};
use crate::mechanics::spatial::{Spatial, Symmetric};
use crate::mechanics::tolerance::PRECISION;

/// A contact with a lower body.
#[derive(Serialize, Deserialize)]
pub(crate) struct Support {
    pub patch: Patch,
    /// Each corner's [`Limit::allowance`].
    pub allowances: SmallVec<[f64; 4]>,
    pub grip: Grip,
    /// The lower body's motion at the patch, were the impulse zero.
    pub unloaded: Relative,
    /// How the lower body yields, unless it is held fast.
    pub yielding: Option<Box<Response>>,
    /// How a soft surface gives, in the `normal` group.
    pub give: Option<Box<DMat3>>,

    pub answer: Answer,
}

impl Support {
    fn limits(&self) -> impl Iterator<Item = Limit> {
        self.patch.corners.iter().zip(&self.allowances).map(|(corner, &allowance)| Limit { row: corner.row, allowance })
    }

    pub fn relative(&self, velocity: Spatial) -> Relative {
        let relative = self.patch.motion(self.patch.origin, velocity) - self.unloaded;
        self.yielding.as_ref().map_or(relative, |lower| relative + lower.apply(&self.answer.impulse))
    }

    /// The motion that its limits apply to. A soft surface makes way for the load.
    fn cushioned(&self, velocity: Spatial) -> Relative {
        let mut relative = self.relative(velocity);
        if let Some(give) = &self.give {
            relative.normal += **give * (self.answer.impulse.normal + tilting(self.answer.impulse.rolling));
        }
        relative
    }

    /// The response of the upper body alone, with the surface's give.
    fn own_response(&self, mobility: &Symmetric) -> Response {
        let mut response = self.patch.response(self.patch.origin, mobility);
        if let Some(give) = &self.give {
            response.normal += **give;
        }
        response
    }

    pub fn is_loaded(&self) -> bool {
        self.answer.impulse.normal.x > 0.0
    }

    /// The speed of the slip that friction resists.
    pub fn slip(&self, velocity: Spatial) -> f64 {
        Ball::under(self.answer.impulse.normal, self.grip.arm).slip(self.relative(velocity).tangent).length()
    }

    /// The pair's response, for an upper body of this `mobility`.
    fn response(&self, mobility: &Symmetric) -> Response {
        let mut response = self.own_response(mobility);
        if let Some(lower) = &self.yielding {
            response.add_scaled(lower, 1.0);
        }
        response
    }

    /// The held directions, made independent under `response`: the inertia through them is `Σ weight · d dᵀ`.
    ///
    /// This is Gram-Schmidt in the metric of the response, which drops what is held twice.
    fn independent(&self, response: &Response, velocity: Spatial, closed: f64) -> ArrayVec<(Impulse, f64), 6> {
        let work = |impulse: &Impulse, motion: Relative| {
            impulse.friction.dot(motion.tangent) + impulse.normal.dot(motion.normal)
        };
        let mut found = ArrayVec::<(Impulse, f64), 6>::new();
        let rows = problem::held(
            &self.limits().collect::<Limits>(),
            self.grip,
            &self.answer,
            self.cushioned(velocity).normal,
            closed,
        );
        for (friction, normal) in rows {
            let row = Impulse { friction, normal, ..Impulse::default() };
            let moved = response.apply(&row);
            let rest =
                found.iter().fold(row, |rest, (earlier, weight)| rest - *earlier * (work(earlier, moved) * weight));
            let give = work(&rest, response.apply(&rest));
            if give > 1e-12 * work(&row, moved) && give > 0.0 && !found.is_full() {
                found.push((rest, give.recip()));
            }
        }
        found
    }

    /// Adds the inertia that the lower body feels through this patch, about its own centre.
    pub fn add_felt_below(
        &self,
        felt: &mut Symmetric,
        mobility: &Symmetric,
        velocity: Spatial,
        closed: f64,
        share: f64,
    ) {
        for (row, weight) in self.independent(&self.own_response(mobility), velocity, closed) {
            felt.add_outer(self.patch.wrench(self.patch.lower_origin(), row.friction, row.normal), weight * share);
        }
    }

    /// Takes from the upper body's `mobility` the motion that this patch holds: `W - W D (Dᵀ W D + R)⁻¹ Dᵀ W`.
    pub fn restrain(&self, mobility: &mut Symmetric, free: &Symmetric, velocity: Spatial, closed: f64) {
        if !self.is_loaded() {
            return;
        }
        let mut response = self.own_response(mobility);
        // A trace of compliance, so that a direction which two supports hold is no division by rounding error.
        response.add_scaled(&self.patch.response(self.patch.origin, free), 1e-10);
        if let Some(lower) = &self.yielding {
            response.add_scaled(lower, 1.0);
        }
        let before = *mobility;
        for (row, weight) in self.independent(&response, velocity, closed) {
            mobility.add_outer(before.apply(self.patch.total(&row)), -weight);
        }
    }
}

/// The body whose supports are solved, with whatever it carries.
pub(crate) struct Carrier {
    pub mobility: Symmetric,
    /// Its velocity with no impulse from any support.
    pub free: Spatial,
    pub radius: f64,
    /// It stood still in the last frame.
    pub is_still: bool,
    /// A support that closes slower than this only brushes the body. Friction would lock in whatever load it took.
    pub brushing: f64,
    /// Its joints to the ground give by up to this speed. No support answers that, or it would take the load that they bear.
    pub give: f64,
}

impl Carrier {
    /// Solves all supports together by block Gauss-Seidel, in at most `passes`. Returns the body's velocity, how
    /// much an impulse still changed in the last pass, and how many times a support was solved.
    ///
    /// A light body pinched by a heavy one would need as many passes as their mass ratio, so the passes are sped up by
    /// nonsmooth conjugate gradients (Silcowitz-Hansen, Niebe and Erleben 2010).
    pub fn solve(&self, supports: &mut [Support], passes: usize) -> (Spatial, f64, usize) {
        if let [only] = supports {
            let mut velocity = self.free + self.mobility.apply(only.patch.total(&only.answer.impulse));
            self.improve(only, &only.response(&self.mobility), &mut velocity, 40);
            return (velocity, 0.0, 1);
        }
        if supports.is_empty() {
            return (self.free, 0.0, 0);
        }
        if self.give == 0.0 && supports.iter().all(|support| support.yielding.is_none() && support.give.is_none()) {
            self.share(supports);
        }
        let mut velocity = self.velocity(supports);
        // For each support: the search direction, the last pass's step, and the response.
        let start = |support: &Support| (Impulse::default(), Impulse::default(), support.response(&self.mobility));
        let mut search: SmallVec<[_; 4]> = supports.iter().map(start).collect();
        // A sole bearer goes first. Its error would otherwise load one that only brushes, and friction would keep that.
        let press = |support: &Support| support.answer.impulse.normal.x;
        let trace = PRECISION * supports.iter().map(press).sum::<f64>();
        let mut bearers = supports.iter_mut().zip(&search).filter(|(support, _)| press(support) > trace);
        if let (Some((bearer, (.., response))), None) = (bearers.next(), bearers.next()) {
            self.improve(bearer, response, &mut velocity, 40);
        }
        let mut last_square = f64::INFINITY;
        for pass in 1.. {
            let (mut square, mut load): (f64, f64) = (0.0, 0.0);
            for (support, (_, step, response)) in supports.iter_mut().zip(&mut search) {
                let before = support.answer.impulse;
                square += self.improve(support, response, &mut velocity, 3).strength(self.radius).powi(2);
                *step = support.answer.impulse - before;
                load = load.max(support.answer.impulse.normal.x);
            }
            if pass >= passes || square.sqrt() <= PRECISION * load || square.is_nan() {
                return (velocity, square.sqrt(), pass * supports.len());
            }
            let ratio = square / std::mem::replace(&mut last_square, square);
            // The last passes are plain, so that the answer ends within every limit.
            let ratio = if ratio > 1.0 || pass + 2 >= passes { 0.0 } else { ratio };
            for (support, (direction, step, _)) in supports.iter_mut().zip(&mut search) {
                support.answer.impulse = support.answer.impulse + *direction * ratio;
                *direction = *direction * ratio + *step;
            }
            velocity = self.velocity(supports);
        }
        (velocity, 0.0, 0)
    }

    /// Solves one support with the others as they stand, and returns the change in its impulse.
    fn improve(&self, support: &mut Support, response: &Response, velocity: &mut Spatial, rounds: usize) -> Spatial {
        let before = support.answer.impulse;
        let mut free = support.cushioned(*velocity) - response.apply(&before);
        if self.give > 0.0 {
            let given = support.patch.motion(support.patch.origin, *velocity).under(self.give, self.radius);
            // How hard one presses that already does is another matter: only that give tells it when to ease off.
            free = free - if support.is_loaded() { Relative { normal: DVec3::ZERO, ..given } } else { given };
        }
        let limits: Limits = support.limits().collect();
        if limits.iter().all(|limit| limit.slack(free.normal) >= -self.brushing) {
            support.answer = Answer { bearing: support.answer.bearing, ..Answer::default() };
        } else {
            Problem { limits: &limits, grip: support.grip, response }.improve(free, &mut support.answer, rounds);
        }
        let step = support.patch.total(&(support.answer.impulse - before));
        *velocity += self.mobility.apply(step);
        step
    }

    fn velocity(&self, supports: &[Support]) -> Spatial {
        let sum =
            supports.iter().fold(Spatial::ZERO, |sum, support| sum + support.patch.total(&support.answer.impulse));
        self.free + self.mobility.apply(sum)
    }
}

#[cfg(test)]
mod tests;
