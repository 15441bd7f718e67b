//! What a body that relaxes tells its neighbours: that it has given up, whom it has a patch on, and what may hit them.

use glam::DVec3;

use super::Outbox;
use super::dynamic::Dynamic;
use super::message::{GiveUp, Letter, StateChange};
use super::neighbour::Neighbour;
use crate::mail::Delivery;
use crate::mechanics::rough::Rough;

impl Dynamic {
    /// Floods the give-up, where it is news. All who need as many substeps share one stamp, so their floods merge.
    pub(super) fn spread(&mut self, passed_on: DVec3, post: &mut Outbox<'_>) {
        self.spread_over_links(post);
        let is_news = self.relaxation.substeps != self.announced.substeps;
        self.is_unranked |= is_news;
        let carries = |lower: &Neighbour| !lower.is_dynamic && lower.is_loaded() && !lower.is_stationary();
        self.trial.is_carried |= self.neighbours.iter().any(carries);
        self.trial.first_substep.1 = self.announced.loaded;
        if self.announced.substeps == 0 {
            let loaded = self.uppers().filter(|upper| !upper.steady().is_zero()).count().min(255) as u8;
            self.trial.first_substep = (self.first_velocity(self.relaxation.substeps), loaded);
        }
        let velocity = self.velocity + self.trial.impacts.change();
        let momentum = velocity.linear * self.inertia.mass + passed_on;
        let is_brisk = passed_on != DVec3::ZERO || velocity.speed(self.profile.radius) > self.profile.scale.jitter();
        for place in 0..self.relaxation.contacts.len() {
            let contact = &self.relaxation.contacts[place];
            let (index, patch) = (contact.neighbour(), &contact.patch);
            let lower = &self.neighbours[index];
            let may_yield = || {
                let comes_near = || {
                    let closing = patch.relative(Rough::of(velocity), Rough::default(), 0.0).normal;
                    patch.is_loaded() || patch.gap_after(closing * self.laws.seconds as f32) <= 0.0
                };
                lower.speed > 0.0 || lower.motion.bearing == glam::Vec3::ZERO || is_brisk && comes_near()
            };
            if lower.is_dynamic && (is_news || !lower.is_paired || lower.substeps == 0 && may_yield()) {
                let blow = self.blow(momentum, passed_on, patch.normal(), patch.gap.into(), patch.friction());
                self.send_give_up(index, blow, post);
            }
        }
        for index in 0..self.neighbours.len() {
            let neighbour = &mut self.neighbours[index];
            if neighbour.is_lower && neighbour.has_patch() || !neighbour.is_dynamic {
                continue;
            }
            if neighbour.is_lower && std::mem::take(&mut neighbour.is_paired) {
                post.send(&neighbour.address, Delivery::NextRound, Letter::State(StateChange::Parted));
            }
            if is_news {
                let blow =
                    if neighbour.is_lower { DVec3::ZERO } else { self.blow_on_upper(index, momentum, passed_on) };
                self.send_give_up(index, blow, post);
            }
        }
    }

    /// The part of `momentum` that a contact can pass on: what closes it, and friction within its cone.
    ///
    /// A body that is itself struck, by `passed_on`, may also turn and jam against what it would have slid past.
    fn blow(&self, momentum: DVec3, passed_on: DVec3, normal: DVec3, gap: f64, friction: f64) -> DVec3 {
        let closing = (-momentum.dot(normal)).max(0.0);
        let jamming = passed_on.length() / 2.0;
        let reaches = gap <= self.profile.scale.skin() + closing.max(jamming) / self.inertia.mass * self.laws.seconds;
        let across = momentum.reject_from_normalized(normal).clamp_length_max((friction * closing).max(jamming));
        if reaches { across - normal * closing } else { DVec3::ZERO }
    }

    fn blow_on_upper(&self, index: usize, momentum: DVec3, passed_on: DVec3) -> DVec3 {
        if momentum == DVec3::ZERO {
            return momentum;
        }
        let upper = &self.neighbours[index];
        let separation = self.separation(upper, self.frame());
        self.blow(momentum, passed_on, separation.normal, separation.distance, self.traction(upper).static_friction)
    }

    pub(super) fn send_give_up(&mut self, index: usize, blow: DVec3, post: &mut Outbox<'_>) {
        let (substeps, neighbour) = (self.relaxation.substeps, &self.neighbours[index]);
        let is_paired = neighbour.is_lower && neighbour.has_patch();
        let is_unheralded = self.announced.substeps == 0 && !neighbour.is_lower;
        let (velocity, loaded) = self.trial.first_substep;
        let news = GiveUp {
            substeps,
            patience: self.patience,
            is_paired,
            is_carried: self.trial.is_carried,
            loaded,
            momentum: blow.as_vec3(),
            velocity: is_unheralded.then_some(velocity),
        };
        let stamp = post.shared_stamp(u32::from(substeps));
        post.forward(&neighbour.address, Delivery::NextRound, stamp, Letter::State(StateChange::GaveUp(news)));
        self.neighbours[index].is_paired |= is_paired;
    }
}
