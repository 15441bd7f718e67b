//! An exact body that stands still: when it has stopped, and what counts as no motion.

use super::{Before, ExactBody};
use crate::body::dig::neighbour::Neighbour;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::{AGREEMENT, BALANCE};

/// A body that has stayed within its slop for this long rests, even though the exact answer still trembles.
const STALL_SECONDS: f64 = 2.0;

impl ExactBody<'_> {
    pub fn is_still(&self) -> bool {
        matches!(self.exact.before, Before::Stood | Before::Settled(_))
    }

    pub fn is_settled(&self) -> bool {
        matches!(self.exact.before, Before::Settled(_))
    }

    /// Whether all that bore it in the last frame stands still. A newcomer that strikes it from below does not count.
    fn stands_firm(&self) -> bool {
        let bore = |lower: &Neighbour| {
            lower.steady().normal.linear.dot(self.body.announced.bearing) > 0.5 * lower.steady().press()
        };
        self.lowers().all(|lower| lower.is_stationary() || lower.is_dynamic && !bore(lower))
    }

    /// Whether it lies in a pile that stands: three or more contacts load it, and some press it down.
    pub fn is_piled(&self) -> bool {
        let body = &*self.body;
        let loads = || body.neighbours.iter().map(Neighbour::steady).filter(|load| !load.is_zero());
        let is_pressed =
            || self.is_settled() || loads().any(|load| load.normal.linear.as_dvec3().dot(body.laws.gravity) > 0.0);
        self.is_still()
            && body.pushes.is_empty()
            && !body.is_linked()
            && (body.announced.is_piled || loads().nth(2).is_some() && is_pressed())
            && self.stands_firm()
    }

    /// The impulse by which the loads on a still body may be out of balance, since they are known no better.
    pub fn rounding(&self) -> f64 {
        let is_wedged = self.is_settled() && self.body.loaded().nth(1).is_some() && self.stands_firm();
        let share = if is_wedged {
            BALANCE
        } else if self.is_piled() {
            100.0 * AGREEMENT
        } else {
            0.0
        };
        share * self.borne()
    }

    /// Decides whether it stands still after making `step`.
    pub fn judge_stillness(&mut self, step: Spatial) {
        let is_still = self.body.velocity == Spatial::ZERO && step == Spatial::ZERO;
        if is_still && !self.is_settled() {
            self.exact.before = Before::Stood;
        } else if !is_still && self.has_stalled() {
            (self.body.velocity, self.body.coming_spin) = Default::default();
            (self.body.boundary, self.exact.before) = (self.body.pose, Before::Settled(0));
        } else if !is_still {
            self.exact.before = Before::Moved;
        }
    }

    /// Whether it has got nowhere for so long that what is left of its motion is the frame rate's doing.
    fn has_stalled(&mut self) -> bool {
        let body = &*self.body;
        let (radius, scale) = (body.profile.radius, body.profile.scale);
        let is_quiet = |lower: &Neighbour| {
            lower.is_stationary()
                || lower.is_dynamic && self.velocity_of(lower).speed(lower.profile.radius) < scale.jitter() / 4.0
        };
        let is_left_alone = body.velocity.speed(radius) <= scale.jitter()
            && body.pushes.is_empty()
            && !body.is_linked()
            && self.borne() > 0.0
            && self.lowers().all(is_quiet);
        let stall = &mut self.exact.stall;
        if !is_left_alone || body.pose.distance(stall.0, radius) > scale.slop() {
            *stall = (body.pose, 0);
        }
        stall.1 += 1;
        f64::from(stall.1) * body.laws.seconds > STALL_SECONDS
    }
}
