//! Whatever imbalance a body is forgiven, its weight and all that it carries still reach the ground.

use glam::DVec3;

use super::Outbox;
use super::dynamic::Dynamic;
use super::hold::send_to_holder;
use super::neighbour::Touching;
use crate::mechanics::patch::Load;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::{AGREEMENT, WEDGED};

impl Dynamic {
    /// The sum of its weight and all loads over a frame.
    pub(super) fn imbalance(&self) -> Spatial {
        let weight = Spatial::along(self.laws.gravity * (self.inertia.mass * self.laws.seconds));
        let weight = if self.influences.is_some() { weight + self.influence() } else { weight };
        self.loaded().fold(weight, |sum, neighbour| sum + neighbour.load().total())
    }

    /// The share by which the `lift` of its supports must grow to take up `imbalance`, if that is slight but not nothing.
    fn shortfall(&self, imbalance: Spatial, lift: DVec3) -> Option<f64> {
        let share = -imbalance.linear.dot(self.laws.gravity) / lift.dot(self.laws.gravity);
        (lift.dot(self.laws.gravity) < 0.0 && (100.0 * AGREEMENT..=2.0 * WEDGED).contains(&share.abs()))
            .then_some(share)
    }

    /// For a body that holds fast on solved supports: has them bear the weight in `imbalance`, and returns what is left.
    pub(super) fn bear_weight(&mut self, imbalance: Spatial) -> Spatial {
        let lift =
            self.supports.iter().fold(Spatial::ZERO, |sum, support| sum + support.patch.total(&support.answer.impulse));
        let share = self.shortfall(imbalance, lift.linear).unwrap_or(0.0);
        for support in &mut self.supports {
            support.answer.impulse = support.answer.impulse * (1.0 + share);
        }
        imbalance + lift * share
    }

    /// The same for a wedged body, which solves nothing. It waits until its neighbours have stopped relaxing.
    pub(super) fn pass_weight_down(&mut self, imbalance: Spatial, post: &mut Outbox<'_>) {
        let (frame, gravity) = (post.turn().frame, self.laws.gravity);
        if self.trial.frame == Some(frame)
            || self.neighbours.iter().any(|neighbour| neighbour.substeps > 0 && neighbour.is_loaded())
        {
            return;
        }
        let lifts = |load: &Load| load.total().linear.dot(gravity) < 0.0;
        let loads = self.neighbours.iter().filter(|neighbour| neighbour.is_lower).map(|lower| lower.load());
        let Some(share) = self.shortfall(imbalance, loads.filter(lifts).map(|load| load.total().linear).sum()) else {
            return;
        };
        for index in 0..self.neighbours.len() {
            let lower = &mut self.neighbours[index];
            let (old, factor) = (lower.load(), 1.0 + share);
            if !lower.is_lower || !lifts(&old) {
                continue;
            }
            let load = Load { normal: old.normal * factor, friction: old.friction * factor };
            let offset = lower.motion.pose_at(frame, &self.laws).position - self.pose.position;
            let [normal_load, friction] =
                [load.normal, load.friction].map(|part| part.linear.length() / self.laws.seconds);
            lower.set_touch(lower.touch().map(|touch| Touching { normal_load, friction, ..touch }));
            if lower.is_dynamic {
                send_to_holder(lower, load, offset, post);
            } else {
                self.tell_anchor(index, load, offset, AGREEMENT, post);
            }
        }
        self.mark_changed();
    }
}
