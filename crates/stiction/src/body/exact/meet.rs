//! The start of an exact frame: what each neighbour is expected to do, and what to do next.

use glam::DVec3;

use super::{Before, ExactBody, Trial};
use crate::body::dig::neighbour::Neighbour;
use crate::body::{Outbox, Stage};
use crate::mail::Turn;
use crate::mechanics::contact::patch::Corner;
use crate::mechanics::spatial::Spatial;

/// Bodies that move together keep their patches this many frames at most, so that rounding cannot add up.
const PATCH_LIFETIME: u64 = 64;

impl ExactBody<'_> {
    pub fn meet(&mut self, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        if self.exact.trial.frame == Some(frame) || self.body.last_step.frame == Some(frame) {
            return;
        }
        self.begin(frame);
        // No solve has checked the half step of a body that has just left the relay, and relaxation starts from before it.
        if matches!(self.exact.before, Before::Relaxed(_)) && self.body.has_run_into_another(frame) {
            return self.give_up();
        }
        let is_alone =
            self.body.neighbours.iter().all(|neighbour| !neighbour.is_dynamic) && !self.body.is_in_assembly();
        if is_alone && self.next_impact().is_none() {
            // No mail can come, so the whole frame takes this one wake-up.
            if self.body.changes.loads {
                self.solve_alone();
            }
            let has_failed =
                self.is_overworked() || self.turns_too_far() || self.exact.trial.is_solved && self.is_unsound();
            return if has_failed { self.give_up() } else { self.commit(post) };
        }
        if self.is_crowded()
            || self.turns_too_far()
            || self.passes_overlap_on()
            || self.body.is_in_assembly() && self.is_struck()
        {
            return self.give_up();
        }
        self.book_impact(post);
        post.book(Stage::Commit.during(frame));
        if self.body.changes.loads && self.is_in_flight() {
            // It goes as its neighbours expect, so it needs no turn in the sweeps unless a load comes.
            self.exact.trial.velocity = self.exact.trial.free;
            (self.exact.trial.is_solved, self.body.changes.loads) = (true, false);
        }
        if self.body.changes.loads {
            let first = Stage::Down(0);
            post.book(if self.body.is_in_assembly() { Stage::Link(0).during(frame) } else { self.turn(first, frame) });
        }
    }

    /// Whether a support is about to stop it with a blow. That would pass along every link of an
    /// assembly and back, for sweep after sweep.
    fn is_struck(&self) -> bool {
        let (course, seconds) = (self.exact.trial.impacts.course, self.body.laws.seconds);
        self.exact.supports.iter().zip(&self.exact.terms).zip(self.lowers()).any(|((support, terms), lower)| {
            let opening = support.patch.relative(course, self.velocity_of(lower)).normal;
            let slowest = terms.scale.bounce() + 2.0 * self.body.laws.gravity.length() * seconds;
            let strikes = |corner: &Corner| corner.row.dot(opening) < -slowest.max(corner.gap / seconds);
            !lower.is_loaded() && support.patch.corners.iter().any(strikes)
        })
    }

    fn is_in_flight(&self) -> bool {
        let Self { body, exact } = self;
        let surprise = (exact.trial.free - exact.trial.impacts.course).speed(body.profile.radius);
        exact.supports.is_empty()
            && body.is_uninfluenced()
            && (body.influences.is_none() || !body.announced.is_jolted)
            && surprise <= 1e-3 * body.profile.scale.stillness()
            && body.loaded().next().is_none()
    }

    /// Readies a body that mail reaches later in the frame.
    pub fn rouse(&mut self, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        if self.exact.trial.frame != Some(frame) {
            self.begin(frame);
            post.book(Stage::Commit.during(frame));
        }
    }

    pub fn turn(&self, stage: Stage, frame: u64) -> Turn {
        stage.at_level(frame, self.body.announced.level)
    }

    fn begin(&mut self, frame: u64) {
        let Self { body, exact } = self;
        body.neighbours.iter_mut().for_each(Neighbour::start_frame);
        body.last_step.rubs.clear();
        let (mobility, pushes) = (body.inertia.mobility(body.pose.rotation), body.pushes.len());
        let (free, expected) = (body.free_velocity(frame, &mobility), body.announced.expected(frame, &body.laws));
        body.changes.loads |= body.pushes.len() != pushes || free != exact.trial.free;
        let start = body.velocity;
        exact.trial = Trial { frame: Some(frame), mobility, start, free, velocity: start, ..Trial::default() };
        exact.trial.impacts.course = expected;
        if body.influences.is_some() {
            body.start_influences(frame, mobility, free);
            self.body.changes.loads |= !self.is_still() || self.body.is_influenced_anew();
        }

        let Self { body, exact } = self;
        let moves_apart = |lower: &Neighbour| {
            let theirs = lower.motion.expected(frame, &body.laws);
            (theirs - expected).speed(body.profile.radius) > body.profile.scale.stillness()
                || theirs.angular != DVec3::ZERO
        };
        let may_move = |lower: &&Neighbour| lower.is_support() && (lower.speed > 0.0 || expected != Spatial::ZERO);
        let is_old = start != Spatial::ZERO && (frame + u64::from(body.id)).is_multiple_of(PATCH_LIFETIME);
        if body.changes.patches
            || is_old
            || start.angular != DVec3::ZERO
            || body.neighbours.iter().filter(may_move).any(moves_apart)
        {
            return self.find_patches(0.0);
        }
        for (support, terms) in exact.supports.iter().zip(&mut exact.terms) {
            let theirs = body.neighbours[terms.neighbour].velocity(frame, &body.laws);
            terms.first_slip = (support.patch.relative(start, theirs) - terms.carry).tangent;
            (terms.began_kinetic, terms.has_reversed) = (terms.is_kinetic, false);
        }
    }
}
