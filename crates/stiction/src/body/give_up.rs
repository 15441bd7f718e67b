//! Giving up the sweeps: who relaxes instead, and how those that hold still take the relaxed loads.

use glam::DVec3;

use super::dynamic::Dynamic;
use super::message::{Letter, StateChange};
use super::neighbour::Neighbour;
use super::sweep::PASSES_WEDGED;
use super::{Outbox, Stage};
use crate::mail::{Delivery, Stamp};
use crate::mechanics::spatial::Spatial;

/// A body whose sweeps keep failing still tries them once in this many frames.
const LONGEST_PATIENCE: u8 = 32;

impl Dynamic {
    /// The substeps to announce for `frame`, after a frame of relaxation: zero, if the sweeps are worth a try.
    ///
    /// Failed sweeps are dear, and they fail where loops of contacts are in motion. A pile that is slow will rest
    /// without them, but one that rides along as a whole needs them.
    pub(super) fn plan_relaxation(&mut self, frame: u64) -> u8 {
        let lowers = || self.lowers().filter(|lower| lower.is_dynamic);
        let shifts = |lower: &Neighbour| {
            (lower.agreed_velocity - self.velocity).speed(self.profile.radius) > self.profile.scale.jitter()
        };
        let is_in_pile = lowers().filter(|lower| !lower.load.is_zero()).count() > 1
            && (self.slow_frames > 0 || lowers().any(shifts));
        if is_in_pile {
            self.patience = LONGEST_PATIENCE;
        }
        let waits = !frame.is_multiple_of(u64::from(self.patience)) && self.trial.relaxation.has_partners();
        if !self.is_still && (is_in_pile || waits || self.trial.is_dislodged) { self.own_substeps() } else { 0 }
    }

    fn own_substeps(&self) -> u8 {
        self.profile.scale.substeps(self.laws.seconds, self.laws.gravity.length())
    }

    /// Whether it, or a support, has announced that it will relax.
    pub(super) fn must_relax(&self) -> bool {
        self.announced.substeps > 0 || self.lowers().any(|lower| lower.substeps > 0)
    }

    pub(super) fn refuse(&mut self, post: &mut Outbox<'_>) {
        if self.must_relax() {
            self.join(DVec3::ZERO, post);
        } else if self.is_unbalanced && !self.trial.relaxation.has_joined() {
            post.book(self.turn(Stage::Down(0), post.turn().frame));
        }
    }

    /// The trial's last sweep has left this body with loads to send.
    pub(super) fn run_out_of_sweeps(&mut self, post: &mut Outbox<'_>) {
        if self.holds() && self.contacts.iter().all(|contact| self.neighbours[contact.neighbour].is_stationary()) {
            post.book(self.turn(Stage::Hold, post.turn().frame));
        } else {
            self.give_up(post);
        }
    }

    pub(super) fn give_up(&mut self, post: &mut Outbox<'_>) {
        self.patience = (self.patience * 2).min(LONGEST_PATIENCE);
        self.join(DVec3::ZERO, post);
    }

    /// Whether it stands still as far as it knows. Such a body counts as fixed, and is not softened.
    fn holds(&self) -> bool {
        (self.is_still || self.trial.is_solved)
            && self.velocity == Spatial::ZERO
            && self.trial.velocity == Spatial::ZERO
    }

    pub(super) fn note_give_up(
        &mut self,
        index: usize,
        substeps: u8,
        patience: u8,
        momentum: DVec3,
        stamp: Stamp,
        post: &mut Outbox<'_>,
    ) {
        self.rouse(post);
        let neighbour = &self.neighbours[index];
        let (from, is_lower) = (neighbour.id, neighbour.is_lower);
        self.neighbours[index].substeps = substeps;
        if is_lower && self.place_of(index).is_none() {
            return;
        }
        self.patience = self.patience.max(patience);
        if self.seen.has(stamp) || self.trial.relaxation.substeps > substeps {
            return post.drop_duplicate(from, stamp);
        }
        let left_over = self.beyond_grip(momentum);
        if is_lower || self.trial.relaxation.has_joined() || !self.holds() || left_over != DVec3::ZERO {
            self.join(left_over, post);
        }
    }

    /// The part of a blow that the body's supports cannot take by pushing back or by friction.
    fn beyond_grip(&self, momentum: DVec3) -> DVec3 {
        let up = self.announced.bearing.as_dvec3();
        let down = (-momentum.dot(up)).max(0.0);
        let across = momentum + up * down;
        let friction = self.supports.iter().filter(|support| support.is_loaded()).map(|support| support.grip.sliding);
        let grip = friction.reduce(f64::min).unwrap_or(0.0) * (self.borne() + down);
        across.normalize_or_zero() * (across.length() - grip).max(0.0)
    }

    /// Floods the give-up. All who need the same number of substeps share one stamp, so their floods merge.
    pub(super) fn join(&mut self, passed_on: DVec3, post: &mut Outbox<'_>) {
        let pressing = self.uppers().chain(self.lowers());
        let substeps = pressing.map(|neighbour| neighbour.substeps).fold(self.own_substeps(), u8::max);
        let stamp = post.shared_stamp(u32::from(substeps));
        if self.seen.has(stamp) {
            return;
        }
        self.seen.insert(stamp);
        if !self.trial.relaxation.has_joined() {
            post.book(Stage::Relax.during(post.turn().frame));
        }
        self.trial.relaxation.substeps = substeps;
        let momentum = (self.velocity + self.trial.impacts.change).linear * self.inertia.mass + passed_on;
        let message =
            |momentum: DVec3| Letter::State(StateChange::GaveUp { substeps, patience: self.patience, momentum });
        // One that has announced as many substeps needs no waking, only to know its partners.
        let delivery = |to: &Neighbour, frame: u64| {
            if to.motion.substeps >= substeps { Delivery::At(Stage::Relax.during(frame)) } else { Delivery::NextRound }
        };
        let frame = post.turn().frame;
        if substeps > self.announced.substeps {
            for upper in self.uppers() {
                post.forward(&upper.address, delivery(upper, frame), stamp, message(passed_on));
            }
        }
        for (support, contact) in self.supports.iter().zip(&self.contacts) {
            let (lower, normal) = (&self.neighbours[contact.neighbour], support.patch.normal());
            if lower.is_dynamic {
                // Only what the contact can pass on: the closing part, and friction within its cone.
                let closing = (-momentum.dot(normal)).max(0.0);
                let reaches =
                    support.patch.gap <= contact.scale.skin() + closing / self.inertia.mass * self.laws.seconds;
                let across = momentum.reject_from_normalized(normal).clamp_length_max(support.grip.sliding * closing);
                post.forward(
                    &lower.address,
                    delivery(lower, frame),
                    stamp,
                    message(if reaches { across - normal * closing } else { DVec3::ZERO }),
                );
            }
        }
    }

    /// Passes changed loads down through a body that did not relax. If it cannot bear them, it starts to move.
    pub(super) fn hold(&mut self, post: &mut Outbox<'_>) {
        if self.trial.relaxation.has_joined() {
            return;
        }
        if self.is_unbalanced {
            let before = self.trial.velocity;
            self.solve(PASSES_WEDGED, false);
            // The loads were worked out against a body that could not yield, and would fling a light one.
            let radius = self.profile.radius;
            let fastest = self.uppers().map(|upper| upper.motion.velocity.speed(upper.radius)).fold(0.0, f64::max);
            let limit = fastest + self.laws.gravity.length() * self.laws.seconds + self.profile.scale.jitter();
            let change = self.trial.velocity - before;
            if change != Spatial::ZERO {
                let imbalance = self.inertia.matrix(self.pose.rotation).apply(change).strength(radius);
                let held = if self.is_still { self.leniency() * self.borne() / imbalance } else { 0.0 };
                self.trial.velocity = before + change * (1.0 - held).max(0.01).min(limit / change.speed(radius));
                self.trial.is_dislodged = self.is_wedged;
            }
        }
        self.send_loads(Stage::Hold, self.leniency() / 4.0, post);
    }
}
