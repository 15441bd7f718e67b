//! The end of a body's frame: it keeps its answer, moves, and tells those who need to know.

use glam::DVec3;

use super::dynamic::Dynamic;
use super::message::{Letter, StateChange};
use super::motion::{Motion, level};
use super::neighbour::Neighbour;
use super::report::{EventKind, Report};
use super::{Outbox, Stage};
use crate::limits::{MAX_DISTANCE, MAX_SPEED};
use crate::mail::Delivery;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::DROWSY_SECONDS;

/// The methods by which a body's frame is solved, as they are counted.
pub(crate) const EXACT: usize = 0;
pub(crate) const RELAXED: usize = 1;

/// A body that has stayed within its slop for this long rests, even though the exact answer still trembles.
const STALL_SECONDS: f64 = 2.0;

/// All neighbours hear from a relaxing body this often, since one that was a partner predicts from other news.
const ROUGH_FRAMES: u64 = 8;

impl Dynamic {
    pub(super) fn commit(&mut self, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        if self.trial.frame != Some(frame) || std::mem::replace(&mut self.trial.is_committed, true) {
            return;
        }
        let is_relaxed = self.trial.relaxation.has_joined();
        if is_relaxed || self.trial.is_solved {
            post.mark(if is_relaxed { RELAXED } else { EXACT });
        }
        if is_relaxed {
            self.finish_relaxing();
        } else if !self.is_still {
            self.patience = (self.patience / 2).max(1);
        }
        let pushed_out = self.push_out();
        if self.trial.is_solved
            || is_relaxed
            || self.velocity != Spatial::ZERO
            || self.contacts.iter().any(|contact| contact.is_kinetic)
        {
            self.commit_contacts(is_relaxed, post);
        }
        let changed = self.trial.velocity != self.velocity;
        self.step(is_relaxed, pushed_out);
        if !self.velocity.is_finite() || !self.pose.position.is_finite() || !self.pose.rotation.is_finite() {
            return self.laws.report(Report::Event(self.id, EventKind::Failed, None));
        }
        let speed = self.velocity.linear.length().max(self.velocity.angular.length());
        if self.boundary.position.abs().max_element() > MAX_DISTANCE || speed > MAX_SPEED {
            return self.laws.report(Report::Event(self.id, EventKind::OutOfBounds, None));
        }
        self.coming_spin = self.inertia.precess(self.pose.rotation, self.velocity.angular, self.laws.seconds);
        self.is_unbalanced = !self.is_still && (changed || is_relaxed);
        self.patches_are_stale |= is_relaxed || changed || pushed_out != Spatial::ZERO || self.trial.impacts.count > 0;
        self.was_relaxed = is_relaxed;
        self.mark_changed();
        self.announce_if_news(frame + 1, post);
        self.plan_next_frame(frame, post);
    }

    /// Moves the body, and decides whether it now stands still.
    fn step(&mut self, is_relaxed: bool, pushed_out: Spatial) {
        let (seconds, impacts) = (self.laws.seconds, &self.trial.impacts);
        let travel = if is_relaxed { self.trial.relaxation.displacement } else { self.trial.velocity * seconds };
        let whole = travel + impacts.shift + pushed_out;
        let step = self.confine(whole);
        let half = if step == whole { travel * 0.5 + impacts.boundary_shift + pushed_out } else { step * 0.5 };
        let rotation = self.pose.rotation;
        (self.boundary, self.pose) = (self.pose.moved(half), self.pose.moved(step));
        self.velocity = self.trial.velocity;
        self.velocity_to_come = impacts.still_to_come(self.velocity, self.profile.radius);
        if step.angular.distance_squared(self.velocity.angular * seconds) > 1e-4 && self.velocity.angular != DVec3::ZERO
        {
            // A turn about any axis but the spin's changes the energy of that spin, and must not add to it.
            let [before, after] = [rotation, self.pose.rotation]
                .map(|rotation| self.inertia.spin_energy(rotation, self.velocity.angular));
            self.velocity.angular *= (before / after).sqrt().min(1.0);
        }
        if impacts.count > 0 && self.lowers().all(|lower| !lower.is_dynamic && lower.is_stationary()) {
            self.pay_for_lift(pushed_out);
        }
        if is_relaxed {
            let (radius, jitter) = (self.profile.radius, self.profile.scale.jitter());
            let is_slow = self.velocity.speed(radius) < jitter && step.speed(radius) < jitter * seconds;
            self.slow_frames = if is_slow { self.slow_frames + 1 } else { 0 };
            self.is_still = is_slow && self.settles() && self.borne() > 0.0 && !self.is_driven();
            self.is_wedged = self.is_still;
            if self.is_still {
                (self.velocity, self.boundary) = (Spatial::ZERO, self.pose);
            }
        } else {
            self.is_still = self.velocity == Spatial::ZERO && step == Spatial::ZERO;
            self.is_wedged &= self.is_still;
            if !self.is_still && self.has_stalled() {
                (self.is_still, self.is_wedged, self.velocity, self.boundary) = (true, true, Spatial::ZERO, self.pose);
            }
            self.slow_frames = if self.velocity.speed(self.profile.radius) < self.profile.scale.jitter() {
                self.slow_frames
            } else {
                0
            };
        }
    }

    /// Whether it has got nowhere for so long that what is left of its motion is the frame rate's doing.
    fn has_stalled(&mut self) -> bool {
        let (radius, scale) = (self.profile.radius, self.profile.scale);
        let is_quiet = |lower: &Neighbour| {
            lower.is_stationary()
                || lower.is_dynamic && lower.agreed_velocity.speed(lower.radius) < scale.jitter() / 4.0
        };
        let is_left_alone = self.pushes.is_empty() && self.borne() > 0.0 && self.lowers().all(is_quiet);
        if !is_left_alone
            || self.velocity.speed(radius) > scale.jitter()
            || self.pose.distance(self.stall.0, radius) > scale.slop()
        {
            self.stall = (self.pose, 0);
        }
        self.stall.1 += 1;
        // A pile that relaxation has calmed is not quite in exact balance, and must not be stirred for that.
        let is_calmed = f64::from(self.slow_frames) * self.laws.seconds >= DROWSY_SECONDS;
        let trembles = is_calmed && is_left_alone && self.velocity.speed(radius) < scale.jitter() / 4.0;
        trembles || f64::from(self.stall.1) * self.laws.seconds > STALL_SECONDS
    }

    /// Whether a command is pushing it along, however slowly.
    fn is_driven(&self) -> bool {
        !self.pushes.is_empty() && self.supports.iter().all(|support| !support.answer.sticks)
    }

    fn announce_if_news(&mut self, frame: u64, post: &mut Outbox<'_>) {
        let substeps = if self.was_relaxed || self.trial.is_dislodged { self.plan_relaxation(frame) } else { 0 };
        let (profile, laws) = (&*self.profile, &*self.laws);
        let bearing: DVec3 =
            self.supports.iter().map(|support| support.patch.normal() * support.answer.impulse.normal.x).sum();
        let is_free = || self.neighbours.iter().all(|neighbour| !neighbour.is_engaged || neighbour.load.is_zero());
        let motion = Motion {
            frame,
            pose: self.pose,
            velocity: Spatial::new(self.velocity.linear, self.coming_spin),
            level: level(self.pose.position, profile.solid.thickness(), self.announced.level, laws),
            bearing: bearing.normalize_or_zero().as_vec3(),
            substeps,
            falls: !self.is_still && self.pushes.is_empty() && is_free(),
            is_jolted: false,
            detour: glam::Vec3::ZERO,
            detours: 0,
        };
        let predicted = self.broadcast.at(frame, laws);
        if substeps > 0
            && frame - self.broadcast.frame < ROUGH_FRAMES
            && (motion.level, substeps) == (predicted.level, predicted.substeps)
            && motion
                .pose
                .moved(motion.velocity * laws.seconds)
                .distance(predicted.pose.moved(predicted.velocity * laws.seconds), profile.radius)
                < profile.scale.margin() / 4.0
            && motion.pose.distance(predicted.pose, profile.radius) < profile.scale.margin() / 4.0
        {
            self.announced = motion;
            let mut shared = None;
            for partner in self.partners.iter().map(|index| &self.neighbours[*index]) {
                let motion = shared.get_or_insert_with(|| std::sync::Arc::new(motion)).clone();
                post.send(
                    &partner.address,
                    Delivery::At(Stage::Meet.during(frame)),
                    Letter::State(StateChange::Moved(motion)),
                );
            }
            return;
        }
        let is_news = self.announced.substeps > 0
            || (motion.level, motion.falls, substeps) != (predicted.level, predicted.falls, predicted.substeps)
            || motion.bearing.distance_squared(predicted.bearing) > 0.1
            || motion.pose.distance(predicted.pose, profile.radius) > profile.scale.drift()
            || (motion.velocity - predicted.velocity).speed(profile.radius) > 1e-3 * profile.scale.stillness()
            || (motion.velocity == Spatial::ZERO) != (predicted.velocity == Spatial::ZERO);
        if is_news {
            self.patches_are_stale |= motion.level != predicted.level;
            self.announce(motion, post);
        }
    }

    /// Books the next frame, unless the body rests and nothing that it knows of will disturb it.
    fn plan_next_frame(&mut self, frame: u64, post: &mut Outbox<'_>) {
        let is_threatened = self.watch_bounds(frame + 1);
        let laws = &*self.laws;
        let rests = self.is_still && laws.allows_rest;
        if std::mem::replace(&mut self.is_resting, rests) != rests {
            laws.report(Report::Event(self.id, if rests { EventKind::Rested } else { EventKind::Woke }, None));
        }
        // A neighbour in steady motion sends no mail, so its approach must be watched.
        let is_watching = || {
            self.neighbours.iter().any(|neighbour| {
                (neighbour.is_lower || neighbour.is_fast)
                    && (neighbour.motion.is_moving(laws) || neighbour.motion.substeps > 0)
            })
        };
        let is_rubbed = self.contacts.iter().any(|contact| contact.is_kinetic);
        let next = if !rests || is_threatened || is_watching() || is_rubbed || self.patches_are_stale {
            Some(frame + 1)
        } else {
            self.pushes.iter().filter_map(|push| push.next_change(frame)).min()
        };
        if let Some(next) = next {
            post.book(Stage::Meet.during(next));
        }
    }
}
