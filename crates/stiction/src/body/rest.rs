//! When a body comes to rest, and what makes it look up.

use glam::DVec3;

use super::dynamic::Dynamic;
use super::give_up::LONGEST_PATIENCE;
use super::neighbour::{Neighbour, Touching};
use super::patches::closing;
use super::relax::SoftContact;
use super::report::ContactState;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::DROWSY_SECONDS;

/// A body that has stayed within its slop for this long rests, even though the exact answer still trembles.
const STALL_SECONDS: f64 = 2.0;

impl Dynamic {
    /// Decides whether it stands still after making `step`.
    pub(super) fn judge_stillness(&mut self, step: Spatial) {
        let (radius, jitter) = (self.profile.radius, self.profile.scale.jitter());
        let is_slow = self.velocity.speed(radius) < jitter;
        if self.relaxation.has_joined() {
            // Under a great load it may sink as fast as it is pushed out, and so get nowhere.
            let sinks = step != self.relaxation.displacement && self.velocity.speed(radius) < 4.0 * jitter;
            let is_slow = (is_slow || sinks) && step.speed(radius) < jitter * self.laws.seconds;
            let is_slow = is_slow && (!self.is_linked() || self.lets_assembly_rest());
            self.slow_frames = if is_slow { self.slow_frames + 1 } else { 0 };
            let contacts = || self.relaxation.contacts.iter().filter(|contact| contact.patch.is_loaded());
            let is_pushed_along = !self.pushes.is_empty() && contacts().all(|contact| !contact.patch.sticks);
            self.is_still = is_slow
                && self.settles()
                && (contacts().next().is_some() || self.is_linked())
                && !is_pushed_along
                && !self.awaits_sweeps();
            self.is_wedged = self.is_still;
        } else {
            self.is_still = self.velocity == Spatial::ZERO && step == Spatial::ZERO;
            self.is_wedged &= self.is_still;
            if !self.is_still && !self.is_dislodged && self.has_stalled() {
                (self.is_still, self.is_wedged) = (true, true);
            }
            self.slow_frames = if is_slow { self.slow_frames } else { 0 };
        }
        if self.is_wedged {
            (self.velocity, self.boundary) = (Spatial::ZERO, self.pose);
        }
    }

    /// One that touches only the ground keeps no other from resting, so it can wait for an exact verdict.
    fn awaits_sweeps(&self) -> bool {
        let is_early = f64::from(self.slow_frames) < DROWSY_SECONDS / self.laws.seconds + f64::from(LONGEST_PATIENCE);
        let leans =
            |contact: &SoftContact| contact.patch.is_loaded() && self.neighbours[contact.neighbour()].is_dynamic;
        is_early && !self.is_linked() && self.relaxation.loaded == 0 && !self.relaxation.contacts.iter().any(leans)
    }

    /// An assembly rests as a whole, since its bodies all keep the least of their counts of slow frames. With no gravity
    /// it may be adrift, however slowly.
    fn lets_assembly_rest(&self) -> bool {
        let is_held =
            self.laws.gravity != DVec3::ZERO || self.velocity.speed(self.profile.radius) < self.profile.scale.slip();
        let is_slow = |contact: &SoftContact| {
            !contact.patch.is_loaded()
                || contact.patch.lower.exact().speed(self.profile.radius) < self.profile.scale.jitter()
        };
        is_held && !self.relaxation.is_driven && self.relaxation.contacts.iter().all(is_slow)
    }

    /// One that is stirred from rest must have time to find its balance before it rests again.
    pub(super) fn stir(&mut self) {
        self.slow_frames = self.slow_frames.min((0.75 * DROWSY_SECONDS / self.laws.seconds) as u32);
    }

    /// Whether it has been slow for long enough to rest, and what it carries is slow too.
    pub(super) fn is_calm(&self) -> bool {
        let is_slow =
            |upper: &Neighbour| upper.steady().is_zero() || f64::from(upper.speed) < 2.0 * upper.profile.scale.jitter();
        f64::from(self.slow_frames) * self.laws.seconds >= DROWSY_SECONDS && self.uppers().all(is_slow)
    }

    /// A calm body rests once those beneath it do. In a heap that nothing drives, it is enough that they are slow.
    pub(super) fn settles(&self) -> bool {
        let state = &self.relaxation;
        let loaded = || state.contacts.iter().filter(|contact| contact.patch.is_loaded());
        let is_slow = |contact: &SoftContact| {
            contact.patch.lower.exact().speed(state.radius) < self.profile.scale.jitter() && !contact.is_driven
        };
        let is_surrounded = || loaded().count() + usize::from(state.loaded) > 2 && !state.is_driven;
        state.is_calm && (loaded().all(|contact| contact.settles) || is_surrounded() && loaded().all(is_slow))
    }

    /// Whether it has got nowhere for so long that what is left of its motion is the frame rate's doing.
    fn has_stalled(&mut self) -> bool {
        let (radius, scale) = (self.profile.radius, self.profile.scale);
        let is_quiet = |lower: &Neighbour| {
            lower.is_stationary()
                || lower.is_dynamic && self.velocity_of(lower).speed(lower.profile.radius) < scale.jitter() / 4.0
        };
        let is_left_alone = self.velocity.speed(radius) <= scale.jitter()
            && self.pushes.is_empty()
            && !self.is_linked()
            && self.borne() > 0.0
            && self.lowers().all(is_quiet);
        if !is_left_alone || self.pose.distance(self.stall.0, radius) > scale.slop() {
            self.stall = (self.pose, 0);
        }
        self.stall.1 += 1;
        // A pile that relaxation has calmed is not quite in exact balance, and must not be stirred for that.
        let is_calmed = f64::from(self.slow_frames) * self.laws.seconds >= DROWSY_SECONDS;
        let trembles = is_calmed && is_left_alone && self.velocity.speed(radius) < scale.jitter() / 4.0;
        trembles || f64::from(self.stall.1) * self.laws.seconds > STALL_SECONDS
    }

    /// Whether a body at rest must still take its turn. A neighbour in steady motion sends no mail, so its approach
    /// must be watched.
    pub(super) fn is_watchful(&self) -> bool {
        self.debt != Spatial::ZERO
            || self.is_influenced_anew()
            || self.patches_are_stale && !self.is_wedged
            || self.is_rubbed()
            || self.neighbours.iter().any(|neighbour| {
                neighbour.is_lower && neighbour.speed > 0.0 || neighbour.is_fast && neighbour.motion.substeps == 0
            })
    }

    /// Whether a body at rest must work out its patches in `frame`. Most of what a wedged one watches keeps its distance.
    pub(super) fn is_approached(&self, frame: u64) -> bool {
        let approaches = |lower: &Neighbour| {
            let velocity = lower.motion.expected(frame, &self.laws);
            let travel = closing(&self.profile, Spatial::ZERO, &lower.profile, velocity) * self.laws.seconds;
            lower.is_loaded() || self.separation(lower, frame).distance < travel - self.profile.scale.slop()
        };
        if !self.is_wedged || self.debt != Spatial::ZERO || self.is_rubbed() {
            return self.is_watchful();
        }
        self.neighbours.iter().any(|lower| lower.is_lower && lower.speed > 0.0 && approaches(lower))
    }

    /// Reports the contacts that a wedged body has taken over as they were left, with no solve.
    pub(super) fn adopt_contacts(&mut self, frame: u64) {
        for index in 0..self.neighbours.len() {
            let lower = &self.neighbours[index];
            if lower.is_inherited {
                let touch = Touching {
                    state: ContactState::Sticking,
                    normal_load: lower.load().normal.linear.length() / self.laws.seconds,
                    friction: lower.load().friction.linear.length() / self.laws.seconds,
                    overlap: (-self.separation(lower, frame).distance).max(0.0) as f32,
                };
                self.note_touch(index, Some(touch));
            }
        }
    }
}
