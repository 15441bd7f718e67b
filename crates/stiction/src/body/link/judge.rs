//! Whether a linked body's exact answer stands, is to be worked out again, or is given up.

use super::Links;
use super::exact::Progress;
use crate::body::exact::ExactBody;
use crate::body::stage::SWEEPS_PER_TRIAL;
use crate::body::{Outbox, Stage};
use crate::mechanics::contact::patch::Relative;
use crate::mechanics::link::{Attempt, Base};
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::AGREEMENT;

const MOST_REFINEMENTS: u8 = 5;

/// The [misfit](crate::mechanics::link::Joint::misfit) that is worth a refinement: for an assembly, and for a body that
/// needs no mail to make one.
const MISFIT: f64 = 2e-4;
const MISFIT_ALONE: f64 = 1e-6;

/// One that no exact answer may be left with.
const WORST_MISFIT: f64 = 0.02;

/// One that the half step after a jolt, or a driven partner's lurch, may leave. Relaxation starts from the frame's start, and so leaves none.
const WORST_JOLT: f64 = 1e-3;

/// Radians in a frame. A chord over less lies within 1% of the arm from its arc.
const FAST_TURN: f64 = 0.25;

/// Links that leave a body less than this share of its response hold it.
const HELD: f64 = 1e-5;

/// Likewise for the [loss](Links::precession_loss) from a wrong precession.
const LOSS: f64 = 0.01;
const WORST_LOSS: f64 = 0.1;

impl Links {
    fn misfit(&self, is_standing: bool) -> f64 {
        let size = self.exact.body.map_or(0.0, |(_, scale)| scale.size);
        self.edges.iter().map(|edge| edge.misfit(size, is_standing)).fold(0.0, f64::max)
    }

    /// The way to solve again, if the last answer calls for another.
    pub fn better_attempt(&self) -> Option<Attempt> {
        let (Progress { attempt, end, velocity, .. }, (inertia, scale)) = (&self.exact, self.exact.body?);
        if attempt.is_plain {
            return None;
        }
        let (means, energy) = (self.means(None), inertia.energy(end.pose.rotation, *velocity));
        if self.edges.iter().any(|edge| edge.is_overdrawn(&means, energy, scale.bounce())) {
            return Some(Attempt { is_plain: true, refinements: 0 });
        }
        let least = if self.partners > 0 { MISFIT } else { MISFIT_ALONE };
        let is_rough = attempt.refinements < MOST_REFINEMENTS
            && (self.misfit(false) > least || !self.is_too_fast() && self.precession_loss() > LOSS);
        is_rough.then_some(Attempt { is_plain: false, refinements: attempt.refinements + 1 })
    }

    /// For a body with no dynamic partner. Returns whether it is to solve again.
    pub fn refine_alone(&mut self) -> bool {
        let better = if self.partners == 0 { self.better_attempt() } else { None };
        better.map(|attempt| self.try_again(attempt)).is_some()
    }
}

impl ExactBody<'_> {
    /// Whether a partner takes it to move otherwise than it does, or has heard nothing in this frame.
    pub fn misleads_partners(&self, sweep: u16) -> bool {
        let Some(links) = self.body.links() else { return false };
        let (Progress { velocity, end, is_unsettled, .. }, radius) = (&links.exact, self.body.profile.radius);
        // Where several supports share a load, a wrong guess shows only in the joints' slight give. That is looked for at
        // first, and then let go, since it moves nothing.
        let is_early = sweep % SWEEPS_PER_TRIAL < 4;
        let noise =
            1e-8 * velocity.speed(radius) + self.body.profile.scale.stillness() * if is_early { 0.01 } else { 1.0 };
        let tolerance =
            noise + AGREEMENT * (*velocity - end.velocity).speed(radius) * if is_early { 1.0 } else { 100.0 };
        let is_true = |told: &Base, impulse: Spatial| {
            (*velocity - told.velocity - told.mobility.apply(impulse)).speed(radius) <= tolerance
        };
        links
            .live()
            .any(|edge| *is_unsettled || !edge.work.told.as_deref().is_some_and(|told| is_true(told, edge.impulse())))
    }

    /// Whether an answer that is not to be improved is still no good: a joint stands open, as after a jolt, or would
    /// be left so, a spin is too fast, or a contact is unsound.
    pub fn is_unsound(&self) -> bool {
        let Some(links) = self.body.links() else { return false };
        let (attempt, scale) = (links.exact.attempt, self.body.profile.scale);
        let is_jolted = self.exact.trial.frame.is_some_and(|frame| {
            let mut driven = links.edges.iter().filter_map(|edge| edge.motion.as_ref());
            self.body.announced.is_jolted_in(frame) || driven.any(|motion| motion.lurch_in(frame) != Spatial::ZERO)
        });
        self.has_unsound_contacts(links)
            || self.bears_in_place_of(links)
            || self.cuts_its_arc()
            || links.misfit(true) > if is_jolted { WORST_JOLT } else { WORST_MISFIT }
            || !attempt.is_plain && links.misfit(false) > WORST_MISFIT
            || links.edges.iter().any(|edge| edge.whirl(scale.size) > WORST_MISFIT / 4.0)
            || (links.is_too_fast() || links.spin.correction != glam::DVec3::ZERO)
                && links.precession_loss() > WORST_LOSS
    }

    /// Whether joints swing it round so fast that the frame's end, which lies on the chord of its path, would show them open.
    fn cuts_its_arc(&self) -> bool {
        let (body, trial, seconds) = (&*self.body, &self.exact.trial, self.body.laws.seconds);
        let sagitta = (trial.velocity - trial.free).linear.length() * seconds / 8.0;
        body.is_in_assembly()
            && body.links().is_some_and(|links| links.branch.is_some())
            && trial.velocity.angular.length() * seconds > FAST_TURN
            && sagitta > body.profile.scale.margin()
    }

    /// Whether a fixed or kinematic support is loaded where the links hold the body already, as a floor that a door just touches is. The links
    /// give a little and the support does not, so it would take their load, and drag.
    fn bears_in_place_of(&self, links: &Links) -> bool {
        let on_ground = self.exact.supports.iter().zip(self.lowers()).filter(|(_, lower)| !lower.is_dynamic);
        let mut loaded = on_ground
            .map(|(support, _)| support)
            .filter(|support| support.is_loaded() && support.give.is_none())
            .peekable();
        // The wheels of a cart hold each other so too, but only by way of the ground.
        if loaded.peek().is_none()
            || !(links.branch.is_some_and(|branch| branch.is_anchored) || self.body.profile.locks.shifts().any())
        {
            return false;
        }
        let mut inertia = self.body.inertia.matrix(self.body.pose.rotation);
        links.edges.iter().for_each(|edge| inertia.add_scaled(&edge.lean().inertia, 1.0));
        let (held, free) = (inertia.inverse(), &self.exact.trial.mobility);
        loaded.any(|support| {
            let press = support.patch.load(&support.answer.impulse).normal;
            press.dot(held.apply(press)) < HELD * press.dot(free.apply(press))
        })
    }

    /// Friction that jams can give energy, or take any load. So can a bounce that is forced on a mechanism (Kane 1984).
    fn has_unsound_contacts(&self, links: &Links) -> bool {
        let (Progress { end, velocity, .. }, means) = (&links.exact, links.means(None));
        let (slow, mut gain) = (self.body.profile.scale.bounce(), 0.0);
        for support in self.exact.supports.iter().filter(|support| support.give.is_none()) {
            let impulse = support.answer.impulse;
            let work = |motion: Relative| impulse.friction.dot(motion.tangent) + impulse.normal.dot(motion.normal);
            let after = work(support.relative(*velocity));
            if support.allowances.iter().all(|allowance| *allowance >= 0.0) {
                gain += after.max(0.0);
            } else if means.affords(impulse.normal.x, support.unloaded.normal.x.abs() + slow) {
                // A blow works at the mean of the speeds before and after it.
                let before = work(support.patch.motion(support.patch.origin, end.velocity) - support.unloaded);
                gain += f64::midpoint(before, after).max(0.0);
            } else {
                return true;
            }
        }
        gain > means.trifle(slow)
    }

    /// After a solve in `sweep`: has the assembly solved again if need be. Returns false if it has given up instead.
    pub fn check_links(&mut self, sweep: u16, post: &mut Outbox<'_>) -> bool {
        let Some(links) = self.body.links() else { return true };
        let is_in_loop = links.exact.sweep.is_some() && links.unheard() > 0;
        if !is_in_loop && !self.exact.trial.is_solved {
            return true;
        }
        let is_open = is_in_loop
            || self.misleads_partners(sweep)
            || self.body.is_in_assembly() && links.better_attempt().is_some();
        let gives_up =
            if is_open { is_in_loop || (sweep + 1).is_multiple_of(SWEEPS_PER_TRIAL) } else { self.is_unsound() };
        if gives_up {
            self.body.patience = if is_in_loop { u8::MAX } else { self.body.patience };
            self.give_up();
        } else if is_open {
            post.book(Stage::Link(sweep + 1).during(post.turn().frame));
        }
        !gives_up
    }
}
