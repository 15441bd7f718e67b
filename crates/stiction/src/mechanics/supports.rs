//! One body against all its supports at once, and what it then feels like to its neighbours.

use arrayvec::ArrayVec;
use glam::{DMat3, DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::contact::{self, Answer, Problem};
use super::friction::{Ball, Grip};
use super::normal::{Limit, Limits};
use super::patch::{Impulse, Patch, Relative, Response, tilting};
use super::spatial::{Spatial, Symmetric};
use super::tolerance::PRECISION;

/// No support starts with more than this many times the net load of all. Friction would lock such a guess in.
const MOST_LEVERAGE: f64 = 30.0;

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
        let rows = contact::held(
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
}

impl Carrier {
    /// Solves all supports together by block Gauss-Seidel, in at most `passes`. Returns the body's velocity, and how
    /// much an impulse still changed in the last pass.
    ///
    /// A light body pinched by a heavy one would need as many passes as their mass ratio, so the passes are sped up by
    /// nonsmooth conjugate gradients (Silcowitz-Hansen, Niebe and Erleben 2010).
    pub fn solve(&self, supports: &mut [Support], passes: usize) -> (Spatial, f64) {
        if let [only] = supports {
            let mut velocity = self.free + self.mobility.apply(only.patch.total(&only.answer.impulse));
            self.improve(only, &only.response(&self.mobility), &mut velocity, 40);
            return (velocity, 0.0);
        }
        if supports.is_empty() {
            return (self.free, 0.0);
        }
        if supports.iter().all(|support| support.yielding.is_none() && support.give.is_none()) {
            self.share(supports);
        }
        let mut velocity = self.velocity(supports);
        // For each support: the search direction, the last pass's step, and the response.
        let start = |support: &Support| (Impulse::default(), Impulse::default(), support.response(&self.mobility));
        let mut search: Vec<_> = supports.iter().map(start).collect();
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
                return (velocity, square.sqrt());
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
        (velocity, 0.0)
    }

    /// Solves one support with the others as they stand, and returns the change in its impulse.
    fn improve(&self, support: &mut Support, response: &Response, velocity: &mut Spatial, rounds: usize) -> Spatial {
        let before = support.answer.impulse;
        let free = support.cushioned(*velocity) - response.apply(&before);
        let limits: Limits = support.limits().collect();
        Problem { limits: &limits, grip: support.grip, response }.improve(free, &mut support.answer, rounds);
        let step = support.patch.total(&(support.answer.impulse - before));
        *velocity += self.mobility.apply(step);
        step
    }

    fn velocity(&self, supports: &[Support]) -> Spatial {
        let sum =
            supports.iter().fold(Spatial::ZERO, |sum, support| sum + support.patch.total(&support.answer.impulse));
        self.free + self.mobility.apply(sum)
    }

    /// Starts from the loads that equal stiff springs at every touching corner would take.
    ///
    /// Rigid mechanics leaves open how several supports share a load. Gauss-Seidel alone gives all it can to the
    /// first, which tips a pyramid, and needs hundreds of passes for a ladder.
    fn share(&self, supports: &mut [Support]) {
        let velocity = self.velocity(supports);
        let springs = |support: &Support, visit: &mut dyn FnMut(Impulse, f64)| {
            let slides = support.is_loaded() && !support.answer.sticks && support.grip.sliding > 0.0;
            let relative = support.relative(velocity);
            for limit in support.limits().filter(|limit| limit.allowance == 0.0) {
                visit(Impulse { normal: limit.row, ..Impulse::default() }, limit.slack(relative.normal));
                if support.grip.sliding > 0.0 && !slides {
                    let directions = Ball::under(limit.row, 0.0).directions;
                    for friction in [directions.x_axis, directions.y_axis] {
                        visit(Impulse { friction, ..Impulse::default() }, friction.dot(relative.tangent));
                    }
                }
            }
        };
        let touches = |support: &&Support| support.limits().any(|limit| limit.allowance == 0.0);
        if supports.iter().filter(touches).count() < 2 {
            return;
        }
        // (M + k Σ d dᵀ) Δv = -k Σ d (d·u), with each spring's impulse -k (d·u + d·Δv).
        let inertia = self.mobility.inverse();
        let mut stiffness = Symmetric::ZERO;
        let mut pull = Spatial::ZERO;
        for support in supports.iter() {
            springs(support, &mut |row, speed| {
                let direction = support.patch.total(&row);
                stiffness.add_outer(direction, 1.0);
                pull -= direction * speed;
            });
        }
        // In the limit of stiff springs Δv is their least-squares motion, and the impulses are the least that give it.
        let mut softened = stiffness;
        softened.add_scaled(&inertia, 1e-11 / (inertia.linear * DVec3::ONE).length());
        let compliance = softened.inverse();
        let change = compliance.apply(pull);
        let stretch = compliance.apply(inertia.apply(change));
        let mut misfit: f64 = 0.0;
        for support in supports.iter() {
            springs(support, &mut |row, speed| {
                misfit = misfit.max((speed + support.patch.total(&row).dot(change)).abs())
            });
        }
        if misfit.is_nan() || misfit > 1e-3 * change.speed(self.radius) {
            return;
        }
        let shared = |support: &Support| {
            let mut impulse = support.answer.impulse;
            springs(support, &mut |row, _| impulse = impulse + row * support.patch.total(&row).dot(stretch));
            impulse
        };
        // Springs can pull, or work against each other along directions that are nearly one, and then are no guide.
        let net = inertia.apply(velocity + change - self.free).strength(self.radius);
        let is_guide = |support: &Support| {
            let impulse = shared(support);
            impulse.normal.x >= 0.0
                && impulse.normal.yz().length() <= support.patch.width() * (impulse.normal.x + net)
                && support.patch.total(&impulse).strength(self.radius) <= MOST_LEVERAGE * net
        };
        if supports.iter().all(is_guide) {
            for support in supports.iter_mut().filter(|support| touches(&&**support)) {
                support.answer.sticks |= !support.is_loaded();
                support.answer.impulse = shared(support);
            }
        }
    }
}

#[cfg(test)]
mod tests;
