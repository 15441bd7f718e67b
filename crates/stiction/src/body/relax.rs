//! Relaxation: a bounded number of passes, for contacts that the sweeps could not settle.
//!
//! Contacts become stiff, heavily damped springs (the soft step of Catto 2024), with one pass in each of several
//! substeps, which is worth more than several passes in one (Macklin and others 2019). A pass runs from the top down:
//! a body takes its turn once it has this pass's loads from above and the last pass's velocities from below. Bodies
//! that load one support at once each see its mass divided among them (Tonge, Benevolenski and Voroshilov 2012).

use std::f64::consts::TAU;

use glam::DMat3;

use super::dynamic::Dynamic;
use super::message::{Letter, StateChange};
use super::neighbour::Neighbour;
use super::{Outbox, Stage};
use crate::mail::Delivery;
use crate::mechanics::contact::Problem;
use crate::mechanics::inertia::Mobility;
use crate::mechanics::normal::{Limit, Limits};
use crate::mechanics::patch::Load;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::DROWSY_SECONDS;

/// A soft contact's natural frequency, in cycles for each substep. It is doubled against bodies that do not move.
const FREQUENCY: f64 = 0.125;
const DAMPING_RATIO: f64 = 10.0;

#[derive(Default)]
pub(super) struct Relaxation {
    /// Zero unless the body has given up.
    pub substeps: u8,
    pub displacement: Spatial,
    /// Passes made so far.
    pass: u8,
    has_started: bool,
    is_calm: bool,
    /// The distance to the nearest fixed or kinematic neighbour that has no patch.
    anchor_clearance: f64,
    /// Neighbours that relax with this body, and how many of them have spoken since its last pass.
    partners: usize,
    heard: usize,
    /// The velocity that gravity and commands add in a substep.
    gain: Spatial,
    /// The sum of all loads on the body.
    load: Spatial,
}

impl Relaxation {
    pub fn has_joined(&self) -> bool {
        self.substeps > 0
    }

    pub fn has_partners(&self) -> bool {
        self.partners > 0
    }

    fn is_last_pass(&self) -> bool {
        self.pass + 1 == self.substeps
    }

    fn is_finished(&self) -> bool {
        self.pass == self.substeps
    }
}

/// A contact as a damped spring, stepped implicitly: the share of overlap that it undoes in a substep, and its
/// compliance as a share of the pair's response.
fn softness(frequency: f64) -> (f64, f64) {
    let turn = TAU * frequency;
    let damped = 2.0 * DAMPING_RATIO + turn;
    (turn / damped, (turn * damped).recip())
}

impl Dynamic {
    pub(super) fn relax(&mut self, post: &mut Outbox<'_>) {
        if !self.trial.relaxation.has_started {
            self.start_relaxing(post);
        }
        while !self.trial.relaxation.is_finished() && self.trial.relaxation.heard >= self.trial.relaxation.partners {
            self.run_pass(Some(post));
        }
    }

    pub(super) fn is_in_passes(&self, post: &Outbox<'_>) -> bool {
        self.trial.relaxation.has_started && post.turn() == Stage::Relax.during(self.trial.frame.unwrap_or(0))
    }

    /// Runs the passes that are left without mail, which is needed only if some was lost.
    pub(super) fn finish_relaxing(&mut self) {
        while !self.trial.relaxation.is_finished() {
            self.run_pass(None);
        }
    }

    pub(super) fn take_pass(&mut self, index: usize, load: Load) {
        let upper = &mut self.neighbours[index];
        if self.trial.relaxation.is_last_pass() {
            upper.earlier_press = upper.load.normal.linear.length();
        }
        let change = load.total() - std::mem::replace(&mut upper.load, load).total();
        self.apply(change);
        self.trial.relaxation.heard += 1;
    }

    pub(super) fn note_pass(
        &mut self,
        index: usize,
        velocity: Spatial,
        displacement: Spatial,
        loaded: u32,
        settles: bool,
    ) {
        if let Some(place) = self.contacts.iter().position(|contact| contact.neighbour == index) {
            let (support, contact) = (&mut self.supports[place], &mut self.contacts[place]);
            let lower = &mut self.neighbours[index];
            (lower.agreed_velocity, lower.shift) = (velocity, displacement);
            contact.settles = settles;
            contact.sharing = (loaded + u32::from(!support.is_loaded())).max(1);
        }
        self.trial.relaxation.heard += 1;
    }

    /// Adds `change` to the loads, for the present substep too. Mobility is a substep's while the body relaxes.
    fn apply(&mut self, change: Spatial) {
        self.trial.relaxation.load += change;
        self.trial.velocity += self.trial.mobility.apply(change);
    }

    /// Discards what the sweeps tried, and starts from the loads of the frame before.
    fn start_relaxing(&mut self, post: &mut Outbox<'_>) {
        let (frame, share) = (post.turn().frame, f64::from(self.trial.relaxation.substeps).recip());
        let for_substep =
            |mobility: Mobility| Mobility { linear: mobility.linear * share, angular: mobility.angular * share };
        self.trial.velocity = self.velocity + self.trial.impacts.change;
        self.trial.mobility = for_substep(self.trial.mobility);
        let mut state =
            Relaxation { substeps: self.trial.relaxation.substeps, has_started: true, ..Relaxation::default() };
        state.gain = (self.trial.free - self.trial.velocity) * share;
        state.anchor_clearance = f64::INFINITY;
        state.is_calm = self.is_calm();
        self.partners.clear();
        for (index, neighbour) in self.neighbours.iter_mut().enumerate() {
            if !neighbour.is_dynamic {
                state.anchor_clearance = state.anchor_clearance.min(neighbour.clearance);
            }
            if !neighbour.is_engaged {
                neighbour.substeps = 0;
                continue;
            }
            (neighbour.coupling, neighbour.awaits_answer) = (None, false);
            if neighbour.is_lower
                && neighbour.substeps > 0
                && self.contacts.iter().all(|contact| contact.neighbour != index)
            {
                neighbour.substeps = 0;
                neighbour.unload();
            }
            if neighbour.substeps > 0 {
                state.partners += 1;
                neighbour.load = neighbour.steady;
            } else if !neighbour.is_lower {
                neighbour.unload();
            } else if neighbour.is_dynamic {
                neighbour.agreed_velocity = Spatial::ZERO;
            }
            if neighbour.substeps > 0 && !neighbour.is_lower {
                state.load += neighbour.load.total();
                self.partners.push(index);
            }
        }
        for place in 0..self.supports.len() {
            self.set_kinetic(place, self.contacts[place].began_kinetic);
            let (support, lower) = (&mut self.supports[place], &self.neighbours[self.contacts[place].neighbour]);
            self.contacts[place].settles = lower.substeps == 0 && lower.is_stationary();
            let patch = &support.patch;
            support.own = patch.free_response(patch.origin, &self.trial.mobility);
            support.yielding = lower.profile.inertia.map(|inertia| {
                let mobility = for_substep(inertia.mobility(lower.motion.at(frame, &self.laws).pose.rotation));
                patch.free_response(patch.lower_origin(), &mobility)
            });
            support.answer.impulse = patch.impulse(&lower.steady, support.grip.rolling > 0.0);
            state.load += patch.total(&support.answer.impulse);
        }
        self.trial.relaxation = state;
        self.start_substep();
        self.send_progress(post);
    }

    /// Whether it has been slow for long enough to rest, and what it carries is slow too.
    fn is_calm(&self) -> bool {
        let is_slow =
            |upper: &Neighbour| upper.substeps == 0 || upper.motion.velocity.speed(upper.radius) < upper.scale.jitter();
        f64::from(self.slow_frames) * self.laws.seconds >= DROWSY_SECONDS && self.uppers().all(is_slow)
    }

    /// Piles rest from the bottom up, a layer for each pass: a body over one that relaxes would be made to relax again.
    pub(super) fn settles(&self) -> bool {
        self.trial.relaxation.is_calm
            && self
                .contacts
                .iter()
                .zip(&self.supports)
                .all(|(contact, support)| contact.settles || !support.is_loaded())
    }

    fn start_substep(&mut self) {
        self.trial.velocity += self.trial.relaxation.gain + self.trial.mobility.apply(self.trial.relaxation.load);
    }

    fn send_progress(&mut self, post: &mut Outbox<'_>) {
        let partners = || self.partners.iter().map(|index| &self.neighbours[*index]);
        let settles = self.settles();
        let loaded = partners().filter(|upper| !upper.load.is_zero()).count() as u32;
        let (velocity, displacement) = (self.trial.velocity, self.trial.relaxation.displacement);
        for upper in partners() {
            post.send(
                &upper.address,
                Delivery::Counted,
                Letter::State(StateChange::Passed { velocity, displacement, loaded, settles }),
            );
        }
        if self.trial.relaxation.partners > 0 {
            post.wait_for(self.trial.relaxation.partners);
        }
    }

    fn run_pass(&mut self, mut post: Option<&mut Outbox<'_>>) {
        let Relaxation { pass, substeps, .. } = self.trial.relaxation;
        let step = self.laws.seconds / f64::from(substeps);
        if pass > 0
            && self.trial.velocity.speed(self.profile.radius) * self.laws.seconds
                > self.trial.relaxation.anchor_clearance
        {
            // A body that was struck on the way must still not pass through a wall.
            self.find_more_patches(self.trial.velocity, |neighbour| !neighbour.is_dynamic);
        }
        for place in 0..self.supports.len() {
            if self.trial.relaxation.is_last_pass() {
                self.neighbours[self.contacts[place].neighbour].earlier_press =
                    self.supports[place].answer.impulse.normal.x;
            }
            self.relax_support(place, step, f64::from(pass) * step);
            let (support, lower) = (&self.supports[place], &mut self.neighbours[self.contacts[place].neighbour]);
            if let Some(post) = post.as_mut().filter(|_| lower.substeps > 0) {
                let load = support.patch.load(&support.answer.impulse);
                post.send(&lower.address, Delivery::Counted, Letter::load(load.reaction(support.patch.offset)));
                lower.load = load;
            }
        }
        let state = &mut self.trial.relaxation;
        (state.pass, state.heard) = (pass + 1, 0);
        state.displacement += self.trial.velocity * step;
        if state.is_finished() {
            return self.end_relaxing(post);
        }
        self.start_substep();
        if let Some(post) = post {
            self.send_progress(post);
        }
    }

    /// `elapsed` is how long the bodies have moved for.
    fn relax_support(&mut self, place: usize, step: f64, elapsed: f64) {
        let (support, contact) = (&mut self.supports[place], &mut self.contacts[place]);
        let (patch, lower) = (&support.patch, &self.neighbours[contact.neighbour]);
        let is_partner = lower.substeps > 0;
        let theirs = if is_partner { lower.shift } else { lower.agreed_velocity * elapsed };
        let moved = patch.relative(self.trial.relaxation.displacement, theirs).normal - contact.carry.normal * elapsed;
        let (rate, compliance) = softness(if lower.is_dynamic { FREQUENCY } else { 2.0 * FREQUENCY });
        let (skin, mut deepest) = (contact.scale.skin(), f64::INFINITY);
        // The spring is that of the two whole masses, or it would jump whenever a support is shared anew or rests.
        let spring =
            (support.own.normal + support.yielding.as_ref().map_or(DMat3::ZERO, |lower| lower.normal)) * compliance;
        let sinking = spring * support.answer.impulse.normal;
        let mut limits = Limits::new();
        for corner in &patch.corners {
            let gap = corner.gap + corner.row.dot(moved);
            deepest = deepest.min(gap);
            let allowance = match gap {
                _ if lower.rebound > 0.0 && corner.gap <= patch.gap + skin => -lower.rebound,
                _ if gap > 0.0 || contact.was_struck => gap.max(0.0) / step,
                // Overlap may hold up the load that there is, but not throw the bodies apart.
                _ => (rate * (gap + skin).min(0.0) / step)
                    .max(-corner.row.dot(sinking).max(0.0) - contact.scale.spring_back()),
            };
            limits.push(Limit { row: corner.row, allowance });
        }
        let before = support.answer.impulse;
        let relative = patch.relative(self.trial.velocity, lower.agreed_velocity) - contact.carry;
        if before.normal.x == 0.0 && limits.iter().all(|limit| limit.slack(relative.normal) >= 0.0) {
            return;
        }
        let mut response = support.own;
        if let Some(yielding) = support.yielding.as_ref().filter(|_| is_partner) {
            response.add_scaled(yielding, f64::from(contact.sharing));
        }
        let free = relative - response.apply(&before);
        let problem = Problem { limits: &limits, grip: support.grip, response: &response };
        problem.relax_load(
            free,
            if deepest <= 0.0 && !contact.was_struck { &spring } else { &DMat3::ZERO },
            &mut support.answer,
        );
        problem.relax_friction(free, &mut support.answer);
        contact.sum = contact.sum + support.answer.impulse;
        let change = patch.total(&(support.answer.impulse - before));
        self.apply(change);
    }

    /// Keeps the last loads to start the next frame from, and gives the mean ones to supports that held still.
    fn end_relaxing(&mut self, mut post: Option<&mut Outbox<'_>>) {
        let share = f64::from(self.trial.relaxation.substeps).recip();
        for (index, neighbour) in self.neighbours.iter_mut().enumerate().filter(|(_, neighbour)| neighbour.is_engaged) {
            let place = self.contacts.iter().position(|contact| contact.neighbour == index);
            let Some(support) = place.map(|place| &mut self.supports[place]) else {
                neighbour.keep_steady(if neighbour.is_lower { Load::default() } else { neighbour.load });
                if neighbour.is_lower && neighbour.is_dynamic && !neighbour.load.is_zero() {
                    send_to_holder(neighbour, Load::default(), glam::DVec3::ZERO, post.as_deref_mut());
                }
                continue;
            };
            let contact = &mut self.contacts[place.unwrap_or_default()];
            neighbour.keep_steady(support.patch.load(&support.answer.impulse));
            support.answer.impulse = std::mem::take(&mut contact.sum) * share;
            support.unloaded =
                support.patch.motion(support.patch.lower_origin(), neighbour.agreed_velocity) + contact.carry;
            support.yielding = None;
            if neighbour.is_dynamic && neighbour.substeps == 0 && (support.is_loaded() || !neighbour.load.is_zero()) {
                send_to_holder(
                    neighbour,
                    support.patch.load(&support.answer.impulse),
                    support.patch.offset,
                    post.as_deref_mut(),
                );
            }
        }
    }
}

fn send_to_holder(lower: &mut Neighbour, load: Load, offset: glam::DVec3, post: Option<&mut Outbox<'_>>) {
    if let Some(post) = post {
        let turn = Stage::Hold.at_level(post.turn().frame, lower.motion.level);
        post.send(&lower.address, Delivery::At(turn), Letter::load(load.reaction(offset)));
        lower.load = load;
    }
}
