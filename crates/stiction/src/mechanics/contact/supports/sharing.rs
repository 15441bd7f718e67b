//! The loads that a body's supports start from: those that equal stiff springs at every touching corner would take.
//!
//! Rigid mechanics leaves open how several supports share a load. Gauss-Seidel alone gives all it can to the
//! first, which tips a pyramid, and needs hundreds of passes for a ladder.

use glam::{DVec3, Vec3Swizzles};
use smallvec::SmallVec;

use super::{Carrier, Support};
use crate::mechanics::contact::friction::Ball;
use crate::mechanics::contact::patch::Impulse;
use crate::mechanics::spatial::{Spatial, Symmetric};
use crate::mechanics::tolerance::PRECISION;

/// No support starts with more than this many times the net load of all. Friction would lock such a guess in.
const MOST_LEVERAGE: f64 = 30.0;

/// The springs of one support, and the impulse that they add to.
struct Bed<'a> {
    support: &'a Support,
    place: usize,
    start: Impulse,
    /// A bit for each corner that touches, and has not been found to pull.
    corners: u16,
    /// Its friction has been found to give way.
    slides: bool,
}

impl Bed<'_> {
    /// Visits each spring's corner and direction.
    fn springs(&self, mut visit: impl FnMut(usize, Impulse)) {
        let Self { support, .. } = self;
        let holds = !self.slides && support.grip.sliding > 0.0 && (self.start.normal.x <= 0.0 || support.answer.sticks);
        for (corner, limit) in support.limits().enumerate().filter(|(corner, _)| self.corners & 1 << corner != 0) {
            visit(corner, Impulse { normal: limit.row, ..Impulse::default() });
            if holds {
                let directions = Ball::under(limit.row, 0.0).directions;
                for friction in [directions.x_axis, directions.y_axis] {
                    visit(corner, Impulse { friction, ..Impulse::default() });
                }
            }
        }
    }

    /// Visits each spring's push on the body, and how fast it opens at this `velocity`.
    fn speeds(&self, velocity: Spatial, mut visit: impl FnMut(Spatial, f64)) {
        let relative = self.support.relative(velocity);
        self.springs(|_, row| {
            visit(self.support.patch.total(&row), row.normal.dot(relative.normal) + row.friction.dot(relative.tangent));
        });
    }

    /// Its impulse, when the body has gone this `stretch` against the springs.
    fn impulse(&self, stretch: Spatial) -> Impulse {
        let mut impulse = self.start;
        self.springs(|_, row| impulse = impulse + row * self.support.patch.total(&row).dot(stretch));
        impulse
    }

    /// The corner whose spring pushes least, and how hard.
    fn slackest(&self, stretch: Spatial) -> (usize, f64) {
        let mut least = (0, f64::INFINITY);
        self.springs(|corner, row| {
            let push = self.support.patch.total(&row).dot(stretch);
            least = if row.normal.x > 0.0 && push < least.1 { (corner, push) } else { least };
        });
        least
    }
}

impl Carrier {
    /// A still body shares its whole load, so that no friction stays locked in from an earlier one. Any other, or one for
    /// which that fails, shares the change.
    pub(super) fn share(&self, supports: &mut [Support]) {
        let shares =
            self.is_still.then(|| self.shares(supports, true)).flatten().or_else(|| self.shares(supports, false));
        for (place, impulse) in shares.into_iter().flatten() {
            let support = &mut supports[place];
            support.answer.sticks |= !support.is_loaded();
            support.answer.impulse = impulse;
        }
    }

    /// The places and impulses of those that share, from their last impulses or else `afresh`.
    fn shares(&self, supports: &[Support], afresh: bool) -> Option<SmallVec<[(usize, Impulse); 4]>> {
        let bed = |(place, support): (usize, _)| {
            let touching = Support::limits(support).enumerate().filter(|(_, limit)| limit.allowance == 0.0);
            let corners = touching.fold(0, |bits, (corner, _)| bits | 1 << corner);
            let start = if afresh { Impulse::default() } else { support.answer.impulse };
            (corners != 0).then_some(Bed { support, place, start, corners, slides: false })
        };
        let mut beds: SmallVec<[Bed; 8]> = supports.iter().enumerate().filter_map(bed).collect();
        let mut shares: SmallVec<_> = beds.iter().filter(|_| afresh).map(|bed| (bed.place, bed.start)).collect();
        let dropped = |bed: &Bed| self.mobility.apply(bed.support.patch.total(&bed.support.answer.impulse));
        let velocity = beds.iter().filter(|_| afresh).fold(self.velocity(supports), |sum, bed| sum - dropped(bed));
        while beds.len() > 1 {
            let (stretch, net) = self.stretch(&beds, velocity)?;
            let gives_way = |bed: &Bed| {
                let Impulse { normal, friction, .. } = bed.impulse(stretch);
                bed.start.normal.x <= 0.0 && friction.xy().length() > bed.support.grip.limit(normal.x) + PRECISION * net
            };
            // A body that comes sliding onto them all shares only its weight.
            let is_slick = |bed: &Bed| bed.start.normal.x <= 0.0 && bed.support.grip.sliding == 0.0;
            if !afresh && beds.iter().all(|bed| !bed.slides && (gives_way(bed) || is_slick(bed))) {
                beds.iter_mut().for_each(|bed| bed.slides = true);
                continue;
            }
            // One that only brushes the body would take a load by friction that nothing presses it for.
            let brushes = |bed: &Bed| {
                let Impulse { normal, friction, .. } = bed.impulse(stretch);
                gives_way(bed) && normal.x < 0.1 * friction.xy().length()
            };
            let count = beds.len();
            beds.retain(|bed| !brushes(bed));
            if beds.len() < count {
                continue;
            }
            let corners = beds.iter_mut().filter(|_| afresh).map(|bed| (bed.slackest(stretch), bed));
            let pulling = corners.filter(|((_, push), _)| *push < -PRECISION * net);
            if let Some(((corner, _), bed)) = pulling.min_by(|left, right| left.0.1.total_cmp(&right.0.1)) {
                bed.corners &= !(1 << corner);
                continue;
            }
            // Springs can pull, or work against each other along directions that are nearly one, and then are no guide.
            let is_guide = |bed: &Bed| {
                let (impulse, patch) = (bed.impulse(stretch), &bed.support.patch);
                impulse.normal.x >= 0.0
                    && impulse.normal.yz().length() <= patch.width() * (impulse.normal.x + net)
                    && patch.total(&impulse).strength(self.radius) <= MOST_LEVERAGE * net
            };
            shares.extend(beds.iter().map(|bed| (bed.place, bed.impulse(stretch))));
            return beds.iter().all(is_guide).then_some(shares);
        }
        (!afresh).then_some(shares)
    }

    /// How far the springs give to stop a body of this `velocity`, and the size of the net load. None if they cannot agree.
    ///
    /// `(M + k Σ d dᵀ) Δv = -k Σ d (d·u)`, with each spring's impulse `-k (d·u + d·Δv)`. In the limit of stiff springs `Δv`
    /// is their least-squares motion, and the impulses are the least that give it.
    fn stretch(&self, beds: &[Bed], velocity: Spatial) -> Option<(Spatial, f64)> {
        let (inertia, mut stiffness, mut pull) = (self.mobility.inverse(), Symmetric::ZERO, Spatial::ZERO);
        for bed in beds {
            bed.speeds(velocity, |direction, speed| {
                stiffness.add_outer(direction, 1.0);
                pull -= direction * speed;
            });
        }
        stiffness.add_scaled(&inertia, 1e-11 / (inertia.linear * DVec3::ONE).length());
        let compliance = stiffness.inverse();
        let (change, mut misfit) = (compliance.apply(pull), 0.0_f64);
        for bed in beds {
            bed.speeds(velocity, |direction, speed| misfit = misfit.max((speed + direction.dot(change)).abs()));
        }
        let net = inertia.apply(velocity + change - self.free).strength(self.radius);
        (misfit <= 1e-3 * change.speed(self.radius)).then(|| (compliance.apply(inertia.apply(change)), net))
    }
}
