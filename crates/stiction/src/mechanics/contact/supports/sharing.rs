//! The loads that a body's supports start from: those that a bed of stiff springs, spread evenly under all that touches, would take.
//!
//! Rigid mechanics leaves open how several supports share a load. Gauss-Seidel alone gives all it can to the
//! first, which tips a pyramid, and needs hundreds of passes for a ladder.

use glam::{DVec3, Vec3Swizzles};
use smallvec::SmallVec;

use super::{Carrier, Support};
use crate::mechanics::contact::footprint::corner_area;
use crate::mechanics::contact::friction::Ball;
use crate::mechanics::contact::normal::Limit;
use crate::mechanics::contact::patch::Impulse;
use crate::mechanics::spatial::{Spatial, Symmetric};
use crate::mechanics::tolerance::PRECISION;

/// No support starts with more than this many times the net load of all. Friction would lock such a guess in.
const MOST_LEVERAGE: f64 = 30.0;

/// The width that a line or a point counts as having, as a share of the body's radius.
const NARROWEST: f64 = 0.02;

/// How much of the last impulses is shared anew.
#[derive(Clone, Copy, PartialEq)]
enum Afresh {
    /// For a body that lands, or that stands still, so that no friction stays locked in from an earlier load.
    All,
    /// For one that slides, so that its load follows it onto each new support.
    Pressure,
    Nothing,
}

/// The springs of one support, and the impulse that they add to.
struct Bed<'a> {
    support: &'a Support,
    place: usize,
    start: Impulse,
    /// A bit for each corner that touches, and has not been found to pull.
    corners: u16,
    /// That of each corner, which is its share of the area.
    stiffness: f64,
    /// Its friction is a spring too.
    holds: bool,
}

impl<'a> Bed<'a> {
    /// None unless it touches the `body`, or will in this frame.
    fn of((place, support): (usize, &'a Support), afresh: Afresh, body: &Carrier) -> Option<Self> {
        let arrives =
            |limit: &Limit| afresh != Afresh::Nothing && limit.slack(support.relative(body.free).normal) < 0.0;
        let touching = || support.limits().enumerate().filter(|(_, limit)| limit.allowance == 0.0 || arrives(limit));
        let corners = Some(touching().fold(0_u16, |bits, (corner, _)| bits | 1 << corner)).filter(|bits| *bits != 0)?;
        let outline: SmallVec<[DVec3; 8]> = touching().map(|(_, limit)| limit.row.with_x(0.0) / body.radius).collect();
        let start = match afresh {
            Afresh::All => Impulse::default(),
            Afresh::Pressure => Impulse { normal: DVec3::ZERO, ..support.answer.impulse },
            Afresh::Nothing => support.answer.impulse,
        };
        let grips =
            if support.is_loaded() && afresh != Afresh::All { support.answer.sticks } else { !support.grip.is_kinetic };
        let (stiffness, holds) = (corner_area(&outline, NARROWEST), grips && support.grip.sliding > 0.0);
        Some(Self { support, place, start, corners, stiffness, holds })
    }

    /// Visits each spring's corner and direction.
    fn springs(&self, mut visit: impl FnMut(usize, Impulse)) {
        for (corner, limit) in self.support.limits().enumerate().filter(|(corner, _)| self.corners & 1 << corner != 0) {
            visit(corner, Impulse { normal: limit.row, ..Impulse::default() });
            if self.holds {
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
        self.springs(|corner, row| {
            let opening = row.normal.dot(relative.normal) + row.normal.x * self.support.allowances[corner];
            visit(self.support.patch.total(&row), opening + row.friction.dot(relative.tangent));
        });
    }

    /// Its impulse, when the body has gone this `stretch` against the springs.
    fn impulse(&self, stretch: Spatial) -> Impulse {
        let mut impulse = self.start;
        self.springs(|_, row| impulse = impulse + row * (self.stiffness * self.support.patch.total(&row).dot(stretch)));
        impulse
    }

    /// The corner whose spring pushes least, and how hard.
    fn slackest(&self, stretch: Spatial) -> (usize, f64) {
        let mut least = (0, f64::INFINITY);
        self.springs(|corner, row| {
            let push = self.stiffness * self.support.patch.total(&row).dot(stretch);
            least = if row.normal.x > 0.0 && push < least.1 { (corner, push) } else { least };
        });
        least
    }
}

impl Carrier {
    /// Where to share afresh fails, it shares the change.
    pub(super) fn share(&self, supports: &mut [Support]) {
        let slides = || supports.iter().any(|support| support.grip.is_kinetic).then_some(Afresh::Pressure);
        let is_new = self.is_still || !supports.iter().any(Support::is_loaded);
        let mut attempts = is_new.then_some(Afresh::All).or_else(slides).into_iter().chain([Afresh::Nothing]);
        for (place, impulse) in attempts.find_map(|afresh| self.shares(supports, afresh)).into_iter().flatten() {
            let support = &mut supports[place];
            support.answer.sticks |= !support.is_loaded() && !support.grip.is_kinetic;
            support.answer.impulse = impulse;
        }
    }

    /// The places and impulses of those that share.
    fn shares(&self, supports: &[Support], afresh: Afresh) -> Option<SmallVec<[(usize, Impulse); 4]>> {
        let beds = supports.iter().enumerate().filter_map(|support| Bed::of(support, afresh, self));
        let (mut beds, is_afresh): (SmallVec<[Bed; 8]>, _) = (beds.collect(), afresh != Afresh::Nothing);
        let mut shares: SmallVec<_> =
            beds.iter().filter(|_| is_afresh).map(|bed| (bed.place, Impulse::default())).collect();
        let dropped =
            |bed: &Bed| self.mobility.apply(bed.support.patch.total(&(bed.support.answer.impulse - bed.start)));
        let velocity = beds.iter().filter(|_| is_afresh).fold(self.velocity(supports), |sum, bed| sum - dropped(bed));
        while beds.len() > 1 {
            let (stretch, net) = self.stretch(&beds, velocity)?;
            // One that only brushes the body would take a load by friction that nothing presses it for.
            let brushes = |bed: &Bed| {
                let Impulse { normal, friction, .. } = bed.impulse(stretch);
                let least = (bed.support.grip.limit(normal.x) + PRECISION * net).max(10.0 * normal.x);
                bed.start == Impulse::default() && friction.xy().length() > least
            };
            let count = beds.len();
            beds.retain(|bed| !brushes(bed));
            if beds.len() < count {
                continue;
            }
            let corners = beds.iter_mut().filter(|_| is_afresh).map(|bed| (bed.slackest(stretch), bed));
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
        (!is_afresh).then_some(shares)
    }

    /// How far the springs give to stop a body of this `velocity`, and the size of the net load. None if they cannot agree.
    ///
    /// `(M + k Σ d dᵀ) Δv = -k Σ d (d·u)`, with each spring's impulse `-k (d·u + d·Δv)`. In the limit of stiff springs `Δv`
    /// is their least-squares motion, and the impulses are the least that give it.
    fn stretch(&self, beds: &[Bed], velocity: Spatial) -> Option<(Spatial, f64)> {
        let (inertia, mut stiffness, mut pull) = (self.mobility.inverse(), Symmetric::ZERO, Spatial::ZERO);
        for bed in beds {
            bed.speeds(velocity, |direction, speed| {
                stiffness.add_outer(direction, bed.stiffness);
                pull -= direction * (bed.stiffness * speed);
            });
        }
        let softest = beds.iter().map(|bed| bed.stiffness).fold(f64::INFINITY, f64::min);
        stiffness.add_scaled(&inertia, 1e-11 * softest / (inertia.linear * DVec3::ONE).length());
        let compliance = stiffness.inverse();
        let (change, mut misfit) = (compliance.apply(pull), 0.0_f64);
        for bed in beds {
            bed.speeds(velocity, |direction, speed| misfit = misfit.max((speed + direction.dot(change)).abs()));
        }
        let net = inertia.apply(velocity + change - self.free).strength(self.radius);
        (misfit <= 1e-3 * change.speed(self.radius)).then(|| (compliance.apply(inertia.apply(change)), net))
    }
}
