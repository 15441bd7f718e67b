//! The start of a body's frame: what each neighbour is expected to do, and what to do next.

use glam::DVec3;

use super::dynamic::{Dynamic, Trial};
use super::{Outbox, Stage};
use crate::mechanics::spatial::Spatial;

/// Bodies that move together keep their patches this many frames at most, so that rounding cannot add up.
const PATCH_LIFETIME: u64 = 64;

impl Dynamic {
    pub(super) fn meet(&mut self, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        if std::mem::replace(&mut self.met, frame) == frame || self.trial.frame == Some(frame) {
            return;
        }
        self.rank_neighbours();
        let is_left_alone = self.is_resting
            && self.is_still
            && !self.is_unbalanced
            && self.pushes.is_empty()
            && !self.is_influenced_anew();
        if is_left_alone && !self.is_approached(frame) {
            self.adopt_contacts(frame);
            if self.is_wedged {
                self.pass_weight_down(self.imbalance(), post);
            }
            self.account_as_it_stands(post);
            let is_threatened =
                self.neighbours.iter().any(|neighbour| neighbour.is_fast) && self.watch_bounds(frame + 1);
            if is_threatened || self.is_watchful() {
                post.book(Stage::Meet.during(frame + 1));
            }
            return;
        }
        self.begin(frame);
        if self.neighbours.iter().all(|neighbour| !neighbour.is_dynamic)
            && !self.is_in_assembly()
            && self.next_impact().is_none()
        {
            // No mail can come, so the whole frame takes this one wake-up.
            if self.patches_are_stale {
                self.find_patches(0.0);
            }
            if self.is_unbalanced {
                self.solve_alone();
            }
            if self.trial.is_solved && self.is_unsound() {
                return self.give_up(post);
            }
            self.is_dislodged = false;
            return self.commit(post);
        }
        if self.must_relax() && !self.laws.has_bounces {
            return self.join(DVec3::ZERO, post);
        }
        self.book_impact(post);
        if self.must_relax() {
            // Impacts may yet change its contacts.
            return post.book(Stage::Refuse.during(frame));
        }
        post.book(Stage::Commit.during(frame));
        if self.is_unbalanced && self.is_in_flight() {
            // It goes as its neighbours expect, so it needs no turn in the sweeps unless a load comes.
            self.solve_alone();
            self.is_unbalanced = !self.supports.is_empty();
        }
        if self.is_unbalanced {
            post.book(if self.is_in_assembly() {
                Stage::Link(0).during(frame)
            } else {
                self.turn(Stage::Down(0), frame)
            });
        }
    }

    fn is_in_flight(&self) -> bool {
        let surprise = (self.trial.free - self.trial.impacts.course).speed(self.profile.radius);
        self.supports.is_empty()
            && self.influences.is_none()
            && surprise <= 1e-3 * self.profile.scale.stillness()
            && self.neighbours.iter().all(|neighbour| neighbour.bond.is_none() && !neighbour.is_loaded())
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
        self.start_bonds(frame);
        let (laws, rotation) = (&*self.laws, self.pose.rotation);
        let mobility = self.inertia.mobility(rotation);
        let had_pushes = self.pushes.len();
        self.pushes.retain(|push| !push.is_over(frame));
        let pushed = self.pushes.iter().fold(self.debt, |sum, push| sum + push.impulse(frame, laws.seconds, rotation));

        let free =
            Spatial::new(self.velocity.linear + laws.gravity * laws.seconds, self.coming_spin) + mobility.apply(pushed);
        let free = self.pull_by_hands(free, &mobility);
        let laws = &*self.laws;
        self.is_unbalanced |= self.pushes.len() != had_pushes || free != self.trial.free || !laws.allows_rest;
        let expected = self.announced.expected(frame, laws);
        self.trial = Trial::new(Some(frame), mobility, free, self.velocity);
        (self.trial.impacts.course, self.trial.debt) = (expected, std::mem::take(&mut self.debt));
        (self.relaxation.substeps, self.relaxation.pass) = (0, 0);
        self.relaxation.contacts.clear();
        self.rubs.clear();
        if self.influences.is_some() {
            self.start_influences();
        }
        let has_glided = self.glide.take().is_some();
        if !self.is_still && self.trial.debt != Spatial::ZERO {
            self.defer_debt();
        }
        let laws = &*self.laws;
        if self.announced.substeps > 0 && !laws.has_bounces {
            return self.begin_relaxed();
        }

        let mut moves_apart = self.velocity.angular != DVec3::ZERO;
        for neighbour in &self.neighbours {
            if neighbour.is_lower && !moves_apart && (neighbour.speed > 0.0 || expected != Spatial::ZERO) {
                let theirs = neighbour.motion.expected(frame, laws);
                let apart = (theirs - expected).speed(self.profile.radius);
                moves_apart = apart > self.profile.scale.stillness() || theirs.angular != DVec3::ZERO;
            }
        }
        let is_old = self.velocity != Spatial::ZERO
            && (has_glided || (frame + u64::from(self.id)).is_multiple_of(PATCH_LIFETIME));
        if self.patches_are_stale || moves_apart || is_old {
            self.find_patches(0.0);
        } else {
            for (support, contact) in self.supports.iter().zip(&mut self.contacts) {
                let theirs = self.neighbours[contact.neighbour].velocity(frame, laws);
                contact.first_slip = (support.patch.relative(self.velocity, theirs) - contact.carry).tangent;
                (contact.began_kinetic, contact.has_reversed) = (contact.is_kinetic, false);
            }
        }
    }

    /// Clears what was said in earlier frames, once.
    pub(super) fn start_bonds(&mut self, frame: u64) {
        if std::mem::replace(&mut self.bonds_frame, frame) != frame {
            self.neighbours.iter_mut().for_each(super::neighbour::Neighbour::start_frame);
        }
    }

    /// A body that has announced relaxation makes no exact patches. It keeps what it knows of who is out of reach.
    fn begin_relaxed(&mut self) {
        let travel = if self.announced.is_jolted { f32::INFINITY } else { self.last_travel };
        for neighbour in &mut self.neighbours {
            let closed = travel + neighbour.speed * self.laws.seconds as f32;
            neighbour.clearance =
                if neighbour.clearance.is_finite() { (neighbour.clearance - closed).max(0.0) } else { 0.0 };
        }
        (self.supports, self.contacts, self.patches_are_stale) = (Vec::new(), Vec::new(), true);
    }
}
