//! The impulses that a contact starts from: its own last ones, or a load that was borne at other corners or by the sweeps.

use glam::{Vec2, Vec3A, Vec3Swizzles, Vec4};

use super::contact::{ContactConstraint, Groups};
use crate::mechanics::single::LoadF32;
use crate::mechanics::tolerance::Scale;

impl ContactConstraint {
    /// For substeps that are `factor` times as long as the last.
    pub fn rescale(&mut self, factor: f32) {
        (self.presses, self.preloads, self.load) = (self.presses * factor, self.preloads * factor, self.load * factor);
        (self.friction.impulse, self.friction.rolling) =
            (self.friction.impulse * factor, self.friction.rolling * factor);
        self.friction.mean *= factor;
    }

    /// Drops its impulses, but remembers whether it slid.
    pub fn unload(&mut self) {
        self.rescale(0.0);
        (self.is_loaded, self.parting_passes) = (false, 0);
    }

    /// Whether it bore a load, or bounced, in the last pass.
    pub fn has_pushed(&self) -> bool {
        self.is_loaded
    }

    /// Lets it bounce in this pass, if it only bounced in the last.
    pub fn allow_bounce(&mut self) {
        self.is_loaded = self.is_loaded();
    }

    /// For the next pass.
    pub fn forgo_bounce(&mut self) {
        self.is_loaded = true;
    }

    /// How ill it would bear `load`, beside the pair's other contacts: by the angle, the distance and the gap.
    pub fn misfit(&self, load: &LoadF32) -> f32 {
        let load = (load.normal * load.press().recip()).acting_at(-self.arms[0]);
        load.linear.distance(self.normal())
            + (load.angular.length() + 10.0 * self.gap.max(0.0)) / self.arms[0].length().max(1e-6)
    }

    /// Adds what it can carry of `load`, an impulse on the first body in one substep.
    pub fn bear(&mut self, load: &LoadF32, scale: Scale) {
        let to_local = self.axes().transpose();
        let [normal, friction] = [load.normal, load.friction].map(|part| {
            let part = (part * self.unit.recip()).acting_at(-self.arms[0]);
            Groups::of(to_local * part.linear, to_local * part.angular)
        });
        if normal.normal.x > 0.0 && self.gap <= scale.margin() as f32 {
            self.presses += self.shares(normal.normal.yz() / normal.normal.x, scale) * normal.normal.x;
            self.friction.impulse += friction.tangent;
            self.friction.mean = self.friction.impulse;
            self.friction.bear_rolling(friction.normal.with_x(0.0));
            (self.load, self.is_loaded) = (self.whole(self.presses), true);
        }
    }

    /// How equal springs at the corners that touch would share a unit load at `centre`, if none may pull.
    fn shares(&self, centre: Vec2, scale: Scale) -> Vec4 {
        let level = self.gap.max(0.0) + scale.slop() as f32;
        let mut bears = Vec4::select(self.first_gaps.cmple(Vec4::splat(level)), Vec4::ONE, Vec4::ZERO);
        loop {
            let sum: Vec3A = self.whole(bears);
            if sum.x <= 1.0 {
                return bears;
            }
            let mean = sum.yz() / sum.x;
            let [first, second] = [(self.tilts[0] - mean.x) * bears, (self.tilts[1] - mean.y) * bears];
            let (along, across, both) = (first.dot(first), second.dot(second), first.dot(second));
            // Corners in a line carry no moment about it.
            let floor = 1e-3 * (along + across) + 1e-20;
            let spread = glam::Mat2::from_cols(Vec2::new(along + floor, both), Vec2::new(both, across + floor));
            let slope = (spread / floor).inverse() * (centre - mean) / floor;
            let shares = bears / sum.x + first * slope.x + second * slope.y;
            if shares.min_element() >= 0.0 || !shares.is_finite() {
                return if shares.is_finite() { shares } else { bears / sum.x };
            }
            bears[shares.min_position()] = 0.0;
        }
    }

    /// The share of its load that needs no overlap.
    pub fn preload(&self) -> f32 {
        if self.is_loaded() { self.preloads.element_sum() / self.load.x } else { 0.0 }
    }

    /// Lets it bear its load where it lies, so that a pile which was rigid does not drop as it relaxes.
    pub fn preload_as_it_lies(&mut self) {
        self.preloads = (self.presses + self.first_gaps / self.compliances()).clamp(Vec4::ZERO, self.presses);
    }

    pub fn preload_by(&mut self, share: f32) {
        self.preloads = self.presses * share.min(1.0);
    }
}
