//! Undoing overlap by moving a body, and not by speeding it.

use super::dynamic::Dynamic;
use crate::mechanics::normal::{self, Bearing, Limit, Limits};
use crate::mechanics::patch::Impulse;
use crate::mechanics::spatial::Spatial;
use glam::DVec3;

/// Overlap that push-out has not ended in this time is left, since the body has nowhere to go.
const PUSH_OUT_SECONDS: f64 = 2.0;

impl Dynamic {
    /// Takes the height that push-out gave from the body's vertical speed, or a lively body would bounce ever higher.
    pub(super) fn pay_for_lift(&mut self, pushed_out: Spatial) {
        let (up, gained) = (-self.laws.gravity.normalize_or_zero(), -self.laws.gravity.dot(pushed_out.linear));
        let rising = self.velocity.linear.dot(up);
        if gained > 0.0 {
            self.velocity.linear += up * ((rising * rising - 2.0 * gained).max(0.0).sqrt().copysign(rising) - rising);
        }
    }

    /// The displacement that takes the body out of its supports. It changes no velocity, so it adds no kinetic energy.
    pub(super) fn push_out(&mut self) -> Spatial {
        let seconds = self.laws.seconds;
        let is_relaxed = self.trial.relaxation.has_joined();
        let gaps = |place: usize| {
            let support = &self.supports[place];
            let mean =
                if is_relaxed { self.trial.relaxation.displacement * seconds.recip() } else { self.trial.velocity };
            let moved = support.relative(mean).normal * seconds;
            // A relaxed contact needs some overlap to bear its load.
            let sag = if is_relaxed { self.contacts[place].scale.margin() } else { 0.0 };
            support.patch.corners.iter().map(move |corner| (corner.row, corner.gap + sag + corner.row.dot(moved)))
        };
        let may_overlap =
            |place: usize| !is_relaxed || self.supports[place].patch.gap < -self.contacts[place].scale.margin();
        let overlaps =
            |place: usize| may_overlap(place) && gaps(place).any(|(_, gap)| gap < -self.contacts[place].scale.slop());
        let is_settled = self.trial.is_dislodged || self.is_wedged && self.trial.velocity == Spatial::ZERO;
        if !self.trial.has_new_patches
            || !(self.trial.is_solved || is_relaxed)
            || is_settled
            || !(0..self.supports.len()).any(overlaps)
        {
            self.push_out_frames = 0;
            return Spatial::ZERO;
        }
        if f64::from(self.push_out_frames) * seconds > PUSH_OUT_SECONDS && self.trial.velocity == Spatial::ZERO {
            return Spatial::ZERO;
        }
        let mut step = Spatial::ZERO;
        let mut pushes = vec![DVec3::ZERO; self.supports.len()];
        for _ in 0..if pushes.len() > 1 { 8 } else { 1 } {
            for (place, push) in pushes.iter_mut().enumerate() {
                let (patch, scale) = (&self.supports[place].patch, self.contacts[place].scale);
                let deepest = gaps(place).map(|(_, gap)| gap).fold(0.0, f64::min);
                // Every corner is eased by the same share, so that a deep overlap does not turn the body.
                // A body stopped after a bounce gives back its shift at once, or it would end inside the wall.
                let share = ((scale.push_out() * seconds + self.trial.impacts.shift.speed(self.profile.radius))
                    / -deepest)
                    .min(1.0);
                let limit =
                    |(row, gap): (DVec3, f64)| Limit { row, allowance: if gap < 0.0 { gap * share } else { gap } };
                let limits: Limits = gaps(place).map(limit).collect();
                let response = patch.free_response(patch.origin, &self.trial.mobility).normal;
                let free = patch.motion(patch.origin, step).normal - response * *push;
                let change = normal::solve(&limits, &response, free, &mut Bearing::default()) - *push;
                step += self.trial.mobility.apply(patch.total(&Impulse { normal: change, ..Impulse::default() }));
                *push += change;
            }
        }
        let is_hemmed_in = step.linear.length() < 0.5 * self.profile.scale.push_out() * seconds;
        self.push_out_frames += u32::from(is_hemmed_in);
        step
    }
}
