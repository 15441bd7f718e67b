//! The end of a body's frame: it keeps its answer, moves, and tells those who need to know.

use glam::{DQuat, DVec3};

use super::dynamic::Dynamic;
use super::neighbour::Neighbour;
use super::report::{EventKind, Report};
use super::{Outbox, Stage};
use crate::limits::{MAX_DISTANCE, MAX_SPEED};
use crate::mechanics::spatial::Spatial;

/// The methods by which a body's frame is solved, as they are counted.
pub(crate) const EXACT: usize = 0;
pub(crate) const RELAXED: usize = 1;

impl Dynamic {
    pub(super) fn commit(&mut self, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        if self.trial.frame != Some(frame) || std::mem::replace(&mut self.trial.is_committed, true) {
            return;
        }
        let (is_relaxed, heat) = (self.relaxation.has_joined(), self.heat);
        if is_relaxed || self.trial.is_solved {
            post.mark(if is_relaxed { RELAXED } else { EXACT });
        }
        if is_relaxed {
            self.end_passes(post);
            (self.debt, self.is_dislodged) = (Spatial::ZERO, false);
        } else if !self.is_still {
            self.patience = (self.patience / 2).max(1);
        }
        if self.influences.is_some() {
            self.commit_influences();
        }
        let pushed_out = self.push_out();

        if !is_relaxed && (self.trial.is_solved || self.velocity != Spatial::ZERO || self.is_rubbed()) {
            self.commit_contacts(post);
        }
        let (changed, start) = (self.trial.velocity != self.velocity, self.shown_velocity().linear);
        self.step(is_relaxed, pushed_out);
        if let Some(fate) = self.fate() {
            // What it worked out in this frame must not reach the temperatures of others, or the world's totals.
            (self.heat, self.rubs) = (heat, Vec::new());
            return self.laws.report(Report::Event(self.id, fate, None));
        }
        self.coming_spin = self.inertia.precess(self.pose.rotation, self.velocity.angular, self.laws.seconds);
        self.is_unbalanced = !self.is_still && (changed || is_relaxed);
        self.patches_are_stale |= is_relaxed || changed || pushed_out != Spatial::ZERO || self.trial.impacts.count > 0;
        self.was_relaxed = is_relaxed;
        // With nothing to push against, a debt would drive the body from nowhere.
        let is_near = |neighbour: &Neighbour| neighbour.is_paired || neighbour.has_patch() || neighbour.is_loaded();
        if self.trial.deferred != Spatial::ZERO && self.neighbours.iter().any(is_near) {
            self.debt += self.trial.deferred;
        }
        self.trial.heat = self.heat - heat;
        self.mark_changed();
        self.account_for_step(start, post);
        self.announce_if_news(frame + 1, post);
        self.plan_next_frame(frame, post);
    }

    /// Why it must be taken out, if it must.
    fn fate(&self) -> Option<EventKind> {
        let Self { velocity, pose, heat, .. } = self;
        if !velocity.is_finite() || !pose.position.is_finite() || !pose.rotation.is_finite() || !heat.is_finite() {
            return Some(EventKind::Failed);
        }
        let square = velocity.linear.length_squared().max(velocity.angular.length_squared());
        (self.boundary.position.abs().max_element() > MAX_DISTANCE || square > MAX_SPEED * MAX_SPEED)
            .then_some(EventKind::OutOfBounds)
    }

    /// Moves the body, and decides whether it now stands still.
    fn step(&mut self, is_relaxed: bool, pushed_out: Spatial) {
        let (seconds, impacts) = (self.laws.seconds, &self.trial.impacts);
        let travel = if is_relaxed { self.relaxation.displacement } else { self.trial.velocity * seconds };
        let whole = travel + impacts.shift() + pushed_out;
        // Falling short would tear a link open.
        let step = if self.is_linked() { whole } else { self.confine(whole) };
        let followed = self.followed_half_step().filter(|_| is_relaxed);
        let half = if step == whole {
            followed.unwrap_or(travel * 0.5) + impacts.boundary_shift() + pushed_out
        } else {
            step * 0.5
        };
        let rotation = self.pose.rotation;
        (self.boundary, self.pose) = (self.pose.moved(half), self.pose.moved(step));
        self.velocity = self.trial.velocity;
        if self.profile.solid.is_point() {
            // Rounding leaves its contacts a trace of an arm.
            (self.velocity.angular, self.pose.rotation, self.boundary.rotation) = (DVec3::ZERO, rotation, rotation);
        }
        self.velocity_to_come = impacts.still_to_come(self.velocity, self.profile.radius);
        let spun = if followed.is_some() { travel.angular } else { self.velocity.angular * seconds };
        if step.angular.distance_squared(spun) > 1e-4 && self.velocity.angular != DVec3::ZERO {
            // A turn about any axis but the spin's changes the energy of that spin, and must not add to it.
            let unpushed = if followed.is_some() { DQuat::from_scaled_axis(spun) * rotation } else { rotation };
            let [before, after] = [unpushed, self.pose.rotation]
                .map(|rotation| self.inertia.spin_energy(rotation, self.velocity.angular));
            self.velocity.angular *= (before / after).sqrt().min(1.0);
        }
        if impacts.count > 0 && !is_relaxed && self.lowers().all(|lower| !lower.is_dynamic && lower.is_stationary()) {
            self.pay_for_lift(pushed_out);
        }
        self.last_travel = (step.linear.length() + step.angular.length() * self.profile.swing) as f32;
        self.judge_stillness(step);
    }

    /// Books the next frame that it must take part in.
    fn plan_next_frame(&mut self, frame: u64, post: &mut Outbox<'_>) {
        let is_threatened = self.watch_bounds(frame + 1);
        // On a spring it may only be at the end of a swing.
        let is_sprung = || self.is_linked() || self.supports.iter().any(|support| support.give.is_some());
        let may_swing = self.trial.start != Spatial::ZERO && !self.is_wedged;
        let rests = self.is_still && self.laws.allows_rest && !(may_swing && is_sprung());
        if std::mem::replace(&mut self.is_resting, rests) != rests {
            self.laws.report(Report::Event(self.id, if rests { EventKind::Rested } else { EventKind::Woke }, None));
        }
        let is_unranked = self.is_unranked || self.neighbours.iter().any(|neighbour| neighbour.is_unranked);
        let next = if is_threatened || is_unranked {
            Some(frame + 1)
        } else if self.is_steady() {
            Some(self.glide(frame + 1, self.trial.heat))
        } else if !rests || self.is_watchful() {
            Some(frame + 1)
        } else {
            self.pushes.iter().filter_map(|push| push.next_change(frame)).min()
        };
        if let Some(next) = next {
            post.book(Stage::Meet.during(next));
        }
        if self.knows_magnets {
            self.watch_magnets(self.last_travel > 0.0, post);
        }
        self.release_memory();
    }

    /// Patches are most of a body's memory. A wedged body works them out again when it needs them.
    fn release_memory(&mut self) {
        if self.announced.substeps == 0 {
            (self.relaxation.contacts, self.relaxation.uppers) = (Vec::new(), Vec::new());
        }
        if self.is_wedged && !self.supports.is_empty() && !self.is_watchful() {
            (self.supports, self.contacts, self.patches_are_stale) = (Vec::new(), Vec::new(), true);
        }
    }
}
