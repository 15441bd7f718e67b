//! The start of a body's frame: who is lower, what each neighbour is expected to do, and what to do next.

use glam::DVec3;

use super::dynamic::{Dynamic, Trial};
use super::{Outbox, Stage};
use crate::mechanics::spatial::Spatial;

/// Bodies that move together keep their patches this many frames at most, so that rounding cannot add up.
const PATCH_LIFETIME: u64 = 64;

impl Dynamic {
    pub(super) fn meet(&mut self, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        if self.trial.frame == Some(frame) {
            return;
        }
        self.begin(frame);
        if self.neighbours.iter().all(|neighbour| !neighbour.is_dynamic) && self.next_impact().is_none() {
            // No mail can come, so the whole frame takes this one wake-up.
            if self.is_unbalanced {
                self.solve_alone();
            }
            return self.commit(post);
        }
        post.book(Stage::Commit.during(frame));
        self.book_impact(post);
        if self.must_relax() && self.laws.has_bounces {
            // Impacts may yet change its contacts.
            post.book(Stage::Refuse.during(frame));
        } else if self.must_relax() {
            self.join(DVec3::ZERO, post);
        } else if self.is_unbalanced {
            post.book(self.turn(Stage::Down(0), frame));
        }
    }

    /// Readies a body that mail reaches later in the frame.
    pub(super) fn rouse(&mut self, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        if self.trial.frame != Some(frame) {
            self.begin(frame);
            post.book(Stage::Commit.during(frame));
        }
    }

    pub(super) fn turn(&self, stage: Stage, frame: u64) -> crate::mail::Turn {
        stage.at_level(frame, self.announced.level)
    }

    fn begin(&mut self, frame: u64) {
        let (laws, rotation) = (&*self.laws, self.pose.rotation);
        let mobility = self.inertia.mobility(rotation);
        let had_pushes = self.pushes.len();
        self.pushes.retain(|push| !push.is_over(frame));
        let pushed =
            self.pushes.iter().fold(Spatial::ZERO, |sum, push| sum + push.impulse(frame, laws.seconds, rotation));

        let free =
            Spatial::new(self.velocity.linear + laws.gravity * laws.seconds, self.coming_spin) + mobility.apply(pushed);
        self.is_unbalanced |= self.pushes.len() != had_pushes || free != self.trial.free || !laws.allows_rest;
        let expected = self.announced.expected(frame, laws);
        self.trial = Trial::new(Some(frame), mobility, free, self.velocity);
        self.trial.impacts.course = expected;

        let rank = (self.announced.level, self.inertia.mass, self.id);
        let mut moves_apart = self.velocity.angular != DVec3::ZERO;
        for neighbour in &mut self.neighbours {
            let is_lower = !neighbour.is_dynamic || (neighbour.level, neighbour.mass, neighbour.id) < rank;
            if is_lower != neighbour.is_lower {
                neighbour.is_inherited = is_lower && !neighbour.load.is_zero();
                (neighbour.is_lower, neighbour.coupling, neighbour.touch) = (is_lower, None, None);
                self.patches_are_stale = true;
            }
            if neighbour.is_engaged {
                neighbour.start_frame();
            }
            neighbour.substeps = 0;
            if !is_lower && self.announced.substeps == 0 {
                neighbour.agreed_velocity = expected;
            } else if is_lower {
                neighbour.substeps = neighbour.motion.substeps;
                neighbour.agreed_velocity = neighbour.motion.expected(frame, laws);
                let apart = (neighbour.agreed_velocity - expected).speed(self.profile.radius);
                moves_apart |=
                    apart > self.profile.scale.stillness() || neighbour.agreed_velocity.angular != DVec3::ZERO;
            }
        }
        let is_old = self.velocity != Spatial::ZERO && (frame + u64::from(self.id)).is_multiple_of(PATCH_LIFETIME);
        if self.patches_are_stale || moves_apart || is_old {
            self.find_patches(0.0);
        } else {
            for (support, contact) in self.supports.iter().zip(&mut self.contacts) {
                let neighbour = &mut self.neighbours[contact.neighbour];
                neighbour.is_engaged = true;
                contact.first_slip =
                    (support.patch.relative(self.velocity, neighbour.agreed_velocity) - contact.carry).tangent;
                (contact.began_kinetic, contact.has_reversed) = (contact.is_kinetic, false);
            }
        }
    }
}
