//! A contact that rolls along a rim, which has more corners than the four that it keeps.
//!
//! Two errors would make it wobble ever harder. If it sinks between its corners, it is lifted out for free. And if its load lags
//! behind the lowest point, the moment of that load does work on the roll.

use glam::{Vec3A, Vec4};

use super::contact::Groups;
use super::{ContactConstraint, Pair, Substep, kick};

const PAIRS: [(usize, usize); 6] = [(0, 1), (2, 3), (0, 2), (1, 3), (0, 3), (1, 2)];

impl ContactConstraint {
    /// How long its corners serve at this `spin`, if any was left out. It is half the time until that one lands, since a wobble's spin changes fast.
    #[inline]
    pub fn seconds_on_corners(&self, spin: Vec3A) -> Option<f32> {
        self.spare_tilt.is_finite().then(|| 0.5 * self.spare_tilt / self.normal().cross(spin).length())
    }

    /// Shares its load among its corners as they now lie and move, two at a time. A pass takes one at a time, and so
    /// is slow to move a load between corners that lie close together.
    #[inline(never)]
    pub fn hand_load_on(&mut self, pair: &mut Pair<'_>, step: Substep) {
        let gaps = self.gaps + self.along(self.relative(pair[0].displacement(), pair[1].displacement()).normal);
        let is_apart = gaps.cmpgt(Vec4::ZERO);
        let leaks = Vec4::select(is_apart, Vec4::ZERO, (1.0 - self.retained) / self.masses);
        let rates = Vec4::select(is_apart, Vec4::splat(step.rate), self.recovery);
        let mut speeds = self.along(self.relative(pair[0].velocity, pair[1].velocity).normal) + gaps * rates;
        for (from, to) in [PAIRS; 2].into_iter().flatten() {
            let (errors, change) = (speeds + leaks * self.presses, self.couplings[to] - self.couplings[from]);
            let stiffness = (change[to] - change[from] + leaks[from] + leaks[to]).max(f32::EPSILON);
            let share = ((errors[from] - errors[to]) / stiffness).max(-self.presses[to]).min(self.presses[from]);
            self.presses[from] -= share;
            self.presses[to] += share;
            speeds += change * share;
        }
        let load = self.whole(self.presses);
        let change = Groups { tangent: Vec3A::ZERO, normal: load - std::mem::replace(&mut self.load, load) };
        kick(pair, change.in_world(&self.axes()) * self.unit, self.arms);
    }
}
