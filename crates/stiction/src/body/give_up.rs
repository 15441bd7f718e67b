//! Giving up the sweeps: who relaxes instead, and with which partners.

use glam::DVec3;

use super::dynamic::Dynamic;
use super::message::{GiveUp, Letter, StateChange};
use super::neighbour::Neighbour;
use super::relax::{SoftContact, Upper};
use super::{Outbox, Stage};
use crate::mail::{Delivery, Stamp};
use crate::mechanics::rough::PackedLoad;

/// A body whose sweeps keep failing still tries them once in this many frames.
pub(super) const LONGEST_PATIENCE: u8 = 32;

/// A body tells of a harder blow only if it has told its neighbours fewer times than this in the frame.
const MOST_SPREADS: u8 = 3;

impl Dynamic {
    /// The substeps to announce for `frame`: zero, if the sweeps are worth a try.
    ///
    /// Failed sweeps are dear, and they fail where loops of contacts are in motion. A pile that is slow will rest
    /// without them, but one that rides along as a whole needs them.
    pub(super) fn plan_relaxation(&mut self, frame: u64) -> u8 {
        if !self.was_relaxed {
            return if self.nears_pile() { self.own_substeps() } else { 0 };
        }
        let state = &self.relaxation;
        let loaded = || state.contacts.iter().filter(|contact| contact.patch.is_loaded());
        // A driven pile shudders on its springs, and is best tried by the sweeps.
        let least = self.profile.scale.jitter() * if state.is_driven { 4.0 } else { 1.0 };
        let is_dynamic = |contact: &&SoftContact| self.neighbours[contact.neighbour()].is_dynamic;
        let shifts =
            |contact: &SoftContact| (contact.patch.lower.exact() - self.velocity).speed(self.profile.radius) > least;
        let is_in_pile = (loaded().filter(is_dynamic).count() > 1 || loaded().count() + usize::from(state.loaded) > 2)
            && (self.slow_frames > 0 && !state.is_driven || loaded().filter(is_dynamic).any(shifts));
        if is_in_pile {
            self.patience = LONGEST_PATIENCE;
        }
        let waits = !frame.is_multiple_of(u64::from(self.patience)) && (state.has_partners() || self.is_in_assembly());
        match () {
            () if self.is_still || !(is_in_pile || waits || self.nears_pile()) => 0,
            // The small body that needed more substeps may have left.
            () if frame.is_multiple_of(u64::from(LONGEST_PATIENCE)) => self.own_substeps(),
            () => state.substeps,
        }
    }

    /// Whether it is about to strike a standing pile from beside or below. It then relaxes, which makes it the upper
    /// body: a pile that took it for a support would be shaken by every wrong guess at how it yields.
    fn nears_pile(&self) -> bool {
        let is_near = |neighbour: &Neighbour| {
            let separation = self.separation(neighbour, self.frame() + 1);
            let closing = (-self.velocity.linear.dot(separation.normal)).max(0.0)
                + self.velocity.angular.length() * self.profile.swing;
            separation.distance < 2.0 * closing * self.laws.seconds + self.profile.scale.slop()
        };
        let height = -self.pose.position.dot(self.laws.gravity.normalize_or_zero());
        let is_higher = |neighbour: &Neighbour| {
            neighbour.motion.is_piled && neighbour.motion.level > height - self.profile.thickness / 2.0
        };
        !self.is_still
            && self.neighbours.iter().any(|neighbour| {
                neighbour.is_dynamic && neighbour.speed == 0.0 && is_higher(neighbour) && is_near(neighbour)
            })
    }

    fn own_substeps(&self) -> u8 {
        self.profile.scale.substeps(self.laws.seconds, self.laws.gravity.length()).max(self.link_substeps())
    }

    /// Whether it will relax without trying the sweeps.
    pub(super) fn must_relax(&self) -> bool {
        self.announced.substeps > 0 || self.is_dislodged
    }

    /// The trial's last sweep has left this body with loads to send.
    pub(super) fn run_out_of_sweeps(&mut self, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        if !self.holds(frame) || !self.is_piled() && !self.lowers().all(|lower| lower.is_stationary()) {
            return self.give_up(post);
        }
        // Softening a body in a pile would shake all of it, so what strikes it must relax alone.
        for lower in self.lowers().filter(|lower| !lower.is_stationary()) {
            post.send(&lower.address, Delivery::NextRound, Letter::State(StateChange::Refused));
        }
        post.book(self.turn(Stage::Hold, frame));
    }

    pub(super) fn lose_patience(&mut self) {
        self.patience = self.patience.saturating_mul(2).min(LONGEST_PATIENCE);
    }

    pub(super) fn give_up(&mut self, post: &mut Outbox<'_>) {
        self.lose_patience();
        self.join(DVec3::ZERO, post);
    }

    pub(super) fn note_give_up(&mut self, index: usize, news: &GiveUp, stamp: Stamp, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        // If it had anything to rank, it did so in the round before.
        self.met = frame;
        self.start_bonds(frame);
        let has_joined = self.has_joined(frame);
        let holds = !has_joined && self.holds(frame);
        let substeps = if has_joined { self.relaxation.substeps } else { 0 };
        if !holds {
            self.rouse(post);
        }
        let neighbour = &mut self.neighbours[index];
        neighbour.is_unranked |= news.substeps != neighbour.motion.substeps;
        (neighbour.substeps, neighbour.loaded) = (news.substeps, news.loaded);
        if let Some(velocity) = news.velocity.filter(|_| neighbour.is_lower) {
            neighbour.bond().agree_on_velocity(Some(velocity.exact()));
        }
        neighbour.is_paired |= news.is_paired;
        let (is_lower, is_paired) = (neighbour.is_lower, neighbour.is_paired);
        if has_joined && is_lower && neighbour.clearance.is_finite() {
            self.reach_for(index, post);
        }
        let is_in_reach = if is_lower { self.neighbours[index].has_patch() } else { is_paired };
        if is_in_reach {
            self.patience = self.patience.max(news.patience);
        }
        if has_joined {
            // Having joined with as many substeps, it has acted on this stamp or a stronger one.
            if self.relaxation.substeps >= news.substeps {
                post.drop_duplicate(self.ids[index], stamp);
            }
            if is_in_reach {
                self.join(news.momentum.as_dvec3(), post);
            }
        } else if holds {
            if let Some(passed_on) = self.gives_way(index, news) {
                self.rouse(post);
                self.trial.is_carried = news.is_carried;
                self.join(passed_on, post);
            } else if is_lower && self.announced.is_moving(&self.laws) {
                self.rouse(post);
                if !self.places_of(index).is_empty() {
                    self.join(DVec3::ZERO, post);
                }
            } else if is_lower {
                self.cede(index);
            }
        } else if is_in_reach {
            self.trial.is_carried = news.is_carried;
            self.join(news.momentum.as_dvec3(), post);
        }
        if self.has_joined(frame) && self.relaxation.substeps > substeps {
            post.follow_flood(self.ids[index], stamp);
        }
        if !has_joined && self.neighbours[index].is_unranked {
            post.book(Stage::Meet.during(frame + 1));
        }
    }

    /// Looks again for a patch on lower neighbour `index`, which moves otherwise than it announced.
    pub(super) fn reach_for(&mut self, index: usize, post: &mut Outbox<'_>) {
        let (id, first) = (self.ids[index], self.relaxation.contacts.len());
        self.soften_more(self.trial.impacts.course, self.leeway(), |neighbour| neighbour.address.id == id);
        if self.relaxation.contacts.len() > first {
            self.send_give_up(index, DVec3::ZERO, post);
            self.join(DVec3::ZERO, post);
        }
    }

    pub(super) fn note_parting(&mut self, index: usize, post: &mut Outbox<'_>) {
        self.neighbours[index].is_paired = false;
        self.is_broadcast_due = true;
        if self.has_joined(post.turn().frame) {
            self.await_uppers(post);
        }
    }

    pub(super) fn has_joined(&self, frame: u64) -> bool {
        self.trial.frame == Some(frame) && self.relaxation.has_joined()
    }

    /// Takes part in relaxation, or takes in a change among its partners. `passed_on` is a blow that it may get.
    pub(super) fn join(&mut self, passed_on: DVec3, post: &mut Outbox<'_>) {
        self.rouse(post);
        let is_new = !self.relaxation.has_joined();
        if is_new {
            if self.is_still || self.is_dislodged {
                self.stir();
                self.defer_debt();
            }
            self.soften_all();
        }
        let lowers = self.relaxation.contacts.iter().map(|contact| &self.neighbours[contact.neighbour()]);
        let partners = lowers.chain(self.uppers().filter(|upper| upper.is_paired));
        let least = match self.relaxation.substeps.max(self.announced.substeps) {
            0 => self.own_substeps(),
            substeps => substeps,
        };
        let substeps = partners.map(|partner| partner.substeps).fold(least.max(self.assembly_substeps()), u8::max);
        // The flood may have come by a gentler route first. Doubling keeps the repeats few.
        let least_blow = (2.0 * self.trial.blow.length()).max(self.inertia.mass * self.profile.scale.bounce());
        let is_harder =
            self.announced.substeps == 0 && passed_on.length() > least_blow && self.trial.spreads < MOST_SPREADS;
        if is_new || is_harder {
            self.trial.blow = passed_on;
        }
        if std::mem::replace(&mut self.relaxation.substeps, substeps) != substeps || is_harder {
            self.trial.spreads += 1;
            self.spread(self.trial.blow, post);
        }
        self.await_uppers(post);
    }

    /// Makes every patch a soft one, and takes back the contacts that it had ceded.
    fn soften_all(&mut self) {
        let (supports, contacts) = (std::mem::take(&mut self.supports), std::mem::take(&mut self.contacts));
        self.relaxation.make_room(supports.len());
        for (support, contact) in supports.iter().zip(&contacts) {
            self.soften(&support.patch, contact);
        }
        for index in 0..if self.announced.substeps == 0 { self.neighbours.len() } else { 0 } {
            if self.neighbours[index].is_unranked {
                self.rank(index);
            }
        }
        if self.patches_are_stale || self.is_still {
            self.soften_more(self.trial.impacts.course, self.leeway(), |_| true);
        }
        self.is_still = false;
    }

    /// The first pass comes when all upper partners have made theirs.
    fn await_uppers(&mut self, post: &mut Outbox<'_>) {
        let (state, frame) = (&mut self.relaxation, post.turn().frame);
        let partners = (0..).zip(&self.neighbours).filter(|(_, upper)| !upper.is_lower && upper.is_paired);
        state.uppers.clear();
        state.uppers.reserve_exact(partners.clone().count());
        state.uppers.extend(partners.map(|(neighbour, _)| Upper {
            neighbour,
            id: self.ids[neighbour as usize],
            load: PackedLoad::ZERO,
            earlier_press: 0.0,
        }));
        state.awaited = state.uppers.len() as u32;
        post.wait_for(state.uppers.len(), Stage::Commit.during(frame));
        if state.uppers.is_empty() {
            post.book(Stage::Relax.during(frame));
        }
    }
}
