//! One body against all its supports at once, and what it then feels like to its neighbours.

use arrayvec::ArrayVec;
use glam::{DMat3, DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::mechanics::contact::friction::{Ball, Grip};
use crate::mechanics::contact::normal::{Limit, Limits};
use crate::mechanics::contact::patch::{Impulse, Patch, Relative, Response, tilting};
use crate::mechanics::contact::problem::{self, Answer, Problem};
use crate::mechanics::spatial::{Spatial, Symmetric};
use crate::mechanics::tolerance::PRECISION;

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
    /// A support that closes slower than this only brushes the body. Friction would lock in whatever load it took.
    pub brushing: f64,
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
        if supports.iter().all(|support| support.yielding.is_none() && support.give.is_none()) {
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
        let free = support.cushioned(*velocity) - response.apply(&before);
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

    /// Starts from the loads that equal stiff springs at every touching corner would take.
    ///
    /// Rigid mechanics leaves open how several supports share a load. Gauss-Seidel alone gives all it can to the
    /// first, which tips a pyramid, and needs hundreds of passes for a ladder.
    ///
    /// A support that only brushes the body would take a load by friction that nothing presses it for. It is left out.
    fn share(&self, supports: &mut [Support]) {
        let touches = |support: &&mut Support| support.limits().any(|limit| limit.allowance == 0.0);
        let velocity = self.velocity(supports);
        let mut touching: SmallVec<[&mut Support; 8]> = supports.iter_mut().filter(touches).collect();
        while touching.len() > 1 && self.share_among(&mut touching, velocity) {}
    }

    /// Returns true if it has left some out, and is to be tried again.
    fn share_among(&self, supports: &mut SmallVec<[&mut Support; 8]>, velocity: Spatial) -> bool {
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
            return false;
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
        let brushes = |support: &Support| {
            let impulse = shared(support);
            !support.is_loaded()
                && impulse.friction.xy().length() > support.grip.limit(impulse.normal.x) + PRECISION * net
                && impulse.normal.x < 0.1 * impulse.friction.xy().length()
        };
        let count = supports.len();
        supports.retain(|support| !brushes(support));
        if supports.len() == count && supports.iter().all(|support| is_guide(support)) {
            for support in supports.iter_mut() {
                support.answer.sticks |= !support.is_loaded();
                support.answer.impulse = shared(support);
            }
        }
        supports.len() < count
    }
}

#[cfg(test)]
mod tests;
